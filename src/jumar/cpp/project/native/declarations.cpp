// Collects what a project declares as it starts: operators, their functions, tiling structs and templated keys.
#include "jumar/host/operator/log.h"
#include "jumar/host/operator/template_keys.h"
#include "shared.h"

namespace jumar::host {
namespace {

struct Declared {
    std::vector<ops::OpDef* (*)()> makers;
    std::map<std::string, Functions> functions;
    std::vector<std::string> tilings;
    std::deque<KeyLayout> key_layouts;
};

Declared& declared()
{
    static Declared& only = *new Declared;
    return only;
}

template <typename Items, typename Convert> std::string each(const Items& items, Convert convert)
{
    std::vector<std::string> texts;
    for (const auto& item : items) texts.push_back(convert(item));
    return json_list(texts);
}

std::string described(const Settings& settings) { return settings.jumar_json(); }

std::string described_config(const ops::OpAICoreConfig& config)
{
    return json_list({described(config), each(config.jumar_inputs, described), each(config.jumar_outputs, described)});
}

std::string described_operator(const ops::OpDef* op)
{
    const Functions& own = functions_of(op->jumar_name);
    return json_list({json(op->jumar_name), described_config(op->jumar_operands), each(op->jumar_attributes, described),
                      each(op->jumar_core.jumar_configs, described_config), json(op->jumar_communication.jumar_groups),
                      json(own.value_inputs), json(own.tiling != nullptr), json(own.infer_shape != nullptr)});
}

std::string described_fields(const std::vector<KeyField>& fields)
{
    return each(fields, [](const KeyField& field) {
        return json_list({json(field.kind), json(field.name), json(field.bits), json(field.values)});
    });
}

std::string described_keys(const KeyLayout& keys)
{
    return json_list({json(keys.name), json(keys.file), described_fields(keys.fields),
                      each(keys.selections, described_fields)});
}

}  // namespace

std::string json(const char* text)
{
    std::string quoted = "\"";
    for (; text && *text; ++text) {
        char escaped[8];
        const bool is_special = *text == '"' || *text == '\\' || uint8_t(*text) < ' ';
        snprintf(escaped, sizeof escaped, is_special ? "\\u%04x" : "%c", *text);
        quoted += escaped;
    }
    return quoted + '"';
}

std::string json(double number)
{
    if (!std::isfinite(number)) return std::isnan(number) ? "NaN" : number > 0 ? "Infinity" : "-Infinity";
    char text[32];
    snprintf(text, sizeof text, "%.17g", number);
    return text;
}

std::string json(int64_t number) { return std::to_string(number); }

std::string json_list(const std::vector<std::string>& items)
{
    std::string text;
    for (const std::string& item : items) text += (text.empty() ? "" : ",") + item;
    return '[' + text + ']';
}

void Settings::jumar_set(const char* method, const std::vector<std::string>& arguments)
{
    calls_.push_back(json_list({json(method), json_list(arguments)}));
}

Functions& functions_of(const char* name) { return declared().functions[name]; }

bool add_operator(ops::OpDef* (*make)()) { return declared().makers.push_back(make), true; }

bool register_tiling(const char* user, const char* name)
{
    return declared().tilings.push_back(json_list({json(user), json(name)})), true;
}

KeyLayout* KeyLayout::declare(const char* name, const char* file, std::vector<KeyField> fields)
{
    return &declared().key_layouts.emplace_back(KeyLayout{name, file, fields, {}});
}

bool KeyLayout::select(std::vector<std::vector<KeyField>> chosen) { return selections = chosen, true; }

uint64_t KeyLayout::pack(const char* caller, int line, const std::vector<uint64_t>& arguments) const
{
    uint64_t key = 0;
    int shift = 0;
    for (size_t i = 0; i < fields.size() && i < arguments.size(); shift += fields[i++].bits) {
        const KeyField& field = fields[i];
        uint64_t code = arguments[i];
        if (!strcmp(field.kind, "listed")) {
            code = std::find(field.values.begin(), field.values.end(), int64_t(code)) - field.values.begin();
            if (code == field.values.size()) {
                log(DLOG_ERROR, caller, line, "%s is %lu, but is declared with the values %s", field.name, arguments[i],
                    json(field.values).c_str());
                return INVALID_TILING_KEY;
            }
        }
        if (shift + field.bits > 64) {
            log(DLOG_ERROR, caller, line, "the template arguments need more than the 64 bits of a key");
            return INVALID_TILING_KEY;
        }
        key |= code << shift;
    }
    return key;
}

std::vector<int64_t> key_values(int form, std::vector<int64_t> numbers)
{
    if (form == ASCENDC_TPL_UI_LIST) return numbers;
    std::vector<int64_t> values;
    const size_t end = 1 + 2 * numbers.at(0);
    for (size_t i = 1; i < end; i += 2) {
        for (int64_t value = numbers.at(i); value <= numbers.at(i + 1); ++value) values.push_back(value);
    }
    if (form == ASCENDC_TPL_UI_MIX) values.insert(values.end(), numbers.begin() + end, numbers.end());
    return values;
}

std::string declarations()
{
    for (auto make : declared().makers) state().operators.push_back(make());
    return json_list({each(state().operators, described_operator), json_list(declared().tilings),
                      each(declared().key_layouts, described_keys)});
}

}  // namespace jumar::host
