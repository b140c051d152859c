"""Calls of the simulator's routines from a kernel's scalar code. TileLang spells them in Ascend C itself."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

from jumar.chips import Arch
from jumar.ir import DType, Memory, ValueType
from jumar.isa.footprint import Place
from jumar.isa.machine import Machine
from jumar.isa.operands import Operand
from jumar.isa.records import APIS, Api


@dataclass(frozen=True)
class _PlaceIn:
    """Heads the tuple that stands for a `Place` among a call's arguments."""

    memory: Memory
    dtype: DType


class _Anything(Operand):
    def prepare(self, arg: Any, others: Mapping[str, Any]) -> Any:
        if isinstance(arg, Place):
            return _PlaceIn(arg.memory, arg.dtype), arg.address, arg.end, arg.start
        return tuple(self.prepare(item, others) for item in arg) if type(arg) is tuple else arg

    def for_body(self, arg: Any, m: Machine) -> Any:
        if type(arg) is not tuple:
            return arg
        if arg and isinstance(arg[0], _PlaceIn):
            return Place(arg[0].memory, arg[0].dtype, *arg[1:])
        return tuple(self.for_body(item, m) for item in arg)


_INLINED: set[Callable[..., Any]] = set()
_ON_EXIT: dict[Callable[..., Any], Callable[[Machine], None]] = {}


def on_exit(function: Callable[..., Any], check: Callable[[Machine], None]) -> Callable[..., Any]:
    """Have each core of a kernel that calls `function` run `check` as it ends."""
    _ON_EXIT[function] = check
    return function


def inlined(function: Callable[..., Any]) -> Callable[..., Any]:
    """Mark a function as a few operations, cheaper than a call."""
    _INLINED.add(function)
    return function


@cache
def record_of(function: Callable[..., Any], result: ValueType | None) -> Api:
    """The record whose body is `function(m, *args)`, which must be defined at the top of a module."""
    record = Api(
        f"{function.__module__}.{function.__qualname__}",
        "",
        {"args": _Anything()},
        lambda m, args: function(m, *args),
        result=result,
        chips=(Arch.A950,),
        inline=function in _INLINED,
        on_exit=_ON_EXIT.get(function),
    )
    APIS.remove(record)
    return record
