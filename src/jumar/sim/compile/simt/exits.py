"""Replaces `Break`, `Continue`, `Leave` and `Return` by flags, so that threads part ways only at a branch or a loop."""

from __future__ import annotations

from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import reduce
from operator import or_

from jumar import ir
from jumar.ir import Block, Value, Var, nodes

_EXITS = (nodes.Break, nodes.Continue, nodes.Leave, nodes.Return, nodes.Scope)
_RETURN = object()

Flags = dict[Var, None]
"""Those that a piece of code may set, in order."""


@dataclass(eq=False)
class StillLooping(nodes.If):
    """The threads that skip it are leaving the innermost loop for good."""


@dataclass(frozen=True)
class _Loop:
    leaves: Var = field(default_factory=lambda: Var(ir.bool_))
    skips: Var = field(default_factory=lambda: Var(ir.bool_))
    inner: set[Var] = field(default_factory=set)
    """The flags of the scopes inside it."""


def without_exits(body: Block) -> Block:
    if not any(isinstance(node, _EXITS) for node in ir.walk(body)):
        return body
    with ir.into([]) as block:
        _Exits().scope(body, _RETURN, _Loop())
    return block


def as_while(loop: nodes.For) -> Block:
    """The same loop with a counter of its own."""
    with ir.into([]) as block, ir.at(loop.location):
        counter = ir.variable(loop.start)

        def goes_on() -> Value:
            ir.emit(nodes.Read(loop.index, counter))
            counter.set(loop.index + loop.step)
            return is_before(loop.index, loop.stop, loop.step)

        with ir.while_(goes_on):
            ir.current_block().extend(loop.body)
    return block


def is_before(index: Value, stop: Value, step: Value) -> Value:
    if isinstance(step, ir.Const) and step.value > 0:
        return index < stop
    return (step > 0) & (index < stop) | (step < 0) & (index > stop)


def _none_of(flags: Flags) -> Value:
    return ~reduce(or_, (flag.get() for flag in flags))


class _Exits:
    def __init__(self) -> None:
        self._labels: dict[object, Var] = {}

    def scope(self, body: Block, label: object, loop: _Loop) -> Flags:
        self._labels[label] = flag = Var(ir.bool_)
        loop.inner.add(flag)
        return self._ending(flag, *self._rewritten(body, loop))

    def _ending(self, flag: Var, block: Block, flags: Flags) -> Flags:
        """Append a block that a flag ends early, and give the flags that reach beyond it."""
        if flag in flags:
            ir.emit(nodes.Declare(flag))
        ir.current_block().extend(block)
        return {other: None for other in flags if other is not flag}

    def _rewritten(self, block: Block, loop: _Loop) -> tuple[Block, Flags]:
        flags: Flags = {}
        latest: Flags = {}
        with ir.into([]) as rewritten, ExitStack() as guards:
            for node in block:
                with ir.at(node.location):
                    if latest:
                        stays = loop.skips in latest or not loop.inner.isdisjoint(latest)
                        guard = ir.emit((nodes.If if stays else StillLooping)(_none_of(latest), [], []))
                        guards.enter_context(ir.into(guard.then))
                    latest = self._statement(node, loop)
                flags |= latest
        return rewritten, flags

    def _statement(self, node: ir.Node, loop: _Loop) -> Flags:
        match node:
            case nodes.Break():
                return _set(loop.leaves)
            case nodes.Continue():
                return _set(loop.skips)
            case nodes.Leave():
                return _set(self._labels[node.label])
            case nodes.Return():
                return _set(self._labels[_RETURN])
            case nodes.Scope():
                return self.scope(node.body, node.label, loop)
            case nodes.If():
                (then, first), (otherwise, second) = (self._rewritten(side, loop) for side in nodes.blocks_of(node))
                ir.emit(replace(node, then=then, otherwise=otherwise))
                return first | second
            case nodes.For() | nodes.While():
                return self._loop(node)
        ir.current_block().append(node)
        return {}

    def _loop(self, node: nodes.For | nodes.While) -> Flags:
        loop = _Loop()
        if not _is_left_early(node.body, set()) and (isinstance(node, nodes.For) or not _has_exit(node.test)):
            with ir.into([]) as body:
                self._ending(loop.skips, *self._rewritten(node.body, loop))
            ir.emit(replace(node, body=body))
            return {}
        if isinstance(node, nodes.For):
            *before, node = as_while(node)  # type: ignore[assignment]
            ir.current_block().extend(before)
        assert isinstance(node, nodes.While)
        with ir.into([]) as test, ir.if_(~node.condition):
            ir.break_()
        with ir.into([]) as body:
            flags = self._ending(loop.skips, *self._rewritten([*node.test, *test, *node.body], loop))
        with ir.into([]) as block, ir.while_(lambda: _none_of(flags)):
            ir.current_block().extend(body)
        return self._ending(loop.leaves, block, flags)


def _set(flag: Var) -> Flags:
    flag.set(True)
    return {flag: None}


def _has_exit(block: Block) -> bool:
    return any(isinstance(node, _EXITS) for node in ir.walk(block))


def _is_left_early(block: Block, labels: set[object], is_nested: bool = False) -> bool:
    """Whether an exit in a loop's body ends the loop. `labels` collects those of the scopes inside it."""
    for node in block:
        if isinstance(node, nodes.Return) or (isinstance(node, nodes.Break) and not is_nested):
            return True
        if isinstance(node, nodes.Leave) and node.label not in labels:
            return True
        if isinstance(node, nodes.Scope):
            labels.add(node.label)
        nested = is_nested or isinstance(node, nodes.For | nodes.While)
        if any(_is_left_early(inner, labels, nested) for inner in nodes.blocks_of(node)):
            return True
    return False
