"""A core's two context slots, and the restart flags that a context leads to."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from jumar import ir
from jumar.chips import Arch, KernelType
from jumar.ir import DType, Memory, Value
from jumar.isa.footprint import Place
from jumar.isa.machine import Machine, Register
from jumar.isa.operands import UINT8, Address, Static
from jumar.isa.records import A2_A3, Refusal, Trait, api
from jumar.isa.scalar import memory as scalar_memory
from jumar.isa.signatures import Signature, Verbatim
from jumar.library.collectives.vocabulary import AFTER_RESET, CONTEXT_HEAD, CONTEXT_SLOTS, CONTROL, CONTROL_OFFSET

BYTES = ir.Pointer(ir.u8)
GM_ADDR = Address(ir.u8)
HEADER = "lib/hccl/hccl.h"
CLIENT_CHIPS = (*A2_A3, Arch.A950)

_SLOTS = Register("hccl contexts", ir.ArrayType(ir.i64, CONTEXT_SLOTS))
_MIXED = {KernelType.AIV_ONLY: KernelType.MIX_AIV_1_0, KernelType.AIC_ONLY: KernelType.MIX_AIC_1_0}
# The server writes these bytes while the kernel runs, and the vendor's code flushes around each access.
_SHARED = Trait.UNCACHED | Trait.SYNC


def _is_slot(m: Machine, call: str, index: int, otherwise: str) -> bool:
    if index < 0:
        raise Refusal(f"{call}: index is {index}, but must be 0 or 1")
    if m.chip.is_950:
        message = f"the vendor lists {call} as unsupported on {m.chip.name}, though its collectives need a context"
        m.report(True, "invalid-argument", "warning", message)
    if index >= CONTEXT_SLOTS:
        m.report(True, "invalid-argument", "warning", f"a core has contexts 0 and 1, so {call}({index}) {otherwise}")
    return index < CONTEXT_SLOTS


_SET_OPERANDS = {"index": Static(int), "context": GM_ADDR}


@api("set_hccl_context", Signature("SetHcclContext", ("index",)), _SET_OPERANDS)
def SET_CONTEXT(m: Machine, index: int, context: Value) -> None:
    if _is_slot(m, "set_hccl_context", index, "does nothing"):
        m.register(_SLOTS)[index] = context.to(ir.i64)


@api(
    "hccl_groups", Verbatim("AscendC::SetHcclContext<{index}>({context})", "SetHcclContext"), _SET_OPERANDS, inline=True
)
def RECEIVE_CONTEXT(m: Machine, index: int, context: Value) -> None:
    m.register(_SLOTS)[index] = context.to(ir.i64)


@api("get_hccl_context", Signature("GetHcclContext", ("index",)), {"index": Static(int)}, result=BYTES)
def GET_CONTEXT(m: Machine, index: int) -> Value:
    address = m.register(_SLOTS)[index] if _is_slot(m, "get_hccl_context", index, "gives null") else 0
    return ir.coerce(address, BYTES)


def with_contexts(kernel: ir.Kernel, groups: int) -> ir.Kernel:
    """The kernel as it is launched: it takes one context per group ahead of its own parameters, and stores them."""
    contexts = tuple(Value(BYTES, f"hccl_context{index}") for index in range(groups))
    with ir.into([]) as prologue, ir.at(kernel.location):
        for index, context in enumerate(contexts):
            RECEIVE_CONTEXT(index, context)
    kernel_type = _MIXED.get(kernel.kernel_type, kernel.kernel_type)

    def marked() -> ir.Kernel | None:
        again = kernel.marked and kernel.marked()
        return again and with_contexts(again, groups)

    params, body = contexts + kernel.params, prologue + kernel.body
    return replace(kernel, params=params, body=body, kernel_type=kernel_type, marked=marked)


def read_field(m: Machine, context: Value, name: str) -> Value:
    dtype = CONTEXT_HEAD.member(name).type
    assert isinstance(dtype, DType)
    return scalar_memory.read(m, Place(Memory.GM, dtype, context.to(ir.i64) + CONTEXT_HEAD.offset_of(name)))


@contextmanager
def _control_of(m: Machine, context: Value, wanted: Value | bool = True) -> Iterator[Place]:
    """The control message. The block is skipped for a null context, or one with no message area."""
    with ir.if_((context.to(ir.i64) != 0) & wanted):
        area = read_field(m, context, "workspace").to(ir.i64)
        with ir.if_(area != 0):
            yield Place(Memory.GM, ir.u8, area + CONTROL_OFFSET)


def _reset(m: Machine, context: Value, wanted: Value | bool = True) -> None:
    with _control_of(m, context, wanted) as control:
        for name, value in AFTER_RESET.items():
            scalar_memory.write(m, control.at(CONTROL.offset_of(name)), value, _SHARED)


@api("get_restart", Signature("GetRestart"), {"groups": UINT8}, result=ir.u8, chips=CLIENT_CHIPS)
def GET_RESTART(m: Machine, groups: Value) -> Value:
    m.in_range("groups", groups, 0, ir.u8.max)
    total = ir.variable(0, ir.u8)
    for index in range(CONTEXT_SLOTS):
        with _control_of(m, m.register(_SLOTS)[index], groups > index) as control:
            total.set(total.get() + scalar_memory.read(m, control, _SHARED))
    return total.get()


@api("set_restart", Signature("SetRestart"), {"groups": UINT8}, chips=CLIENT_CHIPS)
def SET_RESTART(m: Machine, groups: Value) -> None:
    m.in_range("groups", groups, 0, ir.u8.max)
    is_first = (m.core.block == 0) & (m.core.sub_block == 0)
    for index in range(CONTEXT_SLOTS):
        _reset(m, m.register(_SLOTS)[index], is_first & (groups > index))


@api("reset_restart_flag", Signature("ResetRestartFlag"), {"context": GM_ADDR}, chips=CLIENT_CHIPS)
def RESET_RESTART_FLAG(m: Machine, context: Value) -> None:
    _reset(m, context)
