"""Transposes within UB."""

from __future__ import annotations

from typing import Any

from asc.language.core.dispatch import call
from asc.language.core.tensor import LocalTensor
from asc.language.core.tracing import require_kernel
from jumar import ir
from jumar.isa.reorder import transpose as records
from jumar.isa.scalar.language import REFUSE

__all__ = ["trans_data_to_5hd", "transpose"]


def transpose(dst: LocalTensor, src: LocalTensor, *args: Any, **kwargs: Any) -> None:
    """Transpose 16 by 16 elements of 16 bits; or with `shared_tmp_buffer, params`, between NCHW and NHWC."""
    call([records.TRANSPOSE, records.TRANSPOSE_EXT], dst, src, *args, **kwargs)


def trans_data_to_5hd(dst: Any, src: Any, params: Any, dtype: ir.DType | None = None) -> None:
    """Transpose sixteen blocks a repeat, each anywhere in UB.

    Both sides are lists of tensors, lists of addresses, or uint64 tensors that hold the addresses. With addresses,
    `dtype` is by default that of the tensor whose `get_phy_addr` came last.
    """
    if isinstance(dst, list | tuple) and any(isinstance(block, LocalTensor) for block in dst):
        call(records.TO_5HD_BY_TENSORS, dst, src, params)
        if dtype not in (None, dst[0].dtype):
            REFUSE(f"trans_data_to_5hd: dtype is {dtype}, but the tensors hold {dst[0].dtype}")
        return
    dtype = dtype or require_kernel("trans_data_to_5hd").objects.get("addressed dtype")
    if dtype is None:
        raise TypeError("trans_data_to_5hd cannot tell what these addresses hold; say so with dtype=")
    call([records.TO_5HD_BY_ADDRESSES, records.TO_5HD_BY_TABLES], dst, src, params, dtype)
