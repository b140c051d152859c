"""Traces statements, and inlines helpers."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from inspect import Parameter
from typing import Any

from asc.codegen import scalars
from asc.codegen.errors import CodegenError, Mistake, Unsupported
from asc.codegen.expressions import CONTAINERS, Expressions
from asc.codegen.function import Function
from asc.codegen.liveness import Names, assigned_names
from asc.codegen.marks import mark
from asc.codegen.scope import RESULT, Join, label
from asc.codegen.session import MAX_HELPER_DEPTH, Session
from asc.codegen.slots import detached
from asc.language.basic.debug import device_assert
from asc.language.core.ir_value import describe, known, ref_of
from asc.language.core.range import range as kernel_range
from asc.language.core.range import static_range
from asc.language.core.tracing import RuntimeLoop
from jumar import ir
from jumar.ir import Value, nodes


@dataclass
class _Loop:
    """What `break` and `continue` do in the innermost loop."""

    on_break: Callable[[], None]
    on_continue: Callable[[], None]


@dataclass
class _Exit:
    """The end of a block that can be left early. It only becomes a `Scope` of the IR if something jumps there."""

    join: Join
    label: object = field(default_factory=object)
    is_target: bool = False

    def jump(self) -> None:
        self.join.arrive()
        self.is_target = True
        ir.leave(self.label)


class Statements(Expressions):
    """One call of one function. A statement's method returns True if the next statement cannot be reached."""

    def __init__(self, function: Function, session: Session, caller: ir.Location | None = None, depth: int = 0) -> None:
        super().__init__(function, session, caller)
        self.depth = depth
        self.liveness = function.liveness
        self.loops: list[_Loop] = []
        self.exit: _Exit | None = None
        self.home = ir.current_block()
        self.result: Any = None

    def run(self, body: list[ast.stmt]) -> bool:
        """Trace a block, and say whether its end is reached."""
        for statement in body:
            self.visit(statement, lambda _: self.session.count_statement())
            if self.session.is_marking and statement in self.function.line_starts:
                self.visit(statement, lambda node: mark(self.function, self.scope, self.function.line_starts[node]))
            if self.visit(statement):
                return False
        return True

    def call_helper(self, helper: Function, args: list[Any], kwargs: dict[str, Any]) -> Any:
        if self.depth == MAX_HELPER_DEPTH:
            hint = "helpers are inlined, so a recursion must end on a constant; otherwise write a loop"
            raise Mistake(f"helpers are nested more than {MAX_HELPER_DEPTH} deep", hint)
        try:
            bound = helper.signature.bind(*args, **kwargs)
        except TypeError as error:
            raise TypeError(f"{helper.name}({', '.join(helper.signature.parameters)}): {error}") from None
        for name, parameter in helper.signature.parameters.items():
            if name not in bound.arguments:
                self.session.dependencies.watch(parameter.default)
        bound.apply_defaults()
        inner = Statements(helper, self.session, ir.current_location(), self.depth + 1)
        for name, value in bound.arguments.items():
            if name in helper.constants:
                value = _constant(helper, name, value)
            elif helper.signature.parameters[name].kind is Parameter.VAR_KEYWORD:
                self.session.made(value)
            label(value, name)
            inner.scope.values[name] = value
        return inner._inline()

    def _inline(self) -> Any:
        self.exit = end = _Exit(Join(self.scope, self.function.node, [RESULT]))
        with self.session.helper(), ir.into([]) as self.home:
            if self.run(self.function.node.body) and end.is_target:
                self._return(None)
        if not end.is_target:
            ir.current_block().extend(self.home)
            return self.result
        ir.emit(nodes.Scope(self.function.name, self.home, end.label))
        end.join.close()
        return self.scope.get(RESULT)

    def _return(self, value: Any) -> None:
        assert self.exit is not None
        is_last = ir.current_block() is self.home
        if is_last and not self.exit.is_target:
            self.result = value
            return
        self.scope.set(RESULT, value)
        if is_last:
            self.exit.join.arrive()
        else:
            self.exit.jump()
            self.session.may_have_returned()

    def visit_Return(self, node: ast.Return) -> bool:
        value = None if node.value is None else self.visit(node.value)
        if self.exit is not None:
            self._return(value)
        elif value is not None:
            raise Unsupported("a kernel cannot return a value", "write it to an output with set_value or data_copy")
        elif ir.current_block() is not self.home:
            ir.return_()
        return True

    def visit_Pass(self, node: ast.Pass) -> None:
        pass

    def visit_Expr(self, node: ast.Expr) -> None:
        result = self.visit(node.value)
        if isinstance(result, RuntimeLoop):
            result.test()

    def _message(self, node: ast.expr) -> Any:
        self.is_in_message = True
        return self.visit(node)

    def visit_Assert(self, node: ast.Assert) -> None:
        holds = self.condition(node.test)
        if handler := self.session.builtins.get("assert"):
            handler(holds, self.visit(node.msg) if node.msg else None)
        elif isinstance(holds, Value):
            device_assert(holds, self.visit(node.msg) if node.msg else ast.unparse(node.test))
        elif not holds:
            raise AssertionError(self._message(node.msg) if node.msg else ast.unparse(node.test))

    def visit_Raise(self, node: ast.Raise) -> None:
        if node.exc is None or self.session.region is not self.session.outermost:
            raise Unsupported("a kernel cannot raise at run time", "check it on the host, or return early")
        raise self._message(node.exc)

    def visit_Assign(self, node: ast.Assign) -> None:
        value = self.visit(node.value)
        for target in node.targets:
            self.assign(target, value)

    def visit_AnnAssign(self, node: ast.AnnAssign) -> None:
        if node.value is not None:
            self.assign(node.target, self.visit(node.value))

    def visit_AugAssign(self, node: ast.AugAssign) -> None:
        get, put = self._place(node.target)
        old, operand = get(), self.visit(node.value)
        if isinstance(old, list) and isinstance(node.op, ast.Add):
            self.session.will_change(old)
            old.extend(detached(scalars.bounded(operand)))
        elif isinstance(old, CONTAINERS):
            # Python changes these in place, so that every name for one sees it.
            self.session.will_change(old)
            new = scalars.binary(node.op, old, operand)
            old.clear()
            (old.extend if isinstance(old, list) else old.update)(new)
        else:
            put(scalars.binary(node.op, old, operand))

    def assign(self, target: ast.expr, value: Any) -> None:
        if not isinstance(target, ast.Tuple | ast.List):
            _, put = self._place(target)
            put(value)
            return
        items, names = detached(scalars.bounded(value)), target.elts
        star = next((n for n, name in enumerate(names) if isinstance(name, ast.Starred)), None)
        if star is not None and len(items) >= len(names) - 1:
            end = len(items) - (len(names) - star - 1)
            items = [*items[:star], self.session.made(items[star:end]), *items[end:]]
        if len(items) != len(names):
            raise ValueError(f"{len(items)} values cannot be unpacked into {len(names)} names")
        for name, item in zip(names, items, strict=True):
            self.assign(name.value if isinstance(name, ast.Starred) else name, item)

    def _place(self, target: ast.expr) -> tuple[Callable[[], Any], Callable[[Any], None]]:
        """How to read and how to write a target, whose parts are evaluated once."""
        if isinstance(target, ast.Name):
            return partial(self.scope.get, target.id), partial(self.scope.set, target.id)
        assert isinstance(target, ast.Attribute | ast.Subscript)
        owner = self.visit(target.value)
        key = target.attr if isinstance(target, ast.Attribute) else self.visit(target.slice)

        def put(value: Any) -> None:
            if isinstance(owner, Value):
                raise Mistake(f"nothing in {describe(owner)} can be assigned", "use a GlobalTensor's set_value")
            if ref_of(owner) is None:
                self.session.will_change(owner)
                value = detached(value)
            if isinstance(target, ast.Attribute):
                setattr(owner, key, value)
            else:
                owner[scalars.dict_key(key) if isinstance(owner, dict) else key] = value

        return partial(self.attribute if isinstance(target, ast.Attribute) else self.item, owner, key), put

    def visit_If(self, node: ast.If) -> bool:
        condition = self.condition(node.test)
        if not isinstance(condition, Value):
            return not self.run(node.body if condition else node.orelse)
        assigned = self.liveness.assigned[node]
        join = Join(self.scope, node, assigned & self.liveness.after[node], assigned)
        blocks = []
        for body in (node.body, node.orelse):
            join.restart()
            with self.session.runtime_block() as block:
                if self.run(body):
                    join.arrive()
            blocks.append(block)
        ir.emit(nodes.If(condition, blocks[0], blocks[1]))
        return not join.close()

    def visit_Break(self, node: ast.Break) -> bool:
        self.loops[-1].on_break()
        return True

    def visit_Continue(self, node: ast.Continue) -> bool:
        self.loops[-1].on_continue()
        return True

    def _run_in(self, loop: _Loop, body: list[ast.stmt]) -> bool:
        self.loops.append(loop)
        reaches_end = self.run(body)
        self.loops.pop()
        return reaches_end

    def _loop_join(self, node: ast.For | ast.While | ast.With) -> Join:
        liveness = self.liveness
        assigned = assigned_names(node, partial(self._fixed_truth, liveness.assigned[node]))
        live = liveness.after[node] | (liveness.repeated[node] & self.scope.values.keys())
        return Join(self.scope, node, assigned & live, assigned)

    def _fixed_truth(self, changing: Names, test: ast.expr) -> bool | None:
        """The outcome of a test inside a loop, if it is the same constant in every iteration."""
        parts = list(ast.walk(test))
        if any(isinstance(part, ast.Call) or getattr(part, "id", None) in changing for part in parts):
            return None
        with suppress(CodegenError), ir.into([]):
            outcome = self.condition(test)
            return None if isinstance(outcome, Value) else outcome
        return None

    def _loop_body(self, join: Join, body: list[ast.stmt], can_end: bool = True) -> None:
        def repeat() -> None:
            join.repeat()
            if can_end:
                join.arrive()

        def on_break() -> None:
            join.arrive()
            ir.break_()

        def on_continue() -> None:
            repeat()
            ir.continue_()

        if self._run_in(_Loop(on_break, on_continue), body):
            repeat()

    def visit_For(self, node: ast.For) -> bool:
        _refuse_else(node)
        iterable = self.visit(node.iter)
        if isinstance(iterable, range):
            iterable = kernel_range(iterable.start, iterable.stop, iterable.step)
        if not isinstance(iterable, kernel_range) or isinstance(iterable, static_range):
            return self._unroll(node, self.visit(node.iter, lambda _: scalars.unrolled(iterable)))
        bounds = [ir.as_value(bound) for bound in (iterable.start, iterable.stop, iterable.step)]
        is_constant = all(isinstance(bound, ir.Const) for bound in bounds)
        dtype = scalars.index_type(bounds)
        start, stop, step = (bound.to(dtype) for bound in bounds)
        join = self._loop_join(node)
        if not (is_constant and iterable.constant()):
            join.arrive()
        index = Value(dtype)
        with self.session.runtime_block() as body:
            join.enter_loop()
            self.assign(node.target, index)
            self._loop_body(join, node.body)
        ir.emit(nodes.For(index, start, stop, step, body))
        return not join.close()

    def visit_While(self, node: ast.While) -> bool:
        _refuse_else(node)
        return self._while(node, partial(self.condition, node.test), lambda: None)

    def _while(self, node: ast.While | ast.With, test: Callable[[], Any], begin: Callable[[], None]) -> bool:
        join = self._loop_join(node)
        with self.session.runtime_block() as header:
            join.enter_loop()
            condition = test()
        if condition is False:
            ir.current_block().extend(header)
            join.restart()
            join.release()
            return False
        if condition is not True:
            join.arrive(join.entry)
        with self.session.runtime_block() as body:
            begin()
            self._loop_body(join, node.body, can_end=condition is not True)
        ir.emit(nodes.While(header, ir.as_value(condition), body))
        return not join.close()

    def visit_With(self, node: ast.With) -> bool:
        item = node.items[0]
        loop = self.visit(item.context_expr)
        if len(node.items) != 1 or not isinstance(loop, RuntimeLoop):
            raise Unsupported("in a kernel, 'with' takes one loop, such as matmul.iterate()")
        iterations = ir.variable(0, ir.i32, "iterations")

        def begin() -> None:
            count = iterations.get()
            iterations.set(count + 1)
            if item.optional_vars is not None:
                self.assign(item.optional_vars, count)

        return self._while(node, loop.test, begin)

    def _unroll(self, node: ast.For, items: Iterator[Any]) -> bool:
        inference = self.session.inference
        if node in inference.loops_with_jumps:
            return self._unroll_with_jumps(node, items)
        block, jumps = ir.current_block(), []

        def jump(kind: str) -> None:
            if ir.current_block() is block:
                jumps.append(kind)
            else:
                inference.record(inference.loops_with_jumps, node)

        for item in items:
            self.assign(node.target, item)
            if not self._run_in(_Loop(partial(jump, "break"), partial(jump, "continue")), node.body):
                if (how := jumps.pop() if jumps else "return") != "continue":
                    return how == "return"
        return False

    def _unroll_with_jumps(self, node: ast.For, items: Iterator[Any]) -> bool:
        """Each copy of the body is a block that `continue` leaves, inside one that `break` leaves."""
        assigned = self.liveness.assigned[node]
        end = _Exit(Join(self.scope, node, assigned & self.liveness.repeated[node], assigned))
        with self.session.runtime_block() as copies:
            for item in items:
                next_copy = _Exit(Join(self.scope, node, end.join.names, assigned))
                with ir.into([]) as body:
                    self.assign(node.target, item)
                    if self._run_in(_Loop(end.jump, next_copy.jump), node.body):
                        next_copy.join.arrive()
                copies.extend([nodes.Scope("iteration", body, next_copy.label)] if next_copy.is_target else body)
                if not next_copy.join.close():
                    break
            else:
                end.join.arrive()
        ir.emit(nodes.Scope("loop", copies, end.label))
        return not end.join.close()


def _refuse_else(loop: ast.For | ast.While) -> None:
    if loop.orelse:
        raise Unsupported("a loop cannot have an else", "set a flag before the break, and test it after the loop")


def _constant(helper: Function, name: str, value: Any) -> Any:
    value = known(value)
    if isinstance(value, Value):
        hint = "annotate the kernel's parameter that it comes from with asc.ConstExpr too, or drop this annotation"
        raise Mistake(f"'{name}' of {helper.name} is a ConstExpr, but got {describe(value)}", hint)
    if problem := helper.constant_problem(name, value):
        raise TypeError(problem)
    return value
