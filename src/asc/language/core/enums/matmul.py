"""The enumerations of `asc.adv.Matmul`."""

from jumar.library.matmul.enums import (
    BatchMode,
    BatchOutMode,
    CubeFormat,
    IterateMode,
    IterateOrder,
    LayoutMode,
    MatmulConfigMode,
    MatmulPolicy,
    ScheduleType,
)

__all__ = [
    "BatchMode",
    "BatchOutMode",
    "CubeFormat",
    "IterateMode",
    "IterateOrder",
    "LayoutMode",
    "MatmulConfigMode",
    "MatmulPolicy",
    "ScheduleType",
]
