// Matmul. A kernel's vector cores call it and its cube core serves them, unless ASCENDC_CUBE_ONLY is defined.
#pragma once

#include "jumar/matmul.h"

namespace AscendC {

#ifdef ASCENDC_CUBE_ONLY
JUMAR_MATMUL(Matmul, true, true)
#else
JUMAR_MATMUL(Matmul, false, true)
#endif

// On the card this empties the message queues. The simulator keeps them itself, and they start empty.
inline void clearWorkspace(const void*) {}

}  // namespace AscendC

#define REGIST_MATMUL_OBJ(...) ::jumar::register_matmuls(__VA_ARGS__)
#define REGIST_MATMUL_OBJ_STATIC REGIST_MATMUL_OBJ
#define REGIST_CUBE_OBJ REGIST_MATMUL_OBJ

// The vendor's Matmul brings these along, and kernels call them with arguments of mixed types.
namespace AscendC {
inline uint16_t CeilDiv(uint16_t n, uint16_t step) { return (n + step - 1) / step; }
inline uint16_t CeilAlign(uint16_t n, uint16_t step) { return CeilDiv(n, step) * step; }
}  // namespace AscendC
