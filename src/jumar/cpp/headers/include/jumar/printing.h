// `printf` and `assert`, for any kind of kernel.
#pragma once

#ifdef __NPU_COMPILER_INTERNAL_PURE_SIMT__
#include "jumar/macros.h"
#else
#include "kernel_operator.h"
#endif
