"""The enumerations that describe a Matmul, with upstream's values."""

from enum import IntEnum


class _Global(IntEnum):
    """Ascend C declares these outside its namespace."""

    @property
    def cpp(self) -> str:
        return f"{type(self).__name__}::{self.name}"


class CubeFormat(_Global):
    """How a matrix lies in memory."""

    ND = 0
    NZ = 1
    ND_ALIGN = 5
    """ND with each row padded to 32 bytes."""
    SCALAR = 6
    """One value stands for every element."""
    VECTOR = 7
    COLUMN_MAJOR = 8


class LayoutMode(_Global):
    """How the matrices of a batch lie among each other."""

    NONE = 0
    NORMAL = 1
    BSNGD = 2
    SBNGD = 3
    BNGS1S2 = 4


class BatchMode(_Global):
    NONE = 0
    BATCH_LESS_THAN_L1 = 1
    BATCH_LARGE_THAN_L1 = 2
    SINGLE_LARGE_THAN_L1 = 3


class BatchOutMode(_Global):
    SINGLE_BATCH = 0
    MULTI_BATCH = 1
    DYNAMIC = 2


class IterateMode(_Global):
    """The ways of iterating that a Matmul is compiled for, as bits."""

    ITERATE_MODE_NORMAL = 1
    ITERATE_MODE_ALL = 2
    ITERATE_MODE_BATCH = 4
    ITERATE_MODE_N_BATCH = 8
    ITERATE_MODE_DEFAULT = 255


class IterateOrder(_Global):
    """The axis along which blocks of C advance first. UNDEF leaves it to the tiling."""

    ORDER_M = 0
    ORDER_N = 1
    UNDEF = 2


class ScheduleType(_Global):
    INNER_PRODUCT = 0
    OUTER_PRODUCT = 1


class MatmulConfigMode(_Global):
    CONFIG_NORM = 1
    CONFIG_MDL = 2
    CONFIG_SPECIALMDL = 3
    CONFIG_IBSHARE = 4


class MatmulPolicy(IntEnum):
    """The triangular policies skip the base blocks on the other side of C's diagonal."""

    MatmulPolicy = 0
    TrianUpperMatmulPolicy = 1
    TrianLowerMatmulPolicy = 2
    NBuffer33MatmulPolicy = 3
    MatmulWithScalePolicy = 4
