"""IR to LLVM to machine code, and the cache of that code."""
