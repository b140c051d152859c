"""Turns a call through a pointer into a choice among the functions whose address is taken, so that it can be inlined.

Each such function gets a small number as its address. Those in a table of virtual functions are left alone.
"""

from __future__ import annotations

import re
from collections import defaultdict

from jumar.cpp.llvm.annotations import NAME

_TYPE = r"ptr addrspace\(\d+\)|<[^>]*>|\[[^]]*\]|\{[^}]*\}|\w+"
_DEFINITION = re.compile(rf"^define .*?({_TYPE}) (@{NAME})\((.*)\)[^()\n]*\{{$", re.MULTILINE)
_INDIRECT_CALL = re.compile(rf"^(.*\bcall .*?)({_TYPE}) (%{NAME})\((.*)\)([^()\n]*)$", re.MULTILINE)
_VIRTUAL_TABLE_OR_ADDRESS = re.compile(rf"^@_ZTV.*|\bptr ((?:\w+ )*)(@{NAME})(?!\()(?=[\s,)\]}}])", re.MULTILINE)

Prototype = tuple[str, ...]
"""The result's type, and then each parameter's."""


def _prototype(result: str, parameters: str) -> Prototype:
    parameters = re.sub(r"<[^>]*>|\{[^}]*\}|\(.*?\)", lambda found: found[0].replace(",", "\0"), parameters)
    types = (re.match(_TYPE, each.strip()) for each in parameters.split(","))
    return result, *(found[0].replace("\0", ",") for found in types if found)


def _chooser(name: str, prototype: Prototype, numbers: dict[str, int]) -> str:
    result, *types = prototype
    arguments = [f"{type_} %argument{index}" for index, type_ in enumerate(types)]
    cases = " ".join(f"i64 {number}, label %case{number}" for number in numbers.values())
    lines = [f"define internal {result} {name}({', '.join(['ptr %callee', *arguments])}) alwaysinline {{"]
    lines += ("%number = ptrtoint ptr %callee to i64", f"switch i64 %number, label %none [{cases}]")
    for function, number in numbers.items():
        call = f"call {result} {function}({', '.join(arguments)})"
        steps = (call, "ret void") if result == "void" else (f"%got{number} = {call}", f"ret {result} %got{number}")
        lines += (f"case{number}:", *steps)
    return "\n".join([*lines, "none:", "call void @llvm.trap()", "unreachable", "}\n"])


def with_direct_calls(text: str) -> str:
    """The text stays as it is if it has no such call that could be served."""
    if not re.search(rf"\bcall [^@\n]* %{NAME}\(", text):
        return text
    prototypes = {name: _prototype(result, parameters) for result, name, parameters in _DEFINITION.findall(text)}
    taken = dict.fromkeys(name for _, name in _VIRTUAL_TABLE_OR_ADDRESS.findall(text) if name in prototypes)
    numbers = {name: number for number, name in enumerate(taken, 1)}
    candidates: defaultdict[Prototype, dict[str, int]] = defaultdict(dict)
    for name, number in numbers.items():
        candidates[prototypes[name]][name] = number
    if "\n@_ZTV" not in text:  # Then no call is virtual, and one with no candidate is of a callback that is never set.
        for _, result, _, arguments, _ in _INDIRECT_CALL.findall(text):
            candidates.setdefault(_prototype(result, arguments), {})
    choosers = {prototype: f"@jumar.choose.{index}" for index, prototype in enumerate(candidates)}

    def direct(call: re.Match[str]) -> str:
        before, result, pointer, arguments, after = call.groups()
        if (chooser := choosers.get(_prototype(result, arguments))) is None:
            return call[0]
        return f"{before}{result} {chooser}(ptr {pointer}{arguments and ', '}{arguments}){after}"

    def numbered(address: re.Match[str]) -> str:
        return f"ptr {address[1]}inttoptr (i64 {numbers[address[2]]} to ptr)" if address[2] in numbers else address[0]

    text = _VIRTUAL_TABLE_OR_ADDRESS.sub(numbered, _INDIRECT_CALL.sub(direct, text))
    if choosers and "declare void @llvm.trap()" not in text:
        text += "declare void @llvm.trap()\n"
    return text + "".join(_chooser(choosers[each], each, candidates[each]) for each in choosers)
