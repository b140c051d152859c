"""The nearest peer that runs without hardware: the add as a JAX Pallas kernel in TPU interpret mode."""

from __future__ import annotations

from collections.abc import Callable

import jax
import numpy as np
from jax.experimental import pallas
from jax.experimental.pallas import tpu

_LANES = 128
_TILE_ROWS = 8192 // _LANES


def _kernel(x_tile, y_tile, z_tile):
    z_tile[...] = x_tile[...] + y_tile[...]


def pallas_add(x: np.ndarray, y: np.ndarray, detect_races: bool = False) -> Callable[[], object]:
    """With the same 8192-element tiles as the add example."""
    left, right = (jax.numpy.asarray(array).reshape(-1, _LANES) for array in (x, y))
    tile = pallas.BlockSpec((_TILE_ROWS, _LANES), lambda step: (step, 0))
    call = pallas.pallas_call(
        _kernel,
        out_shape=jax.ShapeDtypeStruct(left.shape, left.dtype),
        grid=(len(left) // _TILE_ROWS,),
        in_specs=[tile, tile],
        out_specs=tile,
        interpret=tpu.InterpretParams(detect_races=detect_races),
    )
    compiled = jax.jit(call)
    return lambda: compiled(left, right).block_until_ready()
