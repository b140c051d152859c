"""The enumerations of synchronisation, caches and atomics."""

from jumar.isa.scalar.memory import CacheLine, DcciDst
from jumar.isa.scalar.system import AtomicDtype, AtomicOp
from jumar.isa.sync.flags import HardEvent, MemDsbT, PipeID

__all__ = ["AtomicDtype", "AtomicOp", "CacheLine", "DcciDst", "HardEvent", "MemDsbT", "PipeID"]
