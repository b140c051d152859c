#include "kernel_operator.h"
#include "shared.h"
using namespace AscendC;

template <typename T, int size, bool isOdd>
__global__ __aicore__ void templated(GM_ADDR x, GM_ADDR sameX, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling)
{
    REGISTER_TILING_DEFAULT(StagedTiling);
    GET_TILING_DATA(data, tiling);
    if ASCEND_IS_AIC return;
    if (GetBlockIdx()) return;
    *(__gm__ T*)sameX = T(float(*(__gm__ T*)x) + 1);
    const int64_t facts[] = {sizeof(T), size, isOdd, GetTaskRation(), sizeof(data)};
    for (int i = 0; i < 5; ++i) ((__gm__ int64_t*)y)[i] += facts[i];
}
