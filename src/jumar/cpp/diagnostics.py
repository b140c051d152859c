"""clang's errors, with a word of ours where the fault is not the user's."""

from __future__ import annotations

import re


def explained(errors: str, has_host_code: bool) -> str:
    if has_host_code and re.search(r"'(cstdint|cstddef|type_traits|stdint\.h|stdio\.h)' file not found", errors):
        return "host code needs the system's C++ library and its headers; install g++, as with `apt install g++`"
    return errors.rstrip()
