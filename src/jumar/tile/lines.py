"""Gives the user's source lines back to the statements that one of TileLang's passes made without them."""

from __future__ import annotations

from collections.abc import Iterator
from difflib import SequenceMatcher

from tilelang import tvm
from tilelang.ir import get_stmt_span, set_stmt_span

from jumar.tile import tir
from jumar.tile.tir import Node

_LEAVES = ("Evaluate", "BufferStore", "Bind")
_WAITS = ("tl.ascend_wait_flag", "tl.ascend_cross_core_wait_flag")


def restore_lines(before: Node, after: Node) -> None:
    """Statements that kept their lines pin the two bodies together; what lies between them is matched by buffers."""
    old, new = _leaves(before), _leaves(after)
    old_lines, new_lines = ([tir.location_of(leaf) for leaf in leaves] for leaves in (old, new))
    if None not in new_lines:
        return
    bindings = {str(leaf.var.name): leaf for leaf in old if tir.kind(leaf) == "Bind"}
    for change, start, stop, first, last in SequenceMatcher(None, old_lines, new_lines, autojunk=False).get_opcodes():
        for position in range(first, last):
            leaf = new[position]
            if change == "equal" or new_lines[position] or not old:
                continue
            if tir.kind(leaf) == "Bind" and str(leaf.var.name) in bindings:
                source = bindings[str(leaf.var.name)]
            elif change == "replace":
                source = _rewritten_from(leaf, old[start:stop], (position - first + 0.5) / (last - first))
            else:
                source = _served_by(leaf, old[max(start - 1, 0)], old[min(start, len(old) - 1)])
            if tir.location_of(source):
                set_stmt_span(leaf, get_stmt_span(source))


def restore_unrolled_lines(before: Node, after: Node) -> None:
    """The bindings in a loop's second and later copies are made anew. They come in the order of the first copy's."""
    kept = {tir.key(node.loop_var) for node in statements_in(after) if tir.kind(node) == "For"}

    def bindings(node: Node) -> list[Node]:
        found = [node] if tir.kind(node) == "Bind" else [each for part in parts_of(node) for each in bindings(part)]
        if tir.kind(node) == "For" and tir.key(node.loop_var) not in kept:
            return found * _trip_count(node)
        return found

    old, new = bindings(before), [node for node in statements_in(after) if tir.kind(node) == "Bind"]
    if len(old) == len(new):
        for source, binding in zip(old, new, strict=True):
            if get_stmt_span(binding) is None and (span := get_stmt_span(source)) is not None:
                set_stmt_span(binding, span)


def _trip_count(loop: Node) -> int:
    simplify = tvm.arith.Analyzer().simplify
    return len(range(0, int(simplify(loop.extent)), 1 if loop.step is None else int(simplify(loop.step))))


def parts_of(statement: Node) -> list[Node]:
    name = tir.kind(statement)
    if name in _LEAVES:
        return []
    if name == "SeqStmt":
        return list(statement.seq)
    parts = (getattr(statement, part, None) for part in ("block", "body", "then_case", "else_case"))
    return [part for part in parts if part is not None]


def statements_in(root: Node) -> Iterator[Node]:
    """In the order of the text. Unlike `tir.find`, this meets a shared statement each time, and no expression."""
    pending = [root]
    while pending:
        yield (statement := pending.pop())
        pending += reversed(parts_of(statement))


def _leaves(root: Node) -> list[Node]:
    return [statement for statement in statements_in(root) if tir.kind(statement) in _LEAVES]


def _buffers(statement: Node) -> set[str]:
    return {str(access.buffer.name) for access in tir.find(statement, "BufferLoad", "BufferStore")}


def _rewritten_from(statement: Node, candidates: list[Node], fraction: float) -> Node:
    """The candidate with the most buffers in common, and of those the nearest to the same place in the row."""
    own = _buffers(statement)

    def likeness(index: int) -> tuple[int, float]:
        return len(own & _buffers(candidates[index])), -abs((index + 0.5) / len(candidates) - fraction)

    return candidates[max(range(len(candidates)), key=likeness)]


def _served_by(added: Node, previous: Node, following: Node) -> Node:
    """A wait belongs to the statement that it holds back, and a set to the one that it announces."""
    if tir.kind(added) == "Evaluate" and tir.is_call(added.value, *_WAITS):
        return following
    own = _buffers(added)
    return following if len(own & _buffers(following)) > len(own & _buffers(previous)) else previous
