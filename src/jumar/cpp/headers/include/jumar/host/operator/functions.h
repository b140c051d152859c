// IMPL_OP and its kin, which give an operator its host functions by its name.
#pragma once

#include "jumar/host/operator/contexts.h"

namespace jumar::host {

using Tiling = ge::graphStatus (*)(gert::TilingContext*);
using TilingParse = ge::graphStatus (*)(gert::TilingParseContext*);
using InferShape = ge::graphStatus (*)(gert::InferShapeContext*);
using InferDataType = ge::graphStatus (*)(gert::InferDataTypeContext*);
using InferShapeRange = ge::graphStatus (*)(gert::InferShapeRangeContext*);

struct Functions {
    Tiling tiling = nullptr;
    TilingParse parse = nullptr;
    void* (*make_compile_info)() = nullptr;
    InferShape infer_shape = nullptr;
    InferDataType infer_dtype = nullptr;
    std::vector<int64_t> value_inputs;
};

Functions& functions_of(const char* name);

}  // namespace jumar::host

namespace gert {

enum TilingPlacement { TILING_ON_HOST, TILING_ON_AICPU };

class OpImplRegisterV2 {
    using Self = OpImplRegisterV2;
    ::jumar::host::Functions* own_;

public:
    explicit OpImplRegisterV2(const char* name) : own_(&::jumar::host::functions_of(name)) {}

    Self& Tiling(::jumar::host::Tiling function, size_t = 0) { return own_->tiling = function, *this; }
    Self& InferShape(::jumar::host::InferShape function) { return own_->infer_shape = function, *this; }
    Self& InferDataType(::jumar::host::InferDataType function) { return own_->infer_dtype = function, *this; }
    Self& InferShapeRange(::jumar::host::InferShapeRange) { return *this; }
    Self& InferOutDataTypeSameWithFirstInput()
    {
        return InferDataType([](InferDataTypeContext* context) {
            for (size_t i = 0; i < context->GetComputeNodeOutputNum(); ++i) {
                context->SetOutputDataType(i, context->GetInputDataType(0));
            }
            return ge::GRAPH_SUCCESS;
        });
    }
    template <typename CompileInfo> Self& TilingParse(::jumar::host::TilingParse function)
    {
        own_->make_compile_info = []() -> void* { return new CompileInfo(); };
        return own_->parse = function, *this;
    }
    Self& InputsDataDependency(std::initializer_list<int32_t> inputs)
    {
        return own_->value_inputs.insert(own_->value_inputs.end(), inputs.begin(), inputs.end()), *this;
    }
    Self& TilingInputsDataDependency(std::initializer_list<int32_t> inputs, std::initializer_list<TilingPlacement> = {})
    {
        return InputsDataDependency(inputs);
    }
};

}  // namespace gert

#define IMPL_OP(name) JUMAR_AT_START = ::gert::OpImplRegisterV2(#name)
#define IMPL_OP_OPTILING IMPL_OP
#define IMPL_OP_INFERSHAPE IMPL_OP
// A tiling function that may also run on the device always runs on the host here.
#define DEVICE_IMPL_OP_OPTILING IMPL_OP
