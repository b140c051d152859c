//: local T:U=half:float,int8_t:int32_t,float:float X=false,true core=cube data=all=-4:4:1 skip=l1,l0a,l0b,l0c,bt,order
MatmulImpl<Matrix<T, TPosition::GM, X>, Matrix<T, TPosition::GM, X>, Matrix<U>, Matrix<U>> product;
TCubeTiling tiling = product_tiling(R(33, 90), R(33, 90), R(65, 150), true);
product.SetSubBlockIdx(0);
product.Init(&tiling, &pipe);
KEEP(0, product.GetSubBlockIdx());
product.SetTensorA(gm<T>(0), X), product.SetTensorB(gm<T>(1), X), product.SetBias(gm<U>(2));
if (R(0, 1)) product.DisableBias();
if (R(0, 1)) product.SetTail(R(1, 33), R(1, 33), R(1, 65));
product.IterateAll(gm<U>(3), R(0, 1));
product.End();
//: local_steps core=cube data=all=-4:4:1 skip=l1,l0a,l0b,l0c,bt,order
MatmulImpl<Matrix<half>, Matrix<half>, Matrix<float>, Matrix<float>> product;
TCubeTiling tiling = product_tiling(R(33, 64), R(33, 64), R(65, 128));
tiling.iterateOrder = R(0, 1);
product.SetSubBlockIdx(0);
product.Init(&tiling, &pipe);
product.SetOrgShape(70, 80, 130);
if (R(0, 1)) product.SetOrgShape(70, 80, 130, 130, 96);
product.SetSingleShape(R(1, 33), R(1, 64), R(1, 128));
product.SetTensorA(gm<half>(0)), product.SetTensorB(gm<half>(1));
const bool in_turn = R(0, 1);
for (int step = 0; product.Iterate(); ++step) product.GetTensorC(gm<float>(3)[in_turn * step * 1024], 0, in_turn);
product.End();
//: local_hf32 core=cube data=all=-4:4 skip=l1,l0a,l0b,l0c,bt,order
MatmulImpl<Matrix<float>, Matrix<float>, Matrix<float>, Matrix<float>> product;
TCubeTiling tiling = product_tiling(R(1, 64), R(1, 64), R(1, 128));
product.SetSubBlockIdx(0);
product.Init(&tiling, &pipe);
product.SetHF32(R(0, 1), R(0, 1));
product.SetSelfDefineData(5), product.SetUserDefInfo(6);
product.SetTensorA(gm<float>(0)), product.SetTensorB(gm<float>(1));
product.IterateAll(gm<float>(3));
product.End();
//: local_quantised core=cube data=all=-9:9,gm2=1040187392:1056964608:8192 skip=l1,l0a,l0b,l0c,bt,fb,order
MatmulImpl<Matrix<int8_t>, Matrix<int8_t>, Matrix<half>, Matrix<int32_t>> product;
TCubeTiling tiling = product_tiling(R(1, 64), R(1, 64), R(1, 128));
product.SetSubBlockIdx(0);
product.Init(&tiling, &pipe);
product.SetTensorA(gm<int8_t>(0)), product.SetTensorB(gm<int8_t>(1));
R(0, 1) ? product.SetQuantScalar(0x3e800000) : product.SetQuantVector(gm<uint64_t>(2));
product.IterateAll(gm<half>(3));
product.End();
//: local_batches core=cube data=all=-4:4:1 skip=l1,l0a,l0b,l0c,bt,order
template <typename T> using Batched = Matrix<T, TPosition::GM, false, LayoutMode::NORMAL>;
//--
MatmulImpl<Batched<half>, Batched<half>, Batched<float>, Matrix<float>> product;
TCubeTiling tiling = product_tiling(R(1, 40), R(1, 40), R(1, 70), false, 2);
product.SetSubBlockIdx(0);
product.Init(&tiling, &pipe);
product.SetTensorA(gm<half>(0)), product.SetTensorB(gm<half>(1));
product.SetBatchNum(2, R(1, 2));
product.IterateBatch(gm<float>(3), false, 0, false);
product.End();
//: local_scalar core=cube data=all=-4:4:1 skip=l1,l0a,l0b,l0c,bt,order
MatmulImpl<MatmulType<TPosition::GM, CubeFormat::SCALAR, half>, Matrix<half>, Matrix<float>, Matrix<float>> product;
TCubeTiling tiling = product_tiling(1, R(1, 90), R(1, 9) * 16);
tiling.baseM = 16;
product.SetSubBlockIdx(0);
product.Init(&tiling, &pipe);
product.SetTensorA(half(int(R(1, 9)))), product.SetTensorB(gm<half>(1));
product.IterateAll(gm<float>(3));
product.End();
//: local_sparse core=cube chips=A2 data=all=-9:9,gm2=0:1 skip=l1,l0a,l0b,l0c,bt,order
using Sparse = SparseMatmulType<TPosition::GM, TPosition::GM, CubeFormat::ND, int8_t, true>;
//--
MatmulImpl<Matrix<int8_t>, Sparse, Matrix<int32_t>, Matrix<int32_t>, CFG_MDL> product;
TCubeTiling tiling = product_tiling(R(1, 4) * 16, R(1, 2) * 32, R(1, 2) * 64);
product.SetSubBlockIdx(0);
product.Init(&tiling, &pipe);
product.SetTensorA(gm<int8_t>(0)), product.SetTensorB(gm<int8_t>(1), true), product.SetSparseIndex(gm<uint8_t>(2));
product.IterateAll(gm<int32_t>(3));
product.End();
//: local_scaled core=cube chips=950 data=all=48:72:8,gm2=126:129,gm4=126:129 skip=l1,l0a,l0b,l0c,bt,l0a_mx,l0b_mx,order
using Scaled = MatmulTypeWithScale<TPosition::GM, TPosition::GM, CubeFormat::ND, fp8_e4m3fn_t, false>;
//--
MatmulImpl<Scaled, Scaled, Matrix<float>, Matrix<float>, CFG_MDL, MatmulCallBackFunc<nullptr, nullptr, nullptr>,
           Impl::Detail::MatmulWithScalePolicy> product;
TCubeTiling tiling = product_tiling(R(1, 4) * 16, R(1, 2) * 32, R(1, 2) * 64);
product.SetSubBlockIdx(0);
product.Init(&tiling, &pipe);
product.SetTensorA(gm<fp8_e4m3fn_t>(0)), product.SetTensorB(gm<fp8_e4m3fn_t>(1));
product.SetTensorScaleA(gm<fp8_e8m0_t>(2)), product.SetTensorScaleB(gm<fp8_e8m0_t>(4));
product.IterateAll(gm<float>(3));
product.End();
//: served core=mix data=all=-4:4:1 skip=l1,l0a,l0b,l0c,bt,order,modes
Matmul<Matrix<half>, Matrix<half>, Matrix<float>, Matrix<float>> product;
TCubeTiling tiling = product_tiling(R(33, 90), R(33, 90), R(65, 150), true);
SERVE(product, tiling);
product.SetTensorA(gm<half>(0)), product.SetTensorB(gm<half>(1)), product.SetBias(gm<float>(2));
const auto c = GetSubBlockIdx() ? gm<float>(3) : gm<float>(4);
if (R(0, 1)) {
    product.IterateAll<false>(c, 0, false, true);
    product.WaitIterateAll();
} else {
    while (product.Iterate()) product.GetTensorC(c);
}
product.End();
//: served_into_ub core=mix data=all=-4:4:1 skip=l1,l0a,l0b,l0c,bt,order,modes
Matmul<Matrix<half>, Matrix<half>, Matrix<float, TPosition::VECIN>, Matrix<float>> product;
TCubeTiling tiling = product_tiling(64, 64, R(65, 150));
SERVE(product, tiling);
product.SetTensorA(gm<half>(0)), product.SetTensorB(gm<half>(1));
product.IterateAll(ub<float>(0));
product.SetTensorA(gm<half>(1)), product.SetTensorB(gm<half>(0));
for (int step = 0; product.Iterate(); ++step) product.GetTensorC(local<float, TPosition::VECIN>(1 + step, 4096), 0, true);
product.End();
//: served_ahead core=mix data=all=-4:4:1 skip=l1,l0a,l0b,l0c,bt,order,modes,gm4,gm5
Matmul<Matrix<half>, Matrix<half>, Matrix<float, TPosition::VECIN>, Matrix<float>> product;
TCubeTiling tiling = product_tiling(64, 64, R(65, 150));
SERVE(product, tiling);
auto space = GetSubBlockIdx() ? gm<float>(4) : gm<float>(5);
R(0, 1) ? product.SetWorkspace(space) : product.SetWorkspace(space.GetPhyAddr(), 16384);
product.SetTensorA(gm<half>(0)), product.SetTensorB(gm<half>(1));
product.Iterate<false>();
for (int step = 0; step < 4; ++step) product.GetTensorC<false>(local<float, TPosition::VECIN>(step, 4096), 0, true);
product.SetTensorA(gm<half>(1)), product.SetTensorB(gm<half>(0));
product.Iterate<false>();
for (int step = 4; step < 6; ++step) {
    product.AsyncGetTensorC(local<float, TPosition::VECIN>(step, 4096));
    product.WaitGetTensorC();
}
for (int step = 6; step < 8; ++step) DataCopy(ub<float>(step), product.GetTensorC<false>(0, true), 1024);
product.End();
//: served_batches core=mix data=all=-4:4:1 skip=l1,l0a,l0b,l0c,bt,order,modes
template <typename T> using Batched = Matrix<T, TPosition::GM, false, LayoutMode::NORMAL>;
//--
Matmul<Batched<half>, Batched<half>, Batched<float>, Matrix<float>> product;
TCubeTiling tiling = product_tiling(R(1, 40), R(1, 40), R(1, 70), false, 2);
SERVE(product, tiling);
product.SetTensorA(gm<half>(0)), product.SetTensorB(gm<half>(1));
product.IterateBatch<false, true>(GetSubBlockIdx() ? gm<float>(3) : gm<float>(4), 2, R(1, 2), false);
product.WaitIterateBatch();
product.End();
//: served_batches_into_ub core=mix data=all=-4:4:1 skip=l1,l0a,l0b,l0c,bt,order,modes,gm4,gm5
template <typename T, TPosition at = TPosition::GM> using Batched = Matrix<T, at, false, LayoutMode::NORMAL>;
//--
Matmul<Batched<half>, Batched<half>, Batched<float, TPosition::VECIN>, Matrix<float>> product;
TCubeTiling tiling = product_tiling(32, 32, R(1, 70), false, 2);
SERVE(product, tiling);
product.SetTensorA(gm<half>(0)), product.SetTensorB(gm<half>(1));
product.IterateBatch(local<float, TPosition::VECIN>(0, 8192), 2, 2, false);
product.End();
//: served_n_batches core=mix data=all=-4:4:1 skip=l1,l0a,l0b,l0c,bt,order,modes,gm4,gm5
template <typename T, TPosition at = TPosition::GM> using Batched = Matrix<T, at, false, LayoutMode::BNGS1S2>;
constexpr MatmulConfig with_batches(MatmulConfig config) { return config.isNBatch = true, config; }
static constexpr MatmulConfig config = with_batches(CFG_NORM);
//--
Matmul<Batched<half>, Batched<half>, Batched<float, TPosition::VECIN>, Matrix<float>, config> product;
TCubeTiling tiling = product_tiling(32, 32, 64, false, 2);
tiling.ALayoutInfoB = tiling.BLayoutInfoB = tiling.CLayoutInfoB = 2;
tiling.ALayoutInfoN = tiling.BLayoutInfoN = tiling.CLayoutInfoN = 2;
tiling.ALayoutInfoG = tiling.BLayoutInfoG = tiling.CLayoutInfoG = 1, tiling.ALayoutInfoD = tiling.BLayoutInfoD = 64;
tiling.ALayoutInfoS = tiling.BLayoutInfoS = tiling.CLayoutInfoS1 = tiling.CLayoutInfoS2 = 32;
SERVE(product, tiling);
auto space = GetSubBlockIdx() ? gm<float>(4) : gm<float>(5);
product.SetWorkspace(space);
product.SetTensorA(gm<half>(0)), product.SetTensorB(gm<half>(1));
product.IterateNBatch<false>(2, 2, 2, false);
product.GetBatchTensorC<false>(local<float, TPosition::VECIN>(0, 8192), 2, 2, false);
product.GetBatchTensorC<false>(local<float, TPosition::VECIN>(1, 8192), 2, 2, false);
product.SetTensorA(gm<half>(1)), product.SetTensorB(gm<half>(0));
product.IterateNBatch<false>(2, 2, 2, false);
for (int step = 2; step < 4; ++step) DataCopy(ub<float>(step), product.GetBatchTensorC<false>(2, 2, false), 2048);
product.End();
//: served_copies_to_l1 core=mix data=all=1:9 skip=order,modes
Matmul<Matrix<half>, Matrix<half>, Matrix<float>, Matrix<float>> product;
TCubeTiling tiling = product_tiling(16, 16, 16);
SERVE(product, tiling);
const uint16_t rows = R(1, 9), width = R(1, 2) * 16;
const Nd2NzParams layout(1, rows, width, 0, width, 16, 1, 0);
const auto target = local<half, TPosition::TSCM>(16 + GetSubBlockIdx(), SLOT);
DataCopyPad(target, ub<half>(0), DataCopyParams(rows, width * 2, 0, 0), layout);
DataCopyPad(target[1024], ub<half>(1), DataCopyExtParams(rows, width * 2, 0, 0, 0), layout);
DataCopy(target[2048], ub<half>(1), Nd2NzParams(1, rows, width, 0, width, rows, 1, 0));
