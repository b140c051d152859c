"""A dense layer, y = silu(x @ w + bias). Cube cores multiply, and vector cores apply the activation block by block."""

import numpy as np

import asc
from asc.lib import host

BUFFERS = 2


@asc.jit
def dense_silu_kernel(
    x: asc.GlobalAddress,
    w: asc.GlobalAddress,
    bias: asc.GlobalAddress,
    y: asc.GlobalAddress,
    workspace: asc.GlobalAddress,
    tiling: asc.adv.TCubeTiling,
):
    pipe = asc.TPipe()
    matmul = asc.adv.Matmul(
        a=asc.adv.MatmulType(asc.TPosition.GM, asc.CubeFormat.ND, x.dtype),
        b=asc.adv.MatmulType(asc.TPosition.GM, asc.CubeFormat.ND, w.dtype),
        c=asc.adv.MatmulType(asc.TPosition.VECIN, asc.CubeFormat.ND, asc.float32),
        bias=asc.adv.MatmulType(asc.TPosition.GM, asc.CubeFormat.ND, asc.float32),
    )
    # The cube core stays in this call; what follows runs on its two vector cores.
    asc.adv.register_matmul(pipe, workspace, matmul, tiling)
    if asc.get_block_idx() >= tiling.used_core_num:
        return

    cores_down = asc.ceildiv(tiling.m, tiling.single_core_m)
    top = asc.get_block_idx() % cores_down * tiling.single_core_m
    left = asc.get_block_idx() // cores_down * tiling.single_core_n
    height = min(tiling.single_core_m, tiling.m - top)
    width = min(tiling.single_core_n, tiling.n - left)

    x_gm = asc.GlobalTensor()
    w_gm = asc.GlobalTensor()
    bias_gm = asc.GlobalTensor()
    y_gm = asc.GlobalTensor()
    x_gm.set_global_buffer(x + top * tiling.k_a)
    w_gm.set_global_buffer(w + left)
    bias_gm.set_global_buffer(bias + left)
    y_gm.set_global_buffer(y + top * tiling.n + left)

    block_bytes = tiling.base_m * tiling.base_n * 4
    products = asc.TBuf(asc.TPosition.VECIN)
    results = asc.TQue(asc.TPosition.VECOUT, BUFFERS)
    pipe.init_buffer(products, block_bytes)
    pipe.init_buffer(results, BUFFERS, block_bytes)
    product = products.get(asc.float32)

    matmul.set_tail(height, width)
    matmul.set_tensor_a(x_gm)
    matmul.set_tensor_b(w_gm)
    matmul.set_bias(bias_gm)
    blocks_down = asc.ceildiv(height, tiling.base_m)
    with matmul.iterate() as block:
        row = block % blocks_down * tiling.base_m
        column = block // blocks_down * tiling.base_n
        rows = min(tiling.base_m, height - row)
        columns = min(tiling.base_n, width - column)
        count = rows * columns

        matmul.get_tensor_c(product, en_sequential_write=True)
        result = results.alloc_tensor(asc.float32)
        asc.muls(result, product, -1.0, count)
        asc.exp(result, result, count)
        asc.adds(result, result, 1.0, count)
        asc.div(result, product, result, count)
        results.enque(result)

        ready = results.deque(asc.float32)
        rows_of_y = asc.DataCopyExtParams(rows, columns * 4, 0, (tiling.n - columns) * 4, 0)
        asc.data_copy_pad(y_gm[row * tiling.n + column :], ready, rows_of_y)
        results.free_tensor(ready)
    matmul.end()


def dense_silu(x, w, bias):
    """`x` and `w` are float16; `bias` and the result are float32."""
    (m, k), n = x.shape, w.shape[1]
    if n % 8:
        raise ValueError(f"w has {n} columns, but a row in UB is whole 32-byte blocks: give a multiple of 8")
    platform = host.get_ascendc_platform()
    tiler = host.MultiCoreMatmulTiling(platform)
    tiler.set_a_type(host.TPosition.GM, host.CubeFormat.ND, host.DataType.DT_FLOAT16)
    tiler.set_b_type(host.TPosition.GM, host.CubeFormat.ND, host.DataType.DT_FLOAT16)
    tiler.set_c_type(host.TPosition.VECIN, host.CubeFormat.ND, host.DataType.DT_FLOAT)
    tiler.set_bias_type(host.TPosition.GM, host.CubeFormat.ND, host.DataType.DT_FLOAT)
    tiler.enable_bias(True)
    tiler.set_shape(m, n, k)
    tiler.set_dim(platform.get_core_num_aiv())
    tiler.set_traverse(host.MatrixTraverse.FIRSTM)
    # A tiling leaves room for two blocks, and the kernel keeps one more than its queue.
    tiler.set_buffer_space(ub_size=platform.get_core_mem_size(host.CoreMemType.UB) * 2 // (BUFFERS + 1))
    tiling = asc.adv.TCubeTiling()
    if tiler.get_tiling(tiling) != 0:
        raise ValueError(f"no tiling for {m} x {k} by {k} x {n}")

    y = np.empty((m, n), np.float32)
    workspace = np.zeros(platform.get_lib_api_work_space_size(), np.uint8)
    dense_silu_kernel[asc.ceildiv(tiling.used_core_num, 2)](x, w, bias, y, workspace, tiling)
    return y


def main():
    rng = np.random.default_rng(0)
    x = rng.standard_normal((1000, 300)).astype(np.float16)
    w = (rng.standard_normal((300, 1400)) / 16).astype(np.float16)
    bias = rng.standard_normal(1400, np.float32)
    y = dense_silu(x, w, bias)
    linear = x.astype(np.float32) @ w.astype(np.float32) + bias
    np.testing.assert_allclose(y, linear / (1 + np.exp(-linear)), rtol=1e-4, atol=1e-4)
    print("matmul_activation: silu(x @ w + bias) for 1000 x 300 by 300 x 1400 matches NumPy's")


if __name__ == "__main__":
    main()
