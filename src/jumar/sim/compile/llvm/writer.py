"""Writes functions as the text of one LLVM module."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from jumar import ir
from jumar.ir import ArrayType, Const, Function, Memory, Ref, StructType, Symbol, Value, Var, bool_, i64, nodes
from jumar.sim import layout
from jumar.sim.compile.llvm import legalize, spelling
from jumar.sim.compile.llvm.spelling import suffix, type_name
from jumar.sim.compile.llvm.target import Target
from jumar.sim.native import addressing, runtime
from jumar.sim.native.routines import FAILURE_SYMBOL

NEVER_RETURNS = frozenset((runtime.fault.symbol, FAILURE_SYMBOL))
_FEW_ITEMS = 32
_ATOMICS = {"exchange": ("xchg", "xchg"), "max": ("umax", "max"), "min": ("umin", "min")}


class ModuleWriter:
    """`symbol_of` names a function that another module defines."""

    def __init__(self, target: Target, symbol_of: Callable[[Function], str]) -> None:
        self.target = target
        self.symbol_of = symbol_of
        self.declarations: dict[str, str] = {}
        self.tables: dict[bytes, str] = {}
        self.arrays: list[str] = []
        self.definitions: dict[str, str] = {}
        self.frame_bytes = 0

    def add(self, function: Function, symbol: str) -> None:
        self.definitions[symbol] = _FunctionWriter(self, function).text(symbol)

    def text(self) -> str:
        tables = [
            f'{name} = private constant [{len(data)} x i8] c"\\{data.hex(chr(92))}", align {1 if data[-1] == 0 else 16}'
            for data, name in self.tables.items()
        ]
        tables += self.arrays
        declared = [line for name, line in self.declarations.items() if name not in self.definitions]
        return "\n".join([*tables, *declared, *self.definitions.values(), '!0 = !{!"branch_weights", i32 1, i32 2000}'])


class _FunctionWriter:
    def __init__(self, module: ModuleWriter, function: Function) -> None:
        self.module = module
        self.function = function
        self.names: dict[Value | Var, str] = {param: f"%p{index}" for index, param in enumerate(function.params)}
        self.sums: dict[Value, tuple[Value, int]] = {}
        self.slots: list[str] = []
        self.in_memory: set[Var] = set()
        self.lines: list[str] = []
        self.count = 0
        self.loops: list[tuple[str, str]] = []
        self.scopes: dict[object, str] = {}

    def text(self, symbol: str) -> str:
        function = self.function
        self.block(function.body)
        params = ", ".join(self.typed(param) for param in function.params)
        returns = type_name(function.returns) if function.returns else "void"
        end = "ret void" if returns == "void" else f"ret {returns} zeroinitializer"
        attributes = 'nounwind "no-builtins" "prefer-vector-width"="512" "min-legal-vector-width"="512"'
        return "\n".join([f"define {returns} @{symbol}({params}) {attributes} {{", *self.slots, *self.lines, end, "}"])

    def fresh(self, prefix: str) -> str:
        self.count += 1
        return f"{prefix}{self.count}"

    def temporary(self, text: str) -> str:
        name = self.fresh("%v")
        self.lines.append(f"{name} = {text}")
        return name

    def call(self, callee: str, returns: str, *args: str) -> str:
        text = f"call {returns} {callee}({', '.join(args)})"
        if returns != "void":
            return self.temporary(text)
        self.lines.append(text)
        return ""

    def call_symbol(self, symbol: str, returns: str, *args: str) -> str:
        if symbol not in self.module.declarations:
            types = (arg[: arg.index(">") + 1] if arg[0] == "<" else arg[: arg.index(" ")] for arg in args)
            attributes = " noreturn cold" if symbol in NEVER_RETURNS else ""
            self.module.declarations[symbol] = f"declare {returns} @{symbol}({', '.join(types)}) nounwind{attributes}"
        return self.call(f"@{symbol}", returns, *args)

    def intrinsic(self, name: str, returns: str, *args: str) -> str:
        return self.call_symbol(f"llvm.{name}", returns, *args)

    def name(self, value: Value) -> str:
        if isinstance(value, Const):
            return spelling.constant(value)
        if isinstance(value, Symbol):
            return f"ptrtoint (ptr {self.global_of(value.target)} to i64)"
        try:
            return self.names[value]
        except KeyError:
            raise RuntimeError(f"{value} is used in {self.function.name}, but belongs to another function") from None

    def global_of(self, target: Any) -> str:
        if isinstance(target, bytes):
            return self.module.tables.setdefault(target, f"@table{len(self.module.tables)}")
        symbol = target if isinstance(target, str) else self.module.symbol_of(target)
        self.module.declarations.setdefault(symbol, f"declare void @{symbol}()")
        return f"@{symbol}"

    def typed(self, value: Value) -> str:
        return f"{type_name(value.type)} {self.name(value)}"

    def label(self, label: str) -> None:
        self.lines.append(f"{label}:")

    def jump(self, label: str, then: str | None = None) -> None:
        self.lines.append(f"br label %{label}")
        self.label(then or self.fresh("dead"))

    def block(self, block: ir.Block) -> None:
        for node in block:
            getattr(self, f"write_{type(node).__name__.lower()}")(node)

    def expand(self, result: Value | None, build: Callable[..., Value | None], *args: Any) -> None:
        """Write what `build` makes of a statement, in its place."""
        with ir.into([]) as block:
            value = build(*args)
        self.block(block)
        if result is not None and value is not None:
            self.names[result] = self.name(value)

    @property
    def core(self) -> Ref:
        return Ref(layout.CORE, self.function.params[0])

    def write_compute(self, node: nodes.Compute) -> None:
        if legalize.needs_rewriting(node):
            return self.expand(node.result, legalize.rewritten, node, self.module.target)
        self.names[node.result] = spelling.compute(self, node, [self.name(arg) for arg in node.args])
        if node.op == "add" and node.result.type is i64:
            for term, constant in (node.args, node.args[::-1]):
                base, already = self.sums.get(term, (term, 0))
                if isinstance(constant, Const) and 0 <= already + constant.value < layout.SLACK - layout.BOUNCE_BYTES:
                    self.sums[node.result] = base, already + constant.value

    def pointer(self, address: Value) -> str:
        # As an offset of the pointer, a constant goes into the instruction and needs no register of its own.
        if address in self.sums:
            base, offset = self.sums[address]
            return self.temporary(f"getelementptr i8, ptr {self.pointer(base)}, i64 {offset}")
        return self.temporary(
            f"inttoptr {self.typed(address)} to {f'<{address.lanes} x ptr>' if address.lanes else 'ptr'}"
        )

    def write_access(self, node: nodes.Load | nodes.Store, result: Value | None) -> None:
        # In scratch a constant is added after the wrap, so that a register-blocked loop wraps once for all its loads.
        if node.memory is Memory.SCRATCH and node.address in self.sums:
            self.expand(result, addressing.local_access, self.core, node, *self.sums[node.address])
        else:
            self.expand(result, addressing.expand, self.core, node)

    def masked(self, verb: str, node: nodes.Load | nodes.Store, type_: ir.ValueType) -> tuple[str, str, str]:
        """The intrinsic, its address operand and its mask."""
        assert isinstance(type_, ir.VectorType)
        with ir.into([]) as block:
            mask = ir.coerce(True if node.mask is None else node.mask, bool_[type_.lanes])
        self.block(block)
        lanes, pointer = node.address.lanes, self.pointer(node.address)
        if lanes:
            verb = {"load": "gather", "store": "scatter"}[verb]
            return f"masked.{verb}.{suffix(type_)}.v{lanes}p0", f"<{lanes} x ptr> align 1 {pointer}", self.typed(mask)
        return f"masked.{verb}.{suffix(type_)}.p0", f"ptr align 1 {pointer}", self.typed(mask)

    def write_load(self, node: nodes.Load) -> None:
        if node.memory is not Memory.HOST:
            return self.write_access(node, node.result)
        type_ = type_name(node.result.type)
        if node.mask is None and not node.address.lanes:
            self.names[node.result] = self.load(node.result.type, self.pointer(node.address))
        else:
            name, address, mask = self.masked("load", node, node.result.type)
            self.names[node.result] = self.intrinsic(name, type_, address, mask, f"{type_} zeroinitializer")

    def write_store(self, node: nodes.Store) -> None:
        if node.memory is not Memory.HOST:
            return self.write_access(node, None)
        if node.mask is None and not node.address.lanes:
            self.store(node.value, self.pointer(node.address))
        else:
            name, address, mask = self.masked("store", node, node.value.type)
            self.intrinsic(name, "void", self.typed(node.value), address, mask)

    def load(self, type_: ir.ValueType, pointer: str) -> str:
        if type_ is bool_:
            return self.temporary(f"icmp ne i8 {self.temporary(f'load i8, ptr {pointer}')}, 0")
        return self.temporary(f"load {type_name(type_)}, ptr {pointer}, align 1")

    def store(self, value: Value, pointer: str) -> None:
        typed = f"i8 {self.temporary(f'zext {self.typed(value)} to i8')}" if value.type is bool_ else self.typed(value)
        self.lines.append(f"store {typed}, ptr {pointer}, align 1")

    def blend(self, address: Value, value: Value, mask: Value) -> None:
        # LLVM would make a masked store of this, and AVX2's is very slow on a Zen.
        kept = "" if self.module.target.has("avx512bw") else "volatile "
        pointer, type_ = self.pointer(address), type_name(value.type)
        old = self.temporary(f"load {kept}{type_}, ptr {pointer}, align 1")
        new = self.temporary(f"select {self.typed(mask)}, {self.typed(value)}, {type_} {old}")
        self.lines.append(f"store {type_} {new}, ptr {pointer}, align 1")

    def move(self, target: str, source: str, nbytes: str) -> None:
        self.intrinsic("memmove.p0.p0.i64", "void", f"ptr {target}", f"ptr {source}", nbytes, "i1 false")

    def write_copy(self, node: nodes.Copy) -> None:
        if node.memory is not Memory.HOST or node.source_memory is not Memory.HOST:
            return self.expand(None, addressing.copy, self.core, node, self.module.target.host)
        self.move(self.pointer(node.address), self.pointer(node.source), self.typed(node.nbytes))

    def set_bytes(self, pointer: str, byte: str, nbytes: str) -> None:
        self.intrinsic("memset.p0.i64", "void", f"ptr {pointer}", byte, nbytes, "i1 false")

    def write_fill(self, node: nodes.Fill) -> None:
        if node.memory is not Memory.HOST:
            return self.expand(None, addressing.expand, self.core, node)
        self.set_bytes(self.pointer(node.address), self.typed(node.byte), self.typed(node.nbytes))

    def write_atomic(self, node: nodes.Atomic) -> None:
        if node.memory is not Memory.HOST:
            return self.expand(node.result, addressing.expand, self.core, node)
        if node.value.dtype.is_float:
            return self.expand(node.result, legalize.float_atomic, node)
        pointer, type_ = self.pointer(node.address), node.value.type
        if node.op == "load":
            text = f"load atomic {type_name(type_)}, ptr {pointer} seq_cst, align {type_.size}"
        elif node.expected is not None:
            pair = self.temporary(
                f"cmpxchg ptr {pointer}, {self.typed(node.expected)}, {self.typed(node.value)} seq_cst seq_cst"
            )
            text = f"extractvalue {{{type_name(type_)}, i1}} {pair}, 0"
        else:
            op = _ATOMICS.get(node.op, (node.op, node.op))[node.value.dtype.is_signed]
            text = f"atomicrmw {op} ptr {pointer}, {self.typed(node.value)} seq_cst"
        self.names[node.result] = self.temporary(text)

    def slot(self, var: Var) -> str:
        if var not in self.names:
            name = self.names[var] = self.fresh("%s")
            is_value = not isinstance(var.type, StructType | ArrayType) and var.type is not bool_
            storage = type_name(var.type) if is_value else f"[{max(var.type.size, 1)} x i8]"
            self.slots.append(f"{name} = alloca {storage}, align 16")
        return self.names[var]

    def keep_in_memory(self, ref: Ref) -> None:
        """LLVM turns a variable into registers, unless its address is taken or it is indexed at run time."""
        if isinstance(ref.root, Var) and ref.root not in self.in_memory:
            self.in_memory.add(ref.root)
            self.module.frame_bytes += ref.root.type.size

    def locate(self, ref: Ref) -> str:
        root = ref.root
        pointer = self.slot(root) if isinstance(root, Var) else self.pointer(root)
        type_, offset = ref.root_type, 0
        for key in ref.path:
            if isinstance(key, str):
                offset, type_ = offset + type_.offset_of(key), type_.member(key).type
                continue
            if isinstance(key, Const):
                offset += (key.value if 0 <= key.value < type_.length else type_.length - 1) * type_.element.size
            else:
                self.keep_in_memory(ref)
                index = Value(i64)
                self.expand(index, lambda k, n: ir.minimum(k.to(i64).to(ir.u64), n - 1), key, type_.length)
                step = f"[{type_.element.size} x i8]"
                pointer = self.temporary(f"getelementptr {step}, ptr {pointer}, {self.typed(index)}")
            type_ = type_.element
        return self.temporary(f"getelementptr i8, ptr {pointer}, i64 {offset}") if offset else pointer

    def write_declare(self, node: nodes.Declare) -> None:
        var, initial = node.var, node.initial
        if initial is None and isinstance(var.type, StructType | ArrayType) and _starts_as_zero(var.type):
            return self.set_bytes(self.slot(var), "i8 0", f"i64 {var.type.size}")
        self.initialize(var, ir.defaults_of(var.type) if initial is None else initial)

    def initialize(self, ref: Ref, initial: Any) -> None:
        if not isinstance(initial, tuple):
            return self.write_assign(nodes.Assign(ref, initial))
        if isinstance(ref.type, ArrayType) and isinstance(ref.type.element, ir.DType) and len(initial) > _FEW_ITEMS:
            return self.initialize_from_table(ref, initial)
        keys: Any = (
            [member.name for member in ref.type.fields] if isinstance(ref.type, StructType) else range(len(initial))
        )
        for key, part in zip(keys, initial, strict=True):
            self.initialize(ref.part(key), part)

    def initialize_from_table(self, ref: Ref, items: tuple[Any, ...]) -> None:
        """One copy sets all the constants. LLVM's time grows with the square of a run of stores."""
        element = ref.type.element
        stored = ir.u8 if element is bool_ else element
        spelt = ", ".join(
            self.typed(item.to(stored) if isinstance(item, Const) else ir.const(0, stored)) for item in items
        )
        table = f"@items{len(self.module.arrays)}"
        self.module.arrays.append(f"{table} = private constant [{len(items)} x {type_name(stored)}] [{spelt}]")
        self.move(self.locate(ref), table, f"i64 {len(items) * element.size}")
        for index, item in enumerate(items):
            if not isinstance(item, Const):
                self.initialize(ref.part(index), item)

    def write_read(self, node: nodes.Read) -> None:
        self.names[node.result] = self.load(node.result.type, self.locate(node.ref))

    def write_assign(self, node: nodes.Assign) -> None:
        if isinstance(node.source, Ref):
            self.move(self.locate(node.ref), self.locate(node.source), f"i64 {node.source.type.size}")
        else:
            self.store(node.source, self.locate(node.ref))

    def write_addressof(self, node: nodes.AddressOf) -> None:
        self.keep_in_memory(node.ref)
        self.names[node.result] = self.temporary(f"ptrtoint ptr {self.locate(node.ref)} to i64")

    def write_if(self, node: nodes.If) -> None:
        if isinstance(node.condition, Const):
            return self.block(node.then if node.condition.value else node.otherwise)
        then, end = self.fresh("then"), self.fresh("end")
        otherwise = self.fresh("else") if node.otherwise else end
        weights = ", !prof !0" if node.unlikely else ""
        self.lines.append(f"br {self.typed(node.condition)}, label %{then}, label %{otherwise}{weights}")
        self.label(then)
        self.block(node.then)
        if node.otherwise:
            self.jump(end, otherwise)
            self.block(node.otherwise)
        self.jump(end, end)

    def write_for(self, node: nodes.For) -> None:
        type_ = type_name(node.index.type)
        index, head, body, step, end = (self.fresh(name) for name in ("%i", "for", "body", "step", "end"))
        self.slots.append(f"{index} = alloca {type_}")
        self.lines.append(f"store {self.typed(node.start)}, ptr {index}")
        self.jump(head, head)
        self.names[node.index] = self.temporary(f"load {type_}, ptr {index}")
        goes_on, following = Value(bool_), Value(node.index.type)
        self.expand(goes_on, _goes_on, node)
        self.lines.append(f"br {self.typed(goes_on)}, label %{body}, label %{end}")
        self.loop_body(node.body, body, step, end)
        self.jump(step, step)
        self.expand(following, _following, node)
        self.lines.append(f"store {self.typed(following)}, ptr {index}")
        self.jump(end if _has_one_turn(node) else head, end)

    def write_while(self, node: nodes.While) -> None:
        head, body, end = (self.fresh(name) for name in ("while", "body", "end"))
        self.jump(head, head)
        self.block(node.test)
        self.lines.append(f"br {self.typed(node.condition)}, label %{body}, label %{end}")
        self.loop_body(node.body, body, head, end)
        self.jump(head, end)

    def loop_body(self, block: ir.Block, label: str, again: str, end: str) -> None:
        self.label(label)
        self.loops.append((again, end))
        self.block(block)
        self.loops.pop()

    def write_scope(self, node: nodes.Scope) -> None:
        end = self.scopes[node.label] = self.fresh("end")
        self.block(node.body)
        self.jump(end, end)

    def write_leave(self, node: nodes.Leave) -> None:
        self.jump(self.scopes[node.label])

    def write_break(self, node: nodes.Break) -> None:
        self.jump(self.loops[-1][1])

    def write_continue(self, node: nodes.Continue) -> None:
        self.jump(self.loops[-1][0])

    def write_return(self, node: nodes.Return) -> None:
        self.lines.append("ret void" if node.value is None else f"ret {self.typed(node.value)}")
        self.label(self.fresh("dead"))

    def write_invoke(self, node: nodes.Invoke) -> None:
        returns = "void" if node.result is None else type_name(node.result.type)
        args, target = [self.typed(arg) for arg in node.args], node.target
        if isinstance(target, Value):
            name = self.call(self.pointer(target), returns, *args)
        elif target == "prefetch":
            name = self.intrinsic("prefetch.p0", returns, f"ptr {self.pointer(node.args[0])}", *args[1:], "i32 1")
        elif target == "blend":
            self.blend(*node.args)
        elif target == "store_past_cache":
            self.lines.append(f"store {args[1]}, ptr {self.pointer(node.args[0])}, align 64, !nontemporal !{{i32 1}}")
        elif target == "order_stores" and self.module.target.is_arm:
            self.lines.append("fence release")
        elif target == "order_stores":
            self.intrinsic("x86.sse.sfence", returns)
        else:
            name = self.call_symbol(
                target if isinstance(target, str) else self.module.symbol_of(target), returns, *args
            )
        if node.result is not None:
            self.names[node.result] = name


def _starts_as_zero(type_: ir.Type) -> bool:
    if isinstance(type_, ArrayType):
        return _starts_as_zero(type_.element)
    return not isinstance(type_, StructType) or all(not m.default and _starts_as_zero(m.type) for m in type_.fields)


def _goes_on(node: nodes.For) -> Value:
    return (node.step > 0) & (node.index < node.stop) | (node.step < 0) & (node.index > node.stop)


def _has_one_turn(node: nodes.For) -> bool:
    """LLVM's short pipeline would keep such a loop, and spill all that it can compute before it."""
    if not (isinstance(node.start, Const) and isinstance(node.stop, Const) and isinstance(node.step, Const)):
        return False
    return bool(0 < node.stop.value - node.start.value <= node.step.value)


def _following(node: nodes.For) -> Value:
    """An index that would pass the end of its type stops there, and so ends the loop."""
    small = isinstance(node.step, Const) and abs(node.step.value) <= (1 << 30 if node.index.type is i64 else 1)
    return ir.binary("add" if small else "add_sat", node.index, node.step)
