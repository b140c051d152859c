"""The `Machine` that records are lowered against: it turns their requests into the simulator's IR."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from typing import Any

from jumar import ir
from jumar.chips import Chip, CoreKind, Pipe
from jumar.errors import Kind, Severity
from jumar.ir import Function, Location, Memory, Ref, Value, i64
from jumar.isa.footprint import Access
from jumar.isa.machine import CUBE_CLIENT, Host, Machine, Number, Register, Unit
from jumar.isa.records import Instruction, Refusal
from jumar.sim import events, layout
from jumar.sim.compile import capture, checks, global_memory, strict
from jumar.sim.compile.shadow.flow import PACKET
from jumar.sim.compile.shadow.rewriting import RUNNERS
from jumar.sim.compile.shadow.shortcut import run_quickly
from jumar.sim.layout import CORE
from jumar.sim.messages import Message, to_word, write_values
from jumar.sim.native import addressing, event_buffer, runtime
from jumar.sim.native.routines import Routine
from jumar.sim.run import services
from jumar.sim.run.executable import Mode
from jumar.sim.sites import Site

_EVERY_PIPE_BIT = (1 << len(Pipe)) - 1


@dataclass
class Needs:
    """What a function and its callees use."""

    sites: bool = False
    """Site numbers of this kernel."""
    registers: set[Register] = field(default_factory=set)
    cores: set[CoreKind | None] = field(default_factory=set)
    """Those that run the instructions that it issues."""

    def include(self, callee: Needs) -> None:
        self.sites |= callee.sites
        self.registers |= callee.registers
        self.cores |= callee.cores

    @property
    def only_feeds_the_cube(self) -> bool:
        """Cube instructions are so heavy that the scalar code between them takes no time beside them."""
        return self.cores - {None} == {CoreKind.AIC}


_shared: dict[Hashable, tuple[Function, Needs]] = {}
"""Routines that hold nothing of one kernel, for every kernel of this process. The oldest make room."""
_MAX_SHARED = 1 << 13


class Simulator(Machine):
    def __init__(self, chip: Chip, host: Host, mode: Mode, origin: Location) -> None:
        self.chip, self.host, self.mode = chip, host, mode
        self.is_checking, self.is_timing = mode.checking, mode.timing
        self.is_observed = mode.checking or mode.timing
        self.sites = [Site(origin)]
        self.guards: tuple[Callable[[Machine, Access, Value, Value], None], ...] = ()
        self._site_numbers: dict[Location, int] = {}
        self._private: dict[Hashable, tuple[Function, Needs]] = {}
        self.needs = Needs()
        self._core: Ref | None = None

    @property
    def core(self) -> Ref:
        assert self._core is not None
        return self._core

    @contextmanager
    def function(self, name: str, types: list[ir.ValueType]) -> Iterator[Function]:
        """Build a function whose first parameter is the core."""
        function = Function(name, tuple(Value(type_) for type_ in (i64, *types)), [])
        outer, self._core = self._core, Ref(CORE, function.params[0])
        try:
            with ir.into(function.body):
                yield function
        finally:
            self._core = outer

    def _once(self, key: Hashable, build: Callable[[], Function]) -> Function:
        key = (self.chip, self.host, self.mode, self.guards, key)
        if known := _shared.get(key) or self._private.get(key):
            function, needs = known
        else:
            outer, self.needs = self.needs, Needs()
            try:
                function, needs = build(), self.needs
            finally:
                self.needs = outer
            function.is_hot = not needs.only_feeds_the_cube
            (self._private if needs.sites else _shared)[key] = function, needs
            if len(_shared) > _MAX_SHARED:
                del _shared[next(iter(_shared))]
        self.needs.include(needs)
        return function

    def routine(self, function: Callable[..., Any], /, *args: Any, **named: Any) -> Any:
        routine, values = self._specialise(function, args, named)
        return ir.invoke(routine, ir.address_of(self.core), *values)

    def address_of(self, function: Callable[..., None], *args: Any) -> Value:
        return ir.Symbol(self._specialise(function, args, {})[0]).to(i64)

    def _specialise(self, function: Callable[..., Any], args: Any, named: Any) -> tuple[Function, list[Value]]:
        values: list[Value] = []
        shape = capture.flatten((args, named), values)

        def build() -> Function:
            with self.function(getattr(function, "__name__", "routine"), [value.type for value in values]) as built:
                inner_args, inner_named = capture.rebuild(shape, iter(built.params[1:]))
                result = function(self, *inner_args, **inner_named)
                if result is not None:
                    built.returns = ir.as_value(result).type
                    ir.return_(ir.as_value(result))
            return built

        return self._once((function, shape), build), values

    def issue(self, instruction: Instruction) -> None:
        values: list[Value] = []
        shape = capture.flatten(instruction, values)
        self.needs.cores.add(instruction.core)
        fields = {f"operand{index}": value.type for index, value in enumerate(values)}
        if self.is_checking:
            fields["undefined"] = ir.u64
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
            self.execute(instruction)
            core.pipe = Pipe.S
            ir.return_(ir.as_value(True))
        return function

    def execute(self, instruction: Instruction) -> None:
        if self.is_observed:
            event = self.event(events.Kind.ISSUE)
            event.flags, event.use = instruction.traits, self.core.deferred
        if self.is_timing:
            self.core.cycles = [instruction.cost(self)]
        accesses = list(instruction.footprint(self))
        for access in accesses:
            checks.touch(self, access, in_footprint=True)
        if self.is_checking and any(access.apart for access in accesses):
            strict.check_apart(self, [(access, checks.reach_of(access)) for access in accesses])
        with global_memory.reporting_changes(self, accesses if self.is_checking else ()):
            if self.is_checking and instruction.is_costly:
                run_quickly(lambda: instruction.meaning(self), accesses)
            else:
                instruction.meaning(self)
        if self.is_timing:
            event = self.event(events.Kind.RETIRE)
            event.address, event.host, event.nbytes = (self.core.cycles[unit] * 1000.0 for unit in Unit)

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

    def _tick(self, ticks: int, may_drain: bool) -> None:
        now = self.core.work + ticks
        self.core.work = now
        with ir.if_(now > self.core.deadline, unlikely=True):
            runtime.preempt(self.core, may_drain)

    def poll(self) -> None:
        self._tick(1, may_drain=True)

    def register(self, register: Register) -> Ref:
        offset = layout.registers.offset_of(register)
        self.needs.registers.add(register)
        if register.scope == "block":
            return Ref(register.type, self.core.arena + (layout.BLOCK_REGISTERS + offset))
        owner = self.core if register.scope == "core" else self.core.launch
        return Ref(register.type, ir.address_of(owner.registers) + offset)

    def clear_registers(self) -> None:
        """Zero those of the core's own that the kernel uses."""
        for register in sorted(self.needs.registers, key=layout.registers.offset_of):
            if register.scope == "core":
                ir.fill(Memory.HOST, ir.address_of(self.register(register)), 0, register.type.size)

    def capacity_of(self, memory: Memory) -> int:
        name = layout.name_of(memory)
        if name not in self.chip.memory_bytes:
            raise Refusal(f"{self.chip.name} has no {name} memory")
        return self.chip.memory_bytes[name]

    def touch(self, access: Access) -> None:
        checks.touch(self, access, in_footprint=False)

    def _say(
        self, routine: Routine, when: Value, kind: Kind, severity: Severity, text: str, values: Any, hint: str
    ) -> None:
        with ir.if_(when, unlikely=True):
            codes = write_values(self.core.note, values)
            routine(self.core, Message(kind, severity, text, hint, codes).constant())

    def require(self, condition: Value | bool, kind: Kind, message: str, *values: Any, hint: str = "") -> None:
        self._say(runtime.fault, ~ir.coerce(condition, ir.bool_), kind, "error", message, values, hint)

    def report(
        self, when: Value | bool, kind: Kind, severity: Severity, message: str, *values: Any, hint: str = ""
    ) -> None:
        self._say(runtime.report, ir.coerce(when, ir.bool_), kind, severity, message, values, hint)

    def spend(self, cycles: Value | float, unit: Unit = Unit.COMPUTE) -> None:
        if self.is_timing:
            self.core.cycles[unit] += ir.coerce(cycles, ir.f32)

    def enter(self, site: Site) -> None:
        self.core.site = len(self.sites)
        self.sites.append(site)
        self.needs.sites = True

    def locate(self, location: Location | Value) -> None:
        if isinstance(location, Value):
            self.core.site = location
        elif location in self._site_numbers:
            self.core.site = self._site_numbers[location]
            self.needs.sites = True
        else:
            self._site_numbers[location] = len(self.sites)
            self.enter(Site(location))

    def event(self, kind: events.Kind) -> Ref:
        return Ref(events.EVENT, self.routine(_reserve_event, ir.const(kind, i64)))

    def signal(self, channel: Number, ticket: Number, waiters: Number = 1) -> None:
        if self.is_observed:
            event = self.event(events.Kind.SIGNAL)
            event.address, event.host, event.nbytes = channel, ticket, waiters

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

    def strand(self, number: Number, in_unison: bool = False) -> None:
        if self.is_checking:
            self.event(events.Kind.STRAND).address = number + in_unison * events.IN_UNISON

    def fence(self) -> None:
        if self.is_checking:
            self.event(events.Kind.FENCE)

    def exclusively(self) -> AbstractContextManager[None]:
        return runtime.exclusively(self.core)

    def bytes_after(self, address: Value) -> Value:
        return addressing.bytes_after(self.core, address)

    def has_ended(self, vector_core: Number) -> Value:
        return layout.core_in(self.core.arena, vector_core + 1).state == layout.State.DONE

    def end_core(self) -> None:
        runtime.end(self.core)

    def host_call(self, handler: Callable[..., Any], *values: Value | int) -> Value:
        if len(values) > layout.REQUEST_VALUES:
            raise Refusal(f"this call has {len(values)} values, and the simulator takes {layout.REQUEST_VALUES}")
        for index, value in enumerate(values):
            self.core.request[index] = to_word(ir.as_value(value))
        runtime.call_host(self.core, services.number_of(handler), len(values))
        return self.core.reply


def _pass_over(m: Simulator, pipe: Value) -> None:
    """Every DEFER gets its ISSUE, also that of an instruction which turns out to be another core's."""
    m.core.pipe = pipe
    m.execute(_Nothing())
    m.core.pipe = Pipe.S


class _Nothing(Instruction):
    def meaning(self, m: Machine) -> None:
        pass


def _reserve_event(m: Simulator, kind: Value) -> Value:
    return ir.host_address(event_buffer.reserve(m.core, kind))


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
