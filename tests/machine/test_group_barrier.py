"""Two groups of cores that meet at a GroupBarrier."""

import numpy as np
import pytest

import asc
import jumar


@asc.jit
def hand_over(workspace: asc.GlobalAddress, data: asc.GlobalAddress, arrivals: int):
    """The last two blocks each write a row in each round, and the first three add the rows up."""
    asc.TPipe()
    rows, block = asc.GlobalTensor(), asc.get_block_idx()
    rows.set_global_buffer(data)
    barrier = asc.GroupBarrier(workspace, arrivals, 3)
    for turn in range(3):
        if block >= 3:
            asc.init_global_memory(rows[(turn * 2 + block - 3) * 16 :], 16, block * 10 + turn)
            asc.pipe_barrier(asc.PipeID.PIPE_ALL)
            barrier.arrive(block - 3)
        else:
            barrier.wait(block)
            total = rows.get_value(turn * 32) + rows.get_value(turn * 32 + 16)
            asc.init_global_memory(rows[(6 + turn * 3 + block) * 16 :], 16, total)
            asc.pipe_barrier(asc.PipeID.PIPE_ALL)


def test_waiters_see_what_was_written_before_each_arrival():
    data = np.zeros((15, 16), np.int32)
    with jumar.check() as report:
        hand_over[5](np.zeros(3 * 512, np.uint8), data, 2)
    assert data[6:, 0].tolist() == [70] * 3 + [72] * 3 + [74] * 3
    assert not report.findings


def test_a_missing_arrival_is_a_deadlock():
    with pytest.raises(jumar.KernelError, match="GroupBarrier's count of arrivals to reach 3"):
        hand_over[5](np.zeros(3 * 512, np.uint8), np.zeros((15, 16), np.int32), 3)
