"""Generates the headers that derive from the records: types, enums, structs, functions and methods."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from jumar.chips import KernelType
from jumar.cpp import seam
from jumar.cpp.headers import hccl, matmul, registers, sizes, types
from jumar.cpp.headers.aliases import ALIASES
from jumar.cpp.headers.declarations import Declaration
from jumar.cpp.headers.unmentioned import SECOND_NAMES
from jumar.cpp.host.api.tilers import tiling_structs
from jumar.cpp.host.api.writing import host_headers
from jumar.cpp.overloads import overloads_of
from jumar.ir import Memory
from jumar.isa.enums import cpp_enum
from jumar.isa.records import Context
from jumar.isa.tensor.methods import hardware_of
from jumar.isa.tensor.types import MEMORY_OF, TPosition, global_tensor, local_tensor
from jumar.library import catalogue
from jumar.library.buffers import queues


def generate() -> dict[str, str]:
    """Each file's text, by its name under the include folder."""
    declarations = list(_declarations())
    parts: defaultdict[str, list[str]] = defaultdict(list)
    for tensor in (local_tensor(seam.parameter_type("T"), None), global_tensor(None)):
        parts[f"{tensor.name}.inc"] += (
            f"{each.type.cpp} jumar_{each.name} = {int(each.default)};" for each in tensor.fields
        )
    for declaration in declarations:
        for owner in declaration.owners:
            parts[f"{owner}.inc"].append(declaration.text())
        if not declaration.owners:
            namespace = declaration.signature.namespace
            text = declaration.text()
            if other := SECOND_NAMES.get(declaration.signature.name):
                text += text.replace(f" {declaration.signature.name}(", f" {other}(", 1)
            text = f"namespace {namespace} {{\n{text}}}" if namespace else text
            if version := _only_for(declaration):
                text = f"#if JUMAR_ARCH_VERSION == {version}\n{text}#endif"
            parts[_file_of(declaration)].append(text)
    structs = types.structs_in(declarations)
    parts["scalar_types.h"] += types.scalar_types()
    enums = types.enums_in(declarations, structs)
    parts["enums.h"] += (*map(types.enum, enums), *_kernel_types())
    parts["register_types.h"] += registers.types({cpp_enum(each).name.removeprefix("::") for each in enums})
    parts["register_builtins.h"] += registers.built_ins()
    parts["structs.h"].append('#include "kernel_tiling/kernel_tiling.h"')
    others = (each for each in structs if each.cpp not in tiling_structs())
    parts["structs.h"] += (types.struct(each, parts.pop(f"{each.name}.inc", [])) for each in others)
    parts["sizes.h"] += sizes.constants()
    parts["matmul.h"] += matmul.declarations()
    parts["hccl.h"] += hccl.declarations()
    parts["routes.h"].append(_routes())
    files = {f"jumar/generated/{name}": "\n".join(texts) + "\n" for name, texts in parts.items()} | host_headers()
    return files | {name: "".join(f'#include "{each}"\n' for each in real) for name, real in ALIASES.items()}


def _declarations() -> Iterator[Declaration]:
    seen = set()
    for api in catalogue.records():
        if api.runs_in is Context.SIMD:
            continue
        for number, overload in enumerate(overloads_of(api)):
            declaration = Declaration(overload, number)
            if (identity := (declaration.identity, _only_for(declaration))) not in seen:
                seen.add(identity)
                yield declaration


def _only_for(declaration: Declaration) -> int | None:
    """The architecture of a built-in that only one has. Another may give the same name other parameters."""
    versions = {arch.version for arch in declaration.api.supported_chips}
    return versions.pop() if len(versions) == 1 and not declaration.signature.namespace else None


def _file_of(declaration: Declaration) -> str:
    if declaration.is_constructor:
        return "constructors.h"
    return "builtins.h" if not (declaration.needs_structs or declaration.signature.namespace) else "functions.h"


def _kernel_types() -> list[str]:
    members = ", ".join(f"KERNEL_TYPE_{kind.name}" for kind in KernelType)
    names = ", ".join(f'"{kind.name}"' for kind in KernelType)
    table = f"inline constexpr const char* kernel_type_names[] = {{{names}}};"
    return [f"enum KernelMetaType {{ {members} }};", f"namespace jumar {{ {table} }}"]


def _route(position: TPosition) -> str:
    ends = (f"AscendC::TPosition({int(end)})" for end in queues.queue_type(position, 1, 0).route)
    memory = Memory.GM if position is TPosition.CO2 else MEMORY_OF[position]
    return f"{{{', '.join(ends)}, AscendC::Hardware::{hardware_of(memory).name}}}"


def _routes() -> str:
    """Where the buffers of a `TQue` at each position come from and go to, and the memory that they are in."""
    rows = ", ".join(map(_route, TPosition))
    table = f"inline constexpr Route routes[] = {{{rows}}};"
    lookup = "constexpr Route route_of(AscendC::TPosition at) { return routes[int(at)]; }"
    return f"namespace jumar {{\n{table}\n{lookup}\n}}"
