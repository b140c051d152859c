"""Turns a kernel into the function that each of its cores runs, by expanding every call through its record."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from jumar import ir
from jumar.errors import KernelError, Kind
from jumar.ir import Function, Kernel, Ref, Value, Var, nodes
from jumar.isa.machine import Machine
from jumar.isa.records import AUDITS, Api, NotSimulated, Refusal
from jumar.sim import events
from jumar.sim.compile import strict
from jumar.sim.compile.machine import Simulator
from jumar.sim.compile.shadow.rewriting import shadowed
from jumar.sim.native import runtime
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

    def functions(self) -> tuple[Function, Function]:
        """What a core runs, and what it runs last, however it gets there."""
        entry, exit_ = self._entry(), self._exit()
        with self.m.function("start", []) as start:
            self.m.clear_registers()
            ir.define(entry.params[0], start.params[0])
        entry = Function(entry.name, start.params, start.body + entry.body)
        if self.m.is_checking:
            return shadowed(self.m, entry, locates=True), shadowed(self.m, exit_, locates=False)
        return entry, exit_

    def _entry(self) -> Function:
        m = self.m
        calls = (node for node in ir.walk(self.kernel.body) if isinstance(node, nodes.Call))
        m.guards = tuple(dict.fromkeys(call.api.guard for call in calls if call.api.guard))
        with m.function(self.kernel.name, []) as function:
            if m.is_observed:
                m.event(events.Kind.START)
            arguments = Ref(argument_layout(self.kernel), ir.address_of(runtime.launch_of(m.core).arguments))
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
            for destructor in sorted(latest_first, key=AUDITS.__contains__):
                m.routine(destructor)
            m.settle()
            if m.is_observed:
                m.event(events.Kind.FINISH)
        return function

    def visit(self, node: ir.Node) -> None:
        if isinstance(node, nodes.Call):
            return self.call(node)
        if isinstance(node, nodes.Compute) and node.op in ("div", "rem") and node.result.dtype.is_integer:
            self.require(node, node.args[1] != 0, "invalid-argument", "division by zero")
        for ref in _references(node):
            self.check_indices(node, ref)
        kept = ir.keep(node, self.visit)
        if isinstance(kept, nodes.For | nodes.While):
            with ir.into([]) as poll:
                self.m.poll()
            kept.body[:0] = poll
        if isinstance(node, nodes.For):
            self.require(node, node.step != 0, "invalid-argument", "the step of a range must not be zero")

    def require(self, node: ir.Node, condition: Value, kind: Kind, message: str, *values: Any) -> None:
        if not (isinstance(condition, ir.Const) and condition.value):
            with ir.if_(~condition, unlikely=True):
                self.m.locate(node.location)
                self.m.require(False, kind, message, *values)

    def check_indices(self, node: ir.Node, ref: Ref) -> None:
        type_ = ref.root_type
        for key in ref.path:
            if isinstance(key, str):
                type_ = type_.member(key).type
            else:
                index = key.to(ir.i64)
                inside = (index >= 0) & (index < type_.length)
                self.require(node, inside, "out-of-bounds", "index {} is outside an array of {}", index, type_.length)
                type_ = type_.element

    def call(self, node: nodes.Call) -> None:
        api: Api = node.api
        m = self.m
        try:
            api.check(m.chip, node.args)
            if not (api.pure and api.inline):
                m.enter(Site(node.location, node))
            if m.is_checking:
                strict.check_leases(m, node)
            args = {
                name: None if arg is None else api.operands[name].for_body(arg, m) for name, arg in node.args.items()
            }
            if isinstance(node.result, Var):
                ir.emit(nodes.Declare(node.result))
                if api.inline:
                    _fill(m, api.body, node.result, args)
                else:
                    m.routine(_fill, api.body, node.result, args)
            else:
                result = api.body(m, **args) if api.inline else m.routine(api.body, **args)
                if node.result is not None:
                    ir.define(node.result, result)
        except Refusal as refusal:
            if self.legality_only and isinstance(refusal, NotSimulated):
                return
            name, message, hint = self.kernel.name, refusal.message, refusal.hint
            raise KernelError(finding_at(node.location, name, "invalid-argument", "error", message, hint)) from None
        if api.on_exit is not None:
            self.destructors[api.on_exit] = None


def _fill(m: Machine, body: Callable[..., Any], result: Ref, args: dict[str, Any]) -> None:
    result.set(body(m, **args))


def _references(node: ir.Node) -> list[Ref]:
    candidates = (getattr(node, name, None) for name in ("ref", "source", "initial"))
    return [candidate for candidate in candidates if isinstance(candidate, Ref)]
