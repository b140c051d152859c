"""clang's errors, with a word of ours where the fault is not the user's."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from jumar.cpp.vendor import VendorHeaders

_HEADING = re.compile(r"(?P<file>.+?):(?P<place>\d+:\d+): (?P<kind>(?:fatal )?error|warning|note): (?P<text>.*)")
_UNKNOWN = (
    # A bare name such as tiling.h is more likely the user's own.
    ("headers", r"'(?P<shown>(?:[^'.]*/|(?=kernel_|asc_|acl|aicpu|tik))(?P<name>[^'/]+))' file not found"),
    ("names", r"(?:undeclared identifier|unknown type name) '(?P<shown>(?P<name>\w+))'"),
    ("names", r"no \w+ named '(?P<shown>(?P<name>\w+))'(?: in (?:the global )?namespace|;|$)"),
    ("members", r"no \w+ named '(?P<shown>(?P<name>\w+))' in '(?:const )?(?:AscendC|matmul)\b"),
)
"""How clang says that it does not know something, and the section of `vendor_names.txt` to look in."""
_NO_OVERLOAD = re.compile(r"no matching (?:member )?(?:function for call to|constructor for initialization of)")
_BUILT_IN = re.compile(r"(?:undeclared identifier|unknown type name) '(\w+)'")
_USE_TOOLKIT = "note: with CANN installed, `--headers toolkit` compiles against the vendor's own headers"
_MOST_NOTES = 8


@dataclass
class _Remark:
    """An error, a warning or a note, with the lines that quote its source."""

    file: str
    place: str
    kind: str
    text: str
    before: list[str]
    quote: list[str] = field(default_factory=list)

    def lines(self) -> list[str]:
        return [*self.before, f"{self.file}:{self.place}: {self.kind}: {self.text}", *self.quote]


class _Headers:
    """Ours, and what the vendor's have beyond them."""

    def __init__(
        self, folders: Sequence[Path], other_chips_with: Callable[[str], list[str]], toolkit: VendorHeaders | None
    ) -> None:
        self._folders, self._other_chips_with, self.toolkit = folders, other_chips_with, toolkit

    def hold(self, file: str) -> bool:
        if self.toolkit and self.toolkit.holds(file):
            return True
        return any(Path(file).is_relative_to(folder) for folder in self._folders)

    @cached_property
    def _our_names(self) -> set[str]:
        texts = (file.read_text(encoding="utf-8") for folder in self._folders for file in folder.rglob("*.*"))
        return {name for text in texts for name in re.findall(r"\w+", re.sub(r'//.*|"[^"\n]*"', "", text))}

    @cached_property
    def _vendors(self) -> dict[str, set[str]]:
        _, *parts = re.split(r"\[(\w+)\]", Path(__file__).with_name("vendor_names.txt").read_text(encoding="utf-8"))
        return {title: set(names.split()) for title, names in zip(parts[::2], parts[1::2], strict=True)}

    def lacked_in(self, error: str) -> str:
        """The vendor's name or header that an error is about, if Jumar does not have it."""
        for section, pattern in _UNKNOWN:
            found = re.search(pattern, error)
            if found and found["name"] in self._vendors[section] and found["name"] not in self._our_names:
                return found["shown"]
        return ""

    def for_other_chips(self, error: str) -> str:
        """What to say instead, if an error is about a name that only other chips have."""
        for section, pattern in _UNKNOWN:
            found = re.search(pattern, error) if section == "names" else None
            if found and found["name"] in self._our_names and (chips := self._other_chips_with(found["name"])):
                return f"this chip does not have '{found['name']}'; these chips do: {', '.join(chips)}"
        return ""

    def shortened(self, text: str) -> str:
        for folder in self._folders:
            text = text.replace(f"{folder}/", "<jumar>/").replace("<jumar>/jumar/", "<jumar>/")
        return text


def _parsed(errors: str) -> tuple[list[list[_Remark]], list[str]]:
    """Each error or warning with its notes, and then the lines that belong to none."""
    groups: list[list[_Remark]] = []
    loose: list[str] = []
    for line in errors.splitlines():
        if groups and re.match(r" +\d* \|", line):
            groups[-1][-1].quote.append(line)
        elif found := _HEADING.fullmatch(line):
            if found["kind"] != "note" or not groups:
                groups.append([])
            groups[-1].append(_Remark(found["file"], found["place"], found["kind"], found["text"], loose))
            loose = []
        elif not line.startswith("In file included from <built-in>"):
            loose.append(line)
    return groups, loose


def _explained(group: list[_Remark], headers: _Headers) -> list[str]:
    error, *notes = group
    cause = next((note for note in notes if not headers.hold(note.file)), None)
    built_in = _BUILT_IN.search(error.text) if headers.toolkit and headers.hold(error.file) else None
    if built_in:
        error.text = f"the toolkit's headers need '{built_in[1]}' of the vendor's compiler, which Jumar lacks"
    if headers.hold(error.file) and cause is not None:
        # It is in one of our templates or macros, which the user's line has asked for.
        notes.remove(cause)
        error = _Remark(cause.file, cause.place, error.kind, error.text, cause.before, cause.quote)
    if built_in:
        return error.lines()
    if not headers.toolkit and (name := headers.lacked_in(error.text)):
        error.text = f"'{name}' is part of Ascend C, but is missing from Jumar"
        return [*error.lines(), _USE_TOOLKIT]
    if not headers.toolkit and (text := headers.for_other_chips(error.text)):
        error.text = text
        return error.lines()
    has_our_candidates = _NO_OVERLOAD.match(error.text) and any(headers.hold(note.file) for note in notes)
    for note in notes:
        if headers.hold(note.file):
            note.before, note.quote = [], note.quote[:1]
    lines = [line for remark in (error, *notes[:_MOST_NOTES]) for line in remark.lines()]
    if len(notes) > _MOST_NOTES:
        lines.append(f"note: and {len(notes) - _MOST_NOTES} more notes")
    if has_our_candidates and not headers.toolkit:
        lines.append("note: if the vendor's compiler takes this call, then this form of it is missing from Jumar")
        lines.append(_USE_TOOLKIT)
    return lines


def explained(
    errors: str,
    has_host_code: bool,
    our_folders: Sequence[Path] = (),
    other_chips_with: Callable[[str], list[str]] = lambda name: [],
    toolkit: VendorHeaders | None = None,
) -> str:
    if has_host_code and re.search(r"'(cstdint|cstddef|type_traits|stdint\.h|stdio\.h)' file not found", errors):
        return "host code needs the system's C++ library and its headers; install g++, as with `apt install g++`"
    headers, (groups, rest) = _Headers(our_folders, other_chips_with, toolkit), _parsed(errors)
    lines = [line for group in groups if group[0].kind != "warning" for line in _explained(group, headers)]
    return headers.shortened("\n".join(lines + rest))
