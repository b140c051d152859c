"""What Jumar adds to the toolkit's lines on the 950: tensors' ends, sleeping polls, and an array in global memory."""

import numpy as np
import pytest

import jumar
from tests.cpp.test_toolkit import install

LIBRARY = r"""
#pragma once
namespace AscendC {
enum class TPosition { VECCALC };
enum class Hardware { UB };
constexpr Hardware GetPhyType(TPosition) { return Hardware::UB; }

struct TBuffAddr { uint32_t bufferAddr, dataLen; uint8_t logicPos; };
template <typename T> struct LocalTensor {
    TBuffAddr address_;
    uint64_t GetPhyAddr(const uint32_t skip) const;
    __ubuf__ T* Data() const { return (__ubuf__ T*)GetPhyAddr(0); }
};
template <typename T> uint64_t LocalTensor<T>::GetPhyAddr(const uint32_t skip) const
{
    return address_.bufferAddr + skip;
}

inline LocalTensor<int> TensorAt(uint32_t start)
{
    TBuffAddr place;
    place.bufferAddr = start, place.logicPos = 0;
    return {place};
}

// A permutation hides from the front end which of the lanes are used.
__simd_vf__ inline void Move(__ubuf__ int* to, __ubuf__ int* from, uint32_t count)
{
    vector_s32 lanes, order;
    vlds(lanes, from, 0, NORM), vci(order, 0, INC_ORDER);
    vselr(lanes, lanes, (vector_u32&)order);
    vsts(lanes, to, 0, NORM_B32, plt_b32(count, POST_UPDATE));
}

static __gm__ uint8_t spare[4 * 1024 * 1024] = {0};

// One letter at a time goes from each vector core to the cube core.
struct Letter { volatile uint32_t head; };
inline bool KfcMsgGetState(uint32_t head) { return head; }
struct Box {
    __ssbuf__ Letter* slot;
    __ssbuf__ Letter* RcvMessage() { return slot->head ? slot : nullptr; }
    void FreeMessage(__ssbuf__ Letter* letter) { letter->head = 0; }
    void Post(uint32_t word)
    {
        while (static_cast<bool>(KfcMsgGetState(slot->head))) {
        }
        slot->head = word;
    }
};
inline Box BoxOf(int core) { return {(__ssbuf__ Letter*)64 + core}; }
inline int Serve(int letters)
{
    int total = 0;
    for (int turn = 0; letters; turn ^= 1) {
        Box box = BoxOf(turn), *next = &box;
        __ssbuf__ Letter* letter;
        letter = next->RcvMessage();
        if (letter) total += letter->head, next->FreeMessage(letter), --letters;
    }
    return total;
}
}
"""
KERNELS = r"""#include "kernel_operator.h"
using namespace AscendC;

__global__ __vector__ void beside(int* x, uint32_t start, uint32_t nbytes, uint32_t earlier) {
    const LocalTensor<int> source{{start, nbytes}}, next{{start + 96, 256}}, target{{8192, 256}};
    LocalTensor<int>{{start, earlier}}.Data();
    copy_gm_to_ubuf_align_v2(source.Data(), x, 0, 1, 96, 0, 0, false, 0, 0, 0), pipe_barrier(PIPE_ALL);
    copy_gm_to_ubuf_align_v2(next.Data(), x, 0, 1, 256, 0, 0, false, 0, 0, 0);
    Move(target.Data(), source.Data(), 24);
    pipe_barrier(PIPE_ALL);
}

__global__ __vector__ void unmeasured(int* x, int* y) {
    const LocalTensor<int> tensor = TensorAt(64);
    copy_gm_to_ubuf_align_v2(tensor.Data(), x, 0, 1, 96, 0, 0, false, 0, 0, 0), pipe_barrier(PIPE_ALL);
    copy_ubuf_to_gm_align_v2(y, tensor.Data(), 0, 1, 96, 0, 0, 0), pipe_barrier(PIPE_ALL);
}

__global__ __mix__(1, 2) void letters(int* out, int each, int served, int delay, bool is_stuck) {
#ifdef __DAV_CUBE__
    BoxOf(0).slot->head = BoxOf(1).slot->head = 0;
    ffts_cross_core_sync(PIPE_FIX, 0x21);
    out[get_block_idx() * 16] = Serve(served);
    if (is_stuck) wait_flag_dev(PIPE_S, 5);
#else
    wait_flag_dev(PIPE_S, 0);
    for (int i = 0; i < each; ++i) {
        for (volatile int idle = 0; idle < delay; idle = idle + 1) {}
        BoxOf(get_subblockid()).Post(i + 1);
    }
    if (is_stuck) wait_flag_dev(PIPE_S, 6);
#endif
}

__global__ __vector__ void counted(uint8_t* out) {
    uint8_t* own = spare + get_block_idx() * 1024 * 1024;
    own[5] += 1 + get_block_idx();
    out[get_block_idx() * 64] = (spare + 5)[get_block_idx() * 1024 * 1024];
}
"""


@pytest.fixture(scope="module")
def kernels(compile_cpp, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ASCEND_HOME_PATH", str(install(tmp_path_factory.mktemp("cann"), LIBRARY)))
        yield compile_cpp(KERNELS, chip="Ascend950PR", headers="toolkit")


@pytest.mark.parametrize("start", [0, 1952, 1984, 2048])
@pytest.mark.parametrize(("nbytes", "earlier", "kinds"), [(96, 0, []), (90, 512, []), (128, 96, ["race"])])
def test_a_load_may_overhang_its_tensor_into_one_that_is_being_filled(kernels, start, nbytes, earlier, kinds):
    with jumar.check() as report:
        kernels.beside[1](np.ones(64, np.int32), start, nbytes, earlier)
    assert [finding.kind for finding in report.findings] == kinds


def test_the_library_may_leave_a_tensors_length_unset(kernels):
    with jumar.check() as report:
        kernels.unmeasured[1](np.arange(24, dtype=np.int32), y := np.zeros(24, np.int32))
    assert (report.findings, y.tolist()) == ([], list(range(24)))


@pytest.mark.parametrize("delay", [0, 1_000_000])
def test_a_server_that_has_fallen_asleep_wakes_for_its_next_letter(kernels, delay):
    kernels.letters[3](out := np.zeros(48, np.int32), 5, 10, delay, False)
    assert out[::16].tolist() == [30] * 3


@pytest.mark.parametrize(
    ("each", "served", "words"),
    [(1, 4, "a Matmul call from its vector cores"), (9, 2, "the cube core to take this core's earlier Matmul calls")],
)
def test_polling_hides_no_deadlock(kernels, each, served, words):
    with pytest.raises(jumar.KernelError, match=rf"deadlock(?s:.*){words}"):
        kernels.letters[2](np.zeros(32, np.int32), each, served, 0, True)


def test_the_librarys_array_is_in_global_memory_and_starts_as_zeros(kernels):
    for _ in range(2):
        kernels.counted[4](out := np.zeros(256, np.uint8))
        assert out[::64].tolist() == [1, 2, 3, 4]
