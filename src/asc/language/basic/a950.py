"""The calls that only the Ascend 950 has.

A vector call here ends in `count`. Those with a `scalar` may end in `mask, repeat_times, repeat_params` instead.
"""

from __future__ import annotations

from typing import Any

from asc.language.core.dispatch import call
from asc.language.core.ir_value import RuntimeInt, RuntimeNumeric
from asc.language.core.tensor import LocalTensor
from asc.language.core.types.movement import LoopModeParams
from jumar.ir import Value
from jumar.isa.copy import calls as copies
from jumar.isa.copy import loop_mode
from jumar.isa.copy.loop_mode import DataCopyMVType
from jumar.isa.cube import mmad_calls
from jumar.isa.reorder import interleave as interleaving
from jumar.isa.scalar import atomics
from jumar.isa.sync import mutexes
from jumar.isa.sync.flags import PipeID
from jumar.isa.vector import a950, scalars
from jumar.isa.vector.casts import RoundMode

__all__ = [
    "abs_sub",
    "alloc_mutex_id",
    "ands",
    "atomic_add",
    "atomic_cas",
    "atomic_exch",
    "atomic_max",
    "atomic_min",
    "data_copy_l1_to_ub",
    "de_interleave",
    "divs",
    "exp_sub",
    "interleave",
    "mmad_mx",
    "mull",
    "muls_cast",
    "mutex_lock",
    "mutex_unlock",
    "neg",
    "ors",
    "prelu",
    "release_mutex_id",
    "reset_loop_mode_para",
    "set_loop_mode_para",
    "subs",
    "truncate",
]


def subs(dst: LocalTensor, src: LocalTensor, scalar: RuntimeNumeric, *args: Any, **kwargs: Any) -> None:
    """`dst = src - scalar`"""
    call(scalars.SUBS.apis, dst, src, scalar, *args, **kwargs)


def divs(dst: LocalTensor, src: LocalTensor, scalar: RuntimeNumeric, *args: Any, **kwargs: Any) -> None:
    """`dst = src / scalar`"""
    call(scalars.DIVS.apis, dst, src, scalar, *args, **kwargs)


def ands(dst: LocalTensor, src: LocalTensor, scalar: RuntimeInt, *args: Any, **kwargs: Any) -> None:
    """`dst = src & scalar`"""
    call(scalars.ANDS.apis, dst, src, scalar, *args, **kwargs)


def ors(dst: LocalTensor, src: LocalTensor, scalar: RuntimeInt, *args: Any, **kwargs: Any) -> None:
    """`dst = src | scalar`"""
    call(scalars.ORS.apis, dst, src, scalar, *args, **kwargs)


def muls_cast(dst: LocalTensor, src0: LocalTensor, scalar: RuntimeNumeric | LocalTensor, count: RuntimeInt) -> None:
    """`dst = src0 * scalar`, from float32 to float16. Ties round away from zero."""
    call(a950.MULS_CAST, dst, src0, scalar, count)


def neg(dst: LocalTensor, src: LocalTensor, count: RuntimeInt) -> None:
    """`dst = -src`"""
    call(a950.NEG, dst, src, count)


def truncate(dst: LocalTensor, src: LocalTensor, round_mode: RoundMode, count: RuntimeInt) -> None:
    """Round floats to whole numbers, which keep their dtype."""
    call(a950.TRUNCATE, dst, src, round_mode, count)


def prelu(dst: LocalTensor, src0: LocalTensor, src1: LocalTensor, count: RuntimeInt) -> None:
    """`src0`, times `src1` where it is negative."""
    call(a950.PRELU, dst, src0, src1, count)


def abs_sub(dst: LocalTensor, src0: LocalTensor, src1: LocalTensor, count: RuntimeInt) -> None:
    """`dst = |src0 - src1|`"""
    call(a950.ABS_SUB, dst, src0, src1, count)


def exp_sub(dst: LocalTensor, src0: LocalTensor, src1: LocalTensor, count: RuntimeInt) -> None:
    """`dst = e ** (src0 - src1)`, in float32."""
    call(a950.EXP_SUB, dst, src0, src1, count)


def mull(dst0: LocalTensor, dst1: LocalTensor, src0: LocalTensor, src1: LocalTensor, count: RuntimeInt) -> None:
    """The low words of 64-bit products go to `dst0`, and the high words to `dst1`."""
    call(a950.MULL, dst0, dst1, src0, src1, count)


def interleave(dst0: LocalTensor, dst1: LocalTensor, src0: LocalTensor, src1: LocalTensor, count: RuntimeInt) -> None:
    """Take elements from the two sources in turn. The first `count` go to `dst0`, and the rest to `dst1`."""
    call(interleaving.INTERLEAVE, dst0, dst1, src0, src1, count)


def de_interleave(dst0: LocalTensor, dst1: LocalTensor, *args: Any, **kwargs: Any) -> None:
    """Even elements go to `dst0`, and odd ones to `dst1`. It ends in `src, count` or `src0, src1, count`."""
    call(interleaving.DEINTERLEAVE, dst0, dst1, *args, **kwargs)


def mmad_mx(dst: LocalTensor, fm: LocalTensor, filter: LocalTensor, *args: Any, **kwargs: Any) -> None:
    """`mmad`, with the block scales that `load_data` brought beside the operands."""
    call(mmad_calls.MMAD_MX, dst, fm, filter, *args, **kwargs)


def data_copy_l1_to_ub(dst: LocalTensor, src: LocalTensor, *args: Any, **kwargs: Any) -> None:
    """`data_copy` from L1 into the UB of the vector core `sub_block_id`."""
    call(copies.L1_TO_UB, dst, src, *args, **kwargs)


def set_loop_mode_para(loop_params: LoopModeParams, type: DataCopyMVType) -> None:
    """Repeat each copy along this path in two loops, until `reset_loop_mode_para`."""
    call(loop_mode.SET_LOOP_MODE, loop_params, type)


def reset_loop_mode_para(type: DataCopyMVType) -> None:
    """Make copies along this path run once again."""
    call(loop_mode.RESET_LOOP_MODE, type)


def alloc_mutex_id() -> Value:
    """The id of a mutex that is not in use."""
    return call(mutexes.ALLOCATE)


def release_mutex_id(mutex_id: RuntimeInt) -> None:
    """Give an id back."""
    call(mutexes.RELEASE, mutex_id)


def mutex_lock(pipe: PipeID, mutex_id: RuntimeInt) -> None:
    """Stall a pipe until those that locked this mutex earlier have unlocked it."""
    call(mutexes.LOCK, pipe, mutex_id)


def mutex_unlock(pipe: PipeID, mutex_id: RuntimeInt) -> None:
    """Unlock a mutex once the pipe has finished what it was given."""
    call(mutexes.UNLOCK, pipe, mutex_id)


def atomic_add(address: Value, value: RuntimeNumeric) -> Value:
    """Add to a number in global memory, and give what it was."""
    return call(atomics.ADD, address, value)


def atomic_max(address: Value, value: RuntimeNumeric) -> Value:
    """Keep the greater number in global memory, and give what was there."""
    return call(atomics.MAX, address, value)


def atomic_min(address: Value, value: RuntimeNumeric) -> Value:
    """Keep the lesser number in global memory, and give what was there."""
    return call(atomics.MIN, address, value)


def atomic_exch(address: Value, value: RuntimeInt) -> Value:
    """Replace a number in global memory, and give what it was."""
    return call(atomics.EXCHANGE, address, value)


def atomic_cas(address: Value, expected: RuntimeInt, value: RuntimeInt) -> Value:
    """Replace a number in global memory if it is `expected`, and give what it was."""
    return call(atomics.COMPARE_AND_SWAP, address, expected, value)
