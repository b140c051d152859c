"""Inside `T.SimdVF`: 64 float32 lanes at a time, whatever the dtype in UB.

These build expressions. TileLang evaluates one where the kernel gives it a name, so name what you use twice.
"""

import tilelang.ascend.language as T

from jumar.ops.common.tiling import LANES, Expr

S = T.simd


def _bound(name: str, predicate: Expr) -> Expr:
    """TileLang's code generator takes a constant predicate only by name."""
    return T.bind(predicate, var=T.Var(name, predicate.dtype))


def lanes_below(count: Expr, is_ragged: bool = True) -> Expr:
    """The predicate of the first `count` lanes. Unless `is_ragged`, they are known to be all."""
    return _bound("lanes", S.update_mask(T.max(count, 0)) if is_ragged else S.pset(32))


def low_half() -> Expr:
    return _bound("low_half", S.pset(32, "PAT_VL32"))


def splat(value: Expr, dtype: str = "float32") -> Expr:
    return S.vdup(T.cast(value, dtype), dtype)


def as_bits(values: Expr, dtype: str = "uint32") -> Expr:
    return T.reinterpret(values, f"{dtype}x{LANES}")


def as_floats(bits: Expr) -> Expr:
    return as_bits(bits, "float32")


def load(first: Expr, lanes: Expr = None) -> Expr:
    """The 64 elements from `first` on. Those outside the predicate `lanes` become 0."""
    if first.dtype == "bfloat16":
        return S.vcvt(S.vld(first, dist="UNPK_B16"), "float32", lanes)
    return S.vld(first) if lanes is None else S.vsel(S.vld(first), splat(0), lanes)


def broadcast(element: Expr) -> Expr:
    if element.dtype == "bfloat16":
        return S.vcvt(S.vld(element, dist="BRC_B16"), "float32")
    return S.vld(element, dist="BRC_B32")


def store(first: Expr, values: Expr, lanes: Expr = None) -> Expr:
    if first.dtype == "bfloat16":
        # Saturation would turn NaN into 0, and infinity into a number.
        return S.vsts(first, S.vcvt(values, "bfloat16", sat=False), lanes, dist="PK_B32")
    return S.vsts(first, values, lanes)


def total(values: Expr) -> Expr:
    """The sum of the lanes, in every lane."""
    return S.vdupv(S.vcadd(values))


def quotient(dividend: Expr, divisor: Expr) -> Expr:
    """The bare instruction, good to 1 ulp. TileLang's default is an exact routine of over 20 instructions."""
    return S.vdiv(dividend, divisor, precision="ftz_true")
