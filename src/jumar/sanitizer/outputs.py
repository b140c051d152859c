"""Global memory that nothing has written: before a launch, and after it."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from jumar.errors import Finding
from jumar.sanitizer.detector import Detector, Run
from jumar.sim.run.buffers import Buffer
from jumar.sim.run.launch import Launch
from jumar.sim.sites import finding_at


def _unwritten_part(buffer: Buffer) -> np.ndarray | None:
    if buffer.allocation is None or (whole := buffer.allocation.unwritten_bytes()) is None:
        return None
    return whole[buffer.address - buffer.allocation.host_address :][: buffer.nbytes]


def attach_shadows(launch: Launch) -> None:
    """Let compiled code see which bytes of its arguments are unwritten. It asks about other tensors itself."""
    for number, buffer in enumerate(launch.buffers, 1):
        if buffer.allocation is not None:
            buffer.allocation.publish_shadow()
        if (shadow := _unwritten_part(buffer)) is not None:
            launch.workspace.state.allocations[number].shadow = shadow.ctypes.data


class _Gaps(NamedTuple):
    """How many bytes of an output are unwritten, and the first run of them."""

    nbytes: int
    start: int
    end: int


def _gaps_in(buffer: Buffer, survey: Any) -> _Gaps | None:
    missing = buffer.nbytes - int(survey["written"])
    if not missing:
        return None
    if buffer.allocation is None:
        return _Gaps(missing, int(survey["gap_start"]), int(survey["gap_end"]))
    # On the device it is known what was written before this launch.
    unwritten = _unwritten_part(buffer)
    if unwritten is None or not (missing := int(np.count_nonzero(unwritten))):
        return None
    start = int(unwritten.argmax())
    return _Gaps(missing, start, start + (int(unwritten[start:].argmin()) or len(unwritten) - start))


def unwritten_outputs(launch: Launch, run: Run, detector: Detector) -> list[Finding]:
    """An output is an argument that the kernel writes and never reads."""
    findings = []
    for index, buffer in enumerate(launch.buffers):
        if not buffer.nbytes:
            continue
        survey = detector.survey(run, index, buffer)
        if not survey["written"]:
            continue
        gaps = _gaps_in(buffer, survey)
        if gaps is None:
            buffer.mark_written()
            continue
        message = (
            f"the kernel writes '{buffer.name}', but leaves {gaps.nbytes} of its {buffer.nbytes} bytes unwritten; "
            f"the first are bytes {gaps.start} to {gaps.end}"
        )
        hint = "check the last tile and the number of blocks; on the card those bytes keep whatever was there"
        location = launch.location_of(int(survey["site"]))
        findings.append(
            finding_at(location, launch.kernel.name, "unwritten-output", "warning", message, hint, launch.rank)
        )
    return findings
