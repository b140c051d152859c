// y = the sum over a group's ranks of x @ w. Each rank holds a slice of K.
#include "../op_kernel/matmul_all_reduce_tiling.h"
#include "log/log.h"
#include "register/op_def_registry.h"
#include "tiling/tiling_api.h"

namespace {

constexpr int64_t BLOCKS = 2, CORE_ROWS = 32, TILE_ROWS = 2 * BLOCKS * CORE_ROWS, MOST_TILES = 255;
constexpr uint32_t ALL_REDUCE = 2;

ge::graphStatus Tile(gert::TilingContext* context)
{
    using namespace matmul_tiling;
    const gert::Shape& x = context->GetInputShape(0)->GetStorageShape();
    const gert::Shape& w = context->GetInputShape(1)->GetStorageShape();
    OP_CHECK_IF(x[0] % TILE_ROWS || x[0] > MOST_TILES * TILE_ROWS,
                OP_LOGE(context, "x has %ld rows, but needs up to %ld tiles of %ld", x[0], MOST_TILES, TILE_ROWS),
                return ge::GRAPH_FAILED);
    auto* tiling = context->GetTilingData<MatmulAllReduceTiling>();
    tiling->tiles = x[0] / TILE_ROWS;

    AscendC::Mc2CcTilingConfig config(context->GetAttrs()->GetStr(0), ALL_REDUCE, "AllReduce=level0:doublering");
    config.GetTiling(tiling->init);
    config.GetTiling(tiling->sum);

    const platform_ascendc::PlatformAscendC platform(context->GetPlatformInfo());
    MatmulApiTiling tiler(platform);
    tiler.SetAType(TPosition::GM, CubeFormat::ND, DataType::DT_FLOAT16);
    tiler.SetBType(TPosition::GM, CubeFormat::ND, DataType::DT_FLOAT16);
    tiler.SetCType(TPosition::GM, CubeFormat::ND, DataType::DT_FLOAT);
    tiler.SetShape(CORE_ROWS, w[1], w[0]);
    tiler.SetOrgShape(CORE_ROWS, w[1], w[0]);
    if (tiler.GetTiling(tiling->cube) != 0) return ge::GRAPH_FAILED;

    context->GetWorkspaceSizes(1)[0] = platform.GetLibApiWorkSpaceSize();
    return context->SetBlockDim(BLOCKS);
}

ge::graphStatus InferShape(gert::InferShapeContext* context)
{
    const gert::Shape &x = *context->GetInputShape(0), &w = *context->GetInputShape(1);
    OP_CHECK_IF(x.GetDimNum() != 2 || w.GetDimNum() != 2 || x[1] != w[0],
                OP_LOGE(context, "x and w cannot be multiplied"), return ge::GRAPH_FAILED);
    *context->GetOutputShape(0) = {x[0], w[1]};
    return ge::GRAPH_SUCCESS;
}

}  // namespace

namespace ops {

class MatmulAllReduce : public OpDef {
public:
    explicit MatmulAllReduce(const char* name) : OpDef(name)
    {
        Input("x").ParamType(REQUIRED).DataType({ge::DT_FLOAT16}).Format({ge::FORMAT_ND});
        Input("w").ParamType(REQUIRED).DataType({ge::DT_FLOAT16}).Format({ge::FORMAT_ND});
        Output("y").ParamType(REQUIRED).DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND});
        Attr("group").AttrType(REQUIRED).String();
        SetInferShape(InferShape);
        AICore().SetTiling(Tile).AddConfig("ascend910b");
        MC2().HcclGroup("group");
    }
};

OP_ADD(MatmulAllReduce);

}  // namespace ops
