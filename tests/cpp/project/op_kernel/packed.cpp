#include "kernel_operator.h"
#include "shared.h"
using namespace AscendC;

extern "C" __global__ __aicore__ void packed(GM_ADDR weight, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling)
{
    KERNEL_TASK_TYPE(2, KERNEL_TYPE_MIX_AIC_1_2);
    KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);
    REGISTER_TILING_DEFAULT(StagedTiling);
    REGISTER_TILING_FOR_TILINGKEY("TILING_KEY_VAR == 2", WideTiling);
    GET_TILING_DATA(data, tiling);
    if (g_coreType == AIC || GetBlockIdx()) return;
    auto* out = (__gm__ int64_t*)y;
#if defined(ORIG_DTYPE_WEIGHT) && ORIG_DTYPE_WEIGHT == DT_INT4 && FORMAT_WEIGHT == FORMAT_FRACTAL_NZ
    if (TILING_KEY_IS(2)) out[0] = data.value;
#else
    if (TILING_KEY_IS(1)) out[0] = data.count;
#endif
    out[1] = GetTaskRation();
}
