"""Image pre-processing on the way into local memory (AIPP)."""

from __future__ import annotations

from typing import Any

from asc.language.core.aipp_types import AippParams
from asc.language.core.dispatch import bind, call
from asc.language.core.ir_value import describe
from asc.language.core.tensor import LocalTensor
from asc.language.core.types.cube import LoadImageToLocalParams
from jumar.isa.cube import image

__all__ = ["load_image_to_local", "set_aipp_functions"]


def set_aipp_functions(*args: Any, **kwargs: Any) -> None:
    """Choose the image that `load_image_to_local` reads, and what it does to each pixel.

    Call it as `set_aipp_functions(src0, [src1], input_format, config)`. `src1` is the UV plane of a YUV420SP image.
    """
    planes = ("src0", "src1") if len(args) + len(kwargs) > 3 else ("src0",)
    given = bind((*planes, "input_format", "config"), args, kwargs)
    config = given.pop("config", None)
    if not isinstance(config, AippParams):
        raise TypeError(f"set_aipp_functions: 'config' must be an AippParams, not {describe(config)}")
    call(image.SET_AIPP_FUNCTIONS, **given, dtype=config.dtype, **config.settings())


def load_image_to_local(dst: LocalTensor, load_data_params: LoadImageToLocalParams) -> None:
    """Load a crop of the image that `set_aipp_functions` chose."""
    call(image.LOAD_IMAGE_TO_LOCAL, dst, load_data_params)
