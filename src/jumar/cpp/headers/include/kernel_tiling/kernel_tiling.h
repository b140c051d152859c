// The tiling structs, as kernels read them.
#pragma once

#include <stdint.h>

#include "jumar/host/generated/tilings.h"
