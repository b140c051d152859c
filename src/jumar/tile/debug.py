"""`T.print`, in the form of the lines that the card prints, and `T.device_assert`."""

from __future__ import annotations

from jumar import ir
from jumar.isa.builtins.scalar import BLOCK_INDEX, PRINTF
from jumar.isa.records import NotSimulated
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
_CONVERSIONS = {"float": "%f", "int": "%d", "uint": "%u", "bool": "%s"}


def _printer(importer: Importer, call: Node) -> None:
    texts = [str(arg.value).replace("%", "%%") for arg in call.args[1:] if tir.kind(arg) == "StringImm"]
    numbers = [arg for arg in call.args if tir.kind(arg) != "StringImm"]
    template, values = f"msg='{texts[0]}' BlockIdx=%d", [importer.expr(number) for number in numbers]
    if not numbers:
        return importer.call(PRINTF, template + "\n", (BLOCK_INDEX(),))
    dtype, (*index, value) = tir.dtype_of(numbers[-1]), values
    if tir.is_handle(numbers[-1]) or (value.lanes and (importer.region != "T.SimdVF" or dtype.bits == 4)):
        raise NotSimulated(f"T.print of a {numbers[-1].dtype} is not simulated in {importer.region}")
    template += f": buffer={texts[1]}, index=%d, " if index else ": "
    template += "lane=%d, " if value.lanes else ""
    template += f"dtype={_C_NAMES.get(dtype, dtype.name)} value={_CONVERSIONS[dtype.kind]}\n"
    value = arithmetic.cast(value, dtype, ir.f32) if dtype.is_float else value.to(dtype)
    if not value.lanes:
        return importer.call(PRINTF, template, (BLOCK_INDEX(), *index, value))
    with ir.loop(value.lanes) as lane:
        importer.call(PRINTF, template, (BLOCK_INDEX(), *index, lane, value[lane]))


def _assertion(importer: Importer, call: Node) -> None:
    # TileLang ends the message with the call stack, where we quote the line.
    message = str(call.args[1].value).partition("\n  at ")[0].strip() if len(call.args) > 1 else ""
    text = literal(f"device assert failed: {message}" if message else "device assert failed")
    importer.require(importer.expr(call.args[0]).to(ir.bool_), "invalid-argument", text)


OPERATIONS: dict[str, Handler] = {
    **dict.fromkeys(("debug_print_msg", "debug_print_var", "debug_print_buffer_value"), _printer),
    **dict.fromkeys(("tl.device_assert", "tl.device_assert_with_msg"), _assertion),
}
