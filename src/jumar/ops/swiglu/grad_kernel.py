# mypy: disable-error-code="valid-type, index"
"""SwiGLU's gradients. The gate is computed again, which costs less than reading it back would."""

from typing import Any

import tilelang.ascend.language as T

from jumar.ops.common import gating as G
from jumar.ops.common.launching import kernel
from jumar.ops.common.registers import S, lanes_below, load, quotient, splat, store
from jumar.ops.common.tiling import LANES, Tiling, Walk, alloc_tile, fetch, fit, round_up, send, size_of, tile_columns


def swiglu_grad_tiling(cores: int, gating: G.Gating, grad_dtype: str) -> Tiling:
    streamed = 4 * size_of(gating.dtype) + size_of(grad_dtype)
    return fit(cores, gating.width, tile_columns(gating.width), streamed=streamed)


@kernel
def swiglu_grad_kernel(cores: int, gating: G.Gating, grad_dtype: str) -> Any:
    width, dtype, tiling = gating.width, gating.dtype, swiglu_grad_tiling(cores, gating, grad_dtype)
    is_weighted = gating.weights_dtype is not None
    rows, experts = T.dynamic("rows"), T.dynamic("experts")

    @T.prim_func
    def swiglu_backward(
        grad: T.Tensor((rows, width), grad_dtype),
        x: T.Tensor((rows, 2 * width), dtype),
        weights: T.Tensor((rows,), gating.weights_dtype or "float32"),
        ends: T.Tensor((experts,), gating.ends_dtype or "int32"),
        x_grad: T.Tensor((rows, 2 * width), dtype),
        shares: T.Tensor((tiling.strips, rows), "float32"),
        factor: T.float32,
        limit: T.float32,
        alignment: T.int32,
        height: T.int32,
    ) -> None:
        walk = Walk(tiling, rows, height)
        with T.Kernel(walk.cores) as core:
            grad_ub = alloc_tile(tiling.shape, grad_dtype, tiling.versions)
            gate_ub = alloc_tile(tiling.shape, dtype, tiling.versions)
            up_ub = alloc_tile(tiling.shape, dtype, tiling.versions)
            weights_ub = G.alloc_weights(gating, tiling)
            gate_grad_ub = alloc_tile(tiling.shape, dtype, tiling.versions)
            up_grad_ub = alloc_tile(tiling.shape, dtype, tiling.versions)
            shares_ub = alloc_tile((round_up(tiling.rows, 8),), "float32", tiling.versions) if is_weighted else None
            expert = T.alloc_var("int32", init=0)
            for turn in walk.turns(core):
                tile = walk.tile(core, turn)
                live = G.live_part(gating, tile, ends, alignment, expert)
                with T.Task():
                    fetch(grad, grad_ub, live)
                    fetch(x, gate_ub, live)
                    fetch(x, up_ub, live, shift=width)
                    G.fetch_weights(weights, weights_ub, live)
                with T.SimdVF():
                    share = S.alloc_var("float32")
                    for row in range(live.rows):
                        weight = G.row_factor(weights_ub, row, factor)
                        share = splat(0)
                        for part in range(tile.registers):
                            at = part * LANES
                            lanes = lanes_below(tile.columns - at, tiling.is_ragged)
                            raw_gate, raw_up = load(gate_ub[row, at]), load(up_ub[row, at])
                            gate, up = G.clamped(gating, raw_gate, raw_up, limit)
                            sigmoid = quotient(splat(1), G.inverse_sigmoid(gate))
                            silu = S.vmul(gate, sigmoid)
                            slope = S.vmul(sigmoid, S.vadds(S.vmul(gate, S.vsub(splat(1), sigmoid)), T.float32(1)))
                            incoming = load(grad_ub[row, at])
                            weighted = S.vmul(incoming, weight)
                            # What was clamped has no gradient.
                            gate_free = S.vcmps(raw_gate, limit, op="le") if gating.clamps else None
                            up_free = S.vcmps(S.vabs(raw_up), limit, op="le") if gating.clamps else None
                            store(gate_grad_ub[row, at], S.vmul(S.vmul(weighted, up), slope, gate_free))
                            store(up_grad_ub[row, at], S.vmul(weighted, silu, up_free))
                            if is_weighted:
                                share = S.vadd(share, S.vmul(incoming, S.vmul(silu, up), lanes))
                        if is_weighted:
                            S.vsts(shares_ub[row], S.vmuls(S.vcadd(share), factor), dist="ONEPT_B32")
                    if is_weighted:
                        for row in range(tile.rows - live.rows):
                            S.vsts(shares_ub[live.rows + row], splat(0), dist="ONEPT_B32")
                    G.clear_skipped(gating, gate_grad_ub, tile, live)
                    G.clear_skipped(gating, up_grad_ub, tile, live)
                send(gate_grad_ub, x_grad, tile)
                send(up_grad_ub, x_grad, tile, shift=width)
                if is_weighted:
                    T.assume_no_conflict(shares)
                    T.copy(shares_ub[: tile.rows], shares[tile.left // tiling.columns, tile.top : tile.top + tile.rows])

    return swiglu_backward
