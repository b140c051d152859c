"""Edits the host pass's LLVM text: each kernel becomes a stub, and the module carries the device's code as data."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Iterable, Iterator

from jumar.cpp.llvm.annotations import NAME

SLOT_BYTES = 32
"""The most that one of a function's own parameters holds: four doubles, on AArch64."""
CODE_WORDS = 4
"""A file's device code is described by the address and size of the vector cores' code, and those of the cube's."""
DESCRIPTOR_WORDS = 5
"""A kernel's symbol, its NPU architecture, its file's code, and the start and end of the list of code to join with."""

_SEAM = re.compile(
    r"^declare (?:!dbg !\d+ )?([^@]*@(?!jumar_host_|jumar_launch\()(?:jumar_|_ZN5jumar)\w*\(.*\)).*", re.M
)
_ATTRIBUTE = re.compile(r" (?:noundef|signext|zeroext|nonnull|noalias|inreg|alignstack\(\d+\))")


def with_stubs(
    text: str, kernels: Iterable[str], npu_arch: int, vector_code: bytes, cube_code: bytes | None, is_part: bool
) -> str:
    """Without code of their own, the cube cores run that of the vector cores. The linker lists all that `is_part`."""
    added = ["declare void @jumar_host_prepare(ptr, ptr)", f"@jumar_host_npu_arch = weak constant i32 {npu_arch}"]
    added.append(_constant("@jumar.vector", vector_code))
    places = [f"ptr @jumar.vector, i64 {len(vector_code)}"] * 2
    if cube_code is not None:
        added.append(_constant("@jumar.cube", cube_code))
        places[1] = f"ptr @jumar.cube, i64 {len(cube_code)}"
    code, parts = "@jumar.code", "ptr null, ptr null"
    linkage, section = "private", ""
    if is_part:
        code = f"@jumar_host_part_{hashlib.blake2b(vector_code, digest_size=8).hexdigest()}"
        parts, linkage, section = (
            "ptr @__start_jumar_parts, ptr @__stop_jumar_parts",
            "weak hidden",
            ', section "jumar_parts"',
        )
        added += (f"@__{end}_jumar_parts = external hidden global i8" for end in ("start", "stop"))
    added.append(f"{code} = {linkage} constant {{ ptr, i64, ptr, i64 }} {{ {', '.join(places)} }}{section}, align 8")
    descriptors: dict[str, str] = {}
    for number, symbol in enumerate(kernels):
        descriptors[symbol] = f"@jumar.kernel.{number}"
        added.append(_constant(f"@jumar.symbol.{number}", symbol.encode() + b"\0"))
        fields = f"ptr @jumar.symbol.{number}, i64 {npu_arch}, ptr {code}, {parts}"
        added.append(f"{descriptors[symbol]} = private constant {{ ptr, i64, ptr, ptr, ptr }} {{ {fields} }}")
    for name, symbol in _plain_names(descriptors).items():
        added.append(f"@jumar_host_kernel_{name} = weak constant ptr {descriptors[symbol]}")

    def stub(found: re.Match[str]) -> str:
        return _stub(found[1], found[2], found[3], descriptors[found[2]]) if found[2] in descriptors else found[0]

    text = re.sub(rf"^(define [^@]*)(@{NAME})(\(.*) \{{\n(?:.*\n)*?\}}$", stub, text, flags=re.MULTILINE)
    return "\n".join([text, *added, ""])


def without_seam(text: str) -> str:
    """What only the importer understands gets a body that refuses, so that device functions left in the module link."""
    body = "{\n  call void @jumar_host_refuse_device_call()\n  unreachable\n}"
    text = _SEAM.sub(lambda found: f"define internal {found[1].removeprefix('dso_local ')} {body}", text)
    return f"{text}\ndeclare void @jumar_host_refuse_device_call()\n"


def _plain_names(symbols: Iterable[str]) -> dict[str, str]:
    """`ACLRT_LAUNCH_KERNEL` finds a kernel by its name, if it is neither a template nor in a namespace."""
    names = {}
    for symbol in symbols:
        if mangled := re.fullmatch(r"@_ZL?(\d+)(\w+)", symbol):
            if not mangled[2][int(mangled[1]) :].startswith("I"):
                names[mangled[2][: int(mangled[1])]] = symbol
        elif re.fullmatch(r"@(?!_Z)\w+", symbol):
            names[symbol[1:]] = symbol
    return names


def _constant(name: str, data: bytes) -> str:
    escaped = "\\" + data.hex("\\")
    return f'{name} = private constant [{len(data)} x i8] c"{escaped}"'


def _stub(start: str, symbol: str, rest: str, descriptor: str) -> str:
    parameters = list(_parameters(rest))
    lines = [f"{start}{symbol}{re.sub(r' (personality ptr|!dbg) .*', '', rest)} {{"]
    lines.append(f"  %jumar.slots = alloca [{len(parameters)} x [{SLOT_BYTES} x i8]], align {SLOT_BYTES}")
    for index, (type_, name) in enumerate(parameters):
        if type_ == "i1":
            lines.append(f"  %jumar.byte.{index} = zext i1 {name} to i8")
            type_, name = "i8", f"%jumar.byte.{index}"
        lines.append(f"  %jumar.slot.{index} = getelementptr i8, ptr %jumar.slots, i64 {index * SLOT_BYTES}")
        lines.append(f"  store {type_} {name}, ptr %jumar.slot.{index}")
    lines += [f"  call void @jumar_host_prepare(ptr {descriptor}, ptr %jumar.slots)", "  ret void", "}"]
    return "\n".join(lines)


def _parameters(text: str) -> Iterator[tuple[str, str]]:
    """The type and the name of each in the list that `text` starts with."""
    depth, start = 0, 1
    for found in re.finditer(r'"[^"]*"|[][(){}<>,]', text):
        depth += (found[0] in "([{<") - (found[0] in ")]}>")
        if depth == 0 or (depth == 1 and found[0] == ","):
            if parameter := re.fullmatch(rf"(.*) (%{NAME})", text[start : found.start()].strip()):
                pointer = re.match(r"ptr( addrspace\(\d+\))?", parameter[1])
                yield pointer[0] if pointer else _ATTRIBUTE.sub("", parameter[1]), parameter[2]
            if depth == 0:
                return
            start = found.end()
