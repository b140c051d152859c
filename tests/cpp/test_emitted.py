"""An `asc` kernel gives the same bits by way of its Ascend C, and `asc.inline` runs that way."""

import importlib
import inspect
import sys
from pathlib import Path

import numpy as np
import pytest

import asc
import jumar
from asc.language.core.struct import Field, Struct
from asc.runtime.config import KernelType
from jumar import settings
from jumar.sim.program import Program
from jumar.sim.run.buffers import Buffer, host_bytes

EXAMPLES = [
    path.stem for path in sorted(Path(__file__).parents[2].glob("examples/*.py")) if "@asc.jit" in path.read_text()
]


@pytest.mark.parametrize("name", EXAMPLES)
def test_an_example_gives_the_same_bits(name, monkeypatch):
    launch, runs = Program.launch, {"0": [], "1": []}

    def recorded(program, blocks, arguments):
        launch(program, blocks, arguments)
        assert program.kernel.refuses_when_reached == settings.via_source()
        for buffer in arguments:
            if isinstance(buffer, Buffer) and not any(word in buffer.name for word in ("workspace", "tiling")):
                held = host_bytes(buffer.address, buffer.nbytes).tobytes()
                runs[way].append((settings.thread.rank, buffer.name, hash(held)))

    monkeypatch.setattr(Program, "launch", recorded)
    monkeypatch.setattr(settings.choices, "script_chip", None)
    monkeypatch.setattr("sys.argv", [name])
    for way in runs:
        monkeypatch.setenv("JUMAR_VIA_SOURCE", way)
        importlib.import_module(f"examples.{name}").main()
    assert runs["0"] and sorted(runs["0"]) == sorted(runs["1"])


def line_of(function, text):
    lines, first = inspect.getsourcelines(function.fn)
    return first + next(number for number, line in enumerate(lines) if text in line)


@asc.jit
def tensor_at(address):
    tensor = asc.GlobalTensor()
    tensor.set_global_buffer(address)
    return tensor


class Scale(Struct):
    factor = Field(dtype=asc.int32)
    offset = Field(dtype=asc.int16)


@asc.jit(kernel_type=KernelType.MIX_AIC_1_2, bisheng_options=("-DBONUS=1000",))
def with_inline_code(out, scale, index):
    asc.inline("__aicore__ inline int Twice(int x) { return 2 * x; }", before_function=True)
    if asc.ascend_is_aiv():
        at = index + asc.get_block_idx()
        asc.inline("$0[16 * $1] = Twice($2) + $3 + BONUS;", [out, at, scale.factor, scale.offset])


def test_inline_code_runs_with_a_struct_on_the_cores_of_its_type():
    out = np.zeros(64, np.int32)
    with_inline_code[2](out, Scale(factor=21, offset=-2), 0)
    assert out[::16].tolist() == [1040] * 4


def test_a_fault_in_inline_code_is_at_its_python_line():
    with pytest.raises(jumar.KernelError, match="of 'out'") as raised:
        with_inline_code[1](np.zeros(64, np.int32), Scale(factor=1, offset=0), 1 << 20)
    assert (raised.value.file, raised.value.line) == (__file__, line_of(with_inline_code, "$0[16"))


@pytest.mark.parametrize(
    ("code", "error", "words"),
    [
        ("Frobnicate($0);", jumar.CompileError, "undeclared identifier 'Frobnicate'"),
        ('asm volatile("BAR.ALL");', jumar.KernelError, "inline assembly"),
    ],
)
def test_inline_code_that_cannot_run_is_refused_at_its_python_line(code, error, words):
    @asc.jit
    def kernel(n, code: asc.ConstExpr[str]):
        asc.inline(code, [n])

    with pytest.raises(error, match=words) as raised:
        kernel[1](3, code)
    assert f"{__file__}:{line_of(kernel, 'asc.inline')}:" in str(raised.value)


@asc.jit
def fetch(tile, x):
    asc.data_copy(tile, tensor_at(x), 64)


@asc.jit
def racy(x):
    tile = asc.LocalTensor(asc.float32, asc.TPosition.VECIN, 0, 64)
    fetch(tile, x)
    asc.abs(tile, tile, 64)
    asc.abs(tile[8:], tile[8:], 8)


@pytest.mark.parametrize("auto_sync", [True, False])
def test_findings_are_the_same_by_way_of_the_source(auto_sync, monkeypatch):
    found = []
    for way in "01":
        monkeypatch.setenv("JUMAR_VIA_SOURCE", way)
        with jumar.check() as report:
            racy[1](np.ones(64, np.float32), auto_sync=auto_sync)
        found.append([(each.kind, each.file, each.line, each.hint, each.related[1:]) for each in report.findings])
    assert found[0] == found[1] and "set_flag(HardEvent.MTE2_V, id)" in str(found[1])
    assert ("pipe_barrier" in str(found[1])) is not auto_sync


def test_without_the_extra_inline_code_says_what_to_install(monkeypatch):
    @asc.jit
    def kernel(n):
        asc.inline("(void)$0;", [n])

    monkeypatch.setitem(sys.modules, "ziglang", None)
    with pytest.raises(ModuleNotFoundError, match=r"pip install 'jumar\[cpp\]'"):
        kernel[1](3)
