"""The atomic mode, in which copies to global memory combine with what is there."""

from __future__ import annotations

from dataclasses import dataclass
from enum import IntEnum

from jumar import ir
from jumar.chips import Arch
from jumar.ir import DType, Memory, Value, i64
from jumar.isa.footprint import Place
from jumar.isa.machine import EXCLUSIVE_BYTES, Machine, Number, Register
from jumar.isa.modes import warn_if_left_on
from jumar.isa.operands import Static
from jumar.isa.records import SINCE_A2, WHOLE_CHIPS, Api, Refusal, api
from jumar.isa.signatures import Signature

DTYPE_CODES = {ir.f32: 1, ir.f16: 2, ir.i16: 3, ir.i32: 4, ir.i8: 5, ir.bf16: 6}
"""As the control register has them."""
DTYPES = (ir.i8, ir.i16, ir.i32, ir.f16, ir.bf16, ir.f32)
_INFERENCE_DTYPES = (ir.i16, ir.f16, ir.f32)
STAGING_BYTES = EXCLUSIVE_BYTES
"""The top of scratch, through which atomic copies pass."""
_STAGING = ir.SCRATCH_BYTES - STAGING_BYTES
_STEP_BYTES, _TAIL_BYTES = 256, 64


class Combine(IntEnum):
    NONE = 0
    ADD = 1
    MAX = 2
    MIN = 3


def _audit_mode(m: Machine) -> None:
    mode = m.register(MODE)
    warn_if_left_on(m, mode.operation != 0, mode.site, "the atomic mode", "call set_atomic_none after the last copy")


def _audit_store_config(m: Machine) -> None:
    store, hint = m.register(STORE_CONFIG), "pass it AtomicDtype.ATOMIC_NONE after the last store"
    if not m.chip.is_950:
        warn_if_left_on(m, store.config.atomic_type != 0, store.site, "set_store_atomic_config", hint)


# The dtype is kept as the routine that combines it, so a kernel with no atomics compiles none.
_MODE = ir.struct("AtomicMode", operation=i64, routine=i64, site=ir.i32, dtype_code=ir.i32)
MODE = Register("atomic mode", _MODE, audit=_audit_mode)
STORE_ATOMIC_CONFIG = ir.struct("StoreAtomicConfig", atomic_type=ir.u16, atomic_op=ir.u16)
STORE_CONFIG = Register(
    "store atomic", ir.struct("StoreAtomic", config=STORE_ATOMIC_CONFIG, site=ir.i32), audit=_audit_store_config
)
"""What `set_store_atomic_config` set. A type of 0 is off.

On the 950 the vendor's library turns it on in every kernel and leaves it so, which shows that copies do not obey it.
"""


@dataclass(frozen=True, eq=False)
class AtomicMode:
    """The mode as an instruction captured it."""

    operation: Value
    routine: Value

    @property
    def is_on(self) -> Value:
        return self.operation != 0


def read_mode(m: Machine) -> AtomicMode:
    """For a copy to global memory."""
    message = "a copy to global memory is not simulated while set_store_atomic_config is on: it may or may not add"
    hint = "use set_atomic_add for an atomic copy, or pass AtomicDtype.ATOMIC_NONE before this call"
    if not m.chip.is_950:
        m.require(m.register(STORE_CONFIG).config.atomic_type == 0, "invalid-argument", message, hint=hint)
    mode = m.register(MODE)
    return AtomicMode(mode.operation, mode.routine)


def _combine(m: Machine, address: Value, nbytes: Value, operation: Value, dtype: DType) -> None:
    def update(offset: Value, vector: ir.VectorType, live: Value | None) -> None:
        old = ir.load(Memory.GM, address + offset, vector, live)
        new = ir.load(Memory.SCRATCH, offset + _STAGING, vector)
        extreme = ir.select(operation == Combine.MAX, ir.maximum(old, new), ir.minimum(old, new))
        if dtype.is_float:
            extreme = ir.select(old != old, old, extreme)
        ir.store(Memory.GM, address + offset, ir.select(operation == Combine.ADD, old + new, extreme), live)

    whole, tail = nbytes & -_STEP_BYTES, dtype[_TAIL_BYTES // dtype.size]
    with m.exclusively(address, nbytes):
        with ir.loop(0, whole, _STEP_BYTES) as offset:
            update(offset, dtype[_STEP_BYTES // dtype.size], None)
        with ir.loop(whole, nbytes, _TAIL_BYTES) as offset:
            update(offset, tail, ir.iota(ir.i16, tail.lanes) * dtype.size < (nbytes - offset).to(ir.i16))


def set_mode(m: Machine, operation: Combine | None, dtype: DType | None = None) -> None:
    """None leaves that half of the mode as it is."""
    mode = m.register(MODE)
    if operation is not None:
        mode.operation, mode.site = operation, m.core.site
    if dtype is not None:
        if dtype not in DTYPES:
            raise Refusal(f"atomic copies do not take {dtype}; they take {', '.join(map(str, DTYPES))}")
        word = ir.const(0, i64)
        mode.routine, mode.dtype_code = m.address_of(_combine, word, word, word, dtype), DTYPE_CODES[dtype]


def write_global(m: Machine, dst: Place, src: Place, nbytes: Number, mode: AtomicMode | None) -> None:
    """One run of a copy. Only one to global memory has a mode."""
    if mode is None:
        return dst.copy_from(src, nbytes)
    with ir.if_(mode.is_on, unlikely=True):
        with ir.loop(0, nbytes, STAGING_BYTES) as done:
            part = ir.minimum(nbytes - done, STAGING_BYTES)
            ir.copy(Memory.SCRATCH, _STAGING, src.memory, src.address + done, part)
            m.call_address(mode.routine, dst.address + done, part, mode.operation)
    with ir.else_():
        dst.copy_from(src, nbytes)


def _setter(name: str, cpp: str, operation: Combine | None) -> Api:
    def body(m: Machine, dtype: DType) -> None:
        if m.chip.arch is not Arch.INFERENCE:
            return set_mode(m, operation, dtype)
        if dtype not in _INFERENCE_DTYPES:
            allowed = ", ".join(map(str, _INFERENCE_DTYPES))
            raise Refusal(f"atomic copies do not take {dtype} on {m.chip.name}; they take {allowed}")
        # This chip only adds, and choosing a dtype is what turns that on.
        set_mode(m, Combine.ADD, dtype)

    chips = WHOLE_CHIPS if operation in (None, Combine.ADD) else SINCE_A2
    return Api(
        name,
        Signature(cpp, ("dtype",)),
        {"dtype": Static(DType)},
        body,
        {"dtype": ir.f16},
        chips=chips,
    )


SET_ATOMIC_ADD = _setter("set_atomic_add", "SetAtomicAdd", Combine.ADD)
SET_ATOMIC_MAX = _setter("set_atomic_max", "SetAtomicMax", Combine.MAX)
SET_ATOMIC_MIN = _setter("set_atomic_min", "SetAtomicMin", Combine.MIN)
SET_ATOMIC_TYPE = _setter("set_atomic_type", "SetAtomicType", None)


@api("set_atomic_none", Signature("SetAtomicNone"), {}, inline=True)
def SET_ATOMIC_NONE(m: Machine) -> None:
    set_mode(m, Combine.NONE)
