"""Each kind of finding in hand-written C++. With `fixed`, a kernel is its own corrected twin."""

import json
import re

import numpy as np
import pytest

import jumar

SOURCE = r"""
#include "kernel_operator.h"
using namespace AscendC;
#define KERNEL(name) extern "C" __global__ __aicore__ void name(__gm__ int32_t* in, __gm__ int32_t* out, int fixed)

template <HardEvent event> __aicore__ inline void Sync() { SetFlag<event>(0); WaitFlag<event>(0); }

struct Tile {
    TPipe pipe;
    TQue<TPosition::VECIN, 1> inQueue;
    TBuf<> buffer;
    GlobalTensor<int32_t> xGm, yGm;
    LocalTensor<int32_t> xLocal;
    __aicore__ Tile(__gm__ int32_t* in, __gm__ int32_t* out) {
        xGm.SetGlobalBuffer(in);
        yGm.SetGlobalBuffer(out);
        pipe.InitBuffer(inQueue, 1, 256);
        pipe.InitBuffer(buffer, 256);
        xLocal = buffer.Get<int32_t>();
    }
    __aicore__ void Load(int offset, int count) {
        DataCopy(xLocal, xGm[offset], count);  // load
    }
    __aicore__ void Store(int count = 64) { PipeBarrier<PIPE_ALL>(); DataCopy(yGm, xLocal, count); }  // store
    __aicore__ void Through(int offset, int count) {
        Load(offset, count);  // through
        Store();
    }
};

KERNEL(past_global) { Tile(in, out).Through(fixed ? 0 : 1 << 22, 64); }  // past_global
KERNEL(past_buffer) { Tile(in, out).Through(0, fixed ? 64 : 72); }  // past_buffer
KERNEL(misaligned) {
    Tile t(in, out);
    t.Load(0, 64);
    Sync<HardEvent::MTE2_V>();
    auto data_copy = t.xLocal[fixed ? 8 : 1];
    Adds(data_copy, data_copy, 1, 8);  // misaligned
    t.Store();
}
KERNEL(capacity) { TPipe pipe; TBuf<> big; pipe.InitBuffer(big, fixed ? 1024 : 1 << 20); }  // capacity
KERNEL(range) {
    Tile t(in, out);
    DataCopy(t.xLocal, t.xGm, DataCopyParams(fixed ? 1 : 5000, 8, 0, 0));  // range
    t.Store();
}
KERNEL(leak) {
    Tile t(in, out);
    for (int i = 0; i < 2; ++i) {
        auto tile = t.inQueue.AllocTensor<int32_t>();  // leak
        if (fixed) t.inQueue.FreeTensor(tile);
    }
}
KERNEL(empty) {
    Tile t(in, out);
    if (fixed) t.inQueue.EnQue(t.inQueue.AllocTensor<int32_t>());
    auto tile = t.inQueue.DeQue<int32_t>();  // empty
    t.inQueue.FreeTensor(tile);
}
KERNEL(unwaited) {
    SetFlag<HardEvent::MTE2_V>(1);  // unwaited
    if (fixed) WaitFlag<HardEvent::MTE2_V>(1);
}
KERNEL(deadlock) {
    KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIV_1_0);
    if (fixed || GetBlockIdx() == 0) SyncAll();  // deadlock
}
KERNEL(race) {
    Tile t(in, out);
    t.Load(0, 64);
    if (fixed) Sync<HardEvent::MTE2_V>();
    Adds(t.xLocal, t.xLocal, 1, 64);  // race
    t.Store();
}
KERNEL(no_barrier) {
    Tile t(in, out);
    t.Load(0, 64);
    if (fixed) PipeBarrier<PIPE_MTE2>();
    DataCopy(t.xLocal[8], t.xGm[64], 8);  // no_barrier
    t.Store();
}
KERNEL(ignored) {
    Tile t(in, out);
    t.Load(0, 64);
    Adds(t.xLocal, t.xLocal, 1, 64);  // jumar: ignore[race]
    t.Store();
}
KERNEL(unwritten_tensor) { Tile t(in, out); t.Load(0, fixed ? 64 : 32); t.Store(); }
KERNEL(unwritten_output) { Tile t(in, out); t.Load(0, 64); t.Store(fixed ? 64 : 32); }
KERNEL(shared_line) {
    KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIV_1_0);
    in[GetBlockIdx() * (fixed ? 16 : 1)] += 1;  // shared_line
}
KERNEL(state) {
    SetAtomicAdd<int32_t>();  // state
    if (fixed) SetAtomicNone();
}
KERNEL(collective) {
    Hccl<> hccl;
    if (!fixed) hccl.Commit(0);  // collective
}
KERNEL(variable) {
    int total;
    if (fixed) total = 0;
    for (int i = 0; i < 4; ++i) total += in[i];
    in[4] = total;  // variable
}
KERNEL(never_set) {
    int limit;
    if (!fixed && limit > 3) in[0] += 1;  // never_set
}
KERNEL(element) {
    int sizes[4];
    for (int i = 0; i < 3 + fixed; ++i) sizes[i] = i;
    in[4] = sizes[in[3]];  // element
}
struct Tiling { int rows, columns; };
KERNEL(member) {
    Tiling tiling;
    tiling.rows = 8;
    if (fixed) tiling.columns = 8;
    Tile(in, out).Through(0, tiling.rows * tiling.columns);  // member
}
KERNEL(index_) { int sizes[4] = {}; in[0] += sizes[4 - fixed]; }  // index_
KERNEL(cut_argument) {
    Tile t(in, out);
    int repeats = fixed ? 1 : 257;
    Duplicate(t.xLocal, 1, uint64_t(64), repeats, 1, 8);  // cut_argument
    t.Store();
}
KERNEL(cut_constant) {
    Tile t(in, out);
    constexpr int REPEATS = 257;
    if (fixed) Duplicate(t.xLocal, 1, uint64_t(64), 1, 1, 8);
    else Duplicate(t.xLocal, 1, uint64_t(64), REPEATS, 1, 8);  // cut_constant
    t.Store();
}
KERNEL(cut_field) {
    Tile t(in, out);
    DataCopyParams params;
    params.blockCount = 1;
    params.blockLen = 8 + (fixed ? 0 : 1 << 16);
    DataCopy(t.xLocal, t.xGm, params);  // cut_field
    t.Store();
}
KERNEL(cut_cast) {
    Tile t(in, out);
    uint32_t blocks = 8 + (fixed ? 0 : 1 << 16);
    DataCopy(t.xLocal, t.xGm, DataCopyParams{1, static_cast<uint16_t>(blocks), 0, 0});  // cut_cast
    t.Store();
}
KERNEL(cut_constructor) {
    Tile t(in, out);
    uint32_t blocks = 8 + (fixed ? 0 : 1 << 16);
    DataCopyParams params(1, blocks, 0, 0);
    DataCopy(t.xLocal, t.xGm, params);  // cut_constructor
    t.Store();
}
KERNEL(narrowed_on_purpose) {
    Tile t(in, out);
    uint64_t packed = uint64_t(in[9]) << 32 | 64;
    uint8_t hash = in[9] * 1000;
    constexpr uint8_t ALL = ~0;
    Duplicate(t.xLocal, hash + ALL - fixed, uint32_t(packed & 0xFFFF));
    PipeBarrier<PIPE_V>();
    Duplicate(t.xLocal.ReinterpretCast<uint16_t>(), uint16_t(in[9] * 100000), 16);
    PipeBarrier<PIPE_V>();
    Duplicate(t.xLocal, int32_t(packed >> 32), uint32_t(packed));
    t.Store();
    t.xGm.SetValue(0, packed);
}
KERNEL(asserted) { assert(fixed && "data_copy needs free_tensor"); }  // asserted

__aicore__ inline void Flush(GlobalTensor<int32_t>& tensor) {
    DataCacheCleanAndInvalid<int32_t, CacheLine::SINGLE_CACHE_LINE>(tensor);
}
// Block 1 writes `out`, and then raises a flag in `in`. Block 0 waits for it and reads `out`.
template <typename Wait> __aicore__ inline void HandOver(__gm__ int32_t* in, __gm__ int32_t* out, Wait wait) {
    KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIV_1_0);
    Tile t(in, out);
    if (GetBlockIdx() == 1) {
        Duplicate(t.xLocal, 7, 64);
        t.Store();
        PipeBarrier<PIPE_ALL>();
        DataCopy(t.xGm, t.xLocal, 8);
    } else {
        wait(t);
        PipeBarrier<PIPE_ALL>();
        DataCopy(t.xLocal, t.yGm, 64);
    }
}
#define WAITS(name, ...) KERNEL(name) { HandOver(in, out, [&](Tile& t) { __VA_ARGS__ }); }
__aicore__ inline int Fetch(Tile& t, int offset = 0) {
    PipeBarrier<PIPE_ALL>();
    t.Load(offset, 8);
    PipeBarrier<PIPE_ALL>();
    return t.xLocal.GetValue(0);
}
WAITS(while_, while (Fetch(t) != 7) {})
WAITS(do_while, int seen; do { Flush(t.xGm); seen = t.xGm.GetValue(0); } while (seen != 7);)
WAITS(break_, for (;;) { if (Fetch(t) == 7) break; })
WAITS(continue_, while (true) { if (Fetch(t) != 7) continue; return; })
WAITS(bounded, for (int64_t tries = 0; tries < 1000000000; ++tries) { if (Fetch(t) == 7) break; })
WAITS(primed, int seen = Fetch(t); while (seen != 7) { seen = Fetch(t); })
WAITS(subscript, Flush(t.xGm); while (t.xGm(0) != 7) { Flush(t.xGm); })
WAITS(pointer, volatile __gm__ int32_t* flag = in; while (*flag != 7) { Flush(t.xGm); })
WAITS(unflushed, while (t.xGm.GetValue(0) != 7) {})
WAITS(once, if (Fetch(t) == 7) PipeBarrier<PIPE_V>();)
WAITS(search, for (int i = 0; i < 8; ++i) { if (Fetch(t, 8 * i) == 7) break; })
WAITS(search_do, int i = 0; do { if (Fetch(t, 8 * i) == 7) break; } while (++i < 8);)
WAITS(search_in_memory, int i[2] = {}; i[fixed] = 0; while (i[0] < 8 && Fetch(t, 8 * i[0]) != 7) { ++i[0]; })
"""
LINES = {
    found[1]: number for number, text in enumerate(SOURCE.split("\n"), 1) if (found := re.search(r"// (\w+)$", text))
}
TWO_BLOCKS = ("deadlock", "shared_line")


@pytest.fixture(scope="module")
def module(compile_cpp):
    return compile_cpp(SOURCE)


def findings_of(kernel, fixed, blocks=1):
    with jumar.check() as report:
        try:
            kernel[blocks](np.arange(128, dtype=np.int32), np.zeros(64, np.int32), fixed)
        except jumar.KernelError as error:
            assert error.finding in report.findings
    return report.findings


CASES = [
    ("past_global", "out-of-bounds", "load", "DataCopy's src (xGm) reads bytes 16777216 to 16777472 of 'in'"),
    ("past_buffer", "out-of-bounds", "load", "DataCopy's dst (xLocal) writes bytes 0 to 288 of a buffer that has 256"),
    ("misaligned", "misaligned", "", "(data_copy) starts at UB byte 260"),
    ("capacity", "capacity", "", "1048576"),
    ("range", "invalid-argument", "", "blockCount is 5000"),
    ("leak", "queue", "", "FreeTensor"),
    ("empty", "queue", "", "DeQue of a queue that is empty"),
    ("unwaited", "flag", "", "MTE2_V id 1"),
    ("deadlock", "deadlock", "", "SyncAll"),
    ("race", "race", "", f"SetFlag<HardEvent::MTE2_V>(id) after line {LINES['race'] - 2} and WaitFlag<HardEvent::"),
    ("no_barrier", "race", "", "call PipeBarrier<PIPE_MTE2>() before line"),
    ("unwritten_tensor", "uninitialized", "store", "DataCopy's src (xLocal) reads"),
    ("unwritten_output", "unwritten-output", "store", "writes 'out', but leaves 128 of its 256 bytes"),
    ("shared_line", "cache-line", "", "call DataCacheCleanAndInvalid"),
    ("state", "state", "", "SetAtomicNone"),
    ("collective", "collective", "", "InitV2"),
    ("variable", "uninitialized", "", ""),
    ("never_set", "uninitialized", "", ""),
    ("element", "uninitialized", "", ""),
    ("member", "uninitialized", "load", ""),
    ("index_", "out-of-bounds", "", "bytes 16 to 20 of a variable that has 16"),
    ("cut_argument", "invalid-argument", "", "repeatTimes is 257, which is cut to 1 on its way into 8 bits"),
    ("cut_constant", "invalid-argument", "", "is 257, which is cut to 1 on its way into 8 bits"),
    ("cut_field", "invalid-argument", "", "DataCopyParams::blockLen is 65544, which is cut to 8"),
    ("cut_cast", "invalid-argument", "", "DataCopyParams::blockLen is 65544, which is cut to 8"),
    ("cut_constructor", "invalid-argument", "", "DataCopyParams::blockLen is 65544, which is cut to 8"),
    ("asserted", "invalid-argument", "", "data_copy needs free_tensor"),
]


@pytest.mark.parametrize(("name", "kind", "tag", "words"), CASES, ids=[case[0] for case in CASES])
def test_a_mistake_is_found_at_its_line_and_its_twin_is_clean(module, name, kind, tag, words):
    kernel, blocks = module[name], 2 if name in TWO_BLOCKS else 1
    findings = findings_of(kernel, 0, blocks)
    shown = "\n".join(map(str, findings))
    assert any((each.kind, each.line) == (kind, LINES[tag or name]) and words in str(each) for each in findings), shown
    assert {place.file for each in findings for place in (each, *each.related)} == {kernel.location.file}
    said = " ".join(text for each in findings for text in (each.message, each.hint, *(r.note for r in each.related)))
    assert name in ("asserted", "misaligned") or not re.search(r"asc\.|\b[a-z]+_[a-z_]+\b(?<!_t)", said), said
    assert findings_of(kernel, 1, blocks) == []


def test_a_fault_in_a_plain_run_names_the_callers(module):
    with pytest.raises(jumar.KernelError, match=r"DataCopy's src \(xGm\)") as raised:
        module.past_global[1](np.zeros(64, np.int32), np.zeros(64, np.int32), 0)
    assert [other.line for other in raised.value.related] == [LINES["through"], LINES["past_global"]]


def test_a_warning_in_a_plain_run_is_spelt_in_cpp(module):
    with pytest.warns(jumar.KernelWarning, match="ragged tail with DataCopyPad"):
        module.past_buffer[1](np.zeros(60, np.int32), np.zeros(64, np.int32), 1)


@pytest.mark.parametrize("name", ["ignored", "narrowed_on_purpose"])
def test_what_is_meant_is_not_reported(module, name):
    assert findings_of(module[name], 0) == []


@pytest.mark.parametrize(
    "name", ["while_", "do_while", "break_", "continue_", "bounded", "primed", "subscript", "pointer"]
)
def test_a_polling_loop_orders_what_follows_it(module, name):
    assert findings_of(module[name], 0, 2) == []


def test_a_poll_through_the_cache_is_reported(module):
    (finding,) = findings_of(module.unflushed, 0, 2)
    assert finding.kind == "cache-line" and "call DataCacheCleanAndInvalid on them inside the loop" in finding.hint


@pytest.mark.parametrize("name", ["once", "search", "search_do", "search_in_memory"])
def test_a_read_that_does_not_wait_still_races(module, name):
    raced = " ".join(each.message for each in findings_of(module[name], 0, 2) if each.kind == "race")
    assert "of 'in'" in raced and "of 'out'" in raced


def test_a_profile_names_cpp_lines_and_calls(module, tmp_path):
    with jumar.profile() as profile:
        module.race[1](np.zeros(64, np.int32), np.zeros(64, np.int32), 1)
    (launch,) = profile.launches
    assert {line.file for line in launch.lines} == {module.race.location.file}
    assert ("MTE2", LINES["load"]) in {(line.pipe, line.line) for line in launch.lines}
    assert "DataCopy(xLocal, xGm[offset], count);" in str(profile)
    profile.save_trace(tmp_path / "trace.json")
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    assert {"DataCopy", "Adds"} <= {event["name"] for event in events if event.get("cat") == "work"}
    profile.save_html(tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text("utf-8")
    assert '"DataCopy"' in page and '"data_copy"' not in page
