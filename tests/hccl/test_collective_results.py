import warnings
from dataclasses import replace

import ml_dtypes
import numpy as np
import pytest

import asc
import jumar
from tests.hccl import kernels
from tests.hccl.kernels import A3, A950, Call, Case, Op, Tables, Tiling, Type, Uneven, assert_same_bits, connect

CCU = asc.adv.HcclServerType.CCU


def check(case, ranks, **options):
    for rank, result in enumerate(jumar.spawn(lambda rank: case.run(rank, **options), ranks)):
        assert_same_bits(result, case.expected(rank))


@pytest.mark.parametrize("seed", range(96))
def test_random_collectives_equal_numpy(seed):
    case = kernels.random_case(seed)
    check(case, case.ranks, blocks=1 + seed % 3)


@pytest.mark.parametrize("seed", range(16))
def test_random_uneven_exchanges_equal_numpy(seed, use_chip):
    use_chip(A3)
    case = kernels.random_uneven(seed)
    check(case, len(case.counts), step_size=seed % 2)


@pytest.mark.parametrize(
    ("call", "tail"), [(Call.ALLREDUCE, 44), (Call.ALLGATHER, 44), (Call.REDUCE_SCATTER, 44), (Call.ALLTOALL, 100)]
)
def test_the_documented_splits_of_two_tiles_and_a_tail(call, tail):
    whole = Case(call, 4, 256 + tail, Type.FP16)

    def run(rank):
        x, y = whole.input(rank), whole.blank()
        replace(whole, count=128, stride=whole.count, repeat=2).run(rank, x, y)
        replace(whole, count=tail, stride=whole.count).run(rank, x[256:], y[256:])
        return y

    for rank, result in enumerate(jumar.spawn(run, 4)):
        assert_same_bits(result, whole.expected(rank))


def test_the_documented_uneven_tables(use_chip):
    use_chip(A3)
    case = Uneven(np.array([[3, 3, 3, 3], [2, 2, 3, 2], [1, 4, 4, 4], [3, 3, 3, 3]]))
    assert [case.tables(rank).rdispls[:4].tolist() for rank in range(4)] == [
        [0, 3, 5, 6], [0, 3, 5, 9], [0, 3, 6, 10], [0, 3, 5, 9],
    ]  # fmt: skip
    check(case, 4)


def test_reductions_add_in_rank_order():
    values = np.float32([1e8, 1, -1e8, 1])
    results = jumar.spawn(lambda rank: Case(count=1).run(rank, values[rank : rank + 1]), 4)
    assert [result[0] for result in results] == [1.0] * 4


def test_a_reduction_longer_than_its_chunks():
    check(Case(count=150_001), 4)


@pytest.mark.parametrize("call", [Call.ALLREDUCE, Call.ALLGATHER, Call.REDUCE_SCATTER, Call.ALLTOALL])
@pytest.mark.parametrize("shift", [0, 3])
def test_buffers_may_overlap(call, shift):
    case = Case(call, count=70_000 if call is Call.ALLREDUCE else 10)
    sent, received = case.lengths

    def run(rank):
        memory = np.zeros(max(sent, received) + shift, np.float32)
        memory[:sent] = case.input(rank)
        return case.run(rank, memory, memory[shift:])[:received]

    for rank, result in enumerate(jumar.spawn(run, 4)):
        assert_same_bits(result, case.expected(rank))


def test_waits_may_be_left_to_finalize():
    check(Case(repeat=3), 4, waits=0, syncs=0)


def test_a_launch_outside_spawn_is_a_world_of_one():
    case = Case(ranks=1)
    assert_same_bits(case.run(0), case.input(0))


def test_64_ranks():
    check(Case(Call.ALLTOALL, ranks=64, count=3), 64, blocks=1)


def test_a_group_numbers_its_ranks_in_the_order_given():
    case = Case(Call.ALLGATHER, ranks=2)

    def run(rank):
        jumar.new_group("pair", [2, 0])
        jumar.new_group("pair", [1, 3])
        return case.run(rank, group="pair")

    results = jumar.spawn(run, 4)
    for rank, peers in enumerate([(2, 0), (1, 3)] * 2):
        assert_same_bits(results[rank], np.concatenate([case.input(peer) for peer in peers]))


def test_skipping_the_local_copy_leaves_the_own_block():
    case = Case(Call.ALLGATHER)
    results = jumar.spawn(lambda r: case.run(r, tiling=kernels.tiling_for(case.call, skip_local_rank_copy=1)), 4)
    for rank, result in enumerate(results):
        expected = case.expected(rank)
        expected[rank * 16 : rank * 16 + 16] = 1
        assert_same_bits(result, expected)


def test_debug_mode_1_moves_nothing_and_never_blocks():
    tiling = kernels.tiling_for(Call.ALLREDUCE, debug_mode=1)
    [result, _] = jumar.spawn(lambda rank: rank or Case().run(rank, tiling=tiling), 2)
    assert_same_bits(result, Case().blank())


@pytest.mark.filterwarnings("ignore:.*lists get_hccl_context as unsupported")
class TestOn950:
    @pytest.fixture(autouse=True)
    def on_950(self, use_chip):
        use_chip(A950)

    def test_the_ccu_reduces(self):
        tiling = kernels.tiling_for(Call.ALLREDUCE, reduce_type=(Op.MAX, Type.FP16, Type.FP16))
        with warnings.catch_warnings():
            warnings.filterwarnings("error", ".*CCU")
            check(Case(data_type=Type.FP16, op=Op.MAX), 4, server=CCU, tiling=tiling)

    def test_a_tiling_that_would_override_the_call_warns(self):
        with pytest.warns(jumar.KernelWarning, match=r"set_reduce_type\(SUM, FP32, FP32\)"):
            check(Case(), 4, server=CCU)

    @pytest.mark.parametrize(
        ("data_type", "codes", "values"),
        [
            (Type.INT8, np.int8([127, -128]), [127, -128]),
            (Type.FP8E4M3, np.array([448, -0.5], ml_dtypes.float8_e4m3fn), [448, -0.5]),
            (Type.HIF8, np.uint8([0x08, 0x6E, 0x81, 0x18, 0x7E, 0x2C]), [1, 2**15, -(2**-22), 0.5, 2**-15, 12]),
        ],
    )
    def test_8_bit_types_are_summed_in_the_tilings_type(self, data_type, codes, values):
        case = Case(Call.REDUCE_SCATTER, count=len(codes), data_type=data_type)
        tiling = kernels.tiling_for(case.call, reduce_type=(Op.SUM, Type.FP32, data_type))

        def run(rank):
            return case.run(rank, np.tile(codes, 4), np.zeros(len(codes), np.float32), server=CCU, tiling=tiling)

        np.testing.assert_array_equal(jumar.spawn(run, 4), [np.float32(values) * 4] * 4)

    def test_all_to_all_v_write_fills_the_windows(self):
        @asc.jit(hccl_groups=("group",))
        def kernel(
            x: asc.GlobalAddress, table: asc.GlobalAddress, y: asc.GlobalAddress, tiling: Tiling,
            group: asc.ConstExpr[str]
        ):  # fmt: skip
            hccl = asc.adv.Hccl(CCU)
            connect(hccl, tiling)
            hccl.wait(hccl.all_to_all_v_write(x, table, table + 3, hccl.get_rank_id() * 4, 4, commit=True))
            hccl.finalize()
            window = kernels.tensor_at(asc.get_hccl_context(0), asc.uint64).get_value(4 + hccl.get_rank_id())
            own, out = kernels.tensor_at(window, asc.int32), kernels.tensor_at(y, asc.int32)
            for peer in range(3):
                out.set_value(peer, own.get_value(peer))

        def run(rank):
            x, y = np.arange(3, dtype=np.int32) + 10 * rank, np.zeros(3, np.int32)
            kernel[1](x, np.uint64([0, 4, 8, 4, 4, 4]), y, kernels.tiling_for(Call.HALF_ALLTOALLV), "world")
            return y.tolist()

        assert jumar.spawn(run, 3) == [[0, 10, 20], [1, 11, 21], [2, 12, 22]]


@asc.jit(hccl_groups=("group",))
def stepping(
    x: asc.GlobalAddress, y: asc.GlobalAddress, log: asc.GlobalAddress, tiling: Tiling, t: Tables,
    receives: asc.ConstExpr[bool], group: asc.ConstExpr[str],
):  # fmt: skip
    hccl = asc.adv.Hccl()
    connect(hccl, tiling)
    handle = hccl.all_to_all_v(
        x, t.send_counts, t.sdispls, Type.FP16, y, t.recv_counts, t.rdispls, Type.FP16, 2, commit=receives
    )
    order, blocks, step = kernels.tensor_at(log, asc.int32), asc.array(asc.uint16, 2), 0
    while hccl.iterate(handle, blocks, sync=receives) > 0:
        order.set_value(step, blocks[0])
        order.set_value(step + 1, blocks[1])
        step += 2
        if not receives:
            hccl.commit(handle)
    hccl.finalize()


@pytest.mark.parametrize(("receives", "direction"), [(True, -1), (False, 1)])
def test_iterate_names_the_blocks_of_each_step(receives, direction, use_chip):
    use_chip(A3)
    case = Uneven(np.arange(16).reshape(4, 4), repeat=2)

    def run(rank):
        y, log, tiling = case.blank(rank), np.full(9, -1, np.int32), kernels.tiling_for(Call.ALLTOALLV, step_size=2)
        stepping[1](case.input(rank), y, log, tiling, case.tables(rank), receives, "world")
        assert_same_bits(y, case.expected(rank))
        return log.tolist()

    assert jumar.spawn(run, 4) == [[(rank + direction * step) % 4 for step in range(8)] + [-1] for rank in range(4)]


@asc.jit(hccl_groups=("group",))
def polling(
    x: asc.GlobalAddress, y: asc.GlobalAddress, log: asc.GlobalAddress, tiling: Tiling, group: asc.ConstExpr[str]
):
    hccl = asc.adv.Hccl()
    connect(hccl, tiling)
    out = kernels.tensor_at(log, asc.int32)
    out.set_value(0, hccl.all_reduce(x, y, 16, Type.FP32, Op.SUM, repeat=0))
    handle = hccl.all_reduce(x, y, 16, Type.FP32, Op.SUM, repeat=2)
    out.set_value(1, handle)
    out.set_value(2, hccl.query(handle))
    for turn in range(2):
        hccl.commit(handle)
        while hccl.query(handle) <= turn:
            pass
    out.set_value(3, hccl.query(handle))
    out.set_value(4, hccl.wait(-1))
    hccl.finalize()


def test_query_counts_finished_iterations_and_failures_are_minus_one():
    case = Case(repeat=2)

    def run(rank):
        y, log = case.blank(), np.zeros(5, np.int32)
        polling[1](case.input(rank), y, log, kernels.tiling_for(case.call), "world")
        assert_same_bits(y, case.expected(rank))
        return log.tolist()

    with pytest.warns(jumar.KernelWarning, match="-1 is not a handle"):
        assert jumar.spawn(run, 4) == [[-1, 0, 0, 2, -1]] * 4


def test_polling_for_a_rank_that_never_comes_is_a_deadlock():
    def run(rank):
        if rank == 0:
            polling[1](
                *np.zeros((2, 32), np.float32), np.zeros(5, np.int32), kernels.tiling_for(Call.ALLREDUCE), "world"
            )

    with pytest.raises(jumar.KernelError, match="lacks a commit from rank 1") as caught:
        jumar.spawn(run, 2)
    assert (caught.value.kind, caught.value.line) == ("deadlock", kernels.line_of("<= turn", __file__))
