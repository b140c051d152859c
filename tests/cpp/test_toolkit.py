"""`headers="toolkit"`, against a tiny stand-in for CANN that is laid out as an install is."""

import os
import shutil
import subprocess
import sys

import numpy as np
import pytest

import jumar

LIBRARY = r"""
#ifndef STAND_IN_IMPL_H
#define STAND_IN_IMPL_H
#define GM_ADDR __gm__ uint8_t*
#ifndef STAND_IN_FACTOR
#define STAND_IN_FACTOR 2
#endif
inline __gm__ uint8_t* g_sysPrintFifoSpace = nullptr;

namespace AscendC {
enum class TPosition { ELSEWHERE };  // Jumar's own headers have another.

template <typename T> [aicore] inline __inout_pipe__(V) void Scale(__gm__ T* y, __gm__ T* x, int count, bool waits)
{
    auto* tile = (__ubuf__ T*)get_imm(0);
    copy_gm_to_ubuf(tile, x, 0, 1, count * sizeof(T) / 32, 0, 0);
    if (waits) {
        set_flag(PIPE_MTE2, PIPE_V, EVENT_ID0);
        wait_flag(PIPE_MTE2, PIPE_V, EVENT_ID0);
    }
    set_vector_mask(-1, -1);
    vmuls(tile, tile, T(STAND_IN_FACTOR), count * sizeof(T) / 256, 1, 1, 8, 8);
    set_flag(PIPE_V, PIPE_MTE3, EVENT_ID0);
    wait_flag(PIPE_V, PIPE_MTE3, EVENT_ID0);
    copy_ubuf_to_gm(y, tile, 0, 1, count * sizeof(T) / 32, 0, 0);
}

__aicore__ inline uint64_t Cycle()
{
    uint64_t count = 0;
    __asm__ __volatile__("" ::: "memory");
    asm volatile("MOV %0, SYS_CNT\n" : "+l"(count));
    asm volatile("nop");
    return count;
}

template <typename... T> __aicore__ void printf(const char*, T&&...) {}
__aicore__ inline void Print() { if (g_sysPrintFifoSpace) *g_sysPrintFifoSpace = 1; }
__aicore__ inline void Colours(uint64_t word) { set_aipp_spr_18(word); }
template <typename T> __aicore__ inline void Novel(T word) { not_yet_invented(word); }
template <typename T> __aicore__ inline void Halves(T) { static_assert(sizeof(T) == 2, "it takes halves"); }
}
#endif
"""
KERNELS = """#include "kernel_operator.h"
extern "C" __global__ __vector__ void scale(__gm__ float* x, __gm__ float* y, int count, bool waits)
{
    AscendC::Scale(y, x, count, waits);  // scale
}
extern "C" __global__ __vector__ void others(__gm__ uint64_t* out, int which)
{
    if (which == 0) out[0] = AscendC::Cycle(), out[1] = get_arch_ver() >> 32, out[2] = AscendC::Cycle();
    if (which == 1) AscendC::Print();  // print
    if (which == 2) AscendC::Colours(5);  // colours
}
"""
PROGRAM = """#include <cstdio>
#include "acl/acl.h"
#include "tiling/tiling_api.h"
using namespace AscendC;
int main()
{
    float host[64] = {3}, *device;
    aclInit(nullptr), aclrtSetDevice(0), aclrtMalloc((void**)&device, 256, ACL_MEM_MALLOC_HUGE_FIRST);
    aclrtMemcpy(device, 256, host, 256, ACL_MEMCPY_HOST_TO_DEVICE);
    scale<<<1, nullptr, nullptr>>>(device, device, 64, true);
    aclrtSynchronizeStream(nullptr), aclrtMemcpy(host, 256, device, 256, ACL_MEMCPY_DEVICE_TO_HOST);
#ifndef __NPU_ARCH__
    printf("%g %s", host[0], CardsName());
#endif
}
"""
PLAIN = """#include <cstdio>
#include "acl/acl.h"
#include "tiling/tiling_api.h"
int main() { printf("%s", CardsName()); }
"""
PROJECT = """cmake_minimum_required(VERSION 3.16)
find_package(ASC REQUIRED)
project(plain LANGUAGES CXX)
add_executable(plain plain.cpp)
target_link_libraries(plain tiling_api)
"""
TILER = """#include <dlfcn.h>
const char* CardsName()
{
    static char name[32];
    ((int (*)(char*, unsigned))dlsym(dlopen("libruntime.so", RTLD_LAZY), "rtGetSocVersion"))(name, 32);
    return name;
}
"""


def line_of(tag):
    return next(number for number, line in enumerate(KERNELS.splitlines(), 1) if line.endswith(f"// {tag}"))


def install(home, library=LIBRARY):
    """As in CANN, the public header reaches the others by `..`, also from a folder that is a link."""
    for folder in ("asc/include/basic_api", "asc/impl", "compiler/tikcpp"):
        (home / folder).mkdir(parents=True)
    (home / "asc/include/basic_api/kernel_operator.h").write_text('#include "../../impl/library.h"\n')
    (home / "asc/impl/library.h").write_text(library)
    (home / "compiler/tikcpp/tikcfw").symlink_to("../../asc/include/basic_api")
    return home


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ASCEND_HOME_PATH", str(folder := install(tmp_path_factory.mktemp("昇腾 cann"))))
        yield folder


@pytest.fixture(scope="module")
def module(home, compile_cpp):
    return compile_cpp(KERNELS, headers="toolkit")


def scaled(module, waits=True):
    x = np.arange(128, dtype=np.float32)
    module.scale[1](x, y := np.zeros_like(x), 128, waits)
    return y[1:] / x[1:]


def command(*arguments, **variables):
    line = [sys.executable, "-m", "jumar", *map(str, arguments)]
    return subprocess.run(line, capture_output=True, text=True, env={**os.environ, **variables})


def built_by_cmake(folder, **variables):
    """What a plain C++ program that uses the tilers prints."""
    (folder / "plain.cpp").write_text(PLAIN), (folder / "CMakeLists.txt").write_text(PROJECT)
    prefix = command("cmake-dir", **variables).stdout.strip()
    for step in (["cmake", "-Bbuild", f"-DCMAKE_PREFIX_PATH={prefix}"], ["cmake", "--build", "build"], ["build/plain"]):
        done = subprocess.run(step, cwd=folder, capture_output=True, text=True)
        assert not done.returncode, done.stderr
    return done.stdout


def test_the_toolkits_code_runs(module):
    assert (scaled(module) == 2).all()


def test_findings_and_profiles_lead_to_the_users_line(module):
    with jumar.check() as report:
        scaled(module, waits=False)
    assert {(each.kind, each.line, os.path.basename(each.file)[:7]) for each in report.findings} == {
        ("race", line_of("scale"), "kernels")
    }
    with jumar.profile() as profile:
        scaled(module)
    assert "library.h" not in str(profile) and f".cpp:{line_of('scale')}" in str(profile)


def test_its_assembly_and_special_registers(module):
    module.others[1](out := np.zeros(3, np.uint64), 0)
    assert out[1] == 0x220 and out[2] >= out[0]


def test_what_is_not_simulated_is_named(module):
    with pytest.warns(jumar.KernelWarning, match="so it shows nothing"):
        module.others[1](None, 1)
    with pytest.raises(jumar.KernelError, match="set_aipp_spr_18") as caught:
        module.others[1](None, 2)
    assert caught.value.line == line_of("colours")


def test_a_macro_that_configures_the_toolkit_takes_effect(home, module, compile_cpp):
    assert (scaled(compile_cpp(f"#define STAND_IN_FACTOR 3\n{KERNELS}", headers="toolkit")) == 3).all()
    assert (scaled(compile_cpp(KERNELS, defines={"STAND_IN_FACTOR": 5}, headers="toolkit")) == 5).all()


def test_an_error_in_its_templates_is_at_the_users_line(home, compile_cpp):
    text = '#include "kernel_operator.h"\nvoid f() { AscendC::Novel(1); }\nvoid g() { AscendC::Halves(1); }'
    with pytest.raises(jumar.CompileError) as caught:
        compile_cpp(text, headers="toolkit")
    caught.match(r"\.cpp:2:\d+: error: the toolkit's headers need 'not_yet_invented' of the vendor's compiler")
    caught.match(r"\.cpp:3:\d+: error: .*it takes halves")


def test_a_name_that_jumar_lacks_points_to_the_toolkit(compile_cpp):
    with pytest.raises(jumar.CompileError, match=r"missing from Jumar(?s:.*)--headers toolkit"):
        compile_cpp('#include "conv3d/conv3d_bp_input_api.h"')


def test_without_an_install_the_error_says_what_is_needed(compile_cpp, monkeypatch, tmp_path):
    monkeypatch.delenv("ASCEND_HOME_PATH", raising=False)
    with pytest.raises(jumar.CompileError, match="ASCEND_HOME_PATH is not set"):
        compile_cpp(KERNELS, headers="toolkit")
    monkeypatch.setenv("ASCEND_HOME_PATH", str(tmp_path))
    monkeypatch.setenv("JUMAR_HEADERS", "toolkit")
    with pytest.raises(jumar.CompileError, match=r"no kernel_operator\.h"):
        compile_cpp(KERNELS)
    with pytest.raises(ValueError, match="headers is 'cann'; give jumar or toolkit"):
        compile_cpp(KERNELS, headers="cann")


@pytest.mark.skipif(shutil.which("g++") is None, reason="host code needs g++")
def test_a_program_links_its_tilers_and_follows_an_upgrade(tmp_path):
    home = install(tmp_path / "cann")
    (home / "include/tiling").mkdir(parents=True), (home / "lib64").mkdir()
    (home / "include/tiling/tiling_api.h").write_text("const char* CardsName();")
    (home / "include/acl").mkdir(), (home / "include/acl/acl.h").write_text("#error ACL is Jumar's")
    (tmp_path / "tiler.cpp").write_text(TILER)
    for step in ("g++ -c tiler.cpp", "ar rcs cann/lib64/libtiling_api.a tiler.o"):
        subprocess.run(step.split(), cwd=tmp_path, check=True)
    (program := tmp_path / "main.asc").write_text(KERNELS + PROGRAM)
    first, second = (command("run", "--headers", "toolkit", program, ASCEND_HOME_PATH=str(home)) for _ in range(2))
    assert (first.stdout, second.stdout) == ("6 Ascend910B1",) * 2, first.stderr
    assert "parsing the toolkit's headers" in first.stderr and not second.stderr
    (home / "asc/impl/library.h").write_text(LIBRARY.replace("FACTOR 2", "FACTOR 10"))
    upgraded = command("run", "--chip", "Ascend910B4", program, ASCEND_HOME_PATH=str(home), JUMAR_HEADERS="toolkit")
    assert upgraded.stdout == "30 Ascend910B4"
    if shutil.which("cmake"):
        assert built_by_cmake(tmp_path, ASCEND_HOME_PATH=str(home), JUMAR_HEADERS="toolkit") == "Ascend910B1"
    assert "is available, with its own host tilers" in command("doctor", ASCEND_HOME_PATH=str(home)).stdout


def test_the_toolkits_get_value_is_ordered_by_the_compiler_and_a_pointer_is_not(tmp_path, monkeypatch, compile_cpp):
    library = "#ifndef ONCE\n#define ONCE\ninline int GetValue(__ubuf__ int* tile) { return *tile; }\n#endif"
    monkeypatch.setenv("ASCEND_HOME_PATH", str(install(tmp_path, library)))
    source = """#include "kernel_operator.h"
    extern "C" __global__ __vector__ void first(__gm__ int* x, bool is_raw)
    {
        auto* tile = (__ubuf__ int*)get_imm(0);
        copy_gm_to_ubuf(tile, x, 0, 1, 1, 0, 0);
        if (is_raw) x[16] = *tile;
        else x[17] = GetValue(tile);
    }"""
    module = compile_cpp(source, headers="toolkit")
    for is_raw, kinds in ((False, []), (True, ["race"])):
        with jumar.check() as report:
            module.first[1](np.ones(32, np.int32), is_raw)
        assert [finding.kind for finding in report.errors] == kinds
