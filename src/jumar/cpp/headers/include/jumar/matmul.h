// The Matmul classes. `jumar/cpp/matmul_spec.py` reads their template arguments.
#pragma once

#include "jumar/matmul_config.h"

namespace AscendC {

template <auto copyOut = nullptr, auto copyA = nullptr, auto copyB = nullptr> struct MatmulCallBackFunc {
    static constexpr bool jumar_is_empty = copyOut == nullptr && copyA == nullptr && copyB == nullptr;
};

namespace Impl {
inline constexpr int32_t QUEUE_DEPTH = 1;
}

namespace Impl::Detail {
#define JUMAR_POLICY(Name)                                                                                            \
    template <const auto&, typename, typename, typename, typename, typename> struct Name {                            \
        static constexpr int jumar_policy = ::jumar::policy_##Name;                                                   \
    };
JUMAR_POLICY(MatmulPolicy)
JUMAR_POLICY(TrianUpperMatmulPolicy)
JUMAR_POLICY(TrianLowerMatmulPolicy)
JUMAR_POLICY(NBuffer33MatmulPolicy)
JUMAR_POLICY(MatmulWithScalePolicy)
#undef JUMAR_POLICY
}  // namespace Impl::Detail

}  // namespace AscendC

namespace jumar {

template <int64_t... words> int matmul_type(Constants<words...>) { return jumar_type("Matmul", words...); }
template <int64_t... first, int64_t... second, typename... Rest>
int matmul_type(Constants<first...>, Constants<second...>, Rest... rest)
{
    return matmul_type(Constants<first..., second...>{}, rest...);
}

// `isLocal`: the cube core makes the calls itself. `ownsKernel`: the object decides which cores the kernel starts.
template <bool isLocal, bool ownsKernel, typename A, typename B, typename C, typename Bias, const auto& given,
          typename Callbacks, template <const auto&, typename...> class Policy>
struct MatmulArguments {
    using DstT = typename C::T;
    static constexpr MatmulConfig config = AscendC::ToMatmulConfig(given);
    static constexpr bool isStatic = std::is_same_v<std::decay_t<decltype(given)>, MatmulApiStaticTiling>;
    static_assert(Callbacks::jumar_is_empty, "Jumar does not simulate a Matmul's copy callbacks");
    static_assert(!config.enableRelu, "Jumar does not simulate a Matmul with enableRelu");

    static int type()
    {
        constexpr int policy = Policy<given, void, A, B, C, Bias>::jumar_policy;
        const auto with = [](auto... tiling) {
            return matmul_type(Constants<isLocal, ownsKernel, policy, isStatic>{}, MatrixWords<A>{}, MatrixWords<B>{},
                               MatrixWords<C>{}, MatrixWords<Bias>{}, ConfigWords<MatmulArguments>{}, tiling...);
        };
        if constexpr (isStatic) {
            return with(TilingWords<given>{});
        } else {
            return with();
        }
    }
};

template <typename Arguments> class MatmulMethods {
public:
    using DstT = typename Arguments::DstT;

    static int jumar_type() { return Arguments::type(); }
    JUMAR_HANDLE(MatmulMethods)
    MatmulMethods() {}
    ~MatmulMethods() { jumar_release(jumar_type(), jumar_handle); }
#include "jumar/generated/Matmul.inc"
};

// MatmulImpl and Matmul differ only in their first two arguments here.
template <bool isLocal, bool ownsKernel, typename A, typename B, typename C, typename Bias, const auto& given,
          typename Callbacks, template <const auto&, typename...> class Policy>
class Matmul : public MatmulMethods<MatmulArguments<isLocal, ownsKernel, A, B, C, Bias, given, Callbacks, Policy>> {
    using Methods = MatmulMethods<MatmulArguments<isLocal, ownsKernel, A, B, C, Bias, given, Callbacks, Policy>>;

public:
    using AType = A;
    using BType = B;
    using CType = C;
    using BiasType = Bias;
    using CallBack = Callbacks;

    // With no tiling, it has only the constant one.
    void Init(const TCubeTiling* tiling, AscendC::TPipe* = nullptr) const
    {
        tiling ? Methods::Init(tiling) : Methods::Init();
    }
    // The cube core's own form starts with `partialSum, atomic`, and the client's with the two counts.
    template <bool sync = true, bool wait = false, typename Tensor, typename... Rest>
    void IterateBatch(const Tensor& c, uint32_t first, uint32_t second, bool sequential, Rest... rest) const
    {
        if constexpr (isLocal && sizeof...(rest) <= 3) {
            Methods::IterateBatch(c, bool(first), uint8_t(second), sequential, rest...);
        } else if constexpr (std::is_same_v<Tensor, AscendC::GlobalTensor<typename Tensor::PrimType>>) {
            Methods::template IterateBatch<sync, wait>(c, first, second, sequential, rest...);
        } else {
            Methods::template IterateBatch<sync>(c, first, second, sequential, rest...);
        }
    }
    void ClearBias() const { this->DisableBias(); }
};

// REGIST_MATMUL_OBJ lists Matmuls, and a pointer to its tiling may follow each.
template <typename T> auto matmul_in(const T& item)
{
    if constexpr (std::is_class_v<T>) {
        return std::tuple<const T&>(item);
    } else {
        return std::tuple<>();
    }
}

inline void give_tilings() {}
template <typename First, typename... Rest> void give_tilings(const First&, const Rest&... rest);
template <typename First, typename Tiling, typename... Rest>
void give_tilings(const First& matmul, Tiling* const& tiling, const Rest&... rest)
{
    if (tiling) matmul.MatmulMethods::Init(static_cast<const TCubeTiling*>(tiling));
    give_tilings(rest...);
}
template <typename First, typename... Rest> void give_tilings(const First&, const Rest&... rest)
{
    give_tilings(rest...);
}

template <typename... Items>
void register_matmuls(const AscendC::TPipe* pipe, const void* workspace, const Items&... items)
{
    std::apply([&](const auto&... matmuls) { jumar_register(*pipe, workspace, matmuls...); },
               std::tuple_cat(matmul_in(items)...));
    give_tilings(items...);
}

}  // namespace jumar

#define JUMAR_MATMUL(Name, isLocal, ownsKernel)                                                                       \
    template <typename A, typename B, typename C, typename Bias = C, const auto& config = CFG_NORM,                   \
              typename Callbacks = MatmulCallBackFunc<>,                                                              \
              template <const auto&, typename...> class Policy = Impl::Detail::MatmulPolicy>                          \
    using Name = ::jumar::Matmul<isLocal, ownsKernel, A, B, C, Bias, config, Callbacks, Policy>;

namespace AscendC {
JUMAR_MATMUL(MatmulImpl, true, false)
}
namespace matmul = AscendC;
