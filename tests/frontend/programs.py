"""Random scalar programs, and ways to run one: as Python, on the simulator, and as C++ on the host."""

import linecache
import random
import subprocess

import numpy as np

OUTPUTS = 8
_VARIABLES = "abcd"
HOST_HEADER = """
#include <cstdint>
#define __global__
#define __schedmode__(mode)
#define __aicore__
#define __gm__
using half = _Float16;
namespace AscendC {
template <class T> struct GlobalTensor {
    T* data;
    void SetGlobalBuffer(T* address, uint64_t = 0) { data = address; }
    T GetValue(uint64_t index) { return data[index]; }
    void SetValue(uint64_t index, T value) { data[index] = value; }
    GlobalTensor operator[](uint64_t offset) { return {data + offset}; }
};
}
"""


def define(source, **names):
    """Run source as a notebook runs a cell: it has a name in linecache, and no file."""
    name = f"<cell-{hash(source)}>"
    linecache.cache[name] = len(source), None, source.splitlines(keepends=True), name
    exec(compile(source, name, "exec"), names)
    return names


class Writer:
    """Every number stays from 0 to 1023, where Python and C agree."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.loops = 0
        self.helpers = []

    def number(self, names, depth=2):
        pick = self.random.randrange(10 if depth else 3)
        if pick < 3:
            return self.random.choice(names) if pick else str(self.random.randrange(9))
        x, y = self.number(names, depth - 1), self.number(names, depth - 1)
        if pick == 3:
            return f"({x} if {self.condition(names, depth - 1)} else {y})"
        if pick == 4:
            return self.random.choice([f"min({x}, {y})", f"abs({x} - {y})", f"({x} or {y})", f"({x}, 7, {y})[a % 3]"])
        if pick == 5:
            return f"out.get_value({x} % {OUTPUTS})"
        if pick == 6 and self.helpers:
            return f"{self.random.choice(self.helpers)}(out, {x}, {y})"
        return f"(({x} {self.random.choice(['+', '*', '^', '// 3 +', '% 5 +'])} {y}) & 1023)"

    def condition(self, names, depth=1):
        pick = self.random.randrange(7 if depth else 3)
        x, y = self.number(names, depth), self.number(names, depth)
        if pick < 3:
            return f"{x} {self.random.choice(['<', '>=', '!=', '% 2 =='])} {y}"
        if pick == 3:
            return self.random.choice([f"2 < {x} <= {y}", f"{x} in (1, {y})", f"not {x}"])
        return f"({self.condition(names, depth - 1)} {'and' if pick == 4 else 'or'} {self.condition(names, depth - 1)})"

    def block(self, names, depth, in_loop, result):
        lines = [
            line for _ in range(self.random.randint(1, 3)) for line in self.statement(names, depth, in_loop, result)
        ]
        return ["    " + line for line in lines]

    def statement(self, names, depth, in_loop, result):
        pick, (x, y) = self.random.randrange(11 if depth else 6), self.random.sample(_VARIABLES, 2)
        if pick < 2:
            return [f"{x} = {self.number(names)}"]
        if pick == 2:
            return [
                self.random.choice([f"{x}, {y} = {y}, {self.number(names)}", "p, q = q, p", f"pair = pair[1], {x}"])
            ]
        if pick == 3:
            return [f"{self.random.choice('pq')}.set_value({x} % 4, {self.number([*names, 'pair[0]'])})"]
        if pick < 6:
            jumps = ["break", "continue"] * 2 * in_loop + [f"return {self.number(names)}" if result else "return"]
            return [f"if {self.condition(names)}:", "    " + self.random.choice(jumps)]
        if pick < 8:
            lines = [f"if {self.condition(names)}:", *self.block(names, depth - 1, in_loop, result)]
            return [*lines, "else:", *self.block(names, depth - 1, in_loop, result)] if pick == 7 else lines
        self.loops += 1
        index = f"i{self.loops}"
        body = self.block([*names, index], depth - 1, True, result)
        if pick == 8:
            return [f"{index} = 0", f"while {index} < {x} % 4:", f"    {index} += 1", *body]
        loops = [
            f"range({x} % 4)",
            f"range({x} % 6, 0, -2)",
            f"range(0, 4, {y} % 3 + 1)",
            "asc.static_range(2)",
            "range(2)",
        ]
        return [f"for {index} in {self.random.choice(loops)}:", *body]

    def body(self, depth, result):
        names = list(_VARIABLES)
        statements = [line for _ in range(2 if result else 4) for line in self.block(names, depth, False, result)]
        return ["    c, d = 1, 2", "    p, q, pair = out, out[4:], (0, a)", *statements]

    def program(self, name):
        lines = []
        for helper in ("first", "second"):
            lines += ["@asc.jit", f"def {helper}(out, a, b):", *self.body(1, True), "    return (a + b + c + d) & 1023"]
            self.helpers.append(helper)
        lines += ["@asc.jit", f"def {name}(y, a, b):", "    out = asc.GlobalTensor()", "    out.set_global_buffer(y)"]
        lines += [*self.body(2, False), "    p.set_value(0, a ^ b)", "    q.set_value(1, c ^ d ^ pair[0])"]
        return "\n".join(lines) + "\n"


class PythonAsc:
    """As much of asc as the programs use, so that Python itself can run them."""

    static_range = range
    jit = staticmethod(lambda function: function)

    class GlobalTensor:
        def set_global_buffer(self, array):
            self.array = array

        def __getitem__(self, part):
            view = type(self)()
            view.array = self.array[part]
            return view

        def get_value(self, index):
            return int(self.array[index])

        def set_value(self, index, value):
            self.array[index] = value


def build_for_host(folder, sources):
    """A shared library of kernels whose only objects are global tensors."""
    (folder / "kernel_operator.h").write_text("#pragma once\n" + HOST_HEADER)
    (folder / "kernels.cpp").write_text("\n".join(sources), encoding="utf-8")
    command = [
        "g++",
        "-std=c++17",
        "-shared",
        "-fPIC",
        "-ffp-contract=off",
        "-Werror",
        "-o",
        "kernels.so",
        "kernels.cpp",
    ]
    built = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert built.returncode == 0, built.stderr
    return np.ctypeslib.load_library("kernels", folder)
