# mypy: disable-error-code="valid-type, index"
"""SwiGLU in any output format. With a scaled one, the float32 results never leave UB."""

from typing import Any

import tilelang.ascend.language as T

from jumar.ops.common import gating as G
from jumar.ops.common.formats import Format
from jumar.ops.common.gating import COUNTERS
from jumar.ops.common.launching import kernel
from jumar.ops.common.output import alloc_output, column_multiple, emit, encode, staged_bytes, streamed_bytes
from jumar.ops.common.registers import S, lanes_below, load, quotient, splat, store
from jumar.ops.common.tiling import LANES, Buffer, Expr, Tiling, Walk, alloc_tile, fetch, fit, size_of, tile_columns


def swiglu_tiling(cores: int, gating: G.Gating, fmt: Format, counts: bool) -> Tiling:
    columns = tile_columns(gating.width, column_multiple(fmt))
    streamed = 2 * size_of(gating.dtype) + streamed_bytes(fmt)
    return fit(cores, gating.width, columns, streamed=streamed, staged=staged_bytes(fmt), simt=counts or fmt.group > 0)


@T.macro
def _tally(tallies: Buffer, gate: Expr, up: Expr, limit: Expr, lanes: Expr) -> None:
    """Each lane counts for itself: an add under a predicate keeps the other lanes."""
    gate_above = S.vcmps(gate, limit, lanes, op="gt")
    up_above = S.vcmps(up, limit, lanes, op="gt")
    up_below = S.vcmps(up, -limit, lanes, op="lt")
    tallies[0] = S.vadds(tallies[0], 1, gate_above, mode="MODE_MERGING")
    tallies[1] = S.vadds(tallies[1], 1, up_above, mode="MODE_MERGING")
    tallies[2] = S.vadds(tallies[2], 1, up_below, mode="MODE_MERGING")
    tallies[3] = S.vadds(tallies[3], 1, lanes, mode="MODE_MERGING")


@T.macro
def _add_to_counters(tallies_ub: Buffer, counters: Buffer) -> None:
    with T.SimtVF(threads=32):
        for counter in T.Parallel(COUNTERS):
            count = T.alloc_var("int64", init=0)
            for lane in range(LANES):
                count += T.cast(tallies_ub[counter, lane], "int64")
            T.atomic_add(counters[counter], count)


@kernel
def swiglu_kernel(cores: int, gating: G.Gating, fmt: Format, counts: bool) -> Any:
    width, tiling = gating.width, swiglu_tiling(cores, gating, fmt, counts)
    rows, experts = T.dynamic("rows"), T.dynamic("experts")

    @T.prim_func
    def swiglu_forward(
        x: T.Tensor((rows, 2 * width), gating.dtype),
        weights: T.Tensor((rows,), gating.weights_dtype or "float32"),
        ends: T.Tensor((experts,), gating.ends_dtype or "int32"),
        counters: T.Tensor((COUNTERS,), "int64"),
        out: T.Tensor((rows, width // fmt.per_element), fmt.dtype),
        scales: T.Tensor((rows, fmt.groups(width) or 1), fmt.scale_dtype),
        factor: T.float32,
        limit: T.float32,
        alignment: T.int32,
        height: T.int32,
    ) -> None:
        walk = Walk(tiling, rows, height)
        with T.Kernel(walk.cores) as core:
            gate_ub = alloc_tile(tiling.shape, gating.dtype, tiling.versions)
            up_ub = alloc_tile(tiling.shape, gating.dtype, tiling.versions)
            weights_ub = G.alloc_weights(gating, tiling)
            output = alloc_output(fmt, tiling)
            expert = T.alloc_var("int32", init=0)
            tallies_ub = alloc_tile((COUNTERS, LANES), "int32") if counts else None
            if counts:
                with T.SimdVF():
                    for counter in range(COUNTERS):
                        S.vsts(tallies_ub[counter, 0], splat(0, "int32"))

            for turn in walk.turns(core):
                tile = walk.tile(core, turn)
                live = G.live_part(gating, tile, ends, alignment, expert)
                with T.Task():
                    fetch(x, gate_ub, live)
                    fetch(x, up_ub, live, shift=width)
                    G.fetch_weights(weights, weights_ub, live)
                with T.SimdVF():
                    tallies = S.alloc_local(COUNTERS, "int32") if counts else None
                    if counts:
                        for counter in T.unroll(COUNTERS, explicit=True):
                            tallies[counter] = S.vld(tallies_ub[counter, 0])
                    for row in range(live.rows):
                        weight = G.row_factor(weights_ub, row, factor)
                        for part in range(tile.registers):
                            at = part * LANES
                            raw_gate, raw_up = load(gate_ub[row, at]), load(up_ub[row, at])
                            if counts:
                                lanes = lanes_below(tile.columns - at, tiling.is_ragged)
                                _tally(tallies, raw_gate, raw_up, limit, lanes)
                            gate, up = G.clamped(gating, raw_gate, raw_up, limit)
                            silu = quotient(gate, G.inverse_sigmoid(gate))
                            store(output.results[row, at], S.vmul(S.vmul(silu, up), weight))
                    if counts:
                        for counter in T.unroll(COUNTERS, explicit=True):
                            S.vsts(tallies_ub[counter, 0], tallies[counter])
                    G.clear_skipped(gating, output.results, tile, live)
                    encode(output, tile)
                emit(output, tile, out, scales)

            if counts:
                _add_to_counters(tallies_ub, counters)

    return swiglu_forward
