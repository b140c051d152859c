"""Drops or misdirects each synchronisation in a source file, follows the hints of `check`, and checks again.

`python -m tests.sanitizer.mending [NAME ...]` runs every mutant, which takes a few minutes.
"""

import contextlib
import itertools
import re
import runpy
import sys
import tempfile
import warnings
from collections import Counter
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import numpy as np

import jumar
from jumar import settings
from tests.sanitizer.hint_following import Source, Unclear, followed
from tests.sanitizer.mutation import EXAMPLES, halves, unverified

ROOT = Path(__file__).parents[2]
_CALL = re.compile(r"(?i)^\s*[\w.\[\]:]*(flag|barrier|sync_?all|enque|free_?tensor|\.wait|\.commit)(<.*>)?\(.*\);?$")
_EVENT = re.compile(r"\b(MTE\d|[VMS]|FIX)_(MTE\d|[VMS]|FIX)\b")
_QUEUE_CALL = re.compile(r"(\w+)\.(?:enque|deque|free_tensor)\(")
_numbers = itertools.count()


def _floats(count):
    return np.ones(count, np.float32)


SUBJECTS = {
    **{f"examples/{name}.py": run for name, run in EXAMPLES.items() if not name.startswith("tile_")},
    "examples/add_flags.py": unverified,
    "examples/softmax.py": lambda example: example.softmax(halves(6200, 64), halves(6200, 64)),
    "examples/cpp/add.cpp": lambda module: module.add_floats[1](*(_floats(3 * 8192) for _ in range(3)), 3 * 8192),
    "tests/sanitizer/by_hand/relay.py": unverified,
    "tests/sanitizer/by_hand/scale.cpp": lambda module: module.scale[1](_floats(3 * 64), 3),
    "tests/sanitizer/by_hand/tile_double.py": unverified,
}


def _flag_edits(lines):
    """Each is a dict from a line's number to its new text, which is None if the call is dropped."""
    events = {number: found[0] for number, line in lines.items() if (found := _EVENT.search(line))}

    def turned(numbers, replacement):
        return {number: _EVENT.sub(replacement, lines[number]) for number in numbers}

    for number in events:
        yield turned([number], r"\2_\1")
        yield {number: re.sub(r"\w+(?=\);?$)", "3", lines[number])}
        if "set" in lines[number].lower() and number - 1 not in events and lines[number - 1].endswith((")", ");")):
            indents = {len(lines[each]) - len(lines[each].lstrip()) for each in (number - 1, number)}
            yield from [{number - 1: lines[number], number: lines[number - 1]}] * (len(indents) == 1)
    for event in dict.fromkeys(events.values()):
        family = [number for number in events if events[number] == event]
        yield dict.fromkeys(family)
        yield turned(family, r"\2_\1")
        yield turned(family, "MTE2_MTE3" if event.startswith("MTE2") else "V_S" if event.startswith("V") else "MTE3_S")


def _other_edits(lines, is_cpp):
    queues = list(dict.fromkeys(re.findall(r"init_buffer\((\w+), \w+,", "\n".join(lines.values()))))
    for number, line in lines.items():
        if found := re.fullmatch(r"(\s*)\w+\.wait\((\w+\..*)\)", line):
            yield {number: found[1] + found[2]}
        elif _CALL.match(line):
            yield {number: None}
        if "PIPE_" in line:
            yield {number: re.sub(r"PIPE_\w+", "PIPE_MTE1" if "barrier" in line else "PIPE_V", line)}
        if "cross_core" in line:
            yield {number: re.sub(r"\(\d", "(7", line)}
        for found in re.finditer(r"(?<=TQue.)(asc\.TPosition\.|TPosition::)VEC(IN|OUT)", line):
            yield {number: line[: found.start(2)] + ("IN" if found[2] == "OUT" else "OUT") + line[found.end() :]}
        for found in re.finditer(r"(\w+)\.deque\([^()]*\)", line) if not is_cpp else ():
            tensor = re.search(rf"\b{found[1]}\.enque\((\w+)\)", "\n".join(lines.values()))[1]
            yield {number: line[: found.start()] + tensor + line[found.end() :]}
        if (found := _QUEUE_CALL.search(line)) and found[1] in queues and len(queues) > 1:
            yield {number: line.replace(f"{found[1]}.", f"{queues[queues.index(found[1]) - 1]}.", 1)}


def mutants_of(name):
    text, is_cpp = (ROOT / name).read_text(), name.endswith(".cpp")
    lines = dict(enumerate(text.splitlines(), 1))
    for edit in (*_other_edits(lines, is_cpp), *_flag_edits(lines)):
        source = Source(text, is_cpp)
        for number, line in edit.items():
            source.remove(number) if line is None else source.lines.update({number: line})
        yield "; ".join(f"{n}: {(line or 'no ' + lines[n].strip()).strip()}" for n, line in edit.items()), source.text


def errors_of(name, text, folder):
    path = folder / f"mutant{next(_numbers)}{Path(name).suffix}"
    path.write_text(text)
    chip = "Ascend950PR" if "tile_" in name else "Ascend910B1"
    with mock.patch.object(settings.choices, "script_chip", chip), warnings.catch_warnings(action="ignore"):
        module = jumar.load(path) if name.endswith(".cpp") else SimpleNamespace(**runpy.run_path(str(path)))
        with jumar.check() as report, contextlib.suppress(jumar.KernelError):
            with contextlib.redirect_stdout(None):
                SUBJECTS[name](module)
    return report.errors


def judge(name, text, folder):
    """`harmless` if the mutant has no error, `mended` if it has none once its hints are followed, or else why not."""
    errors = errors_of(name, text, folder)
    if not errors:
        return "harmless"
    if all(error.kind == "invalid-argument" for error in errors):
        return "refused"  # Its tensor is in the wrong memory, which is no fault of synchronisation.
    hints = [error.hint for error in errors]
    try:
        left = errors_of(name, followed(text, hints, name.endswith(".cpp")), folder)
    except Unclear as unclear:
        return f"unclear: {unclear} (for {errors[0].message})"
    return f"{set(hints)} leaves {left[0].message}" if left else "mended"


def main(names):
    jumar.activate()
    total = Counter()
    with tempfile.TemporaryDirectory() as folder:
        for name in names:
            outcomes = Counter()
            for mutation, text in mutants_of(name):
                outcome = judge(name, text, Path(folder))
                outcomes[outcome if outcome in ("harmless", "refused", "mended") else "not mended"] += 1
                if outcome != "mended":
                    print(f"  {mutation}: {outcome}", flush=True)
            print(name, dict(outcomes), flush=True)
            total += outcomes
    print(
        dict(total),
        f"{total['mended'] / (total['mended'] + total['not mended']):.1%} of those with an error are mended",
    )


if __name__ == "__main__":
    main([name for name in SUBJECTS if not sys.argv[1:] or Path(name).name in sys.argv[1:]])
