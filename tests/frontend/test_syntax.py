"""The Python that a kernel may use."""

from __future__ import annotations

import ctypes
import math

import numpy as np
import pytest

import asc
from asc.language.core.struct import Field, Struct, StructField
from tests.frontend.programs import build_for_host
from tests.frontend.support import bound, needs_compiler, put, results


@asc.jit
def integers(y, a, b, byte, word):
    put(y, a // b, a % b, a / b, a >> 1, a.ceildiv(2), (a > b) + (a > b), -(a < b), ~a, a**3, 2**byte)
    put(y + 10, byte + byte, byte * 300, byte > -1, word > -1, a < 0x80000000, a.cast(asc.int64) << 40, word - 6)


@asc.jit
def floats(y, a, b, small):
    put(y, a // b, a / b, int(a), min(a, b), max(a, b, 1), abs(a), -a, small * small, small + 0.1, float(int(b)))
    put(y + 10, a + math.inf, bool(a), asc.int8(b) + 0.5, asc.number(3, asc.half) / small)


SCALAR_CASES = [
    (
        integers,
        (-7, 2, np.uint8(20), np.uint32(5)),
        np.int64,
        [-3, -1, -3, -4, -3, 0, -1, 6, -343, 1 << 20, 40, 6000, 1, 1, 1, -7 << 40, 2**32 - 1],
    ),
    (
        floats,
        (-7.5, 2.0, np.float16(0.3)),
        np.float32,
        [-4, -3.75, -7, -7.5, 2, 7.5, 7.5, np.float16(0.3) * np.float16(0.3), np.float16(0.3) + np.float16(0.1), 2,
         math.inf, 1, 2.5, np.float16(3) / np.float16(0.3)],
    ),
]  # fmt: skip


@pytest.mark.parametrize(("kernel", "args", "dtype", "expected"), SCALAR_CASES)
def test_scalar_arithmetic(kernel, args, dtype, expected):
    assert results(kernel, len(expected), *args, dtype=dtype) == [float(value) for value in expected]


@needs_compiler
def test_emitted_arithmetic_is_the_simulated(tmp_path):
    @asc.jit
    def no_half_argument(y, a, b):
        floats(y, a, b, asc.half(a / -25))

    def as_c(value):
        return np.ctypeslib.as_ctypes_type(np.float32 if isinstance(value, float) else np.array(value).dtype)(value)

    cases = [SCALAR_CASES[0], (no_half_argument, SCALAR_CASES[1][1][:2], *SCALAR_CASES[1][2:])]
    library = build_for_host(tmp_path, [k.compile(np.zeros(1, dtype), *args).source for k, args, dtype, _ in cases])
    for kernel, args, dtype, expected in cases:
        out = np.zeros(len(expected), dtype)
        library[kernel.name](ctypes.c_void_p(out.ctypes.data), *map(as_c, args))
        assert out.tolist() == [float(value) for value in expected]


def test_a_variable_is_as_wide_as_all_that_it_holds():
    @asc.jit
    def kernel(y, n, big, unsigned):
        total, count, last = 0, 0, -1
        for i in range(n):
            total += 0.5
            count += big
            if i == 100:
                last = unsigned
        put(y, total * 2, count, last)

    assert results(kernel, 3, 3, np.int64(1 << 40), np.uint32(1)) == [3, 3 << 40, -1]


def test_a_name_may_change_its_type_where_nothing_reads_the_old_value():
    @asc.jit
    def kernel(y, n):
        item = "unused"
        for i in range(n):
            item = bound(y)
            item.set_value(i, 7)
            item = 2
            put(y + n, *range(item))

    assert results(kernel, 4, 2) == [7, 7, 0, 1]


def test_one_helper_serves_two_dtypes():
    @asc.jit
    def double(x, times=2):
        return x * times, x.dtype.sizeof()

    @asc.jit
    def kernel(y, whole, part):
        put(y, *double(whole), *double(part, times=4))

    assert results(kernel, 4, np.int16(3), 0.25, dtype=np.float32) == [6, 2, 1, 4]


def test_conditions_short_circuit():
    @asc.jit
    def kernel(y, n):
        put(y, n != 0 and 10 // n > 1, 5 if n == 0 else 10 // n, n or 9, 0 < n < 10 // n)

    assert results(kernel, 4, 0) == [0, 5, 9, 0]
    assert results(kernel, 4, 2) == [1, 5, 2, 1]


def test_constants_stay_constants():
    @asc.jit
    def factorial(n: asc.ConstExpr[int]):
        return 1 if n == 0 else n * factorial(n - 1)

    @asc.jit
    def kernel(y, n, sizes: asc.ConstExpr, mode: asc.ConstExpr[str] = "fast"):
        assert y.dtype == asc.int64 and not y.dtype.is_float(), f"{mode} needs int64"
        squares = [size * size for size in sizes if size]
        squares.append({"fast": 1, "slow": 2}[mode])
        first, *rest = squares
        depth = 3
        if n > 0:
            depth = 3
        put(y, first, sum(rest), factorial(depth), -7 // 2)

    assert results(kernel, 4, 1, (2, 0, 3)) == [4, 10, 6, -4]
    assert results(kernel, 4, 1, [4], mode="slow") == [16, 2, 6, -4]


def test_a_branch_that_is_never_taken_leaves_a_constant_alone():
    @asc.jit
    def kernel(y, n, wide: asc.ConstExpr[bool]):
        size = 2
        for i in range(n):
            if wide:
                size = 3
            for j in asc.static_range(size):
                put(y + j, i)

    assert results(kernel, 3, 5, False) == [4, 4, 0]


def test_addresses_tensors_and_structs_can_be_chosen_at_run_time():
    @asc.jit
    def kernel(y, n):
        halves, address, params = [bound(y), bound(y + 2)], y + 4, asc.DataCopyParams(1, 2)
        for i in range(n):
            halves[i % 2].set_value(i // 2, i + 1)
            if i == 1:
                address, params = address + 1, asc.DataCopyParams(1, 10)
            params.block_len += 1
        put(address, params.block_len)

    assert results(kernel, 6, 4) == [1, 3, 2, 4, 0, 13]


def test_the_index_outlives_a_search():
    @asc.jit
    def kernel(y, wanted):
        for i in range(10):
            if i * i >= wanted:
                break
        while True:
            root = i
            if root % 2:
                break
            i += 1
        put(y, root)

    assert [results(kernel, 1, wanted)[0] for wanted in (0, 10, 1000)] == [1, 5, 9]


def test_methods_of_a_constant_object_can_be_helpers():
    class Scaler:
        def __init__(self, factor):
            self.factor = factor

        @asc.jit
        def apply(self, x):
            if x < 0:
                return 0
            return x * self.factor

    @asc.jit
    def kernel(y, n, scaler: asc.ConstExpr):
        put(y, scaler.apply(n), Scaler(n).apply(n), scaler.apply(-n))

    assert results(kernel, 3, 5, Scaler(3)) == [15, 25, 0]


def test_arrays():
    @asc.jit
    def kernel(y, n):
        counts = asc.array(asc.int32, 3, fill_value=n)
        for step in asc.array(asc.int32, [0, 2, 2]):
            counts[step] += 1
        put(y, *counts, counts[-1], len(counts))

    assert results(kernel, 5, 10) == [11, 10, 12, 12, 3]


class Tile(Struct):
    flag = Field(asc.uint8, default=1)
    length = Field(asc.int64, default=0)


class Tiling(Struct):
    scale = Field(asc.half, default=1.5)
    tile = StructField(Tile)
    dims = Field(asc.int16, default=0, length=3)


def test_a_struct_has_the_layout_of_c():
    class CTile(ctypes.Structure):
        _fields_ = (("flag", ctypes.c_uint8), ("length", ctypes.c_int64))

    class CTiling(ctypes.Structure):
        _fields_ = (("scale", ctypes.c_uint16), ("tile", CTile), ("dims", ctypes.c_int16 * 3))

    tiling = Tiling(dims=[4, -5])
    tiling.tile.length = 1 << 40
    assert tiling.pack() == bytes(CTiling(0x3E00, CTile(1, 1 << 40), (4, -5, 0)))
    assert Tiling.offset_of("dims") == CTiling.dims.offset


def test_a_kernel_changes_its_own_copy_of_a_struct():
    @asc.jit
    def grow(tile):
        tile.length += 5

    @asc.jit
    def kernel(y, tiling: Tiling):
        grow(tiling.tile)
        own = Tiling(tile=tiling.tile)
        grow(own.tile)
        put(y, tiling.tile.length, own.tile.length, tiling.scale * 2, tiling.dims[1], own.tile.flag)

    tiling = Tiling(tile=Tile(length=10), dims=[1, 2, 3])
    assert results(kernel, 5, tiling) == [15, 20, 3, 2, 1]
    assert tiling.tile.length == 10


@pytest.mark.parametrize(
    ("fields", "error", "text"),
    [
        ({"flag": 256}, OverflowError, "Tile.flag is uint8"),
        ({"flag": 1.5}, TypeError, "Tile.flag"),
        ({"size": 1}, AttributeError, "its fields are flag, length"),
    ],
)
def test_a_struct_refuses_what_it_cannot_hold(fields, error, text):
    with pytest.raises(error, match=text):
        Tile(**fields)


@pytest.mark.parametrize(
    ("define", "says"),
    [
        (lambda: Field(asc.int4), "cannot be int4"),
        (lambda: Field(asc.int32, length=0), "positive integer"),
        (lambda: StructField(asc.int32), "subclass of Struct"),
        (lambda: type("Size", (Struct,), dict.fromkeys("mn", Field(asc.int32))), "'m' of struct Size shares its Field"),
    ],
)
def test_a_struct_that_cannot_work_is_refused_where_it_is_defined(define, says):
    with pytest.raises((TypeError, ValueError), match=says):
        define()


def test_keywords_may_be_camel_case():
    @asc.jit
    def kernel(y):
        tensor = asc.LocalTensor(asc.float32, asc.TPosition.VECCALC, addr=0, tileSize=64)
        params = asc.UnaryRepeatParams(dstRepStride=4)
        asc.duplicate(tensor, 2.0, calCount=64)
        asc.adds(dstLocal=tensor, srcLocal=tensor, scalar=1.0, mask=8, repeatTime=1, repeatParams=params)
        put(y, tensor.get_value(7), tensor.get_value(8), params.dstRepStride)

    assert results(kernel, 3) == [3, 2, 4]
