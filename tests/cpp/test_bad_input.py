"""Files that are wrong, files as people save them, and launches with the wrong arguments."""

import os
import subprocess
import sys

import numpy as np
import pytest

import jumar


def line_with(source, tag):
    return next(number for number, text in enumerate(source.split("\n"), 1) if text.endswith(f"// {tag}"))


WRONG = """#include "kernel_operator.h"
__global__ __aicore__ void kernel(AscendC::LocalTensor<float> x, AscendC::LocalTensor<int> y) {
    AscendC::Conv3dApi<float> conv;  // template
    asc_shfl_up_typo(x);  // typo
    __hadd2(1, 2);  // unknown
    h2exp10(1);  // function
    Abs(x, x, 8); GetBlockIdx();  // namespace
    x.SetKernelSplitMode();  // member typo
    x.SetGradOutput();  // member
    AscendC::Abs(x);  // overload
    x(0) = y;  // inside
}
#include "conv3d/conv3d_bp_input_api.h"  // header
"""


@pytest.fixture(scope="module")
def errors(compile_cpp):
    with pytest.raises(jumar.CompileError) as raised:
        compile_cpp(WRONG)
    text = str(raised.value)
    headings = [line for line in text.splitlines() if "error: " in line]
    assert all("kernels" in heading.partition(":")[0] for heading in headings), text
    return text, {int(heading.split(":")[1]): heading.partition("error: ")[2] for heading in reversed(headings)}


@pytest.mark.parametrize(
    ("tag", "name"),
    [
        ("template", "Conv3dApi"),
        ("function", "h2exp10"),
        ("member", "SetGradOutput"),
        ("header", "conv3d/conv3d_bp_input_api.h"),
    ],
)
def test_what_only_the_vendor_has_is_missing_from_jumar(errors, tag, name):
    assert errors[1][line_with(WRONG, tag)] == f"'{name}' is part of Ascend C, but is missing from Jumar"


@pytest.mark.parametrize("tag", ["typo", "namespace", "member typo", "overload", "inside"])
def test_the_users_own_mistake_keeps_clangs_words(errors, tag):
    assert "Jumar" not in errors[1][line_with(WRONG, tag)]


def test_a_call_that_no_overload_takes_may_be_a_form_that_jumar_lacks(errors):
    assert "this form of it is missing from Jumar" in errors[0] and "jumar-" not in errors[0]


def test_a_header_of_the_users_is_not_taken_for_the_vendors(compile_cpp):
    with pytest.raises(jumar.CompileError, match=r":1:10: fatal error: 'tiling\.h' file not found"):
        compile_cpp('#include "tiling.h"\n')


REFUSED = """#include "kernel_operator.h"
#define KERNEL(name) extern "C" __global__ __aicore__ void name(__gm__ int32_t* out, int32_t n)
__aicore__ int Factorial(int n) { return n < 2 ? 1 : n * Factorial(n - 1); }
KERNEL(recursion) { *out = Factorial(n); }  // recursion
__aicore__ int Odd(int n);
__aicore__ int Even(int n) { return n ? Odd(n - 1) : 1; }
__aicore__ int Odd(int n) { return n ? Even(n - 1) : 0; }
KERNEL(mutual) { *out = Even(n); }  // mutual
struct Shape { __aicore__ virtual int Area() { return 1; } };
struct Square : Shape { __aicore__ int Area() override { return 4; } };
KERNEL(virtual_) {
    Shape shape;
    Square square;
    *out = (n ? &shape : &square)->Area();  // virtual_
}
KERNEL(assembly) {
    asm volatile("MOV %0, COND" : "=r"(*out));  // assembly
}
KERNEL(stack) {
    int small[4] = {};
    int table[20000];  // stack
    table[n] = small[n];
    *out = table[n / 2];
}
KERNEL(varying) {
    int table[n];  // varying
    table[n / 2] = 1;
    *out = table[0];
}
KERNEL(heap) {
    *out = *new int(n);  // heap
}
int Elsewhere(int);
KERNEL(undefined) {
    *out = Elsewhere(n);  // undefined
}
struct Tiling { uint16_t rows; float scale; };
extern "C" __global__ __aicore__ void typed(__gm__ float* out, uint8_t n, Tiling tiling) {
    *out = n + tiling.rows * tiling.scale;
}
"""


@pytest.fixture(scope="module")
def module(compile_cpp):
    return compile_cpp(REFUSED)


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("recursion", "Factorial calls itself.*recursion"),
        ("mutual", "(Even|Odd) calls itself.*recursion"),
        ("virtual_", "virtual call"),
        ("assembly", "inline assembly 'MOV"),
        ("stack", r"8\d{4} bytes of stack, and a core has 32768"),
        ("varying", "constant length"),
        ("heap", "no heap"),
        ("undefined", "calls Elsewhere, which this file does not define"),
    ],
)
def test_what_a_kernel_cannot_hold_is_refused_by_name_at_its_line(module, name, words):
    with pytest.raises(jumar.KernelError, match=words) as raised:
        module[name][1](np.zeros(1, np.int32), 3)
    assert line_with(REFUSED, name) in [place.line for place in (raised.value, *raised.value.related)]


OUT, TILING = np.zeros(1, np.float32), {"rows": 2, "scale": 0.5}


@pytest.mark.parametrize(
    ("arguments", "error", "words"),
    [
        ((OUT, 1), TypeError, r"typed takes \(out, n, tiling\), but was given 2 arguments"),
        ((OUT, 1, TILING, 4), TypeError, "was given 4 arguments"),
        ((np.zeros(1), 1, TILING), TypeError, r"'out' has dtype float64, but its parameter is a float\*"),
        (([0.0], 1, TILING), TypeError, "'out' is a pointer.*not list"),
        ((np.zeros(8, np.float32)[::2], 1, TILING), ValueError, "'out'.*contiguous"),
        ((OUT, 256, TILING), OverflowError, "'n'.*256"),
        ((OUT, -1, TILING), OverflowError, "'n'.*-1"),
        ((OUT, 1.5, TILING), TypeError, "'n' must"),
        ((OUT, "1", TILING), TypeError, "'n' must"),
        ((OUT, OUT, TILING), TypeError, "'n' must"),
        ((OUT, 1, 7), TypeError, "'tiling' is a Tiling: give a dict"),
        ((OUT, 1, b"abc"), ValueError, "'tiling' has 3 bytes, but its type has 8"),
        ((OUT, 1, {"row": 2}), TypeError, "no field 'row'; its fields are rows, scale"),
        ((OUT, 1, {"rows": 1 << 16}), OverflowError, r"'tiling\.rows'"),
    ],
)
def test_a_wrong_argument_is_named(module, arguments, error, words):
    with pytest.raises(error, match=words):
        module.typed[1](*arguments)


@pytest.mark.parametrize(
    ("blocks", "error"), [(0, ValueError), (1 << 20, ValueError), (1.5, TypeError), ((), TypeError)]
)
def test_a_wrong_number_of_blocks_is_named(module, blocks, error):
    with pytest.raises(error, match=r"typed.*blocks"):
        module.typed[blocks](OUT, 1, TILING)


def test_a_kernel_that_is_not_there_lists_those_that_are(module):
    with pytest.raises(AttributeError, match=r"no kernel is named 'typd'; the kernels are .*typed"):
        module.typd[1]()


SMALL = """#include "value.h"
extern "C" __global__ __aicore__ void kernel(__gm__ int32_t* out) { *out = VALUE + EXTRA; }
"""


def result_of(module):
    out = np.zeros(1, np.int32)
    module.kernel[1](out)
    return out[0]


def test_only_a_change_starts_the_compiler(tmp_path, monkeypatch):
    main, header = tmp_path / "main.cpp", tmp_path / "first" / "value.h"
    header.parent.mkdir()
    main.write_text(SMALL)
    header.write_text("#define VALUE 10\n")

    def run(extra):
        return result_of(jumar.load(main, include_dirs=[header.parent], defines={"EXTRA": extra}))

    assert (run(1), run(2)) == (11, 12)
    with monkeypatch.context() as patch:
        patch.setattr(subprocess, "Popen", None)
        assert (run(1), run(2)) == (11, 12)
    stamp = header.stat()
    header.write_text("#define VALUE 20\n")
    os.utime(header, ns=(stamp.st_atime_ns, stamp.st_mtime_ns))
    assert run(1) == 21
    (tmp_path / "value.h").write_text("#define VALUE 30\n")  # this one is found first
    assert run(1) == 31


SAVED = """// 向量加法
#include "kernel_operator.h"
#include "步骤.h"
extern "C" __global__ __aicore__ void kernel(__gm__ int32_t* out) {
    __ubuf__ int32_t tile[8];  // 暂存
    tile[0] = Step();
    AscendC::GlobalTensor<int32_t> outGm;
    outGm.SetGlobalBuffer(out);
    int unset;
    if (unset) tile[1] = 1;  // 故意 jumar: ignore[uninitialized]
    /* 写回结果 */ outGm.SetValue(0, tile[0]); /* 越界 */ outGm.SetValue(1 << 24, 1);
}
"""
STEP = """// 步长
__aicore__ inline int Step() {
    __ubuf__ int32_t one[8];
    one[0] = 41;
    return one[0] + 1;
}
"""


@pytest.mark.parametrize(
    ("folder", "encoding", "newline"),
    [("算子 库", "utf-8-sig", "\r\n"), ("a;b#c$d %s", "gbk", "\r\n"), ("x: y'$$(z)", "utf-8", "\r")],
)
def test_a_file_as_people_save_it_gives_the_same_result(tmp_path, folder, encoding, newline):
    (main := tmp_path / folder / "加 法.cpp").parent.mkdir()
    # A file's name has the file system's encoding, whatever its comments have.
    for path, text in ((main, SAVED), (main.with_name("步骤.h"), STEP)):
        path.write_bytes(text.replace("\n", newline).encode(encoding).replace("步骤".encode("gbk"), "步骤".encode()))
    out = np.zeros(1, np.int32)
    with jumar.check() as report, pytest.raises(jumar.KernelError):
        jumar.load(main).kernel[1](out)
    (finding,) = report.findings
    assert (out[0], finding.file, finding.line) == (42, str(main), 11)
    assert finding.message.startswith("SetValue (outGm) writes") and "outGm.SetValue(1 << 24, 1);" in str(finding)


@pytest.mark.parametrize("use", ["jumar.load('empty.cpp')", "import jumar.cli; jumar.cli.main(['cmake-dir'])"])
def test_without_the_extra_the_message_says_what_to_install(tmp_path, use):
    (tmp_path / "empty.cpp").write_text("")
    code = f"import sys, jumar; sys.modules['ziglang'] = None; {use}"
    run = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True)
    assert "pip install 'jumar[cpp]'" in run.stderr.splitlines()[-1]
