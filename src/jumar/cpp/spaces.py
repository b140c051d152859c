"""The address space that clang is given for each local memory. Code overloads on them, so they must be real."""

from jumar.ir import Memory
from jumar.isa.builtins.operands import QUALIFIERS as QUALIFIERS

_FIRST = 11
"""Some targets give lower numbers a meaning of their own."""
MEMORY_OF_SPACE = dict(enumerate(QUALIFIERS.values(), _FIRST))
SPACE_OF = {memory: space for space, memory in MEMORY_OF_SPACE.items()}
PORT_SPACE = _FIRST + len(QUALIFIERS)
"""Of the pointers through which the 950's registers cross to a call. It is no memory."""

TAG_SHIFT = 40


def tag_of(memory: Memory) -> int:
    """What a plain pointer adds to an address in this memory."""
    return (1 << 22 | memory) << TAG_SHIFT
