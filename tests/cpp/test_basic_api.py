"""The calls whose operands cross from C++ in ways of their own. NumPy works out what each result must be."""

import numpy as np
import pytest

SOURCE = r"""
#include "kernel_operator.h"
using namespace AscendC;
#define KERNEL(name, ...) extern "C" __global__ __vector__ void name(__VA_ARGS__)

template <typename T> __aicore__ GlobalTensor<T> global(__gm__ T* address) {
    GlobalTensor<T> tensor;
    tensor.SetGlobalBuffer(address);
    return tensor;
}

// `work(result, input)` on 256 floats in UB. The result starts as zeros, and replaces the input.
template <typename Work> __aicore__ void in_ub(__gm__ float* x, Work work) {
    LocalMemAllocator ub;
    auto input = ub.Alloc<float, 256>(), result = ub.Alloc<float>(256);
    DataCopy(input, global(x), 256);
    Duplicate(result, 0.0f, 256);
    PipeBarrier<PIPE_ALL>();
    work(result, input);
    PipeBarrier<PIPE_ALL>();
    DataCopy(global(x), result, 256);
}

KERNEL(squares, __gm__ float* x) {
    in_ub(x, [](auto result, auto input) { result = input * input; });
}

KERNEL(reductions, __gm__ float* x) {
    in_ub(x, [](auto result, auto input) {
        uint64_t even[] = {0x5555555555555555, 0};
        ReduceRepeat<ReduceType::SUM>(result, input, even, 4, 1, 1, 8);
        ReduceDataBlock<ReduceType::MAX>(result[32], input, 64, 4, 1, 1, 8);
    });
}

KERNEL(merge_two, __gm__ float* x) {
    in_ub(x, [](auto result, auto input) {
        MrgSortSrcList<float> queues;
        queues.src1 = input;
        queues.src2 = input[64];
        uint16_t lengths[] = {32, 32, 0, 0};
        uint32_t merged[4];
        MrgSort<float, true>(result, queues, lengths, merged, 0b11, 1);
        result(254) = float(merged[0]);
        result(255) = float(merged[1]);
    });
}

KERNEL(window, __gm__ float* x) {
    in_ub(x, [x](auto result, auto) {
        SliceInfo from[] = {{8, 23, 0, 2, 32}, {2, 4, 0, 1, 8}}, to[] = {{0, 15, 0, 2, 16}, {0, 2, 0, 1, 3}};
        DataCopy(result, global(x), to, from, 2);
    });
}

KERNEL(gaps, __gm__ float* x) {
    in_ub(x, [x](auto result, auto) {
        DataCopyParams params(2, 1, 0, 0);
        params.srcGap = 3;
        DataCopy(result, global(x), params);
        // One piece, so the stride that wrapped round is never taken.
        DataCopyPad(result[16], global(x), DataCopyExtParams{1, 32, uint32_t(-8), 0, 0}, DataCopyPadExtParams<float>{});
    });
}

KERNEL(by_address, __gm__ float* x) {
    in_ub(x, [](auto result, auto input) {
        LocalTensor<float> placed;
        placed.address_.logicPos = uint8_t(TPosition::VECIN);
        placed.address_.bufferAddr = input.address_.bufferAddr + 64;
        Adds(result, placed, 1.0f, 64);
    });
}

KERNEL(listed, __gm__ uint64_t* table, __gm__ float* second, __gm__ uint64_t* out) {
    table[8] = uint64_t(second);
    ListTensorDesc tensors(table);
    TensorDesc<float> desc;
    uint64_t shape[2];
    desc.SetShapeAddr(shape);
    tensors.GetDesc(desc, 1);
    out[0] = tensors.GetSize(), out[1] = shape[0], out[2] = desc.GetShape(1), out[3] = desc.GetDataObj().GetValue(5);
}

// It leaves a block between its buffers.
class SparsePool {
public:
    template <typename Queue> __aicore__ void InitBuffer(Queue& queue, uint8_t count, uint32_t bytes) {
        queue.InitStartBufHandle(GetBufHandle(GetCurBufSize()), count, bytes);
        for (int i = 0; i < count; ++i) {
            queue.InitBufHandle(this, i, GetBufHandle(GetCurBufSize()), GetCurAddr(), bytes);
            SetCurAddr(GetCurAddr() + bytes + 32);
        }
    }
    EXTERN_IMPL_BUFPOOL(SparsePool, TPosition::VECCALC, 4);
};

KERNEL(own_pool, __gm__ uint64_t* out) {
    TPipe pipe;
    TBuf<> first;
    SparsePool pool;
    TQue<TPosition::VECIN, 2> queue;
    pipe.InitBuffer(first, 1024);
    pipe.InitBufPool(pool, 512);
    pool.InitBuffer(queue, 2, 64);
    for (int i = 0; i < 2; ++i) WriteGmByPassDCache(out + i, queue.AllocTensor<half>().GetPhyAddr());
}
"""
X = np.random.default_rng(0).integers(-50, 50, 256).astype(np.float32)


@pytest.fixture(scope="module")
def kernels(compile_cpp):
    return compile_cpp(SOURCE)


def result_of(kernel, x=X):
    kernel[1](x := x.copy())
    return x


def test_operators_on_tensors(kernels):
    np.testing.assert_array_equal(result_of(kernels.squares), X * X)


def test_reductions_by_their_newer_names(kernels):
    result = result_of(kernels.reductions)
    np.testing.assert_array_equal(result[:4], X.reshape(4, 64)[:, ::2].sum(1))
    np.testing.assert_array_equal(result[32:64], X.reshape(32, 8).max(1))


def test_a_merge_needs_only_its_valid_queues_and_gives_its_counts(kernels):
    x = np.zeros(256, np.float32)
    x[0:64:2], x[64:128:2] = np.arange(64, 32, -1), np.arange(40.5, 8.5, -1)
    result = result_of(kernels.merge_two, x)
    assert result[254:].tolist() == [32, 8]
    np.testing.assert_array_equal(result[:80:2], np.sort(x[::2])[::-1][:40])


def test_a_sliced_copy(kernels):
    np.testing.assert_array_equal(result_of(kernels.window)[:48].reshape(3, 16), X.reshape(8, 32)[2:5, 8:24])


def test_the_members_of_copy_parameters(kernels):
    np.testing.assert_array_equal(result_of(kernels.gaps)[:24], X[np.r_[0:8, 32:40, 0:8]])


def test_a_tensor_placed_through_its_address(kernels):
    np.testing.assert_array_equal(result_of(kernels.by_address)[:64], X[16:80] + 1)


def test_a_list_of_tensors(kernels):
    table, out = np.array([56, 2, 4, 4, 1 << 32 | 2, 3, 7, 0, 0], np.uint64), np.zeros(4, np.uint64)
    kernels.listed[1](table, np.arange(21, dtype=np.float32), out)
    assert out.tolist() == [2, 3, 7, 5]


def test_a_pool_of_the_users_own(kernels):
    kernels.own_pool[1](out := np.zeros(2, np.uint64))
    assert out.tolist() == [1024, 1024 + 96]
