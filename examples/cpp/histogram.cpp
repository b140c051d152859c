// Counts the bytes of an array, as a pure SIMT kernel. Each block counts in UB, and then adds its counts to the total.
#include "simt_api/asc_simt.h"

constexpr uint32_t BINS = 256;

__global__ void histogram(uint32_t* counts, const uint8_t* data, uint32_t length)
{
    __ubuf__ uint32_t own[BINS];
    for (uint32_t bin = threadIdx.x; bin < BINS; bin += blockDim.x) {
        own[bin] = 0;
    }
    asc_syncthreads();
    for (uint32_t i = blockIdx.x * blockDim.x + threadIdx.x; i < length; i += gridDim.x * blockDim.x) {
        asc_atomic_add(&own[data[i]], 1);
    }
    asc_syncthreads();
    for (uint32_t bin = threadIdx.x; bin < BINS; bin += blockDim.x) {
        asc_atomic_add(&counts[bin], own[bin]);
    }
}
