"""Gives an address to each variable that stayed in memory: globals and stack arrays in private memory, and static
arrays in the local memory that they name."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Container, Iterable, Iterator
from typing import Any

from jumar import ir
from jumar.chips import BLOCK_BYTES, STACK_BYTES
from jumar.cpp.importer import memory
from jumar.cpp.importer.arithmetic import dtype_of
from jumar.cpp.importer.memory import Origin, Pointer
from jumar.cpp.importer.structure import Structure
from jumar.cpp.llvm.annotations import UNDEFINED
from jumar.cpp.llvm.model import (
    Function,
    Global,
    Instruction,
    Operand,
    Scalar,
    Sequence,
    Special,
    Struct,
    Type,
    parts_of,
)
from jumar.cpp.llvm.reader import Module
from jumar.cpp.spaces import MEMORY_OF_SPACE, SPACE_OF, tag_of
from jumar.ir import Memory
from jumar.isa.records import NotSimulated

_ALIGNMENT = 16
_WORD = 8
MAX_GLOBAL_BYTES = ir.PRIVATE_BYTES - STACK_BYTES - 2 * _ALIGNMENT
"""Private memory holds the globals, one word that nothing writes, and then the stack."""


def _aligned(offset: int, alignment: int = _ALIGNMENT) -> int:
    return offset + -offset % alignment


def on_stack(offset: int, size: int, name: str = "") -> Pointer:
    return Pointer(ir.const(tag_of(Memory.PRIVATE) + offset, ir.i64), 0, Origin(Memory.PRIVATE, offset, size, name))


class Globals:
    """The globals of one kernel. Each core has a copy of its own, as with `__BLOCK_LOCAL__`."""

    def __init__(self, dynamic_bytes: int | None = None) -> None:
        """`dynamic_bytes` is the size of an `extern` array of UB, if the launch has said."""
        self._dynamic_bytes = dynamic_bytes
        self._dynamic: dict[tuple[Module, str], None] = {}
        self.data = bytearray()
        self._pointers: dict[tuple[Module, str], Pointer] = {}
        self._tops: defaultdict[tuple[Module, int], int] = defaultdict(int)

    @property
    def undefined_word(self) -> int:
        """Ask once every global has been placed."""
        return _aligned(len(self.data))

    @property
    def stack_start(self) -> int:
        return self.undefined_word + _ALIGNMENT

    def local_bytes(self, module: Module) -> dict[Memory, int]:
        """What the static arrays take of each local memory."""
        return {MEMORY_OF_SPACE[space]: top for (owner, space), top in self._tops.items() if owner is module}

    def place_all(self, module: Module, function: Function) -> None:
        """Those that the function takes the address of. A string that only goes to a call is read from the module."""
        for block in function.blocks.values():
            for each in block.instructions:
                reads_strings = each.op == "call" and not str(each.detail).startswith("@llvm.mem")
                self._place_in(module, each.operands, skips_strings=reads_strings)
        for _, name in filter(lambda key: key[0] is module, self._dynamic):
            self._place_locally(module, name)

    def _place_in(self, module: Module, operands: Iterable[Operand], skips_strings: bool) -> None:
        for _, value in operands:
            if isinstance(value, Instruction | tuple):
                self._place_in(module, value if isinstance(value, tuple) else value.operands, skips_strings=False)
            elif isinstance(value, str) and value[0] == "@" and not (skips_strings and _is_for_calls(module, value)):
                self.pointer_to(module, value)

    def pointer_to(self, module: Module, name: str) -> Pointer:
        if (module, name) not in self._pointers:
            self._place(module, name)
        return self._pointers[module, name]

    def placed(self, module: Module, name: str) -> Pointer | None:
        return self._pointers.get((module, name))

    def _place(self, module: Module, name: str) -> None:
        variable = module.global_named(name)
        if name == UNDEFINED or variable is None:
            # A function has no address that a kernel could use, and a call through one is refused where it is made.
            self._pointers[module, name] = Pointer(ir.const(1, ir.i64), 0, memory.UNDEFINED if variable else None)
            return
        size = variable.type.size
        if variable.space in MEMORY_OF_SPACE or variable.is_in_ub:
            self._place_locally(module, name)
            if not size:  # It is placed again, after all the static arrays.
                self._dynamic[module, name] = None
            return
        if variable.initial is None:
            self._pointers[module, name] = Pointer(ir.const(0, ir.i64))
            return
        start = _aligned(len(self.data))
        if start + size > MAX_GLOBAL_BYTES:
            message = f"the kernel's global variables and constant tables take more than {MAX_GLOBAL_BYTES} bytes"
            raise NotSimulated(message, "pass a large table as an argument")
        self.data += bytes(start + size - len(self.data))
        self._pointers[module, name] = on_stack(start, size, _title(module, variable))
        for offset, chunk in self._chunks(module, variable.initial, start):
            self.data[offset : offset + len(chunk)] = chunk

    def _place_locally(self, module: Module, name: str) -> None:
        variable = module.global_named(name)
        assert variable is not None
        space, size = variable.space or SPACE_OF[Memory.UB], variable.type.size
        start = self._tops[module, space]
        self._tops[module, space] = _aligned(start + size, BLOCK_BYTES)
        nbytes = size or self._dynamic_bytes
        array = None if nbytes is None else ir.Extent(_title(module, variable) or "the dynamic array", start, nbytes)
        pointer = Pointer(ir.const(start, ir.i64), space, array=array)
        self._pointers[module, name] = pointer if variable.space else memory.in_space(pointer, 0)

    def _chunks(self, module: Module, constant: Operand, offset: int) -> Iterator[tuple[int, bytes]]:
        type_, value = constant
        if isinstance(value, tuple) and not isinstance(type_, Scalar):
            for (at, _), item in zip(parts_of(type_), value, strict=True):
                yield from self._chunks(module, item, offset + at)
        elif isinstance(value, bytes):
            yield offset, value
        elif isinstance(value, float):
            yield offset, ir.float_bytes(value, dtype_of(type_))
        elif not isinstance(value, Special):
            yield offset, (self._number(module, value) % (1 << 8 * type_.size)).to_bytes(type_.size, "little")

    def _number(self, module: Module, value: Any) -> int:
        if isinstance(value, str):
            return int(self.pointer_to(module, value).address.value)  # type: ignore[attr-defined]
        if not isinstance(value, Instruction):
            return value if isinstance(value, int) else 0
        first, *indices = (self._number(module, operand.value) for operand in value.operands)
        return first + sum(steps_of(value.detail, indices)) if value.op == "getelementptr" else first


def _title(module: Module, variable: Global) -> str:
    return module.debug.node(module.debug.node(variable.debug).get("var", "")).get("name", "")


def _is_for_calls(module: Module, name: str) -> bool:
    return module.string_named(name) is not None or name[1:].isdigit()  # clang's sanitizer numbers its tables


def steps_of(indexed: Type, indices: list[Any]) -> Iterator[Any]:
    """The bytes that each index of a `getelementptr` adds. One into a struct is an int."""
    type_: Type = Sequence(indexed, 0)
    for index in indices:
        if isinstance(type_, Struct):
            yield type_.offsets[index]
            type_ = type_.members[index]
        else:
            assert isinstance(type_, Sequence)
            yield index * type_.element.size
            type_ = type_.element


def _spans(structure: Structure, lasting: Container[str]) -> dict[str, tuple[tuple[int, int], tuple[int, int]]]:
    """The first and the last (block, instruction) at which each variable lives.

    A loop's exit may be numbered before its body, so the last need not be where a lifetime ends.
    """
    marks: defaultdict[str, list[tuple[int, int, bool]]] = defaultdict(list)
    for number, block in enumerate(structure.blocks):
        for index, each in enumerate(block.instructions):
            if each.op == "call" and str(each.detail).startswith("@llvm.lifetime."):
                if each.operands[0].value not in lasting:
                    marks[each.operands[0].value].append((number, index, "end" not in each.detail))
    spans = {}
    for name, own in marks.items():
        lives_on = {number: begins for number, _, begins in own}
        waiting = [number for number in lives_on if lives_on[number]]
        last = own[-1][:2]
        while waiting:
            block = structure.blocks[number := waiting.pop()]
            last = max(last, (number, len(block.instructions)))
            for following in map(structure.numbers.__getitem__, block.successors):
                if following not in lives_on:
                    lives_on[following] = True
                    waiting.append(following)
        spans[name] = own[0][:2], last
    return spans


def stack_offsets(structure: Structure, first: int, lasting: Container[str] = ()) -> tuple[dict[str, int], int]:
    """The offset of each `alloca`, from `first` on, and the end of them all. Those that never live together share.

    The `lasting` ones live for ever.
    """
    instructions = (each for block in structure.blocks for each in block.instructions)
    sizes = {each.result: each.detail.size for each in instructions if each.op == "alloca"}
    spans = _spans(structure, lasting)
    forever = (-1, 0), (len(structure.blocks), 0)
    live: list[tuple[int, tuple[int, int]]] = []
    offsets, end = {}, first
    for name in sorted(sizes, key=lambda name: spans.get(name, forever)[0]):
        begins, ends = spans.get(name, forever)
        live = [(top, until) for top, until in live if until > begins]
        offsets[name] = _aligned(max((top for top, _ in live), default=first), _WORD)
        live.append((offsets[name] + sizes[name], ends))
        end = max(end, live[-1][0])
    return offsets, end
