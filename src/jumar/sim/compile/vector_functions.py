"""Issues a vector function as one instruction, whose operands are what its body uses from outside."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

from jumar import ir
from jumar.chips import Arch, Pipe
from jumar.ir import Value, Var, nodes
from jumar.ir.usage import free_symbols, operands_of
from jumar.isa.machine import Machine
from jumar.isa.records import Instruction, NotSimulated, Refusal, Trait
from jumar.sim.compile.simd import Refusing, RegisterLowering, with_mask_register
from jumar.sim.compile.simt.block import BlockLowering
from jumar.sim.layout import QUEUE_WORDS

MAX_CAPTURES = QUEUE_WORDS // 2

Lower = Callable[[Machine, tuple[Value, ...]], None]


@dataclass(frozen=True, eq=False)
class VectorFunction(Instruction):
    lower: Lower
    has_threads: bool
    captures: tuple[Value, ...]
    pipe = Pipe.V
    runs_user_code = True

    @property
    def traits(self) -> Trait:
        return Trait.REGISTER_ACCESSES | (Trait.NONE if self.has_threads else Trait.LATE_STORES)

    def meaning(self, m: Machine) -> None:
        self.lower(m, self.captures)


def issue(m: Machine, node: nodes.VectorFunction, kernel: ir.Kernel, refusing: Refusing) -> None:
    """`refusing(statement, lower)` lowers a statement of the body, and deals with a `Refusal` at its line."""
    if m.chip.arch is not Arch.A950:
        raise Refusal(f"{m.chip.name} does not have vector functions; these chips do: {Arch.A950.value}")
    node = replace(node, body=with_mask_register(m, node.body))
    free = free_symbols([node])
    for symbol in free:
        if isinstance(symbol.type, ir.ArrayType | ir.StructType):
            raise NotSimulated(f"the local array or struct {symbol.label} cannot be used inside a vector function")

    if len(free) > MAX_CAPTURES:
        raise NotSimulated(f"this vector function takes {len(free)} values, and the most is {MAX_CAPTURES}")

    def lower(m: Machine, captures: tuple[Value, ...]) -> None:
        with ir.at(node.location):
            m.locate(node.location)
            body = _bind(node.body, dict(zip(free, captures, strict=True)))
            if node.threads:
                BlockLowering(m, refusing, node.threads).run(body, kernel)
            else:
                RegisterLowering(m, refusing).run(body)

    captures = tuple(symbol.get() if isinstance(symbol, Var) else symbol for symbol in free)
    m.routine(_issue, VectorFunction(lower, bool(node.threads), captures))


def _issue(m: Machine, function: VectorFunction) -> None:
    m.issue(function)


def _bind(body: ir.Block, captured: dict[Value | Var, Value]) -> ir.Block:
    """Define the captured values. The body gets its own copy of each variable that it does more than read."""
    others = (node for node in ir.walk(body) if not isinstance(node, nodes.Read | nodes.Compute))
    changed = {symbol for node in others for symbol in operands_of(node)}
    copies: ir.Block = []
    for symbol, value in captured.items():
        if isinstance(symbol, Value):
            ir.define(symbol, value)
        elif symbol in changed:
            copies.append(nodes.Declare(symbol, value, location=ir.current_location()))
    constants: dict[Value | Var, Value] = {
        symbol: value for symbol, value in captured.items() if isinstance(symbol, Var) and symbol not in changed
    }

    def visit(node: ir.Node) -> None:
        if isinstance(node, nodes.Read) and node.ref.root in constants:
            ir.define(node.result, constants[node.ref.root])
        else:
            ir.keep(node, visit)

    return copies + (ir.rewrite(body, visit) if constants else body)
