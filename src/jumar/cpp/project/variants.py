"""Compiles an operator's kernel for one set of dtypes and one tiling key, with what the vendor's build generates."""

from __future__ import annotations

import re
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

from jumar import ir, locks
from jumar.chips import Chip, CoreKind, KernelType
from jumar.cpp.clang import Unit
from jumar.cpp.compiled import DeviceCode, device_code
from jumar.cpp.host.api.graph import ELEMENTS, DataType, Format
from jumar.cpp.host.api.tilers import tiling_structs
from jumar.cpp.importer.kernel import import_kernel
from jumar.cpp.kernel import Kernel
from jumar.cpp.llvm.annotations import INSTANCE
from jumar.cpp.parameters import Struct, parameters_of, type_of
from jumar.cpp.project import layouts
from jumar.cpp.project.definition import Definition, Form
from jumar.cpp.project.folder import Folder, code_of
from jumar.cpp.project.host import Host
from jumar.cpp.project.keys import Instance, KeyLayout, NoInstance
from jumar.cpp.project.memory import system_workspace_bytes
from jumar.errors import CompileError, Finding, KernelError, KernelWarning
from jumar.ir import Location
from jumar.isa.scalar.system import SET_SYS_WORKSPACE
from jumar.sim.run import observers
from jumar.sim.sites import finding_at

_PER_KEY = re.compile(r'\bREGISTER_TILING_FOR_TILINGKEY\s*\(\s*((?:"[^"]*"[\s\\]*)+),\s*([^;]*?)\)\s*;')
_MENTION = re.compile(r"@_ZN5jumar\d+mentions_(key|default_type|type)I((?:L[a-z]\d+E)+)")
_READER = re.compile(r'^(!\d+) = distinct !DISubprogram\(name: "(read_tiling|mentions_struct)<', re.MULTILINE)


class Variant(Kernel):
    """Its last two parameters are the workspace and the tiling data."""

    def __init__(
        self, code_for: Callable[[CoreKind], DeviceCode], symbol: str, chip: Chip, records: layouts.Records
    ) -> None:
        super().__init__(code_for, symbol, chip)
        self._records, self._mismatch = records, cache(self._find_mismatch)
        self.structs: list[tuple[Struct, Location]] = []
        """The tiling structs that it reads, and where."""
        self.tiling_bytes = 0

    def prepare(self, kernel_type: KernelType | None, auto_sync: bool) -> None:
        with locks.compiling:
            imported = import_kernel(self._code_for, self._symbol, self.name, self.location, kernel_type)
            kernel = _with_entry_code(imported.kernel, system_workspace_bytes(self._chip), auto_sync)
        self._imported = replace(imported, kernel=kernel)
        codes = [self._code_for(CoreKind.AIV)]
        if codes[0].depends_on_core and kernel.kernel_type.cube_cores:
            codes.append(self._code_for(CoreKind.AIC))
        self.structs = [each for code in codes for each in _structs_read(code, self.location)]
        self.tiling_bytes = max((struct.size for struct, _ in self.structs), default=0)

    def check_tiling(self, name: str, nbytes: int) -> None:
        """The card would run the kernel all the same, so only `check` takes a mismatch as an error."""
        if (finding := self._mismatch(name, nbytes)) is None:
            return
        checkers = [each for each in observers.active if each.is_checking]
        for checker in checkers:
            checker.note(finding)
        if not checkers:
            text = f"{finding.kind} in kernel {finding.kernel}: {finding.message} ({finding.hint})"
            warnings.warn_explicit(text, KernelWarning, finding.file, finding.line)

    def _find_mismatch(self, signature: str, nbytes: int) -> Finding | None:
        """A kernel may read the data as several structs, and use only one."""
        finding = None
        for struct, location in self.structs:
            namesakes = [name for name in self._records if layouts.short(name) == layouts.short(struct.name)]
            name = layouts.name_in(signature) or (namesakes[0] if len(namesakes) == 1 else "")
            host = layouts.host_type(self._records, name)
            if (problem := layouts.difference(struct, host if isinstance(host, Struct) else None, nbytes)) is None:
                return None
            message = f"the host and the kernel lay out the tiling data differently: {problem}"
            hint = f"the kernel reads a {struct.name}" + (f", and the host wrote a {name}" if name else "")
            hint += "; define the struct once, in a header that both include" if nbytes else "; call SetDataSize"
            finding = finding_at(location, self.name, "invalid-argument", "error", message, hint)
        return finding


def _with_entry_code(kernel: ir.Kernel, reserved: int, auto_sync: bool) -> ir.Kernel:
    """The vendor's keeps the first bytes of the workspace for the system, and passes on the rest."""
    *others, workspace, tiling = kernel.params
    assert isinstance(workspace, ir.Value)
    whole = ir.Value(ir.Pointer(ir.u8), "whole_workspace")
    with ir.into([]) as prologue, ir.at(kernel.location):
        SET_SYS_WORKSPACE(whole)
        ir.define(workspace, (whole + reserved).view(workspace.type))

    def marked() -> ir.Kernel | None:
        again = kernel.marked and kernel.marked()
        return again and _with_entry_code(again, reserved, auto_sync)

    params, body = (*others, whole, tiling), prologue + kernel.body
    return replace(kernel, params=params, body=body, auto_sync=auto_sync, marked=marked)


def _structs_read(code: DeviceCode, kernel: Location) -> Iterator[tuple[Struct, Location]]:
    """A kernel that never copies its tiling data may cast the pointer, to the struct that it has registered."""
    debug, found = code.module.debug, _READER.findall(code.text)
    for function in [name for name, kind in found if kind == "read_tiling"] or [name for name, _ in found]:
        struct = type_of(debug, debug.node(debug.items(debug.node(function)["templateParams"])[0]).get("type", ""))
        caller = re.search(rf"scope: {function}, inlinedAt: (!\d+)", code.text)
        if isinstance(struct, Struct):
            yield struct, Location(*next(debug.frames(caller[1]))[:2]) if caller else kernel


def _mentions(code: DeviceCode, what: str) -> list[list[int]]:
    """The arguments of each instance of one of the empty kernels in `jumar/operator_kernel.h`."""
    found = (each for each in map(_MENTION.match, code.kernels) if each and each[1] == what)
    return [[int(number) for number in re.findall(r"\d+", each[2])] for each in found]


class Variants:
    def __init__(
        self,
        folder: Folder,
        definition: Definition,
        host: Host,
        records: layouts.Records,
        chip: Chip,
        flags: Sequence[str],
    ) -> None:
        self._definition, self._records, self._chip = definition, records, chip
        self._entry = folder.entry(definition.name, definition.kernel_file, definition.kernel_name)
        self._options, self._source = folder.options(definition.name, chip), folder.kernel_code()
        folders = (folder.kernel, *folder.shared_folders())
        self._flags = (*self._options.defines, *flags, *(f"-I{each}" for each in folders))
        self._tilings = {user: layouts.name_in(signature) for user, signature in reversed(host.tilings)}
        self._key_layouts = [KeyLayout(*each) for each in host.key_layouts]

    def unit(self, forms: Sequence[Form], key: int, instance: Instance | None) -> Unit:
        macros = {"TILING_KEY_VAR": f"{key}UL"} | self._tiling_macros(key, instance)
        for operand, (dtype, layout) in zip(self._definition.operands, forms, strict=True):
            name = operand.name.upper() + "_REF" * (operand.source is not None)
            if dtype in ELEMENTS and name.isidentifier():
                macros[f"DTYPE_{name}"] = ELEMENTS[dtype].cpp.replace("AscendC::", "")
                macros[f"ORIG_DTYPE_{name}"] = f"DT_{DataType(dtype).name}"
                macros[f"FORMAT_{name}"] = f"FORMAT_{Format(layout).name}"
        flags = (
            *(f"-D{name}={text}" for name, text in macros.items()),
            *self._flags,
            "-include",
            "jumar/operator_kernel.h",
        )
        arguments = f"<{', '.join(instance.arguments)}>" if instance else ""
        # An instance is asked for at the template's own line, which is where its errors are then shown.
        appended = f'#line 1 "the tiling key {key}"\nauto* {INSTANCE} = &{self._entry.name}{arguments};'
        return Unit(str(self._entry.file), self._chip.arch, flags, appended=appended, toolkit=None)

    def compile(self, forms: Sequence[Form], key: int) -> Variant:
        instance = self._instance(key) if self._entry.is_template else None
        code_for = cache(partial(device_code, self.unit(forms, key, instance)))
        code = code_for(CoreKind.AIV)
        symbol = next(symbol for symbol, notes in code.kernels.items() if INSTANCE in notes)
        variant = Variant(code_for, symbol, self._chip, self._records)
        if instance is None:
            self._require_branch(code_for, key, variant.location)
        declared = [kind for mentioned, kind in _mentions(code, "type") if mentioned == key]
        declared += [instance.kernel_type.value] if instance and instance.kernel_type else []
        declared += [kind for (kind,) in _mentions(code, "default_type")]
        self._require_parameters(code, symbol, variant)
        variant.prepare(KernelType(declared[0]) if declared else None, self._options.auto_sync)
        return variant

    def _require_parameters(self, code: DeviceCode, symbol: str, variant: Variant) -> None:
        wanted = [*(each.name for each in self._definition.operands), "workspace", "tiling"]
        parameters = parameters_of(code.module.function(symbol), code.module.debug)
        if len(parameters) != len(wanted) or not all(isinstance(each.type, ir.Pointer) for each in parameters):
            raise CompileError(
                f"{variant.location.file}:{variant.location.line}: {variant.name} takes "
                f"({', '.join(each.name for each in parameters)}), but {self._definition.name} passes it "
                f"{len(wanted)} pointers: ({', '.join(wanted)})"
            )

    def _require_branch(self, code_for: Callable[[CoreKind], DeviceCode], key: int, location: Location) -> None:
        keys = {each for (each,) in _mentions(code_for(CoreKind.AIV), "key")}
        if key not in keys and code_for(CoreKind.AIV).depends_on_core:
            keys |= {each for (each,) in _mentions(code_for(CoreKind.AIC), "key")}
        if key in keys or (not keys and (key == 0 or "TILING_KEY_VAR" in self._source)):
            return
        has = (
            f"TILING_KEY_IS asks for {', '.join(map(str, sorted(keys)))}"
            if keys
            else "a kernel with no TILING_KEY_IS has only the key 0"
        )
        raise self._no_branch(key, has, location)

    def _instance(self, key: int) -> Instance:
        def distance(each: KeyLayout) -> tuple[bool, bool]:
            return each.name != self._definition.name, not Path(each.file).resolve().is_relative_to(
                self._entry.file.parent
            )

        if not self._key_layouts:
            raise CompileError(f"{self._entry.name} is a template, but no host file includes an ASCENDC_TPL_ARGS_DECL")
        try:
            return min(self._key_layouts, key=distance).instance(key)
        except NoInstance as error:
            raise self._no_branch(key, str(error), Location(str(self._entry.file), self._entry.line)) from None

    def _no_branch(self, key: int, reason: str, location: Location) -> KernelError:
        message = f"the tiling function chose the key {key}, which no branch of the kernel takes: {reason}"
        hint = "compare SetTilingKey with the kernel's keys, for these dtypes"
        return KernelError(finding_at(location, self._entry.name, "invalid-argument", "error", message, hint))

    def _tiling_macros(self, key: int, instance: Instance | None) -> dict[str, str]:
        """The structs that the host defines by macros, and the one that GET_TILING_DATA reads."""
        name = self._definition.name
        is_own = re.compile(rf"{re.escape(name)}(_\d+)?|\w+Op").fullmatch
        users = sorted(filter(is_own, self._tilings), key=lambda user: not user.startswith(name))
        registered = [self._tilings[user] for user in users if layouts.is_generated(self._records, self._tilings[user])]
        registers = bool(re.search(r"\bREGISTER_(TILING_DEFAULT|NONE_TILING)\b", self._source))
        existing = [
            *tiling_structs(),
            *re.findall(r"\b(?:struct|class)\s+(?:\w+\(\d+\)\s+)?(\w+)\s*[:{]", self._source * registers),
        ]
        structs = (layouts.host_type(self._records, each) for each in dict.fromkeys(registered))
        definitions = layouts.kernel_definitions((each for each in structs if isinstance(each, Struct)), existing)
        # A struct that the kernel registers hides this one.
        if usual := self._tilings.get(f"{name}_{key}") or self._tilings.get(name):
            if layouts.short(usual) not in existing:
                definitions += f" using jumar_default_tiling = {layouts.short(usual)};"
        chosen = "jumar_default_tiling"
        for condition, struct in reversed(_PER_KEY.findall(code_of(self._entry.file))):
            condition = " ".join(re.findall(r'"([^"]*)"', condition))
            chosen = f"typename ::jumar::Choose<bool({condition}), {' '.join(struct.split())}, {chosen}>::type"
        return {
            "JUMAR_TILING_STRUCTS": definitions,
            "JUMAR_TILING_STRUCT": (instance and instance.tiling_struct) or chosen,
        }
