//: of_any F=sinf,cosf,tanf,atanf,sinhf,coshf,tanhf,asinhf,erff,erfcf,erfcxf,expf,exp2f,exp10f,expm1f,cbrtf,rcbrtf,sinpif,cospif,tanpif,normcdff,j0f,j1f,cyl_bessel_i0f,cyl_bessel_i1f chips=950 data=all=-8:8 pipe=none
#include "simt_api/asc_simt.h"
THREADS void each(__gm__ float* out, __gm__ float* x, __gm__ float* y)
{
    const int i = threadIdx.x;
    out[i] = F(x[i]);
}
//--
asc_vf_call<each>(dim3(1024), AT(gm<float>(0)), AT(gm<float>(1)), AT(gm<float>(2)));
//: of_positive F=logf,log2f,log10f,log1pf,sqrtf,rsqrtf,tgammaf,lgammaf,y0f,y1f,acoshf chips=950 data=all=1:30 pipe=none spells=sqrt
#include "simt_api/asc_simt.h"
THREADS void each(__gm__ float* out, __gm__ float* x, __gm__ float* y)
{
    const int i = threadIdx.x;
    out[i] = F(x[i]);
}
//--
asc_vf_call<each>(dim3(1024), AT(gm<float>(0)), AT(gm<float>(1)), AT(gm<float>(2)));
//: of_fraction F=asinf,acosf,atanhf,erfinvf,erfcinvf,normcdfinvf chips=950 data=all=0.001:0.999 pipe=none
#include "simt_api/asc_simt.h"
THREADS void each(__gm__ float* out, __gm__ float* x, __gm__ float* y)
{
    const int i = threadIdx.x;
    out[i] = F(x[i]);
}
//--
asc_vf_call<each>(dim3(1024), AT(gm<float>(0)), AT(gm<float>(1)), AT(gm<float>(2)));
//: exact F=floorf,ceilf,truncf,nearbyintf,roundf,logbf chips=950 pipe=none spells=floor,ceil,trunc,nearbyint,round
#include "simt_api/asc_simt.h"
THREADS void each(__gm__ float* out, __gm__ float* x, __gm__ float* y)
{
    const int i = threadIdx.x;
    out[i] = F(x[i]);
}
//--
asc_vf_call<each>(dim3(1024), AT(gm<float>(0)), AT(gm<float>(1)), AT(gm<float>(2)));
//: whole F=lrintf,llrintf,lroundf,llroundf,ilogbf chips=950 data=all=-999:999:0.25 pipe=none
#include "simt_api/asc_simt.h"
THREADS void each(__gm__ int64_t* out, __gm__ float* x, __gm__ float* y)
{
    const int i = threadIdx.x;
    out[i] = F(x[i]);
}
//--
asc_vf_call<each>(dim3(1024), AT(gm<int64_t>(0)), AT(gm<float>(1)), AT(gm<float>(2)));
//: test F=isnan,isinf,isfinite chips=950 pipe=none spells=isnan,isinf,isfinite
#include "simt_api/asc_simt.h"
THREADS void each(__gm__ int32_t* out, __gm__ float* x, __gm__ float* y)
{
    const int i = threadIdx.x;
    out[i] = F(x[i]);
}
//--
asc_vf_call<each>(dim3(1024), AT(gm<int32_t>(0)), AT(gm<float>(1)), AT(gm<float>(2)));
//: of_two F=powf,atan2f,hypotf,rhypotf chips=950 data=all=0.25:4 pipe=none
#include "simt_api/asc_simt.h"
THREADS void each(__gm__ float* out, __gm__ float* x, __gm__ float* y)
{
    const int i = threadIdx.x;
    out[i] = F(x[i], y[i]);
}
//--
asc_vf_call<each>(dim3(1024), AT(gm<float>(0)), AT(gm<float>(1)), AT(gm<float>(2)));
//: exact_of_two F=fmodf,remainderf,copysignf,fminf,fmaxf,fdimf,nextafterf chips=950 pipe=none spells=fmod,copysign,fmin,fmax
#include "simt_api/asc_simt.h"
THREADS void each(__gm__ float* out, __gm__ float* x, __gm__ float* y)
{
    const int i = threadIdx.x;
    out[i] = F(x[i], y[i]);
}
//--
asc_vf_call<each>(dim3(1024), AT(gm<float>(0)), AT(gm<float>(1)), AT(gm<float>(2)));
//: of_three F=fmaf,norm3df,rnorm3df chips=950 data=all=-8:8 pipe=none spells=fma
#include "simt_api/asc_simt.h"
THREADS void each(__gm__ float* out, __gm__ float* x, __gm__ float* y)
{
    const int i = threadIdx.x;
    out[i] = F(x[i], y[i], y[i + 1]);
}
//--
asc_vf_call<each>(dim3(1024), AT(gm<float>(0)), AT(gm<float>(1)), AT(gm<float>(2)));
//: of_four F=norm4df,rnorm4df chips=950 data=all=-8:8 pipe=none
#include "simt_api/asc_simt.h"
THREADS void each(__gm__ float* out, __gm__ float* x, __gm__ float* y)
{
    const int i = threadIdx.x;
    out[i] = F(x[i], y[i], x[i + 1], y[i + 1]);
}
//--
asc_vf_call<each>(dim3(1024), AT(gm<float>(0)), AT(gm<float>(1)), AT(gm<float>(2)));
//: scaled F=ldexpf,scalbnf,scalblnf chips=950 pipe=none
#include "simt_api/asc_simt.h"
THREADS void each(__gm__ float* out, __gm__ float* x, __gm__ float* y)
{
    const int i = threadIdx.x;
    out[i] = F(x[i], i % 64 - 32);
}
//--
asc_vf_call<each>(dim3(1024), AT(gm<float>(0)), AT(gm<float>(1)), AT(gm<float>(2)));
//: of_order F=jnf,ynf chips=950 data=all=1:30 pipe=none
#include "simt_api/asc_simt.h"
THREADS void each(__gm__ float* out, __gm__ float* x, __gm__ float* y)
{
    const int i = threadIdx.x;
    out[i] = F(i % 4, x[i]);
}
//--
asc_vf_call<each>(dim3(1024), AT(gm<float>(0)), AT(gm<float>(1)), AT(gm<float>(2)));
//: place F=threadIdx.x,blockDim.x,laneid() chips=950 pipe=none spells=blockDim
#include "simt_api/asc_simt.h"
THREADS void each(__gm__ int32_t* out, __gm__ float* x, __gm__ float* y)
{
    const int i = threadIdx.x;
    out[i] = F;
}
//--
asc_vf_call<each>(dim3(1024), AT(gm<int32_t>(0)), AT(gm<float>(1)), AT(gm<float>(2)));
