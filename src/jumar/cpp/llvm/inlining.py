"""Inlines everything into a module's kernels, and turns their variables into values.

It runs as a program of its own, `python -m jumar.cpp.llvm.inlining IN OUT`, because a fatal error in LLVM ends the
process. No pass here folds away a read of an uninitialised variable: the sanitizer must see the user's mistake.
"""

from __future__ import annotations

import re
import sys
from collections import Counter
from collections.abc import Collection
from graphlib import CycleError, TopologicalSorter
from itertools import count
from pathlib import Path

from jumar.cpp.llvm.annotations import (
    BOUND,
    ENTER,
    LEAVE,
    NAME,
    SIMD,
    SIMT,
    UNDEFINED,
    annotations_in,
    launch_bound,
    with_annotations,
)
from jumar.cpp.llvm.function_pointers import with_direct_calls

MAX_INSTRUCTIONS = 20_000_000
"""Of one kernel, with every call replaced by its callee and nothing folded yet."""
TOO_LARGE = 3
"""The exit status for a kernel past that limit."""

_UNWANTED = re.compile(r"^(?:@llvm\.(?:global[._]\w+|used|compiler\.used) = | +#dbg_).*\n", re.MULTILINE)
_AUTO_INITIALISED = re.compile(r"^  (store |call void @llvm\.mem).*, !annotation !\d+.*$", re.MULTILINE)
_FUNCTION = re.compile(rf"^define [^@]*(@{NAME})(\(.+\n(?:.*\n)*?)\}}$", re.MULTILINE)
_CALL = re.compile(rf"^  [^@\n]*\bcall [^@\n]*(@{NAME})\(.*(, !dbg !\d+).*", re.MULTILINE)
_CALLEE = re.compile(rf"(@{NAME})\(")


def _without_patterns(text: str) -> str:
    """clang has filled each uninitialised variable with a pattern. Have it read from `UNDEFINED` instead."""
    numbers = count()

    def replace(found: re.Match[str]) -> str:
        if found[1] != "store ":
            target, size = re.search(r"\((ptr[^,]*), .*, (i64 [^,]*), i1 ", found[0]).groups()  # type: ignore[union-attr]
            return f"  call void @llvm.memcpy.p0.p0.i64({target}, ptr {UNDEFINED}, {size}, i1 false)"
        stored = re.match(
            r"  store (?:volatile )?(ptr addrspace\(\d+\)|<[^>]*>|\w+) .*, (ptr [^,]*, align \d+)", found[0]
        )
        if stored is None:
            return found[0]
        value = f"%undefined.{next(numbers)}"
        return f"  {value} = load {stored[1]}, ptr {UNDEFINED}\n  store {stored[1]} {value}, {stored[2]}"

    text = _AUTO_INITIALISED.sub(replace, text)
    if "declare void @llvm.memcpy.p0.p0.i64" not in text:
        text += "\ndeclare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)"
    return f"{text}\n{UNDEFINED} = external global [{1 << 30} x i8], align 64\n"


def _with_marked_calls(text: str) -> str:
    """Put each call of a SIMD function between `ENTER` and `LEAVE`, and `BOUND` before each of a SIMT function."""
    if not re.search(rf'c"jumar\.({SIMD}|{SIMT})', text):
        return text
    simd = annotations_in(text, SIMD)
    bounds = {name: launch_bound(words) for name, words in annotations_in(text, SIMT).items()}

    def marked(call: re.Match[str]) -> str:
        line, callee, place = call[0], call[1], call[2]
        if callee in simd:
            return f"  call void (i32, ...) {ENTER}(i32 0){place}\n{line}\n  call void {LEAVE}(){place}"
        return f"  call void {BOUND}(i32 {bounds[callee]}){place}\n{line}" if callee in bounds else line

    marks = {ENTER: "i32, ...", LEAVE: "", BOUND: "i32"}
    missing = [name for name in marks if not re.search(rf"^declare .*{name}\(", text, re.MULTILINE)]
    return _CALL.sub(marked, text) + "".join(f"\ndeclare void {name}({marks[name]}) convergent" for name in missing)


def _largest_size(text: str, kernels: list[str]) -> int:
    """Counting lines. A recursive call is never inlined, so it counts as one."""
    bodies = dict(_FUNCTION.findall(text))
    callees: dict[str, Counter[str]] = {}
    waiting = list(kernels)
    while waiting:
        if (name := waiting.pop()) not in callees:
            callees[name] = Counter(callee for callee in _CALLEE.findall(bodies[name]) if callee in bodies)
            waiting += callees[name]
    while True:
        try:
            order = list(TopologicalSorter(callees).static_order())
            break
        except CycleError as error:
            del callees[error.args[1][1]][error.args[1][0]]
    sizes: dict[str, int] = {}
    for name in order:
        sizes[name] = bodies[name].count("\n") + sum(sizes[callee] * calls for callee, calls in callees[name].items())
    return max((sizes[name] for name in kernels), default=0)


def inlined(text: str, kernels: list[str], rounds: int = 3, drops_unused: bool = True) -> str:
    import llvmlite.binding as llvm

    text = re.sub(r"^attributes .*", lambda found: re.sub(r" (noinline|optnone)\b", "", found[0]), text, flags=re.M)
    module = llvm.parse_assembly(text)
    kept = {name[1:].strip('"') for name in kernels}
    for value in (*module.functions, *module.global_variables):
        if not value.is_declaration and value.name not in kept:
            value.linkage = "internal"
    for function in module.functions:
        if function.name in kept:
            function.linkage = "external"
        if not function.is_declaration:
            function.add_function_attribute("alwaysinline")
    llvm.initialize_native_target()
    machine = llvm.Target.from_default_triple().create_target_machine()
    passes = llvm.create_new_module_pass_manager()
    passes.add_global_dead_code_eliminate_pass()
    # A call through a pointer becomes a direct one only after a round.
    for _ in range(rounds):
        passes.add_sroa_pass()
        passes.add_sccp_pass()
        passes.add_simplify_cfg_pass()
        if drops_unused:
            passes.add_dead_code_elimination_pass()
        passes.add_always_inliner_pass()
        passes.add_global_dead_code_eliminate_pass()
    passes.run(module, llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options(0)))
    return str(module)


def _for_debugger(text: str, kernels: list[str], files: Collection[str]) -> str:
    from jumar.cpp.llvm import variables

    text = _without_patterns(_UNWANTED.sub("", variables.with_lines(text, files)))
    text = variables.with_objects(inlined(text, kernels, rounds=1, drops_unused=False), kernels)
    return inlined(text, kernels, drops_unused=False)


def main(source: str, target: str, *debugged: str) -> int:
    """`debugged` are the files whose lines and variables are to be kept."""
    text = Path(source).read_text(encoding="utf-8")
    annotations = annotations_in(text)
    if _largest_size(text, list(annotations)) > MAX_INSTRUCTIONS:
        return TOO_LARGE
    text = _with_marked_calls(text)
    if debugged:
        text = _for_debugger(text, list(annotations), set(debugged))
    else:
        text = inlined(_without_patterns(_UNWANTED.sub("", text)), list(annotations))
    if (direct := with_direct_calls(text)) != text:
        if _largest_size(direct, list(annotations)) > MAX_INSTRUCTIONS:
            return TOO_LARGE
        text = inlined(direct, list(annotations), drops_unused=not debugged)
    if debugged:
        from jumar.cpp.llvm.variables import with_pieces

        text = with_pieces(text)
    Path(target).write_text(with_annotations(text, annotations), encoding="utf-8")
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
