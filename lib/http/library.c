#include "http/library.h"

#include <dlfcn.h>

#include "base/mem.h"

#define ROW(name) { "lws_" #name, (void **)&lws.name },

struct library lws;

int library_load(struct error *err) {
    static const struct {
        const char *name;
        void **function;
    } rows[] = { LIBRARY_FUNCTIONS(ROW) };
    void *library = dlopen(WEBSOCKETS_SONAME, RTLD_LAZY);
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        if (!library || !(*rows[i].function = dlsym(library, rows[i].name)))
            return fail(err, ERR_IO, "%s; install libwebsockets", dlerror());
    return 0;
}
