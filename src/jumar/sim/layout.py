"""The simulator's state in host memory: a launch, and an arena for each block that is running.

An arena holds three cores (the cube core, then two vector cores) and the memories that they share. All of it is
address space: pages exist only once they are touched.
"""

from __future__ import annotations

import ctypes
import re
from dataclasses import dataclass
from enum import IntEnum
from functools import cache
from typing import Annotated, Any

from jumar import ir
from jumar.chips import BLOCK_BYTES, CHIPS, KernelType, Pipe
from jumar.chips import CORES_PER_BLOCK as CORES_PER_BLOCK
from jumar.ir import ArrayType, Memory, StructType, array_pointer, bool_, i64, pointer, struct, u8
from jumar.isa.machine import Register
from jumar.sim import registry
from jumar.sim.events import EVENT

KB = 1024
OVERRUN_TOLERANCE = 2 << 20
MAX_SLOTS = max(chip.vector_units for chip in CHIPS.values())
MAX_ALLOCATIONS = registry.FIRST_ID
"""A launch's own, which are its arguments."""
MAX_ARGUMENT_BYTES = 64 * KB
MAX_NOTES = 256
NOTE_VALUES = 8
REQUEST_VALUES = 64
REGISTER_BYTES = {"core": 120 * KB, "block": 60 * KB, "launch": 60 * KB}
QUEUE_WORDS = 2048
BOUNCE_BYTES = 8 * KB
"""The largest vector that can be loaded or stored."""
READ_ONLY = 1
OPEN_EVENTS = 16
LOGGED_ACCESSES = 512
ACCESSORS = 256
_UB_WINDOW = 256 * KB
MEMORY_LOCK_BITS = 10
REQUESTS = 32
MAX_WORKERS = 8
"""Of a checked launch. Its one consumer could not keep up with more."""


class State(IntEnum):
    """Why a core last gave up its thread."""

    DONE = 0
    RUNNABLE = 1
    WAITING = 2
    CALLING_HOST = 3
    REPORTING = 4
    """The buffer of events, or the table of notes, is full."""
    FAULTED = 5


class Occupancy(IntEnum):
    """What a slot holds."""

    FREE = 0
    RUNNING = 1
    FAULTED = 2


class Outcome(IntEnum):
    """Why a worker came back to Python."""

    FINISHED = 0
    PAUSED = 1
    STALLED = 2
    IDLE = 3
    """Other threads hold all the blocks that are left."""


class Phase(IntEnum):
    """How a checked launch runs its blocks. See `run.rounds`."""

    IN_TURN = 0
    FIRST_TURN = 1
    SIDE_BY_SIDE = 2


ALLOCATION = struct("Allocation", host=i64, nbytes=i64, shadow=i64, flags=i64)
"""A row of a launch's table, or of the registry's."""
NOTE = struct("Note", message=i64, site=i64, core=i64, count=i64, values=ArrayType(i64, NOTE_VALUES))
QUEUE = struct("Queue", head=i64, tail=i64)
SLOT = struct(
    "Slot", lock=i64, occupancy=i64, stuck_at=i64, reporting=i64, arena_shift=i64, event_count=i64,
    padding=ArrayType(i64, 2),
)  # fmt: skip
"""`reporting` is 1 + the core that stopped in `State.REPORTING`. It goes on first, as if it had not.
`arena_shift` leads from its number to its arena's. `event_count` is the next event's index, in a turn of a round."""
MEMORY_LOCK = struct("MemoryLock", word=i64, padding=ArrayType(i64, 7))
OPEN_EVENT = struct("OpenEvent", key=i64, statement=i64, low=i64, high=i64, event=pointer(EVENT))
"""An access event that may still grow, and the bytes that it spans. See `compile.recording`."""
LOGGED_ACCESS = struct("LoggedAccess", recorder=i64, low=i64, high=i64, origin=i64)
"""See `native.access_log`. The `origin` is its statement's number, above its site."""
_SPAN = struct("Span", low=i64, high=i64)
_BY_UB_BYTE = ArrayType(u8, _UB_WINDOW + 5 * 64)  # room for a last vector, which also staggers them in the cache
OWN_BYTES = struct(
    "OwnBytes",
    phase=i64, pages=i64, held=_SPAN, padding=ArrayType(i64, 6),
    recent=struct("RecentRun", low=i64, high=i64, phase=i64, writer=i64, reader=i64, has_changed=i64),
    accessors=ArrayType(struct("Accessor", site=i64, operand=i64), ACCESSORS),
    phases=_BY_UB_BYTE, writers=_BY_UB_BYTE, readers=_BY_UB_BYTE,
)  # fmt: skip
"""What a register function has stored. See `native.own_bytes`. A byte's writer and reader are places in
`accessors`. `held` spans the accesses that have had no event, and `pages` has a bit for each 64th of UB with a phase.
The `recent` run overrides the tables."""

CORE_HEAD = struct(
    "CoreHead",
    kind=i64, block=i64, blocks=i64, sub_block=i64, cube_cores=i64, vector_cores=i64, rank=i64,
    has_sync_hardware=bool_, auto_sync=bool_, has_memory_lock=bool_, is_held=bool_,
    id=i64, launch=pointer(lambda: LAUNCH), arena=i64,
    allocations=array_pointer(ALLOCATION), allocation_count=i64, table=array_pointer(ALLOCATION),
    work=i64, attempts=i64, deadline=i64, site=i64, pipe=i64, stalled=i64, deferred=i64,
    state=i64, stack_pointer=i64, scheduler=i64,
    cycles=ArrayType(ir.f32, 4),
    queues=ArrayType(QUEUE, len(Pipe)),
    leak_work=i64, leak_site=i64, open_count=i64, first_lock=i64, second_lock=i64,
    log_count=i64, barriers=i64, own_bytes=pointer(OWN_BYTES), event_counter=i64, event_limit=i64,
)  # fmt: skip
"""The part of a core that is cleared when its block starts. `stalled` has a bit for each pipe with queued work.
A core that `is_held` gets no new turn.
`work` depends on the kernel alone; `attempts` counts the steps round a wait, so that they count as progress too.
`leak_work` and `leak_site` tell the instruction that last stored uninitialised data to global memory.
`open_count` counts the events put in `open_events`, a ring. Any other event, or a suspension, closes them all.
`barriers` counts those of the running register function. `event_counter` is the address of the count that its
events take their places from, if no other thread does."""

_CORE_REST = struct(
    "CoreRest",
    open_events=ArrayType(OPEN_EVENT, OPEN_EVENTS), note=NOTE, waits=ArrayType(NOTE, len(Pipe)),
    log=ArrayType(LOGGED_ACCESS, LOGGED_ACCESSES),
    handler=i64, request_count=i64, reply=i64, request=ArrayType(i64, REQUEST_VALUES),
    registers=ArrayType(u8, REGISTER_BYTES["core"]),
    bounce=ArrayType(u8, BOUNCE_BYTES), bounce_before=ArrayType(u8, BOUNCE_BYTES),
    queued=ArrayType(ArrayType(i64, QUEUE_WORDS), len(Pipe)),
)  # fmt: skip
CORE = StructType("Core", CORE_HEAD.fields + _CORE_REST.fields, opaque=True)

KERNEL_SETTINGS = struct(
    "KernelSettings",
    entry=i64, exit=i64, cube_cores=i64, vector_cores=i64, has_sync_hardware=i64, auto_sync=i64,
    block_register_bytes=i64, launch_register_bytes=i64,
)  # fmt: skip
LAUNCH_SETTINGS = struct("LaunchSettings", blocks=i64, slot_count=i64, rank=i64, allocation_count=i64)
ROUNDS = struct(
    "Rounds",
    phase=i64, granted=ArrayType(ir.i32, REQUESTS), asked=ArrayType(ir.i32, REQUESTS), asked_count=i64,
    lock=i64, first_turn=i64, next_turn=i64, stop=i64, consumed=i64, ring=i64,
    over=ArrayType(i64, 2 * MAX_WORKERS), last_slots=ArrayType(i64, MAX_WORKERS),
)  # fmt: skip
"""Turns count through the whole launch, and this round's lie from `first_turn` to `stop`. The events of `ring` turns
can wait to be `consumed`, and `over` has 1 + the last turn that ended in each of those places.
`last_slots` has 1 + the slot that each worker ran last."""
LAUNCH_PROGRESS = struct(
    "LaunchProgress",
    next_block=i64, finished=i64, epoch=i64, attention=i64, calls=i64, faults=i64,
    note_count=i64, note_lock=i64, event_count=i64, cursor=i64, block_limit=i64, rounds=ROUNDS,
)  # fmt: skip
"""Cleared when a launch starts. `epoch` grows whenever any core gets further. `attention` ends the slice at once,
while `calls` only says that Python has something to answer when it ends. `cursor` is the slot at which a
thread stopped for the events. Unless `block_limit` is 0, no block from that one on may start yet."""
_LAUNCH_REST = struct(
    "LaunchRest",
    arenas=i64, arena_stride=i64, table=array_pointer(ALLOCATION), clock=i64, events=array_pointer(EVENT),
    slots=ArrayType(SLOT, MAX_SLOTS),
    allocations=ArrayType(ALLOCATION, MAX_ALLOCATIONS),
    arguments=ArrayType(u8, MAX_ARGUMENT_BYTES),
    notes=ArrayType(NOTE, MAX_NOTES),
    registers=ArrayType(u8, REGISTER_BYTES["launch"]),
    is_alone=i64, memory_locks=array_pointer(MEMORY_LOCK),
)  # fmt: skip
"""`is_alone` says that no two threads count events together. All the launches of the process have the
same `memory_locks`."""
LAUNCH: StructType = StructType(
    "Launch",
    KERNEL_SETTINGS.fields + LAUNCH_SETTINGS.fields + LAUNCH_PROGRESS.fields + _LAUNCH_REST.fields,
    opaque=True,
)
CoreRef = Annotated[ir.Ref, CORE]
LaunchRef = Annotated[ir.Ref, LAUNCH]

CORE_STRIDE = ir.PAIR_STRIDE
_PRIVATE_START = 4 * CORE_STRIDE
PRIVATE_STRIDE = 2 * ir.PRIVATE_BYTES
"""From one core's private memory to the next one's."""
ARENA_BYTES = _PRIVATE_START + 4 * PRIVATE_STRIDE
SLACK = 64 * KB
"""Room after each window, so that a vector that starts inside one stays inside the arena."""
OWN_BYTES_START = 2 * ARENA_BYTES + ARENA_BYTES // BLOCK_BYTES
SHADOWED_ARENA_BYTES = OWN_BYTES_START + (CORES_PER_BLOCK * OWN_BYTES.size + SLACK & -SLACK)
"""Under the sanitizer each arena is followed by its shadow, the summary of that, and each core's `OWN_BYTES`."""
BLOCK_REGISTERS = CORES_PER_BLOCK * CORE_STRIDE
WATERMARK = -64
"""Where, from a window's start, the count of its bytes that have been filled with poison is kept."""


def name_of(memory: Memory) -> str:
    """As the user and the chips' tables know it."""
    return Memory.UB.name if memory is Memory.PAIR_UB else memory.name


def core_name(kernel_type: KernelType, block: int, index: int) -> str:
    """Of the core at `index` in its block's arena."""
    return f"aiv{block * kernel_type.vector_cores + index - 1}" if index else f"aic{block}"


@dataclass(frozen=True)
class Window:
    offset: int
    size: int
    """A power of two; addresses wrap at it."""
    per_core: bool
    """Whether `offset` counts from the core, or from the arena."""


def _windows() -> dict[Memory, Window]:
    windows = {Memory.UB: Window(256 * KB, _UB_WINDOW, True), Memory.SCRATCH: Window(528 * KB, ir.SCRATCH_BYTES, True)}
    windows[Memory.PAIR_UB] = Window(CORE_STRIDE + 256 * KB, _UB_WINDOW, False)
    windows[Memory.PRIVATE] = Window(_PRIVATE_START + SLACK, ir.PRIVATE_BYTES, False)
    offset = BLOCK_REGISTERS + 64 * KB
    small = (Memory.BT, Memory.FB, Memory.L0A_MX, Memory.L0B_MX, Memory.SSBUF)
    sizes = {Memory.L1: 1024, Memory.L0A: 64, Memory.L0B: 64, Memory.L0C: 256, **dict.fromkeys(small, 4)}
    for memory, size in sizes.items():
        windows[memory] = Window(offset, size * KB, False)
        offset += size * KB + (SLACK // 2 if memory in small else SLACK)
    return windows


WINDOWS = _windows()
FRAME_BYTES = CORE_STRIDE - WINDOWS[Memory.SCRATCH].offset - ir.SCRATCH_BYTES - SLACK - 128 * KB
"""What variables may take of a core's stack, which fills the rest of its stride. The remainder is for spills."""


def core_in(arena: ir.Value, index: ir.Number) -> ir.Ref:
    core: ir.Ref = ir.pointee(CORE, arena + index * CORE_STRIDE)
    return core


def watermark_of(window: ir.Value) -> ir.Ref:
    """For the window that starts at this host address."""
    watermark: ir.Ref = ir.pointee(i64, window + WATERMARK)
    return watermark


def summary_of(arena: ir.Value, host: ir.Value) -> ir.Value:
    """The address of the byte that sums up the shadow of a block of the arena. See `compile.shadow.summary`."""
    return arena + 2 * ARENA_BYTES + (host - arena >> BLOCK_BYTES.bit_length() - 1)


def mark_summary(arena: ir.Value, low: ir.Value, high: ir.Value) -> None:
    """The bytes between these host addresses may be undefined."""
    first = summary_of(arena, low)
    ir.fill(Memory.HOST, first, 1, summary_of(arena, high + BLOCK_BYTES - 1) - first)


_REGISTERS_START = {
    "core": CORE.offset_of("registers"),
    "block": BLOCK_REGISTERS,
    "launch": LAUNCH.offset_of("registers"),
}


class RegisterFile:
    """Places each register when it is first used, for good. So once a kernel is lowered, `used` covers all of its own.

    The places differ from one process to the next. Code therefore holds a symbol for each offset, which the linker
    fills in, and its text is the same in every process.
    """

    def __init__(self) -> None:
        self.used = dict.fromkeys(REGISTER_BYTES, 0)
        self.offsets: dict[str, int] = {}
        """By symbol, from the start of the core, the arena or the launch."""
        self._symbols: dict[Register, str] = {}

    def offset_of(self, register: Register) -> ir.Value:
        if register not in self._symbols:
            self._place(register)
        return ir.Symbol(self._symbols[register]).to(i64)

    def placed(self, register: Register) -> int:
        """The offset itself, for Python."""
        if register not in self._symbols:
            self._place(register)
        return self.offsets[self._symbols[register]]

    def _place(self, register: Register) -> None:
        symbol = "jumar_register_" + re.sub("[^A-Za-z0-9]", "_", register.name)
        if symbol in self.offsets:
            raise RuntimeError(f"two registers are named {register.name!r}")
        offset = self.used[register.scope]
        end = offset + (register.type.size + 7 & -8)
        if end > REGISTER_BYTES[register.scope]:
            raise RuntimeError(f"register {register.name!r} does not fit in the simulator's register file")
        self.offsets[symbol], self.used[register.scope] = _REGISTERS_START[register.scope] + offset, end
        self._symbols[register] = symbol


registers = RegisterFile()


@cache
def as_ctype(type_: ir.HostType) -> Any:
    """The same layout, for Python to read and write."""
    if isinstance(type_, ArrayType):
        return as_ctype(type_.element) * type_.length
    if isinstance(type_, StructType):
        members = [(member.name, as_ctype(member.type)) for member in type_.fields]
        return type(type_.name, (ctypes.Structure,), {"_fields_": members})
    scalars: dict[ir.HostType, Any] = {
        i64: ctypes.c_int64,
        ir.i32: ctypes.c_int32,
        u8: ctypes.c_uint8,
        bool_: ctypes.c_bool,
        ir.f32: ctypes.c_float,
    }
    return scalars[i64 if isinstance(type_, ir.HostPointer) else type_]


def register_at(register: Register, owner: int) -> Any:
    """A struct register of the core, the arena or the launch at this host address, for Python to read and write."""
    return as_ctype(register.type).from_address(owner + registers.placed(register))
