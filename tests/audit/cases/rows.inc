//: softmax T=half,float B=false,true data=all=-8:8
uint32_t rows = B ? R(1, 2) * 8 : R(1, 12), width = B ? R(1, 3) * 64 : R(1, 16) * 16, used = width - !B * R(0, 7);
SoftMax<T, false, B>(ub<T>(0), ub<T>(1), ub<T>(2), ub<T>(3), spare<uint8_t>(), rows_tiling<T>(rows, width, B ? 8 : R(1, rows)),
                     {rows, width, rows, used});
//: softmax_alone T=half,float data=all=-8:8
uint32_t rows = R(1, 12), width = R(1, 16) * 16;
SoftMax<T>(ub<T>(0), ub<T>(3), spare<uint8_t>(), rows_tiling<T>(rows, width, R(1, rows)), {rows, width, rows, width});
//: softmax_nz T=half,float data=all=-8:8
uint32_t rows = 16, width = R(1, 8) * 16;
SoftMax<T, false, false, true>(ub<T>(0), ub<T>(1), ub<T>(2), ub<T>(3), spare<uint8_t>(), rows_tiling<T>(rows, width, rows),
                               {rows, width, rows, width});
//: log_softmax T=half,float data=all=-4:4
uint32_t rows = R(1, 12), width = R(1, 16) * 16;
LogSoftMax<T>(ub<T>(0), ub<T>(1), ub<T>(2), ub<T>(3), spare<uint8_t>(), rows_tiling<T, LogSoftMaxTiling>(rows, width, R(1, rows)),
              {rows, width, rows, width});
//: softmax_flash_v2 T=half,float U=false,true data=all=-8:8,ub5=1:9
uint32_t rows = R(1, 12), width = R(1, 16) * 16;
LocalTensor<T> states[] = {ub<T>(5), ub<T>(6)};
for (auto& state : states) {
    for (uint32_t i = 0; i < rows * 32 / sizeof(T); ++i) state.SetValue(i, state.GetValue(i & -(32 / sizeof(T))));
}
SoftmaxFlashV2<T, U>(ub<T>(0), ub<T>(1), ub<T>(2), ub<T>(3), ub<T>(4), ub<T>(5), ub<T>(6), spare<uint8_t>(),
                     rows_tiling<T>(rows, width, R(1, rows)), {rows, width, rows, width});
//: softmax_grad T=half,float F=false,true data=all=0:1
uint32_t rows = R(1, 12), width = R(1, 16) * 16;
SoftmaxGrad<T>(ub<T>(0), ub<T>(1), ub<T>(2), spare<uint8_t>(), rows_tiling<T>(rows, width, R(1, rows)), F, {rows, width, rows, width});
//: softmax_grad_front T=half,float data=all=0:1
uint32_t rows = R(1, 12), width = R(1, 16) * 16;
SoftmaxGradFront<T>(ub<T>(0), ub<T>(1), ub<T>(2), spare<uint8_t>(), rows_tiling<T>(rows, width, R(1, rows)), {rows, width, rows, width});
//: adjust_softmax T=half,float data=ub1=0:2:1
uint32_t rows = R(1, 12), width = R(1, 16) * 16;
for (uint32_t i = 0; i < rows * 32 / sizeof(T); ++i) ub<T>(2).SetValue(i, ub<T>(1).GetValue(i * sizeof(T) / 32));
PipeBarrier<PIPE_ALL>();
KEEP(0, AdjustSoftMaxRes<T, T>(ub<T>(0), ub<T>(2), 0, T(5), {rows, width, rows, width}));
//: rmsnorm T=half,float B=false,true data=all=-8:8
uint32_t rows = B ? 8 : R(1, 12), width = B ? R(1, 3) * 64 : R(1, 16) * 16, split = B ? 8 : R(1, rows), tail = rows % split;
RmsNormTiling t;
t.bLength = 1, t.sLength = rows, t.hLength = t.originalHLength = width, t.reciprocalOfHLength = 1.0f / int(width);
t.mainBshLength = split * width, t.mainBsLength = split, t.mainBsLengthAlign = 16, t.loopRound = rows / split;
t.inputTailPos = (rows - tail) * width, t.tailBshLength = tail * width, t.tailBsLength = tail;
RmsNorm<T, B>(ub<T>(0), ub<T>(1), ub<T>(2), spare<uint8_t>(), T(0.001f), t);
//: swiglu T=half,float data=all=-8:8
auto dst = ub<T>(0), a = ub<T>(1), b = ub<T>(2);
SwiGLU<T, false>(dst, a, b, float(R(1, 9)) / 4, spare<uint8_t>(), R(1, 28) * 32);
//: quant T=half,float data=ub1=-80:80
AscendQuant<T>(ub<int8_t>(0), ub<T>(1), spare<uint8_t>(), float(R(1, 30)) / 10, float(R(-20, 20)), uint32_t(R(1, 900)));
//: sum T=half,float data=all=0:8
uint32_t used = R(1, 300);
Sum(ub<T>(0), ub<T>(1), spare<uint8_t>(), SumParams{uint32_t(R(1, 9)), (used + 15) / 16 * 16, used});
//: reduce F:T=ReduceSum:float,ReduceMean:float,ReduceMax:half,ReduceMin:float P=AR,RA chips=A2 data=all=0:8
const uint32_t shape[] = {uint32_t(R(1, 20)), uint32_t(R(1, 150))};
F<T, Pattern::Reduce::P, false>(ub<T>(0), ub<T>(1), spare<uint8_t>(), shape, true);
//: reduce F:T=ReduceSum:float,ReduceMean:float,ReduceMax:half,ReduceMin:float P=AR,RA U=1,16 chips=950 data=all=0:8 skip=ub1,ub2
const uint32_t shape[] = {uint32_t(R(1, 20)), uint32_t(R(1, 150 / U) * U)};
F<T, Pattern::Reduce::P, false>(ub<T>(2), ub<T>(1), spare<uint8_t>(), shape, R(0, 1));
PipeBarrier<PIPE_ALL>();
// The results alone. The next case compares what the call leaves beside them.
for (uint32_t i = 0; i < shape[*"P" == 'R']; ++i) ub<T>(0).SetValue(i, ub<T>(2).GetValue(i));
//: reduce_leaves P=AR,RA U=1,16 chips=950 data=all=0:8
const uint32_t shape[] = {uint32_t(R(1, 20)), uint32_t(R(1, 150 / U) * U)};
ReduceMin<float, Pattern::Reduce::P, false>(ub<float>(0), ub<float>(1), spare<uint8_t>(), shape, true);
//: reduce_short F:T=ReduceMax:half,ReduceMin:float N=5,8,16,64,128 chips=A2 data=all=0:8
const uint32_t shape[] = {uint32_t(R(1, 5) * R(3, 4)), N};
F<T, Pattern::Reduce::AR, false>(ub<T>(0), ub<T>(1), spare<uint8_t>(), shape, true);
//: cumsum T=half,float L=false,true data=all=0:8
static constexpr CumSumConfig config{L, false, true};
//--
auto dst = ub<T>(0), last = ub<T>(1);
auto scratch = spare<uint8_t>();
CumSum<T, config>(dst, last, ub<T>(2), scratch, CumSumInfo{uint32_t(R(1, 20)), uint32_t(R(1, 6) * 16)});
//: broadcast T=half,float,int8_t A=0,1
const uint32_t to[] = {uint32_t(R(1, 20)), uint32_t(A ? R(1, 99) : R(1, 4) * 32)}, from[] = {A ? to[0] : 1, A ? 1 : to[1]};
auto scratch = spare<uint8_t>();
Broadcast<T, 2, A>(ub<T>(0), ub<T>(1), to, from, scratch);
//: philox T=uint32_t,float N=7,10 chips=950
PhiloxKey key = {uint32_t(BITS(60)), uint32_t(BITS(61))};
PhiloxCounter counter = {uint32_t(BITS(62)), uint32_t(BITS(63)), 3, 4};
PhiloxRandom<N>(ub<T>(0), key, counter, uint16_t(R(1, 900)));
PhiloxRandom<N>(ub<T>(1), key, counter, PhiloxRandomParams{128, uint32_t(R(1, 9)), uint32_t(R(1, 3) * 32)});
