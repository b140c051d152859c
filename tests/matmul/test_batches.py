"""Batches of products in each layout, against NumPy's broadcasting."""

import numpy as np
import pytest

import asc
from asc.language.adv import MatmulType
from tests.matmul.rig import GM, ND, VECIN, WORKSPACE, copy_out, host_tiling, integers, product, tensor

pytestmark = pytest.mark.usefixtures("no_findings")

NORMAL, BSNGD, SBNGD, BNGS1S2 = (asc.LayoutMode[name] for name in ("NORMAL", "BSNGD", "SBNGD", "BNGS1S2"))
# The order in which each layout keeps the axes B, N, G, S and D.
AXES = {BSNGD: (0, 3, 1, 2, 4), SBNGD: (3, 0, 1, 2, 4), BNGS1S2: (0, 1, 2, 3, 4)}


@asc.jit
def batch_matmul(inputs: asc.ConstExpr, output: asc.ConstExpr, c_at: asc.ConstExpr = GM, config: asc.ConstExpr = None):
    return asc.adv.Matmul(
        MatmulType(GM, ND, asc.half, False, inputs),
        MatmulType(GM, ND, asc.half, True, inputs),
        MatmulType(c_at, ND, asc.float32, False, output),
        MatmulType(GM, ND, asc.float32),
        config,
    )


@asc.jit(matmul_cube_only=True)
def normal_batch(a, b, bias, c, workspace, tiling: asc.adv.TCubeTiling, stride_a: int, config: asc.ConstExpr):
    pipe = asc.TPipe()
    matmul = batch_matmul(NORMAL, NORMAL, GM, config)
    asc.adv.register_matmul(pipe, workspace, matmul, tiling)
    matmul.set_tensor_a(tensor(a))
    matmul.set_tensor_b(tensor(b))
    matmul.set_bias(tensor(bias))
    matmul.set_batch_num(tiling.a_layout_info_b, tiling.b_layout_info_b)
    matmul.iterate_batch(tensor(c), False, 0, False, stride_a)


@pytest.mark.parametrize(
    ("batch_a", "batch_b", "spare_rows", "bias_each"),
    [(3, 3, 0, True), (6, 2, 0, True), (1, 4, 0, True), (3, 3, 5, True), (3, 3, 0, False)],
)
def test_the_normal_layout(batch_a, batch_b, spare_rows, bias_each):
    m, n, k, batch = 37, 50, 45, max(batch_a, batch_b)
    a, b = integers(0, batch_a, m + spare_rows, k), integers(1, batch_b, k, n)
    bias, c = integers(2, batch if bias_each else 1, 1, n, dtype=np.float32), np.zeros((batch, m, n), np.float32)
    tiling = host_tiling(
        m, n, k, bias=True, base=(32, 32, 16), adjust=lambda t: t.set_batch_info_for_normal(batch_a, batch_b, m, n, k)
    )
    config = asc.adv.MatmulConfig(is_bias_batch=bias_each)
    normal_batch[1](a, b, bias, c, WORKSPACE, tiling, a[0].size if spare_rows else 0, config)
    expected = product(a[:, :m].repeat(batch // batch_a, 0), b.repeat(batch // batch_b, 0)) + bias
    np.testing.assert_array_equal(c, expected)


@asc.jit
def attention_scores(a, b, c, workspace, tiling: asc.adv.TCubeTiling, inputs: asc.ConstExpr, output: asc.ConstExpr):
    """One batch for each B and N, with every G in it."""
    pipe = asc.TPipe()
    matmul = batch_matmul(inputs, output, GM, asc.adv.get_normal_config(batch_loop=True))
    asc.adv.register_matmul(pipe, workspace, matmul, tiling)
    if asc.get_block_idx() == 0:
        matmul.set_workspace(tensor(c))
        matmul.set_tensor_a(tensor(a))
        matmul.set_tensor_b(tensor(b), True)
        loops = tiling.a_layout_info_b * tiling.a_layout_info_n
        matmul.iterate_n_batch(
            loops, tiling.a_layout_info_g, tiling.b_layout_info_g, False, sync=False, wait_iterate_batch=True
        )
        matmul.wait_iterate_batch()


def heads(a_groups, b_groups, c_groups, rows=20, columns=24, depth=40):
    def describe(tiler):
        tiler.set_a_layout(2, rows, 2, a_groups, depth)
        tiler.set_b_layout(2, columns, 2, b_groups, depth)
        tiler.set_c_layout(2, rows, 2, c_groups, columns)
        tiler.set_batch_num(max(a_groups, b_groups))

    a, b = integers(0, 2, 2, a_groups, rows, depth), integers(1, 2, 2, b_groups, columns, depth)
    scores = product(a, b.swapaxes(3, 4))
    tiling = host_tiling(rows, columns, depth, trans=(False, True), base=(16, 16), adjust=describe)
    return a, b, scores if c_groups > 1 else scores.sum(2, keepdims=True), tiling


@pytest.mark.parametrize(("inputs", "output"), [(BSNGD, BNGS1S2), (SBNGD, BSNGD), (BNGS1S2, SBNGD)])
@pytest.mark.parametrize("groups", [(3, 3, 3), (3, 1, 3), (1, 3, 3), (3, 3, 1)])
def test_heads_are_broadcast_and_summed_along_g(inputs, output, groups):
    a, b, scores, tiling = heads(*groups)
    expected = scores.transpose(AXES[output])
    c = np.zeros(expected.shape, np.float32)
    stored = [matrix.transpose(AXES[inputs]).copy() for matrix in (a, b)]
    attention_scores[1](*stored, c, WORKSPACE, tiling, inputs, output)
    np.testing.assert_array_equal(c, expected)


@asc.jit
def batches_through_ub(a, b, ahead, c, workspace, tiling: asc.adv.TCubeTiling):
    """One vector core asks for each batch in turn, and the other has the cube core run ahead."""
    pipe = asc.TPipe()
    matmul = batch_matmul(BNGS1S2, BNGS1S2, VECIN, asc.adv.get_normal_config(batch_loop=True))
    asc.adv.register_matmul(pipe, workspace, matmul, tiling)
    size, core = 3 * tiling.m * tiling.n, asc.get_block_idx()
    buffer = asc.TBuf(VECIN)
    pipe.init_buffer(buffer, size * 4)
    batch = buffer.get(asc.float32)
    matmul.set_workspace(tensor(ahead))
    for loop in range(4):
        if core == 0 or loop == 0:
            matmul.set_tensor_a(tensor(a + loop * 3 * tiling.m * tiling.k_a))
            matmul.set_tensor_b(tensor(b + loop * 3 * tiling.n * tiling.k_b), True)
        if core == 0:
            matmul.iterate_batch(batch, 3, 3, True)
        else:
            if loop == 0:
                matmul.iterate_n_batch(4, 3, 3, False, sync=False)
            matmul.get_batch_tensor_c(batch, 3, 3, sync=False)
        copy_out(c + (core * 4 + loop) * size, batch, size)


def test_batches_reach_ub():
    a, b, scores, tiling = heads(3, 3, 3, rows=16, columns=16)
    c = np.zeros((2, *scores.shape), np.float32)
    batches_through_ub[1](a, b, np.zeros_like(c), c, WORKSPACE, tiling)
    np.testing.assert_array_equal(c, [scores, scores])
