// Templated tiling keys: the host packs a kernel template's arguments into a key. `project/keys.py` unpacks it.
#pragma once

#include <stdint.h>

#define ASCENDC_TPL_AIV_ONLY 0
#define ASCENDC_TPL_AIC_ONLY 1
#define ASCENDC_TPL_MIX_AIV_1_0 4
#define ASCENDC_TPL_MIX_AIC_1_0 5
#define ASCENDC_TPL_MIX_AIC_1_1 6
#define ASCENDC_TPL_MIX_AIC_1_2 7
#define ASCENDC_TPL_AICORE 8
#define ASCENDC_TPL_1_BW 1
#define ASCENDC_TPL_2_BW 2
#define ASCENDC_TPL_4_BW 4
#define ASCENDC_TPL_8_BW 8
#define ASCENDC_TPL_UI_RANGE 0
#define ASCENDC_TPL_UI_LIST 1
#define ASCENDC_TPL_UI_MIX 2
// In place of a list of dtypes or formats: those of an input or an output.
#define ASCENDC_TPL_INPUT(index) (100000000 + (index))
#define ASCENDC_TPL_OUTPUT(index) (900000000 + (index))
constexpr uint64_t INVALID_TILING_KEY = UINT64_MAX;

#ifdef __NPU_DEVICE__

#define ASCENDC_TPL_ARGS_DECL(...)
#define ASCENDC_TPL_SEL(...)

#else

#include "jumar/host/operator/contexts.h"

namespace jumar::host {

// One template parameter with the values that it may take.
struct KeyField {
    const char *kind, *name;
    int bits;
    std::vector<int64_t> values;
};

struct KeyLayout {
    const char *name, *file;
    std::vector<KeyField> fields;
    std::vector<std::vector<KeyField>> selections;

    static KeyLayout* declare(const char* name, const char* file, std::vector<KeyField> fields);
    bool select(std::vector<std::vector<KeyField>> chosen);
    uint64_t pack(const char* file, int line, const std::vector<uint64_t>& arguments) const;
};

// `form` says whether the numbers are ranges, a list, or ranges and then a list.
std::vector<int64_t> key_values(int form, std::vector<int64_t> numbers);

}  // namespace jumar::host

#define JUMAR_KEY_FIELD(kind, name, bits, ...) ::jumar::host::KeyField{kind, name, bits, {__VA_ARGS__}}
#define ASCENDC_TPL_DTYPE_DECL(name, ...) JUMAR_KEY_FIELD("number", #name, 8, __VA_ARGS__)
#define ASCENDC_TPL_DATATYPE_DECL(name, ...) JUMAR_KEY_FIELD("dtype", #name, 8, __VA_ARGS__)
#define ASCENDC_TPL_FORMAT_DECL(name, ...) JUMAR_KEY_FIELD("number", #name, 8, __VA_ARGS__)
#define ASCENDC_TPL_BOOL_DECL(name, ...) JUMAR_KEY_FIELD("number", #name, 1, __VA_ARGS__)
#define ASCENDC_TPL_KERNEL_TYPE_DECL(name, ...) JUMAR_KEY_FIELD("kernel type", #name, 8, __VA_ARGS__)
#define ASCENDC_TPL_UINT_DECL(name, bits, form, ...)                                                                  \
    ::jumar::host::KeyField{"listed", #name, bits, ::jumar::host::key_values(form, {__VA_ARGS__})}

#define ASCENDC_TPL_DTYPE_SEL ASCENDC_TPL_DTYPE_DECL
#define ASCENDC_TPL_DATATYPE_SEL ASCENDC_TPL_DATATYPE_DECL
#define ASCENDC_TPL_FORMAT_SEL ASCENDC_TPL_FORMAT_DECL
#define ASCENDC_TPL_BOOL_SEL ASCENDC_TPL_BOOL_DECL
#define ASCENDC_TPL_SHARED_KERNEL_TYPE_SEL ASCENDC_TPL_KERNEL_TYPE_DECL
#define ASCENDC_TPL_UINT_SEL(name, ...) ASCENDC_TPL_UINT_DECL(name, 0, __VA_ARGS__)
#define ASCENDC_TPL_KERNEL_TYPE_SEL(...) JUMAR_KEY_FIELD("kernel type", "", 0, __VA_ARGS__)
#define ASCENDC_TPL_DETERMINISTIC_SEL(...) JUMAR_KEY_FIELD("deterministic", "", 0, __VA_ARGS__)
#define ASCENDC_TPL_TILING_STRUCT_SEL(Struct, ...) JUMAR_KEY_FIELD("struct", #Struct, 0)

#define ASCENDC_TPL_ARGS_DECL(name, ...)                                                                              \
    static auto* const jumar_key_layout = ::jumar::host::KeyLayout::declare(#name, __FILE__, {__VA_ARGS__})
#define ASCENDC_TPL_ARGS_SEL(...) std::vector<::jumar::host::KeyField>{__VA_ARGS__}
#define ASCENDC_TPL_SEL(...) JUMAR_AT_START = jumar_key_layout->select({__VA_ARGS__})
#define GET_TPL_TILING_KEY(...) jumar_key_layout->pack(__FILE__, __LINE__, {__VA_ARGS__})
#define ASCENDC_TPL_SEL_PARAM(context, ...) (context)->SetTilingKey(GET_TPL_TILING_KEY(__VA_ARGS__))

#endif
