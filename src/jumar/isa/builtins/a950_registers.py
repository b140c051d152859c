"""The built-ins that read and write the 950's special registers as whole words. A2 shares `ctrl`'s."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from jumar import ir
from jumar.chips import Arch
from jumar.ir import Value
from jumar.isa import control
from jumar.isa.builtins import a2_registers, cube
from jumar.isa.builtins.operands import U64, built_in, field_of
from jumar.isa.control import Bit
from jumar.isa.copy import atomics, loop_mode, nd_dma
from jumar.isa.copy.loop_mode import GLOBAL_BITS, LOCAL_BITS
from jumar.isa.cube import fixpipe_calls
from jumar.isa.cube.registers import HF32, set_hf32
from jumar.isa.machine import Machine
from jumar.isa.records import A2_A3, Api
from jumar.isa.vector import mask

_ATOMIC_TYPE, _ATOMIC_OPERATION = (6, 3), (9, 2)
"""The first bit and the width of these fields of the control register."""
_KEPT_ELSEWHERE = 0b111 << _ATOMIC_TYPE[0] | 1 << Bit.HF32 | 1 << Bit.HF32_TIES_AWAY | 1 << Bit.MASK_COUNTS


def _setter(name: str) -> Callable[[Callable[[Machine, Value], None]], Api]:
    return built_in(f"set_{name}", {"config": U64})


@built_in("get_ctrl", {}, result=ir.i64, chips=(*A2_A3, Arch.A950))
def GET_CONTROL(m: Machine) -> Value:
    word = control.read(m) if m.chip.is_950 else a2_registers.read_control(m)
    hf32, atomic = m.register(HF32), m.register(atomics.MODE)
    for bit, is_on in (
        (Bit.HF32, hf32.enabled),
        (Bit.HF32_TIES_AWAY, hf32.ties_away),
        (Bit.MASK_COUNTS, mask.is_counting(m)),
    ):
        word |= is_on.to(ir.i64) << bit
    if not m.chip.is_950:
        return word
    fields = atomic.dtype_code.to(ir.i64) << _ATOMIC_TYPE[0] | atomic.operation - 1 << _ATOMIC_OPERATION[0]
    return ir.select(atomic.operation != 0, word & ~(0b11 << _ATOMIC_OPERATION[0]) | fields, word)


def _set_atomic_mode(m: Machine, code: Value, operation: Value) -> None:
    m.in_range("the type of atomic copies", code, 0, len(atomics.DTYPE_CODES))
    m.in_range("the operation of atomic copies", operation, 0, max(atomics.Combine) - 1)
    atomics.set_mode(m, atomics.Combine.NONE)
    for dtype, its_code in atomics.DTYPE_CODES.items():
        with ir.if_(code == its_code):
            atomics.set_mode(m, None, dtype)
            m.register(atomics.MODE).operation = operation + 1


@built_in("set_ctrl", {"config": U64}, chips=(*A2_A3, Arch.A950))
def SET_CONTROL(m: Machine, config: Value) -> None:
    if m.chip.is_950:
        message = "the control register asks for saturating integer arithmetic, which is not simulated"
        m.require(~control.is_set(config, Bit.INTEGERS_SATURATE), "invalid-argument", message)
        control.write(m, config & ~_KEPT_ELSEWHERE)
        _set_atomic_mode(m, field_of(config, *_ATOMIC_TYPE), field_of(config, *_ATOMIC_OPERATION))
    else:
        a2_registers.write_control(m, config.to(ir.i64))
    set_hf32(m, control.is_set(config, Bit.HF32))
    m.register(HF32).ties_away = control.is_set(config, Bit.HF32_TIES_AWAY)
    with ir.if_(control.is_set(config, Bit.MASK_COUNTS)):
        mask.SET_MASK_COUNT.body(m)
    with ir.else_():
        mask.leave_normal_mode(m)


def _loop_setters(name: str, path: loop_mode.Path) -> Iterator[Api]:
    """A word of strides has the one in global memory in its low bits."""

    def sizes(m: Machine, config: Value) -> None:
        loop_mode.set_sizes(m, path, [field_of(config, first, LOCAL_BITS) for first in (0, LOCAL_BITS)])

    def strides(number: int) -> Api:
        def body(m: Machine, config: Value) -> None:
            pair = field_of(config, 0, GLOBAL_BITS), field_of(config, GLOBAL_BITS, LOCAL_BITS)
            loop_mode.set_strides(m, path, number, *(pair[::-1] if path is loop_mode.OUT_OF_UB else pair))

        return _setter(f"loop{number + 1}_stride_{name}")(body)

    yield _setter(f"loop_size_{name}")(sizes)
    yield from map(strides, range(2))


_PATHS = {"outtoub": loop_mode.INTO_UB, "ubtoout": loop_mode.OUT_OF_UB, "outtol1": loop_mode.INTO_L1}
LOOP_MODES = [setter for name, path in _PATHS.items() for setter in _loop_setters(name, path)]


def _nd_strides(number: int) -> Api:
    declare = _setter(f"loop{number}_stride_nddma")
    return declare(lambda m, config: m.register(nd_dma.SETTINGS).strides.part(number).set(config))


ND_SETTINGS = [
    *map(_nd_strides, range(nd_dma.DIMS)),
    _setter("pad_cnt_nddma")(lambda m, config: m.register(nd_dma.SETTINGS).part("pads").set(config)),
    _setter("pad_val_nddma")(lambda m, config: m.register(nd_dma.SETTINGS).part("pad_value").set(config)),
]


@_setter("mte2_nz_para")
def SET_NZ_PARAMETERS(m: Machine, config: Value) -> None:
    setter = cube.SET_NZ_PARAMETERS
    setter.body(m, **{name: field_of(config, 16 * place, 16) for place, name in enumerate(setter.operands)})


@_setter("loop3_para")
def SET_MATRICES(m: Machine, config: Value) -> None:
    """The number of matrices that leave L0C, and their strides there and in the result."""
    fixpipe_calls.SET_NZ2ND_FLAG.body(m, field_of(config, 0, 16), field_of(config, 16, 16), field_of(config, 32, 32))


@_setter("channel_para")
def SET_ROW_STEP(m: Machine, config: Value) -> None:
    """For results that leave L0C as columns."""
    m.register(fixpipe_calls.STATE).row_step = field_of(config, 48, 16)
