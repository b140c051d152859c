"""Instructions that fold lanes together: sums, extremes, counts and histograms."""

from __future__ import annotations

from jumar import ir
from jumar.ir import DType, Value
from jumar.isa.machine import Machine
from jumar.isa.reduce import folds
from jumar.isa.reduce.folds import Fold
from jumar.isa.simd.arithmetic import check_dtype
from jumar.isa.simd.registers import BLOCKS, active, bits_of, blend, lanes_of, masked, padded, spill

_REDUCIBLE = (ir.f16, ir.bf16, ir.f32, ir.i16, ir.u16, ir.i32, ir.u32, ir.i64, ir.u64)
_BINS = 256


def _sums(m: Machine, name: str, source: Value, predicate: Value, count: int) -> Value:
    """Add neighbours, level by level, until `count` sums are left."""
    check_dtype(name, source.dtype, _REDUCIBLE)
    terms = masked(source, predicate)
    widens = source.dtype.is_integer and source.dtype.bits == 16
    m.spend(2 if widens else 1)
    if widens:
        terms = terms.to(ir.i32 if source.dtype.is_signed else ir.u32)
    return folds.tree_sums(terms, count)


def _first_lanes(low: Value, old: Value | None) -> Value:
    result = padded(low)
    if old is None:
        return result
    return blend(ir.const((lane < low.lanes for lane in range(result.lanes)), ir.bool_), result, old)


def total(m: Machine, source: Value, predicate: Value, old: Value | None = None) -> Value:
    """The sum, in lane 0. That of 16-bit integers has 32 bits."""
    return _first_lanes(_sums(m, "vcadd", source, predicate, 1), old)


def block_totals(m: Machine, source: Value, predicate: Value, old: Value | None = None) -> Value:
    check_dtype("vcgadd", source.dtype, (ir.f16, ir.f32, ir.i16, ir.u16, ir.i32, ir.u32))
    return _first_lanes(_sums(m, "vcgadd", source, predicate, BLOCKS), old)


def pair_totals(m: Machine, source: Value, predicate: Value, old: Value | None = None) -> Value:
    check_dtype("vcpadd", source.dtype, (ir.f16, ir.f32))
    return _first_lanes(_sums(m, "vcpadd", source, predicate, source.lanes // 2), old)


def extreme(m: Machine, source: Value, predicate: Value, old: Value | None = None, *, least: bool) -> Value:
    """The greatest or least element in lane 0, and in lane 1 the bits of the number of the first lane with it."""
    check_dtype("vcmin" if least else "vcmax", source.dtype, _REDUCIBLE)
    m.spend(1)
    fold = Fold.MIN if least else Fold.MAX
    keys = folds.keys_of(fold, source, active(predicate, source.dtype.bits))
    best = ir.reduce("max", keys)
    raw = ir.unsigned(source.dtype.bits)
    lane = ir.reduce("min", ir.select(keys == best, ir.iota(raw, source.lanes), source.lanes))
    pair = ir.insert(ir.splat(bits_of(folds.values_of(fold, best, source.dtype)), 2), 1, lane)
    return _first_lanes(pair.view(source.dtype), old)


def block_extremes(m: Machine, source: Value, predicate: Value, old: Value | None = None, *, least: bool) -> Value:
    check_dtype("vcgmin" if least else "vcgmax", source.dtype, _REDUCIBLE)
    m.spend(1)
    fold = Fold.MIN if least else Fold.MAX
    keys = folds.keys_of(fold, source, active(predicate, source.dtype.bits))
    return _first_lanes(folds.values_of(fold, folds.tree_maxima(keys, BLOCKS), source.dtype), old)


def _running_sums(counts: Value) -> Value:
    lanes, distance = counts.lanes, 1
    while distance < lanes:
        earlier = (lane - distance if lane >= distance else lanes for lane in range(lanes))
        counts += ir.shuffle(counts, earlier, ir.const(0, counts.dtype))
        distance *= 2
    return counts


def count_before(m: Machine, predicate: Value, dtype: DType) -> Value:
    """In each lane, how many lanes below it are active."""
    check_dtype("vusqz", dtype, (ir.i8, ir.u8, ir.i16, ir.u16, ir.i32, ir.u32))
    m.spend(4)
    ones = active(predicate, dtype.bits).to(dtype)
    return _running_sums(ones) - ones


def _frequencies(m: Machine, source: Value, weights: Value) -> Value:
    elements, counted = spill(0, source), spill(1, weights)
    bins = spill(2, ir.const(0, ir.u16[_BINS]))
    with ir.loop(source.lanes) as lane:
        bin_ = bins[elements[lane].load()]
        bin_.store(bin_.load() + counted[lane].load())
    return bins.load(ir.u16[_BINS])


def histogram(m: Machine, counts: Value, source: Value, predicate: Value, half: int, cumulative: bool) -> Value:
    """Add to `counts` how often each of the low or the high 128 byte values occurs, or it and all below it."""
    check_dtype("the counts of a histogram", counts.dtype, (ir.u16,))
    check_dtype("the source of a histogram", source.dtype, (ir.u8,))
    m.spend(8)
    bins = m.routine(_frequencies, masked(source, predicate), predicate)
    if cumulative:
        bins = _running_sums(bins)
    return counts + bins[half * lanes_of(16) : (half + 1) * lanes_of(16)]
