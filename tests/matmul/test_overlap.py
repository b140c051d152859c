"""The timeline sees the buffering that a tiling asks for, and the cache hints of the tensors."""

import numpy as np
import pytest

import asc
import jumar
from tests.matmul.rig import WORKSPACE, hand_tiling, host_tiling, integers, multiply, plain_matmul, tensor

M, N, K = 256, 512, 2048


def estimate(tiling):
    with jumar.profile() as profile:
        multiply(integers(0, M, K), integers(1, K, N), np.zeros(N, np.float32), tiling)
    return profile.launches[0]


def test_double_buffers_hide_the_copies_and_single_ones_do_not():
    def overlap(launch):
        return sum(launch.pipes[pipe].busy_us for pipe in ("MTE2", "MTE1", "M")) / launch.time_us

    assert overlap(estimate(host_tiling(M, N, K))) > 1.6
    assert overlap(estimate(hand_tiling(M, N, K, (128, 256, 64), db_l0a=1, db_l0b=1))) < 1.4


@asc.jit
def hinted(address, is_past_l2):
    result = tensor(address)
    if is_past_l2:
        result.set_l2_cache_hint(asc.CacheMode.CACHE_MODE_DISABLE)
    return result


@asc.jit
def twice(a, b, bias, c, workspace, tiling: asc.adv.TCubeTiling, past_l2: int):
    """`past_l2` numbers the tensor that gets the hint."""
    pipe = asc.TPipe()
    matmul = plain_matmul(a, b, c)
    asc.adv.register_matmul(pipe, workspace, matmul, tiling)
    if asc.get_block_idx() == 0:
        for _ in range(2):
            matmul.set_tensor_a(hinted(a, past_l2 == 0))
            matmul.set_tensor_b(hinted(b, past_l2 == 1))
            matmul.set_bias(hinted(bias, past_l2 == 2))
            matmul.iterate_all(hinted(c, past_l2 == 3))


@pytest.mark.parametrize("cube_only", [False, True])
@pytest.mark.parametrize("chip", ["Ascend910B1", "Ascend950PR"])
def test_a_tensor_with_a_cache_hint_passes_l2_each_time(use_chip, chip, cube_only):
    use_chip(chip)
    a, b, bias, c = (
        integers(0, 64, 32),
        integers(1, 32, 128),
        np.zeros(128, np.float32),
        np.zeros((64, 128), np.float32),
    )
    tiling = hand_tiling(64, 128, 32, (64, 128, 32), is_bias=1)
    with jumar.profile() as profile:
        for past_l2 in range(-1, 4):
            twice[1](a, b, bias, c, WORKSPACE, tiling, past_l2, matmul_cube_only=cube_only)
    plain, *others = (launch.traffic.gm_bytes for launch in profile.launches)
    # With no hint each input comes from global memory once, and C stays in L2.
    assert plain == a.nbytes + b.nbytes + bias.nbytes
    reach_the_cube = cube_only or chip == "Ascend910B1"
    extra = [a.nbytes, b.nbytes, bias.nbytes * reach_the_cube, 2 * c.nbytes * reach_the_cube]
    assert [nbytes - plain for nbytes in others] == extra
