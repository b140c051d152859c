"""One launch's model, as Python drives it."""

from __future__ import annotations

import mmap
from dataclasses import dataclass
from typing import Any

import numpy as np

from jumar import ir
from jumar.chips import Chip, CoreKind, KernelType
from jumar.ir import StructType, Value
from jumar.sim import events
from jumar.sim.compile.libraries import entry_of
from jumar.sim.layout import CORES_PER_BLOCK, MAX_SLOTS
from jumar.timeline.engine import intake, paths, pipes, state
from jumar.timeline.rates import Rates

PS_PER_US = 1e6
_SLAB_BYTES = 64 << 20


@dataclass(frozen=True)
class Shape:
    """What the model has to know of a launch before its events."""

    chip: Chip
    kernel_type: KernelType
    blocks: int
    sites: int
    auto_sync: bool = False

    @property
    def slots(self) -> int:
        return min(self.blocks, self.chip.resident_blocks(self.kernel_type), MAX_SLOTS)


_RECORDS = state.STREAM, state.LANE, state.LINE, state.SPAN, state.COST, state.LANDING, state.STEP, state.MAPPED
_DTYPES = {type_.name: events.numpy_type(type_) for type_ in (ir.u8, state.MODEL, events.EVENT, *_RECORDS)}


def _zeros(type_: StructType | ir.DType, count: int) -> np.ndarray:
    """Address space: a page exists only once it is touched."""
    dtype = _DTYPES[type_.name]
    return np.frombuffer(mmap.mmap(-1, max(count, 1) * dtype.itemsize, flags=mmap.MAP_PRIVATE), dtype)


@state.routine
def _step(model: state.ModelRef, batch: events.EventsRef, count: Value) -> None:
    intake.take_in(model, batch, count)
    pipes.run(model)


@state.routine
def _finish(model: state.ModelRef) -> None:
    paths.tally(model, model.end_path.to(ir.i64), model.end)


def cell_bytes(chip: Chip, memory: ir.Memory) -> int:
    """Of a memory's map. A power of two, so that buffers seldom share a cell."""
    return (1 << (chip.memory_bytes[memory.name] - 1).bit_length()) // state.MAP_CELLS


def _settings(shape: Shape, rates: Rates) -> dict[str, Any]:
    chip = shape.chip
    cycle, gm_read = 1e12 / chip.clock_hz, 1e12 / (chip.gm_bytes_per_s * rates.gm_efficiency)
    return {
        "cycle": cycle,
        "gm_read": gm_read,
        "gm_write": gm_read * rates.write_cost,
        "l2_byte": 1e12 / chip.l2_bytes_per_s,
        "port_byte": cycle / rates.port_bytes_per_cycle,
        "hit": rates.hit_ns * 1e3,
        "miss": rates.miss_ns * 1e3,
        "turn": [rates.turn_ns * 1e3, rates.turn_ns * 1e3 / rates.vector_cores_per_turn],
        "full_request_bytes": rates.full_request_bytes,
        "short_copy_cost": rates.short_copy_cost,
        "short_request_cost": rates.short_request_cost,
        "hit_latency": rates.l2_latency_ns * 1e3,
        "miss_latency": (rates.l2_latency_ns + rates.gm_latency_ns) * 1e3,
        "instruction_start": rates.start_cycles * cycle,
        "cube_start": rates.cube_start_cycles * cycle,
        "issue": rates.issue_cycles * cycle,
        "scalar_access": rates.scalar_access_cycles * cycle,
        "block_start": rates.launch_us * PS_PER_US,
        "is_950": chip.is_950,
        "auto_sync": shape.auto_sync,
        "l2_lines": chip.l2_bytes // state.LINE_BYTES,
        "blocks": shape.blocks,
        "slots": shape.slots,
        "first_core": 1 - shape.kernel_type.cube_cores,
        "last_core": shape.kernel_type.vector_cores,
        "cell_bytes": [cell_bytes(chip, memory) for memory in state.MAPPED_MEMORIES],
        "cut": np.iinfo(np.int64).max,
    }


class Model:
    """Feed it a launch's events, then close it. Spans are kept for the first `traced_slots` AI Cores."""

    def __init__(self, shape: Shape, rates: Rates, traced_slots: int = 0, span_room: int = 0) -> None:
        self.shape, self.rates, self._step = shape, rates, entry_of(_step)
        rows = shape.sites * len(state.MAPPED_MEMORIES) * state.MAPPED_OPERANDS
        self.overhead_us = rates.launch_us + rates.launch_us_per_block * shape.slots
        memory = _zeros(state.MODEL, 1)
        self.totals, self._address = memory[0], memory.ctypes.data
        self._tables = {
            "streams": _zeros(state.STREAM, shape.blocks * CORES_PER_BLOCK),
            "lanes": _zeros(state.LANE, shape.slots * CORES_PER_BLOCK * state.LANES),
            "lines": _zeros(state.LINE, state.LINE_ENTRIES),
            "evictions": _zeros(ir.u8, shape.chip.l2_bytes // state.LINE_BYTES),
            "spans": _zeros(state.SPAN, span_room),
            "costs": _zeros(state.COST, shape.sites * len(CoreKind) * state.LANES),
            "landings": _zeros(state.LANDING, shape.sites),
            "maps": _zeros(ir.u8, rows * state.MAP_CELLS),
            "mapped": _zeros(state.MAPPED, rows),
            "steps": _zeros(state.STEP, state.MAX_STEPS),
            "sample": _zeros(events.EVENT, state.SAMPLE_EVENTS),
        }
        self._slabs: list[np.ndarray] = []
        tracing = {"traced_lanes": traced_slots * CORES_PER_BLOCK * state.LANES, "span_room": span_room}
        addresses = {name: table.ctypes.data for name, table in self._tables.items()}
        for name, value in (_settings(shape, rates) | tracing | addresses).items():
            self.totals[name] = value

    def feed(self, batch: np.ndarray) -> None:
        needed = len(batch) * state.CHUNK_BYTES
        if self.totals["chunks_end"] - self.totals["fresh_chunk"] < needed:
            self._slabs.append(slab := _zeros(ir.u8, max(needed, _SLAB_BYTES)))
            self.totals["fresh_chunk"], self.totals["chunks_end"] = slab.ctypes.data, slab.ctypes.data + slab.nbytes
        self._step(self._address, batch.ctypes.data, len(batch))

    def hold_link(self, channel: int, ticket: int, microseconds: float) -> None:
        batch = np.zeros(1, events.EVENT_DTYPE)
        batch["kind"], batch["address"], batch["host"] = intake.LINK_EVENT, channel, ticket
        batch["nbytes"] = microseconds * PS_PER_US
        self.feed(batch)

    def go_on_without(self, cores: list[int]) -> None:
        """These wait for signals that are still to come, so nothing that they do can come before what is known."""
        is_stuck = self._tables["streams"]["is_stuck"]
        is_stuck[cores] = True
        self._step(self._address, 0, 0)
        is_stuck[cores] = False

    def has_backlog(self, core: int) -> bool:
        return bool(self._tables["streams"]["first"][core])

    @property
    def backlog(self) -> int:
        """The operations that have arrived, and wait for their time."""
        return int(self.totals["received"] - self.totals["dispatched"])

    @property
    def awaited_core(self) -> int | None:
        """The one whose next operation the model is paused for."""
        lanes, running = self._tables["lanes"], int(self.totals["running"])
        return int(lanes["core"][(running - lanes.ctypes.data) // lanes.itemsize]) if running else None

    def close(self) -> float:
        """The launch's time, in microseconds."""
        self.totals["is_closed"] = 1
        self._step(self._address, 0, 0)
        entry_of(_finish)(self._address)
        return self.overhead_us + float(self.totals["end"]) / PS_PER_US

    @property
    def reached(self) -> int:
        """The latest time that any pipe has got to, also if its core has not ended."""
        lanes = self._tables["lanes"]
        return int(max(lanes["free"].max(), lanes["done"].max()))

    @property
    def sample(self) -> np.ndarray:
        """The first events of the first block."""
        return self._tables["sample"][: self.totals["sample_count"]]

    @property
    def busy(self) -> np.ndarray:
        """By slot, core and lane."""
        return self._tables["lanes"]["busy"].reshape(-1, CORES_PER_BLOCK, state.LANES)

    @property
    def costs(self) -> np.ndarray:
        """By site, kind of core and lane."""
        return self._tables["costs"].reshape(-1, len(CoreKind), state.LANES)

    @property
    def cores(self) -> np.ndarray:
        """How many cores of each kind used each lane."""
        used = (self.busy > 0).sum(0)
        return np.stack([used[0], used[1:].sum(0)])

    @property
    def landings(self) -> np.ndarray:
        return self._tables["landings"]

    @property
    def maps(self) -> np.ndarray:
        """By site, memory, operand and cell."""
        return self._tables["maps"].reshape(*self.mapped.shape, state.MAP_CELLS)

    @property
    def mapped(self) -> np.ndarray:
        """By site, memory and operand."""
        return self._tables["mapped"].reshape(-1, len(state.MAPPED_MEMORIES), state.MAPPED_OPERANDS)

    @property
    def spans(self) -> np.ndarray:
        """Those that start before the first that found no room."""
        spans = self._tables["spans"][: self.totals["span_count"]]
        return spans[spans["start"] < self.totals["cut"]]
