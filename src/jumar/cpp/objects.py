"""The C++ classes whose state the simulator keeps: queues, pools, Matmuls and the like.

Such an object holds only a handle. Its `jumar_type()` calls `jumar_type("the kind", constants...)` with its template
arguments, from which the importer makes the same type that `asc` would.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from jumar.cpp.matmul_spec import matmul_of
from jumar.ir import StructType, Var
from jumar.isa.operands import Struct
from jumar.isa.records import Refusal
from jumar.isa.tensor.methods import Hardware, allocator_type
from jumar.isa.tensor.types import TPosition
from jumar.library.buffers import pools, queues
from jumar.library.collectives.client import client_type
from jumar.library.collectives.vocabulary import CoreType, HcclServerType


@dataclass(frozen=True)
class Kind:
    name: str
    """Of its class, whose methods the headers generate into `NAME.inc`."""
    type_of: Callable[..., StructType]
    """From the constants of `jumar_type`."""
    example: tuple[Any, ...]
    """Some legal constants."""
    parameter: str
    """The C++ type of a parameter that takes one. `#` stands for the parameter's name."""
    template: tuple[str, ...] = ()
    """The template parameters in that type."""

    @cached_property
    def sample(self) -> StructType:
        return self.type_of(*self.example)


def _queue(source: int, destination: int, depth: int) -> StructType:
    return queues.bound_queue_type(TPosition(source), TPosition(destination), depth, 0)


def _hccl(server: int, core: int, block: int) -> StructType:
    return client_type(HcclServerType(server), CoreType(core), block, "config")


_POSITION = "AscendC::TPosition"
KINDS = {
    kind.name: kind
    for kind in (
        Kind("TPipe", lambda: pools.TPIPE, (), "AscendC::TPipe"),
        Kind(
            "TQueBind",
            _queue,
            (TPosition.GM, TPosition.VECIN, 1),
            "AscendC::TQueBind<#_source, #_destination, #_depth, #_mask>",
            (f"{_POSITION} #_source", f"{_POSITION} #_destination", "int32_t #_depth", "auto #_mask"),
        ),
        Kind(
            "TBuf",
            lambda position: queues.buffer_type(TPosition(position)),
            (TPosition.VECCALC,),
            "AscendC::TBuf<#_position>",
            (f"{_POSITION} #_position",),
        ),
        Kind(
            "TBufPool",
            lambda position, count: pools.pool_type(TPosition(position), count),
            (TPosition.VECCALC, 4),
            "AscendC::TBufPool<#_position, #_count>",
            (f"{_POSITION} #_position", "uint32_t #_count"),
        ),
        Kind("LocalMemAllocator", lambda hard: allocator_type(Hardware(hard)), (Hardware.UB,), ""),
        Kind("Matmul", matmul_of, (), "jumar::MatmulMethods<#_arguments>", ("typename #_arguments",)),
        Kind("Hccl", _hccl, (0, 0, 0), ""),
    )
}


def type_of(kind: str, *constants: int) -> StructType:
    try:
        return KINDS[kind].type_of(*constants)
    except (ValueError, TypeError) as error:
        raise Refusal(f"the template arguments of this {kind} are wrong: {error}") from None


def kinds_of(operand: Struct) -> list[Kind]:
    """Those that the operand takes."""
    return [kind for kind in KINDS.values() if operand.accepts(Var(kind.sample))]
