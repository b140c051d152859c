#include "kernel_operator.h"
#include "lib/hccl/hccl.h"
#include "shared.h"
using namespace AscendC;

extern "C" __global__ __aicore__ void two_groups(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling)
{
    GET_TILING_DATA_WITH_STRUCT(WideTiling, data, tiling);
    auto* out = (__gm__ int64_t*)y;
    *out++ = data.value;
    for (GM_ADDR context : {GetHcclContext<0>(), GetHcclContext<1>()}) {
        *out++ = ((__gm__ HcclCombineOpParam*)context)->rankId;
        *out++ = ((__gm__ HcclCombineOpParam*)context)->rankNum;
    }
}
