"""The library's element-by-element functions."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from jumar import ir
from jumar.chips import Pipe
from jumar.ir import Value
from jumar.isa.footprint import Place
from jumar.isa.machine import Machine
from jumar.isa.operands import FLAG, UB, UINT32, Operand, Scalar, Static
from jumar.isa.records import Api, Arguments, Refusal
from jumar.isa.signatures import Signature, TemplateParameter, TypeOf, Verbatim
from jumar.isa.sync import flags
from jumar.isa.vector import arithmetic
from jumar.isa.vector.casts import CAST, RoundMode
from jumar.isa.vector.family import Family
from jumar.isa.vector.mask import MAX_COUNT
from jumar.isa.vector.support import (
    BLOCKS_PER_REPEAT,
    BYTES,
    FLOATS,
    FLOATS_EVERYWHERE,
    HALVES_AND_WORDS,
    DTypes,
    expect_dtype,
    on_chips,
)
from jumar.library.vector import formulas
from jumar.library.vector.lanes import Lanes, constant, evaluate
from jumar.library.vector.scratch import bytes_in, count_of, require_scratch, restore_mask, scratch_of, warn_of_overlap
from jumar.library.vector.scratch_sizes import math_min_bytes

_POP_SCRATCH = (
    "AscendC::LocalTensor<uint8_t> axpyScratch; AscendC::PopStackBuffer<uint8_t, AscendC::TPosition::LCM>(axpyScratch)"
)
_TWO = ("src0", "src1")
OPTIONS = {"count": UINT32, "temp_buffer": UB, "is_reuse_source": FLAG}
_DEFAULTS = {"count": None, "temp_buffer": None} | dict.fromkeys(
    ("is_reuse_source", "high_precision", "high_performance"), False
)
_WITH_SCALAR = {"scalar": Scalar("src"), **OPTIONS}

Plan = Callable[..., Callable[..., Lanes] | None]
"""`plan(m, count, **operands)` gives the formula, or issues the instructions itself and gives None."""


def _check_scratch(m: Machine, name: str, scratch: Place, least: int) -> None:
    """The stated minimum is a repeat of each intermediate tensor. Nothing can work with less than a block of each."""
    require_scratch(m, name, scratch, least // BLOCKS_PER_REPEAT)
    message = f"{name} has {{}} bytes of scratch, and the vendor asks for {least}"
    m.advise(bytes_in(scratch) >= least, "capacity", message, bytes_in(scratch), hint="give it a larger temp_buffer")


def forms(
    name: str,
    plan: Plan,
    sources: Sequence[str] = ("src",),
    dtypes: DTypes = FLOATS_EVERYWHERE,
    *,
    operands: Mapping[str, Operand] = OPTIONS,
    template: tuple[TemplateParameter, ...] = (TypeOf("dst"), "is_reuse_source"),
    required: tuple[str, ...] = (),
    changes: tuple[str, ...] = (),
    may_overlap: bool = False,
    reads_dst: bool = False,
    takes_scratch: bool = True,
    parameters: tuple[str, ...] = (),
    cpp: str = "",
    unordered: Sequence[ir.DType] = (),
    unit: int = 1,
) -> tuple[Api, ...]:
    """The vendor's declaration. Python may leave out what that has as `required`, so a second form supplies it.

    With `reads_dst`, the old destination is the formula's last source, and may be wider than the others.
    `parameters` and `cpp` are for a declaration whose order or name is not the usual one.
    Before the 950, no barrier ends a formula of the dtypes in `unordered`, and the count is rounded up to a `unit`.
    """

    def body(
        m: Machine, count: Value | None, temp_buffer: Place | None, is_reuse_source: bool = False, **given: Any
    ) -> None:
        dst, inputs = given["dst"], [given[source] for source in sources]
        if not reads_dst:
            expect_dtype(dst.dtype, **dict(zip(sources, inputs, strict=True)))
        if temp_buffer is not None and takes_scratch:
            expect_dtype(ir.u8, temp_buffer=temp_buffer)
        total = count_of(inputs[0], count)
        m.in_range("count", total, 0, MAX_COUNT)
        total = total if m.chip.is_950 or unit == 1 else ir.round_up(total, unit)
        if not may_overlap:
            warn_of_overlap(m, name, dst, inputs, total)
        if formula := plan(m, total, **given):
            scratch = scratch_of(m, temp_buffer)
            if not m.chip.is_950:
                _check_scratch(m, name, scratch, math_min_bytes(name, inputs[0].dtype, is_reuse_source))
            evaluate(
                m, formula, dst, [*inputs, dst] if reads_dst else inputs, total, scratch, dst.dtype not in unordered
            )
        restore_mask(m)

    every = {"dst": UB, **dict.fromkeys(sources, UB), **operands}
    usual = ("dst", *sources, *["scalar"] * ("scalar" in every), *["temp_buffer"] * takes_scratch, "count")
    parameters = parameters or usual
    if parameters[1] == "scalar":
        every = {"dst": UB, "scalar": every["scalar"]} | every
    signature = Signature(cpp or name.title(), template, parameters=parameters, by_reference=changes)
    optional = {key: value for key, value in _DEFAULTS.items() if key in every}
    defaults = {key: value for key, value in optional.items() if key not in required}
    declared = Api(name, signature, every, body, defaults, pipe=Pipe.V, dtypes=dtypes)
    if not required:
        return (declared,)
    return declared, replace(declared, signature=_completed(signature, required), defaults=optional)


def _completed(signature: Signature, required: tuple[str, ...]) -> Verbatim:
    """The call with the source's size for a missing count, and the free UB for a missing scratch that it needs."""

    def text(args: Arguments) -> str:
        template = (
            f"{{{each.operand}.T}}" if isinstance(each, TypeOf) else f"{{{each}}}" for each in signature.template
        )
        texts = {key: f"{{{key}}}" for key in signature.parameters or ()}
        texts |= {key: f"{{{key}:named}}" for key in signature.by_reference}
        if args["count"] is None:
            texts["count"] = "{src}.GetSize()"
        if pops := "temp_buffer" in required and args["temp_buffer"] is None:
            texts["temp_buffer"] = "axpyScratch"
        call = f"{signature.qualified_name}<{', '.join(template)}>({', '.join(texts.values())})"
        return f"{{{{ {_POP_SCRATCH}; {call}; }}}}" if pops else call

    return Verbatim(text, signature.name)


def always(formula: Callable[..., Lanes]) -> Plan:
    return lambda m, count, **operands: formula


def in_dst_for_float32(formula: Callable[..., Lanes], then_wait: bool = True) -> Plan:
    """The vendor asks for no scratch for float32, and keeps each step in dst."""

    def plan(m: Machine, count: Value, dst: Place, **sources: Place) -> Callable[..., Lanes] | None:
        if dst.dtype is not ir.f32:
            return formula
        evaluate(m, formula, dst, tuple(sources.values()), count, None, then_wait)
        return None

    return plan


def _log10(m: Machine, count: Value, dst: Place, src: Place) -> None:
    evaluate(m, formulas.log10, dst, (src,), count, None, then_wait=False)


def _clamp(name: str, bound: Family) -> tuple[Api, ...]:
    return forms(
        name,
        lambda m, count, dst, src, scalar: bound.over(m, count, dst, src, scalar),
        operands=_WITH_SCALAR,
        parameters=("dst", "src", "temp_buffer", "scalar", "count"),
        required=("count",),
        cpp=name.title().replace("_", ""),
    )


def _log(m: Machine, count: Value, dst: Place, src: Place) -> None:
    arithmetic.LN.over(m, count, dst, src)


def _exp(m: Machine, count: Value, dst: Place, src: Place, taylor_expand_level: int) -> Callable[..., Lanes] | None:
    if not 0 <= taylor_expand_level <= 255:
        raise Refusal(f"taylor_expand_level is {taylor_expand_level}, but must be from 0 to 255")
    if taylor_expand_level:
        return partial(formulas.taylor_exp, terms=taylor_expand_level)
    arithmetic.EXP.over(m, count, dst, src)
    return None


def _frac(m: Machine, count: Value, dst: Place, src: Place) -> Callable[..., Lanes] | None:
    if dst.dtype is not ir.f32:
        return formulas.frac
    # For float32 the vendor asks for no scratch, so the whole part waits in dst.
    CAST.step(m, count, dst, src, RoundMode.CAST_TRUNC)
    arithmetic.SUB.step(m, count, dst, src, dst)
    return None


def _sign(m: Machine, count: Value, dst: Place, src: Place) -> Callable[..., Lanes]:
    return formulas.sign if dst.dtype.is_float else formulas.integer_sign


def _power(m: Machine, count: Value, dst: Place, **sources: Place) -> Callable[..., Lanes]:
    if dst.dtype.is_float:
        return formulas.power
    if dst.dtype.bits > 8:
        flags.order(m, Pipe.V, Pipe.S)  # The vendor's scalar unit reads the largest exponent.
    return partial(formulas.integer_power, dtype=dst.dtype)


def _power_with_scalar(is_base: bool) -> tuple[Api, ...]:
    def plan(m: Machine, count: Value, dst: Place, src: Place, scalar: Value) -> Callable[..., Lanes]:
        if m.chip.is_950 and not is_base and not dst.dtype.is_float:
            # Its scalar unit already has the exponent, and waits for nothing.
            return lambda x: formulas.integer_power(x, constant(scalar), dtype=dst.dtype)
        power = _power(m, count, dst)
        return lambda x: power(constant(scalar), x) if is_base else power(x, constant(scalar))

    order = ("dst", "scalar", "src", "temp_buffer", "count") if is_base else ()
    return forms("power", plan, dtypes=on_chips(_POWERS, _POWERS, _POWERS), operands=_WITH_SCALAR, parameters=order)


def _axpy(m: Machine, count: Value, dst: Place, src: Place, scalar: Value) -> Callable[..., Lanes] | None:
    if src.dtype is ir.f16:
        return lambda x, total: x * scalar + total
    expect_dtype(dst.dtype, src=src)
    arithmetic.AXPY.over(m, count, dst, src, scalar)
    return None


_SHORTS = (ir.i16, ir.u16)
_POWERS = (*FLOATS, ir.i32)
_COUNT = ("count",)

ACOS = forms("acos", always(formulas.acos), unordered=FLOATS)
ACOSH = forms("acosh", always(formulas.acosh))
ASIN = forms("asin", always(formulas.asin))
ASINH = forms("asinh", always(formulas.asinh))
ATAN = forms("atan", always(formulas.atan))
ATANH = forms("atanh", always(formulas.atanh), unordered=[ir.f16])
COS = forms("cos", always(formulas.cos))
COSH = forms("cosh", always(formulas.cosh))
ERF = forms("erf", always(formulas.erf))
ERFC = forms("erfc", always(formulas.erfc))
SIN = forms("sin", always(formulas.sin))
SINH = forms("sinh", always(formulas.sinh))
TAN = forms("tan", always(formulas.tan))
TANH = forms("tanh", always(formulas.tanh))
DIGAMMA = forms("digamma", always(formulas.digamma), required=_COUNT, changes=("temp_buffer",), unit=8)
LGAMMA = forms("lgamma", always(formulas.lgamma), required=_COUNT, unordered=[ir.f16])
CEIL = forms("ceil", always(Lanes.ceil), required=_COUNT)
FLOOR = forms("floor", always(Lanes.floor), required=_COUNT, unordered=[ir.f32])
ROUND = forms("round", always(Lanes.rint), required=_COUNT, may_overlap=True, unordered=[ir.f32])
TRUNC = forms("trunc", always(Lanes.trunc), may_overlap=True)
LOG = forms("log", _log, takes_scratch=False)
LOG2 = forms("log2", in_dst_for_float32(formulas.log2, then_wait=False))
LOG10 = forms("log10", _log10, takes_scratch=False)
FMOD = forms("fmod", in_dst_for_float32(formulas.fmod), _TWO)
CLAMP_MIN = _clamp("clamp_min", arithmetic.MAXS)
CLAMP_MAX = _clamp("clamp_max", arithmetic.MINS)
FRAC = forms("frac", _frac)
SIGN = forms("sign", _sign, dtypes=on_chips(FLOATS, (*FLOATS, ir.i64), FLOATS))
XOR = forms("xor", always(formulas.xor), _TWO, on_chips(_SHORTS, _SHORTS, _SHORTS))
EXP = forms(
    "exp",
    _exp,
    dtypes=on_chips(FLOATS, FLOATS),
    operands={"count": UINT32, "taylor_expand_level": Static(int), **OPTIONS},
    template=(TypeOf("dst"), "taylor_expand_level", "is_reuse_source"),
    required=_COUNT,
)
AXPY = forms(
    "axpy",
    _axpy,
    operands=_WITH_SCALAR,
    template=(TypeOf("dst"), TypeOf("src"), "is_reuse_source"),
    required=("temp_buffer", "count"),
    reads_dst=True,
)
POWER = forms("power", _power, _TWO, on_chips(_POWERS, BYTES + HALVES_AND_WORDS, _POWERS))
POWER_WITH_SCALAR = (*_power_with_scalar(is_base=False), *_power_with_scalar(is_base=True))
# The default algorithm does not take bfloat16, and only the 950's headers have another.
BFLOAT_POWER = replace(
    POWER[0],
    signature=Verbatim(
        "{{ static constexpr AscendC::PowerConfig powerConfig{{AscendC::PowerAlgo::DOUBLE_FLOAT_TECH}}; "
        "AscendC::Power<{dst.T}, {is_reuse_source}, powerConfig>({dst}, {src0}, {src1}, {temp_buffer}, {count}); }}",
        "Power",
    ),
)
