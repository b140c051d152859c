"""Uninitialised data is followed lane by lane, and reported only where it matters."""

import numpy as np
import pytest
import torch
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

import asc
from tests.machine.support import order, tensor_at
from tests.sanitizer.support import Event, Pipe, assert_found, assert_silent, findings_of, loaded, ones, store, ub

COPY, EXP, NARROW, SUM, SELECT, GATHER, SCALAR = range(7)


@asc.jit
def through(y, route: int, written: int, kept: int):
    """`written` lanes go in, and `kept` lanes of the result go out."""
    source, result, spare = ub(0, 64), ub(256, 64), ub(512, 64)
    asc.duplicate(source, 1.0, written)
    if route == COPY:
        asc.data_copy(result, source, 64)
    if route == EXP:
        asc.exp(result, source, 64)
    if route == NARROW:
        halves = spare.reinterpret_cast(asc.float16)
        asc.cast(halves, source, asc.RoundMode.CAST_RINT, 64)
        asc.cast(result, halves, asc.RoundMode.CAST_NONE, 64)
    if route == SUM:
        asc.reduce_sum(spare, source, ub(768, 64), kept)
        asc.duplicate(result, spare.get_value(0), 64)
    if route == SELECT:
        bits = spare.reinterpret_cast(asc.uint8)
        asc.compare_scalar(bits, source, 0.0, asc.CMPMODE.GT, 64)
        asc.duplicate(result, 3.0, 64)
        asc.select(result, bits, result, 0.0, asc.SelMode.VSEL_TENSOR_SCALAR_MODE, 64)
    if route == GATHER:
        offsets = spare.reinterpret_cast(asc.uint32)
        for lane in range(64):
            offsets.set_value(lane, lane * 4)
        asc.gather(result, source, offsets, 0, 64)
    if route == SCALAR:
        for lane in range(64):
            result.set_value(lane, source.get_value(lane) * 2 + 1)
    order(Event.V_MTE3)
    asc.data_copy_pad(tensor_at(y), result, asc.DataCopyExtParams(1, kept * 4, 0, 0, 0))


@settings(max_examples=150, deadline=None, derandomize=True, phases=[Phase.generate], database=None)
@given(st.sampled_from(range(7)), st.integers(1, 64), st.integers(-2, 2))
def test_exactly_the_unwritten_lanes_are_reported(route, written, more):
    kept = min(max(written + more, 1), 64)
    messages = [finding.message for finding in findings_of(lambda: through[1](ones(kept), route, written, kept))]
    first = 0 if route == SUM else 4 * written
    assert messages == [f"uninitialised data reaches byte {first} of 'y'"] * (kept > written)


@asc.jit
def decides(x, case: int):
    value = asc.LocalTensor(asc.uint8, asc.TPosition.VECCALC, 1024, 32).get_value(0) // 64
    local = loaded(x)
    if case == 0:
        if value > 1:
            asc.abs(local, local, 64)
    if case == 1:
        local.get_value(value)
    if case == 2:
        asc.duplicate(local, 0.0, value)
    if case == 3:
        for _ in range(value):
            asc.pipe_barrier(Pipe.PIPE_V)
    if case == 4:
        asc.data_copy(local, tensor_at(x)[value * 8 :], 8)
    if case == 5:
        tensor_at(x).set_value(0, value)


@pytest.mark.parametrize(
    ("case", "source"),
    list(enumerate(["if value > 1", "get_value(value)", "0.0, value)", "range(value)", "[value * 8 :]", "set_value"])),
)
def test_it_is_reported_where_it_decides_something(case, source):
    assert_found(lambda: decides[1](ones(), case), "uninitialized", source, "1024, 32")


def test_a_value_that_decides_nothing_is_not_reported():
    assert_silent(lambda: decides[1](ones(), 6))


@asc.jit
def use_compare_mask(y, spoils: bool):
    bits = asc.LocalTensor(asc.uint8, asc.TPosition.VECCALC, 0, 32)
    if spoils:
        asc.set_cmp_mask(bits)
    asc.get_cmp_mask(bits)
    order(Event.V_MTE3)
    asc.data_copy_pad(tensor_at(y), bits, asc.DataCopyExtParams(1, 16, 0, 0, 0))


def test_a_register_carries_it_within_a_launch_and_no_further():
    y = np.zeros(16, np.uint8)
    assert_found(lambda: use_compare_mask[1](y, True), "uninitialized", "data_copy_pad")
    assert_silent(lambda: use_compare_mask[1](y, False))


@asc.jit
def move(x, y, is_atomic: bool):
    if is_atomic:
        asc.set_atomic_add(asc.float32)
    store(y, loaded(x))
    asc.set_atomic_none()


class TestOnTheDevice:
    def test_an_empty_tensor_is_unwritten_until_something_writes_it(self):
        x, y = torch.empty(64, device="npu"), torch.zeros(64, device="npu")
        x[:40] = 1
        assert "byte 160 of 'y'" in assert_found(lambda: move[1](x, y, False), "uninitialized", "data_copy").message
        x[40:] = 2
        assert_silent(lambda: move[1](x, y, False))

    @pytest.mark.parametrize("run", [assert_silent, lambda launch: launch()])
    def test_a_kernel_writes_it_whether_or_not_it_is_checked(self, run):
        x, y, z = torch.ones(64, device="npu"), torch.empty(128, device="npu"), torch.empty(64, device="npu")
        run(lambda: move[1](x, y[64:], False))
        assert_silent(lambda: move[1](y[64:], z, False))
        assert_found(lambda: move[1](y[:64], z, False), "uninitialized", "data_copy")

    def test_an_atomic_add_needs_something_to_add_to(self):
        x = torch.ones(64, device="npu")
        assert_found(lambda: move[2](x, torch.empty_like(x), True), "uninitialized", "data_copy")
        assert_silent(lambda: move[2](x, torch.zeros_like(x), True))


@asc.jit
def half_loaded_product(a, c, rows: int, accumulates: bool):
    staged = asc.LocalTensor(asc.float16, asc.TPosition.A1, 0, 256)
    left = asc.LocalTensor(asc.float16, asc.TPosition.A2, 0, 512)
    right = asc.LocalTensor(asc.float16, asc.TPosition.B2, 0, 256)
    total = asc.LocalTensor(asc.float32, asc.TPosition.CO1, 0, 512)
    asc.data_copy(staged, tensor_at(a), 256)
    order(Event.MTE2_MTE1)
    asc.load_data(left, staged, asc.LoadData2DParams(0, 1, 1, 0, 0, False, 0))
    asc.load_data(right, staged, asc.LoadData2DParams(0, 1, 1, 0, 0, False, 0))
    order(Event.MTE1_M)
    asc.mmad(total, left, right, asc.MmadParams(32, 16, 16, cmatrix_init_val=not accumulates))
    order(Event.M_FIX)
    asc.fixpipe(tensor_at(c), total, asc.FixpipeParamsV220(16, rows, 32, 16))


def test_it_is_followed_through_the_cube():
    def launch(rows, accumulates):
        return lambda: half_loaded_product[1](np.ones(256, np.float16), ones(rows * 16), rows, accumulates)

    assert_silent(launch(16, False))
    assert "byte 1024 of 'c'" in assert_found(launch(17, False), "uninitialized", "fixpipe", "mmad").message
    assert "byte 0 of 'c'" in assert_found(launch(16, True), "uninitialized", "fixpipe", "mmad").message


@pytest.mark.parametrize("is_atomic", [False, True])
@pytest.mark.parametrize(("bursts", "blocks"), [(1, 1), (1, 200), (5, 3)])
def test_a_copy_counts_once_however_much_it_moves(is_atomic, bursts, blocks):
    @asc.jit
    def kernel(y, is_atomic: bool, bursts: int, blocks: int):
        if is_atomic:
            asc.set_atomic_add(asc.float32)
        for _ in range(3):
            asc.data_copy(tensor_at(y), ub(0, 2048), asc.DataCopyParams(bursts, blocks, 1, 1))
            asc.pipe_barrier(Pipe.PIPE_ALL)

    found = findings_of(lambda: kernel[1](ones(2048), is_atomic, bursts, blocks))
    assert [finding.count for finding in found if finding.kind == "uninitialized"] == [3]
