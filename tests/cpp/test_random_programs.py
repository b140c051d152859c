"""Seeded random scalar programs give the same numbers in a kernel as g++ gives on the host."""

import ctypes
import random
import shutil
import subprocess

import numpy as np
import pytest

PROGRAMS = 30
TYPES = ["int8_t", "uint8_t", "int16_t", "uint16_t", "int32_t", "uint32_t", "int64_t", "uint64_t", "bool"]
PRELUDE = """
#include <stdint.h>
struct Mixed { int16_t a; uint32_t b : 11; int32_t c : 7; uint8_t d[3]; float e; };
static inline Mixed swapped(Mixed m) { m.a ^= m.d[1]; m.d[2] = m.b; m.e += 1; return m; }
"""


class Program:
    def __init__(self, seed):
        self.random, self.labels = random.Random(seed), 0

    def place(self):
        index = f"uint8_t(v{self.random.randrange(5)})"
        members = ["m.a", "m.b", "m.c", f"m.d[{index} % 3]", f"table[{index} % 6]", f"*({index} & 1 ? table : out)"]
        return self.random.choice([*members, *(f"v{number}" for number in range(5))])

    def expression(self, depth=2):
        if not depth or self.random.random() < 0.2:
            return self.place() if self.random.random() < 0.75 else str(self.random.choice([0, 1, 7, 255, 70000]))
        a, b, c = (self.expression(depth - 1) for _ in range(3))
        sign = self.random.choice(["+", "-", "*", "&", "|", "^", "<", ">=", "==", "&&", "||"])
        forms = [f"({a} {sign} {b})"] * 5 + [f"({a} ? {b} : {c})", f"{self.random.choice(TYPES)}({a})", f"(-{a})"]
        forms += [f"({a} {op} (({b} & 7) + 1))" for op in ("/", "%", ">>", "<<")]
        return self.random.choice([*forms, f"int32_t(float(int16_t({a})) * 0.75f + m.e)"])

    def statement(self, depth, in_loop):
        kind, test = self.random.randrange(12 if depth else 4), self.expression()
        if kind < 3:
            return f"{self.place()} = {test};"
        if kind == 3:
            exits = ["break", "continue"] * 2 * in_loop + ["goto end", "m = swapped(m)"]
            return f"if ({test}) {self.random.choice(exits)};"
        self.labels += 1
        name = f"n{self.labels}"
        first, second = (self.block(depth - 1, in_loop or kind in (6, 7, 8)) for _ in range(2))
        return [
            f"if ({test}) {first}",
            f"if ({test}) {first} else {second}",
            f"for (int {name} = 0; {name} < 4; ++{name}) {first}",
            f"{{ int {name} = 0; while (++{name} < 5 && {test}) {first} }}",
            f"{{ int {name} = 0; do {first} while (++{name} < 3); }}",
            f"switch (uint8_t({test}) % 5) {{ case 0: {first} case 1: v0 = v1; break; case 3: default: {second} }}",
            f"{{ for (int {name} = 0; {name} < 3; ++{name}) {{ if ({test}) goto past_{name}; v2 = v3; }} {first}"
            f" past_{name}:; }}",
            f"[&] {{ if ({test}) return; {self.place()} = {self.expression()}; }}();",
        ][kind - 4]

    def block(self, depth, in_loop):
        return "{ " + "\n".join(self.statement(depth, in_loop) for _ in range(self.random.randint(1, 3))) + " }"

    def text(self, name):
        variables = " ".join(f"{self.random.choice(TYPES)} v{n} = seed >> {n};" for n in range(5))
        results = " ".join(f"out[{n + 1}] = {value};" for n, value in enumerate(["v0", "v1", "v2", "v3", "v4", "m.a"]))
        return f"""
extern "C" KERNEL void {name}(int64_t* out, int64_t seed) {{
    {variables} int64_t table[6] = {{seed, 2, 3}}; Mixed m = {{1, 2, -3, {{4, 5, 6}}, 0.5f}};
    {self.block(3, False)} {self.block(3, False)}
end:
    {results} out[7] = m.b + m.c + m.d[2] + table[uint8_t(seed) % 6];
}}"""


@pytest.mark.skipif(shutil.which("g++") is None, reason="it needs g++")
def test_a_kernel_computes_what_the_host_does(compile_cpp, tmp_path, first=0):
    seeds = range(first, first + PROGRAMS)
    source = PRELUDE + "".join(Program(seed).text(f"program{seed}") for seed in seeds)
    command = ["g++", "-w", "-x", "c++", "-", "-DKERNEL=", "-fwrapv", "-fsigned-char", "-ffp-contract=off", "-shared"]
    subprocess.run([*command, "-fPIC", "-o", tmp_path / "host.so"], input=source, text=True, check=True)
    host, module = ctypes.CDLL(tmp_path / "host.so"), compile_cpp(source, defines={"KERNEL": "__global__"})
    for seed in seeds:
        for argument in (0, -1, 0x1234_5678_9ABC, 77, -90210):
            ours, expected = np.zeros((2, 8), np.int64)
            module[f"program{seed}"][1](ours, argument)
            host[f"program{seed}"](ctypes.c_void_p(expected.ctypes.data), ctypes.c_int64(argument))
            assert ours.tolist() == expected.tolist(), (seed, argument)
