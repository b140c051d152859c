"""A traced kernel, its options, and its Ascend C."""

from __future__ import annotations

import os
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from jumar import ir, output, settings
from jumar.chips import KernelType


@dataclass(frozen=True)
class CompileOptions:
    """`docs/language.md` says what each does. Those for the vendor's compiler only matter on a card."""

    debug: bool = False
    strip_loc: bool = False
    verify_sync: bool = False
    print_ir_before_all: bool = False
    run_passes: bool = True
    kernel_type: KernelType | None = None
    opt_level: int | None = 3
    auto_sync: bool | None = True
    auto_sync_log: str | None = ""
    bisheng_options: tuple[str, ...] | None = None
    always_compile: bool = False
    matmul_cube_only: bool = False
    insert_sync: bool | None = None
    hccl_groups: tuple[str, ...] = ()
    vf_vec_len: int | None = None

    def __post_init__(self) -> None:
        if self.kernel_type is not None and not isinstance(self.kernel_type, KernelType):
            raise TypeError(f"kernel_type must be an asc.runtime.config.KernelType, not {self.kernel_type!r}")
        if self.opt_level not in (None, 0, 1, 2, 3):
            raise ValueError(f"opt_level is from 0 to 3, not {self.opt_level!r}")
        for name in ("bisheng_options", "hccl_groups"):
            texts = getattr(self, name) or ()
            if not isinstance(texts, list | tuple) or not all(isinstance(text, str) for text in texts):
                raise TypeError(f"{name} must be a tuple of strings, not {texts!r}")
            object.__setattr__(self, name, tuple(texts))
        if len(self.hccl_groups) > 2:
            raise ValueError(f"a kernel has at most 2 hccl_groups, not {len(self.hccl_groups)}")


@dataclass(eq=False)
class CompiledKernel:
    """One specialisation of a jit function."""

    kernel: ir.Kernel
    options: CompileOptions
    programs: dict[object, Any] = field(default_factory=dict)
    """What runs it, by the simulated chip and the way to it, or by the card."""
    _sinks: list[Callable[[str, str], None]] = field(default_factory=list)

    @cached_property
    def source(self) -> str:
        """The Ascend C."""
        from jumar.ascendc.emitter import emit

        return emit(self.kernel)

    def publish(self) -> None:
        """Hand the source, once, to each of those who asked for every kernel's."""
        for sink in settings.choices.source_sinks:
            if sink not in self._sinks:
                self._sinks.append(sink)
                sink(self.kernel.name, self.source)

    def dump(self) -> None:
        if os.environ.get("PYASC_DUMP_PATH"):
            self.dump_file("ascendc.cpp", self.source.encode())

    def dump_file(self, name: str, content: bytes) -> None:
        if folder := os.environ.get("PYASC_DUMP_PATH"):
            try:
                Path(folder).mkdir(parents=True, exist_ok=True)
                output.save(Path(folder, name), content)
            except OSError as error:
                warnings.warn(f"cannot write to PYASC_DUMP_PATH: {error}", RuntimeWarning, stacklevel=5)
