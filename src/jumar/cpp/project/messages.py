"""What Python asks the host process for one call, and its answer. `native/main.cpp` is the other end.

Both are made of 64-bit words. Bytes follow their length, and are padded to whole words.
"""

from __future__ import annotations

import os
import struct
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from jumar.cpp.host.api.graph import Format
from jumar.cpp.project.definition import ND, Definition, Form

MAX_RANK = 25
NZ: int = Format["FRACTAL_NZ"]
STAGES = ("", "dtype inference", "shape inference", "TilingParse function", "tiling function")
_PLAIN, _FLOAT, _LIST, _LIST_OF_LISTS = range(4)
_NOTHING = -1
_CODES = {"Bool": "?", "Int": "q", "Float": "f"}
_HEAD = struct.Struct("7Q")

Shape = Sequence[int]


class Described(NamedTuple):
    """A tensor, as host code sees it."""

    form: Form
    shape: Shape
    data: bytes | None = None


class Answer(NamedTuple):
    failed: str
    """The stage that did, if any."""
    key: int
    blocks: int
    workspace_bytes: int
    tiling_bytes: int
    """As the tiling function says. If `tiling` is shorter, that was past the capacity."""
    tiling: bytes
    tiling_name: str
    outputs: list[tuple[int, list[int]]]
    """The dtype and the shape of each tensor."""


def _add_bytes(words: list[int], data: bytes) -> None:
    words.append(len(data))
    words += memoryview(data + bytes(-len(data) % 8)).cast("q")


def _add_tensors(words: list[int], operands: Sequence[Sequence[Described]]) -> None:
    words.append(len(operands))
    for tensors in operands:
        words.append(len(tensors))
        for (dtype, layout), shape, data in tensors:
            origin, meaning = shape, layout
            if layout == NZ and len(shape) >= 4:
                *batch, across, down, rows, columns = shape
                origin, meaning = (*batch, down * rows, across * columns), ND
            words += (dtype, meaning, layout, len(origin), *origin, len(shape), *shape)
            if data is None:
                words.append(_NOTHING)
            else:
                _add_bytes(words, data)


def _add_list(words: list[int], kind: str, items: list[Any]) -> None:
    words.append(len(items))
    _add_bytes(words, struct.pack(f"{len(items)}{_CODES[kind.replace('List', '')]}", *items))


def _add_attribute(words: list[int], kind: str, value: Any) -> None:
    if value is None:
        words += (_PLAIN, _NOTHING)
    elif kind == "ListListInt":
        words += (_LIST_OF_LISTS, len(value))
        for each in value:
            _add_list(words, kind, each)
    elif kind.startswith("List"):
        words.append(_LIST)
        _add_list(words, kind, value)
    else:
        words.append(_FLOAT if kind == "Float" else _PLAIN)
        _add_bytes(words, os.fsencode(value) + b"\0" if kind == "String" else struct.pack(_CODES[kind], value))


def question(
    definition: Definition,
    infers: bool,
    tensors: Sequence[Sequence[Described]],
    attributes: Sequence[Any],
    group_sizes: Mapping[str, int],
) -> bytes:
    """`tensors` has a list for each input and then for each output."""
    words = [0, definition.number, infers]
    _add_tensors(words, tensors[: len(definition.inputs)])
    _add_tensors(words, tensors[len(definition.inputs) :])
    words.append(len(attributes))
    for attribute, value in zip(definition.attributes, attributes, strict=True):
        _add_attribute(words, attribute.kind, value)
    words.append(len(group_sizes))
    for name, size in group_sizes.items():
        _add_bytes(words, os.fsencode(name) + b"\0")
        words.append(size)
    words[0] = 8 * (len(words) - 1)
    return struct.pack(f"{len(words)}q", *words)


@lru_cache(maxsize=64)
def answer(data: bytes) -> Answer:
    stage, key, blocks, workspace, claimed, sent, name_bytes = _HEAD.unpack_from(data)
    name_start = _HEAD.size + sent
    words, outputs = memoryview(data[name_start + name_bytes :]).cast("q").tolist(), []
    while words:
        outputs.append((words[0], words[2 : 2 + words[1]]))
        del words[: 2 + words[1]]
    name = data[name_start : name_start + name_bytes].decode(errors="replace")
    return Answer(STAGES[stage], key, blocks, workspace, claimed, data[_HEAD.size : name_start], name, outputs)
