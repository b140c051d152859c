"""Tensors: their types and positions, their methods, and lists of them."""
