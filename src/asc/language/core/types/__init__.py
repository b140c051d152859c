"""The parameter structs."""

from asc.language.core.types.cube import *
from asc.language.core.types.movement import *
from asc.language.core.types.reorder import *
from asc.language.core.types.shape_info import *
from asc.language.core.types.vector import *
