// The OP_LOG macros, with the two reports of the OPS_LOG family.
#pragma once

#include "jumar/host/operator/op_log.h"

#define OPS_REPORT_VECTOR_INNER_ERR OP_LOGE
#define OPS_REPORT_CUBE_INNER_ERR OP_LOGE
