// The Ascend 950's C API for loads and stores of registers.
#pragma once

#define JUMAR_ACCESS template <typename E, typename T> inline void
#define JUMAR_REGISTER jumar::Register<E>&

// Each has three forms: with an offset in elements, with an address register, and one that moves its pointer on.
#define JUMAR_LOAD(name, updating, dist)                                                                               \
    JUMAR_ACCESS asc_##name(JUMAR_REGISTER dst, __ubuf__ T* src, int32_t offset = 0) { vlds(dst, src, offset, dist); } \
    JUMAR_ACCESS asc_##name(JUMAR_REGISTER dst, __ubuf__ T* src, addr_reg at) { vld(dst, src, at, dist); }             \
    JUMAR_ACCESS asc_##updating(JUMAR_REGISTER dst, __ubuf__ T*& src, int32_t step)                                    \
    {                                                                                                                  \
        vlds(dst, src, step, dist, POST_UPDATE);                                                                       \
    }
#define JUMAR_STORE(name, updating, dist)                                                                              \
    JUMAR_ACCESS asc_##name(__ubuf__ T* dst, const JUMAR_REGISTER src, const vector_bool& mask)                        \
    {                                                                                                                  \
        vsts(src, dst, 0, dist, mask);                                                                                 \
    }                                                                                                                  \
    JUMAR_ACCESS asc_##name(__ubuf__ T* dst, const JUMAR_REGISTER src, int32_t offset, const vector_bool& mask)        \
    {                                                                                                                  \
        vsts(src, dst, offset, dist, mask);                                                                            \
    }                                                                                                                  \
    JUMAR_ACCESS asc_##name(__ubuf__ T* dst, const JUMAR_REGISTER src, addr_reg at, const vector_bool& mask)           \
    {                                                                                                                  \
        vst(src, dst, at, dist, mask);                                                                                 \
    }                                                                                                                  \
    JUMAR_ACCESS asc_##updating(__ubuf__ T*& dst, const JUMAR_REGISTER src, int32_t step, const vector_bool& mask)     \
    {                                                                                                                  \
        vsts(src, dst, step, dist, mask, POST_UPDATE);                                                                 \
    }
// Those of masks count bytes.
#define JUMAR_LOAD_MASK(name, updating, dist)                                                                          \
    template <typename T> inline void asc_##name(vector_bool& dst, __ubuf__ T* src, int32_t offset = 0)                \
    {                                                                                                                  \
        plds(dst, src, offset, dist);                                                                                  \
    }                                                                                                                  \
    template <typename T> inline void asc_##name(vector_bool& dst, __ubuf__ T* src, addr_reg at)                       \
    {                                                                                                                  \
        pld(dst, src, at, dist);                                                                                       \
    }                                                                                                                  \
    template <typename T> inline void asc_##updating(vector_bool& dst, __ubuf__ T*& src, int32_t step)                 \
    {                                                                                                                  \
        plds(dst, src, step, dist, POST_UPDATE);                                                                       \
    }
#define JUMAR_STORE_MASK(name, updating, dist)                                                                         \
    template <typename T> inline void asc_##name(__ubuf__ T* dst, const vector_bool& src, int32_t offset = 0)          \
    {                                                                                                                  \
        psts(src, dst, offset, dist);                                                                                  \
    }                                                                                                                  \
    template <typename T> inline void asc_##name(__ubuf__ T* dst, const vector_bool& src, addr_reg at)                 \
    {                                                                                                                  \
        pst(src, dst, at, dist);                                                                                       \
    }                                                                                                                  \
    template <typename T> inline void asc_##updating(__ubuf__ T*& dst, const vector_bool& src, int32_t step)           \
    {                                                                                                                  \
        psts(src, dst, step, dist, POST_UPDATE);                                                                       \
    }
#define JUMAR_NAMED(FORMS, name, dist) FORMS(name, name##_postupdate, dist)
// It has an older name as well, which ends in a version.
#define JUMAR_RENAMED(FORMS, name, older, version, dist)                                                               \
    JUMAR_NAMED(FORMS, name, dist) FORMS(older##version, older##_postupdate##version, dist)

JUMAR_NAMED(JUMAR_LOAD, loadalign, NORM)
JUMAR_NAMED(JUMAR_LOAD, loadalign_upsample, JUMAR_SIZED(US, E))
JUMAR_NAMED(JUMAR_LOAD, loadalign_downsample, JUMAR_SIZED(DS, E))
JUMAR_NAMED(JUMAR_LOAD, loadalign_unpack, JUMAR_SIZED(UNPK, E))
JUMAR_RENAMED(JUMAR_LOAD, loadalign_unpack4, loadalign_unpack, _v2, UNPK4_B8)
JUMAR_RENAMED(JUMAR_LOAD, loadalign_brc_elem, loadalign_brc, , JUMAR_SIZED(BRC, E))
JUMAR_RENAMED(JUMAR_LOAD, loadalign_brc_datablock, loadalign_brc, _v2, BLK)
JUMAR_RENAMED(JUMAR_LOAD, loadalign_brc_elem2datablock, loadalign_brc, _v3, JUMAR_SIZED(E2B, E))
JUMAR_NAMED(JUMAR_STORE, storealign, JUMAR_SIZED(NORM, E))
JUMAR_NAMED(JUMAR_STORE, storealign_pack, jumar::for_width<sizeof(E)>(PK_B16, PK_B16, PK_B32, PK_B64))
JUMAR_RENAMED(JUMAR_STORE, storealign_pack_quarter, storealign_pack, _v2, PK4_B32)
JUMAR_NAMED(JUMAR_LOAD_MASK, loadalign, NORM)
JUMAR_NAMED(JUMAR_LOAD_MASK, loadalign_upsample, US)
JUMAR_NAMED(JUMAR_LOAD_MASK, loadalign_downsample, DS)
JUMAR_NAMED(JUMAR_STORE_MASK, storealign, NORM)
JUMAR_NAMED(JUMAR_STORE_MASK, storealign_pack, PK)

// The first lane alone, and two registers whose lanes take turns in memory.
JUMAR_ACCESS asc_storealign_1st(__ubuf__ T* dst, const JUMAR_REGISTER src, int32_t offset = 0)
{
    vsts(src, dst, offset, JUMAR_SIZED(ONEPT, E), pset_b8(PAT_ALL));
}
JUMAR_ACCESS asc_storealign_1st(__ubuf__ T* dst, const JUMAR_REGISTER src, addr_reg at)
{
    asc_storealign_1st(jumar::moved(dst, at.offset), src);
}
JUMAR_ACCESS asc_storealign_1st_postupdate(__ubuf__ T*& dst, const JUMAR_REGISTER src, int32_t step)
{
    asc_storealign_1st(dst, src);
    dst += step;
}
JUMAR_ACCESS asc_loadalign_deintlv(JUMAR_REGISTER even, JUMAR_REGISTER odd, __ubuf__ T* src, int32_t offset = 0)
{
    vlds(even, odd, src, offset, JUMAR_SIZED(DINTLV, E));
}
JUMAR_ACCESS asc_loadalign_deintlv(JUMAR_REGISTER even, JUMAR_REGISTER odd, __ubuf__ T* src, addr_reg at)
{
    vld(even, odd, src, at, JUMAR_SIZED(DINTLV, E));
}
JUMAR_ACCESS asc_loadalign_deintlv_postupdate(JUMAR_REGISTER even, JUMAR_REGISTER odd, __ubuf__ T*& src, int32_t step)
{
    vlds(even, odd, src, step, JUMAR_SIZED(DINTLV, E), POST_UPDATE);
}
JUMAR_ACCESS asc_storealign_intlv(__ubuf__ T* dst, const JUMAR_REGISTER even, const JUMAR_REGISTER odd,
                                  int32_t offset = 0)
{
    vsts(even, odd, dst, offset, JUMAR_SIZED(INTLV, E));
}
JUMAR_ACCESS asc_storealign_intlv(__ubuf__ T* dst, const JUMAR_REGISTER even, const JUMAR_REGISTER odd, addr_reg at)
{
    asc_storealign_intlv(jumar::moved(dst, at.offset), even, odd);
}

// Block by block.
#define JUMAR_BLOCKS uint16_t pitch, uint16_t blocks, const vector_bool &mask
#define JUMAR_STRIDE int32_t(uint32_t(pitch) << 16 | blocks)
JUMAR_ACCESS asc_loadalign(JUMAR_REGISTER dst, __ubuf__ T* src, JUMAR_BLOCKS) { vsldb(dst, src, JUMAR_STRIDE, mask); }
JUMAR_ACCESS asc_storealign(__ubuf__ T* dst, const JUMAR_REGISTER src, JUMAR_BLOCKS)
{
    vsstb(src, dst, JUMAR_STRIDE, mask);
}
JUMAR_ACCESS asc_loadalign_postupdate(JUMAR_REGISTER dst, __ubuf__ T*& src, JUMAR_BLOCKS)
{
    vsldb(dst, src, JUMAR_STRIDE, mask, POST_UPDATE);
}
JUMAR_ACCESS asc_storealign_postupdate(__ubuf__ T*& dst, const JUMAR_REGISTER src, JUMAR_BLOCKS)
{
    vsstb(src, dst, JUMAR_STRIDE, mask, POST_UPDATE);
}

// At any address.
template <typename T> inline void asc_loadunalign_pre(vector_align& align, __ubuf__ T* src, addr_reg at = {})
{
    vlda(align, src, at);
}
JUMAR_TO_REGISTER(loadunalign, vldus)
JUMAR_TO_REGISTER(loadunalign_postupdate, vldus, POST_UPDATE)
JUMAR_ACCESS asc_loadunalign_postupdate(JUMAR_REGISTER dst, vector_align& align, __ubuf__ T* src, addr_reg& at,
                                        uint32_t count)
{
    vldu(dst, align, at, src, count);
}
JUMAR_ACCESS asc_load(JUMAR_REGISTER dst, __ubuf__ T* src)
{
    vector_align align;
    vldas(align, src);
    vldus(dst, align, src);
}
JUMAR_ACCESS asc_storeunalign(__ubuf__ T* dst, vector_align& align, const JUMAR_REGISTER src, uint32_t count)
{
    vstus(align, count, src, dst);
}
JUMAR_ACCESS asc_storeunalign_postupdate(__ubuf__ T*& dst, vector_align& align, const JUMAR_REGISTER src,
                                         uint32_t count)
{
    vstus(align, count, src, dst, POST_UPDATE);
}
JUMAR_ACCESS asc_storeunalign_postupdate(__ubuf__ T* dst, vector_align& align, const JUMAR_REGISTER src, addr_reg& at)
{
    vstu(align, at, src, dst, POST_UPDATE);
}
JUMAR_ACCESS asc_storeunalign_postupdate(__ubuf__ T* dst, vector_align& align, const JUMAR_REGISTER squeezed)
{
    vstur(align, squeezed, dst, POST_UPDATE);
}
template <typename T> inline void asc_storeunalign_postupdate(__ubuf__ T*& dst, vector_align& align,
                                                              const vector_bool& src)
{
    ::pstu(align, src, dst);
}
template <typename T> inline void asc_storeunalign_post(__ubuf__ T* dst, vector_align& align) { vstar(align, dst); }
template <typename T> inline void asc_storeunalign_post(__ubuf__ T* dst, vector_align& align, int32_t offset)
{
    vstas(align, dst, offset);
}
template <typename T> inline void asc_storeunalign_post(__ubuf__ T* dst, vector_align& align, addr_reg at)
{
    vsta(align, dst, at);
}
template <typename T> inline void asc_storeunalign_post_postupdate(__ubuf__ T*& dst, vector_align& align, int32_t step)
{
    vstas(align, dst, step, POST_UPDATE);
}
JUMAR_ACCESS asc_store(__ubuf__ T* dst, const JUMAR_REGISTER src, uint32_t count = sizeof(vector_bool) / sizeof(T))
{
    vector_align align;
    vstus(align, count, src, dst, POST_UPDATE);
    vstas(align, dst, 0);
}

// By index.
template <typename R, typename T, typename I, typename = jumar::Lane<R>>
inline void asc_gather(R& dst, __ubuf__ T* base, const I& indices, const vector_bool& mask)
{
    if constexpr (sizeof(T) == 2 && sizeof(jumar::Lane<I>) == 4) {
        vgather2_bc(dst, base, indices, mask);
    } else {
        vgather2(dst, base, indices, mask);
    }
}
JUMAR_TO_REGISTER(gather_datablock, vgatherb)
JUMAR_TO_REGISTER(scatter, vscatter)
template <typename T, typename R, typename I>
inline void asc_scatter(__ubuf__ T* base, const R& src, const I& indices, const vector_bool& mask)
{
    vscatter(src, base, indices, mask);
}

#undef JUMAR_ACCESS
#undef JUMAR_REGISTER
#undef JUMAR_BLOCKS
#undef JUMAR_STRIDE
