"""The 950's loop mode, in which each copy from or to global memory is repeated by two loops."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from enum import IntEnum

from jumar import ir
from jumar.chips import Arch
from jumar.ir import Field, Memory, Number, Ref, i64
from jumar.isa.footprint import Place
from jumar.isa.machine import Machine, Register
from jumar.isa.modes import warn_if_left_on
from jumar.isa.operands import Choice, Struct, vendor_struct
from jumar.isa.records import api
from jumar.isa.signatures import Signature

Path = tuple[Memory, Memory]

INTO_UB, OUT_OF_UB, INTO_L1 = PATHS = (Memory.GM, Memory.UB), (Memory.UB, Memory.GM), (Memory.GM, Memory.L1)
LOCAL_BITS, GLOBAL_BITS = 21, 40
"""Of a stride in each kind of memory. A loop's size has as many as a local stride."""
_MOST_PASSES = 1 << LOCAL_BITS
"""Of both loops together. It is far more than a local memory has blocks."""


class DataCopyMVType(IntEnum):
    """The path whose loop mode is meant."""

    UB_TO_OUT = 0
    OUT_TO_UB = 1

    @property
    def path(self) -> Path:
        return INTO_UB if self is DataCopyMVType.OUT_TO_UB else OUT_OF_UB


def _audit(m: Machine) -> None:
    for path in PATHS:
        mode = _mode_of(m, path)
        is_on = (mode.loops[0].extra != 0) | (mode.loops[1].extra != 0)
        warn_if_left_on(m, is_on, mode.site, "the loop mode of copies", "call reset_loop_mode_para after the last copy")


# `extra` is the loop's size less one, and the strides are in bytes. The inner loop comes first.
_LOOP = ir.struct("CopyLoop", extra=i64, src_stride=i64, dst_stride=i64)
_MODE = ir.struct("LoopMode", loops=ir.ArrayType(_LOOP, 2), site=ir.i32)
_MODES = Register("loop modes", ir.ArrayType(_MODE, len(PATHS)), audit=_audit)


def _mode_of(m: Machine, path: Path) -> Ref:
    return m.register(_MODES)[PATHS.index(path)]


def set_sizes(m: Machine, path: Path, sizes: Sequence[Number]) -> None:
    mode, (inner, outer) = _mode_of(m, path), (ir.coerce(size, i64) for size in sizes)
    for number, size in enumerate((inner, outer)):
        m.in_range(f"loop{number + 1}_size", size, 0, _MOST_PASSES - 1)
        mode.loops[number].extra = size - 1
    m.in_range("loop1_size times loop2_size", inner * outer, 0, _MOST_PASSES)
    mode.site = m.core.site


def set_strides(m: Machine, path: Path, number: int, src_stride: Number, dst_stride: Number) -> None:
    loop = _mode_of(m, path).loops[number]
    for side, memory, stride in zip(("src", "dst"), path, (src_stride, dst_stride), strict=True):
        bits = GLOBAL_BITS if memory is Memory.GM else LOCAL_BITS
        m.in_range(f"loop{number + 1}_{side}_stride", stride, 0, (1 << bits) - 1)
        loop.part(f"{side}_stride").set(stride)


@contextmanager
def passes(m: Machine, dst: Place, src: Place) -> Iterator[tuple[Place, Place]]:
    """Repeats its block, with the places of each pass."""
    if not (m.chip.is_950 and (src.memory, dst.memory) in PATHS):
        yield dst, src
        return
    inner, outer = (_mode_of(m, (src.memory, dst.memory)).loops[number] for number in range(2))
    with ir.loop(outer.extra + 1) as i, ir.loop(inner.extra + 1) as j:
        yield dst.at(i * outer.dst_stride + j * inner.dst_stride), src.at(i * outer.src_stride + j * inner.src_stride)


LOOP_MODE_PARAMS = vendor_struct(
    "LoopModeParams",
    *(Field(f"loop{number}_size", ir.u32) for number in (1, 2)),
    *(Field(f"loop{number}_{side}_stride", ir.u64) for number in (1, 2) for side in ("src", "dst")),
)
_PATH = Choice(DataCopyMVType)


@api(
    "set_loop_mode_para",
    Signature("SetLoopModePara"),
    {"loop_params": Struct(LOOP_MODE_PARAMS), "type": _PATH},
    chips=(Arch.A950,),
)
def SET_LOOP_MODE(m: Machine, loop_params: Ref, type: DataCopyMVType) -> None:
    set_sizes(m, type.path, (loop_params.loop1_size, loop_params.loop2_size))
    set_strides(m, type.path, 0, loop_params.loop1_src_stride, loop_params.loop1_dst_stride)
    set_strides(m, type.path, 1, loop_params.loop2_src_stride, loop_params.loop2_dst_stride)


@api("reset_loop_mode_para", Signature("ResetLoopModePara"), {"type": _PATH}, chips=(Arch.A950,))
def RESET_LOOP_MODE(m: Machine, type: DataCopyMVType) -> None:
    set_sizes(m, type.path, (1, 1))
