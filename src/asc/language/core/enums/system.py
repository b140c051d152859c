"""The enumerations of synchronisation, caches and atomics."""

from jumar.isa.flags import HardEvent, MemDsbT, PipeID
from jumar.isa.scalar_memory import CacheLine, DcciDst
from jumar.isa.system import AtomicDtype, AtomicOp

__all__ = ["AtomicDtype", "AtomicOp", "CacheLine", "DcciDst", "HardEvent", "MemDsbT", "PipeID"]
