"""What TileLang calls to run a compiled kernel."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import torch
from tilelang.jit.adapter.base import BaseKernelAdapter

from jumar import ir, locks, settings
from jumar.chips import Chip
from jumar.ir import Kernel
from jumar.sim.program import Program
from jumar.sim.run import buffers
from jumar.tile import host, tir
from jumar.tile.arguments import Signature
from jumar.tile.importer import refused_at
from jumar.tile.kernel import import_kernel
from jumar.tile.lowering import Lowered
from jumar.tile.storage import Origin
from jumar.tile.tir import Node


def _chip(compile_flags: str) -> Chip:
    chip = settings.chip(settings.TILE_CHIP)
    if not chip.is_950:
        raise ValueError(f"TileLang's Ascend target is {settings.TILE_CHIP}; it cannot run on {chip.name}")
    return chip.with_reserved_ub(compile_flags)


class SimulatedAdapter(BaseKernelAdapter):
    def __init__(self, function: Node, out_idx: Any, lowered: Lowered, configs: dict[str, Any]) -> None:
        self.prim_func = function
        self.kernel_global_source = lowered.kernel_source
        self._lowered = lowered
        name = str(function.attrs["global_symbol"])
        for sink in settings.choices.source_sinks:
            sink(name, lowered.kernel_source)
        chip = _chip(str(configs.get("tl.device_compile_flags")))
        location, fast_math = tir.definition_of(function), bool(configs.get("tl.enable_fast_math"))
        origin = Origin(name, location, lowered.extents(), fast_math)
        with locks.compiling:
            self._launchers = {
                str(symbol.name_hint): _Launcher(Program(import_kernel(kernel, origin, function), chip), kernel)
                for symbol, kernel in lowered.device_mod.functions.items()
            }
        with refused_at(name, location):
            super().__init__(None, lowered.params, out_idx)

    def _convert_torch_func(self) -> Callable[..., Any]:
        needed = {param.name for launcher in self._launchers.values() for param in launcher.kernel.params}
        signature = Signature(self.prim_func, self.result_idx, needed)
        (host_function,) = self._lowered.host_mod.functions.values()
        run = host.host_program(host_function, self.prim_func, self._launchers)
        bind = host.at_line(signature.bind, signature.kernel, tir.definition_of(self.prim_func))

        def call(*arguments: Any) -> Any:
            scope = bind(arguments)
            outputs = [scope[output.name] for output in signature.outputs]
            run(scope)
            return outputs[0] if len(outputs) == 1 else outputs

        return call

    def get_kernel_source(self, kernel_only: bool = True) -> str:
        return str(self._lowered.kernel_source)

    def get_host_source(self) -> str:
        return str(self._lowered.host_mod.script())


class _Launcher:
    """Takes a device function's arguments and then its launch's settings, as the host function passes them."""

    def __init__(self, program: Program, function: Node) -> None:
        self._program = program
        self.kernel: Kernel = program.kernel
        tags = [str(tag) for tag in function.attrs["tirx.kernel_launch_params"]]
        self._blocks_at = len(function.params) + tags.index("blockIdx.x") if "blockIdx.x" in tags else None
        self._pointers = [(i, p.name) for i, p in enumerate(self.kernel.params) if isinstance(p.type, ir.Pointer)]

    def __call__(self, values: list[Any]) -> None:
        blocks = 1 if self._blocks_at is None else values[self._blocks_at]
        if blocks < 1:
            raise RuntimeError(
                f"{self.kernel.name}: the grid of T.Kernel is {blocks} blocks, but must be positive; "
                "skip the call when there is nothing to do"
            )
        for index, name in self._pointers:
            if isinstance(values[index], torch.Tensor):
                values[index] = buffers.span_of(name, values[index], _bytes_spanned(values[index]))
        self._program.launch(blocks, values[: len(self.kernel.params)])


def _bytes_spanned(tensor: torch.Tensor) -> int:
    elements = tensor.numel()
    if elements and not tensor.is_contiguous():
        elements = 1 + sum((size - 1) * stride for size, stride in zip(tensor.shape, tensor.stride(), strict=True))
    return int(elements * tensor.element_size())
