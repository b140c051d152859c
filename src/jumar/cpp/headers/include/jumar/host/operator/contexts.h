// What an operator's host functions are given. `jumar/cpp/project/native/` fills it for each call.
#pragma once

#include "jumar/host/operator/tensors.h"
#include "securec.h"
#include "tiling/platform/platform_ascendc.h"

namespace AscendC {}  // Projects say `using namespace AscendC` with no more than this included.

namespace fe {

// The chip is asked through `PlatformAscendC`. Of the tables behind that, Jumar has none.
class PlatFormInfos {
public:
    uint32_t GetCoreNum() const { return platform_ascendc::PlatformAscendC(nullptr).GetCoreNum(); }
    bool GetPlatformRes(const std::string&, const std::string&, std::string&) const { return false; }
    bool GetPlatformResWithLock(const std::string&, const std::string&, std::string&) const { return false; }
};

struct PlatformInfo {
    struct {
        std::string short_soc_version;
    } str_info;
};

struct OptionalInfo {
    std::string soc_version;
};

struct PlatformInfoManager {
    static PlatformInfoManager& Instance();
    uint32_t GetPlatformInfoWithOutSocVersion(PlatformInfo& info, OptionalInfo& optional);
};

}  // namespace fe

namespace gert {

// Which of the tensors that were given belong to one input or output of the OpDef.
struct AnchorInstanceInfo {
    size_t jumar_start = 0, jumar_count = 0;

    size_t GetInstanceStart() const { return jumar_start; }
    size_t GetInstanceNum() const { return jumar_count; }
};

}  // namespace gert

namespace jumar::host {

// The inputs or the outputs of a call. A plain index counts tensors, so an optional one that is absent has none.
struct Operands {
    std::vector<gert::Tensor> tensors;
    std::vector<gert::AnchorInstanceInfo> declared;

    gert::Tensor* at(size_t index) { return index < tensors.size() ? &tensors[index] : nullptr; }
    gert::AnchorInstanceInfo* group(size_t index) { return index < declared.size() ? &declared[index] : nullptr; }
    gert::Tensor* at(size_t index, size_t within)
    {
        const gert::AnchorInstanceInfo* own = group(index);
        return own && within < own->jumar_count ? at(own->jumar_start + within) : nullptr;
    }
};

}  // namespace jumar::host

namespace gert {

struct ComputeNodeInfo {
    mutable ::jumar::host::Operands jumar_inputs, jumar_outputs;
    RuntimeAttrs jumar_attributes;
    const char* jumar_name = "";

    const char* GetNodeType() const { return jumar_name; }
    const char* GetNodeName() const { return jumar_name; }
    const RuntimeAttrs* GetAttrs() const { return &jumar_attributes; }
    size_t GetInputsNum() const { return jumar_inputs.tensors.size(); }
    size_t GetOutputsNum() const { return jumar_outputs.tensors.size(); }
    size_t GetIrInputsNum() const { return jumar_inputs.declared.size(); }
    size_t GetIrOutputsNum() const { return jumar_outputs.declared.size(); }
    const AnchorInstanceInfo* GetInputInstanceInfo(size_t index) const { return jumar_inputs.group(index); }
    const AnchorInstanceInfo* GetOutputInstanceInfo(size_t index) const { return jumar_outputs.group(index); }
    const CompileTimeTensorDesc* GetInputTdInfo(size_t index) const { return jumar_inputs.at(index); }
    const CompileTimeTensorDesc* GetOutputTdInfo(size_t index) const { return jumar_outputs.at(index); }
};

// Defines the four ways to name an input: among those given, and as a required, an optional or a dynamic one.
#define JUMAR_INPUT_GETTERS(Result, What, convert)                                                                    \
    Result GetInput##What(size_t index) const { return convert(jumar_node->jumar_inputs.at(index)); }                 \
    Result GetRequiredInput##What(size_t index) const { return GetDynamicInput##What(index, 0); }                     \
    Result GetOptionalInput##What(size_t index) const { return GetDynamicInput##What(index, 0); }                     \
    Result GetDynamicInput##What(size_t index, size_t within) const                                                   \
    {                                                                                                                 \
        return convert(jumar_node->jumar_inputs.at(index, within));                                                   \
    }

class ExtendedKernelContext {
public:
    const ComputeNodeInfo* jumar_node = nullptr;

    JUMAR_INPUT_GETTERS(const CompileTimeTensorDesc*, Desc, )
    const CompileTimeTensorDesc* GetOutputDesc(size_t index) const { return output(index); }
    auto GetIrInputInstanceInfo(size_t index) const { return jumar_node->GetInputInstanceInfo(index); }
    auto GetIrOutputInstanceInfo(size_t index) const { return jumar_node->GetOutputInstanceInfo(index); }
    size_t GetComputeNodeInputNum() const { return jumar_node->GetInputsNum(); }
    size_t GetComputeNodeOutputNum() const { return jumar_node->GetOutputsNum(); }
    const RuntimeAttrs* GetAttrs() const { return jumar_node->GetAttrs(); }
    const char* GetNodeType() const { return jumar_node->GetNodeType(); }
    const char* GetNodeName() const { return jumar_node->GetNodeName(); }
    const ComputeNodeInfo* GetComputeNodeInfo() const { return jumar_node; }

protected:
    Tensor* output(size_t index) const { return jumar_node->jumar_outputs.at(index); }
};

class InferShapeContext : public ExtendedKernelContext {
    static Shape* shape_of(Tensor* tensor) { return tensor ? &tensor->jumar_shape.MutableOriginShape() : nullptr; }

public:
    JUMAR_INPUT_GETTERS(const Shape*, Shape, shape_of)
    JUMAR_INPUT_GETTERS(const Tensor*, Tensor, )
    Shape* GetOutputShape(size_t index) { return shape_of(output(index)); }
};

class InferDataTypeContext : public ExtendedKernelContext {
    static ge::DataType dtype_of(const Tensor* tensor) { return tensor ? tensor->jumar_dtype : ge::DT_UNDEFINED; }

public:
    JUMAR_INPUT_GETTERS(ge::DataType, DataType, dtype_of)
    ge::DataType GetOutputDataType(size_t index) const { return dtype_of(output(index)); }
    ge::graphStatus SetOutputDataType(size_t index, ge::DataType type)
    {
        if (!output(index)) return ge::GRAPH_FAILED;
        output(index)->jumar_dtype = type;
        return ge::GRAPH_SUCCESS;
    }
};

// Shapes are always known here, so a function that infers their ranges is compiled and never called.
template <typename T> struct Range {
    T *jumar_least = nullptr, *jumar_most = nullptr;

    T* GetMin() const { return jumar_least; }
    T* GetMax() const { return jumar_most; }
    void SetMin(T* least) { jumar_least = least; }
    void SetMax(T* most) { jumar_most = most; }
};

struct InferShapeRangeContext : ExtendedKernelContext {
    const Range<Shape>* GetInputShapeRange(size_t) const { return nullptr; }
    Range<Shape>* GetOutputShapeRange(size_t) { return nullptr; }
};

struct TilingParseContext : ExtendedKernelContext {
    void* jumar_compile_info = nullptr;
    fe::PlatFormInfos* jumar_platform = nullptr;

    template <typename T> T* GetCompiledInfo() { return static_cast<T*>(jumar_compile_info); }
    const char* GetCompiledJson() const { return "{}"; }
    fe::PlatFormInfos* GetPlatformInfo() const { return jumar_platform; }
};

struct TilingData {
    char* jumar_data = nullptr;
    size_t jumar_size = 0, jumar_capacity = 0;

    size_t GetCapacity() const { return jumar_capacity; }
    size_t GetDataSize() const { return jumar_size; }
    void SetDataSize(size_t size) { jumar_size = size; }
    void* GetData() const { return jumar_data; }
    void* Expand(size_t size)
    {
        if (jumar_size > jumar_capacity || size > jumar_capacity - jumar_size) return nullptr;
        return jumar_data + std::exchange(jumar_size, jumar_size + size);
    }
    template <typename T> ge::graphStatus Append(const T* items, size_t count)
    {
        void* end = Expand(sizeof(T) * count);
        return end ? (std::memcpy(end, items, sizeof(T) * count), ge::GRAPH_SUCCESS) : ge::GRAPH_FAILED;
    }
    template <typename T> ge::graphStatus Append(const T& item) { return Append(&item, 1); }
};

// A setting that the tiling function chooses.
#define JUMAR_SETTING(Type, Name, field)                                                                              \
    ge::graphStatus Set##Name(Type value) { return field = value, ge::GRAPH_SUCCESS; }                                \
    Type Get##Name() const { return field; }

class TilingContext : public ExtendedKernelContext {
    static const StorageShape* shape_of(const Tensor* tensor) { return tensor ? &tensor->jumar_shape : nullptr; }
    static const Stride* stride_of(const Tensor* tensor) { return tensor ? &tensor->jumar_stride : nullptr; }
    static int64_t offset_of(const Tensor* tensor) { return tensor ? 0 : -1; }

public:
    static constexpr size_t jumar_most_workspaces = 16;
    const void* jumar_compile_info = nullptr;
    fe::PlatFormInfos* jumar_platform = nullptr;
    TilingData jumar_tiling;
    uint64_t jumar_key = 0;
    uint32_t jumar_blocks = 0, jumar_schedule = 0, jumar_local_bytes = 0, jumar_aicpu_blocks = 0;
    int32_t jumar_condition = 0;
    bool jumar_needs_atomic = false;
    size_t jumar_workspaces[jumar_most_workspaces] = {}, jumar_workspace_count = 0;

    JUMAR_INPUT_GETTERS(const StorageShape*, Shape, shape_of)
    JUMAR_INPUT_GETTERS(const Tensor*, Tensor, )
    JUMAR_INPUT_GETTERS(const Stride*, Stride, stride_of)
    JUMAR_INPUT_GETTERS(int64_t, Offset, offset_of)
    bool InputIsView(size_t) const { return false; }
    const StorageShape* GetOutputShape(size_t index) const { return shape_of(output(index)); }
    const void* GetCompileInfo() const { return jumar_compile_info; }
    template <typename T> const T* GetCompileInfo() const { return static_cast<const T*>(jumar_compile_info); }
    fe::PlatFormInfos* GetPlatformInfo() const { return jumar_platform; }
    int32_t GetDeterministic() const { return 0; }

    JUMAR_SETTING(uint64_t, TilingKey, jumar_key)
    JUMAR_SETTING(uint32_t, BlockDim, jumar_blocks)
    JUMAR_SETTING(uint32_t, SimdNumBlocks, jumar_blocks)
    JUMAR_SETTING(uint32_t, AicpuBlockDim, jumar_aicpu_blocks)
    JUMAR_SETTING(uint32_t, AicpuNumBlocks, jumar_aicpu_blocks)
    JUMAR_SETTING(uint32_t, ScheduleMode, jumar_schedule)
    JUMAR_SETTING(uint32_t, LocalMemorySize, jumar_local_bytes)
    JUMAR_SETTING(uint32_t, DynUBufSize, jumar_local_bytes)
    JUMAR_SETTING(int32_t, TilingCond, jumar_condition)
    ge::graphStatus SetNeedAtomic(bool needs) { return jumar_needs_atomic = needs, ge::GRAPH_SUCCESS; }
    bool NeedAtomic() const { return jumar_needs_atomic; }

    TilingData* GetRawTilingData() { return &jumar_tiling; }
    template <typename T> T* GetTilingData()
    {
        if (sizeof(T) > jumar_tiling.jumar_capacity) return nullptr;
        jumar_tiling.jumar_size = sizeof(T);
        ::jumar::host::note_tiling(jumar_tiling.jumar_data, ::jumar::host::name_in<T>());
        return reinterpret_cast<T*>(jumar_tiling.jumar_data);
    }
    size_t* GetWorkspaceSizes(size_t count)
    {
        if (count > jumar_most_workspaces) return nullptr;
        jumar_workspace_count = count;
        return jumar_workspaces;
    }
    size_t GetWorkspaceNum() const { return jumar_workspace_count; }
};

#undef JUMAR_INPUT_GETTERS
#undef JUMAR_SETTING

}  // namespace gert
