"""Reductions. They combine in rank order and round at each step, so that every transport gives the same bits."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache

import numpy as np

from jumar.hccl.traffic import Terms
from jumar.library.collectives.vocabulary import HcclDataType, HcclReduceOp

_Type = HcclDataType
ITEM_BYTES = {
    **dict.fromkeys((_Type.INT8, _Type.UINT8, _Type.HIF8, _Type.FP8E4M3, _Type.FP8E5M2, _Type.FP8E8M0), 1),
    **dict.fromkeys((_Type.INT16, _Type.UINT16, _Type.FP16, _Type.BFP16), 2),
    **dict.fromkeys((_Type.INT32, _Type.UINT32, _Type.FP32), 4),
    **dict.fromkeys((_Type.INT64, _Type.UINT64, _Type.FP64), 8),
}
COMBINE = {HcclReduceOp.SUM: np.add, HcclReduceOp.MAX: np.maximum, HcclReduceOp.MIN: np.minimum}

_NUMPY = {_Type.INT8: "i1", _Type.INT16: "i2", _Type.INT32: "i4", _Type.FP16: "f2", _Type.FP32: "f4", _Type.HIF8: "u1"}
_SMALL_FLOATS = {_Type.BFP16: "bfloat16", _Type.FP8E4M3: "float8_e4m3fn", _Type.FP8E5M2: "float8_e5m2"}
_CHUNK = 1 << 16
"""Elements at a time. The running total stays in the processor's cache, and a target may be its own source."""


@cache
def _dtype_of(data_type: HcclDataType) -> np.dtype:
    if data_type in _NUMPY:
        return np.dtype(_NUMPY[data_type])
    import ml_dtypes

    return np.dtype(getattr(ml_dtypes, _SMALL_FLOATS[data_type]))


def _widen(codes: np.ndarray, terms: Terms) -> np.ndarray:
    if terms.data_type is _Type.HIF8:
        codes = _hifloat8_values()[codes]
    return codes.astype(_dtype_of(terms.result_type), copy=False)


@cache
def _hifloat8_values() -> np.ndarray:
    """By code. A prefix gives the exponent's width, and the exponent's sign takes the place of its leading one."""
    magnitudes = [0.0, *(2.0**power for power in range(-22, -15))]
    for width, precision in ((0, 3), (1, 3), (2, 3), (3, 2), (4, 1)):
        lead = 1 << width >> 1
        for field in range(1 << width):
            power = -field if field & lead else field | lead
            magnitudes += [(1 + fraction / (1 << precision)) * 2.0**power for fraction in range(1 << precision)]
    magnitudes[magnitudes.index(1.5 * 2**15)] = np.inf
    return np.array([*magnitudes, np.nan, *(-value for value in magnitudes[1:])], np.float32)


def reduce_into(targets: Sequence[np.ndarray], sources: Sequence[np.ndarray], terms: Terms) -> None:
    """All are arrays of bytes, and the sources are in rank order."""
    assert terms.op is not None
    combine, result_dtype = COMBINE[terms.op], _dtype_of(terms.result_type)
    first, *others = (source.view(_dtype_of(terms.data_type)) for source in sources)
    results = [target.view(result_dtype) for target in targets]
    scratch = np.empty(min(first.size, _CHUNK), result_dtype)
    with np.errstate(all="ignore"):
        for start in range(0, first.size, _CHUNK):
            part = slice(start, start + _CHUNK)
            total = _widen(first[part], terms)
            for other in others:
                total = combine(total, _widen(other[part], terms), out=scratch[: total.size])
            for result in results:
                result[part] = total
