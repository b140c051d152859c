"""Ordering within a core: flags between two pipes, barriers, and the 950's mutexes."""

from __future__ import annotations

from dataclasses import dataclass
from enum import IntEnum
from itertools import product
from typing import Any

from jumar import ir
from jumar.chips import CoreKind, Pipe
from jumar.ir import ArrayType, Value, i16, i32, i64
from jumar.isa.machine import POISON, Channels, Machine, Number, Register
from jumar.isa.operands import INT, Static
from jumar.isa.records import SINCE_A2, Audit, Instruction, Refusal, api, core_of
from jumar.isa.signatures import Signature

FLAG_IDS = 8
HAND_WRITTEN_IDS = 6
SLOTS = FLAG_IDS + 1
"""Per pair of pipes: the chip's ids, and one for library calls, which on the card fetch a free one."""
MUTEX_IDS = 32


class HardEvent(IntEnum):
    """A pair of pipes: the first sets the flag, and the second waits for it."""

    MTE2_MTE1 = 0
    MTE1_MTE2 = 1
    MTE1_M = 2
    M_MTE1 = 3
    MTE2_V = 4
    V_MTE2 = 5
    MTE3_V = 6
    V_MTE3 = 7
    M_V = 8
    V_M = 9
    V_V = 10
    MTE3_MTE1 = 11
    MTE1_MTE3 = 12
    MTE1_V = 13
    MTE2_M = 14
    M_MTE2 = 15
    V_MTE1 = 16
    M_FIX = 17
    FIX_M = 18
    MTE3_MTE2 = 19
    MTE2_MTE3 = 20
    S_V = 21
    V_S = 22
    S_MTE2 = 23
    MTE2_S = 24
    S_MTE3 = 25
    MTE3_S = 26
    MTE2_FIX = 27
    FIX_MTE2 = 28
    FIX_S = 29
    M_S = 30
    FIX_MTE3 = 31
    MTE1_FIX = 32
    FIX_MTE1 = 33
    FIX_FIX = 34
    MAX = 35

    @property
    def pipes(self) -> tuple[Pipe, Pipe]:
        if self is HardEvent.MAX:
            raise Refusal("HardEvent.MAX names no pair of pipes")
        source, destination = self.name.split("_")
        return Pipe[source], Pipe[destination]


class PipeID(IntEnum):
    PIPE_S = 0
    PIPE_V = 1
    PIPE_M = 2
    PIPE_MTE1 = 3
    PIPE_MTE2 = 4
    PIPE_MTE3 = 5
    PIPE_ALL = 6
    PIPE_MTE4 = 7
    PIPE_MTE5 = 8
    PIPE_V2 = 9
    PIPE_FIX = 10

    @property
    def cpp(self) -> str:
        return self.name

    @property
    def cpp_type(self) -> str:
        return "pipe_t"

    @property
    def pipe(self) -> Pipe | None:
        name = self.name.removeprefix("PIPE_")
        if name != "ALL" and name not in Pipe.__members__:
            raise Refusal(f"these chips have no {self.name}; their pipes are {', '.join(Pipe.__members__)}")
        return Pipe.__members__.get(name)


class MemDsbT(IntEnum):
    """Which scalar accesses a data barrier waits for."""

    ALL = 0
    DDR = 1
    UB = 2
    SEQ = 3


# `pending` is sets less waits in program order, and `site` the line of the last set. The others count what has run.
_FLAG = ir.struct("Flag", pending=i32, site=i32, sets=i32, waits=i32)
FLAGS = Register("flags", ir.struct("Flags", pending=i64, all=ArrayType(_FLAG, len(Pipe) ** 2 * SLOTS)))
# `holder` is the pipe plus one, in program order.
_MUTEX = ir.struct("Mutex", holder=i16, taken=i32, released=i32)
MUTEXES = Register("mutexes", ArrayType(_MUTEX, MUTEX_IDS))


def pair_number(source: Pipe, destination: Pipe) -> int:
    return source * len(Pipe) + destination


def flag_number(source: Pipe, destination: Pipe, flag_id: Number) -> Value:
    return ir.coerce(flag_id, i64) + pair_number(source, destination) * SLOTS


def flag_named(number: int) -> tuple[Pipe, Pipe, int]:
    pair, flag_id = divmod(number, SLOTS)
    return Pipe(pair // len(Pipe)), Pipe(pair % len(Pipe)), flag_id


@dataclass(frozen=True, eq=False)
class _OnPipe(Instruction):
    on: Value
    number: Value

    @property
    def pipe(self) -> Value:
        return self.on

    @property
    def core(self) -> None:
        return None


class SetFlag(_OnPipe):
    def meaning(self, m: Machine) -> None:
        flag = m.register(FLAGS).all[self.number]
        m.signal(Channels.FLAG.numbered(self.number, m.core.id), flag.sets)
        flag.sets += 1


class WaitFlag(_OnPipe):
    def ready(self, m: Machine) -> Value:
        flag = m.register(FLAGS).all[self.number]
        return flag.sets != flag.waits

    def waiting_for(self, m: Machine) -> tuple[Any, ...]:
        return "flag {:flag}", self.number

    def meaning(self, m: Machine) -> None:
        flag = m.register(FLAGS).all[self.number]
        m.acquire(Channels.FLAG.numbered(self.number, m.core.id), flag.waits)
        flag.waits += 1


def _pairs_of(kind: CoreKind) -> int:
    """A bit for each pair of pipes that this kind of core has."""
    return sum(1 << pair_number(*pair) for pair in product(Pipe, Pipe) if core_of(*pair) in (kind, None))


def _set_again(m: Machine, number: Value, pending: Value, first_site: Value) -> None:
    """The documents forbid it. Yet kernels that ship set one flag after each of two copies, and then wait twice."""
    message = "flag {:flag} is set again before anything waits for it; the first set is on {:site}"
    hint = "pair each set_flag with a wait_flag, or give each buffer an id of its own"
    m.require((pending == 1) & (first_site != m.core.site), "flag", message, number, first_site, hint=hint)
    m.report(True, "flag", "warning", message, number, first_site, hint=hint)


def _numbered(m: Machine, number: Value, setting: bool) -> None:
    pair, flags = number // SLOTS, m.register(FLAGS)
    own = ir.select(m.core.kind == CoreKind.AIC, ir.const(_pairs_of(CoreKind.AIC), i64), _pairs_of(CoreKind.AIV))
    # As on the card, a core passes over the flags of pipes that it does not have.
    with ir.if_(m.chip.has_unified_cores or (own >> pair & 1) != 0):
        flag = flags.all[number]
        if setting:
            with ir.if_(flag.pending > 0, unlikely=True):
                _set_again(m, number, flag.pending, flag.site)
            flag.site = m.core.site
        flag.pending += 1 if setting else -1
        flags.pending += 1 if setting else -1
        m.issue(SetFlag(pair // len(Pipe), number) if setting else WaitFlag(pair % len(Pipe), number))


def set_numbered(m: Machine, number: Value) -> None:
    """The pipes follow from the number at run time, so one routine serves every flag."""
    _numbered(m, number, True)


def wait_numbered(m: Machine, number: Value) -> None:
    _numbered(m, number, False)


def _checked_number(m: Machine, source: Pipe, destination: Pipe, flag_id: Number) -> Value:
    if isinstance(flag_id, Value):
        # An id that was never set still pairs with itself, and kernels that ship rely on it. `check` reports the read.
        flag_id = ir.select(flag_id.to(i32) == i32.wrap(POISON * 0x01010101), POISON % FLAG_IDS, flag_id)
    m.in_range("a flag's id", flag_id, 0, FLAG_IDS - 1)
    return flag_number(source, destination, flag_id)


def set_flag(m: Machine, source: Pipe, destination: Pipe, flag_id: Number) -> None:
    """A record that calls this needs `on_exit=check_flags`, unless it also issues the wait."""
    m.routine(set_numbered, _checked_number(m, source, destination, flag_id))


def wait_flag(m: Machine, source: Pipe, destination: Pipe, flag_id: Number) -> None:
    m.routine(wait_numbered, _checked_number(m, source, destination, flag_id))


def order(m: Machine, source: Pipe, destination: Pipe) -> None:
    """What `destination` does next follows all that `source` has been given. It takes none of the kernel's ids."""
    for routine in (set_numbered, wait_numbered):
        m.routine(routine, flag_number(source, destination, FLAG_IDS))


@Audit
def check_flags(m: Machine) -> None:
    flags = m.register(FLAGS)
    with ir.if_(flags.pending > 0, unlikely=True), ir.loop(flags.all.type.length) as number:
        with ir.if_(flags.all[number].pending > 0):
            m.locate(flags.all[number].site)
            message = "flag {:flag} is still set when the kernel ends, and would carry into the next one"
            m.require(False, "flag", message, number, hint="wait for it before the kernel ends")


def _user_flag(m: Machine, event: HardEvent, event_id: Number, setting: bool) -> None:
    source, destination = event.pipes
    if not m.chip.has_unified_cores and {core_of(source), core_of(destination)} == set(CoreKind):
        message = f"no core of {m.chip.name} has both pipes of {event.name}"
        raise Refusal(message, "use cross_core_set_flag between cores")
    if m.chip.has_unified_cores and Pipe.FIX in (source, destination):
        raise Refusal(f"{m.chip.name} has no fixpipe, and so no {event.name}", "results leave L0C on the vector pipe")
    if m.is_checking and setting:
        message = "flag id {} is reserved for the compiler; hand-written code has 0 to 5"
        m.report((event_id >= HAND_WRITTEN_IDS) & (event_id < FLAG_IDS), "flag", "warning", message, event_id)
    (set_flag if setting else wait_flag)(m, source, destination, event_id)


_FLAG_OPERANDS = {"event": Static(HardEvent), "event_id": INT}


@api("set_flag", Signature("SetFlag", ("event",)), _FLAG_OPERANDS, on_exit=check_flags, inline=True)
def SET_FLAG(m: Machine, event: HardEvent, event_id: Number = 0) -> None:
    _user_flag(m, event, event_id, True)


@api("wait_flag", Signature("WaitFlag", ("event",)), _FLAG_OPERANDS, inline=True)
def WAIT_FLAG(m: Machine, event: HardEvent, event_id: Number = 0) -> None:
    _user_flag(m, event, event_id, False)


@api("pipe_barrier", Signature("PipeBarrier", ("pipe",)), {"pipe": Static(PipeID)}, inline=True)
def PIPE_BARRIER(m: Machine, pipe: PipeID) -> None:
    if pipe is PipeID.PIPE_S:
        raise Refusal("the scalar pipe orders itself and takes no barrier", "remove this call")
    m.barrier(pipe.pipe)


@api(
    "data_sync_barrier", Signature("DataSyncBarrier", ("arg0",)), {"arg0": Static(MemDsbT)}, chips=SINCE_A2, inline=True
)
def DATA_SYNC_BARRIER(m: Machine, arg0: MemDsbT) -> None:
    m.barrier(Pipe.S)


@dataclass(frozen=True, eq=False)
class Lock(_OnPipe):
    """Holders take their turns in program order."""

    turn: Value

    def ready(self, m: Machine) -> Value:
        return m.register(MUTEXES)[self.number].released >= self.turn

    def waiting_for(self, m: Machine) -> tuple[Any, ...]:
        return "mutex {}", self.number

    def meaning(self, m: Machine) -> None:
        with ir.if_(self.turn > 0):
            m.acquire(Channels.MUTEX.numbered(self.number, m.core.id), self.turn)


class Unlock(_OnPipe):
    def meaning(self, m: Machine) -> None:
        mutex = m.register(MUTEXES)[self.number]
        mutex.released += 1
        m.signal(Channels.MUTEX.numbered(self.number, m.core.id), mutex.released)


def lock(m: Machine, pipe: Pipe, mutex_id: Number) -> None:
    m.in_range("a mutex's id", mutex_id, 0, MUTEX_IDS - 1)
    mutex = m.register(MUTEXES)[mutex_id]
    m.require(mutex.holder == 0, "flag", "mutex {} is locked again before it is unlocked", mutex_id)
    turn = mutex.taken
    mutex.holder, mutex.taken = pipe + 1, turn + 1
    m.issue(Lock(ir.const(pipe, i64), ir.coerce(mutex_id, i64), turn))


def unlock(m: Machine, pipe: Pipe, mutex_id: Number) -> None:
    m.in_range("a mutex's id", mutex_id, 0, MUTEX_IDS - 1)
    mutex = m.register(MUTEXES)[mutex_id]
    m.require(mutex.holder == pipe + 1, "flag", f"{pipe.name} unlocks mutex {{}}, which it does not hold", mutex_id)
    mutex.holder = 0
    m.issue(Unlock(ir.const(pipe, i64), ir.coerce(mutex_id, i64)))
