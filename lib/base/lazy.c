#include "base/lazy.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <unistd.h>

void *lazy_find(const char *soname, const char *function) {
    void *library = dlopen(soname, RTLD_LAZY), *found = library ? dlsym(library, function) : NULL;
    if (found)
        return found;
    dprintf(STDERR_FILENO, "%s: %s\n", program_invocation_short_name, dlerror());
    _exit(127);
}
