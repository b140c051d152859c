"""Holds an operator to its PyTorch reference."""

from typing import Any

import torch
from torch import Tensor
from torch.utils._pytree import tree_leaves

from jumar import ops
from jumar.ops import reference
from jumar.ops.common.formats import SCALED
from jumar.ops.suite.catalog import CATALOG
from jumar.ops.suite.inputs import Call, moved

_TOLERANCES = {torch.float32: {"rtol": 2e-5, "atol": 2e-5}, torch.bfloat16: {"rtol": 2**-7, "atol": 1e-4}}
_MOST_CODES_OFF = 0.002
"""The share of cast values that a last-bit difference in float32 may tip to the neighbouring code."""


def compare(name: str, call: Call) -> None:
    """Raises an `AssertionError` if the results differ, or what the call leaves in its arguments."""
    args, kwargs = call.arguments()
    npu_args, npu_kwargs = moved((args, kwargs), "npu")
    actual = getattr(ops, name)(*npu_args, **npu_kwargs)
    expected = getattr(reference, name)(*args, **kwargs)
    assert_matches(moved(actual, "cpu"), expected, CATALOG[name].is_exact)
    assert_matches(moved((npu_args, npu_kwargs), "cpu"), (args, kwargs), is_exact=True)


def assert_matches(actual: Any, expected: Any, is_exact: bool = False) -> None:
    for ours, theirs in zip(tree_leaves(actual), tree_leaves(expected), strict=True):
        if not isinstance(theirs, Tensor):
            torch.testing.assert_close(ours is None, theirs is None)
        elif ours.dtype == theirs.dtype and theirs.dtype in SCALED.values():
            _assert_codes_match(ours, theirs, is_exact)
        else:
            exactly = {"rtol": 0.0, "atol": 0.0}
            tolerance = exactly if is_exact else _TOLERANCES.get(theirs.dtype, exactly)
            torch.testing.assert_close(ours, theirs, equal_nan=True, **tolerance)


def _assert_codes_match(ours: Tensor, theirs: Tensor, is_exact: bool) -> None:
    step, least = (0.125, 2**-9) if ours.dtype == torch.float8_e4m3fn else (0.5, 0.5)
    actual, expected = reference.decode(ours), reference.decode(theirs)
    torch.testing.assert_close(actual, expected, equal_nan=True, rtol=step, atol=least)
    off = int((actual.nan_to_num() != expected.nan_to_num()).sum())
    if off > (0 if is_exact else 1 + _MOST_CODES_OFF * actual.numel()):
        raise AssertionError(f"{off} of {actual.numel()} values have the code next to the reference's")
