/* A stand-in for libascendcl. It logs each call, enforces the documented preconditions, and fails on request.
 * As on a card, a launch only takes effect when its stream is synchronised. It knows one kernel, examples/add.py's. */
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { INVALID_PARAM = 100000, REPEAT_INITIALIZE = 100002, INVALID_DEVICE = 107001, NO_CONTEXT = 107002, SLOTS = 64 };
typedef struct { int32_t type; uint32_t value[4]; } Option;
typedef struct { Option *options; size_t count; } Options;
typedef struct { char *start; size_t size; } Allocation;

static Allocation allocations[SLOTS];
static _Thread_local int device = -1;
static int is_initialized, is_pending, is_adding, failing_calls;
static void *pending_stream;
static struct { float *x, *y, *z; int32_t tiles; } add;
static char message[64];

static void note(const char *format, ...) {
    FILE *log = fopen(getenv("FAKE_ACL_LOG"), "a");
    va_list values;
    va_start(values, format);
    vfprintf(log, format, values);
    va_end(values);
    fclose(log);
}

/* FAKE_ACL_FAIL is "call code n": the nth such call returns the code. */
static int failure(const char *call) {
    char name[64];
    int code, nth;
    const char *wish = getenv("FAKE_ACL_FAIL");
    if (!wish || sscanf(wish, "%63s %d %d", name, &code, &nth) != 3 || strcmp(name, call) || ++failing_calls != nth)
        return 0;
    strcpy(message, "EE9999: the runtime's account");
    return code;
}

#define CALL(format, ...) note("%s " format "\n", __func__, ##__VA_ARGS__); int code = failure(__func__); if (code) return code
#define ON_DEVICE(...) CALL(__VA_ARGS__); if (device < 0) return NO_CONTEXT

static Allocation *holding(const void *address, size_t size) {
    for (Allocation *a = allocations; a < allocations + SLOTS; a++)
        if (a->start && a->start <= (char *)address && (char *)address + size <= a->start + a->size) return a;
    return NULL;
}

const char *aclGetRecentErrMsg(void) { return message[0] ? message : NULL; }
const char *aclrtGetSocName(void) { return getenv("FAKE_ACL_SOC"); }
int aclInit(const char *config) { CALL(""); return is_initialized++ ? REPEAT_INITIALIZE : 0; }
int aclrtGetDeviceCount(uint32_t *count) { CALL(""); *count = 2; return 0; }
int aclrtGetDevice(int32_t *id) { *id = device; return device < 0 ? NO_CONTEXT : 0; }
int aclrtSetDevice(int32_t id) { CALL("%d", id); if (id < 0 || id > 1) return INVALID_DEVICE; device = id; return 0; }
int aclrtResetDevice(int32_t id) { CALL("%d", id); if (id == device) device = -1; return 0; }
int aclrtGetDeviceInfo(uint32_t id, int attribute, int64_t *value) { CALL(""); *value = attribute == 201 ? 40 : 20; return 0; }
int aclrtGetHardwareSyncAddr(void **address) { ON_DEVICE(""); *address = (void *)0xff75; return 0; }
int aclrtSynchronizeDevice(void) { ON_DEVICE(""); return 0; }
int aclrtCreateStream(void **stream) { ON_DEVICE(""); *stream = (void *)0x5700000001; return 0; }
int aclrtDestroyStream(void *stream) { ON_DEVICE("%zu", (size_t)stream); return stream ? 0 : INVALID_PARAM; }

int aclrtMalloc(void **address, size_t size, int policy) {
    ON_DEVICE("%zu", size);
    if (!size) return INVALID_PARAM;
    Allocation *a = allocations;
    while (a->start) a++;
    *a = (Allocation){*address = malloc(size), size};
    return 0;
}

int aclrtFree(void *address) {
    ON_DEVICE("");
    Allocation *a = holding(address, 1);
    if (!a || a->start != address || is_pending) return INVALID_PARAM;
    free(address);
    a->start = NULL;
    return 0;
}

int allocations_left(void) {
    int count = 0;
    for (int slot = 0; slot < SLOTS; slot++) count += allocations[slot].start != NULL;
    return count;
}

int aclrtMemcpy(void *to, size_t room, const void *from, size_t size, int kind) {
    ON_DEVICE("%d %zu", kind, size);
    if (size > room || !holding(kind == 1 ? to : from, size)) return INVALID_PARAM;
    memcpy(to, from, size);
    return 0;
}

int aclrtBinaryLoadFromData(const char *data, size_t size, const Options *given, void **handle) {
    ON_DEVICE("%d %x", device, given->options[0].value[0]);
    if (!size || given->count != 1 || given->options[0].type != 2) return INVALID_PARAM;
    *handle = (void *)data;
    return 0;
}

int aclrtBinaryGetFunction(void *binary, const char *name, void **function) {
    ON_DEVICE("%s", name);
    *function = (void *)(strcmp(name, "add_kernel") ? 0x7100000001 : 0x7100000002);
    return strstr(binary, name) ? 0 : INVALID_PARAM;
}

int aclrtBinaryUnLoad(void *binary) { ON_DEVICE("%d", device); return 0; }

int aclrtLaunchKernelWithHostArgs(void *function, uint32_t blocks, void *stream, void *config, unsigned char *args,
                                  size_t size, void *placeholders, size_t placeholder_count) {
    char hex[1024] = "";
    for (size_t i = 0; i < size; i++) sprintf(hex + 2 * i, "%02x", args[i]);
    struct { struct { int32_t id; uint8_t value[16]; } *items; size_t count; } *attributes = config;
    int is_batch = attributes && attributes->count == 1 && attributes->items->id == 1 && attributes->items->value[0] == 1;
    ON_DEVICE("%u %zu %s %s", blocks, (size_t)stream, hex, is_batch ? "batch" : "normal");
    if ((size_t)function >> 32 != 0x71 || !blocks || !args || !size) return INVALID_PARAM;
    is_pending = 1, pending_stream = stream, is_adding = function == (void *)0x7100000002;
    if (is_adding) memcpy(&add, args, sizeof add);
    return 0;
}

int aclrtSynchronizeStreamWithTimeout(void *stream, int32_t timeout) {
    int runs = is_pending && stream == pending_stream;
    is_pending -= runs;
    ON_DEVICE("%zu %d", (size_t)stream, timeout);
    for (size_t i = 0; runs && is_adding && i < (size_t)add.tiles * 8192; i++) add.z[i] = add.x[i] + add.y[i];
    return timeout == -1 || timeout > 0 ? 0 : INVALID_PARAM;
}
