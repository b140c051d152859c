"""Launches cpp/reduce_scatter.cpp on 4 ranks. Run it with python, or with torchrun --nproc-per-node 4."""

from pathlib import Path

import numpy as np

import asc
import jumar
from asc.language.core.struct import Struct, StructField
from asc.lib import host

RANKS, TILES, TILE = 4, 3, 100


class Tiling(Struct):
    init = StructField(asc.adv.Mc2InitTiling)
    sum = StructField(asc.adv.Mc2CcTiling)


def input_of(rank):
    return np.arange(RANKS * TILES * TILE, dtype=np.float32) * (rank + 1)


def run(rank):
    module = jumar.load(Path(__file__).parent / "cpp" / "reduce_scatter.cpp")
    config = host.Mc2CcTilingConfig("world", host.HcclCMDType.REDUCE_SCATTER, "ReduceScatter=level0:doublering")
    tiling = Tiling()
    config.get_tiling(tiling.init)
    config.get_tiling(tiling.sum)
    y = np.zeros(TILES * TILE, np.float32)
    module.reduce_scatter[2](input_of(rank), y, TILE, TILES, tiling, hccl_groups=["world"])
    return y


def main() -> None:
    results = jumar.spawn(run, ranks=RANKS)
    np.testing.assert_array_equal(np.concatenate(results), sum(map(input_of, range(RANKS))))
    print(f"cpp_reduce_scatter: each of {RANKS} ranks holds its {TILES * TILE} sums")


if __name__ == "__main__":
    main()
