"""The parameter structs of the cube's calls, with their fields in the order of the C++ constructors.

Integer fields are wider than in C++, so that a range check sees what the user wrote.
"""

from __future__ import annotations

import re
from dataclasses import replace
from enum import Enum, IntEnum
from functools import cache
from typing import Any

from jumar import ir
from jumar.ir import DType, Field, Ref, StructType, Value
from jumar.isa.machine import Machine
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

    @property
    def cpp(self) -> str:
        return f"QuantMode_t::{self.name}"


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


class FmatrixMode(IntEnum):
    """Which of the two feature-map registers to write. Loads read the left one."""

    FMATRIX_LEFT = 0
    FMATRIX_RIGHT = 1


def _typed(type_: ir.Type, default: Any = 0, cpp: str = "", enum: type[Enum] | None = None) -> Field:
    """A field whose type does not follow from its default."""
    return Field("", type_, default, cpp, enum)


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
    "LoadData2DParams", start_index=0, repeat_times=1, src_stride=0, sid=0, dst_gap=0, if_transpose=False, addr_mode=0
)
LOAD_2D_V2 = _vendor(
    "LoadData2DParamsV2",
    m_start_position=0,
    k_start_position=0,
    m_step=0,
    k_step=0,
    src_stride=0,
    dst_stride=0,
    if_transpose=False,
    sid=0,
)
LOAD_TRANSPOSE = _vendor(
    "LoadData2dTransposeParams", start_index=0, repeat_times=1, src_stride=0, dst_gap=0, dst_frac_gap=0, addr_mode=0
)
LOAD_TRANSPOSE_V2 = _vendor(
    "LoadData2dTransposeParamsV2",
    start_index=0,
    repeat_times=0,
    src_stride=0,
    dst_gap=0,
    dst_frac_gap=0,
    src_frac_gap=0,
    addr_mode=0,
)

_FEATURE_MAP = {"pad_list": _typed(ir.ArrayType(ir.u8, 4)), "l1_h": 1, "l1_w": 1}
WINDOW = ("stride_w", "stride_h", "filter_w", "filter_h", "dilation_filter_w", "dilation_filter_h")


@cache
def init_const_value_params(value: DType) -> StructType:
    return _untyped("InitConstValueParams", repeat_times=0, block_num=0, dst_gap=0, init_value=_typed(value))


@cache
def load_3d_v1(value: DType) -> StructType:
    return _untyped(
        "LoadData3DParamsV1",
        **_FEATURE_MAP,
        c1_index=0,
        fetch_filter_w=0,
        fetch_filter_h=0,
        left_top_w=0,
        left_top_h=0,
        **dict.fromkeys(WINDOW, 1),
        jump_stride=1,
        repeat_mode=0,
        repeat_time=1,
        c_size=0,
        pad_value=_typed(value),
    )


@cache
def load_3d_v2(value: DType) -> StructType:
    return _untyped(
        "LoadData3DParamsV2",
        **_FEATURE_MAP,
        channel_size=1,
        k_extension=1,
        m_extension=1,
        k_start_pt=0,
        m_start_pt=0,
        **dict.fromkeys(WINDOW, 1),
        en_transpose=False,
        pad_value=_typed(value),
        filter_size_w=False,
        filter_size_h=False,
        f_matrix_ctrl=False,
        en_small_k=False,
    )


LOAD_3D_V2_PRO = _vendor(
    "LoadData3DParamsV2Pro",
    channel_size=0,
    en_transpose=False,
    en_small_k=False,
    filter_size_w=False,
    filter_size_h=False,
    f_matrix_ctrl=False,
    ext_config=_typed(ir.u64),
    filter_config=_typed(ir.u64, 0x010101010101),
)
REPEAT = _vendor("LoadDataRepeatParam", repeat_stride=0, repeat_time=1, repeat_mode=0)
REPEAT_WITH_STRIDE = _vendor(
    "LoadDataRepeatParamWithStride", repeat_stride=0, repeat_time=1, repeat_mode=0, dst_stride=0
)
LOAD_IMAGE = _vendor(
    "LoadImageToLocalParams",
    horiz_size=2,
    vert_size=2,
    horiz_start_pos=0,
    vert_start_pos=0,
    src_horiz_size=2,
    top_pad_size=0,
    bot_pad_size=0,
    left_pad_size=0,
    right_pad_size=0,
)
MMAD = _vendor(
    "MmadParams",
    kind=MemberwiseStruct,
    m=0,
    n=0,
    k=0,
    is_bias=False,
    fm_offset=0,
    en_ssparse=False,
    en_winograd_a=False,
    en_winograd_b=False,
    unit_flag=0,
    cmatrix_source=False,
    cmatrix_init_val=True,
    k_direction_align=False,
    disable_gemv=False,
)
FIXPIPE = _vendor(
    "FixpipeParamsV220",
    n_size=0,
    m_size=0,
    src_stride=0,
    dst_stride=_typed(ir.i64),
    relu_en=False,
    quant_pre=QuantModes.NoQuant,
    deq_scalar=_typed(ir.u64),
    nd_num=1,
    src_nd_stride=0,
    dst_nd_stride=0,
    unit_flag=0,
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
    fields = (*shared, *(_field(*item) for item in _SEVERAL_MATRICES[layout.name].items()))
    cpp = f"AscendC::FixpipeParamsArch3510<AscendC::CO2Layout::{layout.name}>"
    return MemberwiseStruct("FixpipeParamsArch3510", fields, cpp)


ND2NZ = _vendor(
    "Nd2NzParams",
    nd_num=0,
    n_value=0,
    d_value=0,
    src_nd_matrix_stride=0,
    src_d_value=0,
    dst_nz_c0_stride=0,
    dst_nz_n_stride=0,
    dst_nz_matrix_stride=0,
)
NZ2ND = _vendor(
    "Nz2NdParamsFull",
    nd_num=1,
    n_value=0,
    d_value=0,
    src_nd_matrix_stride=1,
    src_n_stride=0,
    dst_d_stride=0,
    dst_nd_matrix_stride=1,
)
CO1_TO_DST = _vendor(
    "DataCopyCO12DstParams",
    n_size=0,
    m_size=0,
    dst_stride=_typed(ir.i64),
    src_stride=0,
    quant_pre=QuantModes.NoQuant,
    relu_pre=0,
    channel_split=False,
    nz2nd_en=_typed(ir.bool_, False, "nz2ndEn"),
)
ENHANCED = _vendor(
    "DataCopyEnhancedParams",
    kind=MemberwiseStruct,
    block_mode=BlockMode.BLOCK_MODE_NORMAL,
    deq_scale=DeqScale.DEQ_NONE,
    deq_value_in=_typed(ir.u64, cpp="deqValue"),
    sid_store_mode_in=_typed(ir.i32, cpp="sidStoreMode"),
    is_relu_in=_typed(ir.bool_, False, "isRelu"),
    pad_mode_in=_typed(ir.i32, pad_t.PAD_NONE, "padMode", pad_t),
    pad_value_in=_typed(ir.u64, cpp="padValue"),
    deq_tensor_addr=_typed(ir.u64),
)
