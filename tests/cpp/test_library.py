"""Matmul, Hccl and the vector library from C++, against NumPy."""

import runpy
from pathlib import Path

import numpy as np
import pytest

import asc
import jumar
from asc.language.core.struct import Struct, StructField
from asc.lib import host
from jumar.cpp.matmul_spec import TILING_MEMBERS
from jumar.library.matmul import factories
from jumar.library.tiling import scratch, structs

M, N, K = 96, 80, 144
SOURCE = r"""
#include "kernel_operator.h"
#include "lib/matmul_intf.h"
using namespace AscendC;

template <typename T> GlobalTensor<T> global(GM_ADDR address) {
    GlobalTensor<T> tensor;
    tensor.SetGlobalBuffer((__gm__ T*)address);
    return tensor;
}
using Half = MatmulType<TPosition::GM, CubeFormat::ND, half>;
using Float = MatmulType<TPosition::GM, CubeFormat::ND, float>;

template <typename Product> void multiply(Product& product, GM_ADDR a, GM_ADDR b, GlobalTensor<float> c, int atomic) {
    product.SetTensorA(global<half>(a));
    product.SetTensorB(global<half>(b));
    product.IterateAll(c, atomic);
    product.End();
}

__global__ __aicore__ void served(GM_ADDR a, GM_ADDR b, GM_ADDR c, GM_ADDR workspace, TCubeTiling tiling) {
    TPipe pipe;
    matmul::Matmul<Half, Half, Float> first;
    Matmul<Half, Half, Float, Float, CFG_MDL> second;
    REGIST_MATMUL_OBJ(&pipe, workspace, first, &tiling, second);
    second.Init(&tiling);
    if (GetBlockIdx() == 1) {
        multiply(first, a, b, global<float>(c), 0);
        multiply(second, a, b, global<float>(c), 1);
    }
}

constexpr auto SHAPED = GetMMConfig<MatmulConfigMode::CONFIG_MDL>(MatmulShapeParams{96, 80, 144, 32, 48, 64});
constexpr auto CONSTANT = GetMatmulApiTiling<Half, Half, Float, Float>(SHAPED);

__global__ __aicore__ void own(GM_ADDR a, GM_ADDR b, GM_ADDR c, __gm__ int32_t* fields) {
    TPipe pipe;
    MatmulImpl<Half, Half, Float, Float, CONSTANT> product;
    product.SetSubBlockIdx(0);
    product.Init(nullptr, &pipe);
    multiply(product, a, b, global<float>(c), 0);
    for (int i = 0; i < offsetof(MatmulApiStaticTiling, cfg) / 4; ++i) fields[i] = ((const int32_t*)&CONSTANT)[i];
}

__global__ __aicore__ void untiled(GM_ADDR a) {
    MatmulImpl<Half, Half, Float> product;
    product.SetTensorA(global<half>(a));
}

__global__ __vector__ void rows(GM_ADDR x, GM_ADDR y) {
    TPipe pipe;
    TBuf<> memory;
    pipe.InitBuffer(memory, 4096);
    LocalTensor<float> in = memory.Get<float>(), sums = in[256], out = in[512];
    DataCopy(in, global<float>(x), 256);
    PipeBarrier<PIPE_ALL>();
    const uint32_t matrix[] = {8, 32}, column[] = {8, 1}, line[] = {256}, one[] = {1};
    Sigmoid(in, in, 256);
    Sum(sums, in, SumParams{8, 32, 32});
    BroadCast<float, 2, 1>(out, sums, matrix, column);
    ReduceMax<float, Pattern::Reduce::RA>(sums, out, matrix, true);
    Broadcast<float, 1, 0>(out[256], sums, line, one);
    PipeBarrier<PIPE_ALL>();
    DataCopy(global<float>(y), out, 512);
}

__global__ __vector__ void flash_tiling(__gm__ uint32_t* fields, SoftMaxShapeInfo shape, uint32_t size, uint32_t room) {
    static_assert(SoftMaxFlashV2TilingFunc({16, 64, 16, 64}, 4, 4, 1 << 16).splitM == 16);
    const SoftMaxTiling tiling = SoftMaxFlashV2TilingFunc(shape, size, 4, room, true);
    for (int i = 0; i < 16; ++i) fields[i] = ((const uint32_t*)&tiling)[i];
}

struct Exchange { Mc2InitTiling init; uint64_t unrelated; Mc2CcTiling block; };

__global__ __mix__(0, 1) void exchange(GM_ADDR x, GM_ADDR y, Exchange tiling) {
    Hccl<HCCL_SERVER_TYPE_AICPU> hccl;
    hccl.Init(GetHcclContext<HCCL_GROUP_ID_0>(), &tiling.init);
    hccl.SetCcTiling(&tiling.block);
    const auto* context = (__gm__ HcclCombineOpParam*)GetHcclContext<0>();
    uint64_t counts[] = {8, 8}, sent[] = {8, 0}, received[] = {0, 8};
    const auto type = HcclDataType::HCCL_DATA_TYPE_INT32;
    if (context->rankNum == 2 && context->rankId == hccl.GetRankId()) {
        hccl.Wait(hccl.AlltoAllV<true>(x, counts, sent, type, y, counts, received, type));
    }
    hccl.Finalize();
}
"""


@pytest.fixture(scope="module")
def module(compile_cpp):
    return compile_cpp(SOURCE, chip="Ascend910_9391")


def matrices():
    rng = np.random.default_rng(0)
    a, b = (rng.integers(-4, 5, shape).astype(np.float16) for shape in ((M, K), (K, N)))
    return a, b, np.zeros((M, N), np.float32), a.astype(np.float32) @ b


def test_two_matmuls_are_served_in_a_kernel_whose_type_is_inferred(module):
    a, b, c, product = matrices()
    tiler, tiling = host.MatmulApiTiling(host.get_ascendc_platform()), asc.adv.TCubeTiling()
    tiler.set_a_type(host.TPosition.GM, host.CubeFormat.ND, host.DataType.DT_FLOAT16)
    tiler.set_b_type(host.TPosition.GM, host.CubeFormat.ND, host.DataType.DT_FLOAT16)
    tiler.set_c_type(host.TPosition.GM, host.CubeFormat.ND, host.DataType.DT_FLOAT)
    tiler.set_shape(M, N, K)
    tiler.set_org_shape(M, N, K)
    assert tiler.get_tiling(tiling) == 0
    module.served[1](a, b, c, np.zeros(16 << 20, np.uint8), tiling)
    np.testing.assert_array_equal(c, 2 * product)


def test_a_constant_tiling_is_the_one_that_python_works_out(module):
    a, b, c, product = matrices()
    fields = np.zeros(len(TILING_MEMBERS), np.int32)
    module.own[1](a, b, c, fields)
    np.testing.assert_array_equal(c, product)
    config = factories.get_mm_config(asc.MatmulConfigMode.CONFIG_MDL, asc.adv.MatmulShapeParams(M, N, K, 32, 48, 64))
    half = asc.adv.MatmulType(asc.TPosition.GM, asc.CubeFormat.ND, asc.float16)
    expected = factories.get_matmul_api_tiling(config, (half,) * 4)
    assert fields.tolist() == [getattr(expected, name) for name in TILING_MEMBERS]


def test_a_matmul_without_a_tiling_is_a_fault(module):
    with pytest.raises(jumar.KernelError, match="no tiling yet"):
        module.untiled[1](matrices()[0])


def test_copy_callbacks_are_refused_by_name(compile_cpp):
    source = """#include "lib/matmul_intf.h"
    using T = AscendC::MatmulType<AscendC::TPosition::GM, CubeFormat::ND, half>;
    void copy();
    __global__ void k() { AscendC::Matmul<T, T, T, T, CFG_NORM, AscendC::MatmulCallBackFunc<nullptr, copy>> product; }
    """
    with pytest.raises(jumar.CompileError, match="does not simulate a Matmul's copy callbacks"):
        compile_cpp(source)


def test_the_vector_library(module):
    x, y = np.random.default_rng(1).standard_normal((8, 32), np.float32), np.zeros((2, 8, 32), np.float32)
    module.rows[1](x, y)
    sums = (1 / (1 + np.exp(-x))).sum(1, keepdims=True)
    np.testing.assert_allclose(y, [np.tile(sums, 32), np.full((8, 32), sums.max())], rtol=1e-6)


@pytest.mark.parametrize(("size", "room"), [(2, 20_000), (4, 1000), (4, 1 << 16)])
def test_a_kernel_makes_the_flash_tiling_that_the_host_does(module, size, room):
    fields = np.zeros(16, np.uint32)
    module.flash_tiling[1](fields, {"srcM": 50, "srcK": 128}, size, room)
    expected = scratch.softmax_flash_v2_tiling_func((50, 128), size, 4, room, True)
    assert fields.tolist() == [expected[member.name] for member in structs.SOFTMAX_TILING.fields]


class Exchange(Struct):
    init = StructField(asc.adv.Mc2InitTiling)
    unrelated = asc.language.core.struct.Field(dtype=asc.uint64)
    block = StructField(asc.adv.Mc2CcTiling)


def test_all_to_all_v_takes_its_tables_from_the_stack(module):
    def run(rank):
        config = host.Mc2CcTilingConfig("world", host.HcclCMDType.ALLTOALLV, "AlltoAll=level0:fullmesh;level1:pairwise")
        tiling, y = Exchange(unrelated=0), np.zeros((2, 8), np.int32)
        config.get_tiling(tiling.init)
        config.get_tiling(tiling.block)
        module.exchange[1](x[rank], y, tiling, hccl_groups=["world"])
        return y

    x = np.arange(32, dtype=np.int32).reshape(2, 2, 8)
    asc.runtime.config.set_platform(asc.runtime.config.Backend.Model, "Ascend910_9391", check=False)
    np.testing.assert_array_equal(jumar.spawn(run, ranks=2), x[:, ::-1].transpose(1, 0, 2))


def test_the_reduce_scatter_example():
    runpy.run_path(str(Path(__file__).parents[2] / "examples" / "cpp_reduce_scatter.py"), run_name="__main__")
