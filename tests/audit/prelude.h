// What every case may use. `memories.py` fills the tensors that a case names, by their types.
#include "kernel_operator.h"
#ifdef WITH_MATMUL
#include "lib/matmul_intf.h"
#endif
using namespace AscendC;

#define HELPER __aicore__ inline
constexpr uint32_t SLOT = 16384;

template <typename T, TPosition position> HELPER LocalTensor<T> local(uint32_t slot, uint32_t bytes)
{
    return LocalTensor<T>(position, slot * SLOT, bytes / sizeof(T));
}
template <typename T> HELPER LocalTensor<T> ub(uint32_t slot) { return local<T, TPosition::VECCALC>(slot, SLOT); }
template <typename T> HELPER LocalTensor<T> spare() { return local<T, TPosition::VECCALC>(8, 3 * SLOT); }
template <typename T> HELPER LocalTensor<T> l1(uint32_t slot) { return local<T, TPosition::A1>(4 * slot, 4 * SLOT); }
template <typename T> HELPER LocalTensor<T> l0a(uint32_t) { return local<T, TPosition::A2>(0, 4 * SLOT); }
template <typename T> HELPER LocalTensor<T> l0b(uint32_t) { return local<T, TPosition::B2>(0, 4 * SLOT); }
template <typename T> HELPER LocalTensor<T> l0c(uint32_t) { return local<T, TPosition::CO1>(0, 8 * SLOT); }
template <typename T> HELPER LocalTensor<T> bt(uint32_t) { return local<T, TPosition::C2>(0, 1024); }
template <typename T> HELPER LocalTensor<T> fb(uint32_t) { return local<T, TPosition::C2PIPE2GM>(0, 2048); }

template <typename T> HELPER GlobalTensor<T> global(__gm__ uint8_t* memory, uint32_t slot)
{
    GlobalTensor<T> tensor;
    tensor.SetGlobalBuffer((__gm__ T*)(memory + slot * 4 * SLOT), 4 * SLOT / sizeof(T));
    return tensor;
}

// The first 64 words of `numbers` are random. Each draw is kept after them for the report, and then each result.
HELPER int64_t draw(__gm__ uint64_t* numbers, int which, int64_t low, int64_t high)
{
    return numbers[64 + which] = low + numbers[which] % uint64_t(high - low + 1);
}
#define BITS(which) numbers[which]
#define AT(tensor) const_cast<decltype(tensor)::PrimType*>(tensor.GetPhyAddr())
#define THREADS __simt_vf__ __launch_bounds__(1024) inline
#define KEEP(which, ...) numbers[128 + (which)] = uint64_t(__VA_ARGS__)

// Of a softmax that takes `split` rows at a time. Both of the vendor's structs have these members.
template <typename T, typename Tiling = SoftMaxTiling> HELPER Tiling rows_tiling(uint32_t rows, uint32_t width, uint32_t split)
{
    const uint32_t block = 32 / sizeof(T), tail = rows % split;
    Tiling t;
    t.srcM = t.outMaxM = rows, t.splitM = t.reduceM = split, t.srcK = t.splitK = width, t.outMaxK = t.reduceK = block;
    t.srcSize = rows * width, t.outMaxSize = rows * block, t.splitSize = split * width, t.reduceSize = split * block;
    t.rangeM = rows / split, t.tailM = tail, t.tailSplitSize = tail * width, t.tailReduceSize = tail * block;
    return t;
}

#ifdef WITH_MATMUL
// One core's product, in base blocks of 32 by 32 by 64.
HELPER TCubeTiling product_tiling(int m, int n, int k, bool has_bias = false, int batches = 0)
{
    TCubeTiling t{};
    t.usedCoreNum = t.depthA1 = t.depthB1 = t.stepM = t.stepN = t.stepKa = t.stepKb = t.dbL0C = 1, t.dbL0A = t.dbL0B = 2;
    t.M = t.singleCoreM = m, t.N = t.singleCoreN = n, t.Ka = t.Kb = t.singleCoreK = k, t.isBias = has_bias;
    t.baseM = t.baseN = 32, t.baseK = 64, t.shareL1Size = 1 << 18, t.shareL0CSize = 1 << 16, t.BatchNum = batches;
    t.mxTypePara = 0x01010101;
    return t;
}
template <typename T, TPosition position = TPosition::GM, bool transposed = false, LayoutMode layout = LayoutMode::NONE>
using Matrix = MatmulType<position, CubeFormat::ND, T, transposed, layout>;
#define SERVE(product, tiling)                                                                                        \
    __set_kfc_workspace_addr(workspace);                                                                              \
    REGIST_MATMUL_OBJ(&pipe, GetSysWorkSpacePtr(), product, &tiling)
#endif
