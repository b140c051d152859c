"""The library's element-by-element functions.

Each ends in `count=None, temp_buffer=None, is_reuse_source=False`. With no count it covers all of the source, and
with no `temp_buffer`, a uint8 tensor, its scratch is the UB that the `TPipe` has not handed out.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from asc.language.core.dispatch import call
from jumar import ir
from jumar.library.vector import math

if TYPE_CHECKING:
    from asc.language.core.tensor import LocalTensor

__all__ = [
    "acos",
    "acosh",
    "asin",
    "asinh",
    "atan",
    "atanh",
    "axpy",
    "ceil",
    "clamp_max",
    "clamp_min",
    "cos",
    "cosh",
    "digamma",
    "erf",
    "erfc",
    "exp",
    "floor",
    "fmod",
    "frac",
    "lgamma",
    "log",
    "log2",
    "log10",
    "power",
    "round",
    "sign",
    "sin",
    "sinh",
    "tan",
    "tanh",
    "trunc",
    "xor",
]


def acos(dst: LocalTensor, src: LocalTensor, *args: Any, **kwargs: Any) -> None:
    """The arccosine, for elements from -1 to 1."""
    call(math.ACOS, dst, src, *args, **kwargs)


def acosh(dst: LocalTensor, src: LocalTensor, *args: Any, **kwargs: Any) -> None:
    """The inverse hyperbolic cosine, for elements from 1."""
    call(math.ACOSH, dst, src, *args, **kwargs)


def asin(dst: LocalTensor, src: LocalTensor, *args: Any, **kwargs: Any) -> None:
    """The arcsine, for elements from -1 to 1."""
    call(math.ASIN, dst, src, *args, **kwargs)


def asinh(dst: LocalTensor, src: LocalTensor, *args: Any, **kwargs: Any) -> None:
    """The inverse hyperbolic sine."""
    call(math.ASINH, dst, src, *args, **kwargs)


def atan(dst: LocalTensor, src: LocalTensor, *args: Any, **kwargs: Any) -> None:
    """The arctangent."""
    call(math.ATAN, dst, src, *args, **kwargs)


def atanh(dst: LocalTensor, src: LocalTensor, *args: Any, **kwargs: Any) -> None:
    """The inverse hyperbolic tangent, for elements between -1 and 1."""
    call(math.ATANH, dst, src, *args, **kwargs)


def axpy(dst: LocalTensor, src: LocalTensor, *args: Any, **kwargs: Any) -> None:
    """`dst += src * scalar`, with `scalar` first. float16 is computed in float32."""
    call(math.AXPY, dst, src, *args, **kwargs)


def ceil(dst: LocalTensor, src: LocalTensor, *args: Any, **kwargs: Any) -> None:
    """Round up to a whole number."""
    call(math.CEIL, dst, src, *args, **kwargs)


def cos(dst: LocalTensor, src: LocalTensor, *args: Any, **kwargs: Any) -> None:
    """The cosine, for magnitudes up to 65504."""
    call(math.COS, dst, src, *args, **kwargs)


def cosh(dst: LocalTensor, src: LocalTensor, *args: Any, **kwargs: Any) -> None:
    """The hyperbolic cosine."""
    call(math.COSH, dst, src, *args, **kwargs)


def digamma(dst: LocalTensor, src: LocalTensor, *args: Any, **kwargs: Any) -> None:
    """The derivative of `lgamma`."""
    call(math.DIGAMMA, dst, src, *args, **kwargs)


def erf(dst: LocalTensor, src: LocalTensor, *args: Any, **kwargs: Any) -> None:
    """The error function."""
    call(math.ERF, dst, src, *args, **kwargs)


def erfc(dst: LocalTensor, src: LocalTensor, *args: Any, **kwargs: Any) -> None:
    """`1 - erf(src)`, accurate where that is small."""
    call(math.ERFC, dst, src, *args, **kwargs)


def exp(dst: LocalTensor, src: LocalTensor, *args: Any, **kwargs: Any) -> None:
    """`e ** src`: `count, taylor_expand_level` come first. Level 0 is the basic instruction."""
    call(math.EXP, dst, src, *args, **kwargs)


def floor(dst: LocalTensor, src: LocalTensor, *args: Any, **kwargs: Any) -> None:
    """Round down to a whole number."""
    call(math.FLOOR, dst, src, *args, **kwargs)


def frac(dst: LocalTensor, src: LocalTensor, *args: Any, **kwargs: Any) -> None:
    """`src - trunc(src)`"""
    call(math.FRAC, dst, src, *args, **kwargs)


def lgamma(dst: LocalTensor, src: LocalTensor, *args: Any, **kwargs: Any) -> None:
    """The logarithm of the magnitude of the gamma function."""
    call(math.LGAMMA, dst, src, *args, **kwargs)


def log(dst: LocalTensor, src: LocalTensor, *args: Any, **kwargs: Any) -> None:
    """The natural logarithm."""
    call(math.LOG, dst, src, *args, **kwargs)


def round(dst: LocalTensor, src: LocalTensor, *args: Any, **kwargs: Any) -> None:
    """Round to the nearest whole number, and a tie to the even one."""
    call(math.ROUND, dst, src, *args, **kwargs)


def sign(dst: LocalTensor, src: LocalTensor, *args: Any, **kwargs: Any) -> None:
    """-1, 0 or 1. A NaN gives 0."""
    call(math.SIGN, dst, src, *args, **kwargs)


def sin(dst: LocalTensor, src: LocalTensor, *args: Any, **kwargs: Any) -> None:
    """The sine, for magnitudes up to 65504."""
    call(math.SIN, dst, src, *args, **kwargs)


def sinh(dst: LocalTensor, src: LocalTensor, *args: Any, **kwargs: Any) -> None:
    """The hyperbolic sine."""
    call(math.SINH, dst, src, *args, **kwargs)


def tan(dst: LocalTensor, src: LocalTensor, *args: Any, **kwargs: Any) -> None:
    """The tangent, for magnitudes below 65504."""
    call(math.TAN, dst, src, *args, **kwargs)


def tanh(dst: LocalTensor, src: LocalTensor, *args: Any, **kwargs: Any) -> None:
    """The hyperbolic tangent."""
    call(math.TANH, dst, src, *args, **kwargs)


def trunc(dst: LocalTensor, src: LocalTensor, *args: Any, **kwargs: Any) -> None:
    """Round toward zero to a whole number."""
    call(math.TRUNC, dst, src, *args, **kwargs)


def power(dst: LocalTensor, src0: Any, src1: Any, *args: Any, **kwargs: Any) -> None:
    """`src0 ** src1`. One of the two may be a number."""
    is_bfloat = getattr(dst, "dtype", None) is ir.bf16
    call(math.BFLOAT_POWER if is_bfloat else (*math.POWER, *math.POWER_WITH_SCALAR), dst, src0, src1, *args, **kwargs)


def xor(dst: LocalTensor, src0: LocalTensor, src1: LocalTensor, *args: Any, **kwargs: Any) -> None:
    """The exclusive or of 16-bit integers."""
    call(math.XOR, dst, src0, src1, *args, **kwargs)


def clamp_max(dst: LocalTensor, src: LocalTensor, *args: Any, **kwargs: Any) -> None:
    """No element above `scalar`, which follows `src`."""
    call(math.CLAMP_MAX, dst, src, *args, **kwargs)


def clamp_min(dst: LocalTensor, src: LocalTensor, *args: Any, **kwargs: Any) -> None:
    """No element below `scalar`, which follows `src`."""
    call(math.CLAMP_MIN, dst, src, *args, **kwargs)


def fmod(dst: LocalTensor, src0: LocalTensor, src1: LocalTensor, *args: Any, **kwargs: Any) -> None:
    """`src0 - trunc(src0 / src1) * src1`."""
    call(math.FMOD, dst, src0, src1, *args, **kwargs)


def log10(dst: LocalTensor, src: LocalTensor, *args: Any, **kwargs: Any) -> None:
    """The logarithm to base 10."""
    call(math.LOG10, dst, src, *args, **kwargs)


def log2(dst: LocalTensor, src: LocalTensor, *args: Any, **kwargs: Any) -> None:
    """The logarithm to base 2."""
    call(math.LOG2, dst, src, *args, **kwargs)
