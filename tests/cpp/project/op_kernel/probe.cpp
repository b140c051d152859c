// Writes what the host found out, and then what it finds itself.
#include "kernel_operator.h"
using namespace AscendC;

extern "C" __global__ __aicore__ void probe(
    GM_ADDR x, GM_ADDR bias, GM_ADDR parts, GM_ADDR sizes, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling)
{
    GET_TILING_DATA(data, tiling);
    GET_TILING_DATA_MEMBER(ProbeTiling, inner, inner, tiling);
    auto* out = (__gm__ float*)y;
    if (TILING_KEY_IS(0) || TILING_KEY_IS(7)) {
        for (int i = 0; i < data.count; ++i) *out++ = data.facts[i];
        *out++ = inner.last + data.after;
        *out++ = bias != nullptr;
        ListTensorDesc list(parts);
        float sum = 0;
        for (uint32_t i = 0; i < list.GetSize(); ++i) sum += *list.GetDataPtr<DTYPE_PARTS>(i);
        *out = sum;
    }
}
