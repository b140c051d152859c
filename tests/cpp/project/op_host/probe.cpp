// Puts what the context tells it into the tiling data, or goes wrong in the way that `mistake` names.
#include <signal.h>
#include <unistd.h>

#include "error/ops_error.h"
#include "log/log.h"
#include "register/op_def_registry.h"
#include "register/op_impl_registry.h"
#include "register/tilingdata_base.h"

namespace optiling {

BEGIN_TILING_DATA_DEF(Inner)
TILING_DATA_FIELD_DEF(uint8_t, first);
TILING_DATA_FIELD_DEF(int16_t, last);
END_TILING_DATA_DEF;
REGISTER_TILING_DATA_CLASS(InnerOp, Inner)

BEGIN_TILING_DATA_DEF(ProbeTiling)
TILING_DATA_FIELD_DEF(uint8_t, count);
TILING_DATA_FIELD_DEF_STRUCT(Inner, inner);
TILING_DATA_FIELD_DEF(uint8_t, after);
TILING_DATA_FIELD_DEF_ARR(float, 16, facts);
END_TILING_DATA_DEF;
REGISTER_TILING_DATA_CLASS(Probe, ProbeTiling)

struct ChipFacts {
    uint64_t ub;
};

static ge::graphStatus Parse(gert::TilingParseContext* context)
{
    const platform_ascendc::PlatformAscendC platform(context->GetPlatformInfo());
    platform.GetCoreMemSize(platform_ascendc::CoreMemType::UB, context->GetCompiledInfo<ChipFacts>()->ub);
    return ge::GRAPH_SUCCESS;
}

static ge::graphStatus Tile(gert::TilingContext* context)
{
    const gert::RuntimeAttrs& attributes = *context->GetAttrs();
    const std::string mistake = attributes.GetStr(0);
    const int64_t number = *attributes.GetInt(1);
    OP_LOGD(context, "this is below the log's level");
    OP_CHECK_IF(mistake == "fail", OP_LOGE(context->GetNodeName(), "number is %ld", number), return ge::GRAPH_FAILED);
    OPS_ERR_IF(mistake == "report", (puts("数据 printed")), OPS_LOG_E(context, "reported"); return ge::GRAPH_FAILED);
    if (mistake == "divide") return 100 / number;
    if (mistake == "null") return *context->GetInputTensor(0)->GetData<int32_t>();
    if (mistake == "throw") throw std::out_of_range("thrown by the tiling");
    if (mistake == "exit") exit(3);
    if (mistake == "hang") kill(getppid(), SIGINT), pause();
    if (mistake == "double") attributes.GetAttrPointer<double>(2);

    const gert::Tensor* sizes = context->GetOptionalInputTensor(3);
    const gert::ContinuousVector* last = attributes.GetListListInt(6)->Get(1);
    const double facts[] = {
        double(number), *attributes.GetFloat(2), double(*attributes.GetBool(3)),
        double(attributes.GetListInt(4)->GetData()[attributes.GetListInt(4)->GetSize() - 1]),
        attributes.GetListFloat(5)->GetData()[0], double(static_cast<const int64_t*>(last->GetData())[0]),
        double(context->GetInputShape(1)->GetStorageShape().GetShapeSize()),
        double(context->GetIrInputInstanceInfo(2)->GetInstanceNum()),
        double(context->GetDynamicInputShape(2, 1)->GetOriginShape().GetDim(0)),
        sizes ? double(sizes->GetData<int64_t>()[1]) : -1.0,
        double(context->GetCompileInfo<ChipFacts>()->ub),
        double(platform_ascendc::PlatformAscendC(context->GetPlatformInfo()).GetCoreNumAiv())};
    ProbeTiling tiling;
    tiling.set_count(std::size(facts));
    std::copy(std::begin(facts), std::end(facts), tiling.get_facts());
    tiling.inner.set_last(300);
    tiling.set_after(21);
    TilingDef& any = tiling;
    any.SaveToBuffer(context->GetRawTilingData()->GetData(), context->GetRawTilingData()->GetCapacity());
    context->GetRawTilingData()->SetDataSize(mistake == "size" ? 1 << 20 : tiling.GetDataSize());
    context->SetBlockDim(mistake != "blocks");
    context->GetWorkspaceSizes(1)[0] = mistake == "workspace" ? -1 : 0;
    return context->SetTilingKey(mistake == "key" ? 5 : 0);
}

IMPL_OP_OPTILING(Probe).Tiling(Tile).TilingParse<ChipFacts>(Parse);

}  // namespace optiling

namespace ops {

IMPL_OP_INFERSHAPE(Probe)
    .InferShape([](gert::InferShapeContext* context) {
        OP_CHECK_IF(context->GetInputShape(0)->IsScalar(), OP_LOGE(context, "x is a scalar"), return ge::GRAPH_FAILED);
        *context->GetOutputShape(0) = {context->GetAttrs()->GetStr(0) == std::string("unknown") ? -1 : 15};
        return ge::GRAPH_SUCCESS;
    })
    .InferDataType([](gert::InferDataTypeContext* context) { return context->SetOutputDataType(0, ge::DT_FLOAT); });

struct Probe : OpDef {
    explicit Probe(const char* name) : OpDef(name)
    {
        Input("x").DataType({ge::DT_INT32, ge::DT_BF16});
        Input("bias").ParamType(OPTIONAL).DataType({ge::DT_INT32, ge::DT_FLOAT});
        Input("parts").ParamType(DYNAMIC).DataTypeList({ge::DT_FLOAT, ge::DT_INT16}).AutoContiguous();
        Input("sizes").ParamType(OPTIONAL).DataTypeList({ge::DT_INT64}).ValueDepend(OPTIONAL);
        Output("y").DataTypeList({ge::DT_FLOAT16, ge::DT_FLOAT});
        Attr("mistake").AttrType(OPTIONAL).String("a \"quoted\"\n\\ default");
        Attr("number").AttrType(REQUIRED).Int();
        Attr("scale").AttrType(OPTIONAL).Float(0.5);
        Attr("flag").AttrType(OPTIONAL).Bool(true);
        Attr("axes").AttrType(OPTIONAL).ListInt({4, 5});
        Attr("weights").AttrType(OPTIONAL).ListFloat({1.5});
        Attr("pads").AttrType(OPTIONAL).ListListInt({{}, {6, 7}});
        AICore().AddConfig("ascend910b");
    }
};
OP_ADD(Probe);

}  // namespace ops
