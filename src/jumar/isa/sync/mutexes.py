"""Ascend C's calls for the 950's mutexes, with which pipes take turns at a buffer."""

from __future__ import annotations

from collections.abc import Callable

from jumar import ir
from jumar.chips import Arch, Pipe
from jumar.ir import Value
from jumar.isa.machine import Machine, Register
from jumar.isa.operands import UINT8, Static
from jumar.isa.records import Api, Refusal, api, core_of
from jumar.isa.signatures import Signature
from jumar.isa.sync import flags
from jumar.isa.sync.flags import PipeID

_USERS_IDS = 28
"""The vendor's library keeps the others."""
_ALLOCATED = Register("allocated mutexes", ir.i64)


def on_pipe(m: Machine, action: Callable[[Machine, Pipe, Value], None], pipe: PipeID, mutex_id: Value) -> None:
    """As with flags, a core passes over the calls for a pipe that it does not have."""
    if pipe.pipe is None:
        raise Refusal("a mutex is held by one pipe, not by PIPE_ALL")
    kind = core_of(pipe.pipe)
    with ir.if_(kind is None or m.core.kind == int(kind)):
        m.routine(action, pipe.pipe, mutex_id)


def _turn(verb: str, action: Callable[[Machine, Pipe, Value], None]) -> Api:
    def body(m: Machine, pipe: PipeID, mutex_id: Value) -> None:
        m.in_range("a mutex's id", mutex_id, 0, _USERS_IDS - 1)
        on_pipe(m, action, pipe, mutex_id)

    signature = Signature(verb.title(), ("pipe",), namespace="AscendC::Mutex")
    operands = {"pipe": Static(PipeID), "mutex_id": UINT8}
    return Api(f"mutex_{verb}", signature, operands, body, chips=(Arch.A950,), inline=True)


LOCK, UNLOCK = _turn("lock", flags.lock), _turn("unlock", flags.unlock)


@api("alloc_mutex_id", Signature("AllocMutexID"), {}, result=ir.u8, chips=(Arch.A950,))
def ALLOCATE(m: Machine) -> Value:
    allocated = m.register(_ALLOCATED)
    free = ir.unary("ctz", ~allocated.get())
    message, hint = f"all {_USERS_IDS} mutexes are allocated", "release those that are no longer needed"
    m.require(free < _USERS_IDS, "capacity", message, hint=hint)
    allocated.set(allocated.get() | ir.const(1, ir.i64) << free)
    return free.to(ir.u8)


@api("release_mutex_id", Signature("ReleaseMutexID"), {"mutex_id": UINT8}, chips=(Arch.A950,))
def RELEASE(m: Machine, mutex_id: Value) -> None:
    m.in_range("a mutex's id", mutex_id, 0, _USERS_IDS - 1)
    allocated, bit = m.register(_ALLOCATED), ir.const(1, ir.i64) << mutex_id
    m.advise(allocated.get() & bit != 0, "flag", "mutex {} is released, but was not allocated", mutex_id)
    allocated.set(allocated.get() & ~bit)
