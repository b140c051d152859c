"""Each part has its own cores, clock and L2."""

from pathlib import Path

import numpy as np
import pytest

import asc
import jumar
from asc.lib import host
from asc.runtime.config import Platform
from jumar.chips import CHIPS, chip_named


@asc.jit
def meet():
    asc.sync_all()


@pytest.mark.parametrize(
    ("chip", "cores"),
    [("Ascend910B1", 48), ("Ascend910B3", 40), ("Ascend910_9362", 40), ("Ascend950PR", 64), ("Ascend950DT_95A1", 72)],
)
def test_a_barrier_fits_the_parts_vector_cores(use_chip, chip, cores):
    use_chip(chip)
    assert host.get_ascendc_platform().get_core_num_aiv() == cores
    with jumar.check() as report, jumar.profile() as profile:
        meet[cores]()
    assert not report.findings
    assert "no order" not in str(profile)
    with pytest.raises(jumar.KernelError, match="deadlock"):
        meet[cores + 1]()


def test_the_310p_runs_vector_kernels_on_its_ai_cores():
    platform = host.PlatformAscendCManager.get_instance("Ascend310P1")
    assert (platform.get_core_num(), platform.get_core_num_aic(), platform.get_core_num_aiv()) == (10, 10, 10)


def test_time_follows_the_clock(use_chip):
    @asc.jit
    def spin(n):
        tile = asc.LocalTensor(asc.float32, asc.TPosition.VECIN, 0, 4096)
        for _ in range(n):
            asc.duplicate(tile, 1.0, 4096)

    with jumar.profile() as profile:
        for chip in ("Ascend910B3", "Ascend910B4"):
            use_chip(chip)
            spin[1](20_000)
    fast, slow = (launch.time_us for launch in profile.launches)
    assert slow / fast == pytest.approx(1800 / 1500, rel=0.01)


def test_hits_follow_the_size_of_l2(use_chip):
    @asc.jit
    def read_twice(x, tiles):
        source = asc.GlobalTensor()
        source.set_global_buffer(x)
        tile = asc.LocalTensor(asc.float32, asc.TPosition.VECIN, 0, 16384)
        for index in range(2 * tiles):
            asc.data_copy(tile, source[index % tiles * 16384 :], 16384)

    with jumar.profile() as profile:
        for chip in ("Ascend950PR_950z", "Ascend950DT_950x"):  # 16 and 32 MB
            use_chip(chip)
            read_twice[1](np.zeros(6 << 20, np.float32), 384)
    assert [launch.traffic.l2_hit_rate for launch in profile.launches] == pytest.approx([0, 0.5], abs=0.01)


@pytest.mark.parametrize(
    ("typed", "meant"), [("910b3", "Ascend910B3"), ("Ascend950DT", "Ascend950DT_950x"), ("Ascend310P4", "Ascend310P")]
)
def test_an_unknown_name_gets_a_short_suggestion(typed, meant):
    with pytest.raises(ValueError, match=f"did you mean {meant}") as error:
        chip_named(typed)
    assert len(str(error.value)) < 260


def test_every_part_is_a_platform_and_is_in_the_manual():
    page = (Path(__file__).parents[2] / "docs/chips.md").read_text()
    assert [name for name in CHIPS if f"`{name}`" not in page] == []
    assert {member.value for member in Platform} == set(CHIPS)
