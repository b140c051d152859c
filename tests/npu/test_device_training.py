import copy

import pytest
import torch
from torch import nn
from torch.utils.checkpoint import checkpoint


@torch.library.custom_op("jumar_tests::cube", mutates_args=(), device_types="npu")
def cube(x: torch.Tensor) -> torch.Tensor:
    out = torch.empty_like(x)
    torch.pow(x._jumar_host(), 3, out=out._jumar_host())
    return out


cube.register_fake(torch.empty_like)
cube.register_autograd(
    lambda ctx, grad: 3 * ctx.saved_tensors[0] ** 2 * grad,
    setup_context=lambda ctx, inputs, output: ctx.save_for_backward(*inputs),
)


@torch.library.custom_op("jumar_tests::bump", mutates_args=("x",))
def bump(x: torch.Tensor) -> None:
    x._jumar_host().add_(1)


def test_a_custom_operator_gets_device_tensors_and_a_derivative():
    x = torch.tensor([1.0, 2.0], device="npu", requires_grad=True)
    cube(x).sum().backward()
    assert (x.grad.device.type, x.grad.tolist()) == ("npu", [3, 12])
    assert set(torch.library.opcheck(cube, (x,), test_utils=("test_schema", "test_faketensor")).values()) == {"SUCCESS"}


def test_a_custom_operator_mutates_a_view_and_autograd_notices():
    x = torch.zeros(3, device="npu")
    product = x * torch.ones(3, device="npu", requires_grad=True)
    bump(x[1:])
    assert x.tolist() == [0, 1, 1]
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        product.sum().backward()


class Network(nn.Module):
    def __init__(self):
        super().__init__()
        self.features = nn.Sequential(nn.Conv1d(2, 3, 3, bias=False), nn.BatchNorm1d(3), nn.GELU(), nn.LayerNorm(6))
        self.memory = nn.LSTM(6, 4)

    def forward(self, x):
        return self.memory(self.features(x))[0]


def test_a_module_trains_as_on_the_cpu():
    torch.manual_seed(0)
    on_host, x = Network(), torch.randn(5, 2, 8)
    on_card = copy.deepcopy(on_host).to("npu")
    for model, batch in ((on_host, x), (on_card, x.npu())):
        optimizer = torch.optim.SGD(model.parameters(), lr=0.1, momentum=0.9)
        for _ in range(2):
            optimizer.zero_grad()
            model(batch).square().mean().backward()
            optimizer.step()
    assert all(type(parameter) is nn.Parameter and parameter.is_npu for parameter in on_card.parameters())
    torch.testing.assert_close(on_card.cpu().state_dict(), on_host.state_dict())


def test_autocast_lowers_products_and_keeps_softmax_wide():
    x = torch.ones(2, 2, device="npu", requires_grad=True)
    with torch.autocast("npu", torch.bfloat16):
        product = x @ x
        assert (product.dtype, product.softmax(0).dtype) == (torch.bfloat16, torch.float32)
    product.sum().backward()
    assert x.grad.tolist() == [[4, 4], [4, 4]]


@pytest.mark.parametrize("reentrant", [False, True])
def test_a_checkpoint_drops_the_same_elements_when_it_runs_again(reentrant):
    x = torch.ones(200, device="npu", requires_grad=True)
    y = checkpoint(nn.Dropout(0.5), x, use_reentrant=reentrant)
    y.sum().backward()
    assert torch.equal(x.grad, y)


def test_inference_mode_works():
    with torch.inference_mode():
        assert torch.ones(3, device="npu")[1:].mul_(2).tolist() == [2, 2]
