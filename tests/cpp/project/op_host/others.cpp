#include "../op_kernel/shared.h"
#include "hcom/hcom_topo_info.h"
#include "register/op_def_registry.h"

using namespace ge;
using gert::TilingContext;

struct Swapped {
    uint64_t flags;
    uint32_t count;
};
struct Retyped {
    float length;
    uint64_t options;
};
struct Renamed {
    int32_t length;
    int64_t options;
};

static graphStatus TileStaged(TilingContext* context)
{
    const gert::RuntimeAttrs& attributes = *context->GetAttrs();
    const uint32_t count = context->GetInputShape(0)->GetOriginShape()[0];
    const uint8_t flags = *attributes.GetInt(1);
    const std::string layout = attributes.GetStr(2);
    if (layout == "") *context->GetTilingData<StagedTiling>() = {count, flags};
    if (layout == "swapped") *context->GetTilingData<Swapped>() = {8, 3};
    if (layout == "retyped") *context->GetTilingData<Retyped>() = {0, flags};
    if (layout == "renamed") *context->GetTilingData<Renamed>() = {int32_t(count), flags};
    if (layout == "short") context->GetRawTilingData()->Append(count);
    const platform_ascendc::PlatformAscendC platform(context->GetPlatformInfo());
    context->GetWorkspaceSizes(1)[0] = platform.GetLibApiWorkSpaceSize() + *attributes.GetInt(0);
    return context->SetBlockDim(1);
}

static graphStatus TileTemplated(TilingContext* context)
{
    const uint64_t size = *context->GetAttrs()->GetInt(0);
    if (size == 16) context->GetTilingData<WideTiling>();
    else context->GetTilingData<StagedTiling>();
    ASCENDC_TPL_SEL_PARAM(context, uint64_t(context->GetInputDesc(0)->GetDataType()), size, size % 2);
    return context->SetBlockDim(1);
}

static graphStatus TilePacked(TilingContext* context)
{
    const int64_t columns = context->GetInputShape(0)->GetOriginShape()[1];
    const bool isNz = context->GetInputDesc(0)->GetStorageFormat() == FORMAT_FRACTAL_NZ;
    if (isNz) context->GetTilingData<WideTiling>()->value = columns;
    else context->GetTilingData<StagedTiling>()->count = columns;
    context->SetTilingKey(1 + isNz);
    return context->SetBlockDim(1);
}

static graphStatus TileGroups(TilingContext* context)
{
    context->SetBlockDim(1);
    int64_t& ranks = context->GetTilingData<WideTiling>()->value;
    return HcomTopoInfo::Instance().GetGroupRankSize(context->GetAttrs()->GetStr(0), ranks);
}

namespace ops {

#define OPERATOR(Name, ...)                                            \
    struct Name : OpDef {                                              \
        explicit Name(const char* name) : OpDef(name) { __VA_ARGS__ } \
    };                                                                 \
    OP_ADD(Name)

OPERATOR(Staged,
    Input("x").DataType({DT_FLOAT});
    Output("y").Follow("x");
    Attr("bytes").Int(256);
    Attr("flags").Int(CLEARS | HAS_BARRIER);
    Attr("layout").String("");
    AICore().SetTiling(TileStaged).AddConfig("ascend910b"););

OPERATOR(Templated,
    Input("x").DataType({DT_FLOAT16, DT_FLOAT}).AutoContiguous();
    Output("x").DataType({DT_FLOAT16, DT_FLOAT});
    Output("y").DataType({DT_INT64, DT_INT64}).InitValue(100);
    Attr("size").Int();
    AICore().SetTiling(TileTemplated).AddConfig("ascend910_93"););

OPERATOR(Packed,
    Input("weight").DataType({DT_INT8});
    Output("y").DataTypeList({DT_INT64});
    OpAICoreConfig config;
    config.Input("weight").DataType({DT_INT4, DT_INT4}).Format({FORMAT_FRACTAL_NZ, FORMAT_ND});
    AICore().SetTiling(TilePacked).AddConfig("ascend910b", config).AddConfig("ascend310p"););

OPERATOR(TwoGroups,
    Input("x").DataType({DT_INT64});
    Output("y").Follow("x");
    Attr("inner").String();
    Attr("outer").String("world");
    MC2().HcclGroup({"outer", "inner"});
    AICore().SetTiling(TileGroups).AddConfig("ascend910b"););

OPERATOR(TooFew,
    Input("x").DataType({DT_INT64});
    Output("y").Follow("x");
    AICore().SetTiling([](TilingContext* context) { return context->SetBlockDim(1); }).AddConfig("ascend950"););

OPERATOR(NoKernel, AICore().SetTiling(TileGroups););

}  // namespace ops
