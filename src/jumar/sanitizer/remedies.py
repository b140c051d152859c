"""The hint of a race: an edit from `jumar.hints`, and what it achieves for the user's buffer."""

from __future__ import annotations

from functools import cached_property

from jumar.chips import Pipe
from jumar.hints.cores import Access, Cores
from jumar.hints.outline import Outline, Step
from jumar.hints.queues import Queues
from jumar.hints.races import Race
from jumar.hints.speech import Speech
from jumar.library.wording import Spelt
from jumar.sanitizer.native.state import Role
from jumar.sanitizer.parties import Party
from jumar.sim.run.launch import Launch
from jumar.sim.run.remedies import without_losing_the_finding


def _in_general(first: Party, second: Party) -> str:
    """For what no single edit is known to mend."""
    between = f"between {first.line} and {second.line}"
    if first.location == second.location:
        between = f"between one run of {first.line} and the next"
    if first.shares_core_with(second) and first.pipe is second.pipe and first.warp:
        return f"synchronise the threads {between}, or update the element atomically"
    if first.shares_core_with(second) and first.pipe is second.pipe and first.is_late:
        return f'call mem_bar("VST_VLD") {between}'
    if first.shares_core_with(second):
        return f"call pipe_barrier(PipeID.PIPE_ALL) {between}"
    if first.run.rank != second.run.rank:
        return "let both ranks finish their access and meet in a collective before either goes on"
    if first.is_server or second.is_server:
        server, core = (first, second) if first.is_server else (second, first)
        drain = "pipe_barrier(PipeID.PIPE_ALL), and sync_all() if several cores take part"
        return f"move {core.line} after the handle's wait, or finish it before the commit on {server.line} with {drain}"
    if first.role is second.role is Role.WRITE:
        return "give each core bytes of its own, or use atomic adds, or put sync_all() between the writes"
    return f"give each core bytes of its own, or put sync_all() {between}"


def _purpose(first: Party, second: Party, name: str) -> str:
    does, done = "reads" if second.role is Role.READ else "writes", "read" if first.role is Role.READ else "written"
    one, other = first.pipe.name, second.pipe.name
    if not first.shares_core_with(second):
        one, other = (f"the {party.core_name}" if party.is_server else party.core_name for party in (first, second))
    elif one == other:
        one, other = first.line, second.line if first.location != second.location else "its next run"
    what, pronoun = (f"'{name}'", "it") if name else ("these bytes", "them")
    return f"so that {other} {does} {what} only after {one} has {done} {pronoun}"


class Remedies:
    """For one launch. `cause` is the hint of a fault that stopped it, which then explains its races too."""

    def __init__(self, launch: Launch, cause: str = "") -> None:
        self._launch, self._cause = launch, cause

    @cached_property
    def _outline(self) -> Outline:
        return Outline(self._launch.kernel)

    def hint(self, first: Party, second: Party, is_as_run: bool, argument: str) -> str:
        """`is_as_run` tells whether `first` ran first. `argument` names their bytes, if they are in global memory."""
        with without_losing_the_finding():
            return self._hint(first, second, is_as_run, argument)
        return _in_general(first, second)

    def _hint(self, first: Party, second: Party, is_as_run: bool, argument: str) -> str:
        is_inside = first.shares_core_with(second) and first.pipe is second.pipe and (first.warp or first.is_late)
        if first.run is not second.run or is_inside:
            return _in_general(first, second)
        if isinstance(self._cause, Spelt):
            return self._cause
        one, other = (self._outline.step_at(party.location, party.site.call) for party in (first, second))
        if one is None or other is None:
            return _in_general(first, second)
        speech = Speech(self._outline, second.location.file)
        if first.shares_core_with(second):
            race = Race(self._outline, speech, one, other, (first.pipe, second.pipe))
            is_on_cube = first.core == 0 and not self._launch.chip.has_unified_cores
            edit, is_in_order = Queues(self._outline, speech).misplaced(one, other) or race.mend(is_on_cube), True
        elif is_as_run:
            edit, is_in_order = self._between_cores(speech, (first, one), (second, other))
        else:
            edit, is_reversed = self._between_cores(speech, (second, other), (first, one))
            is_in_order = not is_reversed
        if not edit:
            return _in_general(first, second)
        names = (self._launch.executable.buffer_at(party.site_number, party.operand) for party in (second, first))
        name = argument or next(filter(None, names), "")
        purpose = _purpose(first, second, name) if is_in_order else _purpose(second, first, name)
        is_shared = first.block != second.block and not (first.is_server or second.is_server)
        return Spelt(f"{edit}, {purpose}" + "; or give each core bytes of its own" * is_shared)

    def _between_cores(self, speech: Speech, old: tuple[Party, Step], new: tuple[Party, Step]) -> tuple[str, bool]:
        """The edit, and whether it puts `old` first."""
        cores, index = Cores(self._outline, speech, self._launch.chip.is_950), self._outline.index
        (first, one), (second, other) = old, new
        if first.is_server or second.is_server:
            (server, prepared), (core, access) = (old, new) if first.is_server else (new, old)
            if server.role is Role.READ or core.role is not Role.READ:
                if edit := cores.meet_before_commit(access):
                    return edit, core is first
            is_later = core.role is Role.READ and index[access] > index[prepared]
            return cores.wait_for_collective(prepared, access) if is_later else "", server is first
        is_mixed = (first.core == 0) != (second.core == 0)
        if first.block == second.block and (is_mixed or cores.sets):
            earlier, later = (Access(step, party.pipe, party.role is not Role.READ) for party, step in (old, new))
            return cores.order(earlier, later, is_mixed)
        if one is other or (Pipe.S in (first.pipe, second.pipe) and is_mixed):
            return "", True
        return cores.meet(one, other, is_mixed), index[one] < index[other]
