// It hides the toolkit's, whose library is not there.
#pragma once

#include "../../../../../tiling/platform/platform_ascendc.h"
