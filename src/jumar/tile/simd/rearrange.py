"""Reductions and permutations."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

from jumar import ir
from jumar.isa.records import Refusal
from jumar.isa.simd import permutation, predicates, reduction
from jumar.tile.simd.calls import Binding, Call

_HALVES = {"LOWER": False, "HIGHER": True}


def _reduce(instruction: Callable[..., Any], call: Call, **options: Any) -> Any:
    return call.run(instruction, call.register(0), call.predicate(1), call.old(), **options)


def _histogram(cumulative: bool, call: Call) -> Any:
    operands = call.accumulator(), call.register(0), call.predicate(1)
    return call.run(reduction.histogram, *operands, call.choice(2, {0: 0, 1: 1}), cumulative)


def _pair(instruction: Callable[..., Any], call: Call) -> Any:
    first = call.register(0)
    return call.run(instruction, first, call.like(1, first))


def _predicate_pair(instruction: Callable[..., Any], call: Call) -> Any:
    lane = ir.unsigned(predicates.lane_bits(call.name, call.constant(2)))
    return call.run(instruction, call.predicate(0).view(lane), call.predicate(1).view(lane))


def _pair_get(call: Call) -> Any:
    pair = call.value(0)
    if not isinstance(pair, tuple):
        raise Refusal("pair_get takes the result of an instruction that has two")
    return pair[call.constant(1)]


def _spread(call: Call) -> Any:
    highest = call.choice(2, {"POS_LOWEST": False, "POS_HIGHEST": True})
    return call.run(permutation.spread, call.register(0), call.predicate(1), highest, call.old())


def _pack_predicate(call: Call) -> Any:
    return call.run(permutation.pack, call.predicate(0).view(ir.u16), call.choice(1, _HALVES))


BINDINGS: dict[str, Binding] = {
    "vcadd": partial(_reduce, reduction.total),
    "vcgadd": partial(_reduce, reduction.block_totals),
    "vcpadd": partial(_reduce, reduction.pair_totals),
    "vcmax": partial(_reduce, reduction.extreme, least=False),
    "vcmin": partial(_reduce, reduction.extreme, least=True),
    "vcgmax": partial(_reduce, reduction.block_extremes, least=False),
    "vcgmin": partial(_reduce, reduction.block_extremes, least=True),
    "dhistv2": partial(_histogram, False),
    "chistv2": partial(_histogram, True),
    "vusqz": lambda call: call.run(reduction.count_before, call.predicate(0), call.dtype),
    "vsqz": lambda call: call.run(permutation.squeeze, call.register(0), call.predicate(1)),
    "vselr": lambda call: call.run(permutation.look_up, call.register(0), call.register(1)),
    "vdupv": _spread,
    "vintlv": partial(_pair, permutation.interleave),
    "vdintlv": partial(_pair, permutation.deinterleave),
    "pintlv": partial(_predicate_pair, permutation.interleave),
    "pdintlv": partial(_predicate_pair, permutation.deinterleave),
    "pair_get": _pair_get,
    "vpack": lambda call: call.run(permutation.pack, call.register(0), call.choice(1, _HALVES)),
    "vunpack": lambda call: call.run(permutation.unpack, call.register(0), call.choice(1, _HALVES)),
    "ppack": _pack_predicate,
    "punpack": lambda call: call.run(permutation.unpack, call.predicate(0), call.choice(1, _HALVES)),
}
