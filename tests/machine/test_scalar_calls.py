import warnings

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import asc
import jumar
from tests.machine.support import VECIN, Event, fault, order, tensor_at


@asc.jit
def bit_counts(x, y):
    value, out = tensor_at(x).get_value(0), tensor_at(y)
    out.set_value(0, asc.scalar_get_count_of_value(value, 1))
    out.set_value(1, asc.scalar_get_count_of_value(value, 0))
    out.set_value(2, asc.scalar_get_sff_value(value, 1))
    out.set_value(3, asc.scalar_get_sff_value(value, 0))
    out.set_value(4, asc.scalar_count_leading_zero(value))
    out.set_value(5, asc.count_bits_cnt_same_as_sign_bit(value))


@settings(derandomize=True, deadline=None, database=None)
@given(st.integers(0, 2**64 - 1))
@example(0)
@example(2**64 - 1)
def test_bit_counts(value):
    bits, y = f"{value:064b}", np.zeros(6, np.int64)
    bit_counts[1](np.array([value], np.uint64), y)
    run = len(bits) - len(bits.lstrip(bits[0]))
    expected = [bits.count("1"), bits.count("0"), bits[::-1].find("1"), bits[::-1].find("0"), 64 - value.bit_length()]
    assert y.tolist() == [*expected, -1 if run == 64 else run - 1]


@pytest.mark.parametrize(("value", "expected"), [(2.5, [3, 3, 2, 2]), (-1.5, [-2, -1, -2, -2]), (0.4, [0, 1, 0, 0])])
def test_scalar_cast_rounds_as_asked(value, expected):
    @asc.jit
    def kernel(y, value: float):
        tensor_at(y).set_value(0, asc.scalar_cast(value, asc.int32, asc.RoundMode.CAST_ROUND))
        tensor_at(y).set_value(1, asc.scalar_cast(value, asc.int32, asc.RoundMode.CAST_CEIL))
        tensor_at(y).set_value(2, asc.scalar_cast(value, asc.int32, asc.RoundMode.CAST_FLOOR))
        tensor_at(y).set_value(3, asc.scalar_cast(value, asc.int32, asc.RoundMode.CAST_RINT))

    y = np.zeros(4, np.int32)
    kernel[1](y, value)
    assert y.tolist() == expected


def test_printf_shows_each_cores_lines_in_order(capsys):
    @asc.jit
    def kernel(scale: float):
        for step in range(2):
            asc.printf("%s %d: %5.2f %x 100%%\n", "core {%d}", asc.get_block_idx(), scale * step, -step)

    kernel[3](1.5)
    rows = [f"core {{%d}} {core}: {text} 100%" for core in range(3) for text in (" 0.00 0", " 1.50 ffffffff")]
    assert capsys.readouterr().out.splitlines() == rows


def test_printf_refuses_a_format_that_does_not_fit():
    @asc.jit
    def kernel(scale: float):
        asc.printf("%d\n", scale)

    with fault("invalid-argument", "printf", "cannot show a float32 with '%d'"):
        kernel[1](1.0)


def test_output_before_a_trap_is_still_shown(capsys):
    @asc.jit
    def kernel(x):
        local = asc.LocalTensor(x.dtype, VECIN, 0, 16)
        asc.data_copy(local, tensor_at(x), 16)
        asc.dump_tensor(local, 7, 3)
        asc.dump_acc_chk_point(tensor_at(x), 8, 14, 2)
        asc.trap()

    with fault("invalid-argument", "trap", "called trap"):
        kernel[1](np.arange(16, dtype=np.float16) / 2)
    out = capsys.readouterr().out
    assert "desc=7" in out and "position=UB" in out and "[0.0, 0.5, 1.0]" in out and "[7.0, 7.5]" in out


def test_a_tensor_list_gives_shapes_and_addresses():
    @asc.jit
    def kernel(table, first, second, y, index: int):
        words = tensor_at(table)
        words.set_value(7, tensor_at(first).get_phy_addr())
        words.set_value(8, tensor_at(second).get_phy_addr())
        tensors, desc, out = asc.ListTensorDesc(table), asc.TensorDesc(asc.int32), tensor_at(y)
        tensors.get_desc(desc, index)
        out.set_value(0, tensors.get_size())
        out.set_value(1, desc.get_dim() * 100 + desc.get_shape(0) * 10 + desc.get_shape(1))
        out.set_value(2, desc.get_data_obj().get_value(5))
        out.set_value(3, tensor_at(tensors.get_data_ptr(0, asc.int32)).get_value(1))

    table = np.array([56, 2, 1, 2, 1 << 32 | 2, 2, 3, 0, 0], np.uint64)
    first, second, y = np.array([10, 11], np.int32), np.arange(20, 26, dtype=np.int32), np.zeros(4, np.int32)
    kernel[1](table, first, second, y, 1)
    assert y.tolist() == [2, 223, 25, 11]
    with fault("out-of-bounds", "get_desc", "list of 2"):
        kernel[1](table, first, second, y, 2)


def test_a_tensor_list_is_held_to_its_declared_sizes():
    @asc.jit
    def kernel(table, length: int, count: int):
        asc.ListTensorDesc(table, length, count)

    table = np.array([24, 1 << 32 | 1, 8, 0], np.uint64)
    with warnings.catch_warnings(action="error"):
        kernel[1](table, table.nbytes, 1)
    with pytest.warns(jumar.KernelWarning, match="are 32 and 2, but the list has 32 bytes and 1 tensors"):
        kernel[1](table, table.nbytes, 2)


def test_a_watched_range_of_ub_stops_the_chosen_access():
    @asc.jit
    def kernel(x, offset: int):
        asc.check_local_memory_ia(asc.CheckLocalMemoryIAParam(1, 3, 5, is_vector_write=True, is_enable=True))
        local = asc.LocalTensor(x.dtype, VECIN, 0, 64)
        asc.data_copy(local, tensor_at(x), 64)
        order(Event.MTE2_V)
        asc.duplicate(local[offset:], 0, 8)

    x = np.zeros(64, np.float32)
    kernel[1](x, 24)
    kernel[1](x, 48)
    with fault("out-of-bounds", "duplicate", "bytes 128 to 192"):
        kernel[1](x, 32)


@asc.jit
def copy_after_store_atomic_config(y, undo: int):
    local = asc.LocalTensor(y.dtype, VECIN, 0, 8)
    asc.set_store_atomic_config(asc.AtomicDtype.ATOMIC_S32, asc.AtomicOp.ATOMIC_SUM)
    asc.data_copy(local, tensor_at(y), 8)
    order(Event.MTE2_MTE3)
    if undo == 1:
        asc.set_store_atomic_config(asc.AtomicDtype.ATOMIC_NONE, asc.AtomicOp.ATOMIC_SUM)
    elif undo == 2:
        asc.init_soc_state()
    elif undo == 3:
        asc.set_atomic_none()
    asc.data_copy(tensor_at(y)[8:], local, 8)


@pytest.mark.parametrize(("chip", "undone_by"), [("Ascend910B1", {1}), ("Ascend950PR", {0, 1, 2, 3})])
def test_a_copy_is_refused_where_the_store_atomic_config_may_change_it(use_chip, chip, undone_by):
    use_chip(chip)
    for undo in range(4):
        y = np.arange(16, dtype=np.int32)
        if undo in undone_by:
            copy_after_store_atomic_config[1](y, undo)
            assert y.tolist() == [*range(8)] * 2
        else:
            with fault("invalid-argument", "[8:], local", "set_store_atomic_config"):
                copy_after_store_atomic_config[1](y, undo)


def test_configuration_is_read_back():
    @asc.jit
    def kernel(y):
        asc.init_soc_state()
        asc.set_store_atomic_config(asc.AtomicDtype.ATOMIC_S32, asc.AtomicOp.ATOMIC_SUM)
        asc.set_sys_workspace(y + 8)
        atomic_type, atomic_op = asc.get_store_atomic_config()
        before = asc.get_system_cycle()
        out = tensor_at(asc.get_sys_workspace())
        out.set_value(0, atomic_type * 10 + atomic_op)
        out.set_value(1, asc.get_data_block_size_in_bytes())
        asc.data_cache_clean_and_invalid(asc.CacheLine.SINGLE_CACHE_LINE, asc.DcciDst.CACHELINE_OUT, out)
        out.set_value(2, asc.get_system_cycle() > before)

    y = np.zeros(16, np.uint8)
    kernel[1](y)
    assert y[8:11].tolist() == [40, 32, 1]


def test_printf_takes_escapes_as_pyasc_scripts_write_them(capsys):
    @asc.jit
    def kernel(n):
        asc.printf('%d\\t\\"%s\\"\\\\n\\n', n, "a\\nb")

    kernel[1](7)
    assert capsys.readouterr().out == '7\t"a\nb"\\n\n'
    assert r'printf("%d\t\"a\nb\"\\n\n", n)' in kernel.compile(7).source


@pytest.mark.parametrize(("count", "shown"), [(3, "[[0, 1],\n [2, -]]"), (8, "[[0, 1],\n [2, 3]]")])
def test_a_dump_takes_the_shape_that_it_is_given(capsys, count, shown):
    @asc.jit
    def kernel(x, count):
        asc.dump_tensor(tensor_at(x), 0, count, asc.ShapeInfo([2, 2]))

    kernel[1](np.arange(8, dtype=np.int32), count)
    assert capsys.readouterr().out.endswith(f"\n{shown}\n")


def test_a_dump_of_nibbles_shows_only_their_bytes(capsys):
    @asc.jit
    def kernel(x):
        local = asc.LocalTensor(x.dtype, VECIN, 0, 32)
        asc.data_copy(local, tensor_at(x), 32)
        asc.dump_tensor(local.reinterpret_cast(asc.int4), 0, 6)

    kernel[1](np.arange(32, dtype=np.uint8))
    assert capsys.readouterr().out.endswith("\n[0, 1, 2]\n")
