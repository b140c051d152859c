"""The timeline sees the buffering that a tiling asks for."""

import numpy as np

import jumar
from tests.matmul.rig import hand_tiling, host_tiling, integers, multiply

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
