"""The `Machine` that records are lowered against: it turns their requests into the simulator's IR."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from jumar import ir
from jumar.chips import CoreKind, Pipe
from jumar.ir import Function, Location, Memory, Ref, Value, i64
from jumar.isa.footprint import Access, Place
from jumar.isa.machine import CUBE_CLIENT, Machine, Number, Register, Unit
from jumar.isa.records import Instruction, Refusal, Trait
from jumar.sim import events, handlers, layout
from jumar.sim.compile import capture, checks, global_memory, strict
from jumar.sim.compile.emitter import Emitter
from jumar.sim.compile.reach import reach_of
from jumar.sim.compile.shadow.flow import PACKET, shadow_fields
from jumar.sim.compile.shadow.rewriting import RUNNERS
from jumar.sim.compile.shadow.shortcut import run_meaning
from jumar.sim.messages import Message, to_word, write_values
from jumar.sim.native import addressing, host, memory_locks, own_bytes, runtime, sharing

_EVERY_PIPE_BIT = (1 << len(Pipe)) - 1
_RESTARTS = len(Unit)
"""Where a core's `cycles` counts the restarts of a vector function's units."""


class Simulator(Emitter):
    _spent: tuple[Ref, dict[ir.Location, list[ir.Var]]] | None = None
    """While a timed vector function is lowered: the core in its routine, and the cycles of each of its lines."""

    def issue(self, instruction: Instruction) -> None:
        values: list[Value] = []
        shape = capture.flatten(instruction, values)
        self.needs.cores.add(instruction.core)
        fields: dict[str, ir.Type] = {f"operand{index}": value.type for index, value in enumerate(values)}
        if self.is_checking:
            fields |= shadow_fields(values, is_exact=instruction.runs_user_code)
        packet = ir.struct(PACKET, **fields, padding=ir.ArrayType(i64, 0))
        run = self._once(shape, lambda: self._runner(type(instruction).__name__, shape, packet))
        if self.is_checking:
            RUNNERS[run] = instruction.runs_user_code
        core, operands = ir.address_of(self.core), ir.address_of(ir.declare(packet, values))
        with ir.scope() as done:
            with ir.if_(self.core.stalled == 0):
                with ir.if_(ir.invoke(run, core, operands)):
                    ir.leave(done)
            pipe = ir.coerce(instruction.pipe, i64)
            queued = runtime.issue(self.core, pipe, ir.Symbol(run), operands, packet.size // 8)
            if self.is_observed:
                with ir.if_(queued):
                    self.event(events.Kind.DEFER).pipe = pipe

    def _runner(self, name: str, shape: Hashable, packet: ir.StructType) -> Function:
        """The routine of an instruction. It returns false, having done nothing, while the instruction has to wait."""
        with self.function(name, [i64]) as function:
            function.returns, core, operands = ir.bool_, self.core, Ref(packet, function.params[1])
            instruction = capture.rebuild(shape, (operands.part(member.name).get() for member in packet.fields))
            self._skip_on_other_core(instruction)
            if self.is_checking and instruction.meets_other_blocks:
                sharing.ask(core, sharing.TO_MEET)
            ready = instruction.ready(self)
            if ready is not None:
                with ir.if_(~ready, unlikely=True):
                    note, (template, *values) = core.waits[instruction.pipe], instruction.waiting_for(self)
                    note.message = Message(
                        instruction.stall_kind, "error", template, codes=write_values(note, values)
                    ).constant()
                    note.site = core.site
                    ir.return_(ir.as_value(False))
            core.pipe = instruction.pipe
            self._tick(runtime.INSTRUCTION_TICKS, may_drain=False)
            self.execute(instruction, operands.undefined == 0 if self.is_checking else True)
            core.pipe = Pipe.S
            ir.return_(ir.as_value(True))
        return function

    def execute(self, instruction: Instruction, has_defined_operands: Value | bool = True) -> None:
        if self.is_observed:
            event = self.event(events.Kind.ISSUE)
            event.flags, event.use = instruction.traits, self.core.deferred
        if self.is_timing:
            self.core.cycles = [instruction.cost(self)]
        accesses = list(instruction.footprint(self))
        for access in accesses:
            checks.touch(self, access, in_footprint=True)
        if self.is_checking and any(access.apart for access in accesses):
            strict.check_apart(self, [(access, reach_of(access)) for access in accesses])
        with global_memory.reporting_changes(self, accesses if self.is_checking else ()), self._by_line(instruction):
            if self.is_checking:
                with self._logging(instruction):
                    run_meaning(self, instruction, accesses, ir.as_value(has_defined_operands))
            else:
                instruction.meaning(self)
        if self.is_timing:
            event = self.event(events.Kind.RETIRE)
            event.address, event.host, event.nbytes = (self.core.cycles[unit] * 1000.0 for unit in Unit)
            if instruction.runs_user_code:
                event.counts[0] = self.core.cycles[_RESTARTS]

    @contextmanager
    def _logging(self, instruction: Instruction) -> Iterator[None]:
        """Round a checked meaning, so that a register function's accesses may wait for their events."""
        if not (instruction.runs_user_code and instruction.traits & Trait.LATE_STORES):
            yield
            return
        self.logging_core = self.core
        try:
            yield
        finally:
            self.logging_core = None
        own_bytes.end_function(self.core)

    @contextmanager
    def _by_line(self, instruction: Instruction) -> Iterator[None]:
        """Round the meaning of a timed vector function, so that the first block reports what each line spends."""
        if not (self.is_timing and instruction.runs_user_code):
            yield
            return
        spent: dict[ir.Location, list[ir.Var]] = {}
        self._spent = self.core, spent
        try:
            with ir.into([]) as body:
                yield
        finally:
            self._spent = None
        ir.current_block().extend([*(ir.nodes.Declare(total) for line in spent.values() for total in line), *body])
        with ir.if_(self.core.block == 0):
            for location, (cycles, restarts) in spent.items():
                self.locate(location)
                event = self.event(events.Kind.SPENT)
                event.address, event.counts[0] = cycles.get() * 1000.0, restarts.get()

    def _skip_on_other_core(self, instruction: Instruction) -> None:
        kind, core = instruction.core, self.core
        if kind is None or self.chip.has_unified_cores:
            return
        elsewhere = core.kind != kind
        if kind is CoreKind.AIC and instruction.pipe is Pipe.MTE2:
            elsewhere &= ~self.register(CUBE_CLIENT).get()
        with ir.if_(elsewhere, unlikely=True):
            wanted = "cube" if kind is CoreKind.AIC else "vector"
            self.require(
                (core.cube_cores if kind is CoreKind.AIC else core.vector_cores) > 0,
                "invalid-argument",
                f"this call runs on a {wanted} core, but the kernel's type starts none",
                hint="give the kernel a kernel_type that has one, or leave the option out",
            )
            if self.is_observed:
                with ir.if_(core.deferred != 0):
                    self.routine(_pass_over, ir.coerce(instruction.pipe, i64))
            ir.return_(ir.as_value(True))

    def _tick(self, ticks: int, may_drain: bool, loop: Location | None = None) -> None:
        now = self.core.work + ticks
        self.core.work = now
        with ir.if_(now > self.core.deadline, unlikely=True):
            if loop is not None:
                self.locate(loop)
            runtime.preempt(self.core, may_drain)

    def poll(self, loop: Location | None = None) -> None:
        self._tick(1, may_drain=True, loop=loop)

    def register(self, register: Register) -> Ref:
        offset = layout.registers.offset_of(register)
        self.needs.registers.add(register)
        if register.scope == "block":
            return Ref(register.type, self.core.arena + offset)
        return Ref(register.type, ir.host_address(self.core if register.scope == "core" else self.core.launch) + offset)

    def clear_registers(self) -> None:
        """Zero those of the core's own that the kernel uses."""
        for register in sorted(self.needs.registers, key=lambda register: register.name):
            if register.scope == "core":
                ir.fill(Memory.HOST, ir.address_of(self.register(register)), 0, register.type.size)

    def touch(self, access: Access) -> None:
        checks.touch(self, access, in_footprint=False)

    def spend(self, cycles: Value | float, unit: Unit = Unit.COMPUTE) -> None:
        self._count(unit, cycles)

    def restart_units(self) -> None:
        self._count(_RESTARTS, 1)

    def _count(self, counter: int, amount: Value | float) -> None:
        if self.is_timing:
            self.core.cycles[counter] += ir.coerce(amount, ir.f32)
            if self._spent is not None and self._spent[0] is self.core:
                cycles, restarts = self._spent[1].setdefault(ir.current_location(), [ir.Var(ir.f32), ir.Var(ir.f32)])
                total = restarts if counter == _RESTARTS else cycles
                total.set(total.get() + ir.coerce(amount, ir.f32))

    def signal(self, channel: Number, ticket: Number | Callable[[], Value], waiters: Number = 1) -> None:
        event = self.event(events.Kind.SIGNAL) if self.is_observed else None
        number = ticket() if callable(ticket) else ticket
        if event is not None:
            event.address, event.host, event.nbytes = channel, number, waiters

    def acquire(self, channel: Number, ticket: Number) -> None:
        if self.is_observed:
            event = self.event(events.Kind.ACQUIRE)
            event.address, event.host = channel, ticket

    def settle(self, *pipes: Pipe) -> None:
        bits = sum(1 << pipe for pipe in pipes) or _EVERY_PIPE_BIT
        with ir.if_((self.core.stalled & bits) != 0, unlikely=True):
            runtime.settle(self.core, bits)

    def barrier(self, pipe: Pipe | None) -> None:
        if pipe is None:
            self.settle()
        if self.is_observed:
            self.issue(_Barrier(pipe))

    def enter_warp(self, number: Number, in_unison: bool = False) -> None:
        if self.is_checking:
            self.event(events.Kind.WARP).address = number + in_unison * events.IN_UNISON

    def fence(self) -> None:
        if self.is_checking:
            self.event(events.Kind.FENCE).address = 0

    def order_loads(self) -> None:
        if self.is_checking and not self.is_timing:
            own_bytes.barrier(self.core)
        else:
            self.fence()

    def release(self) -> None:
        if self.is_checking:
            self.event(events.Kind.FENCE).address = events.RELEASE

    def prefetch(self, place: Place, nbytes: Number) -> None:
        start = addressing.span_of(self.core, place.memory, place.address, shadow=False, writing=False).host
        with ir.loop(start & -host.LINE_BYTES, start + nbytes, host.LINE_BYTES) as line:
            host.prefetch(line, is_far=True)

    @contextmanager
    def exclusively(self, address: Value, nbytes: Value) -> Iterator[None]:
        span = addressing.span_of(self.core, Memory.GM, address, shadow=False, writing=True)
        memory_locks.take(self.core, span.host, nbytes)
        yield
        memory_locks.release(self.core)

    def bytes_after(self, address: Value) -> Value:
        return addressing.bytes_after(self.core, address)

    def has_ended(self, vector_core: Number) -> Value:
        return layout.core_in(self.core.arena, vector_core + 1).state == layout.State.DONE

    def work_of(self, core: int) -> Value:
        return layout.core_in(self.core.arena, core).work

    def end_core(self) -> None:
        runtime.end(self.core)

    def host_call(self, handler: Callable[..., Any], *values: Value | int) -> Value:
        if len(values) > layout.REQUEST_VALUES:
            raise Refusal(f"this call has {len(values)} values, and the simulator takes {layout.REQUEST_VALUES}")
        for index, value in enumerate(values):
            self.core.request[index] = to_word(ir.as_value(value))
        runtime.call_host(self.core, handlers.number_of(handler), len(values))
        return self.core.reply


def _pass_over(m: Simulator, pipe: Value) -> None:
    """Every DEFER gets its ISSUE, also that of an instruction which turns out to be another core's."""
    m.core.pipe = pipe
    m.execute(_Nothing())
    m.core.pipe = Pipe.S


class _Nothing(Instruction):
    pipe = Pipe.S

    def meaning(self, m: Machine) -> None:
        pass


@dataclass(frozen=True, eq=False)
class _Barrier(Instruction):
    """Instructions of one pipe run in order here anyway, so only the observers see it."""

    of: Pipe | None

    @property
    def pipe(self) -> Pipe:
        return Pipe.S if self.of is None else self.of

    @property
    def core(self) -> None:
        return None

    def meaning(self, m: Machine) -> None:
        assert isinstance(m, Simulator)
        m.event(events.Kind.BARRIER).address = events.ALL_PIPES if self.of is None else self.of
