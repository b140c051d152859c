"""What the memories hold before a case runs."""

import re
from functools import cache

import ml_dtypes
import numpy as np

from jumar.ir import Memory

SLOT = 16384
AREAS = {
    "ub": (Memory.UB, SLOT), "l1": (Memory.L1, 4 * SLOT), "l0a": (Memory.L0A, 4 * SLOT), "l0b": (Memory.L0B, 4 * SLOT),
    "l0c": (Memory.L0C, 8 * SLOT), "bt": (Memory.BT, 1024), "fb": (Memory.FB, 2048), "gm": (Memory.GM, 4 * SLOT),
}  # fmt: skip
"""The helpers of `prelude.h`: the memory of each, and the bytes of one tensor."""
UB_TENSORS = 8
"""The scratch follows them."""
GM_BYTES = 8 * AREAS["gm"][1]
_TYPES = {"half": np.float16, "float": np.float32, "double": np.float64, "bfloat16_t": ml_dtypes.bfloat16}


def tensors_in(code):
    """The NumPy type of each tensor that the code names, by its area and its number. Bytes stand for the odd types."""
    found = re.findall(rf"\b({'|'.join(AREAS)})<([\w:]+)>\((\d)\)", code)
    return {(area, int(slot)): _numpy_type(name) for area, name, slot in reversed(found)}


def _numpy_type(name):
    return np.dtype(name[:-2] if re.fullmatch(r"u?int\d+_t", name) else _TYPES.get(name, np.uint8))


def is_float(dtype):
    return dtype.kind not in "iu"


def _any_numbers(rng, dtype, count):
    """Ordinary ones, arbitrary patterns of bits, and the extremes."""
    if is_float(dtype):
        info = ml_dtypes.finfo(dtype)
        extremes = np.array([0, -0.0, 1, np.inf, -np.inf, np.nan, info.max, info.min, info.smallest_subnormal], dtype)
    else:
        extremes = np.array([0, 1, np.iinfo(dtype).min, np.iinfo(dtype).max], dtype)
    ordinary = rng.standard_normal(count) * 8
    ordinary = (ordinary if is_float(dtype) else ordinary.astype(np.int64)).astype(dtype)
    kind, patterns = rng.integers(0, 8, count), np.frombuffer(rng.bytes(count * dtype.itemsize), dtype)
    return np.where(kind < 2, patterns, np.where(kind == 2, rng.choice(extremes, count), ordinary))


@cache
def _numbers(seed, dtype, nbytes, limits):
    rng, count = np.random.default_rng(seed), nbytes // dtype.itemsize
    if not limits:
        return _any_numbers(rng, dtype, count).view(np.uint8)
    low, high, *step = map(float, limits.split(":"))
    values = rng.uniform(low, high, count)
    if step or not is_float(dtype):
        values = values // (step or [1])[0] * (step or [1])[0]
    return (values if is_float(dtype) else values.astype(np.int64)).astype(dtype).view(np.uint8)


@cache
def _background(nbytes):
    return np.frombuffer(np.random.default_rng(0).bytes(nbytes), np.uint8)


def initial(case, chip, run):
    """The bytes of each memory."""
    sizes = {Memory[name]: size for name, size in chip.memory_bytes.items() if name in Memory.__members__}
    own = {Memory.UB: sizes[Memory.UB]}
    sizes = own if case.core == "vector" else sizes
    contents = {memory: _background(size).copy() for memory, size in (sizes | {Memory.GM: GM_BYTES}).items()}
    limits = dict(each.split("=") for each in case.data.split(",") if each)
    for (area, slot), dtype in tensors_in(case.code).items():
        memory, nbytes = AREAS[area]
        wanted = limits.get(f"{area}{slot}", limits.get("all", ""))
        seed = run, slot, list(AREAS).index(area)
        if memory in contents:
            contents[memory][slot * nbytes : (slot + 1) * nbytes] = _numbers(seed, dtype, nbytes, wanted)
    return contents
