// The Ascend 950's registers as the vendor's compiler has them, and the forms of its built-ins that only move a
// pointer.
#pragma once

#include "jumar/generated/register_types.h"

#define __local_mem__ __ubuf__
#define CCE_VF_VEC_LEN JUMAR_REGISTER_BYTES

using int4x2_t = AscendC::int4b_t;

namespace jumar {

// Every register has this one type to LLVM, so a cast between two kinds keeps it out of memory.
typedef int64_t RegisterBits __attribute__((vector_size(JUMAR_REGISTER_BYTES), aligned(16)));

template <typename T> struct Register {
    using Lane = T;
    using RegType = Register;
    RegisterBits bits;

    // A cast to another kind keeps the bits.
    template <typename U> explicit operator Register<U>() const { return {bits}; }
};
// Of a register, or of a class that starts with one and names it as `RegType`.
template <typename R> using Lane = typename R::RegType::Lane;
template <typename T, typename R> inline Register<T>& as(R& held) { return (Register<T>&)held; }

// `jumar/cpp/registers.py` describes ports.
extern "C" JUMAR_PORT RegisterBits* jumar_port() noexcept;
inline JUMAR_PORT RegisterBits* sent(const void* held)
{
    JUMAR_PORT RegisterBits* port = jumar_port();
    *port = *static_cast<const RegisterBits*>(held);
    return port;
}
inline void receive(void* held, int call, int index)
{
    *static_cast<RegisterBits*>(held) = *result<JUMAR_PORT RegisterBits*>(call, index);
}

// How many iterations of a loop round this call have ended. The innermost is at depth 0.
extern "C" uint32_t jumar_iteration(int depth) noexcept;

}  // namespace jumar

// It starts empty.
struct vector_align {
    jumar::RegisterBits bits{};
};
// In bytes. `step` is that of its innermost loop.
struct vector_address {
    uint32_t offset, step;
};

#include "jumar/generated/register_builtins.h"

namespace jumar {

template <typename T> inline __ubuf__ T* moved(__ubuf__ T* pointer, int64_t bytes)
{
    return (__ubuf__ T*)((__ubuf__ char*)pointer + bytes);
}
// Where an access is. With POST_UPDATE the offset moves the pointer afterwards instead.
template <typename T> inline __ubuf__ T* addressed(__ubuf__ T*& pointer, int64_t bytes, Post post)
{
    __ubuf__ T* before = pointer;
    if (post != POST_UPDATE) return moved(before, bytes);
    pointer = moved(before, bytes);
    return before;
}
template <typename T> inline int64_t bytes_in(__ubuf__ T*, int64_t elements) { return elements * int64_t(sizeof(T)); }

// The last stride is that of the innermost loop.
template <typename... Rest> inline vector_address address_in_loops(uint32_t bytes, uint32_t stride, Rest... inner)
{
    vector_address address{0, stride * bytes};
    if constexpr (sizeof...(inner) != 0) address = address_in_loops(bytes, inner...);
    address.offset += jumar_iteration(sizeof...(inner)) * stride * bytes;
    return address;
}

// The member of a family of built-ins or constants for elements of so many bytes.
template <int bytes, typename T> constexpr T for_width(T b8, T b16, T b32, T b64)
{
    return bytes == 1 ? b8 : bytes == 2 ? b16 : bytes == 4 ? b32 : b64;
}

}  // namespace jumar

#define JUMAR_SIZED(family, T) ::jumar::for_width<sizeof(T)>(family##_B8, family##_B16, family##_B32, family##_B64)

#define JUMAR_FOR_WIDTH(bits)                                                                                          \
    inline vector_bool plt_b##bits(uint32_t& count, Post)                                                              \
    {                                                                                                                  \
        constexpr uint32_t lanes = JUMAR_REGISTER_BYTES * 8 / bits;                                                    \
        const uint32_t before = count;                                                                                 \
        count -= before < lanes ? before : lanes;                                                                      \
        return plt_b##bits(before);                                                                                    \
    }                                                                                                                  \
    template <typename... Strides> inline vector_address vag_b##bits(Strides... strides)                               \
    {                                                                                                                  \
        return jumar::address_in_loops(bits / 8, strides...);                                                          \
    }
JUMAR_FOR_WIDTH(8)
JUMAR_FOR_WIDTH(16)
JUMAR_FOR_WIDTH(32)
JUMAR_FOR_WIDTH(64)
#undef JUMAR_FOR_WIDTH

#define JUMAR_ACCESS template <typename R, typename T> inline void
#define JUMAR_AT jumar::addressed(base, jumar::bytes_in(base, offset), post)

JUMAR_ACCESS vlds(R& dst, __ubuf__ T*& base, int32_t offset, Dist dist, Post post) { vlds(dst, JUMAR_AT, 0, dist); }
JUMAR_ACCESS vlds(R& even, R& odd, __ubuf__ T*& base, int32_t offset, Dist dist, Post post)
{
    vlds(even, odd, JUMAR_AT, 0, dist);
}
JUMAR_ACCESS vsts(const R& src, __ubuf__ T*& base, int32_t offset, DistVST dist, const vector_bool& mask, Post post)
{
    vsts(src, JUMAR_AT, 0, dist, mask);
}
JUMAR_ACCESS plds(R& dst, __ubuf__ T*& base, int32_t bytes, Dist dist, Post post)
{
    plds(dst, jumar::addressed(base, bytes, post), 0, dist);
}
JUMAR_ACCESS psts(const R& src, __ubuf__ T*& base, int32_t bytes, Dist dist, Post post)
{
    psts(src, jumar::addressed(base, bytes, post), 0, dist);
}
JUMAR_ACCESS vsldb(R& dst, __ubuf__ T*& base, int32_t stride, const vector_bool& mask, Post post)
{
    vsldb(dst, jumar::addressed(base, (stride & 0xFFFF) * 32, post), stride & ~0xFFFF, mask);
}
JUMAR_ACCESS vsstb(const R& src, __ubuf__ T*& base, int32_t stride, const vector_bool& mask, Post post)
{
    vsstb(src, jumar::addressed(base, (stride & 0xFFFF) * 32, post), stride & ~0xFFFF, mask);
}
JUMAR_ACCESS vldus(R& dst, vector_align& align, __ubuf__ T*& base, uint32_t offset, Post post)
{
    vldus(dst, align, JUMAR_AT, offset);
}
JUMAR_ACCESS vstus(vector_align& align, uint32_t count, const R& src, __ubuf__ T*& base, Post post)
{
    vstus(align, count, src, base);
    if (post == POST_UPDATE) base += count;
}
JUMAR_ACCESS vstas(R& align, __ubuf__ T*& base, int32_t offset, Post post) { vstas(align, JUMAR_AT, 0); }
JUMAR_ACCESS pstu(R& align, const vector_bool& src, __ubuf__ T*& base)
{
    jumar::pstu(align, src, jumar::addressed(base, JUMAR_REGISTER_BYTES / 8 / sizeof(T), POST_UPDATE));
}

// With an address register.
#undef JUMAR_AT
#define JUMAR_AT jumar::moved(base, at.offset)

JUMAR_ACCESS vld(R& dst, __ubuf__ T* base, vector_address at, Dist dist) { vlds(dst, JUMAR_AT, 0, dist); }
JUMAR_ACCESS vld(R& even, R& odd, __ubuf__ T* base, vector_address at, Dist dist)
{
    vlds(even, odd, JUMAR_AT, 0, dist);
}
JUMAR_ACCESS vst(const R& src, __ubuf__ T* base, vector_address at, DistVST dist, const vector_bool& mask)
{
    vsts(src, JUMAR_AT, 0, dist, mask);
}
JUMAR_ACCESS vst(const R& even, const R& odd, __ubuf__ T* base, vector_address at, DistVST dist, const vector_bool&)
{
    vsts(even, odd, JUMAR_AT, 0, dist);
}
JUMAR_ACCESS pld(R& dst, __ubuf__ T* base, vector_address at, Dist dist) { plds(dst, JUMAR_AT, 0, dist); }
JUMAR_ACCESS pst(const R& src, __ubuf__ T* base, vector_address at, Dist dist) { psts(src, JUMAR_AT, 0, dist); }
JUMAR_ACCESS vlda(R& align, __ubuf__ T* base, vector_address at) { vldas(align, JUMAR_AT); }
JUMAR_ACCESS vldu(R& dst, vector_align& align, vector_address& at, __ubuf__ T* base, uint32_t count)
{
    vldus(dst, align, JUMAR_AT, at.step / sizeof(T));
    at.offset += count * sizeof(T);
}
JUMAR_ACCESS vstu(vector_align& align, vector_address& at, const R& src, __ubuf__ T* base, Post post)
{
    vstus(align, at.step / sizeof(T), src, JUMAR_AT);
    if (post == POST_UPDATE) at.offset += at.step;
}
JUMAR_ACCESS vsta(R& align, __ubuf__ T* base, vector_address at) { vstas(align, JUMAR_AT, 0); }
#undef JUMAR_AT
#undef JUMAR_ACCESS

#define JUMAR_DUMP(name)                                                                                               \
    template <typename T = void, typename R, typename = jumar::Lane<R>>                                                \
    inline void name(const R& src, uint32_t label, uint32_t count)                                                     \
    {                                                                                                                  \
        jumar::dump_register(src, label, count);                                                                       \
    }
JUMAR_DUMP(asc_dump_reg)
JUMAR_DUMP(asc_dump)
#undef JUMAR_DUMP

// Other spellings.
template <typename D, typename S> inline void vpack(D& dst, const S& src, HiloPart half, Mode)
{
    vpack(dst, src, half);
}
template <typename D, typename S>
inline void vcvt(D& dst, const S& src, const vector_bool& mask, RoundingSaturation saturation, ROUND rounding,
                 Mode mode = MODE_ZEROING)
{
    vcvt(dst, src, mask, rounding, saturation, mode);
}
#define vcvt_f162s4 vcvt
#define vcvt_s162s4 vcvt
#define vcvt_s42f16 vcvt
#define vcvt_s42bf16 vcvt
#define vcvt_s42s16 vcvt
