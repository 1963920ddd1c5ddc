"""HOG descriptors, their codebooks, and the way back to pixels."""
