"""Loads, stores, gathers and scatters.

As in the C++ that TileLang generates, a distribution's name gives its family, and the register's dtype the width of
its elements. Only the packing stores take their width from the name.
"""

from __future__ import annotations

from typing import Any

from jumar import ir
from jumar.chips import BLOCK_BYTES
from jumar.isa.records import Refusal
from jumar.isa.simd import fractal, indexed, predicates, transfer
from jumar.isa.simd.registers import register_of
from jumar.tile.simd.calls import Binding, Call


def _family(name: str, member: Any, *widths: int) -> dict[str, Any]:
    return {f"{name}_B{bits}": member for bits in widths}


_LOADS = {
    "NORM": transfer.CONTIGUOUS,
    "BLK": transfer.BLOCK,
    **_family("NORM", transfer.CONTIGUOUS, 8, 16, 32),
    **_family("BRC", transfer.ELEMENT, 8, 16, 32),
    **_family("US", transfer.UPSAMPLED, 8, 16),
    **_family("DS", transfer.DOWNSAMPLED, 8, 16),
    **_family("UNPK", transfer.UNPACKED, 8, 16, 32),
    **_family("UNPK4", transfer.UNPACKED_4, 8),
    **_family("E2B", transfer.ELEMENT_PER_BLOCK, 16, 32),
}
_PREDICATE_LOADS = {"NORM": transfer.CONTIGUOUS, "US": transfer.UPSAMPLED, "DS": transfer.DOWNSAMPLED}
_PACKINGS = {"PK_B16": (16, 8), "PK_B32": (32, 16), "PK4_B32": (32, 8)}
"""The bits of a lane, and how many of them are stored."""
_STORES = {**_family("NORM", "all", 8, 16, 32), **_family("ONEPT", "first", 8, 16, 32), **{n: n for n in _PACKINGS}}
_SIDES = ("VST", "VLD", "ST", "LD")
_BARRIERS = {
    **{f"{a}_{b}": "ST" in a and "LD" in b for a in _SIDES for b in _SIDES if "ST" in a + b},
    **dict.fromkeys(("VV_ALL", "VS_ALL", "SV_ALL"), True),
}
"""Whether each holds loads back behind stores."""
_CPP_TYPES = {dtype.cpp: dtype for dtype in (ir.f16, ir.bf16, ir.f32)}


def _load(call: Call) -> Any:
    place = call.place(0).as_type(register_of(call.dtype).dtype)
    register = call.run(transfer.load, place, call.dtype, call.choice(1, _LOADS))
    return (register, place[call.scalar(2)]) if len(call.operands) > 2 else register


def _load_pair(call: Call) -> Any:
    place = call.place(0).as_type(register_of(call.dtype).dtype)
    return call.run(transfer.load_pair, place[call.scalar(2)] if len(call.operands) > 2 else place, call.dtype)


def _store(call: Call) -> None:
    place, register, predicate, kind = call.place(0), call.register(1), call.predicate(2), call.choice(3, _STORES)
    if kind == "first":
        call.run(transfer.store_first, place, register)
    elif kind == "all":
        call.run(transfer.store, place, register, predicate)
    elif kind == "PK4_B32" and register.dtype.bits not in (8, 32):
        raise Refusal(f"vsts with PK4_B32 stores nothing from {register.dtype}; it takes 8-bit and 32-bit dtypes")
    else:
        lane_bits, kept_bits = _PACKINGS[kind]
        call.run(transfer.store, place, register.view(ir.unsigned(lane_bits)), predicate, kept_bits)


def _store_blocks(call: Call) -> Any:
    """The stride has the blocks' pitch in its high half, and in its low half a step: added first, or afterwards."""
    register, place, stride, predicate = call.register(0), call.place(1), call.scalar(2), call.predicate(3)
    pitch, step = (half.to(ir.u16).to(ir.i64) * BLOCK_BYTES for half in (stride.to(ir.i32) >> 16, stride))
    updates = "POST_UPDATE" in call.flags
    call.run(transfer.store_blocks, place if updates else place.at(step), register, predicate, pitch)
    return place.at(step) if updates else None


def _gather_blocks(call: Call) -> Any:
    predicate = call.predicate(2) if len(call.operands) > 2 else predicates.pattern("PAT_ALL", 32)
    return call.run(indexed.gather_blocks, call.place(0), call.register(1), predicate)


def _scatter(call: Call) -> None:
    call.run(indexed.scatter, call.place(1), call.register(0), call.register(2), call.predicate(3))


def _store_predicate(call: Call) -> None:
    call.run(transfer.store_predicate, call.place(0), call.predicate(1), call.choice(2, {"NORM": False, "PK": True}))


def _barrier(call: Call) -> None:
    """A register function's loads and stores are simulated in order, so only the sanitizer sees this."""
    if call.choice(0, _BARRIERS):
        call.run(lambda m: m.fence())


def _to_fractals(call: Call) -> None:
    rows, columns, pitch = (int(call.constant(position)) for position in (2, 3, 4))
    source, target = (
        call.place(0).as_type(call.choice(5, _CPP_TYPES)),
        call.place(1).as_type(call.choice(6, _CPP_TYPES)),
    )
    call.run(fractal.to_fractals, target, source, rows, columns, pitch)


BINDINGS: dict[str, Binding] = {
    "vld": _load,
    "vld2": _load_pair,
    "vsts": _store,
    "vst2": lambda call: call.run(transfer.store_pair, call.place(0), call.register(1), call.register(2)),
    "vsstb": _store_blocks,
    "vgather2": lambda call: call.run(indexed.gather, call.place(0), call.register(1), call.predicate(2)),
    "vgatherb": _gather_blocks,
    "vscatter": _scatter,
    "pld": lambda call: call.run(transfer.load_predicate, call.place(0), call.choice(1, _PREDICATE_LOADS)),
    "pst": _store_predicate,
    "mem_bar": _barrier,
}
ROUTINES: dict[str, Binding] = {"tl.ascend_nd2nz_scatter": _to_fractals}
