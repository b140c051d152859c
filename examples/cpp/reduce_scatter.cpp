// Sums x over the ranks, and leaves each rank its own part of the sum in y. The part arrives tile by tile.
#include "kernel_operator.h"
#include "lib/hccl/hccl.h"

using namespace AscendC;

struct Tiling {
    Mc2InitTiling init;  // always the first member
    Mc2CcTiling sum;
};

__global__ __mix__(0, 1) void reduce_scatter(GM_ADDR x, GM_ADDR y, uint32_t tile, uint8_t tiles, Tiling tiling)
{
    Hccl<> hccl;
    hccl.InitV2(GetHcclContext<0>(), &tiling);
    hccl.SetCcTilingV2(offsetof(Tiling, sum));
    // The parts for two neighbouring ranks lie a whole part apart in x.
    const HcclHandle task = hccl.ReduceScatter(x, y, tile, HCCL_DATA_TYPE_FP32, HCCL_REDUCE_SUM, tile * tiles, tiles);
    for (int done = 0; done < tiles; ++done) {
        hccl.Commit(task);
        hccl.Wait(task);
    }
    SyncAll();
    hccl.Finalize();
}
