"""One device, one result: PyTorch's operators give the bits that a kernel gives."""

import pytest
import torch
import torch.nn.functional as F

import asc

COUNT = 8192
DTYPES = [torch.float32, torch.float16, torch.bfloat16]
EXACT = ["sqrt", "rsqrt", "reciprocal", "tanh", "sin", "cos", "erf", "log1p", "atan"]


def sample(low, high, dtype=torch.float32):
    return torch.empty(COUNT).uniform_(low, high, generator=torch.Generator().manual_seed(1)).to(dtype).npu()


@asc.jit
def lanewise(x, y, name: asc.ConstExpr):
    source, target = asc.GlobalTensor(), asc.GlobalTensor()
    source.set_global_buffer(x)
    target.set_global_buffer(y)
    tile = asc.LocalTensor(x.dtype, asc.TPosition.VECIN, 0, COUNT)
    asc.data_copy(tile, source, COUNT)
    asc.pipe_barrier(asc.PipeID.PIPE_ALL)
    getattr(asc, name)(tile, tile, COUNT)
    asc.pipe_barrier(asc.PipeID.PIPE_ALL)
    asc.data_copy(target, tile, COUNT)


@pytest.mark.parametrize("dtype", DTYPES[:2], ids=str)
@pytest.mark.parametrize("name", ["exp", "log", "sqrt", "rsqrt", "reciprocal"])
def test_a_kernel_and_pytorch_agree(name, dtype):
    x = sample(0.01, 9, dtype)
    y = torch.empty_like(x)
    lanewise[1](x, y, "ln" if name == "log" else name)
    assert torch.equal(y, getattr(torch, name)(x))


@pytest.mark.parametrize(
    ("name", "low", "high", "share"),
    [("exp", -20, 20, 0.97), ("exp2", -20, 20, 0.96), ("log", 0.5, 2, 0.95), ("log2", 0, 99, 0.999)]
    + [(name, 0.01, 9, 1) for name in EXACT],
)
def test_results_are_nearly_always_the_nearest_float(name, low, high, share):
    x = sample(low, high)
    actual, nearest = getattr(torch, name)(x).cpu(), getattr(torch, name)(x.cpu().double()).float()
    assert (actual.view(torch.int32) - nearest.view(torch.int32)).abs().max() <= 1
    assert (actual == nearest).double().mean() >= share


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_activations_equal_their_formulas_in_float32(dtype):
    narrow = sample(-30, 30, dtype)
    x = narrow.float()
    assert torch.equal(narrow.sigmoid(), (1 / (1 + torch.exp(-x))).to(dtype))
    assert torch.equal(F.silu(narrow), (x / (1 + torch.exp(-x))).to(dtype))
    assert torch.equal(F.softplus(narrow), torch.where(x > 20, x, x.exp().log1p()).to(dtype))


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
@pytest.mark.parametrize("name", ["exp", "rsqrt", "sigmoid", "tanh"])
def test_every_form_of_an_operator_gives_the_same_bits(name, dtype):
    x, function = sample(0.01, 9, dtype), getattr(torch, name)
    expected = function(x)
    assert torch.equal(getattr(x.clone(), f"{name}_")(), expected)
    assert torch.equal(function(x, out=x.new_empty(0)), expected)
    assert torch.equal(function(x[5:200:3]), expected[5:200:3])
    assert torch.equal(function(x.view(64, -1).t()), expected.view(64, -1).t())
    assert torch.equal(function(x[7]), expected[7])
    assert torch.equal(getattr(torch, f"_foreach_{name}")([x])[0], expected)


CALLS = {
    "special values": lambda x: torch.cat([f(x / (x - 1).relu()) for f in (torch.exp, torch.log, torch.rsqrt, F.silu)]),
    "integers": lambda x: x.int().exp(),
    "doubles": lambda x: x.double().exp(),
    "complex": lambda x: (x * 1j).exp(),
    "lazy negation": lambda x: (x * 1j).conj().imag.exp(),
    "nothing": lambda x: x[:0].exp(),
    "broadcast": lambda x: x.expand(3, -1).exp(),
    "powers": lambda x: torch.cat([x**2, x**3, x**0.5, x**-0.5, 2**x, x**x, x.int() ** 1.5, x.clone().pow_(x[0])]),
    "integer powers": lambda x: x.long() ** 3,
    "promotion": lambda x: torch.atan2(x.half()[:, None], x.double()[1]),
    "softplus": lambda x: F.softplus(x, 2, 3),
}


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_types_and_shapes_are_pytorchs(call):
    x = torch.arange(-3.0, 4.0)
    torch.testing.assert_close(call(x.npu()).cpu(), call(x), equal_nan=True)


def test_a_target_that_cannot_hold_the_result_is_refused():
    with pytest.raises(RuntimeError, match="can't be cast"):
        torch.ones(2, dtype=torch.int32, device="npu").exp_()
