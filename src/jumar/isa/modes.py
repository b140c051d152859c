"""Modes that outlive a kernel. The card keeps them for whichever kernel runs next on that core."""

from __future__ import annotations

from jumar import ir
from jumar.ir import Value
from jumar.isa.machine import Machine


def warn_if_left_on(m: Machine, is_on: Value, site: Value, mode: str, hint: str) -> None:
    """For the `audit` of a register. `site` is the line that turned the mode on."""
    with ir.if_(is_on, unlikely=True):
        m.locate(site)
        message = f"{mode} is still on when the kernel ends, and would carry into the next one"
        m.report(True, "state", "warning", message, hint=hint)
