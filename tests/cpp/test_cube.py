"""The cube's basic API from C++, against NumPy."""

import runpy
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

import jumar

SOURCE = r"""
#include "kernel_operator.h"
using namespace AscendC;

static_assert(sizeof(MmadParams::m) == 2 && sizeof(LoadData2DParams::repeatTimes) == 1);
static_assert(sizeof(Nd2NzParams::srcDValue) == 2 && sizeof(FixpipeParamsV220::dstStride) == 4);
static_assert(LoadData2DParams().repeatTimes == 0 && LoadData3DParamsV2<half>().strideW == 1);
static_assert(MmadParams(16, 16, 16, 3, false, true).unitFlag == 3);
static_assert(InitConstValueParams<int16_t>(1, 7).initValue == 7);
static_assert(F322BF16 == 16 && QuantMode_t::DEQF16 == 11);

template <typename T> GlobalTensor<T> global(T* data) {
    GlobalTensor<T> tensor;
    tensor.SetGlobalBuffer(data);
    return tensor;
}
template <typename T> LocalTensor<T> at(TPosition position, uint32_t address = 0) { return {position, address, 256}; }

// A is a 4 x 4 image of 16 channels, and every element of B is 2.
LocalTensor<float> product(half* image) {
    DataCopy(at<half>(TPosition::A1), global(image), 256);
    Fill(at<half>(TPosition::B2), InitConstValueParams<half>(1, 1, 0, 2));
    PipeBarrier<PIPE_ALL>();
    const uint8_t pads[4] = {};
    Load3DSetFMatrixCal(4, 4, pads);
    LoadData3DParamsV2<half> window;
    window.channelSize = window.kExtension = window.mExtension = 16;
    static constexpr IsResetLoad3dConfig KEEP_THE_MAP = {false, true};
    LoadData<half, KEEP_THE_MAP>(at<half>(TPosition::A2), at<half>(TPosition::A1), window);
    PipeBarrier<PIPE_ALL>();
    SetHF32Mode(HF32Mode::DISABLE);
    Mmad(at<float>(TPosition::CO1), at<half>(TPosition::A2), at<half>(TPosition::B2), {16, 16, 16, 0, false, true});
    PipeBarrier<PIPE_ALL>();
    return at<float>(TPosition::CO1);
}

__global__ __cube__ void converted(half* image, bfloat16_t* out, int mode, uint32_t columns) {
    FixpipeParamsV220 params(16, 16, 16, 16, false);
    params.nSize = columns;
    params.quantPre = static_cast<QuantMode_t>(mode);
    Fixpipe<bfloat16_t, float, CFG_NZ>(global(out), product(image), params);
}

__global__ __cube__ void scaled(half* image, uint64_t* scales, int8_t* out) {
    const LocalTensor<uint64_t> staged(TPosition::C1, 1024, 16), table(TPosition::C2PIPE2GM, 0, 16);
    DataCopy(staged, global(scales), 16);
    const auto sums = product(image);
    DataCopy(table, staged, {1, 1, 0, 0});
    PipeBarrier<PIPE_ALL>();
    SetFixPipeConfig<uint64_t, false>(table, false);
    SetFixpipeNz2ndFlag(1, 0, 0);
    DataCopy(global(out), sums, DataCopyCO12DstParams(16, 16, 16, 16, VQF322B8_PRE, 0, false, true));
    Fixpipe(global(out + 256), sums, {16, 16, 16, 16, false, VQF322B8_PRE, 0, 1, 0, 0, 0});
}

__global__ __cube__ void picture(uint8_t* pixels, half* out, bool is_raw) {
    AippParams<half> config;
    config.swapParams.isSwapRB = true;
    config.dtcParams.dtcMeanCh1 = 5;
    config.dtcParams.dtcVarCh2 = 0.5;
    config.cPaddingParams = {1, 9};
    SetAippFunctions(global(pixels), AippInputFormat::RGB888_U8, config);
    if (is_raw) load_image_to_cbuf((__cbuf__ half*)0, 7, 7, 0, 0, 7, 0, 0, 0, 0, 0);
    else LoadImageToLocal(at<half>(TPosition::A1), {8, 8, 0, 0, 8, 0, 0, 0, 0});
    PipeBarrier<PIPE_ALL>();
    DataCopy(global(out), at<half>(TPosition::A1), 256);
}

__global__ __cube__ void careless(int32_t* out, int32_t zero) {
    int32_t ids[2];
    SetFlag<HardEvent::MTE1_M>(ids[zero]);
    WaitFlag<HardEvent::MTE1_M>(ids[zero]);
    SetFixPipeConfig(at<float>(TPosition::CO1), true);
    const int32_t share = 5 / zero;
    *out = zero ? share : 7;
}

// Only where it stands tells that this copy is for a vector core.
__global__ __aicore__ void helped(half* image, half* copy, float* out, int32_t which) {
    if ASCEND_IS_AIV {
        const LocalTensor<half> tiles[] = {at<half>(TPosition::VECIN), at<half>(TPosition::VECOUT, 512)};
        DataCopy(tiles[which], global(image), 256);
        PipeBarrier<PIPE_ALL>();
        DataCopy(global(copy), tiles[which], 256);
        CrossCoreSetFlag<2, PIPE_MTE3>(0);
    } else {
        CrossCoreWaitFlag(0);
        Fixpipe(global(out), product(copy), {16, 16, 16, 16, false});
    }
}
"""
IMAGE = np.random.default_rng(0).integers(-1, 2, (16, 16)).astype(np.float16)
PRODUCT = IMAGE @ np.full((16, 16), 2.0)


@pytest.fixture(scope="module")
def kernels(compile_cpp):
    return compile_cpp(SOURCE)


def test_a_quantisation_mode_has_the_compilers_number(kernels):
    out = np.zeros((16, 16), ml_dtypes.bfloat16)
    kernels.converted[1](IMAGE, out, 16, 16)
    np.testing.assert_array_equal(out.astype(float), PRODUCT)
    with pytest.raises(jumar.KernelError, match=r"quant_?[pP]re must be"):
        kernels.converted[1](IMAGE, out, 2, 16)


def test_check_names_a_size_that_its_member_cuts(kernels):
    with jumar.check() as report:
        kernels.converted[1](IMAGE, np.zeros((16, 16), ml_dtypes.bfloat16), 16, 65536 + 16)
    assert any("nSize" in finding.message and "65552" in finding.message for finding in report.findings)


def test_a_copy_takes_its_scales_from_the_fixpipes_table(kernels):
    factors, out = np.arange(16, dtype=np.float32) % 4, np.zeros((2, 16, 16), np.int8)
    kernels.scaled[1](IMAGE, factors.view(np.uint32).astype(np.uint64) | 1 << 46, out)
    np.testing.assert_array_equal(out, [PRODUCT * factors] * 2)


@pytest.mark.parametrize("is_raw", [False, True])
def test_aipp_takes_its_nested_structs(kernels, is_raw):
    pixels, out = np.arange(192, dtype=np.uint8).reshape(64, 3), np.zeros((64, 4), np.float16)
    kernels.picture[1](pixels, out, is_raw)
    np.testing.assert_array_equal(out[:, :3], (pixels[:, ::-1].astype(float) - [0, 5, 0]) * [1, 1, 0.5])
    assert (out[:, 3] == 9).all()


def test_the_example_matches_numpy(capsys):
    runpy.run_path(str(Path(__file__).parents[2] / "examples" / "cpp_matmul.py"), run_name="__main__")
    assert "matches" in capsys.readouterr().out


def test_what_a_card_lets_pass_does_not_stop_a_run(kernels):
    out = np.zeros(1, np.int32)
    with jumar.check() as report:
        kernels.careless[1](out, 0)
    assert out[0] == 7
    assert {finding.kind for finding in report.findings} == {"invalid-argument", "uninitialized"}


def test_copies_alone_start_the_vector_cores(kernels):
    out = np.zeros((16, 16), np.float32)
    kernels.helped[1](IMAGE, np.zeros_like(IMAGE), out, 1)
    np.testing.assert_array_equal(out, PRODUCT)
