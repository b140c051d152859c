"""TileLang's lowering is slow: it is done once, shows progress, and keeps the user's lines."""

import io
import linecache
import runpy
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
import tilelang
import torch
from tilelang.ascend import transform

import jumar
from jumar.tile import progress

SOURCE = """\
import tilelang.ascend.language as T
from tilelang.ascend.language import simd as S

@T.prim_func
def shifted(x: T.Tensor((256,), "float32"), y: T.Tensor((256,), "float32"), first: T.int32, second: T.int32):
    with T.Kernel(1):
        line = T.alloc_shared((256,), "float32")
        copies = T.alloc_shared((256,), "float32")
        T.device_assert(first >= 0, "negative")
        T.copy(x, line)
        with T.SimdVF():
            for i in T.unroll(2, explicit=True):
                lanes = S.vld(line[i * first])
                S.vsts(copies[i * 64], lanes)
                lanes = S.vld(line[i * second])
                S.vsts(copies[128 + i * 64], lanes)
        T.copy(copies, y)
"""


@pytest.fixture
def lowerings(monkeypatch, tmp_path):
    """Grows by one for each lowering, from an empty cache."""
    monkeypatch.setenv("JUMAR_CACHE_DIR", str(tmp_path / "cache"))
    calls, schedule = [], transform.AutoSchedule
    monkeypatch.setattr(transform, "AutoSchedule", lambda: calls.append(1) or schedule())
    return calls


def function_of(path, source=SOURCE):
    path.write_text(source, encoding="utf-8")
    linecache.checkcache()
    return runpy.run_path(str(path))["shifted"]


def faulty_line(kernel, first, second):
    with pytest.raises(jumar.KernelError) as caught:
        kernel(torch.zeros(256).npu(), torch.zeros(256).npu(), first, second)
    return linecache.getline(caught.value.file, caught.value.line).strip()


def names_its_own_lines(kernel):
    assert faulty_line(kernel, 1, 8) == "lanes = S.vld(line[i * first])"
    assert faulty_line(kernel, 8, 1) == "lanes = S.vld(line[i * second])"
    assert faulty_line(kernel, -8, 8).startswith("T.device_assert(")


def test_comments_and_blank_lines_keep_the_lowering_and_move_its_lines(lowerings, tmp_path):
    path = tmp_path / "内核.py"
    names_its_own_lines(tilelang.compile(function_of(path)))
    edited = "# 注释\n" + SOURCE.replace("        T.copy(x", "\n\n        T.copy(x").replace(
        "lanes)\n", "lanes)\n# a\n"
    )
    kernel = tilelang.compile(function_of(path, edited))
    names_its_own_lines(kernel)
    assert len(lowerings) == 1
    assert ":10 in shifted" in kernel.get_kernel_source()

    tilelang.compile(function_of(path, edited.replace("128 + i", "0 + i")))
    assert len(lowerings) == 2


def test_a_kernel_that_moves_to_another_file_is_profiled_there(lowerings, tmp_path):
    source = SOURCE.replace('"negative"', "no_stack_info=True")
    tilelang.compile(function_of(tmp_path / "old.py", source))
    kernel = tilelang.compile(function_of(tmp_path / "new.py", "\n" * 40 + source))
    assert len(lowerings) == 1
    (tmp_path / "old.py").unlink()
    names_its_own_lines(kernel)
    with jumar.profile() as profile:
        kernel(torch.zeros(256).npu(), torch.zeros(256).npu(), 8, 8)
    assert "new.py" in str(profile) and "old.py" not in str(profile)


def test_statements_that_shared_a_line_get_their_own(lowerings, tmp_path):
    tilelang.compile(function_of(tmp_path / "a.py", SOURCE.replace("lanes)\n                lanes", "lanes); lanes")))
    names_its_own_lines(tilelang.compile(function_of(tmp_path / "a.py")))


def test_two_that_want_one_kernel_lower_it_once(lowerings, tmp_path):
    functions = [function_of(tmp_path / "a.py") for _ in range(2)]
    with ThreadPoolExecutor(2) as pool:
        assert len(list(pool.map(tilelang.compile, functions))) == 2
    assert len(lowerings) == 1


def test_a_cache_that_cannot_be_written_only_costs_time(lowerings, tmp_path):
    (tmp_path / "cache").mkdir()
    (tmp_path / "cache" / "tilelang").write_text("not a folder")
    assert "shifted" in tilelang.compile(function_of(tmp_path / "a.py")).get_kernel_source()


@pytest.mark.parametrize("is_terminal", [True, False])
def test_a_long_lowering_shows_on_a_terminal_only(lowerings, monkeypatch, tmp_path, is_terminal):
    stream, schedule = io.StringIO(), transform.AutoSchedule
    stream.isatty = lambda: is_terminal
    monkeypatch.setattr(sys, "stderr", stream)
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0.01)
    monkeypatch.setattr(transform, "AutoSchedule", lambda: time.sleep(0.3) or schedule())
    tilelang.compile(function_of(tmp_path / "a.py"))
    assert ("TileLang is lowering shifted" in stream.getvalue()) == is_terminal
