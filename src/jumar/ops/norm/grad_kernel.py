# mypy: disable-error-code="valid-type, index"
"""The norms' gradients. Each core keeps its share of the weight's and the bias's in UB, and writes it once."""

from typing import Any

import tilelang.ascend.language as T

from jumar.ops.common.launching import kernel
from jumar.ops.common.moments import centred, mean_of, moments, row_lanes
from jumar.ops.common.registers import S, load, splat, store
from jumar.ops.common.tiling import LANES, Walk, alloc_tile, fetch, fit, round_up, send, size_of
from jumar.ops.norm.kernel import Norm


@kernel
def norm_grad_kernel(cores: int, norm: Norm) -> Any:
    width, dtype = norm.width, norm.dtype
    parameters = 1 if norm.bias_dtype is None else 2
    streamed = size_of(dtype) * (3 if norm.has_residual else 2)
    resident = size_of(norm.weight_dtype) + 4 * parameters
    tiling = fit(cores, width, round_up(width, LANES), streamed=streamed, resident=resident)
    rows, used_cores = T.dynamic("rows"), T.dynamic("used_cores")
    walk = Walk(tiling, rows)

    @T.prim_func
    def differentiate(
        grad: T.Tensor((rows, width), dtype),
        x: T.Tensor((rows, width), dtype),
        weight: T.Tensor((width,), norm.weight_dtype),
        summed_grad: T.Tensor((rows, width), dtype),
        x_grad: T.Tensor((rows, width), dtype),
        shares: T.Tensor((used_cores, parameters, width), "float32"),
        eps: T.float32,
        out_scale: T.float32,
    ) -> None:
        with T.Kernel(used_cores) as core:
            weight_ub = alloc_tile((tiling.columns,), norm.weight_dtype)
            shares_ub = alloc_tile((parameters, tiling.columns), "float32")
            grad_ub = alloc_tile(tiling.shape, dtype, tiling.versions)
            x_ub = alloc_tile(tiling.shape, dtype, tiling.versions)
            summed_grad_ub = alloc_tile(tiling.shape, dtype, tiling.versions) if norm.has_residual else None
            T.copy(weight, weight_ub[:width])
            with T.SimdVF():
                for parameter in range(parameters):
                    for part in range(tiling.registers):
                        store(shares_ub[parameter, part * LANES], splat(0))

            for turn in walk.turns(core):
                tile = walk.tile(core, turn)
                with T.Task():
                    fetch(grad, grad_ub, tile)
                    fetch(x, x_ub, tile)
                    if norm.has_residual:
                        fetch(summed_grad, summed_grad_ub, tile)
                with T.SimdVF():
                    plain_sums, aligned_sums = S.alloc_var("float32"), S.alloc_var("float32")
                    for row in range(tile.rows):
                        mean, inverse = moments(x_ub, row, tiling, norm.centres, eps)
                        plain_sums, aligned_sums = splat(0), splat(0)
                        for part in range(tile.registers):
                            at, lanes = part * LANES, row_lanes(tiling, part)
                            normal = S.vmul(centred(x_ub[row, at], mean), inverse)
                            incoming = S.vmuls(load(grad_ub[row, at]), out_scale)
                            weighted = S.vmul(incoming, load(weight_ub[at]), lanes)
                            aligned_sums = S.vadd(aligned_sums, S.vmul(weighted, normal, lanes))
                            store(shares_ub[0, at], S.vadd(load(shares_ub[0, at]), S.vmul(incoming, normal)))
                            if norm.centres:
                                plain_sums = S.vadd(plain_sums, weighted)
                            if parameters > 1:
                                store(shares_ub[1, at], S.vadd(load(shares_ub[1, at]), incoming))
                        plain, aligned = mean_of(plain_sums, tiling), mean_of(aligned_sums, tiling)
                        S.mem_bar("VLD_VST")
                        for part in range(tile.registers):
                            at = part * LANES
                            normal = S.vmul(centred(x_ub[row, at], mean), inverse)
                            weighted = S.vmul(S.vmuls(load(grad_ub[row, at]), out_scale), load(weight_ub[at]))
                            across = S.vsub(weighted, S.vmul(normal, aligned))
                            own = S.vmul(S.vsub(across, plain) if norm.centres else across, inverse)
                            # The result takes the incoming gradient's place, which lets wider rows fit.
                            whole = S.vadd(own, load(summed_grad_ub[row, at])) if norm.has_residual else own
                            store(grad_ub[row, at], whole)
                        S.mem_bar("VST_VLD")
                send(grad_ub, x_grad, tile)
            T.copy(shares_ub[:, :width], shares[core, :, :])

    return differentiate.with_attr("global_symbol", f"{norm.name}_backward")
