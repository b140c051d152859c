"""A poll that sees a store is ordered after it. A read that merely comes later is not."""

import time

import numpy as np
import pytest

import asc
import jumar
from tests.machine.support import tensor_at
from tests.sanitizer.support import Pipe, assert_found, assert_silent, findings_of, ones, source_of, ub

SENDS = ["copy", "pad", "atomic", "scalar"]
WAITS = ["copy", "primed", "break", "bounded", "computed", "scalar", "primed scalar"]


@asc.jit
def drain():
    asc.pipe_barrier(Pipe.PIPE_ALL)


@asc.jit
def flush(tensor):
    asc.data_cache_clean_and_invalid(asc.CacheLine.SINGLE_CACHE_LINE, dst=tensor)


@asc.jit
def staging():
    return asc.LocalTensor(asc.int32, asc.TPosition.VECCALC, 1024, 8)


@asc.jit
def send(ready, how: asc.ConstExpr):
    if how in ("scalar", "unflushed"):
        tensor_at(ready).set_value(0, 1)
        if how == "scalar":
            flush(tensor_at(ready))
    elif how == "pad":
        asc.data_copy_pad(tensor_at(ready), staging(), asc.DataCopyExtParams(1, 4, 0, 0, 0))
    else:
        if how == "atomic":
            asc.set_atomic_add(asc.int32)
        asc.data_copy(tensor_at(ready), staging(), 8)
        asc.set_atomic_none()


@asc.jit
def fetch(ready):
    drain()
    asc.data_copy(staging(), tensor_at(ready), 8)
    drain()


@asc.jit
def wait(ready, how: asc.ConstExpr):
    word, seen = staging(), 0
    if how == "copy":
        while seen == 0:
            fetch(ready)
            seen = word.get_value(0)
    elif how == "primed":
        fetch(ready)
        while word.get_value(0) == 0:
            fetch(ready)
    elif how == "break":
        while True:
            fetch(ready)
            if word.get_value(0) == 0:
                continue
            break
    elif how == "bounded":
        for _ in range(1 << 30):
            fetch(ready)
            if word.get_value(0) != 0:
                break
    elif how == "computed":
        tries, total = 0, asc.LocalTensor(asc.int32, asc.TPosition.VECCALC, 2048, 8)
        while seen == 0 and tries < 1 << 30:
            fetch(ready)
            asc.muls(total, word, 2, 8)
            drain()
            seen, tries = total.get_value(0), tries + 1
    elif how == "scalar":
        while seen == 0:
            flush(tensor_at(ready))
            seen = tensor_at(ready).get_value(0)
    elif how == "primed scalar":
        seen = tensor_at(ready).get_value(0)
        while seen == 0:
            flush(tensor_at(ready))
            seen = tensor_at(ready).get_value(0)
    elif how == "cached":
        while tensor_at(ready).get_value(0) == 0:
            pass
    elif how == "once":
        fetch(ready)
    elif how == "search":
        while seen < 4 and tensor_at(ready).get_value(seen) == 0:
            flush(tensor_at(ready))
            seen += 1
    elif how == "bound":
        while seen < tensor_at(ready).get_value(0):
            flush(tensor_at(ready))
            seen += 1
    elif how == "working":
        while seen == 0:
            fetch(ready)
            seen = word.get_value(0)
            asc.data_copy(tensor_at(ready + 16), word, 8)


@asc.jit
def hand_over(box, ready, y, sender, fault, sends: asc.ConstExpr, waits: asc.ConstExpr):
    data = ub(0, 64)
    if asc.get_block_idx() == sender:
        asc.duplicate(data, 7.0, 64)
        asc.duplicate(staging(), 1, 8)
        drain()
        asc.data_copy(tensor_at(box), data, 64)
        if fault == 0:
            drain()
        send(ready, sends)
    else:
        wait(ready, waits)
        asc.data_copy(data, tensor_at(box), 64)
        drain()
        asc.data_copy(tensor_at(y), data, 64)
        if waits in WAITS:
            asc.duplicate(staging(), 0, 8)
            drain()
            asc.data_copy(tensor_at(ready), staging(), 8)


def launch(sends, waits, sender=0, fault=0, stale=(), y=None):
    ready = np.zeros(32, np.int32)
    ready[list(stale)] = 1
    return lambda: hand_over[2](ones(), ready, ones() if y is None else y, sender, fault, sends, waits)


def assert_box_races(run):
    assert_found(run, "race", "data, tensor_at(box)", "tensor_at(box), data")


@pytest.mark.parametrize(
    ("sends", "waits"),
    [*((how, "copy") for how in SENDS), *(("copy", how) for how in WAITS[1:]), ("scalar", "scalar")],
)
def test_a_handshake_is_told_from_its_faults(sends, waits):
    for sender in (0, 1):
        y = ones()
        assert_silent(launch(sends, waits, sender, y=y))
        assert (y == 7).all()
        assert_box_races(launch(sends, waits, sender, fault=1))
    if sends != "atomic":
        assert_box_races(launch(sends, waits, stale=range(8) if waits == "computed" else [0]))


@pytest.mark.parametrize("waits", ["once", "search", "bound", "working"])
def test_a_read_that_does_not_wait_is_a_race(waits):
    for sender in (0, 1):
        found = findings_of(launch("copy", waits, sender))
        lines = [
            source_of(place) for finding in found if finding.kind == "race" for place in (finding, *finding.related)
        ]
        assert any("tensor_at(ready), staging(), 8" in line for line in lines), found


@pytest.mark.parametrize("sender", [0, 1])
def test_a_cache_may_keep_a_poll_from_its_store(sender):
    assert_found(launch("copy", "cached", sender), "cache-line", "get_value(0) == 0", hint="inside the loop")
    assert_found(launch("unflushed", "copy", sender), "cache-line", "staging(), tensor_at(ready)", "set_value")


@asc.jit
def gather_all(boxes, ready, early):
    block, data = asc.get_block_idx(), ub(0, 64)
    words = asc.LocalTensor(asc.int32, asc.TPosition.VECCALC, 2048, 32)
    asc.duplicate(data, 7.0, 64)
    asc.duplicate(staging(), 1, 8)
    drain()
    asc.data_copy(tensor_at(boxes + block * 64), data, 64)
    drain()
    send(ready + block * 8, "copy")
    arrived = 0
    while arrived < 4 - early:
        asc.data_copy(words, tensor_at(ready), 32)
        drain()
        arrived = 0
        for other in range(4 - early):
            arrived += words.get_value(other * 8)
        drain()
    asc.data_copy(ub(4096, 256), tensor_at(boxes), 256)


def test_only_the_words_that_are_tested_order_anything():
    assert_silent(lambda: gather_all[4](ones(256), np.zeros(32, np.int32), 0))
    assert_found(lambda: gather_all[4](ones(256), np.zeros(32, np.int32), 1), "race", "tensor_at(boxes), 256")


@asc.jit
def stream(box, words, rounds, forgets, meets):
    """The receiver clears the ready word and answers with a count, or clears its neighbour by mistake."""
    data = ub(0, 64)
    for turn in range(rounds):
        if asc.get_block_idx() == 0:
            asc.duplicate(data, 7.0, 64)
            asc.duplicate(staging(), 1, 8)
            drain()
            asc.data_copy(tensor_at(box), data, 64)
            drain()
            send(words, "copy")
            fetch(words + 16)
            while staging().get_value(0) <= turn:
                fetch(words + 16)
        else:
            wait(words, "copy")
            asc.data_copy(data, tensor_at(box), 64)
            asc.duplicate(staging(), 0, 8)
            drain()
            send(words + forgets, "pad")
            drain()
            asc.duplicate(staging(), turn + 1, 8)
            drain()
            send(words + 16, "copy")
        drain()
        if meets:
            asc.sync_all()


def test_a_word_that_is_left_set_between_rounds():
    assert_silent(lambda: stream[2](ones(), np.zeros(32, np.int32), 40, 0, 0))
    assert_box_races(lambda: stream[2](ones(), np.zeros(32, np.int32), 2, 1, 1))


@asc.jit
def post(box, ready):
    asc.duplicate(ub(0, 64), 7.0, 64)
    asc.duplicate(staging(), 1, 8)
    drain()
    asc.data_copy(tensor_at(box), ub(0, 64), 64)
    drain()
    send(ready, "copy")


@asc.jit
def collect(box, ready, y):
    wait(ready, "copy")
    asc.data_copy(ub(0, 64), tensor_at(box), 64)
    drain()
    asc.data_copy(tensor_at(y), ub(0, 64), 64)


@pytest.mark.parametrize("sender", [0, 1])
def test_a_rank_polls_for_the_store_of_another_ranks_kernel(sender):
    boxes, words, out = np.ones((20, 64), np.float32), np.zeros((20, 8), np.int32), np.ones((20, 64), np.float32)

    def rank_main(rank):
        for box, ready, y in zip(boxes, words, out, strict=True):
            if rank == sender:
                time.sleep(0.005)
                post[1](box, ready)
            else:
                collect[1](box, ready, y)

    assert_silent(lambda: jumar.spawn(rank_main, 2))
    assert (out == 7).all()
