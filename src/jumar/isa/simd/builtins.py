"""The register instructions as the compiler's built-ins, by name.

C++ passes the register that an instruction writes as `dst`, by reference. Here `dst` is what that register held before,
which also gives its type, and the call's result is what it holds afterwards. Two results are the fields of a struct.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

from jumar import ir
from jumar.chips import BLOCK_BYTES, Pipe
from jumar.ir import DType, Memory, Value
from jumar.isa.builtins.operands import I16, I32, U32, Tag, built_in, pointer, unspelt
from jumar.isa.footprint import Place
from jumar.isa.machine import Machine
from jumar.isa.numerics import Rounding
from jumar.isa.operands import Operand, Scalar, Static
from jumar.isa.records import Api, Arguments, Context, Refusal
from jumar.isa.signatures import Out, builtin
from jumar.isa.simd import arithmetic, fractal, indexed, permutation, predicates, reduction, transfer
from jumar.isa.simd.arithmetic import Lanewise, broadcast
from jumar.isa.simd.conversion import Conversion
from jumar.isa.simd.registers import PREDICATE, REGISTER_BYTES, register_of


@dataclass(frozen=True)
class Vector(Operand):
    """A register. `like` names an earlier operand whose dtype it must have."""

    like: str = ""

    def accepts(self, arg: Any) -> bool:
        return isinstance(arg, Value) and arg.type.size == REGISTER_BYTES

    def describe(self) -> str:
        return f"a register of {REGISTER_BYTES} bytes"

    def problem(self, arg: Any) -> str | None:
        return None if self.accepts(arg) else f"must be {self.describe()}"


@dataclass(frozen=True)
class Predicate(Vector):
    def accepts(self, arg: Any) -> bool:
        return isinstance(arg, Value) and arg.type == PREDICATE

    def describe(self) -> str:
        return "a predicate"


def _family(name: str, member: Any, *widths: int) -> dict[str, Any]:
    return {f"{name}_B{bits}": member for bits in widths}


_ANY, _MASK, _UB = Vector(), Predicate(), pointer(Memory.UB)
_MODE = Tag({"MODE_ZEROING": False, "MODE_MERGING": True})
_HALF = Tag({"LOWER": False, "HIGHER": True})
_OPTIONS: dict[str, Any] = {"pipe": Pipe.V, "inline": True, "runs_in": Context.SIMD}
_TWO: dict[str, Operand] = {"src0": _ANY, "src1": Vector("src0")}
_TWO_MASKS: dict[str, Operand] = {"src0": _MASK, "src1": _MASK}

INSTRUCTIONS: dict[str, Api] = {}
"""An overload that needs a key of its own has a word after its name."""
ROUTINES: dict[str, Api] = {}
"""The library's slower forms of an instruction, which correct the last bit or keep subnormals."""


def _declare(key: str, body: Callable[..., Any], operands: Mapping[str, Operand], **options: Any) -> Api:
    """The body takes the operands in their order."""
    name = key.split()[0]
    pairs = [(each, operand.like) for each, operand in operands.items() if isinstance(operand, Vector) and operand.like]

    def run(m: Machine, **args: Any) -> Any:
        for each, first in pairs:
            if args[each].type != args[first].type:
                raise Refusal(f"{name} takes registers of one dtype, not {args[first].dtype} and {args[each].dtype}")
        return body(m, *args.values())

    if isinstance(operands.get("dst"), Vector):
        options["result"] = lambda args: args["dst"].type
    if "signature" in options and options["signature"] is None:
        del options["signature"]
        return unspelt(name, operands, **_OPTIONS, **options)(run)
    return built_in(options.pop("signature", name), operands, **_OPTIONS, **options)(run)


def _add(key: str, body: Callable[..., Any], options: Mapping[str, Any] | None = None, /, **operands: Operand) -> None:
    INSTRUCTIONS[key] = _declare(key, body, operands, **(options or {}))


def _replacing(function: Callable[..., Value]) -> Callable[..., Value]:
    """For an instruction whose result does not depend on what `dst` held."""
    return lambda m, dst, *operands: function(m, *operands)


@cache
def _results(first: ir.Type, second: ir.Type) -> ir.StructType:
    return ir.struct("Results", first=first, second=second)


def _add_pair(key: str, body: Callable[..., Any], first: ir.Type | None = None, /, **operands: Operand) -> None:
    """The results have the type of `src0`, unless the first has its own."""

    def result(args: Arguments) -> ir.StructType:
        return _results(first or args["src0"].type, args["src0"].type)

    signature = builtin(key, parameters=(Out("first"), Out("second"), *operands))
    _add(key, body, {"result": result, "signature": signature}, **operands)


# Lane by lane


def _lanewise(instruction: Lanewise, arrange: Callable[..., tuple[Value, ...]]) -> Callable[..., Value]:
    """`arrange` gives the instruction's sources from `dst` and the call's."""

    def body(m: Machine, dst: Value, *operands: Any) -> Value:
        *sources, mask, merges = operands
        return instruction(m, *arrange(dst, *sources), predicate=mask, old=dst if merges else None)

    return body


def _as_given(dst: Value, *sources: Value) -> tuple[Value, ...]:
    return sources


def _with_scalar(dst: Value, src: Value, value: Value) -> tuple[Value, ...]:
    return src, broadcast(value)


def _with_counts(dst: Value, src: Value, counts: Value) -> tuple[Value, ...]:
    arithmetic.check_dtype("the count of a shift", counts.dtype, (ir.signed(src.dtype.bits), src.dtype))
    return src, counts


_FORMS: list[tuple[Callable[..., Any], dict[str, Operand], dict[str, Lanewise]]] = [
    (
        _as_given,
        {"src": _ANY},
        {each.name: each for each in arithmetic.UNARY},
    ),
    (_as_given, _TWO, {each.name: each for each in arithmetic.BINARY}),
    (
        _with_scalar,
        {"src": _ANY, "value": Scalar("src")},
        {
            **{f"{each.name}s": each for each in arithmetic.WITH_SCALAR},
            "vlrelu": arithmetic.LEAKY_RELU,
        },
    ),
    (_with_counts, {"src": _ANY, "counts": _ANY}, {each.name: each for each in arithmetic.SHIFTS}),
    (
        lambda dst, src, count: (src, arithmetic.shift_counts(count, src.dtype)),
        {"src": _ANY, "count": I16},
        {f"{each.name}s": each for each in arithmetic.SHIFTS},
    ),
    (lambda dst, a, b: (a, b, dst), {"src0": Vector("dst"), "src1": Vector("dst")}, {"vmula": arithmetic.MULTIPLY_ADD}),
    (lambda dst, a, b: (dst, a, b), {"src0": Vector("dst"), "src1": Vector("dst")}, {"vmadd": arithmetic.MULTIPLY_ADD}),
    (
        lambda dst, src, value: (src, broadcast(value), dst),
        {"src": Vector("dst"), "value": Scalar("dst")},
        {"vaxpy": arithmetic.MULTIPLY_ADD},
    ),
    (lambda dst, value: (broadcast(value),), {"value": Scalar("dst")}, {"vdup": arithmetic.MOVE}),
]
for _arrange, _sources, _members in _FORMS:
    for _name, _instruction in _members.items():
        _add(_name, _lanewise(_instruction, _arrange), dst=_ANY, **_sources, mask=_MASK, mode=_MODE)
for _routine in arithmetic.PRECISE:
    _operands = INSTRUCTIONS[_routine.name].operands
    ROUTINES[_routine.name] = _declare(_routine.name, _lanewise(_routine, _as_given), _operands, signature=None)


def _compare(relation: str, m: Machine, dst: Value, first: Value, second: Value, mask: Value) -> Value:
    return arithmetic.compare(m, relation, first, second if second.lanes else broadcast(second), mask)


for _relation in ir.ops.COMPARISONS:
    _add(f"vcmp_{_relation}", partial(_compare, _relation), dst=_MASK, **_TWO, mask=_MASK)
    _add(f"vcmps_{_relation}", partial(_compare, _relation), dst=_MASK, src=_ANY, value=Scalar("src"), mask=_MASK)


def _carry(subtract: bool, m: Machine, first: Value, second: Value, *masks: Value) -> tuple[Value, Value]:
    return arithmetic.add_with_carry(m, first, second, masks[0] if len(masks) > 1 else None, masks[-1], subtract)


for _name, _subtract in (("vaddc", False), ("vsubc", True)):
    _add_pair(_name, partial(_carry, _subtract), PREDICATE, **_TWO, mask=_MASK)
    _add_pair(f"{_name}s", partial(_carry, _subtract), PREDICATE, **_TWO, carry=_MASK, mask=_MASK)
_add_pair("vmull", arithmetic.multiply_long, **_TWO, mask=_MASK)
_add("vsel", _replacing(arithmetic.select), dst=_ANY, **_TWO, mask=_MASK)
_add(
    "vci",
    lambda m, dst, value, descending: arithmetic.ramp(m, broadcast(value), descending),
    dst=_ANY,
    value=Scalar("dst"),
    order=Tag({"INC_ORDER": False, "DEC_ORDER": True}),
)


def _convert(m: Machine, source: DType, target: DType, dst: Value, src: Value, mask: Value, *switches: Any) -> Value:
    rounding, saturate, part, merges = switches
    conversion = Conversion(source, target, Rounding.RINT if rounding is None else rounding, saturate, part or 0)
    return conversion(m, src, mask, dst if merges else None)


_ROUNDINGS = Rounding.RINT, Rounding.ROUND, Rounding.FLOOR, Rounding.CEIL, Rounding.TRUNC, Rounding.ODD
_SWITCHES = {
    "rounding": Tag({f"ROUND_{letter}": rounding for letter, rounding in zip("RAFCZO", _ROUNDINGS, strict=True)}),
    "saturation": Tag({"RS_ENABLE": True, "RS_DISABLE": False}),
    "part": Tag({"PART_EVEN": 0, "PART_ODD": 1, **{f"PART_P{part}": part for part in range(4)}}),
}
# Which switches a conversion has depends on its dtypes. Those are given too, as 4-bit elements are held as bytes.
_add(
    "vcvt",
    _convert,
    {"signature": builtin("vcvt", "source", "target"), "defaults": dict.fromkeys(_SWITCHES)},
    source=Static(DType),
    target=Static(DType),
    dst=_ANY,
    src=_ANY,
    mask=_MASK,
    **_SWITCHES,
    mode=_MODE,
)

# Predicates

for _bits in predicates.WIDTHS:
    for _name in ("pset", "pge"):
        _add(
            f"{_name}_b{_bits}",
            lambda m, pattern, bits=_bits: predicates.pattern(pattern, bits),
            {"result": PREDICATE, "pure": True},
            pattern=Static(str),
        )
    _add(f"plt_b{_bits}", partial(predicates.first, bits=_bits), {"result": PREDICATE}, count=U32)
    for _name, _function in (("pintlv", permutation.interleave), ("pdintlv", permutation.deinterleave)):
        _add_pair(
            f"{_name}_b{_bits}",
            lambda m, a, b, function=_function, lane=ir.unsigned(_bits): function(m, a.view(lane), b.view(lane)),  # noqa: B008
            **_TWO_MASKS,
        )
for _op in ("and", "or", "xor"):
    _add(
        f"p{_op}", lambda m, dst, *masks, op=_op: predicates.combine(m, op, *masks), dst=_MASK, **_TWO_MASKS, mask=_MASK
    )
_add("pnot", _replacing(predicates.invert), dst=_MASK, src=_MASK, mask=_MASK)
_add("psel", _replacing(arithmetic.select), dst=_MASK, **_TWO_MASKS, mask=_MASK)
_add("ppack", lambda m, dst, src, high: permutation.pack(m, src.view(ir.u16), high), dst=_MASK, src=_MASK, half=_HALF)
_add("punpack", _replacing(permutation.unpack), dst=_MASK, src=_MASK, half=_HALF)

# Reductions and permutations


def _reduce(function: Callable[..., Value], m: Machine, dst: Value, src: Value, mask: Value, merges: bool) -> Value:
    return function(m, src, mask, dst if merges else None)


_REDUCTIONS: dict[str, Callable[..., Value]] = {
    "vcadd": reduction.total,
    "vcgadd": reduction.block_totals,
    "vcpadd": reduction.pair_totals,
    "vcmax": partial(reduction.extreme, least=False),
    "vcmin": partial(reduction.extreme, least=True),
    "vcgmax": partial(reduction.block_extremes, least=False),
    "vcgmin": partial(reduction.block_extremes, least=True),
}
for _name, _reducer in _REDUCTIONS.items():
    _add(_name, partial(_reduce, _reducer), dst=_ANY, src=_ANY, mask=_MASK, mode=_MODE)
for _name, _cumulative in (("dhistv2", False), ("chistv2", True)):
    _histogram = partial(reduction.histogram, cumulative=_cumulative)
    _add(_name, _histogram, dst=_ANY, src=_ANY, mask=_MASK, bins=Tag({"Bin_N0": 0, "Bin_N1": 1}))
_add("vusqz", lambda m, dst, mask: reduction.count_before(m, mask, dst.dtype), dst=_ANY, mask=_MASK)
_add("vsqz", _replacing(permutation.squeeze), dst=_ANY, src=_ANY, mask=_MASK)
_add("vselr", _replacing(permutation.look_up), dst=_ANY, src=_ANY, index=_ANY)
_add(
    "vdup lane",
    lambda m, dst, src, mask, highest, merges: permutation.spread(m, src, mask, highest, dst if merges else None),
    dst=_ANY,
    src=_ANY,
    mask=_MASK,
    position=Tag({"POS_LOWEST": False, "POS_HIGHEST": True}),
    mode=_MODE,
)
_add_pair("vintlv", permutation.interleave, **_TWO)
_add_pair("vdintlv", permutation.deinterleave, **_TWO)
_add("vpack", _replacing(permutation.pack), dst=_ANY, src=_ANY, half=_HALF)
_add("vunpack", _replacing(permutation.unpack), dst=_ANY, src=_ANY, half=_HALF)

# Loads and stores. A distribution's name gives its family, and the register's dtype the width of its elements. Only
# the packing stores take their width from the name.

_LOADS = {
    "NORM": transfer.CONTIGUOUS,
    "BLK": transfer.BLOCK,
    **_family("NORM", transfer.CONTIGUOUS, 8, 16, 32),
    **_family("BRC", transfer.ELEMENT, 8, 16, 32),
    **_family("US", transfer.UPSAMPLED, 8, 16),
    **_family("DS", transfer.DOWNSAMPLED, 8, 16),
    **_family("UNPK", transfer.UNPACKED, 8, 16, 32),
    **_family("UNPK4", transfer.UNPACKED_4, 8),
    **_family("E2B", transfer.ELEMENT_PER_BLOCK, 16, 32),
}
_PACKINGS = {"PK_B16": (16, 8), "PK_B32": (32, 16), "PK4_B32": (32, 8)}
"""The bits of a lane, and how many of them are stored."""
_STORES = {**_family("NORM", "all", 8, 16, 32), **_family("ONEPT", "first", 8, 16, 32), **{n: n for n in _PACKINGS}}
_SIDES = ("VST", "VLD", "ST", "LD")
_BARRIERS = {
    **{f"{a}_{b}": "ST" in a and "LD" in b for a in _SIDES for b in _SIDES if "ST" in a + b},
    **dict.fromkeys(("VV_ALL", "VS_ALL", "SV_ALL"), True),
}
"""Whether each holds loads back behind stores."""


def _load(m: Machine, dst: Value, src: Place, offset: Value, distribution: transfer.Distribution) -> Value:
    return transfer.load(m, src.as_type(dst.dtype)[offset], dst.dtype, distribution)


def _store(m: Machine, src: Value, base: Place, offset: Value, kind: str, mask: Value) -> None:
    if kind == "first":
        transfer.store_first(m, base[offset], src)
    elif kind == "all":
        transfer.store(m, base[offset], src, mask)
    elif kind == "PK4_B32" and src.dtype.bits not in (8, 32):
        raise Refusal(f"vsts with PK4_B32 stores nothing from {src.dtype}; it takes 8-bit and 32-bit dtypes")
    else:
        lane_bits, kept_bits = _PACKINGS[kind]
        transfer.store(m, base[offset], src.view(ir.unsigned(lane_bits)), mask, kept_bits)


def _store_blocks(m: Machine, src: Value, base: Place, stride: Value, mask: Value, updates: bool | None) -> Value:
    """The stride has the blocks' pitch in its high half, and in its low half a step: added first, or afterwards.

    The result is the address with that step added.
    """
    pitch, step = (half.to(ir.u16).to(ir.i64) * BLOCK_BYTES for half in (stride >> 16, stride))
    transfer.store_blocks(m, base if updates else base.at(step), src, mask, pitch)
    return base.address + step


def _barrier(m: Machine, holds_loads: bool) -> None:
    """A register function's loads and stores are simulated in order, so only the sanitizer sees this."""
    if holds_loads:
        m.fence()


def _gather_blocks(m: Machine, dst: Value, base: Place, offsets: Value, mask: Value | None) -> Value:
    return indexed.gather_blocks(m, base, offsets, predicates.pattern("PAT_ALL", 32) if mask is None else mask)


_AT: dict[str, Operand] = {"base": _UB, "offset": I32}
_add("vlds", _load, dst=_ANY, **_AT, dist=Tag(_LOADS))
_add(
    "vlds pair",
    lambda m, base, offset, dist: transfer.load_pair(m, base[offset], base.dtype),
    {
        "result": lambda args: _results(*[register_of(args["base"].dtype)] * 2),
        "signature": builtin("vlds", parameters=(Out("first"), Out("second"), *_AT, "dist")),
    },
    **_AT,
    dist=Tag(_family("DINTLV", None, 8, 16, 32)),
)
_add("vsts", _store, src=_ANY, **_AT, dist=Tag(_STORES), mask=_MASK)
_add(
    "vsts pair",
    lambda m, even, odd, base, offset, dist, mask: transfer.store_pair(m, base[offset], even, odd),
    {"defaults": {"mask": None}},
    **{"src0": _ANY, "src1": _ANY, **_AT, "dist": Tag(_family("INTLV", None, 8, 16, 32)), "mask": _MASK},
)
_add(
    "vsstb",
    _store_blocks,
    {"result": ir.i64, "defaults": {"update": None}},
    src=_ANY,
    base=_UB,
    stride=I32,
    mask=_MASK,
    update=Tag({"POST_UPDATE": True}),
)
_add("vgather2", _replacing(indexed.gather), dst=_ANY, base=_UB, index=_ANY, mask=_MASK)
_add("vgatherb", _gather_blocks, {"defaults": {"mask": None}}, dst=_ANY, base=_UB, index=_ANY, mask=_MASK)
_add(
    "vscatter",
    lambda m, src, base, *rest: indexed.scatter(m, base, src, *rest),
    src=_ANY,
    base=_UB,
    index=_ANY,
    mask=_MASK,
)
_add(
    "plds",
    lambda m, dst, base, offset, dist: transfer.load_predicate(m, base.at(offset), dist),
    dst=_MASK,
    **_AT,
    dist=Tag({"NORM": transfer.CONTIGUOUS, "US": transfer.UPSAMPLED, "DS": transfer.DOWNSAMPLED}),
)
_add(
    "psts",
    lambda m, src, base, offset, packed: transfer.store_predicate(m, base.at(offset), src, packed),
    src=_MASK,
    **_AT,
    dist=Tag({"NORM": False, "PK": True}),
)
_add("mem_bar", _barrier, kind=Tag(_BARRIERS))

TO_FRACTALS = unspelt(
    "to fractals", {"dst": _UB, "src": _UB, **dict.fromkeys(("rows", "columns", "pitch"), Static(int))}, **_OPTIONS
)(fractal.to_fractals)
