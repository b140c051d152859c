"""The one way to write a native routine: decorate an annotated Python function that builds its IR.

    LIST = Library("list")
    NODE = ir.struct("Node", next=ir.pointer(lambda: NODE), value=ir.i64)

    @LIST.routine
    def second(node: Annotated[Ref, NODE]) -> Value:
        return node.next.value

`Value` is an int64, and `Annotated[Value, dtype]` another scalar. `Annotated[Ref, T]` is a `T`, passed by its address.
`Annotated[Pointee, ir.pointer(T)]` may also be null. Calling a routine appends a call to the IR that is being built.
Python calls it through `jumar.sim.compile.libraries.entry_of`.
"""

from __future__ import annotations

import inspect
import sys
import traceback
from collections.abc import Callable
from functools import cached_property
from typing import Annotated, Any, get_args, get_origin, get_type_hints

from jumar import ir
from jumar.ir import HostPointer, Ref, Value, i64

Bool = Annotated[Value, ir.bool_]
Int32 = Annotated[Value, ir.i32]
FAILURE_SYMBOL = "jumar_fail"
"""What a failed assertion calls, with its message. It does not return."""
_MACHINERY = ("jumar.ir.", "jumar.sim.native.routines", "jumar.sim.native.heap", "contextlib")


class Library:
    """Routines that are compiled as one module. They may also call those of the libraries that it `needs`."""

    def __init__(self, name: str, is_hot: bool = True, needs: tuple[Library, ...] = ()) -> None:
        self.name, self.is_hot, self.needs = name, is_hot, needs
        self.routines: dict[str, Routine] = {}

    def routine(self, body: Callable[..., Any]) -> Routine:
        declared = Routine(self, body)
        if self.routines.setdefault(declared.symbol, declared) is not declared:
            raise ValueError(f"library {self.name} already has a routine called {body.__name__}")
        return declared


class _Passing:
    """How a parameter or a result travels, as its annotation says."""

    def __init__(self, annotation: Any) -> None:
        kind, type_ = get_args(annotation) if get_origin(annotation) is Annotated else (annotation, None)
        if not (kind is Value or (type_ is not None and issubclass(kind, Ref))):
            raise TypeError(f"a routine takes and gives a Value or an Annotated[Ref, type], not {annotation}")
        self.may_be_null = kind is ir.Pointee
        self.pointer: HostPointer | None = None if kind is Value else type_ if self.may_be_null else ir.pointer(type_)
        self.type: ir.DType = (type_ or i64) if kind is Value else i64

    def sent(self, given: Any) -> Value:
        if self.pointer is not None:
            return ir.as_pointer(given, self.pointer)
        if isinstance(given, Ref):
            raise TypeError(f"expected a number, not a reference to {given.type}")
        return ir.coerce(given, self.type)

    def received(self, word: Value) -> Any:
        if self.pointer is None:
            return word
        return ir.pointee(self.pointer.target, word, self.may_be_null)


class Routine:
    def __init__(self, library: Library, body: Callable[..., Any]) -> None:
        self.library, self.body, self.__doc__ = library, body, body.__doc__
        self.symbol = f"{library.name}_{body.__name__.lstrip('_')}"

    @cached_property
    def _hints(self) -> dict[str, Any]:
        return get_type_hints(self.body, include_extras=True)

    @cached_property
    def params(self) -> dict[str, _Passing]:
        return {name: _Passing(self._hints.get(name)) for name in inspect.signature(self.body).parameters}

    @cached_property
    def result(self) -> _Passing | None:
        annotation = self._hints.get("return")
        return None if annotation is type(None) else _Passing(annotation)

    @property
    def address(self) -> Value:
        return ir.Symbol(self.symbol)

    def __call__(self, *args: Any) -> Any:
        if len(args) != len(self.params):
            raise TypeError(f"{self.symbol} takes {len(self.params)} arguments, not {len(args)}")
        words = []
        for (name, param), arg in zip(self.params.items(), args, strict=True):
            try:
                words.append(param.sent(arg))
            except TypeError as error:
                raise TypeError(f"parameter {name} of {self.symbol}: {error}") from None
        if self.result is None:
            return ir.invoke(self.symbol, *words)
        return self.result.received(ir.invoke(self.symbol, *words, returns=self.result.type))

    def build(self, with_assertions: bool) -> ir.Function:
        words = tuple(Value(param.type) for param in self.params.values())
        with ir.into([]) as block, ir.asserting(self._fail if with_assertions else None):
            args = [self._argument(name, word) for name, word in zip(self.params, words, strict=True)]
            result = self.body(*args)
            if self.result is not None:
                ir.return_(self.result.sent(result))
        return ir.Function(self.symbol, words, block, self.result.type if self.result else None)

    def _argument(self, name: str, word: Value) -> Any:
        param = self.params[name]
        if param.pointer is not None and not param.may_be_null:
            ir.assert_(lambda: word != 0, f"parameter {name} is not null")
        return param.received(word)

    def _fail(self, claim: str) -> None:
        message = f"native routine {self.symbol}, at {self._line()}, asserts that {claim}"
        ir.invoke(FAILURE_SYMBOL, ir.Symbol(message.encode() + b"\0"))

    def _line(self) -> str:
        """The line of the engine that is being built, or else the routine's first."""
        for frame, line in traceback.walk_stack(sys._getframe()):
            if frame.f_code is Routine.build.__code__:
                break
            if not (module := frame.f_globals["__name__"]).startswith(_MACHINERY):
                return f"{module}:{line}"
        return f"{self.body.__module__}:{self.body.__code__.co_firstlineno}"
