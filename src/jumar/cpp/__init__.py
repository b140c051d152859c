"""The Ascend C front end. clang compiles a file for each kind of core, and the importer turns its LLVM IR into ours."""
