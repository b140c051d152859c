"""Measured kernels of kinds that no fit has seen, written from their published descriptions."""

import asc
from asc.runtime.config import KernelType
from benchmarks.calibration.kernels import (
    EVENT,
    HALF,
    SIDE,
    apply_gelu,
    await_buffers,
    free_buffers,
    hand_over,
    product,
    tensor_at,
)

NZ_ROWS, NZ_COLS, NZ_STRIPES = 144, 128, 8
_PRODUCT_READY = 0


@asc.jit
def to_nz(x: asc.GlobalAddress, y: asc.GlobalAddress, size: int, column_blocks: int):
    """A square matrix from ND to NZ. In UB, a tile's columns of blocks are `column_blocks` apart."""
    x_gm, y_gm, pipe = tensor_at(x), tensor_at(y), asc.TPipe()
    plain, fractal = asc.TQue(asc.TPosition.VECIN, 1), asc.TQue(asc.TPosition.VECOUT, 1)
    pipe.init_buffer(plain, 2, NZ_ROWS * NZ_COLS * 2)
    pipe.init_buffer(fractal, 2, column_blocks * NZ_COLS * 2)
    stripe, band = asc.get_block_idx() % NZ_STRIPES, asc.get_block_idx() // NZ_STRIPES
    width, columns = size // NZ_STRIPES, NZ_COLS // SIDE
    for top in range(band * NZ_ROWS, size, asc.get_block_num() // NZ_STRIPES * NZ_ROWS):
        rows = min(NZ_ROWS, size - top)
        for left in range(stripe * width, (stripe + 1) * width, NZ_COLS):
            tile = plain.alloc_tensor(HALF)
            asc.data_copy(tile, x_gm[top * size + left :], asc.DataCopyParams(rows, columns, size // SIDE - columns, 0))
            plain.enque(tile)
            tile, turned = plain.deque(HALF), fractal.alloc_tensor(HALF)
            asc.copy(turned, tile, NZ_COLS, rows, asc.CopyRepeatParams(column_blocks, 1, 1, columns))
            plain.free_tensor(tile)
            fractal.enque(turned)
            turned, pieces = fractal.deque(HALF), asc.DataCopyParams(columns, rows, column_blocks - rows, size - rows)
            asc.data_copy(y_gm[left * size + top * SIDE :], turned, pieces)
            fractal.free_tensor(turned)


@asc.jit(matmul_cube_only=True)
def library_matmul(a, b, c, workspace, tiling: asc.adv.TCubeTiling):
    """C = A times B transposed, all square."""
    pipe, place = asc.TPipe(), (asc.TPosition.GM, asc.CubeFormat.ND, HALF)
    plain, transposed = asc.adv.MatmulType(*place), asc.adv.MatmulType(*place, is_trans=True)
    matmul = asc.adv.Matmul(plain, transposed, plain, matmul_config=asc.adv.get_mdl_config())
    asc.adv.register_matmul(pipe, workspace, matmul, tiling)
    size, cores_down = tiling.n, tiling.m // tiling.single_core_m
    top = asc.get_block_idx() % cores_down * tiling.single_core_m
    left = asc.get_block_idx() // cores_down * tiling.single_core_n
    matmul.set_tail(tiling.single_core_m, min(tiling.single_core_n, size - left))
    matmul.set_tensor_a(tensor_at(a + top * size))
    matmul.set_tensor_b(tensor_at(b + left * size), True)
    matmul.iterate_all(tensor_at(c + top * size + left))
    matmul.end()


@asc.jit
def activate_half(block, rows, cols, size):
    """This vector core's half of a block of C, in place."""
    count, half = rows // 2 * cols, block[asc.get_sub_block_idx() * (rows // 2) * size :]
    values = asc.LocalTensor(asc.float32, asc.TPosition.VECIN, 0, count)
    result = asc.LocalTensor(asc.float32, asc.TPosition.VECOUT, count * 4, count)
    asc.data_copy_pad(
        values,
        half,
        asc.DataCopyExtParams(rows // 2, cols * 4, (size - cols) * 4, 0),
        asc.DataCopyPadExtParams(asc.float32, False, 0, 0, 0),
    )
    hand_over(EVENT.MTE2_V, 0)
    apply_gelu(result, values, count)
    hand_over(EVENT.V_MTE3, 0)
    asc.data_copy_pad(half, result, asc.DataCopyExtParams(rows // 2, cols * 4, 0, (size - cols) * 4))
    hand_over(EVENT.MTE3_MTE2, 0)


@asc.jit(kernel_type=KernelType.MIX_AIC_1_2)
def matmul_gelu(a, b, c, size: int, core_m: int, core_n: int, base_m: int, base_n: int):
    """gelu(A times B transposed). Each block goes from the cube core to its vector cores through C."""
    a_gm, b_gm, c_gm = tensor_at(a), tensor_at(b), tensor_at(c)
    block = asc.get_block_idx() // asc.get_sub_block_num()
    first_top, first_left = block % (size // core_m) * core_m, block // (size // core_m) * core_n
    if asc.ascend_is_aic():
        free_buffers()
    for left in range(first_left, min(first_left + core_n, size), base_n):
        for top in range(first_top, first_top + core_m, base_m):
            if asc.ascend_is_aic():
                total = product(a_gm[top * size :], b_gm[left * size :], base_m, base_n, size, 8, 4, 2, 1, True)
                out = asc.FixpipeParamsV220(base_n, base_m, base_m, size, unit_flag=3)
                asc.fixpipe(c_gm[top * size + left :], total, out)
                asc.cross_core_set_flag(_PRODUCT_READY, 2, asc.PipeID.PIPE_FIX)
            else:
                asc.cross_core_wait_flag(_PRODUCT_READY, 2)
                activate_half(c_gm[top * size + left :], base_m, base_n, size)
    if asc.ascend_is_aic():
        await_buffers()
