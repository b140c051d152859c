"""Copies to and from UB, and the registers that they obey."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace
from typing import Any

from jumar import ir
from jumar.chips import BLOCK_BYTES, Arch, Pipe
from jumar.ir import DType, Memory, Value
from jumar.isa.builtins.operands import BOOL, U8, U16, U32, U64, Ignored, built_in, field_of, pointer, short_name
from jumar.isa.copy import atomics, calls, dma, loop_mode, nd_dma
from jumar.isa.footprint import Place, Use, round_to_blocks
from jumar.isa.machine import Machine
from jumar.isa.records import A2_A3, SINCE_A2, Api

SID = Ignored(ir.u8)
_ATOMIC_TYPES = (ir.i8, ir.i16, ir.i32, ir.f16, ir.bf16, ir.f32)


def with_cache_control(place: Place, control: Value) -> Place:
    """The L2 policies 4 to 7 allocate no line."""
    return replace(place, past_l2=ir.select(control >> 2 == 1, ir.const(Use.UPDATE, ir.i32), 0))


def _check_pieces(m: Machine, count: Value, nbytes: Value, ub_stride: Value) -> Value:
    """Tells whether the pieces are packed in UB, which lets them start anywhere."""
    m.in_range("the number of rows of this copy", count, 0, dma.MAX_PIECES)
    m.in_range("the number of bytes in a row of this copy", nbytes, 0, dma.MAX_PIECE_BYTES)
    packed = (ub_stride == nbytes) & (count > 1)
    message = f"this copy's rows are {{}} bytes apart in UB, but must be packed or a multiple of {BLOCK_BYTES} apart"
    m.require(packed | (count <= 1) | (ub_stride % BLOCK_BYTES == 0), "misaligned", message, ub_stride)
    return packed


def _copy(
    m: Machine, dst: Place, src: Place, count: Value, nbytes: Value, dst_stride: Value, src_stride: Value
) -> None:
    _check_pieces(m, count, nbytes, dst_stride if src.memory is Memory.GM else src_stride)
    with loop_mode.passes(m, dst, src) as places:
        dma.copy(m, *places, nbytes, count, dst_stride, src_stride)


def _padded_copy(
    m: Machine,
    dst: Place,
    src: Place,
    count: Value,
    nbytes: Value,
    dst_stride: Value,
    src_stride: Value,
    padding: tuple[Value, Value, Value],
) -> None:
    left, right, with_value = padding[0] * dst.dtype.size, padding[1] * dst.dtype.size, padding[2]
    packed, padded = _check_pieces(m, count, nbytes, dst_stride), ir.round_up(left + nbytes + right, BLOCK_BYTES)
    pad = m.register(dma.PAD_VALUE)
    # The switch only chooses what completes a last block. Padding that is asked for always comes from the register.
    filler = ir.select(with_value | pad.is_set, ir.const(dma.Filler.VALUE, ir.i64), dma.Filler.ARBITRARY)
    filler, bits = ir.select(~with_value & (left + right == 0), dma.Filler.FIRST_ELEMENT, filler), pad.bits.to(ir.i64)
    with loop_mode.passes(m, dst, src) as places:
        with ir.if_((padded == nbytes) | packed & ~with_value):
            dma.copy(m, *places, nbytes, count, dst_stride, src_stride)
        with ir.else_():
            with ir.if_(packed):
                m.issue(dma.compact_copy(*places, count, nbytes, src_stride, filler, bits))
            with ir.else_():
                m.issue(dma.PaddedCopy(*places, count, nbytes, dst_stride, src_stride, left, padded, filler, bits))


_PIECES_IN = {
    "src": pointer(Memory.GM),
    "sid": SID,
    "n_burst": U16,
    "len_burst": U32,
    "left_padding": U8,
    "right_padding": U8,
    "constant_padding": BOOL,
    "l2_cache_ctl": U8,
    "src_stride": U64,
    "dst_stride": U32,
}


@built_in("copy_gm_to_ubuf_align_v2", {"dst": pointer(Memory.UB), **_PIECES_IN}, pipe=Pipe.MTE2, inline=True)
def GM_TO_UB(
    m: Machine,
    dst: Place,
    src: Place,
    n_burst: Value,
    len_burst: Value,
    left_padding: Value,
    right_padding: Value,
    constant_padding: Value,
    l2_cache_ctl: Value,
    src_stride: Value,
    dst_stride: Value,
    **ignored: Any,
) -> None:
    src, shape = with_cache_control(src, l2_cache_ctl), (n_burst, len_burst, dst_stride, src_stride)
    filled = len_burst & BLOCK_BYTES - 1 | left_padding | right_padding
    if isinstance(filled, ir.Const) and not filled.value:
        m.routine(_copy, dst.as_type(ir.u8), src.as_type(ir.u8), *shape)
    else:
        m.routine(_padded_copy, dst, src, *shape, (left_padding, right_padding, constant_padding))


GM_TO_L1 = built_in("copy_gm_to_cbuf_align_v2", {"dst": pointer(Memory.L1), **_PIECES_IN}, pipe=Pipe.MTE2, inline=True)(
    GM_TO_UB.body
)


@built_in(
    "copy_ubuf_to_gm_align_v2",
    {
        "dst": pointer(Memory.GM, dtype=ir.u8),
        "src": pointer(Memory.UB, dtype=ir.u8),
        "sid": SID,
        "n_burst": U16,
        "len_burst": U32,
        "l2_cache_ctl": U8,
        "dst_stride": U64,
        "src_stride": U32,
    },
    pipe=Pipe.MTE3,
    inline=True,
)
def UB_TO_GM(
    m: Machine,
    dst: Place,
    src: Place,
    n_burst: Value,
    len_burst: Value,
    l2_cache_ctl: Value,
    dst_stride: Value,
    src_stride: Value,
    **ignored: Any,
) -> None:
    m.routine(_copy, with_cache_control(dst, l2_cache_ctl), src, n_burst, len_burst, dst_stride, src_stride)


def _of_blocks(name: str, target: Memory, source: Memory, pipe: Pipe, chips: Collection[Arch] = A2_A3) -> Api:
    """Lengths and gaps count 32-byte blocks."""
    shape = ("n_burst", "len_burst", "src_gap", "dst_gap")

    def body(m: Machine, dst: Place, src: Place, **given: Value) -> None:
        m.in_range("n_burst", given["n_burst"], 0, calls.MAX_PIECES)
        calls.copy_strided(m, dst, src, ir.declare(calls.COPY_PARAMS, tuple(given[each] for each in shape)))

    operands = {"dst": pointer(target, dtype=ir.u8), "src": pointer(source, dtype=ir.u8), "sid": SID}
    return built_in(name, {**operands, **dict.fromkeys(shape, U16)}, pipe=pipe, chips=chips)(body)


BLOCK_COPIES = [
    _of_blocks("copy_gm_to_ubuf", Memory.UB, Memory.GM, Pipe.MTE2),
    _of_blocks("copy_ubuf_to_gm", Memory.GM, Memory.UB, Pipe.MTE3, SINCE_A2),
    _of_blocks("copy_ubuf_to_ubuf", Memory.UB, Memory.UB, Pipe.V, SINCE_A2),
]


def _of_bytes(name: str, target: Memory, source: Memory, pipe: Pipe, word: DType) -> Api:
    """The length and the gap in global memory count bytes, the pads words, and the gap in UB blocks."""

    def body(
        m: Machine,
        dst: Place,
        src: Place,
        n_burst: Value,
        len_burst: Value,
        src_gap: Value,
        dst_gap: Value,
        **pads: Value,
    ) -> None:
        m.in_range("n_burst", n_burst, 0, calls.MAX_PIECES)
        m.in_range("len_burst", len_burst, 0, dma.MAX_PIECE_BYTES, hint="it counts bytes")
        most = BLOCK_BYTES // word.size if target is Memory.UB else 0
        for side in ("left_padding", "right_padding"):
            m.in_range(side, pads[side], 0, most)
        left, right = pads["left_padding"] * word.size, pads["right_padding"] * word.size
        padded = round_to_blocks(left + len_burst + right)
        if target is Memory.GM:
            dma.copy(m, dst, src, len_burst, n_burst, len_burst + dst_gap, padded + src_gap * BLOCK_BYTES)
            return
        pad = m.register(dma.PAD_VALUE)
        filler = ir.select(pad.is_set, ir.const(dma.Filler.VALUE, ir.i64), dma.Filler.ARBITRARY)
        filler = ir.select(left + right == 0, dma.Filler.FIRST_ELEMENT, filler)
        strides = padded + dst_gap * BLOCK_BYTES, len_burst + src_gap
        m.issue(dma.PaddedCopy(dst, src, n_burst, len_burst, *strides, left, padded, filler, pad.bits.to(ir.i64)))

    operands = {"dst": pointer(target, dtype=word), "src": pointer(source, dtype=word), "sid": SID}
    shape = {"n_burst": U16, "len_burst": U32, "left_padding": U8, "right_padding": U8, "src_gap": U32, "dst_gap": U32}
    return built_in(f"{name}_align_b{word.bits}", {**operands, **shape}, pipe=pipe, chips=A2_A3)(body)


BYTE_COPIES = [
    [
        _of_bytes("copy_gm_to_ubuf", Memory.UB, Memory.GM, Pipe.MTE2, word),
        _of_bytes("copy_ubuf_to_gm", Memory.GM, Memory.UB, Pipe.MTE3, word),
    ]
    for word in (ir.u8, ir.u16, ir.u32)
]


def _nd_copy(word: DType) -> Api:
    def body(m: Machine, dst: Place, src: Place, constant_padding: Value, l2_cache_ctl: Value, **given: Value) -> None:
        state = m.register(nd_dma.SETTINGS)
        pads = [(given["left_padding"], given["right_padding"])]
        pads += ((field_of(state.pads, first, 8), field_of(state.pads, first + 8, 8)) for first in range(0, 64, 16))
        dims = []
        for number, (left, right) in enumerate(pads):
            strides = state.strides[number]
            steps = field_of(strides, nd_dma.DST_BITS, nd_dma.SRC_BITS), field_of(strides, 0, nd_dma.DST_BITS)
            dims.append(nd_dma.Dimension(given[f"loop{number}_size"], *steps, left, right))
        nd_dma.copy(m, dst, with_cache_control(src, l2_cache_ctl), dims, state.pad_value, ~constant_padding)

    operands = {
        "dst": pointer(Memory.UB, dtype=word),
        "src": pointer(Memory.GM, dtype=word),
        "sid": SID,
        **{f"loop{number}_size": U32 for number in range(nd_dma.DIMS)},
        "left_padding": U8,
        "right_padding": U8,
        "constant_padding": BOOL,
        "l2_cache_ctl": U8,
    }
    return built_in(f"nddma_out_to_ub_b{word.bits}", operands, pipe=Pipe.MTE2)(body)


ND_COPIES = [_nd_copy(word) for word in (ir.u8, ir.u16, ir.u32)]


@built_in("set_mov_pad_val", {"bits": U64}, chips=SINCE_A2, inline=True)
def SET_PAD_VALUE(m: Machine, bits: Value) -> None:
    pad = m.register(dma.PAD_VALUE)
    pad.is_set, pad.bits = True, bits


def _atomic_setter(name: str, operation: atomics.Combine | None, dtype: DType | None) -> Api:
    declare = built_in(f"set_atomic_{name}", {}, chips=SINCE_A2, inline=True)
    return declare(lambda m: atomics.set_mode(m, operation, dtype))


SET_ATOMIC_OPERATION = {each: _atomic_setter(each.name.lower(), each, None) for each in atomics.Combine}
SET_ATOMIC_TYPE = {dtype: _atomic_setter(short_name(dtype), None, dtype) for dtype in _ATOMIC_TYPES}
