"""A rank's memory for one group: its context, its message area and the windows. It lasts from launch to launch."""

from __future__ import annotations

import ctypes
import mmap
import os
import struct
from collections.abc import Sequence

from jumar.chips import Chip
from jumar.hccl.groups import Group
from jumar.library.collectives.vocabulary import (
    AFTER_RESET,
    CONTEXT_BYTES,
    CONTEXT_HEAD,
    CONTEXT_WINDOWS,
    CONTEXT_WINDOWS_950,
    CONTROL,
    CONTROL_OFFSET,
    MESSAGE_AREA_BYTES,
)
from jumar.sim import registry
from jumar.sim.run import workspace

_DEFAULT_WINDOW_MB = 200
_MAX_WINDOW_MB = 1 << 16


def window_bytes() -> int:
    """HCCL_BUFFSIZE is the vendor's setting, in megabytes."""
    text = os.environ.get("HCCL_BUFFSIZE", "").strip() or str(_DEFAULT_WINDOW_MB)
    if not text.isdecimal() or not 1 <= int(text) <= _MAX_WINDOW_MB:
        raise ValueError(f"HCCL_BUFFSIZE is {text!r}; give a whole number of megabytes from 1 to {_MAX_WINDOW_MB}")
    return int(text) << 20


class Region:
    """Pages that kernels may address. They cost nothing until they are touched."""

    def __init__(self, pages: mmap.mmap) -> None:
        self.pages = pages
        self._allocation = registry.register(ctypes.addressof(ctypes.c_char.from_buffer(pages)), len(pages))
        self.address = self._allocation.address

    @classmethod
    def of_zeros(cls, nbytes: int) -> Region:
        return cls(workspace.reserve(nbytes)[0])

    def __del__(self) -> None:
        self._allocation.release()


Windows = tuple[Region, Region]
"""The input window and the output window."""


class Endpoint:
    def __init__(self, group: Group, rank: int, windows: Sequence[Windows | None], window_bytes: int) -> None:
        self.group, self.own, self.window_bytes = group, group.ranks.index(rank), window_bytes
        self.windows = windows
        """By id inside the group; None for those that this process cannot reach."""
        self.area = Region.of_zeros(MESSAGE_AREA_BYTES)
        self.sequence = 0
        """The iterations that this rank has offered to the group."""
        self.one_sided = 0
        self.restart_after: int | None = None
        self._contexts: dict[int, Region] = {}

    @property
    def size(self) -> int:
        return len(self.group.ranks)

    def context_for(self, chip: Chip) -> int:
        """The address of the HcclCombineOpParam. It lists the windows of as many ranks as it has room for."""
        room = CONTEXT_WINDOWS_950 if chip.is_950 else CONTEXT_WINDOWS
        if room not in self._contexts:
            context = self._contexts[room] = Region.of_zeros(CONTEXT_BYTES)
            head = self.area.address, MESSAGE_AREA_BYTES, self.own, self.size, self.window_bytes
            struct.pack_into("QQIIQ", context.pages, 0, *head)
            for side in range(2):
                addresses = [pair[side].address if pair else 0 for pair in self.windows[:room]]
                struct.pack_into(f"{len(addresses)}Q", context.pages, CONTEXT_HEAD.size + side * room * 8, *addresses)
        return self._contexts[room].address

    @property
    def wants_restart(self) -> bool:
        return self.area.pages[CONTROL_OFFSET + CONTROL.offset_of("restart")] > 0

    def request_restart(self) -> None:
        self.restart_after = None
        self.area.pages[CONTROL_OFFSET + CONTROL.offset_of("restart")] = 1

    def acknowledge_restart(self) -> None:
        for name, value in AFTER_RESET.items():
            self.area.pages[CONTROL_OFFSET + CONTROL.offset_of(name)] = value
