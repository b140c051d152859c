//: precise F:M:A=Exp:ExpSpecificMode:ExpAlgo,Ln:LnSpecificMode:LnAlgo chips=950 pipe=none
static constexpr Reg::M mode{Reg::MaskMergeMode::ZEROING, A::PRECISION_1ULP_FTZ_FALSE};
__simd_vf__ inline void each(__ubuf__ float* out, __ubuf__ float* x, uint32_t count)
{
    Reg::RegTensor<float> a, d;
    for (uint16_t i = 0; i < 16; ++i) {
        Reg::MaskReg mask = Reg::UpdateMask<float>(count);
        Reg::LoadAlign(a, x + i * 64);
        Reg::F<float, &mode>(d, a, mask);
        Reg::StoreAlign(out + i * 64, d, mask);
    }
}
//--
asc_vf_call<each>((__ubuf__ float*)ub<float>(0).GetPhyAddr(), (__ubuf__ float*)ub<float>(1).GetPhyAddr(), uint32_t(R(1, 1024)));
//: precise_root chips=950 pipe=none
static constexpr Reg::SqrtSpecificMode mode{Reg::MaskMergeMode::ZEROING, false, SqrtAlgo::PRECISION_1ULP_FTZ_FALSE};
__simd_vf__ inline void each(__ubuf__ float* out, __ubuf__ float* x, uint32_t count)
{
    Reg::RegTensor<float> a, d;
    for (uint16_t i = 0; i < 16; ++i) {
        Reg::MaskReg mask = Reg::UpdateMask<float>(count);
        Reg::LoadAlign(a, x + i * 64);
        Reg::Sqrt<float, &mode>(d, a, mask);
        Reg::StoreAlign(out + i * 64, d, mask);
    }
}
//--
asc_vf_call<each>((__ubuf__ float*)ub<float>(0).GetPhyAddr(), (__ubuf__ float*)ub<float>(1).GetPhyAddr(), uint32_t(R(1, 1024)));
//: precise_quotient A=PRECISION_0ULP_FTZ_TRUE,PRECISION_0ULP_FTZ_FALSE chips=950 pipe=none
static constexpr Reg::DivSpecificMode mode{Reg::MaskMergeMode::ZEROING, false, DivAlgo::A};
__simd_vf__ inline void each(__ubuf__ float* out, __ubuf__ float* x, __ubuf__ float* y, uint32_t count)
{
    Reg::RegTensor<float> a, b, d;
    for (uint16_t i = 0; i < 16; ++i) {
        Reg::MaskReg mask = Reg::UpdateMask<float>(count);
        Reg::LoadAlign(a, x + i * 64), Reg::LoadAlign(b, y + i * 64);
        Reg::Div<float, &mode>(d, a, b, mask);
        Reg::StoreAlign(out + i * 64, d, mask);
    }
}
//--
asc_vf_call<each>((__ubuf__ float*)ub<float>(0).GetPhyAddr(), (__ubuf__ float*)ub<float>(1).GetPhyAddr(),
                  (__ubuf__ float*)ub<float>(2).GetPhyAddr(), uint32_t(R(1, 1024)));
//: store_mask T=uint16_t,uint32_t chips=950 pipe=none
__simd_vf__ inline void each(__ubuf__ T* out, __ubuf__ T* x)
{
    Reg::RegTensor<T> a, b;
    Reg::MaskReg all = Reg::CreateMask<T>(), less;
    Reg::UnalignReg pending;
    for (uint16_t i = 0; i < 5; ++i) {
        Reg::LoadAlign(a, x + i * 256), Reg::LoadAlign(b, x + i * 256 + 128);
        Reg::Compare<T, CMPMODE::LT>(less, a, b, all);
        Reg::StoreUnAlign(out, less, pending);
    }
    Reg::StoreUnAlignPost(out, pending, 0);
}
//--
asc_vf_call<each>((__ubuf__ T*)ub<T>(0).GetPhyAddr() + R(0, 3) * 8, (__ubuf__ T*)ub<T>(1).GetPhyAddr());
