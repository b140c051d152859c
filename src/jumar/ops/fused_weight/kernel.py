# mypy: disable-error-code="valid-type"
"""The simplest pipeline: GM to UB, 64 lanes at a time through registers, and back."""

from typing import Any

import tilelang.ascend.language as T

from jumar.ops.common.launching import kernel
from jumar.ops.common.registers import S, load, store
from jumar.ops.common.tiling import LANES, alloc_tile, stream_in, stream_out

BLOCK = 8192


@kernel
def fused_weight_kernel(cores: int, versions: int) -> Any:
    size = T.dynamic("size")
    blocks = T.ceildiv(size, BLOCK)

    @T.prim_func
    def engram_fused_weight(
        hidden: T.Tensor((size,), "bfloat16"), embed: T.Tensor((size,), "bfloat16"), out: T.Tensor((size,), "float32")
    ) -> None:
        with T.Kernel(T.min(blocks, cores)) as core:
            hidden_ub = alloc_tile((BLOCK,), "bfloat16", versions)
            embed_ub = alloc_tile((BLOCK,), "bfloat16", versions)
            out_ub = alloc_tile((BLOCK,), "float32", versions)
            for turn in T.Pipelined(T.ceildiv(blocks - core, cores), num_stages=versions):
                start = (turn * cores + core) * BLOCK
                count = T.min(BLOCK, size - start)
                stream_in(hidden[start : start + count], hidden_ub[:count])
                stream_in(embed[start : start + count], embed_ub[:count])
                with T.SimdVF():
                    for part in range(T.ceildiv(count, LANES)):
                        at = part * LANES
                        store(out_ub[at], S.vmul(load(hidden_ub[at]), load(embed_ub[at])))
                stream_out(out_ub[:count], out[start : start + count])

    return engram_fused_weight
