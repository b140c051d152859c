"""Data movement, vector, cube, scalar and synchronisation calls."""

from typing import TYPE_CHECKING

from asc._exports import export

if TYPE_CHECKING:
    from asc.language.basic.a950 import *
    from asc.language.basic.aipp import *
    from asc.language.basic.block_sync import *
    from asc.language.basic.cache import *
    from asc.language.basic.common import *
    from asc.language.basic.data_copy import *
    from asc.language.basic.debug import *
    from asc.language.basic.determine_compute_sync import *
    from asc.language.basic.dump_tensor import *
    from asc.language.basic.fixpipe import *
    from asc.language.basic.group_barrier import *
    from asc.language.basic.hccl_context import *
    from asc.language.basic.initialization import *
    from asc.language.basic.list_tensor import *
    from asc.language.basic.mm import *
    from asc.language.basic.proposal import *
    from asc.language.basic.scalar import *
    from asc.language.basic.set_atomic import *
    from asc.language.basic.sys_var import *
    from asc.language.basic.vec_binary import *
    from asc.language.basic.vec_binary_scalar import *
    from asc.language.basic.vec_brcb import *
    from asc.language.basic.vec_cmpsel import *
    from asc.language.basic.vec_copy import *
    from asc.language.basic.vec_duplicate import *
    from asc.language.basic.vec_gather import *
    from asc.language.basic.vec_gather_mask import *
    from asc.language.basic.vec_mask import *
    from asc.language.basic.vec_reduce import *
    from asc.language.basic.vec_scatter import *
    from asc.language.basic.vec_ternary_scalar import *
    from asc.language.basic.vec_transpose import *
    from asc.language.basic.vec_unary import *
    from asc.language.basic.vec_vconv import *

export(
    __name__,
    a950="abs_sub alloc_mutex_id ands atomic_add atomic_cas atomic_exch atomic_max atomic_min data_copy_l1_to_ub "
    "de_interleave divs exp_sub interleave mmad_mx mull muls_cast mutex_lock mutex_unlock neg ors prelu "
    "release_mutex_id reset_loop_mode_para set_loop_mode_para subs truncate",
    aipp="load_image_to_local set_aipp_functions",
    block_sync="cross_core_set_flag cross_core_wait_flag data_sync_barrier ib_set ib_wait pipe_barrier set_flag "
    "sync_all wait_flag",
    cache="data_cache_clean_and_invalid data_cache_preload get_icache_preload_status icache_preload",
    common="ascend_is_aic ascend_is_aiv check_local_memory_ia get_store_atomic_config get_sys_workspace "
    "init_soc_state pop_stack_buffer set_store_atomic_config set_sys_workspace",
    data_copy="data_copy data_copy_pad set_pad_value",
    debug="device_assert device_print static_assert static_print",
    determine_compute_sync="init_determine_compute_workspace notify_next_block wait_pre_block",
    dump_tensor="dump_acc_chk_point dump_tensor metrics_prof_start metrics_prof_stop print_time_stamp printf",
    fixpipe="fixpipe set_fix_pipe_config set_fix_pipe_nz2nd_flag set_fix_pipe_pre_quant_flag",
    group_barrier="GroupBarrier",
    hccl_context="get_hccl_context reinterpret_address set_hccl_context",
    initialization="arith_progression create_vec_index init_global_memory init_output",
    list_tensor="ListTensorDesc TensorDesc",
    mm="init_const_value load_data load_data_with_sparse load_data_with_stride load_data_with_transpose mmad "
    "mmad_with_sparse set_fmatrix set_hf32_mode set_hf32_trans_mode set_load_data_boundary "
    "set_load_data_padding_value set_load_data_repeat set_load_data_repeat_with_stride set_mm_layout_transform",
    proposal="get_mrg_sort_result get_sort_len get_sort_offset mrg_sort mrg_sort4 proposal_concat proposal_extract "
    "rp_sort16 sort sort32",
    scalar="count_bits_cnt_same_as_sign_bit scalar_cast scalar_count_leading_zero scalar_get_count_of_value "
    "scalar_get_sff_value",
    set_atomic="set_atomic_add set_atomic_max set_atomic_min set_atomic_none set_atomic_type",
    sys_var="get_arch_version get_block_idx get_block_num get_data_block_size_in_bytes get_program_counter "
    "get_sub_block_idx get_sub_block_num get_system_cycle get_task_ratio trap",
    vec_binary="add add_deq_relu add_relu bilinear_interpolation bitwise_and bitwise_or div fused_mul_add "
    "fused_mul_add_relu max min mul mul_add_dst mul_cast sub sub_relu",
    vec_binary_scalar="adds leaky_relu maxs mins muls shift_left shift_right",
    vec_brcb="brcb",
    vec_cmpsel="compare compare_scalar get_cmp_mask select set_cmp_mask",
    vec_copy="copy",
    vec_duplicate="duplicate",
    vec_gather="gather gatherb",
    vec_gather_mask="gather_mask get_gather_mask_remain_count",
    vec_mask="reset_mask set_mask_count set_mask_norm set_vector_mask",
    vec_reduce="block_reduce_max block_reduce_min block_reduce_sum pair_reduce_sum reduce_max reduce_min reduce_sum "
    "get_acc_val repeat_reduce_sum whole_reduce_max whole_reduce_min whole_reduce_sum",
    vec_scatter="scatter",
    vec_ternary_scalar="axpy",
    vec_transpose="trans_data_to_5hd transpose",
    vec_unary="abs bitwise_not exp ln reciprocal relu rsqrt sqrt",
    vec_vconv="add_relu_cast cast cast_deq set_deq_scale sub_relu_cast",
)
