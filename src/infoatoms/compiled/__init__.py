"""What the numba kernels of every package share."""
