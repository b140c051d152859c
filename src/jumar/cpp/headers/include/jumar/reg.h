// AscendC::Reg, the Ascend 950's register API. Every function forwards to the compiler's built-ins.
#pragma once

#include "jumar/precision.h"
#include "jumar/reg/types.h"
#include "jumar/reg/masks.h"
#include "jumar/reg/lanes.h"
#include "jumar/reg/arithmetic.h"
#include "jumar/reg/conversions.h"
#include "jumar/reg/reductions.h"
#include "jumar/reg/memory.h"
