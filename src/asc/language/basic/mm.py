"""The cube's loads and its multiply-accumulate."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from asc.language.core.dispatch import call
from asc.language.core.dtype import has_bits_for
from asc.language.core.ir_value import RuntimeBool, RuntimeInt, RuntimeNumeric, unwrap
from asc.language.core.tensor import GlobalTensor, LocalTensor
from asc.language.core.tracing import require_kernel
from asc.language.core.types.cube import (
    InitConstValueParams,
    LoadData2DParams,
    LoadData3DParamsV2,
    LoadDataRepeatParam,
    LoadDataRepeatParamWithStride,
    MmadParams,
)
from jumar import ir
from jumar.isa.cube import img2col_calls, img2col_registers, load_calls, mmad_calls
from jumar.isa.cube.params import FmatrixMode

__all__ = [
    "init_const_value",
    "load_data",
    "load_data_with_sparse",
    "load_data_with_stride",
    "load_data_with_transpose",
    "mmad",
    "mmad_with_sparse",
    "set_fmatrix",
    "set_hf32_mode",
    "set_hf32_trans_mode",
    "set_load_data_boundary",
    "set_load_data_padding_value",
    "set_load_data_repeat",
    "set_load_data_repeat_with_stride",
    "set_mm_layout_transform",
]

_LOAD_3D_FORMS = (img2col_calls.LOAD_3D_V1, img2col_calls.LOAD_3D_V2, img2col_calls.LOAD_3D_V2_PRO)


def init_const_value(dst: LocalTensor, init_const_value_params: InitConstValueParams) -> None:
    """Fill blocks of L1, L0A or L0B with one value."""
    call(load_calls.INIT_CONST_VALUE, dst, init_const_value_params)


def load_data(dst: LocalTensor, src: LocalTensor | GlobalTensor, *args: Any, **kwargs: Any) -> None:
    """Load fractals as they are, with 2D parameters, or unfold a feature map into them, with 3D ones.

    A V1 or V2 3D load first writes its feature map and its padding value to their registers. Pass
    `is_set_fmatrix=False` or `is_set_padding=False` to use what the registers hold instead.
    """
    call([*load_calls.LOAD_2D_FORMS, *_LOAD_3D_FORMS], dst, src, *args, **kwargs)


def load_data_with_stride(
    dst: LocalTensor,
    src: LocalTensor,
    params: LoadData3DParamsV2,
    is_set_fmatrix: bool = True,
    is_set_padding: bool = True,
) -> None:
    """On the 950: a 3D load that follows `set_load_data_repeat_with_stride`."""
    call(img2col_calls.LOAD_3D_WITH_STRIDE, dst, src, params, is_set_fmatrix, is_set_padding)


def load_data_with_transpose(dst: LocalTensor, src: LocalTensor, *args: Any, **kwargs: Any) -> None:
    """Load squares of fractals from L1, and transpose each."""
    call([load_calls.LOAD_WITH_TRANSPOSE, load_calls.LOAD_WITH_TRANSPOSE_V2], dst, src, *args, **kwargs)


def load_data_with_sparse(
    dst: LocalTensor, src: LocalTensor, idx: LocalTensor, load_data_params: LoadData2DParams
) -> None:
    """Load the kept half of a 4:2 sparse matrix into L0B, with the indices that say where each weight belongs."""
    call(load_calls.LOAD_WITH_SPARSE, dst, src, idx, load_data_params)


def mmad(dst: LocalTensor, fm: LocalTensor, filter: LocalTensor, *args: Any, **kwargs: Any) -> None:
    """`dst` = `fm` x `filter`, plus a bias or what `dst` holds: `mmad(dst, fm, filter, [bias], params)`."""
    call([mmad_calls.MMAD, mmad_calls.MMAD_WITH_BIAS], dst, fm, filter, *args, **kwargs)


def mmad_with_sparse(dst: LocalTensor, fm: LocalTensor, filter: LocalTensor, mmad_params: MmadParams) -> None:
    """`mmad` with a `filter` from `load_data_with_sparse`. `k` is the width of `fm`."""
    call(mmad_calls.MMAD_WITH_SPARSE, dst, fm, filter, mmad_params)


def set_fmatrix(
    l1_h: RuntimeInt,
    l1_w: RuntimeInt,
    pad_list: Sequence[RuntimeInt],
    fmatrix_mode: FmatrixMode = FmatrixMode.FMATRIX_LEFT,
) -> None:
    """Set the size of the feature map for later 3D loads, and its padding: left, right, top, bottom."""
    call(img2col_registers.SET_FMATRIX, l1_h, l1_w, pad_list, fmatrix_mode)


def set_load_data_boundary(boundary: RuntimeInt) -> None:
    """Make 3D loads go on from the start of L1 at this address: in bytes for V2, in blocks for V1; 0 for never."""
    call(img2col_registers.SET_BOUNDARY, boundary)


def set_load_data_padding_value(pad_value: RuntimeNumeric, dtype: ir.DType | None = None) -> None:
    """Set the padding of 3D loads that have `is_set_padding=False`.

    The register holds bits, so give the feature map's `dtype`: a plain Python number is an int32 or a float32.
    """
    require_kernel("set_load_data_padding_value")
    if dtype is None and isinstance(pad_value, np.generic) and pad_value.itemsize <= 4:
        dtype = ir.DTYPES[pad_value.dtype.name]
    if not isinstance(dtype, ir.DType | None):
        raise TypeError(f"set_load_data_padding_value: 'dtype' must be a dtype such as asc.float16, not {dtype!r}")
    value = unwrap(pad_value)
    if dtype is not None and dtype.is_integer and isinstance(value, int | float):
        if not has_bits_for(dtype, value) or value != int(value):
            raise ValueError(f"set_load_data_padding_value: pad_value is {value}, which {dtype} cannot hold")
    call(img2col_registers.SET_PADDING_VALUE, value if dtype is None else ir.coerce(value, dtype))


def set_load_data_repeat(param: LoadDataRepeatParam) -> None:
    """Make each later V2 or V2Pro load move several blocks of the unfolded matrix."""
    call(img2col_registers.SET_REPEAT, param)


def set_load_data_repeat_with_stride(param: LoadDataRepeatParamWithStride) -> None:
    """On the 950: `set_load_data_repeat` for `load_data_with_stride`."""
    call(img2col_registers.SET_REPEAT_WITH_STRIDE, param)


def set_hf32_mode(hf32_mode: RuntimeBool) -> None:
    """Make `mmad` round float32 operands to HF32, which is faster on the card."""
    call(mmad_calls.SET_HF32_MODE, hf32_mode)


def set_hf32_trans_mode(trans_mode: RuntimeBool) -> None:
    """Round ties in HF32 away from zero, instead of to even."""
    call(mmad_calls.SET_HF32_TRANS_MODE, trans_mode)


def set_mm_layout_transform(mm_layout_mode: RuntimeBool) -> None:
    """Choose whether `mmad` works along N or along M first. Results are the same."""
    call(mmad_calls.SET_MM_LAYOUT_TRANSFORM, mm_layout_mode)
