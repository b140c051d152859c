"""Lowers one phase for one warp. Where its threads part ways, both ways run under a mask."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from typing import Any

import numpy as np

from jumar import ir
from jumar.ir import Block, Memory, Ref, Value, Var, nodes
from jumar.ir.usage import may_divide_by_zero
from jumar.isa.builtins.operands import RawPointer
from jumar.isa.footprint import Access, Use
from jumar.isa.machine import Machine
from jumar.isa.records import Api, Context, NotSimulated, Refusal
from jumar.isa.simt import threads
from jumar.isa.simt.lanes import WARP, Mask, any_of, both, filled, repeated
from jumar.sim.compile.simd import Refusing, body_arguments, is_long
from jumar.sim.compile.simt import affine
from jumar.sim.compile.simt.affine import Affine, constant
from jumar.sim.compile.simt.exits import is_before
from jumar.sim.compile.simt.fission import Vote
from jumar.sim.compile.simt.memory import Spread
from jumar.sim.compile.simt.storage import Storage, ThreadArray, moved_by, shape_of
from jumar.sim.compile.simt.uniformity import varying_in
from jumar.sim.compile.simt.values import Warp, WarpValues, limit_of
from jumar.sim.compile.statement_checks import warn_of_division
from jumar.sim.events import SIGNALLING

_FLOAT_LANES_PER_CYCLE = 64
_FREE = ("copy", "splat", "insert")
"""The operations that only place a value in a thread's registers."""


class WarpLowering:
    def __init__(
        self, m: Machine, refusing: Refusing, warp: Warp, storage: Storage, is_cpp: bool, signalling: set[ir.Node]
    ) -> None:
        self.is_cpp, self._signalling = is_cpp, signalling
        self.m, self.refusing, self.warp, self.storage = m, refusing, warp, storage
        self.values = WarpValues(warp.limits)
        self.mask: Mask = None
        self._variables: dict[Var, Var] = {}
        self._fields: dict[Var, dict[str, Value]] = {}
        """Of each call that has several results."""

    def run(self, phase: Block) -> None:
        self._varying = varying_in(phase, self.storage.variables)
        count = self.warp.threads
        if not (isinstance(count, ir.Const) and count.value % WARP == 0):
            self.mask = self.warp.thread.value(ir.i32) < count.to(ir.i32)
        self._block(phase)

    def _block(self, block: Block) -> None:
        with self.values.nested():
            self._statements(block)

    def _statements(self, block: Block) -> None:
        for node in block:
            with ir.at(node.location):
                self._statement(node)

    def _statement(self, node: ir.Node) -> None:
        match node:
            case nodes.Compute():
                if may_divide_by_zero(node):
                    self._check_divisor(self.values[node.args[1]])
                self.values.compute(node)
                if node.op not in _FREE:
                    self._spend(node.result)
            case nodes.Read():
                self.values.bind(node.result, self._read(node.ref))
            case nodes.Assign():
                self._assign(node.ref, node.source)
            case nodes.Declare():
                self._declare(node)
            case nodes.If():
                self._branch(node)
            case nodes.For():
                self._count(node)
            case nodes.While():
                self._repeat(node)
            case Vote():
                node.someone.set(node.someone.get() | any_of(both(self.mask, self.values[node.condition])))
            case _ if node in self._signalling:
                self.m.enter_warp(self._number_for(node) + 1)
                self.refusing(node, self._operation)
                self.m.enter_warp(self.warp.number + 1)
            case _:
                self.refusing(node, self._operation)

    def _number_for(self, access: ir.Node) -> Value:
        return self.warp.number + SIGNALLING * (access in self._signalling)

    def _spend(self, result: Value | Var | None) -> None:
        if self.m.is_timing and isinstance(result, Value):
            dtype, width = shape_of(result.type)
            if dtype.is_float:
                self.m.spend(WARP * width / _FLOAT_LANES_PER_CYCLE)

    def _check_divisor(self, divisor: Value) -> None:
        if not self.is_cpp:
            return self._require(divisor != 0, "invalid-argument", "division by zero")
        with ir.if_(any_of(both(self.mask, divisor == 0)) if divisor.lanes else divisor == 0, unlikely=True):
            warn_of_division(self.m, ir.current_location())

    def _require(self, condition: Value, kind: Any, message: str, *values: Value | int) -> None:
        if not (isinstance(condition, ir.Const) and condition.value is True):
            self.m.locate(ir.current_location())
            threads.require(self.m, condition, kind, message, values, self.mask)

    # Control flow

    @contextmanager
    def _under(self, mask: Value) -> Iterator[None]:
        """Run with only these threads, if there are any."""
        outer, self.mask = self.mask, mask
        with ir.if_(any_of(mask)):
            yield
        self.mask = outer

    def _branch(self, node: nodes.If) -> None:
        condition = self.values[node.condition]
        if not condition.lanes:
            with ir.if_(condition, node.unlikely):
                self._block(node.then)
            with ir.else_():
                self._block(node.otherwise)
            return
        for side in nodes.blocks_of(node):
            if side:
                with self._under(both(self.mask, condition if side is node.then else ~condition)):
                    self._block(side)

    def _count(self, node: nodes.For) -> None:
        start, stop, step = (self.values[bound] for bound in (node.start, node.stop, node.step))
        if not (start.lanes or stop.lanes or step.lanes):
            with ir.loop(start, stop, step, start.dtype) as index, self.values.nested():
                self.values.bind(node.index, index, Affine.of(index, limit_of(node)))
                self._iteration(node)
            return
        # The distance is one number if the step is, so an index that starts affine stays so.
        first, distance = self.values.affine(node.start), ir.variable(0, step.type)

        def goes_on() -> Value:
            gone = distance.get()
            distance.set(gone + step)
            moved = Affine.of(gone, limit_of(replace(node, start=ir.const(0, start.dtype), stop=gone)))
            self.values.bind(node.index, start + gone, first and moved and first.plus(moved))
            return is_before(self.values[node.index], stop, step)

        self._masked_loop(node, goes_on)

    def _repeat(self, node: nodes.While) -> None:
        def goes_on() -> Value:
            self._statements(node.test)
            return self.values[node.condition]

        if node.condition in self._varying:
            self._masked_loop(node, goes_on)
        else:
            with self.values.nested(), ir.while_(goes_on):
                self._iteration(node)

    def _masked_loop(self, node: nodes.For | nodes.While, goes_on: Callable[[], Value]) -> None:
        outer, looping = self.mask, ir.variable(both(self.mask, ir.as_value(True)))

        def test() -> Value:
            self.mask = looping.get()
            self.mask &= goes_on()
            looping.set(self.mask)
            return any_of(self.mask)

        with self.values.nested(), ir.while_(test):
            self._iteration(node)
        self.mask = outer

    def _iteration(self, loop: nodes.For | nodes.While) -> None:
        if is_long(loop):
            self.m.poll(loop.location)
        self._statements(loop.body)

    # Variables

    def _declare(self, node: nodes.Declare) -> None:
        var = node.var
        initial = ir.defaults_of(var.type) if node.initial is None else node.initial
        if var in self.storage.variables:
            self._assign(var, initial)
        else:
            dtype, width = shape_of(var.type)
            type_ = dtype[WARP * width] if var in self._varying else dtype
            self._variables[var] = ir.declare(type_, self._source(initial))

    def _source(self, source: Value | Ref) -> Value:
        return self._read(source) if isinstance(source, Ref) else self.values[source]

    def _read(self, ref: Ref) -> Value:
        root: Any = ref.root
        if root in self._fields:
            return self._fields[root][str(ref.path[0])]
        if root in self._variables:
            return self._variables[root].get()
        return self.storage.variables[root].load(self.warp.number, *shape_of(ref.type), self._offset_of(ref))

    def _assign(self, ref: Ref, source: Any) -> None:
        root: Any = ref.root
        if isinstance(ref.type, ir.ArrayType | ir.StructType):
            keys: Any = (
                range(ref.type.length) if isinstance(ref.type, ir.ArrayType) else [f.name for f in ref.type.fields]
            )
            for position, key in enumerate(keys):
                self._assign(ref.part(key), source.part(key) if isinstance(source, Ref) else source[position])
            return
        value = self._source(source)
        if root not in self._variables:
            width = shape_of(ref.type)[1]
            self.storage.variables[root].store(self.warp.number, value, self.mask, width, self._offset_of(ref))
            return
        var = self._variables[root]
        if self.mask is not None and root in self._varying:
            value = ir.select(repeated(self.mask, var.type.lanes), value, var.get())
        var.set(value)

    def _offset_of(self, ref: Ref) -> Value:
        offset, type_ = ir.as_value(0).to(ir.i64), ref.root_type
        for key in ref.path:
            if isinstance(key, str):
                offset, type_ = offset + type_.offset_of(key), type_.member(key).type
            else:
                index = self.values[key].to(ir.i64)
                message = f"index {{}} is outside an array of {type_.length}"
                self._require((index >= 0) & (index < type_.length), "out-of-bounds", message, index)
                offset, type_ = offset + ir.clamp(index, 0, type_.length - 1) * type_.element.size, type_.element
        return _each_lane(offset, *shape_of(ref.type)) if offset.lanes else offset

    # Accesses and calls

    def _operation(self, node: ir.Node) -> None:
        if isinstance(node, nodes.Call):
            return self._call(node)
        if not isinstance(node, nodes.Load | nodes.Store | nodes.Atomic) or getattr(node, "mask", None) is not None:
            raise NotSimulated(f"this {type(node).__name__.lower()} is not simulated in threads")
        if node.memory not in (Memory.GM, Memory.UB, Memory.PRIVATE):
            raise Refusal(f"a thread reaches only GM and UB, not {node.memory.name}")
        if isinstance(node, nodes.Atomic):
            return self._atomic(node)
        dtype, width = shape_of(moved_by(node).type)
        stored = self.values[node.value] if isinstance(node, nodes.Store) else None
        if node.memory is Memory.PRIVATE:
            array, offset = self._in_private(node)
            if array is None:
                return self.values.bind(moved_by(node), _from_core(offset, dtype, width))
            if stored is not None:
                return array.store(self.warp.number, stored, self.mask, width, offset)
            self.values.bind(moved_by(node), array.load(self.warp.number, dtype, width, offset))
        elif stored is not None:
            target = self._spread(node, dtype, width)
            target.store(self.m, stored.to(target.place.dtype), self.mask, self._number_for(node))
        else:
            self.values.bind(moved_by(node), self._spread(node, dtype, width).load(self.m, self.mask).to(dtype))

    def _in_private(self, node: nodes.Load | nodes.Store) -> tuple[ThreadArray | None, Value]:
        """The offset is in bytes: of the first lane, or of each if the threads' or the lanes' differ.

        With no array, it is an address in the core's own private memory.
        """
        (extent, array), (dtype, width) = self.storage.private(node), shape_of(moved_by(node).type)
        run = 1 if node.address.lanes else width
        form = self.values.affine(node.address)
        if form and form.is_uniform and not node.address.lanes:
            offset = form.value(ir.i64) - (extent.start or 0)
        else:
            offset = filled(self.values[node.address], width // run) - (extent.start or 0)
        nbytes = extent.nbytes or 0
        room = nbytes - run * dtype.size
        name = extent.name.replace("{", "{{").replace("}", "}}")
        message = f"{name} has {nbytes // dtype.size} elements in each thread, but the index is {{}}"
        self._require((offset >= 0) & (offset <= room), "out-of-bounds", message, offset >> dtype.size.bit_length() - 1)
        offset = _each_lane(ir.clamp(offset, 0, room), dtype, run) if offset.lanes else offset
        return array, offset if array else offset + (extent.start or 0)

    def _spread(self, node: nodes.Load | nodes.Store | nodes.Atomic, dtype: ir.DType, width: int) -> Spread:
        self.m.locate(node.location)
        pointer = RawPointer(node.memory, ir.u8 if dtype is ir.bool_ else dtype, ir.const(0, ir.i64), node.extent)
        starts = node.address.lanes or 1
        form = self.values.affine(node.address)
        if form and not ((form.offsets - form.offsets.flat[0]) % dtype.size).any():
            first = np.broadcast_to(form.offsets, (WARP, starts))[:, :, None]
            offsets = (first + np.arange(width // starts) * dtype.size).reshape(WARP, -1)
            low = int(offsets.min())
            return Spread(pointer.at(form.base + low).place, offsets - low, pointer.label)
        anywhere = node.memory is Memory.GM and not self.values.has_shared_base(node.address)
        addresses = _each_lane(filled(self.values[node.address], starts), dtype, width // starts)
        return Spread(pointer.place, addresses, pointer.label, anywhere)

    def _atomic(self, node: nodes.Atomic) -> None:
        if node.memory is Memory.PRIVATE:
            raise Refusal("an atomic cannot reach a local variable", "no other thread sees one, so assign to it")
        dtype = shape_of(node.value.type)[0]
        target = self._spread(node, dtype, 1)

        def atomic(offset: Value, value: Value, expected: Value | None) -> Value:
            place = target.place.at(offset)
            self.m.touch(Access(place, Use.ATOMIC, dtype.size, align=dtype.size, name="the atomic's target"))
            self.m.spend(1)
            return ir.atomic(node.op, place.memory, place.address, value, expected)

        operands = target.vector(), *self._arguments((node.value, node.expected))
        self.values.bind(node.result, self._each_thread(atomic, operands, dtype))
        self._spend(node.result)

    def _each_thread(self, function: Callable[..., Any], operands: tuple[Any, ...], result: ir.DType | None) -> Any:
        results = ir.declare(result[WARP]) if result else None
        with ir.loop(WARP) as thread, nullcontext() if self.mask is None else ir.if_(self.mask[thread]):
            value = function(*_mapped(operands, lambda operand: operand[thread] if operand.lanes else operand))
            if results is not None:
                results.set(ir.insert(results.get(), thread, value))
        return None if results is None else results.get()

    def _arguments(self, args: Any) -> Any:
        return _mapped(args, self.values.__getitem__)

    def _call(self, node: nodes.Call) -> None:
        api: Api = node.api
        m, result = self.m, node.result
        api.check(m.chip, node.args, Context.SIMT)
        if api is threads.THREAD_INDEX or api is threads.THREAD_COUNT:
            assert isinstance(result, Value)
            axis = node.args["axis"]
            index = self.warp.index_along(axis) if api is threads.THREAD_INDEX else self.warp.counts[axis]
            if isinstance(index, Affine):
                return self.values.bind(result, index.value(result.dtype), index)
            return self.values.bind(result, index.to(result.dtype))
        if api is threads.LANE_INDEX:
            assert isinstance(result, Value)
            lanes = affine.constants(np.arange(WARP)[:, None])
            return self.values.bind(result, lanes.value(result.dtype), lanes)
        given = self._arguments(tuple(node.args.values()))

        def run(*args: Any, **context: Any) -> Any:
            return api.body(m, **body_arguments(m, api, dict(zip(node.args, args, strict=True))), **context)

        if not api.pure:
            m.locate(node.location)
        if isinstance(api, threads.WarpApi):
            value = run(*given, running=self.mask)
        elif api.pure:
            value = run(*given)
        else:
            value = self._each_thread(run, given, None if result is None else shape_of(result.type)[0])
        if isinstance(result, Var):
            self._fields[result] = {member.name: part for member, part in zip(result.type.fields, value, strict=True)}
        elif result is not None:
            self.values.bind(result, value.to(shape_of(result.type)[0]))
            self._spend(result)


def _from_core(address: Value, dtype: ir.DType, width: int) -> Value:
    if address.lanes or width == 1:
        return ir.load(Memory.PRIVATE, address, dtype[address.lanes] if address.lanes else dtype)
    return ir.shuffle(ir.load(Memory.PRIVATE, address, dtype[width]), list(range(width)) * WARP)


def _each_lane(starts: Value, dtype: ir.DType, run: int) -> Value:
    """The address of every lane, where each of `starts` begins a run of lanes."""
    within = constant(np.tile(np.arange(run) * dtype.size, starts.lanes), ir.i64)
    return repeated(starts, starts.lanes * run) + within


def _mapped(item: Any, function: Callable[[Value], Value]) -> Any:
    """Apply a function to the values in an argument."""
    if isinstance(item, Value):
        return function(item)
    if isinstance(item, RawPointer):
        return item._replace(address=function(item.address))
    return tuple(_mapped(part, function) for part in item) if isinstance(item, tuple) else item
