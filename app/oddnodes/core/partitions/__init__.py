"""Work on more rows than a process should hold. NumPy only, so that a preview loads no numba."""
