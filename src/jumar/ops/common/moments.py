"""A row's mean and spread, for the norms' forward and backward kernels."""

import tilelang.ascend.language as T

from jumar.ops.common.registers import S, lanes_below, load, quotient, splat, total
from jumar.ops.common.tiling import LANES, Buffer, Expr, Tiling


def row_lanes(tiling: Tiling, part: Expr) -> Expr:
    """The predicate of a register's lanes inside the row, or None where every register is full."""
    return lanes_below(tiling.width - part * LANES) if tiling.is_ragged else None


def mean_of(sums: Expr, tiling: Tiling) -> Expr:
    return quotient(total(sums), splat(tiling.width))


def centred(first: Expr, mean: Expr, lanes: Expr = None) -> Expr:
    return load(first, lanes) if mean is None else S.vsub(load(first), mean, lanes)


@T.macro
def moments(x_ub: Buffer, row: Expr, tiling: Tiling, centres: bool, eps: Expr) -> tuple[Expr, Expr]:
    """The mean, which is None unless `centres`, and one over the root mean square about it. Both fill a register."""
    sums = S.alloc_var("float32")
    if centres:
        sums = splat(0)
        for part in range(tiling.registers):
            sums = S.vadd(sums, load(x_ub[row, part * LANES], row_lanes(tiling, part)))
    mean = mean_of(sums, tiling) if centres else None
    sums = splat(0)
    for part in range(tiling.registers):
        values = centred(x_ub[row, part * LANES], mean, row_lanes(tiling, part))
        sums = S.vadd(sums, S.vmul(values, values))
    inverse = quotient(splat(1), S.vsqrt(S.vadds(mean_of(sums, tiling), eps)))
    return mean, inverse
