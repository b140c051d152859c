import copy
import math

import pytest
import torch
import torch_npu

from jumar import settings


def test_properties_describe_the_chosen_chip(monkeypatch):
    monkeypatch.delenv("JUMAR_CHIP", raising=False)
    monkeypatch.setattr(settings.choices, "script_chip", None)
    assert torch_npu.npu.get_device_properties().cube_core_num == 32
    monkeypatch.setenv("JUMAR_CHIP", "Ascend910B1")
    assert (torch.npu.get_device_name(0), torch.npu.get_device_properties("npu").vector_core_num) == ("Ascend910B1", 48)


def test_each_torchrun_process_gets_the_card_of_its_rank(monkeypatch):
    with pytest.raises(RuntimeError, match="npu:2"):
        torch.npu.set_device(2)
    monkeypatch.setenv("LOCAL_RANK", "2")
    torch.npu.set_device(2)
    assert torch.ones(1, device="npu:2").is_npu


def test_the_default_device_can_be_the_npu():
    with torch.device("npu"):
        tensor = torch.tensor([1.0, 2.0]) + torch.arange(2)
        assert tensor.is_npu
        assert tensor._jumar_host().is_cpu
    assert tensor.tolist() == [1, 3]


def test_streams_nest():
    outer, inner = torch.npu.Stream(), torch.npu.Stream()
    with torch.npu.stream(outer):
        with inner:
            assert torch_npu._C._npu_getCurrentRawStream(0) == inner.npu_stream != outer.npu_stream
        assert torch.npu.current_stream() is outer
    assert torch.npu.current_stream() is torch.npu.default_stream()


def test_events_give_no_host_time():
    start, end = torch.npu.Event(enable_timing=True), torch.npu.Event(enable_timing=True)
    start.record()
    with pytest.raises(RuntimeError, match="recorded"):
        start.elapsed_time(end)
    end.record()
    with pytest.warns(RuntimeWarning, match="jumar profile"):
        assert math.isnan(start.elapsed_time(end))


def test_the_device_has_a_random_state_of_its_own():
    def draws():
        torch.manual_seed(5)
        return torch.randn(4, device="npu").tolist(), torch.dropout(torch.ones(64, device="npu"), 0.5, True).tolist()

    assert draws() == draws()
    assert torch.equal(torch.randn(4), torch.randn(4, generator=torch.Generator().manual_seed(5)))


def test_generators_belong_to_a_device():
    generator = torch.Generator(device="npu").manual_seed(3)
    twin = copy.deepcopy(generator)
    assert generator.device.type == twin.device.type == "npu"
    assert isinstance(generator, torch.Generator)
    assert isinstance(torch.default_generator, torch.Generator)
    assert torch.equal(torch.rand(4, device="npu", generator=generator), torch.rand(4, device="npu", generator=twin))
    with pytest.raises(RuntimeError, match="found 'cpu'"):
        torch.rand(4, device="npu", generator=torch.Generator())


def test_a_data_loader_can_pin_its_batches():
    loader = torch.utils.data.DataLoader(torch.arange(4), batch_size=2, pin_memory=True)
    assert [batch.npu(non_blocking=True).tolist() for batch in loader] == [[0, 1], [2, 3]]


def test_what_is_missing_is_named():
    with pytest.raises(AttributeError, match=r"torch_npu\.npu_rms_norm is not part"):
        _ = torch_npu.npu_rms_norm
    with pytest.raises(AttributeError, match=r"torch\.npu\.NPUGraph is not part"):
        torch.npu.NPUGraph()
