"""Every change that we make to TileLang. Other targets are left as they are."""

from __future__ import annotations

import importlib
from collections.abc import Callable
from dataclasses import replace
from functools import cache, wraps
from typing import Any

import torch

from jumar.tile import benchmarks, lowering
from jumar.tile.adapter import SimulatedAdapter


def _module(name: str) -> Any:
    # Some of TileLang's packages hide a submodule behind a function of the same name.
    return importlib.import_module(f"tilelang.{name}")


def _replace(owner: Any, name: str, replacement: Callable[..., Any]) -> None:
    """`replacement` gets the original as its first argument."""
    original = getattr(owner, name)
    setattr(owner, name, wraps(original)(lambda *args, **named: replacement(original, *args, **named)))


def _compile(original: Callable[..., Any], kernel: Any, function: Any, out_idx: Any) -> Any:
    if kernel.backend.name == "pto":
        raise NotImplementedError("TileLang's pto target is not simulated; compile with target='ascend'")
    if kernel.backend.name == "ascend":
        kernel.execution_backend_spec = replace(
            kernel.execution_backend_spec,
            enable_host_codegen=False,
            enable_device_compile=False,
            supports_callee_allocated_outputs=False,
        )
    return original(kernel, function, out_idx)


def _lower(original: Callable[..., Any], kernel: Any, function: Any, configs: dict[str, Any], metadata: Any) -> Any:
    if kernel.backend.name != "ascend":
        return original(kernel, function, configs, metadata)
    return lowering.lower(function, configs, kernel, lambda: original(kernel, function, configs, metadata))


def _adapt(original: Callable[..., Any], kernel: Any, function: Any, out_idx: Any, artifact: Any, *rest: Any) -> Any:
    if kernel.backend.name != "ascend":
        return original(kernel, function, out_idx, artifact, *rest)
    return SimulatedAdapter(function, out_idx, artifact, kernel.pass_configs)


class _NoKernelCache:
    """Stands in for TileLang's cache of Ascend kernels, whose entries are for a real card."""

    supports_disk_cache = False

    def cached(self, function: Any, out_idx: Any, *, backend_context: Any, **options: Any) -> Any:
        return _module("jit.kernel").JITKernel(function, out_idx, backend_context=backend_context, **options)


def _compile_in_threads(original: Callable[..., Any], **options: Any) -> Any:
    """Worker processes hand their kernels over through TileLang's cache, so threads do their job."""
    return _module("jit").par_compile(**options, executor="thread")


def _nothing(*args: Any) -> None:
    return None


def _announce_device() -> None:
    """TileLang looks for a device once, as it is imported, which may have been before `jumar.activate()`."""
    _module("ascend.debug")._IS_ASCEND_AVAILABLE = True
    device = _module("utils.device")
    if not device.IS_CUDA:
        device.IS_NPU, device.Event = True, torch.npu.Event
        _module("profiler.bench").device = "npu"


@cache
def install() -> None:
    _announce_device()
    kernel = _module("jit.kernel").JITKernel
    _replace(kernel, "_compile_and_create_adapter", _compile)
    _replace(kernel, "_compile_artifact", _lower)
    _replace(kernel, "_create_adapter_from_artifact", _adapt)
    _replace(_module("ascend.transform"), "MergeUBAllocations", lowering.watch_merge)

    caches = _module("cache")._ascend_dispatch_map
    caches.update(dict.fromkeys(caches, _NoKernelCache()))
    _replace(_module("jit"), "_par_compile_process", _compile_in_threads)
    tuner = _module("autotuner.tuner").AutoTuner
    tuner._save_result_to_disk = tuner._load_result_from_disk = _nothing

    bench = _module("profiler.bench")
    _replace(bench, "_do_bench_impl", benchmarks.estimate)
    _replace(bench, "bench_with_wall", benchmarks.wall_clock)
