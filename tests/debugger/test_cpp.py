"""The debugger and `check --numerics` on Ascend C."""

from pathlib import Path

import numpy as np
import pytest

import jumar
from tests.debugger.support import at, line_of, word_at
from tests.debugger.terminal import CTRL_C, Terminal

pytest.importorskip("ziglang")

KERNELS = """\
#include "kernel_operator.h"
using namespace AscendC;
constexpr float HALF = 0.5f;
struct Tiling { uint32_t rows; float gain; int8_t pad[4]; int flag : 3; };

template <typename T, int WIDTH> class Scaler {
public:
    __aicore__ inline Scaler(GM_ADDR x, const Tiling& tiling) : rows(tiling.rows)
    {
        source.SetGlobalBuffer((__gm__ T*)x);
        pipe.InitBuffer(queue, 1, 2 * WIDTH * sizeof(T));
    }
    __aicore__ inline void Run(T gain)
    {
        for (uint32_t row = 0; row < rows; ++row) {
            LocalTensor<T> tile = queue.template AllocTensor<T>();
            Scale(tile, source[row * WIDTH], gain);
            queue.FreeTensor(tile);
        }
    }
private:
    __aicore__ inline void Scale(const LocalTensor<T>& tile, const GlobalTensor<T>& part, T gain)
    {
        DataCopy(tile, part, WIDTH);
        PipeBarrier<PIPE_ALL>();
        Muls(tile, tile, T(gain * HALF), WIDTH);  // 缩放 @scale
        PipeBarrier<PIPE_ALL>();
        DataCopy(part, tile, WIDTH);
        PipeBarrier<PIPE_ALL>();
        done++;
    }
    TPipe pipe;
    TQue<TPosition::VECIN, 1> queue;
    GlobalTensor<T> source;
    uint32_t rows, done = 0;
};

extern "C" __global__ __vector__ void scale(GM_ADDR x, Tiling tiling)
{
    Scaler<float, 8>(x, tiling).Run(tiling.gain);
}

extern "C" __global__ __vector__ void scalars(__gm__ int* y, Tiling tiling, uint32_t pick)
{
    int table[4] = {1, 2, 3, 4};
    uint32_t unused = 0xF0000000u + pick;
    for (int i = 0; i < 3; i++) table[(i + pick) & 3] += 10;  // @loop
    int* p = table + 1;
    p++;
    {
        bool pick = true;
        y[0] = *p + pick;  // @inner
    }
    y[pick * 0x40000000u * 4 + 1] = 0;  // @wraps
}

__simd_vf__ inline void inverse(__ubuf__ float* data, uint32_t count)
{
    Reg::RegTensor<float> in, one, out;
    for (uint16_t turn = 0; turn < 2; turn++) {
        Reg::MaskReg mask = Reg::UpdateMask<float>(count);
        Reg::LoadAlign(in, data + turn * 64);
        Reg::Duplicate(one, 1.0f);
        Reg::Div(out, one, in, mask);  // @divide
        Reg::StoreAlign(data + turn * 64, out, mask);  // @registers
    }
}
__simt_vf__ inline void spread(__gm__ float* y, __ubuf__ float* data, int count)
{
    for (int i = threadIdx.x; i < count; i += blockDim.x) {
        float value = data[i];
        y[i] = value + 1;  // @threads
    }
}
extern "C" __global__ __vector__ void functions(__gm__ float* x, __gm__ float* y, int count)
{
    LocalTensor<float> tile(TPosition::VECIN, 0, 128);
    GlobalTensor<float> source;
    source.SetGlobalBuffer(x);
    DataCopy(tile, source, 128);
    PipeBarrier<PIPE_ALL>();
    asc_vf_call<inverse>((__ubuf__ float*)tile.GetPhyAddr(), 100);
    PipeBarrier<PIPE_ALL>();
    asc_vf_call<spread>(dim3(64), y, (__ubuf__ float*)tile.GetPhyAddr(), count);
}
"""
TILING = {"rows": 3, "gain": 4.0, "pad": [1, 2, 3, 4], "flag": -2}


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    path = tmp_path_factory.mktemp("调试") / "kernels.cpp"
    path.write_bytes(KERNELS.replace("\n", "\r\n").encode())
    return path


@pytest.fixture(scope="module")
def module(path):
    return jumar.load(path, chip="Ascend950PR")


def test_members_references_and_constants_have_their_names(module, path):
    x = np.arange(24, dtype=np.float32)
    with jumar.capture(at(path, "scale")) as stops:
        module.scale[1](x, TILING)
    assert np.array_equal(x, 2 * np.arange(24))
    values = stops[2].values
    assert [values[name] for name in ("done", "rows", "gain", "WIDTH", "HALF")] == [2, 3, 4.0, 8, 0.5]
    assert values["tile"].tolist() == [*range(16, 24), *[None] * 8]
    assert values["part"].tolist() == values["this"].source[16:].tolist() == [*range(16, 24)]
    assert repr(values["queue"]) == "<TQue>"


def test_scalars_structs_arrays_and_scopes(module, path):
    with jumar.capture(at(path, "loop")) as turns, jumar.capture(at(path, "inner")) as stops:
        module.scalars[1](np.zeros(2, np.int32), TILING, 1)
    assert [(each.values["i"], each.values["table"].tolist()) for each in turns] == [
        (0, [1, 2, 3, 4]),
        (1, [1, 12, 3, 4]),
        (2, [1, 12, 13, 4]),
    ]
    values = stops[0].values
    assert "i" not in values and values["pick"] is True
    assert (values["unused"], values["p"].tolist()) == (0xF0000001, [13, 14])
    assert {name: np.asarray(values["tiling"][name]).tolist() for name in TILING} == TILING


def test_registers_masks_and_threads(module, path):
    x, y = np.arange(1, 129, dtype=np.float32), np.zeros(128, np.float32)
    with jumar.capture(at(path, "registers")) as registers, jumar.capture(at(path, "threads")) as threads:
        module.functions[1](x, y, 70)
    values = registers[1].values
    assert (values["turn"], values["mask"][::4].sum()) == (1, 36)
    assert values["in"].tolist() == x[64:].tolist() and values["out"][:36].tolist() == (1 / x[64:100]).tolist()
    seen = {
        int(i): value
        for stop in threads
        for i, value in zip(*(stop.values[name].compressed() for name in ("i", "value")), strict=True)
    }
    assert seen == dict(enumerate(1 / x[:70]))


def test_numerics_are_followed_and_worded_in_cpp(module):
    x, y = np.ones((2, 128), np.float32)
    x[80] = 0
    with jumar.check(numerics=True) as report:
        module.functions[1](x, y, 80)
        assert "numeric" not in str(report)
        module.functions[1](x, y, 81)
        module.scale[1](np.full(24, 3e38, np.float32), TILING)
        module.scalars[1](np.zeros(2, np.int32), TILING, 1)
    assert [(word_at(each), each.message) for each in report.findings if each.kind == "numeric"] == [
        (
            "scale",
            "Muls gives inf in float32 from src (tile) = 3e+38 and scalar = 2, at element 0 of Muls's dst (tile)",
        ),
        ("wraps", "1073741824 * 4 wraps to 0 in uint32, and goes into an address"),
        ("divide", "Div gives inf in float32 from src0 = 1 and src1 = 0, in lane 16"),
    ]


PROGRAM = """\
#include "acl/acl.h"
#include "kernel_operator.h"
__global__ __vector__ void count(__gm__ int* y, int limit)
{
    for (int i = 0; i != limit; i += 2) {
        y[i & 6] = i;  // @store
    }
}
int main()
{
    void* y;
    aclInit(nullptr);
    aclrtSetDevice(0);
    aclrtMalloc(&y, 32, ACL_MEM_MALLOC_HUGE_FIRST);
    count<<<1, nullptr, nullptr>>>((int*)y, 8);
    count<<<1, nullptr, nullptr>>>((int*)y, 1);
    return aclrtSynchronizeDevice();
}
"""


def test_a_whole_program_at_the_prompt(tmp_path):
    (path := tmp_path / "count.asc").write_text(PROGRAM)
    with Terminal(tmp_path, "-m", "jumar", "debug", "count.asc") as terminal:
        terminal.read()
        terminal.type("watch y[4]")
        assert f"is now 4\n> count.asc:{line_of(path, 'store')}, kernel count, core aiv0" in terminal.type("continue")
        assert terminal.type("p i, limit") == "(4, 8)"
        terminal.type("clear")
        terminal.type(f"break {line_of(path, 'store')}, limit == 1")
        terminal.type("continue")
        terminal.type("clear")
        terminal.press("continue\n", until="\n")
        terminal.wait_until_working()
        assert "kernel count was interrupted" in terminal.press(CTRL_C)
        terminal.type("next")
        assert terminal.type("p limit") == "1"
        (host,) = Path(f"/proc/{terminal.process.pid}/task/{terminal.process.pid}/children").read_text().split()
        assert Path(f"/proc/{host}/stat").read_text().split()[2] != "Z", "Ctrl-C ended the host program"
        assert terminal.type("quit") == "" and terminal.process.wait() == 0
