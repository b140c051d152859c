"""Comparisons, which make bits, and selection by bits. Both may go through the 128-bit compare register."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import Any

from jumar import ir
from jumar.chips import Arch, Pipe
from jumar.ir import DType, Memory, Ref, Value, bf16, f16, f32, f64, i8, i16, i32, i64, u8, u16, u32, u64
from jumar.isa import api_scratch
from jumar.isa.footprint import Access, Place, Use
from jumar.isa.machine import Machine, Register
from jumar.isa.operands import FLAG, INT, UB, Scalar, Static
from jumar.isa.records import WHOLE_CHIPS, Api, Instruction, Refusal, api
from jumar.isa.vector.arithmetic import TWO_SOURCES, work_of
from jumar.isa.vector.engine import Operation, Repeated, Work, issue_counted, issue_run
from jumar.isa.vector.family import (
    BINARY,
    UNARY,
    Family,
    Signatures,
    check_signature,
    issue_masked,
    on_chips,
    same,
    strides_of,
)
from jumar.isa.vector.mask import (
    MASK_FORMS,
    MAX_REPEATS,
    Mask,
    MaskArgument,
    Run,
    masked_runs,
    read_mask,
    write_mask,
)
from jumar.isa.vector.streams import Stream, Table, require_aligned


class CMPMODE(IntEnum):
    LT = 0
    GT = 1
    EQ = 2
    LE = 3
    GE = 4
    NE = 5


class SelMode(IntEnum):
    VSEL_CMPMASK_SPR = 0
    VSEL_TENSOR_SCALAR_MODE = 1
    VSEL_TENSOR_TENSOR_MODE = 2

    @property
    def cpp(self) -> str:
        return f"AscendC::SELMODE::{self.name}"


_REGISTER_BYTES = 16
_REGISTER = Register("compare_mask", ir.ArrayType(u64, _REGISTER_BYTES // u64.size))


def _register(m: Machine, dtype: DType) -> Place:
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
    return work_of(Operation(_compare, (mode, m.chip.is_950)), dst.as_type(ir.bool_), src0, src1)


class _Comparison(Family):
    """It covers whole repeats and packs their bits. Only the 950 heeds the mask."""

    def run_counted(self, m: Machine, work: Work, count: Value) -> None:
        rest = count % work.lanes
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

    def run_masked(self, m: Machine, work: Work, mask: MaskArgument | None, repeat_times: Value) -> None:
        require_aligned(m, "dst", work.dst.place)
        if m.chip.is_950:
            super().run_masked(m, work, mask, repeat_times)
            return
        m.in_range("repeat_times", repeat_times, 0, MAX_REPEATS)
        issue_run(m, work, Run(0, repeat_times, Mask.leading(work.lanes)))


def _compared(*results: DType) -> Signatures:
    def pairs(*sources: DType) -> list[tuple[DType, DType]]:
        return [(src, dst) for src in sources for dst in results]

    signatures = on_chips(pairs(f16, f32, i32), pairs(bf16, f64, i8, u8, i16, u16, u32, i64, u64))
    return {**signatures, Arch.INFERENCE: pairs(f16, f32)}


_MODE = {"cmp_mode": Static(CMPMODE)}
_BITS_TEMPLATE = "{src0.T}, {dst.T}, {is_set_mask}"
COMPARE = _Comparison(
    "compare", "Compare", {**TWO_SOURCES, **_MODE}, _plan_compare, _compared(u8, i8), BINARY, _BITS_TEMPLATE
)
COMPARE_SCALAR = _Comparison(
    "compare_scalar",
    "CompareScalar",
    {"dst": UB, "src0": UB, "src1_scalar": Scalar("src0"), **_MODE},
    _plan_compare,
    _compared(u8),
    UNARY,
    _BITS_TEMPLATE,
)

_FLOATS = on_chips(same(f16, f32))
_FLOAT_DTYPES = dict.fromkeys(WHOLE_CHIPS, (f16, f32))


def _compare_into_register(
    m: Machine, src0: Place, src1: Place, cmp_mode: CMPMODE, mask: MaskArgument, repeat_params: Ref, is_set_mask: bool
) -> None:
    check_signature(m, "compare", _FLOATS, src0.dtype, [src0, src1])
    work = _plan_compare(m, _register(m, u8), src0, src1, cmp_mode).with_strides(strides_of(m, repeat_params))
    if is_set_mask:
        write_mask(m, mask)
    issue_run(m, work, Run(0, ir.const(1, i64), read_mask(m).within(work.lanes)))


COMPARE_INTO_REGISTER = [
    Api(
        "compare",
        "AscendC::Compare<{src0.T}, {is_set_mask}>({src0}, {src1}, {cmp_mode}, {mask}, {repeat_params})",
        {"src0": UB, "src1": UB, **_MODE, "mask": mask, **BINARY.operands, "is_set_mask": FLAG},
        _compare_into_register,
        {"is_set_mask": True},
        pipe=Pipe.V,
        dtypes=_FLOAT_DTYPES,
    )
    for mask in MASK_FORMS
]


@dataclass(frozen=True, eq=False)
class MoveCompareMask(Instruction):
    tensor: Place
    use: Use
    pipe = Pipe.V

    def footprint(self, m: Machine) -> Iterable[Access]:
        name = "src" if self.use is Use.READ else "dst"
        yield Access(self.tensor, self.use, _REGISTER_BYTES, align=_REGISTER_BYTES, name=name)

    def meaning(self, m: Machine) -> None:
        register = _register(m, u8)
        source, target = (self.tensor, register) if self.use is Use.READ else (register, self.tensor)
        target.store(source.load(u8[_REGISTER_BYTES]))

    def cost(self, m: Machine) -> float:
        return 1


@api("get_cmp_mask", "AscendC::GetCmpMask({dst})", {"dst": UB}, pipe=Pipe.V)
def GET_CMP_MASK(m: Machine, dst: Place) -> None:
    m.issue(MoveCompareMask(dst, Use.WRITE))


@api("set_cmp_mask", "AscendC::SetCmpMask({src})", {"src": UB}, pipe=Pipe.V)
def SET_CMP_MASK(m: Machine, src: Place) -> None:
    m.issue(MoveCompareMask(src, Use.READ))


def _select(bits: Value, a: Value, b: Value) -> Value:
    raw = ir.unsigned(a.dtype.bits)
    return ir.select(bits, a.view(raw), b.view(raw)).view(a.dtype)


def _selection(dst: Place, bits: Place, src0: Place, src1: Place | Value | float, mode: SelMode) -> Work:
    work = work_of(Operation(_select), dst, src0, src1)
    stride = 0 if mode is SelMode.VSEL_CMPMASK_SPR else None
    return replace(work, sources=(Stream("sel_mask", bits.as_type(ir.bool_), repeat_stride=stride), *work.sources))


def _plan_select(
    m: Machine,
    dst: Place,
    sel_mask: Place,
    src0: Place,
    src1: Place | Value | float,
    mode: SelMode,
    is_from_register: bool = False,
) -> Work:
    if sel_mask.dtype.kind != "uint":
        raise Refusal(f"select: sel_mask is {sel_mask.dtype}, but must be uint8, uint16, uint32 or uint64")
    if isinstance(src1, Place) == (mode is SelMode.VSEL_TENSOR_SCALAR_MODE):
        raise Refusal("select: src1 is a number in VSEL_TENSOR_SCALAR_MODE, and a tensor in the other modes")
    if mode is SelMode.VSEL_CMPMASK_SPR and dst.dtype.bits == 8:
        raise Refusal(f"select: VSEL_CMPMASK_SPR has 128 bits, too few for a repeat of {dst.dtype}")
    require_aligned(m, "sel_mask", sel_mask)
    if mode is not SelMode.VSEL_CMPMASK_SPR and not is_from_register:
        api_scratch.borrow(m)
    return _selection(dst, sel_mask, src0, src1, mode)


def _selecting(src1: Any) -> Family:
    return Family(
        "select",
        "Select",
        {"dst": UB, "sel_mask": UB, "src0": UB, "src1": src1, "sel_mode": Static(SelMode)},
        _plan_select,
        on_chips(same(f16, f32), same(bf16, i8, u8, i16, u16, i32, u32, i64, u64)),
        BINARY,
        "{dst.T}, {sel_mask.T}, {is_set_mask}",
    )


SELECT = _selecting(UB)
SELECT_SCALAR = _selecting(Scalar("src0"))
_REPEATS = {"repeat_times": INT, **BINARY.operands}


@api(
    "select",
    "AscendC::Select({dst}, {sel_mask}, {src0}, {repeat_times}, {repeat_params})",
    {"dst": UB, "sel_mask": UB, "src0": UB, **_REPEATS},
    pipe=Pipe.V,
    dtypes=_FLOAT_DTYPES,
)
def SELECT_REGISTER_SCALAR(
    m: Machine, dst: Place, sel_mask: Place, src0: Place, repeat_times: Value, repeat_params: Ref
) -> None:
    check_signature(m, "select", _FLOATS, dst.dtype, [src0])
    work = _plan_select(m, dst, sel_mask, src0, 0, SelMode.VSEL_TENSOR_SCALAR_MODE, is_from_register=True)
    work = replace(work, scalars=(Table("src1", _register(m, dst.dtype)),))
    issue_masked(m, work.with_strides(strides_of(m, repeat_params)), repeat_times)


@dataclass(frozen=True, eq=False)
class SelectThroughAddress(Instruction):
    """The compare register holds the UB address of the bits. In `inner`, their place is an offset from there."""

    inner: Repeated
    pipe = Pipe.V

    def _resolved(self, m: Machine) -> Repeated:
        bits, *data = self.inner.work.sources
        moved = replace(bits, place=bits.place.at(_register(m, u32).load()))
        return replace(self.inner, work=replace(self.inner.work, sources=(moved, *data)))

    def footprint(self, m: Machine) -> Iterable[Access]:
        return self._resolved(m).footprint(m)

    def meaning(self, m: Machine) -> None:
        self._resolved(m).meaning(m)

    def cost(self, m: Machine) -> Value:
        return self.inner.cost(m)


@api(
    "select",
    "AscendC::Select<{dst.T}, {sel_mode}>({dst}, {src0}, {src1}, {repeat_times}, {repeat_params})",
    {**TWO_SOURCES, **_REPEATS, "sel_mode": Static(SelMode)},
    pipe=Pipe.V,
    dtypes=_FLOAT_DTYPES,
)
def SELECT_BY_REGISTER(
    m: Machine, dst: Place, src0: Place, src1: Place, repeat_times: Value, repeat_params: Ref, sel_mode: SelMode
) -> None:
    check_signature(m, "select", _FLOATS, dst.dtype, [src0, src1])
    if sel_mode is SelMode.VSEL_TENSOR_SCALAR_MODE:
        raise Refusal("select: with no sel_mask, sel_mode is VSEL_CMPMASK_SPR or VSEL_TENSOR_TENSOR_MODE")
    is_direct = sel_mode is SelMode.VSEL_CMPMASK_SPR
    bits = _register(m, u8) if is_direct else Place(Memory.UB, u8, ir.const(0, i64))
    work = _selection(dst, bits, src0, src1, sel_mode).with_strides(strides_of(m, repeat_params))
    with masked_runs(m, work.lanes, repeat_times) as run:
        repeated = Repeated(work.from_repeat(run.first), run.repeats, run.mask)
        m.issue(repeated if is_direct else SelectThroughAddress(repeated))


SELECTS = [*SELECT.apis, *SELECT_SCALAR.apis, SELECT_REGISTER_SCALAR, SELECT_BY_REGISTER]
