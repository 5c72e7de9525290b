/* mem.h: allocation that cannot fail, and variables that their scope releases. */
#pragma once

#include <stdlib.h>
#include <unistd.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* These stop the process when memory runs out. The caller owns the results. */
__attribute__((returns_nonnull)) void *mem_new(size_t size); /* zeroed */
__attribute__((returns_nonnull)) void *mem_resize(void *old, size_t count, size_t size);
__attribute__((returns_nonnull)) char *mem_strdup(const char *text);
__attribute__((returns_nonnull, format(printf, 1, 2))) char *mem_format(const char *format, ...);

/* Takes items, an array of count elements that only this function has ever sized, and returns it
 * with one more, zeroed. Growth is geometric:  v = mem_grow(v, n, sizeof *v); v[n++] = item; */
__attribute__((returns_nonnull)) void *mem_grow(void *items, size_t count, size_t size);

static inline void drop_mem(void *pointer) {
    free(*(void **)pointer);
}

static inline void *take_mem(void *pointer) {
    void *moved = *(void **)pointer;
    *(void **)pointer = NULL;
    return moved;
}

static inline void drop_fd(int *fd) {
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}

static inline int take_fd(int *fd) {
    int moved = *fd;
    *fd = -1;
    return moved;
}

#define auto_mem __attribute__((cleanup(drop_mem), unused))
#define auto_fd __attribute__((cleanup(drop_fd), unused))
