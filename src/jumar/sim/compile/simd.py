"""Lowers the body of a vector function that works on whole registers. Every record in it is expanded in line."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, cast

from jumar import ir
from jumar.ir import Memory, Value, Var, nodes
from jumar.isa.builtins.operands import RawPointer
from jumar.isa.footprint import Access, Use
from jumar.isa.machine import Machine, Unit
from jumar.isa.operands import Choice, Tensor
from jumar.isa.records import Api, Context, NotSimulated, Refusal
from jumar.isa.simd.builtins.table import MASK_WORDS
from jumar.isa.vector.mask import read_mask
from jumar.sim.compile.emitter import Emitter
from jumar.sim.compile.statement_checks import check_operands
from jumar.sim.sites import Site

Refusing = Callable[[Any, Callable[[Any], None]], None]
"""`refusing(statement, lower)` calls `lower(statement)`, and turns a `Refusal` into an error at that line."""

_SHORT_LOOP = 4096
"""A loop of no more iterations need not look out for Ctrl-C."""


def is_long(loop: nodes.For | nodes.While) -> bool:
    if isinstance(loop, nodes.While) or not (isinstance(loop.start, ir.Const) and isinstance(loop.stop, ir.Const)):
        return True
    return bool(abs(loop.stop.value - loop.start.value) > _SHORT_LOOP)


def body_arguments(m: Machine, api: Api, args: Mapping[str, Any]) -> dict[str, Any]:
    return {name: None if arg is None else api.operands[name].for_body(arg, m) for name, arg in args.items()}


def retitle(node: ir.Node, refusal: Refusal) -> None:
    """A refusal that starts with a register instruction's name gets that of the call which the user wrote."""
    if isinstance(node, nodes.Call) and node.title and node.api.runs_in is Context.SIMD:
        refusal.message = re.sub(r"^[vp]\w+", node.title, refusal.message)


def with_mask_register(m: Machine, body: ir.Block) -> ir.Block:
    """Give the calls that read the scalar unit's mask register what it holds now, before the function is issued."""

    def reads_it(node: ir.Node) -> bool:
        return isinstance(node, nodes.Call) and MASK_WORDS[0] in node.args

    if not any(map(reads_it, ir.walk(body))):
        return body
    words = dict(zip(MASK_WORDS, read_mask(m).words, strict=True))

    def visit(node: Any) -> None:
        if reads_it(node):
            ir.current_block().append(replace(node, args=words))
        else:
            ir.keep(node, visit)

    return ir.rewrite(body, visit)


class RegisterLowering:
    def __init__(self, m: Machine, refusing: Refusing) -> None:
        self.m, self.refusing = m, refusing
        self._constants: dict[Value, Value] = {}
        """The results that turned out constant. An instruction does less under a predicate that is one."""
        self._fields: dict[Var, dict[str, Value]] = {}
        """Of each call that has several results. They are read field by field, and so need no memory."""
        self._end = object()

    def run(self, body: ir.Block) -> None:
        ir.emit(nodes.Scope("", ir.rewrite(body, self.visit), self._end))

    def visit(self, node: ir.Node) -> None:
        check_operands(self.m, node)
        match node:
            case nodes.Call():
                self.refusing(node, self._call)
            case nodes.Load() | nodes.Store():
                self.refusing(node, self._access)
            case nodes.Fill(memory=Memory.PRIVATE) | nodes.Copy(memory=Memory.PRIVATE, source_memory=Memory.PRIVATE):
                ir.current_block().append(node)
            case nodes.Atomic() | nodes.Copy() | nodes.Fill() | nodes.Invoke():
                self.refusing(node, _refuse)
            case nodes.Read() if node.ref.root in self._fields:
                ir.define(node.result, self._fields[node.ref.root][str(node.ref.path[0])])  # type: ignore[index]
            case nodes.Return():
                ir.leave(self._end)
            case nodes.For() | nodes.While() if is_long(node):
                with ir.into([]) as poll:
                    self.m.poll(node.location)
                ir.keep(node, self.visit).body[:0] = poll  # type: ignore[attr-defined]
            case _:
                ir.keep(node, self.visit)

    def _call(self, node: nodes.Call) -> None:
        api: Api = node.api
        args = {name: self._constants.get(arg, arg) if type(arg) is Value else arg for name, arg in node.args.items()}
        if Context.SIMD in api.runs_in:
            _refuse_switches(api, args)
        api.check(self.m.chip, args, Context.SIMD)
        if node.title and not api.pure:
            cast(Emitter, self.m).enter(Site(node.location, node))
        elif not api.pure:
            self.m.locate(node.location)
        result = api.body(self.m, **body_arguments(self.m, api, args))
        if isinstance(node.result, Var) and isinstance(result, dict):
            usual = zip(node.result.type.fields, ir.defaults_of(node.result.type), strict=True)
            self._fields[node.result] = {member.name: default for member, default in usual} | result
        elif isinstance(node.result, Var):
            parts = zip(node.result.type.fields, result, strict=True)
            self._fields[node.result] = {member.name: part.view(member.type) for member, part in parts}
        elif node.result is not None:
            result = result.view(node.result.type) if node.result.lanes else result
            ir.define(node.result, result)
            if isinstance(result, ir.Const) and result.type == node.result.type:
                self._constants[node.result] = result

    def _access(self, node: nodes.Load | nodes.Store) -> None:
        if node.memory is Memory.PRIVATE:  # an array of registers or of numbers, whose index C++ has checked
            return ir.current_block().append(node)
        if node.address.lanes or node.mask is not None or node.memory not in (Memory.GM, Memory.UB):
            raise NotSimulated("in a register function, a plain access reaches only adjacent elements of UB or GM")
        is_load = isinstance(node, nodes.Load)
        value = node.result if isinstance(node, nodes.Load) else node.value
        pointer = RawPointer(
            node.memory, value.type if isinstance(value.type, ir.DType) else ir.u8, node.address, node.extent
        )
        self.m.locate(replace(node.location, note=f"buffer {pointer.label}") if pointer.label else node.location)
        use = Use.READ if is_load else Use.WRITE
        self.m.touch(Access(pointer.place, use, value.type.size, align=value.type.alignment, name=pointer.label))
        self.m.spend(1, Unit.LOAD if is_load else Unit.STORE)
        ir.current_block().append(node)


def _refuse_switches(api: Api, args: Mapping[str, Any]) -> None:
    for name, operand in api.operands.items():
        needs_it = isinstance(operand, Choice) or (isinstance(operand, Tensor) and operand.memories)
        if needs_it and operand.is_open(args[name]):
            raise NotSimulated(f"in a register function, the position of {api.name}'s {name} must be a constant")


def _refuse(node: ir.Node) -> None:
    what = "call of a function" if isinstance(node, nodes.Invoke) else f"scalar {type(node).__name__.lower()}"
    raise NotSimulated(f"a register function cannot hold this {what}")
