"""Runs the examples. `digest` prints a hash of each launch's memory; `aarch64` also compiles each for that target."""

import contextlib
import hashlib
import importlib
import io
import sys

import llvmlite.binding as llvm

from jumar.sim import program
from jumar.sim.compile import libraries
from jumar.sim.compile.llvm import jit
from jumar.sim.compile.llvm.target import Target
from jumar.sim.native import scheduler
from jumar.sim.run import services
from jumar.sim.run.buffers import Buffer
from jumar.sim.run.observers import Mode

EXAMPLES = ("add", "swiglu", "softmax", "matmul_basic", "matmul_activation", "conv2d")
EM_AARCH64 = 183
launched = []


def recording(launch):
    def recorded(self, blocks, arguments):
        launch(self, blocks, arguments)
        buffers = [argument for argument in arguments if isinstance(argument, Buffer)]
        digests = [hashlib.sha1(services.host_bytes(b.address, b.nbytes)).hexdigest() for b in buffers]
        launched.append((self, [f"{self.kernel.name} {b.name} {d}" for b, d in zip(buffers, digests, strict=True)]))

    return recorded


def compile_for_aarch64():
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    compiler, seen = jit.Compiler(Target("aarch64-unknown-linux-gnu", "generic")), set()
    # The stack switch is assembly, which llvmlite can only parse for the machine that it runs on.
    units = libraries.units_of(scheduler.work_routine(is_arm=True).library, compiler)
    units += [unit for each, _ in launched for unit in program.lower(each.kernel, each.chip, Mode(), compiler)[0]]
    for unit in units:
        if unit.symbol not in seen:
            seen.add(unit.symbol)
            units.extend(unit.needs)
            assert compiler.object_code(unit)[18] == EM_AARCH64
    print(len(seen))


if __name__ == "__main__":
    program.Program.launch = recording(program.Program.launch)
    with contextlib.redirect_stdout(io.StringIO()):
        for name in EXAMPLES:
            importlib.import_module(f"examples.{name}").main()
    if sys.argv[1] == "aarch64":
        compile_for_aarch64()
    else:
        print("\n".join(line for _, lines in launched for line in lines if "workspace" not in line))
