#include "io/listing.h"

#include <string.h>

#include "base/mem.h"

bool listing_open(struct listing *l, int folder, const char *path, int flags) {
    l->fd = openat(folder, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC | flags);
    if (!(l->stream = l->fd < 0 ? NULL : fdopendir(l->fd)))
        drop_fd(&l->fd);
    return l->stream != NULL;
}

const struct dirent *listing_next(struct listing *l) {
    for (const struct dirent *entry; l->stream && (entry = readdir(l->stream));)
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            return entry;
    return NULL;
}

void listing_close(struct listing *l) {
    if (l->stream)
        closedir(l->stream);
    *l = (struct listing){ .fd = -1 };
}
