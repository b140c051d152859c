"""`insert_sync`: puts a flag or a barrier before each call that depends on unfinished work of a pipe."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterator
from typing import Any, NamedTuple

from jumar import ir
from jumar.chips import CoreKind, Pipe
from jumar.ir import Memory, nodes
from jumar.ir.usage import Symbol, operands_of, result_of, symbols_in
from jumar.isa.operands import Several, Tensor, TensorObject
from jumar.isa.sync.flags import HAND_WRITTEN_IDS, PIPE_BARRIER, SET_FLAG, WAIT_FLAG, HardEvent, PipeID, core_of
from jumar.isa.tensor import methods as tensor_methods
from jumar.isa.tensor.types import LocalTensorType, TensorType

_SCALAR_ACCESSES = (tensor_methods.GET_VALUE, tensor_methods.SET_VALUE)
_VIEWS = (
    tensor_methods.SLICE,
    tensor_methods.REINTERPRET_CAST,
    tensor_methods.SET_ADDR_WITH_OFFSET,
    tensor_methods.SET_GLOBAL_BUFFER,
    tensor_methods.GLOBAL_ADDRESS,
)


class _Access(NamedTuple):
    buffer: Hashable
    pipe: Pipe
    writes: bool


_Unfinished = dict[_Access, frozenset[Pipe]]
"""The accesses so far, each with the pipes whose next instruction is sure to follow it."""


class _Buffers:
    """Groups the tensors that may share bytes. Only automatic tensors and different arguments are known not to."""

    def __init__(self, body: ir.Block, automatic: Collection[ir.Var]) -> None:
        self._parent: dict[Symbol | Memory, Symbol | Memory] = {}
        for node in ir.walk(body):
            result = result_of(node)
            if not isinstance(node, nodes.Call) or node.api in _VIEWS:
                related = [symbol for symbol in (result, *operands_of(node)) if symbol is not None and _refers(symbol)]
                for symbol in related[1:]:
                    self._join(related[0], symbol)
            elif result is not None and result not in automatic:
                for symbol in (result, *operands_of(node)):
                    if isinstance(symbol.type, LocalTensorType) and isinstance(result.type, LocalTensorType):
                        self._join(symbol, symbol.type.memory)

    def of(self, symbol: Symbol) -> Hashable:
        # Comparing the symbols themselves would append a comparison to the kernel.
        return id(self._root(symbol))

    def _root(self, member: Symbol | Memory) -> Symbol | Memory:
        while member in self._parent:
            member = self._parent[member]
        return member

    def _join(self, one: Symbol, other: Symbol | Memory) -> None:
        if (root := self._root(one)) is not self._root(other):
            self._parent[root] = other


def _refers(symbol: Symbol) -> bool:
    return isinstance(symbol.type, TensorType | ir.Pointer)


def _merged(*states: _Unfinished | None) -> _Unfinished | None:
    """The state where these paths meet. None is a path that does not get there."""
    merged: _Unfinished | None = None
    for state in states:
        if state is not None:
            merged = merged or {}
            for access, after in state.items():
                merged[access] = merged.get(access, after) & after
    return merged


class _Planner:
    def __init__(self, buffers: _Buffers) -> None:
        self.buffers = buffers
        self.orders: defaultdict[ir.Node, dict[tuple[Pipe, Pipe], None]] = defaultdict(dict)
        """Before each call, the pairs of pipes to order."""
        self._jumps: defaultdict[Any, _Unfinished | None] = defaultdict(lambda: None)
        self._loops: list[ir.Node] = []

    def block(self, body: ir.Block, state: _Unfinished | None) -> _Unfinished | None:
        for node in body:
            if state is not None:
                state = self._statement(node, state)
        return state

    def _statement(self, node: ir.Node, state: _Unfinished) -> _Unfinished | None:
        if isinstance(node, nodes.Call):
            return self._call(node, state)
        if isinstance(node, nodes.If):
            return _merged(self.block(node.then, state), self.block(node.otherwise, state))
        if isinstance(node, nodes.Scope):
            return _merged(self.block(node.body, state), self._jumps.pop(node.label, None))
        if isinstance(node, nodes.For | nodes.While):
            return self._loop(node, state)
        if isinstance(node, nodes.Break | nodes.Continue | nodes.Leave):
            target = node.label if isinstance(node, nodes.Leave) else self._loops[-1]
            self._jumps[target] = _merged(self._jumps[target], state)
            return None
        return None if isinstance(node, nodes.Return) else state

    def _loop(self, node: nodes.For | nodes.While, state: _Unfinished | None) -> _Unfinished | None:
        """Every path that leaves an iteration is taken to reach both the next iteration and the loop's end."""
        self._loops.append(node)
        while True:
            tested = self.block(node.test, state) if isinstance(node, nodes.While) else state
            wider = _merged(state, tested, self.block(node.body, tested), self._jumps.pop(node, None))
            if wider == state:
                self._loops.pop()
                return state
            state = wider

    def _accesses(self, call: nodes.Call) -> Iterator[_Access]:
        for name, operand in call.api.operands.items():
            kind = operand.item if isinstance(operand, Several) else operand
            is_bookkeeping = call.api.pipe is Pipe.S and isinstance(kind, TensorObject)
            if not isinstance(kind, Tensor) or (is_bookkeeping and call.api not in _SCALAR_ACCESSES):
                continue
            writes = not name.startswith("src") and call.api is not tensor_methods.GET_VALUE
            for tensor in symbols_in(call.args[name]):
                if isinstance(tensor.type, TensorType):
                    for pipe in _pipes_of(call, tensor.type.memory):
                        yield _Access(self.buffers.of(tensor), pipe, writes)

    def _call(self, call: nodes.Call, state: _Unfinished) -> _Unfinished:
        accesses = list(self._accesses(call))
        if call.api is PIPE_BARRIER and call.args["pipe"] is PipeID.PIPE_ALL:
            return {}
        for source, destination in self.orders.get(call, ()):
            state = _ordered(state, source, destination)
        for access in accesses:
            # Another pipe's flag often settles what a barrier would, so barriers come last.
            for earlier in sorted(state, key=lambda earlier: earlier.pipe is access.pipe):
                if earlier.buffer == access.buffer and (earlier.writes or access.writes):
                    if access.pipe not in state[earlier] and not earlier.pipe is access.pipe is Pipe.S:
                        self.orders[call][earlier.pipe, access.pipe] = None
                        state = _ordered(state, earlier.pipe, access.pipe)
        return state | dict.fromkeys(accesses, frozenset())


def _pipes_of(call: nodes.Call, memory: Memory) -> tuple[Pipe, ...]:
    """The pipes on which the call reaches an operand. A copy within UB is the vector pipe's."""
    memories = {symbol.type.memory for symbol in operands_of(call) if isinstance(symbol.type, TensorType)}
    if call.api.pipe in (Pipe.MTE2, Pipe.MTE3) and memories == {Memory.UB}:
        return (Pipe.V,)
    # A library call such as `get_tensor_c` starts from the scalar unit, and leaves its result to the vector pipe.
    is_library = call.api.pipe is Pipe.S and call.api not in _SCALAR_ACCESSES
    return (Pipe.S, Pipe.V) if is_library and memory is Memory.UB else (call.api.pipe,)


def _ordered(state: _Unfinished, source: Pipe, destination: Pipe) -> _Unfinished:
    # While the scalar unit waits, it issues nothing to any pipe.
    following = frozenset(Pipe if destination is Pipe.S else [destination])
    return {
        access: after | following if access.pipe is source or source in after else after
        for access, after in state.items()
    }


def _free_flag_id(body: ir.Block) -> int:
    """Queues and hand-written code count their ids from 0, so the highest one is the least likely to be held."""
    ids = (node.args["event_id"] for node in ir.walk(body) if isinstance(node, nodes.Call) and node.api is SET_FLAG)
    taken = {flag_id.value for flag_id in ids if isinstance(flag_id, ir.Const)}
    return max(set(range(HAND_WRITTEN_IDS)) - taken, default=HAND_WRITTEN_IDS)


def _order(source: Pipe, destination: Pipe, flag_id: int) -> None:
    event = HardEvent.__members__.get(f"{source.name}_{destination.name}")
    if source is destination:
        PIPE_BARRIER(PipeID[f"PIPE_{source.name}"])
    elif event is None or {core_of(source), core_of(destination)} == {CoreKind.AIC, CoreKind.AIV}:
        PIPE_BARRIER(PipeID.PIPE_ALL)
    else:
        SET_FLAG(event, flag_id)
        WAIT_FLAG(event, flag_id)


def insert_sync(body: ir.Block, automatic: Collection[ir.Var]) -> ir.Block:
    """`automatic` are the tensors that have a buffer to themselves. What the kernel orders itself stays."""
    planner = _Planner(_Buffers(body, automatic))
    planner.block(body, {})
    flag_id = _free_flag_id(body)

    def visit(node: ir.Node) -> None:
        for source, destination in planner.orders.get(node, ()):
            _order(source, destination, flag_id)
        ir.keep(node, visit)

    return ir.rewrite(body, visit)
