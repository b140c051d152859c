// OpDef and OP_ADD. Each call is kept as a setting with its arguments, and `project/definition.py` reads those.
#pragma once

#include "jumar/host/operator/functions.h"

namespace jumar::host {

// These write JSON.
std::string json(const char* text);
std::string json(double number);
std::string json(int64_t number);
std::string json_list(const std::vector<std::string>& items);
inline std::string json(const std::string& text) { return json(text.c_str()); }
template <typename T, typename = std::enable_if_t<std::is_integral_v<T> || std::is_enum_v<T>>>
std::string json(T number)
{
    return json(static_cast<int64_t>(number));
}
template <typename T> std::string json(const std::vector<T>& items)
{
    std::vector<std::string> texts;
    for (T item : items) texts.push_back(json(item));
    return json_list(texts);
}

// What was said of one thing: each method's name, with its arguments as JSON.
class Settings {
public:
    std::string jumar_name;
    void jumar_set(const char* method, const std::vector<std::string>& arguments);
    std::string jumar_json() const { return json_list({json(jumar_name), json_list(calls_)}); }

private:
    std::vector<std::string> calls_;
};

// A second mention of a name gives the same part.
template <typename Part> Part& part_named(std::deque<Part>& parts, const char* name)
{
    for (Part& part : parts) {
        if (part.jumar_name == name) return part;
    }
    parts.emplace_back().jumar_name = name;
    return parts.back();
}

}  // namespace jumar::host

#define JUMAR_KEEP(...) return jumar_set(__func__, {__VA_ARGS__}), *this;
#define JUMAR_KEEPS(Class, method, Type) Class& method(Type value) { JUMAR_KEEP(::jumar::host::json(value)) }
#define JUMAR_FLAG(Class, method) Class& method() { JUMAR_KEEP() }
// For what only the vendor's packaging or graph engine uses.
#define JUMAR_IGNORES(Class, method, ...) Class& method(__VA_ARGS__) { return *this; }

namespace ops {

enum Option { IGNORE, OPTIONAL, REQUIRED, DYNAMIC, VIRTUAL };
enum class DependScope : uint32_t { ALL, TILING };
enum class FollowType : uint32_t { ALL, DTYPE, FORMAT, SHAPE };
enum class FormatCheckOption : uint32_t { DEFAULT, STRICT };
enum class HcclServerType : uint32_t { AICPU, AICORE, CCU };
enum class CommentSection : uint32_t { CATEGORY, BRIEF, CONSTRAINTS, RESTRICTIONS, SEE, THIRDPARTYFWKCOMPAT };
enum class ScalarType : uint32_t { UINT64, INT64, UINT32, INT32, UINT16, INT16, UINT8, INT8, FLOAT32, FLOAT16 };

struct ScalarVar {
    double jumar_value;
    ScalarVar(ScalarType, double value) : jumar_value(value) {}
};

struct OpParamDef : ::jumar::host::Settings {
    JUMAR_KEEPS(OpParamDef, ParamType, Option)
    JUMAR_KEEPS(OpParamDef, DataType, std::vector<ge::DataType>)
    JUMAR_KEEPS(OpParamDef, DataTypeList, std::vector<ge::DataType>)
    JUMAR_KEEPS(OpParamDef, Format, std::vector<ge::Format>)
    JUMAR_KEEPS(OpParamDef, FormatList, std::vector<ge::Format>)
    JUMAR_FLAG(OpParamDef, AutoContiguous)
    JUMAR_FLAG(OpParamDef, Scalar)
    JUMAR_FLAG(OpParamDef, ScalarList)
    JUMAR_FLAG(OpParamDef, OutputShapeDependOnCompute)
    OpParamDef& ValueDepend(Option, DependScope = DependScope::ALL) { JUMAR_KEEP() }
    OpParamDef& Follow(const char* input, FollowType what = FollowType::ALL)
    {
        JUMAR_KEEP(::jumar::host::json(input), ::jumar::host::json(what))
    }
    // One value for all the dtypes, or one for each.
    OpParamDef& InitValue(const std::vector<ScalarVar>& values)
    {
        std::vector<double> numbers;
        for (const ScalarVar& each : values) numbers.push_back(each.jumar_value);
        JUMAR_KEEP(::jumar::host::json(numbers))
    }
    OpParamDef& InitValue(const ScalarVar& value) { return InitValue(std::vector<ScalarVar>{value}); }
    OpParamDef& InitValue(uint64_t value) { return InitValue(ScalarVar(ScalarType::UINT64, value)); }
    JUMAR_IGNORES(OpParamDef, IgnoreContiguous)
    JUMAR_IGNORES(OpParamDef, UnknownShapeFormat, std::vector<ge::Format>)
    JUMAR_IGNORES(OpParamDef, DataTypeForBinQuery, std::vector<ge::DataType>)
    JUMAR_IGNORES(OpParamDef, FormatForBinQuery, std::vector<ge::Format>)
    JUMAR_IGNORES(OpParamDef, To, ge::DataType)
    JUMAR_IGNORES(OpParamDef, To, const char*)
    JUMAR_IGNORES(OpParamDef, Version, uint32_t)
    JUMAR_IGNORES(OpParamDef, Comment, const char*)
};

#define JUMAR_ATTRIBUTE(Kind, Type) JUMAR_FLAG(OpAttrDef, Kind) JUMAR_KEEPS(OpAttrDef, Kind, Type)

struct OpAttrDef : ::jumar::host::Settings {
    JUMAR_KEEPS(OpAttrDef, AttrType, Option)
    JUMAR_ATTRIBUTE(Bool, bool)
    JUMAR_ATTRIBUTE(Int, int64_t)
    JUMAR_ATTRIBUTE(Float, float)
    JUMAR_ATTRIBUTE(String, const char*)
    JUMAR_ATTRIBUTE(ListBool, std::vector<bool>)
    JUMAR_ATTRIBUTE(ListInt, std::vector<int64_t>)
    JUMAR_ATTRIBUTE(ListFloat, std::vector<float>)
    JUMAR_ATTRIBUTE(ListListInt, std::vector<std::vector<int64_t>>)
    JUMAR_IGNORES(OpAttrDef, Version, uint32_t)
    JUMAR_IGNORES(OpAttrDef, Comment, const char*)
};

// What differs on one kind of chip.
struct OpAICoreConfig : ::jumar::host::Settings {
    std::deque<OpParamDef> jumar_inputs, jumar_outputs;

    OpAICoreConfig(const char* = nullptr) {}
    OpParamDef& Input(const char* name) { return ::jumar::host::part_named(jumar_inputs, name); }
    OpParamDef& Output(const char* name) { return ::jumar::host::part_named(jumar_outputs, name); }
    OpAICoreConfig& ExtendCfgInfo(const char* key, const char* value)
    {
        return jumar_set(key, {::jumar::host::json(value)}), *this;
    }
    JUMAR_IGNORES(OpAICoreConfig, DynamicCompileStaticFlag, bool)
    JUMAR_IGNORES(OpAICoreConfig, DynamicFormatFlag, bool)
    JUMAR_IGNORES(OpAICoreConfig, DynamicRankSupportFlag, bool)
    JUMAR_IGNORES(OpAICoreConfig, DynamicShapeSupportFlag, bool)
    JUMAR_IGNORES(OpAICoreConfig, NeedCheckSupportFlag, bool)
    JUMAR_IGNORES(OpAICoreConfig, PrecisionReduceFlag, bool)
};

struct OpAICoreDef {
    ::jumar::host::Functions* jumar_functions = nullptr;
    std::deque<OpAICoreConfig> jumar_configs;

    OpAICoreDef& SetTiling(::jumar::host::Tiling function) { return jumar_functions->tiling = function, *this; }
    OpAICoreDef& AddConfig(const char* chip, const OpAICoreConfig& config = {})
    {
        (::jumar::host::part_named(jumar_configs, chip) = config).jumar_name = chip;
        return *this;
    }
    template <typename Function> JUMAR_IGNORES(OpAICoreDef, SetCheckSupport, Function)
    template <typename Function> JUMAR_IGNORES(OpAICoreDef, SetOpSelectFormat, Function)
    JUMAR_IGNORES(OpAICoreDef, LaunchWithZeroEleOutputTensors, bool)
};

struct OpMC2Def {
    std::vector<const char*> jumar_groups;

    OpMC2Def& HcclGroup(const char* attribute) { return jumar_groups.push_back(attribute), *this; }
    OpMC2Def& HcclGroup(std::initializer_list<const char*> attributes)
    {
        return jumar_groups.insert(jumar_groups.end(), attributes), *this;
    }
    OpMC2Def& HcclGroup(const std::vector<const char*>& attributes)
    {
        return jumar_groups.insert(jumar_groups.end(), attributes.begin(), attributes.end()), *this;
    }
    JUMAR_IGNORES(OpMC2Def, HcclServerType, ops::HcclServerType, const char* = nullptr)
};

class OpDef {
public:
    const char* jumar_name;
    OpAICoreConfig jumar_operands;
    std::deque<OpAttrDef> jumar_attributes;
    OpAICoreDef jumar_core;
    OpMC2Def jumar_communication;

    explicit OpDef(const char* name) : jumar_name(name)
    {
        jumar_core.jumar_functions = &::jumar::host::functions_of(name);
    }
    OpParamDef& Input(const char* name) { return jumar_operands.Input(name); }
    OpParamDef& Output(const char* name) { return jumar_operands.Output(name); }
    OpAttrDef& Attr(const char* name) { return ::jumar::host::part_named(jumar_attributes, name); }
    OpAICoreDef& AICore() { return jumar_core; }
    OpMC2Def& MC2() { return jumar_communication; }
    OpDef& SetInferShape(::jumar::host::InferShape function)
    {
        return jumar_core.jumar_functions->infer_shape = function, *this;
    }
    OpDef& SetInferDataType(::jumar::host::InferDataType function)
    {
        return jumar_core.jumar_functions->infer_dtype = function, *this;
    }
    JUMAR_IGNORES(OpDef, SetInferShapeRange, ::jumar::host::InferShapeRange)
    JUMAR_IGNORES(OpDef, FormatMatchMode, FormatCheckOption)
    JUMAR_IGNORES(OpDef, Comment, CommentSection, const char*)
    JUMAR_IGNORES(OpDef, EnableFallBack)
};

}  // namespace ops

#undef JUMAR_KEEP
#undef JUMAR_KEEPS
#undef JUMAR_FLAG
#undef JUMAR_IGNORES
#undef JUMAR_ATTRIBUTE

namespace jumar::host {

// The OpDef is made once `main` runs, when the variables of every file are ready.
bool add_operator(ops::OpDef* (*make)());

}  // namespace jumar::host

#define OP_ADD(Name, ...) \
    JUMAR_AT_START = ::jumar::host::add_operator([]() -> ::ops::OpDef* { return new Name(#Name); })
