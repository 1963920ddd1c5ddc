"""All that the book builds on `lattice_core`: recognition, inversion, the audit and the command."""
