"""The two kinds of record: an Ascend C call, and the hardware instruction that it issues.

`Instruction` is defined beside `Machine`, since each takes the other.
"""

from __future__ import annotations

import inspect
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from enum import IntFlag
from functools import cached_property
from typing import Any

from jumar import ir
from jumar.chips import Arch, Chip, CoreKind, Pipe
from jumar.ir import DType, Ref, Value
from jumar.isa.footprint import Access
from jumar.isa.machine import Instruction as Instruction
from jumar.isa.machine import Machine, core_with
from jumar.isa.machine import Trait as Trait
from jumar.isa.machine import core_of as core_of
from jumar.isa.operands import Operand
from jumar.isa.signatures import Signature, Verbatim, operands_in
from jumar.isa.tensor.types import LocalTensorType, TensorType

A2_A3 = (Arch.A2, Arch.A3)
SINCE_A2 = (*A2_A3, Arch.A950)
WHOLE_CHIPS = tuple(arch for arch in Arch if arch.version)


class Refusal(Exception):
    """Raised while a call is lowered, for what the chip refuses: an `invalid-argument` at the user's line."""

    def __init__(self, message: str, hint: str = "") -> None:
        super().__init__(message)
        self.message = message
        self.hint = hint


class NotSimulated(Refusal):
    """The card would take this call, but the simulator cannot run it. Its Ascend C is still emitted."""


class Context(IntFlag):
    """The kinds of code that a call can stand in."""

    SCALAR = 1
    SIMD = 2
    SIMT = 4
    ANY = 7

    def describe(self) -> str:
        words = {
            Context.SCALAR: "a kernel's scalar code",
            Context.SIMD: "a SIMD function",
            Context.SIMT: "a SIMT function",
        }
        return " or ".join(text for context, text in words.items() if context & self)


Arguments = Mapping[str, Any]


@dataclass(frozen=True, eq=False)
class Api:
    """One overload of an Ascend C call: its operands, where it is legal, its C++ signature and what it does.

    `signature` is None for what leaves no trace in Ascend C, such as a check.
    `body(m, **arguments)` runs on the scalar unit, and issues instructions; it becomes one routine per combination of
    types and constants.
    """

    name: str
    signature: Signature | Verbatim | None
    operands: Mapping[str, Operand]
    body: Callable[..., Any]
    defaults: Mapping[str, Any] = field(default_factory=dict)
    result: ir.Type | Callable[[Arguments], ir.Type] | None = None
    """A struct result is returned by the body as a reference, or as a dict of its fields."""
    pipe: Pipe = Pipe.S
    """For the reference page, and to infer the kernel's type."""
    dtypes: Mapping[Arch, Collection[DType]] | None = None
    """What the first tensor may hold on each chip. A chip that is left out does not have the call."""
    chips: Collection[Arch] = WHOLE_CHIPS
    pure: bool = False
    """It only computes its result, so the emitter may fold it into an expression."""
    inline: bool = False
    """The body is a few operations, cheaper than a call."""
    runs_in: Context = Context.SCALAR
    needs_sync_hardware: bool = False
    """A kernel with this call, and no type of its own, gets a mixed type."""
    guard: Callable[[Machine, Access, Value, Value], None] | None = None
    """A further check of every local access in a kernel that holds this call, given its lowest and highest byte."""
    on_exit: Callable[[Machine], None] | None = None
    """A destructor: every core of a kernel that holds this call runs it once at the end, the latest call's first."""

    @cached_property
    def id(self) -> str:
        """Such as `data_copy(dst:LocalTensor,src:GlobalTensor,count:uint32)`.

        Template operands stand in `<>`, and a function outside any namespace starts with `::`.
        """
        signature = self.signature if isinstance(self.signature, Signature) else Signature(self.name)
        constants = set(operands_in(signature.template))
        items = {name: f"{name}:{operand.label}" for name, operand in self.operands.items()}
        listed = ",".join(f"<{item}>" if name in constants else item for name, item in items.items())
        return f"{'' if signature.namespace else '::'}{self.name}({listed})"

    @property
    def supported_chips(self) -> tuple[Arch, ...]:
        return tuple(arch for arch in Arch if arch in (self.chips if self.dtypes is None else self.dtypes))

    @property
    def cpp_name(self) -> str:
        """Empty for what is no call in Ascend C, such as a slice."""
        return self.signature.name if self.signature else ""

    def result_type(self, args: Arguments) -> ir.Type | None:
        return self.result(args) if callable(self.result) else self.result

    def core_of(self, args: Arguments) -> CoreKind | None:
        """The kind of core that this call needs, if it needs one."""
        kind = core_of(self.pipe)
        if kind is not None or self.pipe is Pipe.S:
            return kind
        types = (arg.type for arg in args.values() if isinstance(arg, Ref))
        return core_with(type_.memory for type_ in types if isinstance(type_, LocalTensorType) and not type_.is_open)

    def check(self, chip: Chip, args: Arguments, context: Context = Context.SCALAR) -> None:
        """Raise a `Refusal` unless the chip has this call in this kind of code, for these dtypes and positions."""
        if context not in self.runs_in:
            raise Refusal(f"{self.name} cannot stand in {context.describe()}, only in {self.runs_in.describe()}")
        if chip.arch not in WHOLE_CHIPS:
            known = ", ".join(arch.value for arch in WHOLE_CHIPS)
            raise Refusal(f"kernels for {chip.name} cannot be run or emitted; choose a chip of these kinds: {known}")
        if chip.arch not in self.supported_chips:
            have = ", ".join(arch.value for arch in self.supported_chips)
            raise Refusal(f"{chip.name} does not have this form of {self.name}; these chips do: {have}")
        for name, operand in self.operands.items():
            if args[name] is not None and (problem := operand.problem(args[name])):
                raise Refusal(f"{self.name}: {name} {problem}")
        tensors = (arg for arg in args.values() if isinstance(arg, Ref) and isinstance(arg.type, TensorType))
        first = next(tensors, None)
        if self.dtypes is not None and first is not None and first.type.dtype not in self.dtypes[chip.arch]:
            allowed = ", ".join(dtype.name for dtype in self.dtypes[chip.arch])
            raise Refusal(f"{self.name} does not take {first.type.dtype} on {chip.name}; it takes {allowed}")

    def __call__(self, /, *args: Any, **named: Any) -> Any:
        """Append the call to the kernel that is being built, and return its result."""
        given = {**self.defaults, **dict(zip(self.operands, args, strict=False)), **named}
        bound = {
            name: None if given[name] is None else operand.prepare(given[name], given)
            for name, operand in self.operands.items()
        }
        type_ = self.result_type(bound)
        result: Any = None
        if type_ is not None:
            result = ir.Var(type_) if isinstance(type_, ir.StructType | ir.ArrayType) else Value(type_)
        return ir.emit(ir.nodes.Call(result, self, bound)).result


class Audit:
    """Decorates an `on_exit` that only checks what is left, and so runs after those that clean up."""

    def __init__(self, check: Callable[[Machine], None]) -> None:
        self._check, self.__name__ = check, check.__name__

    def __call__(self, m: Machine) -> None:
        self._check(m)


def api(
    name: str,
    signature: Signature | Verbatim | None,
    operands: Mapping[str, Operand],
    **options: Any,
) -> Callable[[Callable[..., Any]], Api]:
    """Make a record of the decorated body. Its parameters' defaults are the operands' defaults."""

    def record(body: Callable[..., Any]) -> Api:
        has_defaults = body.__defaults__ or body.__kwdefaults__
        parameters = inspect.signature(body).parameters.values() if has_defaults else ()
        defaults = {p.name: p.default for p in parameters if p.default is not p.empty and p.name in operands}
        return Api(name, signature, operands, body, defaults, **options)

    return record
