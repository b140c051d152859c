"""The two kinds of record: an Ascend C call, and the hardware instruction that it issues."""

from __future__ import annotations

import inspect
import re
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field, fields
from enum import IntFlag
from functools import cached_property
from typing import TYPE_CHECKING, Any

from jumar import ir
from jumar.chips import Arch, Chip, CoreKind, Pipe
from jumar.errors import Kind
from jumar.ir import DType, Memory, Ref, Value
from jumar.isa.footprint import Access, Place
from jumar.isa.operands import Operand
from jumar.isa.signatures import Signature, Verbatim, operands_in
from jumar.isa.tensor.types import LocalTensorType, TensorType

if TYPE_CHECKING:
    from jumar.isa.machine import Machine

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


def core_of(*pipes: Pipe) -> CoreKind | None:
    """The kind of core that has these pipes, or None if both kinds have."""
    if Pipe.V in pipes:
        return CoreKind.AIV
    return CoreKind.AIC if any(pipe in (Pipe.M, Pipe.MTE1, Pipe.FIX) for pipe in pipes) else None


def core_with(memories: Iterable[Memory]) -> CoreKind | None:
    """The kind of core that owns these memories."""
    local = set(memories) - {Memory.GM, Memory.SCRATCH, Memory.SSBUF}
    if not local:
        return None
    return CoreKind.AIV if Memory.UB in local else CoreKind.AIC


class Trait(IntFlag):
    """What the sanitizer and the timeline need to know of an instruction, beyond its pipe and footprint."""

    NONE = 0
    AUTO_SYNCED = 1
    """A scalar access through a tensor, which the compiler's auto-sync orders against V, MTE2 and MTE3."""
    UNCACHED = 2
    """A scalar access to global memory that bypasses the data cache."""
    FLUSH = 4
    """It writes back and drops the cache lines of its footprint, or every line if it has none."""
    IN_ORDER = 8
    """The hardware orders it after the earlier instructions of its pipe, with no barrier."""
    SYNC = 16
    """Its accesses are part of a synchronisation protocol, and race by design."""
    LATE_STORES = 32
    """Its loads can overtake its own stores, until a `Machine.fence`."""
    ELEMENTWISE = 64
    """Each repeat reads and writes blocks of its operands in step, so their banks can conflict."""
    REGISTER_ACCESSES = 128
    """Its accesses are the loads and stores of registers."""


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


class Instruction:
    """Work for one pipe. Subclass it as a frozen dataclass, and hand an instance to `Machine.issue`.

    Scalar `Value`s and `Place`s among the fields, also inside tuples and dataclasses, are captured at issue. Every
    other field must be hashable, and selects a routine of its own. The methods run when the pipe reaches the
    instruction, which may be later: read the scalar unit's registers, such as the mask, before issuing.
    """

    stall_kind: Kind = "deadlock"
    """What it is reported as, if it waits for ever."""
    is_costly = False
    """It computes much for each byte, so the sanitizer first looks whether it has any uninitialised data to follow."""
    runs_user_code = False
    """The branches in its meaning are the user's own, so uninitialised data must not decide them."""

    @property
    def pipe(self) -> Pipe | Value:
        """One that is only known at run time needs `core` to be overridden too."""
        raise NotImplementedError

    @property
    def traits(self) -> Trait:
        return Trait.NONE

    @property
    def core(self) -> CoreKind | None:
        """Who runs it. The other kind of core skips it in a mixed kernel, as on the card."""
        pipe = self.pipe
        if isinstance(pipe, Pipe) and (kind := core_of(pipe)) is not None:
            return kind
        operands = (getattr(self, member.name) for member in fields(self))  # type: ignore[arg-type]
        return core_with(operand.memory for operand in operands if isinstance(operand, Place))

    def footprint(self, m: Machine) -> Iterable[Access]:
        """Exactly the bytes that it reads and writes. Those that depend on data go through `m.touch` instead."""
        return ()

    def meaning(self, m: Machine) -> None:
        raise NotImplementedError

    def cost(self, m: Machine) -> Value | float:
        """Cycles of its pipe, with no start-up. Time on the way to global memory follows from the footprint."""
        return 0

    def ready(self, m: Machine) -> Value | None:
        """For a wait: whether it can go on. Until then its pipe stalls. It must not change any state."""
        return None

    def waiting_for(self, m: Machine) -> tuple[Any, ...]:
        """For a wait: what a deadlock report says, as a message and its values."""
        raise NotImplementedError


Arguments = Mapping[str, Any]


@dataclass(frozen=True, eq=False)
class Api:
    """One overload of an Ascend C call: its operands, where it is legal, its C++ signature and what it does.

    `signature` is None for what leaves no trace in Ascend C, such as a check.
    `body(m, **arguments)` runs on the scalar unit, and issues instructions; it becomes one routine per combination of
    types and constants.
    """

    name: str
    signature: Signature | Verbatim | str | Callable[[Arguments], str] | None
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
    cpp: str | None = None
    """Its name in Ascend C, where the spelling is a function and the name is not its own in PascalCase."""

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
        if self.cpp is not None:
            return self.cpp
        if isinstance(self.signature, Signature | Verbatim):
            return self.signature.name
        if callable(self.signature):
            return "".join(word[:1].upper() + word[1:] for word in self.name.rpartition(".")[2].split("_"))
        names = re.findall(r"(?:AscendC::|\}\.|^)([A-Za-z]\w*)(?=[<(])", self.signature or "", re.MULTILINE)
        return next((name for name in names if not name.endswith("_cast")), "")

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


AUDITS: set[Callable[[Machine], None]] = set()


def audit(check: Callable[[Machine], None]) -> Callable[[Machine], None]:
    """Mark an `on_exit` that only checks what is left, and so runs after those that clean up."""
    AUDITS.add(check)
    return check


def api(
    name: str,
    signature: Signature | Verbatim | str | Callable[[Arguments], str] | None,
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
