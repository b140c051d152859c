// The log that both families of macros write to. ASCEND_GLOBAL_LOG_LEVEL chooses its level, as with CANN.
#pragma once

#include <stdint.h>

// Some kernels include this too.
#ifndef __NPU_DEVICE__
#include "jumar/host/operator/contexts.h"
#endif

#define DLOG_DEBUG 0
#define DLOG_INFO 1
#define DLOG_WARN 2
#define DLOG_ERROR 3
#define DLOG_NULL 4
#define DLOG_EVENT 0x10
#define DLOG_TYPE_DEBUG 0
#define MSG_LENGTH 1024
#ifndef OP
enum { OP = 63 };
#endif

extern "C" {
int32_t CheckLogLevel(int32_t module, int32_t level);
int32_t AlogCheckDebugLevel(uint32_t module, int32_t level);
void DlogRecord(int32_t module, int32_t level, const char* format, ...);
int32_t AlogRecord(uint32_t module, uint32_t kind, int32_t level, const char* format, ...);
}

namespace jumar::host {

void log(int level, const char* file, int line, const char* format = "", ...);

inline const char* text_of(const char* text) { return text; }
template <typename String, typename = decltype(&String::c_str)>
const char* text_of(const String& text) { return text.c_str(); }

}  // namespace jumar::host

// Its subject is a context or a name, and is always the one operator that is being called.
#define JUMAR_LOG(level, subject, ...)                                                                                \
    do {                                                                                                              \
        if (CheckLogLevel(OP, level)) ::jumar::host::log(level, __FILE__, __LINE__ __VA_OPT__(, ) __VA_ARGS__);       \
    } while (0)
#define JUMAR_IF(condition, report, action)                                                                           \
    do {                                                                                                              \
        if (condition) {                                                                                              \
            report;                                                                                                   \
            action;                                                                                                   \
        }                                                                                                             \
    } while (0)
#define REPORT_INNER_ERR_MSG(code, ...) JUMAR_LOG(DLOG_ERROR, code, __VA_ARGS__)
#define REPORT_INNER_ERROR REPORT_INNER_ERR_MSG
#define REPORT_CALL_ERROR REPORT_INNER_ERR_MSG

// A project that brings its own macros expects these from its build.
#ifndef OPS_UTILS_LOG_SUB_MOD_NAME
#define OPS_UTILS_LOG_SUB_MOD_NAME "OP_TILING"
#endif
#ifndef OPS_UTILS_LOG_PACKAGE_TYPE
#define OPS_UTILS_LOG_PACKAGE_TYPE ""
#endif
