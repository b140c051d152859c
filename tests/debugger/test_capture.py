"""`jumar.capture` on `asc` kernels."""

import numpy as np
import pytest

import asc
import jumar
from asc.language.core.struct import Field, Struct
from jumar.debugger import capturing
from tests.debugger.support import at, settle
from tests.frontend.support import bound


class Shape(Struct):
    rows = Field(asc.int32)
    gain = Field(asc.float32)


@asc.jit
def scaled(tile, gain):
    asc.muls(tile, tile, gain, 8)  # @helper


@asc.jit
def scale_rows(x, y, shape, title: asc.ConstExpr):
    tile = asc.LocalTensor(asc.float32, asc.TPosition.VECIN, 0, 16)
    total, seen = 0, asc.array(asc.int32, 3)
    for row in range(shape.rows):
        start = (asc.get_block_idx() * shape.rows + row) * 8
        pair = (row, title)  # noqa: F841
        asc.data_copy(tile, bound(x)[start:], 8)
        settle()
        scaled(tile, shape.gain)  # @call
        settle()
        asc.data_copy(  # @first
            bound(y)[start:],
            tile,  # @middle
            8,
        )
        settle()
        total += row
        seen[row] = start


def launch(blocks=2):
    x = np.arange(blocks * 24, dtype=np.float32).reshape(-1, 8)
    y = np.zeros_like(x)
    scale_rows[blocks](x, y, Shape(rows=3, gain=2.0), "rows")
    assert np.array_equal(y, 2 * x)
    return x


def test_each_core_stops_each_time_with_the_values_before_the_line():
    with jumar.capture(at(__file__, "call")) as stops:
        x = launch()
    assert [(stop.core, stop.rank, stop.values["row"]) for stop in stops] == [
        (core, 0, row) for core in ("aiv0", "aiv1") for row in range(3)
    ]
    values = stops[5].values
    assert (values["start"], values["total"], values["pair"], values["title"]) == (40, 1, (2, "rows"), "rows")
    assert (values["shape"].rows, values["shape"]["gain"], values["seen"].tolist()) == (3, 2.0, [24, 32, 0])
    assert values["tile"].tolist() == [*x[5], *[None] * 8]
    assert np.array_equal(values["x"], x) and values["y"][3:].sum(axis=1).tolist() == [*(2 * x[3:5].sum(axis=1)), 0]


def test_captures_nest_and_reach_into_helpers_and_the_middle_of_a_statement():
    with (
        jumar.capture(at(__file__, "helper"), cores=["aiv1"]) as inside,
        jumar.capture(at(__file__, "middle").rpartition("/")[2], cores="aiv1") as after,
        jumar.check() as report,
    ):
        x = launch()
    assert sorted(inside[0].values) == ["gain", "tile"] and len(inside) == 3
    assert [stop.values["tile"][:8].tolist() for stop in after] == (2 * x[3:]).tolist()
    assert not report.findings


def test_a_later_block_does_not_see_what_an_earlier_one_left():
    with jumar.capture(at(__file__, "call"), cores=["aiv99"]) as stops:
        x = launch(100)
    assert stops[0].values["tile"].tolist() == [*x[297], *[None] * 8]


def test_ranks_are_told_apart():
    with jumar.capture(at(__file__, "helper"), cores=["aiv0"]) as stops:
        jumar.spawn(lambda rank: launch(1), 2)
    assert [stop.rank for stop in stops] == [0, 0, 0, 1, 1, 1]


@asc.jit
def handing_over(y):
    tile = asc.LocalTensor(asc.int32, asc.TPosition.VECIN, 0, 8)
    asc.wait_flag(asc.HardEvent.MTE2_V, 0)
    asc.duplicate(tile, 7, 8)
    asc.set_flag(asc.HardEvent.MTE2_V, 0)  # @waiting
    settle()
    asc.data_copy(bound(y), tile, 8)


def test_a_stop_does_not_wait_for_a_flag_that_its_own_core_has_yet_to_set():
    y = np.zeros(8, np.int32)
    with jumar.capture(at(__file__, "waiting")) as stops:
        handing_over[1](y)
    assert stops[0].values["tile"].count() == 0 and y.tolist() == [7] * 8


@asc.jit
def product(a, b, m: asc.ConstExpr, k: asc.ConstExpr, n: asc.ConstExpr):
    left = asc.LocalTensor(asc.float16, asc.TPosition.A1, 0, m * k)
    right = asc.LocalTensor(asc.float16, asc.TPosition.B1, 8192, k * n)
    left0 = asc.LocalTensor(asc.float16, asc.TPosition.A2, 0, m * k)
    right0 = asc.LocalTensor(asc.float16, asc.TPosition.B2, 0, k * n)
    result = asc.LocalTensor(asc.float32, asc.TPosition.CO1, 0, m * n)
    asc.data_copy(left, bound(a), asc.Nd2NzParams(1, m, k, 0, k, m, 1, 0))
    asc.data_copy(right, bound(b), asc.Nd2NzParams(1, k, n, 0, n, k, 1, 0))
    settle()
    for row in range(m // 16):
        asc.load_data(
            left0[row * 16 * k :], left[row * 256 :], asc.LoadData2DParams(0, k // 16, m // 16, 0, 0, False, 0)
        )
    for row in range(k // 16):
        asc.load_data(
            right0[row * 16 * n :], right[row * 256 :], asc.LoadData2DParams(0, n // 16, k // 16, 0, 0, True, 0)
        )
    settle()
    asc.mmad(result, left0, right0, asc.MmadParams(m=m, n=n, k=k))
    settle()  # @multiplied


def test_the_cubes_tensors_give_their_matrices():
    random = np.random.default_rng(0)
    a, b = (random.integers(-4, 5, shape).astype(np.float16) for shape in ((32, 48), (48, 64)))
    with jumar.capture(at(__file__, "multiplied")) as stops:
        product[1](a, b, 32, 48, 64)
    (stop,) = stops
    wanted = {"left": a, "left0": a, "right": b, "right0": b, "result": a.astype(np.float32) @ b}
    assert {name: stop.values[name].matrix(*matrix.shape).tolist() for name, matrix in wanted.items()} == {
        name: matrix.tolist() for name, matrix in wanted.items()
    }
    with pytest.raises(ValueError, match="takes 4096 elements, and this tensor has 1536"):
        stop.values["left"].matrix(64, 64)


def test_a_fault_leaves_the_stops_before_it():
    with jumar.capture(at(__file__, "call")) as stops, pytest.raises(jumar.KernelError, match="outside an array"):
        scale_rows[1](*np.zeros((2, 64), np.float32), Shape(rows=5, gain=1.0), "rows")
    assert len(stops) == 4


@pytest.mark.parametrize(("where", "cores"), [("add.py", None), ("add.py:0", None), (":3", None), ("a.py:3", ["v0"])])
def test_a_wrong_place_or_core_is_refused(where, cores):
    with pytest.raises(ValueError, match=r"is no (place|core)"), jumar.capture(where, cores):
        pass


def test_a_line_that_no_kernel_has_is_a_warning():
    with pytest.warns(RuntimeWarning, match="has a statement at est_capture.py:37"), jumar.capture("est_capture.py:37"):
        launch()


def test_a_capture_that_grows_too_large_stops(monkeypatch):
    monkeypatch.setattr(capturing, "MAX_BYTES", 1000)
    with pytest.raises(MemoryError, match="name fewer cores"), jumar.capture(at(__file__, "call")):
        launch()


def test_a_plain_launch_holds_none_of_it(tmp_path, monkeypatch):
    monkeypatch.setenv("JUMAR_DUMP", str(tmp_path))
    scale_rows[1](*np.zeros((2, 24), np.float32), Shape(rows=3, gain=1.0), "plain")
    texts = "".join(path.read_text() for path in tmp_path.iterdir())
    assert "scale_rows" in texts and "debugged" not in texts and "numerics" not in texts
