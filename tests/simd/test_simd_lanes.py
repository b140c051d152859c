import numpy as np
import pytest
import tilelang.ascend.language as T

from tests.simd.rig import (
    Case,
    Rig,
    S,
    as_register,
    floats,
    in_place,
    integers,
    low_lanes,
    merged,
    predicate,
    pset,
    zeroed,
)


def tree_sums(v, count):
    terms = zeroed(v.on, v.a).astype(np.int32 if v.a.dtype == np.int16 else v.a.dtype)
    while len(terms) > count:
        terms = terms[0::2] + terms[1::2]
    return low_lanes(terms)


def candidates(v, greatest):
    low, high = (-np.inf, np.inf) if v.a.dtype.kind == "f" else (np.iinfo(v.a.dtype).min, np.iinfo(v.a.dtype).max)
    return np.where(v.on, v.a, low if greatest else high).astype(v.a.dtype)


def best_lane(values, greatest):
    """The first NaN, or else the first extreme, with -0 below 0."""
    ranks = np.where(values == 0, np.copysign(1e-300, values.astype(np.float64)), values.astype(np.float64))
    return ranks.argmax(axis=-1) if greatest else ranks.argmin(axis=-1)


def extreme(v, greatest):
    values = candidates(v, greatest)
    lane = best_lane(values, greatest)
    return low_lanes(np.concatenate([values[[lane]], np.array([lane], f"u{values.itemsize}").view(values.dtype)]))


def block_extremes(v, greatest):
    blocks = candidates(v, greatest).reshape(8, -1)
    return low_lanes(blocks[np.arange(8), best_lane(blocks, greatest)])


def halves(name, build, expect):
    return {
        f"{name} {i}": Case(lambda r, i=i: build(r)[i], lambda v, i=i: expect(v).reshape(2, -1)[i]) for i in range(2)
    }


def interleavings(name, weave, unweave, operands):
    return {
        **halves(f"{name}intlv", weave, lambda v: np.stack(operands(v), axis=1)),
        **halves(
            f"{name}dintlv", unweave, lambda v: np.concatenate([np.concatenate(operands(v))[i::2] for i in (0, 1)])
        ),
    }


@pytest.mark.parametrize("dtype", ["float32", "float16", "int16", "uint32"])
def test_reductions_and_permutations(dtype):
    index = f"uint{dtype[-2:]}"
    cases = {
        "vcadd": Case(lambda r: S.vcadd(r.a, r.mask), lambda v: tree_sums(v, 1)),
        "vcmax": Case(lambda r: S.vcmax(r.a, r.mask), lambda v: extreme(v, True)),
        "vcmin": Case(lambda r: S.vcmin(r.a, r.mask), lambda v: extreme(v, False)),
        "vcgmax": Case(lambda r: S.vcgmax(r.a, r.mask), lambda v: block_extremes(v, True)),
        "vcgmin": Case(lambda r: S.vcgmin(r.a, r.mask), lambda v: block_extremes(v, False)),
        "merging vcmax": Case(
            lambda r: merged(r.c, S.vcmax(r.a, r.mask, "MODE_MERGING")),
            lambda v: np.concatenate([extreme(v, True)[:2], v.c[2:]]),
        ),
        "vsqz": Case(lambda r: S.vsqz(r.a, r.mask), lambda v: low_lanes(v.a[v.on])),
        "vusqz": Case(lambda r: S.vusqz(r.mask, index), lambda v: (np.cumsum(v.on) - v.on).astype(index)),
        "vselr": Case(lambda r: S.vselr(r.a, as_register(r.b, index)), lambda v: v.a[v.b.view(index) % len(v.a)]),
        "vdupv": Case(lambda r: S.vdupv(r.a, r.mask), lambda v: zeroed(v.on, v.a[:1])),
        "vdupv highest": Case(lambda r: S.vdupv(r.a, r.mask, "POS_HIGHEST"), lambda v: zeroed(v.on, v.a[-1:])),
        **interleavings("v", lambda r: S.vintlv(r.a, r.b), lambda r: S.vdintlv(r.a, r.b), lambda v: (v.a, v.b)),
    }
    if dtype == "int16":
        cases["vunpack"] = Case(lambda r: S.vunpack(r.a, 1), lambda v: v.a[64:].astype(np.int32))
        cases["vpack"] = Case(lambda r: S.vpack(r.a, 1), lambda v: np.roll(low_lanes(v.a.astype(np.uint8)), 128))
    else:
        cases["vcgadd"] = Case(lambda r: S.vcgadd(r.a, r.mask), lambda v: tree_sums(v, 8))
    if "float" in dtype:
        cases["vcpadd"] = Case(lambda r: S.vcpadd(r.a, r.mask), lambda v: tree_sums(v, len(v.a) // 2))
    Rig(dtype, cases).check(floats if "float" in dtype else integers)


def histogram(instruction, half, accumulate):
    def expect(v):
        counts = accumulate(np.bincount(v.a[v.on], minlength=256))
        return v.b.view(np.uint16) + counts.reshape(2, 128)[half].astype(np.uint16)

    return Case(
        lambda r: in_place(as_register(r.b, "uint16"), lambda bins: instruction(bins, r.a, r.mask, half)), expect
    )


def pattern(bits, name, rule):
    return Case(lambda r: pset(bits, name), lambda v: predicate(rule(np.arange(2048 // bits))))


def test_predicates_and_histograms():
    cases = {
        "PAT_ALL": pattern(32, "PAT_ALL", lambda lane: lane >= 0),
        "PAT_ALLF": pattern(8, "PAT_ALLF", lambda lane: lane < 0),
        "PAT_VL3": pattern(16, "PAT_VL3", lambda lane: lane < 3),
        "PAT_VL128": pattern(32, "PAT_VL128", lambda lane: lane < 128),
        "PAT_M3": pattern(16, "PAT_M3", lambda lane: lane % 3 == 0),
        "PAT_M4": pattern(8, "PAT_M4", lambda lane: lane % 4 == 0),
        "PAT_H": pattern(32, "PAT_H", lambda lane: lane < 32),
        "pge": Case(lambda r: T.bind(S.pge(8, "PAT_Q")), lambda v: np.arange(256) < 64),
        "update_mask b8": Case(lambda r: S.update_mask(r.src[0], 8), lambda v: np.arange(256) < v.a[0]),
        "update_mask b32": Case(lambda r: S.update_mask(r.src[1]), lambda v: predicate(np.arange(64) < v.a[1])),
        "pand": Case(lambda r: S.pand(r.mask, r.other, pset(16)), lambda v: predicate((v.mask & v.other)[::2])),
        "por": Case(lambda r: S.por(r.mask, r.other, pset(8)), lambda v: v.mask | v.other),
        "pxor": Case(lambda r: S.pxor(r.mask, r.other, pset(8)), lambda v: v.mask ^ v.other),
        "pnot": Case(lambda r: S.pnot(r.other, r.mask), lambda v: ~v.other & v.mask),
        "vnot": Case(lambda r: S.vnot(r.other, r.mask), lambda v: ~v.other & v.mask),
        "psel": Case(lambda r: S.psel(r.other, pset(8), r.mask), lambda v: v.other | ~v.mask),
        "ppack": Case(lambda r: S.ppack(r.mask, 1), lambda v: np.roll(low_lanes(v.mask[::2]), 128)),
        "punpack": Case(lambda r: S.punpack(r.mask, 1), lambda v: predicate(v.mask[128:])),
        "pld US": Case(lambda r: S.pld(r.bits[16], "US"), lambda v: v.bits[128:256].repeat(2)),
        "pld DS": Case(lambda r: S.pld(r.bits[0], "DS"), lambda v: v.bits[::2]),
        "pst": Case(lambda r: S.pst(r.dst, r.mask), lambda v: np.packbits(v.mask, bitorder="little")),
        "pst PK": Case(lambda r: S.pst(r.dst, r.mask, "PK"), lambda v: np.packbits(v.mask[::2], bitorder="little")),
        **interleavings(
            "p",
            lambda r: S.pintlv(r.mask, r.other, 32),
            lambda r: S.pdintlv(r.mask, r.other, 32),
            lambda v: (v.mask.reshape(64, 4), v.other.reshape(64, 4)),
        ),
        **{f"dhistv2 {half}": histogram(S.dhistv2, half, np.asarray) for half in range(2)},
        **{f"chistv2 {half}": histogram(S.chistv2, half, np.cumsum) for half in range(2)},
    }
    Rig("uint8", cases).check(integers)
