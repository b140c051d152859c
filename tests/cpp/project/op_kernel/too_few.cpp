extern "C" __global__ __aicore__ void too_few(GM_ADDR x, GM_ADDR y) {}
