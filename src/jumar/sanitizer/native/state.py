"""The detector's data.

A *lane* is one component of a vector clock: a pipe of one of a block's three cores, or one of the three below.
Each lane counts its instructions, and an access is stamped with that count: its *epoch*.
"""

from __future__ import annotations

from enum import IntEnum, IntFlag
from typing import Annotated

from jumar import ir
from jumar.chips import Pipe
from jumar.ir import ArrayType, Memory, Ref, StructType, array_pointer, i32, i64, pointer, struct, u8
from jumar.isa.sync import cross_core
from jumar.isa.sync.flags import SLOTS
from jumar.sim.layout import CORES_PER_BLOCK, MAX_ALLOCATIONS
from jumar.sim.native.routines import Library

routine = Library("sanitizer").routine

ISSUED = len(Pipe)
"""The lane that says how far the scalar unit had issued. Its own lane says how far its stores had landed."""
FLUSHED = ISSUED + 1
"""The lane that says how far the scalar unit had got when it last wrote back its whole cache."""
SEEN = FLUSHED + 1
"""The lane that holds the `order` of the core's last store that a poll has seen."""
LANES_PER_CORE = SEEN + 1
LANES = 32
BLOCK_LANE = LANES - 1
"""Not a time, but the number of the block that the other lanes are about."""
FIRST_BLOCK = 1 << 16
"""Lower numbers are ranks, whose first lane counts their launches."""
SERVERS = 8
"""Blocks after a launch's own, which stand for its collective servers."""
CONFLICT_CHAINS = 256
RECENT = 16
"""Steps from one history to the next that are remembered, to be taken again."""


class Role(IntEnum):
    """What an access does to its bytes."""

    READ = 1
    WRITE = 2
    ATOMIC = 4
    LINE = 8
    """They share a cache line with a scalar store, and are written back with it."""
    FLUSH = 16
    STALE = 32
    """A scalar load left them in its core's cache, and something else has written them since."""


class Mark(IntFlag):
    AUTO_SYNCED = 1
    CACHED = 2
    POLLED = 4
    """A scalar access that bypasses the cache. A load has this mark only if it decides a branch."""
    CLEARS = 8
    """It stores only zeros."""
    LATE = 16
    """Its instruction has `Trait.LATE_STORES`."""
    STANDS_IN = 32
    """It also stands for accesses that its history had no room for."""


class Problem(IntEnum):
    RACE = 0
    SHARED_LINE = 1
    UNFLUSHED = 2
    STALE_LOAD = 3
    OVERTAKING_SET = 4
    FRESH_READ = 5
    """Of local bytes that nothing has touched. It is no mistake, but may be where one starts."""
    UNCHECKED = 6
    """The access would clash with some that are no longer kept, so whether it follows them is unknown."""
    COUNTER_OVERFLOW = 7


class SiteFlag(IntFlag):
    """What is known of the call at a site. See `wait_loops`."""

    BRANCHES = 1
    """Its result decides a branch."""
    DECIDES = 2
    """Its result decides whether a wait loop ends."""
    REPEATED = 4
    """It is in a wait loop, with the same operands in each iteration."""
    STORES = 8
    """It has stored to global memory in this launch."""


SITE = struct("SiteFacts", flags=i32, number=i32)
"""`number` is its row and its column in the launch's `feeds`."""

TIMES = ArrayType(i32, LANES)
CLOCK = struct("Clock", times=TIMES, others=pointer(lambda: OTHERS), absorbed=i64)
"""What is known to have finished: by lane in its own block, and in the shared `OTHERS` for every other block.
`absorbed` is the serial number of the last such list that it took in."""
OTHERS: StructType = struct("Others", references=i64, serial=i64, count=i64)
"""It is followed by `count` rows of `TIMES`, in the order of their blocks, and never changes."""
DEFERRED: StructType = struct("Deferred", next=pointer(lambda: DEFERRED), clock=CLOCK)

RECORD = struct(
    "Record", operand=i64, launch=pointer(lambda: LAUNCH), entry=pointer(lambda: ENTRY),
    block=i32, epoch=i32, site=i32, order=i32,
    lane=u8, pipe=u8, core=u8, role=u8, marks=u8, warp=u8, padding=ir.u16,
)  # fmt: skip
"""One access. `order` is its place in its core's program. A store that may be a flag has an `entry`."""
HISTORY: StructType = struct(
    "History",
    references=i64, count=i64, serial=i64, following=pointer(lambda: HISTORY), first_conflict=i32, last_conflict=i32,
)  # fmt: skip
"""The accesses that still matter to some bytes, as `count` records after it. All bytes with that history share it.
The other fields cache the history that follows it after the access numbered `serial`, and the conflicts met."""
CONFLICT = struct(
    "Conflict", next=i64, problem=i64, count=i64, memory=i64, origin=i64, low=i64, high=i64, nbytes=i64,
    new=RECORD, old=RECORD,
)  # fmt: skip
"""`low` and `high` count from `origin`, which is a host address for global memory. `next` is 1 + the index of the next
in its chain, or 0."""

SLOT = struct("TreeSlot", content=i64)
"""The root of a radix tree, or one of its branches. Only `trees` reads the content."""

SIGHTING: StructType = struct(
    "Sighting", next=pointer(lambda: SIGHTING), entry=pointer(lambda: ENTRY),
    low=i64, high=i64, local_low=i64, local_high=i64, is_exact=i64,
)  # fmt: skip
"""A copy in a wait loop read the bytes `low` to `high` of a store, and put them among these local bytes: one for one,
if `is_exact`."""
_FETCH = struct("Fetch", source=i64, nbytes=i64, low=i64, high=i64, has_gaps=i64)
"""The copy that is being replayed: what it reads, and the local bytes that it writes."""

CORE = struct(
    "CoreClocks",
    clocks=ArrayType(CLOCK, len(Pipe)),
    first_deferred=ArrayType(pointer(DEFERRED), len(Pipe)), last_deferred=ArrayType(pointer(DEFERRED), len(Pipe)),
    counts=ArrayType(i32, len(Pipe)), traits=i32, warp=i32, step=i32, released=i32, unsettled=i64,
    storing=pointer(lambda: ENTRY), sightings=pointer(SIGHTING), fetch=_FETCH,
    counted=i64, index=i64, ub=SLOT, waited=ArrayType(i32, len(Pipe) ** 2 * SLOTS),
)  # fmt: skip
"""`waited` has the epoch of each flag's last wait, or -1 while it is set. `unsettled` is what the last instruction
leaves to do after its accesses: `WHOLE_CACHE` or `FETCHED`. `counted` has a bit for each conflict that the running
instruction has met, and `storing` is the entry of its store. `step` is the epoch in which the warps last met, and
`released` the one that their last memory fence ended."""
WHOLE_CACHE, FETCHED = 1, 2
_WAIT = struct("Wait", epoch=i32, pipe=i32)
COUNTER_WAITS = ArrayType(ArrayType(ArrayType(_WAIT, CORES_PER_BLOCK), cross_core.MAX_COUNT + 1), cross_core.CHANNELS)
"""Each core's latest waits on each cross-core channel. An epoch of 0 means that it has not waited."""
BLOCK = struct(
    "Block",
    number=i64,
    running=i64,
    counter_waits=pointer(COUNTER_WAITS),
    cores=ArrayType(CORE, CORES_PER_BLOCK),
    trees=ArrayType(SLOT, len(Memory)),
)

LAUNCH: StructType = struct(
    "CheckedLaunch",
    began=i64, ended=i64, rank=i64, first_block=i64, block_count=i64, cores=i64, in_order=i64, auto_sync=i64,
    conflicts=array_pointer(CONFLICT, counted_by="conflict_room"), conflict_count=i64, conflict_room=i64,
    blocks=array_pointer(pointer(BLOCK), counted_by="block_count"), lines=array_pointer(i32), start=CLOCK, finish=CLOCK,
    sites=array_pointer(SITE), feeds=array_pointer(u8), feeds_width=i64, may_be_polled=i64, flushes=array_pointer(i32),
    origins=ArrayType(i64, MAX_ALLOCATIONS), chains=ArrayType(i64, CONFLICT_CHAINS),
)  # fmt: skip
"""`in_order` has a bit for each pipe that needs no barrier. Arguments that overlap have one of the `origins`.
`lines` points to an int32 for each site, which is the same for all the copies of an unrolled call.
`conflicts` points to an array that grows, and `chains` finds those of a pair of lines in it.
`sites` and `feeds` point to the arrays of its `Polls`. With `may_be_polled`, any store to global memory may be a flag.
`flushes` points to an int32 for each core: the `order` at which it last wrote stores back from its cache."""

ENTRY: StructType = struct(
    "Entry",
    next=pointer(lambda: ENTRY), channel=i64, ticket=i64, owner=i64, waiters=i64, tree=SLOT, roles=i64, clock=CLOCK,
    start=i64, stores=i64, changed=i64, earlier=pointer(CLOCK), changed_earlier=i64, is_seen=i64,
)  # fmt: skip
"""One of three things, by its channel.

- A signal that is yet to be taken.
- On channel 0, the `tree` of the global memory that starts at `ticket`.
- On a `POLLED` channel, the stores of `ticket` bytes at `start`. `clock` is the latest one's, and `changed` has a bit
  for each byte that it changed. `earlier` points to the clock for the bytes that only the stores before it changed.
"""
_STEP = struct("Step", access=RECORD, before=pointer(HISTORY), after=pointer(HISTORY))
SURVEY = struct("Survey", written=i64, site=i64, gap_start=i64, gap_end=i64)
DETECTOR = struct(
    "Detector",
    serial=i64, lists=i64, empty=HISTORY, access=RECORD, memory=i64, origin=i64, reads_local=i64,
    reading=i64, core=pointer(CORE), clock=pointer(CLOCK),
    recent=ArrayType(_STEP, RECENT), last_made=pointer(HISTORY), last_made_in=i64,
    buckets=array_pointer(pointer(ENTRY), counted_by="bucket_count"), bucket_count=i64, entries=i64,
)  # fmt: skip
"""`serial` counts accesses, and `lists` the `OTHERS`. From `access` to `clock`, it describes the current access.
`last_made` is the latest history that the access `last_made_in` made.
`buckets` points to the lists of its `entries`."""

BlockRef = Annotated[Ref, BLOCK]
ClockRef = Annotated[Ref, CLOCK]
CoreRef = Annotated[Ref, CORE]
DetectorRef = Annotated[Ref, DETECTOR]
EntryRef = Annotated[Ref, ENTRY]
HistoryRef = Annotated[Ref, HISTORY]
LaunchRef = Annotated[Ref, LAUNCH]
RecordRef = Annotated[Ref, RECORD]
SlotRef = Annotated[Ref, SLOT]
SurveyRef = Annotated[Ref, SURVEY]
LinkRef = Annotated[ir.PointerRef, pointer(ENTRY)]
"""A place that points to an entry: a bucket, or the `next` of another entry."""
