// The bounds-checked copy and fill that the vendor's host headers bring along. They give 0, or else change nothing.
#pragma once

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#define EOK 0
typedef int errno_t;

inline errno_t memcpy_s(void* target, size_t room, const void* source, size_t count)
{
    if (!target || !source) return EINVAL;
    if (count > room) return ERANGE;
    memcpy(target, source, count);
    return EOK;
}

inline errno_t memset_s(void* target, size_t room, int value, size_t count)
{
    if (!target) return EINVAL;
    if (count > room) return ERANGE;
    memset(target, value, count);
    return EOK;
}

// It writes at most `count` letters, and gives -1 if the text had more.
inline int snprintf_s(char* target, size_t room, size_t count, const char* format, ...)
{
    const size_t size = count < room ? count + 1 : room;
    va_list values;
    va_start(values, format);
    const int length = vsnprintf(target, size, format, values);
    va_end(values);
    return (size_t)length < size ? length : -1;
}
