// Ascend C's basic API and its vector library.
#pragma once

#ifdef __NPU_COMPILER_INTERNAL_PURE_SIMT__
#error "kernel_operator.h is not for pure SIMT kernels; leave out --enable-simt, or include simt_api/asc_simt.h"
#endif

#include "jumar/standard.h"
#include "jumar/layout.h"
#include "jumar/constants.h"
#include "jumar/macros.h"
#include "jumar/cube_structs.h"
#include "jumar/members.h"
#include "jumar/generated/structs.h"
#include "jumar/tensors.h"
#include "jumar/buffers.h"
#include "jumar/library_defaults.h"
#include "jumar/generated/functions.h"
#include "jumar/helpers.h"
#include "jumar/cube.h"
#include "jumar/hccl.h"
#include "jumar/forwarding.h"
#include "jumar/library.h"
#if JUMAR_NPU_ARCH == 3510
#include "jumar/a950.h"
#include "jumar/a950_precision.h"
#include "jumar/a950_scalars.h"
#include "jumar/reg.h"
#include "simt_api/asc_simt.h"
#include "simt_api/jumar/namespace.h"
#endif
