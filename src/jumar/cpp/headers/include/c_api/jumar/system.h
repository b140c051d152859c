// The C API's synchronisation, system variables, caches, atomic modes and scalar functions.
#pragma once

#define ASC_IS_AIC ASCEND_IS_AIC
#define ASC_IS_AIV ASCEND_IS_AIV
#define ASC_IS_NOT_AIC ASCEND_IS_NOT_AIC
#define ASC_IS_NOT_AIV ASCEND_IS_NOT_AIV

inline void asc_init()
{
    if ASC_IS_AIV {
        set_atomic_none();
        set_mask_norm();
        set_vector_mask(~0ull, ~0ull);
    }
}

namespace jumar::c_api {

// The vector pipe and the other copy pipe wait for this one, and so does its own next copy.
inline void after_copies(pipe_t pipe, pipe_t other, int id)
{
    set_flag(pipe, other, id);
    set_flag(pipe, PIPE_V, id);
    wait_flag(pipe, other, id);
    wait_flag(pipe, PIPE_V, id);
    pipe_barrier(pipe);
}

inline void arrive(int mode, pipe_t pipe, uint16_t id) { ffts_cross_core_sync(pipe, 1 | mode << 4 | (id & 15) << 8); }

}  // namespace jumar::c_api

inline void asc_sync() { pipe_barrier(PIPE_ALL); }
inline void asc_sync_vec() { pipe_barrier(PIPE_ALL); }
inline void asc_sync_mte2(int id) { jumar::c_api::after_copies(PIPE_MTE2, PIPE_MTE3, id); }
inline void asc_sync_mte3(int id) { jumar::c_api::after_copies(PIPE_MTE3, PIPE_MTE2, id); }
#define asc_sync_pipe pipe_barrier
#define asc_sync_notify set_flag
#define asc_sync_wait wait_flag
#define asc_sync_data_barrier dsb
#if JUMAR_NPU_ARCH == 3510
// The calls between cores are built-ins here.
enum ascMutexExecuteMode { ASC_LOCK_BLOCK, ASC_LOCK_NON_BLOCK };
#define asc_lock get_buf
#define asc_unlock rls_buf
constexpr int64_t asc_get_vf_len() { return 256; }
#else
inline void asc_sync_inter_arrive(pipe_t pipe, uint16_t id) { jumar::c_api::arrive(0, pipe, id); }
inline void asc_sync_subblock_arrive(pipe_t pipe, uint16_t id) { jumar::c_api::arrive(1, pipe, id); }
inline void asc_sync_block_arrive(pipe_t pipe, uint16_t id) { jumar::c_api::arrive(2, pipe, id); }
// On A2 a wait has neither a mode nor a pipe.
inline void asc_sync_inter_wait(pipe_t, int64_t id) { wait_flag_dev(id); }
inline void asc_sync_subblock_wait(pipe_t, int64_t id) { wait_flag_dev(id); }
inline void asc_sync_block_wait(pipe_t, int64_t id) { wait_flag_dev(id); }
#endif

inline int64_t asc_get_block_idx() { return get_block_idx(); }
inline int64_t asc_get_block_num() { return get_block_num(); }
inline int64_t asc_get_sub_block_id() { return get_subblockid(); }
inline int64_t asc_get_sub_block_num() { return get_subblockdim(); }
inline int64_t asc_get_system_cycle() { return get_sys_cnt(); }
inline int64_t asc_get_program_counter() { return get_pc(); }
inline uint64_t asc_get_phy_buf_addr(uint64_t offset) { return get_imm(offset); }
inline void asc_get_arch_ver(uint32_t& version) { version = JUMAR_ARCH_VERSION; }
inline void asc_set_ffts_base_addr(uint64_t address) { set_ffts_base_addr(address); }

inline void asc_dcci_single(__gm__ void* line) { dcci(line, SINGLE_CACHE_LINE); }
inline void asc_ub_dcci_single(__ubuf__ void* line) { dcci(line, SINGLE_CACHE_LINE); }
inline void asc_dcci_entire_all() { dcci((__gm__ void*)0, ENTIRE_DATA_CACHE, CACHELINE_ALL); }
inline void asc_dcci_entire_out() { dcci((__gm__ void*)0, ENTIRE_DATA_CACHE, CACHELINE_OUT); }
inline void asc_dcci_entire_atomic() { dcci((__gm__ void*)0, ENTIRE_DATA_CACHE, CACHELINE_ATOMIC); }
inline void asc_dcci_entire_ub() { dcci((__ubuf__ void*)0, ENTIRE_DATA_CACHE, CACHELINE_UB); }
inline void asc_datacache_preload(__gm__ uint64_t* address, int64_t offset) { dc_preload(address, offset); }
inline void asc_icache_preload(const void*, int64_t length) { icache_preload(length); }
inline int64_t asc_get_icache_preload_status() { return get_icache_prl_st(); }

#define JUMAR_ATOMIC_MODES(type, letters)                                                                             \
    inline void asc_set_atomic_add_##type() { set_atomic_add(), set_atomic_##letters(); }                             \
    inline void asc_set_atomic_max_##type() { set_atomic_max(), set_atomic_##letters(); }                             \
    inline void asc_set_atomic_min_##type() { set_atomic_min(), set_atomic_##letters(); }
JUMAR_ATOMIC_MODES(float, f32)
JUMAR_ATOMIC_MODES(float16, f16)
JUMAR_ATOMIC_MODES(bfloat, bf16)
JUMAR_ATOMIC_MODES(int, s32)
JUMAR_ATOMIC_MODES(int16, s16)
JUMAR_ATOMIC_MODES(int8, s8)
inline void asc_set_atomic_none() { set_atomic_none(); }

inline int64_t asc_clz(uint64_t bits) { return clz(bits); }
inline int64_t asc_ffs(uint64_t bits) { return sff1(bits); }
inline int64_t asc_ffz(uint64_t bits) { return sff0(bits); }
inline int64_t asc_popc(uint64_t bits) { return bcnt1(bits); }
inline int64_t asc_zero_bits_cnt(uint64_t bits) { return bcnt0(bits); }
inline int64_t asc_sflbits(int64_t value) { return sflbits(value); }
inline uint64_t asc_set_nthbit(uint64_t bits, int64_t index) { return sbitset1(bits, index); }
inline uint64_t asc_clear_nthbit(uint64_t bits, int64_t index) { return sbitset0(bits, index); }
inline int32_t asc_float2int32_rn(float value) { return conv_f322s32r(value); }
inline int32_t asc_float2int32_rna(float value) { return conv_f322s32a(value); }
inline int32_t asc_float2int32_rd(float value) { return conv_f322s32f(value); }
inline int32_t asc_float2int32_ru(float value) { return conv_f322s32c(value); }
template <typename T> inline void asc_store_dev(__gm__ T* address, jumar::Same<T> value) { st_dev(value, address, 0); }
