"""The few lines of inline assembly that the vendor's library holds."""

from __future__ import annotations

import re

from jumar.ir import Value
from jumar.isa.builtins.scalar import CYCLE, PROGRAM_COUNTER
from jumar.isa.records import NotSimulated

_READS = {"mov $0, sys_cnt": CYCLE, "mov $0, pc": PROGRAM_COUNTER}
_NO_EFFECT = re.compile(r"(nop( .*|_bar\.\w+)?|mov cond, \$0)?")
"""They wait, keep the compiler from moving code, or leave a mark for the vendor's profiler."""


def result_of(text: str) -> Value | None:
    line = " ".join(text.lower().split())
    if line in _READS:
        return _READS[line]()
    if not _NO_EFFECT.fullmatch(line):
        raise NotSimulated(f"the inline assembly {text!r} is not simulated")
    return None
