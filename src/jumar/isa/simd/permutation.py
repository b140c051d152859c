"""Instructions that move lanes within and between registers. On bytes they serve predicates as well."""

from __future__ import annotations

from jumar import ir
from jumar.ir import Value
from jumar.isa.machine import Machine
from jumar.isa.simd.arithmetic import MOVE, check_dtype
from jumar.isa.simd.registers import active, bits_of, padded, spill


def woven(a: Value, b: Value) -> tuple[Value, Value]:
    """The two halves of `a[0], b[0], a[1], b[1], ...`."""
    order = [lane // 2 + lane % 2 * a.lanes for lane in range(2 * a.lanes)]
    return _picked(a, b, order[: a.lanes]), _picked(a, b, order[a.lanes :])


def unwoven(a: Value, b: Value) -> tuple[Value, Value]:
    """The even and the odd lanes of `a` followed by `b`."""
    order = list(range(2 * a.lanes))
    return _picked(a, b, order[0::2]), _picked(a, b, order[1::2])


def _picked(a: Value, b: Value, lanes: list[int]) -> Value:
    return ir.shuffle(bits_of(a), lanes, b.view(ir.unsigned(a.dtype.bits))).view(a.dtype)


def interleave(m: Machine, a: Value, b: Value) -> tuple[Value, Value]:
    m.spend(1)
    return woven(a, b)


def deinterleave(m: Machine, a: Value, b: Value) -> tuple[Value, Value]:
    m.spend(1)
    return unwoven(a, b)


def pack(m: Machine, source: Value, high: bool) -> Value:
    """The low half of each lane's bits, in one half of the register."""
    check_dtype("vpack", source.dtype, (ir.i16, ir.u16, ir.i32, ir.u32, ir.f32, ir.i64, ir.u64))
    m.spend(1)
    return padded(bits_of(source).to(ir.unsigned(source.dtype.bits // 2)), high)


def unpack(m: Machine, source: Value, high: bool) -> Value:
    """One half of the lanes, extended to twice their width."""
    check_dtype("vunpack", source.dtype, (ir.i8, ir.u8, ir.i16, ir.u16, ir.i32, ir.u32))
    m.spend(1)
    half = source[source.lanes // 2 :] if high else source[: source.lanes // 2]
    return half.to((ir.signed if source.dtype.is_signed else ir.unsigned)(2 * source.dtype.bits))


def spread(m: Machine, source: Value, predicate: Value, highest: bool, old: Value | None = None) -> Value:
    """The first or the last lane, whatever the predicate, in every active lane."""
    everywhere = ir.shuffle(source, [source.lanes - 1 if highest else 0] * source.lanes)
    return MOVE(m, everywhere, predicate=predicate, old=old)


def _looked_up(m: Machine, source: Value, indices: Value) -> Value:
    table, lanes = spill(0, source), spill(1, indices & source.lanes - 1)
    with ir.loop(source.lanes) as lane:
        lanes[lane].store(table[lanes[lane].load()].load())
    return lanes.load(source.type)


def look_up(m: Machine, source: Value, indices: Value) -> Value:
    """The lanes of `source` that `indices` name, modulo their number."""
    check_dtype("the index of vselr", bits_of(indices).dtype, (bits_of(source).dtype,))
    m.spend(4)
    return m.routine(_looked_up, bits_of(source), bits_of(indices)).view(source.dtype)


def _squeezed(m: Machine, source: Value, predicate: Value) -> Value:
    kept = active(predicate, source.dtype.bits)
    elements, steps = spill(0, source), spill(1, kept.to(ir.u8))
    count = ir.variable(0, ir.i64)
    with ir.loop(source.lanes) as lane:
        elements[count.get()].store(elements[lane].load())
        count.set(count.get() + steps[lane].load())
    return ir.select(ir.iota(ir.u16, source.lanes) < count.get().to(ir.u16), elements.load(source.type), 0)


def squeeze(m: Machine, source: Value, predicate: Value) -> Value:
    """The active lanes, moved down to lie side by side."""
    m.spend(5)
    return m.routine(_squeezed, bits_of(source), predicate).view(source.dtype)
