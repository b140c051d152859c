"""A Matmul that the card would refuse, hang on or get wrong stops at the user's line, and says why."""

import linecache

import numpy as np
import pytest

import asc
from asc.codegen.errors import CodegenError
from asc.language.adv import MatmulType
from asc.runtime.config import KernelType
from jumar import KernelError, KernelWarning
from tests.matmul.rig import (
    FLOAT,
    GM,
    HALF,
    ND,
    WORKSPACE,
    hand_tiling,
    integers,
    multiply,
    on_one_cube,
    plain_matmul,
    tensor,
)

A, C = integers(0, 64, 64), np.zeros((64, 64), np.float32)


def failure(launch):
    with pytest.raises(KernelError) as caught:
        launch()
    error = caught.value
    return error.kind, error.message, linecache.getline(error.file, error.line)


@asc.jit
def careless(a, c, workspace, tiling: asc.adv.TCubeTiling, mistake: int):
    pipe = asc.TPipe()
    matmul = plain_matmul(a, a, c, asc.TPosition.VECIN)
    asc.adv.register_matmul(pipe, workspace, matmul)
    if mistake != 1:
        matmul.init(tiling)
    matmul.set_tensor_a(tensor(a))
    if mistake != 3:
        matmul.set_tensor_b(tensor(a))
    if mistake == 4:
        matmul.set_bias(tensor(c))
    elif mistake == 5:
        matmul.set_tail(-5)
    elif mistake == 6:
        matmul.wait_iterate_all()
    elif mistake == 7:
        matmul.get_tensor_c(tensor(c))
    elif mistake == 8:
        with matmul.iterate(sync=False):
            pass
    elif mistake == 9:
        with matmul.iterate(True):
            pass
    elif mistake == 10:
        with matmul.iterate():
            matmul.get_tensor_c(asc.LocalTensor(asc.float32, asc.TPosition.VECIN, 0, 1024))
    elif mistake == 11:
        asc.adv.register_matmul(pipe, workspace, matmul, tiling)
    elif mistake == 12:
        if asc.get_block_idx() == 0:
            with matmul.iterate():
                pass
        asc.sync_all()
        if asc.get_block_idx() == 1:
            matmul.iterate_all(tensor(c))
        asc.sync_all()
    elif mistake == 15:
        matmul.set_workspace(tensor(c))
        with matmul.iterate(sync=False):
            matmul.get_tensor_c(en_atomic=1, sync=False)
    for _ in range(2 if mistake == 13 else 1):
        matmul.iterate_all(tensor(c), 4 if mistake == 14 else 0)


@pytest.mark.parametrize(
    ("mistake", "kind", "message", "line"),
    [
        (1, "invalid-argument", "has no tiling yet", "set_tensor_a"),
        (3, "invalid-argument", "has no B", "iterate_all"),
        (4, "invalid-argument", "is_bias=1", "set_bias"),
        (5, "invalid-argument", "tail_m is -5", "set_tail"),
        (6, "deadlock", "not coming", "wait_iterate_all"),
        (7, "invalid-argument", "before iterate", "get_tensor_c"),
        (8, "invalid-argument", "needs set_workspace", "iterate(sync=False)"),
        (9, "invalid-argument", "this product has 4", "iterate(True)"),
        (10, "out-of-bounds", "ends 8064 bytes into a tensor of 4096", "get_tensor_c"),
        (11, "invalid-argument", "called again", "register_matmul"),
        (13, "invalid-argument", "already computed", "iterate_all"),
        (14, "invalid-argument", "en_atomic is 4", "iterate_all"),
        (15, "invalid-argument", "takes no en_atomic", "get_tensor_c"),
    ],
)
def test_calls_out_of_order_or_range(mistake, kind, message, line):
    found = failure(lambda: careless[1](A, C, WORKSPACE, hand_tiling(64, 64, 64), mistake))
    assert found[0] == kind
    assert message in found[1]
    assert line in found[2]


def test_a_block_left_in_l0c_keeps_the_other_vector_core_waiting():
    with pytest.raises(KernelError, match="serves no other vector core") as caught:
        careless[1](A, C, WORKSPACE, hand_tiling(64, 64, 64), 12)
    assert caught.value.kind == "deadlock"


@pytest.mark.parametrize(
    ("fields", "kind", "message"),
    [
        ({"base_m": 0}, "invalid-argument", "base_m is 0"),
        ({"base_k": 24}, "invalid-argument", "multiple of 16"),
        ({"single_core_n": 0}, "invalid-argument", "single_core_n is 0"),
        ({"db_l0a": 3}, "invalid-argument", "db_l0a is 3"),
        ({"base_m": 256, "base_k": 256}, "capacity", "1 x 131072 bytes of L0A, which has 65536"),
        ({"base_m": 128, "base_n": 256, "db_l0c": 2}, "capacity", "2 x 131072 bytes of L0C"),
        ({"base_m": 128, "base_k": 128, "depth_a1": 17}, "capacity", "bytes of L1"),
        ({"k_a": 70000}, "invalid-argument", "one copy reaches 65535"),
        ({"m": 1 << 20, "single_core_m": 1 << 20, "base_m": 256}, "out-of-bounds", ""),
    ],
)
def test_a_bad_tiling(fields, kind, message, recwarn):
    found = failure(lambda: careless[1](A, C, WORKSPACE, hand_tiling(64, 64, 64, **fields), 0))
    assert found[0] == kind
    assert message in found[1]
    assert "matmul.i" in found[2]


def test_transposing_without_is_trans_warns_for_halves_and_is_refused_for_floats():
    a, b, tiling = integers(1, 64, 48), integers(2, 48, 80), hand_tiling(64, 80, 48)
    with pytest.warns(KernelWarning, match="does not have is_trans=True"):
        c = multiply(a, b, C, tiling, trans=(True, True), may_transpose=False)
    assert np.array_equal(c, a.astype(np.float32) @ b)
    floats = a.astype(np.float32), b.astype(np.float32)
    kind, message, line = failure(lambda: multiply(*floats, C, tiling, trans=(False, True), may_transpose=False))
    assert (kind, "does not have is_trans=True" in message, "set_tensor_b" in line) == ("invalid-argument", True, True)


def test_an_overrun_on_the_cube_core_is_reported_at_the_clients_call():
    with pytest.warns(KernelWarning, match="iterate_all"):
        multiply(A[:40], A, C, hand_tiling(64, 64, 64))


@pytest.mark.parametrize(
    ("types", "message"),
    [
        ((HALF, FLOAT, FLOAT), "B's dtype is float32"),
        ((HALF, HALF, MatmulType(GM, ND, asc.int32)), "C's dtype is int32"),
        ((MatmulType(GM, asc.CubeFormat.COLUMN_MAJOR, asc.half), HALF, FLOAT), "on Ascend910B1"),
        ((MatmulType(asc.TPosition.VECOUT, ND, asc.half), HALF, FLOAT), "a cube core has no UB"),
        ((MatmulType(asc.TPosition.TSCM, ND, asc.half), HALF, FLOAT), "must be one of NZ"),
        ((FLOAT, FLOAT, FLOAT), "A holds float16, but its MatmulType says float32"),
        ((HALF, HALF, FLOAT, None, asc.adv.MatmulConfig(iterate_mode=1)), "ITERATE_MODE_ALL"),
        ((HALF, HALF, FLOAT, None, asc.adv.MatmulConfig(is_partial_output=True)), "has no iterate_all"),
    ],
)
def test_types_that_the_chip_refuses(types, message):
    kind, said, _ = failure(lambda: on_one_cube[1](A, A, C, WORKSPACE, hand_tiling(64, 64, 64), types))
    assert kind == "invalid-argument"
    assert message in said


def test_a_cube_core_writes_a_c_at_vecin_only_to_global_memory():
    types, c = (HALF, HALF, MatmulType(asc.TPosition.VECIN, ND, asc.float32)), np.zeros_like(C)
    on_one_cube[1](A, A, c, WORKSPACE, hand_tiling(64, 64, 64), types)
    np.testing.assert_array_equal(c, A.astype(np.float32) @ A)

    @asc.jit(matmul_cube_only=True)
    def kernel(a, c, workspace, tiling: asc.adv.TCubeTiling):
        matmul = plain_matmul(a, a, c, asc.TPosition.VECIN)
        asc.adv.register_matmul(asc.TPipe(), workspace, matmul, tiling)
        matmul.set_tensor_a(tensor(a))
        matmul.set_tensor_b(tensor(a))
        matmul.iterate_all(asc.LocalTensor(asc.float32, asc.TPosition.VECIN, 0, 4096))

    _, said, line = failure(lambda: kernel[1](A, c, WORKSPACE, hand_tiling(64, 64, 64)))
    assert "a cube core has no UB" in said and "iterate_all" in line


def test_a_sparse_b_is_transposed():
    @asc.jit(matmul_cube_only=True)
    def kernel(b, workspace, tiling: asc.adv.TCubeTiling):
        types = MatmulType(GM, ND, asc.int8), MatmulType(GM, ND, asc.int8, True, sparse=True)
        matmul = asc.adv.Matmul(*types, MatmulType(GM, ND, asc.int32), matmul_config=asc.adv.get_mdl_config())
        asc.adv.register_matmul(asc.TPipe(), workspace, matmul, tiling)
        matmul.set_tensor_b(tensor(b))

    with pytest.raises(KernelError, match="set_tensor_b needs transpose=True"):
        kernel[1](A.astype(np.int8), WORKSPACE, hand_tiling(64, 64, 64, (32, 32, 64)))


def test_the_reserved_stride_of_a_batch_warns():
    @asc.jit(matmul_cube_only=True)
    def kernel(a, c, workspace, tiling: asc.adv.TCubeTiling):
        half = MatmulType(GM, ND, a.dtype, layout=asc.LayoutMode.NORMAL)
        matmul = asc.adv.Matmul(half, half, MatmulType(GM, ND, c.dtype, layout=asc.LayoutMode.NORMAL))
        asc.adv.register_matmul(asc.TPipe(), workspace, matmul, tiling)
        matmul.set_tensor_a(tensor(a))
        matmul.set_tensor_b(tensor(a))
        matmul.iterate_batch(tensor(c), False, 0, False, matrix_stride_c=8192)

    with pytest.warns(KernelWarning, match="matrix_stride_c is reserved"):
        kernel[1](A, C, WORKSPACE, hand_tiling(64, 64, 64))


def test_a_kernel_type_with_no_cube_core():
    tiling = hand_tiling(64, 64, 64)
    _, message, _ = failure(lambda: careless[1](A, C, WORKSPACE, tiling, 0, kernel_type=KernelType.AIV_ONLY))
    assert "needs both a cube core and vector cores" in message


def test_a_config_is_constant():
    @asc.jit
    def kernel(size: int):
        asc.adv.get_basic_config(size, 16, 16)

    with pytest.raises(CodegenError, match="'basic_m' is a template argument"):
        kernel[1](16)
