"""Rewrites the toolkit's headers for the 950's threads. Every line keeps its number.

The vendor's compiler overloads a function on where it runs, and clang does not. `jumar/toolkit/threads.h` defines the
macros that are put in here.
"""

from __future__ import annotations

import re

_FOR_THREADS = rb"__SIMT_DEVICE_FUNCTIONS_DECL__"
_BUILT_IN = re.compile(rb"^static (?:%b|__callee__) [\w *]+\([^;{}]*\);" % _FOR_THREADS, re.MULTILINE)
_COMPILER_HEADER = re.compile(rb'^#include "__clang_cce_simt_\w+\.h"', re.MULTILINE)
_FUNCTION = re.compile(rb"^%b(?= inline )" % _FOR_THREADS, re.MULTILINE)
_C_FUNCTION = re.compile(rb"%b inline float sqrtf\(" % _FOR_THREADS)
_IMPLICIT_NAMESPACE = re.compile(
    rb"^namespace __asc_simt_vf \{(?=[^}]*\basc_(?:atomic|dcci)_)(.*?^\} *// *namespace)", re.MULTILINE | re.DOTALL
)


def for_clang(source: bytes, is_for_host: bool) -> bytes:
    if _FOR_THREADS not in source:
        return source
    # Our prelude has what the compiler's headers have, and defines what is only declared here.
    source = _COMPILER_HEADER.sub(b"", source)
    source = _BUILT_IN.sub(lambda found: b"\n" * found[0].count(b"\n"), source)
    if _C_FUNCTION.search(source):
        # To clang a pointer to global memory is a plain one, so the overloads for it would be defined twice.
        source = source.replace(b"__gm__", b"JUMAR_NO_MEMORY")
        source = _FUNCTION.sub(b"JUMAR_LAST_CHOICE" if is_for_host else b"JUMAR_FIRST_CHOICE", source)
    return _IMPLICIT_NAMESPACE.sub(_opened, source)


def _opened(namespace: re.Match[bytes]) -> bytes:
    """Threads see this namespace without naming it. The scalar unit has the same calls under the same names."""
    return b"namespace __asc_simt_vf::inline jumar_everywhere {" + _FUNCTION.sub(b"JUMAR_FIRST_CHOICE", namespace[1])
