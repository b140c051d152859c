import copy
import io
import pickle

import pytest
import torch
import torch.nn.functional as F
from hypothesis import given, settings
from hypothesis import strategies as st

from jumar.sim import registry

NPU = torch.device("npu", 0)


def sample(*shape):
    return torch.randn(shape, generator=torch.Generator().manual_seed(sum(shape)))


def allocation_of(tensor):
    return registry.find(tensor._jumar_host().data_ptr())


OPERATORS = {
    "arithmetic": lambda x: (1 - x) * 2 / (x.abs() + 1) % 0.3,
    "integers": lambda x: ((x * 9).int() << 2) & 12,
    "promotion": lambda x: (x * 9).long() % 2.5,
    "matmul": lambda x: x.bfloat16() @ x.bfloat16().t(),
    "reduction": lambda x: x.max(0).indices + x.sum(1),
    "mask": lambda x: x[x > 0],
    "host indices": lambda x: x[torch.tensor([2, 0])],
    "host scalar": lambda x: x + torch.tensor(2.0),
    "cat": lambda x: torch.cat([x, x.t()]),
    "factories": lambda x: torch.arange(4, device=x.device) + torch.eye(4, device=x.device) + x.new_tensor([1.0]),
    "resized out": lambda x: torch.neg(x, out=x.new_empty(0)),
    "conjugate": lambda x: torch.fft.fft(x).conj() @ torch.fft.fft(x),
    "attention": lambda x: F.scaled_dot_product_attention(*[x[None, None]] * 3, is_causal=True),
}


@pytest.mark.parametrize("operator", OPERATORS.values(), ids=OPERATORS)
def test_operators_give_the_cpus_result_on_the_device(operator):
    x = sample(4, 4)
    result = operator(x.npu())
    assert result.device == NPU
    assert type(result) is torch.Tensor
    torch.testing.assert_close(result.cpu(), operator(x), rtol=0, atol=0)


VIEWS = [
    lambda x: x.transpose(0, -1),
    lambda x: x[1:],
    lambda x: x[..., ::2],
    lambda x: x.unsqueeze(1),
    lambda x: x.flatten(),
    lambda x: x.chunk(2, -1)[-1],
    lambda x: x.view(torch.int32),
]


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.sampled_from(VIEWS), max_size=4))
def test_views_alias_as_they_do_on_the_cpu(steps):
    expected = host_base = sample(6, 4, 8)
    view = base = host_base.npu()
    for step in steps:
        expected, view = step(expected), step(view)
    view.add_(1)
    expected.add_(1)
    for tensor in (view, view._jumar_host()):
        assert (tensor.stride(), tensor.storage_offset()) == (expected.stride(), expected.storage_offset())
    assert torch.equal(base.cpu(), host_base)


@pytest.mark.parametrize("name", ["float8_e4m3fn", "float8_e5m2", "float8_e8m0fnu", "float4_e2m1fn_x2"])
def test_small_floats_keep_every_code(name):
    codes = torch.arange(256, dtype=torch.uint8)
    tensor = codes.view(getattr(torch, name)).npu()
    assert tensor.dtype == getattr(torch, name)
    assert torch.equal(tensor[1:].clone().cpu().view(torch.uint8), codes[1:])


@pytest.mark.parametrize(
    "mix",
    [
        lambda card, host: card + host,
        lambda card, host: host @ card,
        lambda card, host: torch.cat([card, host]),
        lambda card, host: host[0, 0].add_(card[0, 0]),
        lambda card, host: host[card[0].long() * 0],
        lambda card, host: torch.neg(card, out=host),
        lambda card, host: card.set_(host.untyped_storage()),
        lambda card, host: F.scaled_dot_product_attention(card, host, card),
    ],
)
def test_mixing_devices_is_an_error(mix):
    with pytest.raises(RuntimeError, match="same device"):
        mix(sample(2, 2).npu(), sample(2, 2))


def test_what_a_card_refuses_is_refused():
    with pytest.raises(TypeError, match=r"Tensor\.cpu"):
        torch.ones(2).npu().numpy()
    with pytest.raises(RuntimeError, match="one simulated card"):
        torch.ones(2, device="npu:3")
    with pytest.raises(NotImplementedError, match="sparse"):
        torch.ones(2).npu().to_sparse()


def test_it_prints_as_a_device_tensor():
    assert repr(torch.tensor([1, 2], device="npu")) == "tensor([1, 2], device='npu:0')"


def save_and_load(value, **options):
    file = io.BytesIO()
    torch.save(value, file)
    return torch.load(io.BytesIO(file.getvalue()), **options)


@pytest.mark.parametrize("duplicate", [copy.deepcopy, save_and_load, lambda value: pickle.loads(pickle.dumps(value))])
def test_duplicates_stay_on_the_device_with_memory_of_their_own(duplicate):
    original = sample(3, 4).npu()[1:].t()
    twin = duplicate(original)
    original.zero_()
    assert (twin.device, twin.stride()) == (NPU, (1, 4))
    assert torch.equal(twin.cpu(), sample(3, 4)[1:].t())


def test_a_checkpoint_moves_between_devices():
    assert torch.equal(save_and_load(sample(3).npu(), map_location="cpu"), sample(3))
    assert save_and_load(sample(3), map_location="npu").device == NPU


def test_the_simulator_shares_the_memory_and_the_addresses():
    tensor = torch.zeros(4, 6, device="npu")
    tensor[1:, 2]._jumar_host().fill_(7)
    assert tensor[:, 2].tolist() == [0, 7, 7, 7]
    assert tensor.data_ptr() % 512 == 0
    assert tensor[1].data_ptr() == allocation_of(tensor).address + 24
    assert not hasattr(tensor.cpu(), "_jumar_host")


def test_memory_lives_exactly_as_long_as_its_last_view():
    view = torch.ones(1000, device="npu")[10:].detach()
    allocation, held = allocation_of(view), torch.npu.memory_allocated()
    assert allocation.nbytes == 4000
    del view
    assert registry.allocation(allocation.id) is None
    assert torch.npu.memory_allocated() <= held - 4000


@pytest.mark.parametrize("grow", [lambda x: x.resize_(5000), lambda x: x.set_(x.untyped_storage(), 0, (5000,), (1,))])
def test_views_follow_a_storage_that_grows(grow):
    tensor = torch.arange(4.0, device="npu")
    view = tensor[2:]
    grow(tensor)[3] = 9
    assert view.tolist() == [2, 9]
    assert view.data_ptr() == allocation_of(tensor).address + 8
    assert allocation_of(tensor).nbytes == 20000


def test_only_what_was_written_counts_as_written():
    tensor = torch.empty_like(torch.ones(2, 3, dtype=torch.uint8, device="npu"))
    tensor[:, 1] = 5
    tensor[1, 2:].copy_(torch.ones(1))
    assert allocation_of(tensor).unwritten_bytes().tolist() == [255, 0, 255, 255, 0, 0]
    assert allocation_of(tensor.zero_()).unwritten_bytes() is None
    assert allocation_of(torch.randn(3, device="npu")).written
    assert allocation_of(torch.arange(3, device="npu")).written
