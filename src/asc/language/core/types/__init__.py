"""The parameter structs."""

from typing import TYPE_CHECKING

from asc._exports import export

if TYPE_CHECKING:
    from asc.language.core.types.cube import *
    from asc.language.core.types.movement import *
    from asc.language.core.types.reorder import *
    from asc.language.core.types.shape_info import *
    from asc.language.core.types.vector import *

export(
    __name__,
    cube="DataCopyCO12DstParams DataCopyEnhancedParams FixpipeConfig FixpipeParamsArch3510 FixpipeParamsV220 "
    "InitConstValueParams LoadData2DParams LoadData2DParamsV2 LoadData2dTransposeParams "
    "LoadData2dTransposeParamsV2 LoadData3DParamsV1 LoadData3DParamsV2 LoadData3DParamsV2Pro "
    "LoadDataRepeatParam LoadDataRepeatParamWithStride LoadImageToLocalParams MmadParams Nd2NzParams "
    "Nz2NdParamsFull Dn2NzParams LoadData2DMxParams",
    movement="CheckLocalMemoryIAParam DataCopyExtParams DataCopyPadExtParams DataCopyPadParams DataCopyParams "
    "LoopModeParams SliceInfo",
    reorder="BrcbRepeatParams CopyRepeatParams GatherMaskParams GatherRepeatParams MrgSort4Info MrgSortSrcList "
    "TransDataTo5HDParams TransposeParamsExt",
    shape_info="ShapeInfo get_shape_size",
    vector="BinaryRepeatParams UnaryRepeatParams VdeqInfo",
)
