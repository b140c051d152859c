// C = A B with the cube's basic API: A is m x k and B is k x n, in half; C is float. All are stored by rows.
// The cores take turns at tiles of C. Each step along k goes through L1 and L0, both double-buffered.
#include "kernel_operator.h"

using namespace AscendC;

constexpr uint16_t TILE_M = 128, TILE_N = 128, TILE_K = 128;
constexpr uint16_t SIDE = 16;  // of a fractal, the square block in which the cube keeps a matrix
constexpr uint16_t FRACTAL = SIDE * SIDE;

class TileProduct {
public:
    __aicore__ inline TileProduct(TPipe& pipe, uint16_t n, uint16_t k) : n(n), k(k)
    {
        pipe.InitBuffer(a1, 2, TILE_M * TILE_K * sizeof(half));
        pipe.InitBuffer(b1, 2, TILE_K * TILE_N * sizeof(half));
        pipe.InitBuffer(a2, 2, TILE_M * TILE_K * sizeof(half));
        pipe.InitBuffer(b2, 2, TILE_K * TILE_N * sizeof(half));
        pipe.InitBuffer(sums, 2, TILE_M * TILE_N * sizeof(float));
    }

    // Each tensor starts at the first element that this tile needs.
    __aicore__ inline void Run(const GlobalTensor<half>& a, const GlobalTensor<half>& b, const GlobalTensor<float>& c)
    {
        LocalTensor<float> sum = sums.AllocTensor<float>();
        for (uint32_t depth = 0; depth < k; depth += TILE_K) {
            Fetch(a1, a[depth], TILE_M, TILE_K, k);
            Fetch(b1, b[depth * n], TILE_K, TILE_N, n);
            LocalTensor<half> left = Load(a2, a1, TILE_M, TILE_K, false);
            LocalTensor<half> right = Load(b2, b1, TILE_K, TILE_N, true);
            MmadParams product;
            product.m = TILE_M;
            product.n = TILE_N;
            product.k = TILE_K;
            product.cmatrixInitVal = depth == 0;
            Mmad(sum, left, right, product);
            a2.FreeTensor(left);
            b2.FreeTensor(right);
        }
        sums.EnQue(sum);
        sum = sums.DeQue<float>();
        Fixpipe(c, sum, FixpipeParamsV220(TILE_N, TILE_M, TILE_M, n, false));
        sums.FreeTensor(sum);
    }

private:
    // From rows in global memory to columns of fractals in L1.
    template <typename Queue>
    __aicore__ inline void Fetch(Queue& l1, const GlobalTensor<half>& from, uint16_t rows, uint16_t cols, uint16_t pitch)
    {
        LocalTensor<half> tile = l1.template AllocTensor<half>();
        DataCopy(tile, from, Nd2NzParams(1, rows, cols, 0, pitch, rows, 1, 0));
        l1.EnQue(tile);
    }

    // From there to rows of fractals in L0. The cube wants each fractal of B transposed.
    template <typename To, typename From>
    __aicore__ inline LocalTensor<half> Load(To& l0, From& l1, uint16_t rows, uint16_t cols, bool transpose)
    {
        LocalTensor<half> source = l1.template DeQue<half>();
        LocalTensor<half> tile = l0.template AllocTensor<half>();
        LoadData2DParams line;
        line.repeatTimes = cols / SIDE;
        line.srcStride = rows / SIDE;
        line.ifTranspose = transpose;
        for (uint32_t row = 0; row < rows / SIDE; ++row) {
            LoadData(tile[row * cols * SIDE], source[row * FRACTAL], line);
        }
        l1.FreeTensor(source);
        l0.EnQue(tile);
        return l0.template DeQue<half>();
    }

    uint16_t n, k;
    TQue<TPosition::A1, 1> a1;
    TQue<TPosition::B1, 1> b1;
    TQue<TPosition::A2, 1> a2;
    TQue<TPosition::B2, 1> b2;
    TQue<TPosition::CO1, 1> sums;
};

// m, n and k are multiples of 128.
__global__ __cube__ void matmul(GM_ADDR a, GM_ADDR b, GM_ADDR c, uint32_t m, uint16_t n, uint16_t k)
{
    GlobalTensor<half> left, right;
    GlobalTensor<float> result;
    left.SetGlobalBuffer(reinterpret_cast<__gm__ half*>(a));
    right.SetGlobalBuffer(reinterpret_cast<__gm__ half*>(b));
    result.SetGlobalBuffer(reinterpret_cast<__gm__ float*>(c));

    TPipe pipe;
    TileProduct product(pipe, n, k);
    const uint32_t across = n / TILE_N;
    for (uint32_t tile = GetBlockIdx(); tile < m / TILE_M * across; tile += GetBlockNum()) {
        const uint64_t row = tile / across * TILE_M, column = tile % across * TILE_N;
        product.Run(left[row * k], right[column], result[row * n + column]);
    }
}
