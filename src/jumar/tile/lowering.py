"""Has TileLang lower a kernel, unless our cache has the result, and notes where it puts each buffer."""

from __future__ import annotations

import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import tilelang
from tilelang import tvm
from tilelang.engine.lower import extrac_params
from tilelang.engine.param import CompiledArtifact

from jumar.chips import BLOCK_BYTES
from jumar.ir import Extent
from jumar.sim.compile import libraries
from jumar.sim.compile.llvm import jit
from jumar.tile import cache, progress, tir
from jumar.tile.storage import Extents
from jumar.tile.tir import Node


class _Current(threading.local):
    pointers: list[tuple[Node, Extent]] | None = None
    """None unless this thread is lowering a kernel for us."""


_current = _Current()


@dataclass
class Lowered(CompiledArtifact):
    pointers: list[tuple[Node, Extent]] = field(default_factory=list)
    """The type annotation of each pointer into a local memory, which survives the merge, and the buffer it is in."""

    def extents(self) -> Extents:
        by_name: dict[int | str, Extent] = {}
        for _, extent in self.pointers:
            # Two buffers with one name bound neither.
            by_name[extent.name] = extent if by_name.get(extent.name, extent) == extent else Extent(extent.name)
        return by_name | {tir.key(annotation): extent for annotation, extent in self.pointers}


def watch_pass(watch: Callable[[Node, Node], None], make_pass: Callable[..., Any], *args: Any, **options: Any) -> Any:
    """One of TileLang's passes, which shows `watch` each body before and after, if it runs for us."""
    run = make_pass(*args, **options)

    def watched(before: Any) -> Any:
        after = run(before)
        for name, function in before.functions.items():
            watch(function.body, after[name].body)
        return after

    return run if _current.pointers is None else watched


def note_merge(before: Node, after: Node) -> None:
    """Once the buffers are merged into one allocation, a pointer no longer names its own."""
    if _current.pointers is not None:
        _current.pointers += _pointers(before, after)


def _pointers(before: Node, after: Node) -> list[tuple[Node, Extent]]:
    nodes = tir.find(before, "AllocBuffer", "Call")
    buffers = {tir.key(node.buffer.data): node.buffer for node in nodes if tir.kind(node) == "AllocBuffer"}
    # The copies of an unrolled loop share their annotation, so calls are paired in order.
    moved: dict[int, list[Node]] = {}
    for call in tir.calls_in(after, tir.ACCESS_PTR):
        moved.setdefault(tir.key(call.args[0]), []).append(call)
    extents: dict[int, Extent] = {}
    pointers: dict[int, tuple[Node, Extent | None]] = {}
    for call in (node for node in nodes if tir.is_call(node, tir.ACCESS_PTR)):
        annotation, data, offset = call.args[:3]
        twin = moved[tir.key(annotation)].pop(0) if moved.get(tir.key(annotation)) else None
        if tir.key(data) not in buffers or twin is None:
            continue
        if tir.key(data) not in extents:
            shift = tvm.arith.Analyzer().simplify(twin.args[2] - offset)
            extents[tir.key(data)] = _extent(buffers[tir.key(data)], shift, tir.bytes_of(annotation))
        extent = extents[tir.key(data)]
        is_shared = pointers.get(tir.key(annotation), (None, extent))[1] != extent
        pointers[tir.key(annotation)] = annotation, None if is_shared else extent
    return [(annotation, extent) for annotation, extent in pointers.values() if extent]


def _extent(buffer: Node, shift: Node, unit: int) -> Extent:
    if tir.kind(shift) != "IntImm" or tir.kind(buffer.shape[0]) != "IntImm":
        return Extent(str(buffer.name))
    # Buffers start on whole blocks, and copies fill whole blocks.
    nbytes = -(-int(buffer.shape[0]) * tir.bytes_of(buffer) // BLOCK_BYTES) * BLOCK_BYTES
    return Extent(str(buffer.name), int(shift) * unit, nbytes)


def lower(function: Node, configs: dict[str, Any], kernel: Any, run_passes: Callable[[], Any]) -> Lowered:
    serialise = partial(_serialise, run_passes)
    with progress.shown(str(function.attrs["global_symbol"])):
        entry = cache.cached(function, configs, kernel.target, serialise) if _may_cache(configs) else serialise()
    host, device, annotations = tvm.ir.load_json(entry["modules"])
    return Lowered(
        host,
        device,
        extrac_params(function),
        entry["source"],
        target=kernel.target,
        target_host=kernel.target_host,
        pointers=[
            (annotation, Extent(*extent)) for annotation, extent in zip(annotations, entry["extents"], strict=True)
        ],
    )


def _serialise(run_passes: Callable[[], Any]) -> cache.Entry:
    pointers: list[tuple[Node, Extent]] = []
    _current.pointers = pointers
    try:
        with ThreadPoolExecutor(1) as meanwhile:
            meanwhile.submit(_build_runtime)
            artifact = run_passes()
    finally:
        _current.pointers = None
    modules = tvm.runtime.convert([artifact.host_mod, artifact.device_mod, [annotation for annotation, _ in pointers]])
    extents = [(extent.name, extent.start, extent.nbytes) for _, extent in pointers]
    return {"modules": tvm.ir.save_json(modules), "source": artifact.kernel_source, "extents": extents}


def _build_runtime() -> None:
    """The simulator's own code, which the first kernel would otherwise wait for."""
    with jit.lock:
        libraries.native_work()


def _may_cache(configs: dict[str, Any]) -> bool:
    """Not when the user watches the passes or rewrites their result."""
    rewrites = tvm.ffi.get_global_func("tilelang_callback_ascend_postproc", allow_missing=True) is not None
    watches = (
        configs.get("tl.enable_dump_ir")
        or configs.get("tl.pass_profile")
        or configs.get("tl.layout_visualization_enable")
    )
    return bool(tilelang.env.is_cache_enabled() and not rewrites and not watches)
