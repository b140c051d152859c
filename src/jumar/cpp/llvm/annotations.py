"""How a module says which of its functions are kernels. `__global__` and the core types are annotations."""

from __future__ import annotations

import json
import re

NAME = r'(?:[-\w.$]+|"[^"]*")'
"""Of a value, after its `%` or `@`."""
UNDEFINED = "@jumar.undefined"
"""Every uninitialised variable starts as a copy of this."""
KERNEL = "global"
INSTANCE = "jumar_instance"
"""A variable that points to a kernel template's instance, to have it compiled. That kernel gets this annotation."""
SIMD, SIMT = "simd", "simt"
ENTER, LEAVE = "@jumar_enter", "@jumar_leave"
"""A vector function's code lies between a call of each."""
BOUND = "@jumar_bound"
"""It is called before a SIMT function, with the most threads that this may have."""
UB_SECTION = "jumar.ub"
"""Of a pure SIMT kernel's arrays in UB."""
_USUAL_BOUND = 1024

Annotations = dict[str, list[str]]
"""Those of each kernel, by its name in the module."""

_PREFIX = "jumar."


def annotations_in(text: str, kind: str = KERNEL) -> Annotations:
    """Of the functions of one kind, in a module as clang wrote it."""
    table = re.search(r"^@llvm\.global\.annotations = .*", text, re.MULTILINE)
    strings = dict(re.findall(rf'^(@{NAME}) = .* c"{_PREFIX}([^"]*)\\00", section "llvm.metadata"', text, re.MULTILINE))
    found: Annotations = {}
    numbers = dict(re.findall(r"^(@\.args[.\d]*) = .* \{ i32 (-?\d+) \}", text, re.MULTILINE))
    entries = re.findall(rf"\{{ ptr (@{NAME}), ptr (@{NAME}), [^{{}}]* ptr (\S+) \}}", table[0] if table else "")
    for function, string, argument in entries:
        if string in strings:
            found.setdefault(function, []).append(strings[string].replace(" ", "") + numbers.get(argument, ""))
    if instance := re.search(rf"^@{INSTANCE} = .* ptr (@{NAME})", text, re.MULTILINE):
        found.get(instance[1], []).append(INSTANCE)
    defined = set(re.findall(rf"^define [^@]*(@{NAME})\(", text, re.MULTILINE))
    return {name: words for name, words in found.items() if kind in words and name in defined}


def launch_bound(words: list[str]) -> int:
    """The most threads that a function with these annotations may have."""
    return next((int(word.removeprefix("bound=")) for word in words if word.startswith("bound=")), _USUAL_BOUND)


def with_annotations(text: str, annotations: Annotations) -> str:
    return f"; {json.dumps(annotations)}\n{text}"


def annotations_of(inlined: str) -> Annotations:
    return json.loads(inlined[2 : inlined.index("\n")])
