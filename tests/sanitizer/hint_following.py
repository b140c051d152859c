"""Edits a source file as a hint's words say, knowing nothing else of the finding."""

import ast
import re

_REASON = re.compile(r", (?:so that|to pair|since)")
_WHERE = r"(before|after) (?:the (loop|block) on )?line (\d+)"
_IN_ASC = re.compile(r"(?<![\w.])(?=(?:(?:cross_core_)?(?:set|wait)_flag|pipe_barrier|sync_all|HardEvent|PipeID)\b)")
_LAST_ARGUMENT = re.compile(r"(?<=[(,] )[^(),]+(?=\);?$)|(?<=\()[^(),]+(?=\);?$)")


class Unclear(Exception):
    """The hint does not say exactly what to write where."""


class Source:
    """Lines keep their numbers until `text` is asked for."""

    def __init__(self, text, is_cpp):
        self.is_cpp, self.original = is_cpp, text
        self.lines, self.inserted = dict(enumerate(text.splitlines(), 1)), {}

    @property
    def text(self):
        parts = (
            (*self.inserted.get((n, "before"), ()), line, *self.inserted.get((n, "after"), ()))
            for n, line in self.lines.items()
        )
        return "".join(f"{line}\n" for part in parts for line in part)

    def indent(self, number):
        return re.match(r" *", self.original.splitlines()[number - 1])[0]

    def extent(self, number):
        """The first and the last line of the statement at this one."""
        if not self.is_cpp:
            statements = (node for node in ast.walk(ast.parse(self.original)) if isinstance(node, ast.stmt))
            holding = [
                (node.lineno, node.end_lineno) for node in statements if node.lineno <= number <= node.end_lineno
            ]
            return max(holding)
        last, depth = number, 0
        while (depth := depth + self.lines[last].count("{") - self.lines[last].count("}")) or not re.search(
            r"[;}]\s*(//.*)?$", self.lines[last]
        ):
            last += 1
        return number, last

    def insert(self, statement, side, number):
        first, last = self.extent(number)
        place = self.inserted.setdefault((first if side == "before" else last, side), [])
        if (line := self.indent(first) + statement) not in place:
            place.append(line)

    def remove(self, number):
        self.lines[number] = self.indent(number) + (";" if self.is_cpp else "pass")

    def substitute(self, number, pattern, new):
        self.lines[number], count = re.subn(pattern, new, self.lines[number], count=1)
        if not count:
            raise Unclear(f"line {number} has no {pattern}")

    def set_argument(self, number, what, value):
        if "cross_core" not in self.lines[number]:
            return self.substitute(number, _LAST_ARGUMENT, value)
        before = r"(_flag\()" if what == "id" else r"(_flag\([^,]+, )"
        return self.substitute(number, before + r"\w+", rf"\g<1>{value}")

    def call(self, words):
        words, _, flag_id = words.partition(", with id ")
        clauses = re.findall(rf"(.+?) {_WHERE}(?: and |$)", words)
        if not clauses:
            raise Unclear(words)
        for calls, side, _, number in clauses:
            for call in re.split(r"(?<=\)) and ", calls):
                call = re.sub(r"\bid\b", flag_id, call) if flag_id else call
                self.insert(f"{call};" if self.is_cpp else _IN_ASC.sub("asc.", call), side, int(number))

    def declare(self, queue, new, old):
        declared = (n for n, line in self.lines.items() if "TQue" in line and re.search(rf"\b{queue}\b", line))
        if (number := next(declared, None)) is None:
            raise Unclear(f"no line declares {queue} as a TQue")
        names = re.findall(r"\w+", self.lines[number].partition("=")[0]) if not self.is_cpp else [queue]
        self.substitute(number, rf"^((?:.*?VEC(?:IN|OUT)){{{names.index(queue)}}}.*?){old}", rf"\g<1>{new}")

    def follow(self, hint):
        edit = _REASON.split(hint)[0]
        if found := re.fullmatch(r"call (.*)", edit):
            self.call(found[1])
        elif found := re.fullmatch(r"change the (id|mode) to (.+) on line (\d+)", edit):
            self.set_argument(int(found[3]), found[1], found[2])
        elif found := re.fullmatch(r"change (.+) to (.+) on (line .*)", edit):
            for number in re.findall(r"\d+", found[3]):
                self.substitute(int(number), rf"\b{re.escape(found[1])}(?!\w)", found[2])
        elif found := re.fullmatch(rf"move line (\d+) {_WHERE}", edit):
            self.insert(self.lines[int(found[1])].strip(), found[2], int(found[4]))
            self.remove(int(found[1]))
        elif found := re.fullmatch(r"declare (\w+) at (\w+) and not at (\w+)", edit):
            self.declare(*found.groups())
        else:
            raise Unclear(hint)


def followed(text, hints, is_cpp):
    """Hints that give the same edit for different reasons count once."""
    source = Source(text, is_cpp)
    for edit in dict.fromkeys(_REASON.split(hint)[0] for hint in hints):
        source.follow(edit)
    return source.text
