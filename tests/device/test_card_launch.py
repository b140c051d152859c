"""What the ACL runtime is asked, against the stand-in in acl.c."""

import ctypes
import os
import subprocess
import sys
import threading
from contextlib import nullcontext
from types import SimpleNamespace

import numpy as np
import pytest

import asc
import asc.lib.runtime as rt
from asc.language.core.struct import Field, Struct
from asc.lib import host
from examples.add import add, add_kernel
from jumar.device import AclError, CardError

TILE = 8192


def vectors():
    x, y = np.random.default_rng(0).standard_normal((2, 2 * TILE), np.float32)
    return x, y, np.zeros_like(x)


def test_host_arrays_go_there_and_back(cann):
    cann.library.aclInit(None)  # as torch_npu would have
    cann.use()
    x, y, z = vectors()
    x.flags.writeable = False
    for _ in range(2):
        add(x, y, z)
    np.testing.assert_array_equal(z, x + y)
    assert [kind for kind, _ in cann.calls("aclrtMemcpy")] == list("11122" * 2)
    assert len(cann.calls("aclrtBinaryLoadFromData")) == len(cann.calls("aclrtSetDevice")) == 1
    assert cann.library.allocations_left() == 0


def test_arrays_that_overlap_on_the_host_overlap_on_the_card(cann):
    cann.use()
    memory = np.arange(2 * TILE, dtype=np.float32)
    expected = np.r_[memory[:TILE] + memory[TILE // 2 : -TILE // 2], memory[TILE:]]
    add(memory[:TILE], memory[TILE // 2 : -TILE // 2], memory[:TILE])
    np.testing.assert_array_equal(memory, expected)
    assert cann.calls("aclrtMalloc") == [[str(TILE * 6)]]


class Tiling(Struct):
    rows = Field(asc.int32)
    scale = Field(asc.float32)


def test_parameters_are_laid_out_as_a_c_struct_of_words(cann):
    @asc.jit
    def kernel(a, b, c, d, empty, e, tiling, f):
        pass

    cann.use()
    kernel[3](True, np.int64(-2), np.float16(1.5), 7, np.zeros(0), 0.25, Tiling(rows=1, scale=2.0), np.int8(-1))
    ((blocks, stream, block),) = cann.launches()
    names = ["a", "b", "c", "d", "empty", "e", "tiling", "f"]
    formats, offsets = ["i1", "i8", "f2", "i4", "u8", "f4", "u8", "i1"], [0, 8, 16, 20, 24, 32, 40, 48]
    (got,) = np.frombuffer(block, {"names": names, "formats": formats, "offsets": offsets, "itemsize": 56})
    assert (blocks, stream) == (3, 0)
    assert [got[name] for name in "abcdef"] == [1, -2, 1.5, 7, 0.25, -1]
    assert got["empty"] and got["tiling"]
    assert cann.calls("aclrtMemcpy") == [["1", "8"]]


def test_a_kernel_without_parameters(cann):
    @asc.jit
    def kernel():
        pass

    cann.use()
    kernel[1]()
    assert len(cann.launches()) == 1


def test_the_users_stream(cann):
    cann.use()
    x, y, z = vectors()
    stream = rt.create_stream()
    add_kernel[2, stream](x, y, z, 2, TILE)
    np.testing.assert_array_equal(z, x + y)
    assert cann.launches()[0][:2] == (2, 0x5700000001)
    rt.synchronize(stream, timeout=50)
    assert cann.calls("aclrtSynchronizeStreamWithTimeout")[-1] == [str(stream.value), "50"]
    rt.destroy_stream(stream)
    assert cann.calls("aclrtDestroyStream") == [[str(stream.value)]]
    with pytest.raises(TypeError, match="is not a stream"):
        add_kernel[2, "main"](x, y, z, 2, TILE)


class Device(SimpleNamespace):
    def __str__(self):
        return f"npu:{self.index}"


class NpuTensor:
    """As much of a torch_npu tensor as a launch reads. The stand-in's card shares the host's memory."""

    dtype, layout = "torch.float32", "torch.strided"

    def __init__(self, array, index=0):
        self.device = Device(type="npu", index=index)
        self.data_ptr, self.is_contiguous = lambda: array.ctypes.data, lambda: array.flags.c_contiguous
        self.is_conj = self.is_neg = lambda: False


def test_torch_npu_tensors_stay_where_they_are(cann, monkeypatch):
    npu = SimpleNamespace(is_initialized=lambda: True, current_stream=lambda: SimpleNamespace(npu_stream=11))
    monkeypatch.setitem(sys.modules, "torch", SimpleNamespace(Tensor=NpuTensor))
    monkeypatch.setitem(sys.modules, "torch_npu", SimpleNamespace(npu=npu))
    cann.use()
    x, y, z = vectors()
    tensors = [NpuTensor(array) for array in (x, y, z)]
    add_kernel[2](*tensors, 2, TILE)
    np.testing.assert_array_equal(z, x + y)
    assert rt.current_stream().value == 11 and cann.calls("aclrtMalloc") == []
    add_kernel[2, SimpleNamespace(npu_stream=12)](*tensors, 2, TILE)
    assert [stream for _, stream, _ in cann.launches()] == [11, 12]
    assert [stream for stream, _ in cann.calls("aclrtSynchronizeStreamWithTimeout")] == ["11", "11", "12"]
    with pytest.raises(ValueError, match="'y' is on npu:1, but the current device is 0"):
        add_kernel[2](x, NpuTensor(y, 1), z, 2, TILE)
    with pytest.raises(ValueError, match="'y' is not contiguous"):
        add_kernel[2](x, NpuTensor(y[::2]), z, 1, TILE)


@pytest.mark.parametrize(
    ("call", "nth", "code", "name"),
    [
        ("aclrtSetDevice", 1, 507033, "ACL_ERROR_RT_DEV_SETUP_ERROR"),
        ("aclrtBinaryLoadFromData", 1, 107000, "ACL_ERROR_RT_PARAM_INVALID"),
        ("aclrtBinaryGetFunction", 1, 507027, "ACL_ERROR_RT_KERNEL_LOOKUP"),
        ("aclrtMalloc", 3, 207001, "ACL_ERROR_RT_MEMORY_ALLOCATION"),
        ("aclrtMemcpy", 2, 507899, "ACL_ERROR_RT_DRV_INTERNAL_ERROR"),
        ("aclrtMemcpy", 4, 123456, "an ACL error"),
        ("aclrtLaunchKernelWithHostArgs", 1, 107003, "ACL_ERROR_RT_STREAM_CONTEXT"),
        ("aclrtSynchronizeStreamWithTimeout", 1, 507035, "ACL_ERROR_RT_VECTOR_CORE_EXCEPTION"),
    ],
)
def test_a_failure_is_named_and_leaves_nothing_behind(cann, call, nth, code, name):
    cann.use()
    cann.fail(call, code, nth)
    x, y, z = vectors()
    with pytest.raises(AclError, match=rf"{call} failed with {name} \({code}\)\nEE9999"):
        add(x, y, z)
    assert cann.library.allocations_left() == 0
    assert len(cann.calls("aclrtBinaryUnLoad")) == (call == "aclrtBinaryGetFunction")
    add(x, y, z)
    np.testing.assert_array_equal(z, x + y)


def test_a_failed_free_does_not_stop_the_others(cann):
    cann.use()
    cann.fail("aclrtFree", 207002)
    with pytest.raises(AclError, match="ACL_ERROR_RT_MEMORY_FREE"):
        add(*vectors())
    assert cann.library.allocations_left() == 1


def test_a_machine_with_cann_and_no_card(cann):
    cann.fail("aclrtGetDeviceCount", 207004)
    with pytest.raises(CardError, match=r"(?s)no card answers.*ACL_ERROR_RT_NO_DEVICE.*jumar run"):
        cann.use()


def test_devices_threads_and_reset(cann):
    cann.use(soc_version="Ascend910B1", device_id=1)
    assert (rt.device_count(), rt.current_device(), rt.current_platform()) == (2, 1, "Ascend910B3")
    assert host.get_ascendc_platform().get_soc_version() == "Ascend910B3"
    assert rt.device_info(rt.DeviceModuleType.RT_MODULE_TYPE_VECTOR_CORE, rt.DeviceInfoType.INFO_TYPE_CORE_NUM) == 40
    thread = threading.Thread(target=add, args=vectors())
    thread.start()
    thread.join()
    rt.set_device(0)
    add(*vectors())
    assert [device for device, _ in cann.calls("aclrtBinaryLoadFromData")] == ["1", "0"]
    cann.library.aclrtSetDevice(ctypes.c_int32(1))  # another library's reference
    rt.reset_device(1)
    assert cann.calls("aclrtBinaryUnLoad") == [["1"]]
    assert len(cann.calls("aclrtResetDevice")) == cann.calls("aclrtSetDevice").count(["1"]) - 1
    with pytest.raises(ValueError, match="from 0 to 1"):
        rt.set_device(2)


def test_launches_that_cannot_work_are_refused(cann):
    @asc.jit
    def meet():
        asc.sync_all()

    @asc.jit(hccl_groups=("group",))
    def talk(group: asc.ConstExpr[str]):
        pass

    cann.use()
    with pytest.raises(CardError, match=r"would hang in sync_all.* 41 blocks.* 40 at once"):
        meet[41]()
    with pytest.raises(CardError, match="hccl_groups"):
        talk[1]("world")
    meet[40]()
    assert "__schedmode__(1)" in meet.compile().source
    assert cann.calls("aclrtLaunchKernelWithHostArgs")[0][-1] == "batch"
    assert len(cann.launches()) == 1


@pytest.mark.parametrize("mode", [0, 1])
def test_only_a_flag_that_meets_every_block_is_scheduled_as_a_batch(cann, mode):
    @asc.jit
    def meet(mode: asc.ConstExpr):
        asc.cross_core_set_flag(3, mode, asc.PipeID.PIPE_MTE3)
        asc.cross_core_wait_flag(3, 0, asc.PipeID.PIPE_S)

    assert ('extern "C" __schedmode__(1) __global__' in meet.compile(mode).source) == (mode == 0)
    cann.use()
    with pytest.raises(CardError, match="would hang in a cross-core flag of mode 0") if mode == 0 else nullcontext():
        meet[41](mode)
    meet[40](mode)
    assert {call[-1] for call in cann.calls("aclrtLaunchKernelWithHostArgs")} == {"normal" if mode else "batch"}


def test_the_doctor_tells_a_right_card_from_a_wrong_one(cann):
    """The stand-in adds correctly, and computes nothing else."""
    script = "from jumar.cli import _comparison, main; _comparison.EXAMPLES = ('add', 'swiglu'); main()"
    variables = {**os.environ, "FAKE_ACL_SOC": "Ascend910B4"}
    done = subprocess.run([sys.executable, "-c", script, "doctor", "--card"], env=variables, capture_output=True)
    *_, card, right, wrong = done.stdout.decode().splitlines()
    assert done.returncode == 1
    assert "Ascend910B4, 2 of them" in card
    assert "add: card and simulator agree exactly on 6,291,456 values" in right
    assert "PROBLEM: swiglu: the card's result is wrong" in wrong
