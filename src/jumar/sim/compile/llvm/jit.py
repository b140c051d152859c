"""Compiles functions one by one, and links them into the process.

A function is named by the hash of its LLVM text, in which its callees are named likewise. So a routine is compiled
once for all kernels, in this process and in later ones.
"""

from __future__ import annotations

import ctypes
import hashlib
import re
import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from weakref import WeakKeyDictionary

import llvmlite
import llvmlite.binding as llvm

from jumar import __version__, disk_cache, settings
from jumar.ir import Function
from jumar.sim.compile.llvm.target import Target, native
from jumar.sim.compile.llvm.writer import ModuleWriter

lock = threading.RLock()
"""Held while anything is lowered, compiled or linked."""
_PLACEHOLDER = "this_function"


@dataclass(frozen=True)
class Unit:
    symbol: str
    text: str
    needs: tuple[Unit, ...]
    frame_bytes: int
    """The arrays and structs on the deepest path through it."""
    is_hot: bool = True
    """Otherwise it gets LLVM's quickest code generator, which takes a fifth of the time."""


class Compiler:
    """Makes object code for one target, which need not be this machine."""

    def __init__(self, target: Target) -> None:
        self.target = target
        self.machine, self._quick_machine = self.new_machine(), self.new_machine(level=0)
        self._salt = f"{__version__} {llvmlite.__version__} {target}"
        self._units: WeakKeyDictionary[Function, Unit] = WeakKeyDictionary()

    def new_machine(self, level: int = 2) -> llvm.TargetMachine:
        target = self.target
        return llvm.Target.from_triple(target.triple).create_target_machine(
            target.cpu, target.features, level, jit=True
        )

    def key_of(self, text: str) -> str:
        return hashlib.blake2b(f"{self._salt}\n{text}".encode(), digest_size=16).hexdigest()

    def unit_of(self, function: Function) -> Unit:
        if function not in self._units:
            needs: dict[Function, Unit] = {}
            module = ModuleWriter(self.target, lambda callee: needs.setdefault(callee, self.unit_of(callee)).symbol)
            module.add(function, _PLACEHOLDER)
            text = module.text()
            symbol = f"{re.sub('[^A-Za-z0-9_]', '_', 'j_' + function.name)[:40]}_{self.key_of(text)}"
            frame = module.frame_bytes + max((unit.frame_bytes for unit in needs.values()), default=0)
            self._units[function] = Unit(
                symbol, text.replace(_PLACEHOLDER, symbol), tuple(needs.values()), frame, function.is_hot
            )
        return self._units[function]

    def unit_of_text(self, name: str, text: str, is_hot: bool = True) -> Unit:
        return Unit(f"{name}_{self.key_of(text)}", text, (), 0, is_hot)

    def library(self, name: str, functions: Mapping[str, Function], is_hot: bool = True) -> Unit:
        """One module of functions under fixed symbols, by which they and any other code call them."""
        module = ModuleWriter(self.target, lambda function: function.name)
        for symbol, function in functions.items():
            module.add(function, symbol)
        return self.unit_of_text(name, module.text(), is_hot)

    def optimized(self, text: str) -> llvm.ModuleRef:
        module = llvm.parse_assembly(text)
        module.triple, module.data_layout = self.target.triple, str(self.machine.target_data)
        module.verify()
        # Meanings bring their own vectors and blocking, so a short pipeline gives the code that O3 would.
        passes = llvm.create_new_module_pass_manager()
        passes.add_sroa_pass()
        passes.add_instruction_combine_pass()
        passes.add_simplify_cfg_pass()
        passes.add_loop_rotate_pass()
        passes.run(module, llvm.create_pass_builder(self.machine, llvm.create_pipeline_tuning_options(2)))
        return module

    def object_code(self, unit: Unit) -> bytes:
        return bytes((self.machine if unit.is_hot else self._quick_machine).emit_object(self.optimized(unit.text)))


class Linker:
    """The code that has been loaded into this process."""

    def __init__(self) -> None:
        llvm.initialize_native_target()
        llvm.initialize_native_asmprinter()
        llvm.initialize_native_asmparser()
        self.compiler = Compiler(native())
        self._engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), self.compiler.new_machine())
        self._loaded: set[str] = set()

    def load(self, unit: Unit) -> None:
        if unit.symbol in self._loaded:
            return
        for needed in unit.needs:
            self.load(needed)
        path = settings.cache_dir() / f"{unit.symbol}.o"
        code = disk_cache.read(path)
        if code is None:
            code = self.compiler.object_code(unit)
            disk_cache.write(path, code)
        self._engine.add_object_file(llvm.ObjectFileRef.from_data(code))
        self._loaded.add(unit.symbol)

    def address_of(self, symbol: str) -> int:
        self._engine.finalize_object()
        return int(self._engine.get_function_address(symbol))

    def entry(self, symbol: str, parameters: int) -> Callable[..., int]:
        """A loaded function of int64s, for Python to call with the GIL released."""
        return ctypes.CFUNCTYPE(ctypes.c_int64, *[ctypes.c_int64] * parameters)(self.address_of(symbol))


@cache
def linker() -> Linker:
    return Linker()
