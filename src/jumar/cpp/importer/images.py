"""The debugger's view of a C++ variable: its bytes, put together from its pieces, and read by its type."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from math import prod
from typing import Any

import numpy as np

from jumar import ir
from jumar.cpp.importer.memory import tag_of
from jumar.cpp.llvm.debug_info import DebugInfo, Fields
from jumar.cpp.llvm.variables import OBJECT_SHIFT, OBJECT_TAG
from jumar.cpp.parameters import bare, number_type
from jumar.cpp.spaces import MEMORY_OF_SPACE
from jumar.ir import DType, Memory
from jumar.isa.tensor.types import TPosition

_POINTERS = ("DW_TAG_pointer_type", "DW_TAG_reference_type", "DW_TAG_rvalue_reference_type")
_CLASSES = ("DW_TAG_structure_type", "DW_TAG_class_type", "DW_TAG_union_type")
_MOST_ITEMS = 256
"""Of an array of objects."""


@dataclass(frozen=True)
class Image:
    """`data` has a row of bytes for each thread of a warp, or one row, and masks those that are not known."""

    data: np.ma.MaskedArray
    spaces: Mapping[int, int] = field(default_factory=dict)
    """The address space of the pointer at each offset, where that is a local memory's."""

    def part(self, offset: int, nbytes: int) -> Image:
        spaces = {at - offset: space for at, space in self.spaces.items()}
        return Image(self.data[:, offset : offset + nbytes], spaces)


def image_of(core: Any, nbytes: int, pieces: dict[tuple[int, Any, int], Any]) -> Image:
    """`pieces` has values by offset, type and address space. One on the stack has its size for a type."""
    rows, spaces = {}, {offset: space for offset, _, space in pieces}
    for (offset, type_, _), value in pieces.items():
        if isinstance(type_, int):
            rows[offset] = core.array(Memory.PRIVATE, ir.u8, value, type_)[None]
        elif isinstance(value, int | float | np.ndarray):
            rows[offset] = core.bytes_of(value, type_)
    data = np.ma.masked_all((max(map(len, rows.values()), default=1), nbytes), np.uint8)
    for offset, row in rows.items():
        data[:, offset : offset + row.shape[1]] = row[:, : max(nbytes - offset, 0)]
    return Image(data, spaces)


def members_of(debug: DebugInfo, type_: Fields, start: int = 0) -> Iterator[tuple[Fields, int]]:
    """Each with its offset in bits, and those of its bases and its anonymous parts too."""
    for node in map(debug.node, debug.items(type_.get("elements", ""))):
        offset = start + int(node.get("offset", 0))
        if node.get("tag") in ("DW_TAG_member", "DW_TAG_inheritance") and "Static" not in node.get("flags", ""):
            if "name" in node:
                yield node, offset
            else:
                yield from members_of(debug, bare(debug, node["baseType"]), offset)


def size_of(type_: Fields) -> int:
    return int(type_.get("size", 64 if type_.get("tag") in _POINTERS else 0)) // 8


def target_type(debug: DebugInfo, type_: Fields) -> Fields:
    return bare(debug, type_.get("baseType", ""))


@dataclass(frozen=True)
class Decoder:
    """`objects` has the images of the objects on the stack that the variable may point into, by their numbers."""

    core: Any
    debug: DebugInfo
    objects: Mapping[int, Image]
    follows_pointers: bool = True
    """To objects. Only a variable itself does, since members may point at each other."""

    def value(self, image: Image, type_: Fields) -> Any:
        tag = type_.get("tag")
        if (dtype := number_type(type_)) is not None:
            numbers = self._numbers(image, dtype)
            if len(numbers) > 1:
                return numbers[:, 0]
            return numbers.data[0, 0].item() if numbers.count() else self._unknown()
        if tag in _POINTERS:
            return self._pointed_at(image, type_)
        if tag == "DW_TAG_array_type":
            return self._array(image, type_)
        return self._object(image, type_) if tag in _CLASSES else self.core.opaque(type_.get("name", "a value"))

    def _unknown(self) -> Any:
        return self.core.opaque("unwritten, or optimised out")

    def _numbers(self, image: Image, dtype: DType) -> np.ma.MaskedArray:
        data = image.data[:, : image.data.shape[1] // dtype.size * dtype.size]
        unknown = np.ma.getmaskarray(data).reshape(len(data), -1, dtype.size).any(axis=2)
        return np.ma.MaskedArray(self.core.numbers(np.ascontiguousarray(data.data), dtype), unknown)

    def _word(self, image: Image, dtype: DType = ir.i64) -> int | None:
        """That of the first thread that runs."""
        words = self._numbers(image, dtype).compressed()
        return int(words[0]) if len(words) else None

    def _array(self, image: Image, type_: Fields) -> Any:
        element = target_type(self.debug, type_)
        counts = (self.debug.node(each).get("count", "") for each in self.debug.items(type_["elements"]))
        shape = [int(count) if count.isdecimal() else 0 for count in counts]
        if (dtype := number_type(element)) is None:
            size, inner = size_of(element), replace(self, follows_pointers=False)
            return [inner.value(image.part(at * size, size), element) for at in range(min(prod(shape), _MOST_ITEMS))]
        numbers = self._numbers(image, dtype)
        if numbers.shape[1] == prod(shape):
            numbers = numbers.reshape(len(numbers), *shape)
        return numbers if len(numbers) > 1 else numbers[0]

    def _pointed_at(self, image: Image, type_: Fields) -> Any:
        """A pointer to numbers shows as an array, and any other, like a reference, as its target."""
        if (address := self._word(image)) is None:
            return self._unknown()
        target, memory = target_type(self.debug, type_), MEMORY_OF_SPACE.get(image.spaces.get(0, 0), Memory.GM)
        for tagged in Memory:
            if 0 <= address - tag_of(tagged) < 1 << 32:
                memory, address = tagged, address - tag_of(tagged)
        dtype = number_type(target) or (ir.u8 if not target["kind"] else None)
        is_array = dtype is not None and type_["tag"] == _POINTERS[0]
        if address >> 56 == OBJECT_TAG >> 56:
            number, offset = divmod(address - OBJECT_TAG, 1 << OBJECT_SHIFT)
            if (whole := self.objects.get(number)) is None:
                return self._unknown()
            there = whole.part(offset, whole.data.shape[1] if is_array else size_of(target))
            if dtype is not None and is_array:
                return numbers if len(numbers := self._numbers(there, dtype)) > 1 else numbers[0]
        elif dtype is not None and is_array:
            return (
                self.core.pointer(address, dtype)
                if memory is Memory.GM
                else self.core.array(memory, dtype, address, ir.i64.max)
            )
        elif isinstance(data := self.core.array(memory, ir.u8, address, size_of(target)), np.ndarray) and data.size:
            there = Image(np.ma.MaskedArray(data)[None])
        else:
            return data if address else None
        if not self.follows_pointers:
            return self.core.opaque(f"a pointer to {target.get('name', 'an object')}")
        return self.value(there, target)

    def _object(self, image: Image, type_: Fields) -> Any:
        name, members = type_.get("name", "struct").partition("<")[0], list(members_of(self.debug, type_))
        is_ours = self.debug.node(type_.get("scope", "")).get("name") in ("jumar", "Reg")
        if is_ours and name == "Register":
            return self._numbers(image, self._lane_type(type_))[0]
        inner = replace(self, follows_pointers=False)
        own = {member["name"]: inner._member(image, member, at) for member, at in members}
        if is_ours and name == "RegTensor":
            return own["reg"] if len(own["reg"]) > 1 else own["reg"][0]
        if not any(member.startswith("jumar_") for member in own):
            return self.core.fields(own)
        if name not in ("LocalTensor", "GlobalTensor"):
            return self.core.opaque(name)
        position, address, end = own.get("jumar_position", TPosition.GM), own["jumar_address"], own["jumar_end"]
        if not all(isinstance(word, int) for word in (position, address, end)):
            return self._unknown()
        return self.core.tensor(position, self._lane_type(type_), address, end)

    def _lane_type(self, type_: Fields) -> DType:
        parameter = self.debug.node(self.debug.items(type_["templateParams"])[0])
        return number_type(bare(self.debug, parameter.get("type", ""))) or ir.u8

    def _member(self, image: Image, member: Fields, offset: int) -> Any:
        type_ = bare(self.debug, member["baseType"])
        if "BitField" not in member.get("flags", ""):
            return self.value(image.part(offset // 8, size_of(type_)), type_)
        bits, dtype = int(member["size"]), number_type(type_)
        data = image.part(offset // 8, (offset % 8 + bits + 7) // 8).data[0]
        number = int.from_bytes(data.data.tobytes(), "little") >> offset % 8 & (1 << bits) - 1
        is_negative = dtype is not None and dtype.is_signed and number >> bits - 1
        return self._unknown() if np.ma.is_masked(data) else number - (bool(is_negative) << bits)
