"""Calls of the simulator's routines from a kernel's scalar code. TileLang spells them in Ascend C itself."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from jumar.chips import Arch
from jumar.ir import DType, Memory, ValueType
from jumar.isa.footprint import Place
from jumar.isa.machine import Machine
from jumar.isa.operands import Operand
from jumar.isa.records import APIS, Api

_INLINED: set[Callable[..., Any]] = set()
_ON_EXIT: dict[Callable[..., Any], Callable[[Machine], None]] = {}
_NAMED_OPERANDS = {"self": 0, "dst": 0, "src": 1, "src0": 1, "src1": 2}
"""What instructions call their operands, and which of a call's buffers each is."""


def inlined(function: Callable[..., Any]) -> Callable[..., Any]:
    """Mark a function as a few operations, cheaper than a call."""
    _INLINED.add(function)
    return function


def on_exit(function: Callable[..., Any], check: Callable[[Machine], None]) -> Callable[..., Any]:
    """Have each core of a kernel that calls `function` run `check` as it ends."""
    _ON_EXIT[function] = check
    return function


@dataclass(frozen=True)
class _PlaceIn:
    """Heads the tuple that stands for a `Place` among a call's arguments."""

    memory: Memory
    dtype: DType


class _Anything(Operand):
    def prepare(self, arg: Any, others: Mapping[str, Any]) -> Any:
        if isinstance(arg, Place):
            return _PlaceIn(arg.memory, arg.dtype), arg.address, arg.end, arg.start, arg.past_l2
        return tuple(self.prepare(item, others) for item in arg) if type(arg) is tuple else arg

    def for_body(self, arg: Any, m: Machine) -> Any:
        if type(arg) is not tuple:
            return arg
        if arg and isinstance(arg[0], _PlaceIn):
            return Place(arg[0].memory, arg[0].dtype, *arg[1:])
        return tuple(self.for_body(item, m) for item in arg)


@dataclass(frozen=True)
class _Buffer:
    label: str


class _ForMessages(Operand):
    """The routine does not get it, so one routine serves buffers of any name."""

    def for_body(self, arg: Any, m: Machine) -> None:
        return None


@cache
def _body_of(function: Callable[..., Any]) -> Callable[..., Any]:
    def body(m: Machine, args: tuple[Any, ...], **names: None) -> Any:
        return function(m, *args)

    body.__name__ = function.__name__
    return body


@cache
def _record_of(name: str, function: Callable[..., Any], result: ValueType | None) -> Api:
    record = Api(
        name,
        "",
        {"args": _Anything(), **dict.fromkeys(_NAMED_OPERANDS, _ForMessages())},
        _body_of(function),
        result=result,
        chips=(Arch.A950,),
        inline=function in _INLINED,
        on_exit=_ON_EXIT.get(function),
    )
    APIS.remove(record)  # That list is of Ascend C's calls, and this is none.
    return record


def call(
    name: str, function: Callable[..., Any], args: tuple[Any, ...], result: ValueType | None, buffers: Sequence[str]
) -> Any:
    """Append `function(m, *args)`, which must be defined at the top of a module. The names are for messages."""
    labels = [_Buffer(buffers[index]) if index < len(buffers) else None for index in _NAMED_OPERANDS.values()]
    return _record_of(name, function, result)(args, *labels)
