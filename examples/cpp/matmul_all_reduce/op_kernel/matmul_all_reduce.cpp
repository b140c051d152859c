// A tile is committed as soon as it is computed, so it travels while the cube cores work on the next.
#include "kernel_operator.h"
#include "lib/hccl/hccl.h"
#include "lib/matmul_intf.h"
#include "matmul_all_reduce_tiling.h"

using namespace AscendC;

template <typename T> using InMemory = MatmulType<TPosition::GM, CubeFormat::ND, T>;

extern "C" __global__ __aicore__ void matmul_all_reduce(
    GM_ADDR x, GM_ADDR w, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling)
{
    KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIC_1_2);
    REGISTER_TILING_DEFAULT(MatmulAllReduceTiling);
    GET_TILING_DATA(data, tiling);
    TPipe pipe;
    Matmul<InMemory<half>, InMemory<half>, InMemory<float>> product;
    // The cube core stays in this call, so only vector cores go on.
    REGIST_MATMUL_OBJ(&pipe, GetSysWorkSpacePtr(), product, &data.cube);
    GlobalTensor<half> rows, weights;
    GlobalTensor<float> result;
    rows.SetGlobalBuffer((__gm__ half*)x);
    weights.SetGlobalBuffer((__gm__ half*)w);
    result.SetGlobalBuffer((__gm__ float*)y);

    Hccl<> hccl;
    hccl.InitV2(GetHcclContext<0>(), &data);
    hccl.SetCcTilingV2(offsetof(MatmulAllReduceTiling, sum));
    const uint64_t tileRows = 2 * GetBlockNum() * data.cube.M, tileSize = tileRows * data.cube.N;
    const HcclHandle task = hccl.AllReduce(y, y, tileSize, HCCL_DATA_TYPE_FP32, HCCL_REDUCE_SUM, data.tiles);
    for (uint32_t tile = 0; tile < data.tiles; ++tile) {
        const uint64_t top = tile * tileRows + GetBlockIdx() * data.cube.M;
        product.SetTensorA(rows[top * data.cube.Ka]);
        product.SetTensorB(weights);
        product.IterateAll(result[top * data.cube.N]);
        product.End();
        // Core 0 commits for all, so every core's rows must be there first.
        SyncAll();
        hccl.Commit(task);
    }
    for (uint32_t tile = 0; tile < data.tiles; ++tile) hccl.Wait(task);
    SyncAll();
    hccl.Finalize();
}
