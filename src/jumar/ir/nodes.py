"""The statements of the IR. Values are defined once; what changes lives in a variable."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from jumar.ir.types import Memory, ValueType

if TYPE_CHECKING:
    from jumar.ir.values import Ref, Value, Var


@dataclass(frozen=True)
class Location:
    file: str
    line: int
    caller: Location | None = None
    """Where the helper that holds this line was called."""
    note: str = ""
    """What else leads to the place, such as a buffer's name or a generated line."""


NOWHERE = Location("", 0)


@dataclass(frozen=True)
class Extent:
    """One of the user's buffers, which an access must stay in. A front end gives as much of this as it knows."""

    name: str
    start: int | None = None
    nbytes: int | None = None


@dataclass(eq=False)
class Node:
    location: Location = field(default=NOWHERE, kw_only=True)


Block = list[Node]
DEFINING_FIELDS = ("result", "index", "var")
"""The fields in which a statement names what it defines."""


@dataclass(eq=False)
class Compute(Node):
    """A pure operation; `ops.OPERATIONS` lists them. `detail` is a shuffle's lanes or a reduction's operation."""

    result: Value
    op: str
    args: tuple[Value, ...]
    detail: Any = None


@dataclass(eq=False)
class Load(Node):
    """A vector of addresses gathers. Lanes outside `mask` are zero."""

    result: Value
    memory: Memory
    address: Value
    mask: Value | None = None
    shadow: bool = False
    """Reach the bytes that say whether these are initialised, instead of the bytes themselves."""
    extent: Extent | None = field(default=None, kw_only=True)
    auto_synced: bool = field(default=False, kw_only=True)
    """The compiler orders it with the pipes, as it does `GetValue`."""


@dataclass(eq=False)
class Store(Node):
    """A vector of addresses scatters, in lane order."""

    memory: Memory
    address: Value
    value: Value
    mask: Value | None = None
    shadow: bool = False
    extent: Extent | None = field(default=None, kw_only=True)
    auto_synced: bool = field(default=False, kw_only=True)


@dataclass(eq=False)
class Copy(Node):
    memory: Memory
    address: Value
    source_memory: Memory
    source: Value
    nbytes: Value
    shadow: bool = False


@dataclass(eq=False)
class Fill(Node):
    memory: Memory
    address: Value
    byte: Value
    nbytes: Value
    shadow: bool = False


@dataclass(eq=False)
class Atomic(Node):
    """One of add, max, min, and, or, xor, exchange, cas and load, on a scalar; the result is the old value."""

    result: Value
    op: str
    memory: Memory
    address: Value
    value: Value
    expected: Value | None = None
    extent: Extent | None = field(default=None, kw_only=True)


@dataclass(eq=False)
class Declare(Node):
    """`initial` is a value, a reference to copy, one entry per field or element, or None for the defaults."""

    var: Var
    initial: Any = None


@dataclass(eq=False)
class Read(Node):
    result: Value
    ref: Ref


@dataclass(eq=False)
class Assign(Node):
    ref: Ref
    source: Value | Ref


@dataclass(eq=False)
class AddressOf(Node):
    """The host address of a variable, to hand it to a function."""

    result: Value
    ref: Ref


@dataclass(eq=False)
class If(Node):
    condition: Value
    then: Block
    otherwise: Block
    unlikely: bool = False


@dataclass(eq=False)
class For(Node):
    """Python's `range`, with bounds that are read once. The step may be negative; a step of 0 runs nothing."""

    index: Value
    start: Value
    stop: Value
    step: Value
    body: Block


@dataclass(eq=False)
class While(Node):
    """`test` runs before each iteration, and defines `condition`."""

    test: Block
    condition: Value
    body: Block


@dataclass(eq=False)
class Scope(Node):
    """A block that `Leave` can end early: the body of a helper that returns from its middle."""

    name: str
    body: Block
    label: object = field(default_factory=object)


@dataclass(eq=False)
class VectorFunction(Node):
    """Code for the 950's vector unit, issued as one instruction of its pipe.

    The body gets what it uses from outside by value, as that is when the function is issued. Without `threads` it
    works on whole registers (SIMD). With them, it is the code of one thread, and they count x, y and z (SIMT).
    Each thread has a `Memory.PRIVATE` of its own.
    """

    body: Block
    threads: tuple[Value, ...] = ()


@dataclass(eq=False)
class Mark(Node):
    """One of the user's statements starts here. Only a kernel from `Kernel.marked` has these."""

    variables: dict[str, Any]
    """What each of the user's names stands for, as `jumar.ir.marks` describes it."""
    last_line: int = 0
    """Of a statement that has several."""
    is_breakpoint: bool = False
    surroundings: Mapping[str, Any] = field(default_factory=dict)
    """The host's own names that the statement can see, such as the constants of its module."""
    uses: list[Var] = field(default_factory=list)
    """What a front end's own passes must keep for it. They do not look into `variables`."""


@dataclass(eq=False)
class Leave(Node):
    label: object


@dataclass(eq=False)
class Break(Node):
    pass


@dataclass(eq=False)
class Continue(Node):
    pass


@dataclass(eq=False)
class Return(Node):
    value: Value | None = None


@dataclass(eq=False)
class Call(Node):
    """One Ascend C call. An argument is a value, a reference, a Python constant, or a tuple of these.

    A result that is a struct, such as a tensor, is a new variable that this statement declares.
    """

    result: Value | Var | None
    api: Any
    args: dict[str, Any]
    title: str = ""
    """What the user wrote, such as `T.copy`, where a front end has lowered that to this call."""

    @property
    def name(self) -> str:
        return self.title or self.api.name


@dataclass(eq=False)
class Invoke(Node):
    """A call of another function, of a symbol that is linked in, or of a host address."""

    result: Value | None
    target: Function | str | Value
    args: tuple[Value, ...]


@dataclass(eq=False)
class Function:
    name: str
    params: tuple[Value, ...]
    body: Block
    returns: ValueType | None = None
    is_hot: bool = True
    """Whether its own speed is worth an optimising compilation."""
    is_users: bool = False
    """It is the user's own code, so findings point to its statements."""


@dataclass(eq=False)
class Kernel:
    """What a front end makes. A parameter is a pointer, a scalar, or a variable that holds a struct."""

    name: str
    params: tuple[Value | Var, ...]
    body: Block
    kernel_type: Any
    """A `jumar.chips.KernelType`."""
    location: Location = NOWHERE
    auto_sync: bool = True
    options: dict[str, Any] = field(default_factory=dict)
    private_bytes: int = 0
    """How much of `Memory.PRIVATE` it uses."""
    private_data: bytes = b""
    """What that memory starts with on every core. The rest of it starts unwritten."""
    refuses_when_reached: bool = False
    """A call that the chip refuses is a fault only if it is reached. C++ keeps branches that no launch takes."""
    marked: Callable[[], Kernel | None] | None = None
    """Translates the kernel again, with a `Mark` before each statement, for the debugger."""


def blocks_of(node: Node) -> tuple[Block, ...]:
    if isinstance(node, If):
        return node.then, node.otherwise
    if isinstance(node, While):
        return node.test, node.body
    if isinstance(node, For | Scope | VectorFunction):
        return (node.body,)
    return ()


def walk(block: Block) -> Iterator[Node]:
    """Every statement, in the order of the text."""
    for node in block:
        yield node
        for inner in blocks_of(node):
            yield from walk(inner)
