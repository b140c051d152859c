"""What a kernel accepts means what it does in Python, which runs the same text as the reference."""

import textwrap
from collections import namedtuple
from types import SimpleNamespace

import numpy as np
import pytest

import asc
from tests.frontend.programs import define
from tests.frontend.support import bound, put, results

SOURCE = """
TABLE = [1, 2, 3]
@asc.jit
def popped(**given):
    return given.pop("a")
@asc.jit
def counted(n):
    items = []
    if n > 5:
        return 0
    items.append(n)
    return len(items)
@asc.jit
def answer(n):
"""
PYTHON = SimpleNamespace(
    jit=lambda function: function, array=lambda _, items: items, int8=int, int32=int, double=float, half=float
)


@pytest.mark.parametrize(
    "body",
    [
        "return asc.int8(n - 4) & 0xFF, 0xFF ^ asc.int8(n), asc.int8(n) | 0x80",
        "return -n & 0x80000000 == 0x80000000, -n & 0xFFFFFFFF, n & ~1",
        "return int(asc.double(n) * 2**40), float(asc.double(n) + 2**24)",
        "return asc.half(n) * 100000, 300000.0 / asc.half(n), min(asc.half(n), 1e6)",
        "x = 100000\nif n > 5:\n    x = asc.half(n)\nreturn x, asc.half(n) if n > 5 else 100000.0",
        "x = np.int32(3)\nfor i in range(n):\n    x += i\nreturn x, np.int64(4) if n else 2",
        "return 3 in {n, 4}, 5 in {n, 4}, 3 in asc.array(asc.int32, [n, 4])",
        "return [asc.array(asc.int32, [1, n])[np.int64(1)]]",
        "a = asc.array(asc.int32, [1, 2, n])\nfor i, v in zip(range(2), a):\n    a[i + 1] += v\nreturn a",
        "return {k: k * n for k in TABLE}[2], len({k % 2 for k in TABLE})",
        "return pow(2, 10, 7), int('10', base=2), range(4)[-1], 10**11 in range(10**12)",
        "rest = TABLE[1:]\nrest.append(popped(a=n))\nreturn rest",
        "a, b = [n], {1: 1}\nc, d = a, b\na *= 2\nb |= {2: 2}\nreturn len(c), len(d)",
        "items = [counted(n)]\nitems.append(counted(n + 3))\nreturn items",
    ],
)
def test_a_kernel_agrees_with_python(body):
    source = SOURCE + textwrap.indent(body, "    ") + "\n"
    expected = list(define(source, asc=PYTHON, np=np)["answer"](3))
    answer = define(source, asc=asc, np=np)["answer"]

    @asc.jit
    def kernel(y, n):
        put(y, *answer(n))

    assert results(kernel, len(expected), 3) == expected


def test_what_keeps_a_tensor_does_not_follow_its_name():
    Pair = namedtuple("Pair", "first second")

    @asc.jit
    def kernel(y, n):
        tensor = bound(y + 4)
        if n > 0:
            tensor = bound(y)
        items, table, pair = [tensor], {"key": tensor}, Pair(tensor, second=tensor)
        items.extend([table["key"]])
        if n > 1:
            tensor = bound(y + 4)
        for index, kept in enumerate([items[0], table["key"], *pair]):
            kept.set_value(index, 1)
        tensor.set_value(0, 2)

    assert results(kernel, 8, 2) == [1, 1, 1, 1, 2, 0, 0, 0]


def test_a_tensor_that_is_chosen_at_run_time_has_a_shape_only_if_all_agree():
    @asc.jit
    def kernel(y, n):
        long, other, short = (asc.LocalTensorAuto(asc.half, length) for length in (32, 32, 16))
        put(y, (long if n else other).shape[0], (long if n else short).shape is None)
        tensor = long
        for _ in range(n):
            put(y + 2, tensor.shape is None)
            tensor = short

    assert results(kernel, 3, 2) == [32, 1, 1]
