"""DataCopy and DataCopyPad, for data that keeps its layout."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum
from functools import cache
from typing import Any

from jumar import ir
from jumar.chips import BLOCK_BYTES, Arch, Pipe
from jumar.ir import DType, Field, Memory, Ref, StructType, Value, i64, u8, u16, u32
from jumar.isa.copy import dma, loop_mode
from jumar.isa.copy.dma import PAD_VALUE, Filler
from jumar.isa.footprint import Place, round_to_blocks
from jumar.isa.machine import Machine, Number
from jumar.isa.members import DeclaredField
from jumar.isa.operands import (
    GM,
    GM_OBJECT,
    UB,
    UB_OBJECT,
    UINT32,
    Counted,
    Operand,
    Scalar,
    Static,
    Struct,
    StructTemplate,
    Tensor,
    local,
    vendor_struct,
)
from jumar.isa.records import A2_A3, SINCE_A2, Api, Refusal, api
from jumar.isa.signatures import Signature, TypeOf
from jumar.isa.sync import flags
from jumar.isa.tensor.shape_info import MAX_DIMS, shape_info_of
from jumar.isa.tensor.types import LocalTensorType, TPosition, place_of

MAX_PIECES = 4095
_MAX_GLOBAL_GAP_950 = (1 << 40) - 1
_MAX_ROWS = 1 << 24
"""Far more than UB holds. A sliced copy's count stops here, so that it cannot wrap."""


class PaddingMode(IntEnum):
    """In the 950's `Compact` mode, the pieces of a padded copy lie in UB with no gaps between them."""

    Normal = 0
    Compact = 1


COPY_PARAMS = vendor_struct(
    "DataCopyParams",
    Field("block_count", u16, 1),
    Field("block_len", u16),
    *(DeclaredField(f"{side}_stride", u16, cpp_type="uint16_t", second_name=f"{side}Gap") for side in ("src", "dst")),
)
COPY_EXT_PARAMS = vendor_struct(
    "DataCopyExtParams",
    Field("block_count", u16, 1),
    Field("block_len", u32),
    *(DeclaredField(f"{side}_stride", i64, cpp_type="jumar::WiderOn950<uint32_t, int64_t>") for side in ("src", "dst")),
    Field("rsv", u32),
)
_PAD_FIELDS = (Field("is_pad", ir.bool_), Field("left_padding", u8), Field("right_padding", u8))
PAD_PARAMS = vendor_struct("DataCopyPadParams", *_PAD_FIELDS, Field("padding_value", ir.u64))
SLICE_INFO = vendor_struct(
    "SliceInfo",
    Field("start_index", u32), Field("end_index", u32, BLOCK_BYTES - 1), Field("stride", u32),
    Field("burst_len", u32, BLOCK_BYTES), Field("shape_value", u32),
)  # fmt: skip


@cache
def pad_ext_params(dtype: DType) -> StructType:
    fields = (*_PAD_FIELDS, Field("padding_value", dtype))
    return StructType("DataCopyPadExtParams", fields, f"AscendC::DataCopyPadExtParams<{dtype.cpp}>")


PAD_EXT_PARAMS = StructTemplate("DataCopyPadExtParams", pad_ext_params)


def _check_pair(m: Machine, dst: Place, src: Place) -> None:
    dma.check_path(m.chip, src.memory, dst.memory)
    if dst.dtype is not src.dtype:
        raise Refusal(
            f"a copy does not convert: dst holds {dst.dtype} and src {src.dtype}", "cast it, or use reinterpret_cast"
        )


def _unit(m: Machine, dst: Place) -> int:
    """The bytes that a copy's length counts in."""
    return ({Memory.FB: 64} if m.chip.is_950 else {Memory.BT: 64, Memory.FB: 128}).get(dst.memory, BLOCK_BYTES)


def _copy_counted(m: Machine, dst: Place, src: Place, count: Value) -> None:
    m.in_range("count", count, 0, ir.u32.max)
    unit, nbytes = _unit(m, dst), (src if dst.memory is Memory.BT else dst).bytes_of(count)
    if m.is_checking and unit == BLOCK_BYTES:
        message = "data_copy moves whole 32-byte blocks, so the last {} of these {} bytes stay behind"
        m.report(nbytes % unit != 0, "misaligned", "warning", message, nbytes % unit, nbytes, hint="use data_copy_pad")
    blocks = nbytes // unit if unit == BLOCK_BYTES else ir.ceil_div(nbytes, unit)
    message = "count is {}, but one copy moves at most {} bytes"
    m.require(blocks <= ir.u16.max, "invalid-argument", message, count, ir.u16.max * unit)
    zero = ir.const(0, i64)
    _copy_blocks(m, dst, src, ir.const(1, i64), blocks, zero, zero)


def copy_strided(m: Machine, dst: Place, src: Place, repeat_params: Ref) -> None:
    params = (repeat_params.part(member.name).get().to(i64) for member in COPY_PARAMS.fields)
    _copy_blocks(m, dst, src, *params)


def _copy_by_params(m: Machine, dst: Place, src: Place, repeat_params: Ref) -> None:
    """For the fixpipe buffer the call counts 128 bytes, also on the 950, whose instruction counts 64."""
    count, length, src_gap, dst_gap = (repeat_params.part(each.name).get().to(i64) for each in COPY_PARAMS.fields)
    scale = 2 if m.chip.is_950 and dst.memory is Memory.FB else 1
    _copy_blocks(m, dst, src, count, length * scale, src_gap, dst_gap * scale)


def _copy_blocks(
    m: Machine, dst: Place, src: Place, count: Value, length: Value, src_gap: Value, dst_gap: Value
) -> None:
    m.in_range("block_count", count, 0, MAX_PIECES)
    if dst.memory in (Memory.BT, Memory.FB):
        return _copy_to_table(m, dst, src, count, length, src_gap, dst_gap)
    _check_pair(m, dst, src)
    if m.chip.is_950 and (src.memory, dst.memory) == (Memory.L1, Memory.UB):
        dst = dma.in_ub_of(0, dst)
    if m.chip.arch in A2_A3 and (src.memory, dst.memory) == (Memory.UB, Memory.L1):
        flags.order(m, Pipe.V, Pipe.MTE3)  # The vendor's software path through global memory begins with this flag.
    for name, place in (("dst", dst), ("src", src)):
        if place.memory is Memory.GM and dst.dtype.size > 1:
            message = f"{name} starts inside an element: its address is not a multiple of {dst.dtype.size} bytes"
            m.advise((place.address & dst.dtype.size - 1 == 0) | (count * length == 0), "misaligned", message)
    nbytes = length * BLOCK_BYTES
    dst_stride, src_stride = ((length + gap) * BLOCK_BYTES for gap in (dst_gap, src_gap))
    with loop_mode.passes(m, dst, src) as places:
        dma.copy(m, *places, nbytes, count, dst_stride, src_stride)


def _copy_to_table(
    m: Machine, dst: Place, src: Place, count: Value, length: Value, src_gap: Value, dst_gap: Value
) -> None:
    """Into the bias table, which widens 16-bit floats, or the fixpipe buffer. Both count in larger units.

    The length is the source's, so a widening copy writes twice as much.
    """
    unit, widens = _unit(m, dst), dst.memory is Memory.BT and dst.dtype is ir.f32 and src.dtype in (ir.f16, ir.bf16)
    _check_pair(m, dst, src.as_type(ir.f32) if widens else src)
    nbytes = length * unit
    if not widens:
        return dma.copy(m, dst, src, nbytes, count, nbytes + dst_gap * unit, nbytes + src_gap * BLOCK_BYTES)
    from jumar.isa.cube.loads import BiasLoad  # here, so that a vector kernel does not load the cube's records

    with ir.loop(count) as piece:
        target = dst.at(piece * (2 * nbytes + dst_gap * unit))
        source = src.at(piece * (nbytes + src_gap * BLOCK_BYTES))
        m.issue(BiasLoad(target, source, nbytes // 2))


def _pieces_in(info: Ref, width: Number) -> Value:
    """How many pieces of `width` elements a `SliceInfo` picks."""
    stride = info.stride.to(i64)
    return (info.end_index.to(i64) - info.start_index + 1 + stride) // (stride + width)


@dataclass(frozen=True, eq=False)
class _Sliced:
    """One side of a sliced copy. A row is one combination of the dimensions after the first."""

    place: Place
    slices: tuple[Ref, ...]
    lengths: tuple[Value, ...]
    """Of the whole tensor, in each dimension but the last."""
    dims: Value
    """How many of the slices count."""

    def rows(self) -> Value:
        rows: Value = ir.const(1, i64)
        for dim, info in enumerate(self.slices[1:], 1):
            rows = ir.minimum(rows * ir.select(dim < self.dims, ir.maximum(_pieces_in(info, 1), 0), 1), _MAX_ROWS)
        return rows

    def row(self, number: Value) -> Place:
        offset, pitch = self.slices[0].start_index.to(i64), ir.const(1, i64)
        for dim, info in enumerate(self.slices[1:], 1):
            pitch *= self.lengths[dim - 1]
            count = ir.maximum(_pieces_in(info, 1), 1)
            index = info.start_index + number % count * (info.stride.to(i64) + 1)
            offset, number = offset + ir.select(dim < self.dims, index * pitch, 0), number // count
        return self.place[offset]

    def gap(self) -> Value:
        """Between the pieces of a row, in bytes."""
        nbytes = self.slices[0].stride.to(i64) * self.place.dtype.size
        return nbytes if self.place.memory is Memory.GM else nbytes & -BLOCK_BYTES


def _sliced(m: Machine, name: str, tensor: Ref, slices: tuple[Ref, ...], dims: Value, by_slices: Value) -> _Sliced:
    shape = shape_info_of(m, tensor).shape
    lengths = tuple(ir.select(by_slices, info.shape_value, shape[dim]) for dim, info in enumerate(slices[:-1]))
    for dim, length in enumerate(lengths):
        hint = "give every SliceInfo a shape_value, or call set_shape_info on both tensors"
        message = f"{name} has no length for dimension {dim}"
        m.require((length != 0) | (dim + 1 >= dims), "invalid-argument", message, hint=hint)
    return _Sliced(place_of(tensor, m.is_checking), slices, lengths, dims)


def _copy_slices(
    m: Machine, dst: Ref, src: Ref, slice_list1: tuple[Ref, ...], slice_list2: tuple[Ref, ...], dim_value: Value
) -> None:
    """The first dimension is the contiguous one. Each row is one strided copy."""
    most = min(len(slice_list1), len(slice_list2), MAX_DIMS)
    if not most:
        raise Refusal("data_copy needs a SliceInfo for each dimension, but a list is empty")
    m.in_range("dim_value", dim_value, 1, most)
    dst_blocks, blocks = (slices[0].burst_len.to(i64) for slices in (slice_list1, slice_list2))
    m.in_range("burst_len", blocks, 1, ir.u16.max)
    m.require(dst_blocks == blocks, "invalid-argument", "burst_len is {} for dst and {} for src", dst_blocks, blocks)
    by_slices = slice_list2[0].shape_value != 0
    target = _sliced(m, "dst", dst, slice_list1[:most], dim_value, by_slices)
    source = _sliced(m, "src", src, slice_list2[:most], dim_value, by_slices)
    _check_pair(m, target.place, source.place)
    rows, room, nbytes = source.rows(), target.rows(), blocks * BLOCK_BYTES
    m.require(rows <= room, "invalid-argument", "src's slices pick {} rows, and dst's only {}", rows, room)
    pieces = _pieces_in(slice_list2[0], nbytes // source.place.dtype.size)
    m.in_range("the number of pieces in the first dimension", pieces, 0, MAX_PIECES)
    with ir.loop(rows) as row:
        dma.copy(m, target.row(row), source.row(row), nbytes, pieces, nbytes + target.gap(), nbytes + source.gap())


def _pad_geometry(m: Machine, dst: Place, src: Place, params: Ref, mode: PaddingMode) -> tuple[Value, ...]:
    """The count, the length and the two gaps, in bytes."""
    _check_pair(m, dst, src)
    count, nbytes = params.block_count.to(i64), params.block_len.to(i64)
    m.in_range("block_count", count, 0, MAX_PIECES)
    m.in_range("block_len", nbytes, 0, dma.MAX_PIECE_BYTES, hint="it counts bytes")
    message = f"block_len is {{}} bytes, which is not a whole number of {dst.dtype} elements"
    m.require(
        nbytes % dst.dtype.size == 0, "invalid-argument", message, nbytes, hint="multiply the count by dtype.sizeof()"
    )
    gaps = []
    for name, place in (("dst_stride", dst), ("src_stride", src)):
        gap, is_global = params.part(name).get().to(i64), place.memory is Memory.GM
        if not m.chip.is_950:
            m.in_range(name, gap, 0, ir.u32.max)
        elif is_global:
            m.in_range(name, gap, -nbytes if place is src else 0, _MAX_GLOBAL_GAP_950)
        else:
            m.in_range(name, gap, 0, ir.u16.max)
        gaps.append(gap if is_global else gap * BLOCK_BYTES)
    return count, nbytes, gaps[0], gaps[1]


def _bits_of(value: Value) -> Value:
    return value.view(ir.unsigned(value.dtype.bits)).to(i64) if value.dtype.bits >= 8 else ir.const(0, i64)


def _keep_pad_value(m: Machine, bits: Value, dtype: DType) -> None:
    register = m.register(PAD_VALUE)
    register.bits, register.width, register.is_float = bits, dtype.bits, bool(dtype.is_float)


def _filler_of(m: Machine, dtype: DType, pad_params: Ref, pads: Value) -> tuple[Value, Value]:
    """The `Filler` and its bits. There is one register for those, which `is_pad` overwrites for later copies too."""
    register = m.register(PAD_VALUE)
    with ir.if_(pad_params.is_pad):
        _keep_pad_value(m, _bits_of(pad_params.padding_value), dtype)
    filler = ir.select(pad_params.is_pad | register.is_set, ir.const(Filler.VALUE, i64), Filler.ARBITRARY)
    repeats_first = (pads == 0) & ~(pad_params.is_pad & m.chip.is_950)
    filler, bits = ir.select(repeats_first, Filler.FIRST_ELEMENT, filler), register.bits.to(i64)
    is_other = (register.width != dtype.bits) | (register.is_float != bool(dtype.is_float))
    message = f"the pad value was set as another type, and this copy reads its bits as {dtype}"
    hint = "give set_pad_value the tensor's dtype, with asc.number(value, dtype)"
    m.report((filler == Filler.VALUE) & (bits != 0) & is_other, "invalid-argument", "warning", message, hint=hint)
    return filler, bits


def _pad_in(
    m: Machine, dst: Place, src: Place, data_copy_params: Ref, pad_params: Ref, mode: PaddingMode = PaddingMode.Normal
) -> None:
    if dst.memory is Memory.L1 and not m.chip.is_950:
        message = f"on {m.chip.name} the vendor's header moves nothing for a data_copy_pad from global memory to L1"
        raise Refusal(message, "use data_copy, with Nd2NzParams for rows of any length")
    count, nbytes, dst_gap, src_gap = _pad_geometry(m, dst, src, data_copy_params, mode)
    value, size = pad_params.padding_value, dst.dtype.size
    if pad_params.type.name != PAD_PARAMS.name and value.dtype is not dst.dtype:
        raise Refusal(f"pad_params is for {value.dtype}, but the tensors hold {dst.dtype}")
    left, right = pad_params.left_padding.to(i64), pad_params.right_padding.to(i64)
    for name, pad in (("left_padding", left), ("right_padding", right)):
        m.in_range(name, pad, 0, BLOCK_BYTES // size, hint="a pad is at most 32 bytes")
    if size == 8:
        m.require(~pad_params.is_pad | (value == 0), "invalid-argument", "64-bit types can only be padded with 0")
    filler, bits = _filler_of(m, dst.dtype, pad_params, left + right)
    padded = round_to_blocks(nbytes + (left + right) * size)
    word = ir.unsigned(8 * size)
    with loop_mode.passes(m, dst.as_type(word), src.as_type(word)) as places:
        if mode is PaddingMode.Compact:
            m.issue(dma.compact_copy(*places, count, nbytes, nbytes + src_gap, filler, bits))
        else:
            strides = padded + dst_gap, nbytes + src_gap
            m.issue(dma.PaddedCopy(*places, count, nbytes, *strides, left * size, padded, filler, bits))


def _pad_out(m: Machine, dst: Place, src: Place, data_copy_params: Ref, mode: PaddingMode = PaddingMode.Normal) -> None:
    count, nbytes, dst_gap, src_gap = _pad_geometry(m, dst, src, data_copy_params, mode)
    src_stride = nbytes if mode is PaddingMode.Compact else round_to_blocks(nbytes) + src_gap
    with loop_mode.passes(m, dst, src) as places:
        dma.copy(m, *places, nbytes, count, nbytes + dst_gap, src_stride)


_LOCAL = Tensor(LocalTensorType)
_DIRECTIONS = ((_LOCAL, GM, Pipe.MTE2), (GM, _LOCAL, Pipe.MTE3), (_LOCAL, _LOCAL, Pipe.MTE3))
_SLICE_LIST = Counted(Struct(SLICE_INFO), count="dim_value", most=MAX_DIMS)
_SLICES = {"slice_list1": _SLICE_LIST, "slice_list2": _SLICE_LIST, "dim_value": UINT32}

DATA_COPY = [
    Api(
        "data_copy",
        Signature("DataCopy"),
        {"dst": dst, "src": src, name: kind},
        body,
        pipe=pipe,
    )
    for name, kind, body in (("count", UINT32, _copy_counted), ("repeat_params", Struct(COPY_PARAMS), _copy_by_params))
    for dst, src, pipe in _DIRECTIONS
] + [
    Api(
        "data_copy",
        Signature("DataCopy"),
        {"dst": dst, "src": src, **_SLICES},
        _copy_slices,
        {"dim_value": 1},
        pipe=pipe,
    )
    for dst, src, pipe in ((UB_OBJECT, GM_OBJECT, Pipe.MTE2), (GM_OBJECT, UB_OBJECT, Pipe.MTE3))
]

_PADS = ((COPY_EXT_PARAMS, PAD_EXT_PARAMS), (COPY_PARAMS, PAD_PARAMS))
_PADDED_FORMS: list[tuple[dict[str, Operand], Callable[..., None], Pipe]] = [
    *(
        (
            {
                "dst": local(Memory.UB, Memory.L1),
                "src": GM,
                "data_copy_params": Struct(params),
                "pad_params": Struct(pad),
            },
            _pad_in,
            Pipe.MTE2,
        )
        for params, pad in _PADS
    ),
    *(({"dst": GM, "src": UB, "data_copy_params": Struct(params)}, _pad_out, Pipe.MTE3) for params, _ in _PADS),
]
DATA_COPY_PAD = [
    Api("data_copy_pad", Signature("DataCopyPad", template), operands | mode, body, pipe=pipe, chips=chips)
    for template, mode, chips in (
        ((), {}, SINCE_A2),
        ((TypeOf("dst"), "mode"), {"mode": Static(PaddingMode)}, (Arch.A950,)),
    )
    for operands, body, pipe in _PADDED_FORMS
]


def _l1_to_ub(name: str, kind: Operand, copy: Callable[..., None]) -> Api:
    def body(m: Machine, dst: Place, src: Place, sub_block_id: int, **extent: Any) -> None:
        if sub_block_id not in (0, 1):
            raise Refusal(f"sub_block_id is {sub_block_id}, but must be 0 or 1")
        copy(m, dma.in_ub_of(sub_block_id, dst), src, *extent.values())

    signature = Signature("DataCopyL1ToUB", (TypeOf("dst"), "sub_block_id"))
    operands = {"dst": UB, "src": local(Memory.L1), name: kind, "sub_block_id": Static(int)}
    return Api("data_copy_l1_to_ub", signature, operands, body, {"sub_block_id": 0}, pipe=Pipe.MTE1, chips=(Arch.A950,))


L1_TO_UB = [_l1_to_ub("count", UINT32, _copy_counted), _l1_to_ub("repeat_params", Struct(COPY_PARAMS), copy_strided)]


@api(
    "set_pad_value",
    Signature("SetPadValue", (TypeOf("padding_value"), "pos")),
    {"padding_value": Scalar(), "pos": Static(TPosition)},
    chips=SINCE_A2,
)
def SET_PAD_VALUE(m: Machine, padding_value: Value, pos: TPosition = TPosition.MAX) -> None:
    if pos not in (TPosition.MAX, TPosition.VECIN, TPosition.VECOUT):
        raise Refusal(f"set_pad_value's pos is {pos.name}, but must be MAX, VECIN or VECOUT")
    _keep_pad_value(m, _bits_of(padding_value), padding_value.dtype)
    m.register(PAD_VALUE).is_set = True
