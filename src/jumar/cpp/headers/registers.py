"""Writes the 950's register types, the compiler's named constants, and the register built-ins."""

from __future__ import annotations

import json
from collections.abc import Collection, Iterator

from jumar import ir
from jumar.cpp import seam
from jumar.cpp.headers.declarations import variable
from jumar.cpp.overloads import Overload, overloads_of
from jumar.cpp.registers import Register
from jumar.cpp.spaces import PORT_SPACE
from jumar.isa.signatures import Out
from jumar.isa.simd.builtins import INSTRUCTIONS
from jumar.isa.simd.builtins.compute import ROUTINES
from jumar.isa.simd.builtins.spelling import TAGS, register_type
from jumar.isa.simd.builtins.table import REGISTER
from jumar.isa.simd.registers import REGISTER_BYTES


def types(declared: Collection[str]) -> Iterator[str]:
    """`declared` are the enums that other calls take too."""
    yield f"#define JUMAR_REGISTER_BYTES {REGISTER_BYTES}"
    yield f"#define JUMAR_PORT __attribute__((address_space({PORT_SPACE})))"
    yield "namespace jumar { template <typename T> struct Register; }"
    for dtype in seam.DTYPES:
        yield f"using {register_type(dtype)} = jumar::Register<{dtype.cpp}>;"
    for enum, numbers in TAGS.items():
        if enum not in declared:
            yield f"enum class {enum} {{}};"
        yield f"inline constexpr {enum} {', '.join(f'{name}{{{n}}}' for name, n in numbers.items())};"


def built_ins() -> Iterator[str]:
    for api in (*INSTRUCTIONS.values(), *ROUTINES.values()):
        for number, overload in enumerate(overloads_of(api)):
            text, namespace = function(overload, number), overload.signature.namespace
            yield f"namespace {namespace} {{\n{text}}}" if namespace else text


def function(overload: Overload, number: int) -> str:
    """Its results go to the registers that it takes by reference. With none of those, it may return a predicate."""
    api, crossings = overload.api, overload.crossings
    words = [word for name, crossing in crossings.items() for word in crossing.words(variable(name))]
    outs = {
        str(each.part): Register(str(each.part), REGISTER, f"T_{each.part}")
        for each in overload.parameters
        if isinstance(each, Out)
    }
    written = [*outs, *overload.signature.by_reference]
    declared = {**outs, **{name: crossings[name] for name in overload.parameters if isinstance(name, str)}}
    template = [each for crossing in declared.values() for each in crossing.template]
    parameters = [crossing.declaration(variable(name), name in written) for name, crossing in declared.items()]
    if "mode" in declared:
        parameters[-1] += f" = {api.defaults['mode']}"
    arguments = ", ".join([json.dumps(api.id), str(number), *words])
    body = [f"[[maybe_unused]] const int call = jumar::jumar_call({arguments});"]
    body += (f"jumar::receive(&{variable(name)}, call, {index});" for index, name in enumerate(written))
    returns = register_type(ir.bool_) if api.result is not None and not written else "void"
    if returns != "void":
        body += (f"{returns} result;", "jumar::receive(&result, call, 0);", "return result;")
    heading = f"template <{', '.join(template)}>\n" * bool(template)
    heading += f"inline {returns} {overload.signature.name}({', '.join(parameters)})"
    return "\n".join([heading, "{", *(f"    {line}" for line in body), "}\n"])
