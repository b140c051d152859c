"""`T.rng_init` and its draws. Each thread has a Philox stream of its own."""

from __future__ import annotations

from jumar import ir
from jumar.ir import Value
from jumar.isa.records import Refusal
from jumar.isa.simt.random import NORMAL_PAIR, PHILOX, UNIFORM, WORDS
from jumar.tile import arithmetic, tir
from jumar.tile.importer import Handler, Importer, vector_of
from jumar.tile.tir import Node

DRAWS = ("tl.rng_rand", "tl.rng_rand_float")


class Generator:
    """Its variables are declared at the top of the function, wherever `T.rng_init` stands."""

    def __init__(self) -> None:
        self.declarations: ir.Block = []

    def start(self, seed: Value, sequence: Value, offset: Value) -> None:
        with ir.into(self.declarations):
            self._key, self._first, self._sequence, self._drawn = (ir.declare(ir.u64) for _ in range(4))
            self._spare, self._has_spare = ir.declare(ir.f32), ir.declare(ir.bool_)
            self._words = [ir.declare(ir.u32) for _ in range(WORDS)]
        self._key.set(seed)
        self._first.set((offset.to(ir.u64) + WORDS - 1) // WORDS)
        self._sequence.set(sequence)
        self._drawn.set(0)
        self._has_spare.set(False)

    def word(self) -> Value:
        self._require_start()
        drawn = self._drawn.get()
        which = drawn % WORDS
        with ir.if_(which == 0):
            block = PHILOX(self._key.get(), self._first.get() + drawn // WORDS, self._sequence.get())
            for word, member in zip(self._words, block.type.fields, strict=True):
                word.set(block.part(member.name).get())
        self._drawn.set(drawn + 1)
        result = self._words[0].get()
        for index in range(1, WORDS):
            result = ir.select(which == index, self._words[index].get(), result)
        return result

    def normal_pair(self) -> list[Value]:
        pair = NORMAL_PAIR(self.word(), self.word())
        return [pair.first, pair.second]

    def normal(self) -> Value:
        """Every second draw takes what the one before left over."""
        self._require_start()
        has_spare, spare, fresh = self._has_spare.get(), self._spare.get(), ir.declare(ir.f32)
        with ir.if_(~has_spare):
            for variable, value in zip((fresh, self._spare), self.normal_pair(), strict=True):
                variable.set(value)
        self._has_spare.set(~has_spare)
        return ir.select(has_spare, spare, fresh.get())

    def draw_lanes(self, importer: Importer, node: Node, lanes: int) -> Value:
        """A broadcast of a draw draws for each lane, as TileLang's code generator has it; normal ones come in pairs."""
        if tir.kind(node) == "Cast":
            drawn = self.draw_lanes(importer, node.value, lanes)
            return arithmetic.cast(drawn, tir.dtype_of(node.value), tir.dtype_of(node))
        if tir.is_call(node, "tl.rng_rand_float") and node.args[0].value == "normal" and lanes in (2, 4):
            return vector_of([value for _ in range(lanes // 2) for value in self.normal_pair()])
        return vector_of([importer.expr(node) for _ in range(lanes)])

    def _require_start(self) -> None:
        if not self.declarations:
            raise Refusal("a random draw needs T.rng_init earlier in the same T.SimtVF")


OPERATIONS: dict[str, Handler] = {
    "tl.rng_init": lambda importer, call: importer.generator.start(*map(importer.integer, call.args[:3])),
    "tl.rng_rand": lambda importer, call: importer.generator.word(),
    "tl.rng_rand_float": lambda importer, call: (
        importer.generator.normal() if call.args[0].value == "normal" else UNIFORM(importer.generator.word())
    ),
}
