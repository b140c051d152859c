// The OPS_LOG family of macros.
#pragma once

#include "jumar/host/operator/log.h"

#define OPS_LOG_D(...) JUMAR_LOG(DLOG_DEBUG, __VA_ARGS__)
#define OPS_LOG_I(...) JUMAR_LOG(DLOG_INFO, __VA_ARGS__)
#define OPS_LOG_W(...) JUMAR_LOG(DLOG_WARN, __VA_ARGS__)
#define OPS_LOG_E(...) JUMAR_LOG(DLOG_ERROR, __VA_ARGS__)
#define OPS_LOG_E_WITHOUT_REPORT OPS_LOG_E
#define OPS_LOG_EVENT OPS_LOG_I
#define OPS_LOG_FULL JUMAR_LOG
#define OPS_LOG_D_FULL OPS_LOG_D
#define OPS_LOG_I_FULL OPS_LOG_I
#define OPS_LOG_W_FULL OPS_LOG_W
#define OPS_REPORT_VECTOR_INNER_ERR(...) JUMAR_LOG(DLOG_ERROR, __VA_ARGS__)
#define OPS_REPORT_CUBE_INNER_ERR(...) JUMAR_LOG(DLOG_ERROR, __VA_ARGS__)

// Projects write these with no semicolon after them too.
#define OPS_CHECK(condition, report, action) JUMAR_IF(condition, report, action);
#define OP_CHECK OPS_CHECK
#define OPS_ERR_IF OPS_CHECK
#define OPS_LOG_D_IF(condition, subject, action, ...) OPS_CHECK(condition, OPS_LOG_D(subject, __VA_ARGS__), action)
#define OPS_LOG_I_IF(condition, subject, action, ...) OPS_CHECK(condition, OPS_LOG_I(subject, __VA_ARGS__), action)
#define OPS_LOG_W_IF(condition, subject, action, ...) OPS_CHECK(condition, OPS_LOG_W(subject, __VA_ARGS__), action)
#define OPS_LOG_E_IF(condition, subject, action, ...) OPS_CHECK(condition, OPS_LOG_E(subject, __VA_ARGS__), action)
#define OPS_LOG_E_IF_NULL(subject, pointer, action)                                                                   \
    OPS_LOG_E_IF((pointer) == nullptr, subject, action, "%s is null", #pointer)
