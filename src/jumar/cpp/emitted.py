"""Runs a traced kernel by way of the Ascend C that is emitted for it, as a card would."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from jumar import ir, sources
from jumar.ascendc.emitter import emit_located
from jumar.ascendc.names import entry_name
from jumar.chips import Chip, CoreKind
from jumar.cpp import vendor
from jumar.cpp.clang import Unit
from jumar.cpp.compiled import DeviceCode, device_code
from jumar.cpp.importer.kernel import import_kernel
from jumar.cpp.rewriting import rewritten
from jumar.errors import CompileError, KernelError
from jumar.ir import Location, nodes
from jumar.isa.scalar.language import INLINE
from jumar.library.collectives.context import RECEIVE_CONTEXT, SET_CONTEXT
from jumar.sim.program import check_legality
from jumar.sim.run.buffers import buffer_of
from jumar.sim.sites import finding_at

_FILE = "/<emitted>.cpp"
"""The source is never written to a file. This is its name in clang's errors and debug information."""


class _Source:
    """A kernel's Ascend C, and the Python line that each of its lines came from."""

    def __init__(self, kernel: ir.Kernel) -> None:
        self.kernel = kernel
        self.text, self._locations = emit_located(kernel)

    def traced(self, location: Location) -> Location:
        """A line of a header that the user's inline code includes stays as it is."""
        caller = location.caller and self.traced(location.caller)
        if location.file != _FILE:
            return replace(location, caller=caller)
        return self._locations.get(location.line) or caller or self.kernel.location

    def reworded(self, error: CompileError) -> CompileError:
        def place(found: re.Match[str]) -> str:
            location = self.traced(Location(_FILE, int(found[1])))
            return f"{location.file}:{location.line}"

        return CompileError(re.sub(rf"{re.escape(_FILE)}:(\d+)(?::\d+)?", place, str(error)))

    def imported(self, chip: Chip, flags: tuple[str, ...]) -> ir.Kernel:
        kernel, text = self.kernel, rewritten(self.text.encode())
        unit = Unit(os.devnull, chip.arch, flags, appended=f'#line 1 "{_FILE}"\n{text.decode()}')
        sources.keep(_FILE, text)

        @cache
        def code_for(core: CoreKind) -> DeviceCode:
            code = device_code(unit, core)
            return replace(code, files={**code.files, _FILE: ""})

        try:
            symbol = f"@{entry_name(kernel.name)}"
            return import_kernel(code_for, symbol, kernel.name, kernel.location, kernel.kernel_type).kernel
        except CompileError as error:
            raise self.reworded(error) from None
        except KernelError as error:
            where = None
            for caller in reversed(error.related):
                where = Location(caller.file, caller.line, where)
            where = Location(error.file, error.line, where)
            finding = finding_at(self.traced(where), kernel.name, error.kind, "error", error.message, error.hint)
            raise KernelError(finding) from None


def through_source(kernel: ir.Kernel, chip: Chip, compiler_options: Sequence[str]) -> ir.Kernel:
    """The kernel that its source compiles to. Findings still speak Python, at the lines that were traced.

    Of the options for the vendor's compiler, those that define macros and name folders apply.
    """
    check_legality(kernel, chip)
    macros = (each for each in compiler_options if each.startswith(("-D", "-U")) and each[2:])
    folders = (f"-I{os.path.abspath(each[2:])}" for each in compiler_options if each.startswith("-I") and each[2:])
    source = _Source(kernel)
    result, traced = source.imported(chip, (*macros, *folders)), cache(source.traced)
    calls = (node for node in ir.walk(kernel.body) if isinstance(node, nodes.Call))
    written_in_cpp = {call.location for call in calls if call.api is INLINE}
    for node in ir.walk(result.body):
        is_emitted, node.location = node.location.file == _FILE, traced(node.location)
        if isinstance(node, nodes.Call) and is_emitted and node.location not in written_in_cpp:
            node.title = ""
            if node.api is SET_CONTEXT and node.location == kernel.location:
                node.api = RECEIVE_CONTEXT
    return replace(result, auto_sync=kernel.auto_sync, options=kernel.options, marked=None)


def chip_for(chip: Chip) -> Chip:
    """As that kernel sees it. The toolkit's library also reaches the reserved top of the 950's UB."""
    return chip.with_reserved_ub((), for_library=vendor.chosen() is not None)


def arguments_for(kernel: ir.Kernel, values: Sequence[Any]) -> list[Any]:
    """From those of the traced kernel. The source takes a struct by its address, and the sync hardware's address."""
    params = kernel.params[len(kernel.params) - len(values) :]
    given = [
        buffer_of(param.label, np.frombuffer(bytearray(value), np.uint8)) if isinstance(param, ir.Var) else value
        for param, value in zip(params, values, strict=True)
    ]
    return [*given, 0] if kernel.kernel_type.has_sync_hardware else given
