"""Rewrites a function, and those that it calls, to carry the taint of each value beside it."""

from __future__ import annotations

from dataclasses import replace
from functools import singledispatchmethod
from typing import Any
from weakref import WeakKeyDictionary

from jumar import ir
from jumar.ir import Function, Memory, Ref, StructType, Symbol, Value, Var, nodes
from jumar.isa.tensor.types import TensorType
from jumar.sim.compile.emitter import Emitter
from jumar.sim.compile.shadow import memories, taints
from jumar.sim.compile.shadow.flow import PACKET_BITS, Inputs, field_number, flow_of, is_packet, leaves, shadow_in
from jumar.sim.compile.shadow.shortcut import UNTRACKED
from jumar.sim.compile.shadow.taints import Taint

_DECIDES = "jumar_decides"
RUNNERS: WeakKeyDictionary[Function, bool] = WeakKeyDictionary()
"""The routine of each instruction, and whether its meaning is the user's own code."""
_versions: WeakKeyDictionary[Function, dict[tuple[Inputs, bool], Function]] = WeakKeyDictionary()


def require_defined(*values: Value) -> None:
    """Mark values that choose what is reached. The rewriting turns the mark into a test, or drops it."""
    ir.invoke(_DECIDES, *values)


def shadowed(m: Emitter, kernel: Function, locates: bool) -> Function:
    """With `locates`, its statements carry the user's lines."""
    return _Rewriter(m, kernel, Inputs(), checks_branches=True, locates=locates).function()


def _report_decision(m: Emitter) -> None:
    message = "a branch, a count or an address here depends on uninitialised data"
    m.report(True, "uninitialized", "error", message, hint="write the element before it is read")


class _Rewriter:
    """Branches are checked on the scalar unit and in the user's code. The chip has none inside an instruction."""

    def __init__(
        self, m: Emitter, original: Function, inputs: Inputs, checks_branches: bool, locates: bool = False
    ) -> None:
        self.m, self.original, self.flow = m, original, flow_of(original, inputs)
        self.checks_branches, self.locates = checks_branches, locates
        self.taints: dict[Value, Taint | None] = {}
        self.twins: dict[Any, Var] = {}
        self.packet = Inputs()
        self.result_at: Value | None = None

    def function(self) -> Function:
        """Its parameters are followed by the shadows of the tainted ones, and by where to put the result's."""
        params, flow = self.original.params, self.flow
        tainted = [params[index] for index in flow.inputs.params]
        types = [*(param.type for param in params[1:]), *(taints.shadow_type(param.type) for param in tainted)]
        with self.m.function(self.original.name, types + [ir.u64] * flow.returns_taint) as built:
            for param, new in zip(params, built.params, strict=False):
                ir.define(param, new)
            self.taints = dict(zip(tainted, map(taints.exactly, built.params[len(params) :]), strict=False))
            built.returns, self.result_at = self.original.returns, built.params[-1] if flow.returns_taint else None
            built.body.extend(ir.rewrite(self.original.body, self.visit))
        return built

    def version_of(self, callee: Function, inputs: Inputs, on_scalar_unit: bool) -> Function:
        if callee in RUNNERS:
            inputs, on_scalar_unit = self.packet, RUNNERS[callee]
        known = _versions.setdefault(callee, {})
        if (inputs, on_scalar_unit) not in known:
            known[inputs, on_scalar_unit] = _Rewriter(
                self.m, callee, inputs, on_scalar_unit, callee.is_users
            ).function()
        return known[inputs, on_scalar_unit]

    def relinked(self, value: Value) -> Value:
        if isinstance(value, Symbol) and isinstance(value.target, Function):
            return Symbol(self.version_of(value.target, Inputs(), False))
        return value

    def taint_of(self, *values: Value | None) -> Taint | None:
        found = [taint for value in values if value is not None and (taint := self.taints.get(value))]
        return found[0] if len(found) == 1 and len(values) == 1 else taints.gathered(*found)

    def decide(self, node: ir.Node, *values: Value) -> None:
        for value in values:
            if taint := self.taint_of(value):
                with ir.if_(taints.any_of(taint), unlikely=True):
                    if self.locates and node.location.file:
                        self.m.locate(node.location)
                    self.m.routine(_report_decision)

    def twin_of(self, ref: Ref) -> Ref | None:
        if not (isinstance(ref.root, Var) and ref.root in self.flow.tainted):
            return None
        twin = self.twins.setdefault(ref.root, Var(taints.shadow_type(ref.root_type)))
        return Ref(taints.shadow_type(ref.type), twin, ref.path, twin.type)

    def shadow_of(self, source: Any) -> Any:
        """Of an initialiser."""
        if isinstance(source, tuple):
            return tuple(map(self.shadow_of, source))
        if isinstance(source, Ref):
            return self.twin_of(source) or ir.declare(taints.shadow_type(source.type))
        return None if source is None else taints.bits_of(self.taint_of(source), source.type)

    def keep(self, node: ir.Node) -> Any:
        return ir.keep(node, self.visit)

    @singledispatchmethod
    def visit(self, node: ir.Node) -> None:
        self.keep(node)

    @visit.register
    def _compute(self, node: nodes.Compute) -> None:
        args = tuple(map(self.relinked, node.args))
        self.keep(replace(node, args=args) if any(isinstance(arg, Symbol) for arg in args) else node)
        if node.result in self.flow.tainted:
            self.taints[node.result] = taints.of_result(node, [self.taints.get(arg) for arg in node.args])

    @visit.register
    def _load(self, node: nodes.Load) -> None:
        self.keep(node)
        stored = None if self.flow.is_table(node.memory, node.address) else memories.load(self.m, node)
        # A wrong address in the chip's memories has been reported where it was touched.
        chosen_by = self.taint_of(node.address) if node.memory in (Memory.HOST, Memory.SCRATCH) else None
        self.taints[node.result] = taints.gathered(stored, chosen_by) if chosen_by else stored

    @visit.register
    def _store(self, node: nodes.Store) -> None:
        self.keep(node)
        memories.store(self.m, node, self.taint_of(node.value))

    @visit.register
    def _copy(self, node: nodes.Copy) -> None:
        self.keep(node)
        memories.copy(self.m, node)

    @visit.register
    def _fill(self, node: nodes.Fill) -> None:
        self.keep(node)
        if not node.shadow:
            memories.fill(self.m, node.memory, node.address, node.nbytes, self.taint_of(node.byte))
        else:
            memories.mark(self.m, node.memory, node.address, node.nbytes)

    @visit.register
    def _atomic(self, node: nodes.Atomic) -> None:
        self.taints[node.result] = memories.atomic(self.m, node, self.taint_of(node.value))
        self.keep(node)

    @visit.register
    def _declare(self, node: nodes.Declare) -> None:
        self.keep(node)
        var = node.var
        if self.twin_of(var) is not None:
            ir.emit(nodes.Declare(self.twins[var], self.shadow_of(node.initial)))
        elif is_packet(var.type):
            found = {
                index: taint
                for index, value in enumerate(node.initial[:PACKET_BITS])
                if isinstance(value, Value) and (taint := self.taint_of(value))
            }
            self.packet = Inputs(fields=tuple(found))
            var.undefined = sum(taints.any_of(taint).to(ir.u64) << index for index, taint in found.items())
            for index, taint in found.items():
                if (shadow := shadow_in(var, index)) is not None:
                    shadow.set(taints.bits_of(taint, node.initial[index].type))
        else:
            self._enter_struct(node, var, node.initial)

    @visit.register
    def _assign(self, node: nodes.Assign) -> None:
        self.keep(node)
        if (twin := self.twin_of(node.ref)) is not None:
            twin.set(self.shadow_of(node.source))
        else:
            self._enter_struct(node, node.ref, node.source)

    def _enter_struct(self, node: ir.Node, ref: Ref, source: Any) -> None:
        """A tensor or a parameter struct holds addresses, counts and strides."""
        type_ = ref.root_type
        if isinstance(type_, TensorType) or (isinstance(type_, StructType) and not type_.opaque and type_.cpp):
            self.decide(node, *(leaf for leaf in leaves(source) if isinstance(leaf, Value)))

    @visit.register
    def _read(self, node: nodes.Read) -> None:
        self.keep(node)
        if (twin := self.twin_of(node.ref)) is not None:
            self.taints[node.result] = taints.exactly(twin.get())
        elif node.result in self.flow.tainted:
            packet, index = Ref(node.ref.root_type, node.ref.root), field_number(node.ref)
            assert index is not None
            if (shadow := shadow_in(packet, index)) is not None:
                self.taints[node.result] = taints.exactly(shadow.get())
            else:
                self.taints[node.result] = Taint(((packet.undefined >> index & 1) != 0,))

    @visit.register
    def _if(self, node: nodes.If) -> None:
        if self.checks_branches:
            self.decide(node, node.condition)
        self.keep(node)

    @visit.register
    def _scope(self, node: nodes.Scope) -> None:
        if node.name == UNTRACKED:
            ir.current_block().append(node)
        else:
            self.keep(node)

    @visit.register
    def _for(self, node: nodes.For) -> None:
        if self.checks_branches:
            self.decide(node, node.start, node.stop, node.step)
        self.keep(node)

    @visit.register
    def _while(self, node: nodes.While) -> None:
        kept = self.keep(node)
        if self.checks_branches:
            with ir.into(kept.test):
                self.decide(node, node.condition)

    @visit.register
    def _return(self, node: nodes.Return) -> None:
        if self.result_at is not None and node.value is not None:
            ir.store(Memory.HOST, self.result_at, self.shadow_of(node.value))
        self.keep(node)

    @visit.register
    def _invoke(self, node: nodes.Invoke) -> None:
        if isinstance(node.target, str) and node.target == _DECIDES:
            return self.decide(node, *node.args)
        target, args, result = node.target, tuple(map(self.relinked, node.args)), None
        if isinstance(target, Function):
            inputs = self.flow.inputs_of(node)
            args += tuple(self.shadow_of(node.args[index]) for index in inputs.params)
            if node.result is not None and node.result in self.flow.tainted:
                result = ir.variable(0, taints.shadow_type(node.result.type))
                args += (ir.address_of(result),)
            target = self.version_of(target, inputs, self.checks_branches and self.original not in RUNNERS)
        self.keep(replace(node, target=target, args=args))
        if result is not None and node.result is not None:
            self.taints[node.result] = taints.exactly(result.get())
