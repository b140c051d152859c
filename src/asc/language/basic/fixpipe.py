"""The fixpipe, which carries results out of L0C."""

from __future__ import annotations

from typing import Any

from asc.language.core.dispatch import call
from asc.language.core.ir_value import RuntimeInt
from asc.language.core.tensor import GlobalTensor, LocalTensor
from asc.language.core.types.cube import FixpipeConfig, FixpipeParamsArch3510
from jumar.ir import Memory
from jumar.isa.cube import fixpipe_calls

__all__ = ["fixpipe", "set_fix_pipe_config", "set_fix_pipe_nz2nd_flag", "set_fix_pipe_pre_quant_flag"]


def _as_layout(argument: Any) -> Any:
    if getattr(argument, "__self__", None) is FixpipeConfig:
        argument = argument()
    return argument.layout if isinstance(argument, FixpipeConfig) else argument


def fixpipe(dst: GlobalTensor | LocalTensor, src: LocalTensor, *args: Any, **kwargs: Any) -> None:
    """Copy results to global memory, L1 or on the 950 UB, converted to the type of `dst`.

    Call it as `fixpipe(dst, src, [cbuf_workspace], params, [config])`. `cbuf_workspace` holds a scale for each column.
    """
    named = {name: _as_layout(argument) for name, argument in kwargs.items()}
    is_to_ub = isinstance(dst, LocalTensor) and getattr(dst.ref.type, "memory", None) is Memory.UB
    if is_to_ub and any(isinstance(each, FixpipeParamsArch3510) for each in (*args, *kwargs.values())):
        named["is_to_ub"] = True
    call(fixpipe_calls.FIXPIPE_FORMS, dst, src, *map(_as_layout, args), **named)


def set_fix_pipe_pre_quant_flag(config: RuntimeInt) -> None:
    """Set the one scale with which `data_copy` quantises results: a float32's bits, an offset and a sign."""
    call(fixpipe_calls.SET_PRE_QUANT_FLAG, config)


def set_fix_pipe_config(*args: Any, **kwargs: Any) -> None:
    """Set the scales, one for each column, with which `data_copy` quantises results.

    Call it as `set_fix_pipe_config([relu_pre], quant_pre, [is_unit_flag])`.
    """
    call([fixpipe_calls.SET_SCALES, fixpipe_calls.SET_SLOPES_AND_SCALES], *args, **kwargs)


def set_fix_pipe_nz2nd_flag(nd_num: RuntimeInt, src_nd_stride: RuntimeInt, dst_nd_stride: RuntimeInt) -> None:
    """Set how many matrices `data_copy` takes out of L0C as rows, and how far apart they are."""
    call(fixpipe_calls.SET_NZ2ND_FLAG, nd_num, src_nd_stride, dst_nd_stride)
