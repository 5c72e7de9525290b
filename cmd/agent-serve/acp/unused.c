#include "acp/unused.h"

#include <sys/stat.h>

#include "base/clock.h"
#include "base/mem.h"
#include "io/file.h"
#include "io/paths.h"

#define FOLDER "unused-sessions"

enum { KEPT_S = 31 * 24 * 3600 };

static char *path_of(const char *id) {
    auto_mem char *name = mem_format(FOLDER "/%s", id);
    return paths_in(PLACE_STATE, name);
}

void unused_add(const char *id) {
    auto_mem char *path = path_of(id), *folder = paths_in(PLACE_STATE, FOLDER);
    struct error ignored;
    struct folder all = { 0 };
    file_replace(path, span_of(""), 0600, &ignored);
    folder_read(folder, false, &all, &ignored);
    for (size_t i = 0; i < all.count; i++) {
        auto_mem char *other = path_of(all.entries[i].name);
        struct stat st;
        if (stat(other, &st) == 0 && st.st_mtime < clock_wall_ms() / 1000 - KEPT_S)
            unlink(other);
    }
    folder_free(&all);
}

bool unused_has(const char *id) {
    auto_mem char *path = path_of(id);
    return access(path, F_OK) == 0;
}

void unused_remove(const char *id) {
    auto_mem char *path = path_of(id);
    unlink(path);
}
