import os
import subprocess
import sys

import ml_dtypes
import numpy as np
import pytest

import asc
import jumar
from tests.cube.rig import (
    A2,
    A950,
    BFLOAT16,
    P,
    exact,
    fractals_in,
    gm,
    in_l0,
    in_l1,
    l0a,
    local,
    nibbles,
    nz,
    result_type,
    settle,
    small,
    up,
    zz,
)


@asc.jit
def product_kernel(a, b, bias, y, a_fractals, b_fractals, m, n, k, biased, times, hf32, away, aligned):
    left, right, c = in_l0(a, P.A2, a_fractals, 0), in_l0(b, P.B2, b_fractals), local(y.dtype, P.CO1, 0, 128 * 1024)
    table = local(y.dtype, P.C2, 0, 1024)
    asc.data_copy(table, in_l1(bias, 256), 256)
    asc.set_hf32_mode(hf32)
    asc.set_hf32_trans_mode(away)
    for step in range(times):
        settle()
        params = asc.MmadParams(m, n, k, cmatrix_init_val=step == 0 and biased == 0, k_direction_align=aligned)
        if step == 0 and biased == 1:
            asc.mmad(c, left, right, table, params)
        else:
            asc.mmad(c, left, right, params)
    settle()
    asc.fixpipe(gm(y), c, asc.FixpipeParamsV220(n, m, up(m, 16), n))


def product(a, b, chip=A2, bias=None, times=1, hf32=0, away=0, left=None, aligned=0):
    left, right = l0a(a, chip) if left is None else left, nz(b.T)
    y = np.zeros((len(a), b.shape[1]), result_type(a.dtype))
    table = np.zeros(256, y.dtype) if bias is None else np.pad(bias, (0, 256 - len(bias)))
    sizes = fractals_in(left), fractals_in(right), *y.shape, len(b)
    product_kernel[1](left, right, table, y, *sizes, int(bias is not None), times, hf32, away, aligned)
    return y


@pytest.mark.parametrize(
    ("chip", "dtype"), [(A2, np.float16), (A2, BFLOAT16), (A2, np.float32), (A2, np.int8), (A950, np.float16)]
)
def test_products_of_any_size_with_bias_and_accumulation(use_chip, chip, dtype):
    use_chip(chip)
    rng = np.random.default_rng(0)
    for m, n, k in [*rng.integers(2, 90, (25, 3)), (300, 17, 20), (20, 16, 300)]:
        a, b, bias = small(rng, (m, k), dtype), small(rng, (k, n), dtype), small(rng, n, result_type(dtype))
        np.testing.assert_array_equal(product(a, b, chip), exact(a, b))
        np.testing.assert_array_equal(product(a, b, chip, bias, times=3), 3 * exact(a, b) + bias)


def test_what_pads_a_fractal_is_ignored():
    a, b = np.ones((5, 3), np.float16), np.ones((3, 7), np.float16)
    left = np.full((16, 16), np.nan, np.float16)
    left[:5, :3] = a
    assert (product(a, b, left=left.ravel()) == 3).all()


def test_a_single_row_is_read_as_a_vector():
    rng = np.random.default_rng(1)
    a, b = small(rng, (1, 200), np.float16), small(rng, (200, 40), np.float16)
    np.testing.assert_array_equal(product(a, b, left=np.pad(a[0], (0, 56))), exact(a, b))


def test_k_direction_align_pads_float32_rows_to_16():
    rng = np.random.default_rng(2)
    a, b = small(rng, (40, 36), np.float32), small(rng, (36, 20), np.float32)
    np.testing.assert_array_equal(product(a, b, left=zz(np.pad(a, ((0, 0), (0, 12)))), aligned=1), exact(a, b))


def test_integer_sums_are_exact_and_saturate():
    a, b = np.full((16, 2048), -128, np.int8), np.full((2048, 16), 127, np.int8)
    a[:, 0] = 1
    np.testing.assert_array_equal(product(a, b), exact(a, b))
    assert (product(a, b, times=70) == np.iinfo(np.int32).min).all()


@pytest.mark.parametrize(("chip", "kept"), [(A2, 11), (A950, 10)])
def test_hf32_rounds_the_operands(use_chip, chip, kept):
    use_chip(chip)
    step = 2.0**-kept
    a = np.float32([[1 + step / 2], [1 + 1.5 * step], [-1 - step / 2], [1 + 0.7 * step]])
    one = np.ones((1, 1), np.float32)
    np.testing.assert_array_equal(product(a, one, chip), a)
    np.testing.assert_array_equal(product(a, one, chip, hf32=1)[:, 0], [1, 1 + 2 * step, -1, 1 + step])
    np.testing.assert_array_equal(
        product(a, one, chip, hf32=1, away=1)[:, 0], [1 + step, 1 + 2 * step, -1 - step, 1 + step]
    )


def test_sums_run_in_the_order_of_k():
    rng = np.random.default_rng(3)
    a, b = (rng.standard_normal(shape).astype(np.float16) for shape in ((20, 300), (300, 40)))
    expected = np.zeros((20, 40), np.float32)
    for column, row in zip(a.T.astype(np.float32), b.astype(np.float32), strict=True):
        expected += np.outer(column, row)
    np.testing.assert_array_equal(product(a, b), expected)


@asc.jit
def overwriting_kernel(a, b, y, m):
    left, right, c = in_l0(a, P.A2, 3, 0), in_l0(b, P.B2, 2), local(y.dtype, P.CO1)
    asc.mmad(c, left, right, asc.MmadParams(48, 16, 16))
    settle()
    asc.mmad(c, left, right[256:], asc.MmadParams(m, 16, 16))
    settle()
    asc.fixpipe(gm(y), c, asc.FixpipeParamsV220(16, 48, 48, 16))


def test_every_host_writes_the_same_padding_rows():
    rng = np.random.default_rng(4)
    a, first, second = (small(rng, (rows, 16), np.float16) for rows in (48, 16, 16))
    for m in range(2, 49):
        y, expected = np.zeros((48, 16), np.float32), exact(a, first.T)
        overwriting_kernel[1](a, np.concatenate([first, second]), y, m)
        expected[m : m + -m % 4] = 0
        expected[:m] = exact(a[:m], second.T)
        np.testing.assert_array_equal(y, expected, f"m = {m}")


@pytest.mark.skipif(os.uname().machine != "x86_64", reason="it compiles for an older x86 processor")
def test_a_host_with_narrow_vectors_and_no_fma_gives_the_same_bits():
    tests = test_sums_run_in_the_order_of_k, test_every_host_writes_the_same_padding_rows
    script = "from tests.cube import test_mmad" + "".join(f"; test_mmad.{test.__name__}()" for test in tests)
    result = subprocess.run([sys.executable, "-c", script], env={**os.environ, "JUMAR_HOST_CPU": "x86-64"}, check=False)
    assert result.returncode == 0


@asc.jit
def narrow_kernel(a, b, y, k, dtype: asc.ConstExpr):
    left, right, c = in_l0(a, P.A2, 4, 0), in_l0(b, P.B2, 4), local(y.dtype, P.CO1)
    asc.mmad(c, left.reinterpret_cast(dtype), right.reinterpret_cast(dtype), asc.MmadParams(32, 32, k))
    settle()
    asc.fixpipe(gm(y), c, asc.FixpipeParamsV220(32, 32, 32, 32))


def test_int4_packs_two_elements_to_a_byte():
    rng = np.random.default_rng(4)
    a, b, y = rng.integers(-8, 8, (32, 128)), rng.integers(-8, 8, (128, 32)), np.zeros((32, 32), np.int32)
    left, right = nibbles(zz(a, 64)), nibbles(nz(b.T, 64))
    narrow_kernel[1](left, right, y, 128, asc.int4)
    np.testing.assert_array_equal(y, a @ b)


def test_fp8_on_the_950(use_chip):
    use_chip(A950)
    rng = np.random.default_rng(5)
    a, b = ((rng.integers(-14, 15, shape) / 4).astype(ml_dtypes.float8_e4m3fn) for shape in ((32, 64), (64, 32)))
    y = np.zeros((32, 32), np.float32)
    narrow_kernel[1](nz(a.view(np.uint8)), nz(b.T.view(np.uint8)), y, 64, asc.float8_e4m3fn)
    np.testing.assert_array_equal(y, exact(a, b))


def test_a_type_that_the_chip_lacks_is_refused():
    with pytest.raises(jumar.KernelError, match="does not take uint8 x uint8 -> int32 on Ascend910B1; it takes int8"):
        narrow_kernel[1](*np.zeros((2, 2048), np.uint8), np.zeros((32, 32), np.int32), 64, asc.uint8)


@asc.jit
def sparse_kernel(a, kept, indices, y):
    left, right, c = in_l0(a, P.A2, 8, 0), local(asc.int8, P.B2), local(asc.int32, P.CO1)
    weights, places = in_l1(kept, 6 * 512, 0), in_l1(indices, 6 * 128, 256 * 1024)
    asc.load_data_with_sparse(right, weights, places, asc.LoadData2DParams(repeat_times=6))
    settle()
    asc.mmad_with_sparse(c, left, right, asc.MmadParams(32, 48, 128))
    settle()
    asc.fixpipe(gm(y), c, asc.FixpipeParamsV220(48, 32, 32, 48))


def test_a_sparse_product_equals_the_dense_one():
    rng = np.random.default_rng(6)
    a, kept = small(rng, (32, 128), np.int8), small(rng, (48, 32, 2), np.int8)
    places = np.sort(rng.random((48, 32, 4)).argsort()[..., :2])
    dense = np.zeros((48, 32, 4), np.int8)
    np.put_along_axis(dense, places, kept, axis=2)
    codes = nz((places - [0, 1]).reshape(48, 64), 32).reshape(-1, 4)
    y = np.zeros((32, 48), np.int32)
    sparse_kernel[1](zz(a), nz(kept.reshape(48, 64)), (codes << [0, 2, 4, 6]).sum(1).astype(np.uint8), y)
    np.testing.assert_array_equal(y, exact(a, dense.reshape(48, 128).T))


@asc.jit
def unit_flag_kernel(a, b, y, m, last):
    """The fixpipe is issued first, so only the unit flag makes it wait for the sum."""
    left, right, c = in_l0(a, P.A2, 1, 0), in_l0(b, P.B2, 1), local(asc.float32, P.CO1, 0, 128 * 1024)
    asc.fixpipe(gm(y), c, asc.FixpipeParamsV220(16, 16, 16, 16, unit_flag=3))
    asc.mmad(c, left, right, asc.MmadParams(m, 16, 16, unit_flag=2))
    asc.pipe_barrier(asc.PipeID.PIPE_M)
    asc.mmad(c, left, right, asc.MmadParams(m, 16, 16, unit_flag=last, cmatrix_init_val=False))


def with_unit_flag(m=16, last=3):
    y = np.zeros((16, 16), np.float32)
    unit_flag_kernel[1](*np.ones((2, 256), np.float16), y, m, last)
    return y


def test_the_unit_flag_orders_the_fixpipe_after_the_product():
    assert (with_unit_flag() == 32).all()


@pytest.mark.parametrize(
    ("arguments", "kind", "message"),
    [
        ({"last": 2}, "deadlock", "an mmad with unit_flag=3"),
        ({"last": 1}, "invalid-argument", "0, 2 or 3"),
        ({"m": 4096}, "invalid-argument", "m is 4096, but must be from 0 to 4095"),
        ({"m": 2064}, "out-of-bounds", "L0A"),
    ],
)
def test_faults(arguments, kind, message):
    with pytest.raises(jumar.KernelError, match=message) as caught:
        with_unit_flag(**arguments)
    assert (caught.value.kind, caught.value.file) == (kind, __file__)


@asc.jit
def half_bias_kernel(a, b, bias, y):
    left, right, c = in_l0(a, P.A2, 1, 0), in_l0(b, P.B2, 4), local(y.dtype, P.CO1, 0, 4096)
    table = local(y.dtype, P.C2, 0, 256)
    asc.data_copy(table, in_l1(bias, 64), asc.DataCopyParams(1, 2, 0, 0))
    settle()
    asc.mmad(c, left, right, table, asc.MmadParams(16, 64, 16, cmatrix_init_val=False))
    settle()
    asc.fixpipe(gm(y), c, asc.FixpipeParamsV220(64, 16, 16, 64))


def test_a_widening_copy_to_the_bias_table_counts_the_bytes_of_its_source():
    bias, y = np.arange(64, dtype=np.float16), np.zeros((16, 64), np.float32)
    half_bias_kernel[1](np.zeros(256, np.float16), np.zeros(1024, np.float16), bias, y)
    np.testing.assert_array_equal(y, np.tile(bias, (16, 1)))
