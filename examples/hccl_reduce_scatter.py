"""A ReduceScatter over 4 ranks, in 3 tiles of 100 elements. Run it with python, or with torchrun --nproc-per-node 4."""

import numpy as np

import asc
import jumar
from asc.language.core.struct import Struct, StructField
from asc.lib import host

RANKS, TILES, TILE = 4, 3, 100
PER_RANK = TILES * TILE


class Tiling(Struct):
    init = StructField(asc.adv.Mc2InitTiling)
    cc = StructField(asc.adv.Mc2CcTiling)


@asc.jit(hccl_groups=("group",))
def reduce_scatter(x: asc.GlobalAddress, y: asc.GlobalAddress, tiling: Tiling, group: asc.ConstExpr[str]):
    hccl = asc.adv.Hccl()
    if asc.ascend_is_aiv():
        hccl.init_v2(asc.get_hccl_context(0), tiling)
        hccl.set_cc_tiling_v2(Tiling.offset_of("cc"))
        handle = hccl.reduce_scatter(
            x, y, TILE, asc.adv.HcclDataType.FP32, asc.adv.HcclReduceOp.SUM, stride_count=PER_RANK, repeat=TILES
        )
        for _ in range(TILES):
            hccl.commit(handle)
            hccl.wait(handle)
        asc.sync_all()
        hccl.finalize()


def input_of(rank):
    return np.arange(RANKS * PER_RANK, dtype=np.float32) * (rank + 1)


def run(rank):
    config = host.Mc2CcTilingConfig("world", host.HcclCMDType.REDUCE_SCATTER, "ReduceScatter=level0:doublering")
    tiling = Tiling()
    config.get_tiling(tiling.init)
    config.get_tiling(tiling.cc)
    y = np.zeros(PER_RANK, np.float32)
    reduce_scatter[2](input_of(rank), y, tiling, "world")
    return y


def main():
    results = jumar.spawn(run, ranks=RANKS)
    np.testing.assert_array_equal(np.concatenate(results), sum(map(input_of, range(RANKS))))
    print(f"reduce_scatter: each of {RANKS} ranks holds its {PER_RANK} sums")


if __name__ == "__main__":
    main()
