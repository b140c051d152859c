"""A matrix product from the cube's basic instructions: GM -> L1 -> L0A and L0B -> L0C -> GM."""

import numpy as np

import asc
from asc.runtime import config

TILE_M, TILE_N, TILE_K = 128, 256, 64
SIDE = 16
"""A float16 fractal is 16 x 16."""
FRACTAL = SIDE * SIDE


@asc.jit
def fractals(elements):
    return (elements + SIDE - 1) // SIDE


@asc.jit
def stage(queue, matrix, rows, cols, pitch):
    """Bring part of a row-major matrix to L1, where it lies as columns of fractals."""
    tile = queue.alloc_tensor(asc.float16)
    asc.data_copy(tile, matrix, asc.Nd2NzParams(1, rows, cols, 0, pitch, fractals(rows) * SIDE, 1, 0))
    queue.enque(tile)
    return queue.deque(asc.float16)


@asc.jit
def to_rows_of_fractals(queue, source, rows, cols, transpose: asc.ConstExpr[bool]):
    """L0A and L0B both want rows of fractals; L0B also wants each fractal transposed."""
    tile = queue.alloc_tensor(asc.float16)
    params = asc.LoadData2DParams(repeat_times=fractals(cols), src_stride=fractals(rows), if_transpose=transpose)
    for row in range(fractals(rows)):
        asc.load_data(tile[row * fractals(cols) * FRACTAL :], source[row * FRACTAL :], params)
    queue.enque(tile)
    return queue.deque(asc.float16)


@asc.jit
def matmul_kernel(a: asc.GlobalAddress, b: asc.GlobalAddress, c: asc.GlobalAddress, m: int, n: int, k: int):
    a_gm, b_gm, c_gm = asc.GlobalTensor(), asc.GlobalTensor(), asc.GlobalTensor()
    a_gm.set_global_buffer(a, m * k)
    b_gm.set_global_buffer(b, k * n)
    c_gm.set_global_buffer(c, m * n)

    pipe = asc.TPipe()
    a1, a2 = asc.TQue(asc.TPosition.A1, 1), asc.TQue(asc.TPosition.A2, 1)
    b1, b2 = asc.TQue(asc.TPosition.B1, 1), asc.TQue(asc.TPosition.B2, 1)
    results = asc.TQue(asc.TPosition.CO1, 1)
    pipe.init_buffer(a1, 2, TILE_M * TILE_K * 2)
    pipe.init_buffer(a2, 2, TILE_M * TILE_K * 2)
    pipe.init_buffer(b1, 2, TILE_K * TILE_N * 2)
    pipe.init_buffer(b2, 2, TILE_K * TILE_N * 2)
    pipe.init_buffer(results, 1, TILE_M * TILE_N * 4)

    across = (n + TILE_N - 1) // TILE_N
    for tile in range(asc.get_block_idx(), (m + TILE_M - 1) // TILE_M * across, asc.get_block_num()):
        top, left = tile // across * TILE_M, tile % across * TILE_N
        rows, cols = min(m - top, TILE_M), min(n - left, TILE_N)
        total = results.alloc_tensor(asc.float32)
        for first in range(0, k, TILE_K):
            depth = min(k - first, TILE_K)
            a_l1 = stage(a1, a_gm[top * k + first :], rows, depth, k)
            b_l1 = stage(b1, b_gm[first * n + left :], depth, cols, n)
            a_l0 = to_rows_of_fractals(a2, a_l1, rows, depth, False)
            b_l0 = to_rows_of_fractals(b2, b_l1, depth, cols, True)
            a1.free_tensor(a_l1)
            b1.free_tensor(b_l1)
            # With m = 1 the cube would read A as a plain vector, so ask for whole fractals.
            asc.mmad(total, a_l0, b_l0, asc.MmadParams(fractals(rows) * SIDE, cols, depth, cmatrix_init_val=first == 0))
            asc.pipe_barrier(asc.PipeID.PIPE_M)
            a2.free_tensor(a_l0)
            b2.free_tensor(b_l0)
        results.enque(total)
        total = results.deque(asc.float32)
        asc.fixpipe(c_gm[top * n + left :], total, asc.FixpipeParamsV220(cols, rows, fractals(rows) * SIDE, n))
        results.free_tensor(total)


def matmul(a: np.ndarray, b: np.ndarray, blocks: int = 24) -> np.ndarray:
    """`a @ b` in float32, for float16 matrices."""
    c = np.empty((a.shape[0], b.shape[1]), np.float32)
    matmul_kernel[blocks](a, b, c, *c.shape, a.shape[1])
    return c


def main():
    # The kernel lays out L0A as Atlas A2 wants it; the 950 orders its fractals differently.
    config.set_platform(config.Backend.Model, config.Platform.Ascend910B1)
    rng = np.random.default_rng(0)
    a, b = rng.standard_normal((300, 200)).astype(np.float16), rng.standard_normal((200, 520)).astype(np.float16)
    np.testing.assert_allclose(matmul(a, b), a.astype(np.float32) @ b.astype(np.float32), atol=1e-3)
    print("matmul_basic: a 300 x 200 by 200 x 520 product matches NumPy")


if __name__ == "__main__":
    main()
