// One buffer, with no set before the loop: the first round skips its wait, and the last its set.
#include "kernel_operator.h"

using namespace AscendC;

extern "C" __global__ __vector__ void scale(__gm__ float* data, uint32_t tiles)
{
    GlobalTensor<float> rows;
    rows.SetGlobalBuffer(data);
    LocalTensor<float> row(TPosition::VECIN, 0, 64);
    for (uint32_t tile = 0; tile < tiles; ++tile) {
        if (tile != 0) {
            WaitFlag<HardEvent::MTE3_MTE2>(EVENT_ID0);
        }
        DataCopy(row, rows[tile * 64], 64);
        SetFlag<HardEvent::MTE2_V>(EVENT_ID0);
        WaitFlag<HardEvent::MTE2_V>(EVENT_ID0);
        for (uint32_t step = 0; step < tiles; ++step) {
            Muls(row, row, 2.0f, 64);
        }
        SetFlag<HardEvent::V_MTE3>(EVENT_ID0);
        WaitFlag<HardEvent::V_MTE3>(EVENT_ID0);
        DataCopy(rows[tile * 64], row, 64);
        if (tile + 1 != tiles) {
            SetFlag<HardEvent::MTE3_MTE2>(EVENT_ID0);
        }
    }
}
