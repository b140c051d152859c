"""Tilings: the structs that kernels read, and the planners that fill them on the host."""
