// What a tiling function may ask about the groups of ranks.
#pragma once

#include <cstdint>

namespace ge {

// It knows the groups that the operator's `HcclGroup` names.
class HcomTopoInfo {
public:
    static HcomTopoInfo& Instance();
    uint32_t GetGroupRankSize(const char* group, int64_t& ranks);
};

}  // namespace ge
