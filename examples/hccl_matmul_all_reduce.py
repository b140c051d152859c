"""A row-parallel linear layer: each rank multiplies its slice of K, and an AllReduce follows tile by tile.

A tile is committed as soon as it is computed, so it travels while the cube cores work on the next.
"""

import numpy as np

import asc
import jumar
from asc.language.core.struct import Struct, StructField
from asc.lib import host

RANKS, BLOCKS, TILES = 4, 2, 3
ROWS, N, K = 32, 128, 64
"""One vector core's part of a tile is ROWS x N; K is one rank's slice."""
TILE_ROWS = 2 * BLOCKS * ROWS


class Tiling(Struct):
    init = StructField(asc.adv.Mc2InitTiling)
    cc = StructField(asc.adv.Mc2CcTiling)
    cube = StructField(asc.adv.TCubeTiling)


@asc.jit(hccl_groups=("group",))
def matmul_all_reduce(
    x: asc.GlobalAddress,
    w: asc.GlobalAddress,
    y: asc.GlobalAddress,
    workspace: asc.GlobalAddress,
    tiling: Tiling,
    group: asc.ConstExpr[str],
):
    pipe = asc.TPipe()
    operand = asc.adv.MatmulType(asc.TPosition.GM, asc.CubeFormat.ND, asc.float16)
    matmul = asc.adv.Matmul(operand, operand, asc.adv.MatmulType(asc.TPosition.GM, asc.CubeFormat.ND, asc.float32))
    # The cube core stays in this call, so only vector cores reach the server.
    asc.adv.register_matmul(pipe, workspace, matmul, tiling.cube)
    x_gm, w_gm, y_gm = asc.GlobalTensor(), asc.GlobalTensor(), asc.GlobalTensor()
    x_gm.set_global_buffer(x)
    w_gm.set_global_buffer(w)
    y_gm.set_global_buffer(y)

    hccl = asc.adv.Hccl()
    hccl.init_v2(asc.get_hccl_context(0), tiling)
    hccl.set_cc_tiling_v2(Tiling.offset_of("cc"))
    handle = hccl.all_reduce(y, y, TILE_ROWS * N, asc.adv.HcclDataType.FP32, asc.adv.HcclReduceOp.SUM, repeat=TILES)
    for tile in range(TILES):
        top = tile * TILE_ROWS + asc.get_block_idx() * ROWS
        matmul.set_tensor_a(x_gm[top * K :])
        matmul.set_tensor_b(w_gm)
        matmul.iterate_all(y_gm[top * N :])
        matmul.end()
        # Core 0 commits for all, so every core's rows must be there first.
        asc.sync_all()
        hccl.commit(handle)
    for _ in range(TILES):
        hccl.wait(handle)
    asc.sync_all()
    hccl.finalize()


def operands_of(rank):
    rng = np.random.default_rng(rank)
    return [rng.standard_normal(shape).astype(np.float16) for shape in ((TILES * TILE_ROWS, K), (K, N))]


def run(rank):
    tiling, platform = Tiling(), host.get_ascendc_platform()
    config = host.Mc2CcTilingConfig("world", host.HcclCMDType.ALLREDUCE, "AllReduce=level0:doublering")
    config.get_tiling(tiling.init)
    config.get_tiling(tiling.cc)
    tiler = host.MatmulApiTiling(platform)
    tiler.set_a_type(host.TPosition.GM, host.CubeFormat.ND, host.DataType.DT_FLOAT16)
    tiler.set_b_type(host.TPosition.GM, host.CubeFormat.ND, host.DataType.DT_FLOAT16)
    tiler.set_c_type(host.TPosition.GM, host.CubeFormat.ND, host.DataType.DT_FLOAT)
    tiler.set_shape(ROWS, N, K)
    tiler.get_tiling(tiling.cube)

    y = np.empty((TILES * TILE_ROWS, N), np.float32)
    workspace = np.zeros(platform.get_lib_api_work_space_size(), np.uint8)
    matmul_all_reduce[BLOCKS](*operands_of(rank), y, workspace, tiling, "world")
    return y


def main():
    expected = sum(x.astype(np.float32) @ w.astype(np.float32) for x, w in map(operands_of, range(RANKS)))
    for y in jumar.spawn(run, ranks=RANKS):
        np.testing.assert_allclose(y, expected, atol=1e-3)
    print(f"matmul_all_reduce: {RANKS} ranks hold the sum of their products, reduced in {TILES} tiles")


if __name__ == "__main__":
    main()
