"""The vendor's other include names, and which of our headers each stands for."""

_BASIC = """
kernel_tensor.h kernel_tpipe.h kernel_type.h kernel_utils.h kernel_common.h kernel_log.h kernel_macros.h
kernel_basic_intf.h kernel_vec_intf.h kernel_cube_intf.h kernel_operator_intf.h kernel_operator_list_tensor_intf.h
basic_api/kernel_basic_intf.h basic_api/kernel_operator_intf.h basic_api/kernel_tensor.h basic_api/kernel_tpipe.h
basic_api/kernel_vec_intf.h basic_api/kernel_cube_intf.h basic_api/kernel_operator_block_sync_intf.h
impl/dav_c220/kernel_operator_reg_others_impl.h
kernel_event.h utils/debug/asc_dump.h simt_api/cpp/kernel_simt_intf.h
"""

ALIASES: dict[str, tuple[str, ...]] = dict.fromkeys(_BASIC.split(), ("kernel_operator.h",))
ALIASES |= dict.fromkeys(
    ("lib/hccl/hccl.h", "adv_api/hccl/hccl.h", "adv_api/kernel_api.h", "lib/kernel_api.h"), ("kernel_operator.h",)
)
ALIASES |= dict.fromkeys(
    (
        f"{root}/{name}.h"
        for root in ("lib/matmul", "adv_api/matmul", "lib/matrix/matmul")
        for name in ("matmul", "tiling")
    ),
    ("jumar/matmul.h",),
)
ALIASES |= dict.fromkeys(("adv_api/matmul/matmul_intf.h", "adv_api/matmul_intf.h"), ("lib/matmul_intf.h",))

_SIMT = """
common_functions device_atomic_functions device_functions device_sync_functions device_types device_warp_functions
math_constants math_functions vector_functions
"""
ALIASES |= {f"simt_api/{name}.h": ("simt_api/asc_simt.h",) for name in _SIMT.split()}
ALIASES |= {"simt_api/asc_bf16.h": ("simt_api/asc_fp16.h",)}
ALIASES |= dict.fromkeys(("utils/debug/asc_printf.h", "utils/debug/asc_assert.h"), ("jumar/printing.h",))

_C_API = "atomic cache_ctrl cube_compute cube_datamove misc scalar_compute sync sys_var vector_compute vector_datamove"
ALIASES |= {f"c_api/{topic}/{topic}.h": ("c_api/asc_simd.h",) for topic in _C_API.split()}
