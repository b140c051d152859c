"""The library calls: matmul, activations, math and collectives."""

from typing import TYPE_CHECKING

from asc._exports import export

if TYPE_CHECKING:
    from asc.language.adv.activation import *
    from asc.language.adv.broadcasting import *
    from asc.language.adv.hccl import *
    from asc.language.adv.hccl_tiling import *
    from asc.language.adv.math import *
    from asc.language.adv.matmul import *
    from asc.language.adv.matmul_configs import *
    from asc.language.adv.matmul_tiling import *
    from asc.language.adv.normalization import *
    from asc.language.adv.quantization import *
    from asc.language.adv.random import *
    from asc.language.adv.reduction import *
    from asc.language.adv.sort import *
    from asc.language.adv.tiling import *
    from asc.language.adv.types import *

export(
    __name__,
    activation="SoftMaxShapeInfo SoftmaxConfig softmax softmax_flash_v2 swiglu adjust_softmax_res faster_gelu geglu "
    "gelu log_softmax sigmoid silu softmax_grad softmax_grad_front swish",
    broadcasting="broadcast",
    hccl="HCCL_FAILED HCCL_SUCCESS CoreType Hccl HcclDataType HcclReduceOp HcclServerConfig HcclServerType "
    "get_restart reset_restart_flag set_restart",
    hccl_tiling="Mc2CcTiling Mc2InitTiling",
    math="acos acosh asin asinh atan atanh axpy ceil cos cosh digamma erf erfc exp floor frac lgamma log power round "
    "sign sin sinh tan tanh trunc xor clamp_max clamp_min fmod log10 log2",
    matmul="Matmul register_matmul",
    matmul_configs="get_basic_config get_ib_share_norm_config get_matmul_api_tiling get_mdl_config get_mm_config "
    "get_normal_config get_special_basic_config get_special_mdl_config",
    matmul_tiling="TCubeTiling",
    normalization="rmsnorm",
    quantization="QuantConfig quant",
    random="PhiloxRandomParams philox_random",
    reduction="CumSumConfig CumSumInfo ReducePattern SumParams cumsum reduce_max reduce_mean reduce_min reduce_sum sum",
    sort="concat extract",
    tiling="LogSoftmaxTiling RmsNormTiling SoftmaxTiling",
    types="MatmulApiStaticTiling MatmulBatchParams MatmulConfig MatmulFuncParams MatmulQuantParams MatmulShapeParams "
    "MatmulType",
)
