"""The enumerations."""

from typing import TYPE_CHECKING

from asc._exports import export

if TYPE_CHECKING:
    from asc.language.core.enums.cube import *
    from asc.language.core.enums.matmul import *
    from asc.language.core.enums.reorder import *
    from asc.language.core.enums.system import *
    from asc.language.core.enums.tensor import *
    from asc.language.core.enums.vector import *

export(
    __name__,
    cube="AippInputFormat BlockMode CO2Layout DeqScale FmatrixMode QuantModes pad_t",
    matmul="BatchMode BatchOutMode CubeFormat IterateMode IterateOrder LayoutMode MatmulConfigMode MatmulPolicy "
    "ScheduleType",
    reorder="GatherMaskMode ReduceOrder SoftmaxMode TransposeType",
    system="AtomicDtype AtomicOp CacheLine DataCopyMVType DcciDst HardEvent MemDsbT PaddingMode PipeID",
    tensor="CacheMode CacheRwMode DataFormat Hardware TPosition",
    vector="CMPMODE MaskMode RoundMode SelMode",
)
