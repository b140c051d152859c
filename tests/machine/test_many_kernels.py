"""Code and its cache stay bounded, big kernels compile in every mode, and a fork leaves nothing locked."""

import contextlib
import hashlib
import multiprocessing
import os
import runpy
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest

import asc
import jumar
from asc.codegen.errors import CodegenError
from jumar import disk_cache

MODES = (contextlib.nullcontext, jumar.check, jumar.profile)
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")


def fill(y, value: asc.ConstExpr):
    out = asc.GlobalTensor()
    out.set_global_buffer(y)
    out.set_value(0, value)


def filled(value):
    y = np.zeros(1, np.int32)
    asc.jit(fill)[1](y, value)
    return y[0]


def executable_bytes():
    rows = (line.split() for line in Path("/proc/self/maps").read_text().splitlines())
    ranges = (row[0].split("-") for row in rows if "x" in row[1])
    return sum(int(end, 16) - int(start, 16) for start, end in ranges)


@on_linux
def test_code_goes_with_its_kernel_and_a_live_kernel_keeps_its_own():
    kept, y = asc.jit(fill), np.zeros(1, np.int32)
    kept[1](y, -1)
    assert [filled(value) for value in range(20)] == list(range(20))
    before = executable_bytes()
    assert [filled(value) for value in range(20, 60)] == list(range(20, 60))
    assert executable_bytes() - before < 10 * 4096
    y[0] = 0
    kept[1](y, -1)
    assert y[0] == -1


def test_a_fault_has_its_own_words_where_freed_code_was():
    def look(y, index, length: asc.ConstExpr):
        asc.array(asc.int32, length)[index] = 1

    def divide(y, index, length: asc.ConstExpr):
        asc.array(asc.int32, 1)[0] = length // (index - 1000)

    for length in range(1, 40):
        kernel, words = (look, "outside an array") if length % 3 else (divide, "division by zero")
        with pytest.raises(jumar.KernelError, match=words):
            asc.jit(kernel)[1](np.zeros(1, np.int32), 1000, length)


@on_linux
def test_running_out_of_mappings_is_an_error_that_can_be_survived():
    if int(Path("/proc/sys/vm/max_map_count").read_text()) > 1 << 17:
        pytest.skip("this system allows too many mappings to use up quickly")
    script = f"""
import contextlib, mmap, runpy
filled = runpy.run_path({__file__!r})["filled"]
filled(1)
taken = []
with contextlib.suppress(OSError, MemoryError):
    while True:
        taken.append(mmap.mmap(-1, 1))
del taken[-16:]
try:
    filled(2)
except MemoryError as error:
    taken.clear()
    print(error, filled(3))
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout.endswith("vm.max_map_count 3\n"), done.stderr


def test_the_disk_cache_drops_what_was_used_longest_ago(tmp_path, monkeypatch):
    monkeypatch.setenv("JUMAR_CACHE_DIR", str(tmp_path))
    monkeypatch.setenv("JUMAR_CACHE_MB", "1")
    names = [hashlib.md5(bytes([number])).hexdigest() for number in range(100)]
    paths = [tmp_path / ("", "tilelang", "card")[number % 3] / f"{name}.o" for number, name in enumerate(names)]
    users = [tmp_path / "notes.txt", tmp_path / f"{names[0]}.png"]
    for path in users:
        path.write_text("not the cache's")
        os.utime(path, (0, 0))
    for number, path in enumerate(paths):
        disk_cache.write(path, bytes(30_000))
        os.utime(path, (number, number)) if number else None
        assert disk_cache.read(paths[0]) == bytes(30_000)
        assert sum(each.stat().st_size for each in paths if each.exists()) <= 1 << 20
    assert not paths[1].exists()
    assert all(path.exists() for path in [*paths[-20:], *users])


def test_a_bad_cache_size_is_named(tmp_path, monkeypatch):
    monkeypatch.setenv("JUMAR_CACHE_MB", "4G")
    with pytest.raises(ValueError, match="JUMAR_CACHE_MB is '4G'"):
        disk_cache.write(tmp_path / "entry.o", b"")


@pytest.mark.parametrize(("dtype", "length"), [("int32", 8192), ("float16", 100), ("int8", 100), ("uint64", 100)])
def test_a_table_holds_its_constants_and_its_run_time_items(dtype, length):
    @asc.jit
    def copy_table(y, first, table: asc.ConstExpr):
        out = asc.GlobalTensor()
        out.set_global_buffer(y)
        items = asc.array(y.dtype, [first, *table])
        for index in range(len(items)):
            out.set_value(index, items[index])

    expected = np.random.default_rng(0).integers(-99, 99, length).astype(dtype)
    for mode in MODES[:2]:
        y = np.zeros_like(expected)
        with mode():
            copy_table[1](y, expected[0], expected[1:].tolist())
        assert (y == expected).all()


CHAINS = {
    "elif": lambda n: "a = 0\n    " + "\n    el".join(f"if n == {i}:\n        a = {7 * i}" for i in range(n)),
    "else": lambda n: "a = " + "".join(f"{7 * i} if n == {i} else " for i in range(n)) + "0",
    "sum": lambda n: "a = 7 * n" + " + n - n" * (n // 2),
    "or": lambda n: "a = 7 * n if " + " or ".join(f"n == {i}" for i in range(n)) + " else 0",
}  # fmt: skip


def chain(folder, kind, length):
    path = folder / "chain.py"
    head = "import asc\n@asc.jit\ndef pick(y, n):\n    out = asc.GlobalTensor()\n    out.set_global_buffer(y)\n    "
    path.write_text(head + CHAINS[kind](length) + "\n    out.set_value(0, a)\n")
    return runpy.run_path(str(path))["pick"]


@pytest.mark.parametrize("kind", CHAINS)
def test_a_long_chain_works_in_every_mode(tmp_path, kind):
    pick, limit = chain(tmp_path, kind, 490), sys.getrecursionlimit()
    for mode in MODES:
        y = np.zeros(1, np.int32)
        with mode():
            pick[1](y, 480)
        assert y[0] == 7 * 480
    assert "SetValue" in pick.compile(y, 1).source
    assert sys.getrecursionlimit() == limit


@pytest.mark.parametrize("kind", ["elif", "else", "sum"])
def test_a_longer_chain_is_refused_at_its_line(tmp_path, kind):
    with pytest.raises(CodegenError, match=r"chain\.py:\d+: .* nested more than 500 deep"):
        chain(tmp_path, kind, 900)[1](np.zeros(1, np.int32), 1)


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_child_forked_while_a_thread_compiles_and_launches_can_do_both():
    stop, has_begun = threading.Event(), threading.Event()

    def keep_busy():
        for value in range(1000, 1 << 30):
            filled(value)
            has_begun.set()
            if stop.is_set():
                return

    thread = threading.Thread(target=keep_busy)
    thread.start()
    has_begun.wait(60)
    children = [multiprocessing.get_context("fork").Process(target=lambda: os._exit(filled(7))) for _ in range(4)]
    try:
        for child in children:
            child.start()
        for child in children:
            child.join(20)
        assert [child.exitcode for child in children] == [7] * 4
    finally:
        stop.set()
        thread.join()
        for child in children:
            if child.is_alive():
                child.kill()
