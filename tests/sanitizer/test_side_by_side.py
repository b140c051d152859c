"""A checked launch runs its blocks on several threads. Nothing in its report may depend on that."""

import threading

import numpy as np
import pytest

import asc
import jumar
from jumar.sim.run import rounds
from tests.machine.support import tensor_at
from tests.sanitizer.support import Pipe, findings_of, ub

STEPS, ROW = 6, 64
IDLE, READ, WRITE, STEER, PRINT, FAULT, HANG = range(7)


@asc.jit
def planned(plan, first, second, third):
    """Each step of a block has what it does, to which tensor and row, and how many instructions come before it."""
    steps, tile, block = tensor_at(plan), ub(0, ROW), asc.get_block_idx()
    asc.duplicate(tile, block + 1.0, ROW)
    for step in range(STEPS):
        at = (block * STEPS + step) * 4
        action, which, row = steps.get_value(at), steps.get_value(at + 1), steps.get_value(at + 2)
        for _ in range(steps.get_value(at + 3)):
            asc.duplicate(ub(1024, ROW), 0.0, ROW)
        asc.pipe_barrier(Pipe.PIPE_ALL)
        memory = tensor_at(first if which == 0 else second if which == 1 else third)[row * ROW]
        if action == WRITE:
            asc.data_copy(memory, tile, ROW)
        if action in (READ, STEER):
            asc.data_copy(ub(512, ROW), memory, ROW)
        asc.pipe_barrier(Pipe.PIPE_ALL)
        if action == STEER:
            # So the count of this finding tells what was read.
            for _ in range(int(ub(512, ROW).get_value(0))):
                asc.duplicate(ub(2048, 8), 0.0, 16)
        if action == PRINT:
            asc.printf("%d\n", block)
        if action == FAULT:
            asc.duplicate(ub(0, ROW)[1], 0.0, 8)
        if action == HANG:
            asc.wait_flag(asc.HardEvent.V_S, 3)


def random_plan(seed):
    """The first tensor is read and the second written. Some plans also do the opposite, late or rarely."""
    rng = np.random.default_rng(seed)
    blocks = rng.choice([2, 7, 48, 130])
    plan = np.zeros((blocks, STEPS, 4), np.int32)
    plan[..., 0] = rng.choice([IDLE, READ, WRITE, STEER], (blocks, STEPS))
    plan[..., 1] = plan[..., 0] == WRITE
    plan[..., 2] = np.arange(blocks)[:, None]
    plan[..., 3] = rng.choice([0, 3, 700, 2500], (blocks, STEPS), p=[0.5, 0.3, 0.15, 0.05])
    for _ in range(rng.integers(0, 7)):
        action = rng.choice([READ, WRITE, STEER, PRINT, FAULT, HANG], p=[0.1, 0.45, 0.3, 0.05, 0.05, 0.05])
        plan[rng.integers(1, blocks), rng.integers(STEPS), :3] = action, rng.integers(3), rng.integers(min(blocks, 3))
    return plan


def checked(plan, is_aliased=False):
    first, second, third = np.ones((3, len(plan) * ROW), np.float32)
    findings = findings_of(lambda: planned[len(plan)](plan, first, second, second if is_aliased else third))
    return findings, second


def races_in(findings):
    return {frozenset((each.line, each.related[0].line)) for each in findings if each.kind == "race"}


@pytest.mark.parametrize("seed", range(24))
def test_the_report_and_the_output_are_the_same_on_any_threads(seed, monkeypatch, capsys):
    plan, reports = random_plan(seed), set()
    for threads in "125":
        monkeypatch.setenv("JUMAR_THREADS", threads)
        findings, _ = checked(plan, seed % 3 == 0)
        reports.add((*map(str, findings), capsys.readouterr().out))
    assert len(reports) == 1


@pytest.mark.parametrize("seed", range(100, 112))
def test_the_races_are_those_of_blocks_that_share_one_thread(seed):
    plan = random_plan(seed)
    plan[plan[..., 0] >= FAULT] = 0
    findings, _ = checked(plan)
    with jumar.profile():  # which keeps a checked launch on one thread
        assert races_in(checked(plan)[0]) == races_in(findings)


def test_a_block_that_races_with_the_one_before_it_always_reads_the_same(monkeypatch):
    """Only the last blocks do, so the launch has begun on several threads."""
    plan, counts = np.zeros((400, STEPS, 4), np.int32), set()
    plan[:, 0, 3] = 100
    plan[200:, 0] = [[STEER, 2, block - 1, 0] for block in range(200, 400)]
    plan[200:, 1] = [[WRITE, 2, block, 900] for block in range(200, 400)]
    for threads in "1242":
        monkeypatch.setenv("JUMAR_THREADS", threads)
        counts |= {each.count for each in checked(plan)[0] if each.kind == "out-of-bounds"}
    assert len(counts) == 1


def test_clean_blocks_all_write_their_rows(monkeypatch):
    monkeypatch.setenv("JUMAR_THREADS", "4")
    plan = np.zeros((300, STEPS, 4), np.int32)
    plan[:, 3] = [[WRITE, 1, block, block * 13 % 1500] for block in range(300)]
    findings, written = checked(plan)
    assert not findings
    np.testing.assert_array_equal(written, np.arange(1, 301).repeat(ROW))


@pytest.mark.parametrize(("read", "is_spread"), [(0, True), (1, False)])
def test_only_a_launch_that_reads_nothing_of_what_it_writes_gets_more_threads(read, is_spread, monkeypatch):
    monkeypatch.setenv("JUMAR_THREADS", "3")
    names, take_turns = set(), rounds.Rounds._take_turns

    def noting(self, worker):
        names.add(threading.current_thread().name)
        return take_turns(self, worker)

    monkeypatch.setattr(rounds.Rounds, "_take_turns", noting)
    plan = np.zeros((48, STEPS, 4), np.int32)
    plan[:, 0, :2], plan[:, 1, :2], plan[:, 2:, 3] = (READ, read), (WRITE, 1), 5000
    plan[..., 2] = np.arange(48)[:, None]
    assert not checked(plan)[0]
    assert (len(names) > 1) == is_spread
