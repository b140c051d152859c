// The SIMT API: what the Ascend 950's threads may call.
#pragma once

#if JUMAR_NPU_ARCH == 3510
#include "simt_api/jumar/common.h"
#include "simt_api/jumar/numbers.h"
#include "simt_api/jumar/math.h"
#endif
