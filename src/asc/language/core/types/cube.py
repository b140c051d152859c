"""The parameter structs of the cube's calls."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from asc.language.core.ir_value import CLASSES, describe, unwrap
from asc.language.core.params import Params
from jumar import ir
from jumar.isa.cube import params as structs
from jumar.isa.cube.fixpipe import CO2Layout

__all__ = [
    "DataCopyCO12DstParams",
    "DataCopyEnhancedParams",
    "Dn2NzParams",
    "FixpipeConfig",
    "FixpipeParamsArch3510",
    "FixpipeParamsV220",
    "InitConstValueParams",
    "LoadData2DMxParams",
    "LoadData2DParams",
    "LoadData2DParamsV2",
    "LoadData2dTransposeParams",
    "LoadData2dTransposeParamsV2",
    "LoadData3DParamsV1",
    "LoadData3DParamsV2",
    "LoadData3DParamsV2Pro",
    "LoadDataRepeatParam",
    "LoadDataRepeatParamWithStride",
    "LoadImageToLocalParams",
    "MmadParams",
    "Nd2NzParams",
    "Nz2NdParamsFull",
]

_EXACT_IN_FLOAT32 = 1 << 24


class _WithElement(Params):
    """A struct with one field of the tensor's type. That is kept as a float32, or as an int64 if it needs one."""

    _struct_for: ClassVar[Callable[[ir.DType], ir.StructType]]
    _element: ClassVar[str]

    def __init_subclass__(cls, struct_for: Callable[[ir.DType], ir.StructType], element: str) -> None:
        cls._struct_for, cls._element = struct_for, element
        CLASSES[cls.__name__] = cls

    @classmethod
    def _fields(cls) -> Sequence[ir.Field]:
        return cls._struct_for(ir.f32).fields

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        given = self.bind([member.name for member in self._fields()], args, kwargs)
        pads = unwrap(given.get("pad_list"))
        if isinstance(pads, tuple) and len(pads) != 4:
            raise ValueError(
                f"{type(self).__name__}: pad_list has {len(pads)} items, but needs left, right, top, bottom"
            )
        value = unwrap(given.get(self._element))
        if isinstance(value, ir.Value):
            whole = value.dtype.is_integer
        else:
            whole = isinstance(value, int) and abs(value) > _EXACT_IN_FLOAT32
        self.declare(type(self)._struct_for(ir.i64 if whole else ir.f32), given)


class InitConstValueParams(_WithElement, struct_for=structs.init_const_value_params, element="init_value"):
    """`repeat_times` runs of `block_num` blocks, `dst_gap` apart. A block is 32 bytes in L1 and a fractal in L0."""


class LoadData2DParams(Params, struct=structs.LOAD_2D):
    """`repeat_times` fractals from `start_index`, `src_stride` apart, with `dst_gap` fractals left between them."""


class LoadData2DParamsV2(Params, struct=structs.LOAD_2D_V2):
    """On the 950: `m_step` x `k_step` fractals of an NZ matrix. The strides lead to the next column of fractals."""


class LoadData2dTransposeParams(Params, struct=structs.LOAD_TRANSPOSE):
    """`repeat_times` squares to transpose. The source is counted in squares, and the gaps in fractals."""


class LoadData2dTransposeParamsV2(Params, struct=structs.LOAD_TRANSPOSE_V2):
    """On the 950: `repeat_times` squares to transpose, with everything counted in fractals."""


class LoadData3DParamsV1(_WithElement, struct_for=structs.load_3d_v1, element="pad_value"):
    """Img2col on the older chips, a fractal at a time: along the taps in `repeat_mode` 0, along the windows in 1."""


class LoadData3DParamsV2(_WithElement, struct_for=structs.load_3d_v2, element="pad_value"):
    """Img2col of `m_extension` windows by `k_extension` columns. `pad_list` is left, right, top, bottom."""


class LoadData3DParamsV2Pro(Params, struct=structs.LOAD_3D_V2_PRO):
    """Img2col with packed fields, which takes the feature map and the padding value from their registers.

    From the low end, `ext_config` holds k_extension, m_extension, k_start_pt and m_start_pt in 16 bits each, and
    `filter_config` the stride, the size and the dilation, each as a byte for the width and one for the height.
    """


class LoadDataRepeatParam(Params, struct=structs.REPEAT, order=("repeat_time", "repeat_stride")):
    """`repeat_time` blocks per 3D load, `repeat_stride` fractals apart: along M in `repeat_mode` 0, along K in 1."""


class LoadDataRepeatParamWithStride(Params, struct=structs.REPEAT_WITH_STRIDE, order=("repeat_time", "repeat_stride")):
    """On the 950: `LoadDataRepeatParam`, and the fractals from one column of the result to the next."""


class LoadImageToLocalParams(Params, struct=structs.LOAD_IMAGE):
    """The crop of an image and the padding around it, in pixels."""

    def __init__(self, *args: Any, sid: int = 0, **kwargs: Any) -> None:
        # pyasc lists a last parameter, `sid`, which the vendor reserves.
        super().__init__(*(args[:-1] if len(args) == len(self._order) + 1 else args), **kwargs)


class MmadParams(Params, struct=structs.MMAD):
    """The sizes of a product. With `cmatrix_init_val=False` it is added to the bias, or to what `dst` holds.

    Six positional arguments are `m, n, k, unit_flag, cmatrix_source, cmatrix_init_val`, as in Ascend C.
    """

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        short = ("m", "n", "k", "unit_flag", "cmatrix_source", "cmatrix_init_val")
        if len(args) == len(short) or (len(args) < len(short) and any(name in kwargs for name in short[4:])):
            super().__init__(**dict(zip(short, args, strict=False)), **kwargs)
        else:
            super().__init__(*args, **kwargs)


class Dn2NzParams(Params, struct=structs.DN2NZ):
    """On the 950: as `Nd2NzParams`, for matrices that global memory holds column by column."""


class LoadData2DMxParams(Params, struct=structs.LOAD_SCALES):
    """On the 950: block scales to load. X counts groups of 16 rows, and Y and the strides count pairs of scales."""


class FixpipeParamsV220(
    Params,
    struct=structs.FIXPIPE,
    order=(
        *("n_size", "m_size", "src_stride", "dst_stride", "quant_pre", "deq_scalar"),
        *("nd_num", "src_nd_stride", "dst_nd_stride", "relu_en"),
    ),
):
    """`m_size` x `n_size` results, from a matrix of `src_stride` rows.

    `dst_stride` is the elements in a row of the destination, or for NZ the blocks from one column to the next. The 950
    counts those in elements too.
    """


class FixpipeParamsArch3510(Params):
    """On the 950: as `FixpipeParamsV220`, for one `layout`, and with `dst_stride` always in elements.

    Several matrices take `nd_num`, `src_nd_stride` and `dst_nd_stride` as rows, and as columns `dn_num`,
    `src_nz_matrix_stride` and `dst_dn_matrix_stride`. The source strides count rows of 16 results.

    Into UB, the results go to the vector core `sub_block_id`. With a `dual_dst_ctl` of 1 each core gets half of the
    rows instead, and with 2 half of the columns.
    """

    @classmethod
    def _fields(cls) -> Sequence[ir.Field]:
        return structs.fixpipe_3510(CO2Layout.ROW_MAJOR).fields

    def __init__(self, *args: Any, layout: CO2Layout = CO2Layout.ROW_MAJOR, **kwargs: Any) -> None:
        if not isinstance(layout, CO2Layout):
            raise TypeError(f"FixpipeParamsArch3510: 'layout' must be a CO2Layout, not {describe(layout)}")
        struct = structs.fixpipe_3510(layout)
        self.declare(struct, self.bind([member.name for member in struct.fields], args, kwargs))


CLASSES["FixpipeParamsArch3510"] = FixpipeParamsArch3510


@dataclass(frozen=True)
class FixpipeConfig:
    """The layout in which `fixpipe` writes."""

    layout: CO2Layout

    @classmethod
    def cfg_nz(cls) -> FixpipeConfig:
        return cls(CO2Layout.NZ)

    @classmethod
    def cfg_row_major(cls) -> FixpipeConfig:
        return cls(CO2Layout.ROW_MAJOR)

    @classmethod
    def cfg_column_major(cls) -> FixpipeConfig:
        return cls(CO2Layout.COLUMN_MAJOR)


class Nd2NzParams(Params, struct=structs.ND2NZ):
    """`nd_num` matrices of `n_value` x `d_value`, with rows `src_d_value` apart, to be laid out as NZ."""


class Nz2NdParamsFull(Params, struct=structs.NZ2ND):
    """`nd_num` NZ matrices of `n_value` x `d_value`, to be laid out as rows `dst_d_stride` apart."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        # pyasc has an eighth parameter for its own use, and scripts that fill it run there.
        super().__init__(*(args[:-1] if len(args) == len(self._order) + 1 else args), **kwargs)


class DataCopyCO12DstParams(Params, struct=structs.CO1_TO_DST):
    """A copy out of L0C, like `fixpipe`'s, which takes its scales from the `set_fix_pipe_*` calls."""


class DataCopyEnhancedParams(Params, struct=structs.ENHANCED):
    """How the inference chip converts results on their way out of L0C. Other copies ignore it."""
