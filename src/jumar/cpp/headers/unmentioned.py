"""The enums and structs that the headers need, although no record's signature mentions them."""

from __future__ import annotations

from enum import Enum

from jumar.ir import StructType
from jumar.isa.tensor.methods import Hardware
from jumar.isa.tensor.types import TPosition
from jumar.isa.vector.casts import RoundMode
from jumar.library.collectives.vocabulary import CoreType, HcclServerType

ENUMS: tuple[type[Enum], ...] = (
    CoreType,
    HcclServerType,
    Hardware,
)
STRUCTS: tuple[StructType, ...] = ()
WRITTEN = ("FixpipeParamsArch3510",)
"""The structs that records do mention, but that are written by hand."""
SYNONYMS: dict[str, Enum] = {"LCM": TPosition.VECCALC, "SHM": TPosition.SPM}
"""Second names of enums' members."""
MORE_MEMBERS: dict[type[Enum], dict[str, int]] = {RoundMode: {"UNKNOWN": 255}}
"""Those that no record takes."""
SECOND_NAMES = {
    "AbsSub": "FusedAbsSub",
    "ArithProgression": "Arange",
    "CastDeq": "CastDequant",
    "CompareScalar": "Compares",
    "ExpSub": "FusedExpSub",
    "FusedMulAddRelu": "MulAddRelu",
    "GetAccVal": "GetReduceRepeatSumSpr",
    "GetTaskRatio": "GetTaskRation",
    "InitGlobalMemory": "Fill",
    "MulsCast": "FusedMulsCast",
    "ScalarCountLeadingZero": "CountLeadingZero",
    "ScalarGetCountOfValue": "GetBitCount",
    "ScalarGetSFFValue": "GetSFFValue",
    "SetAtomicNone": "DisableDmaAtomic",
}
"""Functions that the vendor has renamed. The headers declare each under both names."""
