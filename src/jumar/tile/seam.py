"""Every change that we make to TileLang. Other targets compile and run as before."""

from __future__ import annotations

import importlib
from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial, wraps
from typing import Any

import torch

from jumar.tile import benchmarks, loaded_source, lowering, tir
from jumar.tile.adapter import SimulatedAdapter
from jumar.tile.lines import restore_lines, restore_unrolled_lines

_PASSES_THAT_DROP_LINES = {
    "transform": ("LegalizeNegativeIndex",),
    "ascend.transform": (
        "RewriteDualCopy",
        "InsertNd2Nz",
        "AscendInsertOOBPadding",
        "InsertSync",
        "LowerScheduledTIR",
        "AscendSimdVFLowerParallel",
        "AscendLowerTileOp",
        "MarkScalarDcacheBypass",
    ),
}
_READERS_OF_SOURCE = ("language.eager.utils", "language.meta", "jit", "autotuner.tuner")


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
    configs, _ = rest
    return SimulatedAdapter(function, out_idx, artifact, configs)


def _uncached(kernel_cache: Any, function: Any, out_idx: Any, *, backend_context: Any, **options: Any) -> Any:
    """TileLang's cache of Ascend kernels is for a real card: we neither read it nor add to it."""
    if backend_context.execution_backend.name == "cython" and _module("contrib.cc").get_cplus_compiler() is None:
        # That back end insists on a C++ compiler, which the simulator has no use for.
        create = _module("backend.module").create_backend_context
        backend_context = create(backend_context.target, backend_context.target_host, "tvm_ffi")
    return _module("jit.kernel").JITKernel(function, out_idx, backend_context=backend_context, **options)


def _is_ascend(target: Any) -> bool:
    return bool(_module("cache")._resolve_cache_dispatch(target, None, None, False)[1].module.name == "ascend")


def _compile_in_threads(original: Callable[..., Any], **options: Any) -> Any:
    """Worker processes hand their kernels over through TileLang's cache, so threads do their job."""
    if not _is_ascend(options["target"]):
        return original(**options)
    return _module("jit").par_compile(**options, executor="thread")


def _forget_tuning(original: Callable[..., Any], tuner: Any, *args: Any) -> Any:
    """What estimates chose must not be taken for what a card would."""
    return None if _is_ascend(tuner.compile_args.target) else original(tuner, *args)


def _at_callers_line(original: Callable[..., Any], builder: Any, file: str, line: int, name: str) -> None:
    """What one of TileLang's own macros makes, such as a reduction, belongs to the user's line that calls it."""
    callers = [*builder.macro_fileline_stack, (file, line, name)]
    file, line, _ = next((caller for caller in reversed(callers) if tir.is_users_file(caller[0])), callers[-1])
    original(builder, file, line, name)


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
    for name in _READERS_OF_SOURCE:
        _module(name).inspect = loaded_source
    kernel = _module("jit.kernel").JITKernel
    _replace(kernel, "_compile_and_create_adapter", _compile)
    _replace(kernel, "_compile_artifact", _lower)
    _replace(kernel, "_create_adapter_from_artifact", _adapt)
    _replace(_module("ascend.transform"), "MergeUBAllocations", partial(lowering.watch_pass, lowering.note_merge))
    _replace(_module("language.eager.builder").Builder, "set_fileline", _at_callers_line)
    for package, passes in _PASSES_THAT_DROP_LINES.items():
        for name in passes:
            _replace(_module(package), name, partial(lowering.watch_pass, restore_lines))
    for package, name in (("transform", "UnrollLoop"), ("ascend.transform", "UnrollLoopSkipVF")):
        _replace(_module(package), name, partial(lowering.watch_pass, restore_unrolled_lines))

    for kernel_cache in _module("cache")._ascend_dispatch_map.values():
        type(kernel_cache).cached = _uncached
    _replace(_module("jit"), "_par_compile_process", _compile_in_threads)
    tuner = _module("autotuner.tuner").AutoTuner
    _replace(tuner, "_save_result_to_disk", _forget_tuning)
    _replace(tuner, "_load_result_from_disk", _forget_tuning)

    bench = _module("profiler.bench")
    _replace(bench, "_do_bench_impl", benchmarks.estimate)
    _replace(bench, "bench_with_wall", benchmarks.wall_clock)
