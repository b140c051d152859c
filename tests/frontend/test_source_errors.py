"""A mistake in a kernel's source gives the line, a caret and what to do."""

import pickle
import textwrap
import traceback

import numpy as np
import pytest

import asc
from asc.codegen.errors import CodegenError
from tests.frontend.programs import define

HEADER = """
@asc.jit
def helper(size: asc.ConstExpr[int]):
    return helper(size + 1)
def plain(n):
    return 1 if n else 0
@asc.jit
def grow(items, n):
    if n:
        return
    items.append(1)
TABLE = [1]
@asc.jit
def kernel(x, n):
    g = asc.GlobalTensor()
    g.set_global_buffer(x)
"""


def error_of(body):
    source = HEADER + textwrap.indent(body, "    ") + "\n"
    with pytest.raises(CodegenError) as caught:
        define(source, asc=asc)["kernel"][1](np.zeros(8, np.float32), 4)
    return caught.value


@pytest.mark.parametrize(
    ("body", "underlined", "says"),
    [
        ("y = n + missing", "missing", "missing is not defined"),
        ("g.getValue(0)", "g.getValue", "did you mean 'get_value'"),
        ("print(n, sep=n)", "print(n, sep=n)", "constant string"),
        ("import os", "import os", "at the top of the file"),
        ("def inner(): pass", "def inner(): pass", "outside the kernel"),
        ("return n", "return n", "write it to an output"),
        ("assert 1 < 0, f'size {2 + 2}'", "assert 1 < 0, f'size {2 + 2}'", "AssertionError: size 4"),
        ("raise ValueError('no')", "raise ValueError('no')", "ValueError: no"),
        ("if n:\n    raise ValueError()", "raise ValueError()", "cannot raise at run time"),
        ("y = x[0]", "x[0]", "set_global_buffer"),
        ("g[0] = 1", "g[0] = 1", "set_value"),
        ("y = g[0:4]", "g[0:4]", "tensor[start:]"),
        ("y = g + g", "g + g", "asc.add"),
        ("y = g.get_value(0.5)", "g.get_value(0.5)", "must be an integer, not 0.5"),
        ("if g[0] > 0: pass", "g[0] > 0", "get_value"),
        ("if g[0]: pass", "g[0]", "get_value"),
        ("y = n // 0", "n // 0", "division by zero"),
        ("g.set_value(2**64, 1)", "g.set_value(2**64, 1)", "does not fit 64 bits"),
        ("y = n << 32", "n << 32", "asc.int64"),
        ("y = 名 = n + 缺", "缺", "缺 is not defined"),
        ("asc.add(g, g, g, 1)", "asc.add(g, g, g, 1)", "call it as add("),
        ("asc.GlobalTensor().set_global_buffer(n)", "asc.GlobalTensor().set_global_buffer(n)", "ValueError"),
        ("helper(n)", "helper(n)", "is a ConstExpr"),
        ("plain(n)", "plain(n)", "needs @asc.jit"),
        ("for i in asc.static_range(n): pass", "asc.static_range(n)", "asc.ConstExpr[int]"),
        ("for i in g: pass", "g", "cannot be iterated"),
        ("if n:\n    y = 1\nz = y", "y", "may not have been assigned"),
        ("y = asc.half\nif n:\n    y = asc.int8\nz = y", "y", "int8 on the other"),
        ("y = None\nwhile n:\n    z = y\n    y = g", "while n:", "this loop changes 'y'"),
        ("y = []\nfor i in range(n):\n    y.append(i)", "y.append(i)", "asc.array"),
        ("y = [0]\nif n:\n    y[0] = 1", "y[0] = 1", "asc.array"),
        ("TABLE.append(1)", "TABLE.append(1)", "made outside it"),
        ("y = {1}\nif n:\n    y.discard(1)", "y.discard(1)", "asc.array"),
        ("y = {1}\nif n:\n    y |= {2}", "y |= {2}", "asc.array"),
        ("grow([], n)", "items.append(1)", "after a return that is only decided at run time"),
        ("y = {4: 7}.get(n, 0)", "{4: 7}.get(n, 0)", "key must be a constant"),
        ("y = {(4, 1): 7}[n, 1]", "{(4, 1): 7}[n, 1]", "key must be a constant"),
        ("y = {n: 7}", "{n: 7}", "key must be a constant"),
        ("y = (n, 1) in {(4, 1)}", "(n, 1) in {(4, 1)}", "only known when the kernel runs"),
        ("plain(n=1, **{'n': 2})", "plain(n=1, **{'n': 2})", "two values for 'n'"),
        ("asc.int8(1000.0)", "asc.int8(1000.0)", "does not fit int8"),
        ("asc.int8(1, saturate=True)", "asc.int8(1, saturate=True)", "takes one number"),
        ("for i in [1]: pass\nelse: pass", "for i in [1]: pass", "cannot have an else"),
        ("y = f'{n:^5}'", "f'{n:^5}'", "cannot be shown"),
    ],
)
def test_the_caret_is_under_the_mistake(body, underlined, says):
    error = error_of(body)
    code, carets = error.excerpt[:2]
    assert says in str(error)
    assert code.strip() == (HEADER + body).splitlines()[error.line - 1].strip()
    if body.isascii() and "f'{n" not in body:
        assert code[carets.index("^") : len(carets)] == underlined


@pytest.mark.parametrize(
    ("body", "says"),
    [
        ("for i in asc.static_range(10**12): pass", "at most 65536 items"),
        ("for i in asc.static_range(9999):\n    for j in asc.static_range(9999): pass", "20000 statements"),
        ("helper(0)", "nested more than 32 deep"),
        ("y = [0] * 10**12", "at most 65536 items"),
        ("y = [0]\nfor i in asc.static_range(20):\n    y = y + y", "at most 65536 items"),
        ("y = 9**9**9", "4096 bits"),
        ("y = asc.array(asc.int32, 10**9)", "from 1 to 8192"),
    ],
)
def test_limits_are_refused(body, says):
    assert says in str(error_of(body))


def test_an_error_names_the_callers_and_none_of_our_frames():
    error = error_of("helper(0)")
    assert "called from" in str(error)
    assert len(traceback.extract_tb(error.__traceback__)) == 2
    assert error.__suppress_context__
    assert str(pickle.loads(pickle.dumps(error))) == str(error)


def test_a_function_with_no_source_says_so():
    names = {"asc": asc}
    exec("@asc.jit\ndef kernel():\n    pass", names)
    with pytest.raises(CodegenError, match="define it in a file"):
        names["kernel"][1]()


@pytest.mark.parametrize(
    "use", [asc.GlobalTensor, asc.UnaryRepeatParams, lambda: asc.GlobalTensor.set_global_buffer(None, None)]
)
def test_the_language_is_refused_outside_a_kernel(use):
    with pytest.raises(RuntimeError, match="only be used inside a kernel"):
        use()
