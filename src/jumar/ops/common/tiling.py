"""Cuts a matrix into tiles that fit UB, and deals them out to persistent cores."""

from dataclasses import dataclass
from typing import Any

import tilelang.ascend.language as T

Expr = Any
"""One of TileLang's expressions, or a Python number."""
Buffer = Any

LANES = 64
"""The float32 lanes of a register."""
UB_BUDGET = 240 << 10
SIMT_SHARE = 32 << 10
"""A kernel with a `T.SimtVF` loses this much of UB to the threads' cache."""

_WIDEST_TILE = 4096
_BURST_COLUMNS = 256
_MOST_ROWS = 256


def round_up(value: int, multiple: int) -> int:
    return -(-value // multiple) * multiple


def size_of(*dtypes: str | None) -> int:
    """The bytes of one element of each."""
    return sum(T.dtype(dtype).bits // 8 for dtype in dtypes if dtype)


def tile_columns(width: int, multiple: int = LANES) -> int:
    """For an operator that needs no whole rows: the width of nearly equal strips."""
    strips = -(-width // _WIDEST_TILE)
    return round_up(-(-width // strips), multiple if strips == 1 else _BURST_COLUMNS)


@dataclass(frozen=True)
class Tiling:
    cores: int
    width: int
    """Of the matrix. The rest describes a tile in UB."""
    rows: int
    columns: int
    versions: int

    @property
    def shape(self) -> tuple[int, int]:
        return self.rows, self.columns

    @property
    def strips(self) -> int:
        return -(-self.width // self.columns)

    @property
    def registers(self) -> int:
        """How many a whole row of the matrix takes."""
        return -(-self.width // LANES)

    @property
    def is_ragged(self) -> bool:
        """Whether a row ends inside a register."""
        return self.width % LANES != 0


def fit(
    cores: int,
    width: int,
    columns: int,
    *,
    streamed: float,
    staged: float = 0,
    resident: int = 0,
    per_row: int = 0,
    simt: bool = False,
    argument: str = "x",
) -> Tiling:
    """Take three buffer versions if they leave tiles of several rows, else two, else one; then as many rows as fit.

    The sizes are bytes per column. `streamed` ones are needed for each row of each version, `staged` ones for each
    row, and `resident` ones once. Each row of each version needs `per_row` more bytes, whatever its width.
    """
    budget = UB_BUDGET - simt * SIMT_SHARE
    for versions, least in ((3, 2), (2, 1), (1, 1)):
        rows = int((budget - resident * columns) // ((versions * streamed + staged) * columns + versions * per_row))
        if rows >= least:
            return Tiling(cores, width, min(rows, _MOST_ROWS), columns, versions)
    widest = int(max(budget - per_row, 0) // (streamed + staged + resident)) // (2 * LANES) * 2 * LANES
    raise ValueError(
        f"{argument} has rows of {width} elements, which do not fit the {budget >> 10} KB of UB; "
        f"with these dtypes and options a row may have up to {widest}"
    )


def alloc_tile(shape: tuple[int, ...], dtype: str, versions: int = 1) -> Buffer:
    """A UB buffer. With several versions, the next tile arrives or the last one leaves while this one is in use."""
    buffer = T.alloc_shared(shape, dtype)
    T.annotate_buffer_versions({buffer: versions})
    return buffer


@dataclass(frozen=True)
class Tile:
    """Where a tile lies in the matrix. Those at the edges are smaller than their buffers."""

    top: Expr
    rows: Expr
    left: Expr
    columns: Expr

    @property
    def registers(self) -> Expr:
        """How many a row takes."""
        return (self.columns + LANES - 1) // LANES


class Walk:
    """Core c takes tiles c, c + cores, and so on. A small matrix gets low tiles, so that more cores have one."""

    def __init__(self, tiling: Tiling, rows: Expr, height: Expr = None) -> None:
        self.tiling, self.rows = tiling, rows
        even_share = T.ceildiv(rows * tiling.strips, tiling.cores) if height is None else height
        self.height = T.max(T.min(even_share, tiling.rows), 1)
        self._tiles = T.truncdiv(rows + self.height - 1, self.height) * tiling.strips
        self.cores = T.min(self._tiles, tiling.cores)

    def turns(self, core: Expr) -> Any:
        return T.Pipelined(T.ceildiv(self._tiles - core, self.tiling.cores), num_stages=self.tiling.versions)

    def tile(self, core: Expr, turn: Expr) -> Tile:
        return _tile_at(self, turn * self.tiling.cores + core)


@T.macro
def _tile_at(walk: Walk, index: Expr) -> Tile:
    """Variables keep this on the scalar unit. TileLang would repeat plain expressions in every register loop."""
    tiling = walk.tiling
    top, height, left, columns = T.alloc_var("int32"), T.alloc_var("int32"), T.alloc_var("int32"), T.alloc_var("int32")
    # Naming a stage keeps the loop's statements in their written order, which spares the scheduler a long search.
    with T.Stage(0), T.Task():
        top = index // tiling.strips * walk.height
        height = T.min(walk.height, walk.rows - top)
        if tiling.strips > 1:
            left = index % tiling.strips * tiling.columns
            columns = T.min(tiling.columns, tiling.width - left)
    return Tile(top, height, left, columns) if tiling.strips > 1 else Tile(top, height, 0, tiling.width)


def stream_in(source: Any, target: Any) -> Expr:
    """Copy from GM to UB what is read only once, and so should take no room in L2."""
    return T.copy(source, target, l2_cache_ctrl="NOTALLOC_KEEP")


def stream_out(source: Any, target: Any) -> Expr:
    """Copy from UB to GM through L2, which takes writes faster than GM does and keeps them for the next kernel."""
    return T.copy(source, target, l2_cache_ctrl="NORMAL_FV")


@T.macro
def fetch(matrix: Buffer, buffer: Buffer, tile: Tile, shift: int = 0) -> None:
    """`shift` moves the tile to the right."""
    left = tile.left + shift
    stream_in(matrix[tile.top : tile.top + tile.rows, left : left + tile.columns], buffer[: tile.rows, : tile.columns])


@T.macro
def send(buffer: Buffer, matrix: Buffer, tile: Tile, shift: int = 0) -> None:
    """Tiles never overlap, so one copy need not wait for the last."""
    T.assume_no_conflict(matrix)
    left = tile.left + shift
    stream_out(buffer[: tile.rows, : tile.columns], matrix[tile.top : tile.top + tile.rows, left : left + tile.columns])
