"""Scratch sizes and tilings of the activations, the reductions and the other forms of softmax.

Shapes and sizes are as in `vector`. The figures are those of A2 and A3, on every chip.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import partial

from jumar.chips import BLOCK_BYTES, REPEAT_BYTES
from jumar.library.tiling import vector
from jumar.library.tiling.platform import PlatformAscendC
from jumar.library.tiling.problem import round_up
from jumar.library.tiling.vector import get_math_max_min_tmp_size, rows_and_width, softmax_fields

Shape = Sequence[int]
_FLOAT = 4
_STRIP = REPEAT_BYTES // _FLOAT
_BASIC_ROWS = 8

get_geglu_max_min_tmp_size = partial(get_math_max_min_tmp_size, "geglu")
get_swiglu_max_min_tmp_size = partial(get_math_max_min_tmp_size, "swiglu")
get_silu_tmp_size = partial(get_math_max_min_tmp_size, "silu")
get_swish_tmp_size = partial(get_math_max_min_tmp_size, "swish")
get_log_softmax_min_tmp_size = vector.get_softmax_min_tmp_size
get_log_softmax_max_tmp_size = vector.get_softmax_max_tmp_size
log_softmax_tiling_func = vector.softmax_tiling_func


def get_gelu_max_min_tmp_size(shape: Shape, type_size: int) -> tuple[int, int]:
    return get_math_max_min_tmp_size("gelu", shape, _FLOAT)


def get_gelu_max_tmp_size(shape: Shape, type_size: int) -> int:
    return get_gelu_max_min_tmp_size(shape, type_size)[0]


def get_gelu_min_tmp_size(shape: Shape, type_size: int) -> int:
    return get_gelu_max_min_tmp_size(shape, type_size)[1]


def get_clamp_max_min_tmp_size(shape: Shape, type_size: int, is_reuse_source: bool = False) -> tuple[int, int]:
    most, least = get_math_max_min_tmp_size("sigmoid", shape, type_size)
    return most // type_size, least // type_size


def get_sum_max_min_tmp_size(n: int, type_size: int, is_reuse_source: bool = False) -> tuple[int, int]:
    """A partial sum for each repeat of a row of `n` elements."""
    if n <= 0 or type_size not in (2, 4):
        raise ValueError(f"n is {n} and type_size is {type_size}, but they must be positive, and 2 or 4")
    size = round_up(-(-n * type_size // REPEAT_BYTES) * type_size, BLOCK_BYTES)
    return size, size


def get_reduce_max_min_tmp_size(shape: Shape, *options: object) -> tuple[int, int]:
    """What the simulated reductions need, for any dtype and pattern. The vendor's may ask for more."""
    return get_sum_max_min_tmp_size(shape[-1], _FLOAT)


get_reduce_sum_max_min_tmp_size = get_reduce_mean_max_min_tmp_size = get_reduce_max_min_tmp_size
get_reduce_max_max_min_tmp_size = get_reduce_min_max_min_tmp_size = get_reduce_max_min_tmp_size


def get_cumsum_max_min_tmp_size(
    shape: Shape, type_size: int, is_last_axis: bool = True, is_reuse_source: bool = False
) -> tuple[int, int]:
    """Along the last axis the vendor transposes 16 rows at a time."""
    rows, width = rows_and_width(shape, type_size)
    if not is_last_axis:
        return (rows * width * _FLOAT * (type_size < _FLOAT),) * 2
    row_bytes = width * type_size * (2 if type_size == _FLOAT else 3)
    return round_up(rows, 16) * row_bytes, 16 * row_bytes


def get_broadcast_max_min_tmp_size(
    platform: PlatformAscendC, src_shape: Shape, dst_shape: Shape, type_size: int, is_reuse_source: bool = False
) -> tuple[int, int]:
    """What the vendor's call asks for. The simulated one uses none."""
    src, dst = tuple(src_shape), tuple(dst_shape)
    has_axes = len(src) == len(dst) and len(dst) in (1, 2)
    if not has_axes or any(a not in (1, b) or b <= 0 for a, b in zip(src, dst, strict=True)):
        raise ValueError(f"{src} cannot be broadcast to {dst}: both need 1 or 2 axes, and src's are 1 or dst's")
    if type_size not in (1, 2, 4):
        raise ValueError(f"type_size is {type_size}, but must be 1, 2 or 4")
    # Bytes go by way of float16.
    size = max(type_size, 2)
    widened = sum(round_up(math.prod(shape) * size, BLOCK_BYTES) for shape in (src, dst)) if type_size == 1 else 0
    is_plain = src == dst or math.prod(src) == 1
    if is_plain and not widened:
        return 0, 0
    if is_plain or src[1] != 1:
        return (widened + BLOCK_BYTES,) * 2
    # Each element of a column first fills a block. Rows that end inside a block are built padded, and then packed.
    (rows, width), fewest = dst, BLOCK_BYTES // size
    padded = round_up(width * size, BLOCK_BYTES) if width % fewest else 0
    return widened + round_up(rows, 8) * BLOCK_BYTES + rows * padded, widened + fewest * (BLOCK_BYTES + padded)


def _flash_row_bytes(width: int, type_size: int, statistic_size: int) -> int:
    return (BLOCK_BYTES // statistic_size + _STRIP + (width if type_size < _FLOAT else 0)) * _FLOAT


def get_softmax_flash_v2_min_tmp_size(
    shape: Shape,
    type_size: int,
    statistic_size: int,
    is_update: bool,
    is_basic_block: bool = False,
    is_packed: bool = False,
) -> int:
    """The least scratch with which `softmax_flash_v2` works. `statistic_size` is the type size of `sum` and `max`."""
    rows, width = rows_and_width(shape, type_size)
    least = _BASIC_ROWS if is_basic_block and width % _STRIP == 0 else 1
    return (min(BLOCK_BYTES // type_size, rows) if is_packed else least) * _flash_row_bytes(
        width, type_size, statistic_size
    )


def get_softmax_flash_v2_max_tmp_size(shape: Shape, type_size: int, statistic_size: int, *options: bool) -> int:
    """The scratch with which `softmax_flash_v2` takes all rows at once."""
    rows, width = rows_and_width(shape, type_size)
    return rows * _flash_row_bytes(width, type_size, statistic_size)


def _rows_in(scratch_bytes: int, row_bytes: int, rows: int, unit: int = _BASIC_ROWS) -> int:
    if scratch_bytes < row_bytes:
        raise ValueError(f"the scratch has {scratch_bytes} bytes, but one row needs {row_bytes}")
    split = min(scratch_bytes // row_bytes, rows)
    return split - split % unit if unit < split < rows else split


def softmax_flash_v2_tiling_func(
    shape: Shape,
    type_size: int,
    statistic_size: int,
    scratch_bytes: int,
    is_update: bool,
    is_basic_block: bool = False,
    is_packed: bool = False,
) -> dict[str, int]:
    """The fields of the tiling of a `softmax_flash_v2` that has this much scratch."""
    rows, width = rows_and_width(shape, type_size)
    unit = BLOCK_BYTES // type_size if is_packed else _BASIC_ROWS
    split = _rows_in(scratch_bytes, _flash_row_bytes(width, type_size, statistic_size), rows, unit)
    return softmax_fields(rows, width, split, statistic_size)


def get_softmax_grad_min_tmp_size(
    shape: Shape, type_size: int, is_front: bool = False, is_reuse_source: bool = False
) -> int:
    width, block = rows_and_width(shape, type_size)[1], BLOCK_BYTES // type_size
    if type_size < _FLOAT:
        return (2 * block + 3 * width + _STRIP) * _FLOAT
    return ((1 if is_front else 2) * block + width + _STRIP) * _FLOAT


def get_softmax_grad_max_tmp_size(shape: Shape, type_size: int, *options: bool) -> int:
    return rows_and_width(shape, type_size)[0] * get_softmax_grad_min_tmp_size(shape, type_size, *options)


def softmax_grad_tiling_func(
    shape: Shape, type_size: int, scratch_bytes: int, is_front: bool = False
) -> dict[str, int]:
    rows, width = rows_and_width(shape, type_size)
    split = _rows_in(scratch_bytes, get_softmax_grad_min_tmp_size(shape, type_size, is_front), rows)
    return softmax_fields(rows, width, split, type_size)
