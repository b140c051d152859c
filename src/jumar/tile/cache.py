"""Lowered functions on disk. An entry is named by what a function does, and not by where its lines are."""

from __future__ import annotations

import fcntl
import json
import re
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, TypedDict

import tilelang
from tilelang import tvm
from tilelang.ir import get_buffer_span, get_prim_func_span, get_stmt_span, span_to_location

from jumar import disk_cache, settings
from jumar.tile.tir import Node

_FORMAT = 2
"""Raise this when an entry would hold something else, as after a change to `lines.py` or to the extents."""

_QUOTED_LINE = re.compile(r"(?<=:)\d+(?= in )")
"""A line number in the call stack that ends the message of a `T.device_assert`."""

_Line = tuple[str, int]


class Entry(TypedDict):
    modules: str
    """TVM's JSON for the host module, the device module and the annotation of each pointer."""
    source: str
    extents: list[Any]


def cached(function: Node, configs: dict[str, Any], target: Any, lower: Callable[[], Entry]) -> Entry:
    """What `lower` gives, or gave for the same function, with the lines at which the function stands now."""
    script, lines = function.script(show_meta=True), _lines_of(function)
    quoted = list(dict.fromkeys(_QUOTED_LINE.findall(script)))
    key = (
        _FORMAT,
        tilelang.__version__,
        _QUOTED_LINE.sub(lambda number: str(quoted.index(number[0])), script),
        lines if configs.get("tl.emit_line_directives") else [line is None for line in lines],
        sorted((str(name), str(value)) for name, value in configs.items()),
        str(target),
    )
    path = settings.cache_dir() / "tilelang" / f"{disk_cache.name_for(key)}.tir"
    if entry := _read(path, lines, quoted):
        return entry
    with _locked(path.with_suffix(".lock")):
        if entry := _read(path, lines, quoted):
            return entry
        entry = lower()
        disk_cache.write(path, json.dumps([entry, lines, quoted]).encode())
        return entry


def _lines_of(function: Node) -> list[_Line | None]:
    """The line of the function, and of each statement and buffer in it, in an order that the script settles."""
    spans = [get_prim_func_span(function)]
    buffers = [function.buffer_map[param] for param in function.params if param in function.buffer_map]

    def visit(node: Node) -> None:
        if isinstance(node, tvm.tirx.Stmt):
            spans.append(get_stmt_span(node))
            buffers.extend(getattr(node, "alloc_buffers", ()))
            if isinstance(node, tvm.tirx.AllocBuffer):
                buffers.append(node.buffer)

    tvm.tirx.stmt_functor.post_order_visit(function.body, visit)
    places = map(span_to_location, [*spans, *map(get_buffer_span, buffers)])
    return [(str(place[0]), int(place[1])) if place else None for place in places]


def _read(path: Path, lines: list[_Line | None], quoted: list[str]) -> Entry | None:
    if (stored := disk_cache.read(path)) is None:
        return None
    entry: Entry
    entry, old_lines, old_quoted = json.loads(stored)
    pairs = {(tuple(old), new) for old, new in zip(old_lines, lines, strict=True) if old and new}
    moves = dict(pairs)
    if len(moves) < len(pairs):
        # Statements that shared a line have been parted, and the entry cannot tell them apart.
        return None
    if any(old != new for old, new in pairs):
        entry["modules"] = _with_spans_moved(entry["modules"], moves)
    if old_quoted != quoted:
        numbers = dict(zip(old_quoted, quoted, strict=True))
        for part in ("modules", "source"):
            entry[part] = _QUOTED_LINE.sub(lambda number: numbers.get(number[0], number[0]), entry[part])
    return entry


def _with_spans_moved(modules: str, moves: dict[Any, _Line]) -> str:
    graph = json.loads(modules)
    nodes, files = graph["nodes"], {}
    for file in {file for file, _ in moves.values()}:
        files[file] = len(nodes)
        nodes.append({"type": "ir.SourceName", "data": file})
    for span in (node["data"] for node in nodes if node["type"] == "ir.Span"):
        if moved := moves.get((nodes[span["source_name"]].get("data"), span["line"])):
            span.update(source_name=files[moved[0]], line=moved[1], end_line=moved[1])
    return json.dumps(graph)


@contextmanager
def _locked(path: Path) -> Iterator[None]:
    """Whoever else wants this entry waits for it. Where no lock can be had, each lowers the function itself."""
    with ExitStack() as held:
        with suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
            lock = held.enter_context(path.open("a"))
            fcntl.flock(lock, fcntl.LOCK_EX)
            # A child that is forked meanwhile shares the open file, so closing ours would not release it.
            held.callback(fcntl.flock, lock, fcntl.LOCK_UN)
            held.callback(path.unlink, missing_ok=True)
        yield
