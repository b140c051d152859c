// z = x + y on the Ascend 950's registers, in double-buffered tiles.
#include "kernel_operator.h"

using namespace AscendC;

constexpr uint32_t LANES = GetVecLen() / sizeof(float);

__simd_vf__ inline void AddTiles(__ubuf__ float* z, __ubuf__ float* x, __ubuf__ float* y)
{
    Reg::MaskReg all = Reg::CreateMask<float>();
    Reg::RegTensor<float> a, b;
    for (uint16_t i = 0; i < TILE / LANES; ++i) {
        Reg::LoadAlign(a, x + i * LANES);
        Reg::LoadAlign(b, y + i * LANES);
        Reg::Add(a, a, b, all);
        Reg::StoreAlign(z + i * LANES, a, all);
    }
}

extern "C" __global__ __vector__ void add(__gm__ float* x, __gm__ float* y, __gm__ float* z, uint32_t count)
{
    GlobalTensor<float> left, right, sums;
    left.SetGlobalBuffer(x), right.SetGlobalBuffer(y), sums.SetGlobalBuffer(z);
    TPipe pipe;
    TQue<TPosition::VECIN, 1> incoming;
    TQue<TPosition::VECOUT, 1> outgoing;
    pipe.InitBuffer(incoming, 2, 2 * TILE * sizeof(float));
    pipe.InitBuffer(outgoing, 2, TILE * sizeof(float));
    for (uint32_t first = GetBlockIdx() * TILE; first < count; first += GetBlockNum() * TILE) {
        LocalTensor<float> both = incoming.AllocTensor<float>();
        DataCopy(both, left[first], TILE);
        DataCopy(both[TILE], right[first], TILE);
        incoming.EnQue(both);

        both = incoming.DeQue<float>();
        LocalTensor<float> result = outgoing.AllocTensor<float>();
        auto sources = reinterpret_cast<__ubuf__ float*>(both.GetPhyAddr());
        asc_vf_call<AddTiles>(reinterpret_cast<__ubuf__ float*>(result.GetPhyAddr()), sources, sources + TILE);
        outgoing.EnQue(result);
        incoming.FreeTensor(both);

        result = outgoing.DeQue<float>();
        DataCopy(sums[first], result, TILE);
        outgoing.FreeTensor(result);
    }
}
