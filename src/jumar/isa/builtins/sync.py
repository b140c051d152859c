"""What orders pipes and cores: flags, mutexes and barriers."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from jumar import ir
from jumar.chips import Pipe
from jumar.ir import Value
from jumar.isa.builtins.operands import I32, I64, U8, U64, Ignored, built_in
from jumar.isa.machine import Machine
from jumar.isa.operands import Static
from jumar.isa.records import A2_A3, SINCE_A2, Api
from jumar.isa.sync import cross_core, flags, mutexes
from jumar.isa.sync.flags import PipeID

_PIPE = Static(PipeID)
_SCOPES = {
    cross_core.ALL_OF_A_KIND: "inter",
    cross_core.BOTH_VECTORS: "subblock",
    cross_core.CUBE_AND_VECTORS: "block",
    cross_core.CUBE_AND_ONE: "intra",
}


def _pipe(pipe: PipeID) -> Pipe:
    return pipe.pipe or Pipe.S


def _flag(name: str, action: Callable[..., None], **options: Any) -> Api:
    def body(m: Machine, pipe: PipeID, tpipe: PipeID, event_id: Value) -> None:
        action(m, _pipe(pipe), _pipe(tpipe), event_id)

    operands = {"pipe": _PIPE, "tpipe": _PIPE, "event_id": I32}
    return built_in(name, operands, chips=SINCE_A2, inline=True, **options)(body)


def _cross_core(verb: str, action: Callable[..., None], mode: int, **options: Any) -> Api:
    def body(m: Machine, pipe: PipeID, flag_id: Value) -> None:
        action(m, mode, _pipe(pipe), flag_id)

    operands = {"pipe": _PIPE, "flag_id": I64}
    return built_in(f"asc_sync_{_SCOPES[mode]}_{verb}", operands, inline=True, **options)(body)


def _mutex(name: str, action: Callable[..., None]) -> Api:
    def body(m: Machine, pipe: PipeID, mutex_id: Value, **ignored: Any) -> None:
        mutexes.on_pipe(m, action, pipe, mutex_id)

    return built_in(name, {"pipe": _PIPE, "mutex_id": U8, "mode": Ignored(ir.bool_)}, inline=True)(body)


SET_FLAG = _flag("set_flag", flags.set_flag, on_exit=flags.check_flags)
WAIT_FLAG = _flag("wait_flag", flags.wait_flag)
ARRIVE = {mode: _cross_core("arrive", cross_core.set_flag, mode, on_exit=cross_core.check_counters) for mode in _SCOPES}
AWAIT = {mode: _cross_core("wait", cross_core.wait_flag, mode) for mode in _SCOPES}
LOCK, UNLOCK = _mutex("get_buf", flags.lock), _mutex("rls_buf", flags.unlock)


@built_in("pipe_barrier", {"pipe": _PIPE}, chips=SINCE_A2, inline=True)
def PIPE_BARRIER(m: Machine, pipe: PipeID) -> None:
    m.barrier(None if _pipe(pipe) is Pipe.S else pipe.pipe)


@built_in("dsb", {"kind": U64}, chips=SINCE_A2, inline=True)
def DATA_BARRIER(m: Machine, kind: Value) -> None:
    m.barrier(Pipe.S)


@built_in(
    "ffts_cross_core_sync",
    {"pipe": _PIPE, "config": U64},
    chips=SINCE_A2,
    on_exit=cross_core.check_counters,
    needs_sync_hardware=True,
)
def CROSS_CORE_SYNC(m: Machine, pipe: PipeID, config: Value) -> None:
    """Bits 4 and 5 of `config` hold the mode, and bits 8 to 11 the flag's id."""
    mode = config >> 4 & 3
    m.in_range("the mode in config", mode, 0, cross_core.CUBE_AND_VECTORS)
    for each in range(cross_core.CUBE_AND_VECTORS + 1):
        with ir.if_(mode == each):
            cross_core.CROSS_CORE_SET_FLAG.body(m, config >> 8 & cross_core.IDS - 1, each, pipe)


@built_in("wait_flag_dev", {"flag_id": I64}, chips=A2_A3, needs_sync_hardware=True)
def WAIT_CROSS_CORE(m: Machine, flag_id: Value) -> None:
    cross_core.CROSS_CORE_WAIT_FLAG.body(m, flag_id)


@built_in("wait_flag_dev", {"pipe": _PIPE, "flag_id": I64})
def WAIT_ON_PIPE(m: Machine, pipe: PipeID, flag_id: Value) -> None:
    cross_core.CROSS_CORE_WAIT_FLAG.body(m, flag_id, pipe=pipe)
