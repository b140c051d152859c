//: brcb T=half,uint32_t
Brcb(ub<T>(0), ub<T>(1), R(1, 6), BrcbRepeatParams(R(1, 2), R(16, 20)));
//: gather_mask_by_bits T:U=half:uint16_t,float:uint32_t M=false,true
uint64_t kept = 0;
GatherMask(ub<T>(0), ub<T>(1), ub<U>(2), M, M * R(1, 200), GatherMaskParams(R(1, 2), R(1, 4), R(8, 20), R(0, 2)), kept);
KEEP(0, kept);
//: gather_mask_by_pattern T=half,float M=false,true
uint64_t kept = 0;
GatherMask(ub<T>(0), ub<T>(1), uint8_t(R(1, 7)), M, M * R(1, 200), GatherMaskParams(R(1, 2), R(1, 4), R(8, 20), 0), kept);
KEEP(0, kept);
//: gather_mask_count
uint64_t kept = 0;
GatherMask(ub<half>(0), ub<half>(1), ub<uint16_t>(2), false, 0, GatherMaskParams(1, R(1, 4), 8, 0), kept);
KEEP(0, GetGatherMaskRemainCount());
//: gather T=half,float data=ub2=0:8000:4
Gather(ub<T>(0), ub<T>(1), ub<uint32_t>(2), R(0, 9) * 4, R(1, 900));
//: gather_by_lanes T=half,float data=ub2=0:8000:4
Gather(ub<T>(0), ub<T>(1), ub<uint32_t>(2), R(0, 9) * 4, uint64_t(R(1, 256 / sizeof(T))), R(1, 4), R(8, 12));
//: gather_by_bits T=half,float data=ub2=0:8000:4
uint64_t mask[] = {BITS(60), sizeof(T) == 2 ? BITS(61) : 0};
Gather(ub<T>(0), ub<T>(1), ub<uint32_t>(2), R(0, 9) * 4, mask, R(1, 4), R(8, 12));
//: gather_blocks T=uint16_t,uint32_t data=ub2=0:8000:32
Gatherb(ub<T>(0), ub<T>(1), ub<uint32_t>(2), R(1, 6), GatherRepeatParams(R(1, 2), R(16, 20)));
//: scatter T=half,float chips=950
auto offsets = ub<uint32_t>(2);
for (int i = 0, step = R(0, 99) * 2 + 1; i < 1024; ++i) offsets.SetValue(i, i * step % 1024 * 4);
PipeBarrier<PIPE_ALL>();
uint64_t mask[] = {BITS(60), sizeof(T) == 2 ? BITS(61) : 0};
Scatter(ub<T>(0), ub<T>(1), offsets, R(0, 9) * 4, R(1, 900));
Scatter(ub<T>(3), ub<T>(1), offsets, R(0, 9) * 4, uint64_t(R(1, 256 / sizeof(T))), R(1, 4), R(8, 12));
Scatter(ub<T>(4), ub<T>(1), offsets, R(0, 9) * 4, mask, R(1, 4), R(8, 12));
//: bilinear_by_lanes data=ub1=-8:8,ub2=0:8000:32,ub3=-1:1
auto weights = ub<half>(3);
weights.SetSize(128);
BilinearInterpolation(ub<half>(0), ub<half>(1), ub<uint32_t>(2), weights, uint64_t(R(1, 128)), R(1, 4), R(0, 1), R(1, 2),
                      R(16, 20) * 16, R(1, 4), spare<uint8_t>());
//: bilinear_by_bits data=ub1=-8:8,ub2=0:8000:32,ub3=-1:1
auto weights = ub<half>(3);
weights.SetSize(128);
uint64_t mask[] = {BITS(60), BITS(61)};
BilinearInterpolation(ub<half>(0), ub<half>(1), ub<uint32_t>(2), weights, mask, R(1, 4), R(0, 1), R(1, 2),
                      R(16, 20) * 16, R(1, 4), spare<uint8_t>());

//: transpose T=half,uint16_t
Transpose(ub<T>(0), ub<T>(1));
//: transpose_square
Transpose(ub<uint16_t>(0), ub<uint16_t>(1), spare<uint8_t>(), TransposeParamsExt(1, 1, 16, 16, TransposeType::TRANSPOSE_ND2ND_B16));
//: transpose_channels T=half,float,int8_t K=TRANSPOSE_NCHW2NHWC,TRANSPOSE_NHWC2NCHW
Transpose(ub<T>(0), ub<T>(1), spare<uint8_t>(), TransposeParamsExt(R(1, 2), R(1, 9), R(1, 3), 32, TransposeType::K));
//: to_5hd T=half,float,int8_t
LocalTensor<T> dst[16], src[16];
for (int i = 0; i < 16; ++i) dst[i] = ub<T>(0)[i * 32 / sizeof(T)], src[i] = ub<T>(1)[i * 96 / sizeof(T)];
TransDataTo5HD<T>(dst, src, TransDataTo5HDParams(R(0, 1), R(0, 1), R(1, 3), R(16, 20), R(0, 4)));
//: to_5hd_by_addresses T=half,float
uint64_t dst[16], src[16];
for (int i = 0; i < 16; ++i) dst[i] = (uint64_t)ub<T>(0).GetPhyAddr() + i * 32, src[i] = (uint64_t)ub<T>(1).GetPhyAddr() + i * 96;
TransDataTo5HD<T>(dst, src, TransDataTo5HDParams(false, false, R(1, 3), R(16, 20), R(0, 4)));
//: to_5hd_by_tables T=half,float
auto dst = ub<uint64_t>(2), src = ub<uint64_t>(3);
for (int i = 0; i < 16; ++i) {
    dst.SetValue(i, (uint64_t)ub<T>(0).GetPhyAddr() + i * 32), src.SetValue(i, (uint64_t)ub<T>(1).GetPhyAddr() + i * 96);
}
TransDataTo5HD<T>(dst, src, TransDataTo5HDParams(false, false, R(1, 3), R(16, 20), R(0, 4)));

//: sort32 T=half,float
Sort32(ub<T>(0), ub<T>(1), ub<uint32_t>(2), R(1, 9));
//: merge T=half,float data=all=-8:8
Sort32(ub<T>(3), ub<T>(1), ub<uint32_t>(2), 4);
PipeBarrier<PIPE_V>();
const int step = 256 / sizeof(T);
const uint16_t lengths[] = {uint16_t(R(1, 32)), uint16_t(R(1, 32)), uint16_t(R(1, 32)), uint16_t(R(1, 32))};
MrgSortSrcList<T> lists(ub<T>(3), ub<T>(3)[step], ub<T>(3)[2 * step], ub<T>(3)[3 * step]);
MrgSort(ub<T>(0), lists, MrgSort4Info(lengths, R(0, 1), (4 << R(0, 2)) - 1, 1));
uint16_t a, b, c, d;
GetMrgSortResult(a, b, c, d);
KEEP(0, a), KEEP(1, b), KEEP(2, c), KEEP(3, d);
//: merge_counted T=half,float S=false,true data=all=-8:8
Sort32(ub<T>(3), ub<T>(1), ub<uint32_t>(2), 4);
PipeBarrier<PIPE_V>();
const int step = 256 / sizeof(T);
const uint16_t lengths[] = {uint16_t(R(1, 32)), uint16_t(R(1, 32)), uint16_t(R(1, 32)), uint16_t(R(1, 32))};
uint32_t taken[] = {77, 77, 77, 77};
MrgSortSrcList<T> lists(ub<T>(3), ub<T>(3)[step], ub<T>(3)[2 * step], ub<T>(3)[3 * step]);
MrgSort<T, S>(ub<T>(0), lists, lengths, taken, (4 << R(0, 2)) - 1, 1);
for (int i = 0; i < 4; ++i) KEEP(i, taken[i]);
//: sort T=half,float F=false,true data=all=-8:8
auto scratch = spare<T>();
Sort<T, F>(ub<T>(0), ub<T>(1), ub<uint32_t>(2), scratch, R(1, 40));
//: concat T=half,float
auto joined = ub<T>(0);
Concat(joined, ub<T>(1), spare<T>(), R(1, 9));
KEEP(0, joined.GetPhyAddr()), KEEP(1, GetSortLen<T>(R(1, 999))), KEEP(2, GetSortOffset<T>(R(1, 999)));
//: extract T=half,float
Extract(ub<T>(0), ub<uint32_t>(1), ub<T>(2), R(1, 9));
