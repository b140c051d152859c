"""Global memory that nothing has written: before a launch, and after it."""

from __future__ import annotations

import numpy as np

from jumar.errors import Finding
from jumar.sanitizer.detector import Detector, Run
from jumar.sanitizer.native.state import Role
from jumar.sim import registry
from jumar.sim.buffers import Buffer
from jumar.sim.launch import Launch


def _unwritten_part(buffer: Buffer) -> np.ndarray | None:
    whole = buffer.allocation.unwritten_bytes() if buffer.allocation else None
    if whole is None or buffer.allocation is None:
        return None
    return whole[buffer.address - buffer.allocation.host_address :][: buffer.nbytes]


def attach_shadows(launch: Launch) -> None:
    """Let compiled code see which bytes of the device's tensors are unwritten, and mark those that it writes."""
    registry.publish_shadows()
    for number, buffer in enumerate(launch.buffers, 1):
        if (shadow := _unwritten_part(buffer)) is not None:
            launch.workspace.state.allocations[number].shadow = shadow.ctypes.data


def _first_gap(unwritten: np.ndarray) -> tuple[int, int]:
    start = int(unwritten.argmax())
    return start, start + (int(unwritten[start:].argmin()) or len(unwritten) - start)


def unwritten_outputs(launch: Launch, run: Run, detector: Detector) -> list[Finding]:
    """An output is an argument that the kernel writes and never reads."""
    findings = []
    for index, buffer in enumerate(launch.buffers):
        if not buffer.nbytes:
            continue
        survey = detector.survey(run, index, buffer)
        if survey["roles"] & ~Role.LINE != Role.WRITE or not survey["written"]:
            continue
        missing, gap = buffer.nbytes - int(survey["written"]), (int(survey["gap_start"]), int(survey["gap_end"]))
        if buffer.allocation is not None:
            # On the device it is known what was written before this launch.
            unwritten = _unwritten_part(buffer)
            missing = int(np.count_nonzero(unwritten)) if missing and unwritten is not None else 0
            if unwritten is not None and missing:
                gap = _first_gap(unwritten)
            else:
                buffer.mark_written()
        if missing:
            message = (
                f"the kernel writes '{buffer.name}', but leaves {missing} of its {buffer.nbytes} bytes unwritten; "
                f"the first are bytes {gap[0]} to {gap[1]}"
            )
            hint = "check the last tile and the number of blocks; on the card those bytes keep whatever was there"
            finding = launch.finding("unwritten-output", "warning", message, hint, int(survey["site"]), 0)
            finding.core = ""
            findings.append(finding)
    return findings
