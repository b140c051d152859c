// The cube's constants, and its calls that are other names for generated ones.
#pragma once

#include "jumar/aipp.h"

namespace AscendC {

using LoadData2dParams = LoadData2DParams;
using FixpipeParamsM300 = FixpipeParamsV220;
using FixpipeParamsM310 = FixpipeParamsV220;

inline constexpr FixpipeConfig CFG_NZ{CO2Layout::NZ};
inline constexpr FixpipeConfig CFG_ROW_MAJOR{CO2Layout::ROW_MAJOR};
inline constexpr FixpipeConfig CFG_COLUMN_MAJOR{CO2Layout::COLUMN_MAJOR};
inline constexpr IsResetLoad3dConfig IS_RESER_LOAD3D_DEFAULT_CONFIG{};

enum class HF32Mode { ENABLE, DISABLE };
enum class HF32TransMode { NEAREST_ZERO, NEAREST_EVEN };

inline void SetHF32Mode(HF32Mode mode) { SetHF32Mode(mode == HF32Mode::ENABLE); }
inline void SetHF32TransMode(HF32TransMode mode) { SetHF32TransMode(mode == HF32TransMode::NEAREST_ZERO); }
inline void SetMMRowMajor() { SetMMLayoutTransform(true); }
inline void SetMMColumnMajor() { SetMMLayoutTransform(false); }

template <typename T, typename U = T> inline void Fill(const LocalTensor<T>& dst, const InitConstValueParams<U>& params)
{
    InitConstValue(dst, params);
}

inline void Load3DSetFMatrixCal(uint16_t height, uint16_t width, const uint8_t pads[4])
{
    SetFmatrix(height, width, pads, FmatrixMode::FMATRIX_LEFT);
}

template <typename T> inline void Load3DSetPaddingCal(T value) { SetLoadDataPaddingValue(value); }

}  // namespace AscendC
