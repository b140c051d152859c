// z = x + alpha * y. The tiling key is 1 where alpha is 1 and the kernel need not multiply, and otherwise 2.
#include "log/log.h"
#include "register/op_def_registry.h"
#include "scaled_add_tiling.h"
#include "tiling/platform/platform_ascendc.h"

namespace optiling {

constexpr uint32_t TILE = 4096;

static ge::graphStatus Tile(gert::TilingContext* context)
{
    const gert::Shape& shape = context->GetInputShape(0)->GetStorageShape();
    OP_CHECK_IF(shape != context->GetInputShape(1)->GetStorageShape(), OP_LOGE(context, "x and y must have one shape"),
                return ge::GRAPH_FAILED);
    const int64_t length = shape.GetShapeSize();
    const float alpha = *context->GetAttrs()->GetFloat(0);

    ScaledAddTiling tiling;
    tiling.set_length(length);
    tiling.set_tile(TILE);
    tiling.set_alpha(alpha);
    gert::TilingData* raw = context->GetRawTilingData();
    tiling.SaveToBuffer(raw->GetData(), raw->GetCapacity());
    raw->SetDataSize(tiling.GetDataSize());

    const platform_ascendc::PlatformAscendC platform(context->GetPlatformInfo());
    context->SetBlockDim(std::min<int64_t>((length + TILE - 1) / TILE, platform.GetCoreNumAiv()));
    context->SetTilingKey(alpha == 1 ? 1 : 2);
    return ge::GRAPH_SUCCESS;
}

}  // namespace optiling

namespace ops {

static ge::graphStatus InferShape(gert::InferShapeContext* context)
{
    *context->GetOutputShape(0) = *context->GetInputShape(0);
    return ge::GRAPH_SUCCESS;
}

class ScaledAdd : public OpDef {
public:
    explicit ScaledAdd(const char* name) : OpDef(name)
    {
        const std::vector<ge::DataType> dtypes{ge::DT_FLOAT16, ge::DT_FLOAT};
        const std::vector<ge::Format> formats(dtypes.size(), ge::FORMAT_ND);
        Input("x").ParamType(REQUIRED).DataType(dtypes).Format(formats);
        Input("y").ParamType(REQUIRED).DataType(dtypes).Format(formats);
        Output("z").ParamType(REQUIRED).DataType(dtypes).Format(formats);
        Attr("alpha").AttrType(OPTIONAL).Float(1.0f);
        SetInferShape(InferShape);
        AICore().SetTiling(optiling::Tile).AddConfig("ascend910b");
    }
};

OP_ADD(ScaledAdd);

}  // namespace ops
