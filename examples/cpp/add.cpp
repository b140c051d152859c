// z = x + y. Each core takes an equal share, and moves it through UB in double-buffered tiles.
#include "kernel_operator.h"

using namespace AscendC;

constexpr int32_t BUFFERS = 2;

template <typename T, uint32_t TILE> class Adder {
public:
    __aicore__ inline Adder(TPipe& pipe, GM_ADDR x, GM_ADDR y, GM_ADDR z, uint32_t share) : tiles(share / TILE)
    {
        const uint64_t first = uint64_t(GetBlockIdx()) * share;
        left.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(x) + first, share);
        right.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(y) + first, share);
        sums.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(z) + first, share);
        for (auto& queue : incoming) {
            pipe.InitBuffer(queue, BUFFERS, TILE * sizeof(T));
        }
        pipe.InitBuffer(outgoing, BUFFERS, TILE * sizeof(T));
    }

    __aicore__ inline void Run()
    {
        for (uint32_t tile = 0; tile < tiles; ++tile) {
            Fetch(incoming[0], left[tile * TILE]);
            Fetch(incoming[1], right[tile * TILE]);
            Sum();
            LocalTensor<T> result = outgoing.template DeQue<T>();
            DataCopy(sums[tile * TILE], result, TILE);
            outgoing.FreeTensor(result);
        }
    }

private:
    using Input = TQue<TPosition::VECIN, 1>;

    __aicore__ inline void Fetch(Input& queue, const GlobalTensor<T>& source)
    {
        LocalTensor<T> tile = queue.template AllocTensor<T>();
        DataCopy(tile, source, TILE);
        queue.EnQue(tile);
    }

    __aicore__ inline void Sum()
    {
        LocalTensor<T> a = incoming[0].template DeQue<T>();
        LocalTensor<T> b = incoming[1].template DeQue<T>();
        LocalTensor<T> result = outgoing.template AllocTensor<T>();
        Add(result, a, b, TILE);
        outgoing.EnQue(result);
        incoming[0].FreeTensor(a);
        incoming[1].FreeTensor(b);
    }

    uint32_t tiles;
    GlobalTensor<T> left, right, sums;
    Input incoming[2];
    TQue<TPosition::VECOUT, 1> outgoing;
};

// `share` is a multiple of TILE.
template <typename T, uint32_t TILE> __global__ __vector__ void add(GM_ADDR x, GM_ADDR y, GM_ADDR z, uint32_t share)
{
    TPipe pipe;
    Adder<T, TILE>(pipe, x, y, z, share).Run();
}

extern "C" __global__ __vector__ void add_floats(__gm__ float* x, __gm__ float* y, __gm__ float* z, uint32_t share)
{
    TPipe pipe;
    Adder<float, 8192>(pipe, (GM_ADDR)x, (GM_ADDR)y, (GM_ADDR)z, share).Run();
}
