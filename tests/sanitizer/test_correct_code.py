"""Code that looks wrong and is right."""

import importlib
import pkgutil

import numpy as np
import pytest

import asc
import examples
import jumar
from tests.machine.support import order, tensor_at
from tests.sanitizer.support import Event, Pipe, assert_found, assert_silent, loaded, ones, store, ub


@asc.jit
def left_to_auto_sync(x, y):
    local = ub(0, 64)
    asc.data_copy(local, tensor_at(x), 64)
    local.set_value(0, local.get_value(1))
    asc.adds(local, local, 1.0, 64)
    asc.muls(local, local, local.get_value(2), 64)
    local.set_value(3, 0.0)
    store(y, local)


@asc.jit
def ordered_through_a_chain(x, y):
    local = ub(0, 64)
    asc.duplicate(local, 1.0, 64)
    order(Event.V_MTE3)
    order(Event.MTE3_MTE2)
    asc.data_copy(local, tensor_at(x), 64)


@asc.jit(auto_sync=False)
def interleaved_blocks_and_lanes(x, y):
    local = ub(0, 128)
    asc.data_copy(local, tensor_at(x), asc.DataCopyParams(8, 1, 0, 1))
    asc.duplicate(local[8:], 0.0, [0x5555555555555555, 0], 1, 2, 8)
    asc.duplicate(local[8:], 1.0, [0x2AAAAAAAAAAAAAAA, 0], 1, 2, 8)
    local.set_value(127, 2.0)


@asc.jit
def padding_is_computed_on(x, y):
    local, params = ub(0, 64), asc.DataCopyExtParams(1, 20, 0, 0, 0)
    asc.data_copy(local, tensor_at(x), 8)
    order(Event.MTE2_V)
    asc.exp(local, local, 64)
    local.set_value(9, local.get_value(10) * 2)
    order(Event.V_MTE3)
    asc.data_copy_pad(tensor_at(x), local, params)


@asc.jit
def everyone_reads_and_adds(x, y):
    asc.set_atomic_add(asc.float32)
    store(y, loaded(x))
    asc.set_atomic_none()


@asc.jit
def all_of_ub(x, y):
    asc.duplicate(ub(0, 48 * 1024), 0.0, 48 * 1024)


@asc.jit
def in_place(x, y):
    local = loaded(x)
    asc.add(local, local, local, 64)
    store(y, local)


@asc.jit
def waits_before_its_set(x, y):
    local = ub(0, 64)
    asc.wait_flag(Event.MTE2_V, 1)
    asc.abs(local, local, 64)
    asc.data_copy(local, tensor_at(x), 64)
    asc.set_flag(Event.MTE2_V, 1)
    store(y, local)


@asc.jit
def taking_turns(x, y):
    slots, staging = asc.GlobalTensor(), asc.LocalTensor(asc.int32, asc.TPosition.VECCALC, 1024, 64)
    slots.set_global_buffer(asc.reinterpret_address(x, asc.int32))
    for turn in range(asc.get_block_num()):
        if turn == asc.get_block_idx():
            local = loaded(y)
            asc.adds(local, local, 1.0, 64)
            store(y, local)
        asc.sync_all(slots, staging)


@pytest.mark.parametrize(
    ("kernel", "blocks"),
    [
        (left_to_auto_sync, 1), (ordered_through_a_chain, 1), (interleaved_blocks_and_lanes, 1), (in_place, 1),
        (padding_is_computed_on, 1), (everyone_reads_and_adds, 2000), (all_of_ub, 1), (waits_before_its_set, 1),
        (taking_turns, 4),
    ],
)  # fmt: skip
def test_it_is_silent(kernel, blocks):
    assert_silent(lambda: kernel[blocks](np.zeros(64, np.float32), ones()))


@asc.jit
def product(a, c, side: int, unit_flag: int, has_barrier: bool):
    staged = asc.LocalTensor(asc.float16, asc.TPosition.A1, 0, 4096)
    left = asc.LocalTensor(asc.float16, asc.TPosition.A2, 0, 4096)
    right = asc.LocalTensor(asc.float16, asc.TPosition.B2, 0, 4096)
    total = asc.LocalTensor(asc.float32, asc.TPosition.CO1, 0, 4096)
    asc.data_copy(staged, tensor_at(a), 4096)
    order(Event.MTE2_MTE1)
    asc.load_data(left, staged, asc.LoadData2DParams(0, 16, 1, 0, 0, False, 0))
    asc.load_data(right, staged, asc.LoadData2DParams(0, 16, 1, 0, 0, False, 0))
    order(Event.MTE1_M)
    asc.mmad(total, left, right, asc.MmadParams(side, side, 16, unit_flag=min(unit_flag, 2)))
    if has_barrier:
        asc.pipe_barrier(Pipe.PIPE_M)
    asc.mmad(total, left, right, asc.MmadParams(side, side, 16, unit_flag=unit_flag, cmatrix_init_val=False))
    asc.fixpipe(tensor_at(c), total, asc.FixpipeParamsV220(side, side, side, side, unit_flag=unit_flag))


def multiply(side, unit_flag, has_barrier):
    return lambda: product[1](np.ones(4096, np.float16), ones(side * side), side, unit_flag, has_barrier)


def test_a_unit_flag_orders_the_fixpipe():
    assert_silent(multiply(64, 3, False))
    assert_found(multiply(64, 0, False), "race", "asc.fixpipe", "cmatrix_init_val", "M_FIX")


def test_only_small_multiplies_need_a_barrier():
    assert_found(multiply(48, 3, False), "race", "cmatrix_init_val", "min(unit_flag, 2)", "PIPE_M")
    assert_silent(multiply(48, 3, True))


@pytest.mark.parametrize("name", [module.name for module in pkgutil.iter_modules(examples.__path__)])
def test_the_example_has_no_error(name):
    if name.startswith("tile_"):
        pytest.skip("the mutation tests check it")
    with jumar.check() as report:
        importlib.import_module(f"examples.{name}").main()
    assert report.launches and not report.errors, report
