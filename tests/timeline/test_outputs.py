"""The summary, the advice and `tune`."""

import re

import numpy as np
import pytest

import asc
import jumar
from benchmarks.calibration import kernels
from examples import add as add_example
from tests.timeline.support import add, adds, estimate, source_of


def advice_of(launch):
    return " / ".join(advice.message for advice in launch.advice)


def test_one_buffer_is_pointed_out_and_two_are_faster():
    one, two = estimate(add, buffers=1), estimate(add, buffers=2)
    assert two.time_us < 0.9 * one.time_us
    assert "MTE2 and V never overlap: this copy has one buffer" in one.advice[0].message
    assert "data_copy" in source_of(one.advice[0])
    assert "overlap" not in advice_of(two)


@pytest.mark.parametrize(
    ("width", "tile", "words"),
    [(4096, (1, 64), "moves only 128 bytes"), (4096, (64, 64), "carry only 128 bytes"), (4095, (16, 1024), "boundary")],
)
def test_poor_copies_are_pointed_out(width, tile, words):
    x = np.zeros(4 * 64 * 4096, np.float16)
    good = estimate(kernels.read_own_rows[4], x, 64, 64, 4096, 16, 1024, 1, 1, False)
    poor = estimate(kernels.read_own_rows[4], x, 64, 64, width, *tile, 1, 1, False)
    assert words in advice_of(poor) and poor.time_us > 1.5 * good.time_us
    assert advice_of(good) == "the chip runs 48 such blocks at once, and this launch has 4"


def test_a_kernel_near_the_roof_gets_no_advice():
    assert estimate(add, tile=16384, cores=48, tiles=24).advice == []


def test_a_chip_with_no_calibration_says_so(use_chip):
    with jumar.profile() as profile:
        adds(10)
        use_chip("Ascend910B3")
        adds(10)
    assert [launch.calibrated for launch in profile.launches] == [True, False]
    assert "Ascend910B3 has no calibration" in str(profile)
    assert "not measured" in str(profile) and "not measured" in profile.as_json()["note"]


def test_the_summary_tells_ranks_from_repeats():
    with jumar.profile() as profile:
        jumar.spawn(lambda rank: [adds(10 if rank < 3 else 20), *(adds(30) for _ in range(2))], 4)
    places = re.findall(r"1 block, (.*)\): estimated", str(profile))
    assert places == ["on 3 ranks", "on 4 ranks, launched 8 times in all", "rank 3"]


def test_tune_ranks_and_skips_what_does_not_fit(capsys):
    x = np.ones(1 << 21, np.float32)
    grid = {"tile": [128, 4096, 65536], "cores": [2, 48]}
    ranking = jumar.tune(lambda **parameters: add_example.add(x, x.copy(), x.copy(), **parameters), grid)
    assert ranking.best.parameters == {"tile": 4096, "cores": 48}
    assert ranking[-1].parameters == {"tile": 128, "cores": 2}
    assert [trial.time_us for trial in ranking] == sorted(trial.time_us for trial in ranking)
    assert [each.parameters["tile"] for each in ranking.skipped] == [65536, 65536]
    assert "UB" in ranking.skipped[0].reason and "not measured" in str(ranking)
    assert "[6/6] tile=65536, cores=48: skipped" in capsys.readouterr().err


def test_tune_skips_tensors_placed_beyond_a_memory():
    ranking = jumar.tune(add, [{"tile": 32768}], progress=False)
    with pytest.raises(ValueError, match=r"none of the combinations fits.*tile=32768"):
        _ = ranking.best


def test_tune_hides_no_bug():
    x = np.ones(1024, np.float16)
    with pytest.raises(jumar.KernelError, match="misaligned") as caught:
        jumar.tune(lambda at: kernels.add[1](x, x, x, 0, 512, 512, 1, at, 4096, 0, 0, False), {"at": [1024, 1030]})
    assert "at=1030" in caught.value.__notes__[0]


@pytest.mark.parametrize(
    ("memory", "index", "says"), [("UB", -64, "UB bytes -256"), ("GM", 1 << 20, "of 'y'"), ("array", 4, "an array")]
)
def test_tune_takes_no_other_overrun_for_a_full_memory(memory, index, says):
    @asc.jit
    def kernel(y, index, memory: asc.ConstExpr):
        if memory == "UB":
            asc.LocalTensor(asc.int32, asc.TPosition.VECIN, 0, 8)[index:].set_value(0, 1)
        elif memory == "GM":
            tensor = asc.GlobalTensor()
            tensor.set_global_buffer(y)
            tensor.set_value(index, 1)
        else:
            asc.array(asc.int32, 4)[index] = 1

    with pytest.raises(jumar.KernelError, match=f"out-of-bounds.*{says}"):
        jumar.tune(lambda index: kernel[1](np.zeros(1, np.int32), index, memory), {"index": [index]})


def test_tune_does_not_go_by_the_words_of_the_users_own_error():
    def fail(batch):
        raise ValueError("the batch exceeds the queue's capacity of 8")

    with pytest.raises(ValueError, match="the batch"):
        jumar.tune(fail, {"batch": [9]})


@pytest.mark.parametrize(
    ("grid", "error", "words"),
    [
        ({"tile": 64}, TypeError, r"such as \[64\]"),
        ({"tile": []}, ValueError, "no combination"),
        (3, TypeError, "dict"),
    ],
)
def test_tune_refuses_a_bad_grid(grid, error, words):
    with pytest.raises(error, match=words):
        jumar.tune(add, grid)
