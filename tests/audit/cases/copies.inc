//: in T=half,int8_t,float,int64_t
DataCopy(ub<T>(0), gm<T>(0)[R(0, 99)], R(1, 900));
//: out T=half,int8_t,float,int64_t
DataCopy(gm<T>(0)[R(0, 99)], ub<T>(0), R(1, 900));
//: within T=half,int8_t,float
DataCopy(ub<T>(0), ub<T>(1), R(1, 900));
//: strided D:S=ub<half>(0):gm<half>(0),gm<float>(0):ub<float>(0),ub<half>(0):ub<half>(1)
DataCopy(D, S, DataCopyParams(R(1, 9), R(1, 9), R(0, 5), R(0, 5)));
//: enhanced D:S=ub<half>(0):gm<half>(0),gm<float>(0):ub<float>(0),ub<half>(0):ub<half>(1)
DataCopy(D, S, DataCopyParams(R(1, 9), R(1, 9), R(0, 5), R(0, 5)), DataCopyEnhancedParams());
//: to_l1 T=half,int8_t core=cube
DataCopy(l1<T>(0), gm<T>(0), R(1, 900));
DataCopy(l1<T>(1), gm<T>(1), DataCopyParams(R(1, 9), R(1, 9), R(0, 5), R(0, 5)));
//: from_l1 core=cube chips=A2
DataCopy(gm<half>(0), l1<half>(0), R(1, 900));
DataCopy(gm<half>(1), l1<half>(1), DataCopyParams(R(1, 9), R(1, 9), R(0, 5), R(0, 5)));
//: to_bias T:U=float:float,float:half,int32_t:int32_t core=cube
DataCopy(bt<T>(0), l1<U>(0), DataCopyParams(1, R(1, 4) * 2, 0, 0));
//: to_bias_by_count core=cube
DataCopy(bt<float>(0), l1<float>(0), R(1, 8) * 16);
//: to_scales core=cube
DataCopy(fb<uint64_t>(0), l1<uint64_t>(0), DataCopyParams(1, R(1, 4), 0, 0));
//: ub_to_l1 core=mix chips=950
if ASCEND_IS_AIV {
    DataCopy(l1<half>(0), ub<half>(0), R(1, 900));
    DataCopy(l1<half>(1), ub<half>(1), DataCopyParams(R(1, 9), R(1, 9), R(0, 5), R(0, 5)));
}
//: l1_to_ub N=0,1 core=mix chips=950
if ASCEND_IS_AIC {
    DataCopyL1ToUB<half, N>(ub<half>(0), l1<half>(0), R(1, 50) * 16);
    DataCopyL1ToUB<half, N>(ub<half>(1), l1<half>(1), DataCopyParams(R(1, 9), R(1, 9), R(0, 5), R(0, 5)));
}
//: sliced D:S=a:b,b:a
auto a = ub<float>(0);
auto b = gm<float>(0);
uint32_t shape[] = {96, 6}, first = R(0, 2) * 8, row = R(0, 2), burst = R(1, 2), gap = R(0, 2) * 8;
a.SetShapeInfo(ShapeInfo(2, shape, DataFormat::ND));
b.SetShapeInfo(ShapeInfo(2, shape, DataFormat::ND));
SliceInfo from[] = {{first, first + 16 * burst + gap - 1, gap, burst, 96}, {row, row + 2, 1, 1, 6}};
SliceInfo to[] = {{0, 16 * burst - 1, 0, burst, 96}, {0, 1, 0, 1, 6}};
DataCopy(D, S, to, from, 2);

//: pad_in T=half,int8_t,float,int64_t
const int most = 32 / sizeof(T);
DataCopyExtParams extent(R(1, 5), R(1, 40) * sizeof(T), R(0, 50), R(0, 3), 0);
DataCopyPad(ub<T>(0), gm<T>(0), extent, DataCopyPadExtParams<T>(true, R(0, most), R(0, most), int(R(0, 9))));
//: pad_in_none T=half,float
DataCopyExtParams extent(R(1, 5), R(1, 40) * sizeof(T), R(0, 50), R(0, 3), 0);
DataCopyPad(ub<T>(0), gm<T>(0), extent, DataCopyPadExtParams<T>(R(0, 1), 0, 0, 0));
//: pad_in_short T=half,int32_t
DataCopyParams extent(R(1, 5), R(1, 40) * sizeof(T), R(0, 50), R(0, 3));
DataCopyPad(ub<T>(0), gm<T>(0), extent, DataCopyPadParams(true, R(0, 8), R(0, 8), R(0, 9)));
//: pad_value T=half,float,int8_t
SetPadValue<T>(int(R(1, 9)));
DataCopyExtParams extent(R(1, 5), R(1, 40) * sizeof(T), R(0, 50), R(0, 3), 0);
DataCopyPad(ub<T>(0), gm<T>(0), extent, DataCopyPadExtParams<T>(false, R(1, 8), R(1, 8), 0));
//: pad_out T=half,int8_t,float
DataCopyPad(gm<T>(0), ub<T>(0), DataCopyExtParams(R(1, 5), R(1, 40) * sizeof(T), R(0, 3), R(0, 50), 0));
DataCopyPad<T>(gm<T>(1), ub<T>(1), DataCopyParams(R(1, 5), R(1, 40) * sizeof(T), R(0, 3), R(0, 50)));
//: pad_mode M=Normal,Compact chips=950
constexpr auto mode = PaddingMode::M;
DataCopyPadExtParams<half> pads(true, 0, 0, 3);
DataCopyPad<half, mode>(ub<half>(0), gm<half>(0), DataCopyExtParams(R(1, 5), R(1, 40) * 2, R(0, 9) * 2, 0, 0), pads);
DataCopyPad<half, mode>(ub<half>(1), gm<half>(0), DataCopyParams(R(1, 5), R(1, 40) * 2, 0, 0), {true, 0, 0, 7});
DataCopyPad<half, mode>(gm<half>(1), ub<half>(2), DataCopyExtParams(R(1, 5), R(1, 40) * 2, 0, R(0, 9) * 2, 0));
DataCopyPad<half, mode>(gm<half>(2), ub<half>(2), DataCopyParams(R(1, 5), R(1, 40) * 2, 0, R(0, 9) * 2));
//: pad_to_l1 core=cube chips=950
DataCopyExtParams extent(R(1, 5), R(1, 40) * 2, R(0, 50), R(0, 3), 0);
DataCopyPad(l1<half>(0), gm<half>(0), extent, DataCopyPadExtParams<half>(true, 0, R(0, 8), 0));
//: loop_mode chips=950
SetLoopModePara(LoopModeParams(R(1, 3), R(1, 3), R(0, 999), 512, R(0, 999), 2048), DataCopyMVType::OUT_TO_UB);
SetLoopModePara(LoopModeParams(R(1, 3), R(1, 3), R(0, 9) * 32, 512, R(0, 9) * 32, 2048), DataCopyMVType::UB_TO_OUT);
DataCopyExtParams extent(R(1, 3), R(1, 40) * 2, 0, 0, 0);
DataCopyPad(ub<half>(0), gm<half>(0), extent, DataCopyPadExtParams<half>(true, 0, 0, 0));
DataCopyPad(gm<half>(1), ub<half>(1), extent);
DataCopy(ub<half>(2), gm<half>(0), 64);
if (R(0, 1)) ResetLoopModePara(DataCopyMVType::OUT_TO_UB);
if (R(0, 1)) ResetLoopModePara(DataCopyMVType::UB_TO_OUT);
//: dimensions T:N=half:false,float:true,int8_t:false chips=950
static constexpr NdDmaConfig config{N};
//--
NdDmaLoopInfo<2> loops{{uint64_t(R(1, 3)), uint64_t(R(0, 99))}, {1, 32}, {uint32_t(R(1, 20)), uint32_t(R(1, 9))},
                       {uint8_t(R(0, 3)), uint8_t(R(0, 3))}, {uint8_t(R(0, 3)), uint8_t(R(0, 3))}};
DataCopy<T, 2, config>(ub<T>(0), gm<T>(0), NdDmaParams<T, 2>{loops, T(5)});

//: atomic F=SetAtomicAdd,SetAtomicMax,SetAtomicMin T=half,float,int8_t,int16_t,int32_t,bfloat16_t
F<T>();
DataCopy(gm<T>(0), ub<T>(0), R(1, 20) * 32);
if (R(0, 1)) SetAtomicNone();
//: atomic_type T=half,int32_t
SetAtomicAdd<float>();
SetAtomicType<T>();
DataCopy(gm<T>(0), ub<T>(0), R(1, 20) * 32);
//: fill F=InitGlobalMemory,InitOutput T=half,int32_t skip=ub
auto dst = gm<T>(0);
F(dst, R(1, 9000), T(int(R(0, 99))));

//: nd2nz T=half,int8_t,float core=cube
int rows = R(1, 40), width = R(1, 70);
DataCopy(l1<T>(0), gm<T>(0), Nd2NzParams(R(1, 2), rows, width, R(0, 999), width + R(0, 9), rows + R(0, 9), 1, 8192));
//: nd2nz_to_ub T=half,float
int rows = R(1, 20), width = R(1, 60);
DataCopy(ub<T>(0), gm<T>(0), Nd2NzParams(R(1, 2), rows, width, R(0, 999), width + R(0, 9), 64, R(2, 3), R(0, 1) * 64));
//: nd2nz_from_ub G=0,3 core=mix chips=950 data=all=1:9
TBuf<TPosition::VECCALC> below_scratch;
pipe.InitBuffer(below_scratch, 8 * SLOT);
int rows = R(1, 20), width = R(1, 4) * 16;
if ASCEND_IS_AIV DataCopy(l1<half>(0), ub<half>(0), Nd2NzParams(1, rows, width, 0, width, rows + G, 1, 0));
//: dn2nz T=half,int8_t core=cube chips=950
int rows = R(1, 40), width = R(1, 70);
DataCopy(l1<T>(0), gm<T>(0), Dn2NzParams(R(1, 2), rows, width, R(0, 999), rows + R(0, 9), rows + R(0, 9), 1, 8192));
//: nz2nd T=half,float
int rows = R(1, 20), width = R(1, 3) * 16;
DataCopy(gm<T>(0), ub<T>(0), Nz2NdParamsFull(R(1, 2), rows, width, R(1, 4), rows + R(0, 9), width + R(0, 2) * 16, 4096));
