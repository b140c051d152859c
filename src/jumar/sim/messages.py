"""What compiled code says when something is wrong: a constant that it points to, and a few numbers."""

from __future__ import annotations

import ctypes
import json
import struct
from collections.abc import Sequence
from dataclasses import astuple, dataclass
from typing import Any

from jumar import ir
from jumar.errors import Kind, Severity
from jumar.ir import Ref, Value
from jumar.sim.layout import NOTE_VALUES


@dataclass(frozen=True)
class Message:
    kind: Kind
    severity: Severity
    template: str
    hint: str = ""
    codes: str = ""
    """A `struct` code for each value."""
    access: tuple[int, bool, int] | None = None
    """The memory of an access check, whether it writes, and its alignment. Only the host words such a check: the
    template is the operand's name, and the values are an address and a range."""

    def constant(self) -> Value:
        return ir.Symbol(json.dumps(astuple(self), separators=(",", ":")).encode() + b"\0")

    def values(self, words: Sequence[int]) -> tuple[Any, ...]:
        count = len(self.codes)
        return struct.unpack(self.codes, struct.pack(f"{count}q", *words[:count]))


def message_at(address: int) -> Message:
    """Only while its kernel lives. Another's code may then be loaded at the same address."""
    return Message(*json.loads(ctypes.string_at(address)))


def to_word(value: Value) -> Value:
    is_float = not isinstance(value.type, ir.Pointer) and value.dtype.is_float
    return value.to(ir.f64).view(ir.i64) if is_float else value.to(ir.i64)


def write_values(note: Ref, values: Sequence[Any]) -> str:
    """Store the values in a note, and return their codes."""
    if len(values) > NOTE_VALUES:
        raise ValueError(f"a message takes at most {NOTE_VALUES} values")
    codes = ""
    for index, value in enumerate(map(ir.as_value, values)):
        note.values[index] = to_word(value)
        dtype = ir.u64 if isinstance(value.type, ir.Pointer) else value.dtype
        codes += "d" if dtype.is_float else "Q" if dtype is ir.u64 else "q"
    return codes
