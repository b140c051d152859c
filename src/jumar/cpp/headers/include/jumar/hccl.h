// Collectives from inside a kernel.
#pragma once

namespace AscendC {

using HcclHandle = int8_t;
inline constexpr uint32_t HCCL_GROUP_ID_0 = 0;

struct HcclServerConfig {
    CoreType type;
    int64_t blockId;
};
inline constexpr HcclServerConfig DEFAULT_CFG{CoreType::DEFAULT, 0};

}  // namespace AscendC

#include "jumar/generated/hccl.h"

namespace jumar {

// InitV2 is often given a pointer to the Mc2InitTiling alone. That says where the blocks behind it are.
inline uint64_t hccl_tiling_bytes(const void* tiling)
{
    const auto* head = static_cast<const HcclTilingHead*>(tiling);
    uint64_t end = sizeof(Mc2InitTiling);
    for (uint32_t i = 0; i < head->count && i < sizeof(head->offsets) / sizeof(uint32_t); ++i) {
        if (head->offsets[i] + sizeof(Mc2CcTiling) > end) end = head->offsets[i] + sizeof(Mc2CcTiling);
    }
    return end;
}

}  // namespace jumar

namespace AscendC {

template <HcclServerType server = HCCL_SERVER_TYPE_AICPU, const auto& config = DEFAULT_CFG> class Hccl {
    static constexpr int64_t jumar_core = int64_t(config.type), jumar_block = config.blockId;
    const char* jumar_tiling = nullptr;

public:
    JUMAR_PLAIN_OBJECT(Hccl, "Hccl", int(server), jumar_core, jumar_block)
#include "jumar/generated/Hccl.inc"

    template <bool sync = true> int32_t Iterate(HcclHandle handle, uint16_t* const& slices, uint16_t count) const
    {
        uint16_t own[jumar::hccl_max_slices];
        const int32_t filled = jumar_iterate<sync>(handle, own, count);
        for (int32_t i = 0; i < filled; ++i) slices[i] = own[i];
        return filled;
    }

    // The older pair of calls takes addresses where the newer takes an offset.
    void Init(GM_ADDR context, const void* tiling) { InitV2(context, jumar_tiling = static_cast<const char*>(tiling)); }
    int32_t SetCcTiling(const void* block) { return SetCcTilingV2(static_cast<const char*>(block) - jumar_tiling); }
};

}  // namespace AscendC
