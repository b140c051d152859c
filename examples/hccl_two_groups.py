"""Two groups in one kernel: 4 ranks form a 2 x 2 grid, sum along its rows, and gather those sums along its columns.

The second task is released at once, and `inter_hccl_group_sync` holds it until the first has ended. That needs an A3.
"""

import numpy as np

import asc
import jumar
from asc.language.core.struct import Struct, StructField
from asc.lib import host
from asc.runtime import config

COUNT = 256
FP32, SUM = asc.adv.HcclDataType.FP32, asc.adv.HcclReduceOp.SUM


class Tiling(Struct):
    init = StructField(asc.adv.Mc2InitTiling)
    reduce = StructField(asc.adv.Mc2CcTiling)
    gather = StructField(asc.adv.Mc2CcTiling)


@asc.jit(hccl_groups=("row", "column"))
def sum_then_gather(
    x: asc.GlobalAddress,
    sums: asc.GlobalAddress,
    y: asc.GlobalAddress,
    tiling: Tiling,
    row: asc.ConstExpr[str],
    column: asc.ConstExpr[str],
):
    across, down = asc.adv.Hccl(), asc.adv.Hccl()
    across.init_v2(asc.get_hccl_context(0), tiling)
    down.init_v2(asc.get_hccl_context(1), tiling)
    across.set_cc_tiling_v2(Tiling.offset_of("reduce"))
    down.set_cc_tiling_v2(Tiling.offset_of("gather"))

    summed = across.all_reduce(x, sums, COUNT, FP32, SUM)
    down.inter_hccl_group_sync(0, summed)
    gathered = down.all_gather(sums, y, COUNT, FP32, commit=True)
    across.commit(summed)
    across.wait(summed)
    down.wait(gathered)

    asc.sync_all()
    across.finalize()
    down.finalize()


def input_of(rank):
    return np.arange(COUNT, dtype=np.float32) * 10**rank


def run(rank):
    row = jumar.new_group("row", [rank & 2, rank | 1])
    column = jumar.new_group("column", [rank & 1, rank | 2])
    tiling = Tiling()
    blocks = host.Mc2CcTilingConfig(row, host.HcclCMDType.ALLREDUCE, "AllReduce=level0:doublering")
    blocks.get_tiling(tiling.init)
    blocks.get_tiling(tiling.reduce)
    blocks.set_group_name(column)
    blocks.set_op_type(host.HcclCMDType.ALLGATHER)
    blocks.set_alg_config("AllGather=level0:doublering")
    blocks.get_tiling(tiling.gather)

    y = np.zeros((2, COUNT), np.float32)
    sum_then_gather[2](input_of(rank), np.zeros(COUNT, np.float32), y, tiling, row, column)
    return y


def main():
    config.set_platform(config.Backend.Model, config.Platform.Ascend910_9391)
    for y in jumar.spawn(run, ranks=4):
        np.testing.assert_array_equal(y, [input_of(0) + input_of(1), input_of(2) + input_of(3)])
    print("two_groups: each of 4 ranks holds the sums of both rows")


if __name__ == "__main__":
    main()
