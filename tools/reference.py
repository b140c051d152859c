"""Prints docs/reference.md from the instruction records. `make docs` runs it."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable

from jumar.chips import Arch
from jumar.ir import DType
from jumar.isa.catalogue import records_in
from jumar.isa.operands import Address, Operand, Scalar, Several, Tensor
from jumar.isa.records import Api
from jumar.isa.signatures import Fixed, Packed, Parameter, Signature, TemplateParameter, TypeOf
from jumar.library import catalogue

HEADING = """# Reference

Every Ascend C call that `asc` can emit, generated from the instruction records by `make docs`. Each function's
docstring says what it does. A pipe of S means that the call runs on the scalar unit alone. The dtypes are those of the
first tensor; where none are listed the call takes any, or names the allowed ones in its error.
"""
_BUILT_INS = ("jumar.isa.builtins", "jumar.isa.simd", "jumar.isa.simt")
SHORT = {"float": "f", "bfloat": "bf", "int": "i", "uint": "u"}


def _joined(items: Iterable[str], separator: str = ", ") -> str:
    return separator.join(dict.fromkeys(items))


def _operands(record: Api) -> str:
    names = (name for name in record.operands if name != "self")
    return "`(" + ", ".join(f"[{name}]" if name in record.defaults else name for name in names) + ")`"


def _short_name(dtype: DType) -> str:
    return re.sub(r"^(b?float|u?int)(?=\d+$)", lambda match: SHORT[match[1]], dtype.name)


def _dtypes(records: list[Api]) -> str:
    chips_by_list = defaultdict(list)
    for arch in Arch:
        dtypes = {dtype for record in records for dtype in (record.dtypes or {}).get(arch, ())}
        if dtypes:
            ordered = sorted(dtypes, key=lambda dtype: (dtype.kind, dtype.bits, dtype.name))
            chips_by_list[" ".join(map(_short_name, ordered))].append(arch.short_name)
    if len(chips_by_list) == 1:
        return next(iter(chips_by_list))
    return "<br>".join(f"{', '.join(chips)}: {dtypes}" for dtypes, chips in chips_by_list.items())


def _cpp_type(operand: Operand) -> str:
    if isinstance(operand, Several):
        return f"{_cpp_type(operand.item)}[]"
    if isinstance(operand, Scalar):
        return operand.dtype.cpp if isinstance(operand.dtype, DType) else "T"
    if isinstance(operand, Address):
        return f"__gm__ {operand.dtype.cpp if operand.dtype else 'T'}*"
    if isinstance(operand, Tensor):
        return operand.cls.__name__.removesuffix("Type")
    return "typename" if operand.label == "DType" else operand.label


def _declaration(record: Api) -> str:
    """With the operands' Python names, and no element types on tensors."""
    signature = record.signature
    if not isinstance(signature, Signature):
        return f"`{record.cpp_name}`"

    def declared(parameter: TemplateParameter | Parameter) -> str:
        if isinstance(parameter, str):
            return f"{_cpp_type(record.operands[parameter])}{'&' * (parameter in signature.by_reference)} {parameter}"
        if isinstance(parameter, TypeOf):
            return f"typename {parameter.operand}_type"
        if isinstance(parameter, Fixed):
            return str(getattr(parameter.argument, "cpp", parameter.argument)).lower()
        return parameter.name if isinstance(parameter, Packed) else "auto& result"

    template = f"<{', '.join(map(declared, signature.template))}>" if signature.template else ""
    return f"`{signature.name}{template}({', '.join(map(declared, signature.parameters_among(record.operands)))})`"


def page() -> str:
    by_name = defaultdict(list)
    built_ins = set(records_in(name for name in catalogue.MODULES if name.startswith(_BUILT_INS)))
    for record in catalogue.records():
        if record.cpp_name and record not in built_ins:
            by_name[record.name].append(record)
    rows = ["| Call | Forms | Ascend C | Pipe | Chips | Dtypes |", "|---|---|---|---|---|---|"]
    for name, records in sorted(by_name.items(), key=lambda item: (not item[0].islower(), item[0])):
        chips = (arch.short_name for arch in Arch if any(arch in record.supported_chips for record in records))
        cells = (
            f"`{name}`",
            _joined(sorted(map(_operands, records)), "<br>"),
            _joined(sorted(map(_declaration, records)), "<br>"),
            _joined(record.pipe.name for record in sorted(records, key=lambda record: record.pipe)),
            _joined(chips),
            _dtypes(records),
        )
        rows.append(f"| {' | '.join(cells)} |")
    return HEADING + "\n" + "\n".join(rows) + "\n"


if __name__ == "__main__":
    print(page(), end="")
