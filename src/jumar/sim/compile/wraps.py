"""Reports a sum or a product of 32 bits or fewer that wraps on its way to becoming an address."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from jumar import ir
from jumar.ir import DType, Memory, Value, i64, nodes
from jumar.ir.usage import Symbol, symbols_in
from jumar.isa.builtins.operands import RawPointer
from jumar.isa.machine import Machine
from jumar.isa.operands import Static
from jumar.isa.records import Context
from jumar.isa.simt import threads
from jumar.isa.simt.lanes import Mask, filled
from jumar.isa.tensor import methods
from jumar.sim.compile.probes import ANYTHING

_SIGNS = {"add": "+", "sub": "-", "mul": "*", "shl": "<<"}
_CARRYING = ("copy", "convert", "bitcast", "offset", "splat", *_SIGNS)
"""A mask, a remainder or a comparison may well be meant to follow a wrap, so the search ends there."""
_INDEXED = (methods.SLICE, methods.GET_VALUE, methods.SET_VALUE, methods.GLOBAL_ADDRESS, methods.SET_GLOBAL_BUFFER)
_INDICES = ("offset", "index", "buffer")


def _addresses_in(node: ir.Node) -> Iterator[Value]:
    if isinstance(node, nodes.Load | nodes.Store | nodes.Atomic) and node.memory is not Memory.PRIVATE:
        yield node.address
    elif isinstance(node, nodes.Compute) and node.op == "offset":
        yield node.result
    elif isinstance(node, nodes.Call):
        for name, arg in node.args.items():
            if isinstance(arg, RawPointer):
                yield arg.address
            elif node.api in _INDEXED and name in _INDICES and isinstance(arg, Value):
                yield arg


def _narrow_steps(body: ir.Block) -> dict[nodes.Compute, DType]:
    """Each with the type that it is widened as. C++'s integers have no sign until then."""
    sources: defaultdict[Symbol, list[Symbol]] = defaultdict(list)
    computed: dict[Symbol, nodes.Compute] = {}
    waiting: list[tuple[Symbol, DType | None]] = []
    for node in ir.walk(body):
        waiting += ((address, None) for address in _addresses_in(node))
        if isinstance(node, nodes.Compute) and node.op in _CARRYING:
            computed[node.result] = node
            sources[node.result] += symbols_in(node.args[:1] if node.op == "shl" else node.args)
        elif isinstance(node, nodes.Read) and not node.ref.path:
            sources[node.result].append(node.ref.root)
        elif isinstance(node, nodes.Assign) and not node.ref.path:
            sources[node.ref.root] += symbols_in(node.source)
        elif isinstance(node, nodes.Declare):
            sources[node.var] += symbols_in(node.initial)
    steps, seen = {}, set()
    while waiting:
        symbol, seen_as = waiting.pop()
        dtype = symbol.dtype if isinstance(symbol, Value) and not isinstance(symbol.type, ir.Pointer) else None
        if symbol in seen or (dtype is not None and not dtype.is_integer):
            continue
        seen.add(symbol)
        if dtype is not None and dtype.bits < 64 and (seen_as is None or dtype.bits < seen_as.bits):
            seen_as = dtype
        step = computed.get(symbol)
        if step is not None and step.op in _SIGNS and seen_as is not None and dtype and dtype.bits == seen_as.bits:
            # Without a sign, going below 0 and back is usual.
            constants = (arg.value for arg in step.args if isinstance(arg, ir.Const) and not arg.lanes)
            is_negative = any(ir.signed(dtype.bits).wrap(number) < 0 for number in constants)
            if seen_as.is_signed or not (step.op == "sub" or is_negative):
                steps[step] = seen_as
        waiting += ((source, seen_as) for source in sources[symbol])
    return steps


def with_wrap_checks(body: ir.Block) -> ir.Block:
    steps = _narrow_steps(body)

    def visit(node: ir.Node) -> None:
        ir.keep(node, visit)
        if isinstance(node, nodes.Compute) and node in steps and not node.result.lanes:
            _CHECK(node.op, steps[node], (*node.args, node.result))

    return ir.rewrite(body, visit)


def _check(m: Machine, op: str, dtype: DType, values: tuple[Value, ...], running: Mask = None) -> None:
    left, right, result = (value.to(dtype).to(i64) for value in values)
    wraps = ir.binary(op, left, right) != result
    message = f"{{}} {_SIGNS[op]} {{}} wraps to {{}} in {dtype}, and goes into an address"
    hint = "compute the offset in 64 bits"
    if not wraps.lanes:
        return m.report(wraps, "numeric", "warning", message, left, right, result, hint=hint)
    wraps = wraps if running is None else wraps & running
    with ir.if_(ir.reduce("or", wraps), unlikely=True):
        lane = ir.reduce("min", ir.select(wraps, ir.iota(ir.i32, wraps.lanes), wraps.lanes - 1))
        m.report(
            True, "numeric", "warning", message, *(filled(each)[lane] for each in (left, right, result)), hint=hint
        )


_CHECK = threads.WarpApi(
    "an address",
    None,
    {"op": Static(str), "dtype": Static(DType), "values": ANYTHING},
    _check,
    inline=True,
    runs_in=Context.ANY,
)
