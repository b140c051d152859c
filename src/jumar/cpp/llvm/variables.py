"""Keeps the user's lines and variables through inlining, for the debugger.

Each line gets a call of `LINE`, which no pass moves. LLVM's debug records follow each variable as it is split into
values, and end up as calls of `PIECE`. LLVM loses a pointer such as `this` when its target is split, so between two
rounds of passes each object on the stack becomes a numbered variable, and each pointer into one a constant.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from enum import IntEnum
from itertools import count

from jumar.cpp.llvm.annotations import NAME
from jumar.cpp.llvm.debug_info import DebugInfo
from jumar.cpp.llvm.model import Function, Sequence, Struct, Type
from jumar.cpp.llvm.reader import Module

LINE, PIECE = "@jumar_line", "@llvm.jumar.piece"
"""`PIECE` takes the number of the variable's node, a `Piece`, the piece's first byte and its size, and the value.

Like an intrinsic, it does not count as a use of what a pointer leads to."""
OBJECT = "jumar.object."
"""With a number, the name of the variable that stands for an object on the stack."""
OBJECT_TAG, OBJECT_SHIFT = 0x7A << 56, 24
"""A pointer into such an object is the tag, plus its number shifted, plus the offset."""


class Piece(IntEnum):
    VALUE = 0
    ADDRESS = 1
    """The value says where the piece is."""
    LOST = 2


_FUNCTION = re.compile(rf"^define [^@]*(@{NAME})\(.*\n(?:.*\n)*?\}}$", re.MULTILINE)
_RECORD = re.compile(r"^\s+#dbg_(\w+)\((.*), (!\d+), !DIExpression\((.*)\), (!\d+)\)$", re.MULTILINE)
_FRAGMENT = re.compile(r"(DW_OP_deref)?(?:, )?(?:DW_OP_LLVM_fragment, (\d+), (\d+))?")
_LOCATION = re.compile(r"!dbg (!\d+)")
_LOOP_BODY = re.compile(r"(for|while)\.body\d*:")


def with_lines(text: str, files: Collection[str]) -> str:
    """Of a module as clang wrote it. The records in the user's functions get a tab, which keeps them."""
    debug = DebugInfo("!" + text.partition("\n!")[2])

    def marked(function: re.Match[str]) -> str:
        heading, *lines = function[0].split("\n")
        found = _LOCATION.search(heading)
        if not found or debug.file_of(found[1]) not in files or "Artificial" in debug.node(found[1]).get("flags", ""):
            return function[0]
        for index, location in _line_starts(lines, debug):
            lines[index] = f"  call void {LINE}(), !dbg {location}\n{lines[index]}"
        return "\n".join([heading, *lines]).replace("\n    #dbg_", "\n\t#dbg_")

    return _FUNCTION.sub(marked, text) + f"\ndeclare void {LINE}()\n"


def _line_starts(lines: list[str], debug: DebugInfo) -> list[tuple[int, str]]:
    """The first instruction of each line. A loop on one line starts in its body."""
    starts: dict[tuple[str, int], tuple[int, str]] = {}
    is_in_loop = False
    for index, line in enumerate(lines):
        is_in_loop |= _LOOP_BODY.match(line) is not None
        if line.startswith("  ") and line[2].isalpha() | (line[2] == "%") and (found := _LOCATION.search(line)):
            (file, number, _), _ = debug.frame(found[1])
            if number and " = phi " not in line:
                if is_in_loop or (file, number) not in starts:
                    starts[file, number] = index, found[1]
                is_in_loop = False
    return list(starts.values())


def _target_of(function: Function, pointer: str) -> tuple[str, int] | None:
    """The `alloca` that a pointer leads into, and its offset, if both are fixed."""
    offset = 0
    while (made := function.definitions.get(pointer)) is not None and made.op == "getelementptr":
        type_: Type = Sequence(made.detail, 0)
        for _, index in made.operands[1:]:
            if not isinstance(index, int):
                return None
            if isinstance(type_, Struct):
                offset, type_ = offset + type_.offsets[index], type_.members[index]
            elif isinstance(type_, Sequence):
                offset, type_ = offset + index * type_.element.size, type_.element
        pointer = made.operands[0].value
    return (pointer, offset) if made is not None and made.op == "alloca" and offset >= 0 else None


def with_objects(text: str, kernels: Collection[str]) -> str:
    """After one round of inlining, while the objects that calls were given are still whole."""
    module, added = Module(text), list[str]()
    free = count(1 + max(map(int, re.findall(r"^!(\d+) = ", text, re.MULTILINE)), default=0))

    def node(definition: str) -> str:
        added.append(f"{(name := f'!{next(free)}')} = {definition}")
        return name

    def numbered(found: re.Match[str]) -> str:
        if found[1] not in kernels:
            return found[0]
        function, numbers = module.function(found[1]), dict[str, int]()

        def constant(record: re.Match[str]) -> str:
            kind, value, variable, expression, location = record.groups()
            if not value.startswith("ptr %") or (target := _target_of(function, value[4:])) is None:
                return record[0]
            address = OBJECT_TAG + (numbers.setdefault(target[0], len(numbers)) << OBJECT_SHIFT) + target[1]
            expression = ", ".join(filter(None, ("DW_OP_deref" * (kind == "declare"), expression)))
            return f"    #dbg_value(i64 {address}, {variable}, !DIExpression({expression}), {location})"

        def declared(alloca: re.Match[str]) -> str:
            if alloca[1] not in numbers:
                return alloca[0]
            type_ = node(f'!DIBasicType(name: "bytes", size: {8 * function.definitions[alloca[1]].detail.size})')
            scope = f"scope: {function.subprogram}"
            variable = node(f'!DILocalVariable(name: "{OBJECT}{numbers[alloca[1]]}", {scope}, type: {type_})')
            location = node(f"!DILocation(line: 0, {scope})")
            return f"{alloca[0]}\n    #dbg_declare(ptr {alloca[1]}, {variable}, !DIExpression(), {location})"

        return re.sub(rf"^  (%{NAME}) = alloca .*", declared, _RECORD.sub(constant, found[0]), flags=re.MULTILINE)

    return "\n".join([_FUNCTION.sub(numbered, text), *added, ""])


def with_pieces(text: str) -> str:
    """Last of all. Only our own reader takes the result."""

    def call(record: re.Match[str]) -> str:
        kind, value, variable, expression, location = record.groups()
        plain = _FRAGMENT.fullmatch(expression)
        is_lost = plain is None or value.startswith("!") or value.endswith((" poison", " undef"))
        piece = Piece.LOST if is_lost else Piece.ADDRESS if kind == "declare" or "deref" in expression else Piece.VALUE
        fragment = re.search(r"fragment, (\d+), (\d+)", expression)
        words = variable[1:], piece, *(int(bits) // 8 for bits in (fragment.groups() if fragment else (0, 0)))
        arguments = ", ".join([*(f"i32 {word}" for word in words), "i32 0" if is_lost else value])
        return f"  call void {PIECE}({arguments}), !dbg {location}"

    return _RECORD.sub(call, text)


def scopes_of(debug: DebugInfo, scope: str) -> Iterator[str]:
    """It, and those round it, up to its function."""
    yield scope
    while debug.node(scope)["kind"].startswith("DILexicalBlock"):
        yield (scope := debug.node(scope)["scope"])
