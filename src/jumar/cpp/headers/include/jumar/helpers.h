// Small functions of Ascend C that are plain C++.
#pragma once

namespace AscendC {

// These four cut their arguments to 32 bits, as the vendor's do.
constexpr uint32_t DivCeil(uint32_t n, uint32_t step) { return Std::ceil_division(n, step); }
constexpr uint32_t Ceil(uint32_t n, uint32_t step) { return DivCeil(n, step); }
constexpr uint32_t ConstCeil(uint32_t n, uint32_t step) { return DivCeil(n, step); }
constexpr uint32_t AlignUp(uint32_t n, uint32_t step) { return Std::ceil_align(n, step); }
constexpr int32_t CeilDivision(int32_t n, int32_t step) { return step ? Std::ceil_division(n, step) : 0; }
template <typename T> constexpr T CeilAlign(T n, T step) { return step ? Std::ceil_align(n, step) : 0; }

// The elements across a fractal. The vendor counts 16 for every type that its chip's cube has no other width for.
template <typename T> constexpr int32_t AuxGetC0Size()
{
    constexpr bool is_known = JUMAR_NPU_ARCH == 3510 ? sizeof(T) == 1 : Std::is_one_of_v<T, int8_t, int4b_t>;
    return is_known || sizeof(T) == 4 ? 8 * ONE_BLK_SIZE / SizeOfBits<T>::value : BLOCK_CUBE;
}

inline float Cast(const bfloat16_t& x) { return float(x); }
inline bfloat16_t Cast(const float& x) { return bfloat16_t(x); }
inline float ToFloat(const bfloat16_t& x) { return Cast(x); }
inline bfloat16_t ToBfloat16(const float& x) { return Cast(x); }

template <typename From, typename To> constexpr To GetScalarBitcodeValue(From x)
{
    if constexpr (sizeof(From) == sizeof(To)) {
        return __builtin_bit_cast(To, x);
    } else {
        To bits{};
        __builtin_memcpy(&bits, &x, Std::min(sizeof(From), sizeof(To)));
        return bits;
    }
}
template <typename From> inline uint64_t GetScalarBitcodeValue(From x) { return GetScalarBitcodeValue<From, uint64_t>(x); }

inline void SetSysWorkspaceForce(GM_ADDR workspace) { SetSysWorkspace(workspace); }

// The system's part of a workspace comes first. An operator's entry code would have made it the system workspace.
inline GM_ADDR GetUserWorkspace(GM_ADDR workspace)
{
    GM_ADDR system = ::GetSysWorkSpacePtr();
    return (system ? system : workspace) + RESERVED_WORKSPACE;
}

// The simulator's cores reach each other's flags without an address.
inline void SetSyncBaseAddr(uint64_t) {}

// The simulator moves no access past another, so a compiler's barrier has nothing to stop.
inline void Barrier() {}

// These act only where several kernels are fused into one.
template <pipe_t = PIPE_MTE3, pipe_t = PIPE_FIX> inline void SetNextTaskStart() {}
inline void WaitPreTaskEnd() {}

// These feed the bounds checks of the vendor's debugging build. Here every access is checked against its allocation.
inline void OOMInit() {}
template <typename T> inline void OOMCheckAddrRange(T*, uint64_t) {}
template <typename T> inline void OOMCheckTensorListRange(T*, int) {}

}  // namespace AscendC
