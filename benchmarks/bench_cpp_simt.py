"""Threads in Ascend C against the same kernel in TileLang."""

from pathlib import Path

import jumar
from benchmarks.bench_tile import ELEMENTS, add, tilelang, torch
from benchmarks.harness import best_times, cost

CORES = 64


def run():
    x, y, ours, theirs = (torch.randn(ELEMENTS).npu() for _ in range(4))
    kernel = jumar.load(Path(__file__).with_name("simt_add.cpp"), chip="Ascend950PR_9599").add[CORES]
    twin = tilelang.compile(add(in_threads=True, cores=CORES))
    times = best_times(lambda: kernel(x, y, ours, ELEMENTS // CORES), lambda: twin(x, y, theirs))
    assert torch.equal(ours.cpu(), theirs.cpu())
    yield cost("SIMT add of 16M elements in Ascend C, against TileLang", *times, at_most=1.3)
