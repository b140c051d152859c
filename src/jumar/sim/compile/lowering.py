"""Turns a kernel into the function that each of its cores runs, by expanding every call through its record."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from jumar import ir
from jumar.errors import KernelError
from jumar.ir import Function, Kernel, Ref, Value, Var, nodes
from jumar.ir.usage import statements_of
from jumar.isa.machine import Machine
from jumar.isa.records import Api, Audit, NotSimulated, Refusal
from jumar.library.wording import is_cpp
from jumar.sim import events, stages
from jumar.sim.compile import dispatch, raw_accesses, simd, strict, vector_functions
from jumar.sim.compile.machine import Simulator
from jumar.sim.compile.shadow.rewriting import shadowed
from jumar.sim.compile.statement_checks import check_operands, require_at
from jumar.sim.sites import Site, finding_at


def argument_layout(kernel: Kernel) -> ir.StructType:
    """Every argument starts on a word of its own."""
    fields: dict[str, ir.Type] = {}
    for index, param in enumerate(kernel.params):
        fields[f"align{index}"] = ir.ArrayType(ir.i64, 0)
        fields[f"argument{index}"] = param.type
    return ir.struct("Arguments", **fields)


class Lowering:
    """With `legality_only`, calls that the card takes but the simulator cannot run are passed over."""

    def __init__(self, kernel: Kernel, m: Simulator, legality_only: bool = False) -> None:
        self.kernel, self.m, self.legality_only = kernel, m, legality_only
        self.destructors: dict[Callable[[Machine], None], None] = {}
        self._functions: dict[Function, Function] = {}

    def functions(self) -> tuple[Function, Function]:
        """What a core runs, and what it runs last, however it gets there."""
        stages.finished("kernel", self.kernel)
        entry, exit_ = self._entry(), self._exit()
        with self.m.function("start", []) as start:
            self.m.clear_registers()
            raw_accesses.start_private_memory(self.m, self.kernel)
            ir.define(entry.params[0], start.params[0])
        entry = Function(entry.name, start.params, start.body + entry.body)
        stages.finished("lowered", entry, exit_)
        if self.m.is_checking:
            entry, exit_ = shadowed(self.m, entry, locates=True), shadowed(self.m, exit_, locates=False)
            stages.finished("shadowed", entry, exit_)
        return entry, exit_

    def _entry(self) -> Function:
        m = self.m
        calls = (node for node in statements_of(self.kernel) if isinstance(node, nodes.Call))
        m.guards = tuple(dict.fromkeys(call.api.guard for call in calls if call.api.guard))
        with m.function(self.kernel.name, []) as function:
            if m.is_observed:
                m.event(events.Kind.START)
            arguments = Ref(argument_layout(self.kernel), ir.address_of(m.core.launch.arguments))
            for index, param in enumerate(self.kernel.params):
                given = arguments.part(f"argument{index}")
                if isinstance(param, Var):
                    ir.emit(nodes.Declare(param, given))
                else:
                    ir.define(param, given.get())
            function.body.extend(ir.rewrite(self.kernel.body, self.visit))
        return function

    def _exit(self) -> Function:
        m = self.m
        with m.function("exit", []) as function:
            m.core.site = 0
            latest_first = list(reversed(self.destructors))
            for destructor in sorted(latest_first, key=lambda each: isinstance(each, Audit)):
                m.routine(destructor)
            for register in sorted(m.needs.registers, key=lambda register: register.name):
                if m.is_checking and register.audit:
                    m.routine(register.audit)
            m.settle()
            if m.is_observed:
                m.event(events.Kind.FINISH)
        return function

    def _function(self, original: Function) -> Function:
        """One of the kernel's own functions, which gains the core as its first parameter."""
        if original not in self._functions:
            with self.m.function(original.name, [param.type for param in original.params]) as function:
                for param, given in zip(original.params, function.params[1:], strict=True):
                    ir.define(param, given)
                function.body.extend(ir.rewrite(original.body, self.visit))
            function.returns, function.is_hot, function.is_users = original.returns, original.is_hot, True
            self._functions[original] = function
        return self._functions[original]

    def visit(self, node: ir.Node) -> None:
        if isinstance(node, nodes.Call):
            return self.refusing(node, self.call)
        if isinstance(node, nodes.VectorFunction):
            self.m.enter(Site(node.location))
            return self.refusing(node, lambda vf: vector_functions.issue(self.m, vf, self.kernel, self.refusing))
        if isinstance(node, raw_accesses.RawAccess):
            return self.refusing(node, lambda access: raw_accesses.lower(self.m, access, self.kernel.private_bytes))
        if isinstance(node, nodes.Invoke) and isinstance(node.target, Function):
            self.m.poll()
            core = ir.address_of(self.m.core).to(ir.i64)
            ir.emit(nodes.Invoke(node.result, self._function(node.target), (core, *node.args)))
            return
        check_operands(self.m, node, is_cpp(self.kernel))
        kept = ir.keep(node, self.visit)
        if isinstance(kept, nodes.For | nodes.While):
            with ir.into([]) as poll:
                self.m.poll(node.location)
            kept.body[:0] = poll
        if isinstance(node, nodes.For):
            require_at(self.m, node, node.step != 0, "invalid-argument", "the step of a range must not be zero")

    def refusing(self, node: Any, lower: Callable[[Any], None]) -> None:
        """Lower a statement that the chip may refuse."""
        try:
            with ir.into([]) as block:
                lower(node)
        except Refusal as refusal:
            simd.retitle(node, refusal)
            if self.kernel.refuses_when_reached:
                self.m.locate(node.location)
                dispatch.fault(self.m, refusal)
            elif not (self.legality_only and isinstance(refusal, NotSimulated)):
                name, message, hint = self.kernel.name, refusal.message, refusal.hint
                raise KernelError(finding_at(node.location, name, "invalid-argument", "error", message, hint)) from None
            _define_as_zero(getattr(node, "result", None))
        else:
            ir.current_block().extend(block)

    def call(self, node: nodes.Call) -> None:
        api: Api = node.api
        m = self.m
        if not (api.pure and api.inline and dispatch.is_settled(api, node.args)):
            m.enter(Site(node.location, node))
        if m.is_checking:
            strict.check_allocations(m, node)
        if isinstance(node.result, Var):
            ir.emit(nodes.Declare(node.result))
            dispatch.lower_call(m, api, node.args, node.result)
        else:
            result = dispatch.lower_call(m, api, node.args, None)
            if node.result is not None:
                ir.define(node.result, result)
        if api.on_exit is not None:
            self.destructors[api.on_exit] = None


def _define_as_zero(result: Value | Var | None) -> None:
    """Later statements still name the result of one that was refused."""
    if isinstance(result, Var):
        ir.emit(nodes.Declare(result))
    elif result is not None:
        ir.define(result, ir.const(0, result.type))
