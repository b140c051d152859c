"""Mends flags whose sets and waits do not pair up, by the one edit that leaves the fewest of them unpaired."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace

from jumar.chips import Pipe
from jumar.hints.outline import Id, Outline, Role, Statement, Step, frames, place_among, text_at
from jumar.hints.speech import Pair, Speech, event_of, line_with
from jumar.isa.sync.flags import HardEvent

_MOST_FLAGS = 64
"""Calls on one pair of pipes. The search takes about the square of their number."""
_UNPAIRED = 4
"""A call that has no partner in its loop weighs as much as this many that come out of turn."""
_OTHER = {Role.SET: Role.WAIT, Role.WAIT: Role.SET}

Placed = tuple[float, Step]
"""A set or a wait, with its place among the outline's steps."""


def is_users(step: Step) -> bool:
    """TileLang's compiler adds flags of its own, on the lines that they serve."""
    return "flag" in text_at(step.location).lower()


def placed_flags(outline: Outline) -> list[Placed]:
    return [(outline.index[step], step) for step in outline.having(Role.SET, Role.WAIT)]


def may_be(flag_id: Id, other: Id) -> bool:
    return flag_id == other or isinstance(flag_id, str) or isinstance(other, str)


def _out_of_turn(steps: Iterable[Step]) -> int:
    """A flag is set and waited for in turn. A wait under a condition may skip the first round, and a set the last."""
    count, open_set = 0, None
    for step in steps:
        count += open_set is not None if step.role is Role.SET else open_set is None and not step.is_guarded
        open_set = step if step.role is Role.SET else None
    return count + (open_set is not None and not open_set.is_guarded)


def _surplus(outline: Outline, steps: Iterable[Step], by_id: bool = False) -> int:
    balance: Counter[object] = Counter()
    for step in steps:
        balance[outline.level_of(step), by_id and step.id] += 1 if step.role is Role.SET else -1
    return sum(map(abs, balance.values()))


def defects(outline: Outline, flags: Iterable[Placed], pairs: Collection[Pair]) -> float:
    """How far the flags of these pairs are from pairing up. An id that is computed may be any."""
    concerned = (each for each in flags if each[1].pair in pairs)
    ordered, total = [step for _, step in sorted(concerned, key=lambda each: each[0])], 0.0
    for pair in pairs:
        steps = [step for step in ordered if step.pair == pair]
        ids: set[Id] = {step.id for step in steps if isinstance(step.id, int)} or {"any"}
        for chosen in ([step for step in steps if may_be(step.id, flag_id)] for flag_id in ids):
            total += _UNPAIRED * _surplus(outline, chosen) + _out_of_turn(chosen)
        total += _surplus(outline, steps, by_id=True) / 2
    return total


@dataclass(frozen=True)
class _Edit:
    gain: float
    distance: int
    """Of the mended calls from the work that they serve. It decides between equal gains."""
    words: str


class _Mender:
    def __init__(self, outline: Outline, speech: Speech, ids: Mapping[Pair, Collection[int]]) -> None:
        self.outline, self.speech, self.ids, self.flags = outline, speech, ids, placed_flags(outline)

    def gain(self, removed: Collection[Step], added: list[Placed]) -> float:
        pairs = {step.pair for step in removed} | {step.pair for _, step in added}
        edited = [each for each in self.flags if each[1] not in removed] + added
        return defects(self.outline, self.flags, pairs) - defects(self.outline, edited, pairs)

    def distance(self, step: Step, pair: Pair) -> int:
        is_set = step.role is Role.SET
        work = self.outline.work_before(step) if is_set else self.outline.work_after(step)
        return next(
            (count for count, each in enumerate(work) if each.works_on(pair[not is_set])), len(self.outline.steps)
        )

    def support(self, pair: Pair, flag_id: Id) -> int:
        """Of two ids, the one that more calls have is taken to be right, and else the one that is computed."""
        return 2 * sum((step.pair, step.id) == (pair, flag_id) for _, step in self.flags) + isinstance(flag_id, str)

    def renamings(self, step: Step) -> Iterator[_Edit]:
        """Give a call the pipes or the id of one that lacks a partner."""
        level, partners = self.outline.level_of(step), self.outline.having(_OTHER[step.role])
        for pair, flag_id in dict.fromkeys((p.pair, p.id) for p in partners if self.outline.level_of(p) == level):
            if pair != step.pair and may_be(flag_id, step.id):
                line = line_with(step, event_of(step.pair)) or frames(step.location)[-1]
                alike = [each for _, each in self.flags if each.pair == step.pair and line in frames(each.location)]
                words, edited = self.speech.change_pair([step], pair), [replace(each, pair=pair) for each in alike]
            elif pair == step.pair and flag_id != step.id:
                alike = [each for _, each in self.flags if each.location == step.location]
                words = f"change the id to {flag_id} on {self.speech.line(step.location)}"
                edited = [replace(each, id=flag_id) for each in alike]
            else:
                continue
            gain = self.gain(alike, [(self.outline.index[old], new) for old, new in zip(alike, edited, strict=True)])
            if words and gain > 0:
                other = "wait" if step.role is Role.SET else "set"
                distance = self.distance(step, pair) - self.distance(step, step.pair)
                distance += self.support(step.pair, step.id) - self.support(pair, flag_id) if pair == step.pair else 0
                yield _Edit(gain, distance, f"{words}, so that it pairs with its {other}")

    def _gap(self, statements: list[Statement], gap: int) -> float:
        """The place before a statement, or after the last."""
        if gap < len(statements):
            return self.outline.index[statements[gap].steps[0]] - 0.5
        return self.outline.index[statements[-1].steps[-1]] + 0.5

    def _words(self, statements: list[Statement], gap: int, role: Role) -> str:
        """A set is named by what it follows, and a wait by what it holds back."""
        is_after = gap == len(statements) or (role is Role.SET and gap > 0 and statements[gap].noun != "loop")
        return self.speech.after(statements[gap - 1]) if is_after else self.speech.before(statements[gap])

    def _calls(self, role: Role, pair: Pair, ids: Iterable[Id]) -> str:
        return " and ".join(self.speech.flag(role, pair, flag_id) for flag_id in ids)

    def _ids_of(self, step: Step) -> list[Id]:
        """Outside its own block, an id that is computed has to be spelt out."""
        return [step.id] if isinstance(step.id, int) else [*sorted(self.ids.get(step.pair, ()))]

    def partners(self, step: Step) -> Iterator[_Edit]:
        """Add the partner of a call to its block. A set orders the most if it comes late, and a wait if early."""
        role, block, callers = _OTHER[step.role], self.outline.block_of(step), frames(step.location)[:-1]
        pipe = step.pair[role is Role.WAIT]
        for depth in reversed(range(len(callers) + 1)):
            statements = self.outline.statements(block, callers[:depth])
            is_beside = block == step.nest and depth == len(callers)
            ids = [step.id] if is_beside else self._ids_of(step)
            if not (ids and all(each.line.line for each in statements)):
                continue
            stand_in = replace(step, role=role, nest=block)
            gains = [self.gain((), [(self._gap(statements, gap), stand_in)]) for gap in range(len(statements) + 1)]
            passed = [sum(each.works_on(pipe) for each in statements[:gap]) for gap in range(len(gains))]
            sign = 1 if role is Role.SET else -1
            gap = max(range(len(gains)), key=lambda gap: (gains[gap], sign * passed[gap], -sign * gap))
            words = f"call {self._calls(role, step.pair, ids)} {self._words(statements, gap, role)}"
            noun = "set" if role is Role.WAIT else "wait"
            reason = f"to pair with the {noun} on {self.speech.line(step.location)}"
            yield _Edit(gains[gap], len(callers) - depth, f"{words}, {reason}")

    def early_waits(self, wait: Step) -> Iterator[_Edit]:
        """A wait that comes before its set: that set is for the next round of a loop, or the two are swapped."""
        outline, start = self.outline, self.outline.index[wait]
        alike = (each for each in outline.having(Role.SET) if (each.pair, each.id) == (wait.pair, wait.id))
        set_ = next((each for each in alike if outline.index[each] > start and each.nest == wait.nest), None)
        if set_ is None:
            return
        level, ids = outline.level_of(wait), self._ids_of(wait)
        if level and ids and any(each.works_on(wait.pair[1]) for each in outline.between(wait, set_)):
            outside = wait.nest[: wait.nest.index(level[-1])]
            statements = outline.beside(wait, level[-1])
            gap = place_among(statements, wait)
            added = [replace(wait, role=role, nest=outside) for role in _OTHER]
            gain = self.gain((), [(self._gap(statements, gap + late), step) for late, step in enumerate(added)])
            sets, waits = (self._calls(role, wait.pair, ids) for role in _OTHER)
            words = (
                f"call {sets} {self.speech.before(statements[gap])} and {waits} {self.speech.after(statements[gap])}"
            )
            yield _Edit(gain, 0, f"{words}, since the first round waits for a set that only the second would have")
        elif set_.location.caller == wait.location.caller:
            words = f"move {self.speech.line(set_.location)} before {self.speech.line(wait.location)}"
            yield _Edit(self.gain([set_], [(start - 0.5, set_)]), 0, f"{words}, so that the set comes first")

    def edits(self, pair: Pair) -> Iterator[_Edit]:
        steps = [step for _, step in self.flags if step.pair == pair]
        for step in filter(is_users, steps):
            yield from self.renamings(step)
            yield from self.partners(step)
            if step.role is Role.WAIT:
                yield from self.early_waits(step)


def mend_unpaired(outline: Outline, speech: Speech, ids: Mapping[Pair, Collection[int]]) -> str:
    """`ids` has the pairs of pipes that had a set or a wait open when the launch stopped, with the ids they used."""
    mender = _Mender(outline, speech, ids)
    counts = Counter(step.pair for _, step in mender.flags)
    defective = {pair for pair in counts if counts[pair] <= _MOST_FLAGS and defects(outline, mender.flags, [pair])}
    if defective.isdisjoint(ids):
        return ""
    # A wrong call may be what keeps the open one from its partner.
    edits = [edit for pair in sorted(defective & ids.keys()) for edit in mender.edits(pair)]
    for _, step in mender.flags:
        if step.pair in defective - ids.keys() and is_users(step):
            edits += mender.renamings(step)
    best = max(edits, key=lambda edit: (edit.gain, -edit.distance), default=None)
    return best.words if best is not None and best.gain > 0 else ""


def has_event(source: Pipe, destination: Pipe) -> bool:
    return event_of((source, destination)) in HardEvent.__members__
