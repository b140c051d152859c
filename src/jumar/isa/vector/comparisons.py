"""Comparisons, which make bits in a tensor or in the 128-bit compare register."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

from jumar import ir
from jumar.chips import Arch, Pipe
from jumar.ir import DType, Memory, Ref, Value, bf16, f16, f32, f64, i8, i16, i32, i64, u8, u16, u32, u64
from jumar.isa.footprint import Access, Place, Use
from jumar.isa.machine import Machine, Register
from jumar.isa.operands import FLAG, UB, UINT32, Choice, Scalar
from jumar.isa.records import Api, Refusal, api
from jumar.isa.signatures import Signature, TypeOf, types_of
from jumar.isa.sync import flags
from jumar.isa.vector.engine import Operation, Work, issue_counted, issue_run, work_of
from jumar.isa.vector.family import (
    BINARY,
    ONLY_FLOATS,
    TWO_SOURCES,
    UNARY,
    Family,
    Pair,
    Signatures,
    Template,
    check_signature,
    signatures_of,
    strides_of,
)
from jumar.isa.vector.mask import (
    MASK_FORMS,
    MAX_REPEATS,
    Mask,
    MaskArgument,
    Run,
    is_counting,
    mask_operand,
    read_mask,
)
from jumar.isa.vector.support import FLOATS_EVERYWHERE, VectorInstruction, require_aligned


class CMPMODE(IntEnum):
    LT = 0
    GT = 1
    EQ = 2
    LE = 3
    GE = 4
    NE = 5


COMPARE_REGISTER_BYTES = 16
_REGISTER = Register("compare_mask", ir.ArrayType(u64, COMPARE_REGISTER_BYTES // u64.size))


def compare_register(m: Machine, dtype: DType) -> Place:
    """The vector pipe reads and writes the register, so instructions get its place and not its value."""
    return Place(Memory.HOST, dtype, ir.address_of(m.register(_REGISTER)))


def _compare(mode: CMPMODE, is_ieee: bool, a: Value, b: Value) -> Value:
    if a.dtype.is_float and a.dtype.bits == 16:
        a, b = a.to(f32), b.to(f32)
    if mode is CMPMODE.NE:
        return ~(a == b) if is_ieee else (a < b) | (a > b)
    return ir.binary(mode.name.lower(), a, b)


def _plan_compare(m: Machine, dst: Place, src0: Place, src1: Place | Value | float, mode: CMPMODE) -> Work:
    if src0.dtype is i32 and mode is not CMPMODE.EQ and not m.chip.is_950:
        raise Refusal(f"{m.chip.name} compares int32 only with EQ, not {mode.name}", "cast to float32 first")
    if src0.dtype is f64 and mode is not CMPMODE.EQ:
        raise Refusal(f"{m.chip.name} compares float64 only with EQ, not {mode.name}")
    return work_of(Operation(_compare, (mode, m.chip.is_950)), dst.as_type(ir.bool_), src0, src1)


@dataclass(frozen=True, eq=False)
class _ClearRest(VectorInstruction):
    """The 950 stores whole repeats of bits, and at least 64."""

    dst: Place
    nbytes: Value

    def footprint(self, m: Machine) -> Iterable[Access]:
        yield Access(self.dst, Use.WRITE, self.nbytes, name="dst")

    def meaning(self, m: Machine) -> None:
        with ir.loop(self.nbytes) as byte:
            self.dst[byte].store(ir.const(0, u8))


class _Comparison(Family):
    """It packs the bits of whole repeats. Only the 950 heeds the mask, or a count that ends within a repeat."""

    def run_counted(self, m: Machine, work: Work, count: Value) -> None:
        rest = count % work.lanes
        if m.chip.is_950:
            issue_counted(m, work, count)
            first, end = ir.ceil_div(count, 8), ir.round_up(count, max(work.lanes, 64)) // 8
            with ir.if_(first < end):
                m.issue(_ClearRest(work.dst.place.as_type(u8)[first], end - first))
            return
        m.report(
            rest != 0,
            "invalid-argument",
            "warning",
            "count is {}, so its last {} elements are not compared",
            count,
            rest,
            hint=f"round count up to a multiple of {work.lanes}, which is 256 bytes",
        )
        issue_counted(m, work, count - rest)

    def _masked(self, m: Machine, mask: MaskArgument, repeat_times: Value, is_set_mask: bool, **arguments: Any) -> None:
        """The 950's `compare` of two tensors goes by a count of lanes whatever `is_set_mask` says."""
        is_forced = m.chip.is_950 and "src1" in arguments and not isinstance(mask, tuple)
        super()._masked(m, mask, repeat_times, is_set_mask or is_forced, **arguments)

    def run_masked(self, m: Machine, work: Work, mask: MaskArgument | None, repeat_times: Value) -> None:
        require_aligned(m, dst=work.dst.place)
        if m.chip.is_950:
            super().run_masked(m, work, mask, repeat_times)
            return
        m.in_range("repeat_times", repeat_times, 0, MAX_REPEATS)
        issue_run(m, work, Run(0, repeat_times, Mask.leading(work.lanes)))


def _compared(*results: DType) -> Signatures:
    def pairs(*sources: DType) -> list[Pair]:
        return [(src, dst) for src in sources for dst in results]

    signatures = signatures_of(pairs(f16, f32, i32), pairs(bf16, f64, i8, u8, i16, u16, u32, i64, u64))
    return {**signatures, Arch.INFERENCE: pairs(f16, f32)}


_MODE = {"cmp_mode": Choice(CMPMODE)}
_BITS_TEMPLATE: Template = (*types_of("src0", "dst"), "is_set_mask")
COMPARE = _Comparison(
    "compare",
    "Compare",
    {**TWO_SOURCES, **_MODE},
    _plan_compare,
    _compared(u8, i8),
    BINARY,
    _BITS_TEMPLATE,
    count=UINT32,
)
COMPARE_SCALAR = _Comparison(
    "compare_scalar",
    "CompareScalar",
    {"dst": UB, "src0": UB, "src1_scalar": Scalar("src0"), **_MODE},
    _plan_compare,
    _compared(u8),
    UNARY,
    _BITS_TEMPLATE,
    count=UINT32,
)


def _compare_into_register(
    m: Machine, src0: Place, src1: Place, cmp_mode: CMPMODE, mask: MaskArgument, repeat_params: Ref, is_set_mask: bool
) -> None:
    check_signature(m, "compare", ONLY_FLOATS, src0.dtype, [src0, src1])
    work = _plan_compare(m, compare_register(m, u8), src0, src1, cmp_mode).with_strides(strides_of(m, repeat_params))
    with mask_operand(m, mask if is_set_mask else None):
        register = read_mask(m)
    enabled = Mask.select(is_counting(m), Mask.leading(register.low), register)
    if m.chip.is_950:
        flags.order(m, Pipe.S, Pipe.V)
    issue_run(m, work, Run(0, ir.const(1, i64), enabled.within(work.lanes)))
    if m.chip.is_950:
        flags.order(m, Pipe.V, Pipe.S)


COMPARE_INTO_REGISTER = [
    Api(
        "compare",
        Signature("Compare", (TypeOf("src0"), "is_set_mask")),
        {"src0": UB, "src1": UB, **_MODE, "mask": mask, **BINARY.operands, "is_set_mask": FLAG},
        _compare_into_register,
        {"is_set_mask": True},
        pipe=Pipe.V,
        dtypes=FLOATS_EVERYWHERE,
    )
    for mask in MASK_FORMS
]


@dataclass(frozen=True, eq=False)
class MoveCompareMask(VectorInstruction):
    tensor: Place
    use: Use

    def footprint(self, m: Machine) -> Iterable[Access]:
        name = "src" if self.use is Use.READ else "dst"
        yield Access(self.tensor, self.use, COMPARE_REGISTER_BYTES, align=COMPARE_REGISTER_BYTES, name=name)

    def meaning(self, m: Machine) -> None:
        register = compare_register(m, u8)
        source, target = (self.tensor, register) if self.use is Use.READ else (register, self.tensor)
        target.store(source.load(u8[COMPARE_REGISTER_BYTES]))

    def cost(self, m: Machine) -> float:
        return 1


def _move_compare_mask(m: Machine, tensor: Place, use: Use) -> None:
    """The 950 has no such register. Its scalar unit stands in, between two barriers over every pipe."""
    if m.chip.is_950:
        m.barrier(None)
    m.issue(MoveCompareMask(tensor, use))
    if m.chip.is_950:
        m.barrier(None)


@api("get_cmp_mask", Signature("GetCmpMask"), {"dst": UB}, pipe=Pipe.V)
def GET_CMP_MASK(m: Machine, dst: Place) -> None:
    _move_compare_mask(m, dst, Use.WRITE)


@api("set_cmp_mask", Signature("SetCmpMask"), {"src": UB}, pipe=Pipe.V)
def SET_CMP_MASK(m: Machine, src: Place) -> None:
    _move_compare_mask(m, src, Use.READ)
