# mypy: disable-error-code="valid-type"
"""Top k by k rounds over a row of integer keys in UB, which suits a gate's small k."""

from dataclasses import replace
from typing import Any

import tilelang.ascend.language as T

from jumar.ops.common.launching import kernel
from jumar.ops.common.registers import S, as_bits, lanes_below, load, splat, store
from jumar.ops.common.tiling import LANES, Buffer, Expr, Tiling, Walk, alloc_tile, fetch, fit, round_up, send, size_of

_TAKEN, _NAN = -(2**31), 2**31 - 1


@T.macro
def _keys(values: Expr, lanes: Expr) -> Expr:
    """Integers in the order of `torch.topk`: NaN comes first, and -0 ties with 0."""
    bits = as_bits(S.vadds(values, T.float32(0)), "int32")
    ordered = S.vxor(bits, S.vand(S.vshrs(bits, 31), splat(_NAN, "int32")))
    ranked = S.vsel(ordered, splat(_NAN, "int32"), S.vcmp(values, values, op="eq"))
    return S.vsel(ranked, splat(_TAKEN, "int32"), lanes)


@T.macro
def _choose(keys_ub: Buffer, chosen_ub: Buffer, tiling: Tiling, k: int) -> None:
    """Each lane finds its own first best key; of the lanes that hold the best of all, the lowest index wins."""
    best, where, winner = S.alloc_var("int32"), S.alloc_var("int32"), S.alloc_var("int32")
    winner = splat(-1, "int32")
    for rank in range(k):
        S.mem_bar("VST_VLD")
        best, where = splat(_TAKEN, "int32"), splat(0, "int32")
        for part in range(tiling.registers):
            indices = S.vci(part * LANES, "int32")
            keys = S.vsel(splat(_TAKEN, "int32"), S.vld(keys_ub[part * LANES]), S.vcmp(indices, winner, op="eq"))
            S.vsts(keys_ub[part * LANES], keys)
            where = S.vsel(indices, where, S.vcmp(keys, best, op="gt"))
            best = S.vmax(best, keys)
        leaders = S.vcmp(best, S.vdupv(S.vcmax(best)), op="eq")
        winner = S.vdupv(S.vcmin(where, leaders))
        S.vsts(chosen_ub[rank], winner, dist="ONEPT_B32")


@kernel
def topk_kernel(cores: int, width: int, k: int, dtype: str) -> Any:
    columns, slots = round_up(width, LANES), round_up(k, LANES)
    results = size_of(dtype, "int64", "int32") * slots
    tiling = fit(cores, width, columns, streamed=size_of(dtype), resident=8, per_row=results, argument="scores")
    rows = T.dynamic("rows")
    walk = Walk(tiling, rows)

    @T.prim_func
    def topk_gate(
        scores: T.Tensor((rows, width), dtype),
        values: T.Tensor((rows, k), dtype),
        index_words: T.Tensor((rows, 2 * k), "int32"),
    ) -> None:
        with T.Kernel(walk.cores) as core:
            scores_ub = alloc_tile(tiling.shape, dtype, tiling.versions)
            row_ub, keys_ub = alloc_tile((columns,), "float32"), alloc_tile((columns,), "int32")
            chosen_ub = alloc_tile((slots,), "int32")
            values_ub = alloc_tile((tiling.rows, slots), dtype, tiling.versions)
            words_ub = alloc_tile((tiling.rows, 2 * slots), "int32", tiling.versions)
            for turn in walk.turns(core):
                tile = walk.tile(core, turn)
                fetch(scores, scores_ub, tile)
                with T.SimdVF():
                    for row in range(tile.rows):
                        for part in range(tiling.registers):
                            at = part * LANES
                            numbers = load(scores_ub[row, at])
                            S.vsts(row_ub[at], numbers)
                            S.vsts(keys_ub[at], _keys(numbers, lanes_below(width - at, tiling.is_ragged)))
                        _choose(keys_ub, chosen_ub, tiling, k)
                        S.mem_bar("VST_VLD")
                        for part in range(slots // LANES):
                            at = part * LANES
                            chosen = S.vld(chosen_ub[at])
                            store(values_ub[row, at], S.vgather2(row_ub[0], as_bits(chosen), lanes_below(k - at)))
                            # An int64 index is its low word and a zero.
                            S.vst2(words_ub[row, 2 * at], chosen, splat(0, "int32"))
                        S.mem_bar("VLD_VST")
                send(values_ub, values, replace(tile, columns=k))
                send(words_ub, index_words, replace(tile, columns=2 * k))

    return topk_gate
