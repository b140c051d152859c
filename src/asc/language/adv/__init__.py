"""The library calls: matmul, activations, math and collectives."""
