"""Lines of C++, and the text that stands for each value. A pure value that is used once is written where it is used."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from jumar import ir
from jumar.ascendc.expressions import REPEATS_OPERANDS, Binding, Expression, constant, literal
from jumar.ascendc.names import Names
from jumar.ascendc.registers import viewed
from jumar.ascendc.structs import Types
from jumar.ir import Block, Const, Node, Ref, StructType, Value, Var, nodes
from jumar.ir.usage import Symbol, operands_of, result_of, symbols_in, user_name
from jumar.isa.operands import Tensor

_LONGEST_FOLDED = 100


def _is_kept(node: Node) -> bool:
    """Whether the statement has an effect, or is something that the user named."""
    result = result_of(node)
    if isinstance(node, nodes.Declare):
        return isinstance(node.var.type, StructType) and (node.var.type.opaque or bool(node.var.label))
    if isinstance(node, nodes.Call) and not node.api.pure:
        return bool(node.api.signature)
    if isinstance(node, nodes.Compute | nodes.Read | nodes.Call):
        return result is not None and bool(user_name(result))
    return not isinstance(node, nodes.Assign)


def _needed_statements(body: Block) -> set[Node]:
    """The statements that the source must show."""
    writers: defaultdict[Symbol | None, list[Node]] = defaultdict(list)
    for node in ir.walk(body):
        writers[node.ref.root if isinstance(node, nodes.Assign) else result_of(node)].append(node)
    needed: set[Node] = set()
    waiting = list(filter(_is_kept, ir.walk(body)))
    while waiting:
        if (node := waiting.pop()) not in needed:
            needed.add(node)
            for symbol in (*operands_of(node), result_of(node)):
                waiting += writers.pop(symbol, ()) if symbol is not None else ()
    return needed


def _uses_in(node: Node) -> list[Symbol]:
    uses = list(operands_of(node))
    if isinstance(node, nodes.Compute) and node.op in REPEATS_OPERANDS:
        return uses * 2
    if isinstance(node, nodes.Call) and not node.api.pure:
        # A call that may change an object needs a variable, not a temporary.
        changed = (node.args[name] for name, operand in node.api.operands.items() if type(operand) is not Tensor)
        return uses + [argument.root for argument in changed if isinstance(argument, Ref)]
    return [*uses, *symbols_in(node.step)] if isinstance(node, nodes.For) else uses


class Writer:
    def __init__(self, kernel: ir.Kernel) -> None:
        self.lines: list[str] = []
        self.names = Names()
        self.types = Types(self.names, "::" if kernel.options.get("includes") else "")
        self.needed = _needed_statements(kernel.body)
        statements = [node for node in ir.walk(kernel.body) if node in self.needed]
        for symbol in (*kernel.params, *map(result_of, statements)):
            if symbol is not None:
                self.types.define(symbol.type)
        self._uses = Counter(symbol for node in statements for symbol in _uses_in(node))
        self.declared: dict[str, str] = {}
        """The C++ type of each variable, by its name."""
        self._texts: dict[Symbol, Expression] = {}
        self._folded: dict[Symbol, set[Symbol]] = {}
        """The values that are still to be written, with the variables that each reads."""

    @contextmanager
    def block(self) -> Iterator[list[str]]:
        """Collect the lines of a nested block."""
        outer, self.lines, mark = self.lines, [], self.names.mark()
        yield self.lines
        self.lines = outer
        self.names.release(mark)

    def name(self, symbol: Symbol, fallback: str = "") -> str:
        """Give a value or a variable its identifier."""
        kind = getattr(symbol.type, "name", "array") if isinstance(symbol, Var) else "value"
        name = self.names.new(user_name(symbol) or fallback or kind[0].lower() + kind[1:])
        self._texts[symbol] = Expression(name)
        return name

    def declare(self, symbol: Symbol, initial: str = "", fallback: str = "") -> str:
        name = self.name(symbol, fallback)
        self.lines.append(f"{self.types.declarator(symbol.type, name)}{initial};")
        self.declared[name] = "" if isinstance(symbol.type, ir.ArrayType) else self.types.name(symbol.type)
        return name

    def declare_register(self, value: Value, type_: str, initial: str) -> None:
        """C++ may have another type for it than the IR has."""
        name = self.name(value, "mask" if type_ == "vector_bool" else "reg")
        self.lines.append(f"{type_} {name}{initial};")
        self.declared[name] = type_
        self._texts[value] = self.register(value, self.types.name(value.type))

    def register(self, value: Value, type_: str) -> Expression:
        if isinstance(value, Const) and not value.value:
            return Expression(f"{type_}{{}}")
        return viewed(self.text(value), type_, self.declared)

    @contextmanager
    def parameters(self, symbols: list[Symbol]) -> Iterator[list[str]]:
        """Declare them, for a function that gets these values and variables by value."""
        outer = {symbol: self._texts[symbol] for symbol in symbols}
        names = {each: text.text if text.text.isidentifier() else self.name(each) for each, text in outer.items()}
        yield [self.types.declarator(symbol.type, name) for symbol, name in names.items()]
        self._texts |= outer

    def initialize(self, symbol: Symbol, text: str, fallback: str = "") -> None:
        type_name = symbol.type.cpp if isinstance(symbol.type, ir.StructType) else ""
        is_constructor = type_name and text.startswith(f"{type_name}(") and text.endswith(")") and "()" not in text
        self.declare(symbol, text.removeprefix(type_name) if is_constructor else f" = {text}", fallback)

    def define(self, node: Node, expression: Expression, fallback: str = "") -> None:
        """The result of a pure statement, whose operands `expression` has used."""
        symbol = result_of(node)
        assert symbol is not None
        is_plain = isinstance(node, nodes.Read) and not any(isinstance(key, Value) for key in node.ref.path)
        is_plain |= isinstance(node, nodes.Compute) and node.op == "bitcast" and bool(node.result.lanes)
        if user_name(symbol) or (self._uses[symbol] > 1 and not is_plain) or len(expression.text) > _LONGEST_FOLDED:
            self.initialize(symbol, expression.text, fallback)
            return
        self._texts[symbol] = expression
        operands = list(operands_of(node))
        reads = {operand for operand in operands if isinstance(operand, Var)}
        self._folded[symbol] = reads.union(*(self._folded.get(operand, ()) for operand in operands))

    def is_wanted(self, symbol: Symbol) -> bool:
        return bool(self._uses[symbol] or user_name(symbol))

    def finish(self, node: Node) -> None:
        """The statement has been written, so its operands have one use less."""
        for symbol in _uses_in(node):
            self._uses[symbol] -= 1
            if self._uses[symbol] <= 0:
                self._folded.pop(symbol, None)

    def before_changing(self, variables: set[Symbol], apart_from: Iterable[Symbol] = ()) -> None:
        """Keep the values that read these variables, unless their only uses are in `apart_from`."""
        spent = Counter(apart_from)
        for symbol, reads in list(self._folded.items()):
            if not reads.isdisjoint(variables) and self._uses[symbol] > spent[symbol]:
                del self._folded[symbol]
                self.declare(symbol, f" = {self._texts[symbol].text}")

    def variable(self, ref: Ref) -> Expression:
        """For a parameter that is a reference to non-const, to which C++ binds no temporary."""
        if not (text := self.text(ref).text).isidentifier():
            name = self.names.new("tensor")
            self.lines.append(f"{self.types.declarator(ref.type, name)} = {text};")
            return Expression(name)
        return Expression(text)

    def text(self, thing: Any, is_typed: bool = True) -> Expression:
        """A value, a reference or a Python constant."""
        if isinstance(thing, Const):
            return literal(thing, is_typed)
        if isinstance(thing, Value):
            return self._texts[thing]
        if not isinstance(thing, Ref):
            return constant(thing)
        type_: Any = thing.root.type
        text = self._texts[thing.root].within(Binding.ATOM)
        for key in thing.path:
            if isinstance(key, str):
                text, type_ = f"{text}.{self.types.member(type_, key)}", type_.member(key).type
            else:
                text, type_ = f"{text}[{self.text(key, is_typed=False).text}]", type_.element
        return Expression(text)
