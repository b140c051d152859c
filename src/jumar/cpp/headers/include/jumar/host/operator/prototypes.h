// REG_OP describes an operator to the graph engine. Jumar goes by the OpDef, so this is only accepted.
#pragma once

#include "jumar/host/operator/contexts.h"

namespace jumar::host {

struct Prototype {
    constexpr Prototype next() const { return {}; }
};

}  // namespace jumar::host

#define REG_OP(name) JUMAR_AT_START = ::jumar::host::Prototype()
#define INPUT(...) next()
#define OPTIONAL_INPUT(...) next()
#define DYNAMIC_INPUT(...) next()
#define OUTPUT(...) next()
#define DYNAMIC_OUTPUT(...) next()
#define ATTR(...) next()
#define REQUIRED_ATTR(...) next()
#define DATATYPE(...) next()
#define OP_END_FACTORY_REG(name) next();
