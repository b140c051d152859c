// Calls that Ascend C knows by two names. Each forwards to the name that its record has.
#pragma once

namespace AscendC {

using ::GetSysWorkSpacePtr;
inline int64_t GetTaskRation() { return GetTaskRatio(); }
inline void DisableDmaAtomic() { SetAtomicNone(); }
inline int64_t CountLeadingZero(uint64_t x) { return ScalarCountLeadingZero(x); }
template <int bit> inline int64_t GetBitCount(uint64_t x) { return ScalarGetCountOfValue<bit>(x); }
template <int bit> inline int64_t GetSFFValue(uint64_t x) { return ScalarGetSFFValue<bit>(x); }
template <typename From, typename To, RoundMode mode> inline To Cast(From x) { return ScalarCast<From, To, mode>(x); }

}  // namespace AscendC
