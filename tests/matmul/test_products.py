"""Whole products equal NumPy's, over dtypes, formats, tilings and options."""

import ml_dtypes
import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import asc
from asc.language.adv import MatmulType
from tests.matmul.rig import (
    FLOAT,
    GM,
    HALF,
    ND,
    NZ,
    WORKSPACE,
    hand_tiling,
    host_tiling,
    integers,
    multiply,
    on_one_cube,
    plain_matmul,
    product,
    tensor,
    to_nz,
)

pytestmark = pytest.mark.usefixtures("no_findings")

seeded = settings(
    max_examples=40, derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
shapes = st.tuples(*[st.one_of(st.integers(1, 40), st.integers(1, 400))] * 3)
flips = st.tuples(st.booleans(), st.booleans())


@pytest.mark.parametrize(
    ("chip", "dtype", "bias_dtype", "c_dtype", "cube_only"),
    [
        ("Ascend910B1", np.float16, np.float32, np.float32, False),
        ("Ascend910B1", np.float32, np.float16, np.float16, True),
        ("Ascend910B1", np.int8, np.int32, np.int32, True),
        ("Ascend950PR", ml_dtypes.bfloat16, ml_dtypes.bfloat16, ml_dtypes.bfloat16, False),
        ("Ascend950PR", ml_dtypes.float8_e4m3fn, np.float32, np.float32, True),
    ],
)
@seeded
@given(shape=shapes, trans=flips, cores=st.integers(1, 24), has_bias=st.booleans())
def test_any_shape_with_the_hosts_tiling(
    use_chip, chip, dtype, bias_dtype, c_dtype, cube_only, shape, trans, cores, has_bias
):
    use_chip(chip)
    m, n, k = shape
    a, b, bias = integers(0, m, k, dtype=dtype), integers(1, k, n, dtype=dtype), integers(2, n, dtype=bias_dtype)
    tiling = host_tiling(m, n, k, dtype, cores, trans, has_bias)
    expected = product(a, b) + has_bias * bias.astype(np.float64)
    np.testing.assert_array_equal(multiply(a, b, bias, tiling, c_dtype, trans, cube_only), expected.astype(c_dtype))


@st.composite
def buffering(draw):
    counts = {name: draw(st.integers(0, 2)) for name in ("db_l0a", "db_l0b", "db_l0c")}
    counts |= {name: draw(st.integers(0, 3)) for name in ("step_k_a", "step_k_b")}
    counts |= {name: draw(st.integers(1, 9)) for name in ("depth_a1", "depth_b1")}
    return counts | {"iterate_order": draw(st.integers(0, 1)), "is_bias": 1}


@pytest.mark.parametrize(
    ("dtype", "bias_dtype", "c_dtype", "cube_only", "k_unit"),
    [
        (np.float16, np.float32, np.float32, False, 16),
        (np.float32, np.float16, np.float16, True, 8),
        (np.int8, np.int32, np.int32, True, 32),
    ],
)
@seeded
@given(shape=shapes, trans=flips, base=st.tuples(*[st.integers(1, 4)] * 3), fields=buffering())
def test_any_tiling_written_by_hand(dtype, bias_dtype, c_dtype, cube_only, k_unit, shape, trans, base, fields):
    m, n, k = shape
    a, b, bias = integers(0, m, k, dtype=dtype), integers(1, k, n, dtype=dtype), integers(2, n, dtype=bias_dtype)
    tiling = hand_tiling(m, n, k, (16 * base[0], 16 * base[1], k_unit * base[2]), **fields)
    c = multiply(a, b, bias, tiling, c_dtype, trans, cube_only)
    np.testing.assert_array_equal(c, (product(a, b) + bias).astype(c_dtype))


def test_shares_of_k_add_up_atomically():
    a, b, bias = integers(0, 20, 9000), integers(1, 9000, 30), integers(2, 30, dtype=np.float32)
    tiling = host_tiling(20, 30, 9000, cores=16, bias=True, adjust=lambda t: t.enable_multi_core_split_k(True))
    assert tiling.single_core_k < 9000
    np.testing.assert_array_equal(multiply(a, b, bias, tiling), product(a, b) + bias)


@pytest.mark.parametrize(("dtype", "trans", "split"), [(np.float16, False, False), (np.float32, True, True)])
def test_nz_in_and_out(dtype, trans, split):
    m, n, k = 80, 112, 96
    a, b = integers(0, m, k, dtype=dtype), integers(1, k, n, dtype=dtype)
    expected = to_nz(product(a, b).astype(np.float32), 8 if split else 16)
    c, element = np.zeros_like(expected), getattr(asc, np.dtype(dtype).name)
    types = MatmulType(GM, NZ, element, trans), MatmulType(GM, NZ, element, trans), MatmulType(GM, NZ, asc.float32)
    options = None, asc.adv.MatmulConfig(is_enable_channel_split=split)
    stored = [to_nz(matrix.T if trans else matrix) for matrix in (a, b)]
    on_one_cube[1](*stored, c, WORKSPACE, hand_tiling(m, n, k, (48, 32, 32), step_k_a=2, depth_a1=4), types, options)
    np.testing.assert_array_equal(c, expected)


@pytest.mark.parametrize(("n", "split"), [(40, False), (3, False), (43, True)])
def test_an_nz_c_keeps_its_layout_in_a_partial_fractal(n, split):
    a, b = integers(0, 48, 40), integers(1, 40, n)
    expected = to_nz(product(a, b).astype(np.float32), 8 if split else 16)
    c, types = np.zeros_like(expected), (HALF, MatmulType(GM, ND, asc.half, True), MatmulType(GM, NZ, asc.float32))
    options = None, asc.adv.MatmulConfig(is_enable_channel_split=split)
    on_one_cube[1](a, b.T.copy(), c, WORKSPACE, hand_tiling(48, n, 40), types, options)
    np.testing.assert_array_equal(c, expected)


@pytest.mark.parametrize(("n", "last"), [(40, 16), (50, 32)])
def test_an_8_bit_nz_c_ends_in_one_or_two_fractals(n, last):
    @asc.jit(matmul_cube_only=True)
    def kernel(a, b, c, workspace, tiling: asc.adv.TCubeTiling, scale):
        matmul = asc.adv.Matmul(HALF, HALF, MatmulType(GM, NZ, asc.int8))
        asc.adv.register_matmul(asc.TPipe(), workspace, matmul, tiling)
        matmul.set_quant_scalar(scale)
        matmul.set_tensor_a(tensor(a))
        matmul.set_tensor_b(tensor(b))
        matmul.iterate_all(tensor(c))

    a, b, c = integers(0, 16, 7), integers(1, 7, n), np.zeros(16 * (32 + last), np.int8)
    signed_one = np.uint64(int(np.float32(1).view(np.uint32)) | 1 << 46)
    kernel[1](a, b, c, WORKSPACE, hand_tiling(16, n, 7, (16, 64, 16)), signed_one)
    padded = np.pad(product(a, b), ((0, 0), (0, 32 + last - n)))
    np.testing.assert_array_equal(c, [*padded[:, :32].flat, *padded[:, 32:].flat])


def test_column_major_on_the_950(use_chip):
    use_chip("Ascend950PR")
    a, b, c = integers(0, 50, 70), integers(1, 70, 41), np.zeros((50, 41), np.float32)
    by_columns = MatmulType(GM, asc.CubeFormat.COLUMN_MAJOR, asc.half)
    types = by_columns, by_columns, MatmulType(GM, ND, asc.float32)
    on_one_cube[1](a.T.copy(), b.T.copy(), c, WORKSPACE, hand_tiling(50, 41, 70), types)
    np.testing.assert_array_equal(c, product(a, b))


def test_a_vector_times_a_matrix_into_aligned_rows():
    a, b, c = integers(0, 1, 100), integers(1, 100, 43), np.full(48, 7, np.float32)
    formats = asc.CubeFormat.VECTOR, ND, asc.CubeFormat.ND_ALIGN
    types = tuple(map(MatmulType, [GM] * 3, formats, (asc.half, asc.half, asc.float32)))
    on_one_cube[1](a, b, c, WORKSPACE, hand_tiling(1, 43, 100), types)
    np.testing.assert_array_equal(c, [*product(a, b)[0], *[7] * 5])


def test_a_triangular_policy_leaves_the_other_blocks_alone():
    a, b, c = integers(0, 90, 40), integers(1, 40, 90), np.full((90, 90), 7, np.float32)
    types = HALF, HALF, FLOAT
    options = None, asc.adv.get_mdl_config(), asc.MatmulPolicy.TrianLowerMatmulPolicy
    on_one_cube[1](a, b, c, WORKSPACE, hand_tiling(90, 90, 40), types, options)
    block = np.arange(90) // 32
    np.testing.assert_array_equal(c, np.where(block[:, None] >= block, product(a, b), 7))


@asc.jit(matmul_cube_only=True)
def packed(a, b, c, workspace, tiling: asc.adv.TCubeTiling):
    pipe = asc.TPipe()
    matmul = asc.adv.Matmul(MatmulType(GM, ND, asc.int4), MatmulType(GM, ND, asc.int4), MatmulType(GM, ND, asc.int32))
    asc.adv.register_matmul(pipe, workspace, matmul, tiling)
    matmul.set_tensor_a(tensor(a).reinterpret_cast(asc.int4))
    matmul.set_tensor_b(tensor(b).reinterpret_cast(asc.int4))
    matmul.iterate_all(tensor(c))


def test_int4():
    a, b, c = integers(0, 30, 200, dtype=np.int8), integers(1, 200, 90, dtype=np.int8), np.zeros((30, 90), np.int32)
    pairs = [matrix[:, ::2] & 15 | matrix[:, 1::2] << 4 for matrix in (a, b)]
    packed[1](*pairs, c, WORKSPACE, hand_tiling(30, 90, 200, (16, 64, 128)))
    np.testing.assert_array_equal(c, product(a, b))


@asc.jit
def scaled(a, b, c, scales, workspace, tiling: asc.adv.TCubeTiling, scale: int):
    pipe = asc.TPipe()
    matmul = plain_matmul(a, b, c)
    asc.adv.register_matmul(pipe, workspace, matmul, tiling)
    if asc.get_block_idx() == 0:
        if scale != 0:
            matmul.set_quant_scalar(scale)
        else:
            matmul.set_quant_vector(tensor(scales))
        matmul.set_tensor_a(tensor(a))
        matmul.set_tensor_b(tensor(b))
        matmul.iterate_all(tensor(c))


def test_dequantisation_by_a_scalar_and_by_columns():
    a, b, c = integers(0, 40, 100, dtype=np.int8), integers(1, 100, 70, dtype=np.int8), np.zeros((40, 70), np.float16)
    factors = (np.arange(70, dtype=np.float32) - 30) / 64
    words = factors.view(np.uint32).astype(np.uint64)
    scaled[1](a, b, c, words, WORKSPACE, hand_tiling(40, 70, 100), 0)
    np.testing.assert_array_equal(c, (product(a, b) * factors).astype(np.float16))
    scaled[1](a, b, c, words, WORKSPACE, hand_tiling(40, 70, 100), int(np.float32(0.375).view(np.uint32)))
    np.testing.assert_array_equal(c, (product(a, b) * 0.375).astype(np.float16))


def test_quantisation_to_int8_adds_the_offset_and_saturates():
    a, b, c = integers(0, 40, 100), integers(1, 100, 70), np.zeros((40, 70), np.int8)
    offsets = np.arange(70) - 35
    words = (np.float32(2).view(np.uint32) | (offsets & 0x1FF) << 37 | 1 << 46).astype(np.uint64)
    scaled[1](a, b, c, words, WORKSPACE, hand_tiling(40, 70, 100), 0)
    np.testing.assert_array_equal(c, np.clip(2 * product(a, b) + offsets, -128, 127))


@asc.jit(matmul_cube_only=True)
def with_options(a, b, c, workspace, tiling: asc.adv.TCubeTiling, hf32: int, mode: int, atomic: int, c_pitch: int):
    pipe = asc.TPipe()
    matmul = plain_matmul(a, b, c)
    asc.adv.register_matmul(pipe, workspace, matmul)
    matmul.init(tiling)
    matmul.set_org_shape(tiling.m, tiling.n, tiling.k_a, tiling.k_b, c_pitch)
    matmul.set_hf32(hf32 != 0, mode)
    matmul.set_tensor_a(tensor(a))
    matmul.set_tensor_b(tensor(b))
    matmul.iterate_all(tensor(c), atomic)


@pytest.mark.parametrize(("atomic", "combine"), [(1, np.add), (2, np.maximum), (3, np.minimum)])
def test_atomics_into_a_wider_c(atomic, combine):
    a, b, c = (integers(seed, *shape, dtype=np.float32) for seed, shape in enumerate([(33, 20), (20, 35), (33, 50)]))
    expected = c.copy()
    expected[:, :35] = combine(c[:, :35], product(a, b))
    with_options[1](a, b, c, WORKSPACE, hand_tiling(33, 35, 20), 0, 0, atomic, 50)
    np.testing.assert_array_equal(c, expected)


@pytest.mark.parametrize(("hf32", "mode", "expected"), [(0, 0, 1 + 2**-11), (1, 0, 1), (1, 1, 1 + 2**-10)])
def test_hf32_rounds_a_tie_as_its_mode_says(use_chip, hf32, mode, expected):
    use_chip("Ascend950PR")
    a, b, c = np.float32([[1 + 2**-11]]), np.float32([[1]]), np.float32([[0]])
    with_options[1](a, b, c, WORKSPACE, hand_tiling(1, 1, 1), hf32, mode, 0, 0)
    assert c[0, 0] == expected


@asc.jit(matmul_cube_only=True)
def column_sums(b, c, workspace):
    pipe = asc.TPipe()
    types = MatmulType(GM, asc.CubeFormat.SCALAR, asc.half), MatmulType(GM, ND, asc.half), MatmulType(GM, ND, c.dtype)
    config = asc.adv.get_mm_config(asc.MatmulConfigMode.CONFIG_MDL, asc.adv.MatmulShapeParams(1, 48, 100, 16, 32, 32))
    matmul = asc.adv.Matmul(*types, matmul_config=asc.adv.get_matmul_api_tiling(config, *types))
    asc.adv.register_matmul(pipe, workspace, matmul)
    matmul.set_tensor_a(0.5)
    matmul.set_tensor_b(tensor(b))
    matmul.iterate_all(tensor(c))


def test_a_scalar_a_with_a_constant_tiling():
    b, c = integers(1, 100, 48), np.zeros(48, np.float32)
    column_sums[1](b, c, WORKSPACE)
    np.testing.assert_array_equal(c, b.sum(0) / 2)


@asc.jit(matmul_cube_only=True)
def sparse(a, b, indices, c, workspace, tiling: asc.adv.TCubeTiling):
    pipe = asc.TPipe()
    matmul = asc.adv.Matmul(
        MatmulType(GM, ND, asc.int8),
        MatmulType(GM, ND, asc.int8, is_trans=True, sparse=True),
        MatmulType(GM, ND, asc.int32),
        matmul_config=asc.adv.get_mdl_config(),
    )
    asc.adv.register_matmul(pipe, workspace, matmul, tiling)
    matmul.set_tensor_a(tensor(a))
    matmul.set_tensor_b(tensor(b), True)
    matmul.set_sparse_index(tensor(indices))
    matmul.iterate_all(tensor(c))


def test_a_sparse_b():
    m, n, k = 40, 50, 320
    a, kept = integers(0, m, k, dtype=np.int8), integers(1, n, k // 4, 2, dtype=np.int8)
    places = np.sort(np.random.default_rng(0).random((n, k // 4, 4)).argsort()[..., :2])
    dense = np.zeros((n, k // 4, 4), np.int8)
    np.put_along_axis(dense, places, kept, axis=2)
    indices = ((places - [0, 1]).reshape(n, -1, 4) << [0, 2, 4, 6]).sum(2).astype(np.uint8)
    c, tiling = np.zeros((m, n), np.int32), hand_tiling(m, n, k, (32, 32, 64), step_k_b=2, depth_b1=4)
    sparse[1](a, kept, to_nz(indices, 8), c, WORKSPACE, tiling)
    np.testing.assert_array_equal(c, product(a, dense.reshape(n, k).T))
