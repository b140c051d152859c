"""Copies between global memory and UB, and what orders pipes and cores."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from jumar import ir
from jumar.chips import BLOCK_BYTES, Pipe
from jumar.ir import DType, Memory, Value
from jumar.isa.copy import atomics, dma
from jumar.isa.footprint import Place, Use
from jumar.isa.machine import Machine
from jumar.isa.records import Refusal
from jumar.isa.sync import cross_core, flags
from jumar.tile import tir
from jumar.tile.calls import inlined, on_exit
from jumar.tile.importer import Handler, Importer
from jumar.tile.tir import Node

_MAX_PIECES = 65535
_MAX_PIECE_BYTES = (1 << 21) - 1


def with_cache_control(place: Place, control: Value) -> Place:
    """TileLang's L2 policies 4 to 7 allocate no line."""
    return replace(place, past_l2=ir.select(control >> 2 == 1, ir.const(Use.UPDATE, ir.i32), 0))


def _check_pieces(m: Machine, count: Value, nbytes: Value, ub_stride: Value) -> Value:
    """Tells whether the pieces are packed in UB, which lets them start anywhere."""
    m.in_range("the number of rows of this copy", count, 0, _MAX_PIECES)
    m.in_range("the number of bytes in a row of this copy", nbytes, 0, _MAX_PIECE_BYTES)
    packed = (ub_stride == nbytes) & (count > 1)
    message = f"this copy's rows are {{}} bytes apart in UB, but must be packed or a multiple of {BLOCK_BYTES} apart"
    m.require(packed | (count <= 1) | (ub_stride % BLOCK_BYTES == 0), "misaligned", message, ub_stride)
    return packed


def _padded_copy(
    m: Machine,
    dst: Place,
    src: Place,
    count: Value,
    nbytes: Value,
    left: Value,
    right: Value,
    pads_with_value: Value,
    dst_stride: Value,
    src_stride: Value,
) -> None:
    left, right = left * dst.dtype.size, right * dst.dtype.size
    packed, padded = _check_pieces(m, count, nbytes, dst_stride), ir.round_up(left + nbytes + right, BLOCK_BYTES)
    with ir.if_((padded == nbytes) | packed):
        dma.copy(m, dst, src, nbytes, count, dst_stride, src_stride)
    with ir.else_():
        filler = ir.select(pads_with_value != 0, dma.Filler.VALUE, dma.Filler.FIRST_ELEMENT).to(ir.i64)
        bits = m.register(dma.PAD_VALUE).bits.to(ir.i64)
        m.issue(dma.PaddedCopy(dst, src, count, nbytes, dst_stride, src_stride, left, padded, filler, bits))


def _copy(
    m: Machine, dst: Place, src: Place, count: Value, nbytes: Value, dst_stride: Value, src_stride: Value
) -> None:
    _check_pieces(m, count, nbytes, dst_stride if src.memory is Memory.GM else src_stride)
    dma.copy(m, dst, src, nbytes, count, dst_stride, src_stride)


def _global_to_ub(importer: Importer, call: Node) -> None:
    dst, src, _, count, nbytes, left, right, with_value, control, src_stride, dst_stride = importer.args(call)
    src, strides = with_cache_control(src, control), (dst_stride, src_stride)
    row_bytes, left_pad, right_pad = call.args[4:7]
    if tir.known_multiple(row_bytes) % BLOCK_BYTES == 0 and not any(map(tir.known_multiple, (left_pad, right_pad))):
        importer.call(_copy, dst.as_type(ir.u8), src.as_type(ir.u8), count, nbytes, *strides)
        return
    # The generated code copies bytes, unless it pads.
    dtype = ir.unsigned(dst.dtype.size * 8) if getattr(right_pad, "value", 0) else ir.u8
    importer.call(
        _padded_copy, dst.as_type(dtype), src.as_type(dtype), count, nbytes, left, right, with_value, *strides
    )


def _ub_to_global(importer: Importer, call: Node) -> None:
    dst, src, _, count, nbytes, control, dst_stride, src_stride = importer.args(call)
    dst = with_cache_control(dst, control)
    importer.call(_copy, dst.as_type(ir.u8), src.as_type(ir.u8), count, nbytes, dst_stride, src_stride)


@inlined
def _set_pad_value(m: Machine, value: Value) -> None:
    pad = m.register(dma.PAD_VALUE)
    pad.is_set, pad.bits = True, value.view(ir.unsigned(value.dtype.bits))


@inlined
def _set_atomic_mode(m: Machine, operation: atomics.Combine, dtype: DType | None) -> None:
    atomics.set_mode(m, operation, dtype)


def _set_atomic(importer: Importer, call: Node) -> None:
    importer.call(_set_atomic_mode, atomics.Combine[call.args[0].value.upper()], tir.dtype_of(call.args[1]))


def _pipe(name: str) -> Pipe:
    if name not in flags.PipeID.__members__:
        raise Refusal(f"{name!r} is no pipe; the pipes are " + ", ".join(f"PIPE_{pipe.name}" for pipe in Pipe))
    return flags.PipeID[name].pipe or Pipe.S


def _flag(function: Callable[..., Any]) -> Handler:
    def handler(importer: Importer, call: Node) -> None:
        event, flag_id = importer.args(call)
        importer.call(function, *(Pipe[name] for name in event.split("_")), flag_id)

    return handler


def _cross_core(function: Callable[..., Any]) -> Handler:
    def handler(importer: Importer, call: Node) -> None:
        importer.call(function, int(call.args[0]), _pipe(call.args[1].value), importer.integer(call.args[2]))

    return handler


def _mutex(function: Callable[..., Any]) -> Handler:
    return lambda importer, call: importer.call(function, _pipe(call.args[0].value), importer.integer(call.args[1]))


@inlined
def _barrier(m: Machine, pipe: Pipe) -> None:
    m.barrier(None if pipe is Pipe.S else pipe)


OPERATIONS: dict[str, Handler] = {
    "tl.ascend_copy_gm_to_ubuf": _global_to_ub,
    "tl.ascend_copy_ubuf_to_gm": _ub_to_global,
    "tl.ascend_set_copy_pad_value": lambda importer, call: importer.call(_set_pad_value, importer.expr(call.args[0])),
    "tl.ascend_set_atomic": _set_atomic,
    "tl.ascend_set_atomic_none": lambda importer, call: importer.call(_set_atomic_mode, atomics.Combine.NONE, None),
    "tl.ascend_set_flag": _flag(on_exit(inlined(flags.set_flag), flags.check_flags)),
    "tl.ascend_wait_flag": _flag(inlined(flags.wait_flag)),
    "tl.ascend_cross_core_set_flag": _cross_core(on_exit(inlined(cross_core.set_flag), cross_core.check_counters)),
    "tl.ascend_cross_core_wait_flag": _cross_core(inlined(cross_core.wait_flag)),
    "tl.ascend_get_buf": _mutex(flags.lock),
    "tl.ascend_rls_buf": _mutex(flags.unlock),
    "tl.ascend_pipe_barrier": lambda importer, call: importer.call(_barrier, _pipe(call.args[0].value)),
}
