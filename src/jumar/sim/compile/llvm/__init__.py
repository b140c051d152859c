"""IR to LLVM to machine code."""
