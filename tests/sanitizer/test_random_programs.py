"""Seeded random programs for two cores, judged by the brute-force model."""

import random
from collections import Counter

import numpy as np
import pytest

import asc
from tests.machine.support import tensor_at
from tests.sanitizer.pipe_model import Machine, Op, add_auto_sync
from tests.sanitizer.support import Pipe, findings_of, source_of, ub

PIPES = ("S", "V", "MTE2", "MTE3")
PAIRS = [(a, b) for a in PIPES for b in PIPES if a != b]
EVENTS = tuple(asc.HardEvent[f"{a}_{b}"] for a, b in PAIRS)
BARRIERS = ("V", "MTE2", "MTE3", "ALL")
BARRIER_IDS = tuple(Pipe[f"PIPE_{name}"] for name in BARRIERS)
LOAD, STORE, COMPUTE, GET, PUT, SET, WAIT, BARRIER, MEET, ATOMIC, NOTHING = range(11)
CALLS = {
    LOAD: "data_copy(local",
    STORE: "data_copy(memory",
    ATOMIC: "data_copy(memory",
    COMPUTE: "adds",
    GET: "get_value",
    PUT: "set_value",
}
STEPS, WORDS, BLOCK = 40, 5, 8


@asc.jit
def interpret(table, data):
    program, memory, local = tensor_at(table), tensor_at(data), ub(0, 1024)
    asc.duplicate(local, 0.0, 1024)
    asc.pipe_barrier(Pipe.PIPE_ALL)
    for step in range(STEPS):
        row = program[(asc.get_block_idx() * STEPS + step) * WORDS :]
        code, a, b, c, d = row.get_value(0), row.get_value(1), row.get_value(2), row.get_value(3), row.get_value(4)
        if code == LOAD:
            asc.data_copy(local[a * BLOCK :], memory[b:], asc.DataCopyParams(2, 1, d, c))
        if code == ATOMIC:
            asc.set_atomic_add(asc.float32)
        if code == STORE or code == ATOMIC:  # noqa: SIM109
            asc.data_copy(memory[b:], local[a * BLOCK :], asc.DataCopyParams(2, 1, c, d))
            asc.set_atomic_none()
        if code == COMPUTE:
            strides = asc.UnaryRepeatParams(c + 1, c + 1, 8, 8)
            asc.adds(local[a * BLOCK :], local[b * BLOCK :], 1.0, mask=[d, 0], repeat_times=1, repeat_params=strides)
        if code == GET:
            local.get_value(a)
        if code == PUT:
            local.set_value(a, 1.0)
        for index in asc.static_range(len(EVENTS)):
            if code == SET and a == index:
                asc.set_flag(EVENTS[index], b)
            if code == WAIT and a == index:
                asc.wait_flag(EVENTS[index], b)
        for index in asc.static_range(len(BARRIER_IDS)):
            if code == BARRIER and a == index:
                asc.pipe_barrier(BARRIER_IDS[index])
        if code == MEET:
            asc.cross_core_set_flag(0, 0, Pipe.PIPE_MTE3)
            asc.cross_core_wait_flag(0, 0, Pipe.PIPE_MTE2)


@asc.jit(auto_sync=False)
def by_hand(table: asc.GlobalAddress, data: asc.GlobalAddress):
    interpret(table, data)


@asc.jit
def auto_synced(table: asc.GlobalAddress, data: asc.GlobalAddress):
    interpret(table, data)


def random_work(rng, core):
    code = rng.choice([LOAD, STORE, COMPUTE, COMPUTE, GET, PUT, ATOMIC])
    if code in (GET, PUT):
        return code, rng.randrange(48), 0, 0, 0
    if code == COMPUTE:
        return code, rng.randrange(5), rng.randrange(5), rng.randrange(2), rng.getrandbits(16) & rng.getrandbits(16) | 1
    return code, rng.randrange(5), rng.randrange(40) + core * rng.choice([0, 100]), rng.randrange(2), rng.randrange(2)


def random_program(rng, core, meets):
    rows = [random_work(rng, core) for _ in range(rng.randint(2, 5))] + [(MEET, 0, 0, 0, 0)] * meets
    rng.shuffle(rows)
    for _ in range(rng.randrange(3)):
        rows.insert(rng.randint(0, len(rows)), (BARRIER, rng.randrange(4), 0, 0, 0))
    for flag in rng.sample([(pair, id) for pair in range(len(PAIRS)) for id in range(3)], rng.randrange(14)):
        where = rng.randint(0, len(rows))
        rows.insert(where, (SET, *flag, 0, 0))
        # Now and then the wait comes first, and stalls its pipe.
        rows.insert(max(0, where + rng.choice([1, 1, 1, 1, 1, 1, 2, 3, -1])), (WAIT, *flag, 0, 0))
    return rows


def floats(*indices):
    return sum(0xF << 4 * index for index in set(indices))


def pieces(start, gap):
    return floats(*(start + piece * (1 + gap) * BLOCK + lane for piece in range(2) for lane in range(BLOCK)))


def ops_of(core, rows, waits_on):
    meetings = 0
    for code, a, b, c, d in rows:
        if code == LOAD:
            yield Op(core, "MTE2", {"GM": pieces(b, d)}, {core: pieces(a * BLOCK, c)}, tag=code)
        elif code in (STORE, ATOMIC):
            target = {"writes" if code == STORE else "atomics": {"GM": pieces(b, d)}}
            yield Op(core, "MTE3", {core: pieces(a * BLOCK, c)}, **target, tag=code)
        elif code == COMPUTE:
            lanes = [lane // BLOCK * (c + 1) * BLOCK + lane % BLOCK for lane in range(16) if d >> lane & 1]
            source, target = ({core: floats(*(start * BLOCK + lane for lane in lanes))} for start in (b, a))
            yield Op(core, "V", source, target, tag=code)
        elif code in (GET, PUT):
            yield Op(core, "S", **{"reads" if code == GET else "writes": {core: floats(a)}}, tag=code)
        elif code == SET:
            yield Op(core, PAIRS[a][0], sets=[(core, a, b)])
        elif code == WAIT:
            yield Op(core, PAIRS[a][1], waits=[(core, a, b)])
        elif code == BARRIER:
            yield Op(core, "S" if BARRIERS[a] == "ALL" else BARRIERS[a], drains=BARRIERS[a])
        else:
            meetings += 1
            yield from (Op(core, "MTE3", sets=[meetings]), Op(core, waits_on, waits=[meetings]))


@pytest.mark.parametrize(
    ("chip", "kernel", "in_order", "waits_on"),
    [
        ("Ascend910B1", by_hand, "S", "S"),
        ("Ascend950PR", by_hand, "SV", "MTE2"),
        ("Ascend910B1", auto_synced, "SV", "S"),
    ],
)
def test_the_sanitizer_agrees_with_the_model(use_chip, chip, kernel, in_order, waits_on, rounds=600):
    use_chip(chip)
    outcomes = Counter()
    for seed in range(rounds):
        rng = random.Random(seed)
        meets = rng.randrange(3)
        programs = [random_program(rng, core, meets) for core in range(2)]
        ops = [op for core, rows in enumerate(programs) for op in ops_of(core, rows, waits_on)]
        if kernel is auto_synced:
            add_auto_sync(ops, lambda op: op.tag in (GET, PUT))
        model = Machine(ops, set(in_order))
        if model.deadlocks():
            continue
        table = np.array([rows + [(NOTHING, 0, 0, 0, 0)] * (STEPS - len(rows)) for rows in programs], np.int32)
        findings = findings_of(lambda table=table: kernel[2](table, np.zeros(256, np.float32)))
        if any(finding.kind == "deadlock" for finding in findings):
            assert kernel is auto_synced, seed  # there a scalar access waits for every stalled pipe
            continue
        expected = {frozenset((CALLS[a.tag], CALLS[b.tag])) for a, b in model.races()}
        found = {
            frozenset(
                call for call in CALLS.values() for place in (finding, finding.related[0]) if call in source_of(place)
            )
            for finding in findings
            if finding.kind == "race"
        }
        assert bool(found) == bool(expected), (seed, programs, found, expected)
        assert found <= expected, (seed, programs, found, expected)
        outcomes[bool(found)] += 1
    assert min(outcomes[True], outcomes[False]) > rounds // 20, outcomes
