"""What a vendor's library asks of the simulator on A2: printing, messages between cores, and its own built-ins."""

import numpy as np
import pytest

import jumar
from tests.cpp.test_toolkit import install

LIBRARY = r"""
#pragma once
#define GM_ADDR __gm__ uint8_t*
#include "buffer.h"

namespace __asc_aicore {
template <typename... T> void printf_impl_common(int, const char*, T...) { *g_sysPrintFifoSpace = 1; }
template <typename... T> void printf(const char* text, T&&... values) { printf_impl_common(1, text, values...); }
inline void __assert_fail(const char*, const char*, unsigned, const char*) { trap(); }
}

namespace AscendC {
template <typename T> void Dump(T* tensor, const uint32_t (&shape)[2])
{
    if (g_sysPrintFifoSpace) __asc_aicore::asc_dump_local_impl<0, T>(tensor, 7, shape[0] * shape[1], shape, 2);
}

template <pipe_t from, pipe_t to> void Order() { set_flag(from, to, 0), wait_flag(from, to, 0); }
inline void Signal(int mode, int id) { ffts_cross_core_sync(PIPE_MTE3, 1 | mode << 4 | id << 8); }
inline uint8_t LowByte() { constexpr uint64_t word = 0x101; uint8_t low = word; return low; }

// Each vector core has a letter box. The cube core copies the block that a letter names, and then answers.
struct Letter { int64_t is_full, source, target, unused[5]; };
inline bool IsFull(Letter* box) { return dcci(box, SINGLE_CACHE_LINE), box->is_full; }

inline void ClearWorkspace(__gm__ uint8_t* boxes) {}
inline void clearWorkspace(GM_ADDR boxes)
{
    create_cbuf_matrix((__cbuf__ uint32_t*)0, 4 << 16 | 1, 0u), Order<PIPE_MTE2, PIPE_MTE3>();
    copy_cbuf_to_gm(boxes, (__cbuf__ void*)0, 0, 1, 4, 0, 0), Signal(2, 15), pipe_barrier(PIPE_ALL);
}

inline void Serve(GM_ADDR boxes, int letters)
{
    ClearWorkspace(boxes);
    while (letters) for (int turn = 0; turn < 2; ++turn) {
        Letter* box = (Letter*)boxes + turn;
        if (!IsFull(box)) continue;
        copy_gm_to_cbuf((__cbuf__ void*)0, (void*)box->source, 0, 1, 1, 0, 0), Order<PIPE_MTE2, PIPE_MTE3>();
        copy_cbuf_to_gm((void*)box->target, (__cbuf__ void*)0, 0, 1, 1, 0, 0);
        box->is_full = 0, dcci(box, SINGLE_CACHE_LINE), Order<PIPE_S, PIPE_MTE3>();
        Signal(2, turn), pipe_barrier(PIPE_ALL), --letters;
    }
}

struct KfcCommClient {
    Letter* box;
    KfcCommClient(GM_ADDR boxes, int core) { box = (Letter*)boxes + core, wait_flag_dev(15); }
    void Post(void* target, void* source)
    {
        while (IsFull(box)) {}
        auto* letter = (__ubuf__ int64_t*)0;
        letter[0] = LowByte(), letter[1] = (int64_t)source, letter[2] = (int64_t)target, Order<PIPE_S, PIPE_MTE3>();
        copy_ubuf_to_gm(box, letter, 0, 1, 2, 0, 0), Order<PIPE_MTE3, PIPE_S>();
    }
};

constexpr int DEFAULT_BLK_NUM = 8;
template <int mode> struct GroupBarrier { void __WriteCurrentValue(int32_t* counter); };
template <int mode> void GroupBarrier<mode>::__WriteCurrentValue(int32_t* counter)
{
    auto* one = (__ubuf__ int32_t*)512;
    const int i = 0;
    *(one + DEFAULT_BLK_NUM * i) = 1;
    Order<PIPE_S, PIPE_MTE3>(), copy_ubuf_to_gm(counter, one, 0, 1, 1, 0, 0);
}

inline void SetImage(GM_ADDR src0) { set_aipp_spr_0(uint64_t(src0) & 0xffffffffffff); }

template <int server, int config> struct Hccl { void Init(GM_ADDR context); };
template <int server, int config> void Hccl<server, config>::Init(GM_ADDR context) {}
}
"""
KERNELS = """#include "kernel_operator.h"
using namespace AscendC;

extern "C" __global__ __vector__ void speak(int32_t* x, int count)
{
    printf("%d of %s, %d\\n", count, "six", 0.5f);
    Dump(x, {2, 3});
    if (count > 6) __assert_fail_msg("count <= 6", "", 0, "", "it is %d\\n", count);  // assert
}

extern "C" __global__ __mix__(1, 2) void post(GM_ADDR boxes, int32_t* x, int32_t* y, int32_t* seen, bool is_early)
{
#ifdef __DAV_CUBE__
    Serve(boxes, 40);
#else
    KfcCommClient client(boxes, get_subblockid());
    for (int at = get_subblockid() * 20, end = at + 20; at < end; ++at) {
        client.Post(y + at * 16, x + at * 8);
        if (!is_early) wait_flag_dev(get_subblockid());
        copy_gm_to_ubuf((__ubuf__ void*)64, y + at * 16, 0, 1, 1, 0, 0), Order<PIPE_MTE2, PIPE_MTE3>();  // early
        copy_ubuf_to_gm(seen + at * 8, (__ubuf__ void*)64, 0, 1, 1, 0, 0), pipe_barrier(PIPE_ALL);
        if (is_early) wait_flag_dev(get_subblockid());
    }
#endif
}

extern "C" __global__ __vector__ void meet(int32_t* counter, int32_t* x, int32_t* y)
{
    if (block_idx) while (dcci(counter, SINGLE_CACHE_LINE), !*counter) {}
    copy_gm_to_ubuf((__ubuf__ void*)0, block_idx ? y : x, 0, 1, 1, 0, 0), Order<PIPE_MTE2, PIPE_MTE3>();
    copy_ubuf_to_gm(y + block_idx * 8, (__ubuf__ void*)0, 0, 1, 1, 0, 0);
    if (!block_idx) GroupBarrier<0>().__WriteCurrentValue(counter);
}

extern "C" __global__ __cube__ void picture(GM_ADDR pixels, half* out, uint64_t* words)
{
    SetImage(pixels), set_aipp_spr_1(words[1]), set_aipp_spr_2(words[2]), set_aipp_spr_3(words[3]);
    set_aipp_spr_4(words[4]), set_aipp_spr_5(words[5]), set_aipp_spr_6(words[6]), set_aipp_spr_7(words[7]);
    set_aipp_spr_8(words[8]), set_aipp_spr_9(words[9]);
    load_image_to_cbuf((__cbuf__ half*)0, 5, 3, 2, 1, 7, 0, 0, 2, 0, 0), pipe_barrier(PIPE_ALL);
    copy_cbuf_to_gm(out, (__cbuf__ void*)0, 0, 1, 8, 0, 0);
}

extern "C" __global__ __cube__ void product(half* ab, float* c, float* out, int mistake)
{
    auto* sums = (__cc__ float*)0;
    copy_gm_to_cbuf((__cbuf__ void*)0, ab, 0, 1, 32, 0, 0), copy_gm_to_cbuf((__cbuf__ void*)1024, c, 0, 1, 48, 0, 0);
    Order<PIPE_MTE2, PIPE_MTE1>();
    if (mistake != 1) hset_flag(PIPE_MTE1, PIPE_M, EVENT_ID1, L0A, false);
    copy_matrix_cbuf_to_cc(sums, (__cbuf__ float*)1024, 16, 2, 1, 0);
    copy_cbuf_to_bt(64, (__cbuf__ void*)1024, 0, 1, 1, 0, 0);
    load_cbuf_to_cb((__cb__ half*)0, (__cbuf__ half*)512, 0, 1, 1, 0, 0, false);
    load_cbuf_to_ca((__ca__ half*)0, (__cbuf__ half*)0, 0, 1, 1, 0, 0, false);
    hwait_flag(PIPE_MTE1, PIPE_M, EVENT_ID1, L0A, false);
    if (mistake == 2) hset_flag(PIPE_M, PIPE_FIX, EVENT_ID0, L0C, true);
    mad(sums, (__ca__ half*)0, (__cb__ half*)0, 16, 16, 16, 0, 0, 0, false, false, false, false);
    mad(sums + 256, (__ca__ half*)0, (__cb__ half*)0, 64, 16, 16, 16, 0, false, true, false);
    Order<PIPE_M, PIPE_FIX>();
    copy_matrix_cc_to_gm(out, sums, 0, 32, 16, 32, 16, 0, NoQuant, 0, false, false);
}

extern "C" __global__ __vector__ void turn(uint16_t* x, uint16_t* blocks)
{
    auto* table = (__ubuf__ uint64_t*)1024;
    copy_gm_to_ubuf((__ubuf__ void*)0, x, 0, 1, 16, 0, 0), copy_gm_to_ubuf(table, blocks, 0, 1, 2, 0, 0);
    pipe_barrier(PIPE_ALL);
    vld_va_reg(VA0, table, L128), vld_va_reg(VA1, table, H128);
    vld_va_reg(VA2, table + 4, L128), vld_va_reg(VA3, table + 4, H128);
    scatter_vnchwconv_b16(VA0, VA2, 1, 0, 0), pipe_barrier(PIPE_ALL);
    copy_ubuf_to_gm(x, (__ubuf__ void*)512, 0, 1, 16, 0, 0);
}
"""


def line_of(tag):
    return next(number for number, line in enumerate(KERNELS.splitlines(), 1) if line.endswith(f"// {tag}"))


@pytest.fixture(scope="module")
def module(tmp_path_factory, compile_cpp):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ASCEND_HOME_PATH", str(home := install(tmp_path_factory.mktemp("cann"), LIBRARY)))
        (home / "asc/impl/buffer.h").write_text("inline GM_ADDR g_sysPrintFifoSpace = nullptr;")
        yield compile_cpp(KERNELS, headers="toolkit")


def test_printing_dumps_and_assertions_show_their_text(module, capsys):
    module.speak[1](x := np.arange(6, dtype=np.int32), 6)
    first, heading, *rows = capsys.readouterr().out.splitlines()
    assert first == "6 of six, 0.500000" and "desc=7" in heading and rows == ["[[0, 1, 2],", " [3, 4, 5]]"]
    with pytest.raises(jumar.KernelError, match="assertion failed: count <= 6") as caught:
        module.speak[1](x, 9)
    assert caught.value.line == line_of("assert") and capsys.readouterr().out.endswith("it is 9\n")


def posted(module, is_early):
    x, seen = np.arange(320, dtype=np.int32), np.zeros(320, np.int32)
    with jumar.check() as report:
        module.post[1](np.full(128, 255, np.uint8), x, np.zeros(640, np.int32), seen, is_early)
    return report.findings, (seen == x).all()


def test_messages_between_cores_are_clean(module):
    assert posted(module, is_early=False) == ([], True)


def test_reading_before_the_answer_is_a_race_at_the_users_line(module):
    findings, _ = posted(module, is_early=True)
    assert [(each.kind, each.line) for each in findings] == [("race", line_of("early"))]


def test_a_group_barrier_orders_the_copies_before_it(module):
    x, y = np.arange(8, dtype=np.int32), np.zeros((2, 8), np.int32)
    with jumar.check() as report:
        module.meet[2](np.zeros(8, np.int32), x, y)
    assert not report.findings and (y == x).all()


def test_hccl_is_refused_by_name(module, compile_cpp):
    with pytest.raises(jumar.CompileError, match=r"\.cpp:2:\d+: error: .*HCCL's message protocol is not simulated"):
        compile_cpp('#include "kernel_operator.h"\nvoid f() { AscendC::Hccl<0, 0>().Init(0); }', headers="toolkit")


def test_an_image_is_preprocessed_as_the_registers_say(module):
    def word(values, dtype=np.uint16):
        return int.from_bytes(np.array(values, dtype).tobytes(), "little")

    matrix, bias = np.array([[64, 128, 32], [-20, 100, 60], [7, 0, 200]]), [1, 30, 3]
    mean, lowest, scale, border = [4, 5, 6], [1, 2, 0.5], [1, 0.25, 2], [-1, -2, -3]
    words = [0, 1 << 63, word(matrix.flat[:4], np.int16), word(matrix.flat[4:8], np.int16)]
    words += [
        200 | word(bias, np.uint8) << 16,
        word(mean),
        *(word(each, np.float16) for each in (lowest, scale, border)),
    ]
    words.append(word([9], np.float16) | 1 << 16 | 4 << 19 | 1 << 40)  # red and blue swapped, RGB, four channels
    pixels, out = np.arange(192, dtype=np.uint8).reshape(8, 8, 3), np.zeros((4, 8, 4), np.float16)
    module.picture[1](pixels, out, np.array(words, np.uint64))
    mixed = (pixels[1:5, 2:, ::-1] @ matrix.T + 128) // 256 + bias
    np.testing.assert_array_equal(out[:, 2:, :3], (mixed - mean - np.array(lowest)) * scale)
    assert (out[:, :2, :3] == border).all() and (out[..., 3] == 9).all()


def test_a_product_starts_from_l1_or_from_a_bias(module):
    rng, out = np.random.default_rng(0), np.zeros((2, 16, 16), np.float32)
    ab, c = rng.integers(-4, 5, (2, 16, 16)).astype(np.float16), rng.integers(-9, 9, (16, 24)).astype(np.float32)
    with jumar.check() as report:
        module.product[1](ab, c, out, 0)
    assert not report.findings
    np.testing.assert_array_equal(out, [ab[0] @ ab[1].T + start for start in (c[:, :16], c[0, :16])])
    for mistake, text in ((1, "no hset_flag of the same pipes"), (2, "this hset_flag has no hwait_flag")):
        with pytest.raises(jumar.KernelError, match=text):
            module.product[1](ab, c, out, mistake)


def test_a_list_of_addresses_is_loaded_as_block_numbers(module):
    x, order = np.arange(256, dtype=np.uint16).reshape(16, 16), np.random.default_rng(0).permutation(16)
    module.turn[1](turned := x.copy(), np.array([*range(16, 32), *order], np.uint16))
    np.testing.assert_array_equal(turned, x[order].T)
