"""The built-ins of A2's cube core. Most take one by one what an Ascend C call takes as a struct.

The 950 shares those for img2col, for filling L1, and for its modes.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from jumar import ir
from jumar.chips import BLOCK_BYTES, Pipe
from jumar.ir import DType, Memory, Ref, StructType, Value
from jumar.isa.builtins.copies import SID
from jumar.isa.builtins.operands import BOOL, U8, U16, U32, U64, Constant, Off, built_in, pointer
from jumar.isa.copy import calls
from jumar.isa.copy.dma import MAX_PIECES
from jumar.isa.cube import copy_forms, fixpipe_calls, img2col_calls, load_calls, mmad_calls
from jumar.isa.cube import params as structs
from jumar.isa.cube.fractals import FRACTAL
from jumar.isa.cube.loads import Fill, word_of
from jumar.isa.cube.params import WINDOW, QuantModes, pad_t
from jumar.isa.cube.registers import PADDING, set_hf32
from jumar.isa.cube.resizing import copy_resized
from jumar.isa.enums import renumbered
from jumar.isa.footprint import Access, Place, Use
from jumar.isa.machine import Machine
from jumar.isa.operands import Operand, Scalar
from jumar.isa.records import A2_A3, SINCE_A2, Api, Instruction, NotSimulated, Refusal

_MEMORIES = {
    "gm": Memory.GM, "cbuf": Memory.L1, "ca": Memory.L0A, "cb": Memory.L0B, "cc": Memory.L0C, "fbuf": Memory.FB,
}  # fmt: skip
_BURSTS = {"block_count": U16, "block_len": U16, "src_stride": U16, "dst_stride": U16}


def _struct_of(type_: StructType, given: Mapping[str, Any]) -> Ref:
    """The fields that are not given keep their defaults."""
    struct = ir.declare(type_)
    for member in type_.fields:
        if given.get(member.name) is not None:
            struct.part(member.name).set(given[member.name])
    return struct


def _our_mode(number: Value) -> Value:
    """Of a `QuantMode_t`. One that we lack becomes a number that no copy accepts."""
    mode: Value = ir.const(len(QuantModes), ir.i64)
    for theirs, ours in renumbered(QuantModes).items():
        mode = ir.select(number == theirs, ours, mode)
    return mode


def _move(
    name: str,
    source: str,
    target: str,
    record: Api,
    struct: StructType,
    fields: Mapping[str, Operand],
    dtype: DType | None = None,
) -> Api:
    """`record` is a call that takes dst, src and `struct`. With a `dtype`, the pointers may have any type."""

    def body(m: Machine, dst: Place, src: Place, **given: Any) -> None:
        if "quant_pre" in given:
            given["quant_pre"] = _our_mode(given["quant_pre"])
        record.body(m, dst, src, _struct_of(struct, given))

    places = {"dst": pointer(_MEMORIES[target], dtype=dtype), "src": pointer(_MEMORIES[source], dtype=dtype)}
    pipe = {"gm": Pipe.MTE2, "cc": Pipe.FIX}.get(source, {"gm": Pipe.MTE3, "fbuf": Pipe.FIX}.get(target, Pipe.MTE1))
    return built_in(name, {**places, **fields}, pipe=pipe, chips=A2_A3)(body)


def _copies() -> Iterator[Api]:
    strided = next(record for record in calls.DATA_COPY if "repeat_params" in record.operands)
    for source, target, fields in (
        ("cbuf", "gm", {"sid": SID, **_BURSTS}),
        ("cbuf", "fbuf", _BURSTS),
    ):
        yield _move(f"copy_{source}_to_{target}", source, target, strided, calls.COPY_PARAMS, fields, ir.u8)
    layout = {"sid": SID, **{member.name: U16 for member in structs.ND2NZ.fields}}
    for suffix, word in (("b8", ir.u8), ("b16", ir.u16), ("b32s", ir.u32)):
        name = f"copy_gm_to_cbuf_multi_nd2nz_{suffix}"
        yield _move(name, "gm", "cbuf", copy_forms.DATA_COPY_FORMS[0], structs.ND2NZ, layout, word)


def _loads() -> Iterator[Api]:
    load, run = load_calls.LOAD_2D_FORMS[0], {"start_index": U16, "repeat_times": U8, "src_stride": U16, "dst_gap": U16}
    yield _move("load_gm_to_cbuf", "gm", "cbuf", load, structs.LOAD_2D, {**run, "sid": U8, "addr_mode": U8})
    for side in ("ca", "cb"):
        for source, switches in (("gm", {"sid": U8}), ("cbuf", {"sid": U8, "if_transpose": BOOL})):
            name, fields = f"load_{source}_to_{side}", {**run, **switches, "addr_mode": Off(ir.u8)}
            yield _move(name, source, side, load, structs.LOAD_2D, fields)
            yield _move(f"{name}_s4", source, side, load, structs.LOAD_2D, fields, ir.i4)
        name, fields = f"load_cbuf_to_{side}_transpose", {**run, "addr_mode": U8, "dst_frac_gap": U16}
        yield _move(name, "cbuf", side, load_calls.LOAD_WITH_TRANSPOSE, structs.LOAD_TRANSPOSE, fields)
    yield _move(f"{name}_s4", "cbuf", "cb", load_calls.LOAD_WITH_TRANSPOSE, structs.LOAD_TRANSPOSE, fields, ir.i4)


def _img2col(side: str, suffix: str, dtype: DType | None) -> Api:
    def body(m: Machine, dst: Place, src: Place, **given: Value) -> None:
        params = _struct_of(structs.load_3d_v2(ir.i32), given)
        img2col_calls.LOAD_3D_WITH_STRIDE.body(m, dst, src, params, is_set_fmatrix=False, is_set_padding=False)

    operands = {
        "dst": pointer(_MEMORIES[side], dtype=dtype),
        "src": pointer(Memory.L1, dtype=dtype),
        **dict.fromkeys(("k_extension", "m_extension", "k_start_pt", "m_start_pt"), U16),
        **dict.fromkeys(WINDOW, U8),
        **dict.fromkeys(("filter_size_w", "filter_size_h", "en_transpose", "f_matrix_ctrl"), BOOL),
        "channel_size": U16,
    }
    return built_in(f"img2colv2_cbuf_to_{side}{suffix}", operands, pipe=Pipe.MTE1, chips=A2_A3 if dtype else SINCE_A2)(
        body
    )


IMG2COL = [_img2col("ca", "", None), _img2col("ca", "_s4", ir.i4), _img2col("cb", "", None)]


@built_in(
    "copy_gm_to_cbuf",
    {
        "dst": pointer(Memory.L1, dtype=ir.u8),
        "src": pointer(Memory.GM, dtype=ir.u8),
        "sid": SID,
        **_BURSTS,
        "pad_mode": Constant(ir.u8),
    },
    defaults={"pad_mode": 0},
    pipe=Pipe.MTE2,
    chips=A2_A3,
)
def TO_L1(m: Machine, dst: Place, src: Place, pad_mode: int, **given: Value) -> None:
    if pad_mode not in list(pad_t):
        raise Refusal(f"copy_gm_to_cbuf: pad_mode is {pad_mode}, which is no pad_t")
    if pad_mode == pad_t.PAD_NONE:
        calls.copy_strided(m, dst, src, _struct_of(calls.COPY_PARAMS, given))
    else:
        copy_resized(m, dst, src, pad_t(pad_mode), *(given[name] for name in _BURSTS))


@built_in(
    "load_cbuf_to_cb_sp",
    {"dst": pointer(Memory.L0B), "src": pointer(Memory.L1), "start_index": U16, "repeat_times": U8},
    pipe=Pipe.MTE1,
    chips=A2_A3,
)
def LOAD_SPARSE(m: Machine, dst: Place, src: Place, **given: Value) -> None:
    """The upper half of src's address says where the indices are."""
    if dst.dtype is not ir.i8:
        raise Refusal(f"load_cbuf_to_cb_sp takes int8, not {dst.dtype}")
    dense, indices = replace(src, address=src.address & ir.u32.max), Place(Memory.L1, ir.u8, src.address >> 32)
    load_calls.LOAD_WITH_SPARSE.body(m, dst, dense, indices, _struct_of(structs.LOAD_2D, given))


@dataclass(frozen=True, eq=False)
class _Preset(Instruction):
    """Bursts of bytes from L1 to L0C."""

    dst: Place
    src: Place
    count: Value
    nbytes: Value
    dst_pitch: Value
    src_pitch: Value
    pipe = Pipe.MTE1

    def footprint(self, m: Machine) -> Iterator[Access]:
        yield Access(self.src, Use.READ, self.nbytes, ((self.count, self.src_pitch),), BLOCK_BYTES, name="src")
        yield Access(self.dst, Use.WRITE, self.nbytes, ((self.count, self.dst_pitch),), BLOCK_BYTES, name="dst")

    def meaning(self, m: Machine) -> None:
        with ir.loop(self.count) as burst:
            self.dst.at(burst * self.dst_pitch).copy_from(self.src.at(burst * self.src_pitch), self.nbytes)

    def cost(self, m: Machine) -> Value:
        return (self.count * self.nbytes).to(ir.f32) / FRACTAL


@built_in(
    "copy_matrix_cbuf_to_cc",
    {"dst": pointer(Memory.L0C), "src": pointer(Memory.L1), **_BURSTS},
    pipe=Pipe.MTE1,
    chips=A2_A3,
)
def TO_L0C(m: Machine, dst: Place, src: Place, **given: Value) -> None:
    if dst.dtype is not src.dtype:
        # The documents do not say how it rounds, nor whose bytes its lengths count.
        raise NotSimulated(f"copy_matrix_cbuf_to_cc is not simulated from {src.dtype} to {dst.dtype}")
    count, length, src_gap, dst_gap = (given[name].to(ir.i64) for name in _BURSTS)
    m.in_range("block_count", count, 0, MAX_PIECES)
    m.issue(_Preset(dst, src, count, *((length + gap) * BLOCK_BYTES for gap in (0, dst_gap, src_gap))))


_RESULTS = {
    "sid": SID, "n_size": U16, "m_size": U16, "dst_stride": U32, "src_stride": U16, "unit_flag": U8,
    "quant_pre": U64, "relu_pre": U8, "channel_split": BOOL, "nz2nd_en": BOOL,
}  # fmt: skip
MOVES = [
    *_copies(),
    *_loads(),
    *(
        _move(f"copy_matrix_cc_to_{target}", "cc", target, fixpipe_calls.COPY_RESULTS, structs.CO1_TO_DST, _RESULTS)
        for target in ("gm", "cbuf")
    ),
]


@built_in(
    "copy_cbuf_to_bt",
    {"dst": U64, "src": pointer(Memory.L1, dtype=ir.u8), "widens": Constant(ir.u16), **_BURSTS},
    pipe=Pipe.MTE1,
    chips=A2_A3,
)
def TO_BIAS_TABLE(m: Machine, dst: Value, src: Place, widens: int, **given: Value) -> None:
    """If it `widens`, float16 becomes float32 on the way."""
    source, target = (ir.f16, ir.f32) if widens else (ir.u8, ir.u8)
    calls.copy_strided(m, Place(Memory.BT, target, dst), src.as_type(source), _struct_of(calls.COPY_PARAMS, given))


def _fill(name: str, memory: Memory) -> Api:
    def body(m: Machine, dst: Place, config: Value, value: Value) -> None:
        """`config` has 15 bits each, from bits 0, 16 and 32, for the runs, their length and the gap between them."""
        if value.dtype.bits not in (16, 32):
            raise Refusal(f"{name} takes a value of 16 or 32 bits, not {value.dtype}")
        runs, length, gap = (config >> first & 0x7FFF for first in (0, 16, 32))
        unit = BLOCK_BYTES if memory is Memory.L1 else FRACTAL
        m.issue(Fill(dst, runs, length * unit, (length + gap) * unit, word_of(value)))

    operands = {"dst": pointer(memory), "config": U64, "value": Scalar()}
    pipe, chips = (Pipe.MTE2, SINCE_A2) if memory is Memory.L1 else (Pipe.MTE1, A2_A3)
    return built_in(name, operands, pipe=pipe, chips=chips)(body)


FILLS = [
    _fill(f"create_{side}_matrix{end}", _MEMORIES[side])
    for side in ("cbuf", "ca", "cb")
    for end in ("", "_bf16", "_h", "_ui")
]


def _product_params(given: Mapping[str, Value]) -> Ref:
    return _struct_of(structs.MMAD, {**given, "m": given["rows"], "k": given["depth"], "n": given["cols"]})


def _multiply(m: Machine, /, dst: Place, fm: Place, filter: Place, **given: Value) -> None:
    """The upper half of dst's address says where the bias is in its table."""
    params, result = _product_params(given), replace(dst, address=dst.address & ir.u32.max)
    with ir.if_(params.cmatrix_source & ~params.cmatrix_init_val):
        mmad_calls.MMAD_WITH_BIAS.body(m, result, fm, filter, params, Place(Memory.BT, dst.dtype, dst.address >> 32))
    with ir.else_():
        mmad_calls.MMAD.body(m, result, fm, filter, params)


def _product(name: str, dtype: DType | None) -> Api:
    places = {
        "dst": pointer(Memory.L0C),
        "fm": pointer(Memory.L0A, dtype=dtype),
        "filter": pointer(Memory.L0B, dtype=dtype),
    }
    switches = dict.fromkeys(("k_direction_align", "cmatrix_source", "cmatrix_init_val"), BOOL)
    operands = {**places, "rows": U16, "depth": U16, "cols": U16, "unit_flag": U8, **switches}
    return built_in(name, operands, pipe=Pipe.M, chips=A2_A3)(_multiply)


PRODUCTS = [_product("mad", None), _product("mad_s4", ir.i4)]


@built_in(
    "mad_sp",
    {
        "dst": pointer(Memory.L0C, dtype=ir.i32),
        "fm": pointer(Memory.L0A, dtype=ir.i8),
        "filter": pointer(Memory.L0B, dtype=ir.i8),
        **dict.fromkeys(("rows", "depth", "cols"), U16),
        "unit_flag": U8,
        **dict.fromkeys(("cmatrix_source", "cmatrix_init_val"), BOOL),
    },
    pipe=Pipe.M,
    chips=A2_A3,
)
def SPARSE_PRODUCT(m: Machine, /, dst: Place, fm: Place, filter: Place, **given: Value) -> None:
    mmad_calls.MMAD_WITH_SPARSE.body(m, dst, fm, filter, _product_params(given))


_SETTER: dict[str, Any] = {"chips": SINCE_A2, "inline": True}
SET_SCALE = built_in("set_quant_pre", {"config": U64}, **_SETTER)(fixpipe_calls.SET_PRE_QUANT_FLAG.body)
SET_PADDING = built_in("set_padding", {"bits": U64}, **_SETTER)(
    lambda m, bits: m.register(PADDING).set({"word": bits.to(ir.u32), "bits": 0})
)
DISABLE_HF32 = built_in("asc_set_fp32_mode", {}, **_SETTER)(lambda m: set_hf32(m, False))
SET_HF32_ROUNDING = built_in("asc_enable_hf32_trans", {"trans_mode": BOOL}, **_SETTER)(
    mmad_calls.SET_HF32_TRANS_MODE.body
)


@built_in("set_nd_para", {"config": U64}, chips=A2_A3)
def SET_MATRICES(m: Machine, config: Value) -> None:
    """It has 16 bits each for the number of matrices, and for their strides in L0C and in the result."""
    fixpipe_calls.SET_NZ2ND_FLAG.body(m, *(config >> first & 0xFFFF for first in (0, 16, 32)))
