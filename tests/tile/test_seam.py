"""How Jumar sits inside TileLang: versions, caches, sources and benchmarks."""

import math
from importlib import metadata

import pytest
import tilelang
import tilelang.ascend.language as T
import torch
from tilelang.ascend import transform
from tilelang.profiler import do_bench

import jumar
import jumar.tile
from jumar import settings


def doubling(threads=32):
    @T.prim_func
    def double(x: T.Tensor((64,), "float32"), out: T.Tensor((64,), "float32")):
        with T.Kernel(1), T.SimtVF(threads=threads):
            for i in T.Parallel(64):
                out[i] = x[i] * 2

    return double


def doubles(kernel):
    return kernel(torch.arange(64.0).npu()).tolist() == list(range(0, 128, 2))


def test_another_version_is_refused_with_what_to_install(monkeypatch):
    monkeypatch.setattr(metadata, "version", lambda name: "0.1.15")
    with pytest.raises(ImportError, match=r"runs TileLang 0\.1\.16, but 0\.1\.15 is installed.*jumar\[tile\]"):
        jumar.tile.activate()


def test_lowering_is_kept_in_our_cache_and_not_in_tilelangs(monkeypatch, tmp_path):
    monkeypatch.setenv("JUMAR_CACHE_DIR", str(tmp_path / "ours"))
    monkeypatch.setattr(tilelang.env, "TILELANG_CACHE_DIR", str(tmp_path / "theirs"))
    schedules, schedule = [], transform.AutoSchedule
    monkeypatch.setattr(transform, "AutoSchedule", lambda: schedules.append(1) or schedule())

    assert doubles(tilelang.compile(doubling(), out_idx=-1))
    assert doubles(tilelang.compile(doubling(), out_idx=-1))
    assert len(schedules) == 1
    assert not [path for path in (tmp_path / "theirs").rglob("*") if path.is_file()]

    (entry,) = (tmp_path / "ours" / "tilelang").iterdir()
    entry.write_bytes(entry.read_bytes()[:-9])
    assert doubles(tilelang.compile(doubling(), out_idx=-1))
    assert len(schedules) == 2


def test_the_source_is_tilelangs_own_and_reaches_emit(monkeypatch):
    emitted = {}
    monkeypatch.setattr(settings.choices, "source_sinks", [emitted.__setitem__])
    source = tilelang.compile(doubling(), out_idx=-1).get_kernel_source()
    assert "__simt_vf__" in source
    assert emitted == {"double": source}


def test_only_the_950_runs_tilelang(monkeypatch):
    monkeypatch.setenv("JUMAR_CHIP", "Ascend910B1")
    with pytest.raises(ValueError, match="cannot run on Ascend910B1"):
        tilelang.compile(doubling(), out_idx=-1)


def test_the_cython_back_end_needs_no_compiler(monkeypatch):
    monkeypatch.setattr("tilelang.contrib.cc.get_cplus_compiler", lambda: None)
    assert doubles(tilelang.compile(doubling(), out_idx=-1, execution_backend="cython"))


def test_kernels_compile_in_parallel():
    kernels = tilelang.par_compile([doubling(32), doubling(64)], out_idx=-1, executor="process")
    assert all(map(doubles, kernels))


def test_do_bench_gives_the_estimate_and_never_the_hosts_time():
    kernel, x = tilelang.compile(doubling(), out_idx=-1), torch.ones(64).npu()
    with jumar.profile() as profile:
        kernel(x)
    with pytest.warns(RuntimeWarning, match="estimate"):
        assert do_bench(lambda: kernel(x), backend="msprof") == pytest.approx(profile.launches[0].time_us / 1000)
    with pytest.warns(RuntimeWarning, match="estimate"):
        assert kernel.get_profiler().do_bench() == pytest.approx(profile.launches[0].time_us / 1000)
    with pytest.warns(RuntimeWarning, match="NaN"):
        assert math.isnan(do_bench(lambda: x + x))


def test_a_launch_of_no_blocks_is_refused_as_in_tilelangs_launcher():
    @T.prim_func
    def mark(out: T.Tensor((4,), "float32"), blocks: T.int32):
        with T.Kernel(blocks) as block:
            out[block] = 1

    kernel, out = tilelang.compile(mark), torch.zeros(4).npu()
    for blocks in (0, -1):
        with pytest.raises(RuntimeError, match=f"grid of T.Kernel is {blocks} blocks"):
            kernel(out, blocks)
    kernel(out, 1)
    assert out.tolist() == [1, 0, 0, 0]
