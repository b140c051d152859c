"""The run-time checks of the user's own statements: divisors and the indices of arrays."""

from __future__ import annotations

from typing import Any

from jumar import ir
from jumar.errors import Kind
from jumar.ir import Ref, Value
from jumar.ir.usage import may_divide_by_zero, references_in
from jumar.isa.machine import Machine


def check_operands(m: Machine, node: ir.Node, is_cpp: bool = False) -> None:
    """C++ kernels that ship divide by zero where they do not use the result, so there it is only a warning."""
    if isinstance(node, ir.nodes.Compute):
        if may_divide_by_zero(node):
            fine = node.args[1] != 0
            fine = ir.reduce("and", fine) if fine.lanes else fine
            if not is_cpp:
                require_at(m, node, fine, "invalid-argument", "division by zero")
                return
            with ir.if_(~fine, unlikely=True):
                warn_of_division(m, node.location)
        return
    for ref in references_in(node):
        _check_indices(m, node, ref)


def warn_of_division(m: Machine, location: ir.Location) -> None:
    m.locate(location)
    m.report(True, "invalid-argument", "warning", "division by zero, which gives 0 here")


def require_at(m: Machine, node: ir.Node, condition: Value, kind: Kind, message: str, *values: Any) -> None:
    if not (isinstance(condition, ir.Const) and condition.value):
        with ir.if_(~condition, unlikely=True):
            m.locate(node.location)
            m.require(False, kind, message, *values)


def _check_indices(m: Machine, node: ir.Node, ref: Ref) -> None:
    type_ = ref.root_type
    for key in ref.path:
        if isinstance(key, str):
            type_ = type_.member(key).type
        else:
            index = key.to(ir.i64)
            inside = (index >= 0) & (index < type_.length)
            require_at(m, node, inside, "out-of-bounds", "index {} is outside an array of {}", index, type_.length)
            type_ = type_.element
