# mypy: disable-error-code="valid-type"
"""Cross entropy. A vocabulary does not fit UB, so a row streams past a running maximum and sum in each lane."""

from typing import Any

import tilelang.ascend.language as T

from jumar.ops.common.launching import kernel
from jumar.ops.common.registers import S, broadcast, lanes_below, load, splat, total
from jumar.ops.common.tiling import LANES, Buffer, Expr, alloc_tile, round_up, size_of, stream_in

_CHUNK_BYTES = 32 << 10
_VERSIONS = 3
_LOWEST = -3.4028234663852886e38
"""A running maximum starts here and not at -inf, so that a masked logit less the maximum is not NaN."""
_PEAKS, _SUMS, _PICKED = range(3)


@T.macro
def _absorb(state: Buffer, chunk: Buffer, count: Expr, is_ragged: bool) -> None:
    peaks, sums = S.alloc_var("float32"), S.alloc_var("float32")
    old_peaks = S.vld(state[_PEAKS, 0])
    peaks = old_peaks
    for part in range(T.ceildiv(count, LANES)):
        lanes = lanes_below(count - part * LANES, is_ragged)
        peaks = S.vsel(S.vmax(peaks, load(chunk[part * LANES])), peaks, lanes)
    sums = S.vmul(S.vld(state[_SUMS, 0]), S.vexpdif(old_peaks, peaks))
    for part in range(T.ceildiv(count, LANES)):
        lanes = lanes_below(count - part * LANES, is_ragged)
        sums = S.vadd(sums, S.vexpdif(load(chunk[part * LANES]), peaks, lanes))
    S.vsts(state[_PEAKS, 0], peaks)
    S.vsts(state[_SUMS, 0], sums)


def _where(condition: Expr, values: Expr, others: Expr) -> Expr:
    return S.vsel(values, others, S.vcmps(splat(condition, "int32"), 0, op="ne"))


@kernel
def loss_kernel(cores: int, classes: int, dtype: str, target_dtype: str) -> Any:
    chunks = -(-classes * size_of(dtype) // _CHUNK_BYTES)
    span = round_up(-(-classes // chunks), 4 * LANES)
    chunks = -(-classes // span)
    rows = T.dynamic("rows")

    @T.prim_func
    def cross_entropy(
        logits: T.Tensor((rows, classes), dtype),
        target: T.Tensor((rows,), target_dtype),
        loss: T.Tensor((rows,), "float32"),
        ignore_index: T.int64,
    ) -> None:
        with T.Kernel(T.min(rows, cores)) as core:
            chunk_ub = alloc_tile((span,), dtype, _VERSIONS)
            state_ub = alloc_tile((3, LANES), "float32")
            loss_ub = alloc_tile((8,), "float32", 2)
            for turn in T.Pipelined(T.ceildiv(rows - core, cores), num_stages=2):
                row = turn * cores + core
                label = T.alloc_var("int64", init=T.cast(target[row], "int64"))
                counts = T.alloc_var("int32", init=T.cast(label != ignore_index, "int32"))
                with T.SimdVF():
                    S.vsts(state_ub[_PEAKS, 0], splat(_LOWEST))
                    S.vsts(state_ub[_SUMS, 0], splat(0))
                    S.vsts(state_ub[_PICKED, 0], splat(float("nan")))
                for step in T.Pipelined(chunks, num_stages=_VERSIONS):
                    start = step * span
                    count = T.alloc_var("int32", init=T.min(span, classes - start))
                    place = T.alloc_var("int32", init=T.cast(T.max(T.min(label - start, count - 1), 0), "int32"))
                    is_here = T.alloc_var("int32", init=T.cast(label - start == place, "int32"))
                    stream_in(logits[row, start : start + count], chunk_ub[:count])
                    with T.SimdVF():
                        _absorb(state_ub, chunk_ub, count, classes % LANES != 0)
                        picked = _where(is_here, broadcast(chunk_ub[place]), S.vld(state_ub[_PICKED, 0]))
                        S.vsts(state_ub[_PICKED, 0], picked)
                with T.SimdVF():
                    peaks = S.vld(state_ub[_PEAKS, 0])
                    peak = S.vdupv(S.vcmax(peaks))
                    whole = total(S.vmul(S.vld(state_ub[_SUMS, 0]), S.vexpdif(peaks, peak)))
                    surprise = S.vadd(S.vsub(peak, S.vld(state_ub[_PICKED, 0])), S.vln(whole))
                    S.vsts(loss_ub[0], _where(counts, surprise, splat(0)), dist="ONEPT_B32")
                T.copy(loss_ub[:1], loss[row : row + 1])

    return cross_entropy
