"""The race detector's inner loops, written in the IR and compiled as kernels are."""
