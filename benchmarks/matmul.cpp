// The twin of `matmul_kernel` in bench_matmul.py.
#include "kernel_operator.h"
#include "lib/matmul_intf.h"

using namespace AscendC;

template <typename T> using InMemory = MatmulType<TPosition::GM, CubeFormat::ND, T>;

extern "C" __global__ __aicore__ void multiply(
    __gm__ half* a, __gm__ half* b, __gm__ float* c, GM_ADDR workspace, TCubeTiling tiling)
{
    TPipe pipe;
    Matmul<InMemory<half>, InMemory<half>, InMemory<float>> product;
    REGIST_MATMUL_OBJ(&pipe, workspace, product, &tiling);
    const int32_t core = GetBlockIdx(), coresDown = Ceil(tiling.M, tiling.singleCoreM);
    const int32_t top = core % coresDown * tiling.singleCoreM, left = core / coresDown * tiling.singleCoreN;
    GlobalTensor<half> rows, columns;
    GlobalTensor<float> result;
    rows.SetGlobalBuffer(a + top * tiling.Ka);
    columns.SetGlobalBuffer(b + left);
    result.SetGlobalBuffer(c + top * tiling.N + left);
    if (core < tiling.usedCoreNum) {
        product.SetTail(Std::min(tiling.singleCoreM, tiling.M - top), Std::min(tiling.singleCoreN, tiling.N - left));
        product.SetTensorA(rows);
        product.SetTensorB(columns);
        product.IterateAll(result);
    }
    product.End();
}
