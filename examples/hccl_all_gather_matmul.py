"""A column-parallel linear layer: an AllGather brings every rank's rows, and each tile is multiplied as it arrives."""

import numpy as np

import asc
import jumar
from asc.language.core.struct import Struct, StructField
from asc.lib import host

RANKS, BLOCKS, TILES = 4, 2, 3
ROWS, N, K = 32, 96, 64
"""A tile is ROWS x K from each rank; N is one rank's slice of the columns."""


class Tiling(Struct):
    init = StructField(asc.adv.Mc2InitTiling)
    cc = StructField(asc.adv.Mc2CcTiling)
    cube = StructField(asc.adv.TCubeTiling)


@asc.jit(hccl_groups=("group",))
def all_gather_matmul(
    x: asc.GlobalAddress,
    gathered: asc.GlobalAddress,
    w: asc.GlobalAddress,
    y: asc.GlobalAddress,
    workspace: asc.GlobalAddress,
    tiling: Tiling,
    group: asc.ConstExpr[str],
):
    pipe = asc.TPipe()
    half = asc.adv.MatmulType(asc.TPosition.GM, asc.CubeFormat.ND, asc.float16)
    matmul = asc.adv.Matmul(half, half, half)
    asc.adv.register_matmul(pipe, workspace, matmul, tiling.cube)

    hccl = asc.adv.Hccl()
    hccl.init_v2(asc.get_hccl_context(0), tiling)
    hccl.set_cc_tiling_v2(Tiling.offset_of("cc"))
    # The stride is a rank's whole length, so that each tile lands behind that rank's earlier ones.
    handle = hccl.all_gather(
        x, gathered, ROWS * K, asc.adv.HcclDataType.FP16, stride_count=TILES * ROWS * K, repeat=TILES, commit=True
    )
    rows, weights, result = asc.GlobalTensor(), asc.GlobalTensor(), asc.GlobalTensor()
    weights.set_global_buffer(w)
    for tile in range(TILES):
        hccl.wait(handle)
        for source in range(asc.get_block_idx(), RANKS, 2 * BLOCKS):
            top = (source * TILES + tile) * ROWS
            rows.set_global_buffer(gathered + top * K)
            result.set_global_buffer(y + top * N)
            matmul.set_tensor_a(rows)
            matmul.set_tensor_b(weights)
            matmul.iterate_all(result)
            matmul.end()
    asc.sync_all()
    hccl.finalize()


def run(x, w):
    platform = host.get_ascendc_platform()
    tiler, tiling = host.MatmulApiTiling(platform), Tiling()
    for set_type in (tiler.set_a_type, tiler.set_b_type, tiler.set_c_type):
        set_type(host.TPosition.GM, host.CubeFormat.ND, host.DataType.DT_FLOAT16)
    tiler.set_shape(ROWS, N, K)
    tiler.get_tiling(tiling.cube)
    config = host.Mc2CcTilingConfig("world", host.HcclCMDType.ALLGATHER, "AllGather=level0:doublering")
    config.get_tiling(tiling.init)
    config.get_tiling(tiling.cc)

    gathered, y = np.empty((RANKS * len(x), K), np.float16), np.empty((RANKS * len(x), N), np.float16)
    workspace = np.zeros(platform.get_lib_api_work_space_size(), np.uint8)
    all_gather_matmul[BLOCKS](x, gathered, w, y, workspace, tiling, "world")
    return y


def main():
    rng = np.random.default_rng(0)
    x = rng.standard_normal((RANKS, TILES * ROWS, K)).astype(np.float16)
    w = rng.standard_normal((RANKS, K, N)).astype(np.float16)
    results = jumar.spawn(lambda rank: run(x[rank], w[rank]), ranks=RANKS)
    np.testing.assert_allclose(results, x.reshape(-1, K).astype(np.float32) @ w.astype(np.float32), 1e-3, 1e-3)
    print(f"all_gather_matmul: each of {RANKS} ranks multiplied all the rows, gathered in {TILES} tiles")


if __name__ == "__main__":
    main()
