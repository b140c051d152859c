"""The 950's copy of up to five dimensions into UB, with any strides, and with padding on both sides of each."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from jumar import ir
from jumar.chips import BLOCK_BYTES, Arch, Pipe
from jumar.ir import Value, i64
from jumar.isa.footprint import Access, Place, Use
from jumar.isa.machine import Machine, Register
from jumar.isa.operands import GM, UB, UINT8, UINT32, UINT64, Scalar, Several
from jumar.isa.records import Instruction, Refusal, api
from jumar.isa.signatures import Signature
from jumar.isa.vector.support import as_bits, expect_dtype

DIMS = 5
DST_BITS, SRC_BITS = 20, 40
"""Of a stride. A size has as many as the destination's."""
SETTINGS = Register("N-D copy", ir.struct("NdSettings", strides=ir.ArrayType(i64, DIMS), pads=i64, pad_value=i64))
"""The words from which the built-in takes what its arguments do not say."""


@dataclass(frozen=True, eq=False)
class Dimension:
    """All are int64, and count elements."""

    size: Value
    src_stride: Value
    dst_stride: Value
    left: Value
    right: Value

    @property
    def padded(self) -> Value:
        return self.left + self.size + self.right

    def source_of(self, index: Value) -> tuple[Value, Value]:
        """The offset of the source's nearest element to this index of the result, and whether that is padding."""
        nearest = ir.clamp(index - self.left, 0, self.size - 1)
        return nearest * self.src_stride, nearest != index - self.left


def _access(place: Place, use: Use, extents: Sequence[tuple[Value, Value]], when: Value | bool) -> Access:
    """`extents` are a count and a stride for each dimension, the innermost first."""
    size, ((length, step), *outer) = place.dtype.size, extents
    run = ir.select(step == 1, length, 1)
    dims = (*((count, stride * size) for count, stride in reversed(outer)), (length // run, step * size))
    return Access(place, use, run * size, dims, when=when, name="src" if use is Use.READ else "dst")


@dataclass(frozen=True, eq=False)
class NdCopy(Instruction):
    """`dims` start with the innermost. Padding is `value`, or with `nearest` the source's nearest element."""

    dst: Place
    src: Place
    dims: tuple[Dimension, ...]
    value: Value
    nearest: Value
    pipe = Pipe.MTE2

    def meaning(self, m: Machine) -> None:
        # An access has at most three dimensions, so each block of those is touched by itself.
        *inner, fourth, fifth = self.dims
        with ir.loop(fifth.padded) as i, ir.loop(fourth.padded) as j:
            dst, src, is_padding = self._step(*self._step(self.dst, self.src, ir.as_value(False), fifth, i), fourth, j)
            m.touch(
                _access(src, Use.READ, [(each.size, each.src_stride) for each in inner], self.nearest | ~is_padding)
            )
            m.touch(_access(dst, Use.WRITE, [(each.padded, each.dst_stride) for each in inner], True))
            self._copy(dst, src, is_padding, inner)

    @staticmethod
    def _step(dst: Place, src: Place, is_padding: Value, dim: Dimension, index: Value) -> tuple[Place, Place, Value]:
        offset, is_outside = dim.source_of(index)
        return dst[index * dim.dst_stride], src[offset], is_padding | is_outside

    def _copy(self, dst: Place, src: Place, is_padding: Value, dims: Sequence[Dimension]) -> None:
        if dims:
            with ir.loop(dims[-1].padded) as index:
                self._copy(*self._step(dst, src, is_padding, dims[-1], index), dims[:-1])
            return
        with ir.if_(is_padding & ~self.nearest):
            dst.store(self.value)
        with ir.else_():
            dst.store(src.load())


def copy(m: Machine, dst: Place, src: Place, dims: Sequence[Dimension], bits: Value, nearest: Value) -> None:
    room = m.chip.memory_bytes["UB"] // dst.dtype.size
    total: Value = ir.const(1, i64)
    for number, dim in enumerate(dims):
        m.in_range(f"the size of dimension {number}", dim.size, 0, (1 << DST_BITS) - 1)
        m.in_range(f"the source's stride in dimension {number}", dim.src_stride, 0, (1 << SRC_BITS) - 1)
        m.in_range(f"the destination's stride in dimension {number}", dim.dst_stride, 0, (1 << DST_BITS) - 1)
        total = ir.minimum(total * ir.select(dim.size > 0, dim.padded, 0), room + 1)
    m.require(total <= room, "out-of-bounds", f"this copy writes more than the {room} elements that UB holds")
    message = f"dst is at UB address {{}}, which is not a multiple of {BLOCK_BYTES}"
    m.advise(dst.address % BLOCK_BYTES == 0, "misaligned", message, dst.address)
    dst, src = as_bits(dst), as_bits(src)
    with ir.if_(total > 0):
        m.issue(NdCopy(dst, src, tuple(dims), bits.to(dst.dtype), nearest))


_DIMENSIONS = {"sizes": UINT32, "src_strides": UINT64, "dst_strides": UINT32, "left": UINT8, "right": UINT8}


@api(
    "data_copy",
    Signature("jumar_copy_dimensions"),
    {
        "dst": UB,
        "src": GM,
        **{name: Several(item, DIMS) for name, item in _DIMENSIONS.items()},
        "bits": UINT64,
        "nearest": Scalar(ir.bool_),
    },
    pipe=Pipe.MTE2,
    chips=(Arch.A950,),
)
def COPY_DIMENSIONS(m: Machine, dst: Place, src: Place, bits: Value, nearest: Value, **each: tuple[Value, ...]) -> None:
    """`DataCopy` with `NdDmaParams`, which our headers take apart."""
    expect_dtype(dst.dtype, src=src)
    if dst.dtype.bits < 8:
        raise Refusal(f"a copy with NdDmaParams does not take {dst.dtype}")
    if dst.dtype.bits == 64:
        m.require(~nearest & (bits == 0), "invalid-argument", "64-bit types can only be padded with 0")
    dims = [Dimension(*fields) for fields in zip(*(each[name] for name in _DIMENSIONS), strict=True)]
    copy(m, dst, src, dims, bits, nearest)
