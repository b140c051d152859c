"""A Python function with its source, as the tracer reads it."""

from __future__ import annotations

import ast
import functools
import inspect
import re
import types
import typing
from collections.abc import Callable
from functools import cached_property
from typing import Any

from asc.codegen.errors import CodegenError
from asc.codegen.liveness import Liveness
from asc.language.core.constexpr import ConstExpr
from jumar import ir, sources

_PLAIN_CONSTANTS = (bool, int, float, str)

sources.watch()


class _OutParameters(ast.NodeTransformer):
    """Reads the statement `get_arch_version(name)` as an assignment to `name`, which is what Ascend C does."""

    def __init__(self, local_names: frozenset[str]) -> None:
        self.local_names = local_names

    def visit_Expr(self, node: ast.Expr) -> ast.stmt:
        match node.value:
            case ast.Call(ast.Attribute(attr="get_arch_version") | ast.Name("get_arch_version"), args, keywords):
                match [*args, *(keyword.value for keyword in keywords)]:
                    case [ast.Name(name) as given] if name in self.local_names:
                        target = ast.copy_location(ast.Name(name, ast.Store()), given)
                        return ast.copy_location(ast.Assign([target], node.value), node)
        return node


class Function:
    """The source is the text that Python compiled the function from, so an edit of its file changes nothing."""

    def __init__(self, fn: Callable[..., Any]) -> None:
        if not isinstance(fn, types.FunctionType):
            raise TypeError(f"asc.jit takes a function, not {type(fn).__name__}; give options by keyword")
        functools.update_wrapper(self, fn)  # type: ignore[arg-type]
        self.fn = fn
        self.name = fn.__name__
        self.file = fn.__code__.co_filename
        self.location = ir.Location(self.file, fn.__code__.co_firstlineno)
        lines = sources.lines_of(fn)
        self.lines, self._is_source_lost = lines or [], lines is None

    def __get__(self, instance: Any, owner: type | None = None) -> Any:
        return self if instance is None else types.MethodType(self, instance)  # type: ignore[arg-type]

    @cached_property
    def signature(self) -> inspect.Signature:
        return inspect.signature(self.fn, follow_wrapped=False)

    @cached_property
    def node(self) -> ast.FunctionDef:
        first = self.location.line
        if self._is_source_lost:
            message = f"the file of {self.name} has changed since Python loaded it"
            raise CodegenError(message, "run the program again", self.file, first)
        if first > len(self.lines):
            hint = "define it in a file or in a notebook's cell, not in a string or on standard input"
            raise CodegenError(f"the source of {self.name} cannot be found", hint, self.file, first)
        text = "".join(inspect.getblock(self.lines[first - 1 :]))
        # An indented function is parsed as the body of an `if`, which keeps its columns and its strings as they are.
        is_indented = text.lstrip("\f")[:1].isspace()
        try:
            node = ast.parse("if 1:\n" + text if is_indented else text).body[0]
        except (SyntaxError, IndexError):
            node = ast.Pass()
        node = node.body[0] if isinstance(node, ast.If) else node
        if not isinstance(node, ast.FunctionDef) or node.name != self.fn.__code__.co_name:
            raise CodegenError(f"{self.name} is not a plain function", "write it with def", self.file, first)
        _OutParameters(self.local_names).visit(node)
        return ast.increment_lineno(node, first - 1 - is_indented)

    @cached_property
    def liveness(self) -> Liveness:
        return Liveness(self.node.body)

    @cached_property
    def line_starts(self) -> dict[ast.stmt, int]:
        """The statements that the debugger stops at, each with its last line. A loop on one line stops in its body."""
        starts: dict[int, ast.stmt] = {}
        statements = (node for node in ast.walk(self.node) if isinstance(node, ast.stmt) and node is not self.node)
        for node in sorted(statements, key=lambda node: (node.lineno, node.col_offset)):
            is_docstring = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
            if not is_docstring and isinstance(starts.get(node.lineno), ast.For | ast.While | ast.With | None):
                starts[node.lineno] = node
        return {node: 0 if hasattr(node, "body") else node.end_lineno or 0 for node in starts.values()}

    @cached_property
    def local_names(self) -> frozenset[str]:
        return frozenset(self.fn.__code__.co_varnames + self.fn.__code__.co_cellvars)

    @cached_property
    def cells(self) -> dict[str, types.CellType]:
        return dict(zip(self.fn.__code__.co_freevars, self.fn.__closure__ or (), strict=True))

    @cached_property
    def constants(self) -> dict[str, tuple[type, ...]]:
        """The `ConstExpr` parameters, each with the plain types that it takes; none means any."""
        found = {}
        for name, parameter in self.signature.parameters.items():
            annotation = self._evaluated(parameter.annotation)
            if (typing.get_origin(annotation) or annotation) is ConstExpr:
                wanted = typing.get_args(annotation)
                found[name] = wanted if all(type_ in _PLAIN_CONSTANTS for type_ in wanted) else ()
        return found

    def _evaluated(self, annotation: Any) -> Any:
        if not isinstance(annotation, str):
            return annotation
        match = re.fullmatch(r"([\w.]+)(?:\[(.*)\])?", annotation.strip("'\""))
        if match is None:
            return None
        named = ConstExpr if match[1].rpartition(".")[2] == "ConstExpr" else self.fn.__globals__.get(match[1])
        wanted = next((type_ for type_ in _PLAIN_CONSTANTS if type_.__name__ == match[2]), None)
        return ConstExpr[wanted] if named is ConstExpr and wanted else named  # type: ignore[valid-type]

    def constant_problem(self, name: str, value: Any) -> str | None:
        """Why a `ConstExpr` parameter cannot take this value."""
        wanted = self.constants[name]
        if not wanted or isinstance(value, wanted) or (float in wanted and isinstance(value, int)):
            return None
        return f"'{name}' of {self.name} is a ConstExpr[{wanted[0].__name__}], but got {type(value).__name__}"
