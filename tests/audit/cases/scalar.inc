//: bits
const uint64_t word = BITS(60) >> R(0, 63) << R(0, 63), full = -uint64_t(R(0, 1));
KEEP(0, ScalarGetCountOfValue<0>(word)), KEEP(1, ScalarGetCountOfValue<1>(word));
KEEP(2, ScalarGetSFFValue<0>(word | full)), KEEP(3, ScalarGetSFFValue<1>(word & full));
KEEP(4, ScalarCountLeadingZero(word & full)), KEEP(5, CountBitsCntSameAsSignBit(word ^ full));
KEEP(6, CountBitsCntSameAsSignBit(full));
//: cast T:M=int32_t:CAST_RINT,int32_t:CAST_FLOOR,int32_t:CAST_CEIL,int32_t:CAST_ROUND,half:CAST_ODD
for (int i = 0; i < 99; ++i) ub<T>(0).SetValue(i, ScalarCast<float, T, RoundMode::M>(ub<float>(1).GetValue(i)));
//: atomics T=uint32_t,uint64_t chips=950
auto* words = (__gm__ T*)gm<T>(0).GetPhyAddr();
KEEP(0, AtomicAdd(words, T(R(-9, 9)))), KEEP(1, AtomicMax(words + 1, T(R(-9, 9)))), KEEP(2, AtomicMin(words + 2, T(R(-9, 9))));
KEEP(3, AtomicExch(words + 3, T(R(-9, 9)))), KEEP(4, AtomicCas(words + 4, T(words[4] + R(0, 1)), T(R(-9, 9))));
//: identity blocks=2
auto out = gm<int64_t>(0)[GetBlockIdx() * 8];
out.SetValue(0, GetBlockNum()), out.SetValue(1, GetSubBlockIdx()), out.SetValue(2, GetSubBlockNum());
out.SetValue(3, GetTaskRatio()), out.SetValue(4, GetDataBlockSizeInBytes());
//: identity_in_groups blocks=2 core=mix
auto out = gm<int64_t>(0)[GetBlockIdx() * 8 + 64 * (g_coreType == AIC)];
out.SetValue(0, GetBlockNum()), out.SetValue(1, GetSubBlockIdx()), out.SetValue(2, GetSubBlockNum());
out.SetValue(3, GetTaskRatio());
if ASCEND_IS_AIC out.SetValue(4, 1);
if ASCEND_IS_AIV out.SetValue(5, 1);
//: version
uint32_t version = 0;
GetArchVersion(version);
KEEP(0, version);
//: clocks
const int64_t before = GetSystemCycle();
Duplicate(ub<half>(0), half(1), 99);
KEEP(0, GetSystemCycle() > before), KEEP(1, GetProgramCounter() != 0);
//: caches
DataCachePreload(gm<uint64_t>(0), int64_t(R(0, 99)));
ICachePreLoad(2);
KEEP(0, GetICachePreloadStatus());
DataCacheCleanAndInvalid<half, CacheLine::SINGLE_CACHE_LINE, DcciDst::CACHELINE_OUT>(gm<half>(1));
DataCacheCleanAndInvalid<half, CacheLine::ENTIRE_DATA_CACHE>(gm<half>(1));
MetricsProfStart();
MetricsProfStop();
//: init_state
SetAtomicAdd<half>();
SetMaskCount();
SetDeqScale(half(3));
InitSocState();
//: init_state_of_cube core=cube
SetAtomicAdd<half>();
SetHF32Mode(true);
SetLoadDataPaddingValue(half(3));
InitSocState();
//: workspace
SetSysWorkspace(workspace);
KEEP(0, GetSysWorkSpacePtr() == workspace);
//: store_atomics T=ATOMIC_F16,ATOMIC_S32,ATOMIC_NONE
SetStoreAtomicConfig<AtomicDtype::T, AtomicOp::ATOMIC_SUM>();
uint16_t type = 9, operation = 9;
GetStoreAtomicConfig(type, operation);
KEEP(0, type), KEEP(1, operation);
//: watch chips=A2
CheckLocalMemoryIA(CheckLocalMemoryIAParam(R(0, 3), 0, 9, false, true, false, true, false, true, true));
Duplicate(ub<half>(1), half(1), 99);
//: printing
printf("");
DumpTensor(ub<half>(0), 1, 0);
DumpAccChkPoint(ub<half>(0), 1, 0, 0);
PrintTimeStamp(65536);
//: contexts
SetHcclContext<0>(memory);
KEEP(0, GetHcclContext<0>() == memory);

//: local_tensors T=half,int32_t
auto whole = ub<T>(1);
auto part = whole[R(0, 99) * 16];
auto bytes = part.template ReinterpretCast<uint8_t>();
KEEP(0, part.GetSize()), KEEP(1, part.GetLength()), KEEP(2, part.GetPosition()), KEEP(3, part.GetPhyAddr());
KEEP(4, part.GetPhyAddr(R(0, 99))), KEEP(5, bytes.GetSize());
part.SetValue(R(0, 99), whole.GetValue(R(0, 99)));
part.SetSize(R(1, 9) * 16);
KEEP(6, part.GetSize()), KEEP(7, part.GetLength());
part.SetBufferLen(R(1, 9) * 32);
KEEP(8, part.GetSize());
part.SetAddrWithOffset(whole, R(0, 9) * 16);
KEEP(9, part.GetPhyAddr()), KEEP(10, part.GetSize());
//: global_tensors T=half,int32_t
auto whole = gm<T>(1);
auto part = whole[R(0, 99)];
KEEP(0, part.GetSize()), KEEP(1, part.GetPhyAddr() - whole.GetPhyAddr()), KEEP(2, part.GetPhyAddr(R(0, 99)) - whole.GetPhyAddr());
part.SetValue(R(0, 99), whole.GetValue(R(0, 99)));
//: cache_hint M=CACHE_MODE_DISABLE,CACHE_MODE_NORMAL
auto source = gm<half>(0);
source.SetL2CacheHint(CacheMode::M);
DataCopy(ub<half>(0), source[R(0, 99)], 64);
ub<half>(1).SetValue(0, source.GetValue(3));
//: shapes
const uint32_t shape[] = {uint32_t(R(1, 9)), uint32_t(R(1, 9)), 3}, original[] = {uint32_t(R(1, 9)), 2};
auto tensor = ub<half>(0);
tensor.SetShapeInfo(ShapeInfo(3, shape, 2, original, DataFormat::NZ));
ShapeInfo info = tensor.GetShapeInfo();
KEEP(0, GetShapeSize(info)), KEEP(1, info.shapeDim), KEEP(2, info.originalShape[0]), KEEP(3, info.dataFormat);
//: allocator
LocalMemAllocator<Hardware::UB> allocator;
KEEP(0, allocator.GetCurAddr());
auto first = allocator.Alloc<TPosition::VECIN, half>(R(1, 99) * 16);
auto second = allocator.Alloc<TPosition::VECOUT, float>(R(1, 99) * 8);
KEEP(1, allocator.GetCurAddr()), KEEP(2, second.GetPhyAddr()), KEEP(3, first.GetSize());
//: lists
#include "kernel_operator_list_tensor_intf.h"
//--
auto* words = (__gm__ uint64_t*)workspace;
words[0] = 56, words[1] = 2 | 2ull << 32, words[2] = R(1, 9), words[3] = R(1, 9), words[4] = 2 | 1ull << 32;
words[5] = R(1, 9), words[6] = R(1, 9), words[7] = (uint64_t)memory, words[8] = (uint64_t)(memory + 512);
ListTensorDesc list;
list.Init(workspace);
TensorDesc<half> desc;
uint64_t shape[4];
const int which = R(0, 1);
desc.SetShapeAddr(shape);
list.GetDesc(desc, which);
KEEP(0, list.GetSize()), KEEP(1, list.GetDataPtr<uint8_t>(which) - memory), KEEP(2, desc.GetDim()), KEEP(3, desc.GetIndex());
KEEP(4, desc.GetShape(1)), KEEP(5, (__gm__ uint8_t*)desc.GetDataPtr() - memory), KEEP(6, desc.GetDataObj().GetSize());
//: trap stops=yes spells=device_assert
KEEP(0, 1);
Trap();
KEEP(1, 1);
//: spellings spells=property,ascend_is_aiv,ShapeInfo,hccl_groups,TensorDesc.set_shape_addr
#include "kernel_operator_list_tensor_intf.h"
//--
uint32_t lengths[] = {uint32_t(R(1, 9)), 3};
uint64_t shape[] = {uint64_t(R(1, 9))};
TensorDesc<half> desc;
desc.SetShapeAddr(shape);
SetHcclContext<1>(memory);
KEEP(0, ONE_BLK_SIZE), KEEP(1, DEFAULT_C0_SIZE), KEEP(2, TOTAL_L0C_SIZE), KEEP(3, g_coreType == AscendC::AIV);
KEEP(4, GetShapeSize(ShapeInfo(2, lengths, 2, lengths, DataFormat::ND))), KEEP(5, GetHcclContext<1>() == memory);
//: views T=half
auto whole = ub<T>(1);
auto part = whole[R(0, 99) * 16];
KEEP(0, part.template ReinterpretCast<uint8_t>().GetSize()), KEEP(1, part.GetLength());
part.SetAddrWithOffset(whole, R(0, 9) * 16);
KEEP(2, part.GetPhyAddr());
//: restart data=all=0:99
#include "lib/hccl/hccl.h"
//--
// Two contexts, whose message areas lie so that their control messages, 1601536 bytes in, are at the start of a tensor.
auto contexts = (__gm__ uint64_t*)workspace;
contexts[0] = uint64_t(gm<uint8_t>(0).GetPhyAddr()) - 1601536;
contexts[64] = R(0, 3) ? uint64_t(gm<uint8_t>(1).GetPhyAddr()) - 1601536 : 0;
SetHcclContext<0>(workspace), SetHcclContext<1>(workspace + 512);
KEEP(0, GetRestart(0)), KEEP(1, GetRestart(1)), KEEP(2, GetRestart(2));
SetRestart(R(0, 2));
KEEP(3, GetRestart(2));
ResetRestartFlag(workspace + R(0, 1) * 512);
KEEP(4, GetRestart(2));
