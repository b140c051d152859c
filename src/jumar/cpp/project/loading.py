"""`jumar.load_op`: builds a project's host half, and picks the operator and the chip."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from jumar import settings
from jumar.chips import Chip, chip_named
from jumar.cpp.host.targets import DEFAULT_CHIPS, npu_arch_of
from jumar.cpp.module import StrPath, flags_for
from jumar.cpp.project import building
from jumar.cpp.project.definition import configs_of, definition_of
from jumar.cpp.project.folder import Folder, arch_of, squashed
from jumar.cpp.project.host import Host
from jumar.cpp.project.operator import Operator
from jumar.cpp.project.variants import Variants
from jumar.errors import bad_argument


def load_op(
    folder: StrPath,
    name: str | None = None,
    include_dirs: Iterable[StrPath] = (),
    defines: Mapping[str, Any] | None = None,
    chip: str | None = None,
) -> Operator:
    """Compile the operator project in a folder that holds `op_host/` and `op_kernel/`, and give it as a function.

    `name` picks among several operators. A compile error raises `jumar.CompileError`, with clang's message.
    """
    project, flags = Folder(Path(os.path.abspath(folder))), flags_for(include_dirs, defines or {})
    target = settings.chip(settings.ASC_CHIP) if chip is None else chip_named(chip)
    return _load(project, name, flags, target, may_switch=chip is None)


def _load(project: Folder, name: str | None, flags: tuple[str, ...], chip: Chip, may_switch: bool) -> Operator:
    code = building.build(project, chip.arch, flags)
    host = Host(project.root.name, code.executable, chip)
    described = host.operators[number := _number_of(name, [each[0] for each in host.operators], project)]
    configs = configs_of(described)
    archs = {config: arch for config in configs if (arch := arch_of(config))}
    # A2 and A3 run the same kernels.
    fitting = [config for config, arch in archs.items() if arch.version == chip.arch.version]
    if configs and not fitting:
        # This gives the same chip again if the user has named one.
        other = settings.peek_chip(DEFAULT_CHIPS[npu_arch_of(next(iter(archs.values())))]) if archs else chip
        if not may_switch or other == chip:
            message = f"{described[0]} has no AddConfig for the {chip.name}; it has {', '.join(configs)}"
            raise bad_argument(ValueError(message))
        return _load(project, name, flags, other, may_switch=False)
    definition = definition_of(described, number, max(fitting, key=lambda each: archs[each] is chip.arch, default=""))
    return Operator(definition, host, Variants(project, definition, host, code.records, chip, flags), chip)


def _number_of(name: str | None, names: list[str], project: Folder) -> int:
    fitting = [number for number, each in enumerate(names) if name is None or squashed(each) == squashed(str(name))]
    if len(fitting) != 1:
        problem = "several operators, so pick one with name=" if fitting else f"no operator named {name!r}"
        known = ", ".join(sorted(names)) or "none"
        raise bad_argument(ValueError(f"{str(project.root)!r} has {problem}; its operators are {known}"))
    return fitting[0]
