#include "confine/listing.h"

#include <string.h>

#include "base/mem.h"

bool listing_open(struct listing *l, int folder, const char *path, int flags) {
    l->at = l->len = 0;
    return (l->fd = openat(folder, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC | flags)) >= 0;
}

const struct dirent64 *listing_next(struct listing *l) {
    for (;;) {
        if (l->at == l->len) {
            ssize_t got = l->fd < 0 ? 0 : getdents64(l->fd, l->bytes, sizeof l->bytes);
            if (got <= 0)
                return NULL;
            l->at = 0;
            l->len = (size_t)got;
        }
        const struct dirent64 *entry = (const struct dirent64 *)(l->bytes + l->at);
        l->at += entry->d_reclen;
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            return entry;
    }
}

void listing_close(struct listing *l) {
    drop_fd(&l->fd);
}
