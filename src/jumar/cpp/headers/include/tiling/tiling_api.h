// The host's tilers. `jumar/cpp/host/api/tilers.py` declares their functions and methods.
#pragma once

#include <algorithm>
#include <iostream>
#include <string>

#include "graph/types.h"
#include "kernel_tiling/kernel_tiling.h"
#include "register/tilingdata_base.h"
#include "tiling/platform/platform_ascendc.h"

// A file with kernels has these already. The vendor's `half` is as here, so its size is 8 in a tiling function.
#ifndef __CCE__
namespace matmul_tiling {
using half = double;
}
namespace AscendC {
inline constexpr uint32_t BLOCK_CUBE = 16, ONE_BLK_SIZE = 32;
}
#endif

namespace optiling {
#include "jumar/host/generated/host_tilings.h"
}

namespace matmul_tiling {

#include "jumar/host/generated/matmul_enums.h"

struct MatmulConfigParams {
    int32_t mmConfigType;
    bool enableL1CacheUB;
    ScheduleType scheduleType;
    MatrixTraverse traverse;
    bool enVecND2NZ;

    MatmulConfigParams(int32_t type = 1, bool cachesUb = false, ScheduleType schedule = ScheduleType::INNER_PRODUCT,
                       MatrixTraverse order = MatrixTraverse::NOSET, bool convertsOnVector = false)
        : mmConfigType(type), enableL1CacheUB(cachesUb), scheduleType(schedule), traverse(order),
          enVecND2NZ(convertsOnVector)
    {}
};

struct PlatformInfo {
    platform_ascendc::SocVersion socVersion;
    uint64_t l1Size = 0, l0CSize = 0, ubSize = 0, l0ASize = 0, l0BSize = 0;
};

#define JUMAR_FROM_SIZES(Tiler) \
    explicit Tiler(const PlatformInfo& sizes) : Tiler() { SetBufferSpace(sizes.l1Size, sizes.l0CSize, sizes.ubSize); }

struct MatmulApiTilingBase : ::jumar::host::Object {
#include "jumar/host/generated/MatmulApiTilingBase.h"

    void SetMatmulConfigParams(const MatmulConfigParams& all)
    {
        SetMatmulConfigParams(all.mmConfigType, all.enableL1CacheUB, all.scheduleType, all.traverse, all.enVecND2NZ);
    }
};

struct MatmulApiTiling : MatmulApiTilingBase {
#include "jumar/host/generated/MatmulApiTiling.h"
    JUMAR_FROM_SIZES(MatmulApiTiling)
};

struct MultiCoreMatmulTiling : MatmulApiTilingBase {
#include "jumar/host/generated/MultiCoreMatmulTiling.h"
    JUMAR_FROM_SIZES(MultiCoreMatmulTiling)
};

struct BatchMatmulTiling : MatmulApiTilingBase {
#include "jumar/host/generated/BatchMatmulTiling.h"
    JUMAR_FROM_SIZES(BatchMatmulTiling)
};

}  // namespace matmul_tiling

namespace AscendC {

using TensorShape = ge::Shape;
using TensorDataType = ge::DataType;
// The toolkit's kernel headers define it too, under the same guard.
#ifndef ASCC_ENUM_REDUCEPATTERN
#define ASCC_ENUM_REDUCEPATTERN
enum class ReducePattern : uint32_t { AR, RA };
#endif

#include "jumar/host/generated/tiling_functions.h"

struct Mc2CcTilingConfig : ::jumar::host::Object {
#include "jumar/host/generated/Mc2CcTilingConfig.h"
};

}  // namespace AscendC
