"""Follows the bad values of one launch from where they start, until the first reaches global memory."""

from __future__ import annotations

import bisect
import ctypes
from dataclasses import dataclass
from typing import Any

import numpy as np

from jumar.chips import Pipe
from jumar.errors import Finding
from jumar.ir import DType, Memory
from jumar.isa.footprint import Use
from jumar.isa.simt.lanes import WARP
from jumar.sanitizer.numerics.flow import Kind, Starts, follow
from jumar.sanitizer.numerics.operands import LASTING, Operand, Tags, joined
from jumar.sim import layout
from jumar.sim.operations import CONTROL, DTYPES, FOLLOWING, MAX_ACCESSES, SHOWN, Operation, Request
from jumar.sim.run.buffers import host_bytes
from jumar.sim.run.launch import Launch
from jumar.sim.run.observers import Watch
from jumar.sim.run.workspace import reserve
from jumar.sim.sites import related_at

_TITLES = {"add": "a sum", "sub": "a difference", "mul": "a product", "div": "a division", "rem": "a remainder"}
_TITLES |= {"convert": "a cast", "conversion": "a cast"}
_HINTS = {
    "exp": "subtract the largest element first, or compute in a wider type",
    "div": "keep the divisor away from 0",
    "cast": "scale or clamp the value before the cast",
}


@dataclass(frozen=True)
class _Origin:
    """One operation at which bad values started. Their tags count on from `first`, in steps of 2."""

    first: int
    site: int
    core: int
    title: str
    unit: str
    """What its result is made of: elements, lanes or threads."""
    result_name: str
    dtype: DType
    starts: Starts
    places: list[int]
    numbers: np.ndarray


class _Block:
    def __init__(self, launch: Launch) -> None:
        self.tags, self.origins, self.next_tag = Tags(launch), list[_Origin](), 2


def _text(number: float) -> str:
    return f"{number:.7g}"


class Follower(Watch):
    def __init__(self, launch: Launch) -> None:
        self._launch, space = launch, launch.workspace
        self._operations: list[Operation] = launch.kernel.options["operations"]
        self._pages, address = reserve(space.state.slot_count * layout.CORES_PER_BLOCK * SHOWN.size)
        self._control = layout.register_at(CONTROL, space.address)
        self._control.shown = address
        self._blocks: dict[int, tuple[int, _Block]] = {}
        """By slot: the block that it holds, and what is known of that."""

    def pace(self, stalled: bool) -> bool:
        if not self._control.caller:
            return stalled
        number, self._control.caller = self._control.caller - 1, 0
        slot, index = divmod(number, layout.CORES_PER_BLOCK)
        core = self._launch.workspace.core(slot, index)
        if self._blocks.get(slot, (-1,))[0] != core.block:
            self._blocks[slot] = core.block, _Block(self._launch)
        block = self._blocks[slot][1]
        with np.errstate(all="ignore"):
            self._look(block, core, layout.as_ctype(SHOWN).from_address(self._control.shown + number * SHOWN.size))
        layout.register_at(FOLLOWING, core.arena).which = block.tags.following
        return False

    def _look(self, block: _Block, core: Any, shown: Any) -> None:
        operation = self._operations[shown.request - Request.VALUES] if shown.request >= Request.VALUES else None
        site, listed = self._launch.sites[core.site], shown.accesses[core.pipe != Pipe.S]
        count = listed.count if operation is None or operation.has_accesses else 0
        accesses = listed.items[: min(count, MAX_ACCESSES)]
        operands = joined([block.tags.in_memory(core, each, shown.before) for each in accesses if each.use & Use.READ])
        results = joined([block.tags.in_memory(core, each) for each in accesses if each.use & Use.WRITE])
        names = iter(operation.operands if operation else ())
        for value in shown.values[: shown.value_count]:
            dtype = DTYPES[value.dtype]
            data = host_bytes(ctypes.addressof(shown.data) + value.offset, value.lanes * dtype.size).copy()
            operands.append(block.tags.in_value(core, next(names, "scalar"), dtype, data))
        if operation is not None:
            results += [operands.pop()] if operation.has_result else []
            kind = Kind.of(operation.name, operation.has_accesses, False if operation.has_accesses else None)
        else:
            name = site.call.api.name if site.call else ""
            kind = Kind.of(name, shown.request == Request.MOVE, shown.request == Request.LANEWISE)
        for result in results:
            if starts := follow(kind, operands, result, may_start=count <= MAX_ACCESSES):
                self._start(block, core, operation, result, starts)
            block.tags.keep(core, result)
            if result.memory is Memory.GM and result.tags.any():
                self._control.is_done = True
                return self._launch.note(self._finding(block, core, result))

    def _start(self, block: _Block, core: Any, operation: Operation | None, result: Operand, starts: Starts) -> None:
        site, count = self._launch.sites[core.site], len(starts.elements)
        tags = result.tags[: len(result.numbers) * result.dtype.size].reshape(-1, result.dtype.size)
        tags[starts.elements] = (block.next_tag + 2 * np.arange(count) + starts.is_saturated * LASTING)[:, None]
        places = [result.element(index) for index in starts.elements]
        if operation is None:
            title, unit, name = site.call.name if site.call else "this line", "element", site.operand(result.name)
        else:
            title, name = operation.title or _TITLES.get(operation.name, operation.name), ""
            unit = "" if len(result.numbers) == 1 else "thread" if operation.in_threads else "lane"
            places = [place * WARP // len(result.numbers) for place in places] if unit == "thread" else places
        numbers = result.numbers[starts.elements]
        block.origins.append(
            _Origin(block.next_tag, core.site, core.id, title, unit, name, result.dtype, starts, places, numbers)
        )
        block.next_tag += 2 * count

    def _finding(self, block: _Block, core: Any, stored: Operand) -> Finding:
        tag = int(stored.tags[stored.tags > 0].min())
        origin = block.origins[bisect.bisect_right(block.origins, tag, key=lambda each: each.first) - 1]
        hint = next((text for word, text in _HINTS.items() if word in origin.title.lower()), "")
        message = self._what_happened(origin, (tag - origin.first) // 2)
        finding = self._launch.finding("numeric", "warning", message, hint, origin.site, origin.core)
        note = f"it reaches {self._where_stored(stored, int((stored.tags == tag).argmax()))} here"
        finding.related += (related_at(self._launch.location_of(core.site), note),)
        return finding

    def _what_happened(self, origin: _Origin, index: int) -> str:
        site, given = self._launch.sites[origin.site], []
        for each in origin.starts.operands:
            label = getattr(site.call and site.call.args.get(each.name), "label", "") if origin.result_name else ""
            name = f"{each.name} ({label})" if label and label != each.name else each.name
            number = _text(each.numbers[index])
            given.append(
                f"{name} up to {number}" if each.is_whole else number if len(name) == 1 else f"{name} = {number}"
            )
        operands, made = " and ".join(given), _text(origin.numbers[index])
        if not origin.starts.is_saturated[index]:
            event = f"gives {made} in {origin.dtype} from {operands}"
        else:
            is_nan = any(np.isnan(each.numbers[index]) for each in origin.starts.operands)
            event = (
                f"{'turns' if is_nan else 'saturates'} {operands} {'into' if is_nan else 'to'} {made} in {origin.dtype}"
            )
        place = {"": "", "thread": ", in thread {} of its warp", "lane": ", in lane {}"}.get(
            origin.unit, ", at element {} of "
        )
        return f"{origin.title} {event}{place.format(origin.places[index])}{origin.result_name}"

    def _where_stored(self, stored: Operand, byte: int) -> str:
        assert stored.offsets is not None
        buffer, offset = self._launch.resolve(stored.address + int(stored.offsets[byte]))
        if buffer is None:
            return "global memory"
        given = next((each for each in self._launch.buffers if each.address == buffer.address), buffer)
        size = getattr(getattr(given.owner, "dtype", None), "itemsize", stored.dtype.size)
        return f"{'element' if given.owner is not None or size > 1 else 'byte'} {offset // size} of '{buffer.name}'"
