"""A2's vector built-ins that cross lanes: reductions, gathers, transposes and sorts."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from jumar import ir
from jumar.chips import BLOCK_BYTES
from jumar.ir import DType, Memory, Value
from jumar.isa.builtins.operands import BOOL, U8, U16, U32, Constant, built_in, pointer
from jumar.isa.builtins.vector import BYTES_IN_UB, IN_UB, ON_VECTOR_PIPE
from jumar.isa.footprint import Place
from jumar.isa.machine import Machine, Register
from jumar.isa.operands import UINT64, Operand, Several
from jumar.isa.records import A2_A3, SINCE_A2, Api, Refusal
from jumar.isa.reduce import total
from jumar.isa.reduce.folds import Fold
from jumar.isa.reduce.partial import ReduceGroups, ReduceOrder, ReduceRepeats
from jumar.isa.reorder import broadcast, compress, copy, indexed, merge, sort, transpose
from jumar.isa.vector.mask import Mask, is_counting, lanes_of, masked_runs, read_mask
from jumar.isa.vector.streams import Stream
from jumar.isa.vector.support import (
    BLOCKS_PER_REPEAT,
    FLOATS,
    HALVES,
    HALVES_AND_WORDS,
    as_bits,
    expect_dtype,
    require_aligned,
)

_ON_EVERY_CHIP = {**ON_VECTOR_PIPE, "chips": SINCE_A2}
_ONE_SOURCE = {"dst": IN_UB, "src": IN_UB}


def _check_dtypes(name: str, allowed: Sequence[DType], dst: Place, **sources: Place) -> None:
    if dst.dtype not in allowed:
        raise Refusal(f"{name} does not take {dst.dtype}; it takes {', '.join(each.name for each in allowed)}")
    expect_dtype(dst.dtype, **sources)


def _sum_into_accumulator(m: Machine, src: Stream, repeat: Value) -> None:
    """The repeats' sums are added in sequence, and nothing is written to UB."""
    dtype, mask, counting = src.place.dtype, read_mask(m), is_counting(m)
    lanes, count = lanes_of(dtype), ir.select(counting, mask.low.to(ir.i64), 0)
    m.in_range("the mask's count", count, 0, m.chip.memory_bytes["UB"])
    enabled = Mask.select(counting, Mask.leading(lanes), mask.within(lanes))
    accumulator = Place(Memory.HOST, dtype, ir.address_of(m.register(total.ACCUMULATOR)))
    extent = ir.select(counting, count // lanes, repeat), enabled, count % lanes
    m.issue(total.Sum(accumulator, src, None, *extent, in_sequence=True, lanewise=ir.as_value(False)))


ACCUMULATED = built_in("get_acc_val", {}, result=ir.i64, chips=A2_A3)(lambda m: m.register(total.ACCUMULATOR).get())


def _reduction(name: str, fold: Fold, instruction: Callable[..., Any], last: Mapping[str, Operand] = {}) -> Api:
    def body(m: Machine, dst: Place, src: Place, repeat: Value, **given: Any) -> None:
        _check_dtypes(name, FLOATS, dst, src=src)
        if given.get("order", 0) not in list(ReduceOrder):
            raise Refusal(f"{name}: order is {given['order']}, which is no Order_t")
        options = {"order": ReduceOrder(given["order"])} if "order" in given else {}
        stream = Stream("src", src, given["src_block_stride"], given["src_repeat_stride"])
        if given.get("accumulates"):
            return _sum_into_accumulator(m, stream, repeat)
        with masked_runs(m, lanes_of(src.dtype), repeat) as run:
            m.issue(
                instruction(fold, dst, stream, given["dst_repeat_stride"], run.repeats, run.mask, **options).over(run)
            )

    defaults = dict.fromkeys(last, 0)
    strides = dict.fromkeys(("dst_repeat_stride", "src_block_stride", "src_repeat_stride"), U16)
    return built_in(name, {**_ONE_SOURCE, "repeat": U8, **strides, **last}, defaults=defaults, **ON_VECTOR_PIPE)(body)


_FOLDS = {"add": Fold.SUM, "max": Fold.MAX, "min": Fold.MIN}
REDUCTIONS = [
    *(_reduction(f"vcg{word}", fold, partial(ReduceGroups, in_pairs=False)) for word, fold in _FOLDS.items()),
    _reduction("vcpadd", Fold.SUM, partial(ReduceGroups, in_pairs=True)),
    _reduction("vcadd", Fold.SUM, ReduceRepeats, {"accumulates": Constant(ir.bool_)}),
    *(_reduction(f"vc{word}", _FOLDS[word], ReduceRepeats, {"order": Constant(ir.u8)}) for word in ("max", "min")),
]

_COPY_STRIDES = ("dst_block_stride", "src_block_stride", "dst_repeat_stride", "src_repeat_stride")


@built_in("vcopy", {**_ONE_SOURCE, "repeat": U8, **dict.fromkeys(_COPY_STRIDES, U16)}, **ON_VECTOR_PIPE)
def COPY(m: Machine, dst: Place, src: Place, repeat: Value, **strides: Value) -> None:
    _check_dtypes("vcopy", HALVES_AND_WORDS, dst, src=src)
    params = ir.declare(copy.COPY_REPEAT_PARAMS, tuple(strides[name] for name in _COPY_STRIDES))
    copy.COPY[0].body(m, dst, src, None, repeat, params, False)


@built_in("vbrcb", {**_ONE_SOURCE, "dst_block_stride": U16, "dst_repeat_stride": U16, "repeat": U8}, **ON_VECTOR_PIPE)
def BROADCAST(
    m: Machine, dst: Place, src: Place, dst_block_stride: Value, dst_repeat_stride: Value, repeat: Value
) -> None:
    _check_dtypes("vbrcb", HALVES_AND_WORDS, dst, src=src)
    require_aligned(m, src=src)
    shape = repeat, ir.maximum(dst_block_stride, 1), dst_repeat_stride, ir.const(BLOCKS_PER_REPEAT, ir.i64)
    m.issue(broadcast.BlockBroadcast(as_bits(dst), as_bits(src), *shape))


_GATHERING = {"dst": IN_UB, "offsets": IN_UB, "base": U32, "dst_repeat_stride": U16}


@built_in("vgather", {**_GATHERING, "repeat": U8}, **ON_VECTOR_PIPE)
def GATHER(m: Machine, dst: Place, offsets: Place, base: Value, dst_repeat_stride: Value, repeat: Value) -> None:
    _check_dtypes("vgather", HALVES_AND_WORDS, dst)
    expect_dtype(ir.u32, offsets=offsets)
    stream, lanes = Stream("dst", as_bits(dst), 1, dst_repeat_stride), lanes_of(dst.dtype)
    table = Place(Memory.UB, stream.place.dtype, base)
    with masked_runs(m, lanes, repeat) as run:
        start = stream.from_repeat(run.first, lanes)
        m.issue(indexed.MoveIndexed(start, table, offsets[run.first * lanes], run.repeats, run.mask, False))


@built_in("vgatherb", {**_GATHERING, "dst_block_stride": U8, "repeat": U8}, **ON_VECTOR_PIPE)
def GATHER_BLOCKS(
    m: Machine,
    dst: Place,
    offsets: Place,
    base: Value,
    dst_repeat_stride: Value,
    dst_block_stride: Value,
    repeat: Value,
) -> None:
    expect_dtype(ir.u32, offsets=offsets)
    table, strides = Place(Memory.UB, ir.u8, base), (ir.maximum(dst_block_stride, 1), dst_repeat_stride)
    m.issue(indexed.GatherBlocks(dst.as_type(ir.u8), table, offsets, repeat, *strides))


@built_in(
    "vreducev2",
    {
        "dst": IN_UB,
        "src0": IN_UB,
        "src1": BYTES_IN_UB,
        "repeat": U16,
        "src0_block_stride": U8,
        "pattern": U8,
        "src0_repeat_stride": U16,
        "src1_repeat_stride": U8,
    },
    **ON_VECTOR_PIPE,
)
def COMPRESS(m: Machine, dst: Place, src0: Place, src1: Place, repeat: Value, pattern: Value, **strides: Value) -> None:
    """Pattern 0 takes its bits from `src1`. In counter mode the mask holds the length of each repeat."""
    _check_dtypes("vreducev2", HALVES_AND_WORDS, dst, src0=src0)
    m.in_range("pattern", pattern, 0, 7)
    length = ir.select(is_counting(m), read_mask(m).low.to(ir.i64), lanes_of(dst.dtype))
    m.in_range("the mask's count", length, 0, m.chip.memory_bytes["UB"])
    names = ("src0_block_stride", "src0_repeat_stride", "src1_repeat_stride")
    shape = repeat, length, length, *(strides[name] * BLOCK_BYTES for name in names)
    for is_chosen, bits in ((pattern == 0, src1), (pattern != 0, compress.bits_of_pattern(pattern))):
        with ir.if_(is_chosen):
            m.issue(compress.Compress(as_bits(dst), as_bits(src0), bits, *shape))


KEPT_COUNT = built_in("get_rsvd_cnt", {}, result=ir.i64, chips=A2_A3)(compress.GET_GATHER_MASK_REMAIN_COUNT.body)


@built_in("vtranspose", _ONE_SOURCE, **_ON_EVERY_CHIP)
def TRANSPOSE(m: Machine, dst: Place, src: Place) -> None:
    _check_dtypes("vtranspose", HALVES, dst)
    transpose.TRANSPOSE.body(m, dst, src)


_VA_COUNT, _VA_LENGTH = 8, 8
_VA = Register("address lists", ir.ArrayType(ir.i64, _VA_COUNT * _VA_LENGTH))
"""VA0 to VA7, each with the addresses of eight blocks of UB."""


@built_in("set_va_reg_sb", {"va": U8, "addresses": Several(UINT64, _VA_LENGTH)}, chips=SINCE_A2)
def SET_ADDRESS_LIST(m: Machine, va: Value, addresses: Sequence[Value]) -> None:
    m.in_range("va", va, 0, _VA_COUNT - 1)
    for index, address in enumerate(addresses):
        m.register(_VA)[va * _VA_LENGTH + index] = address


@built_in("vld_va_reg", {"va": U8, "table": pointer(Memory.UB, dtype=ir.u64), "half": U8}, **_ON_EVERY_CHIP)
def LOAD_ADDRESS_LIST(m: Machine, va: Value, table: Place, half: Value) -> None:
    """The table has two lists of 16-bit block numbers, and `half` picks one."""
    (blocks,) = transpose.addresses_in(m, 2 * _VA_LENGTH, table=table.as_type(ir.u16))
    chosen = (ir.select(half & 1 != 0, blocks[_VA_LENGTH + row], blocks[row]) for row in range(_VA_LENGTH))
    SET_ADDRESS_LIST.body(m, va, [block.to(ir.u64) * BLOCK_BYTES for block in chosen])


def _transpose_lists(bits: int) -> Api:
    def body(
        m: Machine, dst: Value, src: Value, repeat: Value, dst_stride: Value, src_stride: Value, **halves: Value
    ) -> None:
        """A list of sixteen blocks fills two registers."""
        lists = []
        for name, va in (("dst", dst), ("src", src)):
            m.in_range(name, va, 0, _VA_COUNT - 2)
            lists.append([m.register(_VA)[va * _VA_LENGTH + row] for row in range(transpose.ROWS)])
        fields = halves.get("dst_high_half", False), halves.get("src_high_half", False), repeat, dst_stride, src_stride
        params = ir.declare(transpose.TRANS_DATA_TO_5HD_PARAMS, fields)
        transpose.TO_5HD_BY_ADDRESSES.body(m, *lists, params, ir.unsigned(bits))

    operands = {"dst": U8, "src": U8, "repeat": U8, "dst_stride": U16, "src_stride": U16}
    operands |= {"dst_high_half": BOOL, "src_high_half": BOOL} if bits == 8 else {}
    return built_in(f"scatter_vnchwconv_b{bits}", operands, **_ON_EVERY_CHIP)(body)


TRANSPOSE_LISTS = [_transpose_lists(bits) for bits in (8, 16, 32)]


@built_in("vbitsort", {"dst": IN_UB, "src0": IN_UB, "src1": IN_UB, "repeat": U8}, **_ON_EVERY_CHIP)
def SORT(m: Machine, dst: Place, src0: Place, src1: Place, repeat: Value) -> None:
    _check_dtypes("vbitsort", FLOATS, dst)
    sort.SORT32.body(m, dst, src0, src1, repeat)


_QUEUES, _LENGTHS = ([f"{word}{number + 1}" for number in range(merge.QUEUES)] for word in ("src", "length"))


@built_in(
    "vmrgsort4",
    {
        **dict.fromkeys(("dst", *_QUEUES), IN_UB),
        "repeat": U8,
        **dict.fromkeys(_LENGTHS, U16),
        "suspends": BOOL,
        "valid_bit": U8,
    },
    **_ON_EVERY_CHIP,
)
def MERGE(m: Machine, dst: Place, repeat: Value, suspends: Value, valid_bit: Value, **given: Any) -> None:
    """The compiler's own form takes the four queues as an array, which our headers spread out."""
    _check_dtypes("vmrgsort4", FLOATS, dst)
    queues = {name: given[name] for name in _QUEUES}
    merge.MRG_SORT.body(m, dst, [given[name] for name in _LENGTHS], suspends, valid_bit, repeat, **queues)


@built_in("get_vms4_sr", {}, result=ir.u64, chips=SINCE_A2)
def MERGED_COUNTS(m: Machine) -> Value:
    """How many records the last merge took from each queue, in 16 bits each."""
    counts = merge.merged_counts(m)
    return sum((counts[queue].to(ir.u64) << 16 * queue for queue in range(merge.QUEUES)), ir.const(0, ir.u64))
