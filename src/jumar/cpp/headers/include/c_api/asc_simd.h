// The C API of A2, A3 and the 950. Every function forwards to the compiler's built-ins.
#pragma once

#if JUMAR_NPU_ARCH != 2201 && JUMAR_NPU_ARCH != 3510
#error "only these chips have the C API: A2 and A3 (dav-2201), and the 950 (dav-3510)"
#endif

#include "jumar/macros.h"

// Declares `name_sync` for all the overloads of `name` so far. It waits for every pipe after the call.
#define JUMAR_SYNC_FORM(name)                                                                                         \
    template <typename... Arguments> inline auto name##_sync(Arguments... arguments) -> decltype(name(arguments...))  \
    {                                                                                                                 \
        name(arguments...);                                                                                           \
        pipe_barrier(PIPE_ALL);                                                                                       \
    }

#include "c_api/jumar/system.h"
#include "c_api/jumar/registers.h"
#include "c_api/jumar/movement.h"
#if JUMAR_NPU_ARCH == 3510
#include "c_api/jumar/a950_copies.h"
#include "c_api/jumar/a950_cube.h"
#include "c_api/jumar/reg_compute.h"
#include "c_api/jumar/reg_memory.h"
#include "c_api/jumar/reg_conversions.h"
#else
#include "c_api/jumar/copies.h"
#include "c_api/jumar/cube.h"
#include "c_api/jumar/forms.h"
#include "c_api/jumar/vector.h"
#include "c_api/jumar/conversions.h"
#endif
