// RMSNorm on the Ascend 950's registers. Each core takes every so-many tile of rows, and double-buffers them.
#include "kernel_operator.h"

using namespace AscendC;

constexpr uint32_t LANES = GetVecLen() / sizeof(float);
constexpr uint32_t TILE_ROWS = 8;

// `width` is a multiple of 8, so that every row starts at a block. Its last register may be partly used.
__simd_vf__ inline void Normalize(__ubuf__ float* dst, __ubuf__ float* src, __ubuf__ float* weights, uint32_t width,
                                  float epsilon)
{
    const uint16_t registers = (width + LANES - 1) / LANES;
    Reg::MaskReg all = Reg::CreateMask<float>();
    Reg::RegTensor<float> values, squares, root, gamma;
    for (uint16_t row = 0; row < TILE_ROWS; ++row) {
        Reg::Duplicate(squares, 0.0f);
        uint32_t left = width;
        for (uint16_t i = 0; i < registers; ++i) {
            Reg::MaskReg mask = Reg::UpdateMask<float>(left);
            Reg::LoadAlign(values, src + row * width + i * LANES);
            Reg::Mul(values, values, values, mask);
            Reg::Add(squares, squares, values, all);
        }
        Reg::Reduce<Reg::ReduceType::SUM>(root, squares, all);
        Reg::Duplicate(root, root, all);
        Reg::Muls(root, root, 1.0f / width, all);
        Reg::Adds(root, root, epsilon, all);
        Reg::Sqrt(root, root, all);

        left = width;
        for (uint16_t i = 0; i < registers; ++i) {
            Reg::MaskReg mask = Reg::UpdateMask<float>(left);
            Reg::LoadAlign(values, src + row * width + i * LANES);
            Reg::LoadAlign(gamma, weights + i * LANES);
            Reg::Div(values, values, root, mask);
            Reg::Mul(values, values, gamma, mask);
            Reg::StoreAlign(dst + row * width + i * LANES, values, mask);
        }
    }
}

__aicore__ inline __ubuf__ float* Address(const LocalTensor<float>& tensor)
{
    return reinterpret_cast<__ubuf__ float*>(tensor.GetPhyAddr());
}

// `rows` is a multiple of TILE_ROWS.
extern "C" __global__ __vector__ void rms_norm(__gm__ float* x, __gm__ float* gamma, __gm__ float* y, uint32_t rows,
                                               uint32_t width, float epsilon)
{
    GlobalTensor<float> inputs, weights, outputs;
    inputs.SetGlobalBuffer(x, rows * width);
    weights.SetGlobalBuffer(gamma, width);
    outputs.SetGlobalBuffer(y, rows * width);

    const uint32_t tile = TILE_ROWS * width;
    TPipe pipe;
    TQue<TPosition::VECIN, 1> incoming, fixed;
    TQue<TPosition::VECOUT, 1> outgoing;
    pipe.InitBuffer(incoming, 2, tile * sizeof(float));
    pipe.InitBuffer(outgoing, 2, tile * sizeof(float));
    pipe.InitBuffer(fixed, 1, width * sizeof(float));

    LocalTensor<float> scales = fixed.AllocTensor<float>();
    DataCopy(scales, weights, width);
    fixed.EnQue(scales);
    scales = fixed.DeQue<float>();
    for (uint32_t first = GetBlockIdx() * tile; first < rows * width; first += GetBlockNum() * tile) {
        LocalTensor<float> source = incoming.AllocTensor<float>();
        DataCopy(source, inputs[first], tile);
        incoming.EnQue(source);

        source = incoming.DeQue<float>();
        LocalTensor<float> result = outgoing.AllocTensor<float>();
        asc_vf_call<Normalize>(Address(result), Address(source), Address(scales), width, epsilon);
        outgoing.EnQue(result);
        incoming.FreeTensor(source);

        result = outgoing.DeQue<float>();
        DataCopy(outputs[first], result, tile);
        outgoing.FreeTensor(result);
    }
    fixed.FreeTensor(scales);
}
