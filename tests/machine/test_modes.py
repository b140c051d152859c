"""Modes that a kernel leaves on."""

import pytest

import asc
from asc.runtime import config
from tests.sanitizer.support import assert_found, assert_silent, findings_of, source_of

MIXED = config.KernelType.MIX_AIC_1_2
SUM = asc.AtomicOp.ATOMIC_SUM


@asc.jit(kernel_type=MIXED)
def switch(mode: int, then: int):
    pipe = asc.TPipe()
    if mode == 0:
        asc.set_atomic_max(asc.float32)
    elif mode == 1:
        asc.set_mask_count()
    elif mode == 2:
        asc.set_hf32_mode(True)
    elif mode == 3:
        asc.set_store_atomic_config(asc.AtomicDtype.ATOMIC_F32, SUM)
    asc.set_atomic_type(asc.float16)
    if then == 1:
        asc.set_atomic_none()
        asc.set_mask_norm()
        asc.set_hf32_mode(False)
        asc.set_store_atomic_config(asc.AtomicDtype.ATOMIC_NONE, SUM)
    elif then == 2:
        pipe.reset()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("chip", ["Ascend910B1", "Ascend950PR"])
@pytest.mark.parametrize(
    ("mode", "source"), list(enumerate(["atomic_max", "mask_count", "hf32_mode(True)", "ATOMIC_F32"]))
)
def test_a_mode_left_on_is_found_where_it_was_turned_on(chip, mode, source):
    config.set_platform(config.Backend.Model, chip)
    switch[1](mode, 0)
    if chip == "Ascend950PR" and source == "ATOMIC_F32":  # the vendor's library leaves it on in every kernel
        return assert_silent(lambda: switch[1](mode, 0))
    (finding,) = findings_of(lambda: switch[1](mode, 0))
    assert (finding.kind, finding.severity) == ("state", "warning")
    assert source in source_of(finding)
    assert_silent(lambda: switch[1](mode, 1))
    assert bool(findings_of(lambda: switch[1](mode, 2))) == (chip == "Ascend910B1" and mode >= 2)


def test_a_boundary_left_on():
    @asc.jit(kernel_type=MIXED)
    def kernel(boundary: int):
        asc.set_load_data_boundary(boundary)

    assert_silent(lambda: kernel[1](0))
    assert_found(lambda: kernel[1](2048), "state", "set_load_data_boundary")


def test_only_the_core_that_has_the_unit_must_turn_its_mode_off():
    @asc.jit(kernel_type=MIXED)
    def kernel():
        asc.set_mask_count()
        asc.set_hf32_mode(True)
        if asc.ascend_is_aiv():
            asc.set_mask_norm()
        else:
            asc.set_hf32_mode(False)

    assert_silent(lambda: kernel[1]())
