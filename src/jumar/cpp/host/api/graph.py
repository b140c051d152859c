"""The graph engine's dtypes and formats, with the vendor's numbers. In C++ they start with `DT_` and `FORMAT_`."""

from __future__ import annotations

from enum import IntEnum

from jumar import ir


def _numbered(names: str) -> dict[str, int]:
    """From 0 up. A dash stands for a number that is left out."""
    return {name: number for number, name in enumerate(names.split()) if name != "-"}


_DTYPES = """FLOAT FLOAT16 INT8 INT32 UINT8 - INT16 UINT16 UINT32 INT64 UINT64 DOUBLE BOOL STRING DUAL_SUB_INT8
DUAL_SUB_UINT8 COMPLEX64 COMPLEX128 QINT8 QINT16 QINT32 QUINT8 QUINT16 RESOURCE STRING_REF DUAL VARIANT BF16 UNDEFINED
INT4 UINT1 INT2 UINT2 COMPLEX32 HIFLOAT8 FLOAT8_E5M2 FLOAT8_E4M3FN FLOAT8_E8M0 FLOAT6_E3M2 FLOAT6_E2M3 FLOAT4_E2M1
FLOAT4_E1M2 MAX"""
_FORMATS = """NCHW NHWC ND NC1HWC0 FRACTAL_Z NC1C0HWPAD NHWC1C0 - - C1HWNC0 - - NC1HWC0_C04 FRACTAL_Z_C04 CHWN - HWCN
- - - - - - - - C1HWNCoC0 MD NDHWC FRACTAL_ZZ FRACTAL_NZ NCDHW DHWCN NDC1HWC0 FRACTAL_Z_3D CN NC DHWNC - - - RESERVED
ALL NULL - - - - NCL - - FRACTAL_NZ_C0_16 FRACTAL_NZ_C0_32 FRACTAL_NZ_C0_2 FRACTAL_NZ_C0_4 FRACTAL_NZ_C0_8"""

DataType = IntEnum("DataType", _numbered(_DTYPES))  # type: ignore[misc]
Format = IntEnum("Format", _numbered(_FORMATS))  # type: ignore[misc]

_RENAMED = {
    "FLOAT": ir.f32, "DOUBLE": ir.f64, "BF16": ir.bf16, "FLOAT8_E8M0": ir.e8m0, "FLOAT4_E2M1": ir.e2m1,
    "BOOL": ir.bool_,
}  # fmt: skip
ELEMENTS: dict[int, ir.DType] = {
    each: dtype for each in DataType if (dtype := _RENAMED.get(each.name) or ir.DTYPES.get(each.name.lower()))
}
"""Those that a kernel can take."""
BITS = {each: 8 if dtype is ir.bool_ else dtype.bits for each, dtype in ELEMENTS.items()}
