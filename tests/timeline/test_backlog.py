"""A long launch is estimated in bounded memory, and holding its cores back changes no estimate."""

import numpy as np
import pytest

import asc
import jumar
from asc.runtime.config import KernelType
from benchmarks.calibration.kernels import tensor_at
from examples import hccl_reduce_scatter, matmul_activation
from jumar.timeline.engine import model, pacing
from tests.timeline.support import VECIN, add, estimate

COUNT = 40_000


@asc.jit
def work(count, length):
    tile = asc.LocalTensor(asc.float32, VECIN, 0, 4096)
    for _ in range(count):
        asc.duplicate(tile, 1.0, length)


@asc.jit
def even(x):
    work(COUNT, 64)


@asc.jit
def uneven_copies(x):
    tile = asc.LocalTensor(asc.float32, VECIN, 0, 4096)
    for _ in range(COUNT // 2):
        asc.data_copy(tile, tensor_at(x), 8 + 64 * asc.get_block_idx())
        asc.duplicate(tile, 1.0, 64 + 512 * asc.get_block_idx())


@asc.jit
def one_waits(x):
    if asc.get_block_idx() > 0:
        work(COUNT, 64)
    asc.sync_all()
    asc.data_copy(asc.LocalTensor(asc.float32, VECIN, 0, 4096), tensor_at(x), 4096)


@asc.jit(kernel_type=KernelType.MIX_AIC_1_2)
def cube_waits(x):
    if asc.ascend_is_aiv():
        work(COUNT // 2, 64 + 1024 * asc.get_sub_block_idx())
        asc.cross_core_set_flag(1, 2, asc.PipeID.PIPE_MTE3)
    else:
        asc.cross_core_wait_flag(1, 2, asc.PipeID.PIPE_MTE2)


@asc.jit
def many_short_blocks(x):
    work(COUNT if asc.get_block_idx() == 0 else 100, 64)


def with_limit(monkeypatch, limit, launch):
    """The estimate, and the most operations that the model held."""
    backlogs, feed = [0], model.Model.feed

    def spy(self, batch):
        feed(self, batch)
        backlogs.append(self.backlog)

    with monkeypatch.context() as patch:
        patch.setattr(pacing, "MAX_BACKLOG", limit)
        patch.setattr(model.Model, "feed", spy)
        with jumar.profile() as profile:
            launch()
    return profile.as_json(), max(backlogs)


@pytest.mark.parametrize("chip", ["Ascend910B1", "Ascend950PR"])
@pytest.mark.parametrize(
    ("kernel", "blocks"), [(even, 8), (uneven_copies, 8), (one_waits, 8), (cube_waits, 8), (many_short_blocks, 3000)]
)
def test_the_backlog_is_bounded(monkeypatch, use_chip, chip, kernel, blocks):
    use_chip(chip)
    x = np.zeros(4096, np.float32)
    free, _ = with_limit(monkeypatch, 1 << 40, lambda: kernel[blocks](x))
    held, backlog = with_limit(monkeypatch, 2000, lambda: kernel[blocks](x))
    assert held == free
    assert backlog < 80_000  # of about 300,000


@pytest.mark.parametrize(
    "launch", [lambda: add(tile=256, tiles=256, cores=60), matmul_activation.main, hccl_reduce_scatter.main]
)
def test_holding_every_core_changes_no_estimate(monkeypatch, launch):
    assert with_limit(monkeypatch, 0, launch)[0] == with_limit(monkeypatch, 1 << 40, launch)[0]


def test_a_core_that_polls_a_held_one_gets_its_answer(monkeypatch):
    @asc.jit
    def poll(flag):
        word = tensor_at(flag)
        if asc.get_block_idx() == 1:
            work(COUNT, 1024)
            word.set_value(0, 1)
        while word.get_value(0) == 0:
            pass

    monkeypatch.setattr(pacing, "MAX_BACKLOG", 2000)
    assert estimate(poll[2], np.zeros(8, np.int32)).time_us > COUNT * 16 / 1850


def test_a_deadlock_is_still_found(monkeypatch):
    @asc.jit
    def stuck():
        work(COUNT, 64 + 512 * asc.get_block_idx())
        if asc.get_block_idx() > 0:
            asc.sync_all()

    monkeypatch.setattr(pacing, "MAX_BACKLOG", 2000)
    with pytest.raises(jumar.KernelError, match="deadlock"):
        estimate(stuck[4])
