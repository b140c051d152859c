import numpy as np
import pytest

import asc
import jumar
from asc.runtime.config import KernelType
from tests.cube.rig import (
    A950,
    P,
    c0,
    fractals_in,
    gm,
    in_l0,
    in_l1,
    local,
    nibbles,
    nz,
    result_type,
    settle,
    small,
    store_product,
    zz,
)


@asc.jit
def nd2nz_kernel(x, y, count, rows, cols, matrix, pitch, column_stride, row_stride, out_matrix, total):
    l1 = in_l1(y, total)
    params = asc.Nd2NzParams(count, rows, cols, matrix, pitch, column_stride, row_stride, out_matrix)
    asc.data_copy(l1, gm(x), params)
    settle()
    asc.data_copy(gm(y), l1, total)


@pytest.mark.parametrize("dtype", [np.int8, np.float16, np.float32])
def test_nd_to_nz_moves_blocks_and_fills_row_tails_with_zeros(dtype):
    rng, width = np.random.default_rng(0), c0(dtype)
    for _ in range(30):
        count, rows, cols, row_stride = (int(rng.integers(1, top)) for top in (3, 20, 7 * width, 3))
        columns, column_stride = -(-cols // width), rows * row_stride + int(rng.integers(0, 3))
        x = small(rng, (count, rows, cols + int(rng.integers(0, 5))), dtype)
        y = np.full((count, columns, column_stride, width), 99, dtype)
        expected = y.copy()
        blocks = np.pad(x[..., :cols], ((0, 0), (0, 0), (0, -cols % width))).reshape(count, rows, columns, width)
        expected[:, :, : rows * row_stride : row_stride] = blocks.transpose(0, 2, 1, 3)
        nd2nz_kernel[1](x, y, count, rows, cols, x[0].size, x.shape[2], column_stride, row_stride, y[0].size, y.size)
        np.testing.assert_array_equal(y, expected)


def test_overlapping_strides_do_not_let_a_huge_matrix_through():
    x = np.zeros(1 << 17, np.float16)
    with pytest.raises(jumar.KernelError, match="L1 holds 524288"):
        nd2nz_kernel[1](x, x, 4095, 1000, 16000, 0, 1, 1, 1, 0, 16)


@asc.jit
def round_trip_kernel(x, laid_out, y):
    ub = local(asc.float16, P.VECIN)
    asc.data_copy(ub, gm(x), asc.Nd2NzParams(1, 32, 48, 0, 48, 32, 1, 0))
    settle()
    asc.data_copy(gm(laid_out), ub, 32 * 48)
    asc.data_copy(gm(y), ub, asc.Nz2NdParamsFull(1, 32, 48, 1, 32, 50, 1))


def test_nz_to_nd_undoes_nd_to_nz_in_the_ub():
    x = np.arange(32 * 48, dtype=np.float16).reshape(32, 48)
    laid_out, y = np.zeros(x.size, np.float16), np.zeros((32, 50), np.float16)
    round_trip_kernel[1](x, laid_out, y)
    np.testing.assert_array_equal(laid_out, nz(x))
    np.testing.assert_array_equal(y, np.pad(x, ((0, 0), (0, 2))))


def test_nz_to_nd_follows_the_atomic_mode():
    @asc.jit
    def kernel(x, y):
        ub = local(asc.float16, P.VECIN)
        asc.data_copy(ub, gm(x), 16 * 32)
        settle()
        asc.set_atomic_add(asc.float16)
        asc.data_copy(gm(y), ub, asc.Nz2NdParamsFull(1, 16, 32, 1, 16, 32, 1))
        asc.set_atomic_none()

    x, y = small(np.random.default_rng(5), (16, 32), np.float16), np.ones((16, 32), np.float16)
    with jumar.check() as report:
        kernel[3](nz(x), y)
    assert not report.findings, str(report)
    np.testing.assert_array_equal(y, 1 + 3 * x)


def test_a_field_that_its_path_ignores_warns(use_chip):
    @asc.jit
    def backwards():
        asc.load_data(local(asc.float16, P.A2), local(asc.float16, P.A1), asc.LoadData2DParams(addr_mode=1))

    @asc.jit
    def transposed(x):
        asc.load_data(local(asc.float16, P.A1), gm(x), asc.LoadData2DParamsV2(0, 0, 1, 1, 1, 1, True))

    with pytest.warns(jumar.KernelWarning, match="addr_mode has no effect"):
        backwards[1]()
    use_chip(A950)
    with pytest.warns(jumar.KernelWarning, match="if_transpose has no effect"):
        transposed[1](np.zeros(256, np.float16))


@asc.jit
def from_gm_kernel(x, y, start, stride, gap, backwards):
    l1 = local(asc.float16, P.A1)
    asc.init_const_value(l1, asc.InitConstValueParams(2, 48, 0, 1.5))
    settle()
    asc.load_data(l1, gm(x), asc.LoadData2DParams(start, 3, stride, 0, gap, False, backwards))
    settle()
    asc.data_copy(gm(y), l1, 6 * 256)


@pytest.mark.parametrize(
    ("fields", "fractals"),
    [
        ((1, 2, 0, 0), [1, 3, 5, 1.5, 1.5, 1.5]),
        ((6, 3, 1, 1), [6, 1.5, 3, 1.5, 0, 1.5]),
        ((2, 0, 0, 0), [2] * 3 + [1.5] * 3),
    ],
)
def test_a_2d_load_picks_fractals(fields, fractals):
    y = np.zeros((6, 256), np.float16)
    from_gm_kernel[1](np.arange(8, dtype=np.float16).repeat(256), y, *fields)
    np.testing.assert_array_equal(y.ravel(), np.repeat(fractals, 256))


@asc.jit
def transpose_kernel(x, eye, y, side, fractals):
    """Squares that lie in one row, loaded as a matrix of squares that lie in one column."""
    a, source = local(x.dtype, P.A2), in_l1(x, 3 * side * side)
    per_square = side * side * x.dtype.sizeof() // 512
    asc.load_data_with_transpose(a, source, asc.LoadData2dTransposeParams(1, 2, 1, per_square - 1, 0))
    store_product(y, a, in_l0(eye, P.B2, fractals), 2 * side, side, side)


@pytest.mark.parametrize("dtype", [np.int8, np.float16, np.float32])
def test_load_data_with_transpose_turns_squares(dtype):
    side = max(16, c0(dtype))
    squares, eye = small(np.random.default_rng(1), (3, side, side), dtype), nz(np.eye(side, dtype=dtype))
    y = np.zeros((2, side, side), result_type(dtype))
    transpose_kernel[1](np.concatenate([zz(square) for square in squares]), eye, y, side, fractals_in(eye))
    np.testing.assert_array_equal(y, squares[1:].transpose(0, 2, 1))


@asc.jit
def grid_kernel(x, eye, y, fractals, width, rows, transposed):
    a, source = local(x.dtype, P.A2), in_l1(x, 96 * 96)
    m, k = (32, rows) if transposed == 1 else (rows, 32)
    asc.load_data(a, source, asc.LoadData2DParamsV2(2, 32 // width, rows // 16, 32 // width, 6, m // 16, transposed))
    store_product(y, a, in_l0(eye, P.B2, fractals), m, k, k)


def grid(x, transposed, rows=64):
    y = np.zeros((32, rows) if transposed else (rows, 32), result_type(x.dtype))
    eye = nz(np.eye(y.shape[1], dtype=x.dtype))
    grid_kernel[1](nz(x), eye, y, fractals_in(eye), c0(x.dtype), rows, transposed)
    return y


@pytest.mark.parametrize("dtype", [np.int8, np.float16, np.float32])
def test_the_950_loads_a_grid_of_fractals(use_chip, dtype):
    use_chip(A950)
    x = small(np.random.default_rng(2), (96, 96), dtype)
    np.testing.assert_array_equal(grid(x, 0), x[32:, 32:64])
    np.testing.assert_array_equal(grid(x, 1), x[32:, 32:64].T)


def test_a_transposed_grid_is_whole_squares(use_chip):
    use_chip(A950)
    with pytest.raises(jumar.KernelError, match="m_step is 3, but must be a multiple of 2 to transpose int8"):
        grid(np.zeros((96, 96), np.int8), 1, rows=48)


def test_the_grid_load_names_the_chip_that_has_it():
    with pytest.raises(jumar.KernelError, match="these chips do: Ascend 950"):
        grid(np.zeros((96, 96), np.int8), 0)


@asc.jit
def from_ub_kernel(x, y, padded: asc.ConstExpr[bool]):
    """20 rows of 24 elements, 32 apart in the UB."""
    ub, l1 = local(asc.float16, P.VECOUT), local(asc.float16, P.TSCM)
    if asc.ascend_is_aiv():
        asc.data_copy(ub, gm(x), asc.DataCopyParams(1, 40, 0, 0), asc.DataCopyEnhancedParams())
        settle()
        if padded:
            asc.data_copy_pad(
                l1, ub, asc.DataCopyExtParams(20, 48, 0, 0, 0), asc.Nd2NzParams(1, 20, 24, 0, 24, 20, 1, 0)
            )
        else:
            asc.data_copy(l1, ub, asc.Nd2NzParams(1, 20, 24, 0, 32, 20, 1, 0))
        asc.cross_core_set_flag(0, 2, asc.PipeID.PIPE_MTE3)
    else:
        asc.cross_core_wait_flag(0, 2, asc.PipeID.PIPE_S)
        asc.data_copy(gm(y), l1, 20 * 32)


@pytest.mark.parametrize("padded", [False, True])
def test_rows_go_from_the_ub_to_l1(padded):
    x, y = np.arange(640, dtype=np.float16).reshape(20, 32), np.ones((2, 20, 16), np.float16)
    from_ub_kernel[1](x, y, padded)
    np.testing.assert_array_equal(np.hstack(y), np.pad(x[:, :24], ((0, 0), (0, 8))))


@asc.jit
def right_transposed_kernel(x, eye, y, dtype: asc.ConstExpr, gaps: asc.ConstExpr):
    source, b = in_l1(x, 2048).reinterpret_cast(dtype), local(asc.int8, P.B2).reinterpret_cast(dtype)
    if dtype == asc.int4:
        asc.load_data_with_transpose(b, source, asc.LoadData2dTransposeParams())
    else:
        asc.load_data_with_transpose(b, source, asc.LoadData2dTransposeParamsV2(0, 2, 1, 1, 0, gaps))
    store_product(y, in_l0(eye, P.A2, 8).reinterpret_cast(dtype), b, 64, 64 if dtype == asc.int4 else 32, 64)


def test_a_square_of_int4_is_transposed():
    x, y = np.random.default_rng(3).integers(-8, 8, (64, 64)), np.zeros((64, 64), np.int32)
    eye = np.pad(nibbles(np.eye(64, dtype=int).ravel()), (0, 2048))
    right_transposed_kernel[1](nibbles(x.ravel()), eye, y, asc.int4, 0)
    np.testing.assert_array_equal(y, x)


def test_the_950_gathers_the_fractals_of_a_square(use_chip):
    use_chip(A950)
    x, y = small(np.random.default_rng(4), (4, 16, 32), np.int8), np.zeros((64, 32), np.int32)
    right_transposed_kernel[1](x, nz(np.eye(64, dtype=np.int8)), y, asc.int8, 1)
    np.testing.assert_array_equal(y, x[[0, 2, 1, 3]].reshape(64, 32))


def test_the_950_copies_from_l1_to_its_first_vector_core(use_chip):
    @asc.jit(kernel_type=KernelType.MIX_AIC_1_2)
    def kernel(x, y):
        ub, l1 = local(x.dtype, P.VECIN), local(x.dtype, P.A1)
        if asc.ascend_is_aic():
            asc.data_copy(l1, gm(x), 64)
            settle()
            asc.data_copy(ub, l1, 64)
            asc.cross_core_set_flag(0, 2, asc.PipeID.PIPE_MTE1)
        else:
            asc.cross_core_wait_flag(0, 2, asc.PipeID.PIPE_MTE3)
            if asc.get_sub_block_idx() == 0:
                asc.data_copy(gm(y), ub, 64)

    use_chip("Ascend950PR")
    x, y = np.arange(64, dtype=np.float32), np.zeros(64, np.float32)
    with jumar.check() as report:
        kernel[1](x, y)
    assert not report.findings, str(report)
    np.testing.assert_array_equal(y, x)


def test_the_inference_chip_has_a_megabyte_of_l1(use_chip):
    @asc.jit
    def kernel(x, y, start):
        far, near, ub = local(x.dtype, P.A1, start), local(x.dtype, P.A1, start % (512 * 1024)), local(x.dtype, P.VECIN)
        asc.data_copy(far, gm(x), 8)
        asc.data_copy(near, gm(y), 8)
        settle()
        asc.data_copy(ub, far, 8)
        settle()
        asc.data_copy(gm(y), ub, 8)

    use_chip("Ascend310P")
    x, y = np.arange(8, dtype=np.float32), np.zeros(8, np.float32)
    kernel[1](x, y, (1 << 20) - 32)
    np.testing.assert_array_equal(y, x)
    with pytest.raises(jumar.KernelError, match="has 1048576 bytes of L1"):
        kernel[1](x, y, 1 << 20)


def test_a_filler_must_fit_its_tensor():
    @asc.jit
    def kernel(value):
        asc.init_const_value(local(asc.int16, P.A1), asc.InitConstValueParams(1, 1, 0, value))

    kernel[1](0xFFFF)
    with pytest.raises(jumar.KernelError, match="init_value is 65536, but must be from -32768 to 65535"):
        kernel[1](1 << 16)
