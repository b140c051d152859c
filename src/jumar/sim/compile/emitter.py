"""The part of the simulator's `Machine` that checks and passes build on: functions, sites, findings and events."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from jumar import ir
from jumar.chips import Chip, CoreKind
from jumar.errors import Kind, Severity
from jumar.ir import Function, Location, Memory, Ref, Value, i64
from jumar.isa.footprint import Access
from jumar.isa.machine import Host, Machine, Register
from jumar.isa.records import Refusal
from jumar.sim import events, layout
from jumar.sim.compile import capture
from jumar.sim.executable import Mode
from jumar.sim.layout import CORE
from jumar.sim.messages import Message, write_values
from jumar.sim.native import access_log, event_buffer, own_bytes, runtime
from jumar.sim.native.routines import Routine
from jumar.sim.sites import Site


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


class Emitter(Machine):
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
        self.statement_numbers = itertools.count()
        """Tell apart the accesses of the function that is being built."""
        self.logging_core: Ref | None = None
        """While a register function is lowered for the sanitizer: the core in its own routine."""

    @property
    def core(self) -> Ref:
        assert self._core is not None
        return self._core

    @contextmanager
    def function(self, name: str, types: list[ir.ValueType]) -> Iterator[Function]:
        """Build a function whose first parameter is the core."""
        function = Function(name, tuple(Value(type_) for type_ in (i64, *types)), [])
        outer = self._core, self.statement_numbers
        self._core, self.statement_numbers = Ref(CORE, function.params[0]), itertools.count()
        try:
            with ir.into(function.body):
                yield function
        finally:
            self._core, self.statement_numbers = outer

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

    def capacity_of(self, memory: Memory) -> int:
        name = layout.name_of(memory)
        if name not in self.chip.memory_bytes:
            raise Refusal(f"{self.chip.name} has no {name} memory")
        return self.chip.memory_bytes[name]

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


def _reserve_event(m: Emitter, kind: Value) -> Value:
    if m.is_checking:
        access_log.settle(m.core)
        own_bytes.stop(m.core)
        m.core.open_count = 0
    return ir.host_address(event_buffer.reserve(m.core, kind))
