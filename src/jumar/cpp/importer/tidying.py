"""Gives a vector function back the shape that its source had: branches with two sides, counted loops, local variables.

Threads run far quicker in that shape than with a jump at the end of every path, since each jump costs them a flag.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from jumar import ir
from jumar.ir import Block, Value, Var, nodes
from jumar.ir.usage import Symbol, operands_of, result_of


def tidied(code: Block, declarations: Block) -> Block:
    """`declarations` are of variables that are always assigned before they are read, as those for LLVM's values are."""
    definitions = {result_of(node): node for node in ir.walk(code)}
    code = _Jumps(code, definitions).removed(code, frozenset())
    variables = {node.var: node for node in declarations if isinstance(node, nodes.Declare)}
    _drop_unread(code, variables)
    _declare_innermost(code, variables)
    return code


def unpack_arguments(code: Block) -> None:
    """LLVM passes a small struct as one word. Take its fields out before the vector function that uses them.

    The function then captures no padding, which `check` would take for an uninitialised operand.
    """
    words = {result_of(node) for node in ir.walk(code) if _may_hold_struct(node)}
    for block in list(_blocks_in(code)):
        for function in [node for node in block if isinstance(node, nodes.VectorFunction)]:
            outside, moved = words - {result_of(node) for node in ir.walk(function.body)}, []
            for inner in list(_blocks_in(function.body)):
                for node in [each for each in inner if isinstance(each, nodes.Compute)]:
                    if _narrows(node) and outside.issuperset(operands_of(node)):
                        inner.remove(node)
                        moved.append(node)
                        outside.add(node.result)
            position = block.index(function)
            block[position:position] = moved


def _may_hold_struct(node: ir.Node) -> bool:
    return isinstance(node, nodes.Load) or (isinstance(node, nodes.Compute) and node.op == "or")


def _narrows(node: nodes.Compute) -> bool:
    """Whether it may be a step from a word to one of its fields."""
    return node.op in ("convert", "shr", "and") and all(not arg.lanes and arg.dtype.is_integer for arg in node.args)


class _Jumps:
    def __init__(self, code: Block, definitions: dict[Symbol | None, ir.Node]) -> None:
        self._definitions = definitions
        self._assignments: dict[Symbol, list[nodes.Assign]] = {}
        for node in ir.walk(code):
            if isinstance(node, nodes.Assign):
                self._assignments.setdefault(node.ref.root, []).append(node)
        self._leaves = Counter(node.label for node in ir.walk(code) if isinstance(node, nodes.Leave))

    def removed(self, block: Block, ends: frozenset[object]) -> Block:
        """`ends` has the labels of the scopes that end where this block does."""
        if block and isinstance(last := block[-1], nodes.Leave) and last.label in ends:
            self._leaves[last.label] -= 1
            block = block[:-1]
        result: Block = []
        for position, node in enumerate(block, 1):
            own_ends = ends if position == len(block) else frozenset()
            if isinstance(node, nodes.Scope):
                body = self.removed(node.body, own_ends | {node.label})
                result += [replace(node, body=body)] if self._leaves[node.label] else body
            elif isinstance(node, nodes.While):
                *loop, last = self._loop(node)
                result += (*loop, *self.removed([last], own_ends)) if loop else (last,)
            elif isinstance(node, nodes.If) and _always_jumps(node, ends):
                then, rest = self.removed(node.then, ends), self.removed(block[position:], ends)
                return [*result, replace(node, then=then, otherwise=rest)]
            elif isinstance(node, nodes.If):
                then, otherwise = (self.removed(side, own_ends) for side in nodes.blocks_of(node))
                result.append(replace(node, then=then, otherwise=otherwise))
            else:
                result.append(node)
        return result

    def _loop(self, loop: nodes.While) -> Block:
        """An endless loop that starts by testing whether to leave gets that test as its condition."""
        body = self.removed(loop.body, frozenset())
        head = next((at for at, node in enumerate(body) if isinstance(node, nodes.Leave) or _has_blocks(node)), 0)
        match body[head : head + 1]:
            case [nodes.If(then=[nodes.Leave() as leave], otherwise=[]) as branch] if not loop.test:
                with ir.into(test := body[:head]), ir.at(branch.location):
                    negation = self._definitions.get(branch.condition)
                    is_negated = isinstance(negation, nodes.Compute) and negation.op == "not"
                    condition = negation.args[0] if is_negated else ~branch.condition  # type: ignore[union-attr]
                tested = replace(loop, test=test, condition=condition, body=body[head + 1 :])
                return [*(self._counted(tested) or [tested]), leave]
        return [replace(loop, body=body)]

    def _counted(self, loop: nodes.While) -> Block | None:
        """`for (i = start; i < stop; i += step)`, with a constant step and a stop that the loop does not change."""
        compare = self._definitions.get(loop.condition)
        if not all(isinstance(node, nodes.Compute | nodes.Read | nodes.Assign) for node in loop.test):
            return None
        if not (isinstance(compare, nodes.Compute) and compare.op == "lt"):
            return None
        counted, stop = (list(self._converted_from(side)) for side in compare.args)
        read = self._definitions.get(counted[-1])
        if not (isinstance(read, nodes.Read) and read in loop.test and (found := self._progress_of(read, loop))):
            return None
        start, step = found
        if not _cannot_wrap(counted, stop, step) or (recipe := self._invariant(stop[0], loop)) is None:
            return None
        with ir.into([]) as code, ir.at(loop.location):
            bound = _copied(recipe).get(stop[0], stop[0])
            for value in reversed(counted):
                start = start.to(value.dtype)
            with ir.loop(start, bound, step, start.dtype) as index:
                ir.define(read.result, index.to(read.result.dtype))
                may_leave = any(isinstance(node, nodes.Leave) for node in ir.walk(loop.body))
                test = (node for node in loop.test if may_leave or not isinstance(node, nodes.Assign))
                ir.current_block().extend(node for node in (*test, *loop.body) if node is not read)
            # The test ran once more than the body, and may have kept values for what follows.
            _copied(loop.test)
        return code

    def _converted_from(self, value: Value) -> Iterator[Value]:
        """The value, and then each that it is a conversion of."""
        yield value
        if isinstance(node := self._definitions.get(value), nodes.Compute) and node.op == "convert":
            yield from self._converted_from(node.args[0])

    def _progress_of(self, read: nodes.Read, loop: nodes.While) -> tuple[Value, int] | None:
        """The start and step of a variable that is assigned once before the loop, and once at the end of its body."""
        match self._assignments.get(read.ref.root):
            case [nodes.Assign(source=Value() as start), nodes.Assign(source=Value() as following) as last]:
                match self._definitions.get(following):
                    case nodes.Compute(op="add", args=(before, ir.Const(value=int(step)))) if before is read.result:
                        return (start, step) if step > 0 and last in loop.body else None
        return None

    def _invariant(self, value: Value, loop: nodes.While) -> Block | None:
        """The statements of the loop's test that compute the value, if it is the same in every iteration."""
        changed = {node.ref.root for node in ir.walk([loop]) if isinstance(node, nodes.Assign)}
        needed: set[Symbol] = {value}
        recipe: Block = []
        for node in reversed(loop.test):
            if result_of(node) in needed:
                recipe.append(node)
                needed.update(operands_of(node))
        return recipe[::-1] if changed.isdisjoint(needed) else None


def _has_blocks(node: ir.Node) -> bool:
    return bool(nodes.blocks_of(node))


def _always_jumps(branch: nodes.If, ends: frozenset[object]) -> bool:
    """Whether its one side ends in a jump, and may go to the end of its block. What follows is then its other side."""
    if branch.otherwise or not branch.then or not isinstance(branch.then[-1], nodes.Leave):
        return False
    return any(isinstance(node, nodes.Leave) and node.label in ends for node in ir.walk(branch.then))


def _cannot_wrap(counted: list[Value], stop: list[Value], step: int) -> bool:
    """A counter that is narrower than its stop may never reach it. Each list is a value and its earlier forms."""
    if not all(value.dtype.is_integer for value in (*counted, *stop)):
        return False
    narrow = [value.dtype for value in counted if value.dtype.bits == counted[-1].dtype.bits]
    if any(value.dtype.bits < narrow[0].bits for value in counted):
        return False
    if len(narrow) == len(counted):
        return True
    if isinstance(stop[0], ir.Const):
        return bool(stop[0].value + step - 1 <= narrow[0].max)
    return step == 1 and len(stop) > 1 and stop[1].dtype is narrow[0]


def _copied(statements: Block) -> dict[Value, Value]:
    """Append these computations, reads and assignments again. Gives the new value for each old one."""
    new: dict[Value, Value] = {}
    for node in statements:
        if isinstance(node, nodes.Assign):
            source = new.get(node.source, node.source) if isinstance(node.source, Value) else node.source
            ir.current_block().append(replace(node, source=source))
        elif isinstance(node, nodes.Compute | nodes.Read):
            copy = replace(node, result=Value(node.result.type))
            if isinstance(copy, nodes.Compute):
                copy.args = tuple(new.get(arg, arg) for arg in copy.args)
            new[node.result] = copy.result
            ir.current_block().append(copy)
    return new


def _blocks_in(code: Block) -> Iterator[Block]:
    yield code
    for node in ir.walk(code):
        yield from nodes.blocks_of(node)


def _drop_unread(code: Block, variables: dict[Var, nodes.Declare]) -> None:
    """A counted loop leaves its counter's variable behind."""
    sources: dict[Symbol, list[Symbol]] = {}
    waiting: list[Symbol] = []
    for node in ir.walk(code):
        target = _only_defines(node, variables)
        (waiting if target is None else sources.setdefault(target, [])).extend(operands_of(node))
    needed: set[Symbol | None] = {None}
    while waiting:
        if (symbol := waiting.pop()) not in needed:
            needed.add(symbol)
            waiting += sources.get(symbol, ())
    for block in list(_blocks_in(code)):
        block[:] = [node for node in block if _only_defines(node, variables) in needed]


def _only_defines(node: ir.Node, variables: dict[Var, nodes.Declare]) -> Symbol | None:
    if isinstance(node, nodes.Assign) and node.ref in variables:
        return node.ref.root
    return node.result if isinstance(node, nodes.Compute | nodes.Read) else None


def _declare_innermost(block: Block, variables: dict[Var, nodes.Declare]) -> None:
    """Declare each variable in the innermost block that has all its uses, with its first value if it can."""
    users: dict[Var, list[tuple[int, Block | None]]] = {}
    for position, node in enumerate(block):
        for inner in (None, *nodes.blocks_of(node)):
            statements = [node] if inner is None else ir.walk(inner)
            for variable in dict.fromkeys(each for statement in statements for each in operands_of(statement)):
                if variable in variables:
                    users.setdefault(variable, []).append((position, inner))  # type: ignore[arg-type]
    deeper: dict[int, tuple[Block, dict[Var, nodes.Declare]]] = {}
    before: dict[int, Block] = {}
    for variable, ((position, inner), *others) in users.items():
        first = block[position]
        if inner is not None and not others:
            deeper.setdefault(id(inner), (inner, {}))[1][variable] = variables[variable]
        elif isinstance(first, nodes.Assign) and first.ref is variable:
            block[position] = nodes.Declare(variable, first.source, location=first.location)
        else:
            before.setdefault(position, []).append(variables[variable])
    block[:] = [each for position, node in enumerate(block) for each in (*before.get(position, ()), node)]
    for inner, own in deeper.values():
        _declare_innermost(inner, own)
