"""Stops kernels and shows their variables. `docs/debugging.md` is the manual."""

from jumar.debugger.capturing import capture

__all__ = ["capture"]
