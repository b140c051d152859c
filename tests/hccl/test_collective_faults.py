from dataclasses import replace

import numpy as np
import pytest

import asc
import jumar
from asc.runtime.config import KernelType
from tests.hccl import kernels
from tests.hccl.kernels import A2, A3, A950, Call, Case, Op, Tiling, Type, Uneven, connect, line_of, tiling_for


def fault(function, kind="collective", ranks=4):
    with pytest.raises(jumar.KernelError) as caught:
        jumar.spawn(function, ranks)
    assert caught.value.kind == kind
    return caught.value


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"call": Call.ALLGATHER}, "the call: all_reduce on ranks 0, 1 and 3; all_gather on rank 2"),
        ({"count": 8}, "count of all_reduce: 16 on ranks 0, 1 and 3; 8 on rank 2"),
        ({"data_type": Type.INT32}, "FP32 on ranks 0, 1 and 3; INT32 on rank 2"),
        ({"op": Op.MAX}, "SUM on ranks 0, 1 and 3; MAX on rank 2"),
        ({"repeat": 2}, "repeat of all_reduce: 1 on ranks 0, 1 and 3; 2 on rank 2"),
    ],
)
def test_ranks_that_disagree(change, words):
    error = fault(lambda rank: replace(Case(), **(change if rank == 2 else {})).run(rank))
    assert words in error.message
    assert (error.rank, error.line) == (2, line_of("hccl.all_gather" if "call" in change else "hccl.all_reduce"))
    assert error.related[-1].line == line_of("hccl.all_reduce")


def test_uneven_counts_that_disagree(use_chip):
    use_chip(A3)
    counts = np.full((4, 4), 3)
    wrong = counts.copy()
    wrong[1, 3] = 2
    error = fault(lambda rank: Uneven(wrong if rank == 3 else counts).run(rank))
    assert "rank 1 sends 3 elements to rank 3, which expects 2" in error.message


@pytest.mark.parametrize(
    ("protocol", "words", "line"),
    [
        ({"commits": 2, "waits": 2}, "committed 2 times, but its repeat needs 3", "hccl.finalize"),
        ({"commits": 4}, "committed more often", "hccl.commit"),
        ({"waits": 2}, "waited for 2 times, but its repeat needs 3", "hccl.finalize"),
        ({"waits": 4}, "wait number 4", "hccl.wait"),
        ({"commits": 0}, "wait number 1", "hccl.wait"),
    ],
)
def test_commits_and_waits_must_match_repeat(protocol, words, line):
    error = fault(lambda rank: Case(repeat=3).run(rank, **(protocol if rank == 1 else {})))
    assert words in error.message
    assert (error.rank, error.line, error.related[-1].line) == (1, line_of(line), line_of("hccl.all_reduce"))


@pytest.mark.parametrize("threads", ["1", "4"])
@pytest.mark.parametrize("blocks", [2, 3, 48])
def test_finalize_with_no_sync_is_caught_in_every_run(blocks, threads, monkeypatch):
    monkeypatch.setenv("JUMAR_THREADS", threads)
    for _ in range(5):
        error = fault(lambda rank: Case(ranks=2, repeat=2).run(rank, blocks=blocks, syncs=0), ranks=2)
        assert (error.line, error.related[-1].line) == (line_of("hccl.finalize"), line_of("hccl.wait"))
        assert "sync_all" in error.hint


@pytest.mark.parametrize("call", [Call.ALLREDUCE, Call.ALLGATHER, Call.REDUCE_SCATTER, Call.ALLTOALL])
@pytest.mark.parametrize("name", ["send_buf", "recv_buf"])
def test_a_buffer_one_element_short(call, name):
    case = Case(call, stride=40, repeat=2)
    outputs = [case.blank() for _ in range(4)]

    def run(rank):
        x, y = case.input(rank), outputs[rank]
        if rank == 3:
            x, y = (x[:-1], y) if name == "send_buf" else (x, y[:-1])
        case.run(rank, x, y)

    assert f"on rank 3: {name} is too short" in fault(run).message
    assert (np.array(outputs) == 1).all()


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"count": 0}, "count is 0"),
        ({"count": -5}, "count is -5"),
        ({"repeat": 256}, "repeat is 256"),
        ({"data_type": Type.FP64}, "is FP64, but on Ascend910B1 must be one of INT8"),
        ({"call": Call.ALLGATHER, "data_type": Type.INT128}, "INT128"),
        ({"call": Call.ALLGATHER, "data_type": 99}, "is 99"),
        ({"call": Call.ALLGATHER, "stride": -1}, "stride_count is -1"),
        ({"op": Op.PROD}, "op is PROD"),
    ],
)
def test_arguments_that_the_server_refuses(change, words):
    buffers = np.zeros((2, 64), np.float32)
    assert words in fault(lambda rank: replace(Case(), **change).run(rank, *buffers), "invalid-argument", 1).message


def test_a_read_only_result():
    y = np.zeros(16, np.float32)
    y.flags.writeable = False
    assert "read-only" in fault(lambda rank: Case().run(rank, y=y), "invalid-argument", 1).message


@pytest.mark.parametrize(
    ("tiling", "words"),
    [
        (Tiling, "never filled"),
        (lambda: Tiling(init=tiling_for(Call.ALLREDUCE).init), "no filled Mc2CcTiling at byte 64"),
        (lambda: tiling_for(Call.ALLGATHER), "all_reduce has no tiling"),
        (lambda: tiling_for(Call.ALLREDUCE, "others"), "is for group 'others'"),
    ],
)
def test_a_tiling_that_does_not_fit(tiling, words):
    assert words in fault(lambda rank: Case().run(rank, tiling=tiling())).message


def test_a_rank_that_never_launches():
    error = fault(lambda rank: rank == 2 or Case().run(rank), "deadlock")
    assert "Ranks 0, 1 and 3: " in error.message
    assert "all_reduce on group 'world' lacks a commit from rank 2; rank 2 ended" in error.message
    assert error.line == line_of("hccl.wait")


def test_groups_used_in_opposite_orders():
    def run(rank):
        jumar.new_group("pair", [0, 1])
        for group in ("world", "pair")[:: 1 if rank else -1]:
            Case(ranks=2).run(rank, group=group)

    message = fault(run, "deadlock", 2).message
    assert "group 'pair' (ranks 0 and 1) lacks a commit from rank 1" in message
    assert "group 'world' lacks a commit from rank 0" in message


OUT_OF_ORDER, SKIPPED_COMMIT, LATE_USE, SECOND_INIT, NO_INIT, STRAY_HANDLE, BAD_WINDOW, NO_FINALIZE = range(8)
MANY_PREPARES = 60


@asc.jit(hccl_groups=("group",))
def misuse(x: asc.GlobalAddress, tiling: Tiling, how: int, group: asc.ConstExpr[str]):
    hccl = asc.adv.Hccl()
    if how != NO_INIT:
        connect(hccl, tiling)
    first = hccl.all_reduce(x, x, 1, Type.FP32, Op.SUM)
    second = hccl.all_reduce(x + 1, x + 1, 1, Type.FP32, Op.SUM, commit=True)
    if how != SKIPPED_COMMIT:
        hccl.commit(first)
    hccl.wait(second)
    if how == OUT_OF_ORDER:
        hccl.wait(first)
    elif how == SECOND_INIT:
        asc.adv.Hccl().init_v2(asc.get_hccl_context(0), tiling)
    elif how == STRAY_HANDLE:
        hccl.wait(5)
    elif how == BAD_WINDOW:
        hccl.get_windows_out_addr(2)
    elif how == NO_FINALIZE:
        return
    if how >= MANY_PREPARES:
        for _ in range(how - 2):
            hccl.all_reduce(x + 2, x + 2, 1, Type.FP32, Op.MAX, commit=True)
    hccl.finalize()
    if how == LATE_USE:
        hccl.query(first)


def run_misuse(how):
    x = np.ones(3, np.float32)
    misuse[1](x, tiling_for(Call.ALLREDUCE), how, "world")
    return x.tolist()


@pytest.mark.parametrize(
    ("how", "kind", "words", "line"),
    [
        (OUT_OF_ORDER, "collective", "out of order", "hccl.wait(first)"),
        (SKIPPED_COMMIT, "deadlock", "core aiv0 has not committed the all_reduce of line", "hccl.wait(second)"),
        (LATE_USE, "collective", "after finalize", "hccl.query(first)"),
        (SECOND_INIT, "collective", "a second time", "asc.adv.Hccl().init_v2"),
        (NO_INIT, "collective", "no context yet", "first = hccl"),
        (STRAY_HANDLE, "collective", "handle 5", "hccl.wait(5)"),
        (BAD_WINDOW, "invalid-argument", "rank id 2", "get_windows_out_addr(2)"),
        (64, "collective", "prepare number 64", "x + 2, x + 2"),
    ],
)
def test_a_broken_protocol(how, kind, words, line):
    error = fault(lambda rank: run_misuse(how), kind, 2)
    assert words in error.message
    with open(__file__) as source:
        assert line in source.readlines()[error.line - 1]


def test_63_prepares_fit():
    assert jumar.spawn(lambda rank: run_misuse(63), 2) == [[2, 2, 1]] * 2


def test_a_missing_finalize_warns():
    with pytest.warns(jumar.KernelWarning, match="without finalize"):
        assert jumar.spawn(lambda rank: run_misuse(NO_FINALIZE), 2) == [[2, 2, 1]] * 2


@asc.jit(hccl_groups=("group",), kernel_type=KernelType.MIX_AIC_1_2)
def from_every_core(x: asc.GlobalAddress, tiling: Tiling, config: asc.ConstExpr, group: asc.ConstExpr[str]):
    hccl = asc.adv.Hccl(config=config)
    connect(hccl, tiling)
    hccl.wait(hccl.all_reduce(x, x, 1, Type.FP32, Op.SUM, commit=True))
    asc.sync_all(is_aiv_only=False)
    hccl.finalize()


def run_from_every_core(*config):
    x = np.ones(1, np.float32)
    from_every_core[2](x, tiling_for(Call.ALLREDUCE), asc.adv.HcclServerConfig(*config), "world")
    return x[0]


def test_calls_from_both_kinds_of_core():
    assert "both a cube core and a vector core" in fault(lambda rank: run_from_every_core()).message


@pytest.mark.parametrize("config", [(asc.adv.CoreType.ON_AIC, 1), (asc.adv.CoreType.ON_AIV, 3)])
def test_both_kinds_may_call_once_the_config_names_one(config):
    assert jumar.spawn(lambda rank: run_from_every_core(*config), 3) == [3] * 3


def test_a_config_that_names_no_core():
    assert "names core aic2" in fault(lambda rank: run_from_every_core(asc.adv.CoreType.ON_AIC, 2)).message


@pytest.mark.parametrize(
    ("chip", "run", "words"),
    [
        (A2, lambda rank: Case().run(rank, server=asc.adv.HcclServerType.CCU), "has no CCU"),
        (A950, lambda rank: run_misuse(0), "get_windows_out_addr; these chips do: Atlas A2, Atlas A3"),
        ("Ascend310P", lambda rank: Case().run(rank), "Atlas A2, Atlas A3, Ascend 950"),
        (
            A2,
            lambda rank: kernels.uneven[1](*np.zeros((2, 8), np.uint8), Tiling(), kernels.Tables(), 0, 1, 1, "world"),
            "all_to_all_v; these chips do: Atlas A3, Ascend 950",
        ),
    ],
)
def test_what_a_chip_lacks_is_refused(chip, run, words, use_chip):
    use_chip(chip)
    assert words in fault(run, "invalid-argument", 1).message
