// A Matmul's template arguments: the types of its matrices, its config and its constant tiling.
#pragma once

#include "kernel_operator.h"

namespace jumar {
template <int64_t...> struct Constants {};
}

#define JUMAR_MORE_OF_MatmulConfig bool enableL1BankConflictOptimise = false; bool enableRelu = false;
#include "jumar/generated/matmul.h"

constexpr MatmulConfig GetNormalConfig(
    bool longRows = false, bool nBatch = false, bool onVector = false, BatchMode batches = BatchMode::BATCH_LESS_THAN_L1,
    bool reuse = true, IterateOrder order = IterateOrder::UNDEF, ScheduleType schedule = ScheduleType::INNER_PRODUCT,
    bool unitFlag = true, bool dualMaster = false, BatchOutMode output = SINGLE_BATCH)
{
    MatmulConfig c = jumar::schedules::norm;
    c.intrinsicsCheck = longRows, c.isNBatch = nBatch, c.enVecND2NZ = onVector, c.batchMode = batches;
    c.enableReuse = reuse, c.iterateOrder = order, c.scheduleType = schedule, c.enUnitFlag = unitFlag;
    c.enableMixDualMaster = dualMaster, c.bmmOutMode = output;
    return c;
}

constexpr MatmulConfig GetMDLConfig(
    bool longRows = false, bool nBatch = false, uint32_t preload = 0, bool onVector = false, bool perTensor = false,
    bool hasOffset = false, bool unitFlag = false, bool reuse = true, bool reuseUb = true, bool cacheUb = false,
    bool dualMaster = false, bool reorderK = false, bool avoidBanks = false)
{
    MatmulConfig c = jumar::schedules::mdl;
    c.intrinsicsCheck = longRows, c.isNBatch = nBatch, c.doMTE2Preload = preload, c.enVecND2NZ = onVector;
    c.isPerTensor = perTensor, c.hasAntiQuantOffset = hasOffset, c.enUnitFlag = unitFlag, c.enableReuse = reuse;
    c.enableUBReuse = reuseUb, c.enableL1CacheUB = cacheUb, c.enableMixDualMaster = dualMaster;
    c.enableKdimReorderLoad = reorderK, c.enableL1BankConflictOptimise = avoidBanks;
    return c;
}

constexpr MatmulConfig GetSpecialMDLConfig(
    bool longRows = false, bool nBatch = false, uint32_t preload = 0, bool onVector = false, bool perTensor = false,
    bool hasOffset = false)
{
    MatmulConfig c = jumar::schedules::special_mdl;
    c.intrinsicsCheck = longRows, c.isNBatch = nBatch, c.doMTE2Preload = preload, c.enVecND2NZ = onVector;
    c.isPerTensor = perTensor, c.hasAntiQuantOffset = hasOffset;
    return c;
}

constexpr MatmulConfig GetBasicConfig(
    uint32_t m, uint32_t n, uint32_t k, bool longRows = false, bool nBatch = false,
    BatchMode batches = BatchMode::BATCH_LESS_THAN_L1)
{
    MatmulConfig c = jumar::schedules::basic;
    c.basicM = m, c.basicN = n, c.basicK = k, c.intrinsicsCheck = longRows, c.isNBatch = nBatch, c.batchMode = batches;
    return c;
}

constexpr MatmulConfig GetSpecialBasicConfig(
    uint32_t m, uint32_t n, uint32_t k, uint32_t coreM, uint32_t coreN, uint32_t coreK, uint32_t stepM, uint32_t stepN,
    bool longRows = false, bool nBatch = false, BatchMode batches = BatchMode::BATCH_LESS_THAN_L1)
{
    MatmulConfig c = jumar::schedules::special_basic;
    c.basicM = m, c.basicN = n, c.basicK = k, c.singleCoreM = coreM, c.singleCoreN = coreN, c.singleCoreK = coreK;
    c.stepM = stepM, c.stepN = stepN, c.intrinsicsCheck = longRows, c.isNBatch = nBatch, c.batchMode = batches;
    return c;
}

constexpr MatmulConfig GetIBShareNormConfig(
    bool longRows = false, bool nBatch = false, bool onVector = false, BatchMode batches = BatchMode::BATCH_LESS_THAN_L1,
    bool doubleCache = false, bool unitFlag = true)
{
    MatmulConfig c = jumar::schedules::ib_share;
    c.intrinsicsCheck = longRows, c.isNBatch = nBatch, c.enVecND2NZ = onVector, c.batchMode = batches;
    c.enableDoubleCache = doubleCache, c.enUnitFlag = unitFlag;
    return c;
}

inline constexpr MatmulConfig CFG_NORM = GetNormalConfig(), CFG_MDL = GetMDLConfig();
inline constexpr MatmulConfig CFG_IBSHARE_NORM = GetIBShareNormConfig(), MM_CFG_BB = GetBasicConfig(128, 128, 128);

// The groups of options that GetMMConfig takes.
struct MatmulShapeParams {
    uint32_t singleCoreM, singleCoreN, singleCoreK, basicM, basicN, basicK;

    constexpr void jumar_apply(MatmulConfig& c) const
    {
        c.singleCoreM = singleCoreM, c.singleCoreN = singleCoreN, c.singleCoreK = singleCoreK;
        c.basicM = basicM, c.basicN = basicN, c.basicK = basicK;
    }
};

struct MatmulQuantParams {
    bool isPerTensor, hasAntiQuantOffset;

    constexpr void jumar_apply(MatmulConfig& c) const
    {
        c.isPerTensor = isPerTensor, c.hasAntiQuantOffset = hasAntiQuantOffset;
    }
};

struct MatmulBatchParams {
    bool isNBatch;
    BatchMode batchMode;
    bool isBiasBatch = true;
    BatchOutMode bmmOutMode = SINGLE_BATCH;

    constexpr void jumar_apply(MatmulConfig& c) const
    {
        c.isNBatch = isNBatch, c.batchMode = batchMode, c.isBiasBatch = isBiasBatch, c.bmmOutMode = bmmOutMode;
    }
};

struct MatmulBiasParams {
    bool enableSetBias = true;

    constexpr void jumar_apply(MatmulConfig& c) const { c.enableSetBias = enableSetBias; }
};

struct MatmulFuncParams {
    bool intrinsicsCheck, enVecND2NZ, enableDoubleCache, enableL1CacheUB;
    uint32_t doMTE2Preload;
    IterateOrder iterateOrder;
    ScheduleType scheduleType;
    bool enableReuse = true, enableUBReuse = false, isPartialOutput = false, isA2B2Shared = false;
    bool isEnableChannelSplit = false, enableKdimReorderLoad = false, enableL1BankConflictOptimise = false;
    bool enableRelu = false;

    constexpr void jumar_apply(MatmulConfig& c) const
    {
        c.intrinsicsCheck = intrinsicsCheck, c.enVecND2NZ = enVecND2NZ, c.enableDoubleCache = enableDoubleCache;
        c.enableL1CacheUB = enableL1CacheUB, c.doMTE2Preload = doMTE2Preload, c.iterateOrder = iterateOrder;
        c.scheduleType = scheduleType, c.enableReuse = enableReuse, c.enableUBReuse = enableUBReuse;
        c.isPartialOutput = isPartialOutput, c.isA2B2Shared = isA2B2Shared, c.enableRelu = enableRelu;
        c.isEnableChannelSplit = isEnableChannelSplit, c.enableKdimReorderLoad = enableKdimReorderLoad;
        c.enableL1BankConflictOptimise = enableL1BankConflictOptimise;
    }
};

template <MatmulConfigMode mode, typename... Groups> constexpr MatmulConfig GetMMConfig(const Groups&... groups)
{
    MatmulConfig c = mode == MatmulConfigMode::CONFIG_NORM      ? CFG_NORM
                     : mode == MatmulConfigMode::CONFIG_MDL     ? CFG_MDL
                     : mode == MatmulConfigMode::CONFIG_IBSHARE ? CFG_IBSHARE_NORM
                                                                : GetSpecialMDLConfig();
    (groups.jumar_apply(c), ...);
    return c;
}

namespace AscendC {

template <TPosition at, CubeFormat lying, typename Element, bool mayTranspose = false,
          LayoutMode batches = LayoutMode::NONE, bool shared = false, TPosition from = TPosition::GM>
struct MatmulType {
    using T = Element;
    static constexpr TPosition pos = at, srcPos = from;
    static constexpr CubeFormat format = lying;
    static constexpr LayoutMode layout = batches;
    static constexpr bool isTrans = mayTranspose, ibShare = shared, jumar_sparse = false, jumar_scaled = false;
};

template <TPosition at, TPosition indexAt, CubeFormat lying, typename Element, bool mayTranspose = false,
          LayoutMode batches = LayoutMode::NONE, bool shared = false>
struct SparseMatmulType : MatmulType<at, lying, Element, mayTranspose, batches, shared> {
    static constexpr TPosition indexPosition = indexAt;
    static constexpr bool jumar_sparse = true;
};

template <TPosition at, TPosition scalesAt, CubeFormat lying, typename Element, bool mayTranspose = false,
          TPosition from = TPosition::GM, CubeFormat scalesLying = lying, bool mayTransposeScales = mayTranspose,
          TPosition scalesFrom = from>
struct MatmulTypeWithScale : MatmulType<at, lying, Element, mayTranspose, LayoutMode::NONE, false, from> {
    static_assert(scalesAt == TPosition::GM && scalesLying != CubeFormat::NZ,
                  "Jumar simulates block scales only where they are an ND matrix in global memory");
    static constexpr TPosition scalePosition = scalesAt, srcScalePos = scalesFrom;
    static constexpr CubeFormat scaleFormat = scalesLying;
    static constexpr bool isScaleTrans = mayTransposeScales, jumar_scaled = true;
};

// The type that products of T add up in.
template <typename T> struct GetMmDstType {
    using Type = std::conditional_t<std::is_same_v<T, int8_t> || std::is_same_v<T, int4b_t>, int32_t, float>;
};
template <typename T> using GetDstType = GetMmDstType<T>;

constexpr MatmulConfig ToMatmulConfig(const MatmulConfig& config) { return config; }
constexpr MatmulConfig ToMatmulConfig(const MatmulApiStaticTiling& tiling) { return tiling.cfg; }

// A kernel computes with the result while it is compiled. A test holds it equal to `get_matmul_api_tiling`.
template <typename A, typename B, typename C, typename Bias>
constexpr MatmulApiStaticTiling GetMatmulApiTiling(const MatmulConfig& c, int32_t l1Bytes = jumar::matmul_l1_bytes)
{
    MatmulApiStaticTiling t;
    t.cfg = c;
    const int32_t m = c.basicM, n = c.basicN, k = c.basicK;
    if (!(m && n && k)) return t;
    const int32_t rowBytes = k * SizeOfBits<typename A::T>::value / 8;
    t.baseM = m, t.baseN = n, t.baseK = k, t.isBias = c.enableSetBias;
    t.dbL0A = 2 * m * rowBytes <= jumar::matmul_l0_bytes ? 2 : 1;
    t.dbL0B = 2 * n * rowBytes <= jumar::matmul_l0_bytes ? 2 : 1;
    if (!(c.singleCoreM && c.singleCoreN && c.singleCoreK)) return t;
    t.M = t.singleCoreM = c.singleCoreM, t.N = t.singleCoreN = c.singleCoreN;
    t.Ka = t.Kb = t.singleCoreK = c.singleCoreK;
    const int32_t biasAndScales = (sizeof(float) + sizeof(uint64_t)) * n;
    const int32_t blocks = (l1Bytes - biasAndScales) / ((m + n) * k * int32_t(sizeof(typename A::T)));
    const int32_t needed = (t.Ka + k - 1) / k;
    t.stepKa = t.stepKb = blocks < 2 ? 1 : blocks / 2 < needed ? blocks / 2 : needed;
    t.depthA1 = t.depthB1 = t.stepKa * (blocks > 1 ? 2 : 1);
    t.stepM = t.stepN = t.dbL0C = 1, t.shareMode = t.shareUbSize = 0, t.shareL0CSize = sizeof(float) * m * n;
    return t;
}

}  // namespace AscendC
