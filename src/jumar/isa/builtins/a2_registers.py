"""The built-ins that read and write A2's special registers as whole words. The 950 has many of them too."""

from __future__ import annotations

from typing import Any

from jumar import ir
from jumar.chips import CoreKind
from jumar.ir import Memory, Ref, Value
from jumar.isa.builtins.operands import U64, built_in, field_of
from jumar.isa.control import Bit
from jumar.isa.copy.atomics import STORE_CONFIG
from jumar.isa.cube import fixpipe_calls, img2col_registers
from jumar.isa.cube import params as structs
from jumar.isa.cube.params import FmatrixMode
from jumar.isa.footprint import Place
from jumar.isa.machine import Machine, Register
from jumar.isa.records import A2_A3, SINCE_A2, Api
from jumar.isa.reduce.partial import LAST_EXTREME
from jumar.isa.scalar.system import block_index

_WORD = {"config": U64}
_READING: dict[str, Any] = {"result": ir.i64, "chips": A2_A3}
_READING_SINCE: dict[str, Any] = {**_READING, "chips": SINCE_A2}


def _feature_map(name: str, mode: FmatrixMode) -> Api:
    def body(m: Machine, config: Value) -> None:
        """It has 16 bits each for the width and the height, and then a byte for each side's padding."""
        pads = tuple(field_of(config, first, 8).to(ir.i64) for first in range(32, 64, 8))
        width, height = (field_of(config, first, 16).to(ir.i64) for first in (0, 16))
        img2col_registers.SET_FMATRIX.body(m, height, width, pads, mode)

    return built_in(name, _WORD, chips=SINCE_A2)(body)


FEATURE_MAPS = [
    _feature_map("set_fmatrix", FmatrixMode.FMATRIX_LEFT),
    _feature_map("set_fmatrix_b", FmatrixMode.FMATRIX_RIGHT),
]
SET_BOUNDARY = built_in("set_l1_3d_size", {"boundary": U64}, chips=A2_A3)(
    lambda m, boundary: img2col_registers.SET_BOUNDARY.body(m, boundary.to(ir.i64))
)


@built_in("set_l3d_rpt", _WORD, chips=SINCE_A2)
def SET_REPEAT(m: Machine, config: Value) -> None:
    stride, times, mode = field_of(config, 0, 16), field_of(config, 16, 8), field_of(config, 24)
    repeats = ir.declare(structs.REPEAT_WITH_STRIDE, (stride, times, mode, field_of(config, 32, 16)))
    (img2col_registers.SET_REPEAT_WITH_STRIDE if m.chip.is_950 else img2col_registers.SET_REPEAT).body(m, repeats)


_FIXPIPE_WORD = Register("fixpipe word", ir.u64)
_SCALES_UNIT = 128


@built_in("set_fpc", _WORD, chips=SINCE_A2)
def SET_FIXPIPE(m: Machine, config: Value) -> None:
    """Its second byte says where the scales are, and its top bit clears the unit flags."""
    m.register(_FIXPIPE_WORD).set(config)
    scales = Place(Memory.FB, ir.u64, field_of(config, 8, 8).to(ir.i64) * _SCALES_UNIT)
    fixpipe_calls.SET_SCALES.body(m, scales, field_of(config, 63) != 0)


GET_FIXPIPE = built_in("get_fpc", {}, **_READING_SINCE)(lambda m: m.register(_FIXPIPE_WORD).get())


@built_in("set_st_atomic_cfg", _WORD, chips=SINCE_A2)
def SET_STORE_ATOMIC(m: Machine, config: Value) -> None:
    m.register(STORE_CONFIG).set(((field_of(config, 0, 3), field_of(config, 3, 2)), m.core.site))


@built_in("get_st_atomic_cfg", {}, **_READING_SINCE)
def GET_STORE_ATOMIC(m: Machine) -> Value:
    config: Ref = m.register(STORE_CONFIG).config
    return config.atomic_type.to(ir.i64) | config.atomic_op.to(ir.i64) << 3


_KEEPS_INFINITY = 1 << Bit.FLOATS_OVERFLOW
_NO_EFFECT = 1 << 49 | 1 << 51
"""The scalar unit's cache of UB, and the order of the fractals in a product."""
_MODES = 1 << Bit.HF32 | 1 << Bit.HF32_TIES_AWAY | 1 << Bit.MASK_COUNTS
_KEPT_CONTROL = Register("control bits", ir.i64)


def read_control(m: Machine) -> Value:
    """The control register, but for the modes that have registers of their own here."""
    return m.register(_KEPT_CONTROL).get() ^ _KEEPS_INFINITY


def write_control(m: Machine, word: Value) -> None:
    others = word & ~(_MODES | _NO_EFFECT | _KEEPS_INFINITY)
    message = "set_ctrl changes bit {}, which is not simulated"
    hint = "start from get_ctrl(), and change only bits 46 to 49, 51 and 56"
    m.require(others == 0, "invalid-argument", message, ir.unary("ctz", others), hint=hint)
    # Kernels often end with this, so it does not stop them.
    saturates = (word & _KEEPS_INFINITY) == 0
    message = "saturation is not simulated: floats that overflow after this still become infinity or NaN"
    m.report(saturates & ((read_control(m) & _KEEPS_INFINITY) != 0), "invalid-argument", "warning", message)
    m.register(_KEPT_CONTROL).set((word ^ _KEEPS_INFINITY) & (_NO_EFFECT | _KEEPS_INFINITY))


@built_in("get_coreid", {}, **_READING_SINCE)
def CORE_ID(m: Machine) -> Value:
    """As if the blocks took the cores of their kind in turn. A card may place them otherwise."""
    return block_index(m) % ir.select(m.core.kind == CoreKind.AIC, m.chip.cube_cores, m.chip.vector_cores)


GET_EXTREME = built_in("get_max_min_cnt", {}, **_READING)(lambda m: m.register(LAST_EXTREME).get())

# Simulated cores find each other without this address, so it is only kept.
_SYNC_ADDRESS = Register("sync address", ir.u64)
SET_SYNC_ADDRESS = built_in("set_ffts_base_addr", _WORD, chips=SINCE_A2, inline=True)(
    lambda m, config: m.register(_SYNC_ADDRESS).set(config)
)
GET_SYNC_ADDRESS = built_in("get_ffts_base_addr", {}, **_READING_SINCE)(lambda m: m.register(_SYNC_ADDRESS).get())
