"""Defined data skips its shadow. Bytes that go back and forth between defined and not must still be followed."""

import random

import numpy as np

import asc
from tests.machine.support import tensor_at
from tests.sanitizer.support import Pipe, findings_of, ones, ub

FETCH, FILL, ADD, MOVE, ADD_SCALAR, MOVE_ONE, GATHER = range(7)
SIZE = 4096


@asc.jit
def interpret(x, y, table, steps: int, start: int, kept: int):
    """Only the first half of `data` is ever written directly."""
    data, offsets, rows = ub(0, 2 * SIZE), ub(8 * SIZE, 64).reinterpret_cast(asc.int32), tensor_at(table)
    asc.create_vec_index(offsets, 0, 64)
    asc.muls(offsets, offsets, 4, 64)
    for step in range(steps):
        asc.pipe_barrier(Pipe.PIPE_ALL)
        kind, count = rows.get_value(4 * step), rows.get_value(4 * step + 3)
        dst, src = data[rows.get_value(4 * step + 1) :], data[rows.get_value(4 * step + 2) :]
        if kind == FETCH:
            asc.data_copy(dst, tensor_at(x), count)
        if kind == FILL:
            asc.duplicate(dst, 1.0, count)
        if kind == ADD:
            asc.add(dst, dst, src, count)
        if kind == MOVE:
            asc.data_copy(dst, src, count)
        if kind == ADD_SCALAR:
            asc.adds(dst, dst, src.get_value(0), count)
        if kind == MOVE_ONE:
            dst.set_value(3, src.get_value(0))
        if kind == GATHER:
            asc.gather(dst, src, offsets.reinterpret_cast(asc.uint32), 0, 64)
    asc.pipe_barrier(Pipe.PIPE_ALL)
    asc.data_copy_pad(tensor_at(y), data[start:], asc.DataCopyExtParams(1, kept * 4, 0, 0, 0))


def random_program(draw):
    """Its rows, and which elements are undefined after it."""
    rows, undefined = [(FETCH, 0, 0, SIZE), (ADD, 0, SIZE // 2, SIZE // 2)], np.arange(2 * SIZE) >= SIZE
    while len(rows) < 8:
        kind, count = draw.randrange(7), draw.choice([1, 8, 13, 64, 700, 1024])
        count = 64 if kind == GATHER else -(-count // 8) * 8 if kind in (FETCH, MOVE) else count
        dst, src = 8 * draw.randrange(SIZE // 32), 8 * draw.randrange(SIZE // 16, SIZE // 7)
        target, source = undefined[dst:][:count], undefined[src:][:count]
        if kind in (FETCH, FILL, MOVE, GATHER):
            target[:] = source & (kind in (MOVE, GATHER))
        elif kind == MOVE_ONE:
            undefined[dst + 3] = source[0]
        else:
            target |= source if kind == ADD else source[0]
        rows.append((kind, dst, src, count))
    return np.array(rows, np.int32), undefined


def test_random_moves_agree_with_a_model_of_each_element():
    outcomes = set()
    for seed in range(300):
        draw = random.Random(seed)
        rows, undefined = random_program(draw)
        start, kept = 8 * draw.randrange(SIZE // 32), draw.choice([5, 100, 2000])
        found = findings_of(lambda: interpret[1](ones(SIZE), ones(kept), rows, len(rows), start, kept))  # noqa: B023
        leaks = np.flatnonzero(undefined[start:][:kept])
        expected = [f"uninitialised data reaches byte {4 * first} of 'y'" for first in leaks[:1]]
        assert [finding.message for finding in found] == expected, seed
        outcomes.add(len(expected))
    assert outcomes == {0, 1}
