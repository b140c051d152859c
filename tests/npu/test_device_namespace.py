import copy
import gc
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
    with pytest.raises(NotImplementedError, match=r"torch\.npu\.NPUGraph does not work.*cannot capture"):
        torch.npu.NPUGraph()


@pytest.mark.parametrize(
    "make",
    [
        lambda **pin: torch.zeros(3, **pin),
        lambda **pin: torch.empty(3, device="cpu", **pin).zero_(),
        lambda **pin: torch.tensor([0, 0, 0], **pin),
        lambda **pin: torch.zeros_like(torch.ones(3).npu(), device="cpu", **pin),
        lambda **pin: torch.ones(1).new_full((3,), 0, **pin),
    ],
)
def test_factories_give_pinned_memory(make):
    pinned = make(pin_memory=True)
    assert pinned[1:].is_pinned()
    assert pinned.pin_memory() is pinned
    assert pinned.to("npu", non_blocking=True).tolist() == [0, 0, 0]
    assert not make().is_pinned()
    assert make().pin_memory().is_pinned()


def test_only_host_memory_can_be_pinned():
    with pytest.raises(RuntimeError, match="only CPU tensors"):
        torch.zeros(1, device="npu", pin_memory=True)


@pytest.mark.parametrize(
    ("setter", "getter", "value"),
    [
        ("set_mm_bmm_format_nd", "get_mm_bmm_format_nd", False),
        ("set_sync_debug_mode", "get_sync_debug_mode", 2),
        ("use_compatible_impl", "are_compatible_impl_enabled", True),
        ("enable_flash_sdp", "flash_sdp_enabled", False),
        ("set_per_process_memory_fraction", "get_per_process_memory_fraction", 0.5),
        ("set_autocast_dtype", "get_autocast_dtype", torch.bfloat16),
    ],
)
def test_a_switch_is_read_back(setter, getter, value):
    write, read = getattr(torch.npu, setter), getattr(torch.npu, getter)
    before = read()
    write(value)
    assert read() == value != before
    write(before)


def test_precision_switches_start_as_on_the_card(monkeypatch):
    assert (torch.npu.matmul.allow_hf32, torch.npu.conv.allow_hf32) == (False, True)
    monkeypatch.setattr(torch.npu.matmul, "allow_hf32", True)
    assert torch.npu.matmul.allow_hf32
    torch.npu.set_option({"ALLOW_MATMUL_HF32": "disable"})
    assert not torch.npu.matmul.allow_hf32
    with pytest.raises(TypeError, match="True or False"):
        torch.npu.conv.allow_hf32 = "no"


def test_a_stream_has_core_limits_of_its_own():
    stream, card = torch.npu.Stream(), torch.npu.get_device_limit(0)
    torch.npu.set_stream_limit(stream, vector_num=4)
    assert torch.npu.get_stream_limit(stream) == {**card, "vector_core_num": 4}
    torch.npu.reset_stream_limit(stream)
    assert torch.npu.get_stream_limit(stream) == card
    with pytest.raises(ValueError, match="cube_core_num to 999"):
        torch.npu.set_stream_limit(stream, cube_num=999)


def test_memory_statistics_follow_an_allocation():
    gc.collect()
    torch.npu.reset_peak_memory_stats()
    torch.npu.reset_accumulated_memory_stats()
    before = torch.accelerator.memory_allocated()
    torch.npu.caching_allocator_delete(torch.npu.caching_allocator_alloc(4096))
    figures = torch.npu.memory_stats_as_nested_dict()["allocated_bytes"]["all"]
    assert figures == {"current": before, "peak": before + 4096, "allocated": 4096, "freed": 4096}
    assert torch.npu.memory_stats()["allocation.all.freed"] == 1


def test_tensor_types_make_convert_and_recognise():
    made = torch.npu.FloatTensor([1, 2])
    assert (made.is_npu, made.dtype, made.tolist()) == (True, torch.float32, [1, 2])
    assert isinstance(made.cpu().type(torch.npu.HalfTensor), torch.npu.HalfTensor)
    assert not isinstance(made.cpu(), torch.npu.FloatTensor)


def test_mixed_precision_under_the_vendors_names():
    from torch_npu.npu.amp import GradScaler, autocast

    weight = torch.ones(1, 1, device="npu", requires_grad=True)
    optimizer, scaler = torch.optim.SGD([weight], lr=0.25), GradScaler(init_scale=4.0)
    with autocast(), torch.npu.mstx.annotate("forward"):
        loss = weight @ weight
    scaler.scale(loss).backward()
    scaler.step(optimizer)
    scaler.update()
    assert (loss.dtype, weight.item()) == (torch.float16, 0.5)
