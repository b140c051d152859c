"""Arguments, specialisation, options and the platform."""

import types
from dataclasses import asdict, dataclass
from unittest.mock import patch

import ml_dtypes
import numpy as np
import pytest

import asc
import asc.lib.runtime as rt
import jumar
from asc.runtime.config import Backend, KernelType, Platform, set_platform
from asc.runtime.jit import MockTensor, MockValue
from jumar import settings
from tests.frontend.programs import define


@asc.jit
def store(y, value):
    out = asc.GlobalTensor()
    out.set_global_buffer(y)
    out.set_value(0, value)


@asc.jit
def store_constant(y, value: asc.ConstExpr):
    store(y, value)


def stored(kernel, *args, dtype=np.float64):
    out = np.zeros(1, dtype)
    kernel[1](out, *args)
    return out[0]


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (True, 1),
        (-(2**31), -(2**31)),
        (0.1, np.float32(0.1)),
        (np.float64(0.1), 0.1),
        (np.uint64(2**63), 2.0**63),
        (np.float16(0.1), np.float16(0.1)),
        (ml_dtypes.bfloat16(1.5), 1.5),
    ],
)
def test_scalar_arguments(value, expected):
    assert stored(store, value) == float(expected)


def test_bfloat16_arrays():
    assert stored(store, 1.0 + 3 / 256, dtype=ml_dtypes.bfloat16) == ml_dtypes.bfloat16(1.0 + 3 / 256)
    assert asc.bfloat16.sizeof() == 2


def read_only():
    array = np.zeros(4)
    array.flags.writeable = False
    return array


@pytest.mark.parametrize(
    ("args", "error", "says"),
    [
        ((np.zeros(4), 2**31), OverflowError, "'value' is 2147483648"),
        ((np.zeros(4), 1e39), OverflowError, "'value'"),
        ((np.zeros(4), "1"), TypeError, "not supported: str. 'value'"),
        (([0.0], 1), TypeError, "not supported: list. 'y'"),
        ((np.zeros(4)[::2], 1), ValueError, "'y' is not contiguous"),
        ((np.zeros(4, ">f4"), 1), TypeError, "'y' has dtype >f4"),
        ((np.zeros(4, complex), 1), TypeError, "'y' has dtype complex128"),
        ((np.zeros(4), ml_dtypes.float8_e5m2(1)), TypeError, "'value'"),
        ((read_only(), 1), jumar.KernelError, "'y'.* read-only"),
        ((np.zeros(4),), TypeError, "missing a required argument: 'value'"),
        ((MockTensor(asc.half), MockValue(asc.half)), TypeError, "'y' is a mock"),
    ],
)
def test_a_bad_argument_is_refused_by_name(args, error, says):
    with pytest.raises(error, match=says):
        store[1](*args)
    assert stored(store, 3) == 3


@pytest.mark.parametrize("launch", [0, -1, 65536, 1.0, "8", (1, None, None)])
def test_a_bad_block_count_is_refused(launch):
    with pytest.raises((TypeError, ValueError), match=r"65535|store\[cores\]"):
        store[launch]


def test_a_kernel_is_not_called_like_a_function():
    with pytest.raises(TypeError, match=r"store\[cores\]"):
        store(np.zeros(1), 1)


def test_a_kernel_is_compiled_once_for_each_signature():
    y = np.zeros(1)
    assert store.compile(y, 1) is store.compile(value=2, y=y)
    assert store.compile(y, 1) is not store.compile(y, 1.0)
    assert store.compile(y, 1) is not store.compile(y, 1, always_compile=True)
    assert len({store_constant.compile(y, value) for value in (1, True, 1.0, 0.0, -0.0, np.int8(1))}) == 5


def test_a_change_outside_the_kernel_is_noticed():
    @dataclass
    class Config:
        size: int

    module, config = types.ModuleType("user_settings"), Config(1000)
    module.size = 10000
    source = """
def plain():
    return THROUGH_PLAIN
@asc.jit
def helper():
    return 0
@asc.jit
def kernel(y):
    store(y, GLOBAL + TABLE[0] + plain() + config.size + module.size + helper())
"""
    names = define(source, asc=asc, store=store, GLOBAL=1, TABLE=[10], THROUGH_PLAIN=100, config=config, module=module)
    changes = [
        (lambda: None, 11111),
        (lambda: names.update(GLOBAL=2), 11112),
        (lambda: names["TABLE"].insert(0, 20), 11122),
        (lambda: names.update(THROUGH_PLAIN=200), 11222),
        (lambda: setattr(config, "size", 2000), 12222),
        (lambda: setattr(module, "size", 20000), 22222),
        (lambda: names.update(define("@asc.jit\ndef helper():\n    return 5\n", asc=asc)), 22227),
    ]
    for change, expected in changes:
        change()
        assert stored(names["kernel"]) == expected
        assert names["kernel"].compile(np.zeros(1)) is names["kernel"].compile(np.zeros(1))


@pytest.mark.parametrize(
    "read",
    ["getattr(config, 'size')", "getattr(module, 'size')", "asdict(config)['size']", "helper()", "plain()"],
)
def test_a_change_that_is_read_indirectly_is_noticed(read):
    @dataclass
    class Config:
        size: int = 0

    source = f"""
def plain(given=config):
    return given.size
@asc.jit
def helper(given=config):
    return given.size
@asc.jit
def kernel(y):
    store(y, {read})
"""
    config, module = Config(), types.ModuleType("user_settings")
    kernel = define(source, asc=asc, store=store, asdict=asdict, config=config, module=module)["kernel"]
    for size in (1, 2):
        config.size = module.size = size
        assert stored(kernel) == size


@pytest.mark.parametrize("annotation", ["Constant[int]", "Constant", "Size", "'asc.ConstExpr[int]'"])
def test_a_postponed_annotation_makes_a_constant_under_any_name(annotation):
    source = f"""from __future__ import annotations
@asc.jit
def kernel(y, n: {annotation}):
    store(y, n // 2)
"""
    names = define(source, asc=asc, store=store, Constant=asc.ConstExpr, Size=asc.ConstExpr[int])
    assert stored(names["kernel"], -7) == -7 // 2


def test_a_change_of_a_closure_or_inside_a_constant_is_noticed():
    @asc.jit
    def kernel(y, sizes: asc.ConstExpr):
        store(y, sizes["tile"] * factor)

    factor, sizes = 2, {"tile": 3}
    assert stored(kernel, sizes) == 6
    factor = 5
    assert stored(kernel, sizes) == 15
    sizes["tile"] = 4
    assert stored(kernel, sizes) == 20


def test_options():
    with pytest.raises(TypeError, match="no option 'autosync'"):
        asc.jit(autosync=False)(store.fn)
    kernel = asc.jit(kernel_type=KernelType.MIX_AIC_1_1, auto_sync=False)(store.fn).compile(np.zeros(1), 1).kernel
    assert (kernel.kernel_type, kernel.auto_sync) == (KernelType.MIX_AIC_1_1, False)


@pytest.mark.parametrize("off", [None, 0])
def test_any_false_value_turns_auto_sync_off(off):
    assert store.compile(np.zeros(1), 1, auto_sync=off).kernel.auto_sync is False


@pytest.mark.parametrize(
    ("options", "says"), [({"hccl_groups": ("value",)}, "not a ConstExpr.str."), ({"opt_level": 4}, "from 0 to 3")]
)
def test_the_options_of_a_launch_are_checked_too(options, says):
    with pytest.raises((TypeError, ValueError), match=says) as caught:
        store[1](np.zeros(1), 1, **options)
    assert len(caught.traceback) == 2


@pytest.mark.parametrize("use", [rt.use_model, rt.use_npu])
def test_a_library_prefix_is_refused(use):
    with pytest.raises(NotImplementedError, match="custom_lib_prefix"):
        use("/opt/runtime")
    assert rt.is_model()


def test_the_chip_only_refuses_at_the_launch():
    @asc.jit
    def kernel():
        tensor = asc.LocalTensor(asc.float32, asc.TPosition.A1, 0, 64)
        asc.add(tensor, tensor, tensor, 64)

    with patch("asc.runtime.launcher.Launcher.run") as run:
        kernel[1]()
    assert run.call_count == 1
    with pytest.raises(jumar.KernelError, match="must be at VECIN"):
        kernel[1]()


@pytest.fixture
def platform(monkeypatch):
    monkeypatch.setattr(settings.choices, "always_simulate", False)
    yield
    set_platform(Backend.Model)


def test_the_platform_picks_the_chip(platform):
    @asc.jit
    def kernel(y):
        store(y, asc.property(asc.TOTAL_L0C_SIZE))

    for chip, kilobytes in ((Platform.Ascend950PR, 256), ("Ascend910B4-1", 128)):
        set_platform("Model", chip)
        assert stored(kernel) == kilobytes * 1024
    assert rt.get_soc_version() is Platform.Ascend910B4_1
    with pytest.raises(ValueError, match="the chips are"):
        set_platform(Backend.Model, "Ascend1")


def test_the_npu_back_end_is_never_simulated_silently(platform):
    with pytest.raises(RuntimeError, match="jumar run"):
        set_platform(Backend.NPU)
        stored(store, 1)
