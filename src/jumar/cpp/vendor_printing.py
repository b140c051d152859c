"""Rewrites the toolkit's headers so that the simulator shows their printing and dumps. Every line keeps its number.

On a card these write into a ring buffer, which the vendor's runtime reads. Jumar stands in for that runtime, so
the functions that fill the buffer lose their names to those of `jumar/toolkit/printing.h`.
"""

from __future__ import annotations

import re

_REPLACED = (
    b"printf_impl_common", b"simt_printf_impl", b"__assert_fail", b"__assert_fail_msg", b"asc_dump_local_impl",
    b"asc_time_stamp_impl", b"AscVFDebugInitUb", b"AscVFDebugTransferUb",
)  # fmt: skip


def for_clang(source: bytes, is_for_host: bool) -> bytes:
    # clang cannot tell by where it is called whether `printf` is the host's or the device's.
    names = b"|".join((*_REPLACED, *[b"printf"] * is_for_host))
    source = re.sub(rb"\b(void|bool) (%b)\(" % names, rb"\1 jumar_unused_\2(", source)
    if b"__asc_aicore::asc_dump_" in source:  # these only ask whether there is a buffer
        source = source.replace(b"g_sysPrintFifoSpace", b"::jumar::print_buffer()")
    return source
