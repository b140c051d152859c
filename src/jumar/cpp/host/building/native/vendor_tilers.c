// CANN's tilers open libruntime.so to ask a card for its name. The linker sends that here, and the simulator answers.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

const char* aclrtGetSocName(void);
void* __real_dlopen(const char* name, int flags);

int32_t rtGetSocVersion(char* name, uint32_t room)
{
    snprintf(name, room, "%s", aclrtGetSocName());
    return 0;
}

void* __wrap_dlopen(const char* name, int flags)
{
    static const char anchor;
    Dl_info own;
    if (!name || strcmp(name, "libruntime.so")) return __real_dlopen(name, flags);
    dladdr(&anchor, &own);
    void* library = __real_dlopen(own.dli_fname, flags | RTLD_NOLOAD);
    return library ? library : __real_dlopen(NULL, flags);
}
