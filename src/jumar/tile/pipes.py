"""Copies between global memory and UB, and what orders pipes and cores."""

from __future__ import annotations

from collections.abc import Mapping

from jumar import ir
from jumar.chips import Pipe
from jumar.isa.builtins import copies, sync
from jumar.isa.copy.atomics import Combine
from jumar.isa.records import Api, Refusal
from jumar.isa.sync.flags import PipeID
from jumar.tile import tir
from jumar.tile.importer import Handler, Importer
from jumar.tile.tir import Node


def _global_to_ub(importer: Importer, call: Node) -> None:
    dst, src, *rest = importer.args(call)
    # The generated code copies bytes, unless it pads.
    dtype = ir.unsigned(dst.dtype.size * 8) if getattr(call.args[6], "value", 0) else ir.u8
    importer.call(copies.GM_TO_UB, dst.as_type(dtype), src.as_type(dtype), *rest)


def _set_pad_value(importer: Importer, call: Node) -> None:
    value = importer.expr(call.args[0])
    importer.call(copies.SET_PAD_VALUE, value.view(ir.unsigned(value.dtype.bits)))


def _set_atomic(importer: Importer, call: Node) -> None:
    dtype = tir.dtype_of(call.args[1])
    if dtype not in copies.SET_ATOMIC_TYPE:
        raise Refusal(f"atomic copies do not take {dtype}; they take {', '.join(map(str, copies.SET_ATOMIC_TYPE))}")
    importer.call(copies.SET_ATOMIC_TYPE[dtype])
    importer.call(copies.SET_ATOMIC_OPERATION[Combine[call.args[0].value.upper()]])


def _pipe(name: str) -> PipeID:
    if name not in PipeID.__members__:
        raise Refusal(f"{name!r} is no pipe; the pipes are " + ", ".join(f"PIPE_{pipe.name}" for pipe in Pipe))
    return PipeID[name]


def _flag(record: Api) -> Handler:
    def handler(importer: Importer, call: Node) -> None:
        event, flag_id = importer.args(call)
        importer.call(record, *(_pipe(f"PIPE_{name}") for name in event.split("_")), flag_id)

    return handler


def _cross_core(by_mode: Mapping[int, Api]) -> Handler:
    """TileLang has refused any other mode."""
    return lambda importer, call: importer.call(
        by_mode[int(call.args[0])], _pipe(call.args[1].value), importer.integer(call.args[2])
    )


def _mutex(record: Api) -> Handler:
    return lambda importer, call: importer.call(record, _pipe(call.args[0].value), importer.integer(call.args[1]))


OPERATIONS: dict[str, Handler] = {
    "tl.ascend_copy_gm_to_ubuf": _global_to_ub,
    "tl.ascend_copy_ubuf_to_gm": lambda importer, call: importer.call(copies.UB_TO_GM, *importer.args(call)),
    "tl.ascend_set_copy_pad_value": _set_pad_value,
    "tl.ascend_set_atomic": _set_atomic,
    "tl.ascend_set_atomic_none": lambda importer, call: importer.call(copies.SET_ATOMIC_OPERATION[Combine.NONE]),
    "tl.ascend_set_flag": _flag(sync.SET_FLAG),
    "tl.ascend_wait_flag": _flag(sync.WAIT_FLAG),
    "tl.ascend_cross_core_set_flag": _cross_core(sync.ARRIVE),
    "tl.ascend_cross_core_wait_flag": _cross_core(sync.AWAIT),
    "tl.ascend_get_buf": _mutex(sync.LOCK),
    "tl.ascend_rls_buf": _mutex(sync.UNLOCK),
    "tl.ascend_pipe_barrier": lambda importer, call: importer.call(sync.PIPE_BARRIER, _pipe(call.args[0].value)),
}
