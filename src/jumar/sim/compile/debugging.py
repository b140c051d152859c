"""Builds the debugger's compilation of a kernel: each statement keeps the user's variables, and may halt its core."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import cast

from jumar import ir
from jumar.ir import ArrayType, Memory, Ref, StructType, Value, i64, nodes
from jumar.ir.marks import leaves_of
from jumar.ir.usage import Symbol, result_of, symbols_in
from jumar.isa.footprint import Access, Use
from jumar.isa.machine import Instruction, Machine
from jumar.isa.operands import Static
from jumar.isa.records import Api, Context
from jumar.isa.simt import threads
from jumar.isa.simt.lanes import WARP, Mask, filled
from jumar.sim.compile.probes import ANYTHING, Probe, each_run, resident_number
from jumar.sim.layout import State
from jumar.sim.native import addressing, runtime
from jumar.sim.stops import CONTROL, PROGRESS, Halt, Slot, Statement, Table

_MOST_ELEMENTS = 64
"""Of an array that a vector function keeps."""


def with_statements(kernel: ir.Kernel) -> ir.Kernel:
    """Its option `statements` is their `Table`."""
    marked = (kernel.marked and kernel.marked()) or _marked_by_line(kernel)
    keeper = _Keeper(marked.params)
    body = keeper.block(marked.body)
    with ir.into(body), ir.at(kernel.location):
        _END()
    table = Table(keeper.statements, keeper.size + -keeper.size % 64)
    with ir.into([]) as prologue, ir.at(kernel.location):
        _START(table.value_bytes)
    options = {**kernel.options, "statements": table}
    return replace(marked, body=prologue + body, kernel_type=kernel.kernel_type, options=options)


def _marked_by_line(kernel: ir.Kernel) -> ir.Kernel:
    """For a kernel whose front end gives no marks. Only its parameters have names."""
    names = {param.name if isinstance(param, Value) else param.label: param for param in kernel.params}
    last = [kernel.location]

    def visit(node: ir.Node) -> None:
        if isinstance(node, nodes.Call | nodes.Store) and node.location.file and node.location != last[0]:
            last[0] = ir.emit(nodes.Mark(names)).location
        elif isinstance(node, nodes.For | nodes.While):
            last[0] = kernel.location
        ir.keep(node, visit)

    return replace(kernel, body=ir.rewrite(kernel.body, visit))


class _Keeper:
    """In scalar code, a value or a variable's address is kept once. A vector function keeps all at each statement."""

    def __init__(self, params: Sequence[Symbol]) -> None:
        self.statements: list[Statement] = []
        self.size = 0
        self._visible: set[Symbol] = set(params)
        self._slots: dict[Value | Ref, Slot] = {}
        self._kept: set[Value | Ref] = set()
        """On every path to here."""
        self._function: nodes.VectorFunction | None = None
        self._outside: set[Symbol] = set()
        self._function_start = 0
        self._marks: dict[ir.Location | None, nodes.Mark] = {}
        """The last of each call of a function, by where that was called."""
        self._depth = 0

    def block(self, block: ir.Block, *also: Symbol) -> ir.Block:
        visible, kept, marks = set(self._visible), set(self._kept), dict(self._marks)
        self._visible.update(also)
        body = ir.rewrite(block, self._visit)
        self._visible, self._kept, self._marks = visible, kept, marks
        return body

    def _visit(self, node: ir.Node) -> None:
        if isinstance(node, nodes.Call | nodes.Load | nodes.Store):
            mark = self._marks.get(node.location.caller)
            if mark is not None and _depth_of(mark) < self._depth:
                self._mark(mark, is_resumed=True)
        match node:
            case nodes.Mark():
                return self._mark(node)
            case nodes.Return() if self._function is None:
                _END()
            case nodes.If():
                node = replace(node, then=self.block(node.then), otherwise=self.block(node.otherwise))
            case nodes.For():
                node = replace(node, body=self.block(node.body, node.index))
            case nodes.While():
                tested = (result for each in node.test if (result := result_of(each)) is not None)
                node = replace(node, test=self.block(node.test), body=self.block(node.body, *tested))
            case nodes.Scope():
                node = replace(node, body=self.block(node.body))
            case nodes.VectorFunction():
                self._function, self._outside, self._function_start = node, set(self._visible), self.size
                node, self._function = replace(node, body=self.block(node.body)), None
            case _ if (result := result_of(node)) is not None:
                self._visible.add(result)
        ir.current_block().append(node)

    def _mark(self, mark: nodes.Mark, is_resumed: bool = False) -> None:
        self._marks[mark.location.caller], self._depth = mark, _depth_of(mark)
        statement = Statement(len(self.statements), mark, {}, self._depth, self._function is not None, is_resumed)
        self.statements.append(statement)
        leaves = [leaf for leaf in leaves_of(mark.variables) if self._visible.issuperset(symbols_in(leaf))]
        kept = list((self._in_function if self._function else self._in_scalar_code)(statement, leaves))
        _BEGIN(statement, tuple(slot for slot, _ in kept), tuple(thing for _, thing in kept))

    def _in_scalar_code(self, statement: Statement, leaves: list[Value | Ref]) -> Iterator[tuple[Slot, Value | Ref]]:
        for leaf in leaves:
            if leaf not in self._slots:
                self._slots[leaf] = slot = Slot(self.size, leaf.type, is_address=isinstance(leaf, Ref))
                self.size += _size_of(slot)
            statement.slots[leaf] = self._slots[leaf]
            if leaf not in self._kept:
                self._kept.add(leaf)
                yield self._slots[leaf], leaf

    def _in_function(self, statement: Statement, leaves: list[Value | Ref]) -> Iterator[tuple[Slot, Value | Ref]]:
        assert self._function is not None
        offset = self._function_start
        for leaf in leaves:
            is_outside = self._outside.issuperset(symbols_in(leaf))
            if isinstance(leaf, Ref) and isinstance(leaf.type, ArrayType | StructType):
                if is_outside and leaf in self._kept:
                    statement.slots[leaf] = self._slots[leaf]
                if is_outside or not _is_short_array(leaf.type):
                    continue
                values = [leaf[index] for index in range(cast(ArrayType, leaf.type).length)]
            else:
                values = [leaf.get() if isinstance(leaf, Ref) else leaf]
            slots = []
            for value in values:
                slots.append(Slot(offset, value.type, is_per_thread=bool(self._function.threads) and not is_outside))
                offset += _size_of(slots[-1])
            statement.slots[leaf] = slots if isinstance(leaf.type, ArrayType) else slots[0]
            yield from zip(slots, values, strict=True)
        self.size = max(self.size, offset)


def _depth_of(mark: nodes.Mark) -> int:
    depth, location = 1, mark.location
    while location.caller is not None:
        depth, location = depth + 1, location.caller
    return depth


def _is_short_array(type_: ir.Type) -> bool:
    return isinstance(type_, ArrayType) and type_.length <= _MOST_ELEMENTS and isinstance(type_.element, ir.ValueType)


def _size_of(slot: Slot) -> int:
    if slot.is_address:
        return 8
    nbytes = slot.type.dtype.size * slot.type.lanes if isinstance(slot.type, ir.VectorType) else slot.type.size
    nbytes *= WARP if slot.is_per_thread else 1
    return nbytes + -nbytes % 8


def _start(m: Machine, value_bytes: int) -> None:
    m.register(PROGRESS).values = m.register(CONTROL).values + resident_number(m) * value_bytes


def _begin(
    m: Machine, statement: Statement, slots: tuple[Slot, ...], things: tuple[Value | Ref, ...], running: Mask = None
) -> None:
    if statement.is_in_function:
        m.routine(_halt_after_write)
    start = m.register(PROGRESS).values
    for slot, thing in zip(slots, things, strict=True):
        value = ir.host_address(thing) if isinstance(thing, Ref) else thing
        if isinstance(value.type, ir.Pointer) or value.dtype is ir.bool_:
            value = value.to(ir.u64 if isinstance(value.type, ir.Pointer) else ir.u8)
        if slot.is_per_thread:
            value = filled(value, getattr(slot.type, "lanes", 1))
        ir.pointee(value.type, start + slot.offset).set(value)
    number, depth = ir.const(statement.number, i64), ir.const(i64.max if statement.is_resumed else statement.depth, i64)
    m.routine(_arrive, int(statement.is_in_function), number, depth, threads.BALLOT.body(m, running).to(i64))


def _arrive(m: Machine, level: int, number: Value, depth: Value, running: Value) -> None:
    progress = m.register(PROGRESS)
    progress.levels[level].statement, progress.levels[level].threads = number + 1, running
    is_armed = ir.pointee(ir.u8, m.register(CONTROL).armed + number).get() != 0
    with ir.if_(is_armed | (depth <= progress.step_depth), unlikely=True):
        _halt(m, level, Halt.AT_STATEMENT)


def _halt(m: Machine, level: int, why: Halt) -> None:
    """Until the debugger clears it. While the scalar unit is halted, the other pipes go on."""
    state = m.register(PROGRESS).levels[level]
    state.halt = why
    m.core.attempts += 1
    if why is Halt.AFTER_WRITE:
        runtime.suspend(m.core, State.REPORTING)  # ends the slice before another core can write there too
    with ir.while_(lambda: state.halt != Halt.NONE):
        if not level:
            runtime.drain(m.core)
        runtime.suspend(m.core, State.WAITING)
    m.core.attempts += 1


def _halt_after_write(m: Machine) -> None:
    progress = m.register(PROGRESS)
    with ir.if_(progress.written != 0, unlikely=True):
        _halt(m, 1, Halt.AFTER_WRITE)
        progress.written = 0


_START = Api("start", None, {"value_bytes": Static(int)}, _start, inline=True)
_END = Api("end", None, {}, lambda m: m.end_core(), inline=True)
"""A kernel ends from inside, so that its variables are still there if its pipes then deadlock."""
_BEGIN = threads.WarpApi(
    "a statement",
    None,
    {"statement": Static(Statement), "slots": Static(tuple), "things": ANYTHING},
    _begin,
    inline=True,
    runs_in=Context.ANY,
)


def _note_write(m: Machine, access: Access) -> None:
    control, progress, size = m.register(CONTROL), m.register(PROGRESS), access.place.dtype.size
    with ir.loop(control.watched_count) as index, each_run(access) as (address, run):
        start = addressing.span_of(m.core, Memory.GM, address, shadow=False, writing=True).host
        low, high = (control.watched[index][side] - start for side in (0, 1))
        is_written = (low < access.nbytes) & (high > 0)
        if access.mask is not None:
            bit = (run * access.nbytes + ir.maximum(low, 0)) // size
            is_written &= (ir.select(bit < 64, *access.mask).to(ir.u64) >> bit.to(ir.u64) & 1) != 0
        with ir.if_(is_written):
            progress.written, progress.written_at = progress.written | ir.const(1, i64) << index, m.core.site


class Watchpoints(Probe):
    """Halts a core once it has written a watched range of global memory."""

    def touch(self, m: Machine, access: Access) -> None:
        if access.place.memory is Memory.GM and access.use & Use.WRITE:
            m.routine(_note_write, access)

    @contextmanager
    def executing(self, m: Machine, instruction: Instruction) -> Iterator[None]:
        yield
        m.routine(_halt_after_write)
        if instruction.runs_user_code:
            m.register(PROGRESS).levels[1].statement = 0
