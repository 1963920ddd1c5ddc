"""What every other module may use: compiling, short vectors, progress and shared checks."""
