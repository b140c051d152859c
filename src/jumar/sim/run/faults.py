"""Words what compiled code noted: faults, warnings and deadlocks."""

from __future__ import annotations

import string
from collections.abc import Iterator
from typing import Any

from jumar.chips import Pipe
from jumar.errors import Finding, Kind, quote
from jumar.ir import Memory
from jumar.isa.sync.flags import FLAG_IDS, SLOTS, flag_named
from jumar.isa.tensor.types import UNBOUND
from jumar.sim import layout
from jumar.sim.layout import State
from jumar.sim.messages import Message, message_at
from jumar.sim.run import remedies
from jumar.sim.run.launch import Launch
from jumar.sim.sites import Site, related_at

_NAMED_CORES = 4
_RELATED_WAITS = 8
_PAST_LOCAL_END = "_is_past_local_end"
"""A mark and not a field, since a finding's fields are its public format."""


class _Words(string.Formatter):
    def __init__(self, launch: Launch) -> None:
        self.launch = launch

    def format_field(self, value: Any, format_spec: str) -> str:
        if format_spec == "site":
            return f"line {self.launch.location_of(value).line}"
        if format_spec == "flag":
            source, destination, flag_id = flag_named(value)
            return f"{source.name}_{destination.name}" + (
                f" id {flag_id}" if flag_id < FLAG_IDS else " of a library call"
            )
        if format_spec == "pair":
            return "_".join(pipe.name for pipe in flag_named(value * SLOTS)[:2])
        if format_spec == "global":
            buffer, offset = self.launch.resolve(value)
            return f"byte {offset} of '{buffer.name}'" if buffer else f"address {value:#x}"
        if isinstance(value, Site):
            return value.operand(format_spec)
        if format_spec.startswith("|"):
            return format_spec.split("|")[1 + value]
        return format(value, format_spec)


def finding_of(launch: Launch, note: Any, core: int) -> Finding:
    message = message_at(note.message)
    values = message.values(note.values)
    if message.access is not None:
        kind, text, hint = _access(launch, message, note.site, *values)
    else:
        text = _Words(launch).format(message.template, *values, operand=launch.sites[note.site])
        kind, hint = message.kind, message.hint
    finding = launch.finding(kind, message.severity, text, hint, note.site, core)
    if kind == "out-of-bounds" and message.access is not None:
        (memory, _, _), (_, low, _) = message.access, values
        if Memory(memory) is not Memory.GM and low >= 0:
            vars(finding)[_PAST_LOCAL_END] = True
    return finding


def fault_of(launch: Launch, core: Any) -> Finding:
    """What has stopped a core."""
    finding = finding_of(launch, core.note, core.id)
    if finding.kind in ("flag", "queue"):
        finding.hint = remedies.remedy(launch, finding, [(core, core.note.site)])
    return finding


def is_past_local_end(finding: Finding) -> bool:
    """Whether an access ran off the end of a local memory, which a smaller tile would cure."""
    return hasattr(finding, _PAST_LOCAL_END)


def _access(launch: Launch, message: Message, site: int, address: int, low: int, high: int) -> tuple[Kind, str, str]:
    """The kind, the words and the hint of a failed access check."""
    assert message.access is not None
    number, writing, align = message.access
    memory = Memory(number)
    subject, verb = launch.sites[site].operand(message.template), "writes" if writing else "reads"
    if abs(address - UNBOUND) < 1 << 60:
        remedy = "call set_global_buffer on it" if memory is Memory.GM else "take it from a queue or a TBuf"
        return "invalid-argument", f"{subject} is a tensor that was never bound to memory", f"{remedy} first"
    if memory is not Memory.GM:
        name = layout.name_of(memory)
        if address % align:
            text = f"{subject} starts at {name} byte {address}, which is not a multiple of {align}"
            return "misaligned", text, f"slice and place this tensor in steps of {align} bytes"
        size = launch.chip.memory_bytes[name]
        text = f"{subject} {verb} {name} bytes {low} to {high}, but {launch.chip.name} has {size} bytes of {name}"
        return "out-of-bounds", text, "check the offset, the count and the strides, or use smaller tiles"
    buffer, offset = launch.resolve(address)
    if buffer is None:
        what = "a null address" if abs(address) < 1 << 32 else f"address {address & (1 << 64) - 1:#x}"
        return "out-of-bounds", f"{subject} {verb} {what}, which lies in no argument or live tensor", ""
    if writing and not buffer.writable:
        return (
            "invalid-argument",
            f"{subject} writes argument '{buffer.name}', which is read-only",
            "pass a writable array",
        )
    if address % align:
        text = f"{subject} starts at byte {offset} of '{buffer.name}', which is not a multiple of {align}"
        return "misaligned", text, ""
    text = f"{subject} {verb} bytes {low} to {high} of '{buffer.name}', which has {buffer.nbytes}"
    if low < 0 or high > buffer.nbytes + layout.OVERRUN_TOLERANCE:
        return "out-of-bounds", text, "check the offset, the count and the number of blocks"
    effect = "the extra bytes were dropped" if writing else "the extra bytes are garbage"
    return "out-of-bounds", f"{text}; {effect}", "move the ragged tail with data_copy_pad, or pad the argument"


def waits_of(launch: Launch, core: Any) -> Iterator[tuple[Kind, int, str]]:
    """The kind, the site and the words of each thing that a core waits for."""
    if core.handler and core.id in launch.pending:
        yield "deadlock", core.site, f"S waits for {launch.pending[core.id].description}"
    for pipe in (*list(Pipe)[1:], Pipe.S):
        note = core.waits[pipe]
        if core.stalled >> pipe & 1 or (pipe is Pipe.S and note.message and not core.handler):
            message = message_at(note.message)
            text = _Words(launch).format(message.template, *message.values(note.values))
            yield message.kind, note.site, f"{pipe.name} waits for {text}"


def _names(launch: Launch, cores: list[int]) -> str:
    more = f" and {len(cores) - _NAMED_CORES} more" if len(cores) > _NAMED_CORES else ""
    return ", ".join(map(launch.core_name, cores[:_NAMED_CORES])) + more


def whereabouts(launch: Launch) -> str:
    """At which line each core is, for a launch that is interrupted."""
    places: dict[tuple[str, int, str], list[int]] = {}
    for core in sorted(launch.cores(), key=lambda core: core.id):
        if core.state != State.DONE:
            for _, site, text in list(waits_of(launch, core)) or [("deadlock", core.site, "")]:
                location = launch.location_of(site)
                places.setdefault((location.file, location.line, text), []).append(core.id)
    rank = f" on rank {launch.rank}" if launch.rank else ""
    done = f"{launch.workspace.state.finished} of its {launch.blocks} blocks had ended"
    lines = [f"kernel {launch.kernel.name}{rank} was interrupted; {done}"]
    for (file, line, text), cores in places.items():
        lines += quote(file, line, ", ".join(filter(None, (_names(launch, cores), text))))
    return "\n".join(lines)


def deadlock(launch: Launch) -> Finding:
    """Who waits for what, with cores that wait for the same thing on the same line folded together."""
    waiting: dict[tuple[Kind, int, str], list[int]] = {}
    for core in sorted(launch.cores(), key=lambda core: core.id):
        if core.state != State.DONE:
            for wait in waits_of(launch, core):
                waiting.setdefault(wait, []).append(core.id)

    def words(text: str, cores: list[int]) -> str:
        return f"on {_names(launch, cores)}, {text}"

    ((kind, site, text), cores), *others = sorted(waiting.items(), key=lambda item: item[0][0] == "deadlock")
    message, state = f"nothing can proceed: {words(text, cores)}", launch.workspace.state
    hint = "every wait needs a matching set on each path that reaches it"
    if state.finished:
        message += f"; {state.finished} of the {launch.blocks} blocks have already ended"
    if (unstarted := launch.blocks - state.next_block) > 0:
        message += f"; {unstarted} blocks cannot start, since {launch.chip.name} runs {state.slot_count} at once"
        hint = f"a kernel whose blocks wait for each other can have at most {state.slot_count}"
    finding = launch.finding(kind, "error", message, hint, site, cores[0])
    for (_, site, text), cores in others[:_RELATED_WAITS]:
        finding.related += (related_at(launch.location_of(site), words(text, cores)),)
    by_id = {core.id: core for core in launch.cores()}
    waits = [(by_id[cores[0]], site, text) for (_, site, text), cores in waiting.items()][: _RELATED_WAITS + 1]
    near = (remedies.near_match(launch, core, text) for core, _, text in waits)
    finding.related += tuple(dict.fromkeys(filter(None, near)))
    finding.hint = remedies.remedy(launch, finding, [(core, site) for core, site, _ in waits])
    return finding
