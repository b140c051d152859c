// What the parts of an operator's host process share.
#pragma once

#include "jumar/host/operator/definition.h"

namespace jumar::host {

struct State {
    std::string chip, family;
    std::vector<ops::OpDef*> operators;
    // Of the call that is being served:
    const ops::OpDef* called = nullptr;
    std::map<std::string, int64_t> group_sizes;
    std::string last_log;
};

// Never destroyed, and ready before any other file's variables are.
inline State& state()
{
    static State& only = *new State;
    return only;
}

// Makes the OpDefs, and gives everything that the project has declared as JSON.
std::string declarations();

}  // namespace jumar::host
