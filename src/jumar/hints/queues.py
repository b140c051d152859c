"""Mends the round of a queue's tensor: alloc, enque, deque and free."""

from __future__ import annotations

import re
from collections.abc import Hashable, Iterator
from dataclasses import dataclass

from jumar.chips import Pipe
from jumar.hints.outline import Outline, Role, Statement, Step, frames, place_among, text_at
from jumar.hints.speech import Speech
from jumar.ir import Location
from jumar.isa.tensor.types import TPosition
from jumar.library.buffers.queues import pipes_of
from jumar.library.wording import Language

ALLOC, ENQUE, DEQUE, FREE = (f"TQue.{name}" for name in ("alloc_tensor", "enque", "deque", "free_tensor"))
_POSITIONS = {Pipe.MTE2: TPosition.VECIN, Pipe.V: TPosition.VECOUT}
"""By the pipe that fills the tensor."""
_ASSIGNED = re.compile(r"(\w+)\s*=(?!=)")


@dataclass(frozen=True)
class _Held:
    """A tensor that the kernel has taken from a queue, as the function that then uses it knows the two."""

    step: Step
    callers: list[Location]
    tensor: str
    queue: str


def _label(operand: object) -> str:
    """An element of an array or of an object has none."""
    return getattr(operand, "label", "")


class Queues:
    def __init__(self, outline: Outline, speech: Speech) -> None:
        self.outline, self.speech, self.steps = outline, speech, outline.having(Role.QUEUE)
        self.is_cpp = speech.language is Language.CPP

    def _receiver(self, step: Step) -> str:
        """The queue with its `.` or `->`, as the step's line has it."""
        call = re.escape(step.node.api.cpp_name if self.is_cpp else step.name.rpartition(".")[2])
        found = re.findall(
            rf"([\w\[\]]+(?:(?:\.|->)[\w\[\]]+)*(?:\.|->))(?:template\s+)?{call}\b", text_at(step.location)
        )
        own = f"{_label(step.node.args['self'])}."
        return own if len(found) != 1 else found[0]

    def _identity(self, step: Step) -> Hashable:
        """Only the text tells apart the queues of an array, and those of C++, which reaches each through a handle."""
        queue = step.node.args["self"]
        return self._receiver(step).removeprefix("this->") if self.is_cpp or not _label(queue) else id(queue)

    def _tensor(self, step: Step) -> str:
        if "tensor" in step.node.args:
            return _label(step.node.args["tensor"])
        assigned = _ASSIGNED.search(text_at(step.location))
        return assigned[1] if assigned and self.is_cpp else _label(step.node.result)

    def _held(self, step: Step) -> _Held:
        """A helper may return the tensor at once."""
        *callers, line = frames(step.location)
        if callers and text_at(line).lstrip().startswith("return") and (name := _ASSIGNED.search(text_at(callers[-1]))):
            return _Held(step, callers[:-1], name[1], f"{_label(step.node.args['self'])}.")
        return _Held(step, callers, self._tensor(step), self._receiver(step))

    def _of_same_queue(self, step: Step) -> list[Step]:
        return [each for each in self.steps if self._identity(each) == self._identity(step)]

    def _never_given_back(self, name: str) -> Iterator[_Held]:
        """What these calls take, and no enque or free of the same queue follows."""
        held: dict[Hashable, list[Step]] = {}
        for step in self.steps:
            taken = held.setdefault(self._identity(step), [])
            if step.name in (ALLOC, DEQUE):
                taken.append(step)
            elif taken:
                named = [each for each in taken if self._tensor(each) == self._tensor(step)]
                taken.remove((named or taken)[-1])
        return (self._held(step) for steps in held.values() for step in steps if step.name == name)

    def _last_use(self, held: _Held, pipe: Pipe, until: str) -> Statement:
        """The last statement of its block that works on this pipe, before the queue's next call of that name."""
        statements = self.outline.statements(held.step.nest, held.callers)
        start, stops = place_among(statements, held.step), self._of_same_queue(held.step)
        last = statements[start]
        for statement in statements[start + 1 :]:
            if any(step in stops and step.name == until for step in statement.steps):
                break
            if statement.works_on(pipe) or re.search(rf"\b{re.escape(held.tensor)}\b", text_at(statement.line)):
                last = statement
        return last

    def _call(self, held: _Held, name: str) -> str:
        return f"{held.queue}{self.speech.spelt(name.rpartition('.')[2] + '(x)')}".replace("(x)", f"({held.tensor})")

    def _give_back(self, step: Step, taken_by: str, name: str, until: str) -> str:
        kind = step.node.args["self"].type
        for held in self._never_given_back(taken_by):
            is_same = (
                held.step.node.args["self"].type == kind if self.is_cpp else held.step in self._of_same_queue(step)
            )
            if is_same and held.tensor and (pipes := pipes_of(kind)):
                where = self.speech.after(self._last_use(held, pipes[name == FREE], until))
                return f"call {self._call(held, name)} {where}"
        return ""

    def _redirect(self, step: Step, queue: str) -> str:
        old, new = (text.removesuffix("->").removesuffix(".") for text in (self._receiver(step), queue))
        return f"change {old} to {new} on {self.speech.line(step.location)}" if old and new and old != new else ""

    def _to_its_own_queue(self, step: Step) -> str:
        origins = (held for name in (ALLOC, DEQUE) for held in self._never_given_back(name))
        return next((self._redirect(step, each.queue) for each in origins if each.tensor == self._tensor(step)), "")

    def _never_taken(self) -> Iterator[Step]:
        """The last enque of each queue that has more of those than deques."""
        for step in (each for each in self.steps if each.name == ENQUE):
            names = [each.name for each in self._of_same_queue(step)]
            if names.count(ENQUE) > names.count(DEQUE):
                yield step

    def _take(self, step: Step) -> str:
        for enque in self._never_taken():
            if enque.node.args["self"].type == step.node.args["self"].type and (
                self.is_cpp or enque in self._of_same_queue(step)
            ):
                tensor, queue = self._tensor(enque), self._receiver(enque)
                dtype = enque.node.args["tensor"].type.dtype
                call = f"template DeQue<{dtype.cpp}>()" if self.is_cpp else f"deque({tensor}.dtype)"
                return f"call {tensor} = {queue}{call} after {self.speech.line(enque.location)}"
        return ""

    def mend(self, step: Step) -> str:
        """For a call at which the launch stopped."""
        if step.name == ALLOC:
            return self._give_back(step, DEQUE, FREE, until=ALLOC) or self._give_back(step, ALLOC, FREE, until=ALLOC)
        if step.name == DEQUE:
            filled = (self._redirect(step, self._receiver(each)) for each in self._never_taken() if not self.is_cpp)
            return self._give_back(step, ALLOC, ENQUE, until=DEQUE) or next(filled, "")
        return self._to_its_own_queue(step) or self._take(step)

    def misplaced(self, *accesses: Step) -> str:
        """A queue in UB whose position names other pipes than those that use it, if one of these is among them."""
        outline = self.outline
        for alloc in (step for step in self.steps if step.name == ALLOC):
            position, name = alloc.node.args["self"].type.position, self._tensor(alloc)
            enques = (each for each in self._of_same_queue(alloc) if outline.index[each] > outline.index[alloc])
            enque = next((each for each in enques if each.name == ENQUE), None)
            if enque is None or position not in _POSITIONS.values() or alloc.node.args["self"].type.is_tbuf:
                continue
            work = (each for each in outline.between(alloc, enque) if each.role is Role.WORK)
            filling = [each for each in work if re.search(rf"\b{re.escape(name)}\b", text_at(each.location))]
            wanted = _POSITIONS.get(filling[-1].pipe or Pipe.V) if filling else None
            if wanted not in (position, None) and not set(filling).isdisjoint(accesses):
                queue = self._receiver(alloc).removesuffix("->").removesuffix(".")
                return f"declare {queue} at {wanted.name} and not at {position.name}"
        return ""
