"""Tells the debugger where each statement starts, and what the names hold there."""

from __future__ import annotations

from collections import ChainMap
from contextlib import suppress
from typing import Any

from asc.codegen.function import Function
from asc.codegen.scope import RESULT, Scope, Unusable
from asc.codegen.slots import Slot
from asc.language.core.constexpr import ConstExpr
from asc.language.core.ir_value import ref_of
from jumar import ir
from jumar.ir import nodes
from jumar.ir.marks import Shown

_DEEPEST = 6
"""Of containers inside each other. One may even hold itself."""


def mark(function: Function, scope: Scope, last_line: int = 0) -> nodes.Mark:
    named = {name: value for name, value in scope.values.items() if name != RESULT and not isinstance(value, Unusable)}
    return ir.emit(
        nodes.Mark(
            _described(named, 0), last_line, surroundings=ChainMap(_free_names(function), function.fn.__globals__)
        )
    )


def _free_names(function: Function) -> dict[str, Any]:
    found = {}
    for name, cell in function.cells.items():
        with suppress(ValueError):  # it has not been assigned yet
            found[name] = cell.cell_contents
    return found


def mark_breakpoint(function: Function, scope: Scope) -> None:
    """If the call is a statement of its own, the mark that it has will do."""
    block = ir.current_block()
    is_marked = block and isinstance(block[-1], nodes.Mark) and block[-1].location == ir.current_location()
    last: Any = block[-1] if is_marked else mark(function, scope)
    last.is_breakpoint = True


def _described(value: Any, depth: int) -> Any:
    """As it is now, since the tracer's own lists and objects change as it goes on."""
    value = value.read() if isinstance(value, Slot) else ConstExpr.unwrap(value)
    if (ref := ref_of(value)) is not None:
        shape = getattr(value, "shape", None)
        return Shown(_shaped, (ref, shape)) if isinstance(shape, tuple) else ref
    if isinstance(value, list | tuple | dict) and depth == _DEEPEST:
        return ...
    if isinstance(value, dict):
        return {key: _described(item, depth + 1) for key, item in value.items()}
    if isinstance(value, list | tuple) and not hasattr(value, "_asdict"):
        return (list if isinstance(value, list) else tuple)(_described(item, depth + 1) for item in value)
    attributes = value._asdict() if isinstance(value, tuple) else getattr(value, "__dict__", {})  # type: ignore[attr-defined]
    if not callable(value) and any(isinstance(each, ir.Value) or ref_of(each) for each in attributes.values()):
        return Shown(lambda core, fields: core.fields(fields), (_described(dict(attributes), depth),))
    return value


def _shaped(core: Any, tensor: Any, shape: tuple[int, ...]) -> Any:
    """A slice keeps its tensor's `shape`, which then no longer fits."""
    try:
        return tensor.reshape(shape)
    except (AttributeError, ValueError):
        return tensor
