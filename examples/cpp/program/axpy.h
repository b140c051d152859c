#pragma once

#include "acl/acl.h"

// y += scale * x, on the device. `count` is a multiple of 8.
void LaunchAxpy(aclrtStream stream, float scale, float* x, float* y, uint32_t count);
