// The SIMT API's 16-bit floats.
#pragma once

#include "simt_api/asc_simt.h"
#if JUMAR_NPU_ARCH == 3510
#include "simt_api/jumar/halves.h"
#endif
