"""Words the conflicts that the detector met, each with the synchronisation that would remove it."""

from __future__ import annotations

import ctypes
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from jumar.chips import Pipe
from jumar.errors import Finding, Kind, Related, Severity
from jumar.ir import Location, Memory
from jumar.isa.sync import cross_core
from jumar.isa.sync.flags import SET_FLAG, HardEvent, flag_named
from jumar.sanitizer.detector import Run
from jumar.sanitizer.native.history import MAX_RECORDS
from jumar.sanitizer.native.state import Mark, Problem, Role
from jumar.sim import registry
from jumar.sim.events import IN_UNISON
from jumar.sim.layout import CORES_PER_BLOCK, core_name, name_of
from jumar.sim.run.launch import Launch
from jumar.sim.sites import callers_of, finding_at, related_at

_VERBS = {
    Role.READ: "reads",
    Role.WRITE: "writes",
    Role.ATOMIC: "atomically updates",
    Role.LINE: "writes",
    Role.STALE: "read",
}
_FLUSH = "data_cache_clean_and_invalid"
_VAGUE = (Problem.SHARED_LINE, Problem.UNCHECKED)
"""These are left out where a clash on the very bytes explains them."""


class _Party:
    """One side of a conflict."""

    def __init__(self, record: Any, runs: Mapping[int, Run]) -> None:
        self.run = runs[int(record["launch"])]
        self.block, self.core = int(record["block"]) - self.run.first_block, int(record["core"])
        self.pipe, self.role = Pipe(record["pipe"]), Role(record["role"])
        self.order, self.warp = int(record["order"]), int(record["warp"])
        self.is_late = bool(record["marks"] & Mark.LATE)
        self.is_cached = bool(record["marks"] & Mark.CACHED)
        self.site_number = int(record["site"])
        self.site = self.run.sites[self.site_number]
        self.operand = ctypes.string_at(int(record["operand"])).decode() if record["operand"] else ""

    @property
    def is_server(self) -> bool:
        return self.block >= self.run.blocks

    @property
    def location(self) -> Location:
        return self.site.location

    @property
    def line(self) -> str:
        return f"line {self.location.line}"

    @property
    def subject(self) -> str:
        if self.is_server:
            return "the collective"
        return self.site.operand(self.operand)

    @property
    def core_name(self) -> str:
        if self.is_server:
            return "server"
        return core_name(self.run.kernel_type, self.block, self.core)

    @property
    def is_poll(self) -> bool:
        return self.role in (Role.READ, Role.ATOMIC, Role.STALE) and self.run.polls.is_poll(self.site_number)

    def shares_core_with(self, other: _Party) -> bool:
        return (self.run, self.block, self.core) == (other.run, other.block, other.core)

    def where(self, other: _Party) -> str:
        """As much as tells it from the other side."""
        rank = f" of rank {self.run.rank}" if self.run.rank != other.run.rank else ""
        if self.is_server:
            return f"on the server{rank}"
        if not self.shares_core_with(other):
            return f"on {self.pipe.name} of {self.core_name}{rank}"
        return (
            f"in warp {self.warp % IN_UNISON - 1}" if self.warp and self.pipe is other.pipe else f"on {self.pipe.name}"
        )


def _bytes_of(launch: Launch, conflict: Any) -> str:
    has_gaps = conflict["nbytes"] < conflict["high"] - conflict["low"]
    return (f"{conflict['nbytes']} of " if has_gaps else "") + _range_of(launch, conflict)


def _range_of(launch: Launch, conflict: Any) -> str:
    memory, origin, low, high = (int(conflict[name]) for name in ("memory", "origin", "low", "high"))
    if memory != Memory.GM:
        return f"{name_of(Memory(memory))} bytes {low} to {high}"
    host = origin + low
    for buffer in launch.buffers:
        if buffer.address <= host < buffer.address + buffer.nbytes:
            return f"bytes {host - buffer.address} to {origin + high - buffer.address} of '{buffer.name}'"
    allocation = registry.find(host)
    return f"bytes {low} to {high} of {f'the memory at {allocation.address:#x}' if allocation else 'global memory'}"


def _fix_on_one_core(first: _Party, second: _Party) -> str:
    between = f"between {first.line} and {second.line}"
    if first.location == second.location:
        between = f"between one run of {first.line} and the next"
    if first.pipe is second.pipe and first.warp:
        return f"synchronise the threads {between}, or update the element atomically"
    if first.pipe is second.pipe and first.is_late:
        return f'call mem_bar("VST_VLD") {between}'
    if first.pipe is second.pipe:
        return f"call pipe_barrier(PipeID.PIPE_{first.pipe.name}) {between}"
    event = f"{first.pipe.name}_{second.pipe.name}"
    if event not in HardEvent.__members__ or (first.core == 0 and Pipe.S in (first.pipe, second.pipe)):
        return f"call pipe_barrier(PipeID.PIPE_ALL) {between}"
    flag = f"(HardEvent.{event}, id)"
    return f"call set_flag{flag} after {first.line} and wait_flag{flag} before {second.line}"


def _fix(first: _Party, second: _Party) -> str:
    if first.shares_core_with(second):
        return _fix_on_one_core(first, second)
    if first.run.rank != second.run.rank:
        return "let both ranks finish their access and meet in a collective before either goes on"
    if first.is_server or second.is_server:
        server, core = (first, second) if first.is_server else (second, first)
        drain = "pipe_barrier(PipeID.PIPE_ALL), and sync_all() if several cores take part"
        return f"move {core.line} after the handle's wait, or finish it before the commit on {server.line} with {drain}"
    if first.block == second.block:
        return (
            f"call cross_core_set_flag from PIPE_{first.pipe.name} after {first.line}, "
            f"and cross_core_wait_flag on the other core before {second.line}"
        )
    if first.role is second.role is Role.WRITE:
        return "give each core bytes of its own, or use atomic adds, or put sync_all() between the writes"
    return f"give each core bytes of its own, or put sync_all() between {first.line} and {second.line}"


def _in_program_order(old: _Party, new: _Party) -> tuple[_Party, _Party]:
    """Two cores have no order between them, so that of their lines is used."""

    def rank(party: _Party) -> tuple[int, ...]:
        if old.shares_core_with(new):
            return (party.order,)
        return party.location.line, party.run.rank, party.block, party.core

    return (new, old) if rank(new) < rank(old) else (old, new)


def _problem_with_poll(run: Run, poll: _Party, store: _Party) -> Problem | None:
    """A poll races with its store by design. All that can go wrong is that a cache keeps them apart."""
    if poll.is_cached and not poll.run.polls.flushes(poll.site_number):
        return Problem.STALE_LOAD
    is_over = store.run is run or store.run.has_ended
    if store.is_cached and is_over and store.run.flushes[store.block, store.core] < store.order:
        return Problem.UNFLUSHED
    return None


def _clash(launch: Launch, conflict: Any, problem: Problem, old: _Party, new: _Party) -> Finding:
    place = _bytes_of(launch, conflict)
    first, second = (old, new) if problem in (Problem.UNFLUSHED, Problem.STALE_LOAD) else _in_program_order(old, new)
    kind: Kind = "race" if problem is Problem.RACE else "cache-line"
    does, did = (f"{party.subject} {_VERBS[party.role]}" for party in (second, first))
    here, there = second.where(first), first.where(second)
    note = f"{did} them {there}"
    if problem is Problem.RACE:
        message, hint = f"{does} {place} {here} while {did} them {there}", _fix(first, second)
    elif problem is Problem.UNFLUSHED:
        message = f"{does} {place} {here}, but a scalar store to them {there} may still be in that core's cache"
        hint = f"call {_FLUSH} on them after {first.line}" + ("" if second.is_poll else ", before the synchronisation")
    elif problem is Problem.STALE_LOAD and first.role is not Role.STALE:
        message = f"{second.subject} polls {place} through its core's cache, and may never see the store {there}"
        hint = f"call {_FLUSH} on them inside the loop, before {second.line}"
    elif problem is Problem.STALE_LOAD:
        message = f"{does} {place} again after they were overwritten, and may get the old value from its core's cache"
        hint = f"call {_FLUSH} on them before {second.line}"
    else:
        message = f"stores {there} and {here} share the cache line at {place}, and writing it back can undo one of them"
        hint = f"give each core whole lines of 64 bytes, or call {_FLUSH} and synchronise in between"
        note = f"{did} to that line {there}"
    # The vendor asks for a barrier between small multiplies, but TileLang's compiler for the 950 puts none there.
    is_disputed = launch.chip.is_950 and first.pipe is second.pipe is Pipe.M
    severity: Severity = "warning" if is_disputed else "error"
    name, rank = launch.kernel.name, second.run.rank
    finding = finding_at(second.location, name, kind, severity, message, hint, rank, second.core_name)
    related = related_at(first.location, note), *finding.related, *callers_of(first.location)
    return replace(finding, count=int(conflict["count"]), related=tuple(dict.fromkeys(related)))


def _overtaking_set(launch: Launch, run: Run, conflict: Any) -> list[Finding]:
    """Queues and compilers reuse their ids in this way as a matter of course, so only a hand-written set counts."""
    record = conflict["new"]
    call = run.sites[record["site"]].call
    if call is None or call.api is not SET_FLAG:
        return []
    source, destination, flag_id = flag_named(int(conflict["origin"]))
    message = (
        f"flag {source.name}_{destination.name} id {flag_id} may be set again before its last set has been waited for"
    )
    hint = f"use another id, or let {source.name} wait for a {destination.name}_{source.name} flag in between"
    return [_about_set(launch, run, conflict, "warning", message, hint)]


def _counter_overflow(launch: Launch, run: Run, conflict: Any) -> Finding:
    (mode, flag_id), most = cross_core.flag_named(int(conflict["origin"])), cross_core.MAX_COUNT
    message = (
        f"cross-core flag {flag_id} of mode {mode} may be set {most + 1} times before the first of them is waited for, "
        f"and its counter holds {most}"
    )
    hint = f"let the waiting core answer with another flag, and wait for that answer at least every {most} sets"
    return _about_set(launch, run, conflict, "error", message, hint)


def _about_set(launch: Launch, run: Run, conflict: Any, severity: Severity, message: str, hint: str) -> Finding:
    record = conflict["new"]
    core = (int(record["block"]) - run.first_block) * CORES_PER_BLOCK + int(record["core"])
    finding = launch.finding("flag", severity, message, hint, int(record["site"]), core)
    return replace(finding, count=int(conflict["count"]))


def _unchecked(launch: Launch, conflict: Any, old: _Party, new: _Party) -> Finding:
    message = (
        f"{new.subject} {_VERBS[new.role]} {_bytes_of(launch, conflict)}, and is not fully checked: "
        f"more than {MAX_RECORDS} unordered accesses reached them before, and it may race with one that was not kept"
    )
    hint = "check the kernel with fewer blocks or threads"
    finding = finding_at(new.location, launch.kernel.name, "race", "warning", message, hint, launch.rank, new.core_name)
    related = related_at(old.location, f"{old.subject} {_VERBS[old.role]} them"), *finding.related
    return replace(finding, count=int(conflict["count"]), related=related)


def findings_of(launch: Launch, run: Run, conflicts: np.ndarray, runs: Mapping[int, Run]) -> list[Finding]:
    findings, explained = [], set()
    for conflict in _in_order(conflicts):
        problem = Problem(conflict["problem"])
        if problem is Problem.OVERTAKING_SET:
            findings += _overtaking_set(launch, run, conflict)
        if problem is Problem.COUNTER_OVERFLOW:
            findings.append(_counter_overflow(launch, run, conflict))
        if problem in (Problem.OVERTAKING_SET, Problem.COUNTER_OVERFLOW, Problem.FRESH_READ):
            continue
        old, new = (_Party(conflict[side], runs) for side in ("old", "new"))
        # A core may wait for its own store among the others', but must finish its poll before it stores again.
        is_shared = conflict["memory"] in (Memory.GM, Memory.SSBUF)
        if is_shared and (new.is_poll or (old.is_poll and not old.shares_core_with(new))):
            old, new = (old, new) if new.is_poll else (new, old)
            if (remaining := _problem_with_poll(run, new, old)) is None:
                continue
            problem = remaining
        lines = frozenset((old.location, new.location))
        if problem not in _VAGUE:
            explained.add(lines)
        elif lines in explained or (problem is Problem.UNCHECKED and any(new.location in pair for pair in explained)):
            continue
        if problem is Problem.UNCHECKED:
            findings.append(_unchecked(launch, conflict, old, new))
        else:
            findings.append(_clash(launch, conflict, problem, old, new))
    return findings


def fresh_reads(launch: Launch, run: Run, conflicts: np.ndarray) -> list[Related]:
    """Where the kernel first read local memory that nothing had written."""
    reads: dict[Location, Related] = {}
    for conflict in _in_order(conflicts):
        if conflict["problem"] == Problem.FRESH_READ:
            reader = _Party(conflict["new"], {run.address: run})
            note = f"{reader.subject} reads {_bytes_of(launch, conflict)}, which nothing has written"
            reads.setdefault(reader.location, related_at(reader.location, note))
    return sorted(reads.values(), key=lambda related: (related.file, related.line))


def _in_order(conflicts: np.ndarray) -> list[Any]:
    """By block, with the vague ones last."""
    return sorted(conflicts, key=lambda item: (item["problem"] in _VAGUE, item["new"]["block"]))
