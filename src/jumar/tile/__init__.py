"""Runs TileLang's Ascend kernels on the simulator. Importing this package does not import TileLang."""

from __future__ import annotations

import importlib
from importlib import metadata

TILELANG_VERSION = "0.1.16"


def require_tilelang() -> None:
    """Raise an `ImportError` that says what to install, unless the TileLang that we plug into is there."""
    try:
        installed = metadata.version("tilelang").partition("+")[0]
    except metadata.PackageNotFoundError:
        raise ImportError("TileLang is not installed; run: pip install 'jumar[tile]'") from None
    if installed != TILELANG_VERSION:
        raise ImportError(
            f"Jumar runs TileLang {TILELANG_VERSION}, but {installed} is installed; run: pip install 'jumar[tile]'"
        )


def activate() -> None:
    """Make TileLang's Ascend target compile for the simulator."""
    require_tilelang()
    importlib.import_module("jumar.tile.seam").install()
