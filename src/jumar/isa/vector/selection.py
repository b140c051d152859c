"""Selection by bits, which a tensor or the compare register holds."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import Any

from jumar import ir
from jumar.chips import Pipe
from jumar.ir import Memory, Ref, Value, bf16, f16, f32, i8, i16, i32, i64, u8, u16, u32, u64
from jumar.isa.footprint import Access, Place, Use
from jumar.isa.machine import Machine
from jumar.isa.operands import UB, UINT8, UINT32, Choice, Operand, Scalar, Static
from jumar.isa.records import Refusal, api
from jumar.isa.signatures import Signature, TypeOf, types_of
from jumar.isa.vector import api_scratch
from jumar.isa.vector.comparisons import COMPARE_REGISTER_BYTES, MoveCompareMask, compare_register
from jumar.isa.vector.engine import Operation, Repeated, Work, issue_counted, work_of
from jumar.isa.vector.family import (
    BINARY,
    ONLY_FLOATS,
    TWO_SOURCES,
    Family,
    check_signature,
    issue_masked,
    same,
    signatures_of,
    strides_of,
)
from jumar.isa.vector.mask import MASK_LANES, MaskArgument, masked_runs
from jumar.isa.vector.streams import Stream, Table
from jumar.isa.vector.support import FLOATS_EVERYWHERE, VectorInstruction, require_aligned


class SelMode(IntEnum):
    VSEL_CMPMASK_SPR = 0
    VSEL_TENSOR_SCALAR_MODE = 1
    VSEL_TENSOR_TENSOR_MODE = 2

    @property
    def cpp(self) -> str:
        return f"AscendC::SELMODE::{self.name}"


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
    require_aligned(m, sel_mask=sel_mask)
    if mode is not SelMode.VSEL_CMPMASK_SPR and not is_from_register:
        api_scratch.borrow(m)
    return _selection(dst, sel_mask, src0, src1, mode)


@dataclass(frozen=True, eq=False)
class FillCompareMask(VectorInstruction):
    value: Value

    def meaning(self, m: Machine) -> None:
        dtype = self.value.dtype
        compare_register(m, dtype).store(ir.splat(self.value, COMPARE_REGISTER_BYTES // dtype.size))


class _Selection(Family):
    """Before the 950, the bits, their address or the scalar reach the instruction through the compare register."""

    def _work(self, m: Machine, arguments: Mapping[str, Any]) -> Work:
        work, mode, bits = super()._work(m, arguments), arguments["sel_mode"], arguments["sel_mask"]
        if not m.chip.is_950:
            if mode is SelMode.VSEL_CMPMASK_SPR:
                m.issue(MoveCompareMask(bits, Use.READ))
            else:
                is_scalar = mode is SelMode.VSEL_TENSOR_SCALAR_MODE
                m.issue(FillCompareMask(arguments["src1"] if is_scalar else bits.address.to(u32)))
            m.barrier(Pipe.V)
        return work

    def run_counted(self, m: Machine, work: Work, count: Value) -> None:
        if work.lanes > MASK_LANES and not work.sources[0].is_dense:
            # A repeat of bytes is longer than any mask, so each is an instruction of its own, with the same bits.
            with ir.loop(ir.ceil_div(count, work.lanes)) as repeat:
                bits, *data = (part := work.from_repeat(repeat)).sources
                part = replace(part, sources=(replace(bits, repeat_stride=None), *data))
                issue_counted(m, part, ir.minimum(count - repeat * work.lanes, work.lanes))
            return
        super().run_counted(m, work, count)
        if not (m.chip.is_950 or work.scalars):
            m.barrier(Pipe.V)

    def _masked(self, m: Machine, mask: MaskArgument, repeat_times: Value, is_set_mask: bool, **arguments: Any) -> None:
        hint = "pass the mask itself, or use the form of select that has no mask"
        m.advise(is_set_mask, "invalid-argument", "select uses its mask whatever is_set_mask says", hint=hint)
        super()._masked(m, mask, repeat_times, True, **arguments)


def _selecting(src1: Operand) -> Family:
    return _Selection(
        "select",
        "Select",
        {"dst": UB, "sel_mask": UB, "src0": UB, "src1": src1, "sel_mode": Choice(SelMode)},
        _plan_select,
        signatures_of(same(f16, f32), same(bf16, i8, u8, i16, u16, i32, u32, i64, u64)),
        BINARY,
        (*types_of("dst", "sel_mask"), "is_set_mask"),
        count=UINT32,
    )


SELECT = _selecting(UB)
SELECT_SCALAR = _selecting(Scalar("src0"))
_REPEATS = {"repeat_times": UINT8, **BINARY.operands}


@api(
    "select",
    Signature("Select"),
    {"dst": UB, "sel_mask": UB, "src0": UB, **_REPEATS},
    pipe=Pipe.V,
    dtypes=FLOATS_EVERYWHERE,
)
def SELECT_REGISTER_SCALAR(
    m: Machine, dst: Place, sel_mask: Place, src0: Place, repeat_times: Value, repeat_params: Ref
) -> None:
    check_signature(m, "select", ONLY_FLOATS, dst.dtype, [src0])
    work = _plan_select(m, dst, sel_mask, src0, 0, SelMode.VSEL_TENSOR_SCALAR_MODE, is_from_register=True)
    work = replace(work, scalars=(Table("src1", compare_register(m, dst.dtype)),))
    issue_masked(m, work.with_strides(strides_of(m, repeat_params)), repeat_times)


@dataclass(frozen=True, eq=False)
class SelectThroughAddress(VectorInstruction):
    """The compare register holds the UB address of the bits. In `inner`, their place is an offset from there."""

    inner: Repeated

    def _resolved(self, m: Machine) -> Repeated:
        bits, *data = self.inner.work.sources
        moved = replace(bits, place=bits.place.at(compare_register(m, u32).load()))
        return replace(self.inner, work=replace(self.inner.work, sources=(moved, *data)))

    def footprint(self, m: Machine) -> Iterable[Access]:
        return self._resolved(m).footprint(m)

    def meaning(self, m: Machine) -> None:
        self._resolved(m).meaning(m)

    def cost(self, m: Machine) -> Value:
        return self.inner.cost(m)


@api(
    "select",
    Signature("Select", (TypeOf("dst"), "sel_mode")),
    {**TWO_SOURCES, **_REPEATS, "sel_mode": Static(SelMode)},
    pipe=Pipe.V,
    dtypes=FLOATS_EVERYWHERE,
)
def SELECT_BY_REGISTER(
    m: Machine, dst: Place, src0: Place, src1: Place, repeat_times: Value, repeat_params: Ref, sel_mode: SelMode
) -> None:
    check_signature(m, "select", ONLY_FLOATS, dst.dtype, [src0, src1])
    if sel_mode is SelMode.VSEL_TENSOR_SCALAR_MODE:
        raise Refusal("select: with no sel_mask, sel_mode is VSEL_CMPMASK_SPR or VSEL_TENSOR_TENSOR_MODE")
    is_direct = sel_mode is SelMode.VSEL_CMPMASK_SPR
    bits = compare_register(m, u8) if is_direct else Place(Memory.UB, u8, ir.const(0, i64))
    work = _selection(dst, bits, src0, src1, sel_mode).with_strides(strides_of(m, repeat_params))
    with masked_runs(m, work.lanes, repeat_times) as run:
        repeated = Repeated(work.from_repeat(run.first), run.repeats, run.mask)
        m.issue(repeated if is_direct else SelectThroughAddress(repeated))


SELECTS = [*SELECT.apis, *SELECT_SCALAR.apis, SELECT_REGISTER_SCALAR, SELECT_BY_REGISTER]
