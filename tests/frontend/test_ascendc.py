"""The emitted source."""

import ctypes

import numpy as np

import asc
from asc.language.core.struct import Field, Struct
from asc.runtime.jit import MockTensor
from jumar import settings
from jumar.ascendc.names import string_literal
from tests.frontend.programs import build_for_host
from tests.frontend.support import needs_compiler


def scale(x, tile_length):
    x_gm = asc.GlobalTensor()
    x_gm.set_global_buffer(x + tile_length * 2)
    x_local = asc.LocalTensor(x.dtype, asc.TPosition.VECIN, 0, 256)
    total = 0
    for tile in range(4):
        offset = tile * tile_length
        asc.muls(x_local[offset:], x_local, 0.5, tile_length - 1)
        total += offset
    x_gm.set_value(total, 0)


def test_the_source_reads_like_the_kernel():
    lines = [line.strip() for line in asc.jit(scale).compile(MockTensor(asc.float32), 8).source.splitlines()]
    start = lines.index('extern "C" __global__ __aicore__ void scale(__gm__ float* x, int32_t tile_length)')
    assert lines[start + 2 :] == [
        "AscendC::GlobalTensor<float> x_gm;",
        "x_gm.SetGlobalBuffer(x + tile_length * 2);",
        "AscendC::LocalTensor<float> x_local(AscendC::TPosition::VECIN, 0, 256);",
        "int32_t total = 0;",
        "for (int32_t tile = 0; tile < 4; ++tile) {",
        "int32_t offset = tile * tile_length;",
        "AscendC::Muls<float, true>(x_local[offset], x_local, 0.5f, tile_length - 1);",
        "total += offset;",
        "}",
        "x_gm.SetValue(total, 0.0f);",
        "}",
    ]


@needs_compiler
def test_any_python_name_is_valid_cpp(tmp_path):
    class template(Struct):
        int = Field(asc.int8, 1)
        长度 = Field(asc.int64, 20)

    @asc.jit
    def switch(new, template: template, int32_t):
        AscendC = asc.GlobalTensor()
        AscendC.set_global_buffer(new)
        half, _, __gm__, größe = template.int, template.长度, int32_t + 1, int32_t * 2
        INT32_MAX = half + _ + __gm__ + größe
        AscendC.set_value(0, INT32_MAX)

    out = np.zeros(1, np.int32)
    source = switch.compile(out, template(), 100).source
    assert source.isascii()
    build_for_host(tmp_path, [source]).switch_(ctypes.c_void_p(out.ctypes.data), template().pack(), 100)
    assert out[0] == 322


@needs_compiler
def test_text_stays_text(tmp_path):
    text = '"); exit(1); // ??/ \\ \n\x017 温度 %d'
    library = build_for_host(tmp_path, [f'extern "C" const char* text() {{ return {string_literal(text)}; }}'])
    library.text.restype = ctypes.c_char_p
    assert library.text().decode() == text


def test_inline_code_is_emitted(tmp_path, monkeypatch):
    @asc.jit
    def kernel(n):
        asc.inline("#define TWICE(x) ((x) * 2)", before_function=True)
        asc.inline("if ($0) { Use(TWICE($1)); }", (n, n + 1))

    monkeypatch.setenv("PYASC_DUMP_PATH", str(tmp_path / "dump"))
    kernel.compile(3)
    source = (tmp_path / "dump" / "ascendc.cpp").read_text()
    assert source.index("#define TWICE") < source.index("extern") < source.index("if (n) { Use(TWICE(n + 1)); }")


def test_each_sink_gets_each_kernel_once(monkeypatch):
    kernel, seen = asc.jit(scale), []
    kernel[1](np.zeros(256, np.float32), 8)
    monkeypatch.setattr(settings.choices, "source_sinks", [lambda name, source: seen.append((name, "half" in source))])
    for dtype in (np.float32, np.float16, np.float32):
        kernel[1](np.zeros(256, dtype), 16)
    assert seen == [("scale", False), ("scale", True)]
