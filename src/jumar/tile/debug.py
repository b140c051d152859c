"""`T.print`, in the form of the lines that the card prints, and `T.device_assert`."""

from __future__ import annotations

import ctypes
import struct
from typing import Any

from jumar import ir
from jumar.ir import Value
from jumar.isa.machine import Machine
from jumar.tile import arithmetic, tir
from jumar.tile.importer import Handler, Importer, literal
from jumar.tile.tir import Node

_C_NAMES = {
    ir.i8: "signed char",
    ir.u8: "unsigned char",
    ir.i16: "short",
    ir.u16: "unsigned short",
    ir.i32: "int",
    ir.u32: "uint",
    ir.i64: "long",
    ir.u64: "ulong",
}


def _show(context: Any, template: int, index: int, word: int) -> None:
    """The template's fields pick how the word is read."""
    bits = struct.pack("q", word)
    (unsigned,), (real,) = struct.unpack("Q", bits), struct.unpack("d", bits)
    fields = {"signed": word, "unsigned": unsigned, "real": real, "truth": "true" if word else "false"}
    print(ctypes.string_at(template).decode().format(block=context.block, index=index, **fields))


def _print(m: Machine, template: str, index: Value, value: Value) -> None:
    m.host_call(_show, ir.Symbol(template.encode() + b"\0"), index, value)


def _printer(importer: Importer, call: Node) -> None:
    message, *rest = list(call.args)[1:]
    template, index, value = f"msg='{literal(message.value)}' BlockIdx={{block}}", ir.as_value(0), ir.as_value(0)
    if rest:
        template += ": "
        if len(rest) > 1:
            template, index = template + f"buffer={literal(rest[0].value)}, index={{index}}, ", importer.expr(rest[1])
        dtype, value = tir.dtype_of(rest[-1]), importer.expr(rest[-1])
        value = arithmetic.cast(value, dtype, ir.f32) if dtype.is_float else getattr(value, "address", value)
        field = {"float": "real:f", "bool": "truth", "int": "signed", "uint": "unsigned"}[dtype.kind]
        template += f"dtype={_C_NAMES.get(dtype, dtype.name)} value={{{field}}}"
    importer.call_per_thread(_print, template, index, value)


def _assertion(importer: Importer, call: Node) -> None:
    # TileLang ends the message with the call stack, where we quote the line.
    message = str(call.args[1].value).partition("\n  at ")[0].strip() if len(call.args) > 1 else ""
    text = literal(f"device assert failed: {message}" if message else "device assert failed")
    importer.require(importer.expr(call.args[0]).to(ir.bool_), "invalid-argument", text)


OPERATIONS: dict[str, Handler] = {
    **dict.fromkeys(("debug_print_msg", "debug_print_var", "debug_print_buffer_value"), _printer),
    **dict.fromkeys(("tl.device_assert", "tl.device_assert_with_msg"), _assertion),
}
