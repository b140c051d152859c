"""A2's vector built-ins that work lane by lane, and the registers that they obey.

Each issues what the Ascend C call of its family issues, under whatever the mask register holds.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from jumar import ir
from jumar.chips import Arch, Pipe
from jumar.ir import DType, Memory, Ref, Value
from jumar.isa.builtins.operands import ROUNDINGS, U8, U16, U64, Constant, Off, built_in, pointer, short_name
from jumar.isa.footprint import Place
from jumar.isa.machine import Machine
from jumar.isa.operands import UB, Operand, Scalar
from jumar.isa.records import A2_A3, SINCE_A2, Api, Refusal
from jumar.isa.vector import arithmetic, casts, comparisons, dequantize, mask, operations, selection
from jumar.isa.vector.casts import RoundMode
from jumar.isa.vector.comparisons import CMPMODE
from jumar.isa.vector.deq_scale import DEQ_SCALE
from jumar.isa.vector.engine import Strides, Work
from jumar.isa.vector.family import BINARY_PARAMS, Family, Pair, check_signature, issue_masked
from jumar.isa.vector.selection import SelMode

IN_UB, BYTES_IN_UB = pointer(Memory.UB), pointer(Memory.UB, dtype=ir.u8)
ON_VECTOR_PIPE: dict[str, Any] = {"chips": A2_A3, "pipe": Pipe.V}
_BINARY = ("dst", "src0", "src1")


def _stride_operands(places: Sequence[str]) -> dict[str, Operand]:
    """An instruction with two sources has less room for each stride."""
    names = (f"{place}_{unit}_stride" for unit in ("block", "repeat") for place in places)
    return {"repeat": U8, **dict.fromkeys(names, U8 if len(places) == len(_BINARY) else U16)}


def _strides(places: Sequence[str], given: Mapping[str, Any]) -> Strides:
    return [(given[f"{place}_block_stride"], given[f"{place}_repeat_stride"]) for place in places]


def _binary_params(given: Mapping[str, Any]) -> Ref:
    blocks, repeats = zip(*_strides(_BINARY, given), strict=True)
    return ir.declare(BINARY_PARAMS, (*blocks, *repeats))


def _lanewise(
    name: str, family: Family, pairs: Sequence[Pair] = (), last: Mapping[str, Operand] = {}, **fixed: Any
) -> Api:
    """`pairs` narrows the family's dtypes. `fixed` are the family's operands that the built-in's name stands for."""
    operands = {key: each for key, each in family.operands.items() if key not in fixed}
    places = [key for key, each in operands.items() if each is UB]
    signatures = dict.fromkeys(A2_A3, pairs) if pairs else family.signatures

    def body(m: Machine, **given: Any) -> None:
        check_signature(m, name, signatures, given["dst"].dtype, [given[key] for key in places[1:]])
        work = family.plan(m, *({**given, **fixed}[key] for key in (*family.operands, *family.options)))
        family.run_masked(m, work.with_strides(_strides(places, given)), None, given["repeat"])

    operands |= dict.fromkeys(places, IN_UB)
    # C has no type for 4-bit elements, so their pointers are untyped.
    for key, dtype in zip(("src", "dst"), pairs[0] if pairs else (), strict=False):
        if dtype is ir.i4:
            operands[key] = pointer(Memory.UB, dtype=dtype)
    return built_in(name, {**operands, **_stride_operands(places), **last}, **ON_VECTOR_PIPE)(body)


def _arithmetic() -> list[Api]:
    families = {
        "vadd": arithmetic.ADD, "vsub": arithmetic.SUB, "vmul": arithmetic.MUL, "vdiv": arithmetic.DIV,
        "vmax": arithmetic.MAX, "vmin": arithmetic.MIN, "vand": arithmetic.AND, "vor": arithmetic.OR,
        "vaddrelu": arithmetic.ADD_RELU, "vsubrelu": arithmetic.SUB_RELU, "vmla": arithmetic.MUL_ADD_DST,
        "vmadd": arithmetic.FUSED_MUL_ADD, "vmaddrelu": arithmetic.FUSED_MUL_ADD_RELU,
        "vadds": arithmetic.ADDS, "vmuls": arithmetic.MULS, "vmaxs": arithmetic.MAXS, "vmins": arithmetic.MINS,
        "vlrelu": arithmetic.LEAKY_RELU, "vaxpy": arithmetic.AXPY, "vshl": arithmetic.SHIFT_LEFT,
        "vabs": arithmetic.ABS, "vexp": arithmetic.EXP, "vln": arithmetic.LN, "vsqrt": arithmetic.SQRT,
        "vrsqrt": arithmetic.RSQRT, "vrec": arithmetic.RECIPROCAL, "vrelu": arithmetic.RELU, "vnot": arithmetic.NOT,
    }  # fmt: skip
    return [_lanewise(name, family) for name, family in families.items()]


ARITHMETIC = _arithmetic()


def _between(src: DType, dst: DType) -> str:
    return f"{short_name(src)}2{short_name(dst)}"


def _conversions() -> Iterator[Api]:
    scaled = (ir.i32, ir.f16)
    for pair, modes in casts.CASTS[Arch.A2].items():
        for letter, mode in ROUNDINGS.items():
            if mode in modes and pair != scaled:
                yield _lanewise(f"vconv_{_between(*pair)}{letter}", casts.CAST, [pair], round_mode=mode)
    yield _lanewise("vconv_deq", casts.CAST, [scaled], round_mode=RoundMode.CAST_NONE)
    to_bytes = [(ir.i16, ir.i8), (ir.i16, ir.u8)]
    for prefix, from_table in (("", False), ("v", True)):
        for suffix, is_high in (("l", False), ("h", True)):
            name = f"vconv_{prefix}deqs162b8{suffix}"
            yield _lanewise(name, dequantize.CAST_DEQ, to_bytes, is_vec_deq=from_table, half_block=is_high)
    for prefix, family in (("vaddreluconv", casts.ADD_RELU_CAST), ("vsubreluconv", casts.SUB_RELU_CAST)):
        for pair in family.signatures[Arch.A2]:
            yield _lanewise(f"{prefix}_{_between(*pair)}", family, [pair], {"high_half": Off(ir.bool_)})
    for pair in casts.MUL_CAST.signatures[Arch.A2]:
        yield _lanewise(f"vmulconv_{_between(*pair)}", casts.MUL_CAST, [pair])


CONVERSIONS = list(_conversions())


def _shift_and_round(x: Value, amount: Value) -> Value:
    """The last bit that falls out is added back."""
    carry = operations.shift_right(x, ir.maximum(amount, 1) - 1) & 1
    return operations.shift_right(x, amount) + ir.select(amount > 0, carry, 0)


@built_in(
    "vshr",
    {
        "dst": IN_UB,
        "src": IN_UB,
        "scalar": Scalar("src"),
        **_stride_operands(("dst", "src")),
        "rounds": Constant(ir.bool_),
    },
    defaults={"rounds": False},
    **ON_VECTOR_PIPE,
)
def SHIFT_RIGHT(m: Machine, dst: Place, src: Place, scalar: Value, repeat: Value, rounds: bool, **given: Any) -> None:
    check_signature(m, "vshr", arithmetic.SHIFT_RIGHT.signatures, dst.dtype, [src])
    work: Work = arithmetic.SHIFT_RIGHT.plan(m, dst, src, scalar)
    if rounds and src.dtype.is_signed:
        work = replace(work, operation=replace(work.operation, compute=_shift_and_round))
    issue_masked(m, work.with_strides(_strides(("dst", "src"), given)), repeat)


@built_in("vector_dup", {"dst": IN_UB, "scalar": Scalar("dst"), **_stride_operands(("dst", "src"))}, **ON_VECTOR_PIPE)
def DUPLICATE(m: Machine, dst: Place, scalar: Value, repeat: Value, **given: Any) -> None:
    """It has no source, and does not look at the strides of one."""
    check_signature(m, "vector_dup", arithmetic.DUPLICATE.signatures, dst.dtype, [])
    issue_masked(m, arithmetic.DUPLICATE.plan(m, dst, scalar).with_strides(_strides(("dst",), given)), repeat)


def _compare_into_register(mode: CMPMODE) -> Api:
    def body(m: Machine, src0: Place, src1: Place, repeat: Value, **given: Any) -> None:
        message = "repeat is {}, but the compare register holds the bits of one repeat"
        m.require(repeat == 1, "invalid-argument", message, repeat, hint="compare into a buffer")
        comparisons.COMPARE_INTO_REGISTER[0].body(m, src0, src1, mode, None, _binary_params(given), False)

    operands = {"src0": IN_UB, "src1": IN_UB, **_stride_operands(_BINARY)}
    return built_in(f"vcmp_{mode.name.lower()}", operands, **ON_VECTOR_PIPE)(body)


COMPARISONS = [
    [
        _compare_into_register(mode),
        _lanewise(f"vcmpv_{mode.name.lower()}", comparisons.COMPARE, cmp_mode=mode),
        _lanewise(f"vcmpvs_{mode.name.lower()}", comparisons.COMPARE_SCALAR, cmp_mode=mode),
    ]
    for mode in CMPMODE
]


@built_in(
    "vsel",
    {**dict.fromkeys(_BINARY, IN_UB), **_stride_operands(_BINARY), "mode": Constant(ir.u8)},
    defaults={"mode": 0},
    **ON_VECTOR_PIPE,
)
def SELECT(m: Machine, dst: Place, src0: Place, src1: Place, repeat: Value, mode: int, **given: Any) -> None:
    """The compare register holds the bits in mode 0, and their address in mode 2.

    In mode 1 it holds the value for the lanes that are not chosen, and `src1` points to the bits.
    """
    if mode not in list(SelMode):
        raise Refusal(f"vsel: mode is {mode}, but must be 0, 1 or 2")
    if mode == SelMode.VSEL_TENSOR_SCALAR_MODE:
        selection.SELECT_REGISTER_SCALAR.body(m, dst, src1.as_type(ir.u8), src0, repeat, _binary_params(given))
    else:
        selection.SELECT_BY_REGISTER.body(m, dst, src0, src1, repeat, _binary_params(given), SelMode(mode))


GET_COMPARE_MASK = built_in("get_cmpmask", {"dst": BYTES_IN_UB}, **ON_VECTOR_PIPE)(comparisons.GET_CMP_MASK.body)
SET_COMPARE_MASK = built_in("set_cmpmask", {"src": BYTES_IN_UB}, **ON_VECTOR_PIPE)(comparisons.SET_CMP_MASK.body)

_SETTER: dict[str, Any] = {"chips": SINCE_A2, "inline": True}
SET_MASK_COUNT = built_in("set_mask_count", {}, **_SETTER)(mask.SET_MASK_COUNT.body)
SET_MASK_NORM = built_in("set_mask_norm", {}, **_SETTER)(mask.SET_MASK_NORM.body)
SET_MASK = built_in("set_vector_mask", {"high": U64, "low": U64}, **_SETTER)(
    lambda m, high, low: mask.write_mask(m, (low, high))
)
SET_HALF_SCALE = built_in("set_deqscale", {"scale": Scalar(ir.f16)}, **_SETTER)(dequantize.SET_DEQ_SCALE.body)
SET_SCALE_WORD = built_in("set_deqscale", {"config": U64}, **_SETTER)(
    lambda m, config: m.register(DEQ_SCALE).set(config)
)
