# mypy: disable-error-code="valid-type"
"""Rotary embedding. A core fetches the angles of a few positions once, and streams all their heads past them."""

from typing import Any

import tilelang.ascend.language as T

from jumar.ops.common.launching import kernel
from jumar.ops.common.registers import S, lanes_below, load, store
from jumar.ops.common.tiling import (
    LANES,
    UB_BUDGET,
    Buffer,
    Expr,
    Tiling,
    Walk,
    alloc_tile,
    fetch,
    round_up,
    size_of,
    stream_in,
    stream_out,
)

_BLOCK_BYTES = 32
_VERSIONS = 2
_MOST_POSITIONS = 256


def _plan(heads: int, size: int, dtype: str, table_dtype: str, interleaved: bool) -> tuple[int, int, int]:
    """The pitch of a row in UB, and a tile's positions and heads. It has several positions only if it has all heads."""
    pitch = round_up(size if interleaved else size // 2, _BLOCK_BYTES // size_of(dtype))
    per_head = 2 * pitch * (1 if interleaved else 2) * size_of(dtype)
    per_position = 2 * round_up(size // 2, LANES) * size_of(table_dtype)
    room = UB_BUDGET // _VERSIONS - per_head - 4 * LANES * size_of(dtype)
    most_heads = (room - per_position) // per_head
    if most_heads < 1:
        widest = UB_BUDGET // _VERSIONS // (4 * size_of(dtype) + size_of(table_dtype)) // LANES * LANES - 2 * LANES
        raise ValueError(
            f"x has rows of {size} elements, which do not fit UB; with these dtypes a row may have up to {widest}"
        )
    if heads > most_heads:
        return pitch, 1, -(-heads // -(-heads // most_heads))
    return pitch, min(room // (heads * per_head + per_position), _MOST_POSITIONS), heads


@kernel
def rotary_kernel(cores: int, heads: int, size: int, dtype: str, table_dtype: str, interleaved: bool) -> Any:
    # The two halves of a head are rows of their own, so that the copy aligns both in UB.
    half, pieces = size // 2, 1 if interleaved else 2
    piece = size // pieces
    pitch, tile_positions, tile_heads = _plan(heads, size, dtype, table_dtype, interleaved)
    chunks = -(-heads // tile_heads)
    # Spare rows take the overhang of the last loads, which would otherwise reach the next version.
    shape = tile_positions * tile_heads * pieces + (0 if half % LANES == 0 else -(-2 * LANES // pitch)), pitch
    angles = Tiling(cores, half, tile_positions, round_up(half, LANES), _VERSIONS)
    positions, batches, rows = T.dynamic("positions"), T.dynamic("batches"), T.dynamic("rows")
    walk = Walk(angles, positions)

    @T.prim_func
    def rope(
        x: T.Tensor((batches, rows, piece), dtype),
        cos: T.Tensor((positions, half), table_dtype),
        sin: T.Tensor((positions, half), table_dtype),
        out: T.Tensor((batches, rows, piece), dtype),
        direction: T.float32,
    ) -> None:
        with T.Kernel(walk.cores) as core:
            cos_ub = alloc_tile(angles.shape, table_dtype, _VERSIONS)
            sin_ub = alloc_tile(angles.shape, table_dtype, _VERSIONS)
            x_ub = alloc_tile(shape, dtype, _VERSIONS)
            out_ub = alloc_tile(shape, dtype, _VERSIONS)
            for turn in walk.turns(core):
                tile = walk.tile(core, turn)
                with T.Task():
                    fetch(cos, cos_ub, tile)
                    fetch(sin, sin_ub, tile)
                for step in T.Pipelined(batches * chunks, num_stages=_VERSIONS):
                    batch, first_head = step // chunks, step % chunks * tile_heads
                    head_count = T.alloc_var("int32", init=T.min(tile_heads, heads - first_head))
                    top, count = (tile.top * heads + first_head) * pieces, tile.rows * head_count * pieces
                    stream_in(x[batch, top : top + count, :], x_ub[:count, :piece])
                    with T.SimdVF():
                        for position in range(tile.rows):
                            for part in range(angles.registers):
                                at = part * LANES
                                cosine, sine = (
                                    load(cos_ub[position, at]),
                                    S.vmuls(load(sin_ub[position, at]), direction),
                                )
                                for head in range(head_count):
                                    row = (position * tile_heads + head) * pieces
                                    if interleaved:
                                        _rotate_neighbours(x_ub, out_ub, row, 2 * at, size, cosine, sine)
                                    else:
                                        _rotate_halves(x_ub, out_ub, row, at, half, cosine, sine)
                    T.assume_no_conflict(out)
                    stream_out(out_ub[:count, :piece], out[batch, top : top + count, :])

    return rope


def _rotated(a: Expr, b: Expr, cosine: Expr, sine: Expr) -> tuple[Expr, Expr]:
    return S.vsub(S.vmul(a, cosine), S.vmul(b, sine)), S.vadd(S.vmul(b, cosine), S.vmul(a, sine))


@T.macro
def _rotate_halves(x: Buffer, out: Buffer, row: Expr, at: Expr, half: int, cosine: Expr, sine: Expr) -> None:
    lanes = lanes_below(half - at, half % LANES != 0)
    a, b = load(x[row, at]), load(x[row + 1, at])
    first, second = _rotated(a, b, cosine, sine)
    store(out[row, at], first, lanes)
    store(out[row + 1, at], second, lanes)


@T.macro
def _rotate_neighbours(x: Buffer, out: Buffer, row: Expr, at: Expr, size: int, cosine: Expr, sine: Expr) -> None:
    is_ragged = size % (2 * LANES) != 0
    a, b = S.vdintlv(load(x[row, at]), load(x[row, at + LANES]))
    first, second = S.vintlv(*_rotated(a, b, cosine, sine))
    store(out[row, at], first, lanes_below(size - at, is_ragged))
    store(out[row, at + LANES], second, lanes_below(size - at - LANES, is_ragged))
