"""Parses LLVM's text. A function, a global or a type is only parsed when it is asked for."""

from __future__ import annotations

import re
import struct
from collections.abc import Callable
from functools import cache
from itertools import pairwise
from typing import Any, TypeVar

from jumar import ir
from jumar.cpp.llvm.annotations import NAME, UB_SECTION
from jumar.cpp.llvm.debug_info import DebugInfo, unescaped
from jumar.cpp.llvm.model import (
    REGISTER,
    VOID,
    BasicBlock,
    Function,
    Global,
    Instruction,
    Operand,
    Scalar,
    Sequence,
    Special,
    Struct,
    Type,
)

T = TypeVar("T")

_TOKEN = re.compile(rf'[%@!#]{NAME}|c?"[^"]*"|[-+\w.]+|\S')
_DEFINITION = re.compile(rf"^(?:([%@]{NAME}) = (.*)|define [^@]*(@{NAME})(\((?:.+\n)(?:.*\n)*?)\}}$)", re.MULTILINE)
_LABEL = re.compile(rf"({NAME}):")
_INTEGER = re.compile(r"i\d+").fullmatch
_FLOATS = {"half": ir.f16, "bfloat": ir.bf16, "float": ir.f32, "double": ir.f64}
_WIDE_FLOATS = ("x86_fp80", "fp128")
_WORDS = {"true": 1, "false": 0, "null": 0, "zeroinitializer": Special.ZERO}
_WORDS |= dict.fromkeys(("undef", "poison"), Special.UNDEFINED)
CASTS = frozenset(
    ("trunc", "zext", "sext", "fptrunc", "fpext", "fptoui", "fptosi", "uitofp", "sitofp",
     "ptrtoint", "inttoptr", "bitcast", "addrspacecast")
)  # fmt: skip
BINARY = frozenset(
    ("add", "sub", "mul", "udiv", "sdiv", "urem", "srem", "shl", "lshr", "ashr", "and", "or", "xor",
     "fadd", "fsub", "fmul", "fdiv", "frem")
)  # fmt: skip
_EXPRESSIONS = CASTS | BINARY | {"getelementptr", "splat"}
_PLAIN = ("select", "freeze", "fneg", "extractelement", "insertelement", "shufflevector")
BOOL = Scalar(1)


class Module:
    def __init__(self, text: str) -> None:
        code, _, metadata = text.partition("\n!")
        self._texts = {found[1] or found[3]: found[2] or found[4] for found in _DEFINITION.finditer(code)}
        self.debug = DebugInfo("!" + metadata)
        self.type_named = cache(self._type_named)
        self.global_named = cache(self._global_named)

    def defines_function(self, name: str) -> bool:
        return self._texts.get(name, "").startswith("(")

    def _type_named(self, name: str) -> Type:
        text = self._texts[name].removeprefix("type ")
        return VOID if text == "opaque" else _Parser(self, text).type()

    def _global_named(self, name: str) -> Global | None:
        """None for a function."""
        text = self._texts.get(name, "(")
        if text.startswith("(") or not (found := re.match(r"((?:[\w()]+ )*?)(global|constant) ", text)):
            return None
        parser, space = _Parser(self, text[found.end() :]), re.search(r"addrspace\((\d+)\)", found[1])
        type_ = parser.type()
        initial = None if found[1].startswith("extern") else Operand(type_, parser.value(type_))
        debug = re.search(r"!dbg (!\d+)$", text)
        number, is_in_ub = int(space[1]) if space else 0, f', section "{UB_SECTION}"' in text
        return Global(type_, initial, number, found[2] == "constant", debug[1] if debug else "", is_in_ub)

    def string_named(self, name: Any) -> str | None:
        """The text of a string literal, if that is what an operand's value names."""
        variable = self.global_named(name) if isinstance(name, str) and name[0] == "@" else None
        if variable is None or variable.initial is None or not variable.is_constant:
            return None
        text = variable.initial.value
        if text is Special.ZERO and variable.type == Sequence(Scalar(8), 1):
            return ""
        return text[:-1].decode(errors="replace") if isinstance(text, bytes) and text.endswith(b"\0") else None

    def subprogram_of(self, name: str) -> str:
        """The name of a function's debug information."""
        found = re.match(r".*!dbg (!\d+)", self._texts[name])
        return found[1] if found else ""

    def function(self, name: str) -> Function:
        heading, *lines = self._texts[name].splitlines()
        parser = _Parser(self, heading)
        parameters = parser.listed("(", parser.operand, ")")
        numbered = sum(parameter.value[1:].isdigit() for parameter in parameters)
        blocks = [] if _LABEL.match(lines[0]) else [BasicBlock(f"%{numbered}")]
        pending = ""
        for line in lines:
            if label := _LABEL.match(line):
                blocks.append(BasicBlock(f"%{label[1]}"))
            elif line.endswith("[") or (pending and not line.lstrip().startswith("]")):
                pending += line  # the cases of a switch
            elif line.startswith("  ") and not line.startswith("   "):
                blocks[-1].instructions.append(_Parser(self, pending + line).instruction())
                pending = ""
        return Function(name, parameters, {block.label: block for block in blocks}, self.subprogram_of(name))


class _Parser:
    def __init__(self, module: Module, text: str) -> None:
        self.module = module
        self.tokens = [*_TOKEN.findall(text), ""]
        self.position = 0

    @property
    def next(self) -> str:
        return self.tokens[self.position]

    def take(self) -> str:
        self.position += 1
        return self.tokens[self.position - 1]

    def takes(self, token: str) -> bool:
        found = self.tokens[self.position] == token
        self.position += found
        return found

    def listed(self, opening: str, item: Callable[[], T], closing: str) -> list[T]:
        self.takes(opening)
        items = []
        while not self.takes(closing):
            items.append(item())
            self.takes(",")
        return items

    def skip_brackets(self) -> None:
        depth = 0
        while depth or self.next == "(":
            depth += {"(": 1, ")": -1}.get(self.take(), 0)

    def skip_attribute(self) -> None:
        if self.take() == "align":
            self.take()
        self.skip_brackets()

    def at_type(self) -> bool:
        word = self.next
        return word[0] in "%[{<" or word in ("ptr", "void", *_FLOATS, *_WIDE_FLOATS) or _INTEGER(word) is not None

    def type(self) -> Type:
        """The next one, after any flags."""
        while not self.at_type():
            self.skip_attribute()
        word = self.take()
        if word == "ptr":
            return Scalar(64, space=int(self.listed("(", self.take, ")")[0]) if self.takes("addrspace") else 0)
        if word[0] == "i":
            return Scalar(int(word[1:]))
        if word[0] == "%":
            return self.module.type_named(word)
        if word in _FLOATS:
            return Scalar(_FLOATS[word].bits, _FLOATS[word])
        if word == "{" or (word == "<" and self.next == "{"):
            members = tuple(self.listed("{" if word == "<" else "", self.type, "}"))
            return Struct(members, is_packed=word == "<" and self.takes(">"))
        if word in "[<":
            length, _, element, _ = int(self.take()), self.take(), self.type(), self.take()
            is_register = (word, length, element) == ("<", 32, Scalar(64))
            return REGISTER if is_register else Sequence(element, length, is_vector=word == "<")
        return VOID if word == "void" else Scalar(128)

    def operand(self) -> Operand:
        type_ = self.type()
        return Operand(type_, self.value(type_))

    def value(self, type_: Type) -> Any:
        """The next one, after any attributes."""
        while self.next[0].isalpha() and not (self.next in _WORDS or self.next in _EXPRESSIONS or '"' in self.next):
            self.skip_attribute()
        word = self.take()
        if word[0] in "%@":
            return word
        if word in _WORDS:
            return _WORDS[word]
        if word.startswith('c"'):
            return unescaped(word[2:-1])
        if word in _EXPRESSIONS:
            return self.expression(word, type_)
        if word in "{[<":
            is_packed = word == "<" and self.takes("{")
            items = self.listed("", self.operand, "}" if is_packed else {"{": "}", "[": "]", "<": ">"}[word])
            self.position += is_packed
            return tuple(items)
        return _float(word) if (isinstance(type_, Scalar) and type_.float_type) or "x" in word else int(word)

    def expression(self, op: str, type_: Type) -> Any:
        while self.next != "(":
            if self.take() == "inrange":
                self.position = self.tokens.index(")", self.position) + 1
        self.take()
        if op == "splat":
            assert isinstance(type_, Sequence)
            return tuple(self.listed("", self.operand, ")")) * type_.length
        if op in BINARY:
            return Instruction(op, type_, self.listed("", self.operand, ")"))
        parsed = self.operation(op)
        self.take()
        return parsed

    def operands(self) -> list[Operand]:
        """Up to the first thing after a comma that is none."""
        operands = [self.operand()]
        while self.next == "," and self.takes(",") and self.at_type():
            operands.append(self.operand())
        return operands

    def number_after(self, word: str) -> int:
        return int(self.tokens[self.tokens.index(word, self.position) + 1])

    def instruction(self) -> Instruction:
        result = ""
        if self.tokens[1] == "=":
            result, self.position = self.tokens[0], 2
        if self.next in ("tail", "musttail", "notail"):
            self.take()
        parsed = self.operation(self.take())
        parsed.result = result
        if "!dbg" in self.tokens:
            parsed.location = self.tokens[self.tokens.index("!dbg") + 1]
        return parsed

    def operation(self, op: str) -> Instruction:
        if op in BINARY or op in ("icmp", "fcmp"):
            while not self.at_type():
                predicate = self.take()
            left = self.operand()
            self.take()
            operands = [left, Operand(left.type, self.value(left.type))]
            return Instruction(op, left.type, operands) if op in BINARY else Instruction(op, BOOL, operands, predicate)
        if op in CASTS:
            source, _ = self.operand(), self.take()
            return Instruction(op, self.type(), [source])
        if op in _PLAIN:
            operands = self.operands()
            return Instruction(op, _plain_result(op, operands), operands)
        return getattr(self, f"_{op}", lambda: Instruction(op, VOID, []))()

    def _alloca(self) -> Instruction:
        type_ = self.type()
        is_counted = self.takes(",") and self.next != "align"
        return Instruction("alloca", Scalar(64, space=0), [self.operand()] if is_counted else [], type_)

    def _getelementptr(self) -> Instruction:
        indexed, _, operands = self.type(), self.take(), self.operands()
        return Instruction("getelementptr", operands[0].type, operands, indexed)

    def _load(self) -> Instruction:
        type_, _, pointer = self.type(), self.take(), self.operand()
        return Instruction("load", type_, [pointer], self.number_after("align"))

    def _store(self) -> Instruction:
        return Instruction("store", VOID, self.operands(), self.number_after("align"))

    def _phi(self) -> Instruction:
        type_, operands, labels = self.type(), [], []
        while self.takes("["):
            operands.append(Operand(type_, self.value(type_)))
            labels.append(self.tokens[self.position + 1])
            self.position += 3
            self.takes(",")
        return Instruction("phi", type_, operands, labels)

    def _indexed(self, op: str) -> Instruction:
        operands, path = self.operands(), []
        while self.next.isdigit():
            path.append(int(self.take()))
            self.takes(",")
        type_: Any = operands[0].type
        for index in path if op == "extractvalue" else ():
            type_ = type_.members[index] if isinstance(type_, Struct) else type_.element
        return Instruction(op, type_, operands, path)

    def _extractvalue(self) -> Instruction:
        return self._indexed("extractvalue")

    def _insertvalue(self) -> Instruction:
        return self._indexed("insertvalue")

    def _labels(self) -> list[str]:
        return [self.tokens[index + 1] for index, token in enumerate(self.tokens) if token == "label"]

    def _br(self) -> Instruction:
        return Instruction("br", VOID, [] if self.next == "label" else [self.operand()], self._labels())

    def _switch(self) -> Instruction:
        """The first label is the default's, and the first operand is what is switched on."""
        operands = [self.operand()]
        self.position += 4
        while self.next != "]":
            operands.append(self.operand())
            self.position += 3
        return Instruction("switch", VOID, operands, self._labels())

    def _call(self) -> Instruction:
        type_ = self.type()
        self.skip_brackets()
        if self.next == "asm":
            text = next(token for token in self.tokens if token.startswith('"'))
            return Instruction("asm", type_, [], unescaped(text[1:-1]).decode(errors="replace"))
        callee = self.value(VOID)
        if isinstance(callee, str) and callee.startswith(("@llvm.experimental.noalias", "@llvm.assume")):
            return Instruction("nothing", VOID, [])
        operands = self.listed("(", self.operand, ")")
        if isinstance(callee, str) and callee.startswith("@llvm.mem"):
            # What both pointers are aligned to takes the place of the last argument, which says `volatile`.
            alignments = (int(after) for token, after in pairwise(self.tokens) if token == "align")
            operands[3:] = [Operand(Scalar(64), min(alignments, default=1))]
        return Instruction("call", type_, operands, callee)


def _plain_result(op: str, operands: list[Operand]) -> Type:
    first: Any = operands[0].type
    if op == "shufflevector":
        return Sequence(first.element, operands[2].type.length, is_vector=True)  # type: ignore[union-attr]
    return first.element if op == "extractelement" else operands[1].type if op == "select" else first


def _float(word: str) -> float:
    if not word.startswith("0x"):
        return float(word)
    if word[2] == "H":
        return float(struct.unpack(">e", bytes.fromhex(word[3:]))[0])
    if word[2] == "R":
        return float(struct.unpack(">f", bytes.fromhex(word[3:] + "0000"))[0])
    return float("nan") if word[2] in "KL" else float(struct.unpack(">d", bytes.fromhex(word[2:].zfill(16)))[0])
