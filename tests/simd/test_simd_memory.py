import numpy as np
import pytest
import tilelang.ascend.language as T

from tests.simd.rig import FILL, Case, Rig, S, as_register, integers, pset, zeroed


def untouched(count, dtype):
    return np.full(count * np.dtype(dtype).itemsize, FILL, np.uint8).view(dtype)


def stored(on, values):
    return np.where(on, values, untouched(len(values), values.dtype))


def load(dist, expect, at=0):
    return Case(lambda r: S.vld(r.src[at], dist), lambda v: expect(v.src[at:]))


def load_cases(bits):
    lanes = 2048 // bits
    cases = {
        "NORM": load("NORM", lambda x: x[:lanes], at=32),
        "BRC": load(f"BRC_B{bits}", lambda x: x[:1].repeat(lanes), at=3),
        "BLK": load("BLK", lambda x: np.tile(x[: lanes // 8], 8), at=32),
        "UNPK": load(f"UNPK_B{bits}", lambda x: x[: lanes // 2].astype(f"uint{2 * bits}")),
        "vld2 even": Case(lambda r: S.vld2(r.src[0], f"DINTLV_B{bits}")[0], lambda v: v.src[: 2 * lanes : 2]),
        "vld2 odd": Case(
            lambda r: S.vld2(r.src[0], f"DINTLV_B{bits}", lanes)[1], lambda v: v.src[lanes + 1 :: 2][:lanes]
        ),
    }
    if bits < 32:
        cases["US"] = load(f"US_B{bits}", lambda x: x[: lanes // 2].repeat(2))
        cases["DS"] = load(f"DS_B{bits}", lambda x: x[: 2 * lanes : 2])
    if bits > 8:
        cases["E2B"] = load(f"E2B_B{bits}", lambda x: x[:8].repeat(lanes // 8), at=8)
    else:
        cases["UNPK4"] = load("UNPK4_B8", lambda x: x[:64].astype(np.uint32))
    return cases


def packing(dist, wide, narrow):
    return Case(
        lambda r: S.vsts(r.dst, r.a, r.mask, dist),
        lambda v: stored(v.mask[:: np.dtype(wide).itemsize], v.a.view(wide).astype(narrow)),
    )


def in_blocks(v, on):
    """Blocks three apart, after a step of two."""
    result = untouched(len(v.a) * 4, v.a.dtype).reshape(32, -1)
    result[2:26:3] = stored(on, v.a).reshape(8, -1)
    return result


def store_cases(bits):
    lanes = 2048 // bits
    cases = {
        "vsts": Case(lambda r: S.vsts(r.dst, r.a, r.mask), lambda v: stored(v.on, v.a)),
        "vsts VL3": Case(lambda r: S.vsts(r.dst, r.a, pset(bits, "PAT_VL3")), lambda v: v.a[:3]),
        "vsts M3": Case(
            lambda r: S.vsts(r.dst, r.a, pset(bits, "PAT_M3")), lambda v: stored(np.arange(lanes) % 3 == 0, v.a)
        ),
        "ONEPT": Case(lambda r: S.vsts(r.dst, r.a, r.mask, f"ONEPT_B{bits}"), lambda v: v.a[:1]),
        "PK_B16": packing("PK_B16", np.uint16, np.uint8),
        "PK_B32": packing("PK_B32", np.uint32, np.uint16),
        "vst2": Case(lambda r: S.vst2(r.dst, r.a, r.b), lambda v: np.stack([v.a, v.b], axis=1)),
        "vsstb": Case(lambda r: S.vsstb(r.a, r.dst, 3 << 16 | 2, r.mask), lambda v: in_blocks(v, v.on)),
        "vsstb H": Case(
            lambda r: S.vsstb(r.a, r.dst, 3 << 16 | 2, pset(bits, "PAT_H")),
            lambda v: in_blocks(v, np.arange(lanes) < lanes // 2),
        ),
    }
    if bits != 16:
        cases["PK4_B32"] = packing("PK4_B32", np.uint32, np.uint8)
    return cases


def indexed_cases(bits):
    wide = max(bits, 16)
    index, step, lanes = f"uint{wide}", wide // 8, 2048 // wide

    def indices(r, dtype, keep):
        return S.vand(as_register(r.b, dtype), S.vdup(T.cast(keep, dtype), dtype))

    def scattered(v):
        result = untouched(2 * lanes, v.a.dtype)
        result[2 * lanes - 2 :: -2] = stored(v.mask[::step], v.a[:: wide // bits])
        return result

    def every_second_backwards():
        return as_register(S.vmuls(S.vci(0, f"int{wide}", "DEC_ORDER"), 2), index)

    return {
        "vgather2": Case(
            lambda r: S.vgather2(r.src[0], indices(r, index, 255), r.mask),
            lambda v: zeroed(v.mask[::step], v.src[v.b.view(index) & 255].astype(index)),
        ),
        "vgatherb": Case(
            lambda r: S.vgatherb(r.src[0], indices(r, "uint32", 0x3E0), r.mask),
            lambda v: zeroed(v.mask[:32:4, None], v.src.reshape(32, -1)[v.b.view(np.uint32)[:8] >> 5 & 31]),
        ),
        "vscatter": Case(lambda r: S.vscatter(r.a, r.dst, every_second_backwards(), r.mask), scattered),
    }


@pytest.mark.parametrize("bits", [8, 16, 32])
def test_loads_and_stores(bits):
    Rig(f"uint{bits}", load_cases(bits) | store_cases(bits) | indexed_cases(bits)).check(integers)
