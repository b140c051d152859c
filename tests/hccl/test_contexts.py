"""Contexts, windows, one-sided writes and restarts."""

import numpy as np
import pytest

import asc
import jumar
from jumar.hccl import inject_restart
from tests.hccl import kernels
from tests.hccl.kernels import A2, A3, A950, Call, Case, Op, Tiling, Type, connect, tensor_at, tiling_for


@asc.jit
def slots(x: asc.GlobalAddress, out: asc.GlobalAddress, index: asc.ConstExpr[int]):
    if asc.get_block_idx() == 0:
        asc.set_hccl_context(index, x)
    found = tensor_at(out, asc.int64)
    found.set_value(8 * asc.get_block_idx(), int(asc.get_hccl_context(index)) == int(x))
    found.set_value(8 * asc.get_block_idx() + 1, int(asc.get_hccl_context(index)) == 0)


def run_slots(index):
    out = np.zeros((2, 8), np.int64)
    slots[2](np.zeros(8, np.uint8), out, index)
    return out[:, :2].tolist()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("chip", "index"), [(A2, 0), (A2, 1), (A3, 0), ("Ascend310P", 1)])
def test_each_core_has_its_own_slots(chip, index, use_chip):
    use_chip(chip)
    assert run_slots(index) == [[1, 0], [0, 1]]


def test_an_index_above_1_warns_and_gives_null():
    with pytest.warns(jumar.KernelWarning) as caught:
        assert run_slots(2) == [[0, 1], [0, 1]]
    assert "set_hccl_context(2) does nothing" in str(caught[0].message)
    assert "get_hccl_context(2) gives null" in str(caught[1].message)


def test_the_950_warns_and_goes_on(use_chip):
    use_chip(A950)
    with pytest.warns(jumar.KernelWarning, match="unsupported on Ascend950PR"):
        assert run_slots(0) == [[1, 0], [0, 1]]


@pytest.mark.parametrize("chip", ["Ascend310B", "Ascend910A"])
def test_older_chips_refuse_with_the_list(chip, use_chip):
    @asc.jit
    def kernel():
        asc.get_hccl_context(0)

    use_chip(chip)
    with pytest.raises(jumar.KernelError, match=r"Atlas A2, Atlas A3, .*Atlas inference"):
        kernel[1]()


def test_the_index_is_a_constant():
    @asc.jit
    def kernel(index: int):
        asc.get_hccl_context(index)

    with pytest.raises(Exception, match="'index' must be a constant int"):
        kernel[1](0)


@asc.jit(hccl_groups=("first", "second"))
def dump(out: asc.GlobalAddress, first: asc.ConstExpr[str], second: asc.ConstExpr[str]):
    context, copy = tensor_at(asc.get_hccl_context(1), asc.uint64), tensor_at(out, asc.uint64)
    for word in range(68):
        copy.set_value(word, context.get_value(word))
    copy.set_value(68, int(asc.get_hccl_context(1)))


def context_words(group):
    words = np.zeros(69, np.uint64)
    dump[1](words, "world", group)
    return words


def test_a_context_has_the_vendors_layout(monkeypatch):
    monkeypatch.setenv("HCCL_BUFFSIZE", "3")
    jumar.new_group("reversed", [2, 1, 0])
    contexts = jumar.spawn(lambda rank: context_words("reversed"), 3)
    for rank, words in enumerate(contexts):
        assert words[0] > 0 and words[0] % 512 == 0
        assert (words[1], words[3]) == (16 << 20, 3 << 20)
        assert words[2:3].view(np.uint32).tolist() == [2 - rank, 3]
        assert np.flatnonzero(words[4:68]).tolist() == [0, 1, 2, 32, 33, 34]
        assert len(set(words[4:68])) == 7
        np.testing.assert_array_equal(words[4:68], contexts[0][4:68])


@asc.jit
def by_hand(x: asc.GlobalAddress, words: asc.GlobalAddress, tiling: Tiling):
    asc.set_hccl_context(0, asc.reinterpret_address(tensor_at(words, asc.uint64).get_value(68), asc.uint8))
    hccl = asc.adv.Hccl()
    connect(hccl, tiling)
    hccl.all_reduce(x, x, 1, Type.FP32, Op.SUM, commit=True)
    hccl.finalize()


def test_a_context_can_be_passed_on_by_hand():
    def run(rank):
        x = np.float32([rank])
        by_hand[1](x, context_words("world"), tiling_for(Call.ALLREDUCE))
        return x[0]

    assert jumar.spawn(run, 4) == [6] * 4


def test_a_kernel_with_no_context():
    with pytest.raises(jumar.KernelError, match=r"(?s)it is null.*hccl_groups"):
        by_hand[1](np.float32([0]), np.zeros(69, np.uint64), tiling_for(Call.ALLREDUCE))


def test_windows_are_shared():
    assert jumar.spawn(kernels.run_pass_round, 4) == [103, 100, 101, 102]


@asc.jit(hccl_groups=("group",))
def write_to_next(
    x: asc.GlobalAddress, items: asc.GlobalAddress, tiling: Tiling, a3: int, queues: int, group: asc.ConstExpr[str]
):
    hccl = asc.adv.Hccl()
    connect(hccl, tiling)
    peer = (hccl.get_rank_id() + 1) % hccl.get_rank_dim()
    item, target = tensor_at(items, asc.uint64), int(hccl.get_windows_in_addr(peer))
    if a3 != 0:
        item.set_value(3, 8 << 32)
        item.set_value(4, int(x))
        item.set_value(5, target)
    else:
        item.set_value(0, int(x))
        item.set_value(1, target)
        item.set_value(2, 2)
        item.set_value(3, peer.cast(asc.uint64) << 32 | int(Type.INT32))
    asc.data_cache_clean_and_invalid(entire_type=asc.CacheLine.ENTIRE_DATA_CACHE, dst=item)
    hccl.wait(hccl.batch_write(items, 1, max(queues - 1, 0), commit=True))
    if queues > 1:
        hccl.finalize(sync=False)
    else:
        hccl.finalize()


@asc.jit(hccl_groups=("group",))
def read_window(y: asc.GlobalAddress, tiling: Tiling, group: asc.ConstExpr[str]):
    hccl = asc.adv.Hccl()
    connect(hccl, tiling)
    hccl.wait(hccl.all_reduce(y + 3, y + 3, 1, Type.INT32, Op.SUM, commit=True))
    for index in range(3):
        value = tensor_at(hccl.get_windows_in_addr(hccl.get_rank_id()), asc.int32).get_value(index)
        tensor_at(y, asc.int32).set_value(index, value)
    hccl.finalize()


def run_batch_write(rank, chip, queues):
    x, y = np.int32([rank + 1, -rank, 7]), np.zeros(4, np.int32)
    tiling = tiling_for(Call.BATCH_WRITE, queue_num=queues, comm_block_num=1)
    write_to_next[1](x, np.zeros(8, np.uint64), tiling, int(chip == A3), queues, "world")
    read_window[1](y, tiling_for(Call.ALLREDUCE), "world")
    return y[:3].tolist()


@pytest.mark.parametrize(("chip", "queues"), [(A2, 0), (A3, 0), (A3, 2)])
def test_batch_write_reaches_the_next_ranks_window(chip, queues, use_chip):
    use_chip(chip)
    assert jumar.spawn(lambda rank: run_batch_write(rank, chip, queues), 3) == [[3, -2, 0], [1, 0, 0], [2, -1, 0]]


def test_a_finalize_that_waits_never_ends_with_queues(use_chip):
    use_chip(A3)
    with pytest.raises(jumar.KernelError, match=r"(?s)deadlock.*finalize\(sync=False\)"):
        run_batch_write(0, A3, 1)


@asc.jit(hccl_groups=("first", "second"))
def flags(out: asc.GlobalAddress, groups: int, first: asc.ConstExpr[str], second: asc.ConstExpr[str]):
    log = tensor_at(out, asc.int32)
    log.set_value(0, log.get_value(0) + 1)
    if log.get_value(0) == 1:
        for count in range(4):
            log.set_value(1 + count, asc.adv.get_restart(count))
        asc.adv.set_restart(groups)
        log.set_value(5, asc.adv.get_restart(2))
    area = tensor_at(asc.get_hccl_context(1), asc.uint64).get_value(0)
    log.set_value(6, tensor_at(area + 1_601_536, asc.int32).get_value(0))


@pytest.mark.parametrize(("groups", "runs", "left"), [(0, 2, 2), (1, 2, 1), (2, 1, 0)])
def test_restart_flags_over_two_groups(groups, runs, left):
    def run(rank):
        jumar.new_group("alone", [0])
        inject_restart("world")
        inject_restart("alone")
        log = np.zeros(7, np.int32)
        flags[1](log, groups, "world", "alone")
        return log[:6].tolist(), log[6:].view(np.uint8).tolist()

    assert jumar.spawn(run, 1) == [([runs, 0, 1, 2, 2, left], [0, 1, 0, 1])]


def test_the_restart_calls_skip_a_null_context_and_one_with_no_workspace():
    @asc.jit
    def kernel(blank: asc.GlobalAddress, out: asc.GlobalAddress):
        asc.set_hccl_context(1, blank)
        asc.adv.set_restart(2)
        asc.adv.reset_restart_flag(asc.get_hccl_context(0))
        asc.adv.reset_restart_flag(blank)
        tensor_at(out, asc.int32).set_value(0, asc.adv.get_restart(2))

    blank, out = np.zeros(32, np.uint8), np.int32([9])
    kernel[1](blank, out)
    assert not blank.any() and out[0] == 0


@asc.jit(hccl_groups=("group",))
def counted(
    x: asc.GlobalAddress, y: asc.GlobalAddress, out: asc.GlobalAddress, tiling: Tiling, group: asc.ConstExpr[str]
):
    hccl, log = asc.adv.Hccl(), tensor_at(out, asc.int32)[16 * asc.get_block_idx() :]
    connect(hccl, tiling)
    handle = hccl.all_reduce(x, y, 16, Type.FP32, Op.SUM, repeat=3)
    log.set_value(0, log.get_value(0) + 1)
    for _ in range(3):
        hccl.commit(handle)
        log.set_value(1, log.get_value(1) + hccl.wait(handle))
    asc.sync_all()
    hccl.finalize()


@pytest.mark.parametrize(("after", "injecting", "failed_waits"), [(0, range(4), 3), (1, range(4), 2), (2, [3], 1)])
def test_an_injected_restart_reruns_the_kernel(after, injecting, failed_waits, use_chip):
    use_chip(A3)
    case = Case(repeat=3)

    def run(rank):
        if rank in injecting:
            inject_restart(after=after)
        y, log = case.blank(), np.zeros(32, np.int32)
        counted[2](case.input(rank), y, log, tiling_for(case.call), "world")
        kernels.assert_same_bits(y, case.expected(rank))
        kernels.assert_same_bits(case.run(rank), y)
        return log[:2].tolist()

    assert jumar.spawn(run, 4) == [[2, -failed_waits]] * 4
