#include "base/mem.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static void *checked(void *pointer) {
    if (!pointer) {
        dprintf(STDERR_FILENO, "%s: out of memory\n", program_invocation_short_name);
        _exit(1);
    }
    return pointer;
}

void *mem_new(size_t size) {
    return checked(calloc(1, size ? size : 1));
}

void *mem_resize(void *old, size_t count, size_t size) {
    return checked(reallocarray(old, count ? count : 1, size));
}

char *mem_strdup(const char *text) {
    return checked(strdup(text));
}

char *mem_format(const char *format, ...) {
    char *text = NULL;
    va_list args;
    va_start(args, format);
    int length = vasprintf(&text, format, args);
    va_end(args);
    return checked(length < 0 ? NULL : text);
}

void *mem_grow(void *items, size_t count, size_t size) {
    if ((count & (count - 1)) == 0) /* the capacity is the next power of two */
        items = mem_resize(items, count * 2, size);
    memset((char *)items + count * size, 0, size);
    return items;
}
