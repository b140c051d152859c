"""Calling a compiled kernel: dynamic sizes, strides, outputs, and arguments that do not fit."""

import numpy as np
import pytest
import tilelang
import tilelang.ascend.language as T
import torch
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

quick = settings(max_examples=30, deadline=None, derandomize=True, phases=[Phase.generate])


@tilelang.jit(out_idx=[2, 3])
def split_rows():
    pairs, pitch = T.dynamic("pairs"), T.dynamic("pitch")

    @T.prim_func
    def split(
        x: T.StridedTensor((pairs * 2, 20), (pitch, 1), "float16"),
        unused: T.Tensor((pairs,), "int32"),
        even: T.Tensor((pairs, 20), "float16"),
        odd: T.Tensor((pairs, 20), "float16"),
    ):
        with T.Kernel(pairs) as pair:
            first = T.alloc_shared((32,), "float16")
            second = T.alloc_shared((32,), "float16")
            T.copy(x[pair * 2, :], first[:20])
            T.copy(x[pair * 2 + 1, :], second[:20])
            T.copy(first[:20], even[pair, :])
            T.copy(second[:20], odd[pair, :])

    return split


@quick
@given(pairs=st.integers(1, 150), left=st.integers(0, 9), right=st.integers(0, 9))
def test_sizes_and_strides_come_from_the_arguments(pairs, left, right):
    x = torch.randn(pairs * 2, left + 20 + right).half().npu()[:, left : left + 20]
    even, odd = split_rows()(x, None)
    assert even.is_npu
    assert torch.equal(even, x[0::2])
    assert torch.equal(odd, x[1::2])


def half(*shape):
    return torch.zeros(shape, dtype=torch.float16, device="npu")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (lambda: (half(4, 20).cpu(), None), r"x is on cpu, but must be on npu"),
        (lambda: (half(4, 20).float(), None), r"x has dtype torch.float32, but must have torch.float16"),
        (lambda: (half(80), None), r"x has shape \(80,\), but must have 2 dimensions"),
        (lambda: (half(4, 21), None), r"x has shape \(4, 21\), but shape\[1\] must be 20"),
        (lambda: (half(5, 20), None), r"shape\[0\] must be pairs \* 2 = 4"),
        (lambda: (half(20, 4).T, None), r"x has stride \(1, 4\), but stride\[1\] must be 1"),
        (lambda: (half(4, 20), half(3).int()), r"shape\[0\] must be pairs \* 2 = 6"),
        (lambda: (None, None), r"x is None, but the kernel uses it"),
        (lambda: ([1.0], None), r"x must be a torch.Tensor, not list"),
    ],
)
def test_an_argument_that_does_not_fit_is_named(arguments, message):
    with pytest.raises(RuntimeError, match=message):
        split_rows()(*arguments())


def test_the_number_of_inputs_is_checked():
    with pytest.raises(ValueError, match=r"split takes 2 inputs \(x, unused\), but got 1"):
        split_rows()(half(4, 20))


@tilelang.jit(out_idx=-1)
def scalar_arithmetic():
    @T.prim_func
    def compute(a: T.int32, b: T.int32, wide: T.int64, scale: T.float32, out: T.Tensor((6,), "int64")):
        with T.Kernel(1):
            out[0] = a // b
            out[1] = a % b
            out[2] = T.truncdiv(a, b)
            out[3] = wide + a // 8
            out[4] = T.Cast("int32", scale * 4)
            out[5] = T.if_then_else(a > 0 and b // a > 0, 1, 0)

    return compute


@quick
@given(st.integers(-999, 999), st.integers(-40, 40).filter(bool), st.integers(-(2**62), 2**62), st.integers(-99, 99))
def test_scalar_code_follows_pythons_division(a, b, wide, eighths):
    expected = [a // b, a % b, int(a / b), wide + a // 8, int(eighths / 2), int(a > 0 and b // a > 0)]
    assert scalar_arithmetic()(a, b, wide, eighths / 8).tolist() == expected


def test_a_float_is_not_taken_for_an_integer():
    with pytest.raises(RuntimeError, match="a must be an integer, not float"):
        scalar_arithmetic()(1.5, 1, 1, 1.0)


def echo(dtype):
    @T.prim_func
    def store(value: T.dtype(dtype), out: T.Tensor((1,), dtype)):
        with T.Kernel(1):
            out[0] = value

    return tilelang.compile(store, out_idx=-1)


@pytest.mark.parametrize("dtype", ["int8", "uint8", "int32", "uint32", "int64", "uint64"])
def test_an_integer_must_fit_its_type(dtype):
    kernel, limits = echo(dtype), np.iinfo(dtype)
    assert [kernel(value).item() for value in (limits.min, limits.max)] == [limits.min, limits.max]
    for value in (limits.min - 1, limits.max + 1):
        with pytest.raises(RuntimeError, match=f"store: value is {value}, which does not fit its type {dtype}"):
            kernel(value)


@pytest.mark.parametrize(("dtype", "too_large"), [("float16", 65520), ("float32", -3.5e38), ("float64", 2**1024)])
def test_a_float_must_fit_its_type(dtype, too_large):
    kernel, largest = echo(dtype), float(np.finfo(dtype).max)
    assert [kernel(value).item() for value in (largest, -np.inf)] == [largest, -np.inf]
    assert kernel(np.nan).isnan()
    with pytest.raises(RuntimeError, match=f"value is .*, which does not fit its type {dtype}"):
        kernel(too_large)


def test_an_address_must_fit_64_bits():
    @T.prim_func
    def ignore(address: T.handle):
        with T.Kernel(1):
            T.evaluate(0)

    with pytest.raises(RuntimeError, match="address is -1, which does not fit"):
        tilelang.compile(ignore)(-1)


def test_tensors_with_no_name_are_not_taken_for_each_other():
    @T.prim_func
    def subtract(a: T.ptr, b: T.ptr, out: T.Tensor((1,), "int32")):
        with T.Kernel(1):
            out[0] = T.make_tensor(a, (1,), "int32")[0] - T.make_tensor(b, (1,), "int32")[0]

    with pytest.raises(ValueError, match=r"assign each T\.make_tensor to a variable"):
        tilelang.compile(subtract)


def test_two_launches_share_a_workspace_and_assumptions_are_checked():
    rows = T.dynamic("rows")

    @T.prim_func
    def reverse(x: T.Tensor((rows, 8), "int32"), out: T.Tensor((rows, 8), "int32")):
        T.assume(rows % 2 == 0)
        between = T.alloc_global((rows, 8), "int32")
        with T.Kernel(rows) as row:
            line = T.alloc_shared((8,), "int32")
            T.copy(x[row, :], line)
            T.copy(line, between[rows - 1 - row, :])
        with T.Kernel(rows) as row:
            line = T.alloc_shared((8,), "int32")
            T.copy(between[row, :], line)
            T.copy(line, out[row, :])

    kernel, x = tilelang.compile(reverse, out_idx=-1), torch.arange(48, dtype=torch.int32).reshape(6, 8).npu()
    assert torch.equal(kernel(x), x.flip(0))
    with pytest.raises(RuntimeError, match="does not hold for rows = 5"):
        kernel(x[:5])


def test_parameters_that_share_one_annotation_are_refused():
    line = T.Tensor((8,), "int32")

    @T.prim_func
    def aliased(x: line, y: line):
        with T.Kernel(1):
            y[0] = x[1]

    with pytest.raises(ValueError, match="give each its own"):
        tilelang.compile(aliased)


def test_addresses_are_followed_out_of_a_table():
    @T.prim_func
    def gather(table: T.Tensor((3,), T.ptr), out: T.Tensor((3, 16), "float32")):
        with T.Kernel(3) as row:
            line = T.alloc_shared((16,), "float32")
            source = T.make_tensor(table[row], (16,), "float32")
            T.copy(source, line)
            T.copy(line, out[row, :])

    sources = [torch.randn(16, device="npu") for _ in range(3)]
    table = torch.tensor([source.data_ptr() for source in sources]).npu()
    assert torch.equal(tilelang.compile(gather, out_idx=-1)(table), torch.stack(sources))


def test_workspaces_that_one_macro_makes_are_apart():
    @T.macro
    def workspace():
        space = T.alloc_global((8,), "int32")
        return space

    def two_workspaces():
        return [workspace(), workspace()]

    @T.prim_func
    def relay(out: T.Tensor((2,), "int32")):
        spaces = two_workspaces()
        with T.Kernel(1):
            spaces[0][0] = 1
            spaces[1][0] = 2
        with T.Kernel(1):
            out[0] = spaces[0][0]
            out[1] = spaces[1][0]

    assert tilelang.compile(relay, out_idx=-1)().tolist() == [1, 2]


def test_a_size_with_a_tensors_name_is_refused():
    length = T.dynamic("x")

    @T.prim_func
    def clash(x: T.Tensor((length,), "int32")):
        with T.Kernel(1):
            x[0] = length

    with pytest.raises(ValueError, match="a tensor and a dynamic size are both named x"):
        tilelang.compile(clash)


def test_doubles_keep_their_precision():
    names = ("sqrt", "floor", "round", "log", "rsqrt")

    @T.prim_func
    def functions(x: T.float64, out: T.Tensor((len(names) + 1,), "float64")):
        with T.Kernel(1):
            out[0] = T.sqrt(x)
            out[1] = T.floor(x)
            out[2] = T.round(x)
            out[3] = T.log(x)
            out[4] = T.rsqrt(x)
            out[5] = T.exp(1 / x)

    x = torch.tensor(2.0**40 + 3.75, dtype=torch.float64)
    expected = torch.stack([*(getattr(torch, name)(x) for name in names), torch.exp(1 / x)])
    torch.testing.assert_close(tilelang.compile(functions, out_idx=-1)(x.item()).cpu(), expected, rtol=1e-15, atol=0)
