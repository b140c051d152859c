"""How many cores the operators use."""

import os

import torch

_CORES = "OPS_TILELANG_NUM_VECTOR_CORES"


def get_num_ai_cores() -> int:
    return int(torch.npu.get_device_properties().cube_core_num)


def get_num_vector_cores() -> int:
    """Twice the AI cores, capped by `OPS_TILELANG_NUM_VECTOR_CORES`."""
    cores, cap = 2 * get_num_ai_cores(), os.environ.get(_CORES, "").strip()
    if cap and not (cap.isdecimal() and int(cap) > 0):
        raise ValueError(f"{_CORES} is {cap!r}, but must be a positive integer")
    return min(cores, int(cap)) if cap else cores
