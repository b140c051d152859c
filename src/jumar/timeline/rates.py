"""The timing model's constants that the vendor does not publish. docs/fidelity/timing.md gives their origin."""

from __future__ import annotations

from dataclasses import dataclass

from jumar.chips import Chip

QUEUE_DEPTH = 32
"""Instructions that wait for one pipe before the scalar unit stalls."""
COPIES_IN_FLIGHT = 16
"""A copy engine overlaps the latencies of this many instructions."""
LINK_BYTES_PER_S = 25e9
"""Assumed for the link from a rank to each other rank."""
COLLECTIVE_START_US = 5.0
"""Assumed for each iteration of a collective."""


@dataclass(frozen=True)
class Rates:
    gm_efficiency: float
    """The share of the published bandwidth of global memory that a stream of reads reaches."""
    write_cost: float
    """The time of a byte that is written to global memory, in bytes read."""
    short_copy_cost: float
    """The extra time of a byte in global memory, if its copy is tiny. It falls to nothing at 16 KB."""
    latency_ns: float
    """From a copy's last request until its data has arrived."""
    port_bytes_per_cycle: float
    """The most that one copy engine moves."""
    hit_ns: float
    """A cube core's copy engine spends this on a request that L2 serves."""
    miss_ns: float
    """Likewise, for one that goes on to global memory."""
    crowded_ns: float
    """Likewise, past L2, for a line that another core is fetching at that moment."""
    vector_request_cost: float
    """The time of a vector core's request, in requests of a cube core. Only the 950 applies it to crowded ones."""

    launch_us: float
    launch_us_per_block: float
    """For each block that starts at once."""
    vector_start_cycles: float
    cube_start_cycles: float = 10
    issue_cycles: float = 2.5
    """The scalar unit's time for an instruction, or for one turn of a loop."""
    scalar_access_cycles: float = 7.5
    """A scalar load or store that UB or the data cache serves."""


# `python -m benchmarks.calibration` fits those down to `vector_request_cost`.
_RATES = {
    "Ascend910B1": Rates(
        gm_efficiency=0.811,
        write_cost=1.59,
        short_copy_cost=0.87,
        latency_ns=170,
        port_bytes_per_cycle=86.1,
        hit_ns=1.51,
        miss_ns=4.64,
        crowded_ns=5.51,
        vector_request_cost=1.42,
        launch_us=0.4,
        launch_us_per_block=0.135,
        vector_start_cycles=22,
    ),
    "Ascend950PR": Rates(
        gm_efficiency=0.995,
        write_cost=1.3,
        short_copy_cost=0.434,
        latency_ns=374,
        port_bytes_per_cycle=85.8,
        hit_ns=0.821,
        miss_ns=2.85,
        crowded_ns=5.62,
        vector_request_cost=0.921,
        launch_us=0.7,
        launch_us_per_block=0,
        vector_start_cycles=30,
    ),
}


def is_calibrated(chip: Chip) -> bool:
    return chip.name in _RATES


def rates_of(chip: Chip) -> Rates:
    """A chip with no calibration borrows the 910B1's."""
    return _RATES.get(chip.name, _RATES["Ascend910B1"])
