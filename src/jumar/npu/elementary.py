"""Elementary functions on the device. They give a kernel's bits, which the CPU's own kernels miss by a unit or so."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache, partial
from typing import Any

import torch
from torch import Tensor
from torch._ops import OpOverload

from jumar import ir
from jumar.isa.numerics import elementary

_Lanewise = Callable[[ir.Value], ir.Value]
_LANES = 32
_FLOATS = (torch.float32, torch.float16, torch.bfloat16)


def kernel_for(op: OpOverload) -> Callable[..., Any]:
    """What computes `op` on CPU tensors as the device does."""
    name = op._schema.name.removeprefix("aten::")
    function = _FUNCTIONS.get(name.removesuffix("_"))
    return op._op if function is None else partial(_run, op, function, name.endswith("_"))


def _run(op: OpOverload, function: Callable[..., Tensor], is_in_place: bool, /, *args: Any, **kwargs: Any) -> Tensor:
    # On empty operands the CPU's kernel does no work, but still promotes their types or refuses them.
    options = {name: value for name, value in kwargs.items() if name != "out"}
    dtype = op.overloadpacket(*map(_emptied, args), **options).dtype
    if dtype not in _FLOATS:
        return op(*args, **kwargs)
    result = function(*(x.to(dtype) if isinstance(x, Tensor) else x for x in args), **options).to(dtype)
    if is_in_place or "out" in kwargs:
        # The CPU's kernel checks the target, and resizes it.
        return op(*args, **kwargs).copy_(result)
    return result


def _emptied(value: Any) -> Any:
    if not isinstance(value, Tensor):
        return value
    return value.new_empty(0) if value.dim() else value.clone()


def _compiled(function: _Lanewise, x: Tensor) -> Tensor:
    result = torch.empty_like(x, dtype=torch.float32)
    can_read = x.dtype == torch.float32 and x.stride() == result.stride() and not x.is_neg()
    source = x if can_read else result.copy_(x)
    _routine(function)(result.data_ptr(), source.data_ptr(), result.nbytes)
    return result


@cache
def _routine(function: _Lanewise) -> Callable[[int, int, int], int]:
    """Native code that applies `function` to so many bytes of float32."""
    # A program that calls none of these functions does not wait for LLVM to load.
    from jumar.sim.compile.libraries import entry_of
    from jumar.sim.native.routines import Library

    @Library(f"npu_{function.__name__}").routine
    def each(target: ir.Value, source: ir.Value, nbytes: ir.Value) -> None:
        def apply(offset: ir.Value, type_: ir.ValueType) -> None:
            ir.store(ir.Memory.HOST, target + offset, function(ir.load(ir.Memory.HOST, source + offset, type_)))

        step = _LANES * ir.f32.size
        in_vectors = nbytes - nbytes % step
        with ir.loop(0, in_vectors, step) as offset:
            apply(offset, ir.f32[_LANES])
        with ir.loop(in_vectors, nbytes, ir.f32.size) as offset:
            apply(offset, ir.f32)

    return entry_of(each)


def _in_float64(function: Callable[..., Tensor], *operands: Any) -> Tensor:
    """Kernels get these from the host's library in double precision, which rounds to the nearest float."""
    return function(*(x.double() if isinstance(x, Tensor) else x for x in operands))


def _power(base: Any, exponent: Any) -> Tensor:
    # A square is common, and one multiplication already gives the nearest float.
    is_square = not isinstance(exponent, Tensor) and exponent == 2
    return base * base if is_square else _in_float64(torch.pow, base, exponent)


def _softplus(x: Tensor, beta: float = 1, threshold: float = 20) -> Tensor:
    scaled = x.float() * beta
    return torch.where(scaled > threshold, x, _compiled(elementary.exp, scaled).double().log1p().float() / beta)


_FROM_HOST_LIBRARY = (
    *("sin", "cos", "tan", "asin", "acos", "atan", "atan2", "hypot"),
    *("sinh", "cosh", "tanh", "asinh", "acosh", "atanh", "erf", "log10", "log1p"),
)
_FUNCTIONS: dict[str, Callable[..., Tensor]] = {
    **{name: partial(_in_float64, getattr(torch, name)) for name in _FROM_HOST_LIBRARY},
    "exp": partial(_compiled, elementary.exp),
    "exp2": partial(_compiled, elementary.exp2),
    "log": partial(_compiled, elementary.ln),
    "log2": partial(_compiled, elementary.log2),
    "sqrt": partial(_compiled, elementary.sqrt),
    "rsqrt": partial(_compiled, elementary.rsqrt),
    "sigmoid": partial(_compiled, elementary.sigmoid),
    "silu": partial(_compiled, elementary.silu),
    "softplus": _softplus,
    "pow": _power,
}
