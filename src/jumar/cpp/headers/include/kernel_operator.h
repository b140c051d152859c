// Ascend C's basic API and its vector library.
#pragma once

#include <tuple>
#include <type_traits>

#include "jumar/macros.h"
#include "jumar/cube_structs.h"
#include "jumar/generated/structs.h"
#include "jumar/tensors.h"
#include "jumar/buffers.h"
#include "jumar/generated/functions.h"
#include "jumar/helpers.h"
#include "jumar/cube.h"
