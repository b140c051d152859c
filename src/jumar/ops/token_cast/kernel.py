# mypy: disable-error-code="valid-type"
"""The cast is the shared output stage, run on the input's own tile."""

from typing import Any

import tilelang.ascend.language as T

from jumar.ops.common.formats import Format
from jumar.ops.common.launching import kernel
from jumar.ops.common.output import alloc_output, column_multiple, emit, encode, staged_bytes, streamed_bytes
from jumar.ops.common.tiling import Walk, alloc_tile, fetch, fit, size_of, tile_columns


@kernel
def token_cast_kernel(cores: int, width: int, dtype: str, fmt: Format) -> Any:
    columns = tile_columns(width, column_multiple(fmt))
    streamed = size_of(dtype) + streamed_bytes(fmt)
    tiling = fit(cores, width, columns, streamed=streamed, staged=staged_bytes(fmt, has_source=True), simt=True)
    rows = T.dynamic("rows")
    walk = Walk(tiling, rows)

    @T.prim_func
    def per_token_cast(
        x: T.Tensor((rows, width), dtype),
        out: T.Tensor((rows, width // fmt.per_element), fmt.dtype),
        scales: T.Tensor((rows, fmt.groups(width)), fmt.scale_dtype),
    ) -> None:
        with T.Kernel(walk.cores) as core:
            x_ub = alloc_tile(tiling.shape, dtype, tiling.versions)
            output = alloc_output(fmt, tiling, x_ub)
            for turn in walk.turns(core):
                tile = walk.tile(core, turn)
                fetch(x, x_ub, tile)
                with T.SimdVF():
                    encode(output, tile)
                emit(output, tile, out, scales)

    return per_token_cast
