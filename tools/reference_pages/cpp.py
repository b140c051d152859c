"""C++ declarations, as the headers have them, without their bodies and namespaces."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from jumar.cpp import headers
from jumar.cpp.headers import registers
from jumar.cpp.headers.declarations import Declaration
from jumar.cpp.headers.generate import generate
from jumar.cpp.overloads import Overload, overloads_of
from jumar.isa.records import Api, Context
from jumar.isa.signatures import Signature


def of_record(record: Api) -> Iterator[str]:
    """Overloads that only leave a parameter out are shown as one, with that parameter in brackets."""
    overloads = overloads_of(record)
    if not overloads or overloads[0].signature is not record.signature:
        yield from _untyped(record)
        return
    most = max(len(overload.crossings) for overload in overloads)
    optional = {name for overload in overloads for name in overloads[0].crossings if name not in overload.crossings}
    for overload in overloads:
        if len(overload.crossings) == most:
            yield _tidied(_heading(overload), optional)


def _heading(overload: Overload) -> str:
    is_simd = overload.api.runs_in is Context.SIMD
    text = registers.function(overload, 0) if is_simd else Declaration(overload, 0).text()
    return text.partition("\n{")[0].replace("jumar_construct_", "")


def _untyped(record: Api) -> Iterator[str]:
    """Of a call that the headers declare by hand."""
    if found := function(record.cpp_name):
        yield from found
    elif record.cpp_name:
        signature = record.signature if isinstance(record.signature, Signature) else Signature(record.cpp_name)
        parameters = (getattr(each, "name", each) for each in signature.parameters_among(record.operands))
        yield f"{record.cpp_name}({', '.join(each for each in parameters if isinstance(each, str))});"


def _tidied(heading: str, optional: set[str] | None = None) -> str:
    text = " ".join(heading.replace("AscendC::", "").replace("jumar::", "").split())
    text = re.sub(r"\b(inline|__aicore__) ", "", text).replace("( ", "(")
    text = re.sub(r"static_cast<[^()]*>\(([^()]*)\)", r"\1", text)
    text = re.sub(r"usual<([\w<>]+)>(?=[,>])", "{}", text)
    for name in optional or ():
        text = re.sub(rf"(?:(?<=\()|(?<=, ))([^,()]*\b{name}_)(?=[,)])", r"[\1]", text)
    # The generator's names for parameters, such as `dst_` and `T_dst`, become `dst` and `T`.
    letters = dict(zip(dict.fromkeys(re.findall(r"\bT_\w+", text)), "TUVWXYZAB", strict=False))
    if re.search(r"\bT\b", text):
        letters = dict(zip(letters, "UVWXYZAB", strict=False))
    text = re.sub(r"\bT_\w+", lambda match: letters[match[0]], text)
    return re.sub(r"(?<=[A-Za-z0-9])_\b", "", text) + ";"


@cache
def _headers() -> str:
    written = sorted((Path(headers.__file__).parent / "include").rglob("*.h"))
    text = "\n".join([*generate().values(), *(path.read_text("utf-8") for path in written)])
    return re.sub(r"//.*|^#.*|JUMAR_(MORE|SHORT_FORMS)_OF_\w+", "", text, flags=re.M)


def _key(name: str) -> str:
    return name.replace("_", "").lower()


@cache
def _functions() -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    pattern = r"^((?:template <.*>\s)?(?:__aicore__ )?(?:inline|constexpr) [^(){};=]*?(\w+)\([^;]*?\))\s*\{"
    for heading, name in re.findall(pattern, _headers(), re.M):
        found.setdefault(_key(name), []).append(_tidied(heading))
    return found


def function(name: str) -> list[str]:
    """The free functions with this name, in either language's spelling."""
    return _functions().get(_key(name), [])


@cache
def _struct_starts() -> dict[str, re.Match[str]]:
    pattern = r"(template <[^{};]*>\s*)?\b(?:struct|class) (?:alignas\(\d+\) )?(\w+)(?: : [^{};]*)? \{"
    return {_key(match[2]): match for match in reversed(list(re.finditer(pattern, _headers())))}


def struct(name: str, with_members: bool) -> list[str]:
    start = _struct_starts().get(_key(name))
    if start is None:
        return []
    heading = _tidied(start[0].removesuffix(" {"))[:-1]
    members = " ".join(_data_members(start.end())) if with_members else ""
    return [f"{heading} {{ {members} }};" if members else f"{heading};"]


def _data_members(position: int) -> Iterator[str]:
    statement, depth = "", 0
    for character in _headers()[position:]:
        depth += (character == "{") - (character == "}")
        if depth < 0:
            return
        statement += character
        is_function = "(" in statement.partition(" = ")[0]
        if depth == 0 and (character == ";" or (character == "}" and is_function)):
            if not is_function and not re.search(r"jumar_|\b(using|static)\b|^\s*[,;]", statement):
                yield _tidied(statement[:-1])
            statement = ""
