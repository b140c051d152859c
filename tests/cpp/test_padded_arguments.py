"""A struct goes to a vector function as whole words, of which some bytes may never have been written."""

import numpy as np
import pytest

import jumar

SOURCE = r"""
#include "kernel_operator.h"

struct Places { uint8_t at[8]; };

__simd_vf__ inline void sevens(__ubuf__ int32_t* to, Places places, uint16_t count) {
    for (uint16_t i = 0; i < count; ++i) to[places.at[i] & 7] = 7;
}

extern "C" __global__ __aicore__ void mark(__gm__ int32_t* out, int32_t written, uint16_t used) {
    __ubuf__ int32_t tile[8];
    for (int32_t i = 0; i < 8; ++i) tile[i] = 0;
    pipe_barrier(PIPE_ALL);
    Places places;
    for (int32_t i = 0; i < written; ++i) places.at[i] = 2 * i + 1;
    sevens(tile, places, used);
    pipe_barrier(PIPE_ALL);
    for (int32_t i = 0; i < 8; ++i) out[i] = tile[i];
}
"""


@pytest.fixture(scope="module")
def mark(compile_cpp):
    return compile_cpp(SOURCE, chip="Ascend950PR").mark[1]


def test_bytes_that_it_does_not_use_are_no_finding(mark):
    with jumar.check() as report:
        mark(out := np.zeros(8, np.int32), 3, 3)
    assert (report.findings, out.tolist()) == ([], [0, 7, 0, 7, 0, 7, 0, 0])


def test_a_byte_that_it_uses_is_one(mark):
    with jumar.check() as report:
        mark(np.zeros(8, np.int32), 3, 4)
    assert [finding.kind for finding in report.findings] == ["uninitialized"]
