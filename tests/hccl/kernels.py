"""Kernels and references that the tests share. Counts, types and strides are run-time values, so each compiles once."""

from dataclasses import dataclass
from functools import reduce

import ml_dtypes
import numpy as np

import asc
from asc.language.adv import HcclDataType as Type
from asc.language.adv import HcclReduceOp as Op
from asc.language.core.struct import Field, Struct, StructField
from asc.lib import host
from asc.lib.host import HcclCMDType as Call

A2, A3, A950 = "Ascend910B1", "Ascend910_9391", "Ascend950PR"
MAX_RANKS = 8
ALL_REDUCE, ALL_GATHER, REDUCE_SCATTER = int(Call.ALLREDUCE), int(Call.ALLGATHER), int(Call.REDUCE_SCATTER)

REDUCED = {
    Type.INT8: np.int8, Type.INT16: np.int16, Type.INT32: np.int32,
    Type.FP16: np.float16, Type.FP32: np.float32, Type.BFP16: ml_dtypes.bfloat16,
}  # fmt: skip
DTYPES = {
    **REDUCED, Type.INT64: np.int64, Type.UINT64: np.uint64, Type.UINT8: np.uint8, Type.UINT16: np.uint16,
    Type.UINT32: np.uint32, Type.FP64: np.float64, Type.FP8E4M3: ml_dtypes.float8_e4m3fn,
}  # fmt: skip
COMBINE = {Op.SUM: np.add, Op.MAX: np.maximum, Op.MIN: np.minimum}


class Tiling(Struct):
    init = StructField(asc.adv.Mc2InitTiling)
    cc = StructField(asc.adv.Mc2CcTiling)
    other = StructField(asc.adv.Mc2CcTiling)


class Tables(Struct):
    send_counts = Field(asc.uint64, 0, length=MAX_RANKS)
    sdispls = Field(asc.uint64, 0, length=MAX_RANKS)
    recv_counts = Field(asc.uint64, 0, length=MAX_RANKS)
    rdispls = Field(asc.uint64, 0, length=MAX_RANKS)


def tiling_for(call, group="world", **settings):
    config, tiling = host.Mc2CcTilingConfig(group, call, ""), Tiling()
    for name, value in settings.items():
        assert getattr(config, f"set_{name}")(*(value if isinstance(value, tuple) else [value])) == 0
    assert config.get_tiling(tiling.init) == config.get_tiling(tiling.cc) == 0
    return tiling


@asc.jit
def connect(hccl, tiling):
    hccl.init_v2(asc.get_hccl_context(0), tiling)
    hccl.set_cc_tiling_v2(Tiling.offset_of("cc"))


@asc.jit(hccl_groups=("group",))
def collective(
    x: asc.GlobalAddress, y: asc.GlobalAddress, tiling: Tiling, call: int, count: int, data_type: int, op: int,
    stride: int, repeat: int, commits: int, waits: int, syncs: int, group: asc.ConstExpr[str], server: asc.ConstExpr,
):  # fmt: skip
    hccl = asc.adv.Hccl(server)
    connect(hccl, tiling)
    if call == ALL_REDUCE:
        handle = hccl.all_reduce(x, y, count, data_type, op, repeat)
    elif call == ALL_GATHER:
        handle = hccl.all_gather(x, y, count, data_type, stride, repeat)
    elif call == REDUCE_SCATTER:
        handle = hccl.reduce_scatter(x, y, count, data_type, op, stride, repeat)
    else:
        handle = hccl.all_to_all(x, y, count, data_type, stride, repeat)
    for turn in range(max(commits, waits)):
        if turn < commits:
            hccl.commit(handle)
        if turn < waits:
            hccl.wait(handle)
    if syncs != 0:
        asc.sync_all()
    hccl.finalize()


@dataclass(frozen=True)
class Case:
    call: Call = Call.ALLREDUCE
    ranks: int = 4
    count: int = 16
    data_type: Type = Type.FP32
    op: Op = Op.SUM
    stride: int = 0
    repeat: int = 1
    seed: int = 0

    @property
    def lengths(self):
        one = self.count * self.repeat
        each = (self.ranks - 1) * (self.stride or self.count) + one
        scatters, gathers = (
            self.call in (Call.REDUCE_SCATTER, Call.ALLTOALL),
            self.call in (Call.ALLGATHER, Call.ALLTOALL),
        )
        return each if scatters else one, each if gathers else one

    def input(self, rank):
        return random_array([self.seed, rank], self.lengths[0], self.data_type)

    def blank(self):
        return np.ones(self.lengths[1], DTYPES[self.data_type])

    def expected(self, rank):
        """The formulas of the manual, an element range at a time."""
        sent, result = [self.input(peer) for peer in range(self.ranks)], self.blank()
        apart, n = self.stride or self.count, self.count
        for start in range(0, self.repeat * n, n):
            own = start + (rank * apart if self.call in (Call.REDUCE_SCATTER, Call.ALLTOALL) else 0)
            blocks = [data[own : own + n] for data in sent]
            if self.call in (Call.ALLREDUCE, Call.REDUCE_SCATTER):
                result[start : start + n] = reduce(COMBINE[self.op], blocks)
            else:
                for peer, block in enumerate(blocks):
                    result[peer * apart + start :][:n] = block
        return result

    def run(self, rank, x=None, y=None, *, blocks=2, group="world", tiling=None, server=None, **protocol):
        x, y = self.input(rank) if x is None else x, self.blank() if y is None else y
        steps = {"commits": self.repeat, "waits": self.repeat, "syncs": 1, **protocol}
        terms = map(int, (self.call, self.count, self.data_type, self.op, self.stride, self.repeat))
        tiling, server = tiling or tiling_for(self.call, group), server or asc.adv.HcclServerType.AICPU
        collective[blocks](x.view(np.uint8), y.view(np.uint8), tiling, *terms, *steps.values(), group, server)
        return y


def random_array(seed, length, data_type):
    rng, dtype = np.random.default_rng(seed), np.dtype(DTYPES[data_type])
    if dtype.kind in "iu":
        return rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, length, dtype, endpoint=True)
    return (rng.standard_normal(length) * 10).astype(dtype)


def random_case(seed, ranks=None):
    rng = np.random.default_rng(seed)
    call = (Call.ALLREDUCE, Call.ALLGATHER, Call.REDUCE_SCATTER, Call.ALLTOALL)[seed % 4]
    types = list(REDUCED if call in (Call.ALLREDUCE, Call.REDUCE_SCATTER) else DTYPES)
    count, repeat = int(rng.integers(1, 200)), int(rng.integers(1, 5))
    stride = count * repeat + int(rng.integers(0, 20)) if rng.random() < 0.7 else 0
    ranks = ranks or int(rng.integers(1, MAX_RANKS + 1))
    return Case(
        call, ranks, count, types[rng.integers(len(types))], list(COMBINE)[rng.integers(3)], stride, repeat, seed
    )


def assert_same_bits(actual, expected):
    np.testing.assert_array_equal(actual.view(np.uint8), expected.view(np.uint8))


@asc.jit(hccl_groups=("group",))
def uneven(
    x: asc.GlobalAddress, y: asc.GlobalAddress, tiling: Tiling, t: Tables, data_type: int, repeat: int, waits: int,
    group: asc.ConstExpr[str],
):  # fmt: skip
    hccl = asc.adv.Hccl()
    connect(hccl, tiling)
    handle = hccl.all_to_all_v(
        x, t.send_counts, t.sdispls, data_type, y, t.recv_counts, t.rdispls, data_type, repeat, commit=True
    )
    for _ in range(waits):
        hccl.wait(handle)
    asc.sync_all()
    hccl.finalize()


@dataclass(frozen=True)
class Uneven:
    """`counts[q, r]` elements go from q to r in each iteration. A gap follows each rank's blocks."""

    counts: np.ndarray
    data_type: Type = Type.FP16
    repeat: int = 1
    gap: int = 0

    def edges(self, counts):
        return np.concatenate([[0], np.cumsum(counts * self.repeat + self.gap)])

    def tables(self, rank):
        sent, received = self.counts[rank], self.counts[:, rank]
        return Tables(
            send_counts=sent, sdispls=self.edges(sent)[:-1], recv_counts=received, rdispls=self.edges(received)[:-1]
        )

    def input(self, rank):
        return random_array(rank, self.edges(self.counts[rank])[-1] + 1, self.data_type)

    def blank(self, rank):
        return np.ones(self.edges(self.counts[:, rank])[-1] + 1, DTYPES[self.data_type])

    def expected(self, rank):
        result = self.blank(rank)
        for peer, start in enumerate(self.edges(self.counts[:, rank])[:-1]):
            length = self.counts[peer, rank] * self.repeat
            result[start : start + length] = self.input(peer)[self.edges(self.counts[peer])[rank] :][:length]
        return result

    def run(self, rank, step_size=0):
        y, tiling = self.blank(rank), tiling_for(Call.ALLTOALLV, step_size=step_size)
        waits = self.repeat * (len(self.counts) // step_size if step_size else 1)
        buffers = self.input(rank).view(np.uint8), y.view(np.uint8)
        uneven[2](*buffers, tiling, self.tables(rank), int(self.data_type), self.repeat, waits, "world")
        return y


def random_uneven(seed, ranks=None):
    rng = np.random.default_rng(seed)
    ranks = ranks or int(rng.integers(1, MAX_RANKS + 1))
    data_type = list(DTYPES)[rng.integers(len(DTYPES))]
    return Uneven(rng.integers(0, 9, (ranks, ranks)), data_type, int(rng.integers(1, 4)), int(rng.integers(0, 3)))


@asc.jit
def tensor_at(address, dtype: asc.ConstExpr):
    tensor = asc.GlobalTensor()
    tensor.set_global_buffer(asc.reinterpret_address(address, dtype))
    return tensor


@asc.jit(hccl_groups=("group",))
def pass_round(x: asc.GlobalAddress, y: asc.GlobalAddress, tiling: Tiling, group: asc.ConstExpr[str]):
    """Each rank leaves a number in the next one's window; the all_reduce is the barrier."""
    hccl = asc.adv.Hccl()
    connect(hccl, tiling)
    rank = hccl.get_rank_id()
    theirs = tensor_at(hccl.get_windows_in_addr((rank + 1) % hccl.get_rank_dim()), asc.int32)
    theirs.set_value(0, 100 + rank)
    asc.data_cache_clean_and_invalid(entire_type=asc.CacheLine.ENTIRE_DATA_CACHE, dst=theirs)
    hccl.wait(hccl.all_reduce(x, x, 1, Type.INT32, Op.SUM, commit=True))
    tensor_at(y, asc.int32).set_value(0, tensor_at(hccl.get_windows_in_addr(rank), asc.int32).get_value(0))
    hccl.finalize()


def run_pass_round(rank):
    y = np.zeros(1, np.int32)
    pass_round[1](np.zeros(1, np.int32), y, tiling_for(Call.ALLREDUCE), "world")
    return int(y[0])


def line_of(text, file=__file__):
    with open(file) as source:
        return next(number for number, line in enumerate(source, 1) if text in line and "line_of" not in line)
