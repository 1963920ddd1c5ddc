"""What every other module may use: compiling, short vectors, files and shared checks."""
