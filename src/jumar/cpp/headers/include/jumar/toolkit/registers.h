// The built-ins of the Ascend 950's vector unit that only the toolkit's headers call.
#pragma once

// The top byte of `config` has the repeats.
template <typename T> inline void vbs(__ubuf__ T* dst, __ubuf__ T* scores, __ubuf__ uint32_t* indices, uint64_t config)
{
    vbitsort(dst, scores, indices, uint8_t(config >> 56));
}
