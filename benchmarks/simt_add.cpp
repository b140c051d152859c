// The twin of `bench_tile.add`: threads add two chunks in UB, while the next are copied in.
#include "kernel_operator.h"
using namespace AscendC;

constexpr uint32_t CHUNK = 8192, THREADS = 1024;

__simt_vf__ inline void add_chunk(__ubuf__ float* total, __ubuf__ float* left, __ubuf__ float* right, uint32_t count)
{
    for (uint32_t i = threadIdx.x; i < count; i += blockDim.x) total[i] = left[i] + right[i];
}

extern "C" __global__ __vector__ void add(__gm__ float* x, __gm__ float* y, __gm__ float* z, uint32_t per_block)
{
    TPipe pipe;
    TQue<TPosition::VECIN, 2> lefts, rights;
    TQue<TPosition::VECOUT, 2> totals;
    pipe.InitBuffer(lefts, 2, CHUNK * sizeof(float));
    pipe.InitBuffer(rights, 2, CHUNK * sizeof(float));
    pipe.InitBuffer(totals, 2, CHUNK * sizeof(float));
    GlobalTensor<float> xs, ys, zs;
    xs.SetGlobalBuffer(x), ys.SetGlobalBuffer(y), zs.SetGlobalBuffer(z);
    for (uint32_t first = GetBlockIdx() * per_block; first < (GetBlockIdx() + 1) * per_block; first += CHUNK) {
        auto left = lefts.AllocTensor<float>(), right = rights.AllocTensor<float>();
        DataCopy(left, xs[first], CHUNK), DataCopy(right, ys[first], CHUNK);
        lefts.EnQue(left), rights.EnQue(right);
        left = lefts.DeQue<float>(), right = rights.DeQue<float>();
        auto total = totals.AllocTensor<float>();
        const auto at = [](const LocalTensor<float>& tensor) { return (__ubuf__ float*)tensor.GetPhyAddr(); };
        asc_vf_call<add_chunk>(dim3(THREADS), at(total), at(left), at(right), CHUNK);
        totals.EnQue(total), lefts.FreeTensor(left), rights.FreeTensor(right);
        total = totals.DeQue<float>();
        DataCopy(zs[first], total, CHUNK);
        totals.FreeTensor(total);
    }
}
