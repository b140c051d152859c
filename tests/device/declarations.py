"""C++ declarations for a kernel's Ascend C, made from the records that it calls and from asc's structs and enums.

They hold the emitter to the records: names, arity, argument types, scopes and syntax. They cannot tell whether a
record agrees with the vendor's headers.
"""

import enum
import re
from collections import defaultdict

import asc
from jumar import ir
from jumar.ascendc.structs import Types
from jumar.ir.usage import result_of
from jumar.isa import operands
from jumar.isa.enums import cpp_member
from jumar.isa.scalar.language import MemberwiseStruct
from jumar.isa.signatures import Fixed, Out, Packed, Signature, TypeOf
from jumar.isa.tensor.types import TensorType

# What the emitter and the spellings use that is no call of a record.
COMPILER = """
#include <cstdint>
#define __global__
#define __schedmode__(mode)
#define __aicore__
#define __gm__
#define GM_ADDR uint8_t*
#define ASCEND_IS_AIC (g_coreType == AscendC::AIC)
#define REGIST_MATMUL_OBJ(pipe, workspace, ...) matmul::registered(pipe, workspace, __VA_ARGS__)
struct half { half(float = 0); operator float() const; };
struct bfloat16_t {};
struct MatmulConfig { template <class... Fields> constexpr MatmulConfig(Fields...) {} };
extern const int g_coreType;
namespace AscendC {
enum { AIC, AIV };
struct TPipe;
struct HcclServerConfig { template <class... Fields> constexpr HcclServerConfig(Fields...) {} };
template <auto, auto, class, auto...> struct MatmulType {};
template <class T> struct LocalTensor;
template <class T> struct GlobalTensor;
template <class T> struct Exactly { using Type = T; };
void SetSyncBaseAddr(uint64_t);
float Cast(bfloat16_t);
bfloat16_t Cast(float);
}
namespace matmul {
void clearWorkspace(uint8_t*);
template <class... Objects> void registered(AscendC::TPipe*, uint8_t*, Objects&&...);
}
"""
TENSOR_MEMBERS = {
    "LocalTensor": "LocalTensor(); LocalTensor(TPosition, uint32_t, uint32_t); LocalTensor operator[](uint32_t) const;",
    "GlobalTensor": "GlobalTensor operator[](uint64_t) const;",
}
TYPES = Types(None, "")


def scoped(name, declare):
    """`declare(last part of name)`, inside the namespace that the name has."""
    space, _, last = name.rpartition("::")
    return f"namespace {space} {{ {declare(last)} }}" if space else declare(last)


def enums():
    members = defaultdict(dict)
    for package in (asc, asc.adv):
        for cls in (getattr(package, name) for name in package.__all__):
            for member in cls if isinstance(cls, enum.EnumMeta) else ():
                scope, _, name = cpp_member(member).rpartition("::")
                members[scope][name] = None
    for scope, names in members.items():
        listed = ", ".join(names)
        if scope in ("", "AscendC"):
            yield scoped(f"{scope}::", lambda _, listed=listed: f"enum {{ {listed} }};")
        elif scope != "AscendC::MatmulPolicy":
            yield scoped(scope, lambda last, listed=listed: f"enum class {last} {{ {listed} }};")


def split(text):
    """At the commas outside any bracket."""
    items, depth = [""], 0
    for char in text:
        depth += (char in "(<{") - (char in ")>}")
        if char == "," and not depth:
            items.append("")
        else:
            items[-1] += char
    return [item.strip() for item in items if item.strip()]


def class_head(cpp):
    """A type's name, and the `template <...>` that its arguments call for."""
    name, _, arguments = cpp.partition("<")

    def kind(argument):
        if "<" in argument or argument in {dtype.cpp for dtype in ir.DTYPES.values()}:
            return "class"
        return "const auto&" if argument.isidentifier() else "auto"

    if name.endswith("alTensor"):
        return name, "template <class T> "
    return name, f"template <{', '.join(map(kind, split(arguments[:-1])))}> " if arguments else ""


def struct_members(type_):
    def declarator(field):
        name = TYPES.member(type_, field.name)
        return (
            f"decltype({cpp_member(next(iter(field.enum)))}) {name}"
            if field.enum
            else TYPES.declarator(field.type, name)
        )

    fields, name = [declarator(field) for field in type_.fields], class_head(type_.cpp)[0].rpartition("::")[2]
    constructors = [] if isinstance(type_, MemberwiseStruct) else [f"{name}();", f"{name}({', '.join(fields)});"]
    return [f"{field};" for field in fields] + constructors


def is_constructor(call):
    type_ = None if call.result is None else call.result.type
    return isinstance(type_, ir.StructType) and class_head(type_.cpp)[0] == f"AscendC::{call.api.cpp_name}"


def template_of(call):
    """The call as a format string, in which `{x}` is an operand and `{x.T}` its element type."""
    signature = call.api.signature
    if not isinstance(signature, Signature):
        text = signature.text
        return text(call.args) if callable(text) else text

    def text_of(parameter):
        if isinstance(parameter, TypeOf):
            return f"{{{parameter.operand}.T}}"
        if isinstance(parameter, Fixed):
            return "type" if isinstance(parameter.argument, ir.DType) else "constant"
        return "object" if isinstance(parameter, Out | Packed) else f"{{{parameter}}}"

    name = f"{{{signature.receiver}}}.{signature.name}" if signature.receiver else f"AscendC::{signature.name}"
    template = f"<{', '.join(map(text_of, signature.template))}>" if signature.template else ""
    return f"{name}{template}({', '.join(map(text_of, signature.parameters_among(call.api.operands)))})"


def helpers(call):
    """The structs that a spelling builds from an operand's members, and the constants that it names."""
    template, signature = template_of(call), call.api.signature
    for packed in (*signature.template, *(signature.parameters or ())) if isinstance(signature, Signature) else ():
        if isinstance(packed, Packed):
            constructor = f"template <class... Fields> constexpr {packed.name}(Fields...) {{}}"
            yield f"{'template <class> ' * bool(packed.template)}struct {packed.name} {{ {constructor} }};"
    for name, generic in re.findall(r"AscendC::(\w+)(<[^>]*>)? \w+\(", template):
        yield f"{'template <class> ' * bool(generic)}struct {name} {{ template <class... Fields> {name}(Fields...); }};"
    for name in re.findall(r"AscendC::(CFG_\w+)", template):
        yield f"constexpr int {name} = 0;"


def function(call):
    """The class that a call belongs to, if any, and its declaration."""
    api, args = call.api, call.args
    pattern = rf"(?:\{{(\w+)\}}\.|AscendC::){re.escape(api.cpp_name)}(?:<(.*?)>)?\(((?:[^()]|\([^()]*\))*)\)"
    found = re.search(pattern, template_of(call))
    if not found or is_constructor(call) or api.cpp_name == "operator[]":
        return None, ""
    receiver, explicit, listed = found.groups()
    generic, element, by_dtype, parameters = [], {}, {}, []

    def fresh(kind="class"):
        generic.append(f"{kind} P{len(generic)}")
        return f"P{len(generic) - 1}"

    if receiver and isinstance(args[receiver].type, TensorType):
        element[receiver] = by_dtype[args[receiver].type.dtype] = "T"
    for item in split(explicit or ""):
        name, _, path = item.strip("{}").partition(".")
        if path == "T":
            element[name] = by_dtype[getattr(args[name].type, "dtype", None)] = fresh()
        elif isinstance(args.get(name), ir.DType):
            by_dtype[args[name]] = fresh()
        elif args.get(name, item) is not None:
            fresh({"type": "class", "object": "const auto&"}.get(item, "auto"))

    def parameter(name):
        operand, given = api.operands.get(name), args.get(name)
        if isinstance(operand, operands.Tensor):
            element[name] = element.get(name) or fresh()
            return f"const {class_head(given.type.cpp)[0]}<{element[name]}>&"
        if name in element:
            return element[name]
        if isinstance(operand, operands.Scalar) and isinstance(operand.dtype, ir.DType):
            return operand.dtype.cpp
        if isinstance(operand, operands.Scalar) and operand.dtype in element:
            return f"typename Exactly<{element[operand.dtype]}>::Type"
        if isinstance(operand, operands.Struct) and given.type.cpp and not given.type.opaque:
            return f"const {given.type.cpp}&"
        if isinstance(given, enum.Enum):
            return f"decltype({cpp_member(given)})"
        return f"{fresh()}*" if isinstance(operand, operands.Address) else f"{fresh()}&&"

    for item in split(listed):
        plain = re.fullmatch(r"\{(\w+)(?::named)?\}", item)
        if item.endswith(":list}"):
            parameters.append(f"{fresh('class...')}...")
        elif not plain or args.get(plain[1], item) is not None:
            parameters.append(parameter(plain and plain[1]))
    result = "void" if call.result is None else TYPES.name(call.result.type)
    if call.result is not None and isinstance(call.result.type, TensorType):
        result = f"{class_head(result)[0]}<{by_dtype.get(call.result.type.dtype, call.result.type.dtype.cpp)}>"
    head = f"template <{', '.join(generic)}> " if generic else ""
    declaration = f"{head}{result} {api.cpp_name}({', '.join(parameters)});"
    return (class_head(args[receiver].type.cpp) if receiver else None), declaration


def vendor_types(type_):
    if isinstance(type_, ir.ArrayType):
        yield from vendor_types(type_.element)
    elif isinstance(type_, ir.StructType):
        if not (type_.opaque or isinstance(type_, TensorType)):
            for field in type_.fields:
                yield from vendor_types(field.type)
        if type_.cpp:
            yield type_


def declarations(kernel):
    classes, functions = defaultdict(dict), {}
    nodes = list(ir.walk(kernel.body))
    for symbol in (*kernel.params, *map(result_of, nodes)):
        for type_ in vendor_types(symbol.type) if symbol is not None else ():
            is_plain = not (type_.opaque or isinstance(type_, TensorType))
            classes[class_head(type_.cpp)].update(dict.fromkeys(struct_members(type_) if is_plain else ()))
    for call in nodes:
        if isinstance(call, ir.nodes.Call) and call.api.cpp_name:
            owner, declaration = function(call)
            (classes[owner] if owner else functions)[declaration] = None
            functions.update(dict.fromkeys(helpers(call)))
            if is_constructor(call) and call.api.cpp_name not in TENSOR_MEMBERS:
                constructor = f"template <class... Fields> {call.api.cpp_name}(Fields...);"
                classes[class_head(call.result.type.cpp)][constructor] = None
    lines = [COMPILER, *enums()]
    for (name, head), members in sorted(classes.items(), key=lambda item: "alTensor" not in item[0][0]):
        body = "\n".join([TENSOR_MEMBERS.get(name.rpartition("::")[2], ""), *members])
        lines.append(scoped(name, lambda last, head=head, body=body: f"{head}struct {last} {{{body}}};"))
    return "\n".join([*lines, "namespace AscendC {", *functions, "}\n"])
