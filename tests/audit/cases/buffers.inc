//: queue P=VECIN,VECOUT
TQue<TPosition::P, 2> queue;
pipe.InitBuffer(queue, 3, R(1, 999));
auto first = queue.AllocTensor<half>(), second = queue.AllocTensor<half>();
KEEP(0, first.GetPhyAddr()), KEEP(1, second.GetPhyAddr()), KEEP(2, first.GetSize()), KEEP(3, first.GetPosition());
KEEP(4, queue.EnQue(second)), KEEP(5, queue.VacantInQue()), KEEP(6, queue.EnQue(first)), KEEP(7, queue.VacantInQue());
KEEP(8, queue.GetTensorCountInQue()), KEEP(9, queue.HasIdleBuffer()), KEEP(10, queue.HasTensorInQue());
first = queue.DeQue<half>(), second = queue.DeQue<half>();
KEEP(11, first.GetPhyAddr()), KEEP(12, queue.HasTensorInQue());
queue.FreeTensor(first);
first = queue.AllocTensor<half>();
KEEP(13, first.GetPhyAddr());
queue.FreeTensor(first), queue.FreeTensor(second);
//: queue_of_cube P=A1,B1,A2,B2,CO1 core=cube
TQue<TPosition::P, 1> queue;
pipe.InitBuffer(queue, 1, R(1, 9) * 1024);
for (int turn = 0; turn < 2; ++turn) {
    auto tensor = queue.AllocTensor<half>();
    queue.EnQue(tensor);
    tensor = queue.DeQue<half>();
    KEEP(0, tensor.GetPhyAddr()), KEEP(1, tensor.GetSize());
    queue.FreeTensor(tensor);
}
//: queue_in_place
TQue<TPosition::VECIN, 0> queue;
pipe.InitBuffer(queue, 2, R(1, 999));
LocalTensor<half> tensor;
for (int turn = 0; turn < 3; ++turn) {
    queue.AllocTensor(tensor);
    KEEP(turn, tensor.GetPhyAddr());
    queue.EnQue(tensor);
    queue.DeQue(tensor);
    queue.FreeTensor(tensor);
}
//: queue_both_ways
TQueBind<TPosition::VECIN, TPosition::VECOUT, 1> queue;
pipe.InitBuffer(queue, 1, R(1, 999));
auto tensor = queue.AllocTensor<half>();
queue.EnQue<TPosition::GM, TPosition::VECIN>(tensor);
tensor = queue.DeQue<TPosition::GM, TPosition::VECIN, half>();
queue.EnQue<TPosition::VECOUT, TPosition::GM>(tensor);
tensor = queue.DeQue<TPosition::VECOUT, TPosition::GM, half>();
queue.FreeTensor(tensor);
queue.FreeAllEvent();
//: plain
TBuf<TPosition::VECCALC> first, second;
pipe.InitBuffer(first, R(1, 999));
pipe.InitBuffer(second, R(512, 999));
auto whole = second.Get<half>(), some = second.Get<half>(R(1, 9) * 16), part = second.GetWithOffset<half>(32, R(0, 4) * 32);
KEEP(0, whole.GetPhyAddr()), KEEP(1, whole.GetSize()), KEEP(2, some.GetSize()), KEEP(3, part.GetPhyAddr()), KEEP(4, part.GetSize());
whole.SetUserTag(R(0, 99));
KEEP(5, whole.GetUserTag());
LocalTensor<float> rest;
PopStackBuffer<float, TPosition::LCM>(rest);
KEEP(6, rest.GetPhyAddr()), KEEP(7, rest.GetSize());
//: pools
TBufPool<TPosition::VECCALC> first, second, inner;
TBuf<TPosition::VECCALC> plain, later;
TQue<TPosition::VECIN, 1> queue;
pipe.InitBuffer(plain, R(1, 999));
pipe.InitBufPool(first, 8192);
pipe.InitBufPool(second, 4096, first);
first.InitBuffer(queue, 2, R(1, 999));
first.InitBufPool(inner, 1024);
inner.InitBuffer(plain, R(1, 999));
auto tensor = queue.AllocTensor<half>();
KEEP(0, tensor.GetPhyAddr()), KEEP(1, plain.Get<half>().GetPhyAddr());
queue.FreeTensor(tensor);
first.Reset();
second.InitBuffer(later, 64);
KEEP(2, later.Get<half>().GetPhyAddr());
first.InitBuffer(later, 64);
KEEP(3, later.Get<half>().GetPhyAddr());
//: event_ids
const auto first = pipe.AllocEventID<HardEvent::V_S>(), second = pipe.AllocEventID<HardEvent::V_S>();
KEEP(0, first), KEEP(1, second), KEEP(2, pipe.FetchEventID(HardEvent::V_S));
pipe.ReleaseEventID<HardEvent::V_S>(first);
KEEP(3, pipe.FetchEventID<HardEvent::V_S>());
pipe.ReleaseEventID<HardEvent::V_S>(second);
//: event_ids_of_cube core=cube
KEEP(0, pipe.FetchEventID(HardEvent::M_MTE1)), KEEP(1, pipe.FetchEventID(HardEvent::MTE1_M));
//: reset
TQue<TPosition::VECIN, 1> queue;
TBuf<TPosition::VECCALC> plain;
pipe.InitBuffer(queue, 1, R(1, 999));
auto tensor = queue.AllocTensor<half>();
queue.FreeTensor(tensor);
SetMaskCount();
pipe.Reset();
pipe.InitBuffer(plain, 64);
KEEP(0, plain.Get<half>().GetPhyAddr());
//: lifetime pipe=none
SetAtomicAdd<half>();
TPipe pipe;
pipe.Destroy();
pipe.Init();
