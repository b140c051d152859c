"""What a record may ask of the machine, and the instructions that it hands to it. The simulator is the machine."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from dataclasses import dataclass, fields
from enum import IntEnum, IntFlag
from typing import Any, Literal

from jumar import ir
from jumar.chips import Chip, CoreKind, Pipe
from jumar.errors import Kind, Severity
from jumar.ir import Location, Memory, Number, Ref, Value
from jumar.isa.footprint import Access, Place

EXCLUSIVE_BYTES = 4096
POISON = 0xCD
"""What memory holds before anything writes it: a large finite number in every float type."""


@dataclass(frozen=True)
class Register:
    """State that outlives a call: a core's, shared by a block's cores, or shared by the whole launch.

    It starts as zeros, so keep a value whose default is not zero as its difference from that. Blocks run on several
    threads: reach a launch's register with atomics. No two registers may have the same name.
    """

    name: str
    type: ir.Type
    scope: Literal["core", "block", "launch"] = "core"
    audit: Callable[[Machine], None] | None = None
    """What the sanitizer checks of it at the end of a kernel that uses it, after every destructor."""


CUBE_CLIENT = Register("cube client", ir.bool_)
"""Set on a vector core whose cube core serves it, and so also makes its copies from global memory to L1."""


@dataclass(frozen=True)
class Host:
    """The processor that the simulator runs on. It may shape a loop, never a result."""

    vector_bytes: int
    vector_registers: int
    has_fma: bool
    streams: int
    """The pages that a long copy does best to take in turn."""
    gains_past_cache: bool = False
    """Whether a large array is quicker to write with stores that pass the caches."""


class Unit(IntEnum):
    """The parts of the vector pipe that work side by side within one register function."""

    COMPUTE = 0
    LOAD = 1
    STORE = 2


STICKY = 0
"""As the waiters of a signal: any number. Each wait follows every signal that came before it."""


class Channels(IntEnum):
    """The families of channels for `Machine.signal`."""

    FLAG = 1
    MUTEX = 2
    CROSS_CORE = 3
    MEMORY = 4
    MATMUL = 5
    UNIT_FLAG = 6
    COLLECTIVE = 7
    POLLED = 8

    def numbered(self, number: Number, owner: Number = 0) -> Value:
        """`number` is below 2**32, and `owner`, a core's `id` or a block, below 2**24."""
        return ir.coerce(owner, ir.i64) << 32 | ir.coerce(number, ir.i64) | self << 56


def core_of(*pipes: Pipe) -> CoreKind | None:
    """The kind of core that has these pipes, or None if both kinds have."""
    if Pipe.V in pipes:
        return CoreKind.AIV
    return CoreKind.AIC if any(pipe in (Pipe.M, Pipe.MTE1, Pipe.FIX) for pipe in pipes) else None


def core_with(memories: Iterable[Memory]) -> CoreKind | None:
    """The kind of core that owns these memories."""
    local = set(memories) - {Memory.GM, Memory.SCRATCH, Memory.SSBUF}
    if not local:
        return None
    return CoreKind.AIV if Memory.UB in local else CoreKind.AIC


class Trait(IntFlag):
    """What the sanitizer and the timeline need to know of an instruction, beyond its pipe and footprint."""

    NONE = 0
    AUTO_SYNCED = 1
    """A scalar access through a tensor, which the compiler's auto-sync orders against V, MTE2 and MTE3."""
    UNCACHED = 2
    """A scalar access to global memory that bypasses the data cache."""
    FLUSH = 4
    """It writes back and drops the cache lines of its footprint, or every line if it has none."""
    IN_ORDER = 8
    """The hardware orders it after the earlier instructions of its pipe, with no barrier."""
    SYNC = 16
    """Its accesses are part of a synchronisation protocol, and race by design."""
    LATE_STORES = 32
    """Its loads can overtake its own stores, until a `Machine.fence`."""
    ELEMENTWISE = 64
    """Each repeat reads and writes blocks of its operands in step, so their banks can conflict."""
    REGISTER_ACCESSES = 128
    """Its accesses are the loads and stores of registers."""


class Instruction:
    """Work for one pipe. Subclass it as a frozen dataclass, and hand an instance to `Machine.issue`.

    Scalar `Value`s and `Place`s among the fields, also inside tuples and dataclasses, are captured at issue. Every
    other field must be hashable, and selects a routine of its own. The methods run when the pipe reaches the
    instruction, which may be later: read the scalar unit's registers, such as the mask, before issuing.
    """

    stall_kind: Kind = "deadlock"
    """What it is reported as, if it waits for ever."""
    is_costly = False
    """It computes much for each byte, so the sanitizer first looks whether it has any uninitialised data to follow."""
    is_self_contained = False
    """Its result depends only on its operands and its footprint, so the sanitizer skips it when those are defined."""
    runs_user_code = False
    """The branches in its meaning are the user's own, so uninitialised data must not decide them."""

    @property
    def pipe(self) -> Pipe | Value:
        """One that is only known at run time needs `core` to be overridden too."""
        raise NotImplementedError

    @property
    def traits(self) -> Trait:
        return Trait.NONE

    @property
    def meets_other_blocks(self) -> bool:
        """Whether it waits for them or wakes them, by other means than the accesses of its footprint."""
        return False

    @property
    def core(self) -> CoreKind | None:
        """Who runs it. The other kind of core skips it in a mixed kernel, as on the card."""
        pipe = self.pipe
        if isinstance(pipe, Pipe) and (kind := core_of(pipe)) is not None:
            return kind
        operands = (getattr(self, member.name) for member in fields(self))  # type: ignore[arg-type]
        return core_with(operand.memory for operand in operands if isinstance(operand, Place))

    def footprint(self, m: Machine) -> Iterable[Access]:
        """Exactly the bytes that it reads and writes. Those that depend on data go through `m.touch` instead."""
        return ()

    def meaning(self, m: Machine) -> None:
        raise NotImplementedError

    def cost(self, m: Machine) -> Value | float:
        """Cycles of its pipe, with no start-up. Time on the way to global memory follows from the footprint."""
        return 0

    def ready(self, m: Machine) -> Value | None:
        """For a wait: whether it can go on. Until then its pipe stalls. It must not change any state."""
        return None

    def waiting_for(self, m: Machine) -> tuple[Any, ...]:
        """For a wait: what a deadlock report says, as a message and its values."""
        raise NotImplementedError


class Machine(ABC):
    """Messages are `str.format` templates over their values, which may be integers or floats.

    `{:site}` words a site as its line, `{:flag}` the number of a flag as its name, `{:pair}` that of its pipes, and
    `{:|this|that}` an index as one of those words.
    """

    chip: Chip
    host: Host
    is_checking: bool
    """The sanitizer is on."""
    is_timing: bool
    """The timeline is on."""

    @property
    @abstractmethod
    def core(self) -> Ref:
        """The running core.

        Who it is: `id`, `kind`, `rank`, `block` and `sub_block`.
        Its launch: `blocks`, the `vector_cores` and `cube_cores` of a block, `has_sync_hardware` and `auto_sync`.
        Where it is: `site` (the user's line), `pipe`, and `work`, which counts its instructions and loop iterations.
        """

    @abstractmethod
    def register(self, register: Register) -> Ref: ...

    @abstractmethod
    def issue(self, instruction: Instruction) -> None:
        """Run it now, or queue it behind its stalled pipe. On the scalar pipe, return when it is done."""

    @abstractmethod
    def routine(self, function: Callable[..., Any], /, *args: Any, **named: Any) -> Any:
        """`function(m, *args)`, compiled once and out of line. Arguments are captured as an instruction's fields
        are, and may also be references and vectors. It may return one value."""

    @abstractmethod
    def address_of(self, function: Callable[..., None], *args: Any) -> Value:
        """The routine for arguments like these, to keep in a register."""

    def call_address(self, routine: Value, *values: Value) -> None:
        ir.invoke(routine, ir.address_of(self.core), *values)

    @abstractmethod
    def touch(self, access: Access) -> None:
        """Check an access, and report it to the observers. Nothing may be loaded or stored before it is touched."""

    @abstractmethod
    def require(self, condition: Value | bool, kind: Kind, message: str, *values: Any, hint: str = "") -> None:
        """Stop the launch with a `KernelError` unless the condition holds. At most 8 values."""

    @abstractmethod
    def report(
        self, when: Value | bool, kind: Kind, severity: Severity, message: str, *values: Any, hint: str = ""
    ) -> None:
        """Go on, with a finding under the sanitizer, and otherwise a `KernelWarning` once per line."""

    @abstractmethod
    def spend(self, cycles: Value | float, unit: Unit = Unit.COMPUTE) -> None:
        """Add to the cost of the running instruction, where that depends on its control flow."""

    @abstractmethod
    def restart_units(self) -> None:
        """The running register function lets its units run empty, and pays for starting them again."""

    @abstractmethod
    def poll(self, loop: Location | None = None) -> None:
        """Call this in each iteration of a loop that a kernel can make long: it lets Ctrl-C and other cores in.

        Ctrl-C names the line of the last call, or that of `loop`, which is for the user's own loops.
        """

    @abstractmethod
    def locate(self, location: Location | Value) -> None:
        """What follows comes from this line of the user's, or from the line that was some core's `site`."""

    @abstractmethod
    def signal(self, channel: Number, ticket: Number | Callable[[], Value], waiters: Number = 1) -> None:
        """Tell the observers that this pipe's work so far precedes `waiters` waits for this ticket.

        A `ticket` that is a function runs once the signal is in its place, so other threads may act on what it does.
        """

    @abstractmethod
    def acquire(self, channel: Number, ticket: Number) -> None:
        """Tell the observers that this pipe goes on after every signal with this ticket."""

    @abstractmethod
    def barrier(self, pipe: Pipe | None) -> None:
        """Order a pipe against itself. None drains every pipe, and holds the scalar unit until they are idle."""

    @abstractmethod
    def enter_warp(self, number: Number, in_unison: bool = False) -> None:
        """The running instruction's next accesses are made by this warp. Warps count from 1, and nothing orders them
        against each other. Stores `in_unison` all write one value, so their order does not matter."""

    @abstractmethod
    def fence(self) -> None:
        """Order what the running instruction's warps do next after all that they have done."""

    @abstractmethod
    def order_loads(self) -> None:
        """Order a register function's next loads after the stores that it has made."""

    @abstractmethod
    def release(self) -> None:
        """Whoever sees a later signal of the running instruction's warps also sees all that they have done so far."""

    @abstractmethod
    def settle(self, *pipes: Pipe) -> None:
        """Hold the scalar unit until these pipes, or all, have nothing queued. It orders nothing for the observers."""

    @abstractmethod
    def prefetch(self, place: Place, nbytes: Number) -> None:
        """A hint for the host's cache, that the meaning will soon reach these bytes. Any address will do."""

    @abstractmethod
    def exclusively(self, address: Value, nbytes: Value) -> AbstractContextManager[None]:
        """No other core of any rank runs such a block on these bytes of global memory, at most `EXCLUSIVE_BYTES`.

        It may load, store and report, but not wait, signal, touch, poll or fault.
        """

    @abstractmethod
    def bytes_after(self, address: Value) -> Value:
        """From a global address to the end of its allocation."""

    @abstractmethod
    def has_ended(self, vector_core: Number) -> Value:
        """Whether this vector core of the running block has left the kernel."""

    @abstractmethod
    def work_of(self, core: int) -> Value:
        """The `work` of a core of the running block. The cube core is 0, and the vector cores follow."""

    @abstractmethod
    def end_core(self) -> None:
        """Return from the kernel, from anywhere on the scalar unit."""

    @abstractmethod
    def host_call(self, handler: Callable[..., Any], *values: Value | int) -> Value:
        """Suspend the core while Python runs `handler(context, *values)`, and give its result as an int64.

        It is for printing and collectives, never for arithmetic. See `jumar.sim.run.services`.
        """

    def only_on(self, kind: CoreKind) -> AbstractContextManager[None]:
        return ir.if_(self.chip.has_unified_cores or self.core.kind == int(kind))

    def advise(self, condition: Value | bool, kind: Kind, message: str, *values: Any, hint: str = "") -> None:
        """For a rule that only a document states: the sanitizer warns unless it holds, and a plain run says nothing."""
        if self.is_checking and condition is not True:
            self.report(~ir.coerce(condition, ir.bool_), kind, "warning", message, *values, hint=hint)

    def in_range(self, name: str, value: Number, low: Number, high: Number, hint: str = "") -> None:
        number = ir.coerce(value, ir.i64)
        limits: tuple[Number, ...]
        if isinstance(low, int) and isinstance(high, int) and 0 <= high - low <= ir.i64.max:
            # The usual case, as one comparison with its limits in the text: there are many, and each is compiled.
            inside, limits = (number - low).to(ir.u64) <= high - low, ()
            message = name + f" is {{}}, but must be from {low:d} to {high:d}"
        else:
            inside, limits = (number >= low) & (number <= high), (low, high)
            message = name + " is {}, but must be from {} to {}"
        self.require(inside, "invalid-argument", message, number, *limits, hint=hint)
