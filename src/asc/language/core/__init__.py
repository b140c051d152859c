"""Dtypes, tensors, parameter structs and compile-time values."""

from asc.language.core.aipp_types import *
from asc.language.core.array import *
from asc.language.core.automatic import *
from asc.language.core.constexpr import *
from asc.language.core.dtype import *
from asc.language.core.enums import *
from asc.language.core.ir_value import *
from asc.language.core.ops import *
from asc.language.core.range import *
from asc.language.core.tensor import *
from asc.language.core.types import *
