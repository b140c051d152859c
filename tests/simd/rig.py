"""Runs many register instructions in one TileLang kernel, since lowering a kernel is what takes the time."""

from collections.abc import Callable
from dataclasses import dataclass
from types import SimpleNamespace

import ml_dtypes
import numpy as np
import tilelang
import tilelang.ascend.language as T
import torch

S = T.simd
SOURCE_BYTES = 1024
ROW_BYTES = 1024
FILL = 0xA5


@dataclass(frozen=True)
class Case:
    """`build` gets registers and `expect` the same as arrays. A build that gives None has stored through `dst`."""

    build: Callable
    expect: Callable
    ulps: int = 0


def numpy_type(dtype):
    return np.dtype(getattr(ml_dtypes, dtype, dtype))


def as_register(register, dtype):
    return T.reinterpret(register, f"{dtype}x{2048 // tilelang.tvm.DataType(dtype).bits}")


def pset(bits, pattern="PAT_ALL"):
    """TileLang generates code for a pattern only where it is bound to a name."""
    return T.bind(S.pset(bits, pattern))


def merged(old, result):
    """What a register that holds `old` becomes when a merging instruction writes it."""
    return in_place(old, lambda register: T.buffer_store(register.buffer, result, [0]))


def in_place(old, update):
    register = T.alloc_local((1,), str(old.dtype))
    T.buffer_store(register, old, [0])
    if (effect := update(register[0])) is not None:
        T.evaluate(effect)
    return register[0]


def _emit(cases, src, bits, out, lanes):
    a, b, c = (T.bind(S.vld(src[i * lanes])) for i in range(3))
    mask, other = (T.bind(S.pld(bits[32 * i])) for i in range(2))
    for row, case in enumerate(cases.values()):
        dst = T.access_ptr(out[row, 0], "w", extent=ROW_BYTES)
        result = case.build(SimpleNamespace(a=a, b=b, c=c, mask=mask, other=other, src=src, bits=bits, dst=dst))
        if str(result.dtype) == "boolx256":
            result = S.vdup(1, "uint8", result)
        T.evaluate(S.vsts(dst, as_register(result, "uint8")) if "x" in str(result.dtype) else result)


class Rig:
    def __init__(self, dtype, cases):
        self.dtype, self.cases = numpy_type(dtype), cases
        self.lanes = lanes = 256 // self.dtype.itemsize
        self.torch_type, rows = getattr(torch, dtype), len(cases)

        @T.prim_func
        def kernel(
            x: T.Tensor((4 * lanes,), dtype), p: T.Tensor((64,), "uint8"), y: T.Tensor((rows, ROW_BYTES), "uint8")
        ):
            with T.Kernel(1):
                src = T.alloc_shared((4 * lanes,), dtype)
                bits = T.alloc_shared((64,), "uint8")
                out = T.alloc_shared((rows, ROW_BYTES), "uint8")
                T.copy(x, src)
                T.copy(p, bits)
                T.copy(y, out)
                with T.SimdVF():
                    _emit(cases, src, bits, out, lanes)
                T.copy(out, y)

        self.kernel = tilelang.compile(kernel, target="ascend")

    def run(self, source, bits):
        x = torch.from_numpy(source.view(np.uint8)).view(self.torch_type).npu()
        y = torch.full((len(self.cases), ROW_BYTES), FILL, dtype=torch.uint8).npu()
        self.kernel(x, torch.from_numpy(np.packbits(bits, bitorder="little")).npu(), y)
        return y.cpu().numpy()

    def check(self, make_source, rounds=12):
        """Compare every case with NumPy: under a full predicate, an empty one, and then random ones."""
        rng = np.random.default_rng(0)
        for density in [1, 0, *rng.random(rounds - 2)]:
            with np.errstate(all="ignore"):
                source, bits = make_source(rng, 4 * self.lanes).astype(self.dtype), rng.random(512) < density
                a, b, c, _ = source.reshape(4, -1)
                on = bits[: 256 : self.dtype.itemsize]
                arrays = SimpleNamespace(a=a, b=b, c=c, src=source, on=on, mask=bits[:256], other=bits[256:], bits=bits)
                for row, (name, case) in zip(self.run(source, bits), self.cases.items(), strict=True):
                    _compare(name, row, np.ascontiguousarray(case.expect(arrays)).ravel(), case.ulps)


def _compare(name, row, expected, ulps):
    actual = row[: expected.nbytes].view(expected.dtype)
    raw = f"i{expected.itemsize}"
    wrong = abs(actual.view(raw).astype(object) - expected.view(raw).astype(object)) > ulps
    wrong &= (actual == actual) | (expected == expected)
    lanes = np.flatnonzero(wrong)[:8]
    assert not wrong.any(), f"{name}: lanes {lanes} are {actual[lanes]}, not {expected[lanes]}"
    assert (row[expected.nbytes :] == FILL).all(), f"{name} wrote too far"


def zeroed(on, values):
    return np.where(on, values, np.zeros((), values.dtype))


def low_lanes(values):
    return np.concatenate([values, np.zeros(256 // values.itemsize - len(values), values.dtype)])


def predicate(on):
    bits = np.zeros(256, np.uint8)
    bits[:: 256 // len(on)] = on
    return bits


def floats(rng, count):
    """Mostly ordinary numbers, with zeros, infinities and NaNs among them in every second draw."""
    numbers = rng.standard_normal(count) * 4
    special = rng.choice([0.0, -0.0, np.inf, -np.inf, np.nan], count)
    return np.where(rng.random(count) < rng.choice([0, 0.1]), special, numbers)


def integers(rng, count):
    """All bit patterns, with small numbers among them."""
    return np.where(rng.random(count) < 0.5, rng.integers(-(2**63), 2**63, count), rng.integers(0, 40, count))
