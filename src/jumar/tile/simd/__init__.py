"""Binds TileLang's `tl.simd.*` calls to the register instructions of `jumar.isa.simd`."""

from jumar.tile.simd import compute, memory, rearrange
from jumar.tile.simd.calls import PREFIX, handlers

_INSTRUCTIONS = compute.BINDINGS | memory.BINDINGS | rearrange.BINDINGS

OPERATIONS = handlers({PREFIX + name: binding for name, binding in _INSTRUCTIONS.items()} | memory.ROUTINES)
