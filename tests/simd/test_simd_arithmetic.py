import operator

import numpy as np
import pytest

from tests.simd.rig import Case, Rig, S, floats, in_place, integers, merged, numpy_type, predicate, zeroed


def exactly(function):
    """Compute in float64 and round once."""
    return lambda *arrays: function(*(np.float64(array) for array in arrays)).astype(arrays[0].dtype)


def unary(instruction, function, ulps=0):
    return Case(lambda r: instruction(r.a, r.mask), lambda v: zeroed(v.on, function(v.a)), ulps)


def binary(instruction, function, ulps=0):
    return Case(lambda r: instruction(r.a, r.b, r.mask), lambda v: zeroed(v.on, function(v.a, v.b)), ulps)


def with_scalar(instruction, function, scalar):
    return Case(
        lambda r: instruction(r.a, scalar, r.mask),
        lambda v: zeroed(v.on, function(v.a, np.full_like(v.a, scalar))),
    )


def bitwise(function):
    return lambda *arrays: function(*(array.view(f"u{array.itemsize}") for array in arrays))


def maximum(a, b):
    return np.where(a == b, np.where(np.signbit(a), b, a), np.maximum(a, b))


def minimum(a, b):
    return -maximum(-a, -b)


def leaky(x, slope):
    return np.where((x >= 0) & ~np.signbit(x), x, x * slope)


def comparison(name):
    relation = getattr(operator, name)
    return Case(lambda r: S.vcmp(r.a, r.b, r.mask, name), lambda v: predicate(v.on & relation(v.a, v.b)))


def common_cases(dtype):
    lanes = 256 // numpy_type(dtype).itemsize
    return {
        "vadd": binary(S.vadd, np.add),
        "vsub": binary(S.vsub, np.subtract),
        "vmul": binary(S.vmul, np.multiply),
        "vadds": with_scalar(S.vadds, np.add, 3),
        "vmuls": with_scalar(S.vmuls, np.multiply, 3),
        "vmaxs": with_scalar(S.vmaxs, np.maximum, 3),
        "vmins": with_scalar(S.vmins, np.minimum, 3),
        "vabs": unary(S.vabs, np.abs),
        "vneg": unary(S.vneg, np.negative),
        "vand": binary(S.vand, bitwise(operator.and_)),
        "vor": binary(S.vor, bitwise(operator.or_)),
        "vxor": binary(S.vxor, bitwise(operator.xor)),
        "vnot": unary(S.vnot, bitwise(operator.invert)),
        "vsel": Case(lambda r: S.vsel(r.a, r.b, r.mask), lambda v: np.where(v.on, v.a, v.b)),
        "vdup": Case(lambda r: S.vdup(7, dtype, r.mask), lambda v: zeroed(v.on, np.full_like(v.a, 7))),
        "vci": Case(lambda r: S.vci(5, dtype), lambda v: (np.arange(lanes) + 5).astype(v.a.dtype)),
        "vci down": Case(lambda r: S.vci(5, dtype, "DEC_ORDER"), lambda v: np.arange(lanes + 4, 4, -1).astype(dtype)),
        "vcmps": Case(lambda r: S.vcmps(r.a, 2, r.mask, "lt"), lambda v: predicate(v.on & (v.a < 2))),
        "merging": Case(
            lambda r: merged(r.c, S.vsub(r.a, r.b, r.mask, "MODE_MERGING")), lambda v: np.where(v.on, v.a - v.b, v.c)
        ),
        **{name: comparison(name) for name in ("eq", "ne", "lt", "le", "gt", "ge")},
    }


def flushed(function):
    def flush(x):
        return np.where(abs(x) < np.finfo(x.dtype).smallest_normal, np.copysign(0, x).astype(x.dtype), x)

    return lambda *arrays: flush(exactly(function)(*map(flush, arrays)))


multiply_add = exactly(lambda a, b, c: a * b + c)

FLOAT_CASES = {
    "vmax": binary(S.vmax, maximum),
    "vmin": binary(S.vmin, minimum),
    "vmula": Case(
        lambda r: in_place(r.c, lambda total: S.vmula(total, r.a, r.b, r.mask)),
        lambda v: zeroed(v.on, multiply_add(v.a, v.b, v.c)),
    ),
    "vmadd": Case(
        lambda r: in_place(r.c, lambda factor: S.vmadd(factor, r.a, r.b, r.mask, "MODE_MERGING")),
        lambda v: np.where(v.on, multiply_add(v.c, v.a, v.b), v.c),
    ),
}
HALF_AND_FLOAT_CASES = {
    "vdiv": binary(S.vdiv, flushed(np.divide)),
    "vexp": unary(S.vexp, flushed(np.exp), ulps=1),
    "vln": unary(S.vln, flushed(np.log), ulps=1),
    "vsqrt": unary(S.vsqrt, flushed(np.sqrt)),
    "vabsdif": binary(S.vabsdif, lambda a, b: abs(a - b)),
    "vrelu": unary(S.vrelu, lambda a: maximum(a, np.zeros_like(a))),
    "vprelu": binary(S.vprelu, leaky),
    "vlrelu": with_scalar(S.vlrelu, leaky, 0.25),
    "vaxpy": Case(
        lambda r: in_place(r.c, lambda total: S.vaxpy(total, r.a, 1.5, r.mask)),
        lambda v: zeroed(v.on, multiply_add(v.a, 1.5, v.c)),
    ),
}


@pytest.mark.parametrize("dtype", ["float32", "float16", "bfloat16"])
def test_floats(dtype):
    cases = common_cases(dtype) | FLOAT_CASES | ({} if dtype == "bfloat16" else HALF_AND_FLOAT_CASES)
    if dtype == "float32":
        cases["vexpdif"] = binary(S.vexpdif, lambda a, b: flushed(np.exp)(a - b), ulps=1)
    Rig(dtype, cases).check(floats)


def test_subnormals_are_flushed_unless_a_precision_keeps_them():
    def keeping(instruction, function, register):
        return Case(
            lambda r: instruction(getattr(r, register), precision="ftz_false"),
            lambda v: exactly(function)(getattr(v, register)),
            ulps=1,
        )

    def source(rng, count):
        return np.concatenate([rng.random(64) * 2e-38, rng.uniform(-104, -85, count - 64)])

    cases = {
        "vexp": Case(lambda r: S.vexp(r.b), lambda v: flushed(np.exp)(v.b), ulps=1),
        "vln": unary(S.vln, flushed(np.log), ulps=1),
        "vsqrt": unary(S.vsqrt, flushed(np.sqrt)),
        "vdiv": Case(lambda r: S.vdiv(r.b, r.a), lambda v: flushed(np.divide)(v.b, v.a)),
        "vadd": Case(lambda r: S.vadd(r.a, r.a), lambda v: v.a + v.a),
        "gradual vexp": keeping(S.vexp, np.exp, "b"),
        "gradual vln": keeping(S.vln, np.log, "a"),
        "gradual vsqrt": keeping(S.vsqrt, np.sqrt, "a"),
    }
    Rig("float32", cases).check(source)


def shift_left(values, counts):
    counts = counts.view(f"u{counts.itemsize}")
    return zeroed(counts < 8 * counts.itemsize, values << counts.astype(values.dtype))


def shift_right(values, counts):
    counts = np.minimum(counts.view(f"u{counts.itemsize}"), 8 * counts.itemsize)
    return (values.astype(np.int64) >> counts.astype(np.int64)).astype(values.dtype)


def either_way(forth, back):
    def shift(values, counts):
        counts = counts.view(f"i{counts.itemsize}")
        return np.where(counts < 0, back(values, -counts), forth(values, counts))

    return shift


def carry_cases():
    def wide(v, sign, carry_in):
        a, b = (x.view(np.uint32).astype(np.int64) for x in (v.a, v.b))
        return a + b + carry_in if sign > 0 else a - b - (1 - carry_in) + 2**32

    def both(name, build, total):
        return {
            f"{name} carry": Case(lambda r: build(r)[0], lambda v: predicate(v.on & (total(v) >= 2**32))),
            f"{name} sum": Case(lambda r: build(r)[1], lambda v: zeroed(v.on, total(v).astype(np.uint32))),
        }

    def product(v, shift):
        return zeroed(v.on, (v.a.astype(np.int64) * v.b >> shift).astype(np.uint32))

    return {
        **both("vaddc", lambda r: S.vaddc(r.a, r.b, r.mask), lambda v: wide(v, 1, 0)),
        **both("vsubc", lambda r: S.vsubc(r.a, r.b, r.mask), lambda v: wide(v, -1, 1)),
        **both("vaddcs", lambda r: S.vaddcs(r.a, r.b, r.other, r.mask), lambda v: wide(v, 1, v.other[::4])),
        **both("vsubcs", lambda r: S.vsubcs(r.a, r.b, r.other, r.mask), lambda v: wide(v, -1, v.other[::4])),
        "vmull low": Case(lambda r: S.vmull(r.a, r.b, r.mask)[0], lambda v: product(v, 0)),
        "vmull high": Case(lambda r: S.vmull(r.a, r.b, r.mask)[1], lambda v: product(v, 32)),
    }


@pytest.mark.parametrize("dtype", ["int8", "uint16", "int32", "uint32", "int64"])
def test_integers(dtype):
    cases = common_cases(dtype) | {
        "vmax": binary(S.vmax, np.maximum),
        "vmin": binary(S.vmin, np.minimum),
        "vshl": binary(S.vshl, either_way(shift_left, shift_right)),
        "vshr": binary(S.vshr, either_way(shift_right, shift_left)),
        "vshls": with_scalar(S.vshls, shift_left, 3),
        "vshrs": with_scalar(S.vshrs, shift_right, 3),
        "vshrs far": with_scalar(S.vshrs, shift_right, 100),
        "vshls back": Case(lambda r: S.vshls(r.a, -3), lambda v: v.a >> 3),
        "vshrs back": Case(lambda r: S.vshrs(r.a, -3), lambda v: shift_left(v.a, np.full_like(v.a, 3))),
    }
    if dtype.endswith("32"):
        cases |= carry_cases()
        cases["vdiv"] = binary(S.vdiv, lambda a, b: np.where(b != 0, np.trunc(a / b).astype(a.dtype), ~b))
        cases["vdiv by zero"] = Case(lambda r: S.vdiv(r.a, S.vsub(r.b, r.b)), lambda v: ~np.zeros_like(v.a))
        cases["vmula"] = Case(lambda r: in_place(r.c, lambda c: S.vmula(c, r.a, r.b)), lambda v: v.a * v.b + v.c)
    Rig(dtype, cases).check(integers)
