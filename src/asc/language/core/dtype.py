"""The element types, under pyasc's names."""

from __future__ import annotations

from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

from jumar import ir

__all__ = [
    "DataType",
    "bfloat16",
    "double",
    "float4_e1m2",
    "float4_e2m1fn",
    "float8_e4m3fn",
    "float8_e5m2",
    "float8_e8m0fnu",
    "float8_e8m0fnuz",
    "float16",
    "float32",
    "float64",
    "float_",
    "half",
    "hifloat8",
    "int4",
    "int8",
    "int16",
    "int32",
    "int64",
    "int_",
    "uint8",
    "uint16",
    "uint32",
    "uint64",
    "void",
]

void = ir.DType("void", "bool", 0, "void")
int1 = bit = ir.bool_
int4, int8, int16, int32, int64 = ir.i4, ir.i8, ir.i16, ir.i32, ir.i64
uint8, uint16, uint32, uint64 = ir.u8, ir.u16, ir.u32, ir.u64
float16, bfloat16, float32, float64 = ir.f16, ir.bf16, ir.f32, ir.f64
float8_e4m3fn, float8_e5m2, float8_e8m0fnu, hifloat8 = ir.e4m3, ir.e5m2, ir.e8m0, ir.hif8
float8_e8m0fnuz = float8_e8m0fnu
float4_e2m1fn, float4_e1m2 = ir.e2m1, ir.e1m2
bool_, int_, half, float_, double = int8, int32, float16, float32, float64

KnownTypes = SimpleNamespace(**{name: dtype for name, dtype in globals().items() if isinstance(dtype, ir.DType)})

if TYPE_CHECKING:
    DataType = ir.DType
else:

    class _ByName(type):
        def __call__(cls, name):
            if not hasattr(KnownTypes, name):
                raise ValueError(f"there is no dtype {name!r}; the dtypes are {', '.join(ir.DTYPES)}")
            return getattr(KnownTypes, name)

        def __instancecheck__(cls, instance):
            return isinstance(instance, ir.DType)

    class DataType(metaclass=_ByName):
        """The class of `asc.float32` and its kin. `DataType("float32")` finds one by name."""


def has_bits_for(dtype: ir.DType, number: float) -> bool:
    """Whether an integer dtype can take a constant. Its bits may be written with either sign, as masks are."""
    return -(1 << dtype.bits - 1) <= number < 1 << dtype.bits


def require_dtype(name: str, dtype: Any) -> ir.DType:
    if not isinstance(dtype, ir.DType) or dtype is void:
        raise TypeError(f"{name} must be a dtype such as asc.float32, not {dtype!r}")
    return dtype
