"""Loads, stores, gathers and scatters.

A distribution's name gives its family and the width of its elements. Every family has every width here, though the
compiler names only some. An offset counts the pointer's elements.
"""

from __future__ import annotations

from typing import Any

from jumar import ir
from jumar.chips import BLOCK_BYTES
from jumar.ir import Value
from jumar.isa.builtins.operands import I32, Tag
from jumar.isa.footprint import Place
from jumar.isa.machine import Machine
from jumar.isa.operands import Operand, Static
from jumar.isa.records import Refusal
from jumar.isa.signatures import Signature, builtin
from jumar.isa.simd import fractal, indexed, predicates, transfer
from jumar.isa.simd.builtins.table import (
    MASK,
    REGISTER,
    UB,
    Table,
    element_at,
    replacing,
)
from jumar.isa.simd.registers import register_of

INSTRUCTIONS = Table()


def _family(name: str, member: Any) -> dict[str, Any]:
    return {f"{name}_B{bits}": (member, bits) for bits in predicates.WIDTHS}


LOADS = {
    "NORM": (transfer.CONTIGUOUS, None),
    "BLK": (transfer.BLOCK, None),
    **_family("BRC", transfer.ELEMENT),
    **_family("US", transfer.UPSAMPLED),
    **_family("DS", transfer.DOWNSAMPLED),
    **_family("UNPK", transfer.UNPACKED),
    **_family("UNPK4", transfer.UNPACKED_4),
    **_family("E2B", transfer.ELEMENT_PER_BLOCK),
}
_PACKINGS = {"PK_B16": (8, 16), "PK_B32": (16, 32), "PK_B64": (32, 64), "PK4_B32": (8, 32)}
"""How many bits of a lane are stored, and how many it has."""
STORES = {**_family("NORM", None), **_family("ONEPT", "first"), **_PACKINGS}
_SIDES = ("VST", "VLD", "ST", "LD")
BARRIERS = {
    **{f"{a}_{b}": "ST" in a and "LD" in b for a in _SIDES for b in _SIDES if "ST" in a + b},
    **dict.fromkeys(("VV_ALL", "VS_ALL", "SV_ALL"), True),
}
"""Whether each holds loads back behind stores."""


def _load(
    m: Machine, dst: Value, base: Place, offset: Value, dist: tuple[Any, int | None], used: Value | None
) -> Value:
    """No caller gives `used`. A front end may find that only the lanes of that predicate are used."""
    distribution, bits = dist
    dtype = dst.dtype if bits in (None, dst.dtype.bits) else ir.unsigned(bits)
    return transfer.load(m, element_at(base, offset).as_type(dtype), dtype, distribution, used)


def _load_pair(m: Machine, base: Place, offset: Value, dist: tuple[None, int]) -> tuple[Value, Value]:
    return transfer.load_pair(m, element_at(base, offset), ir.unsigned(dist[1]))


def _store(m: Machine, src: Value, base: Place, offset: Value, dist: tuple[Any, int], mask: Value) -> None:
    kept, bits = dist
    place, lanes = element_at(base, offset), src.view(ir.unsigned(bits))
    if kept == "first":
        transfer.store_first(m, place, lanes)
    elif dist == _PACKINGS["PK4_B32"] and src.dtype.bits not in (8, 32):
        raise Refusal(f"vsts with PK4_B32 stores nothing from {src.dtype}; it takes 8-bit and 32-bit dtypes")
    else:
        transfer.store(m, place, lanes, mask, kept)


def _store_pair(
    m: Machine, even: Value, odd: Value, base: Place, offset: Value, dist: tuple[None, int], mask: Value | None
) -> None:
    transfer.store_pair(m, element_at(base, offset), *(each.view(ir.unsigned(dist[1])) for each in (even, odd)))


def block_strides(stride: Value) -> tuple[Value, Value]:
    """In bytes: the blocks' pitch from the word's high half, and from its low half the offset of the first."""
    return (stride >> 16).to(ir.u16).to(ir.i64) * BLOCK_BYTES, stride.to(ir.u16).to(ir.i64) * BLOCK_BYTES


def _load_blocks(m: Machine, dst: Value, base: Place, stride: Value, mask: Value) -> Value:
    pitch, offset = block_strides(stride)
    return transfer.load_blocks(m, base.at(offset), mask, pitch)


def _store_blocks(m: Machine, src: Value, base: Place, stride: Value, mask: Value) -> None:
    pitch, offset = block_strides(stride)
    transfer.store_blocks(m, base.at(offset), src, mask, pitch)


def _barrier(m: Machine, holds_loads: bool) -> None:
    """A register function's loads and stores are simulated in order, so this changes no result."""
    m.restart_units()
    if holds_loads:
        m.order_loads()


def _gather_blocks(m: Machine, dst: Value, base: Place, offsets: Value, mask: Value | None) -> Value:
    return indexed.gather_blocks(m, base, offsets, predicates.pattern("PAT_ALL", 32) if mask is None else mask)


_AT: dict[str, Operand] = {"base": UB, "offset": I32}
INSTRUCTIONS.add(
    "vlds",
    _load,
    {"signature": builtin("vlds", parameters=("dst", *_AT, "dist")), "defaults": {"used": None}},
    dst=REGISTER,
    **_AT,
    dist=Tag(LOADS),
    used=MASK,
)
INSTRUCTIONS.add_pair(
    "vlds pair",
    _load_pair,
    lambda args: (register_of(args["base"].dtype),) * 2,
    **_AT,
    dist=Tag(_family("DINTLV", None)),
)
INSTRUCTIONS.add("vsts", _store, src=REGISTER, **_AT, dist=Tag(STORES), mask=MASK)
INSTRUCTIONS.add(
    "vsts pair",
    _store_pair,
    {"defaults": {"mask": None}},
    **{"src0": REGISTER, "src1": REGISTER, **_AT, "dist": Tag(_family("INTLV", None)), "mask": MASK},
)
INSTRUCTIONS.add("vsldb", _load_blocks, dst=REGISTER, base=UB, stride=I32, mask=MASK)
INSTRUCTIONS.add("vsstb", _store_blocks, src=REGISTER, base=UB, stride=I32, mask=MASK)
for _name, _gather in (("vgather2", indexed.gather), ("vgather2_bc", indexed.gather_wide)):
    INSTRUCTIONS.add(_name, replacing(_gather), dst=REGISTER, base=UB, index=REGISTER, mask=MASK)
INSTRUCTIONS.add(
    "vgatherb", _gather_blocks, {"defaults": {"mask": None}}, dst=REGISTER, base=UB, index=REGISTER, mask=MASK
)
INSTRUCTIONS.add(
    "vscatter",
    lambda m, src, base, *rest: indexed.scatter(m, base, src, *rest),
    src=REGISTER,
    base=UB,
    index=REGISTER,
    mask=MASK,
)
INSTRUCTIONS.add(
    "plds",
    lambda m, dst, base, offset, dist: transfer.load_predicate(m, base.at(offset), dist),
    dst=MASK,
    **_AT,
    dist=Tag({"NORM": transfer.CONTIGUOUS, "US": transfer.UPSAMPLED, "DS": transfer.DOWNSAMPLED}),
)
INSTRUCTIONS.add(
    "psts",
    lambda m, src, base, offset, packed: transfer.store_predicate(m, base.at(offset), src, packed),
    src=MASK,
    **_AT,
    dist=Tag({"NORM": False, "PK": True}),
)
INSTRUCTIONS.add("mem_bar", _barrier, kind=Tag(BARRIERS))

INSTRUCTIONS.add(
    "to_fractals",
    fractal.to_fractals,
    {"signature": Signature("to_fractals", namespace="jumar")},
    target=UB,
    source=UB,
    **dict.fromkeys(("rows", "columns", "pitch"), Static(int)),
)
