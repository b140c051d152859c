"""From a finished model to the figures of a launch."""

from __future__ import annotations

from typing import TYPE_CHECKING

from jumar.chips import CoreKind
from jumar.sim.layout import CORES_PER_BLOCK
from jumar.timeline import attribution, rates
from jumar.timeline.advice import advise
from jumar.timeline.attribution import LANE_NAMES
from jumar.timeline.engine import state
from jumar.timeline.engine.model import PS_PER_US, Model
from jumar.timeline.results import Detail, Launch, PipeLoad, Roofline, Traffic

if TYPE_CHECKING:
    from jumar.sim.run.launch import Launch as Running


def _traffic(model: Model, time_us: float) -> Traffic:
    read, written, fetched, stored = (
        int(model.totals[name]) for name in ("read_bytes", "written_bytes", "gm_read_bytes", "gm_written_bytes")
    )
    share = (read + written) / (time_us * 1e-6) / model.shape.chip.gm_bytes_per_s
    return Traffic(read, written, fetched + stored, max(0.0, 1 - fetched / read) if read else 0.0, share)


def _roofline(model: Model, traffic: Traffic, time_us: float) -> Roofline:
    chip = model.shape.chip
    roofs = {
        "GM": traffic.gm_bytes / chip.gm_bytes_per_s * 1e6,
        "L2": (traffic.read_bytes + traffic.written_bytes) / chip.l2_bytes_per_s * 1e6,
        "cube": float(model.totals["cube_time"]) / chip.cube_cores / PS_PER_US,
        "vector": float(model.totals["vector_time"]) / chip.vector_units / PS_PER_US,
    }
    limit = max(roofs, key=roofs.__getitem__)
    return Roofline(roofs[limit], limit, roofs[limit] / time_us)


def _pipes(model: Model, time_us: float) -> dict[str, PipeLoad]:
    busy, cores, pipes = (model.costs["busy"].sum(0) / PS_PER_US).tolist(), model.cores.tolist(), {}
    for lane, name in enumerate(LANE_NAMES):
        if kinds := [kind for kind in CoreKind if cores[kind][lane]]:
            means = {kind.name: busy[kind][lane] / cores[kind][lane] for kind in kinds}
            mean = sum(busy[kind][lane] for kind in kinds) / sum(cores[kind][lane] for kind in kinds)
            pipes[name] = PipeLoad(mean, means, max(means.values()) / time_us)
    return pipes


def _left_out(model: Model, time_us: float, is_kept: bool) -> str:
    if not is_kept:
        return "The trace leaves this launch out, because the earlier launches filled it."
    traced, slots = int(model.totals["traced_lanes"]) // (CORES_PER_BLOCK * state.LANES), model.shape.slots
    omitted = [f"{slots - traced} of the {slots} blocks that run side by side"] if slots > traced else []
    if (cut := model.overhead_us + model.totals["cut"] / PS_PER_US) < time_us:
        omitted.append(f"what starts after {cut:.4g} µs")
    return f"The trace leaves out {', and '.join(omitted)}." if omitted else ""


def _notes(model: Model) -> list[str]:
    chip, notes = model.shape.chip, []
    if not rates.is_calibrated(chip):
        notes.append(
            f"{chip.name} has no calibration: this estimate uses its own cores, clock and L2 size, "
            f"with the {rates.calibrated_relative(chip)}'s bandwidths and latencies."
        )
    if model.totals["cores_left"].any():
        notes.append("The model found no order for some of the waits, so this estimate is too short.")
    if model.totals["link_free"]:
        notes.append(
            f"Collectives are uncalibrated: they assume {rates.LINK_BYTES_PER_S / 1e9:g} GB/s to each other rank, "
            f"{rates.COLLECTIVE_START_US:g} µs to start, and ranks that are in step."
        )
    return notes


def analyse(model: Model, running: Running, span_budget: int) -> Launch:
    time_us, chip, spans = model.close(), running.chip, model.spans
    sites, maps = list(map(attribution.site_of, running.sites)), attribution.maps_of(model, running.executable)
    pipes = _pipes(model, time_us)
    traffic = _traffic(model, time_us)
    roofline, is_kept = _roofline(model, traffic, time_us), len(spans) <= span_budget
    kept = (spans, maps) if is_kept else (spans[:0].copy(), [])
    return Launch(
        kernel=running.kernel.name,
        chip=chip.name,
        blocks=running.blocks,
        rank=running.rank,
        time_us=time_us,
        overhead_us=model.overhead_us,
        bound=max(pipes, key=lambda name: pipes[name].load),
        pipes=pipes,
        lines=attribution.lines_of(model, sites),
        traffic=traffic,
        roofline=roofline,
        advice=advise(model, spans, time_us, roofline, sites),
        calibrated=rates.is_calibrated(chip),
        notes=_notes(model),
        left_out=_left_out(model, time_us, is_kept),
        detail=Detail(running.kernel.kernel_type, sites, *kept),
        critical_path=attribution.critical_path_of(model, sites),
        buffers=[buffer for memory in maps for buffer in memory.buffers],
    )
