"""Compiles functions one by one, and links them into the process.

A function is named by the hash of its LLVM text, in which its callees are named likewise. So a routine is compiled
once for all kernels, in this process and in later ones.
"""

from __future__ import annotations

import contextlib
import ctypes
import gc
import mmap
import re
import weakref
from collections import deque
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from weakref import WeakKeyDictionary, WeakValueDictionary

import llvmlite
import llvmlite.binding as llvm

from jumar import __version__, disk_cache, locks, settings
from jumar.ir import Function
from jumar.sim import layout
from jumar.sim.compile.llvm.target import Target, native
from jumar.sim.compile.llvm.writer import ModuleWriter

lock = locks.compiling
_PLACEHOLDER = "this_function"
_DECLARED = re.compile(r"^declare [^@]*@(\w+)\(", re.MULTILINE)
_RECENT = 16
"""The code of this many kernels outlives them, since the next ones are likely to need the same routines."""
_SPARE_MAPPINGS = 32
_MOST_BRANCHES = 1000
"""For InstCombine, which looks at every branch on a value at each use of that value."""
_LONG_TEXT = 1 << 20
_STACK_GROWTH = re.compile(r"^\s*sub(?:q\s+\$|\s+\w+, sp, #)(\d+)(?:, %rsp|(, lsl #12)?)\s*(?://.*)?$", re.MULTILINE)
"""In x86-64's assembly, or in AArch64's."""


@dataclass(frozen=True)
class Unit:
    symbol: str
    text: str
    needs: tuple[Unit, ...]
    frame_bytes: int
    """The arrays and structs on the deepest path through it."""
    is_hot: bool = True
    """Otherwise it gets LLVM's quickest code generator, which takes a fifth of the time."""

    @property
    def branches(self) -> int:
        return _branches_in(self.text)


def _branches_in(text: str) -> int:
    return text.count("\nbr i1 ")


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
        return disk_cache.digest(f"{self._salt}\n{text}".encode())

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

    def optimized(self, text: str, context: llvm.ContextRef | None = None) -> llvm.ModuleRef:
        module = llvm.parse_assembly(text, context)
        module.triple, module.data_layout = self.target.triple, str(self.machine.target_data)
        module.verify()
        # Meanings bring their own vectors and blocking, so a short pipeline gives the code that O3 would.
        passes = llvm.create_new_module_pass_manager()
        passes.add_sroa_pass()
        if _branches_in(text) <= _MOST_BRANCHES:
            passes.add_instruction_combine_pass()
        passes.add_simplify_cfg_pass()
        passes.add_loop_rotate_pass()
        passes.run(module, llvm.create_pass_builder(self.machine, llvm.create_pipeline_tuning_options(2)))
        # llvmlite's pass managers do not free themselves.
        llvm.NewPassManager._dispose(passes)
        passes.detach()
        return module

    def object_code(self, unit: Unit) -> bytes:
        # A context keeps every constant that it has seen, so each unit has its own.
        with llvm.create_context() as context, self.optimized(unit.text, context) as module:
            is_quick = not unit.is_hot and (len(unit.text) < _LONG_TEXT or self._spills_fit(unit, module))
            return bytes((self._quick_machine if is_quick else self.machine).emit_object(module))

    def _spills_fit(self, unit: Unit, module: llvm.ModuleRef) -> bool:
        """The quick code generator gives each value that it spills a place of its own on the core's stack."""
        steps = _STACK_GROWTH.findall(self._quick_machine.emit_assembly(module))
        nbytes = sum(int(number) << 12 * bool(is_shifted) for number, is_shifted in steps)
        return nbytes + unit.frame_bytes <= layout.FRAME_BYTES


@dataclass(eq=False)
class Image:
    """Units that were linked together. Their code and constants are unmapped once nothing refers to this."""

    addresses: dict[str, int]
    needs: set[Image]


class Linker:
    """The code that is loaded into this process. Hold `lock` to use it."""

    def __init__(self) -> None:
        llvm.initialize_native_target()
        llvm.initialize_native_asmprinter()
        llvm.initialize_native_asmparser()
        self.compiler = Compiler(native())
        self._engine = self._new_engine({})
        self._loaded: set[str] = set()
        self._images: WeakValueDictionary[str, Image] = WeakValueDictionary()
        self._recent: deque[Image] = deque(maxlen=_RECENT)
        self._unused: deque[llvm.ExecutionEngine] = deque()

    def load(self, unit: Unit) -> None:
        """For good. Kernels may call what it defines by name."""
        if unit.symbol in self._loaded:
            return
        for needed in unit.needs:
            self.load(needed)
        self._require_mappings()
        self._engine.add_object_file(self._object_of(unit))
        self._loaded.add(unit.symbol)

    def address_of(self, symbol: str) -> int:
        """Of a function that `load` brought, or 0."""
        self._engine.finalize_object()
        return int(self._engine.get_function_address(symbol))

    def entry(self, symbol: str, parameters: int) -> Callable[..., int]:
        """A loaded function of int64s, for Python to call with the GIL released."""
        return ctypes.CFUNCTYPE(ctypes.c_int64, *[ctypes.c_int64] * parameters)(self.address_of(symbol))

    def link(self, units: Iterable[Unit]) -> Image:
        """Load the units and all that they need, for as long as the result is kept."""
        self._require_mappings()
        image, new, waiting = Image({}, set()), dict[str, Unit](), list(units)
        while waiting:
            unit = waiting.pop()
            if (other := self._images.get(unit.symbol)) is not None:
                image.needs.add(other)
                image.addresses[unit.symbol] = other.addresses[unit.symbol]
            elif unit.symbol not in new:
                new[unit.symbol] = unit
                waiting += unit.needs
        if new:
            self._link_into(image, new)
        self._recent.append(image)
        return image

    def _link_into(self, image: Image, units: dict[str, Unit]) -> None:
        """An engine can only free all of its code at once, so each image has its own."""
        objects = [self._object_of(unit) for unit in units.values()]
        called = {name for unit in units.values() for name in _DECLARED.findall(unit.text)}
        missing = called - units.keys() - image.addresses.keys()
        by_name = {name: layout.registers.offsets.get(name) or self.address_of(name) for name in missing}
        engine = self._new_engine({name: at for name, at in (by_name | image.addresses).items() if at})
        # The collector runs on any thread and at any moment, so the engine is closed later, under the lock.
        weakref.finalize(image, self._unused.append, engine)
        for object_ in objects:
            engine.add_object_file(object_)
        engine.finalize_object()
        for symbol in units:
            image.addresses[symbol] = int(engine.get_function_address(symbol))
            self._images[symbol] = image

    def _new_engine(self, known: Mapping[str, int]) -> llvm.ExecutionEngine:
        module = llvm.parse_assembly("\n".join(f"declare void @{name}()" for name in known))
        engine = llvm.create_mcjit_compiler(module, self.compiler.new_machine())
        for name, address in known.items():
            engine.add_global_mapping(module.get_function(name), address)
        engine.remove_module(module)  # or else the engine would compile it
        return engine

    def _object_of(self, unit: Unit) -> llvm.ObjectFileRef:
        path = settings.cache_dir() / f"{unit.symbol}.o"
        code = disk_cache.read(path)
        if code is None:
            code = self.compiler.object_code(unit)
            disk_cache.write(path, code)
        return llvm.ObjectFileRef.from_data(code)

    def _require_mappings(self) -> None:
        """A process has a limited number of memory mappings, and LLVM aborts it when it cannot get one."""
        self._close_unused()
        if _can_map():
            return
        self._recent.clear()
        gc.collect()
        self._close_unused()
        if not _can_map():
            raise MemoryError(
                "the process has no memory mappings left for another kernel's code; "
                "drop the kernels that are no longer needed, or raise vm.max_map_count"
            )

    def _close_unused(self) -> None:
        while self._unused:
            self._unused.pop().close()


def _can_map() -> bool:
    with contextlib.suppress(OSError), contextlib.ExitStack() as held:
        for _ in range(_SPARE_MAPPINGS):
            held.enter_context(mmap.mmap(-1, 1))  # shared, so that neighbours do not merge
        return True
    return False


@cache
def linker() -> Linker:
    return Linker()
