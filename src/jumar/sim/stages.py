"""Two switches for those who work on Jumar itself.

JUMAR_VERIFY=1 runs the verifier after every stage, and compiles the assertions of native routines.
JUMAR_DUMP=FOLDER writes each stage of each kernel, and of each library of native routines, there.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from weakref import WeakSet

from jumar import ir
from jumar.ir import Function, Kernel, nodes
from jumar.ir.printer import text_of
from jumar.ir.verifier import verify

_verified: WeakSet[Function] = WeakSet()
_numbers = count()


def is_verifying() -> bool:
    return os.environ.get("JUMAR_VERIFY") == "1"


def is_dumping() -> bool:
    return bool(os.environ.get("JUMAR_DUMP"))


def dump(name: str, stage: str, text: str) -> None:
    """The files are numbered in the order of their making."""
    folder = Path(os.environ["JUMAR_DUMP"])
    folder.mkdir(parents=True, exist_ok=True)
    stem = re.sub(r"\W", "_", name)[:80]
    (folder / f"{os.getpid()}-{next(_numbers):03}-{stem}.{stage}").write_text(text + "\n", encoding="utf-8")


def finished(stage: str, *roots: Function | Kernel, name: str = "") -> None:
    """A stage has made these, and the functions that they reach."""
    if is_dumping():
        dump(name or roots[0].name, f"{stage}.ir", "\n\n".join(map(text_of, _reached(roots, set()))))
    if is_verifying() and isinstance(roots[0], Function):
        for function in _reached(roots, _verified):
            verify(function)


def _reached(
    roots: tuple[Function | Kernel, ...], seen: set[Function] | WeakSet[Function]
) -> Iterator[Function | Kernel]:
    waiting = list(reversed(roots))
    while waiting:
        yield (function := waiting.pop())
        for node in ir.walk(function.body):
            addressed = (arg.target for arg in getattr(node, "args", ()) if isinstance(arg, ir.Symbol))
            for target in (node.target if isinstance(node, nodes.Invoke) else None, *addressed):
                if isinstance(target, Function) and target not in seen:
                    seen.add(target)
                    waiting.append(target)
