"""Tilings and scratch sizes for the vector library.

A shape is a sequence of lengths, and `type_size` is the bytes of one element. Sizes are in bytes; where the vendor's
function has output parameters, these return them, and where it returns false, these raise `ValueError`.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from jumar import ir
from jumar.chips import BLOCK_BYTES, REPEAT_BYTES, Arch
from jumar.library.tiling.platform import PlatformAscendC, get_ascendc_platform
from jumar.library.tiling.problem import round_up
from jumar.library.vector.scratch_sizes import QUANT_MIN_BYTES, SIZED_FUNCTIONS, live_tensors, math_min_bytes

_FLOAT = 4
_FLOATS_PER_BLOCK = BLOCK_BYTES // _FLOAT
_FLOATS_PER_REPEAT = REPEAT_BYTES // _FLOAT
_BASIC_BLOCK_MAX_WIDTH = 2048
_BASIC_BLOCK_MAX_SIZE = 16384
_MAX_REPEATS = 255


def _check_type_size(type_size: int) -> None:
    if type_size not in (2, 4):
        raise ValueError(f"type_size is {type_size}, but must be 2 or 4")


def _elements(shape: Sequence[int]) -> int:
    if len(shape) == 0 or min(shape) <= 0:
        raise ValueError(f"the shape is {tuple(shape)}, but must have one or more positive lengths")
    return int(math.prod(shape))


def rows_and_width(shape: Sequence[int], type_size: int) -> tuple[int, int]:
    _check_type_size(type_size)
    elements, width = _elements(shape), int(shape[-1])
    if width * type_size % BLOCK_BYTES:
        raise ValueError(
            f"the last axis has {width * type_size} bytes, but must be padded to a multiple of {BLOCK_BYTES}"
        )
    return elements // width, width


def _is_basic_block(rows: int, width: int) -> bool:
    return rows % 8 == 0 and width % _FLOATS_PER_REPEAT == 0 and width < _BASIC_BLOCK_MAX_WIDTH


def _softmax_row_floats(width: int, type_size: int) -> int:
    return BLOCK_BYTES // type_size + width + _FLOATS_PER_REPEAT


def _softmax_floats_on_950(rows: int, width: int) -> int:
    return rows * (_FLOATS_PER_BLOCK + width) + 4 * _FLOATS_PER_REPEAT + round_up(rows, _FLOATS_PER_BLOCK)


def get_softmax_max_tmp_size(src_shape: Sequence[int], type_size: int, is_reuse_source: bool = False) -> int:
    """The scratch with which `softmax` takes all rows at once. `type_size` is that of `sum` and `max`."""
    rows, width = rows_and_width(src_shape, type_size)
    floats = rows * _softmax_row_floats(width, type_size)
    if get_ascendc_platform().chip.is_950:
        floats = max(floats, _softmax_floats_on_950(rows, width))
    return floats * _FLOAT


def get_softmax_min_tmp_size(src_shape: Sequence[int], type_size: int, is_reuse_source: bool = False) -> int:
    """The least scratch with which `softmax` works."""
    rows, width = rows_and_width(src_shape, type_size)
    if get_ascendc_platform().chip.is_950:
        return max(rows * (BLOCK_BYTES // type_size + width), _softmax_floats_on_950(rows, width)) * _FLOAT
    return _softmax_row_floats(width, type_size) * _FLOAT


def softmax_tiling_func(src_shape: Sequence[int], type_size: int, local_work_space_size: int) -> dict[str, int]:
    """The fields of the tiling of a `softmax` that has this much scratch."""
    rows, width = rows_and_width(src_shape, type_size)
    row_bytes = _softmax_row_floats(width, type_size) * _FLOAT
    if local_work_space_size < row_bytes:
        raise ValueError(f"local_work_space_size is {local_work_space_size}, but one row needs {row_bytes}")
    split = min(local_work_space_size // row_bytes, rows)
    if 8 < split < rows:
        split -= split % 8
    if split > 8 and rows % 8 == 0 and width % _FLOATS_PER_REPEAT == 0:
        split = max(size for size in range(8, split + 1, 8) if rows % size == 0)
        while split > 1 and split * width >= _BASIC_BLOCK_MAX_SIZE:
            split //= 2
    return softmax_fields(rows, width, split, type_size)


def softmax_fields(rows: int, width: int, split: int, type_size: int) -> dict[str, int]:
    """Of a tiling that takes `split` rows at a time."""
    block, (rounds, tail) = BLOCK_BYTES // type_size, divmod(rows, split)
    fields = {"range_m": rounds, "tail_m": tail, "tail_split_size": tail * width, "tail_reduce_size": tail * block}
    parts = {"src": (rows, width), "out_max": (rows, block), "split": (split, width), "reduce": (split, block)}
    for part, (m, k) in parts.items():
        fields |= {f"{part}_m": m, f"{part}_k": k, f"{part}_size": m * k}
    return fields


def is_basic_block_in_softmax(tiling: Any, type_size: int = 2) -> bool:
    """Whether this tiling allows `basic_block=True`."""
    _check_type_size(type_size)
    split, width, tail = (int(number) for number in (tiling.split_m, tiling.src_k, tiling.tail_m))
    return _is_basic_block(split, width) and tail == 0 and width * type_size >= REPEAT_BYTES


def _rms_norm_rows(shape: Sequence[int], type_size: int, is_basic_block: bool) -> tuple[int, int, int]:
    """The rows, their width, and the floats of scratch that each takes."""
    if len(shape) != 3:
        raise ValueError(f"the shape is {tuple(shape)}, but must be (B, S, H)")
    rows, width = rows_and_width(shape, type_size)
    if is_basic_block and not _is_basic_block(rows, width):
        raise ValueError("a basic block needs B * S a multiple of 8, and H a multiple of 64 below 2048")
    return rows, width, width * _FLOAT // type_size


def get_rms_norm_max_min_tmp_size(
    src_shape: Sequence[int], type_size: int, is_basic_block: bool = False
) -> tuple[int, int]:
    """The most scratch that `rmsnorm` uses, and the least with which it works."""
    rows, _, row_floats = _rms_norm_rows(src_shape, type_size, is_basic_block)
    most = rows * row_floats + round_up(rows, BLOCK_BYTES // type_size)
    return most * _FLOAT, (row_floats + _FLOATS_PER_BLOCK) * _FLOAT


def get_rms_norm_tiling_info(
    src_shape: Sequence[int],
    origin_src_shape: Sequence[int],
    stack_buffer_byte_size: int,
    type_size: int,
    is_basic_block: bool = False,
) -> dict[str, float]:
    """The fields of the tiling of an `rmsnorm` with this scratch. `src_shape` is `origin_src_shape` with H padded."""
    rows, width, row_floats = _rms_norm_rows(src_shape, type_size, is_basic_block)
    if tuple(origin_src_shape[:-1]) != tuple(src_shape[:-1]) or not 0 < origin_src_shape[-1] <= width:
        raise ValueError(f"{tuple(src_shape)} is not {tuple(origin_src_shape)} with its last axis padded")
    floats = stack_buffer_byte_size // _FLOAT
    split = min(rows, floats // (row_floats + 1))
    while split > 0 and split * row_floats + round_up(split, _FLOATS_PER_BLOCK) > floats:
        split -= 1
    if split <= 0:
        least = get_rms_norm_max_min_tmp_size(src_shape, type_size)[1]
        raise ValueError(f"stack_buffer_byte_size is {stack_buffer_byte_size}, but one row needs {least}")
    if not is_basic_block:
        split = min(split, _MAX_REPEATS)
    elif split > 8:
        split -= split % 8
    rounds, tail = divmod(rows, split)
    return {
        "b_length": int(src_shape[0]),
        "s_length": int(src_shape[1]),
        "h_length": width,
        "original_h_length": int(origin_src_shape[-1]),
        "reciprocal_of_h_length": 1 / int(origin_src_shape[-1]),
        "main_bsh_length": split * width,
        "main_bs_length": split,
        "main_bs_length_align": round_up(split, _FLOATS_PER_BLOCK),
        "loop_round": rounds,
        "input_tail_pos": rounds * split * width,
        "tail_bsh_length": tail * width,
        "tail_bs_length": tail,
    }


def get_ascend_quant_max_min_tmp_size(src_shape: Sequence[int], type_size: int) -> tuple[int, int]:
    """The most scratch that `quant` uses, and the least with which it works."""
    _check_type_size(type_size)
    return round_up(max(2 * _elements(src_shape), QUANT_MIN_BYTES), BLOCK_BYTES), QUANT_MIN_BYTES


def get_ascend_dequant_max_min_tmp_size(src_shape: Sequence[int], type_size: int) -> tuple[int, int]:
    """The vendor's scratch holds floats: a spare repeat, the scales and a block, and then all the rows or one."""
    _check_type_size(type_size)
    if len(src_shape) not in (1, 2):
        raise ValueError(f"the shape must have one or two axes, not {len(src_shape)}")
    fixed = 256 + 4 * src_shape[-1] + BLOCK_BYTES
    return fixed + 4 * _elements(src_shape), fixed + 4 * src_shape[-1]


def get_math_max_min_tmp_size(
    function: str, src_shape: Sequence[int], type_size: int, is_reuse_source: bool = False, is_integer: bool = False
) -> tuple[int, int]:
    """The most scratch that the `asc.adv` math function of that name uses, and the least with which it works."""
    if function not in SIZED_FUNCTIONS:
        raise ValueError(f"{function!r} is not a math function; these are: {', '.join(SIZED_FUNCTIONS)}")
    _check_type_size(type_size)
    dtype = ir.signed(8 * type_size) if is_integer else {2: ir.f16, 4: ir.f32}[type_size]
    least = math_min_bytes(function, dtype, is_reuse_source)
    return max(live_tensors(function, dtype, is_reuse_source) * _elements(src_shape) * type_size, least), least


def get_concat_tmp_size(platform: PlatformAscendC, elem_count: int, type_size: int) -> int:
    """The size of `concat`'s `tmp`."""
    _check_type_size(type_size)
    return elem_count * 8 * type_size if platform.chip.arch is Arch.INFERENCE else 0


def get_sort_tmp_size(platform: PlatformAscendC, elem_count: int, type_size: int) -> int:
    """The size of `sort`'s `tmp`."""
    return get_concat_tmp_size(platform, elem_count, type_size) or elem_count * 8
