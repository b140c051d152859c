"""What orders pipes and cores: flags, mutexes and barriers."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from jumar import ir
from jumar.chips import Pipe
from jumar.ir import Value
from jumar.isa.builtins.operands import I32, U8, Ignored, built_in
from jumar.isa.machine import Machine
from jumar.isa.operands import Scalar, Static
from jumar.isa.records import Api
from jumar.isa.sync import cross_core, flags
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

    return built_in(name, {"pipe": _PIPE, "tpipe": _PIPE, "event_id": I32}, inline=True, **options)(body)


def _cross_core(verb: str, action: Callable[..., None], mode: int, **options: Any) -> Api:
    def body(m: Machine, pipe: PipeID, flag_id: Value) -> None:
        action(m, mode, _pipe(pipe), flag_id)

    operands = {"pipe": _PIPE, "flag_id": Scalar(ir.i64)}
    return built_in(f"asc_sync_{_SCOPES[mode]}_{verb}", operands, inline=True, **options)(body)


def _mutex(name: str, action: Callable[..., None]) -> Api:
    def body(m: Machine, pipe: PipeID, mutex_id: Value, **ignored: Any) -> None:
        m.routine(action, _pipe(pipe), mutex_id)

    return built_in(name, {"pipe": _PIPE, "mutex_id": U8, "mode": Ignored(ir.bool_)}, inline=True)(body)


SET_FLAG = _flag("set_flag", flags.set_flag, on_exit=flags.check_flags)
WAIT_FLAG = _flag("wait_flag", flags.wait_flag)
ARRIVE = {mode: _cross_core("arrive", cross_core.set_flag, mode, on_exit=cross_core.check_counters) for mode in _SCOPES}
AWAIT = {mode: _cross_core("wait", cross_core.wait_flag, mode) for mode in _SCOPES}
LOCK, UNLOCK = _mutex("get_buf", flags.lock), _mutex("rls_buf", flags.unlock)


@built_in("pipe_barrier", {"pipe": _PIPE}, inline=True)
def PIPE_BARRIER(m: Machine, pipe: PipeID) -> None:
    m.barrier(None if _pipe(pipe) is Pipe.S else pipe.pipe)
