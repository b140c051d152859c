"""Orders two accesses of one core. A flag or a barrier that is there already is mended before another is added."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

from jumar.chips import Pipe
from jumar.hints import flags
from jumar.hints.outline import UNNAMED, Outline, Role, Step, frames, place_among
from jumar.hints.speech import Pair, Speech
from jumar.isa.sync.flags import HAND_WRITTEN_IDS


@dataclass(frozen=True)
class Race:
    """`first` has to be complete before `second` starts."""

    outline: Outline
    speech: Speech
    first: Step
    second: Step
    pair: Pair

    @property
    def window(self) -> list[Step]:
        return self.outline.between(self.first, self.second)

    def _partner(self, step: Step, among: list[Step]) -> Step | None:
        wanted = Role.WAIT if step.role is Role.SET else Role.SET
        alike = (each for each in among if (each.role, each.pair) == (wanted, step.pair))
        return next((each for each in alike if flags.may_be(each.id, step.id) and flags.is_users(each)), None)

    def _whole_flags(self) -> Iterator[tuple[Step, Step]]:
        """The sets in the window whose waits are there too."""
        window = self.window
        for index, step in enumerate(window):
            if step.role is Role.SET and flags.is_users(step) and (wait := self._partner(step, window[index:])):
                yield step, wait

    def _is_needed(self, set_: Step, wait: Step) -> bool:
        """Whether it may be all that orders some other work. One that leads the wrong way round is not."""
        outline, (source, destination) = self.outline, set_.pair
        if (destination, source) == self.pair:
            return False
        earlier = {name for each in outline.work_before(set_) if each.works_on(source) for name in each.buffers}
        later = {name for each in outline.work_after(wait) if each.works_on(destination) for name in each.buffers}
        may_share = bool(earlier and later) and (UNNAMED in earlier | later or not earlier.isdisjoint(later))
        twins = (each for each in outline.having(Role.WAIT) if each.pair == wait.pair and each is not wait)
        return may_share and all(each.loops != wait.loops for each in twins)

    def _meant_pair(self, set_: Step, wait: Step) -> Pair | None:
        """The pipes of the work on either side of a flag."""
        before, after = self.outline.work_before(set_), self.outline.work_after(wait)
        if before and after and before[0].pipe is not None and after[0].pipe is not None:
            return before[0].pipe, after[0].pipe
        return None

    def redirect(self) -> str:
        outline, everything = self.outline, flags.placed_flags(self.outline)
        for set_, wait in self._whole_flags():
            pair = self._meant_pair(set_, wait)
            serves = pair is not None and (pair[0] is self.pair[0] or pair[1] is self.pair[1])
            if pair is None or not serves or pair == set_.pair or not flags.has_event(*pair):
                continue
            if replace(self, pair=pair)._is_needed(set_, wait):
                continue
            steps = [set_, wait]
            if outline.index[wait] < outline.index[set_]:
                # It leads to the next round, so the calls before and after the loop belong to it.
                alike = (each for _, each in everything if each.pair == set_.pair and each.loops != set_.loops)
                steps += [each for each in alike if flags.may_be(each.id, set_.id)]
            edited = [(place, replace(step, pair=pair) if step in steps else step) for place, step in everything]
            before, after = (flags.defects(outline, each, {pair, set_.pair}) for each in (everything, edited))
            if after <= before and (
                words := self.speech.change_pair(sorted(steps, key=outline.index.__getitem__), pair)
            ):
                return words
        return ""

    def move(self) -> str:
        """The right flag, with its set before the first access, or its wait after the second."""
        outline, window = self.outline, self.window
        for step in (each for each in window if each.role in (Role.SET, Role.WAIT) and each.pair == self.pair):
            index, is_wait = outline.index[step], step.role is Role.WAIT
            stray = self._partner(step, outline.steps[index::-1] if is_wait else outline.steps[index:])
            access = self.first if is_wait else self.second
            if stray is None or stray in window or not access.is_in(stray.nest):
                continue
            statements = outline.statements(stray.nest, frames(stray.location)[:-1])
            low, high = sorted((index, outline.index[stray]))
            passed = [each for each in statements if low < outline.index[each.steps[0]] < high]
            busy = [each for each in passed if each.works_on(self.pair[not is_wait])]
            if any(access in each.steps for each in busy):
                where = self.speech.after(busy[-1]) if is_wait else self.speech.before(busy[0])
                return f"move {self.speech.line(stray.location)} {where}"
        return ""

    def _free_id(self) -> int:
        """A queue takes the lowest id that it finds free, and a computed id is seldom high."""
        taken = {step.id for step in self.outline.having(Role.SET, Role.WAIT) if step.pair == self.pair}
        free = [each for each in range(HAND_WRITTEN_IDS) if each not in taken] or [HAND_WRITTEN_IDS]
        is_crowded = self.outline.having(Role.QUEUE) or any(isinstance(each, str) for each in taken)
        return free[-1 if is_crowded else 0]

    def add_flag(self) -> str:
        """Both calls go in one block, with the set first, so they can neither deadlock nor leave the flag set.

        They enclose no other work of the two pipes. All races across the same gap therefore get the same edit.
        """
        speech, (source, destination) = self.speech, self.pair
        statements = self.outline.around(self.first, self.second)
        last = place_among(statements, self.second)
        sources = [
            index
            for index in range(last)
            if statements[index].works_on(source) or self.first in statements[index].steps
        ]
        start = sources[-1] + 1 if sources else 0
        held = next((each for each in statements[start:last] if each.works_on(destination)), statements[last])
        set_, wait = (speech.flag(role, self.pair, "id") for role in (Role.SET, Role.WAIT))
        early = f" {speech.after(statements[start - 1])}" if sources else ""
        return f"call {set_}{early} and {wait} {speech.before(held)}, with id {self._free_id()}"

    def barrier(self, pipe: Pipe | None) -> str:
        for step in self.window:
            if step.role is Role.BARRIER and step.pipe not in (pipe, None):
                following = self.outline.work_after(step)
                is_needed = following and following[0].works_on(step.pipe)
                new = f"PIPE_{'ALL' if pipe is None else pipe.name}"
                if not is_needed and (words := self.speech.change([step], f"PIPE_{step.pipe.name}", new)):
                    return words
        statements = self.outline.around(self.first, self.second)
        return (
            f"call {self.speech.barrier(pipe)} {self.speech.before(statements[place_among(statements, self.second)])}"
        )

    def mend(self, is_on_cube: bool) -> str:
        source, destination = self.pair
        if source is destination:
            return self.redirect() or self.barrier(source)
        if not flags.has_event(source, destination) or (is_on_cube and Pipe.S in self.pair):
            return self.barrier(None)
        return self.move() or self.redirect() or self.add_flag()
