//: load_2d D=l0a,l0b T=half,int8_t,float core=cube
LoadData(D<T>(0), l1<T>(0), LoadData2DParams(R(0, 9), R(1, 9), R(0, 3), 0, R(0, 2), sizeof(T) == 2 && R(0, 1), 0));
//: load_2d_from_gm D=l0a,l0b,l1 core=cube chips=A2
LoadData(D<half>(0), gm<half>(0), LoadData2DParams(R(0, 9), R(1, 9), R(0, 3), 0, R(0, 2), false, R(0, 0)));
//: load_2d_from_gm core=cube chips=950
LoadData(l1<half>(0), gm<half>(0), LoadData2DParams(R(0, 9), R(1, 9), R(0, 3), 0, R(0, 2), false, 0));
//: load_2d_v2 D=l0a,l0b T=half,int8_t,float core=cube chips=950
LoadData(D<T>(0), l1<T>(0), LoadData2DParamsV2(R(0, 2), R(0, 2), R(1, 2) * 2, R(1, 2) * 2, R(6, 9), R(8, 9), R(0, 1), 0));
//: load_2d_v2_from_gm core=cube chips=950
LoadData(l1<half>(0), gm<half>(0), LoadData2DParamsV2(R(0, 2), R(0, 2), R(1, 4), R(1, 4), R(6, 9), R(4, 9), false, 0));
//: load_transposed D=l0b T=half,int8_t core=cube chips=950
LoadDataWithTranspose(D<T>(0), l1<T>(0), LoadData2dTransposeParams(R(0, 5), R(1, 4), R(1, 3), R(3, 4), R(0, 1)));
//: load_transposed D=l0a,l0b T=half,int8_t,float core=cube chips=A2
LoadDataWithTranspose(D<T>(0), l1<T>(0), LoadData2dTransposeParams(R(0, 5), R(1, 4), R(1, 3), R(3, 4), R(0, 1)));
//: load_transposed_v2 T=half,int8_t core=cube chips=950
LoadDataWithTranspose(l0b<T>(0), l1<T>(0), LoadData2dTransposeParamsV2(R(0, 5), R(1, 4), R(1, 3), R(3, 4), R(0, 1), R(0, 2)));
//: fill_l1 T=half,uint32_t core=cube
InitConstValue(l1<T>(0), InitConstValueParams<T>(R(1, 4), R(1, 4), R(0, 3), T(int(R(1, 999)))));
//: fill D=l0a,l0b T=half,uint32_t core=cube chips=A2
InitConstValue(D<T>(0), InitConstValueParams<T>(R(1, 4), R(1, 4), R(0, 3), T(int(R(1, 999)))));

//: img2col D:T=l0a:half,l0a:int8_t,l0a:float,l0b:half,l0b:float core=cube
const uint8_t pads[] = {uint8_t(R(0, 1)), uint8_t(R(0, 1)), uint8_t(R(0, 1)), uint8_t(R(0, 1))};
const int c0 = 32 / sizeof(T);
SetLoadDataRepeat(LoadDataRepeatParam(0, 1, 0));
LoadData(D<T>(0), l1<T>(0), LoadData3DParamsV2<T>(pads, R(14, 16), R(14, 16), 2 * c0, R(1, 2) * 2 * c0, R(1, 2) * 16,
         R(0, 1) * c0, 0, R(1, 2), R(1, 2), R(2, 3), R(2, 3), R(1, 2), 1, sizeof(T) > 1 && R(0, 1), false, T(int(R(0, 9)))));
//: img2col_unrepeated core=cube
const uint8_t pads[] = {1, 1, 1, 1};
LoadData(l0a<half>(0), l1<half>(0), LoadData3DParamsV2<half>(pads, 8, 8, 16, 16, 16, 0, 0, 1, 1, 3, 3, 1, 1, false, false, 0));
//: img2col_by_registers core=cube
static constexpr IsResetLoad3dConfig config{false, false};
//--
const uint8_t pads[] = {uint8_t(R(0, 1)), uint8_t(R(0, 1)), uint8_t(R(0, 1)), uint8_t(R(0, 1))};
SetFmatrix(R(14, 16), R(14, 16), pads, FmatrixMode::FMATRIX_LEFT);
SetFmatrix(R(14, 16), R(14, 16), pads, FmatrixMode::FMATRIX_RIGHT);
SetLoadDataPaddingValue(half(int(R(1, 9))));
SetLoadDataRepeat(LoadDataRepeatParam(R(1, 2), R(1, 2), R(0, 1)));
LoadData<half, config>(l0a<half>(0), l1<half>(0), LoadData3DParamsV2<half>(pads, 0, 0, 32, 16, 16, 0, 0, 1, 1, 3, 3, 1, 1,
                       false, false, 0, false, false, R(0, 1)));
//: img2col_packed core=cube
const uint8_t pads[] = {1, 1, uint8_t(R(0, 1)), uint8_t(R(0, 1))};
SetFmatrix(R(14, 16), R(14, 16), pads, FmatrixMode::FMATRIX_LEFT);
SetLoadDataPaddingValue(half(int(R(1, 9))));
LoadData3DParamsV2Pro params;
params.channelSize = 32, params.extConfig = R(1, 3) * 16 | R(1, 3) * 16 << 16 | R(0, 2) * 16 << 32;
params.filterConfig = 0x010103030101;
LoadData(l0a<half>(0), l1<half>(0), params);
//: img2col_with_stride core=cube chips=950
const uint8_t pads[] = {1, 1, uint8_t(R(0, 1)), uint8_t(R(0, 1))};
SetLoadDataRepeatWithStride(LoadDataRepeatParamWithStride(R(1, 2), R(1, 2), R(0, 1), R(4, 6)));
LoadDataWithStride(l0a<half>(0), l1<half>(0), LoadData3DParamsV2<half>(pads, 14, 15, 32, 32, 32, 0, 0, 1, 1, 3, 3, 1, 1,
                   false, false, 2));
//: boundary core=cube chips=A2
SetLoadDataBoundary(R(0, 9) * 1024);
//: image T=half,int8_t core=cube
AippParams<T> config;
config.cPaddingParams.cPaddingMode = R(0, 1), config.cPaddingParams.cPaddingValue = int(R(0, 9));
config.swapParams.isSwapRB = R(0, 1), config.dtcParams.dtcMeanCh0 = R(0, 99);
SetAippFunctions(gm<uint8_t>(0), AippInputFormat::RGB888_U8, config);
LoadImageToLocal(l1<T>(0), LoadImageToLocalParams(R(1, 4) * 2, R(1, 4) * 2, 0, 0, 16, 0, 0, 0, 0));
//: image_colours T=half,int8_t F=RGB888_U8,YUV420SP_U8 core=cube chips=950
AippParams<T> config;
config.cPaddingParams.cPaddingMode = 1, config.cPaddingParams.cPaddingValue = 0;
config.swapParams.isSwapRB = R(0, 1), config.swapParams.isSwapUV = R(0, 1);
config.dtcParams.dtcMeanCh1 = R(0, 99), config.dtcParams.dtcMinCh2 = 0.5, config.dtcParams.dtcVarCh0 = 0.25;
config.cscParams = {bool(R(0, 1)), 298, 0, 409, 298, -100, -208, 298, 516, 0, 16, 128, 128, 3, 4, 5};
SetAippFunctions(gm<uint8_t>(0), gm<uint8_t>(1), AippInputFormat::F, config);
LoadImageToLocal(l1<T>(0), LoadImageToLocalParams(R(1, 4) * 4, R(1, 4) * 2, 2, 2, 32, 0, 0, 0, 0));
//: image_to_ub T=half chips=950
AippParams<T> config;
config.swapParams.isSwapRB = R(0, 1), config.dtcParams.dtcMeanCh0 = R(0, 99);
SetAippFunctions(gm<uint8_t>(0), AippInputFormat::RGB888_U8, config);
LoadImageToLocal(ub<T>(0), LoadImageToLocalParams(R(1, 4) * 2, R(1, 4) * 2, 0, 0, 16, 0, 0, 0, 0));

//: mmad T:U=half:float,int8_t:int32_t,float:float,bfloat16_t:float core=cube data=all=-8:8
MmadParams params(R(1, 50), R(1, 50), R(1, 70), 0, false, R(0, 1));
params.kDirectionAlign = R(0, 1);
Mmad(l0c<U>(0), l0a<T>(0), l0b<T>(0), params);
//: mmad_with_bias T:U=half:float,int8_t:int32_t core=cube data=all=-8:8
Mmad(l0c<U>(0), l0a<T>(0), l0b<T>(0), bt<U>(0), MmadParams(R(2, 50), R(1, 50), R(1, 70), 0, false, R(0, 1)));
//: mmad_modes core=cube data=all=-8:8
SetHF32Mode(bool(R(0, 1)));
SetHF32TransMode(bool(R(0, 1)));
SetMMLayoutTransform(R(0, 1));
Mmad(l0c<float>(0), l0a<float>(0), l0b<float>(0), MmadParams(R(2, 50), R(1, 50), R(1, 70), 0, false, true));
//: mmad_sparse core=cube chips=A2 data=l12=0:1
LoadDataWithSparse(l0b<int8_t>(0), l1<int8_t>(0), l1<uint8_t>(2), LoadData2DParams(0, 8, 0, 0, 0, false, 0));
PipeBarrier<PIPE_ALL>();
MmadWithSparse(l0c<int32_t>(0), l0a<int8_t>(0), l0b<int8_t>(0), MmadParams(R(2, 32), 32, R(1, 2) * 64, 0, false, true));
//: mmad_scaled B=,bt<float>(0) core=cube chips=950 data=l10=0:100,l11=120:130,bt0=-8:8
using E = fp8_e4m3fn_t;
LoadData2DParamsV2 extent(0, 0, 2, 4, 2, 2, false, 0);
LoadData(l0a<E>(0), l1<E>(0), l1<fp8_e8m0_t>(1), extent, LoadData2DMxParams(0, R(0, 1), 2, 2, R(3, 4), 2));
LoadData(l0b<E>(0), l1<E>(0), l1<fp8_e8m0_t>(1), extent, LoadData2DMxParams(R(0, 1), 0, 2, 2, R(3, 4), 2));
PipeBarrier<PIPE_ALL>();
[&](auto... bias) {
    MmadMx(l0c<float>(0), l0a<E>(0), l0b<E>(0), bias..., MmadParams(32, 32, 128, 0, false, sizeof...(bias) == 0));
}(B);

//: fixpipe T:U:Q=float:float:NoQuant,half:float:F322F16,bfloat16_t:float:F322BF16,int32_t:int32_t:NoQuant,half:int32_t:DEQF16,int8_t:int32_t:REQ8,int8_t:float:QF322B8_PRE C=CFG_ROW_MAJOR,CFG_NZ core=cube data=all=-300:300
FixpipeParamsV220 params(R(1, 2) * 32, R(1, 40), 48, 160 + R(0, 3) * 32, R(0, 1));
params.quantPre = QuantMode_t::Q, params.deqScalar = 0x3e800000 | 1ull << 46;
params.ndNum = C.format == CO2Layout::NZ ? 1 : R(1, 2), params.srcNdStride = 16, params.dstNdStride = 64;
Fixpipe<T, U, C>(gm<T>(0), l0c<U>(0), params);
//: fixpipe_to_l1 core=cube data=all=-300:300
FixpipeParamsV220 params(R(1, 2) * 32, R(1, 40), 48, 64, R(0, 1));
params.quantPre = QuantMode_t::F322F16;
Fixpipe<half, float, CFG_NZ>(l1<half>(0), l0c<float>(0), params);
//: fixpipe_by_scales T:Q=half:VDEQF16,int8_t:VREQ8 core=cube data=l0c0=-300:300,l11=1040187392:1056964608:8192
FixpipeParamsV220 params(R(1, 2) * 32, R(1, 40), 48, 128, R(0, 1));
params.quantPre = QuantMode_t::Q;
Fixpipe<T, int32_t, CFG_ROW_MAJOR>(gm<T>(0), l0c<int32_t>(0), l1<uint64_t>(1), params);
//: fixpipe_950 L=ROW_MAJOR,NZ,COLUMN_MAJOR T:Q=float:NoQuant,half:F322F16 core=cube chips=950 data=all=-300:300
static constexpr FixpipeConfig config{CO2Layout::L, false};
//--
FixpipeParamsArch3510<CO2Layout::L> params(R(1, 2) * 32, R(1, 40), 48, 1024);
params.quantPre = QuantMode_t::Q, params.reluEn = R(0, 1);
if (config.format != CO2Layout::NZ) params.dstStride = 64 + R(0, 9);
[](auto& given) { if constexpr (config.format == CO2Layout::COLUMN_MAJOR) given.params.srcNzC0Stride = 1; }(params);
Fixpipe<T, float, config>(gm<T>(0), l0c<float>(0), params);
//: fixpipe_950_by_scales core=cube chips=950 data=l0c0=-300:300,l11=1040187392:1056964608:8192
FixpipeParamsArch3510<CO2Layout::ROW_MAJOR> params(R(1, 2) * 32, R(1, 40), 48, 128);
params.quantPre = QuantMode_t::VDEQF16;
Fixpipe<half, int32_t, CFG_ROW_MAJOR>(gm<half>(0), l0c<int32_t>(0), l1<uint64_t>(1), params);
//: fixpipe_to_ub core=mix chips=950 data=all=-300:300
static constexpr FixpipeConfig config{CO2Layout::ROW_MAJOR, true};
//--
FixpipeParamsArch3510<CO2Layout::ROW_MAJOR> params(R(1, 2) * 32, R(1, 20) * 2, 48, 64);
params.dualDstCtl = R(0, 2), params.subBlockId = R(0, 1);
if ASCEND_IS_AIC Fixpipe<float, float, config>(ub<float>(0), l0c<float>(0), params);
//: copy_from_l0c T:U:Q=float:float:NoQuant,half:int32_t:DEQF16,half:int32_t:VDEQF16 core=cube data=l0c0=-300:300,fb0=1040187392:1056964608:8192
SetFixpipePreQuantFlag(0x3e800000);
SetFixPipeConfig(fb<uint64_t>(0));
SetFixpipeNz2ndFlag(R(1, 2), 16, 64);
DataCopy(gm<T>(0), l0c<U>(0), DataCopyCO12DstParams(R(1, 2) * 32, R(1, 40), 192, 48, QuantMode_t::Q, R(0, 1), false, R(0, 1)));
//: fixpipe_tables core=cube
SetFixPipeConfig(fb<uint64_t>(0)[R(0, 3) * 16], fb<uint64_t>(0)[R(0, 3) * 16]);
//: fixpipe_registers core=cube pipe=none
SetFixpipePreQuantFlag(BITS(60));
SetFixPipeConfig(fb<uint64_t>(0)[R(0, 3) * 16]);
SetFixpipeNz2ndFlag(R(1, 9), R(1, 99), R(1, 99));
