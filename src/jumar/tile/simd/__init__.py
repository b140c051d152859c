"""Binds TileLang's `tl.simd.*` calls to the built-ins of `jumar.isa.simd`."""

from jumar.tile.simd.bindings import BINDINGS, ROUTINES
from jumar.tile.simd.calls import PREFIX, handlers

OPERATIONS = handlers({PREFIX + name: binding for name, binding in BINDINGS.items()} | ROUTINES)
