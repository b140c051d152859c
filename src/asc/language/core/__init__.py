"""Dtypes, tensors, parameter structs and compile-time values."""

from typing import TYPE_CHECKING

from asc._exports import export

if TYPE_CHECKING:
    from asc.language.core.aipp_types import *
    from asc.language.core.array import *
    from asc.language.core.automatic import *
    from asc.language.core.constexpr import *
    from asc.language.core.dtype import *
    from asc.language.core.enums import *
    from asc.language.core.ir_value import *
    from asc.language.core.ops import *
    from asc.language.core.range import *
    from asc.language.core.tensor import *
    from asc.language.core.types import *

export(
    __name__,
    "enums",
    "types",
    aipp_types="AippChannelPaddingParams AippColorSpaceConvParams AippDataTypeConvParams AippPaddingParams "
    "AippParams AippSingleLineParams AippSwapParams",
    array="array",
    automatic="LocalTensorAuto",
    constexpr="ConstExpr static_assert",
    dtype="DataType bfloat16 double float4_e1m2 float4_e2m1fn float8_e4m3fn float8_e5m2 float8_e8m0fnu "
    "float8_e8m0fnuz float16 float32 float64 float_ half hifloat8 int4 int8 int16 int32 int64 int_ uint8 uint16 "
    "uint32 uint64 void",
    ir_value="GlobalAddress",
    ops="DEFAULT_C0_SIZE ONE_BLK_SIZE TOTAL_L0C_SIZE TOTAL_L1_SIZE TOTAL_UB_SIZE ceildiv inline number property",
    range="range static_range",
    tensor="GlobalTensor LocalMemAllocator LocalTensor",
)
