"""Finds the register loads whose lanes are used only under one predicate.

A load has no predicate, so at the end of a short row it overhangs the next. `check` is not to count what nothing uses.
"""

from __future__ import annotations

from collections.abc import Iterator

from jumar import ir
from jumar.ir import Block, Value, nodes
from jumar.ir.usage import Symbol, operands_of, result_of
from jumar.isa.simd.builtins import INSTRUCTIONS
from jumar.isa.simd.builtins.compute import ACCUMULATING, LANE_BY_LANE
from jumar.isa.simd.registers import PREDICATE

_LOAD, _STORE = INSTRUCTIONS["vlds"], INSTRUCTIONS["vsts"]
_LANE_BY_LANE = {INSTRUCTIONS[name].id for name in LANE_BY_LANE}


def mark_loads(body: Block) -> None:
    """Give each such load that predicate, if it is known by then."""
    _Uses(body).mark(body, set())


def _is_view(node: ir.Node | None) -> bool:
    return isinstance(node, nodes.Compute) and node.op == "bitcast"


class _Uses:
    def __init__(self, body: Block) -> None:
        self._definitions = {result_of(node): node for node in ir.walk(body)}
        loops: Block = [node for node in ir.walk(body) if isinstance(node, nodes.For | nodes.While)]
        self._repeated = {result_of(node) for node in ir.walk(loops)}
        self._users: dict[Symbol, list[ir.Node]] = {}
        for node in ir.walk(body):
            for symbol in set(operands_of(node)):
                self._users.setdefault(symbol, []).append(node)

    def mark(self, block: Block, outer: set[Symbol | None]) -> None:
        known = set(outer)
        for node in block:
            if isinstance(node, nodes.Call) and node.api is _LOAD and node.args["dist"] == "NORM":
                assert isinstance(node.result, Value)
                masks = set(self._masks(node.result, node.result.dtype.bits, set()))
                if len(masks) == 1 and (mask := masks.pop()) is not None and mask.type == PREDICATE and mask in known:
                    node.args["used"] = mask
            for inner in nodes.blocks_of(node):
                self.mark(inner, known)
            known.add(result_of(node))

    def _masks(self, symbol: Symbol, bits: int, seen: set[Symbol], is_kept: bool = False) -> Iterator[Value | None]:
        """The predicate of each use, or None for one that may need any lane.

        `is_kept` says that the register has been in a variable. A predicate that a loop makes may have changed since.
        """
        if symbol in seen:
            return
        seen.add(symbol)
        for node in self._users.get(symbol, ()):
            result = result_of(node)
            if isinstance(node, nodes.Call):
                names = (name for name, argument in node.args.items() if argument is symbol)
                masks = (self._mask_of(node, name, bits) for name in names if not _is_replaced(node, name))
                yield from (None if is_kept and mask in self._repeated else mask for mask in masks)
            elif isinstance(node, nodes.Assign):
                yield from self._masks(node.ref.root, bits, seen, True)
            elif result is not None and (_is_view(node) or isinstance(node, nodes.Read | nodes.Declare)):
                yield from self._masks(result, bits, seen, is_kept or not _is_view(node))
            else:
                yield None

    def _mask_of(self, call: nodes.Call, name: str, bits: int) -> Value | None:
        is_store = call.api is _STORE and call.args["dist"] == f"NORM_B{bits}"
        if not (is_store or call.api.id in _LANE_BY_LANE) or name in ("dst", "mask"):
            return None
        mask = call.args["mask"]
        while _is_view(view := self._definitions.get(mask)):
            mask = view.args[0]  # type: ignore[union-attr]
        return mask if call.args[name].dtype.bits == bits else None


def _is_replaced(call: nodes.Call, name: str) -> bool:
    """Whether the operand is a register that the call only overwrites."""
    is_zeroing = call.api.id in _LANE_BY_LANE and call.args["mode"] != "MODE_MERGING"
    return name == "dst" and (call.api is _LOAD or (is_zeroing and call.api.name not in ACCUMULATING))
