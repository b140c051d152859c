"""Transposes: of a 16 by 16 matrix, of sixteen blocks anywhere in UB, and between NCHW and NHWC."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum

from jumar import ir
from jumar.chips import BLOCK_BYTES, REPEAT_BYTES, Arch, Pipe
from jumar.ir import DType, Field, Memory, Ref, Value
from jumar.isa.footprint import Access, Place, Use
from jumar.isa.machine import Machine
from jumar.isa.operands import UB, UINT64, Operand, Several, Static, Struct, vendor_struct
from jumar.isa.records import Api, Refusal, api
from jumar.isa.scalar import memory as scalar_memory
from jumar.isa.signatures import Signature
from jumar.isa.sync import flags
from jumar.isa.vector.support import (
    BYTES,
    HALVES,
    SMALL_FLOATS,
    WORDS,
    VectorInstruction,
    as_bits,
    expect_dtype,
    lanes_per_block,
    on_chips,
    require_aligned,
)

ROWS = 16
_MAX_AXIS = 4095


class TransposeType(IntEnum):
    """What `transpose` rearranges. The basic call has the first kind and the last three."""

    TRANSPOSE_TYPE_NONE = 0
    TRANSPOSE_NZ2ND_0213 = 1
    TRANSPOSE_NZ2NZ_0213 = 2
    TRANSPOSE_NZ2NZ_012_WITH_N = 3
    TRANSPOSE_NZ2ND_012_WITH_N = 4
    TRANSPOSE_NZ2ND_012_WITHOUT_N = 5
    TRANSPOSE_NZ2NZ_012_WITHOUT_N = 6
    TRANSPOSE_ND2ND_ONLY = 7
    TRANSPOSE_ND_UB_GM = 8
    TRANSPOSE_GRAD_ND_UB_GM = 9
    TRANSPOSE_ND2ND_B16 = 10
    TRANSPOSE_NCHW2NHWC = 11
    TRANSPOSE_NHWC2NCHW = 12


TRANSPOSE_PARAMS_EXT = vendor_struct(
    "TransposeParamsExt",
    *(Field(f"{axis}_size", ir.u16) for axis in "nchw"),
    Field("transpose_type", ir.u8, TransposeType.TRANSPOSE_ND2ND_B16, enum=TransposeType),
)
TRANS_DATA_TO_5HD_PARAMS = vendor_struct(
    "TransDataTo5HDParams",
    Field("dst_high_half", ir.bool_, False),
    Field("src_high_half", ir.bool_, False),
    Field("repeat_times", ir.u8, 1),
    Field("dst_rep_stride", ir.u16),
    Field("src_rep_stride", ir.u16),
)


def _transposed(rows: Sequence[Value]) -> Sequence[Value]:
    """The columns of sixteen rows, end to end, in vectors as long as a row."""
    lanes = rows[0].lanes
    zipped = [lane // 2 + lane % 2 * lanes for lane in range(2 * lanes)]
    # Interleaving the two halves rotates an element's index by one bit, and the row is four bits of it.
    for _ in range(4):
        pairs = zip(rows[: ROWS // 2], rows[ROWS // 2 :], strict=True)
        rows = [ir.shuffle(a, part, b) for a, b in pairs for part in (zipped[:lanes], zipped[lanes:])]
    return rows


@dataclass(frozen=True, eq=False)
class TransposeSquare(VectorInstruction):
    dst: Place
    src: Place

    def footprint(self, m: Machine) -> Iterator[Access]:
        yield Access(self.src, Use.READ, ROWS * BLOCK_BYTES, align=BLOCK_BYTES, name="src")
        yield Access(self.dst, Use.WRITE, ROWS * BLOCK_BYTES, align=BLOCK_BYTES, name="dst", apart=True)

    def meaning(self, m: Machine) -> None:
        for row, column in enumerate(
            _transposed([self.src.load(ir.u16[ROWS], row * BLOCK_BYTES) for row in range(ROWS)])
        ):
            self.dst.store(column, row * BLOCK_BYTES)

    def cost(self, m: Machine) -> float:
        return 2


@dataclass(frozen=True, eq=False)
class TransposeBlocks(VectorInstruction):
    """Of 8-bit elements it moves half blocks, and the places point at those. Strides are in bytes."""

    dst: tuple[Place, ...]
    src: tuple[Place, ...]
    repeats: Value
    dst_stride: Value
    src_stride: Value

    @property
    def row(self) -> ir.VectorType:
        return self.src[0].dtype[min(ROWS, lanes_per_block(self.src[0].dtype))]

    def footprint(self, m: Machine) -> Iterator[Access]:
        nbytes = self.row.size
        for place in self.src:
            yield Access(place, Use.READ, nbytes, ((self.repeats, self.src_stride),), align=nbytes, name="src_list")
        for place in self.dst:
            yield Access(place, Use.WRITE, nbytes, ((self.repeats, self.dst_stride),), align=nbytes, name="dst_list")

    def meaning(self, m: Machine) -> None:
        with ir.loop(self.repeats) as repeat:
            columns = _transposed([place.load(self.row, repeat * self.src_stride) for place in self.src])
            for place, column in zip(self.dst, columns, strict=True):
                place.store(column, repeat * self.dst_stride)

    def cost(self, m: Machine) -> Value:
        return self.repeats.to(ir.f32) * (ROWS * self.row.size / REPEAT_BYTES)


@dataclass(frozen=True, eq=False)
class TransposeMatrices(VectorInstruction):
    """The vendor's passes through the scratch, as one instruction. It leaves zeros there."""

    dst: Place
    src: Place
    scratch: Place
    scratch_bytes: Value
    matrices: Value
    rows: Value
    columns: Value

    def _nbytes(self) -> Value:
        return self.src.bytes_of(self.matrices * self.rows * self.columns)

    def footprint(self, m: Machine) -> Iterator[Access]:
        yield Access(self.src, Use.READ, self._nbytes(), align=BLOCK_BYTES, name="src")
        yield Access(self.scratch, Use.WRITE, self.scratch_bytes, align=BLOCK_BYTES, name="shared_tmp_buffer")
        yield Access(self.dst, Use.WRITE, self._nbytes(), align=BLOCK_BYTES, name="dst", apart=True)

    def meaning(self, m: Machine) -> None:
        ir.fill(Memory.UB, self.scratch.address, 0, self.scratch_bytes)
        with ir.loop(self.matrices) as matrix:
            first = matrix * self.rows * self.columns
            with ir.loop(self.columns) as column:
                dst, src = self.dst[first + column * self.rows], self.src[first + column]
                with ir.loop(self.rows) as row:
                    dst[row].store(src[row * self.columns].load())

    def cost(self, m: Machine) -> Value:
        return self._nbytes().to(ir.f32) / REPEAT_BYTES


@api(
    "transpose",
    Signature("Transpose"),
    {"dst": UB, "src": UB},
    pipe=Pipe.V,
    dtypes=on_chips(HALVES, HALVES, HALVES),
)
def TRANSPOSE(m: Machine, dst: Place, src: Place) -> None:
    expect_dtype(dst.dtype, src=src)
    m.issue(TransposeSquare(as_bits(dst), as_bits(src)))


_MOVABLE = BYTES + HALVES + WORDS


@api(
    "transpose",
    Signature("Transpose"),
    {"dst": UB, "src": UB, "shared_tmp_buffer": UB, "params": Struct(TRANSPOSE_PARAMS_EXT)},
    pipe=Pipe.V,
    dtypes=on_chips(_MOVABLE, (*_MOVABLE, ir.bf16, *SMALL_FLOATS), _MOVABLE),
)
def TRANSPOSE_EXT(m: Machine, dst: Place, src: Place, shared_tmp_buffer: Place, params: Ref) -> None:
    expect_dtype(dst.dtype, src=src)
    expect_dtype(ir.u8, shared_tmp_buffer=shared_tmp_buffer)
    kind = params.transpose_type
    n, c, h, w = (getattr(params, f"{axis}_size").to(ir.i64) for axis in "nchw")
    is_square = kind == int(TransposeType.TRANSPOSE_ND2ND_B16)
    to_nhwc = kind == int(TransposeType.TRANSPOSE_NCHW2NHWC)
    to_nchw = kind == int(TransposeType.TRANSPOSE_NHWC2NCHW)
    m.advise(
        (kind == int(TransposeType.TRANSPOSE_TYPE_NONE)) | is_square | to_nhwc | to_nchw,
        "invalid-argument",
        "transpose_type is {}, so nothing moves",
        kind,
        hint="this call has TRANSPOSE_ND2ND_B16, TRANSPOSE_NCHW2NHWC and TRANSPOSE_NHWC2NCHW",
    )
    is_whole = (h == ROWS) & (w == ROWS)
    message = "TRANSPOSE_ND2ND_B16 needs h_size and w_size of 16, not {} and {}, so nothing moves"
    m.advise(~is_square | is_whole, "invalid-argument", message, h, w)
    with ir.if_(is_square & is_whole):
        allowed = HALVES if m.chip.is_950 else (ir.u16,)
        names = ", ".join(dtype.name for dtype in allowed)
        m.require(dst.dtype in allowed, "invalid-argument", f"TRANSPOSE_ND2ND_B16 takes {names}, not {dst.dtype}")
        if dst.dtype in allowed:
            m.issue(TransposeSquare(as_bits(dst), as_bits(src)))
    with ir.if_((to_nhwc | to_nchw) & (n * c > 0) & (h * w > 0)):
        _swap_channels(m, as_bits(dst), as_bits(src), shared_tmp_buffer, to_nhwc, n, c, h * w)


def _swap_channels(
    m: Machine, dst: Place, src: Place, scratch: Place, to_nhwc: Value, images: Value, channels: Value, pixels: Value
) -> None:
    with ir.if_(channels > 1):
        m.in_range("c_size", channels, 0, _MAX_AXIS)
        m.in_range("h_size * w_size", pixels, 0, _MAX_AXIS)
        plane = src.bytes_of(pixels)
        message = "h_size * w_size makes {} bytes, but must make a multiple of 32"
        m.require(plane % BLOCK_BYTES == 0, "invalid-argument", message, plane)
        m.require(dst.address != src.address, "invalid-argument", "dst and src must differ between NCHW and NHWC")
    tile_bytes = 0 if m.chip.arch is Arch.INFERENCE else BLOCK_BYTES * (32 if dst.dtype.bits == 8 else ROWS)
    tiles = ir.select(channels > 1, ir.select(to_nhwc, channels + 2, channels * 2 + 1), 0)
    rows, columns = ir.select(to_nhwc, channels, pixels), ir.select(to_nhwc, pixels, channels)
    m.issue(TransposeMatrices(dst, src, scratch, tiles * tile_bytes, images, rows, columns))
    with ir.if_(channels > 1):
        m.barrier(Pipe.V)


def _transpose_blocks(m: Machine, dst: Sequence[Place], src: Sequence[Place], params: Ref) -> None:
    if not len(dst) == len(src) == ROWS:
        raise Refusal(f"trans_data_to_5hd takes lists of {ROWS} blocks, not of {len(dst)} and {len(src)}")
    dtype = dst[0].dtype
    allowed = (*_MOVABLE, ir.bf16) if m.chip.is_950 else _MOVABLE
    if dtype not in allowed:
        names = ", ".join(each.name for each in allowed)
        raise Refusal(f"trans_data_to_5hd does not take {dtype} on {m.chip.name}; it takes {names}")
    repeats = params.repeat_times.to(ir.i64)

    def side(places: Sequence[Place], stride: Value, high_half: Value) -> tuple[tuple[Place, ...], Value]:
        nbytes = stride.to(ir.i64) * BLOCK_BYTES
        # A single repeat starts one stride in.
        skipped = ir.select(repeats == 1, nbytes, 0)
        if dtype.bits == 8:
            skipped += ir.select(high_half, BLOCK_BYTES // 2, 0)
        for place in places:
            expect_dtype(dtype, **{"a block of the lists": place})
        return tuple(as_bits(place).at(skipped) for place in places), nbytes

    targets, dst_stride = side(dst, params.dst_rep_stride, params.dst_high_half)
    sources, src_stride = side(src, params.src_rep_stride, params.src_high_half)
    m.issue(TransposeBlocks(targets, sources, repeats, dst_stride, src_stride))


def _to_5hd(blocks: Operand, **more: Operand) -> Callable[[Callable[..., None]], Api]:
    operands = {"dst_list": blocks, "src_list": blocks, "params": Struct(TRANS_DATA_TO_5HD_PARAMS), **more}

    return api("trans_data_to_5hd", Signature("TransDataTo5HD", (*more,)), operands, pipe=Pipe.V)


@_to_5hd(Several(UB, 16))
def TO_5HD_BY_TENSORS(m: Machine, dst_list: Sequence[Place], src_list: Sequence[Place], params: Ref) -> None:
    _transpose_blocks(m, dst_list, src_list, params)


def _blocks_at(addresses: Sequence[Value], dtype: DType) -> list[Place]:
    return [Place(Memory.UB, dtype, address) for address in addresses]


@_to_5hd(Several(UINT64, 16), dtype=Static(DType))
def TO_5HD_BY_ADDRESSES(
    m: Machine, dst_list: Sequence[Value], src_list: Sequence[Value], params: Ref, dtype: DType
) -> None:
    _transpose_blocks(m, _blocks_at(dst_list, dtype), _blocks_at(src_list, dtype), params)


def addresses_in(m: Machine, count: int, **tables: Place) -> list[list[Value]]:
    """The scalar unit reads the tables, and the compiler orders it with the vector pipe on both sides."""
    flags.order(m, Pipe.V, Pipe.S)
    lists = []
    for name, table in tables.items():
        require_aligned(m, **{name: table})
        scalar_memory.reach(m, table, Use.READ, count * table.dtype.size)
        lists.append([table[row].load() for row in range(count)])
    flags.order(m, Pipe.S, Pipe.V)
    return lists


@_to_5hd(UB, dtype=Static(DType))
def TO_5HD_BY_TABLES(m: Machine, dst_list: Place, src_list: Place, params: Ref, dtype: DType) -> None:
    expect_dtype(ir.u64, dst_list=dst_list, src_list=src_list)
    lists = addresses_in(m, ROWS, dst_list=dst_list, src_list=src_list)
    for table, addresses in zip((dst_list, src_list), lists, strict=True):
        # The vendor's header packs each table in place, as block numbers of 16 bits.
        packed = table.as_type(ir.u16)
        scalar_memory.reach(m, packed, Use.WRITE, ROWS * ir.u16.size)
        for row, address in enumerate(addresses):
            packed[row].store((address // BLOCK_BYTES & 0x1FFF).to(ir.u16))
    flags.order(m, Pipe.S, Pipe.V)
    _transpose_blocks(m, _blocks_at(lists[0], dtype), _blocks_at(lists[1], dtype), params)
