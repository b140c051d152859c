"""The vector library's tilings, as the structs that a kernel takes. Sizes are in bytes."""

from __future__ import annotations

from collections.abc import Sequence

from asc._exports import export_siblings
from asc.language.adv.tiling import RmsNormTiling, SoftmaxTiling
from jumar.library.tiling import scratch, vector

export_siblings(__name__)


def softmax_tiling_func(src_shape: Sequence[int], type_size: int, local_work_space_size: int) -> SoftmaxTiling:
    """The tiling of a `softmax` that has this much scratch."""
    return SoftmaxTiling(**vector.softmax_tiling_func(src_shape, type_size, local_work_space_size))


def softmax_flash_v2_tiling_func(
    src_shape: Sequence[int], type_size: int, sum_type_size: int, scratch_bytes: int, is_update: bool, **options: bool
) -> SoftmaxTiling:
    """The tiling of a `softmax_flash_v2`. The options are `is_basic_block`, and `is_packed` for one element a row."""
    fields = scratch.softmax_flash_v2_tiling_func(
        src_shape, type_size, sum_type_size, scratch_bytes, is_update, **options
    )
    return SoftmaxTiling(**fields)


def get_rms_norm_tiling_info(
    src_shape: Sequence[int],
    origin_src_shape: Sequence[int],
    stack_buffer_byte_size: int,
    type_size: int,
    is_basic_block: bool = False,
) -> RmsNormTiling:
    """The tiling of an `rmsnorm` that has this much scratch. `src_shape` is `origin_src_shape` with H padded."""
    sizes = stack_buffer_byte_size, type_size
    return RmsNormTiling(**vector.get_rms_norm_tiling_info(src_shape, origin_src_shape, *sizes, is_basic_block))
