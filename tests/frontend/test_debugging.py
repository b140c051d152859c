"""Printing, asserting and profiling in pyasc's own spellings, and its options for a launch."""

import importlib
import json
import linecache

import numpy as np
import pytest

import asc
import jumar
from asc.codegen.function_visitor import CustomBuiltins
from asc.lib.profiling import Profiler, ProfilingTask, task_time_median
from asc.runtime import config
from asc.runtime.launcher import get_platform_info
from tests.frontend.support import bound, put, results


@asc.jit
def chatty(x, n: int, ratio: float):
    asc.static_print("traced", 8, sep=":")
    print("100%", n, (ratio, "a"), asc.uint32(n), sep="|", end="\\n!\n")
    local = asc.LocalTensor(asc.int32, asc.TPosition.VECCALC, 0, 8)
    asc.duplicate(local, n, 8)
    asc.device_print("before", local, bound(x))
    print()


def test_print_runs_with_the_kernel_and_static_print_with_the_tracer(capsys):
    for _ in range(2):
        chatty[1](np.zeros(8, np.int32), -3, 0.5)
    out = capsys.readouterr().out
    assert out.count("traced:8\n") == 1
    assert out.count(f"100%|-3|(0.500000, 'a')|{2**32 - 3}\\n!\nbefore\nDumpTensor") == 2
    assert f"{[-3] * 8}\nGlobalTensor(addr=0x" in out
    assert out.endswith("dtype=int32)\n\n")


@asc.jit
def guarded(y, n: int):
    assert n > 0
    asc.device_assert(n - 5, "5% of {n} is wrong")
    asc.device_assert(True)
    put(y, n.max(3), n.min(3), (n > 2).logical_not())


@pytest.mark.parametrize(("n", "message", "line"), [(0, "n > 0", "assert n"), (5, "5% of {n} is wrong", "n - 5")])
def test_a_failed_assertion_stops_the_launch_at_its_line(n, message, line):
    with pytest.raises(jumar.KernelError) as caught:
        results(guarded, 3, n)
    assert caught.value.message == f"Assertion failed: {message}"
    assert line in linecache.getline(caught.value.file, caught.value.line)


def test_assertions_that_hold_change_nothing_and_trap_on_a_card():
    assert results(guarded, 3, 2) == [3, 2, 1]
    source = guarded.compile(np.zeros(3, np.int64), 2).source
    assert 'AscendC::printf("Assertion failed: n > 0\\n");' in source
    assert "AscendC::Trap();" in source


def test_custom_builtins_replace_names_and_assert():
    seen = []

    @asc.jit
    def kernel(y):
        assert 1 > 2, "noted"
        put(y, abs(-4))

    for factor in (2, 3):
        builtins = CustomBuiltins({"assert": lambda *given: seen.append(given)}, abs=lambda x, by=factor: x * by)
        assert results(kernel, 1, custom_builtins=builtins) == [-4 * factor]
    assert seen[0] == (False, "noted")


@asc.jit
def count_blocks(y):
    if asc.get_block_idx() == 0:
        put(y, asc.get_block_num())


@pytest.mark.parametrize("launch", [None, (), (None, None)])
def test_a_launch_with_no_count_takes_every_ai_core(launch):
    config.set_platform("Model", config.Platform.Ascend950PR_9599)
    y = np.zeros(1, np.int64)
    count_blocks[launch](y)
    assert y[0] == 36
    assert get_platform_info(config.Platform.Ascend950PR_9599).ub_size == 248 * 1024
    assert str(config.platform_to_arch("Ascend950PR_9599")) == "c310"


def test_the_profiler_gives_the_timelines_estimates(tmp_path):
    profiler, y = Profiler(tmp_path / "结果"), np.zeros(3, np.int64)
    with jumar.profile() as expected, profiler.profile():
        count_blocks[2](y)
        guarded[1](y, 1)
    count_blocks[1](y)
    tasks = profiler.last_result.tasks
    assert [(task.name, task.type) for task in tasks] == [(n, "AI_VECTOR_CORE") for n in ("count_blocks", "guarded")]
    assert task_time_median(tasks, "guarded") == round(expected.launches[1].time_us, 3)
    (saved,) = (tmp_path / "结果").iterdir()
    assert len(json.loads(saved.read_text())["launches"]) == 2


def test_the_median_skips_warm_ups_and_other_tasks():
    times = [("copy", "MEMCPY", 1), ("a", "AI_CORE", 90), ("b", "AI_CORE", 7), ("a", "AI_CORE", 2), ("a", "AI_CORE", 3)]
    tasks = [ProfilingTask(number, *task) for number, task in enumerate(times)]
    assert task_time_median(tasks, skip=1) == 2.5
    with pytest.raises(RuntimeError, match="no timings for 'b'"):
        task_time_median(tasks, "b", skip=1)


@pytest.mark.parametrize("module", ["asc.experimental", "asc.experimental.asctile", "asctile", "asc2"])
def test_the_experimental_tile_language_says_that_it_is_missing(module):
    with pytest.raises(ImportError, match="does not support pyasc's experimental tile language"):
        importlib.import_module(module)


def test_a_tensor_with_no_axes_is_a_number_where_one_is_annotated():
    assert results(guarded, 3, np.array(7)) == [7, 3, 0]


@asc.jit
def formatted(n: int, ratio: float):
    print(f"{{n}} is {n:04d} or {n:#x}, 5% of {ratio:.2f} and {[n, 'a']}")
    assert n % 8 == 0, f"{n} is ragged by {n % 8} at {ratio:.1e}"


def test_f_strings_show_run_time_values_as_python_would(capsys):
    formatted[1](16, 0.125)
    assert capsys.readouterr().out == f"{{n}} is {16:04d} or {16:#x}, 5% of {0.125:.2f} and {[16, 'a']}\n"
    with pytest.raises(jumar.KernelError) as caught:
        formatted[1](12, 250.0)
    assert caught.value.message == f"Assertion failed: 12 is ragged by 4 at {250.0:.1e}"
    assert "%d is ragged by %d at %.1e" in formatted.compile(1, 1.0).source


@asc.jit
def saving(path: asc.ConstExpr[str]):
    tile = asc.LocalTensor(asc.int32, asc.TPosition.VECIN, 64, 16)
    asc.duplicate(tile, asc.int32(asc.get_block_idx()) + 7, 16)
    tile[8:].to_file(path)
    asc.dump_tensor(tile, 0, 8)


def test_to_file_keeps_the_lowest_cores_tile_and_a_dump_names_its_core_and_line(tmp_path, capsys):
    saving[4](str(tmp_path / "块.bin"))
    assert np.fromfile(tmp_path / "块.bin", np.int32).tolist() == [7] * 8
    assert f"core=aiv3, line=test_debugging.py:{saving.location.line + 5}\n[10, 10," in capsys.readouterr().out
    with pytest.raises(jumar.KernelError, match=r"to_file cannot write .*No such file"):
        saving[1](str(tmp_path / "missing" / "tile.bin"))
