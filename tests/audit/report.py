"""Prints the differences that are not explained, the library's largest ones, and the count of records."""

import re
import tomllib
from collections import defaultdict
from functools import cache
from pathlib import Path

from jumar.isa.signatures import Signature
from jumar.library import catalogue
from tests.audit.cases import CHIPS


@cache
def _known():
    return tomllib.loads(Path(__file__).with_name("known.toml").read_text()).get("difference", [])


def _explanation(chip, case, verdict, what):
    for each in _known():
        if each.get("chip", chip) == chip and re.search(each["cases"], case.name) and re.fullmatch(each["in"], what):
            if not re.search(each.get("text", ""), verdict.differences.get(what, verdict.problem)):
                continue
            if verdict.ulps <= each.get("ulps", verdict.ulps) or verdict.absolute <= each.get("absolute", 0):
                return each["why"]
    return None


def _unexplained(chip, case, verdict):
    found = verdict.differences if verdict.runs else {"problem": verdict.problem}
    return {what: text for what, text in found.items() if not _explanation(chip, case, verdict, what)}


def is_open(chip, case, verdict):
    return bool(_unexplained(chip, case, verdict))


def kind_of(record):
    if record.signature is None:
        return "internal"
    if isinstance(record.signature, Signature):
        is_global = not record.signature.namespace
    else:
        is_global = not record.signature.name and record.body.__module__.startswith("jumar.isa.builtins")
    return "built-in" if is_global else "call"


def show(chip, verdicts, is_whole, is_verbose):
    """Gives the exit status."""
    largest, alike = defaultdict(lambda: (0, 0)), defaultdict(list)
    for case, verdict in verdicts.items():
        for what, text in _unexplained(chip, case, verdict).items():
            size = f" ({verdict.ulps:.3g} ulps, {verdict.absolute:.2g})" * (verdict.ulps > 0 and "elements" in text)
            alike[re.match(r"[^<+]*", case.name)[0], what.removesuffix(".high_off").removesuffix(".low_off")].append(
                f"{case.name}: {what}: {text}{size}"
            )
        if verdict.ulps and (found := re.match(r"(?:math|rows)/(\w+).*?(half|float16|float32|float)", case.name)):
            key = found[1], "float16" if found[2] in ("half", "float16") else "float32"
            largest[key] = max(largest[key][0], verdict.ulps), max(largest[key][1], verdict.absolute)
    for lines in alike.values():
        shown = lines if is_verbose else lines[-1:]
        print(*shown, sep="\n", end=f" and {len(lines) - 1} more\n" if shown != lines else "\n")
    ran = [verdict for verdict in verdicts.values() if verdict.runs]
    left = sum(is_open(chip, *each) for each in verdicts.items())
    if is_whole:
        for (name, dtype), (ulps, absolute) in sorted(largest.items()):
            print(f"largest difference of {name} in {dtype}: {ulps:.3g} ulps, {absolute:.2g}")
        _show_records(chip, {each for verdict in ran for each in verdict.records})
    same = sum(not verdict.differences for verdict in ran)
    print(f"{len(verdicts)} cases: {len(ran)} ran under both, {sum(each.runs for each in ran)} times in all; ", end="")
    print(f"{same} are the same, and {left} differ or fail with no explanation")
    return left > 0


def _show_records(chip, compared):
    kinds = defaultdict(list)
    for record in catalogue.records():
        if CHIPS[chip].arch in record.supported_chips:
            kinds[kind_of(record)].append(record.id)
    missing = [each for each in kinds["call"] if each not in compared]
    for each in missing:
        print(f"not compared: {each[:110]}")
    others = ", ".join(f"{len(kinds[kind])} {kind}" for kind in sorted(kinds) if kind != "call")
    print(f"{len(kinds['call']) - len(missing)} of {len(kinds['call'])} records compared; apart from them: {others}")
