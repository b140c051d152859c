"""The enumerations of synchronisation, copies, caches and atomics."""

from jumar.isa.copy.calls import PaddingMode
from jumar.isa.copy.loop_mode import DataCopyMVType
from jumar.isa.scalar.memory import CacheLine, DcciDst
from jumar.isa.scalar.system import AtomicDtype, AtomicOp
from jumar.isa.sync.flags import HardEvent, MemDsbT, PipeID

__all__ = [
    "AtomicDtype",
    "AtomicOp",
    "CacheLine",
    "DataCopyMVType",
    "DcciDst",
    "HardEvent",
    "MemDsbT",
    "PaddingMode",
    "PipeID",
]
