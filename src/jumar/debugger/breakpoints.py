"""What the user has asked to stop at: lines, and elements of global memory."""

from __future__ import annotations

import ast
import keyword
import re
from dataclasses import dataclass, field
from types import CodeType
from typing import Any

import numpy as np

from jumar import ir
from jumar.debugger.cores import Core, DebuggedLaunch
from jumar.debugger.places import Place
from jumar.debugger.values import argument_array
from jumar.sim.stops import Statement


class Expression:
    """Python, over a core's variables. `np`, `core` and `rank` are there too, unless the kernel has those names."""

    def __init__(self, text: str) -> None:
        self.text = text.strip()
        # C++ reaches members with an arrow, and may give a variable the name of one of Python's keywords.
        is_keyword = keyword.iskeyword(self.text) and self.text not in ("True", "False", "None")
        tree = ast.parse("_" if is_keyword else re.sub(r"(?<=[\w\]])->(?=\w)", ".", self.text), "<expression>", "eval")
        if is_keyword:
            tree.body = ast.copy_location(ast.Name(self.text, ast.Load()), tree.body)
        self._code: CodeType = compile(tree, "<expression>", "eval")
        self._names = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}

    def on(self, core: Core | None) -> Any:
        names: dict[str, Any] = {"np": np}
        if core is not None:
            around = core.statement.mark.surroundings if core.statement else {}
            names |= {name: around[name] for name in self._names if name in around}
            names |= {"core": core.name, "rank": core.run.launch.rank, **arguments_of(core.run, self._names)}
            names |= core.variables(self._names)
        with np.errstate(all="ignore"):
            return eval(self._code, names)


def arguments_of(run: DebuggedLaunch, names: set[str]) -> dict[str, np.ndarray]:
    """The launch's arrays, which a helper has no name for."""
    dtypes = {param.name: param.type.dtype for param in run.launch.kernel.params if isinstance(param.type, ir.Pointer)}
    return {each.name: argument_array(each, dtypes.get(each.name)) for each in run.launch.buffers if each.name in names}


@dataclass
class Breakpoint:
    number: int
    place: Place
    condition: Expression | None = None
    hits: int = 0
    has_matched: bool = False
    """Some kernel has a statement there."""

    def holds(self, statement: Statement) -> bool:
        return self.place.holds(statement)

    def __str__(self) -> str:
        return f"Breakpoint {self.number} at {self.place}" + (f" if {self.condition.text}" if self.condition else "")


@dataclass
class Watchpoint:
    number: int
    array: str
    index: tuple[int, ...]
    hits: int = 0
    has_matched: bool = False
    elements: dict[DebuggedLaunch, tuple[np.ndarray, np.ndarray]] = field(default_factory=dict)
    """In each launch that has the array: a view of the element, and a copy of what it last held."""

    @classmethod
    def parsed(cls, number: int, text: str, core: Core | None) -> Watchpoint:
        node = ast.parse(text.strip(), "<expression>", "eval").body if text.strip() else None
        if not isinstance(node, ast.Subscript):
            raise ValueError("name one element of an argument, such as: watch y[130]")
        index = Expression(ast.unparse(node.slice)).on(core)
        index = index if isinstance(index, tuple) else (index,)
        if not all(isinstance(each, int | np.integer) for each in index):
            raise ValueError("a watchpoint is for one element, so its index must be integers")
        return cls(number, ast.unparse(node.value), tuple(map(int, index)))

    def bind(self, run: DebuggedLaunch, array: Any) -> None:
        """One index counts through the whole array, and several go by its shape."""
        if not isinstance(array, np.ndarray) or array.flags.writeable:
            raise ValueError(f"{self.array} is not in global memory, where alone an element can be watched")
        shape = (array.size,) if len(self.index) == 1 else array.shape
        if len(shape) != len(self.index) or not all(
            -size <= at < size for at, size in zip(self.index, shape, strict=True)
        ):
            raise IndexError(f"{self.array} has the shape {array.shape}, so there is no {self.element}")
        view = array.reshape(-1)[np.ravel_multi_index(self.index, shape, mode="wrap") :][:1]
        self.elements[run], self.has_matched = (view, view.copy()), True

    @property
    def element(self) -> str:
        return f"{self.array}[{', '.join(map(str, self.index))}]"

    def __str__(self) -> str:
        return f"Watchpoint {self.number} on {self.element}"
