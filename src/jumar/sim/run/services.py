"""Work that a core hands to Python: printing and collectives.

A handler is `handler(context, *values)`. Integers arrive as they are, and floats as the bits of a float64. It
returns an integer or None, raises, or returns a `Pending` to be asked again later.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from jumar.chips import CoreKind
from jumar.errors import KernelError, Kind
from jumar.ir import Location, Memory
from jumar.sim import layout, registry
from jumar.sim.run.buffers import host_bytes
from jumar.sim.run.launch import Launch, Pending

__all__ = ["Context", "Pending", "host_bytes"]


@dataclass(frozen=True)
class Context:
    """The core that is calling."""

    launch: Launch
    id: int
    """As in its events."""
    site: int
    address: int
    arena: int

    @property
    def block(self) -> int:
        return self.id // layout.CORES_PER_BLOCK

    @property
    def kind(self) -> CoreKind:
        return CoreKind.AIV if self.id % layout.CORES_PER_BLOCK else CoreKind.AIC

    @property
    def name(self) -> str:
        return self.launch.core_name(self.id)

    @property
    def location(self) -> Location:
        return self.launch.location_of(self.site)

    def error(self, kind: Kind, message: str, hint: str = "") -> KernelError:
        return KernelError(self.launch.finding(kind, "error", message, hint, self.site, self.id))

    def zeroed_memory(self, nbytes: int) -> int:
        """The address of global memory that lasts as long as the launch. Asking for this size again gives the same."""
        key = Context.zeroed_memory, nbytes
        if key not in self.launch.shared:
            data = np.zeros(nbytes, np.uint8)
            allocation = registry.register(data.ctypes.data, nbytes)
            self.launch.shared[key] = allocation.address, data
            self.launch.on_end.append(lambda completed: allocation.release())
        return int(self.launch.shared[key][0])

    def view(self, memory: Memory, address: int, nbytes: int) -> np.ndarray:
        """The bytes themselves, cut short where their memory or allocation ends."""
        if memory is Memory.GM:
            return self.launch.view(address, nbytes)
        window = layout.WINDOWS[memory]
        start = (self.address if window.per_core else self.arena) + window.offset
        return host_bytes(start, window.size)[address : address + nbytes] if address >= 0 else host_bytes(0, 0)
