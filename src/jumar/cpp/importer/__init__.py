"""Turns an inlined LLVM function into a kernel. What is left of it is scalar code, accesses and calls of records."""
