"""The library's element-by-element functions."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from jumar import ir
from jumar.chips import Pipe
from jumar.ir import Value
from jumar.isa.footprint import Place
from jumar.isa.machine import Machine
from jumar.isa.operands import FLAG, INT, UB, Operand, Scalar, Static
from jumar.isa.records import Api, Arguments, Refusal
from jumar.isa.vector import arithmetic
from jumar.isa.vector.casts import CAST, RoundMode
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
from jumar.library.vector.lanes import Lanes, evaluate
from jumar.library.vector.scratch import bytes_in, count_of, require_scratch, restore_mask, scratch_of, warn_of_overlap
from jumar.library.vector.scratch_sizes import math_min_bytes

# The default algorithm does not take bfloat16.
_BFLOAT_POWER = "static constexpr AscendC::PowerConfig powerConfig{{AscendC::PowerAlgo::DOUBLE_FLOAT_TECH}}"
_TWO = ("src0", "src1")
_OPTIONS = {"count": INT, "temp_buffer": UB, "is_reuse_source": FLAG}
_DEFAULTS = {"count": None, "temp_buffer": None, "is_reuse_source": False}

Plan = Callable[..., Callable[..., Lanes] | None]
"""`plan(m, count, **operands)` gives the formula, or issues the instructions itself and gives None."""


def _check_scratch(m: Machine, name: str, scratch: Place, least: int) -> None:
    """The stated minimum is a repeat of each intermediate tensor. Nothing can work with less than a block of each."""
    require_scratch(m, name, scratch, least // BLOCKS_PER_REPEAT)
    message = f"{name} has {{}} bytes of scratch, and the vendor asks for {least}"
    m.advise(bytes_in(scratch) >= least, "capacity", message, bytes_in(scratch), hint="give it a larger temp_buffer")


def _record(
    name: str,
    plan: Plan,
    sources: Sequence[str] = ("src",),
    dtypes: DTypes = FLOATS_EVERYWHERE,
    *,
    operands: Mapping[str, Operand] = _OPTIONS,
    spelling: Callable[[Arguments], str] | None = None,
    may_overlap: bool = False,
    reads_dst: bool = False,
    takes_scratch: bool = True,
) -> Api:
    """With `reads_dst`, the old destination is the formula's last source, and may be wider than the others."""

    def body(m: Machine, count: Value | None, temp_buffer: Place | None, is_reuse_source: bool, **given: Any) -> None:
        dst, inputs = given["dst"], [given[source] for source in sources]
        if not reads_dst:
            expect_dtype(dst.dtype, **dict(zip(sources, inputs, strict=True)))
        if temp_buffer is not None and takes_scratch:
            expect_dtype(ir.u8, temp_buffer=temp_buffer)
        total = count_of(inputs[0], count)
        m.in_range("count", total, 0, MAX_COUNT)
        if not may_overlap:
            warn_of_overlap(m, name, dst, inputs, total)
        if formula := plan(m, total, **given):
            scratch = scratch_of(m, temp_buffer)
            if not m.chip.is_950:
                _check_scratch(m, name, scratch, math_min_bytes(name, inputs[0].dtype, is_reuse_source))
            evaluate(m, formula, dst, [*inputs, dst] if reads_dst else inputs, total, scratch)
        restore_mask(m)

    def usual_spelling(args: Arguments) -> str:
        return f"AscendC::{name.title()}<{{dst.T}}, {{is_reuse_source}}>{_arguments(args, sources, takes_scratch)}"

    every = {"dst": UB, **dict.fromkeys(sources, UB), **operands}
    return Api(name, spelling or usual_spelling, every, body, _DEFAULTS, pipe=Pipe.V, dtypes=dtypes)


def _arguments(args: Arguments, sources: Sequence[str] = ("src",), takes_scratch: bool = True) -> str:
    tensors = "".join(f"{{{source}}}, " for source in sources)
    scratch = "{temp_buffer:named}, " if takes_scratch else ""
    return f"({{dst}}, {tensors}{scratch}{_count(args, sources[0])})"


def _count(args: Arguments, source: str) -> str:
    """Not every function has an overload without a count."""
    return f"{{{source}}}.GetSize()" if args["count"] is None else "{count}"


def _always(formula: Callable[..., Lanes]) -> Plan:
    return lambda m, count, **operands: formula


def _log(m: Machine, count: Value, dst: Place, src: Place) -> None:
    arithmetic.LN.over(m, count, dst, src)


def _exp(m: Machine, count: Value, dst: Place, src: Place, taylor_expand_level: int) -> Callable[..., Lanes] | None:
    if not 0 <= taylor_expand_level <= 255:
        raise Refusal(f"taylor_expand_level is {taylor_expand_level}, but must be from 0 to 255")
    if taylor_expand_level:
        return partial(formulas.taylor_exp, terms=taylor_expand_level)
    arithmetic.EXP.over(m, count, dst, src)
    return None


def _exp_spelling(args: Arguments) -> str:
    return "AscendC::Exp<{dst.T}, {taylor_expand_level}, {is_reuse_source}>" + _arguments(args)


def _frac(m: Machine, count: Value, dst: Place, src: Place) -> Callable[..., Lanes] | None:
    if dst.dtype is not ir.f32:
        return formulas.frac
    # For float32 the vendor asks for no scratch, so the whole part waits in dst.
    CAST.step(m, count, dst, src, RoundMode.CAST_TRUNC)
    arithmetic.SUB.over(m, count, dst, src, dst)
    return None


def _sign(m: Machine, count: Value, dst: Place, src: Place) -> Callable[..., Lanes]:
    return formulas.sign if dst.dtype.is_float else formulas.integer_sign


def _power(m: Machine, count: Value, dst: Place, src0: Place, src1: Place) -> Callable[..., Lanes]:
    return formulas.power if dst.dtype.is_float else partial(formulas.integer_power, dtype=dst.dtype)


def _power_spelling(args: Arguments) -> str:
    call, arguments = "AscendC::Power<{dst.T}, {is_reuse_source}", _arguments(args, _TWO)
    if args["dst"].type.dtype is ir.bf16:
        return f"{{{{ {_BFLOAT_POWER}; {call}, powerConfig>{arguments}; }}}}"
    return f"{call}>{arguments}"


def _axpy(m: Machine, count: Value, dst: Place, src: Place, scalar: Value) -> Callable[..., Lanes] | None:
    if src.dtype is ir.f16:
        return lambda x, total: x * scalar + total
    expect_dtype(dst.dtype, src=src)
    arithmetic.AXPY.over(m, count, dst, src, scalar)
    return None


def _axpy_spelling(args: Arguments) -> str:
    """The vendor has no form that finds its own scratch, so this one takes it as the others do."""
    call = "AscendC::Axpy<{dst.T}, {src.T}, {is_reuse_source}>({dst}, {src}, {scalar}, "
    if args["temp_buffer"] is not None:
        return f"{call}{{temp_buffer}}, {_count(args, 'src')})"
    pop = "AscendC::LocalTensor<uint8_t> axpyScratch; AscendC::PopStackBuffer<uint8_t, AscendC::TPosition::LCM>"
    return f"{{{{ {pop}(axpyScratch); {call}axpyScratch, {_count(args, 'src')}); }}}}"


_FORMULAS = (
    *("acos", "acosh", "asin", "asinh", "atan", "atanh", "cos", "cosh", "digamma"),
    *("erf", "erfc", "lgamma", "sin", "sinh", "tan", "tanh"),
)
_SHORTS = (ir.i16, ir.u16)
_POWERS = (*FLOATS, ir.i32)
_EXP_OPERANDS = {"count": INT, "taylor_expand_level": Static(int), **_OPTIONS}

MATH = {
    record.name: record
    for record in (
        *(_record(name, _always(getattr(formulas, name))) for name in _FORMULAS),
        _record("ceil", _always(Lanes.ceil)),
        _record("floor", _always(Lanes.floor)),
        _record("round", _always(Lanes.rint), may_overlap=True),
        _record("trunc", _always(Lanes.trunc), may_overlap=True),
        _record("log", _log, takes_scratch=False),
        _record("frac", _frac),
        _record("sign", _sign, dtypes=on_chips(FLOATS, (*FLOATS, ir.i64), FLOATS)),
        _record("exp", _exp, dtypes=on_chips(FLOATS, FLOATS), operands=_EXP_OPERANDS, spelling=_exp_spelling),
        _record("power", _power, _TWO, on_chips(_POWERS, BYTES + HALVES_AND_WORDS, _POWERS), spelling=_power_spelling),
        _record("xor", _always(formulas.xor), _TWO, on_chips(_SHORTS, _SHORTS, _SHORTS)),
        _record("axpy", _axpy, operands={"scalar": Scalar("src"), **_OPTIONS}, spelling=_axpy_spelling, reads_dst=True),
    )
}
