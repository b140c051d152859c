#pragma once

#include <algorithm>  // programs count on getting it from here

#include "acl/acl.h"
#include "jumar/host/narrow_float.h"

namespace op {
using fp16_t = ::jumar::host::NarrowFloat<aclFloatToFloat16, aclFloat16ToFloat>;
}
