"""Which built-in each `tl.simd.*` call is. Most have the same name, and their operands in the same order."""

from __future__ import annotations

import re
from functools import partial
from typing import Any

from jumar import ir
from jumar.isa.records import Api, Refusal
from jumar.isa.simd.builtins import INSTRUCTIONS, compute, memory
from jumar.isa.simd.registers import register_of
from jumar.tile.simd.calls import Binding, Call

_EXACT, _GRADUAL = 1, 2
"""The codes of TileLang's `precision` annotation; 0 is the bare instruction."""
_WORDS = {_EXACT: "exact", _GRADUAL: "gradual"}
_PRECISIONS = {"vdiv": _EXACT, "vexp": _GRADUAL, "vln": _GRADUAL, "vsqrt": _GRADUAL}
_CPP_TYPES = {dtype.cpp: dtype for dtype in (ir.f16, ir.bf16, ir.f32)}
_SAME = """
    vadd vsub vmul vmax vmin vabsdif vexpdif vprelu vadds vmuls vmaxs vmins vlrelu vabs vneg vrelu vshl vshr vshls vshrs
    vaddc vsubc vaddcs vsubcs vmull vsel vdup vci pand por pxor pnot psel ppack punpack vcadd vcgadd vcpadd vcmax vcmin
    vcgmax vcgmin vusqz vsqz vselr vintlv vdintlv vpack vunpack vgather2 vgatherb vscatter mem_bar
"""


def _same(name: str, call: Call, **given: Any) -> Any:
    return call.in_order(INSTRUCTIONS[name], **given)


def _member(family: str, position: int, call: Call) -> Api:
    """The built-in whose name ends in one of the call's constants."""
    members = {name.removeprefix(family): record for name, record in INSTRUCTIONS.items() if name.startswith(family)}
    return call.choice(position, {int(end) if end.isdigit() else end: record for end, record in members.items()})


def _of_family(family: str, position: int, call: Call) -> Any:
    return call.in_order(_member(family, position, call))


def _special(name: str, call: Call) -> Any:
    default = _EXACT if name == "vdiv" and not call.importer.origin.fast_math else 0
    precision = int(call.node.annotations.get("precision", default))
    is_precise = call.dtype_of(0) is ir.f32 and precision == _PRECISIONS[name]
    return call.in_order(compute.ROUTINES[f"{name}_{_WORDS[precision]}"] if is_precise else INSTRUCTIONS[name])


def _logic(op: str, call: Call) -> Any:
    """C++ overloads these for predicates."""
    return _same(f"p{op}" if call.dtype_of(0) is ir.bool_ else f"v{op}", call)


def _convert(call: Call) -> Any:
    """Which switches a conversion has, and their order, depend on its dtypes."""
    record, switches = INSTRUCTIONS["vcvt"], dict.fromkeys(("rounding", "saturation", "part"))
    for flag in call.flags[:-1]:
        name = next((name for name in switches if flag in record.operands[name].meanings), None)  # type: ignore[attr-defined]
        if name is None:
            raise Refusal(f"vcvt from {call.dtype_of(0)} to {call.dtype} does not have {flag}")
        switches[name] = flag
    return call.in_order(record, source=call.dtype_of(0), target=call.dtype, **switches)


def _accumulate(name: str, call: Call) -> Any:
    return _same(name, call, dst=call.dst(is_read=True))


def _histogram(name: str, call: Call) -> Any:
    return _same(name, call, dst=call.dst(is_read=True), bins=call.choice(2, {0: "Bin_N0", 1: "Bin_N1"}))


def _pair_get(call: Call) -> Any:
    pair = call.value(0)
    if not isinstance(pair, list):
        raise Refusal("pair_get takes the result of an instruction that has two")
    return pair[call.constant(1)]


def _distribution(call: Call, position: int, dtype: ir.DType) -> str:
    """TileLang takes the family from the name, and the width from the register. Only a packing store has its own."""
    name = str(call.constant(position))
    return re.sub(r"^(?!PK)(\w+_B)(8|16|32)$", rf"\g<1>{dtype.bits}", name)


def _load(call: Call) -> Any:
    """With a third operand it also gives the pointer, moved on by so many elements."""
    base = call.pointer(0).as_type(register_of(call.dtype).dtype)
    dist = _distribution(call, 1, base.dtype)
    register = INSTRUCTIONS["vlds"](call.dst(), base, 0, "NORM" if dist.startswith("NORM_B") else dist)
    return [register, base.plus(call.scalar(2))] if len(call.operands) > 2 else register


def _load_pair(call: Call) -> Any:
    base = call.pointer(0).as_type(register_of(call.dtype).dtype)
    offset = call.scalar(2) if len(call.operands) > 2 else 0
    return INSTRUCTIONS["vlds pair"](base, offset, f"DINTLV_B{base.dtype.bits}")


def _store(call: Call) -> None:
    base, register, mask = call.pointer(0), call.register(1), call.predicate(2)
    INSTRUCTIONS["vsts"](register, base, 0, _distribution(call, 3, register.dtype), mask)


def _store_pair(call: Call) -> None:
    base, even, odd = call.pointer(0), call.register(1), call.register(2)
    INSTRUCTIONS["vsts pair"](even, odd, base, 0, f"INTLV_B{even.dtype.bits}")


def _store_blocks(call: Call) -> Any:
    register, base, stride, updates = call.register(0), call.pointer(1), call.scalar(2), "POST_UPDATE" in call.flags
    INSTRUCTIONS["vsstb"](register, base, stride >> 16 << 16 if updates else stride, call.predicate(3))
    return base.at(memory.block_strides(stride)[1]) if updates else None


def _store_predicate(call: Call) -> None:
    base = call.pointer(0)
    INSTRUCTIONS["psts"](call.predicate(1), base, 0, call.constant(2))


def _to_fractals(call: Call) -> None:
    source, target = (call.pointer(position).as_type(call.choice(5 + position, _CPP_TYPES)) for position in (0, 1))
    INSTRUCTIONS["to_fractals"](target, source, *(int(call.constant(position)) for position in (2, 3, 4)))


BINDINGS: dict[str, Binding] = {
    **{name: partial(_same, name) for name in _SAME.split()},
    **{name: partial(_accumulate, name) for name in ("vmula", "vaxpy", "vmadd")},
    **{name: partial(_special, name) for name in _PRECISIONS},
    **{f"v{op}": partial(_logic, op) for op in ("and", "or", "xor", "not")},
    **{name: partial(_of_family, f"{name}_", 3) for name in ("vcmp", "vcmps")},
    **{name: partial(_of_family, f"{name}_b", 2) for name in ("pintlv", "pdintlv")},
    **{name: partial(_histogram, name) for name in ("dhistv2", "chistv2")},
    "pset": lambda call: _member("pset_b", 0, call)(call.constant(1)),
    "pge": lambda call: _member("pge_b", 0, call)(call.constant(1)),
    "update_mask": partial(_of_family, "plt_b", 1),
    "vcvt": _convert,
    "vdupv": partial(_same, "vdup lane"),
    "pair_get": _pair_get,
    "vld": _load,
    "vld2": _load_pair,
    "vsts": _store,
    "vst2": _store_pair,
    "vsstb": _store_blocks,
    "pld": partial(_same, "plds", offset=0),
    "pst": _store_predicate,
}
ROUTINES: dict[str, Binding] = {"tl.ascend_nd2nz_scatter": _to_fractals}
