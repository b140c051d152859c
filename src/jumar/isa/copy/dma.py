"""The copy engines' instructions: pieces of bytes between two memories."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import NamedTuple

from jumar import ir
from jumar.chips import BLOCK_BYTES, Arch, Chip, CoreKind, Pipe
from jumar.ir import Memory, Value, i64
from jumar.isa.copy import atomics
from jumar.isa.footprint import Access, Place, Use, round_to_blocks
from jumar.isa.machine import Machine, Number, Register
from jumar.isa.records import Instruction, Refusal, core_with

MAX_PIECES, MAX_PIECE_BYTES = 65535, (1 << 21) - 1
"""Of a copy whose pieces are counted in bytes."""
PAD_VALUE = Register("pad value", ir.struct("PadValue", is_set=ir.bool_, bits=ir.u64, width=ir.i32, is_float=ir.bool_))


class _Path(NamedTuple):
    pipe: Pipe
    bytes_per_cycle: int | None = None
    """None where global memory sets the pace."""


_PATHS = {
    (Memory.GM, Memory.UB): _Path(Pipe.MTE2),
    (Memory.GM, Memory.L1): _Path(Pipe.MTE2),
    (Memory.UB, Memory.GM): _Path(Pipe.MTE3),
    (Memory.L1, Memory.GM): _Path(Pipe.MTE3),
    (Memory.UB, Memory.UB): _Path(Pipe.V, 256),
    (Memory.UB, Memory.L1): _Path(Pipe.MTE3, 128),
    (Memory.L1, Memory.PAIR_UB): _Path(Pipe.MTE1, 128),
    (Memory.L1, Memory.UB): _Path(Pipe.MTE1, 128),
    (Memory.L1, Memory.BT): _Path(Pipe.MTE1, 32),
    (Memory.L1, Memory.FB): _Path(Pipe.FIX, 32),
}
_MISSING_PATHS = {
    Arch.A2: [(Memory.L1, Memory.UB)],
    Arch.A3: [(Memory.L1, Memory.UB)],
    Arch.A950: [(Memory.L1, Memory.GM)],
}


def check_path(chip: Chip, source: Memory, destination: Memory) -> None:
    paths = [path for path in _PATHS if path not in _MISSING_PATHS.get(chip.arch, ())]
    if (source, destination) not in paths:
        reachable = ", ".join(to.name for start, to in paths if start is source and to is not Memory.PAIR_UB)
        advice = f"; from {source.name} it goes to {reachable}" if reachable else ""
        raise Refusal(f"this copy does not go from {source.name} to {destination.name} on {chip.name}{advice}")


def in_ub_of(core: Number, place: Place) -> Place:
    """A place in the UB of one of the block's vector cores, as their cube core reaches it."""
    shift = ir.coerce(core, i64) * ir.PAIR_STRIDE
    start, end = (None if bound is None else bound + shift for bound in (place.start, place.end))
    return replace(place, memory=Memory.PAIR_UB, address=place.address + shift, start=start, end=end)


def _alignment(place: Place) -> int:
    return {Memory.GM: 1, Memory.BT: 64, Memory.FB: 64}.get(place.memory, BLOCK_BYTES)


@dataclass(frozen=True, eq=False)
class BlockCopy(Instruction):
    """`count` pieces of `nbytes`. Strides are in bytes, from the start of one piece to the start of the next."""

    dst: Place
    src: Place
    count: Value
    nbytes: Value
    dst_stride: Value
    src_stride: Value
    atomic: atomics.AtomicMode | None = None

    @property
    def pipe(self) -> Pipe:
        return _PATHS[self.src.memory, self.dst.memory].pipe

    @property
    def core(self) -> CoreKind | None:
        return CoreKind.AIC if self.src.memory is Memory.L1 else core_with((self.dst.memory, self.src.memory))

    def footprint(self, m: Machine) -> Iterator[Access]:
        for name, use, place, stride in (
            ("src", Use.READ, self.src, self.src_stride),
            ("dst", Use.WRITE, self.dst, self.dst_stride),
        ):
            atomic = self.atomic.is_on if self.atomic and use is Use.WRITE else False
            yield Access(place, use, self.nbytes, ((self.count, stride),), _alignment(place), name=name, atomic=atomic)

    def meaning(self, m: Machine) -> None:
        joined = (self.dst_stride == self.nbytes) & (self.src_stride == self.nbytes) & (self.count > 0)
        nbytes = ir.select(joined, self.nbytes * self.count, self.nbytes)
        with ir.loop(ir.select(joined, 1, self.count)) as piece:
            dst, src = self.dst.at(piece * self.dst_stride), self.src.at(piece * self.src_stride)
            atomics.write_global(m, dst, src, nbytes, self.atomic)

    def cost(self, m: Machine) -> Value | float:
        rate = _PATHS[self.src.memory, self.dst.memory].bytes_per_cycle
        return (self.count * ir.ceil_div(self.nbytes, rate)).to(ir.f32) if rate else 0


def copy(
    m: Machine,
    dst: Place,
    src: Place,
    nbytes: Number,
    count: Number = 1,
    dst_stride: Number = 0,
    src_stride: Number = 0,
) -> None:
    """Issue a `BlockCopy`; one to global memory follows the atomic mode."""
    atomic = atomics.read_mode(m) if dst.memory is Memory.GM else None
    sizes = (ir.coerce(number, i64) for number in (count, nbytes, dst_stride, src_stride))
    count, nbytes, dst_stride, src_stride = sizes
    dst, src = dst.as_type(ir.u8), src.as_type(ir.u8)
    m.issue(BlockCopy(dst, src, count, nbytes, dst_stride, src_stride, atomic))


class Filler(IntEnum):
    """What surrounds each piece of a padded copy."""

    ARBITRARY = 0
    VALUE = 1
    FIRST_ELEMENT = 2


@dataclass(frozen=True, eq=False)
class PaddedCopy(Instruction):
    """From global memory: each piece is `left` bytes of filler, the data, and filler up to `padded` bytes.

    If it is `compact`, the pieces follow each other with no gap, and only the last is padded, to a whole block.
    `filler` is a `Filler`, and `bits` the value's pattern in its low bits. All are int64, and sizes are in bytes.
    """

    dst: Place
    src: Place
    count: Value
    nbytes: Value
    dst_stride: Value
    src_stride: Value
    left: Value
    padded: Value
    filler: Value
    bits: Value
    compact: bool = False
    pipe = Pipe.MTE2

    def footprint(self, m: Machine) -> Iterator[Access]:
        yield Access(self.src, Use.READ, self.nbytes, ((self.count, self.src_stride),), name="src")
        pieces = () if self.compact else ((self.count, self.dst_stride),)
        yield Access(self.dst, Use.WRITE, self.padded, pieces, BLOCK_BYTES, when=self.nbytes > 0, name="dst")

    def meaning(self, m: Machine) -> None:
        with ir.loop(ir.select(self.nbytes > 0, self.count, 0)) as piece:
            dst = self.dst.at(piece * self.dst_stride)
            dst.at(self.left).copy_from(self.src.at(piece * self.src_stride), self.nbytes)
            if not self.compact:
                self._pad(dst, self.nbytes)
        if self.compact:
            self._pad(self.dst, self.count * self.nbytes)

    def _pad(self, dst: Place, nbytes: Value) -> None:
        word = ir.unsigned(max(self.dst.dtype.bits, 8))
        with ir.if_((self.filler != Filler.ARBITRARY) & (self.padded > nbytes)):
            value = ir.select(self.filler == Filler.VALUE, self.bits.to(word), dst.load(word, self.left))
            for start, stop in ((0, self.left), (self.left + nbytes, self.padded)):
                with ir.loop(start, stop - (word.size - 1), word.size) as offset:
                    dst.store(value, offset)


def compact_copy(
    dst: Place, src: Place, count: Value, nbytes: Value, src_stride: Value, filler: Value, bits: Value
) -> PaddedCopy:
    padded = round_to_blocks(count * nbytes)
    return PaddedCopy(dst, src, count, nbytes, nbytes, src_stride, ir.const(0, i64), padded, filler, bits, True)
