"""Blocks one at a time, operands in local memory, and the cube core's service of its two vector cores."""

import numpy as np
import pytest

import asc
from asc.language.adv import MatmulType
from examples.matmul_activation import dense_silu
from tests.matmul.rig import (
    GM,
    ND,
    NZ,
    TSCM,
    VECIN,
    VECOUT,
    WORKSPACE,
    copy_out,
    hand_tiling,
    integers,
    plain_matmul,
    product,
    tensor,
    to_nz,
)

pytestmark = pytest.mark.usefixtures("no_findings")


@asc.jit
def blocks_through_ub(a, b, c, ahead, workspace, tiling: asc.adv.TCubeTiling, way: int):
    """Each vector core lists the blocks of its own product."""
    pipe = asc.TPipe()
    matmul = plain_matmul(a, b, c, VECIN)
    asc.adv.register_matmul(pipe, workspace, matmul, tiling)
    size, start = tiling.base_m * tiling.base_n, asc.get_block_idx() * tiling.m * tiling.n
    buffer = asc.TBuf(VECIN)
    pipe.init_buffer(buffer, size * 4)
    block = buffer.get(asc.float32)
    matmul.set_workspace(ahead + start, tiling.m * tiling.n)
    matmul.set_tensor_a(tensor(a + asc.get_block_idx() * tiling.m * tiling.k_a))
    matmul.set_tensor_b(tensor(b))
    if way == 0:
        with matmul.iterate() as count:
            matmul.get_tensor_c(block, en_sequential_write=True)
            copy_out(c + start + count * size, block, size)
    elif way == 4:
        done = 0
        while matmul.iterate():
            matmul.get_tensor_c(block, en_sequential_write=True)
            copy_out(c + start + done * size, block, size)
            done += 1
    elif way == 5:
        matmul.iterate(sync=False)
        for index in range(tiling.m * tiling.n // size):
            matmul.get_tensor_c(block, sync=False)
            copy_out(c + start + index * size, block, size)
    else:
        with matmul.iterate(sync=False) as count:
            if way == 1:
                matmul.get_tensor_c(block, sync=False)
            elif way == 2:
                matmul.async_get_tensor_c(block)
                matmul.wait_get_tensor_c()
            else:
                asc.data_copy(block, matmul.get_tensor_c(sync=False), size)
                asc.set_flag(asc.HardEvent.MTE2_V, 0)
                asc.wait_flag(asc.HardEvent.MTE2_V, 0)
            copy_out(c + start + count * size, block, size)
    matmul.end()


@pytest.mark.parametrize("way", range(6))
@pytest.mark.parametrize("n_first", [0, 1])
def test_blocks_come_in_the_tilings_order(way, n_first):
    a, b, c = integers(0, 4, 96, 70), integers(1, 70, 64), np.zeros((4, 6, 32, 32), np.float32)
    tiling = hand_tiling(96, 64, 70, iterate_order=n_first, depth_a1=9, depth_b1=6, db_l0c=2)
    blocks_through_ub[2](a, b, c, np.zeros_like(c), WORKSPACE, tiling, way)
    grid = product(a, b).reshape(4, 3, 32, 2, 32).transpose((0, 1, 3, 2, 4) if n_first else (0, 3, 1, 2, 4))
    np.testing.assert_array_equal(c, grid.reshape(c.shape))


@asc.jit
def summed(a, b, bias, c, workspace, tiling: asc.adv.TCubeTiling, terms: int):
    pipe = asc.TPipe()
    matmul = plain_matmul(a, b, c)
    asc.adv.register_matmul(pipe, workspace, matmul, tiling)
    core = asc.get_block_idx()
    for term in range(terms):
        matmul.set_tensor_a(tensor(a + (core * terms + term) * tiling.m * tiling.k_a))
        matmul.set_tensor_b(tensor(b))
        matmul.set_bias(tensor(bias))
        with matmul.iterate(term > 0):
            pass
    matmul.get_tensor_c(tensor(c + core * tiling.m * tiling.n))
    matmul.end()


def test_partial_sums_of_two_clients_stay_apart():
    a, b, bias = integers(0, 2, 7, 30, 50), integers(1, 50, 20), integers(2, 20, dtype=np.float32)
    c = np.zeros((2, 30, 20), np.float32)
    summed[1](a, b, bias, c, WORKSPACE, hand_tiling(30, 20, 50, is_bias=1, db_l0c=2), 7)
    np.testing.assert_array_equal(c, product(a, b).sum(1) + bias)


@asc.jit(matmul_cube_only=True)
def partial_outputs(a, b, c, workspace, tiling: asc.adv.TCubeTiling):
    pipe = asc.TPipe()
    config = asc.adv.get_mm_config(asc.MatmulConfigMode.CONFIG_MDL, asc.adv.MatmulFuncParams(is_partial_output=True))
    matmul = plain_matmul(a, b, c, GM, config)
    asc.adv.register_matmul(pipe, workspace, matmul, tiling)
    matmul.set_tensor_a(tensor(a))
    matmul.set_tensor_b(tensor(b))
    with matmul.iterate() as count:
        matmul.get_tensor_c(tensor(c + count % 3 * tiling.m * tiling.n))


def test_partial_output_gives_each_k_block_alone():
    a, b, c = integers(0, 40, 80), integers(1, 80, 50), np.zeros((3, 40, 50), np.float32)
    partial_outputs[1](a, b, c, WORKSPACE, hand_tiling(40, 50, 80))
    np.testing.assert_array_equal(c, [product(a[:, k : k + 32], b[k : k + 32]) for k in (0, 32, 64)])


@asc.jit(matmul_cube_only=True)
def biased_at_first(a, b, bias, c, workspace, tiling: asc.adv.TCubeTiling):
    pipe = asc.TPipe()
    matmul = plain_matmul(a, b, c)
    asc.adv.register_matmul(pipe, workspace, matmul, tiling)
    matmul.set_tensor_a(tensor(a))
    matmul.set_tensor_b(tensor(b))
    matmul.set_bias(tensor(bias))
    with matmul.iterate():
        matmul.get_tensor_c(tensor(c))
        matmul.disable_bias()


def test_a_bias_can_end_between_two_blocks():
    a, b, bias = integers(0, 64, 32), integers(1, 32, 32), integers(2, 32, dtype=np.float32)
    c, expected = np.zeros((64, 32), np.float32), product(a, b)
    biased_at_first[1](a, b, bias, c, WORKSPACE, hand_tiling(64, 32, 32, is_bias=1))
    expected[:32] += bias
    np.testing.assert_array_equal(c, expected)


@asc.jit
def chained(a, b, middle, c, workspace, first_tiling: asc.adv.TCubeTiling, second_tiling: asc.adv.TCubeTiling):
    """One vector core computes a @ b without waiting, and after a barrier the other multiplies that by b again."""
    pipe = asc.TPipe()
    first, second = plain_matmul(a, b, middle), plain_matmul(middle, b, c)
    asc.adv.register_matmul(pipe, workspace, first, first_tiling, second, second_tiling)
    if asc.get_block_idx() == 0:
        first.set_tensor_a(tensor(a))
        first.set_tensor_b(tensor(b))
        first.iterate_all(tensor(middle), sync=False, wait_iterate_all=True)
        first.wait_iterate_all()
        first.end()
    asc.sync_all()
    if asc.get_block_idx() == 1:
        second.set_tensor_a(tensor(middle))
        second.set_tensor_b(tensor(b))
        second.iterate_all(tensor(c))
        second.end()


def test_two_matmuls_around_a_barrier():
    a, b = integers(0, 70, 48), integers(1, 48, 48)
    middle, c = np.zeros_like(a), np.zeros(a.shape, np.float32)
    chained[1](a, b, middle, c, WORKSPACE, hand_tiling(70, 48, 48), hand_tiling(70, 48, 48, (64, 16, 48)))
    np.testing.assert_array_equal(c, product(product(a, b), b))


@asc.jit
def many_in_flight(a, b, bias, c, workspace, tiling: asc.adv.TCubeTiling, count: int):
    pipe = asc.TPipe()
    matmul = plain_matmul(a, b, c)
    asc.adv.register_matmul(pipe, workspace, matmul, tiling)
    matmul.set_bias(tensor(bias))
    for index in range(asc.get_block_idx(), count, 2):
        matmul.set_tensor_a(tensor(a + index * tiling.m * tiling.k_a))
        matmul.set_tensor_b(tensor(b))
        matmul.iterate_all(tensor(c + index * tiling.m * tiling.n), sync=False)


def test_calls_that_nobody_waits_for_finish_and_a_bias_lasts_one_product():
    a, b, bias = integers(0, 31, 20, 40), integers(1, 40, 24), integers(2, 24, dtype=np.float32)
    c, expected = np.zeros((31, 20, 24), np.float32), product(a, b)
    many_in_flight[1](a, b, bias, c, WORKSPACE, hand_tiling(20, 24, 40, is_bias=1), 31)
    expected[:2] += bias
    np.testing.assert_array_equal(c, expected)


@asc.jit
def loaded(pipe, position: asc.ConstExpr, source, count):
    queue = asc.TQue(position, 1)
    pipe.init_buffer(queue, 1, count * source.dtype.sizeof())
    local = queue.alloc_tensor(source.dtype)
    asc.data_copy(local, tensor(source), count)
    queue.enque(local)
    return queue.deque(source.dtype)


@asc.jit
def from_local_memory(a, b, bias, c, workspace, tiling: asc.adv.TCubeTiling):
    """A and the bias come from UB, B from L1, and all of C goes to UB."""
    pipe = asc.TPipe()
    matmul = asc.adv.Matmul(
        MatmulType(VECOUT, ND, asc.half),
        MatmulType(TSCM, NZ, asc.half),
        MatmulType(VECIN, ND, asc.float32),
        MatmulType(VECOUT, ND, asc.float32),
    )
    asc.adv.register_matmul(pipe, workspace, matmul, tiling)
    m, n, k, core = tiling.m, tiling.n, tiling.k_a, asc.get_block_idx()
    results = asc.TBuf(VECIN)
    pipe.init_buffer(results, m * n * 4)
    matmul.set_tensor_a(loaded(pipe, VECIN, a, m * k))
    matmul.set_tensor_b(loaded(pipe, TSCM, b + core * k * n, k * n))
    matmul.set_bias(loaded(pipe, VECIN, bias, n))
    matmul.iterate_all(results.get(asc.float32))
    copy_out(c + core * m * n, results.get(asc.float32), m * n)


def test_operands_in_ub_and_in_l1():
    a, b, bias = integers(0, 40, 80), integers(1, 4, 80, 48), integers(2, 48, dtype=np.float32)
    c = np.zeros((4, 40, 48), np.float32)
    from_local_memory[2](a, np.stack([*map(to_nz, b)]), bias, c, WORKSPACE, hand_tiling(40, 48, 80, is_bias=1))
    np.testing.assert_array_equal(c, product(a, b) + bias)


@asc.jit(matmul_cube_only=True)
def kept_on_the_cube(a, b, c, workspace, tiling: asc.adv.TCubeTiling):
    """a @ b stays in L1, and its product with b stays in the kernel's own L0C until a fixpipe takes it."""
    pipe = asc.TPipe()
    half, in_l1 = MatmulType(GM, ND, asc.half), MatmulType(TSCM, NZ, asc.half)
    first = asc.adv.Matmul(half, half, in_l1)
    second = asc.adv.Matmul(in_l1, half, MatmulType(asc.TPosition.CO1, NZ, asc.float32))
    asc.adv.register_matmul(pipe, workspace, first, tiling, second, tiling)
    middles, results = asc.TBuf(TSCM), asc.TQue(asc.TPosition.CO1, 1)
    pipe.init_buffer(middles, 32 * 32 * 2)
    pipe.init_buffer(results, 1, 32 * 32 * 4)
    first.set_tensor_a(tensor(a))
    first.set_tensor_b(tensor(b))
    first.iterate_all(middles.get(asc.half))
    first.end()
    asc.pipe_barrier(asc.PipeID.PIPE_ALL)
    result = results.alloc_tensor(asc.float32)
    second.set_tensor_a(middles.get(asc.half))
    second.set_tensor_b(tensor(b))
    with second.iterate(local_c_matrix=result):
        results.enque(result)
    ready = results.deque(asc.float32)
    asc.fixpipe(tensor(c), ready, asc.FixpipeParamsV220(n_size=32, m_size=32, src_stride=32, dst_stride=32))
    results.free_tensor(ready)


def test_results_in_l1_and_in_the_kernels_own_l0c():
    a, b, c = integers(0, 32, 32), integers(1, 32, 32), np.zeros((32, 32), np.float32)
    kept_on_the_cube[1](a, b, c, WORKSPACE, hand_tiling(32, 32, 32, (32, 32, 16)))
    np.testing.assert_array_equal(c, product(product(a, b), b))


@pytest.mark.parametrize(("m", "n", "k"), [(1, 8, 1), (333, 520, 77), (1500, 1096, 40)])
def test_the_fused_example(m, n, k):
    x, w, bias = integers(0, m, k), integers(1, k, n) / 8, integers(2, n, dtype=np.float32)
    linear = product(x, w) + bias
    np.testing.assert_allclose(dense_silu(x, w, bias), linear / (1 + np.exp(-linear)), rtol=1e-5, atol=1e-6)
