"""Reductions and permutations."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

from jumar import ir
from jumar.ir import Value
from jumar.isa.builtins.operands import Tag
from jumar.isa.machine import Machine
from jumar.isa.simd import permutation, predicates, reduction, unaligned
from jumar.isa.simd.builtins.table import (
    HALF,
    MASK,
    MODE,
    REGISTER,
    TWO,
    TWO_MASKS,
    Table,
    like_sources,
    replacing,
)
from jumar.isa.simd.registers import active

INSTRUCTIONS = Table()


def _reduce(function: Callable[..., Value], m: Machine, dst: Value, src: Value, mask: Value, merges: bool) -> Value:
    return function(m, src, mask, dst if merges else None)


_REDUCTIONS: dict[str, Callable[..., Value]] = {
    "vcadd": reduction.total,
    "vcgadd": reduction.block_totals,
    "vcpadd": reduction.pair_totals,
    "vcmax": partial(reduction.extreme, least=False),
    "vcmin": partial(reduction.extreme, least=True),
    "vcgmax": partial(reduction.block_extremes, least=False),
    "vcgmin": partial(reduction.block_extremes, least=True),
}
for _name, _reducer in _REDUCTIONS.items():
    INSTRUCTIONS.add(_name, partial(_reduce, _reducer), dst=REGISTER, src=REGISTER, mask=MASK, mode=MODE)
for _name, _cumulative in (("dhistv2", False), ("chistv2", True)):
    _histogram = partial(reduction.histogram, cumulative=_cumulative)
    INSTRUCTIONS.add(_name, _histogram, dst=REGISTER, src=REGISTER, mask=MASK, bins=Tag({"Bin_N0": 0, "Bin_N1": 1}))
INSTRUCTIONS.add("vusqz", lambda m, dst, mask: reduction.count_before(m, mask, dst.dtype), dst=REGISTER, mask=MASK)


def _squeeze(m: Machine, dst: Value, src: Value, mask: Value, counts: bool | None) -> Value:
    if counts:
        kept = ir.reduce("add", active(mask, src.dtype.bits).to(ir.u16))
        m.register(unaligned.SQUEEZED).waiting = kept.to(ir.i64) * src.dtype.size
    return permutation.squeeze(m, src, mask)


INSTRUCTIONS.add(
    "vsqz",
    _squeeze,
    {"defaults": {"store": None}},
    dst=REGISTER,
    src=REGISTER,
    mask=MASK,
    store=Tag({"MODE_NO_STORED": False, "MODE_STORED": True}),
)
INSTRUCTIONS.add("vselr", replacing(permutation.look_up), dst=REGISTER, src=REGISTER, index=REGISTER)
INSTRUCTIONS.add(
    "vdup lane",
    lambda m, dst, src, mask, highest, merges: permutation.spread(m, src, mask, highest, dst if merges else None),
    dst=REGISTER,
    src=REGISTER,
    mask=MASK,
    position=Tag({"POS_LOWEST": False, "POS_HIGHEST": True}),
    mode=MODE,
)
INSTRUCTIONS.add("vpack", replacing(permutation.pack), dst=REGISTER, src=REGISTER, half=HALF)
INSTRUCTIONS.add("vunpack", replacing(permutation.unpack), dst=REGISTER, src=REGISTER, half=HALF)
INSTRUCTIONS.add(
    "ppack", lambda m, dst, src, high: permutation.pack(m, src.view(ir.u16), high), dst=MASK, src=MASK, half=HALF
)
INSTRUCTIONS.add("punpack", replacing(permutation.unpack), dst=MASK, src=MASK, half=HALF)


def _on_predicates(function: Callable[..., Any], bits: int, m: Machine, *masks: Value) -> Any:
    return function(m, *(mask.view(ir.unsigned(bits)) for mask in masks))


for _name, _function in (("intlv", permutation.interleave), ("dintlv", permutation.deinterleave)):
    INSTRUCTIONS.add_pair(f"v{_name}", _function, like_sources, **TWO)
    for _bits in predicates.WIDTHS:
        INSTRUCTIONS.add_pair(
            f"p{_name}_b{_bits}", partial(_on_predicates, _function, _bits), like_sources, **TWO_MASKS
        )
