"""A loop's test in Ascend C has two sides only where its step may be negative."""

import re

import numpy as np
import pytest

import asc


@asc.jit
def marks(y, given: int, step_of: asc.ConstExpr):
    out = asc.GlobalTensor()
    out.set_global_buffer(y)
    step = step_of(given)
    if asc.get_block_idx() == 0:
        for index in range(1, 40, step):
            out.set_value(index, 1)


@pytest.mark.parametrize(
    ("step_of", "step", "is_plain"),
    [
        (lambda _: asc.get_block_num(), 3, True),
        (lambda _: asc.get_task_ratio(), 1, True),
        (lambda _: 4 * asc.get_block_num() * asc.get_sub_block_num(), 12, True),
        (lambda _: asc.get_block_num() * -2, -6, False),
        (lambda _: asc.get_block_num() - 5, -2, False),
        (lambda given: asc.get_block_num() * given, 6, False),
    ],
)
def test_a_step_known_to_be_positive_has_a_plain_test(step_of, step, is_plain):
    y = np.zeros(40, np.int32)
    marks[3](y, 2, step_of)
    assert np.flatnonzero(y).tolist() == list(range(1, 40, step))
    (test,) = re.findall(r"for \([^;]*; ([^;]*);", marks.compile(y, 2, step_of).source)
    assert test == "index < 40" if is_plain else "? index < 40 :" in test
