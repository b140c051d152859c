"""Broadcast: copies of a row, of a column or of one number."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from jumar import ir
from jumar.chips import BLOCK_BYTES, REPEAT_BYTES, Pipe
from jumar.ir import Value
from jumar.isa.footprint import Access, Place, Use
from jumar.isa.machine import Machine
from jumar.isa.operands import FLAG, UB, UINT32, Several, Static
from jumar.isa.records import Instruction, Refusal, api
from jumar.isa.signatures import Signature, TypeOf
from jumar.isa.sync import flags
from jumar.isa.vector.mask import MAX_COUNT, lanes_of
from jumar.isa.vector.support import BYTES, HALVES_AND_WORDS, as_bits, expect_dtype, on_chips
from jumar.library.vector.scratch import restore_mask


@dataclass(frozen=True, eq=False)
class Spread(Instruction):
    """Stands for the vendor's block broadcasts and gathers. A stride of 0 repeats the source along that axis."""

    dst: Place
    src: Place
    rows: Value
    width: Value
    row_stride: Value
    column_stride: Value
    pipe = Pipe.V

    def footprint(self, m: Machine) -> Iterator[Access]:
        last = (self.rows - 1) * self.row_stride + (self.width - 1) * self.column_stride
        yield Access(self.src, Use.READ, self.src.bytes_of(last + 1), align=BLOCK_BYTES, name="src")
        yield Access(self.dst, Use.WRITE, self.dst.bytes_of(self.rows * self.width), align=BLOCK_BYTES, name="dst")

    def meaning(self, m: Machine) -> None:
        with ir.loop(self.rows) as row, ir.loop(self.width) as column:
            element = self.src[row * self.row_stride + column * self.column_stride].load()
            self.dst[row * self.width + column].store(element)

    def cost(self, m: Machine) -> Value:
        return (self.rows * self.width // lanes_of(self.dst.dtype) + 1).to(ir.f32)


_SHAPE = Several(UINT32, 2, used="dim")


@api(
    "broadcast",
    Signature("Broadcast", (TypeOf("dst"), "dim", "axis", "is_reuse_source"), by_reference=("temp_buffer",)),
    {
        "dst": UB,
        "src": UB,
        "dst_shape": _SHAPE,
        "src_shape": _SHAPE,
        "dim": Static(int),
        "axis": Static(int),
        "temp_buffer": UB,
        "is_reuse_source": FLAG,
    },
    pipe=Pipe.V,
    dtypes=on_chips(BYTES + HALVES_AND_WORDS, BYTES + HALVES_AND_WORDS),
)
def BROADCAST(
    m: Machine,
    dst: Place,
    src: Place,
    dst_shape: tuple[Value, ...],
    src_shape: tuple[Value, ...],
    dim: int,
    axis: int,
    temp_buffer: Place | None = None,
    is_reuse_source: bool = False,
) -> None:
    expect_dtype(dst.dtype, src=src)
    if dim not in (1, 2) or not 0 <= axis < dim or min(len(dst_shape), len(src_shape)) < dim:
        raise Refusal(f"broadcast takes shapes of one or two axes, and one of those axes; not dim={dim}, axis={axis}")
    padding = [ir.const(1, ir.i64)] * (2 - dim)
    (rows, width), (src_rows, src_width) = ((*padding, *shape[:dim]) for shape in (dst_shape, src_shape))
    m.in_range("the rows of dst_shape", rows, 1, MAX_COUNT)
    m.in_range("the last axis of dst_shape", width, 1, MAX_COUNT // rows)
    is_same, is_single = (rows == src_rows) & (width == src_width), (src_rows == 1) & (src_width == 1)
    is_along = (src_width == 1) & (src_rows == rows) if axis == dim - 1 else (src_rows == 1) & (src_width == width)
    message = f"a source of {{}} by {{}} does not become {{}} by {{}} along axis {axis}"
    m.require(is_same | is_single | is_along, "invalid-argument", message, src_rows, src_width, rows, width)
    if axis < dim - 1 and not m.chip.is_950:
        message = f"along axis 0 a row must be a multiple of {BLOCK_BYTES} bytes, not {{}}"
        is_whole = src.bytes_of(width) % BLOCK_BYTES == 0
        m.require(is_same | is_single | is_whole, "invalid-argument", message, src.bytes_of(width))
    strides = ir.select(src_rows == 1, 0, src_width), (src_width != 1).to(ir.i64)
    if not m.chip.is_950:
        with ir.if_(~is_same & is_single):
            flags.order(m, Pipe.V, Pipe.S)  # The vendor's scalar unit reads a single number.
    elif dim == 2:
        nbytes = src.bytes_of(width)
        with ir.if_(~is_same & (src_width != 1) & (nbytes % BLOCK_BYTES == 0) & (nbytes < REPEAT_BYTES // 2)):
            flags.order(m, Pipe.V, Pipe.S)  # It writes the indices of a gather for short rows of whole blocks.
    # It also reads the count of the `gather_mask` that packs uneven rows. Bytes are narrowed after that.
    is_uneven = ~is_same & ~is_single & (width % (BLOCK_BYTES // max(2, src.dtype.size)) != 0)
    is_packed = is_uneven & (axis == dim - 1 and not m.chip.is_950)
    with ir.if_(is_packed & (src.dtype.size == 1)):
        flags.order(m, Pipe.V, Pipe.S)
    m.issue(Spread(as_bits(dst), as_bits(src), rows, width, *strides))
    with ir.if_(is_packed & (src.dtype.size > 1)):
        flags.order(m, Pipe.V, Pipe.S)
    m.barrier(Pipe.V)
    restore_mask(m)
