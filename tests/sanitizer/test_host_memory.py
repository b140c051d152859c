"""Neither results nor findings depend on where the host put an argument."""

import numpy as np
import pytest

import asc
from tests.machine.support import tensor_at
from tests.sanitizer.support import assert_silent, loaded, store


@asc.jit
def count_in_turns(workspace, y):
    slots = tensor_at(asc.reinterpret_address(workspace, asc.int32))
    staging = asc.LocalTensor(asc.int32, asc.TPosition.VECCALC, 1024, 64)
    for turn in range(asc.get_block_num()):
        if turn == asc.get_block_num() - 1 - asc.get_block_idx():
            local = loaded(y)
            asc.muls(local, local, 10.0, 64)
            asc.adds(local, local, asc.get_block_idx() + 1, 64)
            store(y, local)
        asc.sync_all(slots, staging)


@pytest.mark.parametrize("run", [assert_silent, lambda launch: launch()], ids=["checked", "plain"])
@pytest.mark.parametrize("offset", [0, 1, 2])
def test_a_barrier_holds_in_a_workspace_at_any_host_address(offset, run):
    workspace, y = np.zeros(300, np.uint8)[offset:], np.zeros(64, np.float32)
    run(lambda: count_in_turns[4](workspace, y))
    assert (y == 4321).all()
