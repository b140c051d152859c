"""Gathers and scatters: a register of indices says where in UB each lane lies."""

from __future__ import annotations

from jumar import ir
from jumar.chips import BLOCK_BYTES
from jumar.ir import DType, Value
from jumar.isa.footprint import Access, Place, Use
from jumar.isa.machine import Machine, Unit
from jumar.isa.simd.arithmetic import check_dtype
from jumar.isa.simd.registers import BLOCKS, REGISTER_BYTES, active, bits_of, blend, register_of, spill
from jumar.isa.simd.transfer import spend_store


def _indices(name: str, indices: Value, dtype: DType) -> Value:
    """One per lane. Bytes go through 16-bit lanes, and 64-bit elements take the first half of 32-bit indices."""
    widths = (32, 64) if dtype.bits == 64 else (max(dtype.bits, 16),)
    check_dtype(f"the index of {name} for {dtype}", bits_of(indices).dtype, [ir.unsigned(bits) for bits in widths])
    return bits_of(indices)[: register_of(ir.unsigned(widths[-1])).lanes]


def _touch_elements(m: Machine, base: Place, use: Use, indices: Value, chosen: Value) -> None:
    size = base.dtype.size
    message = f"base is at UB address {{}}, which is not a multiple of its element's {size} bytes"
    m.require(base.address % size == 0, "misaligned", message, base.address)
    if m.is_checking:
        # The vendor's documents ask for a whole block, but production kernels start at any element.
        message = f"base is at UB address {{}}; the vendor's documents ask for a multiple of {BLOCK_BYTES}"
        hint = "start at a block, and add the offset to the indices"
        m.report(base.address % BLOCK_BYTES != 0, "misaligned", "warning", message, base.address, hint=hint)
        positions, wanted = spill(0, indices), spill(1, chosen.to(ir.u8))
        with ir.loop(indices.lanes) as lane:
            m.touch(Access(base[positions[lane].load()], use, size, when=wanted[lane].load() != 0, name="base"))
    else:
        # No index is negative, so the greatest one settles the bounds.
        last = base[ir.minimum(ir.reduce("max", ir.select(chosen, indices, 0)), min(indices.dtype.max, ir.u32.max))]
        m.touch(Access(last, use, size, when=ir.reduce("or", chosen), name="base"))


def _gathered(m: Machine, base: Place, indices: Value, predicate: Value) -> Value:
    lane_type = ir.unsigned(REGISTER_BYTES * 8 // indices.lanes)
    chosen = active(predicate, lane_type.bits)
    _touch_elements(m, base, Use.READ, indices, chosen)
    lanes = spill(0, ir.select(chosen, indices, 0).to(lane_type))
    with ir.loop(indices.lanes) as lane:
        lanes[lane].store(base[lanes[lane].load()].load().to(lane_type))
    return blend(chosen, lanes.load(register_of(lane_type)))


def gather(m: Machine, base: Place, indices: Value, predicate: Value) -> Value:
    """The bits of the indexed elements. Bytes are extended to 16 bits with zeros, even signed ones."""
    m.spend(2, Unit.LOAD)
    raw = ir.unsigned(max(base.dtype.bits, 8))
    return m.routine(_gathered, base.as_type(raw), _indices("vgather2", indices, raw), predicate)


def gather_wide(m: Machine, base: Place, indices: Value, predicate: Value) -> Value:
    """By 32-bit indices, whatever the dtype. A 16-bit element goes to the low half of its index's lane."""
    check_dtype("vgather2_bc", ir.unsigned(max(base.dtype.bits, 8)), (ir.u16, ir.u32))
    m.spend(2, Unit.LOAD)
    raw = ir.unsigned(base.dtype.bits)
    return m.routine(_gathered, base.as_type(raw), _indices("vgather2_bc", indices, ir.u32), predicate)


def _scattered(m: Machine, base: Place, elements: Value, indices: Value, predicate: Value) -> None:
    chosen = active(predicate, max(base.dtype.bits, 16))
    _touch_elements(m, base, Use.WRITE, indices, chosen)
    positions, wanted, values = spill(0, indices), spill(1, chosen.to(ir.u8)), spill(2, elements)
    with ir.loop(indices.lanes) as lane, ir.if_(wanted[lane].load() != 0):
        base[positions[lane].load()].store(values[lane].load())


def scatter(m: Machine, base: Place, register: Value, indices: Value, predicate: Value) -> None:
    """Of bytes, only the even lanes are stored. Where indices repeat, the highest lane stays."""
    spend_store(m, 2)
    elements = bits_of(register)[:: 2 if register.dtype.bits == 8 else 1]
    positions = _indices("vscatter", indices, elements.dtype)
    m.routine(_scattered, base.as_type(elements.dtype), elements, positions, predicate)


def gather_blocks(m: Machine, base: Place, offsets: Value, predicate: Value) -> Value:
    """Eight blocks, at the byte offsets in the first eight lanes. Those lanes of the predicate choose the blocks."""
    check_dtype("the index of vgatherb", bits_of(offsets).dtype, (ir.u32,))
    m.spend(2, Unit.LOAD)
    chosen, blocks = active(predicate, 32), []
    for block in range(BLOCKS):
        place = base.at(bits_of(offsets)[block].to(ir.i64))
        m.touch(Access(place, Use.READ, BLOCK_BYTES, align=BLOCK_BYTES, when=chosen[block], name="base"))
        blocks.append(ir.select(chosen[block], place.load(ir.u8[BLOCK_BYTES]), 0))
    return ir.concat(blocks)
