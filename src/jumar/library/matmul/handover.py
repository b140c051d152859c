"""Buffers that one pipe fills and another reads, kept in step with four event flags."""

from __future__ import annotations

from dataclasses import dataclass
from enum import IntEnum

from jumar import ir
from jumar.chips import Pipe
from jumar.ir import Ref, Value
from jumar.isa.machine import Machine, Register
from jumar.isa.sync.flags import set_flag, wait_flag
from jumar.library.matmul.job import record

# The two highest ids that are not reserved: a TPipe hands out the lowest first.
_FIRST_ID = 4


class _Reads(IntEnum):
    """What the filler knows of the reader's work before the current turn."""

    UNKNOWN = 0
    FLAGGED = 1
    """A flag that marks its end is set, and not yet waited for."""
    DONE = 2


_STATES = Register("matmul handovers", ir.ArrayType(record("MatmulHandover", "turn reads"), 4))


@dataclass(frozen=True)
class Handover:
    """Each turn fills a buffer. Its reads are issued before the next turn, and overlap with that turn's fill.

    Turns alternate between two ids, so that no set can overtake the wait for the one before.
    """

    index: int
    filler: Pipe
    reader: Pipe

    def _state(self, m: Machine) -> Ref:
        return m.register(_STATES)[self.index]

    def turn(self, m: Machine) -> Value:
        """How many turns were begun."""
        return self._state(m).turn

    def begin(self, m: Machine, just_read: Value | bool) -> None:
        """Hold the filler until its buffer is free. `just_read`: it was read during the previous turn."""
        m.routine(_begin, self, ir.coerce(just_read, ir.bool_))

    def publish(self, m: Machine) -> None:
        """Hold the reader until the buffer is full."""
        m.routine(_publish, self)

    def close(self, m: Machine) -> None:
        """Leave no flag set."""
        m.routine(_close, self)


def _flag(turn: Value) -> Value:
    return _FIRST_ID + (turn & 1)


def _begin(m: Machine, handover: Handover, just_read: Value) -> None:
    state = handover._state(m)
    turn, reads = state.turn + 1, state.reads
    set_flag(m, handover.reader, handover.filler, _flag(turn))
    with ir.if_(reads == int(_Reads.FLAGGED)):
        wait_flag(m, handover.reader, handover.filler, _flag(turn - 1))
    must_wait = just_read | (reads == int(_Reads.UNKNOWN))
    with ir.if_(must_wait):
        wait_flag(m, handover.reader, handover.filler, _flag(turn))
    state.turn, state.reads = turn, ir.select(must_wait, int(_Reads.DONE), int(_Reads.FLAGGED))


def _publish(m: Machine, handover: Handover) -> None:
    flag = _flag(handover.turn(m))
    set_flag(m, handover.filler, handover.reader, flag)
    wait_flag(m, handover.filler, handover.reader, flag)


def _close(m: Machine, handover: Handover) -> None:
    state = handover._state(m)
    with ir.if_(state.reads == int(_Reads.FLAGGED)):
        wait_flag(m, handover.reader, handover.filler, _flag(state.turn))
    state.reads = int(_Reads.UNKNOWN)


L1 = Handover(0, Pipe.MTE2, Pipe.MTE1)
L0 = Handover(1, Pipe.MTE1, Pipe.M)
L0C = Handover(2, Pipe.M, Pipe.FIX)
SCALES = Handover(3, Pipe.MTE2, Pipe.FIX)
