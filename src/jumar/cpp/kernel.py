"""One Ascend C kernel, which is imported when it is first launched."""

from __future__ import annotations

import operator
import re
from collections.abc import Callable, Sequence
from functools import cache, lru_cache, partial
from math import prod
from typing import Any

from jumar import locks
from jumar.chips import Chip, CoreKind
from jumar.cpp import arguments
from jumar.cpp.compiled import DeviceCode
from jumar.cpp.grids import BlockShape, Grid
from jumar.cpp.importer.kernel import Imported, import_kernel
from jumar.cpp.llvm.annotations import SIMT, launch_bound
from jumar.errors import KernelError, bad_argument
from jumar.ir import Location
from jumar.isa.simt.lanes import MAX_THREADS
from jumar.library.collectives.context import with_contexts
from jumar.sim.program import Program
from jumar.sim.run import observers

MAX_GROUPS = 2
_MOST_SHAPES = 64
_LONGEST_NAME = 120
_INNERMOST = re.compile(r"<[^<>]*>")


def _shortened(name: str) -> str:
    """A template library's kernel can have a name of a thousand letters. This leaves out its innermost arguments."""
    while len(name) > _LONGEST_NAME and (shorter := _INNERMOST.sub("\0", name)) != name:
        name = shorter
    return name.replace("\0", "<...>")


class Kernel:
    """`kernel[blocks](*arguments)` launches it. A stream may follow the blocks, and changes nothing here."""

    def __init__(self, code_for: Callable[[CoreKind], DeviceCode], symbol: str, chip: Chip) -> None:
        code = code_for(CoreKind.AIV)
        self._code_for, self._symbol = code_for, symbol
        self._chip = chip.with_reserved_ub(code.ub_options, code.has_vendor_library)
        module = code.module
        subprogram = module.subprogram_of(symbol)
        self.name = module.debug.qualified_name(subprogram)
        self.location = Location(module.debug.file_of(subprogram), int(module.debug.node(subprogram)["line"]))
        self._imported: Imported | None = None
        self._programs: dict[int, Program] = {}

    def __repr__(self) -> str:
        return f"<kernel {self.name} of {self.location.file}>"

    @property
    def imported(self) -> Imported:
        if self._imported is None:
            self._imported = self._import()
        return self._imported

    def _import(self, shape: BlockShape | None = None) -> Imported:
        try:
            with locks.compiling:
                return import_kernel(self._code_for, self._symbol, _shortened(self.name), self.location, shape=shape)
        except KernelError as error:
            for observer in observers.active:
                observer.refused(error.finding)
            raise error.with_traceback(None) from None

    def __getitem__(self, launch: Any) -> Callable[..., None]:
        try:
            blocks = operator.index(launch[0] if isinstance(launch, tuple) else launch)
        except (TypeError, IndexError):
            raise bad_argument(TypeError(f"{self.name}[...] takes a number of blocks, not {launch!r}")) from None
        return partial(self._call, blocks)

    def __call__(self, *args: Any, **kwargs: Any) -> None:
        raise bad_argument(TypeError(f"a kernel is launched on some blocks, as in {self.name}[8](...)"))

    def _call(self, blocks: int | Grid, /, *args: Any, hccl_groups: Sequence[str] = (), **kwargs: Any) -> None:
        if isinstance(hccl_groups, str) or len(hccl_groups) > MAX_GROUPS:
            raise bad_argument(ValueError(f"hccl_groups is a list of at most {MAX_GROUPS} names, not {hccl_groups!r}"))
        self.launch(blocks, arguments.converted(self.name, self.imported.parameters, args, kwargs), hccl_groups)

    def launch(self, blocks: int | Grid, values: Sequence[Any], groups: Sequence[str] = ()) -> None:
        """With arguments as `Program.launch` takes them."""
        if isinstance(blocks, Grid):
            raise ValueError(f"{self.name} was not compiled with --enable-simt, so its launch takes no threads")
        if (program := self._programs.get(len(groups))) is None:
            kernel = with_contexts(self.imported.kernel, len(groups)) if groups else self.imported.kernel
            program = self._programs[len(groups)] = Program(kernel, self._chip)
        if groups:
            from jumar.hccl.launching import launch

            launch(program, blocks, values, groups)
        else:
            program.launch(blocks, values)


class ThreadKernel(Kernel):
    """A pure SIMT kernel: `kernel[blocks, threads, dynamic_bytes](*arguments)`. The last may be left out.

    It is compiled for each shape of block, since a warp's addresses are only known to be adjacent if that is.
    """

    def __init__(self, code_for: Callable[[CoreKind], DeviceCode], symbol: str, chip: Chip) -> None:
        super().__init__(code_for, symbol, chip)
        self._most_threads = min(launch_bound(code_for(CoreKind.AIV).kernels[symbol]), MAX_THREADS)
        self._program_for = lru_cache(_MOST_SHAPES)(lambda shape: Program(self._import(shape).kernel, self._chip))

    def _import(self, shape: BlockShape | None = None) -> Imported:
        return super()._import(shape or BlockShape())

    def __getitem__(self, launch: Any) -> Callable[..., None]:
        try:
            return partial(self._call, Grid.of(*launch))
        except TypeError:
            message = f"{self.name}[...] takes blocks and threads, each a number or up to three, not {launch!r}"
            raise bad_argument(TypeError(message)) from None

    def launch(self, blocks: int | Grid, values: Sequence[Any], groups: Sequence[str] = ()) -> None:
        if groups or not isinstance(blocks, Grid):
            raise ValueError(f"{self.name} is a pure SIMT kernel, whose launch takes blocks, threads and nothing else")
        if problem := blocks.problem(self._most_threads, self._chip.room_for_buffers("UB")):
            raise bad_argument(ValueError(f"kernel {self.name} was launched {problem}"))
        self._program_for(blocks.shape).launch(prod(blocks.counts), [*values, *blocks.counts[:2]])


def kernels_in(code_for: Callable[[CoreKind], DeviceCode], chip: Chip) -> dict[str, Kernel]:
    """By their symbols. `code_for` is asked once for each kind of core, and for the cube's only if that differs."""
    code_for = cache(code_for)
    code = code_for(CoreKind.AIV)
    return {
        symbol: (ThreadKernel if SIMT in words else Kernel)(code_for, symbol, chip)
        for symbol, words in code.kernels.items()
    }
