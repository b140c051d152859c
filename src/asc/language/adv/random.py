"""Random numbers, on the Ascend 950."""

from __future__ import annotations

from typing import Any

from asc.language.core.dispatch import call
from asc.language.core.params import Params
from asc.language.core.tensor import LocalTensor
from jumar.library.vector import philox

__all__ = ["PhiloxRandomParams", "philox_random"]


class PhiloxRandomParams(Params, struct=philox.PHILOX_PARAMS):
    """`row` rows of `column` numbers, which start `stride` apart in the generator's stream."""


def philox_random(dst: LocalTensor, *args: Any, **kwargs: Any) -> None:
    """`(dst, key, counter, count or params, rounds=7)`: random words, or floats from 0 up to 1."""
    call(philox.PHILOX_RANDOM, dst, *args, **kwargs)
