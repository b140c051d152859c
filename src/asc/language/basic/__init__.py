"""Data movement, vector, cube, scalar and synchronisation calls."""

from asc.language.basic.aipp import *
from asc.language.basic.block_sync import *
from asc.language.basic.cache import *
from asc.language.basic.common import *
from asc.language.basic.data_copy import *
from asc.language.basic.determine_compute_sync import *
from asc.language.basic.dump_tensor import *
from asc.language.basic.fixpipe import *
from asc.language.basic.list_tensor import *
from asc.language.basic.mm import *
from asc.language.basic.scalar import *
from asc.language.basic.set_atomic import *
from asc.language.basic.sys_var import *
from asc.language.basic.vec_binary import *
from asc.language.basic.vec_binary_scalar import *
from asc.language.basic.vec_cmpsel import *
from asc.language.basic.vec_duplicate import *
from asc.language.basic.vec_mask import *
from asc.language.basic.vec_ternary_scalar import *
from asc.language.basic.vec_unary import *
from asc.language.basic.vec_vconv import *
