"""The HTML report. Whatever the user wrote travels as JSON, and the script puts it in the page as text."""

from __future__ import annotations

import base64
import hashlib
import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from importlib.resources import files
from string import Template
from typing import Any

import numpy as np

from jumar import sources
from jumar.timeline import summary
from jumar.timeline.comparison import Change, Comparison
from jumar.timeline.results import DISCLAIMER, Caller, Launch, MemoryMap, Step, place_of
from jumar.timeline.trace import lane_name, spans_of

_MOST_LAUNCHES = 50
_MOST_STEPS = 10
_CONTEXT = 3
"""Lines of source on each side of one that takes time."""


def _sources(launch: Launch) -> Iterator[dict[str, Any]]:
    """A line that calls a helper is shown too, with what that call costs."""
    places = [each for line in launch.lines for each in (Caller(line.file, line.line), *line.callers)]
    for file in dict.fromkeys(place.file for place in places):
        costly = {place.line for place in places if place.file == file}
        near = {number + step for number in costly for step in range(-_CONTEXT, _CONTEXT + 1)}
        text = {number: sources.line(file, number) for number in sorted(near)}
        lines = [[number, source.rstrip()] for number, source in text.items() if source or number in costly]
        yield {"file": file, "name": sources.name_of(file), "lines": lines}


def _memory(memory: MemoryMap) -> dict[str, Any]:
    rows = [
        {
            "buffer": buffer,
            "place": sources.place(file, line, is_short=True),
            "source": sources.line(file, line).strip(),
            "cells": "".join(map(str, cells.tolist())),
        }
        for (file, line, buffer), cells in sorted(memory.uses.items())
    ]
    used, buffers = float(np.any(list(memory.uses.values()), 0).mean()), list(map(asdict, memory.buffers))
    return {"name": memory.name, "kilobytes": memory.capacity // 1024, "used": used, "rows": rows, "buffers": buffers}


def _step(step: Step) -> dict[str, Any]:
    source = sources.line(step.file, step.line).strip()
    return asdict(step) | {"place": place_of(step), "source": source, "called_from": summary.called_from(step)}


def _changes(comparison: Comparison) -> dict[str, Any]:
    def rows(changes: list[Change]) -> list[dict[str, Any]]:
        return [asdict(change) | {"verdict": change.verdict} for change in changes]

    kernels = [
        {
            "words": each.whole.words,
            "tables": [[title, rows(changes)] for title, changes in each.tables.items()],
            "notes": each.notes,
        }
        for each in comparison.kernels
    ]
    return {"words": comparison.whole.words, "kernels": kernels}


def _described(launch: Launch, where: str) -> dict[str, Any]:
    spans = list(spans_of(launch))
    lanes = sorted({span.lane for span in spans})
    rows = [
        [s.lane, round(s.start_us, 4), round(s.end_us, 4), s.site, s.nbytes, s.source, round(s.set_us, 4)]
        for s in spans
    ]
    return launch.as_json() | {
        "where": where,
        "headline": summary.headline(launch),
        "steps": list(map(_step, launch.critical_path[:_MOST_STEPS])),
        "facts": list(summary.facts(launch)),
        "advice": [summary.worded(advice, launch) for advice in launch.advice],
        "loads": list(summary.loads(launch)),
        "lanes": [[lane, lane_name(launch, lane)] for lane in lanes],
        "spans": rows,
        "sites": [[site.file, site.line, site.call, place_of(site)] for site in launch.detail.sites] if spans else [],
        "memories": [_memory(memory) for memory in launch.detail.maps],
        "sources": list(_sources(launch)),
    }


def page_of(launches: Sequence[Launch], comparison: Comparison | None = None) -> str:
    shown, hidden = summary.distinct(launches, _MOST_LAUNCHES)
    data = {"note": DISCLAIMER, "hidden": hidden, "launches": [_described(each.launch, each.where) for each in shown]}
    data["changes"] = comparison and _changes(comparison)
    page, style, script = (
        files(__name__).joinpath(f"page.{kind}").read_text("utf-8") for kind in ("html", "css", "js")
    )
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    inert = json.dumps(data, separators=(",", ":")).replace("<", "\\u003c")
    return Template(page).substitute(style=style, script=script, digest=digest, data=inert)
