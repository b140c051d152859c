// A plain struct, which the host and the kernel both include.
#pragma once

#include "kernel_tiling/kernel_tiling.h"

struct MatmulAllReduceTiling {
    Mc2InitTiling init;  // always the first member
    Mc2CcTiling sum;
    TCubeTiling cube;  // for the rows that one vector core has of one tile
    uint32_t tiles;
};
