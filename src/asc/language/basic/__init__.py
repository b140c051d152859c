"""Data movement, vector, cube, scalar and synchronisation calls."""

from asc.language.basic.aipp import *
from asc.language.basic.fixpipe import *
from asc.language.basic.mm import *
from asc.language.basic.vec_binary import *
from asc.language.basic.vec_binary_scalar import *
from asc.language.basic.vec_cmpsel import *
from asc.language.basic.vec_duplicate import *
from asc.language.basic.vec_mask import *
from asc.language.basic.vec_ternary_scalar import *
from asc.language.basic.vec_unary import *
from asc.language.basic.vec_vconv import *
