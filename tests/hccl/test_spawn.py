import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import asc
import jumar
from tests.hccl.kernels import Case, tensor_at


def test_values_come_in_rank_order():
    assert jumar.spawn(lambda rank: time.sleep(0.01 * (3 - rank)) or rank * rank, ranks=4) == [0, 1, 4, 9]


@asc.jit
def spin(flag: asc.GlobalAddress):
    while tensor_at(flag, asc.int32).get_value(0) == 0:
        pass


def spin_in_python():
    while True:
        time.sleep(0.001)


@pytest.mark.parametrize("others", [lambda: Case().run(0), lambda: spin[1](np.zeros(1, np.int32)), spin_in_python])
def test_a_rank_that_raises_ends_the_others(others):
    mistake = KeyError("lost")

    def run(rank):
        if rank != 2:
            return others()
        time.sleep(0.05)
        raise mistake

    with pytest.raises(KeyError) as caught:
        jumar.spawn(run, 4)
    assert caught.value is mistake
    assert mistake.__notes__ == ["raised on rank 2 of 4"]
    assert not [thread for thread in threading.enumerate() if thread.name.startswith("jumar-rank")]


def test_any_kernels_fault_names_its_rank():
    with pytest.raises(jumar.KernelError) as caught:
        jumar.spawn(lambda rank: spin[1](np.ones(1, np.int32)) if rank != 3 else divide[1](np.ones(1, np.int32), 0), 4)
    assert (caught.value.kind, caught.value.rank) == ("invalid-argument", 3)


@asc.jit
def divide(out: asc.GlobalAddress, by: int):
    tensor_at(out, asc.int32).set_value(0, 1 // by)


def test_a_ranks_own_thread_does_not_pass_for_a_world_of_one():
    def run(rank):
        with ThreadPoolExecutor(1) as worker:
            return worker.submit(Case(ranks=2).run, rank).result()

    with pytest.raises(RuntimeError, match="is on no rank"):
        jumar.spawn(run, 2)
    case = Case(ranks=1)
    np.testing.assert_array_equal(case.run(0), case.input(0))


def test_a_timeout_names_the_slow_rank():
    Case(ranks=1).run(0)
    with pytest.raises(jumar.KernelError, match=r"timed out after 0.1 s.*lacks a commit from rank 1"):
        jumar.spawn(lambda rank: time.sleep(0.6) if rank else Case().run(rank), 2, timeout=0.1)


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: jumar.spawn(print, 0), ValueError, "from 1 to"),
        (lambda: jumar.spawn(print), TypeError, "number of ranks"),
        (lambda: jumar.spawn(print, 2.0), TypeError, "number of ranks"),
        (lambda: jumar.spawn(4, print), TypeError, "a function"),
        (lambda: jumar.spawn(print, 2, timeout=-1), ValueError, "seconds above 0"),
        (lambda: jumar.spawn(lambda rank: jumar.spawn(print, 2), 1), RuntimeError, "ranks of its own"),
        (lambda: jumar.new_group("world", [0]), ValueError, "always exists"),
        (lambda: jumar.new_group("twice", [0, 0]), ValueError, "distinct"),
        (lambda: jumar.new_group("", [0]), ValueError, "1 to 127 bytes"),
        (lambda: jumar.new_group("half", 2), TypeError, "list of integers"),
        (lambda: jumar.spawn(lambda rank: jumar.new_group("wide", [0, 5]), 2), ValueError, "size is 2"),
        (lambda: jumar.spawn(lambda r: [jumar.new_group("g", g) for g in ([0], [0, 1])], 2), ValueError, "exists"),
        (lambda: Case().run(0, group="nowhere"), ValueError, "no group 'nowhere'"),
        (lambda: jumar.spawn(lambda r: Case().run(r, group=jumar.new_group("g", [0])), 2), ValueError, "1 is not in"),
    ],
)
def test_bad_input(call, error, words):
    with pytest.raises(error, match=words):
        call()


@pytest.mark.parametrize(("name", "text"), [("HCCL_BUFFSIZE", "lots"), ("JUMAR_HCCL_TIMEOUT", "0")])
def test_bad_settings(name, text, monkeypatch):
    monkeypatch.setenv(name, text)
    with pytest.raises(ValueError, match=name):
        jumar.spawn(print, 2)
