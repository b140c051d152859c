"""The code of `check --numerics`. It looks at every result, and stops to show Python those that need following."""

from __future__ import annotations

import operator
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import reduce
from typing import Any

from jumar import ir
from jumar.chips import Pipe
from jumar.ir import DType, Memory, Ref, Value, i64, nodes
from jumar.isa.footprint import Access, Use
from jumar.isa.machine import Instruction, Machine, Trait
from jumar.isa.operands import Static
from jumar.isa.records import Context
from jumar.isa.simd.builtins.table import Predicate
from jumar.isa.simt import threads
from jumar.isa.simt.lanes import Mask, repeated
from jumar.sim import events
from jumar.sim.compile import capture
from jumar.sim.compile.probes import ANYTHING, Probe, each_run, resident_number
from jumar.sim.compile.reach import reach_of
from jumar.sim.compile.wraps import with_wrap_checks
from jumar.sim.layout import WINDOWS, State
from jumar.sim.native import runtime
from jumar.sim.operations import (
    CONTROL,
    DTYPES,
    FOLLOWING,
    MAX_ACCESSES,
    MAX_SCALARS,
    OVERWRITTEN,
    SHOWN,
    VALUE_BYTES,
    Following,
    Operation,
    Request,
    narrows,
    range_of,
)

_ARITHMETIC = ("add", "sub", "mul", "div", "rem", "fma", "sqrt", "convert")
_ACCUMULATING = ("vmula", "vmadd", "vaxpy")
"""Other register instructions read their destination only to merge into it."""
_MOVERS = (Pipe.MTE1, Pipe.MTE2, Pipe.MTE3)
_SCANNED = 16
"""The elements in one step of a scan."""


def with_operations(kernel: ir.Kernel) -> ir.Kernel:
    """After each operation on values comes a call that looks at it. The option `operations` lists them."""
    operations: list[Operation] = []
    function: list[nodes.VectorFunction] = []

    def visit(node: ir.Node) -> None:
        if isinstance(node, nodes.VectorFunction):
            function.append(node)
            ir.keep(node, visit)
            function.pop()
        elif (described := _described(node, bool(function))) is None:
            ir.keep(node, visit)
        else:
            name, operands, result, has_accesses = described
            in_threads = bool(function and function[0].threads)
            operation = Operation(
                len(operations),
                name,
                getattr(node, "title", ""),
                tuple(operands),
                result is not None,
                has_accesses,
                in_threads,
            )
            operations.append(operation)
            if has_accesses:
                _OPEN()
            ir.current_block().append(node)
            _LOOK(operation, (*operands.values(), *([] if result is None else [result])))

    body = ir.rewrite(with_wrap_checks(kernel.body), visit)
    return replace(kernel, body=body, options={**kernel.options, "operations": operations})


def _is_number(value: Any) -> bool:
    return isinstance(value, Value) and not isinstance(value.type, ir.Pointer) and value.dtype is not ir.bool_


def _is_float(value: Any) -> bool:
    return _is_number(value) and bool(value.dtype.is_float)


def _described(node: ir.Node, in_function: bool) -> tuple[str, dict[str, Value], Value | None, bool] | None:
    """The name of an operation, its operands, its result, and whether it reaches memory."""
    match node:
        case nodes.Compute() if node.op in _ARITHMETIC and _is_float(node.args[0]) and _is_number(node.result):
            return node.op, dict(zip("abc", node.args, strict=False)), node.result, False
        case nodes.Load() if node.memory is not Memory.PRIVATE and _is_float(node.result):
            return "a load", {}, node.result, True
        case nodes.Store() | nodes.Atomic() if node.memory is not Memory.PRIVATE and _is_number(node.value):
            return "a store", {"value": node.value}, None, True
        case nodes.Call() if isinstance(target := node.args.get("target"), DType) and target.bits < 8:
            return None  # The bytes that hold its results are not their values.
        case nodes.Call() if in_function or node.api.pipe is Pipe.S:
            operands = {name: arg for name, arg in node.args.items() if _is_data(node, name, arg)}
            result = node.result if isinstance(node.result, Value) and _is_number(node.result) else None
            if result is not None and not (_is_float(result) or (result.lanes and not _makes_mask(node)) or operands):
                return None
            reaches = not node.api.pure and any(
                isinstance(arg, Ref | tuple) and arg != () for arg in node.args.values()
            )
            if (
                (result is not None or (operands and reaches))
                and len(operands) <= MAX_SCALARS
                and not _makes_mask(node)
            ):
                return node.api.name, operands, result, reaches
    return None


def _is_data(call: nodes.Call, name: str, arg: Any) -> bool:
    if not _is_number(arg) or isinstance(call.api.operands[name], Predicate):
        return False
    if name == "dst" and call.args.get("mode") != "MODE_MERGING" and call.api.name not in _ACCUMULATING:
        return False
    return not isinstance(arg, ir.Const) if arg.lanes else arg.dtype.is_float or name == "value"


def _makes_mask(call: nodes.Call) -> bool:
    return call.api.runs_in is Context.SIMD and call.api.name.startswith(("p", "vcmp", "movp", "movvp"))


def _shown(m: Machine) -> Ref:
    shown: Ref = ir.pointee(SHOWN, m.register(CONTROL).shown + resident_number(m) * SHOWN.size)
    return shown


def _accesses(m: Machine) -> Ref:
    accesses: Ref = _shown(m).accesses[(m.core.pipe != Pipe.S).to(i64)]
    return accesses


def _open(m: Machine) -> None:
    _accesses(m).count = 0


def _show(m: Machine, request: Value, *values: Value) -> None:
    """The core is the first to go on afterwards, so the cores take the same turns as without this."""
    shown, offset = _shown(m), 0
    for index, value in enumerate(values):
        assert offset + value.type.size <= VALUE_BYTES
        shown.values[index] = DTYPES.index(value.dtype), value.lanes or 1, offset
        ir.pointee(value.type, ir.host_address(shown.data) + offset).set(value)
        offset += value.type.size + -value.type.size % 8
    shown.value_count, shown.request = len(values), request
    m.register(CONTROL).caller = resident_number(m) + 1
    runtime.suspend(m.core, State.REPORTING)


def _can_compute(dtype: DType) -> bool:
    return range_of(dtype) is not None and (dtype.bits >= 16 or dtype.is_integer)


def _outside(value: Value, limits: DType) -> Value:
    """Which lanes are NaN, or beyond the range of `limits`."""
    low, high = range_of(limits) or (0.0, 0.0)
    number = value.to(ir.f64 if value.dtype.bits == 64 else ir.f32)
    return ~((number >= low) & (number <= high))


def _any(lanes: Value) -> Value:
    return ir.reduce("or", lanes) if lanes.lanes else lanes


def _may_start(operands: Sequence[Value], result: Value, running: Mask) -> Value:
    """Python decides. An operand with other lanes than the result's is taken to be finite."""
    starts, lanes = ir.as_value(False), result.lanes
    computable = [each for each in operands if _can_compute(each.dtype)]
    if computable and _is_float(result) and _can_compute(result.dtype):
        peers = [each for each in computable if each.dtype.is_float and each.lanes in (0, lanes)]
        had_nan = reduce(operator.or_, (each != each for each in peers), starts)
        had_neither = ~reduce(operator.or_, (_outside(each, each.dtype) for each in peers), starts)
        made = (result != result) & ~had_nan | _outside(result, result.dtype) & had_neither
        starts = _any(made if running is None or not lanes else made & repeated(running, lanes))
    for each in computable:
        if narrows(each.dtype, result.dtype) and (each.lanes or not lanes):
            starts |= _any(_outside(each, result.dtype))
    return starts


def _look_at(m: Machine, request: Value, has_result: bool, has_accesses: bool, values: Any, running: Mask) -> None:
    operands, result = (values[:-1], values[-1]) if has_result else (values, None)
    following = m.register(FOLLOWING).which
    is_carried = ir.as_value(has_accesses)
    if result is not None and _is_float(result) and _can_compute(result.dtype):
        is_carried = _any(_outside(result, result.dtype))
    is_shown = (following == Following.ALL) | (following == Following.NOT_FINITE) & is_carried
    if result is not None and not has_accesses:
        is_shown |= _may_start(operands, result, running)
    with ir.if_(is_shown & (m.register(CONTROL).is_done == 0), unlikely=True):
        _show(m, request, *values)


def _look(m: Machine, operation: Operation, values: tuple[Value, ...], running: Mask = None) -> None:
    request = ir.const(Request.VALUES + operation.number, i64)
    m.routine(_look_at, request, operation.has_result, operation.has_accesses, values, running)


_ANYWHERE: dict[str, Any] = {"inline": True, "runs_in": Context.ANY}
_OPEN = threads.WarpApi("an operation", None, {}, lambda m, running=None: m.routine(_open), **_ANYWHERE)
_LOOK = threads.WarpApi("an operation", None, {"operation": Static(Operation), "values": ANYTHING}, _look, **_ANYWHERE)


def _note(m: Machine, access: Access) -> None:
    place, reach, accesses = access.place, reach_of(access), _accesses(m)
    with ir.if_(reach.present):
        item = accesses.items[ir.minimum(accesses.count, MAX_ACCESSES - 1)]
        accesses.count += 1
        item.memory, item.dtype, item.use = place.memory, DTYPES.index(place.dtype), access.use
        item.address, item.nbytes, item.name = place.address, access.nbytes, ir.Symbol(access.name.encode() + b"\0")
        for index, (count, stride) in enumerate(((1, 0),) * (events.DIMS - len(access.dims)) + access.dims):
            item.counts[index], item.strides[index] = count, stride
        item.has_mask = access.mask is not None
        for index, word in enumerate(access.mask or ()):
            item.mask[index] = word
        if access.use & Use.READ and place.memory in OVERWRITTEN:
            low, high = (ir.clamp(place.address + each, 0, WINDOWS[place.memory].size) for each in reach[1:])
            copy = ir.host_address(_shown(m).before[OVERWRITTEN.index(place.memory)])
            ir.copy(Memory.HOST, copy + low, place.memory, low, high - low)


def _holds_outside(m: Machine, access: Access, limits: DType) -> Value:
    """Masked elements count too. The access has passed its check."""
    dtype, found = access.place.dtype, ir.variable(False)
    step = _SCANNED * dtype.size
    with each_run(access) as (address, _), ir.loop(0, access.nbytes, step) as offset:
        lanes = ir.load(access.place.memory, address + offset, dtype[_SCANNED])
        inside = ir.iota(ir.i32, _SCANNED) * dtype.size < ir.minimum(access.nbytes - offset, step).to(ir.i32)
        found.set(found.get() | ir.reduce("or", _outside(lanes, limits) & inside))
    return found.get()


class Instructions(Probe):
    def touch(self, m: Machine, access: Access) -> None:
        if access.place.memory not in (Memory.SCRATCH, Memory.HOST):
            m.routine(_note, access)

    @contextmanager
    def executing(self, m: Machine, instruction: Instruction) -> Iterator[None]:
        """The scalar unit's accesses and those in a vector function belong to operations on values."""
        pipe = instruction.pipe
        if instruction.runs_user_code or not isinstance(pipe, Pipe) or pipe is Pipe.S:
            yield
            return
        m.routine(_open)
        yield
        footprint = [
            each for each in instruction.footprint(m) if each.place.memory not in (Memory.SCRATCH, Memory.HOST)
        ]
        writes = [each for each in footprint if each.use & Use.WRITE]
        is_move, following = pipe in _MOVERS, m.register(FOLLOWING).which
        computes = not is_move and any(_can_compute(each.place.dtype) and each.place.dtype.is_float for each in writes)
        is_shown = following >= (Following.ALL if computes else Following.NOT_FINITE)
        for written in () if is_move else writes:
            dtype = written.place.dtype
            if dtype.is_float and _can_compute(dtype):
                is_shown |= m.routine(_holds_outside, written, dtype)
            for read in footprint:
                # A cast in place has overwritten its operand, so it is always shown.
                if read.use is Use.READ and _can_compute(read.place.dtype) and narrows(read.place.dtype, dtype):
                    is_shown |= m.routine(_holds_outside, read, dtype) | (read.place.address == written.place.address)
        parts: list[Value] = []
        capture.flatten(instruction, parts)
        scalars = [part for part in parts if _is_float(part) and not part.lanes][:MAX_SCALARS]
        kind = Request.LANEWISE if instruction.traits & Trait.ELEMENTWISE else Request.INSTRUCTION
        with ir.if_(is_shown & (_accesses(m).count > 0) & (m.register(CONTROL).is_done == 0), unlikely=True):
            m.routine(_show, ir.const(Request.MOVE if is_move else kind, i64), *scalars)
