"""The parameter structs of the cube's calls, with their fields in the order of the C++ constructors.

Integer fields are wider than in C++, so that a range check sees what the user wrote.
"""

from __future__ import annotations

import re
from dataclasses import replace
from enum import Enum, IntEnum
from functools import cache, partial
from typing import Any

from jumar import ir
from jumar.ir import DType, Field, Ref, StructType, Value
from jumar.isa.machine import Machine
from jumar.isa.members import DeclaredField, ending_constructor
from jumar.isa.scalar.language import MemberwiseStruct
from jumar.isa.signatures import Packed, types_of


class QuantModes(IntEnum):
    """How the fixpipe converts results. Those that start with V take one scale for each column."""

    NoQuant = 0
    F322F16 = 1
    F322BF16 = 2
    DEQF16 = 3
    VDEQF16 = 4
    QF322B8_PRE = 5
    VQF322B8_PRE = 6
    REQ8 = 7
    VREQ8 = 8
    QF322F16_PRE = 9
    VQF322F16_PRE = 10
    QF322BF16_PRE = 11
    VQF322BF16_PRE = 12
    QF322F32_PRE = 13
    VQF322F32_PRE = 14
    QS322BF16_PRE = 15
    VQS322BF16_PRE = 16
    QF322FP8_PRE = 17
    VQF322FP8_PRE = 18
    QF322HIF8_PRE = 19
    VQF322HIF8_PRE = 20

    @property
    def cpp(self) -> str:
        return f"QuantMode_t::{self.name}"

    @property
    def cpp_type(self) -> str:
        return "QuantMode_t"

    @property
    def cpp_values(self) -> dict[str, int]:
        return _QUANT_MODES_IN_CPP


_QUANT_MODES_IN_CPP = {
    "NoQuant": 0, "F322F16": 1, "VQF322HIF8_PRE": 2, "QF322HIF8_PRE": 3, "VQF322HIF8_PRE_HYBRID": 4,
    "QF322HIF8_PRE_HYBRID": 5, "VREQ8": 8, "REQ8": 9, "VDEQF16": 10, "DEQF16": 11, "VSHIFTS322S16": 12,
    "SHIFTS322S16": 13, "VQF322FP8_PRE": 12, "QF322FP8_PRE": 13, "VQF322F32_PRE": 14, "QF322F32_PRE": 15,
    "F322BF16": 16, "VREQ4": 21, "REQ4": 22, "VQF322B8_PRE": 23, "QF322B8_PRE": 24, "VQF322S4_PRE": 25,
    "QF322S4_PRE": 26, "VDEQS16": 27, "DEQS16": 28, "VQF322F16_PRE": 31, "QF322F16_PRE": 32, "VQF322BF16_PRE": 33,
    "QF322BF16_PRE": 34, "VQS322BF16_PRE": 35, "QS322BF16_PRE": 36,
}  # fmt: skip
"""The compiler numbers the modes in another way than pyasc does, and has more of them."""


class BlockMode(IntEnum):
    """The unit of an enhanced copy."""

    BLOCK_MODE_NORMAL = 0
    BLOCK_MODE_MATRIX = 1
    BLOCK_MODE_VECTOR = 2
    BLOCK_MODE_SMALL_CHANNEL = 3
    BLOCK_MODE_DEPTHWISE = 4


class DeqScale(IntEnum):
    """How an enhanced copy dequantises."""

    DEQ_NONE = 0
    DEQ = 1
    VDEQ = 2
    DEQ8 = 3
    VDEQ8 = 4
    DEQ16 = 5
    VDEQ16 = 6


class pad_t(IntEnum):
    """Reserved by the vendor."""

    PAD_NONE = 0
    PAD_MODE1 = 1
    PAD_MODE2 = 2
    PAD_MODE3 = 3
    PAD_MODE4 = 4
    PAD_MODE5 = 5
    PAD_MODE6 = 6
    PAD_MODE7 = 7
    PAD_MODE8 = 8

    @property
    def cpp(self) -> str:
        return f"pad_t::{self.name}"

    @property
    def cpp_type(self) -> str:
        return "pad_t"


class FmatrixMode(IntEnum):
    """Which of the two feature-map registers to write. Loads read the left one."""

    FMATRIX_LEFT = 0
    FMATRIX_RIGHT = 1


def _typed(type_: ir.Type, default: Any = 0, cpp: str = "", enum: type[Enum] | None = None) -> Field:
    """A field whose type does not follow from its default."""
    return Field("", type_, default, cpp, enum)


def _declared(cpp_type: str, default: int = 0, in_cpp: int | None = None) -> Field:
    """An integer field. `in_cpp` is the vendor's default, where pyasc has another."""
    return DeclaredField("", ir.i32, default, cpp_type=cpp_type, cpp_default=in_cpp)


_u8, _u16, _u32 = (partial(_declared, name) for name in ("uint8_t", "uint16_t", "uint32_t"))


def _field(name: str, default: Any) -> Field:
    if isinstance(default, Field):
        return replace(default, name=name)
    if isinstance(default, Enum):
        return Field(name, ir.i32, default, enum=type(default))
    return Field(name, ir.bool_ if isinstance(default, bool) else ir.i32, default)


def _vendor(name: str, /, kind: type[StructType] = StructType, **defaults: Any) -> StructType:
    return kind(name, tuple(_field(*item) for item in defaults.items()), f"AscendC::{name}")


def _untyped(name: str, /, **defaults: Any) -> StructType:
    """A vendor's template struct, whose element type only the call that takes it knows; that call spells it."""
    return StructType(name, tuple(_field(*item) for item in defaults.items()))


def retyped(name: str, operand: str, fields: str) -> Packed:
    """The vendor's template struct for the dtype of `dst`, built from these fields of an operand."""
    members = {re.sub(r"_(.)", lambda match: match[1].upper(), each): f"{operand}.{each}" for each in fields.split()}
    return Packed(name, members, types_of("dst"))


def in_ranges(m: Machine, params: Ref, /, **limits: int | tuple[int, int]) -> list[Value]:
    """These fields as int64, each checked against (lowest, highest), or against a highest value alone."""
    values = [getattr(params, name).to(ir.i64) for name in limits]
    for value, (name, limit) in zip(values, limits.items(), strict=True):
        m.in_range(name, value, *(limit if isinstance(limit, tuple) else (0, limit)))
    return values


LOAD_2D = _vendor(
    "LoadData2DParams",
    start_index=_u16(),
    repeat_times=_u8(1, in_cpp=0),
    src_stride=_u16(),
    sid=_u8(),
    dst_gap=_u16(),
    if_transpose=False,
    addr_mode=_u8(),
)
LOAD_2D_V2 = _vendor(
    "LoadData2DParamsV2",
    m_start_position=_u32(),
    k_start_position=_u32(),
    m_step=_u16(),
    k_step=_u16(),
    src_stride=0,
    dst_stride=_u16(),
    if_transpose=False,
    sid=_u8(),
)
LOAD_SCALES = _vendor(
    "LoadData2DMxParams",
    x_start_position=_u16(),
    y_start_position=_u16(),
    x_step=_u8(),
    y_step=_u8(),
    src_stride=_u16(),
    dst_stride=_u16(),
)
LOAD_TRANSPOSE = _vendor(
    "LoadData2dTransposeParams",
    start_index=_u16(),
    repeat_times=_u8(1, in_cpp=0),
    src_stride=_u16(),
    dst_gap=_u16(),
    dst_frac_gap=ending_constructor(_u16()),
    addr_mode=_u8(),
)
LOAD_TRANSPOSE_V2 = _vendor(
    "LoadData2dTransposeParamsV2",
    start_index=_u16(),
    repeat_times=_u8(),
    src_stride=_u16(),
    dst_gap=_u16(),
    dst_frac_gap=_u16(),
    src_frac_gap=ending_constructor(_u16()),
    addr_mode=_u8(),
)

_SIZE = _u16(1, in_cpp=0)
_FEATURE_MAP = {"pad_list": _typed(ir.ArrayType(ir.u8, 4)), "l1_h": _SIZE, "l1_w": _SIZE}
WINDOW = ("stride_w", "stride_h", "filter_w", "filter_h", "dilation_filter_w", "dilation_filter_h")


@cache
def init_const_value_params(value: DType) -> StructType:
    return _untyped(
        "InitConstValueParams", repeat_times=_u16(), block_num=_u16(), dst_gap=_u16(), init_value=_typed(value)
    )


@cache
def load_3d_v1(value: DType) -> StructType:
    return _untyped(
        "LoadData3DParamsV1",
        **_FEATURE_MAP,
        c1_index=_u16(),
        fetch_filter_w=_u8(),
        fetch_filter_h=_u8(),
        left_top_w=_declared("int16_t"),
        left_top_h=_declared("int16_t"),
        **dict.fromkeys(WINDOW, _u8(1, in_cpp=0)),
        jump_stride=_u8(1, in_cpp=0),
        repeat_mode=_u8(),
        repeat_time=_u8(1, in_cpp=0),
        c_size=_u8(),
        pad_value=_typed(value),
    )


@cache
def load_3d_v2(value: DType) -> StructType:
    return _untyped(
        "LoadData3DParamsV2",
        **_FEATURE_MAP,
        channel_size=_SIZE,
        k_extension=_SIZE,
        m_extension=_SIZE,
        k_start_pt=_u16(),
        m_start_pt=_u16(),
        **dict.fromkeys(WINDOW, _u8(1)),
        en_transpose=False,
        pad_value=ending_constructor(_typed(value)),
        filter_size_w=False,
        filter_size_h=False,
        f_matrix_ctrl=False,
        en_small_k=False,
    )


LOAD_3D_V2_PRO = _vendor(
    "LoadData3DParamsV2Pro",
    channel_size=_u16(),
    en_transpose=False,
    en_small_k=False,
    filter_size_w=False,
    filter_size_h=False,
    f_matrix_ctrl=False,
    ext_config=_typed(ir.u64),
    filter_config=_typed(ir.u64, 0x010101010101),
)
_REPEATS = {"repeat_stride": _u16(), "repeat_time": _u8(1), "repeat_mode": _u8()}
REPEAT = _vendor("LoadDataRepeatParam", StructType, **_REPEATS)
REPEAT_WITH_STRIDE = _vendor("LoadDataRepeatParamWithStride", StructType, **_REPEATS, dst_stride=_u16())
LOAD_IMAGE = _vendor(
    "LoadImageToLocalParams",
    horiz_size=_u16(2, in_cpp=0),
    vert_size=_u16(2, in_cpp=0),
    horiz_start_pos=_u16(),
    vert_start_pos=_u16(),
    src_horiz_size=_u16(2, in_cpp=0),
    top_pad_size=_u8(),
    bot_pad_size=_u8(),
    left_pad_size=_u16(),
    right_pad_size=_u16(),
)
MMAD = _vendor(
    "MmadParams",
    kind=MemberwiseStruct,
    m=_u16(),
    n=_u16(),
    k=_u16(),
    is_bias=False,
    fm_offset=0,
    en_ssparse=False,
    en_winograd_a=False,
    en_winograd_b=False,
    unit_flag=_u8(),
    cmatrix_source=False,
    cmatrix_init_val=True,
    k_direction_align=False,
    disable_gemv=False,
)
_DST_STRIDE = replace(_u32(), type=ir.i64)
FIXPIPE = _vendor(
    "FixpipeParamsV220",
    n_size=_u16(),
    m_size=_u16(),
    src_stride=_u16(),
    dst_stride=_DST_STRIDE,
    relu_en=ending_constructor(_typed(ir.bool_, False)),
    quant_pre=QuantModes.NoQuant,
    deq_scalar=_typed(ir.u64),
    nd_num=_u16(1),
    src_nd_stride=_u16(),
    dst_nd_stride=_u16(),
    unit_flag=ending_constructor(_u8()),
    is_channel_split=False,
)
_SEVERAL_MATRICES: dict[str, dict[str, Field]] = {
    "NZ": {},
    "ROW_MAJOR": {
        "nd_num": _typed(ir.i32, 1, "params.ndNum"),
        "src_nd_stride": _typed(ir.i32, 0, "params.srcNdStride"),
        "dst_nd_stride": _typed(ir.i64, 0, "params.dstNdStride"),
    },
    "COLUMN_MAJOR": {
        "dn_num": _typed(ir.i32, 1, "params.dnNum"),
        "src_nz_matrix_stride": _typed(ir.i32, 0, "params.srcNzMatrixStride"),
        "dst_dn_matrix_stride": _typed(ir.i64, 0, "params.dstDnMatrixStride"),
        "src_nz_c0_stride": _typed(ir.i32, 0, "params.srcNzC0Stride"),
    },
}


@cache
def fixpipe_3510(layout: Enum) -> StructType:
    shared = [member for member in FIXPIPE.fields if member.name not in _SEVERAL_MATRICES["ROW_MAJOR"]]
    more = _SEVERAL_MATRICES[layout.name] | {"dual_dst_ctl": _u8(), "sub_block_id": False}
    fields = (*shared, *(_field(*item) for item in more.items()))
    cpp = f"AscendC::FixpipeParamsArch3510<AscendC::CO2Layout::{layout.name}>"
    return MemberwiseStruct("FixpipeParamsArch3510", fields, cpp)


_U32_ON_950, _U64_ON_950 = (_declared(f"jumar::WiderOn950<uint16_t, uint{bits}_t>") for bits in (32, 64))
ND2NZ = _vendor(
    "Nd2NzParams",
    nd_num=_u16(),
    n_value=_u16(),
    d_value=_U32_ON_950,
    src_nd_matrix_stride=_U64_ON_950,
    src_d_value=_U64_ON_950,
    dst_nz_c0_stride=_u16(),
    dst_nz_n_stride=_u16(),
    dst_nz_matrix_stride=_U32_ON_950,
)
DN2NZ = _vendor(
    "Dn2NzParams",
    dn_num=_u16(),
    n_value=_u16(),
    d_value=_u32(),
    src_dn_matrix_stride=_declared("uint64_t"),
    src_d_value=_declared("uint64_t"),
    dst_nz_c0_stride=_u16(),
    dst_nz_n_stride=_u16(),
    dst_nz_matrix_stride=_u32(),
)
NZ2ND = _vendor(
    "Nz2NdParamsFull",
    nd_num=_u16(1),
    n_value=_u16(),
    d_value=_u16(),
    src_nd_matrix_stride=_u16(1),
    src_n_stride=_u16(),
    dst_d_stride=_u16(),
    dst_nd_matrix_stride=_u16(1),
)
CO1_TO_DST = _vendor(
    "DataCopyCO12DstParams",
    kind=MemberwiseStruct,
    n_size=_u16(),
    m_size=_u16(),
    dst_stride=_DST_STRIDE,
    src_stride=_u16(),
    quant_pre=QuantModes.NoQuant,
    relu_pre=_u8(),
    channel_split=False,
    nz2nd_en=ending_constructor(_typed(ir.bool_, False, "nz2ndEn")),
    unit_flag=_u8(),
)
ENHANCED = _vendor(
    "DataCopyEnhancedParams",
    kind=MemberwiseStruct,
    block_mode=BlockMode.BLOCK_MODE_NORMAL,
    deq_scale=DeqScale.DEQ_NONE,
    deq_value_in=_typed(ir.u64, cpp="deqValue"),
    sid_store_mode_in=replace(_u8(), cpp="sidStoreMode"),
    is_relu_in=_typed(ir.bool_, False, "isRelu"),
    pad_mode_in=_typed(ir.i32, pad_t.PAD_NONE, "padMode", pad_t),
    pad_value_in=ending_constructor(_typed(ir.u64, cpp="padValue")),
    deq_tensor_addr=_typed(ir.u64),
)
