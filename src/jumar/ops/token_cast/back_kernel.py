# mypy: disable-error-code="valid-type"
"""Threads fetch a tile's few scales while its values arrive by DMA; registers then widen and multiply."""

from typing import Any

import tilelang.ascend.language as T

from jumar.ops.common.formats import Format
from jumar.ops.common.launching import kernel
from jumar.ops.common.output import (
    MANTISSA_BITS,
    THREADS,
    column_multiple,
    group_factors,
    in_elements,
    scale_slots,
    streamed_bytes,
)
from jumar.ops.common.registers import S, store
from jumar.ops.common.tiling import LANES, Buffer, Expr, Walk, alloc_tile, fetch, fit, send, size_of, tile_columns


def _widened(codes: Buffer, row: Expr, part: Expr, fmt: Format) -> Expr:
    """Each byte is loaded into a 32-bit lane. With e2m1 that gives 128 values, of which the first 64 are wanted."""
    spread = S.vld(codes[row, part * LANES // fmt.per_element], dist="UNPK4_B8")
    if fmt.name == "e4m3":
        return S.vcvt(spread, "float32")
    halves = S.vcvt(T.reinterpret(spread, "float4_e2m1fnx512"), "bfloat16")
    return S.vcvt(T.reinterpret(S.vunpack(T.reinterpret(halves, "uint16x128")), "bfloat16x128"), "float32")


def _as_float(scale: Expr, fmt: Format) -> Expr:
    if not fmt.packs_scales:
        return scale
    # The byte is an exponent, except that 0 stands for the subnormal 2^-127 and 255 for NaN.
    bits = T.cast(scale, "uint32") << MANTISSA_BITS
    is_special = T.Or(scale == 0, scale == 255)
    return T.reinterpret(bits | T.cast(is_special, "uint32") << MANTISSA_BITS - 1, "float32")


@kernel
def cast_back_kernel(cores: int, width: int, fmt: Format, dtype: str) -> Any:
    columns = tile_columns(width, column_multiple(fmt))
    tiling = fit(cores, width, columns, streamed=streamed_bytes(fmt) + size_of(dtype), staged=4 / fmt.group, simt=True)
    groups = fmt.groups(columns)
    # The last load of e2m1 overhangs its row, and must not reach the next version.
    spare_rows = fmt.per_element - 1
    rows = T.dynamic("rows")
    walk = Walk(tiling, rows)

    @T.prim_func
    def cast_back(
        values: T.Tensor((rows, width // fmt.per_element), fmt.dtype),
        scales: T.Tensor((rows, fmt.groups(width)), fmt.scale_dtype),
        out: T.Tensor((rows, width), dtype),
    ) -> None:
        with T.Kernel(walk.cores) as core:
            codes_ub = alloc_tile((tiling.rows + spare_rows, columns // fmt.per_element), fmt.dtype, tiling.versions)
            scales_ub = alloc_tile((tiling.rows * groups,), "float32")
            out_ub = alloc_tile(tiling.shape, dtype, tiling.versions)
            for turn in walk.turns(core):
                tile = walk.tile(core, turn)
                fetch(values, codes_ub, in_elements(tile, fmt))
                with T.SimtVF(threads=THREADS):
                    for index in scale_slots(tile, groups):
                        line, group = index // groups, index % groups
                        if group * fmt.group < tile.columns:
                            scale = scales[tile.top + line, tile.left // fmt.group + group]
                            scales_ub[index] = _as_float(scale, fmt)
                with T.SimdVF():
                    for row in range(tile.rows):
                        for part in range(tile.registers):
                            factors = group_factors(scales_ub, row * groups, part, fmt.group)
                            store(out_ub[row, part * LANES], S.vmul(_widened(codes_ub, row, part, fmt), factors))
                send(out_ub, out, tile)

    return cast_back
