// Ascend C's named numbers. The sizes of the memories are generated from the chips' descriptions.
#pragma once

#include "jumar/generated/sizes.h"

#ifndef K_MAX_SHAPE_DIM
#define K_MAX_SHAPE_DIM 8
#endif

namespace AscendC {

inline constexpr int32_t ONE_BYTE_BIT_SIZE = 8;
inline constexpr uint8_t B8_BYTE_SIZE = 1, B16_BYTE_SIZE = 2, B32_BYTE_SIZE = 4, B64_BYTE_SIZE = 8;
inline constexpr uint32_t INT4_BIT_NUM = 4, INT4_TWO = 2;
inline constexpr int32_t HALF_FACTOR = 2, DOUBLE_FACTOR = 2, K_MAX_DIM = 8;
inline constexpr uint32_t F32_INF = 0xffu << 23, F32_NEG_INF = 0x1ffu << 23, F32_NAN = 0x1ffu << 22;

// Blocks, and the repeats of the vector unit.
inline constexpr int32_t DEFAULT_BLK_NUM = ONE_REPEAT_BYTE_SIZE / ONE_BLK_SIZE, DEFAULT_BLOCK_SIZE = ONE_REPEAT_BYTE_SIZE;
inline constexpr int32_t DEFAULT_BLK_STRIDE = 1, DEFAULT_REDUCE_DST_REP_STRIDE = 1, VREDUCE_PER_REP_OUTPUT = 2;
inline constexpr int32_t MIN_REPEAT_TIMES = 0, MAX_REPEAT_TIMES = 255;
inline constexpr uint8_t DEFAULT_REPEAT_STRIDE = DEFAULT_BLK_NUM, HALF_DEFAULT_REPEAT_STRIDE = DEFAULT_BLK_NUM / 2;
inline constexpr uint8_t ONE_FOURTH_DEFAULT_REPEAT_STRIDE = DEFAULT_BLK_NUM / 4;
inline constexpr uint8_t B16_DATA_NUM_PER_BLOCK = ONE_BLK_SIZE / 2, B32_DATA_NUM_PER_BLOCK = ONE_BLK_SIZE / 4;
inline constexpr int32_t B16_DATA_NUM_PER_REPEAT = ONE_REPEAT_BYTE_SIZE / 2;
inline constexpr int32_t B32_DATA_NUM_PER_REPEAT = ONE_REPEAT_BYTE_SIZE / 4;
inline constexpr uint32_t ONE_BLK_HALF_NUM = B16_DATA_NUM_PER_BLOCK, ONE_BLK_FLOAT_NUM = B32_DATA_NUM_PER_BLOCK;
inline constexpr uint32_t ONE_REPEAT_HALF_SIZE = B16_DATA_NUM_PER_REPEAT, HALF_REPEAT_SIZE = ONE_REPEAT_HALF_SIZE;
inline constexpr uint32_t ONE_REPEAT_FLOAT_SIZE = B32_DATA_NUM_PER_REPEAT, FLOAT_REPEAT_SIZE = ONE_REPEAT_FLOAT_SIZE;
inline constexpr uint32_t MAX_REPEAT_HALF_SIZE = MAX_REPEAT_TIMES * ONE_REPEAT_HALF_SIZE;
inline constexpr uint32_t MAX_REPEAT_FLOAT_SIZE = MAX_REPEAT_TIMES * ONE_REPEAT_FLOAT_SIZE;
inline constexpr uint32_t BRCB_BROADCAST_NUMBER = DEFAULT_BLK_NUM;
inline constexpr int32_t NCHW_CONV_ADDR_LIST_SIZE = 16;
inline constexpr uint8_t MRG_SORT_ELEMENT_LEN = 4, VDEQ_TENSOR_SIZE = 16;

// Masks. A placeholder goes where a call takes the mask that is already set.
inline constexpr int32_t FULL_MASK_LEN = 128, HALF_MASK_LEN = 64;
inline constexpr uint64_t FULL_MASK = ~uint64_t(0), MASK_PLACEHOLDER = 0, MASK_PLACEHOLDER_LIST[2] = {};

// Copies and fractals.
inline constexpr uint8_t DEFAULT_DATA_COPY_NBURST = 1, DEFAULT_DATA_COPY_STRIDE = 0, PAD_SIZE = 4;
inline constexpr int32_t DEFAULT_C0_SIZE = ONE_BLK_SIZE, BLOCK_CUBE = 16, CUBE_MAX_SIZE = BLOCK_CUBE * BLOCK_CUBE;
inline constexpr int32_t BYTE_PER_FRACTAL = BLOCK_CUBE * DEFAULT_C0_SIZE;

inline constexpr uint32_t CACHE_LINE_SIZE = 64, TMP_UB_SIZE = 8 << 10;
inline constexpr size_t RESERVED_WORKSPACE = (JUMAR_NPU_ARCH == 2002 ? 2 : 16) << 20;

}  // namespace AscendC
