"""`vcvt`. The wider dtype sets the lanes, and a part says where the narrower element lies within each."""

from __future__ import annotations

from dataclasses import dataclass

from jumar import ir
from jumar.ir import DType, Value
from jumar.isa import numerics
from jumar.isa.machine import Machine
from jumar.isa.numerics import Rounding
from jumar.isa.records import Refusal
from jumar.isa.simd.registers import DUAL_ISSUE, active, bits_of, blend, register_of

_FULL_RATE = {ir.f16, ir.bf16, ir.f32}


def _has_saturation(source: DType, target: DType) -> bool:
    if target.is_float:
        return source.is_float and (4 < target.bits < source.bits or (source, target) == (ir.bf16, ir.f16))
    return (source, target) != (ir.f16, ir.i32) if source.is_float else target.bits < source.bits


@dataclass(frozen=True)
class Conversion:
    source: DType
    target: DType
    rounding: Rounding = Rounding.RINT
    saturate: bool | None = None
    """None where the instruction has no such switch. One that is given there is ignored."""
    part: int = 0

    def __call__(self, m: Machine, register: Value, predicate: Value, old: Value | None = None) -> Value:
        """The predicate chooses among the source's elements; 4-bit ones go in pairs."""
        self._check()
        m.spend(DUAL_ISSUE if {self.source, self.target} <= _FULL_RATE else 1)
        lane = ir.unsigned(max(self._unit_bits(self.source), self._unit_bits(self.target)))
        if self.source.bits < self.target.bits:
            offset = self.part * self._unit_bits(self.source)
            elements = (register.view(lane) >> offset).to(ir.unsigned(self._unit_bits(self.source)))
            chosen = self._chosen_part(predicate, lane, offset)
            result = self._converted(elements).view(lane)
        else:
            offset = self.part * self._unit_bits(self.target)
            chosen = active(predicate, lane.bits)
            result = self._converted(register).view(ir.unsigned(self._unit_bits(self.target))).to(lane) << offset
            if old is not None:
                result |= old.view(lane) & ~ir.const((1 << self._unit_bits(self.target)) - 1 << offset, lane)
        return blend(chosen, result, old).view(register_of(self.target))

    def _check(self) -> None:
        if self.rounding is Rounding.ODD and (self.source, self.target) != (ir.f32, ir.f16):
            raise Refusal(f"vcvt rounds to odd only from float32 to float16, not from {self.source} to {self.target}")
        if self.target is ir.hif8 and self.rounding not in (Rounding.ROUND, Rounding.HYBRID):
            raise Refusal(f"vcvt to {self.target} rounds only with ROUND_A or ROUND_H")
        if self.target is not ir.hif8 and self.rounding is Rounding.HYBRID:
            raise Refusal(f"vcvt has hybrid rounding only to {ir.hif8}, not to {self.target}")
        if self.target in (ir.e4m3, ir.e5m2, ir.e8m0) and self.rounding is not Rounding.RINT:
            raise Refusal(f"vcvt to {self.target} rounds only to nearest even, which is ROUND_R")
        narrow, wide = sorted((self.source.bits, self.target.bits))
        if wide > 4 * narrow:
            raise Refusal(f"vcvt cannot go from {self.source} to {self.target} in one step")
        if self.part >= wide // narrow:
            raise Refusal(
                f"vcvt from {self.source} to {self.target} has {wide // narrow} parts, and no part {self.part}"
            )

    def _unit_bits(self, dtype: DType) -> int:
        return dtype.bits * (2 if 4 in (self.source.bits, self.target.bits) else 1)

    @staticmethod
    def _chosen_part(predicate: Value, lane: DType, offset: int) -> Value:
        if isinstance(predicate, ir.Const):
            return predicate[offset // 8 :: lane.size].to(ir.bool_)
        return predicate.view(lane) >> offset & 1 != 0

    def _converted(self, elements: Value) -> Value:
        if self.source.bits == 4:
            elements = numerics.unpack_nibbles(elements)
        # With no switch, only targets that have no infinity to overflow into saturate.
        saturate = self.target.bits == 4 or not self.target.is_float
        if self.saturate is not None and _has_saturation(self.source, self.target):
            saturate = self.saturate
        wrap = not saturate and self.target.is_integer
        result = numerics.convert(elements, self.source, self.target, self.rounding, saturate, wrap=wrap)
        return numerics.pack_nibbles(result) if self.target.bits == 4 else bits_of(result)
