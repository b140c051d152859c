"""`T.rng_init` and its draws: Philox 4x32-10 (Salmon et al., 2011), with a stream for each thread."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from jumar import ir
from jumar.ir import Value
from jumar.isa import numerics
from jumar.isa.records import Refusal
from jumar.tile import arithmetic, tir
from jumar.tile.importer import Handler
from jumar.tile.simt.lanes import both, filled, interleaved
from jumar.tile.tir import Node

if TYPE_CHECKING:
    from jumar.tile.simt.warp import WarpImporter

DRAWS = ("tl.rng_rand", "tl.rng_rand_float")

_MULTIPLIERS = (0xD2511F53, 0xCD9E8D57)
_KEY_STEPS = (0x9E3779B9, 0xBB67AE85)
_ROUNDS = 10
_WORDS = 4
_SMALLEST_UNIFORM = 1e-7
"""Box-Muller's floor, which keeps its logarithm finite."""


def _halves(value: Value) -> list[Value]:
    return [value.to(ir.u32), (value >> 32).to(ir.u32)]


def _philox(key: Value, low: Value, high: Value) -> list[Value]:
    """Four words from a 64-bit key and the two halves of a counter."""
    keys, words = ([ir.variable(part) for part in parts] for parts in (_halves(key), _halves(low) + _halves(high)))
    with ir.loop(_ROUNDS):
        (low0, high0), (low1, high1) = (_halves(words[2 * i].get().to(ir.u64) * _MULTIPLIERS[i]) for i in range(2))
        mixed = (high1 ^ words[1].get() ^ keys[0].get(), low1, high0 ^ words[3].get() ^ keys[1].get(), low0)
        for word, value in zip(words, mixed, strict=True):
            word.set(value)
        for part, step in zip(keys, _KEY_STEPS, strict=True):
            part.set(part.get() + step)
    return [word.get() for word in words]


class Generator:
    """`position` counts the words that a thread has drawn."""

    def __init__(self, importer: WarpImporter, seed: Value, sequence: Value, offset: Value) -> None:
        self._importer = importer
        self._arrays = {name: importer.scratch.array(8, 8, True) for name in ("key", "first", "sequence", "position")}
        self._arrays |= {name: importer.scratch.array(4, 4, True) for name in ("spare", "has_spare")}
        self._words = importer.scratch.array(4 * _WORDS, 4, True)
        first = (offset.to(ir.u64) + _WORDS - 1) // _WORDS
        for name, value in (("key", seed), ("first", first), ("sequence", sequence), ("position", ir.as_value(0))):
            self._set(name, value.to(ir.u64))
        self._set("has_spare", ir.const(0, ir.u32))

    def _get(self, name: str, dtype: ir.DType = ir.u64) -> Value:
        return self._arrays[name].load(self._importer.warp, dtype)

    def _set(self, name: str, value: Value) -> None:
        self._arrays[name].store(self._importer.warp, value, self._importer.mask)

    def word(self) -> Value:
        importer, position = self._importer, self._get("position")
        which = position % _WORDS
        with importer.under(both(importer.mask, which == 0)):
            block = _philox(self._get("key"), self._get("first") + position // _WORDS, self._get("sequence"))
            for index, word in enumerate(block):
                self._words.store(importer.warp, word, importer.mask, offset=4 * index)
        self._set("position", position + 1)
        word = self._words.load(importer.warp, ir.u32)
        for index in range(1, _WORDS):
            word = ir.select(which == index, self._words.load(importer.warp, ir.u32, offset=4 * index), word)
        return word

    def uniform(self) -> Value:
        return self.word().to(ir.f32) * 2.0**-32 + 2.0**-33

    def normal_pair(self) -> list[Value]:
        radius = ir.unary("sqrt", numerics.ln(ir.maximum(self.uniform(), _SMALLEST_UNIFORM)) * -2.0)
        angle = self.uniform() * (2 * math.pi)
        return [arithmetic.sine(angle) * radius, arithmetic.cosine(angle) * radius]

    def normal(self) -> Value:
        """Every second draw takes what the one before left over."""
        has_spare, result = self._get("has_spare", ir.u32), ir.variable(self._get("spare", ir.f32))
        with self._importer.under(both(self._importer.mask, has_spare == 0)):
            first, second = self.normal_pair()
            result.set(ir.select(has_spare == 0, first, result.get()))
            self._set("spare", second)
        self._set("has_spare", has_spare ^ 1)
        return result.get()


def _generator(importer: WarpImporter) -> Generator:
    if importer.generator is None:
        raise Refusal("a random draw needs T.rng_init earlier in the same T.SimtVF")
    return importer.generator


def _initialise(importer: WarpImporter, call: Node) -> None:
    importer.generator = Generator(importer, *(filled(importer.integer(arg)) for arg in call.args[:3]))


def _float(importer: WarpImporter, call: Node) -> Value:
    generator = _generator(importer)
    return generator.normal() if call.args[0].value == "normal" else generator.uniform()


def draw_lanes(importer: WarpImporter, node: Node, lanes: int) -> Value:
    """A broadcast of a draw draws for each lane, as TileLang's code generator has it; normal ones come in pairs."""
    if tir.kind(node) == "Cast":
        return arithmetic.cast(draw_lanes(importer, node.value, lanes), tir.dtype_of(node.value), tir.dtype_of(node))
    if tir.is_call(node, "tl.rng_rand_float") and node.args[0].value == "normal" and lanes in (2, 4):
        return interleaved([value for _ in range(lanes // 2) for value in _generator(importer).normal_pair()])
    return interleaved([importer.expr(node) for _ in range(lanes)])


OPERATIONS: dict[str, Handler] = {
    "tl.rng_init": _initialise,
    "tl.rng_rand": lambda importer, call: _generator(importer).word(),
    "tl.rng_rand_float": _float,
}
