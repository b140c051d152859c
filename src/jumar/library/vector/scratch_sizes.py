"""How much scratch the vendor's library asks for. The host's tilings and the simulated bodies both go by it."""

from __future__ import annotations

from jumar.chips import REPEAT_BYTES
from jumar.ir import DType, i32

QUANT_MIN_BYTES = 512

# How many tensors of the source's size a function keeps alive, for 16-bit and for 32-bit elements.
_LIVE_TENSORS = {
    "acos": (6, 2),
    "acosh": (2, 1),
    "asin": (6, 2),
    "asinh": (3, 3),
    "atan": (12, 5),
    "atanh": (4, 1),
    "axpy": (4, 0),
    "ceil": (2, 1),
    "cos": (8, 3),
    "cosh": (6, 2),
    "digamma": (16, 7),
    "erf": (8, 3),
    "erfc": (16, 7),
    "exp": (8, 3),
    "floor": (2, 0),
    "fmod": (8, 1),
    "frac": (4, 0),
    "lgamma": (26, 8),
    "log": (0, 0),
    "log10": (0, 0),
    "log2": (4, 0),
    "power": (14, 4),
    "round": (1, 0),
    "sigmoid": (1, 1),
    "sign": (3, 3),
    "sin": (8, 3),
    "sinh": (4, 1),
    "tan": (10, 4),
    "tanh": (4, 1),
    "trunc": (2, 1),
    "xor": (1, 1),
}
_LIVE_FOR_INTEGER_POWER = 6
# With `is_reuse_source`, these take one of them from a float32 source.
_REUSING = frozenset(("cos", "digamma", "exp", "lgamma", "sin"))

MATH_FUNCTIONS = tuple(_LIVE_TENSORS)
"""Those whose sizes C++ gets from `GetNameMaxMinTmpSize`. The others' functions have names of their own."""
_LIVE_TENSORS |= {"geglu": (4, 0), "swiglu": (6, 0), "gelu": (3, 3), "faster_gelu": (3, 3)}
_LIVE_TENSORS |= dict.fromkeys(("silu", "swish"), (0, 0))
SIZED_FUNCTIONS = tuple(_LIVE_TENSORS)


def live_tensors(function: str, dtype: DType, reuses_source: bool) -> int:
    if function == "power" and dtype is i32:
        return _LIVE_FOR_INTEGER_POWER
    narrow, wide = _LIVE_TENSORS[function]
    return narrow if dtype.size < 4 else wide - (reuses_source and function in _REUSING)


def math_min_bytes(function: str, dtype: DType, reuses_source: bool) -> int:
    if function == "exp" and dtype.size < 4:
        return 4 * REPEAT_BYTES
    return live_tensors(function, dtype, reuses_source) * REPEAT_BYTES
