// The functions that CANN's libraries would give an operator's host code.
#include <csignal>

#include "jumar/host/operator/groups.h"
#include "jumar/host/operator/helpers.h"
#include "jumar/host/operator/log.h"
#include "shared.h"

namespace {

#include "jumar/host/generated/graph_names.h"

std::string name_of(const std::map<int, std::string>& names, int number)
{
    return names.count(number) ? names.at(number) : "UNDEFINED";
}

std::string formatted(const char* format, va_list values)
{
    char text[4096];
    vsnprintf(text, sizeof text, format, values);
    return text;
}

// A macro often sends one error both to the log and to the error report. It is shown once.
void write_line(int level, const std::string& place, std::string text)
{
    static const char* const levels[] = {"DEBUG", "INFO", "WARNING", "ERROR"};
    std::string& last = jumar::host::state().last_log;
    while (!text.empty() && text.back() == '\n') text.pop_back();
    if (last.find(text) == std::string::npos) {
        printf("[%s] %s%s\n", levels[level == DLOG_EVENT ? DLOG_INFO : level & 3], place.c_str(), text.c_str());
    }
    last = place.empty() ? text : "";
}

}  // namespace

#define JUMAR_WRITE(level, place)                        \
    va_list values;                                      \
    va_start(values, format);                            \
    write_line(level, place, formatted(format, values)); \
    va_end(values)

void jumar::host::log(int level, const char* file, int line, const char* format, ...)
{
    JUMAR_WRITE(level, file + (':' + std::to_string(line)) + ": ");
}

void DlogRecord(int32_t, int32_t level, const char* format, ...) { JUMAR_WRITE(level, ""); }

int32_t AlogRecord(uint32_t, uint32_t, int32_t level, const char* format, ...)
{
    JUMAR_WRITE(level, "");
    return 0;
}

int32_t CheckLogLevel(int32_t, int32_t level)
{
    static const char* const chosen = getenv("ASCEND_GLOBAL_LOG_LEVEL");
    return (level == DLOG_EVENT ? DLOG_INFO : level) >= std::min(chosen ? atoi(chosen) : DLOG_ERROR, DLOG_ERROR);
}

int32_t AlogCheckDebugLevel(uint32_t module, int32_t level) { return CheckLogLevel(module, level); }

// The compiler calls this in place of a division by zero, which only some processors trap.
extern "C" void __ubsan_handle_divrem_overflow_abort(void*, void*, void*)
{
    raise(SIGFPE);
    abort();
}

void gert::RuntimeAttrs::jumar_warn_of_type(size_t index, const char* type) const
{
    static std::set<const void*> warned;
    const ops::OpAttrDef& attribute = jumar::host::state().called->jumar_attributes[index];
    const std::string name = strrchr(type, '=') + 2;
    if (warned.insert(&attribute).second) {
        printf("[WARNING] the attribute '%s' is %s, but is read as a %s, which gives another value\n",
               attribute.jumar_name.c_str(), jumar_are_floats[index] ? "a float" : "no float",
               name.substr(0, name.size() - 1).c_str());
    }
}

int ge::GetSizeByDataType(DataType type)
{
    if (!datatype_bits.count(type)) return -1;
    const int bits = datatype_bits.at(type);
    return bits < 8 ? kDataTypeSizeBitOffset + bits : bits / 8;
}

int64_t ge::GetSizeInBytes(int64_t elements, DataType type)
{
    return elements >= 0 && datatype_bits.count(type) ? (elements * datatype_bits.at(type) + 7) / 8 : -1;
}

std::string ge::TypeUtils::DataTypeToSerialString(DataType type) { return "DT_" + name_of(datatype_names, type); }
std::string ge::TypeUtils::FormatToSerialString(Format format)
{
    return name_of(format_names, GetPrimaryFormat(format));
}

std::string Ops::Base::ToString(const gert::Shape& shape)
{
    std::string text;
    for (size_t axis = 0; axis < shape.GetDimNum(); ++axis) text += (axis ? ", " : "") + std::to_string(shape[axis]);
    return '[' + text + ']';
}

fe::PlatformInfoManager& fe::PlatformInfoManager::Instance()
{
    static PlatformInfoManager only;
    return only;
}

uint32_t fe::PlatformInfoManager::GetPlatformInfoWithOutSocVersion(PlatformInfo& info, OptionalInfo& optional)
{
    info.str_info.short_soc_version = jumar::host::state().family;
    optional.soc_version = jumar::host::state().chip;
    return 0;
}

ge::HcomTopoInfo& ge::HcomTopoInfo::Instance()
{
    static HcomTopoInfo only;
    return only;
}

uint32_t ge::HcomTopoInfo::GetGroupRankSize(const char* group, int64_t& ranks)
{
    const auto& sizes = jumar::host::state().group_sizes;
    if (!group || !sizes.count(group)) return GRAPH_FAILED;
    ranks = sizes.at(group);
    return GRAPH_SUCCESS;
}
