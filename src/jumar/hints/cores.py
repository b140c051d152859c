"""Mends what orders one core after another: flags between cores, barriers of all cores, and a collective's calls."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass

from jumar.chips import Pipe
from jumar.hints import flags
from jumar.hints.outline import Outline, Role, Statement, Step, place_among, shared, text_at
from jumar.hints.speech import Speech
from jumar.isa.sync.cross_core import CUBE_AND_ONE, CUBE_AND_VECTORS, IDS

_STORING = (Pipe.MTE3, Pipe.FIX)
_HAND_WRITTEN_IDS = 11
"""`sync_all` takes those above."""


@dataclass(frozen=True)
class Access:
    step: Step
    pipe: Pipe
    writes: bool


def _share_a_core(one: Step, other: Step) -> bool:
    """The code of cube and vector cores parts at its outermost branches."""
    branches = [[each for each in step.nest if not each.is_loop] for step in (one, other)]
    return shared(*branches) > 0 or not all(branches)


class Cores:
    def __init__(self, outline: Outline, speech: Speech, waits_on_pipes: bool) -> None:
        """A wait holds back just the pipe that it names only on the 950."""
        self.outline, self.speech, self.waits_on_pipes = outline, speech, waits_on_pipes
        self.sets, self.waits = outline.having(Role.CORE_SET), outline.having(Role.CORE_WAIT)

    def _has_same_id(self, set_: Step, wait: Step) -> bool:
        ids = [step.id % IDS if isinstance(step.id, int) else step.id for step in (set_, wait)]
        return flags.may_be(*ids)

    def _pair_up(self, set_: Step, wait: Step) -> bool:
        if set_.mode in (CUBE_AND_VECTORS, CUBE_AND_ONE):
            is_reached = not _share_a_core(set_, wait) or all(each.is_loop for each in set_.nest)
        else:
            is_reached = _share_a_core(set_, wait)
        has_mode = set_.mode == wait.mode or (wait.mode is None and set_.mode != CUBE_AND_ONE)
        return self._has_same_id(set_, wait) and is_reached and has_mode

    def _statement(self, step: Step, loops: int) -> Statement:
        """That of its own function which holds it, with no more than so many loops round it."""
        statements = self.outline.beside(step, step.loops[loops] if loops < len(step.loops) else None)
        return statements[place_among(statements, step)]

    def _set_after(self, step: Step, pipe: Pipe, mode: int, flag_id: int | str, loops: int) -> str:
        call = self.speech.core_flag(Role.CORE_SET, mode, pipe, flag_id)
        return f"{call} {self.speech.after(self._statement(step, loops))}"

    def _wait(self, mode: int, flag_id: int | str) -> str:
        return self.speech.core_flag(Role.CORE_WAIT, mode, Pipe.S, flag_id)

    # Flags that do not pair up

    def _rename(self, set_: Step, wait: Step) -> str:
        if self._has_same_id(set_, wait):
            is_set_right = set_.mode in (CUBE_AND_VECTORS, CUBE_AND_ONE)
            wrong, mode = (wait, set_.mode) if is_set_right else (set_, wait.mode or CUBE_AND_VECTORS)
            return f"change the mode to {mode} on {self.speech.line(wrong.location)}"
        is_taken = sum(self._has_same_id(set_, each) for each in self.sets) > 1
        wrong, right = (set_, wait) if is_taken else (wait, set_)
        return f"change the id to {right.id} on {self.speech.line(wrong.location)}"

    def _copies_elsewhere(self, step: Step, pipes: tuple[Pipe, ...]) -> list[Step]:
        return [each for each in self.outline.having(Role.WORK) if each.pipe in pipes and not _share_a_core(each, step)]

    def _add_set(self, wait: Step) -> str:
        """If the waiting core goes on to load, the other has stored. Otherwise the other has loaded."""
        copies = (each for each in self.outline.work_after(wait) if each.pipe in (Pipe.MTE2, *_STORING))
        following = [each for each in copies if _share_a_core(each, wait)]
        answered = [each for each in self.outline.steps[: self.outline.index[wait]] if each in self.sets]
        is_answer = any(each.nest == wait.nest and each.pipe in _STORING for each in answered)
        loads = bool(following) and following[0].pipe is Pipe.MTE2 and not is_answer
        others = self._copies_elsewhere(wait, _STORING if loads else (Pipe.MTE2,))
        if not others or others[-1].pipe is None:
            return ""
        mode = CUBE_AND_VECTORS if wait.mode is None else wait.mode
        return "call " + self._set_after(others[-1], others[-1].pipe, mode, wait.id, len(wait.loops))

    def _add_wait(self, set_: Step) -> str:
        call, loops = self._wait(set_.mode or 0, set_.id), len(set_.loops)
        if set_.pipe in _STORING:
            loads = self._copies_elsewhere(set_, (Pipe.MTE2,))
            return f"call {call} {self.speech.before(self._statement(loads[0], loops))}" if loads else ""
        questions = [each for each in self.sets if not _share_a_core(each, set_)]
        return f"call {call} {self.speech.after(self._statement(questions[-1], loops))}" if questions else ""

    def mend_unpaired(self) -> str:
        sets = [each for each in self.sets if not any(self._pair_up(each, wait) for wait in self.waits)]
        waits = [each for each in self.waits if not any(self._pair_up(set_, each) for set_ in self.sets)]
        if sets and waits:
            set_, wait = max(((s, w) for s in sets for w in waits), key=lambda pair: self._has_same_id(*pair))
            return f"{self._rename(set_, wait)}, so that the set and the wait pair up"
        if waits and (words := self._add_set(waits[0])):
            return f"{words}, to pair with the wait on {self.speech.line(waits[0].location)}"
        if sets and (words := self._add_wait(sets[0])):
            return f"{words}, to pair with the set on {self.speech.line(sets[0].location)}"
        return next(filter(None, (self._first_and_last(set_, wait) for set_ in self.sets for wait in self.waits)), "")

    def _first_and_last(self, set_: Step, wait: Step) -> str:
        """A flag that frees a buffer for the next round needs a set before the loop, and a wait after it."""
        if not (self._pair_up(set_, wait) and set_.loops and wait.loops and isinstance(set_.id, int)):
            return ""
        index, loop = self.outline.index, wait.loops[-1]
        comes_first = any(loop in each.nest and index[each] > index[wait] for each in self.sets)
        if set_.pipe is None or set_.pipe in _STORING or wait.nest[-1] is not loop or not comes_first:
            return ""
        calls = []
        if not any(each is not set_ and self._pair_up(each, wait) for each in self.sets):
            call = self.speech.core_flag(Role.CORE_SET, set_.mode or 0, set_.pipe, set_.id)
            calls.append(f"{call} {self.speech.before(self._statement(set_, 0))}")
        if not any(each is not wait and self._pair_up(set_, each) for each in self.waits):
            calls.append(f"{self._wait(set_.mode or 0, wait.id)} {self.speech.after(self._statement(wait, 0))}")
        return f"call {' and '.join(calls)}, since each round waits for the set of an earlier one" if calls else ""

    # Races between the cores of a block

    def _links(self, first: Access, second: Access) -> Iterator[tuple[Step, Step]]:
        """The flags that lead from the one's core to the other's. Those that are set soonest after it come first."""
        index = self.outline.index
        for set_ in sorted(
            self.sets, key=lambda each: (index[each] < index[first.step], abs(index[each] - index[first.step]))
        ):
            for wait in self.waits:
                if _share_a_core(set_, first.step) and _share_a_core(wait, second.step) and self._pair_up(set_, wait):
                    yield set_, wait

    def _flaw(self, first: Access, second: Access, set_: Step, wait: Step) -> str:
        index, speech = self.outline.index, self.speech
        if index[set_] < index[first.step]:
            return f"move {speech.line(set_.location)} {speech.after(self._statement(first.step, len(set_.loops)))}"
        for step, access in ((set_, first), (wait, second)):
            is_right = step.pipe is access.pipe or (
                step is wait and (not self.waits_on_pipes or step.pipe in (Pipe.S, None))
            )
            if not is_right and step.pipe is not None and access.pipe is not Pipe.S:
                return speech.change([step], f"PIPE_{step.pipe.name}", f"PIPE_{access.pipe.name}")
        if index[wait] > index[second.step] and first.writes:
            return f"move {speech.line(wait.location)} {speech.before(self._statement(second.step, len(wait.loops)))}"
        return ""

    def order(self, old: Access, new: Access, is_mixed: bool) -> tuple[str, bool]:
        """The edit, and whether it puts `old` first. `old` ran first, which may have been chance."""
        sound = {}
        for first, second in ((old, new), (new, old)):
            if link := next(self._links(first, second), None):
                if words := self._flaw(first, second, *link):
                    return words, first is old
                sound[first] = link[0]
        taken = {step.id for step in self.sets}
        free = [each for each in range(_HAND_WRITTEN_IDS) if each not in taken] or [0]
        # A Matmul takes the lowest ids, and a computed id is seldom high.
        is_crowded = any(isinstance(each, str) for each in taken) or any("Matmul" in s.name for s in self.outline.steps)
        flag_id = free[-1 if is_crowded else 0]
        mode, loops = CUBE_AND_VECTORS, min(len(old.step.loops), len(new.step.loops))
        first, second = (new, old) if new.writes and not old.writes else (old, new)
        where = self.speech.before(self._statement(second.step, loops))
        if first in sound and loops:
            # The next round must not start until the other core has answered.
            where, first, second = self.speech.after(self._statement(sound[first], loops)), second, first
        elif second in sound and loops:
            where = self.speech.after(self._statement(sound[second], loops))
        if first.pipe is Pipe.S or not is_mixed:
            return "", True
        announce = self._set_after(first.step, first.pipe, mode, flag_id, loops)
        return f"call {announce} and {self._wait(mode, flag_id)} {where}", first is old

    # All cores

    def meet(self, one: Step, other: Step, is_mixed: bool) -> str:
        """If all cores meet between the two already, it is the next round that comes too soon."""
        first, second = sorted((one, other), key=self.outline.index.__getitem__)
        if any(step.name == "sync_all" for step in self.outline.between(first, second)):
            second = first
        statements = self.outline.around(one, other)
        return (
            f"call {self.speech.sync_all(is_mixed)} {self.speech.before(statements[place_among(statements, second)])}"
        )

    def _collective_calls(self, name: str) -> list[Step]:
        return [step for step in self.outline.having(Role.COLLECTIVE) if step.name == f"Hccl.{name}"]

    def meet_before_commit(self, access: Step) -> str:
        index = self.outline.index
        commit = next((step for step in self._collective_calls("commit") if index[step] > index[access]), None)
        if commit is None:
            return ""
        return f"call {self.speech.sync_all(False)} before {self.speech.line(commit.location)}"

    def _on_handle(self, step: Step, name: str) -> str:
        """Another call with the object and the handle of this one."""
        text = text_at(step.location)
        found = re.search(r"(\w+(?:\.|->))(?:[Cc]ommit|[Ww]ait)\((\w+)\)", text)
        owner, handle = found.groups() if found else ("", "")
        if prepared := not found and re.search(r"(\w+)\s*=\s*(\w+(?:\.|->))", text):
            handle, owner = prepared.groups()
        return f"{owner}{self.speech.spelt(f'{name}(x)').replace('(x)', f'({handle})')}" if owner else ""

    def wait_for_collective(self, prepared: Step, access: Step) -> str:
        if not (call := self._on_handle(prepared, "wait")):
            return ""
        return f"call {call} {self.speech.before(self._statement(access, min(len(access.loops), 1)))}"

    def mend_collective(self, step: Step, message: str) -> str:
        """For the call at which the collective service stopped a launch, with this message."""
        here = self.speech.line(step.location)
        if step.name == "Hccl.finalize" and "still polls" in message:
            reason = "since finalize clears the counters that a slower core still polls"
            first = next(each for each in self._collective_calls("finalize") if each.nest == step.nest)
            return f"call {self.speech.sync_all(False)} before {self.speech.line(first.location)}, {reason}"
        if step.name == "Hccl.wait" and "has no commit" in message and (call := self._on_handle(step, "commit")):
            if all(self._on_handle(each, "commit") != call for each in self._collective_calls("commit")):
                return f"call {call} before {here}, since each wait needs a commit of its own"
        return ""
