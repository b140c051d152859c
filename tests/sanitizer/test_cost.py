"""Checking keeps no memory that it does not need, and its report does not depend on the host's threads."""

import contextlib
import gc
import tracemalloc
import weakref

import numpy as np
import pytest
import torch

import asc
import jumar
from tests.machine.support import tensor_at
from tests.sanitizer.support import Pipe, assert_found, assert_silent, loaded, ones, store, ub


@asc.jit
def move(x, y, offset):
    asc.printf("")
    store(y + offset, loaded(x))


@pytest.mark.parametrize("observer", [jumar.check, jumar.profile, contextlib.nullcontext])
@pytest.mark.parametrize("offset", [0, -64], ids=["completes", "faults"])
def test_a_launch_lets_go_of_its_arguments_without_the_collector(observer, offset):
    with observer():
        move[1](ones(), ones(), 0)
        x = ones()
        alive = weakref.ref(x)
        gc.disable()
        try:
            with contextlib.suppress(jumar.KernelError):
                move[1](x, ones(), offset)
            del x
            assert alive() is None
        finally:
            gc.enable()


def test_an_empty_tensor_that_no_kernel_reaches_gets_no_shadow():
    with jumar.check():
        move[1](ones(), ones(), 0)
        unused = torch.empty(64 << 20, dtype=torch.uint8, device="npu")
        tracemalloc.start()
        move[1](ones(), ones(), 0)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    assert peak < unused.numel() // 4


@asc.jit
def move_by_table(table):
    addresses = tensor_at(table)
    source = asc.reinterpret_address(addresses.get_value(0), asc.float32)
    target = asc.reinterpret_address(addresses.get_value(1), asc.float32)
    store(target, loaded(source))


def test_a_tensor_that_is_reached_through_a_table_is_checked():
    empty, filled, out = (torch.empty(64, device="npu") for _ in range(3))

    def launch(source, target):
        return lambda: move_by_table[1](np.array([source.data_ptr(), target.data_ptr()], np.uint64))

    assert_found(launch(empty, out), "uninitialized", "data_copy")
    assert_silent(launch(torch.ones(64, device="npu"), filled))
    assert_silent(launch(filled, out))


@asc.jit
def collide(x, y, rounds):
    tile = ub(0, 256)
    for turn in range(rounds):
        asc.data_copy(tile, tensor_at(x), 256)
        asc.pipe_barrier(Pipe.PIPE_ALL)
        asc.data_copy(tensor_at(y + turn * 256 + asc.get_block_idx() % 3 * 8), tile, 128)
        asc.data_copy(tensor_at(x), tile, 8)
        asc.pipe_barrier(Pipe.PIPE_ALL)


def test_a_report_is_the_same_with_any_number_of_threads(monkeypatch):
    texts = set()
    for threads in "1234" * 2:
        monkeypatch.setenv("JUMAR_THREADS", threads)
        with jumar.check() as report:
            collide[60](ones(256), ones(300 * 256), 300)
        assert len(report.errors) >= 2
        texts.add(str(report))
    assert len(texts) == 1
