"""The outer product, dual-master kernels, a C by columns, and constant tilings."""

import re
from dataclasses import replace

import numpy as np
import pytest

import asc
import jumar
from asc.language.adv import MatmulApiStaticTiling, MatmulType
from asc.runtime.config import KernelType
from tests.matmul.rig import (
    FLOAT,
    GM,
    HALF,
    WORKSPACE,
    hand_tiling,
    integers,
    on_one_cube,
    plain_matmul,
    product,
    tensor,
)

BY_COLUMNS = MatmulType(GM, asc.CubeFormat.COLUMN_MAJOR, asc.float32)
ORDER_M, ORDER_N = asc.IterateOrder.ORDER_M, asc.IterateOrder.ORDER_N
DUAL = asc.adv.MatmulConfig(enable_mix_dual_master=True)


def outer(order, make=asc.adv.get_normal_config):
    return replace(make(), iterate_order=order, schedule_type=asc.ScheduleType.OUTER_PRODUCT)


@asc.jit(matmul_cube_only=True)
def step_by_step(
    a, b, bias, c, workspace, tiling: asc.adv.TCubeTiling, packed: int, c_type: asc.ConstExpr, config: asc.ConstExpr
):
    """Each step writes into a matrix of its own."""
    pipe = asc.TPipe()
    matmul = asc.adv.Matmul(HALF, HALF, c_type, FLOAT, config)
    asc.adv.register_matmul(pipe, workspace, matmul, tiling)
    matmul.set_tensor_a(tensor(a))
    matmul.set_tensor_b(tensor(b))
    matmul.set_bias(tensor(bias))
    with matmul.iterate() as count:
        matmul.get_tensor_c(tensor(c + count * tiling.m * tiling.n), en_sequential_write=packed != 0)


def steps_of(m, n, count, c_type, config, packed=False, **fields):
    """What each step wrote, and the whole product."""
    a, b, bias = integers(0, m, 70), integers(1, 70, n), integers(2, n, dtype=np.float32)
    c = np.full((count, m, n), np.nan, np.float32)
    step_by_step[1](a, b, bias, c, WORKSPACE, hand_tiling(m, n, 70, is_bias=1, **fields), packed, c_type, config)
    return c, product(a, b) + bias


@pytest.mark.usefixtures("no_findings")
@pytest.mark.parametrize("order", [ORDER_M, ORDER_N])
@pytest.mark.parametrize(
    ("group", "steps"),
    [
        (2, [(0, 0, 2), (1, 0, 2), (0, 2, 4), (1, 2, 4), (0, 4, 5), (1, 4, 5)]),
        (3, [(0, 0, 2), (0, 2, 3), (1, 0, 2), (1, 2, 3), (0, 3, 5), (1, 3, 5)]),
        (8, [(0, 0, 2), (0, 2, 4), (0, 4, 5), (1, 0, 2), (1, 2, 4), (1, 4, 5)]),
    ],
)
def test_an_outer_product_iterates_in_pairs(order, group, steps):
    """A step is a line of blocks, and a range of blocks along it."""
    if order == ORDER_M:
        c, whole = steps_of(50, 141, 7, FLOAT, outer(order), step_n=group)
    else:
        c, whole = steps_of(141, 50, 7, FLOAT, outer(order), step_m=group)
        c, whole = c.swapaxes(1, 2), whole.T
    expected = np.full(c.shape, np.nan)
    for written, (line, first, stop) in zip(expected, steps, strict=False):
        part = np.s_[line * 32 : line * 32 + 32, first * 32 : stop * 32]
        written[part] = whole[part]
    np.testing.assert_array_equal(c, expected)


@pytest.mark.usefixtures("no_findings")
@pytest.mark.parametrize("group", [1, 3])
def test_a_whole_outer_product(group):
    a, b, c = integers(0, 70, 40), integers(1, 40, 141), np.zeros((70, 141), np.float32)
    tiling = hand_tiling(70, 141, 40, step_n=group)
    on_one_cube[1](a, b, c, WORKSPACE, tiling, (HALF, HALF, FLOAT), (None, outer(ORDER_M)))
    np.testing.assert_array_equal(c, product(a, b))


def test_what_an_outer_product_refuses():
    with pytest.raises(jumar.KernelError, match="needs the Norm config"):
        steps_of(32, 64, 1, FLOAT, outer(ORDER_M, asc.adv.get_mdl_config), step_n=2)
    with pytest.raises(jumar.KernelError, match="puts both in the same place"):
        steps_of(32, 64, 1, FLOAT, outer(ORDER_M), packed=True, step_n=2)
    with pytest.raises(jumar.KernelError, match="2 x 131072 bytes of L0C"):
        steps_of(32, 64, 1, FLOAT, outer(ORDER_M), base=(128, 256, 16), step_n=2)


@pytest.mark.usefixtures("no_findings")
@pytest.mark.parametrize("packed", [False, True])
def test_the_950_writes_c_by_columns(use_chip, packed):
    use_chip("Ascend950PR")
    c, whole = steps_of(50, 41, 4, BY_COLUMNS, None, packed)
    expected = np.full((4, 41, 50), np.nan)
    for written, (top, left) in zip(expected, [(0, 0), (32, 0), (0, 32), (32, 32)], strict=True):
        block = whole[top : top + 32, left : left + 32].T
        if packed:
            written.flat[: block.size] = block.ravel()
        else:
            written[left : left + 32, top : top + 32] = block
    np.testing.assert_array_equal(c.reshape(4, 41, 50), expected)


def test_only_the_950_has_c_by_columns():
    with pytest.raises(jumar.KernelError, match="C's format is COLUMN_MAJOR, but on Ascend910B1"):
        steps_of(32, 32, 1, BY_COLUMNS, None)


@asc.jit
def double(dst, src, local, count):
    asc.data_copy(local, tensor(src), count)
    asc.pipe_barrier(asc.PipeID.PIPE_ALL)
    asc.add(local, local, local, count)
    asc.pipe_barrier(asc.PipeID.PIPE_ALL)
    asc.data_copy(tensor(dst), local, count)


@asc.jit
def two_masters(x, a, b, c, y, workspace, tiling: asc.adv.TCubeTiling, way: int):
    """y = 2 * ((2 * x) @ b), for one matrix in each block. Way 1 waits late, and way 2 forgets to."""
    pipe = asc.TPipe()
    matmul = plain_matmul(a, b, c, GM, DUAL)
    asc.adv.register_matmul(pipe, workspace, matmul, tiling)
    size = tiling.m * tiling.n
    start = asc.get_block_idx() * size
    before, after = asc.TBuf(asc.TPosition.VECCALC), asc.TBuf(asc.TPosition.VECCALC)
    pipe.init_buffer(before, size * 2)
    pipe.init_buffer(after, size * 4)
    if asc.ascend_is_aiv():
        double(a + start, x + start, before.get(asc.half), size)
    matmul.set_tensor_a(tensor(a + start))
    matmul.set_tensor_b(tensor(b))
    if way == 0:
        matmul.iterate_all(tensor(c + start))
    else:
        matmul.iterate_all(tensor(c + start), sync=False, wait_iterate_all=way == 1)
        if way == 1:
            matmul.wait_iterate_all()
    matmul.end()
    if asc.ascend_is_aiv():
        double(y + start, c + start, after.get(asc.float32), size)


def run_two_masters(way, **options):
    x, b, (c, y) = integers(0, 3, 48, 48), integers(1, 48, 48), np.zeros((2, 3, 48, 48), np.float32)
    two_masters[3](x, np.zeros_like(x), b, c, y, WORKSPACE, hand_tiling(48, 48, 48), way, **options)
    return y, 4 * product(x, b)


@pytest.mark.usefixtures("no_findings")
@pytest.mark.parametrize(("chip", "way"), [("Ascend910B1", 0), ("Ascend910B1", 1), ("Ascend950PR", 0)])
def test_two_masters_hand_over_operands_and_results(use_chip, chip, way):
    use_chip(chip)
    np.testing.assert_array_equal(*run_two_masters(way))


def test_a_master_that_does_not_wait_races():
    with jumar.check() as report:
        run_two_masters(2)
    assert "race" in {finding.kind for finding in report.errors}


def test_the_cube_master_runs_the_rest_of_the_kernel_with_iterate_all_alone():
    @asc.jit
    def kernel(c, ran, workspace, tiling: asc.adv.TCubeTiling, iterates: asc.ConstExpr):
        pipe = asc.TPipe()
        matmul = plain_matmul(c, c, c, GM, DUAL)
        asc.adv.register_matmul(pipe, workspace, matmul, tiling)
        tensor(ran).set_value(0 if asc.ascend_is_aic() else 64, 1)
        if iterates:
            matmul.iterate()

    ran = np.zeros(128, np.int32)
    arguments = np.zeros(1, np.float32), ran, WORKSPACE, hand_tiling(32, 32, 32)
    kernel[1](*arguments, False)
    assert np.flatnonzero(ran).tolist() == [0, 64]
    assert "clearWorkspace" not in kernel.compile(*arguments, False).source
    with pytest.raises(jumar.KernelError, match="enable_mix_dual_master has no iterate"):
        kernel[1](*arguments, True)
    with pytest.raises(jumar.KernelError, match="one vector core to each cube core"):
        kernel[1](*arguments, False, kernel_type=KernelType.MIX_AIC_1_2)


def test_a_derived_tiling_has_its_buffers_and_leaves_layouts_open():
    shapes = asc.adv.MatmulShapeParams(256, 64, 256, 256, 64, 128)
    config = asc.adv.get_mm_config(asc.MatmulConfigMode.CONFIG_NORM, shapes)
    tiling = asc.adv.get_matmul_api_tiling(config, HALF, HALF, FLOAT)
    assert (tiling.db_l0a, tiling.db_l0b, tiling.db_l0c, tiling.share_l0c_size) == (1, 2, 1, 256 * 64 * 4)
    assert (tiling.a_layout_info_b, tiling.c_layout_info_s2, tiling.batch_num) == (-1, -1, -1)
    with pytest.raises(TypeError, match="the MatmulTypes of A, B, C"):
        asc.adv.get_matmul_api_tiling(config, HALF)
    with pytest.raises(ValueError, match="'batch_num' is -2, but must be from -1"):
        MatmulApiStaticTiling(batch_num=-2)


@asc.jit(matmul_cube_only=True)
def constant_batch(a, b, c, workspace, types: asc.ConstExpr, tiling: asc.ConstExpr):
    pipe = asc.TPipe()
    matmul = asc.adv.Matmul(*types, matmul_config=tiling)
    asc.adv.register_matmul(pipe, workspace, matmul)
    matmul.set_tensor_a(tensor(a))
    matmul.set_tensor_b(tensor(b))
    matmul.iterate_batch(tensor(c), False, 0, False)


@pytest.mark.usefixtures("no_findings")
def test_a_constant_tiling_carries_layouts():
    heads, m, n, k = 3, 32, 48, 16
    types = tuple(replace(type_, layout=asc.LayoutMode.BSNGD) for type_ in (HALF, HALF, FLOAT))
    config = asc.adv.get_mm_config(asc.MatmulConfigMode.CONFIG_NORM, asc.adv.MatmulShapeParams(m, n, k, 32, 32, 16))
    layouts = {"batch_num": heads}
    for side, axes, rows, columns in (
        ("a", "bsngd", m, k),
        ("b", "bsngd", k, n),
        ("c", ["b", "s1", "n", "g", "s2"], m, n),
    ):
        sizes = zip(axes, (1, rows, heads, 1, columns), strict=True)
        layouts |= {f"{side}_layout_info_{axis}": size for axis, size in sizes}
    tiling = replace(asc.adv.get_matmul_api_tiling(config, *types), **layouts)
    a, b, c = integers(0, m, heads, k), integers(1, k, heads, n), np.zeros((m, heads, n), np.float32)
    constant_batch[1](a, b, c, WORKSPACE, types, tiling)
    np.testing.assert_array_equal(c, np.einsum("mhk,khn->mhn", a, b, dtype=np.float64))
    source = constant_batch.compile(a, b, c, WORKSPACE, types, tiling).source
    named_config = re.search(r"1, 32, 3, 1, 16, 1, 16, 3, 1, 48, 1, 32, 3, 1, 48, 3, -1, (\w+)", source)[1]
    assert f"constexpr MatmulConfig {named_config}{{" in source


@pytest.mark.parametrize(
    ("config", "db_l0c", "warning"), [(DUAL, 1, "has no effect"), (asc.adv.MatmulConfig(), 3, "db_l0c is 3")]
)
def test_what_only_the_pages_forbid_runs_and_the_check_warns(config, db_l0c, warning):
    blocks, whole = steps_of(32, 32, 1, FLOAT, config, db_l0c=db_l0c)
    np.testing.assert_array_equal(blocks[0], whole)
    with jumar.check() as report:
        steps_of(32, 32, 1, FLOAT, config, db_l0c=db_l0c)
    assert [(found.severity, warning in found.message) for found in report.findings] == [("warning", True)]


def test_a_config_with_every_shape_needs_no_tiling():
    @asc.jit(matmul_cube_only=True)
    def kernel(a, b, c, workspace):
        config = asc.adv.get_mm_config(asc.adv.MatmulShapeParams(48, 32, 64, 16, 32, 32))
        pipe, matmul = asc.TPipe(), asc.adv.Matmul(HALF, HALF, FLOAT, matmul_config=config)
        asc.adv.register_matmul(pipe, workspace, matmul)
        matmul.set_tensor_a(tensor(a))
        matmul.set_tensor_b(tensor(b))
        matmul.iterate_all(tensor(c))

    a, b, c = integers(0, 48, 64), integers(1, 64, 32), np.zeros((48, 32), np.float32)
    kernel[1](a, b, c, WORKSPACE)
    np.testing.assert_array_equal(c, a.astype(np.float32) @ b)
