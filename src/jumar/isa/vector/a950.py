"""The lane-by-lane calls that only the 950 has. All work on the first `count` elements, and have no masked forms."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from jumar import ir
from jumar.chips import Arch, Pipe
from jumar.ir import Value, bf16, f16, f32, i8, i16, i32, i64, u8, u16, u32, u64
from jumar.isa import numerics
from jumar.isa.footprint import Access, Place, Use
from jumar.isa.machine import Machine
from jumar.isa.numerics import Rounding
from jumar.isa.numerics.rounding import signed_bits
from jumar.isa.operands import INT, UB, UINT32, Operand, Scalar, Static
from jumar.isa.records import Api, Refusal, api
from jumar.isa.signatures import Signature, TypeOf, types_of
from jumar.isa.simd import arithmetic as registers
from jumar.isa.vector import operations
from jumar.isa.vector.casts import RoundMode
from jumar.isa.vector.engine import Operation, Work, issue_counted, work_of
from jumar.isa.vector.family import ONE_SOURCE, TWO_SOURCES, Pair, Plan, Template, check_signature, same
from jumar.isa.vector.mask import MAX_COUNT, lanes_of
from jumar.isa.vector.operations import Compute
from jumar.isa.vector.streams import Stream, Table
from jumar.isa.vector.support import EVERY_WIDTH, FLOATS, VectorInstruction, expect_dtype

_INTEGERS = (i8, u8, i16, u16, i32, u32, i64, u64)
_STEP = 16
_UNMIXED = types_of("dst")


def _call(
    name: str,
    cpp: str,
    operands: Mapping[str, Operand],
    plan: Plan,
    pairs: list[Pair],
    template: Template = _UNMIXED,
    count: Scalar = UINT32,
) -> Api:
    def body(m: Machine, count: Value, **given: Any) -> None:
        sources = [place for key, place in given.items() if key.startswith("src")]
        check_signature(m, name, {Arch.A950: pairs}, given["dst"].dtype, sources)
        m.in_range("count", count, 0, MAX_COUNT)
        issue_counted(m, plan(*(given[key] for key in operands)), count)

    dtypes = {Arch.A950: list(dict.fromkeys(dst for _, dst in pairs))}
    return Api(name, Signature(cpp, template), {**operands, "count": count}, body, pipe=Pipe.V, dtypes=dtypes)


def _plain(compute: Compute, cycles: float = 1) -> Plan:
    return lambda *operands: work_of(Operation(compute, cycles=cycles), *operands)


def with_element(work: Work, name: str, element: Place) -> Work:
    """Its scalar is the first element of a tensor."""
    expect_dtype(work.streams[-1].place.dtype, **{name: element})
    return replace(work, scalars=(Table(name, element, align=element.dtype.size),))


def _negated(x: Value) -> Value:
    return (signed_bits(x) ^ ir.signed(x.dtype.bits).min).view(x.dtype) if x.dtype.is_float else -x


def _distance(a: Value, b: Value) -> Value:
    return operations.absolute(operations.subtract(a, b))


def _exp_of_difference(a: Value, b: Value) -> Value:
    return numerics.flush_denormals(numerics.exp(a.to(f32) - b.to(f32)))


def _scaled_to_half(x: Value, scale: Value) -> Value:
    return numerics.narrow(x * scale, f16, Rounding.ROUND)


def _whole(rounding: Rounding, x: Value) -> Value:
    return numerics.round_integral(x.to(f32), rounding).to(x.dtype)


def _plan_truncate(dst: Place, src: Place, round_mode: RoundMode) -> Work:
    if not RoundMode.CAST_RINT <= round_mode <= RoundMode.CAST_TRUNC:
        raise Refusal(f"truncate does not have {round_mode.name}; it has the modes from CAST_RINT to CAST_TRUNC")
    return work_of(Operation(_whole, (round_mode.rounding,)), dst, src)


def _shift(name: str, cpp: str, instruction: registers.Lanewise) -> Api:
    def plan(dst: Place, src0: Place, amounts: Place) -> Work:
        expect_dtype(ir.signed(dst.dtype.bits), amounts=amounts)
        return work_of(Operation(instruction.on_integers), dst, src0, amounts.as_type(dst.dtype))  # type: ignore[arg-type]

    operands = {"dst": UB, "src0": UB, "amounts": UB}
    return _call(name, cpp, operands, plan, same(*_INTEGERS), types_of("dst", "amounts"), INT)


_MIXED = types_of("dst", "src0")
NEG = _call("neg", "Neg", ONE_SOURCE, _plain(_negated), same(*FLOATS, i8, i16, i32, i64))
PRELU = _call("prelu", "Prelu", TWO_SOURCES, _plain(operations.leaky_relu), same(*FLOATS))
ABS_SUB = _call("abs_sub", "AbsSub", TWO_SOURCES, _plain(_distance), same(*FLOATS))
EXP_SUB = _call("exp_sub", "ExpSub", TWO_SOURCES, _plain(_exp_of_difference, 4), [(f16, f32), (f32, f32)], _MIXED)
SHIFT_LEFT = _shift("shift_left", "ShiftLeft", registers.SHIFT_LEFT)
SHIFT_RIGHT = _shift("shift_right", "ShiftRight", registers.SHIFT_RIGHT)
TRUNCATE = _call(
    "truncate",
    "Truncate",
    {**ONE_SOURCE, "round_mode": Static(RoundMode)},
    _plan_truncate,
    same(*FLOATS, bf16),
    (TypeOf("dst"), "round_mode"),
)
DUPLICATE = _call(
    "duplicate",
    "Duplicate",
    ONE_SOURCE,
    lambda dst, src: with_element(work_of(Operation(operations.copy), dst), "src", src),
    same(*EVERY_WIDTH),
    count=INT,
)
MULS_CAST = [
    _call("muls_cast", "MulsCast", {"dst": UB, "src0": UB, "scalar": scalar}, plan, [(f32, f16)], _MIXED)
    for scalar, plan in (
        (Scalar("src0"), _plain(_scaled_to_half)),
        (UB, lambda dst, src, scalar: with_element(work_of(Operation(_scaled_to_half), dst, src), "scalar", scalar)),
    )
]


@dataclass(frozen=True, eq=False)
class LongProducts(VectorInstruction):
    """The low and the high words of products. Either result may take the place of a source."""

    results: tuple[Stream, Stream]
    sources: tuple[Stream, Stream]
    count: Value

    def footprint(self, m: Machine) -> Iterator[Access]:
        yield from (stream.dense_access(Use.READ, self.count) for stream in self.sources)
        yield from (stream.dense_access(Use.WRITE, self.count) for stream in self.results)

    def meaning(self, m: Machine) -> None:
        with ir.loop(0, self.count, _STEP) as first:
            a, b = (stream.window(first, _STEP, False).load().to(i64) for stream in self.sources)
            for stream, words in zip(self.results, (a * b, a * b >> 32), strict=True):
                stream.window(first, _STEP, False).store_leading(words.to(u32), self.count - first)

    def cost(self, m: Machine) -> Value:
        return ir.ceil_div(self.count, lanes_of(u32)).to(f32)


@api(
    "mull",
    Signature("Mull"),
    {"dst0": UB, "dst1": UB, "src0": UB, "src1": UB, "count": UINT32},
    pipe=Pipe.V,
    dtypes={Arch.A950: (i32, u32)},
)
def MULL(m: Machine, dst0: Place, dst1: Place, src0: Place, src1: Place, count: Value) -> None:
    expect_dtype(dst0.dtype, dst1=dst1, src0=src0, src1=src1)
    m.in_range("count", count, 0, MAX_COUNT)
    results, sources = (Stream("dst0", dst0), Stream("dst1", dst1)), (Stream("src0", src0), Stream("src1", src1))
    m.issue(LongProducts(results, sources, count))
