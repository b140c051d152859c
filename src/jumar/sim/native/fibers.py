"""Each simulated core has a stack of its own, so it can be suspended inside any routine, at no cost to the others."""

from __future__ import annotations

from dataclasses import dataclass

from jumar import ir
from jumar.ir import Memory, Value

_SWITCH = "jumar_switch"


@dataclass(frozen=True)
class _Convention:
    assembly: tuple[str, ...]
    frame: int
    """From a new stack's top to the registers that the switch restores."""
    return_address: int
    """Within those."""


_SAVED = ("rbp", "rbx", "r12", "r13", "r14", "r15")
_X86 = _Convention(
    (
        *(f"pushq %{register}" for register in _SAVED),
        "movq %rsp, (%rdi)",
        "movq %rsi, %rsp",
        *(f"popq %{register}" for register in reversed(_SAVED)),
        "movq %rdx, %rdi",
        "retq",
    ),
    frame=64,
    return_address=48,
)

_PAIRS = [f"x{n}, x{n + 1}" for n in range(19, 31, 2)] + [f"d{n}, d{n + 1}" for n in range(8, 16, 2)]
_ARM = _Convention(
    (
        "sub sp, sp, #160",
        *(f"stp {pair}, [sp, #{16 * index}]" for index, pair in enumerate(_PAIRS)),
        "mov x9, sp",
        "str x9, [x0]",
        "mov sp, x1",
        *(f"ldp {pair}, [sp, #{16 * index}]" for index, pair in enumerate(_PAIRS)),
        "add sp, sp, #160",
        "mov x0, x2",
        "ret",
    ),
    frame=160,
    return_address=88,
)


def _convention(is_arm: bool) -> _Convention:
    return _ARM if is_arm else _X86


def switch_definition(is_arm: bool) -> str:
    assembly = "\\0A".join(_convention(is_arm).assembly)
    return (
        f"define void @{_SWITCH}(i64 %save, i64 %stack, i64 %argument) naked noinline nounwind {{\n"
        f'call void asm sideeffect "{assembly}", ""()\nunreachable\n}}'
    )


def switch(save: ir.Ref, stack: Value, argument: ir.Ref) -> None:
    """Leave this stack's pointer in `save`, and go on where `stack` left off. A new stack gets `argument`."""
    ir.invoke(_SWITCH, ir.address_of(save), stack, ir.host_address(argument))


def new_stack(is_arm: bool, top: Value, function: Value) -> Value:
    """A stack that starts in `function`, which must never return."""
    convention = _convention(is_arm)
    pointer = top - convention.frame
    ir.store(Memory.HOST, pointer + convention.return_address, function)
    return pointer
