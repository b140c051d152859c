"""The parameter structs of the gathers, transposes and merges. Strides count blocks of 32 bytes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from asc.language.core.params import Params
from jumar.isa.reorder.broadcast import BRCB_REPEAT_PARAMS
from jumar.isa.reorder.compress import GATHER_MASK_PARAMS
from jumar.isa.reorder.copy import COPY_REPEAT_PARAMS
from jumar.isa.reorder.indexed import GATHER_REPEAT_PARAMS
from jumar.isa.reorder.transpose import TRANS_DATA_TO_5HD_PARAMS, TRANSPOSE_PARAMS_EXT

if TYPE_CHECKING:
    from asc.language.core.ir_value import RuntimeBool, RuntimeInt
    from asc.language.core.tensor import LocalTensor
    from jumar.ir import DType

__all__ = [
    "BrcbRepeatParams",
    "CopyRepeatParams",
    "GatherMaskParams",
    "GatherRepeatParams",
    "MrgSort4Info",
    "MrgSortSrcList",
    "TransDataTo5HDParams",
    "TransposeParamsExt",
]


class BrcbRepeatParams(Params, struct=BRCB_REPEAT_PARAMS):
    """Where `brcb` writes: the strides of `dst` between blocks and between repeats, in blocks."""


class CopyRepeatParams(Params, struct=COPY_REPEAT_PARAMS):
    """The block strides `dst_stride, src_stride` and the repeat strides `dst_repeat_size, src_repeat_size`."""


class GatherRepeatParams(Params, struct=GATHER_REPEAT_PARAMS):
    """Where `gatherb` writes: the strides of `dst` between blocks and between repeats, in blocks."""


class GatherMaskParams(Params, struct=GATHER_MASK_PARAMS):
    """How many repeats `gather_mask` makes, and the strides of its source and its pattern."""


class TransposeParamsExt(Params, struct=TRANSPOSE_PARAMS_EXT):
    """The four dimensions of the tensor that `transpose` takes, and the kind of transposition."""


class TransDataTo5HDParams(Params, struct=TRANS_DATA_TO_5HD_PARAMS):
    """The repeats and strides of `trans_data_to_5hd`, and which half of each block it uses.

    The halves are for 8-bit elements. A single repeat starts one stride past its addresses.
    """


@dataclass
class MrgSortSrcList:
    """Two to four sorted queues."""

    dtype: DType
    src1: LocalTensor
    src2: LocalTensor
    src3: LocalTensor | None = None
    src4: LocalTensor | None = None


@dataclass
class MrgSort4Info:
    """The records in each of four queues, and in `valid_bit` which queues take part: 3, 7 or 15."""

    element_lengths: Sequence[RuntimeInt]
    if_exhausted_suspension: RuntimeBool = False
    valid_bit: RuntimeInt = 15
    repeat_times: RuntimeInt = 1
