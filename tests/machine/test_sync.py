import numpy as np
import pytest

import asc
import jumar
from asc.runtime.config import KernelType
from tests.machine.support import VECIN, Event, fault, order, tensor_at

MTE2, MTE3, FIX = asc.PipeID.PIPE_MTE2, asc.PipeID.PIPE_MTE3, asc.PipeID.PIPE_FIX


def test_a_wait_stalls_its_pipe_and_not_the_core():
    @asc.jit
    def kernel(x, y, count: int):
        local = asc.LocalTensor(x.dtype, VECIN, 0, 8 * count)
        asc.wait_flag(Event.MTE2_MTE3, 0)
        for piece in range(count):
            asc.data_copy(tensor_at(y + piece * 8), local[piece * 8 :], 8)
        asc.data_copy(local, tensor_at(x), 8 * count)
        asc.set_flag(Event.MTE2_MTE3, 0)

    x, y = np.arange(8000, dtype=np.float32), np.zeros(8000, np.float32)
    kernel[1](x, y, 32)
    np.testing.assert_array_equal(y[:256], x[:256])
    # So many queued copies fill the pipe's queue, and the scalar unit never reaches the set.
    with fault("deadlock", "wait_flag", "MTE3 waits for flag MTE2_MTE3 id 0"):
        kernel[1](x, y, 1000)


@asc.jit
def flags(sets: int, waits: int, flag_id: int):
    for _ in range(sets):
        asc.set_flag(Event.V_S, flag_id)
    for _ in range(waits):
        asc.wait_flag(Event.V_S, flag_id)


@pytest.mark.parametrize(
    ("arguments", "kind", "source", "words"),
    [
        ((0, 1, 2), "deadlock", "wait_flag", "on aiv0, aiv1, aiv2, S waits for flag V_S id 2"),
        ((1, 0, 2), "flag", "set_flag", "still set"),
        ((2, 2, 2), "flag", "set_flag", "set again"),
        ((1, 1, 8), "invalid-argument", "set_flag", "from 0 to 7"),
    ],
)
def test_unpaired_flags_are_errors(arguments, kind, source, words):
    with fault(kind, source, words):
        flags[3](*arguments)


def test_a_second_set_from_another_line_is_a_warning():
    @asc.jit
    def twice(y):
        asc.set_flag(Event.V_S, 0)
        asc.set_flag(Event.V_S, 0)
        asc.wait_flag(Event.V_S, 0)
        asc.wait_flag(Event.V_S, 0)
        out = asc.GlobalTensor()
        out.set_global_buffer(y)
        out.set_value(0, 7)

    y = np.zeros(1, np.int32)
    with pytest.warns(jumar.KernelWarning, match="set again"):
        twice[1](y)
    assert y[0] == 7


@asc.jit
def publish(y, value):
    local = asc.LocalTensor(y.dtype, VECIN, 0, 8)
    asc.duplicate(local, value, 8)
    order(Event.V_MTE3)
    asc.data_copy(tensor_at(y), local, 8)
    asc.pipe_barrier(asc.PipeID.PIPE_ALL)


@asc.jit
def rotate(y, workspace, rounds: int, absent: int, software: asc.ConstExpr[bool]):
    me, cores = asc.get_block_idx(), asc.get_block_num()
    if me == absent:
        return
    staging = asc.LocalTensor(asc.int32, VECIN, 1024, 8 * cores)
    value = me
    for step in range(rounds):
        publish(y + (step % 2 * cores + me) * 8, value)
        if software:
            asc.sync_all(tensor_at(workspace), staging)
        else:
            asc.sync_all()
        value = tensor_at(y).get_value((step % 2 * cores + (me + 1) % cores) * 8)
    publish(y + (2 * cores + me) * 8, value)


@pytest.mark.parametrize("software", [False, True])
@pytest.mark.parametrize("threads", ["1", "5"])
def test_sync_all_orders_every_round(software, threads, monkeypatch):
    monkeypatch.setenv("JUMAR_THREADS", threads)
    y = np.zeros((3, 48, 8), np.int32)
    rotate[48](y, np.zeros((48, 8), np.int32), 70, -1, software)
    np.testing.assert_array_equal(y[2, :, 0], (np.arange(48) + 70) % 48)


def test_a_barrier_that_some_core_never_reaches_is_a_deadlock():
    y, workspace = np.zeros((3, 49, 8), np.int32), np.zeros((49, 8), np.int32)
    with fault("deadlock", "asc.sync_all()", "3 of 4 cores have set; 1 of the 4 blocks have already ended"):
        rotate[4](y, workspace, 1, 2, False)
    with fault("deadlock", "asc.sync_all()", "runs 48 at once"):
        rotate[49](y, workspace, 1, -1, False)
    with fault("deadlock", "staging)", "waits for vector core 2 to reach sync_all"):
        rotate[4](y, workspace, 1, 2, True)


def test_sync_all_needs_the_sync_hardware():
    @asc.jit(kernel_type=KernelType.AIV_ONLY)
    def kernel():
        asc.sync_all()

    with fault("invalid-argument", "sync_all", "without the hardware"):
        kernel[2]()


def test_ib_set_and_wait_pass_a_value_down_a_chain():
    @asc.jit
    def chain(y, workspace):
        me, staging = asc.get_block_idx(), asc.LocalTensor(asc.int32, VECIN, 64, 8)
        value = 1
        if me + 1 < asc.get_block_num():
            asc.ib_wait(tensor_at(workspace), staging, me + 1, 0)
            value = tensor_at(y).get_value((me + 1) * 8) * 2
        publish(y + me * 8, value)
        asc.ib_set(tensor_at(workspace), staging, me, 0)

    y = np.zeros((12, 8), np.int32)
    chain[12](y, np.zeros((12, 8), np.int32))
    np.testing.assert_array_equal(y[:, 0], 2 ** np.arange(12)[::-1])


def test_blocks_take_turns():
    @asc.jit
    def turns(y, workspace):
        staging = asc.LocalTensor(asc.int32, VECIN, 64, 8 * asc.get_block_num() + 8)
        staging.set_value(8 * asc.get_block_num(), 1)
        for _ in range(2):
            asc.wait_pre_block(tensor_at(workspace), staging)
            publish(y, tensor_at(y).get_value(0) * 10 + asc.get_block_idx() + 1)
            asc.notify_next_block(tensor_at(workspace), staging)

    y = np.zeros(8, np.int32)
    turns[4](y, np.zeros((4, 8), np.int32))
    assert y[0] == 12341234


@pytest.mark.parametrize("threads", ["1", "2", "4"])
def test_cores_that_poll_let_another_print_first(monkeypatch, capsys, threads):
    @asc.jit
    def poll(y):
        out = tensor_at(y)
        if asc.get_block_idx() == 3:
            asc.printf("sending\n")
            out.set_value(0, 1)
        while out.get_value(0) == 0:
            pass

    monkeypatch.setenv("JUMAR_THREADS", threads)
    poll[8](np.zeros(8, np.int32))
    assert capsys.readouterr().out == "sending\n"


def test_a_core_may_poll_for_another(monkeypatch):
    @asc.jit
    def poll(y):
        out = tensor_at(y)
        if asc.get_block_idx() == 0:
            while out.get_value(16) == 0:
                pass
            out.set_value(0, out.get_value(16) + 1)
        else:
            out.set_value(16, 41)

    monkeypatch.setenv("JUMAR_THREADS", "1")
    y = np.zeros(32, np.int32)
    poll[2](y)
    assert y[0] == 42


@pytest.mark.parametrize(
    ("kernel_type", "cubes", "vectors"),
    [
        (KernelType.AIV_ONLY, 0, 1),
        (KernelType.AIC_ONLY, 1, 0),
        (KernelType.MIX_AIV_HARD_SYNC, 0, 1),
        (KernelType.MIX_AIC_HARD_SYNC, 1, 0),
        (KernelType.MIX_AIV_1_0, 0, 1),
        (KernelType.MIX_AIC_1_0, 1, 0),
        (KernelType.MIX_AIC_1_1, 1, 1),
        (KernelType.MIX_AIC_1_2, 1, 2),
    ],
)
def test_each_kernel_type_starts_its_cores(kernel_type, cubes, vectors):
    @asc.jit(kernel_type=kernel_type)
    def census(y):
        row = tensor_at(y + ((100 if asc.ascend_is_aiv() else 0) + asc.get_block_idx()) * 16)
        row.set_value(0, asc.get_block_num())
        row.set_value(1, asc.get_sub_block_idx())
        row.set_value(2, asc.get_task_ratio())

    y, expected = np.full((2, 2, 100, 16), -1, np.int32)
    census[50](y)
    expected[0, : 50 * cubes, :3] = 50, 0, 1
    for index in range(50 * vectors):
        expected[1, index, :3] = 50, index % vectors, vectors
    np.testing.assert_array_equal(y, expected)


@asc.jit(kernel_type=KernelType.MIX_AIC_1_2)
def handover(y, sets: int, waits: int):
    if asc.ascend_is_aic():
        for step in range(sets):
            tensor_at(y).set_value((asc.get_block_idx() * 64 + step) * 16, step + 1)
            asc.cross_core_set_flag(3, 2, FIX)
    else:
        total = 0
        for step in range(waits):
            asc.cross_core_wait_flag(3, 2, MTE2)
            total += tensor_at(y).get_value((asc.get_block_idx() // 2 * 64 + step) * 16)
        tensor_at(y).set_value((1000 + asc.get_block_idx()) * 16, total)


def test_the_cube_core_signals_both_vector_cores():
    y = np.zeros((1100, 16), np.int32)
    handover[3](y, 40, 40)
    assert y[1000:1006, 0].tolist() == [820] * 6


@pytest.mark.parametrize(
    ("sets", "waits", "kind", "source", "words"),
    [
        (2, 3, "deadlock", "wait_flag", "flag 3 of mode 2 from its block's cube core"),
        (3, 2, "flag", "set_flag", "set 3 times but waited for 2"),
        (20, 2, "flag", "set_flag", "15"),
    ],
)
def test_unpaired_cross_core_flags_are_errors(sets, waits, kind, source, words):
    with fault(kind, source, words):
        handover[2](np.zeros((1100, 16), np.int32), sets, waits)


def test_a_mixed_barrier_joins_both_kinds_of_core():
    @asc.jit(kernel_type=KernelType.MIX_AIC_1_2)
    def kernel(y):
        out = tensor_at(y)
        if asc.ascend_is_aiv():
            out.set_value(asc.get_block_idx() * 16, asc.get_block_idx())
            asc.cross_core_set_flag(0, 1, MTE3)
            asc.cross_core_wait_flag(0, 1, MTE3)
        asc.sync_all(is_aiv_only=False)
        if asc.ascend_is_aic():
            total = 0
            for core in range(2 * asc.get_block_num()):
                total += out.get_value(core * 16)
            out.set_value((50 + asc.get_block_idx()) * 16, total)

    y = np.zeros((80, 16), np.int32)
    kernel[24](y)
    assert y[50:74, 0].tolist() == [sum(range(48))] * 24


@asc.jit(kernel_type=KernelType.MIX_AIC_1_2)
def waits_in_one_mode(y, mode: asc.ConstExpr[int]):
    out, me = tensor_at(y), asc.get_block_idx()
    if asc.ascend_is_aic():
        out.set_value(me * 16, me + 1)
        asc.cross_core_set_flag(3, 2, FIX)
    else:
        asc.cross_core_wait_flag(3, mode)
        out.set_value((10 + me) * 16, out.get_value(me // 2 * 16) * 2 + me)
        asc.cross_core_set_flag(3, 1, MTE3)
        asc.cross_core_wait_flag(3, mode)
        out.set_value((20 + me) * 16, out.get_value((10 + (me ^ 1)) * 16))
        asc.cross_core_set_flag(3, 0, MTE3)
        asc.cross_core_wait_flag(3, mode)
        out.set_value((30 + me) * 16, out.get_value((25 - me) * 16))


@pytest.mark.parametrize(("chip", "mode"), [*(("Ascend910B1", mode) for mode in range(3)), ("Ascend950PR", 0)])
def test_a_wait_takes_the_set_whatever_mode_it_names(use_chip, chip, mode):
    use_chip(chip)
    y = np.zeros((40, 16), np.int32)
    waits_in_one_mode[3](y, mode)
    doubled = [(core // 2 + 1) * 2 + core for core in range(6)]
    assert y[30:36, 0].tolist() == [doubled[(5 - core) ^ 1] for core in range(6)]


def test_the_workspace_in_ub_holds_int32():
    @asc.jit
    def kernel(workspace):
        asc.wait_pre_block(tensor_at(workspace), asc.LocalTensor(asc.float16, VECIN, 0, 64))

    with fault("invalid-argument", "wait_pre_block", "ub_workspace holds float16"):
        kernel[1](np.zeros(8, np.int32))
