"""Which names a branch or a loop changes for the code that follows. Only those need a variable in the kernel."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterable

Names = frozenset[str]
_NONE: Names = frozenset()


def _names(nodes: Iterable[ast.AST | None], context: type) -> Names:
    inside = (inner for node in nodes if node is not None for inner in ast.walk(node))
    return frozenset(name.id for name in inside if isinstance(name, ast.Name) and isinstance(name.ctx, context))


def _loaded(*nodes: ast.AST | None) -> Names:
    return _names(nodes, ast.Load)


def _bound(target: ast.AST | None) -> Names:
    return _names([target], ast.Store)


def assigned_names(node: ast.AST, outcome: Callable[[ast.expr], bool | None]) -> Names:
    """The names that a statement may assign, leaving out the branches that `outcome` says are never taken."""
    if not isinstance(node, ast.stmt):
        return _bound(node)
    known = outcome(node.test) if isinstance(node, ast.If) else None
    if isinstance(node, ast.If) and known is not None:
        return _NONE.union(*(assigned_names(inner, outcome) for inner in (node.body if known else node.orelse)))
    return _NONE.union(*(assigned_names(inner, outcome) for inner in ast.iter_child_nodes(node)))


class Liveness:
    def __init__(self, body: list[ast.stmt]) -> None:
        self.assigned: dict[ast.stmt, Names] = {}
        self.after: dict[ast.stmt, Names] = {}
        """The names that may be read after each compound statement."""
        self.repeated: dict[ast.stmt, Names] = {}
        """The names that may be read from the top of each loop."""
        self._exits: list[tuple[Names, Names]] = []
        self._block(body, _NONE)

    def _assigned_in(self, node: ast.AST) -> Names:
        if not isinstance(node, ast.stmt):
            return _bound(node)
        if node not in self.assigned:
            self.assigned[node] = _NONE.union(*map(self._assigned_in, ast.iter_child_nodes(node)))
        return self.assigned[node]

    def _block(self, body: list[ast.stmt], live: Names) -> Names:
        for statement in reversed(body):
            live = self._statement(statement, live)
        return live

    def _statement(self, node: ast.stmt, live: Names) -> Names:
        if isinstance(node, ast.If | ast.For | ast.While | ast.With):
            self.after[node] = live
            self._assigned_in(node)
        match node:
            case ast.If(test, body, otherwise):
                return _loaded(test) | self._block(body, live) | self._block(otherwise, live)
            case ast.For(target, iterable, body, otherwise):
                return _loaded(iterable) | self._loop(node, body, _bound(target), self._block(otherwise, live))
            case ast.While(test, body, otherwise):
                return self._loop(node, body, _NONE, _loaded(test) | self._block(otherwise, live))
            case ast.With([item], body):
                return _loaded(item) | self._loop(node, body, _bound(item.optional_vars), live)
            case ast.Break():
                return self._exits[-1][0]
            case ast.Continue():
                return self._exits[-1][1]
            case ast.Return():
                return _loaded(node)
            case ast.Assign(targets):
                return live.difference(*map(_bound, targets)) | _loaded(node)
            case ast.AnnAssign(target, _, value) if value is not None:
                return live - _bound(target) | _loaded(target, value)
            case ast.AugAssign(target):
                return live | _bound(target) | _loaded(node)
        return live | _loaded(node)

    def _loop(self, node: ast.stmt, body: list[ast.stmt], targets: Names, leaving: Names) -> Names:
        top = self.repeated.get(node, _NONE) | leaving
        while True:
            self._exits.append((self.after[node], top))
            wider = top | (self._block(body, top) - targets)
            self._exits.pop()
            if wider == top:
                self.repeated[node] = top
                return top
            top = wider
