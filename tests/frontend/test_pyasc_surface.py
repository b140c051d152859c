"""Spellings and overloads that pyasc's pages show."""

import importlib

import numpy as np
import pytest

import asc
import jumar
from asc.codegen.errors import CodegenError
from asc.lib import host, runtime
from tests.frontend.support import bound, put, results

VECIN = asc.TPosition.VECIN


@pytest.mark.parametrize(
    ("module", "name", "package"),
    [
        ("language.adv.tiling", "TCubeTiling", asc.adv),
        ("language.adv.matmul", "get_mdl_config", asc.adv),
        ("language.adv.types", "QuantConfig", asc.adv),
        ("language.basic.common", "set_vector_mask", asc),
        ("language.basic.data_copy", "copy", asc),
        ("language.core.tensor", "LocalTensorAuto", asc),
        ("language.core.utils", "ceildiv", asc),
        ("language.core.properties", "TOTAL_L1_SIZE", asc),
        ("language.core.memory_allocator", "LocalMemAllocator", asc),
        ("lib.host.wrappers", "MatmulApiTiling", host),
        ("lib.runtime.interface", "current_stream", runtime),
        ("lib.runtime.support", "DeviceInfoType", runtime),
    ],
)
def test_names_are_also_where_pyasc_defines_them(module, name, package):
    found = importlib.import_module(f"asc.{module}")
    assert getattr(found, name) is getattr(package, name)
    assert not hasattr(found, "no_such_name")


def test_dtypes_answer_on_the_host():
    questions = ("is_float", "is_int", "is_signed", "is_unsigned", "is_numeric", "is_void")
    answers = {
        dtype: [name for name in questions if getattr(dtype, name)()] for dtype in (asc.half, asc.int8, asc.void)
    }
    assert answers == {
        asc.half: ["is_float", "is_numeric"],
        asc.int8: ["is_int", "is_signed", "is_numeric"],
        asc.void: ["is_void"],
    }


def test_both_constructors_of_mmad_params():
    @asc.jit
    def kernel(y):
        short, long = asc.MmadParams(1, 2, 3, 2, True, False), asc.MmadParams(1, 2, 3, True, 0, False, False, False)
        put(y, short.unit_flag, short.cmatrix_source, short.cmatrix_init_val, short.is_bias, long.is_bias)

    assert results(kernel, 5) == [2, 1, 0, 0, 1]


def test_a_local_tensor_takes_an_address_alone():
    @asc.jit
    def kernel(y):
        put(y, *(asc.LocalTensor(asc.half, address).get_phy_addr() for address in (0, 2, 64)))

    assert results(kernel, 3) == [0, 2, 64]


def test_get_arch_version_writes_its_argument():
    @asc.jit
    def kernel(y, times):
        version = 0
        for _ in range(times):
            asc.get_arch_version(version)
        put(y, version)

    assert results(kernel, 1, 1) + results(kernel, 1, 0) == [0x220, 0]


def test_a_parameter_struct_may_be_called_params():
    @asc.jit(insert_sync=True)
    def kernel(y, x):
        floats, whole = asc.LocalTensorAuto(asc.float32, 8), asc.LocalTensorAuto(asc.int32, 8)
        asc.data_copy(floats, bound(x), params=asc.DataCopyParams(1, 1, 0, 0))
        asc.cast(whole, floats, asc.RoundMode.CAST_CEIL, mask=8, repeat_times=1, params=asc.UnaryRepeatParams())
        asc.data_copy(bound(y), whole, 8)

    assert results(kernel, 8, np.arange(8, dtype=np.float32) / 2, dtype=np.int32) == [0, 1, 1, 2, 2, 3, 3, 4]


@asc.jit
def filled(y, value: asc.ConstExpr):
    tensor = asc.LocalTensor(y.dtype, VECIN, 0, 16)
    asc.duplicate(tensor, value, 16)
    put(y, tensor.get_value(0))


@pytest.mark.parametrize("value", [1 << 16, -(1 << 15) - 1, 1.5, float("nan"), float("inf")])
def test_a_constant_that_the_tensor_cannot_hold_is_refused(value):
    with pytest.raises(jumar.KernelError, match=f"is {value}, which int16 cannot hold"):
        results(filled, 1, value, dtype=np.int16)


@pytest.mark.parametrize(("value", "expected"), [(0xFFFF, -1), (-32768, -32768), (3.0, 3)])
def test_a_constant_may_be_any_spelling_of_the_bits(value, expected):
    assert results(filled, 1, value, dtype=np.int16) == [expected]


def test_a_fraction_is_refused_as_a_stride():
    @asc.jit
    def kernel(y):
        asc.DataCopyParams(1, 100 / 32)

    with pytest.raises(CodegenError, match=r"'block_len' must be an integer, not 3\.125"):
        results(kernel, 1)


def test_a_chip_that_is_only_named_says_so(use_chip):
    use_chip("Ascend310B")
    with pytest.raises(jumar.KernelError, match="kernels for Ascend310B cannot be run or emitted"):
        results(filled, 1, 1, dtype=np.int16)


@pytest.mark.parametrize("dtype", [np.uint8, np.int64])
def test_the_950_copies_any_width_by_count(use_chip, dtype):
    @asc.jit(insert_sync=True)
    def kernel(y, x, masked: asc.ConstExpr):
        dst, src = asc.LocalTensorAuto(x.dtype, 320), asc.LocalTensorAuto(x.dtype, 320)
        asc.data_copy(src, bound(x), 320)
        asc.data_copy(dst, bound(y), 320)
        if masked:
            asc.copy(dst, src, 8, 1, asc.CopyRepeatParams(1, 1, 8, 8))
        asc.copy(dst, src, 301)
        asc.data_copy(bound(y), dst, 320)

    use_chip("Ascend950PR")
    x = np.arange(1, 321).astype(dtype)
    assert results(kernel, 320, x, False, dtype=dtype) == [*x[:301], *[0] * 19]
    with pytest.raises(jumar.KernelError, match=f"copy does not take {x.dtype} on Ascend950PR"):
        results(kernel, 320, x, True, dtype=dtype)


@pytest.mark.parametrize(("nbytes", "errors"), [(512, 0), (480, 1)])
def test_bilinear_interpolation_needs_room_in_its_scratch(nbytes, errors):
    @asc.jit
    def kernel(y, nbytes):
        values, offsets = asc.LocalTensor(asc.half, VECIN, 0, 256), asc.LocalTensor(asc.uint32, VECIN, 512, 8)
        asc.duplicate(values, 1, 256)
        asc.duplicate(offsets.reinterpret_cast(asc.int32), 0, 8)
        scratch = asc.LocalTensor(asc.uint8, VECIN, 1024, nbytes)
        asc.bilinear_interpolation(values[128:], values, offsets, values, 128, 1, True, 1, 128, 1, scratch)

    with jumar.check() as report:
        results(kernel, 1, nbytes)
    assert ["shared_tmp_buffer" in finding.message for finding in report.errors] == [True] * errors


def test_a_tiling_takes_set_bias():
    tiling, planner = asc.adv.TCubeTiling(), host.MatmulApiTiling(host.get_ascendc_platform())
    planner.set_shape(32, 32, 32)
    planner.set_bias(True)
    assert (planner.get_tiling(tiling), tiling.is_bias) == (0, 1)


def test_a_static_tiling_takes_its_l1_size_first_or_last():
    config, types = asc.adv.get_normal_config(), [asc.adv.MatmulType(asc.TPosition.GM, asc.CubeFormat.ND, asc.half)] * 4
    first, last = (
        asc.adv.get_matmul_api_tiling(config, 4096, *types),
        asc.adv.get_matmul_api_tiling(config, *types, 4096),
    )
    assert first == last
    assert first.definitions[-1].endswith(", 4096);")


def test_a_slice_keeps_the_shape():
    @asc.jit
    def kernel(y):
        put(y, *asc.LocalTensorAuto(asc.half, (2, 16))[16:].shape)

    assert results(kernel, 2) == [2, 16]


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda pipe, buf, y: pipe.init_buffer(buf, 1, 64), "init_buffer takes no num for it"),
        (lambda pipe, buf, y: pipe.init_buf_pool(buf, 64), "'buf_pool' must be a TBufPool, not a TBuf"),
        (lambda pipe, buf, y: buf.get_with_offset(8, 4, y.dtype), "buf_offset is 4 bytes"),
        (lambda pipe, buf, y: buf.get(asc.void), "'dtype' must be a dtype such as asc.float32, not void"),
        (lambda pipe, buf, y: buf.get(y.dtype).set_user_tag(1 << 40), "tag is 1099511627776"),
        (lambda pipe, buf, y: asc.data_copy(buf.get(y.dtype), y, [], []), "a list is empty"),
        (lambda pipe, buf, y: buf.get(asc.float8_e5m2).set_value(0, 1.0), "float8_e5m2 can only be moved"),
        (lambda pipe, buf, y: y.set_value(0, buf.get(asc.float8_e5m2)(0)), "float8_e5m2 can only be moved"),
        (lambda pipe, buf, y: asc.printf("%f", buf.get(asc.float8_e5m2)(0)), "cannot show a float8_e5m2"),
        (lambda pipe, buf, y: asc.LoadData3DParamsV2([1, 1]), "pad_list has 2 items"),
        (lambda pipe, buf, y: asc.AippParams(asc.half, asc.AippSwapParams()), "must be an AippPaddingParams"),
    ],
)
def test_a_wrong_call_says_what_is_wrong(mistake, message):
    @asc.jit
    def kernel(y):
        pipe, buf = asc.TPipe(), asc.TBuf(VECIN)
        pipe.init_buffer(buf, 64)
        mistake(pipe, buf, bound(y))

    with pytest.raises((jumar.KernelError, CodegenError), match=message):
        results(kernel, 8)
