# mypy: disable-error-code="valid-type, index"
"""RMSNorm and LayerNorm. Whole rows sit in UB, so each is read from GM once and its sums stay in registers."""

from dataclasses import dataclass
from typing import Any

import tilelang.ascend.language as T

from jumar.ops.common.formats import Format
from jumar.ops.common.launching import kernel
from jumar.ops.common.moments import centred, moments
from jumar.ops.common.output import alloc_output, column_multiple, emit, encode, staged_bytes, streamed_bytes
from jumar.ops.common.registers import S, load, store
from jumar.ops.common.tiling import LANES, Walk, alloc_tile, fetch, fit, round_up, send, size_of


@dataclass(frozen=True)
class Norm:
    """What the norms' kernels are specialised on."""

    width: int
    dtype: str
    weight_dtype: str
    bias_dtype: str | None
    centres: bool
    has_residual: bool

    @property
    def name(self) -> str:
        return "layer_norm" if self.centres else "rms_norm"


@kernel
def norm_kernel(cores: int, norm: Norm, fmt: Format) -> Any:
    width, dtype, has_bias = norm.width, norm.dtype, norm.bias_dtype is not None
    bias_dtype = norm.bias_dtype or dtype
    tiling = fit(
        cores,
        width,
        round_up(width, column_multiple(fmt)),
        streamed=size_of(dtype) * (2 if norm.has_residual else 1) + streamed_bytes(fmt),
        staged=staged_bytes(fmt),
        resident=size_of(norm.weight_dtype, norm.bias_dtype),
        simt=fmt.group > 0,
    )
    rows = T.dynamic("rows")
    walk = Walk(tiling, rows)

    @T.prim_func
    def normalise(
        x: T.Tensor((rows, width), dtype),
        weight: T.Tensor((width,), norm.weight_dtype),
        bias: T.Tensor((width,), bias_dtype),
        residual: T.Tensor((rows, width), dtype),
        out: T.Tensor((rows, width // fmt.per_element), fmt.dtype),
        scales: T.Tensor((rows, fmt.groups(width) or 1), fmt.scale_dtype),
        summed: T.Tensor((rows, width), dtype),
        eps: T.float32,
        out_scale: T.float32,
    ) -> None:
        with T.Kernel(walk.cores) as core:
            weight_ub = alloc_tile((tiling.columns,), norm.weight_dtype)
            bias_ub = alloc_tile((tiling.columns,), bias_dtype) if has_bias else None
            x_ub = alloc_tile(tiling.shape, dtype, tiling.versions)
            residual_ub = alloc_tile(tiling.shape, dtype, tiling.versions) if norm.has_residual else None
            output = alloc_output(fmt, tiling)
            T.copy(weight, weight_ub[:width])
            if has_bias:
                T.copy(bias, bias_ub[:width])
            for turn in walk.turns(core):
                tile = walk.tile(core, turn)
                with T.Task():
                    fetch(x, x_ub, tile)
                    if norm.has_residual:
                        fetch(residual, residual_ub, tile)
                if norm.has_residual:
                    with T.SimdVF():
                        for row in range(tile.rows):
                            for part in range(tile.registers):
                                at = part * LANES
                                store(x_ub[row, at], S.vadd(load(x_ub[row, at]), load(residual_ub[row, at])))
                    send(x_ub, summed, tile)
                with T.SimdVF():
                    for row in range(tile.rows):
                        mean, inverse = moments(x_ub, row, tiling, norm.centres, eps)
                        for part in range(tile.registers):
                            at = part * LANES
                            weighted = S.vmul(S.vmul(centred(x_ub[row, at], mean), inverse), load(weight_ub[at]))
                            shifted = S.vadd(weighted, load(bias_ub[at])) if has_bias else weighted
                            store(output.results[row, at], S.vmuls(shifted, out_scale))
                    encode(output, tile)
                emit(output, tile, out, scales)

    return normalise.with_attr("global_symbol", norm.name)
