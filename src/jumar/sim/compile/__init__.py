"""From a kernel to machine code: lowering, checks, shadow memory and LLVM."""
