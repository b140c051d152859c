"""The HTML report. Whatever the user wrote travels as JSON, and the script puts it in the page as text."""

from __future__ import annotations

import base64
import hashlib
import json
import os
from collections.abc import Iterator, Sequence
from importlib.resources import files
from string import Template
from typing import Any

import numpy as np

from jumar import sources
from jumar.timeline import summary
from jumar.timeline.results import DISCLAIMER, Launch, MemoryMap
from jumar.timeline.trace import lane_name, spans_of

_MOST_LAUNCHES = 50
_CONTEXT = 3
"""Lines of source on each side of one that takes time."""


def _sources(launch: Launch) -> Iterator[dict[str, Any]]:
    for file in dict.fromkeys(line.file for line in launch.lines):
        costly = {line.line for line in launch.lines if line.file == file}
        near = {number + step for number in costly for step in range(-_CONTEXT, _CONTEXT + 1)}
        text = {number: sources.line(file, number) for number in sorted(near)}
        lines = [[number, source.rstrip()] for number, source in text.items() if source or number in costly]
        yield {"file": file, "lines": lines}


def _memory(memory: MemoryMap) -> dict[str, Any]:
    rows = [
        {
            "place": f"{os.path.basename(file)}:{line}",
            "source": sources.line(file, line).strip(),
            "cells": "".join(map(str, cells.tolist())),
        }
        for (file, line), cells in sorted(memory.uses.items())
    ]
    used = float(np.any(list(memory.uses.values()), 0).mean())
    return {"name": memory.name, "kilobytes": memory.capacity // 1024, "used": used, "rows": rows}


def _described(launch: Launch, where: str) -> dict[str, Any]:
    spans = list(spans_of(launch))
    lanes = sorted({span.lane for span in spans})
    rows = [
        [s.lane, round(s.start_us, 4), round(s.end_us, 4), s.site, s.nbytes, s.source, round(s.set_us, 4)]
        for s in spans
    ]
    return launch.as_json() | {
        "where": where,
        "facts": list(summary.facts(launch)),
        "advice": [summary.worded(advice) for advice in launch.advice],
        "loads": list(summary.loads(launch)),
        "lanes": [[lane, lane_name(launch, lane)] for lane in lanes],
        "spans": rows,
        "sites": launch.detail.sites if spans else [],
        "memories": [_memory(memory) for memory in launch.detail.maps],
        "sources": list(_sources(launch)),
    }


def page_of(launches: Sequence[Launch]) -> str:
    shown, hidden = summary.distinct(launches, _MOST_LAUNCHES)
    data = {"note": DISCLAIMER, "hidden": hidden, "launches": [_described(each.launch, each.where) for each in shown]}
    page, style, script = (
        files(__name__).joinpath(f"page.{kind}").read_text("utf-8") for kind in ("html", "css", "js")
    )
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    inert = json.dumps(data, separators=(",", ":")).replace("<", "\\u003c")
    return Template(page).substitute(style=style, script=script, digest=digest, data=inert)
