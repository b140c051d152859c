"""Printing from a kernel."""

from __future__ import annotations

import re
from typing import Any

from asc.language.core.dispatch import call
from asc.language.core.ir_value import RuntimeInt, unwrap
from asc.language.core.tensor import BaseTensor
from jumar.isa.scalar import printing

__all__ = ["dump_acc_chk_point", "dump_tensor", "metrics_prof_start", "metrics_prof_stop", "print_time_stamp", "printf"]

_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}


def dump_tensor(tensor: BaseTensor, desc: RuntimeInt, dump_size: RuntimeInt, shape_info: Any = None) -> None:
    """Drain the pipes and print the first `dump_size` elements, under the number `desc`.

    With `shape_info` they are cut to that shape, or filled out to it with dashes.
    """
    call(printing.DUMP_TENSOR, tensor, desc, dump_size, shape_info)


def dump_acc_chk_point(tensor: BaseTensor, index: RuntimeInt, count_off: RuntimeInt, dump_size: RuntimeInt) -> None:
    """As `dump_tensor`, from element `count_off`."""
    call(printing.DUMP_CHECKPOINT, tensor, index, count_off, dump_size)


def print_time_stamp(desc_id: RuntimeInt) -> None:
    """Print the core's counter under a number."""
    call(printing.PRINT_TIME_STAMP, desc_id)


def metrics_prof_start() -> None:
    """Start the span that the vendor's profiler measures."""
    call(printing.PROFILE_START)


def metrics_prof_stop() -> None:
    """End the span that the vendor's profiler measures."""
    call(printing.PROFILE_STOP)


def _unescaped(text: Any) -> Any:
    if not isinstance(text, str):
        return text
    return re.sub(r"""\\([nrt"'\\])""", lambda match: _ESCAPES.get(match[1], match[1]), text)


def printf(desc: str, *params: Any) -> None:
    r"""Print as C does. Each core's output is shown when the launch ends.

    pyasc pastes its strings into C, so its scripts end a line with "\\n". That works here, and so does "\n".
    """
    desc, *values = map(_unescaped, unwrap((desc, *params)))
    call(printing.PRINTF, *printing.with_strings(desc, values))
