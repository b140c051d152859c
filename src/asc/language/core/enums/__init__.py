"""The enumerations."""

from asc.language.core.enums.cube import *
from asc.language.core.enums.matmul import *
from asc.language.core.enums.reorder import *
from asc.language.core.enums.system import *
from asc.language.core.enums.tensor import *
from asc.language.core.enums.vector import *
