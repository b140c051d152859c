// y = x + 2 * STEP, by way of a sum in the workspace.
#include "kernel_operator.h"
#include "shared.h"
using namespace AscendC;

extern "C" __global__ __aicore__ void staged(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling)
{
    REGISTER_TILING_DEFAULT(StagedTiling);
    GET_TILING_DATA(data, tiling);
    assert(GetUserWorkspace(workspace) == workspace && workspace - GetSysWorkSpacePtr() == 16 << 20);
    GlobalTensor<float> in, out, sums;
    in.SetGlobalBuffer((__gm__ float*)x);
    out.SetGlobalBuffer((__gm__ float*)y);
    sums.SetGlobalBuffer((__gm__ float*)workspace);
    LocalTensor<float> tile(TPosition::VECCALC, 0, 64);
    DataCopy(tile, in, data.count);
    PipeBarrier<PIPE_ALL>();
    Adds(tile, tile, float(STEP), data.count);
    if (data.flags & HAS_BARRIER) PipeBarrier<PIPE_V>();
    Adds(tile, tile, float(STEP), data.count);
    PipeBarrier<PIPE_ALL>();
    if (!(data.flags & CLEARS)) SetAtomicAdd<float>();
    DataCopy(sums, tile, data.count);
    SetAtomicNone();
    PipeBarrier<PIPE_ALL>();
    DataCopy(tile, sums, data.count);
    PipeBarrier<PIPE_ALL>();
    DataCopy(out, tile, data.count);
}
