"""Races with the collective server, and between ranks."""

import numpy as np
import pytest

import asc
import jumar
from asc.language.adv import HcclDataType as Type
from asc.language.adv import HcclReduceOp as Op
from asc.lib.host import HcclCMDType as Call
from tests.hccl.kernels import Tiling, connect, tensor_at, tiling_for
from tests.machine.support import order
from tests.sanitizer.support import Event, Pipe, assert_found, assert_silent, ones, ub

RIGHT, SENT_TOO_SOON, CHANGED_IN_FLIGHT, READ_TOO_SOON = range(4)


@asc.jit(hccl_groups=("group",))
def reduce(x: asc.GlobalAddress, y: asc.GlobalAddress, tiling: Tiling, mistake: int, group: asc.ConstExpr[str]):
    hccl, local = asc.adv.Hccl(), ub(0, 64)
    connect(hccl, tiling)
    asc.duplicate(local, 1.0, 64)
    order(Event.V_MTE3)
    asc.data_copy(tensor_at(x, asc.float32), local, 64)
    if mistake != SENT_TOO_SOON:
        order(Event.MTE3_S)
    handle = hccl.all_reduce(x, y, 64, Type.FP32, Op.SUM)
    hccl.commit(handle)
    if mistake == CHANGED_IN_FLIGHT:
        asc.data_copy(tensor_at(x, asc.float32), local, 8)
    if mistake == READ_TOO_SOON:
        asc.data_copy(ub(256, 16), tensor_at(y, asc.float32), 16)
    hccl.wait(handle)
    asc.data_copy(ub(512, 64), tensor_at(y, asc.float32), 64)
    hccl.finalize()


def on_ranks(launch, ranks=3):
    return lambda: jumar.spawn(launch, ranks)


def reducing(mistake):
    return on_ranks(lambda rank: reduce[1](ones(), ones(), tiling_for(Call.ALLREDUCE), mistake, "world"))


@pytest.mark.parametrize(
    ("mistake", "source", "other"),
    [
        (SENT_TOO_SOON, "commit", "local, 64)"),
        (CHANGED_IN_FLIGHT, "local, 8)", "commit"),
        (READ_TOO_SOON, "16)", "commit"),
    ],
)
def test_a_buffer_belongs_to_the_server_from_commit_to_wait(mistake, source, other):
    finding = assert_found(reducing(mistake), "race", source, other)
    assert (finding.rank, finding.count) == (0, 3)


def test_the_right_order_is_silent():
    assert_silent(reducing(RIGHT))


@asc.jit(hccl_groups=("group",))
def write_remotely(
    x: asc.GlobalAddress, items: asc.GlobalAddress, tiling: Tiling, fixed: bool, group: asc.ConstExpr[str]
):
    hccl, item = asc.adv.Hccl(), tensor_at(items, asc.uint64)
    connect(hccl, tiling)
    peer = (hccl.get_rank_id() + 1) % hccl.get_rank_dim()
    item.set_value(0, int(x))
    item.set_value(1, int(hccl.get_windows_in_addr(peer)))
    item.set_value(2, 64)
    item.set_value(3, peer.cast(asc.uint64) << 32 | int(Type.FP32))
    asc.data_cache_clean_and_invalid(asc.CacheLine.SINGLE_CACHE_LINE, dst=item)
    asc.duplicate(ub(0, 64), 1.0, 64)
    order(Event.V_MTE3)
    asc.data_copy(tensor_at(x, asc.float32), ub(0, 64), 64)
    if fixed:
        order(Event.MTE3_S)
    hccl.wait(hccl.batch_write(items, 1, commit=True))
    hccl.finalize()


def test_a_remote_write_must_not_overtake_the_store_that_it_sends():
    def writing(fixed):
        tiling = tiling_for(Call.BATCH_WRITE, comm_block_num=1)
        return on_ranks(lambda rank: write_remotely[1](ones(), np.zeros(4, np.uint64), tiling, fixed, "world"))

    assert_found(writing(False), "race", "batch_write", "asc.data_copy")
    assert_silent(writing(True))


@asc.jit(hccl_groups=("group",))
def pass_on(x: asc.GlobalAddress, tiling: Tiling, barriers: int, group: asc.ConstExpr[str]):
    """Bit 0 of `barriers` puts one between the write and the read, and bit 1 one after the read."""
    hccl = asc.adv.Hccl()
    connect(hccl, tiling)
    rank = hccl.get_rank_id()
    theirs = tensor_at(hccl.get_windows_in_addr((rank + 1) % hccl.get_rank_dim()), asc.float32)
    asc.duplicate(ub(0, 64), 1.0, 64)
    order(Event.V_MTE3)
    asc.data_copy(theirs, ub(0, 64), 64)
    asc.pipe_barrier(Pipe.PIPE_ALL)
    if barriers & 1:
        hccl.wait(hccl.all_reduce(x, x, 1, Type.FP32, Op.SUM, commit=True))
    asc.data_copy(ub(256, 64), tensor_at(hccl.get_windows_in_addr(rank), asc.float32), 64)
    asc.pipe_barrier(Pipe.PIPE_ALL)
    if barriers & 2:
        hccl.wait(hccl.all_reduce(x, x, 1, Type.FP32, Op.SUM, commit=True))
    hccl.finalize()


def passing(barriers, launches):
    def run(rank):
        for _ in range(launches):
            pass_on[1](ones(1), tiling_for(Call.ALLREDUCE), barriers, "world")

    return on_ranks(run)


def test_ranks_race_on_a_window_unless_a_collective_comes_between():
    finding = assert_found(passing(2, 1), "race", "ub(256, 64)", "asc.data_copy(theirs")
    assert "of rank" in finding.message
    assert_silent(passing(3, 30))


def test_order_carries_from_one_launch_of_a_rank_to_its_next():
    """Each read is only separated from the next write by a launch that does nothing but meet."""

    def run(rank):
        for _ in range(30):
            pass_on[1](ones(1), tiling_for(Call.ALLREDUCE), 1, "world")
            reduce[1](ones(), ones(), tiling_for(Call.ALLREDUCE), RIGHT, "world")

    assert_silent(on_ranks(run))


@asc.jit
def add_ones(total, times: int):
    asc.duplicate(ub(0, 1024), 1.0, 1024)
    order(Event.V_MTE3)
    asc.set_atomic_add(asc.float32)
    for _ in range(times):
        asc.data_copy(tensor_at(total, asc.float32), ub(0, 1024), 1024)


def test_ranks_that_add_atomically_into_one_memory_lose_nothing():
    total = np.zeros(1024, np.float32)
    jumar.spawn(lambda rank: add_ones[1](total, 200_000), 4)
    assert (total == 800_000).all()
