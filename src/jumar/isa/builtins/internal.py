"""The built-ins that only the vendor's own library calls."""

from __future__ import annotations

from jumar import ir
from jumar.ir import Value
from jumar.isa.builtins.a2_registers import field_of
from jumar.isa.builtins.operands import U64, built_in, unspelt
from jumar.isa.machine import Machine
from jumar.isa.operands import Address, Static
from jumar.isa.records import A2_A3, SINCE_A2, Api, Context, NotSimulated
from jumar.isa.scalar import system

SET_WORKSPACE = built_in("__set_kfc_workspace_addr", {"workspace": Address()}, chips=SINCE_A2, inline=True)(
    system.SET_SYS_WORKSPACE.body
)
VERSION = built_in("get_arch_ver", {}, result=ir.i64, chips=SINCE_A2, inline=True)(
    lambda m: ir.const(m.chip.arch.version << 32, ir.i64)
)


def _watch(number: int) -> Api:
    def body(m: Machine, config: Value) -> None:
        """It has 16 bits each for the first and the last block, then one for each kind of access, and a switch."""
        blocks, kinds = (field_of(config, 48, 16), field_of(config, 32, 16)), range(31, 25, -1)
        fields = (number, *blocks, *(field_of(config, bit) != 0 for bit in (*kinds, 0)))
        system.CHECK_LOCAL_MEMORY_IA.body(m, ir.declare(system.WATCH_PARAMS, fields))

    guard = system.CHECK_LOCAL_MEMORY_IA.guard
    return built_in(f"set_data_exp_{number}", {"config": U64}, chips=A2_A3, guard=guard)(body)


WATCHES = [_watch(number) for number in range(system.WATCH_COUNT)]


@unspelt("the runtime's buffer for printing", {}, result=ir.i64, chips=SINCE_A2, inline=True, runs_in=Context.ANY)
def PRINT_BUFFER(m: Machine) -> Value:
    """There is none, so the vendor's library prints nothing."""
    message = "with the toolkit's headers, printing and dumps show nothing"
    m.report(True, "invalid-argument", "warning", message, hint="Jumar's own headers show them")
    return ir.const(0, ir.i64)


@built_in("jumar_lacking", {"name": Static(str)}, chips=SINCE_A2, inline=True, runs_in=Context.ANY)
def LACKING(m: Machine, name: str) -> None:
    """The headers define each built-in that is not simulated as a call of this."""
    raise NotSimulated(f"the vendor's library calls the built-in {name} here, which Jumar does not simulate")
