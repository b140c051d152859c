// The bounds-checked copy and fill that the vendor's host headers bring along. They give 0, or else change nothing.
#pragma once

#include <errno.h>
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
