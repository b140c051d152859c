//: mask_length T=half,float M=NORMAL,COUNTER
SetVectorMask<T, MaskMode::M>(int32_t(R(0, 256 / sizeof(T))));
//: mask_words T=half,float M=NORMAL,COUNTER
SetVectorMask<T, MaskMode::M>(BITS(60), BITS(61));
//: mask_modes
SetMaskCount();
if (R(0, 1)) SetMaskNorm();
if (R(0, 1)) ResetMask();
//: counter_mode T=half,float F=Add,Max,MulAddDst
SetMaskCount();
SetVectorMask<T, MaskMode::COUNTER>(R(1, 500));
BinaryRepeatParams strides(R(1, 2), R(0, 2), R(0, 2), R(16, 20), R(0, 20), R(0, 20));
F(ub<T>(0), ub<T>(1), ub<T>(2), R(1, 500));
SetMaskCount();
SetVectorMask<T, MaskMode::COUNTER>(R(1, 500));
Sub<T, false>(ub<T>(3), ub<T>(1), ub<T>(2), MASK_PLACEHOLDER, 1, strides);
Muls<T, false>(ub<T>(4), ub<T>(1), T(3), MASK_PLACEHOLDER, 1, UnaryRepeatParams(R(1, 2), R(0, 2), R(16, 20), R(0, 20)));
//: counter_mode_sums F=WholeReduceSum,BlockReduceSum,PairReduceSum data=all=-8:8
SetMaskCount();
SetVectorMask<float, MaskMode::COUNTER>(R(1, 500));
F<float, false>(ub<float>(0), ub<float>(1), 1, 1, 1, 1, 8);
//: compare_register T=half,float
SetCmpMask(ub<T>(1));
PipeBarrier<PIPE_V>();
GetCmpMask(ub<T>(0));
//: select_by_register T=half,float
SetCmpMask(ub<T>(3));
PipeBarrier<PIPE_V>();
Select<T, SELMODE::VSEL_CMPMASK_SPR>(ub<T>(0), ub<T>(1), ub<T>(2), R(1, 4), BinaryRepeatParams(1, 1, R(0, 2), 8, 8, R(0, 20)));
//: select_through_register T=half,float
ub<uint64_t>(3).SetValue(0, (uint64_t)ub<uint8_t>(4).GetPhyAddr());
PipeBarrier<PIPE_ALL>();
SetCmpMask(ub<uint64_t>(3));
PipeBarrier<PIPE_V>();
Select<T, SELMODE::VSEL_TENSOR_TENSOR_MODE>(ub<T>(0), ub<T>(1), ub<T>(2), R(1, 4), BinaryRepeatParams(1, 1, 1, 8, 8, R(0, 20)));
//: select_scalar_of_register T=half,float
Duplicate(ub<T>(3), T(int(R(1, 9))), 32);
PipeBarrier<PIPE_V>();
SetCmpMask(ub<T>(3));
PipeBarrier<PIPE_V>();
Select(ub<T>(0), ub<uint8_t>(1), ub<T>(2), R(1, 4), BinaryRepeatParams(1, R(0, 2), 1, 8, R(0, 20), 8));
//: accumulator T=half,float chips=A2 data=all=-8:8
ReduceSum(ub<T>(0), ub<T>(1), spare<T>(), R(1, 900));
ub<T>(2).SetValue(0, GetAccVal<T>());

//: add_deq_relu data=all=-9000:9000
SetDeqScale(half(float(R(1, 9)) / 8));
AddDeqRelu(ub<half>(0), ub<int32_t>(1), ub<int32_t>(2), R(1, 900));
//: add_deq_relu_masked M=lanes,words data=all=-9000:9000
SetDeqScale(half(float(R(1, 9)) / 8));
uint64_t lanes = R(1, 64), words[] = {BITS(60), 0};
AddDeqRelu(ub<half>(0), ub<int32_t>(1), ub<int32_t>(2), M, R(1, 4), BinaryRepeatParams(1, R(0, 2), R(0, 2), R(4, 9), R(0, 20), 8));
//: cast_deq T=int8_t,uint8_t H=false,true data=ub1=-900:900
SetDeqScale(float(R(1, 9)) / 8, R(-20, 20), T(-1) < 0);
CastDeq<T, int16_t, false, H>(ub<T>(0), ub<int16_t>(1), R(1, 900));
//: cast_deq_masked M=lanes,words H=false,true data=ub1=-900:900
SetDeqScale(float(R(1, 9)) / 8, R(-20, 20), true);
uint64_t lanes = R(1, 128), words[] = {BITS(60), BITS(61)};
CastDeq<int8_t, int16_t, true, false, H>(ub<int8_t>(0), ub<int16_t>(1), M, R(1, 4), UnaryRepeatParams(1, R(0, 2), R(8, 9), R(0, 20)));
//: cast_deq_by_table data=ub1=-900:900
float scales[16];
int16_t offsets[16];
bool signs[16];
for (int i = 0; i < 16; ++i) scales[i] = float(R(1, 9) + i) / 16, offsets[i] = R(-20, 20) - i, signs[i] = true;
SetDeqScale(ub<uint64_t>(2), VdeqInfo(scales, offsets, signs));
PipeBarrier<PIPE_ALL>();
CastDeq<int8_t, int16_t, true, false>(ub<int8_t>(0), ub<int16_t>(1), R(1, 900));
//: cast_deq_to_half data=ub1=-9000:9000
SetDeqScale(half(float(R(1, 9)) / 8));
CastDeq(ub<half>(0), ub<int32_t>(1), R(1, 900));
Cast(ub<half>(2), ub<int32_t>(1), RoundMode::CAST_NONE, R(1, 900));

//: scalar_first F=Subs,Divs S=ub<T>(2).GetValue(3),ub<T>(2) T=float chips=950
static constexpr BinaryConfig config{0};
//--
uint64_t words[] = {BITS(60), sizeof(T) == 2 ? BITS(61) : 0};
UnaryRepeatParams strides(R(1, 2), R(0, 2), R(16, 20), R(0, 20));
F<BinaryDefaultType, true, config>(ub<T>(0), S, ub<T>(1), R(1, 900));
F<BinaryDefaultType, true, config>(ub<T>(3), S, ub<T>(1), uint64_t(R(1, 64)), R(1, 4), strides);
F<BinaryDefaultType, true, config>(ub<T>(4), S, ub<T>(1), words, R(1, 4), strides);
//: select_either_side A:B:N=x:number:1,x:element:1,number:x:0,element:x:0 T=half chips=950
static constexpr BinaryConfig config{N};
//--
auto x = ub<T>(1), element = ub<T>(2);
T number = element.GetValue(5);
uint64_t words[] = {BITS(60), sizeof(T) == 2 ? BITS(61) : 0};
constexpr auto mode = SELMODE::VSEL_TENSOR_SCALAR_MODE;
BinaryRepeatParams strides(1, 1, 1, R(8, 20), 8, 8);
Select<T, uint8_t, config>(ub<T>(0), ub<uint8_t>(5), A, B, mode, R(1, 900));
Select<T, uint8_t, true, config>(ub<T>(3), ub<uint8_t>(5), A, B, mode, uint64_t(R(1, 64)), R(1, 4), strides);
Select<T, uint8_t, true, config>(ub<T>(4), ub<uint8_t>(5), A, B, mode, words, R(1, 4), strides);
//: subnormals F:C:A=Exp:ExpConfig:ExpAlgo,Ln:LnConfig:LnAlgo,Sqrt:SqrtConfig:SqrtAlgo,Rsqrt:RsqrtConfig:RsqrtAlgo,Reciprocal:ReciprocalConfig:ReciprocalAlgo T=half,float chips=950
static constexpr C config{A::PRECISION_1ULP_FTZ_FALSE};
//--
uint64_t words[] = {BITS(60), sizeof(T) == 2 ? BITS(61) : 0};
UnaryRepeatParams strides(R(1, 2), R(0, 2), R(16, 20), R(0, 20));
F<T, config>(ub<T>(0), ub<T>(1), R(1, 900));
F<T, true, config>(ub<T>(3), ub<T>(1), uint64_t(R(1, 64)), R(1, 4), strides);
F<T, true, config>(ub<T>(4), ub<T>(1), words, R(1, 4), strides);
//: subnormal_quotients T=half,float chips=950
static constexpr DivConfig config{DivAlgo::PRECISION_1ULP_FTZ_FALSE};
//--
uint64_t words[] = {BITS(60), sizeof(T) == 2 ? BITS(61) : 0};
BinaryRepeatParams strides(1, 1, 1, R(8, 20), 8, 8);
Div<T, config>(ub<T>(0), ub<T>(1), ub<T>(2), R(1, 900));
Div<T, true, config>(ub<T>(3), ub<T>(1), ub<T>(2), uint64_t(R(1, 64)), R(1, 4), strides);
Div<T, true, config>(ub<T>(4), ub<T>(1), ub<T>(2), words, R(1, 4), strides);
//: quotients chips=950 pipe=none
Maxs(ub<int64_t>(2), ub<int64_t>(2), INT64_MIN + 1, 900);
Div(ub<int64_t>(0), ub<int64_t>(1), ub<int64_t>(2), R(800, 900));
