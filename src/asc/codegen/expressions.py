"""Traces expressions. What is constant is computed by Python; the rest becomes IR."""

from __future__ import annotations

import ast
import inspect
import types
from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import Any

from asc.codegen import scalars
from asc.codegen.dependencies import ABSENT
from asc.codegen.errors import CodegenError, Mistake, Unsupported, located
from asc.codegen.function import Function
from asc.codegen.marks import mark_breakpoint
from asc.codegen.scalars import bounded, dict_key, truth
from asc.codegen.scope import RESULT, Join, Scope
from asc.codegen.session import Session
from asc.codegen.slots import detached
from asc.language.basic.debug import Text
from asc.language.core.array import check_index
from asc.language.core.constexpr import ConstExpr
from asc.language.core.dispatch import match_keyword
from asc.language.core.ir_value import describe, known, ref_of
from asc.language.core.ops import number
from jumar import ir
from jumar.ir import Value, nodes

CONTAINERS = (list, dict, set)
_MUTATORS = frozenset(
    name
    for changing, fixed in ((list, tuple), (dict, types.MappingProxyType), (set, frozenset))
    for name in vars(changing).keys() - vars(fixed).keys() - {"copy", "fromkeys"}
    if not name.startswith("_")
)
"""The methods of the containers that their immutable kin lack."""
_CONVERSIONS: dict[int, Callable[[Any], str]] = {ord("r"): repr, ord("s"): str, ord("a"): ascii}
_UNSUPPORTED_HINTS: dict[type, str] = {
    ast.FunctionDef: "define it outside the kernel, with @asc.jit",
    ast.Lambda: "define a function outside the kernel, with @asc.jit",
    ast.ClassDef: "define it outside the kernel",
    ast.Import: "import it at the top of the file",
    ast.ImportFrom: "import it at the top of the file",
    ast.Try: "a kernel has no exceptions; test the condition with if",
    ast.Global: "a kernel can read a global, but only writes to its arrays",
    ast.Nonlocal: "return the value instead",
    ast.NamedExpr: "assign it on a line of its own",
    ast.Match: "use if and elif",
}


def _can_run_early(block: ir.Block) -> bool:
    """Whether nothing in the block has an effect or can fault."""
    return all(
        isinstance(node, nodes.Read)
        or (isinstance(node, nodes.Compute) and (node.op not in ("div", "rem") or isinstance(node.args[1], ir.Const)))
        for node in block
    )


def _is_number(value: Any) -> bool:
    return isinstance(value.type, ir.DType) if isinstance(value, Value) else type(value) in (bool, int, float)


class Expressions:
    def __init__(self, function: Function, session: Session, caller: ir.Location | None) -> None:
        self.function = function
        self.session = session
        self.caller = caller
        self.scope = Scope(session.inference)
        self.is_in_message = False

    def visit(self, node: Any, how: Callable[[Any], Any] | None = None) -> Any:
        """Trace a node. Whatever goes wrong inside is reported at the innermost node."""
        location = ir.Location(self.function.file, node.lineno, self.caller)
        self.session.depth += 1
        try:
            self.session.check_depth()
            with ir.at(location):
                return (how or getattr(self, f"visit_{type(node).__name__}", self._unsupported))(node)
        except CodegenError:
            raise
        except Exception as error:
            if not self.session.capture_exceptions and not isinstance(error, Mistake):
                raise
            raise located(error, location, node, self.function.lines[node.lineno - 1]) from None
        finally:
            self.session.depth -= 1

    def _unsupported(self, node: ast.AST) -> None:
        name = "a nested function" if isinstance(node, ast.FunctionDef) else f"{type(node).__name__} syntax"
        raise Unsupported(f"{name} is not supported in a kernel", _UNSUPPORTED_HINTS.get(type(node), ""))

    def assign(self, target: ast.expr, value: Any) -> None:
        raise NotImplementedError

    def call_helper(self, helper: Function, args: list[Any], kwargs: dict[str, Any]) -> Any:
        raise NotImplementedError

    def visit_Constant(self, node: ast.Constant) -> Any:
        return node.value

    def visit_Name(self, node: ast.Name) -> Any:
        name, function, dependencies = node.id, self.function, self.session.dependencies
        if name in self.scope.values or name in function.local_names:
            return self.scope.get(name)
        if name in function.cells:
            value = dependencies.of_cell(function.cells[name])
        else:
            value = dependencies.of_global(function.fn.__globals__, name)
        if value is ABSENT and (value := self.session.builtins.get(name, ABSENT)) is ABSENT:
            raise _with_suggestion(
                NameError(f"{name} is not defined"), name, [*self.scope.values, *function.fn.__globals__]
            )
        return ConstExpr.unwrap(value)

    def visit_Attribute(self, node: ast.Attribute) -> Any:
        return self.attribute(self.visit(node.value), node.attr)

    def attribute(self, owner: Any, name: str) -> Any:
        if isinstance(owner, Value | int | float) and name in scalars.NUMBER_METHODS:
            return partial(scalars.NUMBER_METHODS[name], owner)
        if isinstance(owner, Value) and name != "dtype":
            is_address = isinstance(owner.type, ir.Pointer)
            hint = "bind it to a GlobalTensor with set_global_buffer, and pass sizes as arguments" if is_address else ""
            raise Mistake(f"{describe(owner)} has no attribute '{name}'", hint)
        try:
            value = getattr(owner, name)
        except AttributeError as error:
            raise _with_suggestion(error, name, dir(owner)) from None
        self.session.dependencies.of_attribute(owner, name, value)
        return ConstExpr.unwrap(value)

    def visit_Subscript(self, node: ast.Subscript) -> Any:
        return self.item(self.visit(node.value), self.visit(node.slice))

    def item(self, owner: Any, index: Any) -> Any:
        if isinstance(owner, Value):
            hint = "bind the address to a GlobalTensor with set_global_buffer, then slice that or call get_value"
            raise Mistake(f"{describe(owner)} cannot be indexed", hint if isinstance(owner.type, ir.Pointer) else "")
        if isinstance(owner, Function):
            raise Unsupported("a kernel cannot launch another", f"call {owner.name}(...) as a helper")
        index = dict_key(index) if isinstance(owner, dict) else known(index)
        if isinstance(index, Value) and isinstance(owner, list | tuple) and owner:
            check_index(index, len(owner))
            return self._pick(owner, index, 0)
        return self.note_made(owner[index]) if isinstance(index, slice) else ConstExpr.unwrap(owner[index])

    def _pick(self, items: Any, index: Value, first: int) -> Any:
        if len(items) == 1:
            return items[0]
        half = len(items) // 2
        low, high = (
            partial(self._pick, part, index, at) for part, at in ((items[:half], first), (items[half:], first + half))
        )
        return self.choose(index < first + half, low, high, "index")

    def visit_Slice(self, node: ast.Slice) -> slice:
        return slice(*(part and self.visit(part) for part in (node.lower, node.upper, node.step)))

    def items(self, elements: list[ast.expr]) -> list[Any]:
        found = []
        for element in elements:
            found += bounded(self.visit(element.value)) if isinstance(element, ast.Starred) else [self.visit(element)]
        return found

    def visit_Tuple(self, node: ast.Tuple) -> tuple[Any, ...]:
        return tuple(self.items(node.elts))

    def visit_List(self, node: ast.List) -> list[Any]:
        return self.session.made(detached(self.items(node.elts)))

    def visit_Set(self, node: ast.Set) -> set[Any]:
        return self.session.made(set(self.items(node.elts)))

    def visit_Dict(self, node: ast.Dict) -> dict[Any, Any]:
        made: dict[Any, Any] = {}
        for key, value in zip(node.keys, node.values, strict=True):
            made.update(self.visit(value) if key is None else [self._entry(key, value)])
        return self.session.made(made)

    def _entry(self, key: ast.expr, value: ast.expr) -> tuple[Any, Any]:
        return dict_key(self.visit(key)), detached(self.visit(value))

    def visit_ListComp(self, node: ast.ListComp | ast.GeneratorExp) -> list[Any]:
        return self.session.made(self._comprehension(node.generators, lambda: detached(self.visit(node.elt))))

    visit_GeneratorExp = visit_ListComp

    def visit_SetComp(self, node: ast.SetComp) -> set[Any]:
        return self.session.made(set(self._comprehension(node.generators, partial(self.visit, node.elt))))

    def visit_DictComp(self, node: ast.DictComp) -> dict[Any, Any]:
        return self.session.made(dict(self._comprehension(node.generators, partial(self._entry, node.key, node.value))))

    def _comprehension(self, generators: list[ast.comprehension], element: Callable[[], Any]) -> list[Any]:
        outer = self.scope
        self.scope = Scope(outer.inference)
        self.scope.values = dict(outer.values)
        try:
            return [element() for _ in self._generate(generators)]
        finally:
            self.scope = outer

    def _generate(self, generators: list[ast.comprehension]) -> Iterator[None]:
        if not generators:
            yield
            return
        for item in bounded(self.visit(generators[0].iter)):
            self.session.count_statement()
            self.assign(generators[0].target, item)
            if all(self.condition(test) for test in generators[0].ifs):
                yield from self._generate(generators[1:])

    def visit_JoinedStr(self, node: ast.JoinedStr) -> str | Text:
        parts = [self.visit(part) for part in node.values]
        return Text.joined(parts) if any(isinstance(part, Text) for part in parts) else "".join(parts)

    def visit_FormattedValue(self, node: ast.FormattedValue) -> str | Text:
        value, spec = self.visit(node.value), self.visit(node.format_spec) if node.format_spec else ""
        if isinstance(spec, Text):
            raise Mistake("the format of a value must be a constant")
        if not self.is_in_message and isinstance(value, Value | Text | list | tuple):
            if (text := Text.of(value, spec)).values:
                return text
        if node.conversion in _CONVERSIONS:
            value = _CONVERSIONS[node.conversion](value)
        return format(value, spec)

    def visit_BinOp(self, node: ast.BinOp) -> Any:
        return self.note_made(scalars.binary(node.op, self.visit(node.left), self.visit(node.right)))

    def note_made(self, value: Any) -> Any:
        return self.session.made(value) if isinstance(value, CONTAINERS) else value

    def visit_UnaryOp(self, node: ast.UnaryOp) -> Any:
        operand = self.condition(node.operand) if isinstance(node.op, ast.Not) else self.visit(node.operand)
        return scalars.unary(node.op, operand)

    def visit_Compare(self, node: ast.Compare) -> Any:
        def chain(left: Any, step: int) -> Any:
            op, right = node.ops[step], self.visit(node.comparators[step])
            if isinstance(op, ast.In | ast.NotIn):
                holds = scalars.contains(right, left)
                holds = holds if isinstance(op, ast.In) else scalars.unary(ast.Not(), holds)
            else:
                holds = scalars.binary(op, left, right)
            if step + 1 == len(node.ops):
                return holds
            return self.choose(truth(holds), lambda: chain(right, step + 1), lambda: False, node)

        return chain(self.visit(node.left), 0)

    def condition(self, node: ast.expr) -> Value | bool:
        if isinstance(node, ast.BoolOp):
            return truth(self.visit(node, partial(self._short_circuit, self.condition, 0)))
        return self.visit(node, lambda _: truth(self.visit(node)))

    def visit_BoolOp(self, node: ast.BoolOp) -> Any:
        return self._short_circuit(self.visit, 0, node)

    def _short_circuit(self, evaluate: Callable[[ast.expr], Any], step: int, node: ast.BoolOp) -> Any:
        first = evaluate(node.values[step])
        if step + 1 == len(node.values):
            return first
        holds, is_and = truth(first), isinstance(node.op, ast.And)
        decided = (not is_and) if holds is first and isinstance(first, Value) else first
        rest = partial(self._short_circuit, evaluate, step + 1, node)
        if is_and:
            return self.choose(holds, rest, lambda: decided, node)
        return self.choose(holds, lambda: decided, rest, node)

    def visit_IfExp(self, node: ast.IfExp) -> Any:
        then, otherwise = partial(self.visit, node.body), partial(self.visit, node.orelse)
        return self.choose(self.condition(node.test), then, otherwise, node)

    def choose(self, condition: Value | bool, then: Callable[[], Any], otherwise: Callable[[], Any], site: Any) -> Any:
        """One of two values. Only the chosen one's effects and faults happen."""
        if not isinstance(condition, Value):
            return then() if condition else otherwise()
        blocks, values = [], []
        for branch in (then, otherwise):
            with self.session.runtime_block() as block:
                values.append(branch())
            blocks.append(block)
        if all(map(_is_number, values)) and all(map(_can_run_early, blocks)):
            ir.current_block().extend(blocks[0] + blocks[1])
            return scalars.select(condition, *values)
        scope = Scope(self.session.inference)
        join = Join(scope, site, [RESULT])
        for block, value in zip(blocks, values, strict=True):
            with ir.into(block):
                scope.set(RESULT, value)
            join.arrive()
        ir.emit(nodes.If(condition, blocks[0], blocks[1]))
        join.close()
        return scope.get(RESULT)

    def visit_Call(self, node: ast.Call) -> Any:
        function, args, kwargs = self.visit(node.func), self.items(node.args), self._keywords(node.keywords)
        if isinstance(function, types.MethodType) and isinstance(function.__func__, Function):
            function, args = function.__func__, [function.__self__, *args]
        if isinstance(function, Function):
            return self.call_helper(function, args, kwargs)
        if isinstance(function, ir.DType):
            if len(args) != 1 or kwargs:
                raise TypeError(f"asc.{function} takes one number, by position")
            return number(args[0], function)
        if function is breakpoint:
            return self._breakpoint()
        if not callable(function):
            raise TypeError(f"{describe(function)} cannot be called")
        return self._call_python(function, args, kwargs)

    def _breakpoint(self) -> None:
        self.session.has_breakpoint = True
        if self.session.is_marking:
            mark_breakpoint(self.function, self.scope)

    def _keywords(self, keywords: list[ast.keyword]) -> dict[str, Any]:
        kwargs: dict[str, Any] = {}
        for keyword in keywords:
            value = self.visit(keyword.value)
            given = {**value} if keyword.arg is None else {keyword.arg: value}
            if twice := kwargs.keys() & given.keys():
                raise TypeError(f"this call has two values for '{min(twice)}'")
            kwargs.update(given)
        return kwargs

    def _call_python(self, function: Any, args: list[Any], kwargs: dict[str, Any]) -> Any:
        session = self.session
        is_builtin = isinstance(function, types.BuiltinFunctionType)
        if (is_builtin or isinstance(function, type)) and function in scalars.BUILTINS:
            return self.note_made(scalars.BUILTINS[function](*args, **kwargs))
        owner = function.__self__ if is_builtin else None
        if isinstance(owner, dict) and function.__name__ in ("get", "pop", "setdefault") and args:
            args = [dict_key(args[0]), *args[1:]]
        if isinstance(owner, CONTAINERS) and function.__name__ in _MUTATORS:
            session.will_change(owner)
            return _call_keeping(function, args, kwargs)
        session.dependencies.of_call(function, (*args, *kwargs.values()))
        if str(getattr(function, "__module__", "")).startswith("asc."):
            result = function(*args, **_respelt(function, kwargs))
        else:
            result = _call_keeping(function, args, kwargs) if isinstance(function, type) else function(*args, **kwargs)
        result = ConstExpr.unwrap(result)
        if not isinstance(result, Value | int | float) and ref_of(result) is None:
            session.made(result)
        return result


def _call_keeping(function: Any, args: list[Any], kwargs: dict[str, Any]) -> Any:
    """Call what may keep its arguments, such as a constructor."""
    return function(*detached(args), **{name: detached(value) for name, value in kwargs.items()})


@cache
def _parameters(function: Any) -> list[str]:
    return [name for name in inspect.signature(function).parameters if name not in ("args", "kwargs")]


def _respelt(function: Any, kwargs: dict[str, Any]) -> dict[str, Any]:
    """The keywords as the function spells them, for those that the vendor's and pyasc's pages spell otherwise."""
    if not kwargs:
        return kwargs
    names = _parameters(getattr(function, "__func__", function))
    respelt = {match_keyword(keyword, names): value for keyword, value in kwargs.items()}
    return respelt if len(respelt) == len(kwargs) else kwargs


def _with_suggestion(error: Exception, name: str, known: list[str]) -> Exception:
    import difflib

    public = [other for other in known if not other.startswith("_")]
    respelt = match_keyword(name, public)
    for nearest in [respelt] if respelt != name else difflib.get_close_matches(name, public, 1):
        error.add_note(f"did you mean '{nearest}'?")
    return error
