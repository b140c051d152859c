"""One Ascend C kernel, which is imported when it is first launched."""

from __future__ import annotations

import operator
import re
from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any

from jumar import locks
from jumar.chips import Chip, CoreKind
from jumar.cpp import arguments
from jumar.cpp.compiled import DeviceCode
from jumar.cpp.importer.kernel import Imported, import_kernel
from jumar.errors import KernelError, bad_argument
from jumar.ir import Location
from jumar.library.collectives.context import with_contexts
from jumar.sim.program import Program
from jumar.sim.run import observers

MAX_GROUPS = 2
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
        self._code_for, self._symbol, self._chip = code_for, symbol, chip
        module = code_for(CoreKind.AIV).module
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
            try:
                with locks.compiling:
                    self._imported = import_kernel(self._code_for, self._symbol, _shortened(self.name), self.location)
            except KernelError as error:
                for observer in observers.active:
                    observer.refused(error.finding)
                raise error.with_traceback(None) from None
        return self._imported

    def __getitem__(self, launch: Any) -> Callable[..., None]:
        try:
            blocks = operator.index(launch[0] if isinstance(launch, tuple) else launch)
        except (TypeError, IndexError):
            raise bad_argument(TypeError(f"{self.name}[...] takes a number of blocks, not {launch!r}")) from None
        return partial(self._call, blocks)

    def __call__(self, *args: Any, **kwargs: Any) -> None:
        raise bad_argument(TypeError(f"a kernel is launched on some blocks, as in {self.name}[8](...)"))

    def _call(self, blocks: int, /, *args: Any, hccl_groups: Sequence[str] = (), **kwargs: Any) -> None:
        if isinstance(hccl_groups, str) or len(hccl_groups) > MAX_GROUPS:
            raise bad_argument(ValueError(f"hccl_groups is a list of at most {MAX_GROUPS} names, not {hccl_groups!r}"))
        self.launch(blocks, arguments.converted(self.name, self.imported.parameters, args, kwargs), hccl_groups)

    def launch(self, blocks: int, values: Sequence[Any], groups: Sequence[str] = ()) -> None:
        """With arguments as `Program.launch` takes them."""
        if (program := self._programs.get(len(groups))) is None:
            kernel = with_contexts(self.imported.kernel, len(groups)) if groups else self.imported.kernel
            program = self._programs[len(groups)] = Program(kernel, self._chip)
        if groups:
            from jumar.hccl.launching import launch

            launch(program, blocks, values, groups)
        else:
            program.launch(blocks, values)


def kernels_in(code_for: Callable[[CoreKind], DeviceCode], chip: Chip) -> dict[str, Kernel]:
    """By their symbols. `code_for` is asked once for each kind of core, and for the cube's only if that differs."""
    code_for = cache(code_for)
    code = code_for(CoreKind.AIV)
    return {symbol: Kernel(code_for, symbol, chip) for symbol in code.kernels}
