"""Holds what a case did under Jumar's headers to what it did under the toolkit's."""

import re
from dataclasses import dataclass, field

import ml_dtypes
import numpy as np

from jumar.chips import Pipe
from jumar.ir import Memory
from jumar.library import catalogue
from tests.audit import memories, running


@dataclass
class Verdict:
    runs: int = 0
    """Those that ended under both sets of headers."""
    problem: str = ""
    """Why a run did not, or why the case did not compile."""
    differences: dict = field(default_factory=dict)
    """For each thing that differs, the first instance."""
    ulps: float = 0
    """The largest difference between two finite floats, in units in the last place of the larger."""
    absolute: float = 0
    records: list = field(default_factory=list)


def judged(case, ours, theirs, runs):
    """`ours` and `theirs` are runners, or the errors that the compiler gave."""
    for side, runner in (("Jumar", ours), ("toolkit", theirs)):
        if isinstance(runner, str):
            return Verdict(problem=f"{side}: {runner}")
    verdict, skipped, records = Verdict(), case.skip.split(","), {case.record} - {""}
    if case.spells:
        named = (each for each in catalogue.records() if each.name in case.spells.split(","))
        # A thread's functions share some names with the calls on tensors.
        records |= {each.id for each in named if each.pipe is Pipe.S}
    for before, first, second in running.outcomes((ours, theirs), runs):
        if (first.fault or second.fault) and not (case.stops and first.fault and second.fault):
            side = f"Jumar: {first.fault}" if first.fault else f"toolkit: {second.fault}"
            verdict.problem = verdict.problem or f"{side} {first.drawn}"
            if not first.fault:
                verdict.differences.setdefault("fault", f"{second.fault} {first.drawn}")
            continue
        verdict.runs += 1
        records |= first.records
        found = {**_in_memories(case, before, first, second, verdict), **_in_state(first, second)}
        for what, text in found.items():
            if not {what, *what.replace(" ", "_").split(".")} & set(skipped):
                verdict.differences.setdefault(what, f"{text} {first.drawn}")
    verdict.records = sorted(records) if verdict.runs else []
    return verdict


def _in_state(ours, theirs):
    found = {}
    for key in ours.modes.keys() & theirs.modes.keys():
        # The toolkit passes a pad in a wider word, whose other bytes it never wrote.
        if ours.modes[key] != int(re.sub("^(cd)+" * key[0].startswith("pad"), "", f"{theirs.modes[key]:x}") or "0", 16):
            found[f"modes.{key[0]}"] = f"{ours.modes[key]:#x}, toolkit {theirs.modes[key]:#x}"
    for index, (first, second) in enumerate(zip(ours.kept, theirs.kept, strict=True)):
        if first != second:
            found[f"result{index}"] = f"{first:#x}, toolkit {second:#x}"
    if ours.order != theirs.order:
        extra, lacking = (" ".join(sorted(each)) for each in (ours.order - theirs.order, theirs.order - ours.order))
        found["order"] = f"only Jumar ({extra}), only toolkit ({lacking})"
    return found


def _in_memories(case, before, ours, theirs, verdict):
    types, found, skipped = memories.tensors_in(case.code), {}, case.skip.split(",")
    areas = {memory: (area, nbytes) for area, (memory, nbytes) in memories.AREAS.items()}
    for (memory, core), first in ours.memories.items():
        area, nbytes = areas.get(memory, (memory.name.lower(), len(first)))
        second = theirs.memories[memory, core]
        for slot in np.unique(np.flatnonzero(first != second) // nbytes).tolist():
            if {area, f"{area}{slot}"} & set(skipped) or (memory is Memory.UB and slot >= memories.UB_TENSORS):
                continue
            dtype = types.get((area, slot), np.dtype(np.uint8))
            views = (each[slot * nbytes : (slot + 1) * nbytes].view(dtype) for each in (before[memory], first, second))
            found |= {f"{area}{slot}{kind}": text for kind, text in _in_tensor(*views, verdict)}
    return found


def _in_tensor(before, ours, theirs, verdict):
    """Any two NaNs are alike. A float that is finite on only one side is a difference of its own kind."""
    raw = f"u{ours.itemsize}"
    differs, size = ours.view(raw) != theirs.view(raw), np.zeros(len(ours))
    kinds = {"": differs}
    if memories.is_float(ours.dtype):
        with np.errstate(all="ignore"):
            first, second, info = ours.astype(float), theirs.astype(float), ml_dtypes.finfo(ours.dtype)
            differs &= ~(np.isnan(first) & np.isnan(second))
            is_finite = np.isfinite(first) & np.isfinite(second)
            is_saturated = np.where(np.isnan(first), second == 0, np.isinf(first) & (abs(second) == float(info.max)))
            kinds = {"": is_finite, ".saturated": is_saturated, ".special": ~is_finite & ~is_saturated}
            larger = np.maximum(np.maximum(abs(first), abs(second)), float(info.smallest_normal))
            gap = np.where(differs & is_finite, abs(first - second), 0)
            size = np.where(gap > 0, gap / 2 ** (np.floor(np.log2(larger)) - info.nmant), 0)
        verdict.ulps, verdict.absolute = max(verdict.ulps, size.max().item()), max(verdict.absolute, gap.max().item())
    for kind, chosen in kinds.items():
        if (chosen := chosen & differs).any():
            worst = int(np.argmax(np.where(chosen, size, -1)))
            values = f"{ours[worst]!s}, toolkit {theirs[worst]!s}, before {before[worst]!s}"
            yield kind, f"{chosen.sum()} elements from [{chosen.argmax()}]; [{worst}] is {values}"
