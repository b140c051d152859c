"""Cases that the emitter writes from the records of the vector calls, so a new one is audited by itself."""

import itertools
import re

from jumar import ir
from jumar.ascendc.emitter import emit
from jumar.chips import Arch, KernelType, Pipe
from jumar.isa import operands
from jumar.isa.records import Refusal
from jumar.isa.signatures import Signature
from jumar.isa.tensor.types import TPosition, local_tensor
from jumar.isa.vector.casts import CASTS, RoundMode
from jumar.isa.vector.comparisons import CMPMODE
from jumar.isa.vector.selection import SelMode
from jumar.library import catalogue
from tests.audit.cases import CHIPS, Case

_MODULES = (
    "isa.vector.family", "isa.vector.selection", "isa.vector.a950", "isa.vector.comparisons", "isa.reduce.partial",
    "isa.reduce.total", "isa.reorder.copy", "isa.reorder.interleave", "library.vector.math", "library.vector.sequences",
)  # fmt: skip
_WITHOUT_FLAGS = "isa.vector.family", "isa.vector.a950", "isa.reduce.partial", "isa.reorder.interleave"
"""They need no `TPipe`, which on the 950 takes longer to compile than they do."""
_NUMBERS = {
    "count": "R(1, 900)", "mask": "R(1, {lanes})", "repeat(_times?)?": "R(1, 6)", "dst_(blk|block)_stride": "R(1, 2)",
    ".*_blk_stride": "R(0, 3)", "dst_rep(eat)?_(stride|size)": "R(16, 20)", "dst_stride": "R(1, 2)",
    ".*_(stride|size)": "R(0, 24)",
}  # fmt: skip
"""By the pattern of an operand's or a field's name. No two repeats write the same block."""
_DOMAINS = {
    "acos|asin|atanh": "-0.99:0.99", "acosh": "1:100", "log.*": "0.01:100", "power|fmod": "0.25:4",
    "[dl]i?gamma": "0.05:30", "erfc?": "-4:4", ".*": "-8:8",
}  # fmt: skip
"""Of the library's functions."""


def _first(table, name):
    return next(value for pattern, value in table.items() if re.fullmatch(pattern, name))


def _signatures(record, arch):
    """The dtypes of the sources and of the destination."""
    if family := getattr(record.body, "__self__", None):
        return list(family.signatures[arch])
    source = {"exp_sub": ir.f16, "muls_cast": ir.f32}.get(record.name)
    return [(source or dtype, dtype) for dtype in record.dtypes[arch]]


def _choices(record, arch, src, dst):
    """The constants that each such operand is tried with."""
    is_950 = arch is Arch.A950
    for name, kind in record.operands.items():
        if not isinstance(kind, operands.Static):
            continue
        if kind.cls is RoundMode:
            modes = CASTS[arch][src, dst] if record.name == "cast" else list(RoundMode)[1:6]
            yield name, [mode for mode in modes if is_950 or mode is not RoundMode.CAST_HYBRID]
        elif kind.cls is CMPMODE and src is (ir.f64 if is_950 else ir.i32):
            yield name, [CMPMODE.EQ]
        elif kind.cls is SelMode:
            is_scalar = isinstance(record.operands["src1"], operands.Scalar)
            yield name, [mode for mode in SelMode if (mode is SelMode.VSEL_TENSOR_SCALAR_MODE) == is_scalar]
        elif kind.cls is bool:
            usual = bool(record.defaults.get(name))
            is_fixed = name == "is_reuse_source" or (name == "round_en" and is_950)
            yield name, [usual] if is_fixed else [usual, not usual]
        else:
            yield name, {int: [0, 10], ir.DType: [dst]}.get(kind.cls) or list(kind.cls)


class _Call:
    """Each operand is a parameter of a kernel or a tensor, which the case's own declarations then replace."""

    def __init__(self, record, src, dst):
        self.record, self.src, self.dst = record, src, dst
        self.lanes = min(128, 2048 // max(src.bits, dst.bits))
        self.declarations, self.params, self.slots = [], [], itertools.count()

    def number(self, name, dtype, text):
        self.declarations.append(f"{dtype.cpp} {name} = {text};")
        self.params.append(ir.Value(dtype, name))
        return self.params[-1]

    def integer(self, name, dtype):
        text = _first(_NUMBERS, name).format(lanes=self.lanes)
        if name == "count" and (4 in (self.src.bits, self.dst.bits) or "interleave" in self.record.name):
            text += " * 2"
        return self.number(name, dtype, text)

    def tensor(self, name):
        others = {"sel_mask": ir.u8, "temp_buffer": ir.u8, "amounts": ir.signed(max(8, self.dst.bits))}
        dtype = others.get(name, self.dst if name.startswith("dst") else self.src)
        text = "spare<{}>()" if re.search("te?mp", name) else f"ub<{{}}>({next(self.slots)})"
        self.declarations.append(f"auto {name} = {text.format(dtype.cpp)};")
        self.params.append(ir.Var(local_tensor(dtype, TPosition.VECCALC), name))
        return self.params[-1]

    def operand(self, name, kind):
        if isinstance(kind, operands.Tensor):
            return self.tensor(name)
        if isinstance(kind, operands.Several):
            low = f"BITS(60) >> {max(0, 64 - self.lanes)} | 1"
            return self.number("low", ir.u64, low), self.number("high", ir.u64, "BITS(61)" if self.lanes > 64 else "0")
        if isinstance(kind, operands.Struct):
            return ir.declare(kind.type, {each.name: self.integer(each.name, each.type) for each in kind.type.fields})
        if isinstance(kind.dtype, ir.DType):
            return self.integer(name, kind.dtype)
        if self.record.name.startswith("shift"):
            return self.number(name, self.src, f"R(0, {self.src.bits - 1})")
        return self.number(name, self.src, f"ub<{self.src.cpp}>(7).GetValue(R(0, 999))")

    def code(self, chip, constants):
        with ir.into([]) as body:
            given = {k: constants[k] if k in constants else self.operand(k, v) for k, v in self.record.operands.items()}
            self.record.check(chip, given)
            self.record(**given)
        if "dst" not in self.record.operands and self.record.name == "compare":
            return self._text(body) + "\nPipeBarrier<PIPE_V>();\nGetCmpMask(ub<uint8_t>(6));"
        return self._text(body)

    def _text(self, body):
        text = emit(ir.Kernel("case", tuple(self.params), body, KernelType.AIV_ONLY, ir.Location("", 0)))
        text = re.sub(r"for \(uint32_t byte.*\n.*\n *\}|AscendC::LocalTensor<[\w:]+> (?!axpy)\w+;", "", text)
        return "\n".join(
            [*self.declarations, *filter(None, map(str.strip, text.partition("\n{\n")[2].split("\n")[:-2]))]
        )


def _variants(record, arch, is_thorough):
    """Every dtype and every constant occurs. Only if `is_thorough` do they occur in every combination."""
    pairs = _signatures(record, arch)
    if "mask" in record.operands or "repeat_times" in record.operands:
        widest = 64 if record.name == "cast" else 16 if record.name.startswith("bitwise") and arch is Arch.A2 else 32
        pairs = [(a, b) for a, b in pairs if 16 <= max(a.bits, b.bits) <= widest]
        if not is_thorough:
            # The forms under a mask share their dtypes, and each takes one of every pair of widths.
            pairs = list({(a.bits, b.bits): (a, b) for a, b in pairs[:: 1 if "[]" in record.id else -1]}.values())
    for turn, (src, dst) in enumerate(pairs):
        choices = dict(_choices(record, arch, src, dst))
        if "count" in record.operands and "is_set_mask" in choices:
            is_read = isinstance(record.signature, Signature) and "is_set_mask" in record.signature.template
            choices["is_set_mask"] = choices["is_set_mask"][: 1 + is_read]
        every = list(itertools.product(*choices.values()))
        turn += "[]" in record.id
        for values in every if is_thorough else every[turn % min(len(every), len(pairs)) :: len(pairs)]:
            yield src, dst, dict(zip(choices, values, strict=True))


def emitted(chip_name, is_thorough=False):
    chip = CHIPS[chip_name]
    for record in catalogue.records():
        module = record.body.__module__.removeprefix("jumar.")
        is_ours = record.cpp_name.startswith("jumar_") or record.name.endswith("_gradual")
        if module not in _MODULES or record.pipe is not Pipe.V or record.id.startswith("::") or is_ours:
            continue
        if chip.arch not in record.supported_chips or not record.dtypes or _needs_a_register(record):
            continue
        form = "".join(f"+{each}" for each in re.findall(r"\b(count|mask)\b", record.id)) + "[]" * ("[]" in record.id)
        form += "+element" * ("scalar:UB" in record.id) + "+python" * (not isinstance(record.signature, Signature))
        data = f"all={_first(_DOMAINS, record.name)}" if module.startswith("library") else ""
        for src, dst, constants in _variants(record, chip.arch, is_thorough):
            try:
                code = _Call(record, src, dst).code(chip, constants)
            except Refusal:
                continue
            limits = f"ub2=0:{dst.bits}" if "amounts" in record.operands else data
            pipe = "none" if module in _WITHOUT_FLAGS and chip.is_950 else ""
            words = [*dict.fromkeys((src.name, dst.name)), *(getattr(v, "name", str(v)) for v in constants.values())]
            name = f"{module.rpartition('.')[2]}/{record.name}{form}<{','.join(words)}>"
            yield Case(name, code, data=limits, pipe=pipe, record=record.id)


def _needs_a_register(record):
    """`cases/` has those that an earlier call must prepare for, and those that give a number."""
    is_bare_select = record.name == "select" and not {"mask", "count"} & record.operands.keys()
    return is_bare_select or record.result is not None or "deq" in record.name
