"""Reductions: within pairs, blocks and repeats, and over whole tensors."""
