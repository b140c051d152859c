"""Reads the LLVM IR that clang writes."""
