"""Writes the 950's registers and the calls of their built-ins.

The IR holds predicates and 4-bit elements as bytes, and C++ has a type for each. So a register is always an lvalue
here, and is cast where its type differs.
"""

from __future__ import annotations

import re
from typing import Any

from jumar import ir
from jumar.ascendc.expressions import Binding, Expression
from jumar.ir import Value, nodes
from jumar.isa.simd.builtins.spelling import register_type
from jumar.isa.simd.builtins.table import Alignment, ElementOf, Predicate, Vector

_CAST = re.compile(r"\((vector_\w+)&\)(.*)")


def is_register(thing: Any) -> bool:
    return isinstance(thing, Value) and Vector().accepts(thing)


def type_at(call: nodes.Call, name: str) -> str:
    """Of the register that a call takes as this operand."""
    operands = call.api.operands
    if isinstance(operands[name], Predicate):
        return "vector_align" if isinstance(operands[name], Alignment) else register_type(ir.bool_)
    named = (call.args[key] for key, each in operands.items() if isinstance(each, ElementOf) and each.register == name)
    return register_type(next(named, call.args[name].dtype))


def viewed(register: Expression, type_: str, declared: dict[str, str]) -> Expression:
    """`declared` has the types of the variables."""
    bare = found[2] if (found := _CAST.fullmatch(register.text)) else register.within(Binding.ATOM)
    return Expression(bare) if declared.get(bare) == type_ else Expression(f"({type_}&){bare}", Binding.PREFIX)
