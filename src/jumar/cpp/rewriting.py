"""Rewrites the few things that the vendor's compiler takes and clang does not. Every line keeps its number."""

from __future__ import annotations

import re

from jumar.cpp.spaces import QUALIFIERS

_NOT_CODE = re.compile(
    rb"""//(?:\\\r?\n|[^\n])*|/\*.*?\*/|R"([^\s()\\]*)\(.*?\)\1"|"(?:\\.|[^"\\\n])*"|(?<!\w)'(?:\\.|[^'\\\n])*'""",
    re.DOTALL,
)
_LAUNCH = re.compile(rb"(?<!operator)<<<([^;]*?)>>>[\s\\]*\(")
_EXECUTION_SPACE = re.compile(
    rb"(?:\binline|__|^|>)[ \t]*(\[\s*(?:host\s*,\s*aicore|aicore(?:\s*,\s*host)?)\s*\])", re.M
)
_ASSEMBLY = re.compile(rb"\b(?:__)?asm(?:__)?\s*(?:(?:__)?volatile(?:__)?\s*)?\(")
_REGISTER_CONSTRAINT = re.compile(rb'"[+=]?(l)"\s*\(')
_LOCAL_ARRAY = re.compile(
    rb"(?:(?<=[;{}])|^\s*#.*[^\\\r\n]\r?$)[\s\\]*(?:(?:alignas|__align__)\([^()]*\)\s*)?"
    rb"(static\s+|extern\s+)?((?:volatile\s+)?)(%b)\s+[\w:<>, ]+\s\w+\s*(?=[\[;])" % "|".join(QUALIFIERS).encode(),
    re.MULTILINE,
)
_UB_STRING = re.compile(rb'(__ubuf__)\s+(?:const\s+)?char\s*(?:const\s*)?\*\s*(?:const\s+)?\w+\s*=\s*"')

_ON_DEVICE = rb"__aicore__|__global__|__sim[dt]_(?:vf|callee)__"
_DEVICE_FUNCTION = re.compile(rb"\b(?:%b)\b[^;{}#]*?\)(?:\s|const\b|noexcept\b)*\{" % _ON_DEVICE)
_NEEDED_BY_HOST = re.compile(rb"\b(?:constexpr|consteval|auto|__host__|define)\b|\\\r?\n")
_BODY_PART = re.compile(rb"[{}]|^[ \t]*#[ \t]*(\w+)", re.MULTILINE)


def for_clang(source: bytes, is_for_host: bool) -> bytes:
    source = re.sub(rb"\r(?!\n)", b"\n", source)  # to clang, a CR alone ends a line too
    return rewritten(without_device_bodies(source) if is_for_host else source)


def _blank(text: bytes) -> bytes:
    return re.sub(rb"[^\n]", b" ", text)


def without_device_bodies(source: bytes) -> bytes:
    """For the host's pass. The vendor's compiler ignores errors in device functions there, and they often have some,
    because `__NPU_ARCH__` is not defined. A body that the host may need, or whose end is not certain, stays."""
    if not re.search(_ON_DEVICE, source) or re.search(rb"define\s+__aicore__", source):
        return source
    code = _NOT_CODE.sub(lambda found: _blank(found[0]), source)
    pieces, position = [], 0
    for found in _DEVICE_FUNCTION.finditer(code):
        begins = max(code.rfind(mark, 0, found.start()) for mark in (b";", b"{", b"}", b"\n\n")) + 1
        if found.start() < position or _NEEDED_BY_HOST.search(code, begins, found.end()):
            continue
        if (end := _end_of_body(code, found.end())) is not None:
            pieces += [source[position : found.end()], b"__builtin_trap();", _blank(source[found.end() : end])]
            position = end
    return b"".join([*pieces, source[position:]])


def _end_of_body(code: bytes, start: int) -> int | None:
    """Of the brace that closes the one before `start`, if each branch of each `#if` between them is balanced."""
    depth = 1
    branches: list[int] = []
    for found in _BODY_PART.finditer(code, start):
        directive = found[1]
        if directive is None:
            depth += 1 if found[0] == b"{" else -1
            if not depth:
                return None if branches else found.start()
        elif directive.startswith(b"if"):
            branches.append(depth)
        elif directive.startswith((b"el", b"endif")):
            if not branches or branches[-1] != depth:
                return None
            if directive == b"endif":
                branches.pop()
        elif directive in (b"define", b"undef", b"include"):
            return None
    return None


def rewritten(source: bytes) -> bytes:
    if not re.search(rb"<<<|l\"\s*\(|aicore\s*[],]|buf__|__c[abc]__", source):
        return source
    code = _NOT_CODE.sub(lambda found: _blank(found[0]), source)
    # `__ubuf__ float tile[64];` in a function: clang gives only a static variable an address space.
    edits = [(found.start(2), found.start(2), _storage(code, found)) for found in _LOCAL_ARRAY.finditer(code)]
    # `__ubuf__ const char* format = "..."`, as a vector function has it: to clang a string literal is not in UB.
    strings = (found for found in _UB_STRING.finditer(source) if code[found.start(1)] == source[found.start(1)])
    edits += [(*found.span(1), _blank(found[1])) for found in strings]
    # `[host, aicore]` says where a function runs, and here every function may run anywhere.
    edits += [(*found.span(1), _blank(found[1])) for found in _EXECUTION_SPACE.finditer(code)]
    # In assembly, `l` asks for a register of the scalar unit, which the host's clang calls `r`.
    for found in _ASSEMBLY.finditer(code):
        operands = _REGISTER_CONSTRAINT.finditer(source, found.end(), _closing(code, found.end()) or 0)
        edits += [(*each.span(1), b"r") for each in operands]
    # `kernel<<<blocks>>>(x)` becomes `kernel(x), jumar::launch(blocks)`. On the host, a call only keeps its arguments.
    for found in _LAUNCH.finditer(code):
        if (end := _closing(code, found.end())) is not None:
            settings = source[found.start(1) : found.end(1)]
            edits += [(found.start(), found.end(1) + 3, b""), (end, end, b", ::jumar::launch(%b)" % settings)]
    pieces, position = [], 0
    for start, stop, text in sorted(edits):
        pieces += [source[position:start], text]
        position = stop
    return b"".join([*pieces, source[position:]])


def _storage(code: bytes, declaration: re.Match[bytes]) -> bytes:
    """No constructor takes an object in an address space, so an array with no initialiser must not call one."""
    is_bare = re.compile(rb"[^;={]*;").match(code, declaration.end())
    storage = b"" if declaration[1] else b"static " + b"__attribute__((loader_uninitialized)) " * bool(is_bare)
    return storage + b"JUMAR_IN_UB " * (declaration[3] == b"__ubuf__")


def _closing(code: bytes, start: int) -> int | None:
    """Just past the parenthesis that closes the one before `start`."""
    depth = 1
    for found in re.compile(rb"[()]").finditer(code, start):
        depth += 1 if found[0] == b"(" else -1
        if not depth:
            return found.end()
    return None
