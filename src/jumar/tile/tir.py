"""Reads TileLang's IR, which is TVM's TIR: its types, its source lines and the identity of its nodes."""

from __future__ import annotations

import os
import re
from functools import cache
from typing import Any

import tilelang
from tilelang import tvm
from tilelang.ir import get_prim_func_span, get_stmt_span, span_to_location

from jumar import ir
from jumar.ir import DType, Location, Memory, ValueType
from jumar.isa.records import NotSimulated

Node = Any

ACCESS_PTR = "tirx.tvm_access_ptr"
PREDICATE_BITS = 256

_TILELANG = os.path.dirname(tilelang.__file__) + os.sep
_ALIASES = {"handle": ir.u64, "float8_e4m3": ir.e4m3}
_MEMORIES = {
    "global": Memory.GM,
    "shared": Memory.UB,
    "shared.ss": Memory.SSBUF,
    "shared.l1": Memory.L1,
    "shared.l0a": Memory.L0A,
    "shared.l0b": Memory.L0B,
    "shared.l0c": Memory.L0C,
}


@cache
def _parsed(name: str) -> tuple[DType, int]:
    match = re.fullmatch(r"(.+?)(?:x(\d+))?", name)
    dtype = match and (ir.DTYPES.get(match[1]) or _ALIASES.get(match[1]))
    if not match or not dtype:
        raise NotSimulated(f"the dtype {name} is not simulated")
    return dtype, int(match[2] or 1)


def dtype_of(node: Node) -> DType:
    """The type of one lane of an expression or a buffer."""
    return _parsed(str(node.dtype))[0]


def lanes_of(node: Node) -> int:
    """1 for a scalar."""
    return _parsed(str(node.dtype))[1]


def bytes_of(node: Node) -> int:
    """The size of one value in memory. A lone 4-bit element is addressed as a byte, as in the generated C++."""
    dtype, lanes = _parsed(str(node.dtype))
    return lanes if dtype is ir.bool_ else (dtype.bits * lanes + 7) // 8


def shape_of(node: Node) -> tuple[DType, int]:
    """How the IR holds a value: the type of a lane, and how many there are.

    8-bit floats are held as their codes and 4-bit ones as packed bytes. A `T.simd` predicate has a byte for each bit.
    """
    dtype, lanes = _parsed(str(node.dtype))
    if dtype.bits == 4 or (dtype.is_float and dtype.bits == 8) or (dtype is ir.bool_ and lanes == PREDICATE_BITS):
        return ir.u8, bytes_of(node)
    return dtype, lanes


def type_of(node: Node) -> ValueType:
    dtype, lanes = shape_of(node)
    return dtype[lanes] if lanes > 1 else dtype


def is_handle(node: Node) -> bool:
    return str(node.dtype) == "handle"


def kind(node: Node) -> str:
    return type(node).__name__


def key(node: Node) -> int:
    """Identifies a node for as long as its function lives. TIR's own `==` builds an expression."""
    return int(node.__chandle__())


def operation(call: Node) -> str:
    """The operation's name; for a call of a C++ function, that function's name without template arguments."""
    name = str(call.op.name if kind(call.op) == "Op" else call.op.name_hint)
    if name in ("tirx.call_extern", "tirx.call_pure_extern"):
        return str(call.args[0].value).partition("<")[0]
    return name


def is_call(node: Node, *names: str) -> bool:
    return kind(node) == "Call" and operation(node) in names


def scope_of(buffer: Node) -> str:
    return str(buffer.scope()).removesuffix(".dyn")


def memory_of(scope: str) -> Memory | None:
    return _MEMORIES.get(scope or "global")


def is_users_file(path: str) -> bool:
    return not path.startswith(_TILELANG)


def location_of(statement: Node) -> Location | None:
    """None unless it is in the user's own code, and not in one of TileLang's macros."""
    place = span_to_location(get_stmt_span(statement))
    return Location(str(place[0]), int(place[1])) if place and is_users_file(place[0]) else None


def definition_of(function: Node) -> Location:
    place = span_to_location(get_prim_func_span(function))
    return Location(str(place[0]), int(place[1])) if place else ir.NOWHERE


def find(root: Node, *kinds: str) -> list[Node]:
    """Every node of these kinds, children first."""
    found: list[Node] = []
    tvm.tirx.stmt_functor.post_order_visit(root, lambda node: found.append(node) if kind(node) in kinds else None)
    return found


def calls_in(root: Node, *names: str) -> list[Node]:
    return [call for call in find(root, "Call") if operation(call) in names]


def free_variables(root: Node) -> list[Node]:
    return list(tvm.tirx.analysis.undefined_vars(root, []))
