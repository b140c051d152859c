# `jumar cmake-dir` has used the compiler already, to build the runtime library.
set(CMAKE_ASC_COMPILER_WORKS 1 CACHE INTERNAL "")
