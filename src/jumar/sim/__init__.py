"""The compiled simulator: IR to LLVM, memories, and the scheduler of cores."""
