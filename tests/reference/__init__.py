"""Plain NumPy versions of the kernels: slow, obvious, and never shipped."""
