// Loads, stores, gathers and scatters. Each also has an older name that starts with DataCopy.
#pragma once

namespace jumar::reg {

inline constexpr int numbers_in_half = JUMAR_REGISTER_BYTES / 8;

template <AscendC::Reg::LoadDist dist, typename R, typename T> inline void load(R& dst, __ubuf__ T* src)
{
    if constexpr (is_pair<R>) {
        vlds(word(dst, 0), word(dst, 1), src, 0, DINTLV_B32);
    } else {
        vlds(dst, src, 0, Dist(dist));
    }
}

template <AscendC::Reg::StoreDist dist, typename R, typename T>
inline void store(__ubuf__ T* dst, const R& src, const vector_bool& mask)
{
    // A mask for 64-bit elements has a bit only for their low words.
    constexpr bool is_plain =
        dist == AscendC::Reg::StoreDist::DIST_NORM || (sizeof(T) == 8 && DistVST(dist) == NORM_B32);
    constexpr DistVST chosen = is_plain ? JUMAR_SIZED(NORM, T) : DistVST(dist);
    if constexpr (is_pair<R>) {
        const Halves halves(src);
        vsts(halves.half[0], dst, 0, chosen, half_of(mask, 0));
        vsts(halves.half[1], dst, numbers_in_half, chosen, half_of(mask, 1));
    } else {
        vsts(src, dst, 0, chosen, mask);
    }
}

template <typename R, typename T> inline void load_unaligned(R& dst, vector_align& align, __ubuf__ T*& src,
                                                             uint32_t count)
{
    if constexpr (is_pair<R>) {
        Halves<Lane<R>> halves;
        const uint32_t first = smaller(count, uint32_t(numbers_in_half));
        vldus(halves.half[0], align, src, first, POST_UPDATE);
        vldus(halves.half[1], align, src, count - first, POST_UPDATE);
        halves.join(dst);
    } else {
        vldus(dst, align, src, count, POST_UPDATE);
    }
}

template <typename R, typename T>
inline void store_unaligned(__ubuf__ T*& dst, const R& src, vector_align& align, uint32_t count)
{
    if constexpr (is_pair<R>) {
        const Halves halves(src);
        const uint32_t first = smaller(count, uint32_t(numbers_in_half));
        vstus(align, first, halves.half[0], dst, POST_UPDATE);
        vstus(align, count - first, halves.half[1], dst, POST_UPDATE);
    } else {
        vstus(align, count, src, dst, POST_UPDATE);
    }
}

// `access(register, base, indices)`, on a register or on each word of a pair.
template <typename F, typename R, typename T, typename I>
inline void indexed(F access, R& data, __ubuf__ T* base, const I& indices, const vector_bool& mask)
{
    if constexpr (is_pair<R>) {
        vector_u32 doubled;
        vshls(doubled, word(indices, 0), 1, mask);
        access(word(data, 0), (__ubuf__ uint32_t*)base, doubled);
        vadds(doubled, doubled, 1, mask);
        access(word(data, 1), (__ubuf__ uint32_t*)base, doubled);
    } else if constexpr (is_pair<I>) {
        access(data, base, word(indices, 0));
    } else {
        access(data, base, indices);
    }
}

constexpr MemoryBarrier barrier(AscendC::Reg::MemType before, AscendC::Reg::MemType after)
{
    constexpr MemoryBarrier none{-1};
    constexpr MemoryBarrier by_sides[6][6] = {
        {VST_VST, VST_VLD, VST_ST, VST_LD, none, none}, {VLD_VST, none, VLD_ST, none, none, none},
        {ST_VST, ST_VLD, none, none, none, none},       {LD_VST, none, none, none, none, none},
        {none, none, none, none, VV_ALL, VS_ALL},       {none, none, none, none, SV_ALL, none},
    };
    return by_sides[int(before)][int(after)];
}

}  // namespace jumar::reg

namespace AscendC::Reg {

template <MemType before, MemType after> inline void LocalMemBar()
{
    constexpr MemoryBarrier kind = jumar::reg::barrier(before, after);
    static_assert(int(kind) >= 0, "there is no barrier between these two kinds of access");
    mem_bar(kind);
}

// Each index is followed by its stride in elements, the outermost loop's first.
template <typename T, typename... Inner> inline AddrReg CreateAddrReg(uint16_t index, uint32_t stride, Inner... inner)
{
    static_assert(sizeof...(inner) <= 6, "an address register follows at most four loops");
    AddrReg address{0, uint32_t(stride * sizeof(T))};
    if constexpr (sizeof...(inner) != 0) address = CreateAddrReg<T>(inner...);
    address.offset += index * stride * uint32_t(sizeof(T));
    return address;
}

#define JUMAR_STEPPED(pointer) jumar::addressed(pointer, jumar::bytes_in(pointer, step), Post(post))
#define JUMAR_PLAIN_LOAD LoadDist dist = LoadDist::DIST_NORM
#define JUMAR_PLAIN_STORE StoreDist dist = StoreDist::DIST_NORM
#define JUMAR_PLAIN_MASK MaskDist dist = MaskDist::DIST_NORM
#define JUMAR_UPDATING PostLiteral post = PostLiteral::POST_MODE_UPDATE

#define JUMAR_LOADS(Name, ...)                                                                                         \
    template <typename T, JUMAR_PLAIN_LOAD, JUMAR_REGISTERS(R)> inline void Name(R& dst, __ubuf__ T* src)              \
    {                                                                                                                  \
        jumar::reg::load<dist>(dst, src);                                                                              \
    }                                                                                                                  \
    template <typename T, PostLiteral post, JUMAR_PLAIN_LOAD, JUMAR_REGISTERS(R)>                                      \
    inline void Name(R& dst, __ubuf__ T*& src, int32_t step)                                                           \
    {                                                                                                                  \
        jumar::reg::load<dist>(dst, JUMAR_STEPPED(src));                                                               \
    }                                                                                                                  \
    template <typename T, JUMAR_PLAIN_LOAD, JUMAR_REGISTERS(R)> inline void Name(R& dst, __ubuf__ T* src, AddrReg at)  \
    {                                                                                                                  \
        jumar::reg::load<dist>(dst, jumar::moved(src, at.offset));                                                     \
    }                                                                                                                  \
    template <typename T, LoadDist dist, JUMAR_REGISTERS(R)>                                                           \
    inline void Name(R& even, R& odd, __ubuf__ T* src, AddrReg at = {})                                                \
    {                                                                                                                  \
        vld(even, odd, src, at, sizeof(T) == 8 ? DINTLV_B64 : Dist(dist));                                             \
    }                                                                                                                  \
    template <typename T, PostLiteral post, LoadDist dist, JUMAR_REGISTERS(R)>                                         \
    inline void Name(R& even, R& odd, __ubuf__ T*& src, int32_t step)                                                  \
    {                                                                                                                  \
        Name<T, dist>(even, odd, JUMAR_STEPPED(src));                                                                  \
    }                                                                                                                  \
    template <typename T, DataCopyMode, JUMAR_REGISTERS(R)>                                                            \
    inline void Name(R& dst, __ubuf__ T* src, uint32_t pitch, const MaskReg& mask)                                     \
    {                                                                                                                  \
        vsldb(dst, src, int32_t(pitch << 16), mask);                                                                   \
    }                                                                                                                  \
    template <typename T, DataCopyMode, PostLiteral post, JUMAR_REGISTERS(R)>                                          \
    inline void Name(R& dst, __ubuf__ T*& src, uint32_t pitch, uint32_t blocks, const MaskReg& mask)                   \
    {                                                                                                                  \
        vsldb(dst, src, int32_t(pitch << 16 | (blocks & 0xFFFF)), mask, Post(post));                                   \
    }                                                                                                                  \
    template <typename T, JUMAR_PLAIN_MASK> inline void Name(MaskReg& dst, __ubuf__ T* src, AddrReg at = {})           \
    {                                                                                                                  \
        pld(dst, src, at, Dist(dist));                                                                                 \
    }                                                                                                                  \
    template <typename T, PostLiteral post, JUMAR_PLAIN_MASK>                                                          \
    inline void Name(MaskReg& dst, __ubuf__ T*& src, int32_t bytes)                                                    \
    {                                                                                                                  \
        plds(dst, src, bytes, Dist(dist), Post(post));                                                                 \
    }

#define JUMAR_STORES(Name, ...)                                                                                        \
    template <typename T, JUMAR_PLAIN_STORE, JUMAR_REGISTERS(R)>                                                       \
    inline void Name(__ubuf__ T* dst, const R& src, const MaskReg& mask)                                               \
    {                                                                                                                  \
        jumar::reg::store<dist>(dst, src, mask);                                                                       \
    }                                                                                                                  \
    template <typename T, PostLiteral post, JUMAR_PLAIN_STORE, JUMAR_REGISTERS(R)>                                     \
    inline void Name(__ubuf__ T*& dst, const R& src, int32_t step, const MaskReg& mask)                                \
    {                                                                                                                  \
        jumar::reg::store<dist>(JUMAR_STEPPED(dst), src, mask);                                                        \
    }                                                                                                                  \
    template <typename T, JUMAR_PLAIN_STORE, JUMAR_REGISTERS(R)>                                                       \
    inline void Name(__ubuf__ T* dst, const R& src, AddrReg at, const MaskReg& mask)                                   \
    {                                                                                                                  \
        jumar::reg::store<dist>(jumar::moved(dst, at.offset), src, mask);                                              \
    }                                                                                                                  \
    template <typename T, StoreDist dist, JUMAR_REGISTERS(R)>                                                          \
    inline void Name(__ubuf__ T* dst, const R& even, const R& odd, AddrReg at, const MaskReg& mask)                    \
    {                                                                                                                  \
        vst(even, odd, dst, at, DistVST(dist), mask);                                                                  \
    }                                                                                                                  \
    template <typename T, StoreDist dist, JUMAR_REGISTERS(R)>                                                          \
    inline void Name(__ubuf__ T* dst, const R& even, const R& odd, const MaskReg& mask)                                \
    {                                                                                                                  \
        vst(even, odd, dst, AddrReg{}, DistVST(dist), mask);                                                           \
    }                                                                                                                  \
    template <typename T, DataCopyMode, JUMAR_REGISTERS(R)>                                                            \
    inline void Name(__ubuf__ T* dst, const R& src, uint32_t pitch, const MaskReg& mask)                               \
    {                                                                                                                  \
        vsstb(src, dst, int32_t(pitch << 16), mask);                                                                   \
    }                                                                                                                  \
    template <typename T, DataCopyMode, PostLiteral post, JUMAR_REGISTERS(R)>                                          \
    inline void Name(__ubuf__ T*& dst, const R& src, uint32_t pitch, uint32_t blocks, const MaskReg& mask)             \
    {                                                                                                                  \
        vsstb(src, dst, int32_t(pitch << 16 | (blocks & 0xFFFF)), mask, Post(post));                                   \
    }                                                                                                                  \
    template <typename T, JUMAR_PLAIN_MASK> inline void Name(__ubuf__ T* dst, const MaskReg& src, AddrReg at = {})     \
    {                                                                                                                  \
        pst(src, dst, at, Dist(dist));                                                                                 \
    }                                                                                                                  \
    template <typename T, PostLiteral post, JUMAR_PLAIN_MASK>                                                          \
    inline void Name(__ubuf__ T*& dst, const MaskReg& src, int32_t bytes)                                              \
    {                                                                                                                  \
        psts(src, dst, bytes, Dist(dist), Post(post));                                                                 \
    }

#define JUMAR_UNALIGNED_LOADS(Name, ...)                                                                               \
    template <typename T> inline void Name##Pre(UnalignReg& align, __ubuf__ T* src, AddrReg at = {})                   \
    {                                                                                                                  \
        vlda(align, src, at);                                                                                          \
    }                                                                                                                  \
    template <typename T, JUMAR_REGISTERS(R)> inline void Name(R& dst, UnalignReg& align, __ubuf__ T* src)             \
    {                                                                                                                  \
        static_assert(!jumar::reg::is_pair<R>, "a pair of registers needs the form with a stride");                    \
        vldus(dst, align, src);                                                                                        \
    }                                                                                                                  \
    template <typename T, JUMAR_UPDATING, JUMAR_REGISTERS(R)>                                                          \
    inline void Name(R& dst, UnalignReg& align, __ubuf__ T*& src, uint32_t count)                                      \
    {                                                                                                                  \
        static_assert(post == PostLiteral::POST_MODE_UPDATE, "this form always moves its pointer on");                 \
        jumar::reg::load_unaligned(dst, align, src, count);                                                            \
    }                                                                                                                  \
    template <typename T, JUMAR_REGISTERS(R)>                                                                          \
    inline void Name(R& dst, UnalignReg& align, __ubuf__ T* src, AddrReg& at, uint32_t count)                          \
    {                                                                                                                  \
        vldu(dst, align, at, src, count);                                                                              \
    }

#define JUMAR_UNALIGNED_STORES(Name, ...)                                                                              \
    template <typename T, JUMAR_UPDATING, JUMAR_REGISTERS(R)>                                                          \
    inline void Name(__ubuf__ T*& dst, const R& src, UnalignReg& align, uint32_t count)                                \
    {                                                                                                                  \
        static_assert(post == PostLiteral::POST_MODE_UPDATE, "this form always moves its pointer on");                 \
        jumar::reg::store_unaligned(dst, src, align, count);                                                           \
    }                                                                                                                  \
    template <typename T, JUMAR_UPDATING> inline void Name##Post(__ubuf__ T*& dst, UnalignReg& align, int32_t step)    \
    {                                                                                                                  \
        vstas(align, dst, step, Post(post));                                                                           \
    }                                                                                                                  \
    template <typename T, JUMAR_UPDATING, JUMAR_REGISTERS(R)>                                                          \
    inline void Name(__ubuf__ T* dst, const R& src, UnalignReg& align, AddrReg& at)                                    \
    {                                                                                                                  \
        vstu(align, at, src, dst, Post(post));                                                                         \
    }                                                                                                                  \
    template <typename T> inline void Name##Post(__ubuf__ T* dst, UnalignReg& align, AddrReg at)                       \
    {                                                                                                                  \
        vsta(align, dst, at);                                                                                          \
    }                                                                                                                  \
    template <typename T, JUMAR_UPDATING, JUMAR_REGISTERS(R)>                                                          \
    inline void Name(__ubuf__ T* dst, const R& squeezed, UnalignReg& align)                                            \
    {                                                                                                                  \
        vstur(align, squeezed, dst, Post(post));                                                                       \
    }                                                                                                                  \
    template <typename T> inline void Name##Post(__ubuf__ T* dst, UnalignReg& align) { vstar(align, dst); }            \
    template <typename T> inline void Name(__ubuf__ T*& dst, const MaskReg& src, UnalignReg& align)                    \
    {                                                                                                                  \
        ::pstu(align, src, dst);                                                                                       \
    }

#define JUMAR_GATHER(Name, ...)                                                                                        \
    template <JUMAR_ELEMENT, typename E, typename U = DefaultType, JUMAR_REGISTERS(R), typename I>                     \
    inline void Name(R& dst, __ubuf__ E* base, const I& indices, const MaskReg& mask)                                  \
    {                                                                                                                  \
        jumar::reg::indexed([&](auto& r, auto* from, auto& i) { vgather2(r, from, i, mask); }, dst, base, indices,     \
                            mask);                                                                                     \
    }                                                                                                                  \
    template <typename T, typename R, typename I>                                                                      \
    inline void Name##B(R& dst, __ubuf__ T* base, const I& offsets, const MaskReg& mask)                               \
    {                                                                                                                  \
        vgatherb(dst, base, offsets, mask);                                                                            \
    }
#define JUMAR_SCATTER(Name, ...)                                                                                       \
    template <typename T, typename U = DefaultType, JUMAR_REGISTERS(R), typename I>                                    \
    inline void Name(__ubuf__ T* base, const R& src, const I& indices, const MaskReg& mask)                            \
    {                                                                                                                  \
        jumar::reg::indexed([&](auto& r, auto* to, auto& i) { vscatter(r, to, i, mask); }, src, base, indices, mask);  \
    }

JUMAR_BOTH(JUMAR_LOADS, LoadAlign, DataCopy)
JUMAR_BOTH(JUMAR_STORES, StoreAlign, DataCopy)
JUMAR_BOTH(JUMAR_UNALIGNED_LOADS, LoadUnAlign, DataCopyUnAlign)
JUMAR_BOTH(JUMAR_UNALIGNED_STORES, StoreUnAlign, DataCopyUnAlign)
JUMAR_BOTH(JUMAR_GATHER, Gather, DataCopyGather)
JUMAR_BOTH(JUMAR_SCATTER, Scatter, DataCopyScatter)

template <typename T, JUMAR_REGISTERS(R)> inline void Load(R& dst, __ubuf__ T* src)
{
    UnalignReg align;
    vldas(align, src);
    jumar::reg::load_unaligned(dst, align, src, sizeof(R) / sizeof(T));
}
template <typename T, JUMAR_REGISTERS(R)>
inline void Store(__ubuf__ T* dst, const R& src, uint32_t count = sizeof(R) / sizeof(T))
{
    UnalignReg align;
    jumar::reg::store_unaligned(dst, src, align, count);
    vstas(align, dst, 0);
}

}  // namespace AscendC::Reg
