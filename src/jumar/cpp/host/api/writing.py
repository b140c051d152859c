"""Writes the C and C++ that derives from the declarations: the host's headers, and ACL's entry points."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from enum import Enum

from jumar import ir
from jumar.ascendc.structs import member_name
from jumar.cpp.host.api import acl, graph, tilers
from jumar.cpp.host.api.status import Status
from jumar.library.tiling import enums

_MATMUL_ENUMS = (
    "TPosition",
    "CubeFormat",
    "DataType",
    "MatrixTraverse",
    "MatrixMadType",
    "DequantType",
    "ScheduleType",
)
_ALIASES = {
    "acl/acl.h": "acl/acl_base.h acl/acl_base_rt.h acl/acl_rt.h runtime/rt_ffts.h",
    "graph/types.h": "graph/tensor.h",
    "tiling/platform/platform_ascendc.h": """utils/tiling/platform/platform_ascendc.h platform/soc_spec.h
        platform/platform_ascendc.h""",
    "tiling/tiling_api.h": """adv_api/tiling_api.h lib/matmul/matmul_tiling.h lib/matmul/bmm_tiling.h
        tiling/matmul/matmul_tiling.h tiling/matmul/bmm_tiling.h tiling/hccl/hccl_tiling.h""",
    "jumar/host/operator/contexts.h": """exe_graph/runtime/tiling_context.h exe_graph/runtime/tiling_parse_context.h
        exe_graph/runtime/infer_shape_context.h exe_graph/runtime/infer_datatype_context.h
        exe_graph/runtime/infer_shape_range_context.h exe_graph/runtime/extended_kernel_context.h
        exe_graph/runtime/tiling_data.h platform/platform_info.h platform/platform_infos_def.h""",
    "jumar/host/operator/tensors.h": """exe_graph/runtime/shape.h exe_graph/runtime/storage_shape.h
        exe_graph/runtime/tensor.h exe_graph/runtime/runtime_attrs.h exe_graph/runtime/continuous_vector.h
        graph/utils/type_utils.h graph/ascend_string.h graph/ge_error_codes.h""",
    "jumar/host/operator/functions.h": "register/op_impl_registry.h register/device_op_impl_registry.h",
    "jumar/host/operator/definition.h": "register/op_def_registry.h register/op_def.h",
    "jumar/host/operator/prototypes.h": "graph/operator_reg.h",
    "jumar/host/operator/groups.h": "hcom/hcom_topo_info.h",
    "jumar/host/operator/helpers.h": "util/math_util.h util/shape_util.h",
    "jumar/host/operator/log.h": """toolchain/slog.h base/alog_pub.h base/dlog_pub.h base/err_msg.h base/log_types.h
        log/error_code.h""",
    "jumar/host/operator/op_log.h": "log/log.h err/ops_err.h",
    "jumar/host/operator/ops_log.h": "log/ops_log.h error/ops_error.h",
    "jumar/host/operator/template_keys.h": """ascendc/host_api/tiling/template_argument.h tiling/template_argument.h
        utils/tiling/template_argument.h""",
}


def host_headers() -> dict[str, str]:
    """Each file's text, by its name under the include folder."""
    parts: defaultdict[str, list[str]] = defaultdict(list)
    parts["acl_values.h"] += (f"#define ACL_ERROR_{status.name} {status:d}" for status in Status)
    parts["acl_values.h"].append(
        f"typedef enum aclrtMemcpyKind {_members(acl.MemcpyKind, 'ACL_MEMCPY_')} aclrtMemcpyKind;"
    )
    parts["acl_values.h"].append(
        f"typedef enum aclrtDevAttr {_members(acl.DeviceAttribute, 'ACL_DEV_ATTR_')} aclrtDevAttr;"
    )
    parts["acl_functions.h"] += (f"{each.declaration.heading};" for each in acl.FUNCTIONS.values())
    parts["matmul_enums.h"] += (
        f"enum class {name} : int32_t {_members(getattr(enums, name))};" for name in _MATMUL_ENUMS
    )
    for enum, prefix in ((graph.DataType, "DT_"), (graph.Format, "FORMAT_")):
        parts["graph_enums.h"].append(f"enum C_{enum.__name__} {_members(enum, f'C_{prefix}')};")
        parts["graph_enums.h"].append(f"namespace ge {{ enum {enum.__name__} {_members(enum, prefix)}; }}")
        parts["graph_macros.h"] += (f"#define {prefix}{each.name} {each:d}" for each in enum)
        listed = ", ".join(f'{{{each:d}, "{each.name}"}}' for each in enum)
        parts["graph_names.h"].append(f"const std::map<int, std::string> {enum.__name__.lower()}_names{{{listed}}};")
    listed = ", ".join(f"{{{each:d}, {bits}}}" for each, bits in graph.BITS.items())
    parts["graph_names.h"].append(f"const std::map<int, int> datatype_bits{{{listed}}};")
    for request, entry in tilers.served().items():
        parts[f"{entry.owner or 'tiling_functions'}.h"].append(_forwarder(request, entry))
    for name, layout in tilers.tiling_structs().items():
        parts["tilings.h"] += _kernels_struct(name, layout)
        parts["host_tilings.h"] += _hosts_struct(name, layout)
    files = {f"jumar/host/generated/{name}": "\n".join(lines) + "\n" for name, lines in parts.items()}
    return files | {alias: f'#include "{real}"\n' for real, aliases in _ALIASES.items() for alias in aliases.split()}


def _members(enum: type[Enum], prefix: str = "") -> str:
    return "{ " + ", ".join(f"{prefix}{name} = {member.value}" for name, member in enum.__members__.items()) + " }"


def _forwarder(request: str, entry: tilers.Served) -> str:
    declaration = entry.declaration
    words = [f'"{request}"', *(["this"] if entry.owner else [])]
    words += ("&" * parameter.is_output + parameter.name for parameter in declaration.parameters)
    call = f"::jumar::host::request({', '.join(words)})"
    body = call if entry.is_constructor else f"return static_cast<{declaration.result}>({call})"
    return f"{'explicit' if entry.is_constructor else 'inline'} {declaration.heading} {{ {body}; }}"


def _type_name(type_: ir.Type) -> str:
    assert isinstance(type_, ir.DType | ir.StructType)
    return type_.cpp.rpartition(":")[2]


def _kernels_struct(name: str, layout: ir.StructType) -> Iterator[str]:
    yield f"namespace AscendC::tiling {{\nstruct {name} {{"
    for member in layout.fields:
        if isinstance(member.type, ir.ArrayType):
            yield f"    {_type_name(member.type.element)} {member_name(member)}[{member.type.length}] = {{}};"
        else:
            yield f"    {_type_name(member.type)} {member_name(member)} = {{}};"
    yield f"}};\n}}\nusing AscendC::tiling::{name};"


def _hosts_struct(name: str, layout: ir.StructType) -> Iterator[str]:
    yield f"BEGIN_TILING_DATA_DEF({name})"
    for member in layout.fields:
        if isinstance(member.type, ir.ArrayType):
            element = _type_name(member.type.element)
            yield f"TILING_DATA_FIELD_DEF_ARR({element}, {member.type.length}, {member_name(member)});"
        else:
            kind = "_STRUCT" if isinstance(member.type, ir.StructType) else ""
            yield f"TILING_DATA_FIELD_DEF{kind}({_type_name(member.type)}, {member_name(member)});"
    yield "END_TILING_DATA_DEF;"


def acl_definitions() -> str:
    lines = ['#include "acl/acl.h"', "int64_t jumar_host_request(const char*, const int64_t*, int);"]
    for name, (declaration, _) in acl.FUNCTIONS.items():
        is_text = declaration.result == "const char*"
        words = ["text"] if is_text else [parameter.name for parameter in declaration.parameters]
        listed = "".join(f"(int64_t){word}, " for word in words)
        call = f'jumar_host_request("{name}", (int64_t[]){{{listed}0}}, {len(words)})'
        text = f"static _Thread_local char text[{acl.TEXT_BYTES}]; return {call} ? text : 0;"
        lines.append(f"{declaration.heading} {{ {text if is_text else f'return {call};'} }}")
    return "\n".join(lines) + "\n"
