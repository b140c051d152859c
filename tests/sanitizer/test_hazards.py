"""Mistakes that people have shipped. Each kernel is wrong unless `fixed`, and then it is silent."""

import numpy as np
import pytest
import torch

import asc
from tests.machine.support import order, tensor_at
from tests.sanitizer.support import Event, Pipe, assert_found, assert_silent, loaded, ones, store, ub

KB = 1024


@asc.jit(auto_sync=False)
def scalar_reads_vector_result(x, y, fixed: bool):
    local = loaded(x)
    asc.adds(local, local, 1.0, 64)
    if fixed:
        order(Event.V_S)
    asc.duplicate(ub(256, 64), local.get_value(0), 64)
    store(y, ub(256, 64))


@asc.jit
def wait_without_set(x, y, fixed: bool):
    local = loaded(x)
    if fixed:
        asc.set_flag(Event.V_MTE3, 1)
    asc.wait_flag(Event.V_MTE3, 1)
    store(y, local)


@asc.jit
def operand_off_a_block(x, y, fixed: bool):
    local = loaded(x)
    asc.duplicate(local[8 if fixed else 4 :], 0.0, 8)
    store(y, local)


@asc.jit
def last_row_left_out(x, y, fixed: bool):
    local = loaded(x)
    order(Event.V_MTE3)
    for row in range(4 if fixed else 3):
        asc.data_copy(tensor_at(y)[row * 16 :], local, 16)


@asc.jit
def buffers_outgrow_ub(x, y, fixed: bool):
    pipe, queue = asc.TPipe(), asc.TQue(asc.TPosition.VECIN, 2)
    pipe.init_buffer(queue, 2, 64 * KB if fixed else 128 * KB)


@asc.jit
def tile_outgrows_ub(x, y, fixed: bool):
    hidden = 8 * KB if fixed else 16 * KB
    asc.duplicate(ub(160 * KB, hidden), 0.0, hidden)


@asc.jit(auto_sync=False)
def barrier_in_a_branch(x, y, fixed: bool):
    local = loaded(x)
    asc.adds(local, local, 1.0, 64)
    if fixed:
        asc.pipe_barrier(Pipe.PIPE_V)
    asc.muls(local, local, 2.0, 64)
    store(y, local)


@asc.jit
def more_sets_than_waits(x, y, fixed: bool):
    for _ in range(1 if fixed else 2):
        asc.cross_core_set_flag(3, 0, Pipe.PIPE_MTE3)
    asc.cross_core_wait_flag(3)


@asc.jit
def sum_never_cleared(x, y, fixed: bool):
    total = ub(256, 64)
    if fixed:
        asc.duplicate(total, 0.0, 64)
    asc.add(total, total, loaded(x), 64)
    store(y, total)


@asc.jit
def buffers_on_the_same_bytes(x, y, fixed: bool):
    first, second = loaded(x), ub(256 if fixed else 224, 64)
    asc.adds(first, first, 1.0, 64)
    asc.data_copy(second, tensor_at(x), 64)
    store(y, first)


@asc.jit
def store_without_flush(x, y, fixed: bool):
    shared = tensor_at(x)
    if asc.get_block_idx() == 0:
        shared.set_value(0, 5.0)
        if fixed:
            asc.data_cache_clean_and_invalid(asc.CacheLine.SINGLE_CACHE_LINE, dst=shared)
    asc.sync_all()
    if asc.get_block_idx() == 1:
        asc.duplicate(ub(0, 64), shared.get_value(0), 64)
        store(y, ub(0, 64))


@asc.jit
def data_in_the_api_scratch(x, y, fixed: bool):
    local, bits = loaded(x, 0 if fixed else 184 * KB), asc.LocalTensor(asc.uint8, asc.TPosition.VECCALC, 256, 32)
    asc.compare_scalar(bits, local, 0.0, asc.CMPMODE.GT, 64)
    asc.select(local, bits, local, 0.0, asc.SelMode.VSEL_TENSOR_SCALAR_MODE, 64)
    store(y, local)


@asc.jit
def no_flag_after_the_load(x, y, fixed: bool):
    local = ub(0, 64)
    asc.data_copy(local, tensor_at(x), 64)
    if fixed:
        order(Event.MTE2_V)
    asc.abs(local, local, 64)
    store(y, local)


@asc.jit
def buffer_refilled_too_soon(x, y, fixed: bool):
    local = ub(0, 64)
    for tile in range(2):
        asc.data_copy(local, tensor_at(x), 32)
        asc.set_flag(Event.MTE2_MTE3, tile)
        asc.wait_flag(Event.MTE2_MTE3, tile)
        asc.data_copy(tensor_at(y)[tile * 32 :], local, 32)
        if fixed:
            order(Event.MTE3_MTE2)


@asc.jit
def copies_onto_one_buffer(x, y, fixed: bool):
    asc.data_copy(ub(0, 64), tensor_at(x), 64)
    if fixed:
        asc.pipe_barrier(Pipe.PIPE_MTE2)
    asc.data_copy(ub(32, 8), tensor_at(x), 8)


@asc.jit
def core_reads_anothers_result(x, y, fixed: bool):
    if asc.get_block_idx() == 0:
        store(y, loaded(x))
    if fixed:
        asc.sync_all()
    if asc.get_block_idx() == 1:
        asc.data_copy(ub(0, 8), tensor_at(y)[56:], 8)


@asc.jit
def atomic_add_after_a_plain_store(x, y, fixed: bool):
    local = loaded(x)
    store(y, local)
    if fixed:
        asc.pipe_barrier(Pipe.PIPE_MTE3)
    asc.set_atomic_add(asc.float32)
    asc.data_copy(tensor_at(y), local, 8)
    asc.set_atomic_none()


@asc.jit
def cores_share_a_line(x, y, fixed: bool):
    own = tensor_at(x)[asc.get_block_idx() * (16 if fixed else 1) :]
    own.set_value(0, own.get_value(0) + 1)


@asc.jit
def copy_reads_a_cached_store(x, y, fixed: bool):
    tensor_at(x).set_value(3, 2.0)
    if fixed:
        asc.data_cache_clean_and_invalid(asc.CacheLine.ENTIRE_DATA_CACHE, dst=tensor_at(x))
    asc.data_copy(ub(0, 8), tensor_at(x), 8)


@asc.jit
def load_hits_a_stale_line(x, y, fixed: bool):
    local = loaded(x)
    asc.adds(local, local, tensor_at(x).get_value(0), 64)
    store(x, local)
    if fixed:
        asc.data_cache_clean_and_invalid(asc.CacheLine.SINGLE_CACHE_LINE, dst=tensor_at(x))
    asc.duplicate(ub(256, 64), tensor_at(x).get_value(0), 64)


@asc.jit
def overrun_into_the_next_buffer(x, y, fixed: bool):
    pipe, queue = asc.TPipe(), asc.TQue(asc.TPosition.VECIN, 2)
    pipe.init_buffer(queue, 2, 256 if fixed else 128)
    asc.data_copy(queue.alloc_tensor(asc.float32), tensor_at(x), 64)


@asc.jit
def overrun_of_an_argument(x, y, fixed: bool):
    asc.data_copy(ub(0, 72), tensor_at(x), 64 if fixed else 72)


@asc.jit
def overrun_of_the_declared_size(x, y, fixed: bool):
    source = asc.GlobalTensor()
    source.set_global_buffer(x, 64 if fixed else 32)
    asc.data_copy(ub(0, 64), source, 64)


@asc.jit
def size_beyond_the_argument(x, y, fixed: bool):
    source = asc.GlobalTensor()
    source.set_global_buffer(x, 64 if fixed else 65)


@asc.jit
def use_after_free(x, y, fixed: bool):
    pipe, queue = asc.TPipe(), asc.TQue(asc.TPosition.VECOUT, 1)
    pipe.init_buffer(queue, 1, 256)
    local = queue.alloc_tensor(asc.float32)
    if not fixed:
        queue.free_tensor(local)
    asc.duplicate(local, 0.0, 64)


@asc.jit
def shifted_in_place(x, y, fixed: bool):
    local = loaded(x)
    asc.abs(local[0 if fixed else 8 :], local, 32)


@asc.jit
def broadcast_over_its_source(x, y, fixed: bool):
    asc.brcb(ub(256 if fixed else 0, 64), loaded(x), 1, asc.BrcbRepeatParams(1, 8))


@asc.jit
def set_may_overtake_the_wait(x, y, fixed: bool):
    for _ in range(2):
        asc.set_flag(Event.MTE2_V, 2)
        asc.wait_flag(Event.MTE2_V, 2)
        if fixed:
            order(Event.V_MTE2)


@asc.jit
def reserved_flag_id(x, y, fixed: bool):
    asc.set_flag(Event.MTE2_V, 5 if fixed else 6)
    asc.wait_flag(Event.MTE2_V, 5 if fixed else 6)


HAZARDS = [
    (scalar_reads_vector_result, 1, "race", "get_value", "asc.adds", "set_flag(HardEvent.V_S, id) after line"),
    (wait_without_set, 1, "deadlock", "wait_flag(Event.V_MTE3, 1)"),
    (operand_off_a_block, 1, "misaligned", "asc.duplicate"),
    (last_row_left_out, 1, "unwritten-output", "row * 16"),
    (buffers_outgrow_ub, 1, "capacity", "init_buffer"),
    (tile_outgrows_ub, 1, "out-of-bounds", "asc.duplicate"),
    (barrier_in_a_branch, 1, "race", "asc.muls", "asc.adds", "pipe_barrier(PipeID.PIPE_V)"),
    (more_sets_than_waits, 2, "flag", "cross_core_set_flag"),
    (sum_never_cleared, 1, "uninitialized", "asc.data_copy(tensor_at(y)", "asc.add(total"),
    (buffers_on_the_same_bytes, 1, "race", "asc.data_copy(second", "asc.adds", "V_MTE2"),
    (store_without_flush, 2, "cache-line", "get_value", "set_value", "data_cache_clean_and_invalid"),
    (data_in_the_api_scratch, 1, "out-of-bounds", "asc.select"),
    (no_flag_after_the_load, 1, "race", "asc.abs", "asc.data_copy(local", "wait_flag(HardEvent.MTE2_V, id) before"),
    (buffer_refilled_too_soon, 1, "race", "asc.data_copy(local", "tile * 32", "MTE3_MTE2"),
    (copies_onto_one_buffer, 1, "race", "ub(32, 8)", "ub(0, 64)", "PIPE_MTE2"),
    (core_reads_anothers_result, 2, "race", "[56:]", "asc.data_copy(tensor_at(y)", "sync_all"),
    (atomic_add_after_a_plain_store, 1, "race", "local, 8)", "local, 64)", "PIPE_MTE3"),
    (cores_share_a_line, 2, "cache-line", "set_value", "set_value"),
    (copy_reads_a_cached_store, 1, "cache-line", "asc.data_copy", "set_value"),
    (load_hits_a_stale_line, 1, "cache-line", "asc.duplicate", "asc.adds"),
    (overrun_into_the_next_buffer, 1, "out-of-bounds", "asc.data_copy"),
    (overrun_of_an_argument, 1, "out-of-bounds", "asc.data_copy"),
    (overrun_of_the_declared_size, 1, "out-of-bounds", "asc.data_copy"),
    (size_beyond_the_argument, 1, "out-of-bounds", "set_global_buffer"),
    (use_after_free, 1, "queue", "asc.duplicate"),
    (shifted_in_place, 1, "invalid-argument", "asc.abs"),
    (broadcast_over_its_source, 1, "invalid-argument", "asc.brcb"),
    (set_may_overtake_the_wait, 1, "flag", "asc.set_flag(Event.MTE2_V, 2)"),
    (reserved_flag_id, 1, "flag", "asc.set_flag"),
]
WARNINGS = (
    last_row_left_out,
    overrun_of_the_declared_size,
    size_beyond_the_argument,
    set_may_overtake_the_wait,
    reserved_flag_id,
)


@pytest.mark.parametrize("hazard", HAZARDS, ids=lambda hazard: hazard[0].__name__)
def test_the_mistake_is_found_and_its_twin_is_silent(hazard):
    kernel, blocks, *expected = hazard
    finding = assert_found(lambda: kernel[blocks](ones(), ones(), False), *expected)
    assert finding.severity == ("warning" if kernel in WARNINGS else "error")
    assert_silent(lambda: kernel[blocks](ones(), ones(), True))


def test_a_race_names_its_bytes_exactly():
    finding = assert_found(lambda: buffers_on_the_same_bytes[1](ones(), ones(), False), "race", "second", "asc.adds")
    assert "(second) writes UB bytes 224 to 256 on MTE2" in finding.message
    finding = assert_found(lambda: core_reads_anothers_result[2](ones(), ones(), False), "race", "[56:]")
    assert "bytes 224 to 256 of 'y'" in finding.message and finding.core == "aiv1"


def test_arguments_that_overlap_are_one_memory():
    memory = ones(128)
    assert_found(
        lambda: no_flag_after_the_load[2](memory[:64], memory[60:124], True),
        "race",
        "(local, tensor_at(x)",
        "local, 64)",
    )


def test_the_950_orders_its_vector_pipe(use_chip):
    use_chip("Ascend950PR")
    assert_silent(lambda: barrier_in_a_branch[1](ones(), ones(), False))
    assert_found(lambda: copies_onto_one_buffer[1](ones(), ones(), False), "race", "ub(32, 8)")


def test_on_the_device_only_rows_that_nothing_wrote_count():
    x = torch.ones(64, device="npu")
    finding = assert_found(lambda: last_row_left_out[1](x, torch.empty_like(x), False), "unwritten-output", "row * 16")
    assert "64 of its 256 bytes unwritten; the first are bytes 192 to 256" in finding.message
    assert_silent(lambda: last_row_left_out[1](x, torch.zeros_like(x), False))


def test_a_checked_kernel_computes_the_same():
    x, y = np.arange(64, dtype=np.float32), ones()
    assert_silent(lambda: barrier_in_a_branch[1](x, y, True))
    np.testing.assert_array_equal(y, (x + 1) * 2)
