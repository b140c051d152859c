"""What SwiGLU's forward and backward kernels share: which rows count, their weights, and the gate itself."""

from dataclasses import dataclass, replace

import tilelang.ascend.language as T

from jumar.ops.common.registers import S, broadcast, splat, store
from jumar.ops.common.tiling import LANES, Buffer, Expr, Tile, Tiling, alloc_tile, round_up

COUNTERS = 4
"""Of `clamped_count`."""


@dataclass(frozen=True)
class Gating:
    """What a kernel is specialised on. A dtype is None where the call has no such tensor."""

    width: int
    """Of the result: half a row of `x`."""
    dtype: str
    weights_dtype: str | None
    ends_dtype: str | None
    clamps: bool


def tile_height(tiling: Tiling, rows: int, alignment: int) -> int:
    """A divisor of the alignment, so that no expert starts inside a tile after skipped rows."""
    most = min(tiling.rows, -(-rows * tiling.strips // tiling.cores))
    return most if alignment == 1 else max(height for height in range(1, most + 1) if alignment % height == 0)


@T.macro
def live_part(gating: Gating, tile: Tile, ends: Buffer, alignment: Expr, expert: T.Ref) -> Tile:
    """The rows at the tile's top that belong to an expert. A core's tiles descend, so `expert` only moves on."""
    if gating.ends_dtype is None:
        return tile
    end = T.alloc_var("int32", init=T.cast(ends[expert], "int32"))
    while expert < ends.shape[0] - 1 and end <= tile.top - T.truncmod(tile.top, alignment):
        expert += 1
        end = T.cast(ends[expert], "int32")
    live_rows = T.alloc_var("int32", init=T.max(T.min(end - tile.top, tile.rows), 0))
    return replace(tile, rows=live_rows)


@T.macro
def clear_skipped(gating: Gating, buffer: Buffer, tile: Tile, live: Tile) -> None:
    if gating.ends_dtype is not None:
        for row in range(tile.rows - live.rows):
            for part in range(tile.registers):
                store(buffer[live.rows + row, part * LANES], splat(0))


def alloc_weights(gating: Gating, tiling: Tiling) -> Buffer:
    if gating.weights_dtype is None:
        return None
    return alloc_tile((round_up(tiling.rows, 16),), gating.weights_dtype, tiling.versions)


@T.macro
def fetch_weights(weights: Buffer, weights_ub: Buffer, live: Tile) -> None:
    if weights_ub is not None:
        T.copy(weights[live.top : live.top + live.rows], weights_ub[: live.rows])


def row_factor(weights_ub: Buffer, row: Expr, factor: Expr) -> Expr:
    return splat(factor) if weights_ub is None else S.vmuls(broadcast(weights_ub[row]), factor)


def clamped(gating: Gating, gate: Expr, up: Expr, limit: Expr) -> tuple[Expr, Expr]:
    return (S.vmins(gate, limit), S.vmaxs(S.vmins(up, limit), -limit)) if gating.clamps else (gate, up)


def inverse_sigmoid(gate: Expr) -> Expr:
    """1 + exp(-gate)."""
    return S.vadds(S.vexpdif(splat(0), gate), T.float32(1))
