// The C API of A2 and A3. Every function forwards to the compiler's built-ins.
#pragma once

#if JUMAR_NPU_ARCH != 2201
#error "Jumar has the C API of A2 and A3 only (dav-2201)"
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
#include "c_api/jumar/copies.h"
#include "c_api/jumar/cube.h"
#include "c_api/jumar/forms.h"
#include "c_api/jumar/vector.h"
#include "c_api/jumar/conversions.h"
