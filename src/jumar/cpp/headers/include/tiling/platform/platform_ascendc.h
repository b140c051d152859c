// What the host may ask about the chip.
#pragma once

#include "jumar/host/requests.h"

enum class NpuArch : uint32_t {
    DAV_1001 = 1001, DAV_2002 = 2002, DAV_2201 = 2201, DAV_3002 = 3002, DAV_3003 = 3003, DAV_3102 = 3102, DAV_3113 = 3113,
    DAV_3510 = 3510, DAV_5102 = 5102, DAV_RESV = 0xFFFF
};

namespace fe {
class PlatFormInfos;
}

namespace platform_ascendc {

enum class CoreMemType { L0_A, L0_B, L0_C, L1, L2, UB, HBM, FB, BT, RESERVED };
enum class SocVersion {
    ASCEND910, ASCEND910B, ASCEND310P, ASCEND310B, ASCEND950, ASCEND910_95 = ASCEND950, ASCEND910_55,
    ASCEND310 = 9, ASCEND910_93 = 11, KIRINX90 = 19, KIRIN9030, RESERVED_VERSION = 99999
};

class Questions {
public:
#include "jumar/host/generated/PlatformAscendC.h"

protected:
    char chip_[32] = {};  // Empty for the one that kernels run on.
};

class PlatformAscendC : public Questions {
public:
    explicit PlatformAscendC(fe::PlatFormInfos*) {}

#ifdef JUMAR_OPERATOR
    // An operator's host code serves one chip and runs for every call, so it asks each question only once.
#define JUMAR_REMEMBERED(Get)                                                                                         \
    auto Get() const                                                                                                  \
    {                                                                                                                 \
        static const auto answer = Questions().Get();                                                                 \
        return *chip_ ? Questions::Get() : answer;                                                                    \
    }
    JUMAR_REMEMBERED(GetCoreNum)
    JUMAR_REMEMBERED(GetCoreNumAic)
    JUMAR_REMEMBERED(GetCoreNumAiv)
    JUMAR_REMEMBERED(GetLibApiWorkSpaceSize)
    JUMAR_REMEMBERED(GetSocVersion)
    JUMAR_REMEMBERED(GetCurNpuArch)
#undef JUMAR_REMEMBERED
    void GetCoreMemSize(CoreMemType memory, uint64_t& size) const
    {
        static uint64_t answers[size_t(CoreMemType::RESERVED)];
        if (*chip_ || size_t(memory) >= size_t(CoreMemType::RESERVED)) return Questions::GetCoreMemSize(memory, size);
        if (!answers[size_t(memory)]) Questions::GetCoreMemSize(memory, answers[size_t(memory)]);
        size = answers[size_t(memory)];
    }
#endif

    // The blocks that give each slice a vector core, or 0 if the chip has too few.
    uint32_t CalcTschNumBlocks(uint32_t slices, uint32_t cubeCores, uint32_t vectorCores) const
    {
        const uint32_t perBlock = cubeCores && vectorCores > cubeCores ? vectorCores / cubeCores : 1;
        return perBlock == 2 && slices > 2 * cubeCores ? 0 : (slices + perBlock - 1) / perBlock;
    }
    uint32_t CalcTschBlockDim(uint32_t slices, uint32_t cubeCores, uint32_t vectorCores) const
    {
        return CalcTschNumBlocks(slices, cubeCores, vectorCores);
    }

private:
    friend class PlatformAscendCManager;
};

class PlatformAscendCManager {
public:
    // The first call chooses the chip.
    static PlatformAscendC* GetInstance(const char* chip = nullptr)
    {
        static PlatformAscendC only = [chip] {
            PlatformAscendC made(nullptr);
            std::strncpy(made.chip_, chip ? chip : "", sizeof made.chip_ - 1);
            return made;
        }();
        return &only;
    }
};

}  // namespace platform_ascendc
