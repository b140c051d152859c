"""The library calls: matmul, activations, math and collectives."""

from asc.language.adv.activation import *
from asc.language.adv.hccl import *
from asc.language.adv.hccl_tiling import *
from asc.language.adv.math import *
from asc.language.adv.matmul import *
from asc.language.adv.matmul_configs import *
from asc.language.adv.matmul_tiling import *
from asc.language.adv.normalization import *
from asc.language.adv.quantization import *
from asc.language.adv.sort import *
from asc.language.adv.tiling import *
from asc.language.adv.types import *
