// TPipe, its queues and its pools. `jumar/cpp/objects.py` says how the simulator keeps their state.
#pragma once

// The members of a class whose state the simulator keeps. The arguments are its kind and its constants.
#define JUMAR_HANDLE(Class)                                                                                           \
    int jumar_handle = ::jumar::jumar_create(jumar_type(), 0);                                                        \
    Class(const Class& other) : jumar_handle(::jumar::jumar_create(jumar_type(), other.jumar_handle)) {}              \
    Class& operator=(const Class& other)                                                                              \
    {                                                                                                                 \
        const int copy = ::jumar::jumar_create(jumar_type(), other.jumar_handle);                                     \
        ::jumar::jumar_release(jumar_type(), jumar_handle);                                                           \
        jumar_handle = copy;                                                                                          \
        return *this;                                                                                                 \
    }
#define JUMAR_OBJECT(Class, ...)                                                                                      \
    static int jumar_type() { return ::jumar::jumar_type(__VA_ARGS__); }                                              \
    JUMAR_HANDLE(Class)
#define JUMAR_PLAIN_OBJECT(Class, ...)                                                                                \
    JUMAR_OBJECT(Class, __VA_ARGS__)                                                                                  \
    Class() {}                                                                                                        \
    ~Class() { ::jumar::jumar_release(jumar_type(), jumar_handle); }

namespace jumar {

struct Route {
    AscendC::TPosition source, destination;
};

}  // namespace jumar

#include "jumar/generated/routes.h"

namespace AscendC {

using TEventID = int8_t;
using QuePosition = TPosition;

template <TPosition source, TPosition destination, int32_t depth, auto mask = 0> class TQueBind {
public:
    JUMAR_PLAIN_OBJECT(TQueBind, "TQueBind", int(source), int(destination), depth)
#include "jumar/generated/TQueBind.inc"
};

template <TPosition position, int32_t depth, auto mask = 0>
class TQue : public TQueBind<jumar::route_of(position).source, jumar::route_of(position).destination, depth, mask> {};

template <TPosition position, int32_t depth = 1, auto mask = 0>
using TSCM = TQueBind<position, TPosition::TSCM, depth, mask>;

template <TPosition position = TPosition::VECCALC> class TBuf {
public:
    JUMAR_PLAIN_OBJECT(TBuf, "TBuf", int(position))
#include "jumar/generated/TBuf.inc"
};

template <TPosition position, uint32_t count = 4> class TBufPool {
public:
    JUMAR_PLAIN_OBJECT(TBufPool, "TBufPool", int(position), count)
#include "jumar/generated/TBufPool.inc"
};

template <Hardware hard = Hardware::UB> class LocalMemAllocator {
public:
    static constexpr Hardware jumar_hard = hard;
    JUMAR_PLAIN_OBJECT(LocalMemAllocator, "LocalMemAllocator", int(hard))
#include "jumar/generated/LocalMemAllocator.inc"
};

// A core has one pipe, whose state is the core's. So every TPipe object is the same, and needs no handle.
class TPipe {
public:
    static int jumar_type() { return ::jumar::jumar_type("TPipe"); }
    static constexpr int jumar_handle = 0;

    TPipe() { jumar_construct(); }
    ~TPipe() { jumar_destruct(); }
#include "jumar/generated/TPipe.inc"
};

}  // namespace AscendC

inline AscendC::TPipe* GetTPipePtr()
{
    alignas(8) static char pipe;
    return reinterpret_cast<AscendC::TPipe*>(&pipe);
}

namespace AscendC {
using ::GetTPipePtr;
}
