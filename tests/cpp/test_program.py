"""Whole programs, through the commands. One executable holds many cases, and its argument picks one."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

import asc.lib.host as host
from jumar.library.tiling import structs

pytestmark = pytest.mark.skipif(shutil.which("g++") is None, reason="host code needs g++")

SOURCE = r"""
#include <cstdio>
#include <string>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>
#include "acl/acl.h"
#include "kernel_operator.h"
#include "tiling/tiling_api.h"
#define SHOW(call) printf("%lld ", (long long)(call))

struct Small { float scale; int32_t offset; int64_t big; };
struct Large { int64_t values[9]; __gm__ double* out; };

template <int FACTOR>
__global__ __vector__ void kinds(bool flag, int8_t tiny, half h, Small small, Large large, float f)
{
    const float all[] = {float(flag), float(tiny), float(h), small.scale, float(small.offset), float(small.big),
                         float(large.values[8]), f * FACTOR};
    for (int i = 0; i < 8; ++i) ((__gm__ float*)large.out)[i] = all[i];
}

__global__ __vector__ void copy(GM_ADDR source, GM_ADDR target, uint32_t count)
{
    AscendC::TPipe pipe;
    AscendC::TQueBind<AscendC::TPosition::VECIN, AscendC::TPosition::VECOUT, 1> queue;
    pipe.InitBuffer(queue, 1, 1024);
    AscendC::GlobalTensor<uint8_t> from, to;
    from.SetGlobalBuffer(source);
    to.SetGlobalBuffer(target);
    auto tile = queue.AllocTensor<uint8_t>();
    AscendC::DataCopy(tile, from, count);  // reads
    queue.EnQue(tile);
    tile = queue.DeQue<uint8_t>();
    AscendC::DataCopy(to, tile, count);  // writes
    queue.FreeTensor(tile);
}

__global__ __vector__ void speak() { AscendC::printf("kernel\n"); }

uint8_t* device(size_t size)
{
    void* memory = nullptr;
    aclrtMalloc(&memory, size, ACL_MEM_MALLOC_HUGE_FIRST);
    return (uint8_t*)memory;
}

void misuse()
{
    void* memory = nullptr;
    char bytes[256] = {};
    aclrtStream stream;
    SHOW(aclInit(nullptr));
    std::thread([&] { SHOW(aclrtMalloc(&memory, 64, ACL_MEM_MALLOC_HUGE_FIRST)); }).join();
    SHOW(aclrtSetDevice(5));
    SHOW(aclrtMalloc(&memory, 0, ACL_MEM_MALLOC_HUGE_FIRST));
    SHOW(aclrtMalloc(&memory, size_t(-1), ACL_MEM_MALLOC_HUGE_FIRST));
    memory = device(64);
    SHOW(aclrtMemcpy(memory, 32, bytes, 64, ACL_MEMCPY_HOST_TO_DEVICE));
    SHOW(aclrtMemcpy(memory, 256, bytes, 256, ACL_MEMCPY_HOST_TO_DEVICE));
    SHOW(aclrtMemcpy(bytes, 64, memory, 64, ACL_MEMCPY_HOST_TO_DEVICE));
    SHOW(aclrtMemcpy(memory, 64, (void*)8, 64, ACL_MEMCPY_HOST_TO_DEVICE));
    SHOW(aclrtMemcpy((void*)8, 64, memory, 64, ACL_MEMCPY_DEVICE_TO_HOST));
    SHOW(aclrtFree(memory));
    SHOW(aclrtFree(memory));  // again
    SHOW(aclrtMemset(memory, 64, 0, 64));
    aclrtCreateStream(&stream);
    aclrtDestroyStream(stream);
    SHOW(aclrtSynchronizeStream(stream));
    printf("\n%s\n", aclGetRecentErrMsg());
}

void memory()
{
    char text[] = "abcdefghijkl", *back;
    uint8_t *first = device(64), *second = device(64);
    aclrtMallocHost((void**)&back, 13);
    aclrtMemset(first, 64, '.', 64);
    aclrtMemcpy2d(first + 1, 4, text, 6, 2, 2, ACL_MEMCPY_HOST_TO_DEVICE);
    aclrtMemcpyAsync(second + 32, 32, first, 32, ACL_MEMCPY_DEVICE_TO_DEVICE, nullptr);
    copy<<<1>>>(second + 32, second, 32);
    aclrtMemset(back, 13, 0, 13);
    aclrtMemcpy(back, 13, second, 12, ACL_MEMCPY_DEFAULT);
    puts(back);
}

void graph()
{
    char text[32] = "first", back[32] = "nothing";
    uint8_t *source = device(32), *target = device(32);
    aclrtStream one, other;
    aclrtEvent ready;
    aclmdlRI captured;
    aclrtCreateStream(&one), aclrtCreateStream(&other), aclrtCreateEvent(&ready);
    aclmdlRICaptureBegin(one, ACL_MODEL_RI_CAPTURE_MODE_GLOBAL);
    aclrtMemcpyAsync(source, 32, text, 32, ACL_MEMCPY_HOST_TO_DEVICE, one);
    aclrtRecordEvent(ready, one), aclrtStreamWaitEvent(other, ready);
    copy<<<1, nullptr, other>>>(source, target, 32);
    aclrtMemcpyAsync(back, 32, target, 32, ACL_MEMCPY_DEVICE_TO_HOST, other);
    aclrtRecordEvent(ready, other), aclrtStreamWaitEvent(one, ready);
    aclmdlRICaptureEnd(one, &captured);
    for (char letter : {'t', 'w'}) {
        puts(back);
        text[0] = letter;
        aclmdlRIExecuteAsync(captured, one), aclrtSynchronizeStream(one);
    }
    puts(back);
}

void tile()
{
    using namespace matmul_tiling;
    auto* platform = platform_ascendc::PlatformAscendCManager::GetInstance();
    uint64_t ub;
    platform->GetCoreMemSize(platform_ascendc::CoreMemType::UB, ub);
    SHOW(platform->GetCoreNumAic()), SHOW(ub), puts("");

    MultiCoreMatmulTiling original(*platform);
    original.SetDim(8);
    original.SetAType(TPosition::GM, CubeFormat::ND, DataType::DT_FLOAT16);
    original.SetBType(TPosition::GM, CubeFormat::ND, DataType::DT_FLOAT16, true);
    original.SetCType(TPosition::GM, CubeFormat::ND, DataType::DT_FLOAT);
    original.SetShape(512, 768, 1000);
    MultiCoreMatmulTiling copied = original;
    original.SetShape(-5, 1, 1);
    optiling::TCubeTiling tiling;
    TCubeTiling saved;
    SHOW(original.GetTiling(saved)), SHOW(copied.GetTiling(tiling)), SHOW(tiling.get_Ka()), puts("");  // tiles
    tiling.SaveToBuffer(&saved, sizeof saved);
    for (size_t i = 0; i < tiling.GetDataSize() / 4; ++i) SHOW(((int32_t*)&saved)[i]);
    puts("");

    uint32_t most, least;
    AscendC::GetTanhMaxMinTmpSize(ge::Shape({8, 1024}), 2, false, most, least);
    optiling::SoftMaxTiling softmax;
    AscendC::SoftMaxTilingFunc(ge::Shape({8, 64}), 4, 65536, softmax);
    SHOW(most), SHOW(softmax.get_srcSize()), puts("");

    struct { Mc2InitTiling init; char gap[40]; Mc2CcTiling one; } blocks;
    AscendC::Mc2CcTilingConfig config("world", 2, "AllReduce=level0:fullmesh");
    SHOW(config.GetTiling(blocks.init)), SHOW(config.GetTiling(blocks.one)), SHOW(((uint32_t*)&blocks)[2]), puts("");
}

void sizes()
{
    using namespace AscendC;
    const ge::Shape square({128, 128}), column({20, 1}), odd({20, 24});
    const auto& chip = *platform_ascendc::PlatformAscendCManager::GetInstance();
    uint32_t most = 1, least = 1;
#define BOUNDS(function, ...) function(__VA_ARGS__, most, least), SHOW(most), SHOW(least), puts("")
    BOUNDS(GetGeluMaxMinTmpSize, square, 2);
    SHOW(GetGeluMaxTmpSize(ge::Shape({8}), 4)), SHOW(GetGeluMinTmpSize(square, 4)), puts("");
    BOUNDS(GetClampMaxMinTmpSize, square, 2, false);
    BOUNDS(GetClampMaxMinTmpSize, square, 4, false);
    BOUNDS(GetCumSumMaxMinTmpSize, ge::Shape({20, 32}), 2, true, false);
    BOUNDS(GetCumSumMaxMinTmpSize, ge::Shape({20, 32}), 4, true, false);
    BOUNDS(GetCumSumMaxMinTmpSize, ge::Shape({20, 32}), 2, false, false);
    BOUNDS(GetBroadCastMaxMinTmpSize, chip, column, odd, 4, false);
    BOUNDS(GetBroadCastMaxMinTmpSize, chip, column, odd, 2, false);
    BOUNDS(GetBroadCastMaxMinTmpSize, chip, ge::Shape({1, 32}), ge::Shape({4, 32}), 1, false);
    BOUNDS(GetBroadCastMaxMinTmpSize, chip, odd, odd, 2, false);
    BOUNDS(GetBroadCastMaxMinTmpSize, chip, odd, square, 2, false);  // unequal
    SHOW(GetSoftMaxGradMaxTmpSize(square, 2, true, false)), SHOW(GetSoftMaxGradMinTmpSize(square, 4, true, false));
    optiling::SoftMaxTiling tiling;
    SoftMaxGradTilingFunc(square, 2, 133120, tiling, true);
    SHOW(GetSoftMaxGradMinTmpSize(square, 4, false, false)), SHOW(tiling.get_reduceM()), puts("");
}

int main(int argc, char** argv)
{
    const std::string which = argv[1];
    aclInit(nullptr);
    aclrtSetDevice(0);
    if (which == "kinds") {
        float out[8];
        Large large{{0, 0, 0, 0, 0, 0, 0, 0, 9}, (double*)device(sizeof out)};
        kinds<3><<<1, nullptr, nullptr>>>(true, -7, half(1.5f), Small{0.25f, -4, 1 << 20}, large, 2.5f);
        aclrtMemcpy(out, sizeof out, large.out, sizeof out, ACL_MEMCPY_DEVICE_TO_HOST);
        for (float each : out) printf("%.2f ", each);
    } else if (which == "order") {
        puts("before");
        speak<<<1>>>();
        puts("after");
        return 7;
    } else if (which == "fault") {
        copy<<<1>>>((uint8_t*)argv[0], device(64), 64);
        SHOW(aclrtSynchronizeDevice());
    } else if (which == "crash") {
        uint8_t* target = device(64);
        copy<<<1>>>(device(64), target, 64);
        return *target;  // crashes
    } else if (which == "graph") {
        graph();
    } else if (which == "sizes") {
        sizes();
    } else if (which == "call") {
        speak();
    } else if (which == "fork") {
        if (fork() == 0) return aclrtSetDevice(0), speak<<<1>>>(), 0;
        wait(nullptr);
        speak<<<1>>>();
    } else if (which == "floats") {
        for (double value; fread(&value, 8, 1, stdin);) {
            const half h = value;
            const bfloat16_t b = float(value);
            SHOW(*(uint16_t*)&h), SHOW(*(uint16_t*)&b), printf("%a\n", aclFloat16ToFloat(*(uint16_t*)&h));
        }
    } else {
        which == "misuse" ? misuse() : which == "memory" ? memory() : tile();
    }
}
"""
JUMAR = [sys.executable, "-m", "jumar"]
CC = [sys.executable, "-m", "jumar.cli._cc"]


def run(*command, status=0, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, check=False, **options)
    done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
    assert done.returncode == status, done.stdout + done.stderr
    return done


def line_of(mark):
    return next(number for number, line in enumerate(SOURCE.splitlines(), 1) if line.endswith(f"// {mark}"))


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    folder = tmp_path_factory.mktemp("程序 one")
    (folder / "cases.asc").write_text(SOURCE)
    run(*CC, "--npu-arch=dav-2201", "cases.asc", "-o", "cases", "-ltiling_api", "-lplatform", "-lm", cwd=folder)
    return folder / "cases"


def test_every_kind_of_argument_arrives(program):
    assert [float(each) for each in run(program, "kinds").stdout.split()] == [1, -7, 1.5, 0.25, -4, 1 << 20, 9, 7.5]


@pytest.mark.parametrize("command", [[], [*JUMAR, "run"]])
def test_output_keeps_its_order_and_the_status_is_the_programs(program, command):
    lines = run(*command, program, "order", status=7).stdout.splitlines()
    assert [line.split()[-1] for line in lines] == ["before", "kernel", "after"]


def test_copies_and_fills(program):
    assert run(program, "memory").stdout == ".ab..gh.....\n"


def test_a_graph_runs_only_when_it_is_executed(program):
    assert run(program, "graph").stdout.split() == ["nothing", "tirst", "wirst"]


def test_a_kernel_that_is_called_without_a_launch_fails_the_command(program):
    assert "<<<" in run(*JUMAR, "run", program, "call", status=1).stderr


def test_misuse_gives_the_documented_codes(program):
    done = run(program, "misuse")
    codes, message = done.stdout.splitlines()
    invalid, refused = 100000, 107000
    expected = [100002, 107002, 107001, invalid, 207001, invalid, *[refused] * 4, 0, refused, refused, 107003]
    assert list(map(int, codes.split())) == expected
    assert "has been destroyed" in message
    assert f"has been freed already\n  {program}.asc:{line_of('again')}: in host code" in done.stderr


def test_a_kernels_fault_comes_back_from_the_synchronisation_and_fails_the_command(program):
    done = run(*JUMAR, "run", program, "fault", status=1)
    assert done.stdout.split() == ["507035"]
    assert f"cases.asc:{line_of('reads')}:" in done.stderr and "'source' points to the host's memory" in done.stderr


def test_a_crash_is_the_hosts_own_and_keeps_the_findings(program, tmp_path):
    done = run(*JUMAR, "check", "--json", tmp_path / "found.json", program, "crash", status=1)
    assert "own host code crashed" in done.stderr and "aclrtMemcpy" in done.stderr
    assert f"cases.asc:{line_of('crashes')}: in host code" in done.stderr
    findings = json.loads((tmp_path / "found.json").read_text())["findings"]
    assert [(each["kind"], each["line"]) for each in findings] == [("uninitialized", line_of("writes"))]


def test_a_forked_child_is_profiled_too(program, tmp_path):
    run(*JUMAR, "profile", "--json", tmp_path / "times.json", program, "fork")
    assert len(json.loads((tmp_path / "times.json").read_text())["launches"]) == 2


def test_another_chip_than_the_compiled_one_is_refused(program):
    assert "dav-2201" in run(*JUMAR, "run", "--chip", "Ascend950PR", program, "order", status=1).stderr


def test_the_hosts_conversions_round_as_numpy_does(program):
    halves = np.arange(0, 0x7C00, 37, dtype=np.uint16).view(np.float16)
    ties = (halves.astype(float) + np.nextafter(halves, np.float16(np.inf))) / 2
    scattered = np.random.default_rng(0).standard_normal(2000) * np.exp2(np.linspace(-150, 126, 2000))
    values = np.concatenate([ties, -np.nextafter(ties, 1e9), scattered, [0, -0.0, 65520, 65519.9, np.inf, 1.00390625]])
    rows = [line.split() for line in run(program, "floats", input=values.tobytes()).stdout.splitlines()]
    with np.errstate(over="ignore"):
        half, bfloat = values.astype(np.float16), values.astype(np.float32).astype(ml_dtypes.bfloat16)
    assert [int(row[0]) for row in rows] == half.view(np.uint16).tolist()
    assert [int(row[1]) for row in rows] == bfloat.view(np.uint16).tolist()
    assert [float.fromhex(row[2]) for row in rows] == half.tolist()


def test_the_tilers_give_what_pythons_do(program):
    done = run(program, "tile")
    platform, statuses, fields, vector, blocks = (list(map(int, line.split())) for line in done.stdout.splitlines())
    tiler, tiling = host.MultiCoreMatmulTiling(), structs.host_struct(structs.CUBE_TILING)()
    tiler.set_dim(8)
    tiler.set_a_type(host.TPosition.GM, host.CubeFormat.ND, host.DataType.DT_FLOAT16)
    tiler.set_b_type(host.TPosition.GM, host.CubeFormat.ND, host.DataType.DT_FLOAT16, True)
    tiler.set_c_type(host.TPosition.GM, host.CubeFormat.ND, host.DataType.DT_FLOAT)
    tiler.set_shape(512, 768, 1000)
    assert tiler.get_tiling(tiling) == 0
    assert fields == np.frombuffer(tiling, np.int32).tolist()
    assert (platform, statuses) == ([24, 192 << 10], [-1, 0, 1000])
    assert (vector, blocks) == ([4 * 8 * 1024 * 2, 8 * 64], [0, 0, 64 + 40])
    assert "GetTiling failed: no tiling" in done.stderr and f"cases.asc:{line_of('tiles')}:" in done.stderr


def test_the_scratch_sizes_are_the_vendors(program):
    done = run(program, "sizes")
    lines = [tuple(map(int, line.split())) for line in done.stdout.splitlines()]
    gelu, clamp, cumsum, broadcast, (grad,) = lines[:2], lines[2:4], lines[4:7], lines[7:12], lines[12:]
    assert gelu == [(196608, 768), (768, 768)]
    assert clamp == [(16384, 128), (16384, 64)]
    assert cumsum == [(6144, 3072), (8192, 4096), (2560, 2560)]
    assert broadcast == [(768, 256), (2048, 1536), (352, 352), (0, 0), (0, 0)]
    assert grad == (245760, 800, 832, 64)
    assert "cannot be broadcast" in done.stderr and f"cases.asc:{line_of('unequal')}:" in done.stderr


def test_a_source_is_compiled_again_only_after_a_change(tmp_path):
    (tmp_path / "inc").mkdir()
    (header := tmp_path / "inc" / "value.h").write_text("#define VALUE 10\n")
    (tmp_path / "main.asc").write_bytes(
        '\ufeff#include "value.h"  // 值\r\nint main(int count, char**) { return VALUE + MORE + count; }\r\n'.encode()
    )
    command = [*JUMAR, "run", "-Iinc", "-DMORE=20", "main.asc", "a", "-b"]
    run(*command, status=33, cwd=tmp_path)
    without_linker = {"cwd": tmp_path, "env": os.environ | {"PATH": str(tmp_path)}}
    run(*command, status=33, **without_linker)
    header.write_text("#define VALUE 11\n")
    assert "install g++" in run(*command, status=1, **without_linker).stderr
    run(*command, status=34, cwd=tmp_path)
    run(*JUMAR, "run", "-Iinc", "-DMORE=30", "main.asc", status=42, cwd=tmp_path)


def test_a_function_that_we_lack_is_named(tmp_path):
    (tmp_path / "main.cpp").write_text('#include "acl/acl.h"\nint main() { return aclrtCreateNotify(0, 0); }\n')
    errors = run(*JUMAR, "run", tmp_path / "main.cpp", status=1).stderr
    assert "main.cpp:2:" in errors and "Jumar's ACL does not have aclrtCreateNotify" in errors


@pytest.mark.parametrize("arguments", [[], ["none.asc"], ["--npu-arch=dav-1"], ["--what"], ["a.asc", "-o", "a.asc"]])
def test_a_wrong_call_of_the_compiler_is_refused(tmp_path, arguments):
    (tmp_path / "a.asc").write_text("int main() {}")
    assert run(*CC, *arguments, status=2, cwd=tmp_path).stderr.startswith("jumar-cc: ")
    assert (tmp_path / "a.asc").read_text() == "int main() {}"


LIBRARY = {
    "scale.asc": "__aicore__ float scaled(float value, float factor) { return value * factor; }",
    "fill.asc": """
        struct Row { int32_t length; float step; };
        extern __aicore__ float scaled(float value, float factor);
        extern "C" __global__ __aicore__ void fill(GM_ADDR out, float first, Row row)
        {
            for (int i = 0; i < row.length; ++i) ((__gm__ float*)out)[i] = first + scaled(i, row.step);
        }""",
    "launch.h": '#include "aclrtlaunch_fill.h"',
    "launch.cpp": """
        #include "launch.h"
        extern "C" int fill_row(void* out, int length)
        {
            struct { int32_t length; float step; } row = {length, 0.5f};
            return ACLRT_LAUNCH_KERNEL(fill)(1, nullptr, out, 3, &row) || aclrtSynchronizeStream(nullptr);
        }""",
    "use.py": """if True:
        import ctypes
        import numpy as np
        from jumar.sim import registry
        out = np.zeros(4, np.float32)
        address = registry.register(out.ctypes.data, out.nbytes).address  # as an npu tensor's data_ptr()
        print(ctypes.CDLL("./libfill.so").fill_row(ctypes.c_void_p(address), 4), *out)
        """,
}


def test_a_library_of_several_files_uses_the_simulator_of_the_python_that_loads_it(tmp_path):
    for name, text in LIBRARY.items():
        (tmp_path / name).write_text(text)
    run(*CC, "-dc", "-MD", "scale.asc", "fill.asc", "launch.cpp", cwd=tmp_path)
    assert str(tmp_path / "launch.h") in (tmp_path / "launch.d").read_text()
    run(*CC, "-shared", "-fPIC", "scale.o", "fill.o", "launch.o", "-o", "libfill.so", cwd=tmp_path)
    for name in ("scale.asc", "fill.asc"):
        (tmp_path / name).unlink()
    assert run(sys.executable, "use.py", cwd=tmp_path).stdout.split() == ["0", "3.0", "3.5", "4.0", "4.5"]


@pytest.mark.skipif(not (shutil.which("cmake") and shutil.which("make")), reason="needs CMake and make")
def test_the_example_builds_with_cmake_and_checks_clean(tmp_path):
    package = run(*JUMAR, "cmake-dir").stdout.strip()
    run(
        "cmake",
        "-S",
        Path(__file__).parents[2] / "examples/cpp/program",
        "-B",
        tmp_path,
        f"-DCMAKE_PREFIX_PATH={package}",
    )
    run("cmake", "--build", tmp_path)
    done = run(*JUMAR, "check", "--json", tmp_path / "found.json", tmp_path / "axpy")
    assert done.stdout == "0 of 200000 results are wrong, on the Ascend910B1\n"
    assert json.loads((tmp_path / "found.json").read_text())["findings"] == []
