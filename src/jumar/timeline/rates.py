"""The timing model's constants that the vendor does not publish. docs/fidelity/timing.md gives their origin."""

from __future__ import annotations

from dataclasses import dataclass

from jumar.chips import Chip

QUEUE_DEPTH = 32
"""Instructions that wait for one pipe before the scalar unit stalls."""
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
    """The extra time of a byte in global memory, if its copy is tiny."""
    short_request_cost: float
    """Likewise, if it goes past L2 in a tiny request."""
    l2_latency_ns: float
    """From a copy's last request until its data has arrived, if L2 serves it."""
    gm_latency_ns: float
    """What global memory adds to that."""
    port_bytes_per_cycle: float
    """The most that one copy engine moves."""
    hit_ns: float
    """A copy engine spends this on a request that L2 serves."""
    miss_ns: float
    """Likewise, for one that goes on to global memory."""
    turn_ns: float
    """Requests that meet at a line, past L2, are served one by one. Each takes this."""

    vector_cores_per_turn: int
    full_request_bytes: int
    """The vendor's preferred alignment. A request of this size costs no extra time in global memory."""
    launch_us: float
    launch_us_per_block: float
    """For each block that starts at once."""
    start_cycles: float
    """Of a vector instruction, and the least that a copy holds its engine."""
    cube_start_cycles: float = 10
    issue_cycles: float = 2.5
    """The scalar unit's time for an instruction, or for one turn of a loop."""
    scalar_access_cycles: float = 7.5
    """A scalar load or store that UB or the data cache serves."""


# `python -m benchmarks.calibration` fits those down to `turn_ns`. What a chip's rows cannot tell is the other's.
_RATES = {
    "Ascend910B1": Rates(
        gm_efficiency=0.812,
        write_cost=1.6,
        short_copy_cost=0.435,
        short_request_cost=0.736,
        l2_latency_ns=43.1,
        gm_latency_ns=177,
        port_bytes_per_cycle=83.3,
        hit_ns=2.11,
        miss_ns=4.78,
        turn_ns=0.229,
        vector_cores_per_turn=1,
        full_request_bytes=512,
        launch_us=0.4,
        launch_us_per_block=0.135,
        start_cycles=22,
    ),
    "Ascend950PR": Rates(
        gm_efficiency=0.995,
        write_cost=1.3,
        short_copy_cost=0.435,
        short_request_cost=0.736,
        l2_latency_ns=251,
        gm_latency_ns=177,
        port_bytes_per_cycle=91,
        hit_ns=1.11,
        miss_ns=2.87,
        turn_ns=0.168,
        vector_cores_per_turn=2,
        full_request_bytes=128,
        launch_us=0.7,
        launch_us_per_block=0,
        start_cycles=30,
    ),
}


def is_calibrated(chip: Chip) -> bool:
    return chip.name in _RATES


def calibrated_relative(chip: Chip) -> str:
    """The chip whose rates this one borrows."""
    return "Ascend950PR" if chip.is_950 else "Ascend910B1"


def rates_of(chip: Chip) -> Rates:
    return _RATES[calibrated_relative(chip)]
