// The OP_LOG family of macros.
#pragma once

#include "jumar/host/operator/helpers.h"
#include "jumar/host/operator/log.h"

#define OpLogSub(module, level, ...) JUMAR_LOG(level, __VA_ARGS__)
#define OP_LOGD(...) JUMAR_LOG(DLOG_DEBUG, __VA_ARGS__)
#define OP_LOGI(...) JUMAR_LOG(DLOG_INFO, __VA_ARGS__)
#define OP_LOGW(...) JUMAR_LOG(DLOG_WARN, __VA_ARGS__)
#define OP_LOGE(...) JUMAR_LOG(DLOG_ERROR, __VA_ARGS__)
#define OP_LOGE_WITHOUT_REPORT(...) JUMAR_LOG(DLOG_ERROR, __VA_ARGS__)
#define OPS_REPORT_VECTOR_INNER_ERR(...) JUMAR_LOG(DLOG_ERROR, __VA_ARGS__)
#define OPS_REPORT_CUBE_INNER_ERR(...) JUMAR_LOG(DLOG_ERROR, __VA_ARGS__)
#define OP_CHECK_IF(condition, report, action) JUMAR_IF(condition, report, action)
#define OP_CHECK_NULL_WITH_CONTEXT(context, pointer)                                                                  \
    JUMAR_IF((pointer) == nullptr, OP_LOGE(context, "%s is null", #pointer), return ge::GRAPH_FAILED)

#define JUMAR_LOG_INVALID(what, joint, subject, name, given, rest)                                                    \
    OP_LOGE(subject, "invalid " what " of %s: %s; " joint "%s", ::jumar::host::text_of(name),                         \
            ::jumar::host::text_of(given), ::jumar::host::text_of(rest))
#define OP_LOGE_WITH_INVALID_INPUT(subject, name) \
    OP_LOGE(subject, "%s is missing or invalid", ::jumar::host::text_of(name))
#define OP_LOGE_FOR_INVALID_DTYPE(...) JUMAR_LOG_INVALID("dtype", "expected ", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_DTYPE_WITH_REASON(...) JUMAR_LOG_INVALID("dtype", "", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_DTYPES_WITH_REASON(...) JUMAR_LOG_INVALID("dtypes", "", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_FORMAT(...) JUMAR_LOG_INVALID("format", "expected ", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_FORMAT_WITH_REASON(...) JUMAR_LOG_INVALID("format", "", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_FORMATS_WITH_REASON(...) JUMAR_LOG_INVALID("formats", "", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPE(...) JUMAR_LOG_INVALID("shape", "expected ", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPE_WITH_REASON(...) JUMAR_LOG_INVALID("shape", "", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPES_WITH_REASON(...) JUMAR_LOG_INVALID("shapes", "", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPEDIM(...) JUMAR_LOG_INVALID("rank", "expected ", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPEDIM_WITH_REASON(...) JUMAR_LOG_INVALID("rank", "", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPEDIMS_WITH_REASON(...) JUMAR_LOG_INVALID("ranks", "", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPESIZE(...) JUMAR_LOG_INVALID("size", "expected ", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPESIZE_WITH_REASON(...) JUMAR_LOG_INVALID("size", "", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPESIZES_WITH_REASON(...) JUMAR_LOG_INVALID("sizes", "", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_VALUE(...) JUMAR_LOG_INVALID("value", "expected ", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_VALUE_WITH_REASON(...) JUMAR_LOG_INVALID("value", "", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_VALUES_WITH_REASON(...) JUMAR_LOG_INVALID("values", "", __VA_ARGS__)
