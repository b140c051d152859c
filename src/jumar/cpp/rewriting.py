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
_LOCAL_ARRAY = re.compile(
    rb"(?:[;{}]|^\s*#.*[^\\\r\n]\r?$)[\s\\]*((?:(?:alignas|__align__)\([^()]*\)\s*)?(?:%b)\s+[\w:<>, ]+\s\w+\s*\[)"
    % "|".join(QUALIFIERS).encode(),
    re.MULTILINE,
)


def rewritten(source: bytes) -> bytes:
    if not re.search(rb"<<<|aicore\s*[],]|buf__|__c[abc]__", source):
        return source
    code = _NOT_CODE.sub(lambda found: re.sub(rb"[^\n]", b" ", found[0]), source)
    # `__ubuf__ float tile[64];` in a function: clang gives only a static variable an address space.
    edits = [(found.start(1), found.start(1), b"static ") for found in _LOCAL_ARRAY.finditer(code)]
    # `[host, aicore]` says where a function runs, and here every function may run anywhere.
    edits += [(*found.span(1), re.sub(rb"[^\n]", b" ", found[1])) for found in _EXECUTION_SPACE.finditer(code)]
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


def _closing(code: bytes, start: int) -> int | None:
    """Just past the parenthesis that closes the one before `start`."""
    depth = 1
    for found in re.compile(rb"[()]").finditer(code, start):
        depth += 1 if found[0] == b"(" else -1
        if not depth:
            return found.end()
    return None
