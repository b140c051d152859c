"""The cube's fractals as matrices."""

from __future__ import annotations

import numpy as np

from jumar.chips import BLOCK_BYTES, Chip
from jumar.ir import Memory
from jumar.isa.cube.fractals import ROWS

_LAYOUTS = ("nz", "zz", "zn")


class Fractals(np.ma.MaskedArray):
    """A tensor in L1, element after element as it lies there."""

    layout = "nz"
    width = 0
    """The elements in one row of a fractal, where that is not 32 bytes' worth."""

    def matrix(self, rows: int, columns: int, layout: str | None = None) -> np.ma.MaskedArray:
        """The matrix that it holds. `layout` is "nz", "zz" or "zn", and by default its memory's usual one."""
        layout = layout or self.layout
        if layout not in _LAYOUTS:
            raise ValueError(f"a layout is one of {', '.join(_LAYOUTS)}, not {layout!r}")
        if layout == "zn":
            return self.matrix(columns, rows, "nz").T
        width = self.width or BLOCK_BYTES // self.itemsize
        down, across = -(-rows // ROWS), -(-columns // width)
        if (needed := down * across * ROWS * width) > self.size or min(rows, columns) < 1:
            raise ValueError(f"a {rows} x {columns} matrix takes {needed} elements, and this tensor has {self.size}")
        flat = self.ravel()[:needed].view(np.ma.MaskedArray)
        whole: np.ma.MaskedArray
        if layout == "nz":
            whole = flat.reshape(across, down * ROWS, width).transpose(1, 0, 2)
        else:
            whole = flat.reshape(down, across, ROWS, width).transpose(0, 2, 1, 3)
        return whole.reshape(down * ROWS, across * width)[:rows, :columns]


class _LeftFractals(Fractals):
    layout = "zz"


class _RightFractals(Fractals):
    layout = "zn"


class _ResultFractals(Fractals):
    width = ROWS


def array_class(chip: Chip, memory: Memory) -> type[np.ma.MaskedArray]:
    classes = {
        Memory.L1: Fractals,
        Memory.L0A: Fractals if chip.is_950 else _LeftFractals,
        Memory.L0B: _RightFractals,
        Memory.L0C: _ResultFractals,
    }
    return classes.get(memory, np.ma.MaskedArray)
