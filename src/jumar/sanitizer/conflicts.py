"""Words the conflicts that the detector met, each with the synchronisation that would remove it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from jumar.chips import Pipe
from jumar.errors import Finding, Kind, Related, Severity
from jumar.ir import Location, Memory
from jumar.isa.sync import cross_core
from jumar.isa.sync.flags import SET_FLAG, flag_named
from jumar.sanitizer.detector import Run
from jumar.sanitizer.native.history import MAX_RECORDS
from jumar.sanitizer.native.state import Problem, Role
from jumar.sanitizer.parties import Party
from jumar.sanitizer.remedies import Remedies
from jumar.sim import registry
from jumar.sim.layout import CORES_PER_BLOCK, name_of
from jumar.sim.run.buffers import Buffer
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


def _bytes_of(launch: Launch, conflict: Any) -> str:
    has_gaps = conflict["nbytes"] < conflict["high"] - conflict["low"]
    return (f"{conflict['nbytes']} of " if has_gaps else "") + _range_of(launch, conflict)


def _argument_of(launch: Launch, conflict: Any) -> Buffer | None:
    host = int(conflict["origin"] + conflict["low"])
    holding = (buffer for buffer in launch.buffers if buffer.address <= host < buffer.address + buffer.nbytes)
    return next(holding, None) if conflict["memory"] == Memory.GM else None


def _range_of(launch: Launch, conflict: Any) -> str:
    memory, origin, low, high = (int(conflict[name]) for name in ("memory", "origin", "low", "high"))
    if memory != Memory.GM:
        return f"{name_of(Memory(memory))} bytes {low} to {high}"
    if buffer := _argument_of(launch, conflict):
        return f"bytes {origin + low - buffer.address} to {origin + high - buffer.address} of '{buffer.name}'"
    allocation = registry.find(origin + low)
    return f"bytes {low} to {high} of {f'the memory at {allocation.address:#x}' if allocation else 'global memory'}"


def _in_program_order(old: Party, new: Party) -> tuple[Party, Party]:
    """Two cores have no order between them, so that of their lines is used."""

    def rank(party: Party) -> tuple[int, ...]:
        if old.shares_core_with(new):
            return (party.order,)
        return party.location.line, party.run.rank, party.block, party.core

    return (new, old) if rank(new) < rank(old) else (old, new)


def _problem_with_poll(run: Run, poll: Party, store: Party) -> Problem | None:
    """A poll races with its store by design. All that can go wrong is that a cache keeps them apart."""
    if poll.is_cached and not poll.run.polls.flushes(poll.site_number):
        return Problem.STALE_LOAD
    is_over = store.run is run or store.run.has_ended
    if store.is_cached and is_over and store.run.flushes[store.block, store.core] < store.order:
        return Problem.UNFLUSHED
    return None


def _clash(launch: Launch, conflict: Any, problem: Problem, old: Party, new: Party, remedies: Remedies) -> Finding:
    place = _bytes_of(launch, conflict)
    first, second = (old, new) if problem in (Problem.UNFLUSHED, Problem.STALE_LOAD) else _in_program_order(old, new)
    kind: Kind = "race" if problem is Problem.RACE else "cache-line"
    does, did = (f"{party.subject} {_VERBS[party.role]}" for party in (second, first))
    here, there = second.where(first), first.where(second)
    note = f"{did} them {there}"
    if problem is Problem.RACE:
        message = f"{does} {place} {here} while {did} them {there}"
        argument = _argument_of(launch, conflict)
        hint = remedies.hint(first, second, first is old, argument.name if argument else "")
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


def _unchecked(launch: Launch, conflict: Any, old: Party, new: Party) -> Finding:
    message = (
        f"{new.subject} {_VERBS[new.role]} {_bytes_of(launch, conflict)}, and is not fully checked: "
        f"more than {MAX_RECORDS} unordered accesses reached them before, and it may race with one that was not kept"
    )
    hint = "check the kernel with fewer blocks or threads"
    finding = finding_at(new.location, launch.kernel.name, "race", "warning", message, hint, launch.rank, new.core_name)
    related = related_at(old.location, f"{old.subject} {_VERBS[old.role]} them"), *finding.related
    return replace(finding, count=int(conflict["count"]), related=related)


def findings_of(
    launch: Launch, run: Run, conflicts: np.ndarray, runs: Mapping[int, Run], cause: str = ""
) -> list[Finding]:
    """`cause` is the hint of the fault that stopped the launch, if one did."""
    findings, explained, remedies = [], set(), Remedies(launch, cause)
    for conflict in _in_order(conflicts):
        problem = Problem(conflict["problem"])
        if problem is Problem.OVERTAKING_SET:
            findings += _overtaking_set(launch, run, conflict)
        if problem is Problem.COUNTER_OVERFLOW:
            findings.append(_counter_overflow(launch, run, conflict))
        if problem in (Problem.OVERTAKING_SET, Problem.COUNTER_OVERFLOW, Problem.FRESH_READ):
            continue
        old, new = (Party(conflict[side], runs) for side in ("old", "new"))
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
            findings.append(_clash(launch, conflict, problem, old, new, remedies))
    return findings


def fresh_reads(launch: Launch, run: Run, conflicts: np.ndarray) -> list[Related]:
    """Where the kernel first read local memory that nothing had written."""
    reads: dict[Location, Related] = {}
    for conflict in _in_order(conflicts):
        if conflict["problem"] == Problem.FRESH_READ:
            reader = Party(conflict["new"], {run.address: run})
            note = f"{reader.subject} reads {_bytes_of(launch, conflict)}, which nothing has written"
            reads.setdefault(reader.location, related_at(reader.location, note))
    return sorted(reads.values(), key=lambda related: (related.file, related.line))


def _in_order(conflicts: np.ndarray) -> list[Any]:
    """By block, with the vague ones last."""
    return sorted(conflicts, key=lambda item: (item["problem"] in _VAGUE, item["new"]["block"]))
