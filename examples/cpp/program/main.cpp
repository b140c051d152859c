// Plain C++, which the system's compiler builds: it moves the data, and checks the result.
#include <cstdio>
#include <cstdlib>
#include <vector>

#include "axpy.h"

static void Check(aclError status)
{
    if (status != ACL_SUCCESS) {
        std::fprintf(stderr, "ACL error %d: %s\n", status, aclGetRecentErrMsg());
        std::exit(1);
    }
}

static float* Upload(const std::vector<float>& values)
{
    void* memory = nullptr;
    const size_t size = values.size() * sizeof(float);
    Check(aclrtMalloc(&memory, size, ACL_MEM_MALLOC_HUGE_FIRST));
    Check(aclrtMemcpy(memory, size, values.data(), size, ACL_MEMCPY_HOST_TO_DEVICE));
    return static_cast<float*>(memory);
}

int main()
{
    const uint32_t count = 200000;
    std::vector<float> x(count), y(count), result(count);
    for (uint32_t i = 0; i < count; ++i) {
        x[i] = i % 1000;
        y[i] = i % 7;
    }

    aclrtStream stream = nullptr;
    Check(aclInit(nullptr));
    Check(aclrtSetDevice(0));
    Check(aclrtCreateStream(&stream));
    float *deviceX = Upload(x), *deviceY = Upload(y);
    LaunchAxpy(stream, 0.5f, deviceX, deviceY, count);
    Check(aclrtSynchronizeStream(stream));
    Check(aclrtMemcpy(result.data(), count * sizeof(float), deviceY, count * sizeof(float), ACL_MEMCPY_DEVICE_TO_HOST));

    uint32_t wrong = 0;
    for (uint32_t i = 0; i < count; ++i) {
        wrong += result[i] != y[i] + 0.5f * x[i];
    }
    std::printf("%u of %u results are wrong, on the %s\n", wrong, count, aclrtGetSocName());

    Check(aclrtFree(deviceX));
    Check(aclrtFree(deviceY));
    Check(aclrtDestroyStream(stream));
    Check(aclrtResetDevice(0));
    Check(aclFinalize());
    return wrong != 0;
}
