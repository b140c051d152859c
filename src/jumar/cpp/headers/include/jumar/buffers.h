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
    AscendC::Hardware hardware;
};

}  // namespace jumar

#include "jumar/generated/routes.h"

namespace AscendC {

using TEventID = int8_t;
using QuePosition = TPosition;
using TBufHandle = uint8_t*;

constexpr Hardware GetPhyType(TPosition position) { return jumar::route_of(position).hardware; }
constexpr TPosition GetDefaultPosition(Hardware hard)
{
    int position = 0;
    while (position < int(TPosition::MAX) && GetPhyType(TPosition(position)) != hard) ++position;
    return hard == Hardware::UB ? TPosition::VECCALC : TPosition(position);
}

// A queue's last template argument may point to one. It sizes the vendor's queue object, and changes nothing here.
struct TQueConfig {
    bool nd2nz = false, nz2nd = false, scmBlockGroup = false;
    uint32_t bufferLen = 0, bufferNumber = 0, consumerSize = 0;
    TPosition consumer[8] = {};
    bool enableStaticEvtId = false, enableLoopQueue = false;
};

// A pool of the user's own says how many buffers a queue gets, and then where each one is.
#define JUMAR_PLACED_BY_USER(...)                                                                                     \
    void InitStartBufHandle(TBufHandle handle, uint8_t count, uint32_t) { *handle = count; }                          \
    template <typename Pool>                                                                                          \
    void InitBufHandle(Pool* pool, uint32_t index, TBufHandle handle, uint32_t address, uint32_t bytes)               \
    {                                                                                                                 \
        if (index == 0) pool->jumar_pool.InitBuffer(*this, __VA_ARGS__ __VA_OPT__(, ) 0);                             \
        jumar_place(index, address, bytes);                                                                           \
    }

template <TPosition source, TPosition destination, int32_t depth, auto mask = 0> class TQueBind {
public:
    JUMAR_PLAIN_OBJECT(TQueBind, "TQueBind", int(source), int(destination), depth)
    JUMAR_PLACED_BY_USER(*handle)
#include "jumar/generated/TQueBind.inc"
};

template <TPosition position, int32_t depth, auto mask = 0>
class TQue : public TQueBind<jumar::route_of(position).source, jumar::route_of(position).destination, depth, mask> {};

template <TPosition position, int32_t depth = 1, auto mask = 0>
using TSCM = TQueBind<position, TPosition::TSCM, depth, mask>;

template <TPosition position = TPosition::VECCALC> class TBuf {
public:
    JUMAR_PLAIN_OBJECT(TBuf, "TBuf", int(position))
    JUMAR_PLACED_BY_USER()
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

    template <TPosition position, typename T, uint32_t count> LocalTensor<T> Alloc() const { return Alloc<position, T>(count); }
    template <typename T> LocalTensor<T> Alloc(uint32_t count) const { return Alloc<GetDefaultPosition(hard), T>(count); }
    template <typename T, uint32_t count> LocalTensor<T> Alloc() const { return Alloc<T>(count); }
};

// A core has one pipe, whose state is the core's. So every TPipe object is the same, and needs no handle.
class TPipe {
public:
    static int jumar_type() { return ::jumar::jumar_type("TPipe"); }
    static constexpr int jumar_handle = 0;

    TPipe() { jumar_construct(); }
    ~TPipe() { jumar_destruct(); }
#include "jumar/generated/TPipe.inc"

    template <TPosition position, typename T> LocalTensor<T> GetAbsAddr(int32_t offset, int32_t count) const
    {
        return {position, uint32_t(offset * sizeof(T)), uint32_t(count)};
    }
    template <typename Pool, typename = decltype(Pool::jumar_pool)> bool InitBufPool(Pool& pool, uint32_t bytes) const
    {
        InitBufPool(pool.jumar_pool, bytes);
        pool.SetCurAddr(pool.jumar_pool.jumar_start());
        return true;
    }
};

}  // namespace AscendC

// Makes the user's class a pool. One of ours inside it holds the memory and the buffers' state.
#define EXTERN_IMPL_BUFPOOL(Class, position, count)                                                                   \
public:                                                                                                               \
    static constexpr AscendC::TPosition poolPos = position;                                                           \
    AscendC::TBufPool<position, count> jumar_pool;                                                                    \
    uint32_t jumar_top = 0;                                                                                           \
    uint8_t jumar_used = 0, jumar_count = 0;                                                                          \
    void Init() { jumar_top = jumar_used = 0; }                                                                       \
    void Reset() { jumar_pool.Reset(), Init(); }                                                                      \
    AscendC::TBufHandle GetBufHandle(uint8_t) { return &jumar_count; }                                                \
    uint32_t GetCurAddr() const { return jumar_top; }                                                                 \
    void SetCurAddr(uint32_t address) { jumar_top = address; }                                                        \
    uint8_t GetCurBufSize() const { return jumar_used; }                                                              \
    void SetCurBufSize(uint8_t used) { jumar_used = used; }                                                           \
                                                                                                                      \
private:                                                                                                              \
    static_assert(true)

inline AscendC::TPipe* GetTPipePtr()
{
    alignas(8) static char pipe;
    return reinterpret_cast<AscendC::TPipe*>(&pipe);
}

namespace AscendC {
using ::GetTPipePtr;
}
