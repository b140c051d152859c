#include "kernel_operator.h"

using namespace AscendC;

// The cores take the tiles in turn.
template <typename T, bool scales>
__aicore__ inline void AddTiles(GM_ADDR x, GM_ADDR y, GM_ADDR z, const ScaledAddTiling& tiling)
{
    GlobalTensor<T> xs, ys, zs;
    xs.SetGlobalBuffer((__gm__ T*)x, tiling.length);
    ys.SetGlobalBuffer((__gm__ T*)y, tiling.length);
    zs.SetGlobalBuffer((__gm__ T*)z, tiling.length);
    TPipe pipe;
    TQue<TPosition::VECIN, 1> operands;
    TQue<TPosition::VECOUT, 1> sums;
    pipe.InitBuffer(operands, 2, 2 * tiling.tile * sizeof(T));
    pipe.InitBuffer(sums, 2, tiling.tile * sizeof(T));

    for (uint64_t start = GetBlockIdx() * tiling.tile; start < tiling.length; start += GetBlockNum() * tiling.tile) {
        const uint32_t count = Std::min(tiling.length - start, uint64_t(tiling.tile));
        const DataCopyExtParams row(1, count * sizeof(T), 0, 0, 0);
        LocalTensor<T> both = operands.AllocTensor<T>();
        DataCopyPad(both, xs[start], row, DataCopyPadExtParams<T>());
        DataCopyPad(both[tiling.tile], ys[start], row, DataCopyPadExtParams<T>());
        operands.EnQue(both);

        both = operands.DeQue<T>();
        LocalTensor<T> sum = sums.AllocTensor<T>();
        if constexpr (scales) {
            Muls(both[tiling.tile], both[tiling.tile], T(tiling.alpha), count);
            PipeBarrier<PIPE_V>();
        }
        Add(sum, both, both[tiling.tile], count);
        operands.FreeTensor(both);
        sums.EnQue(sum);

        sum = sums.DeQue<T>();
        DataCopyPad(zs[start], sum, row);
        sums.FreeTensor(sum);
    }
}

extern "C" __global__ __aicore__ void scaled_add(GM_ADDR x, GM_ADDR y, GM_ADDR z, GM_ADDR workspace, GM_ADDR tiling)
{
    KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);
    GET_TILING_DATA(data, tiling);
    if (TILING_KEY_IS(1)) {
        AddTiles<DTYPE_X, false>(x, y, z, data);
    } else if (TILING_KEY_IS(2)) {
        AddTiles<DTYPE_X, true>(x, y, z, data);
    }
}
