"""Tiling structs: how the host lays them out, their twins for the kernel, and whether the two agree."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from jumar import ir
from jumar.cpp.parameters import Array, CType, Member, Struct

Records = Mapping[str, tuple[int, list[tuple[int, str, str]]]]
"""By a struct's full name: its size, and the offset, type and name of each field. A base has no name."""

_RECORD = re.compile(
    r"^ +0 \| (?:struct|class) (?!std::|_|ge::|gert::|jumar::)(.*)\n((?:.*\n)*?) +\| \[sizeof=(\d+)", re.M
)
_FIELD = re.compile(r"^ *(\d+) \|   (?:const )?(?:struct |class |union )?(\S.*?) (\w+|\(base\))(?: \(empty\))?$", re.M)
_GENERATED = "jumar::host::TilingData<"
"""The base of what BEGIN_TILING_DATA_DEF defines. Its fields' names end in an underscore that the kernel's lack."""
_NUMBERS = {
    "_Bool": ir.bool_, "bool": ir.bool_, "char": ir.i8, "signed char": ir.i8, "short": ir.i16, "int": ir.i32,
    "long": ir.i64, "long long": ir.i64, "unsigned char": ir.u8, "unsigned short": ir.u16, "unsigned int": ir.u32,
    "unsigned long": ir.u64, "unsigned long long": ir.u64, "_Float16": ir.f16, "float": ir.f32, "double": ir.f64,
}  # fmt: skip


def records_in(dump: str) -> Records:
    """From what clang prints for `-fdump-record-layouts`."""
    return {
        name: (
            int(size),
            [(int(at), type_, field.replace("(base)", "")) for at, type_, field in _FIELD.findall(fields)],
        )
        for name, fields, size in _RECORD.findall(dump)
    }


def name_in(signature: str) -> str:
    """Of the struct that `jumar::host::name_in` was asked about."""
    return signature.partition("[T = ")[2].removesuffix("]").removeprefix("const ")


def short(name: str) -> str:
    return name.partition("<")[0].rpartition("::")[2]


def is_generated(records: Records, name: str) -> bool:
    return name in records and any(type_.startswith(_GENERATED) for _, type_, _ in records[name][1])


def host_type(records: Records, name: str) -> CType | None:
    """None for what cannot be compared, such as a union or an enum."""
    if found := re.fullmatch(r"(.*)\[(\d+)\]", name):
        element = host_type(records, found[1])
        return element and Array(element, int(found[2]))
    if name not in records:
        return _NUMBERS.get(name)
    members: list[Member] = []
    for offset, type_name, field in records[name][1]:
        type_ = host_type(records, type_name)
        if not field and isinstance(type_, Struct):
            members += (Member(each.name, each.offset + 8 * offset, each.type) for each in type_.members)
        elif type_ is not None:
            is_suffixed = is_generated(records, name) and not isinstance(type_, Struct)
            members.append(Member(field.removesuffix("_") if is_suffixed else field, 8 * offset, type_))
    return Struct(short(name), records[name][0], tuple(members))


def kernel_definitions(structs: Iterable[Struct], existing: Iterable[str]) -> str:
    """C++ for these and the structs inside them, on one line, laid out as on the host."""
    known, texts = set(existing), []

    def define(struct: Struct) -> None:
        if struct.name in known:
            return
        known.add(struct.name)
        fields = []
        for member in struct.members:
            element, suffix = member.type, ""
            while isinstance(element, Array):
                suffix = f"[{element.length}]{suffix}"
                element = element.element
            if isinstance(element, Struct):
                define(element)
            assert not isinstance(element, ir.Pointer)
            spelt = f"::{element.name}" if isinstance(element, Struct) else element.cpp
            fields.append(f"{'alignas(8) ' * (member.offset % 64 == 0)}{spelt} {member.name}{suffix} = {{}};")
        texts.append(f"struct alignas(8) {struct.name} {{ {' '.join(fields)} }};")

    for each in structs:
        define(each)
    return " ".join(texts)


class _Leaf(NamedTuple):
    """A number, or an array of them."""

    offset: int
    dtype: ir.DType
    length: int

    @property
    def end(self) -> int:
        return self.offset + self.dtype.size * self.length

    def __str__(self) -> str:
        return f"{self.dtype.cpp}{f'[{self.length}]' if self.length > 1 else ''} at byte {self.offset}"

    def reads(self, other: _Leaf) -> bool:
        """Whether its items are those of the other. Signed and unsigned go together."""
        mine, theirs = self.dtype, other.dtype
        return (mine.size, mine.is_float) == (theirs.size, theirs.is_float) and not (
            self.offset - other.offset
        ) % mine.size


def _leaves(type_: CType, path: str = "", offset: int = 0) -> Iterator[tuple[str, _Leaf]]:
    if isinstance(type_, ir.DType):
        yield path, _Leaf(offset, type_, 1)
    elif isinstance(type_, Array):
        for name, leaf in _leaves(type_.element, path, offset):
            yield name, leaf._replace(length=leaf.length * type_.length) if name == path else leaf
    elif isinstance(type_, Struct):
        offsets = [member.offset for member in type_.members]
        for member in type_.members:
            if not member.bits and offsets.count(member.offset) == 1:  # the members of a union are views of each other
                yield from _leaves(member.type, f"{path}.{member.name}".lstrip("."), offset + member.offset // 8)


def difference(kernel: Struct, host: Struct | None, nbytes: int) -> str | None:
    """Why the kernel's struct does not fit the tiling data, which has `nbytes`. Names alone may differ."""
    mine, theirs = dict(_leaves(kernel)), dict(_leaves(host)) if host else {}
    for name, leaf in mine.items():
        twin = theirs.get(name)
        if twin is not None and (twin.offset != leaf.offset or not leaf.reads(twin)):
            return f"the kernel has '{name}' as {leaf}, and the host as {twin}"
    for name, leaf in mine.items():
        for other, twin in theirs.items():
            is_padding = re.search("pad|reserve|rsv", name + other, re.IGNORECASE)
            if leaf.offset < twin.end and twin.offset < leaf.end and not leaf.reads(twin) and not is_padding:
                return f"the kernel has '{name}' as {leaf}, where the host has '{other}' as {twin}"
        if leaf.end > nbytes:
            return f"the kernel has '{name}' as {leaf}, but the host's data ends at byte {nbytes}"
    return None
