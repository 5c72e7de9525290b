#include "output/spill.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <time.h>

#include "base/clock.h"
#include "base/limits.h"
#include "base/mem.h"
#include "io/fd.h"
#include "io/file.h"

enum { KEPT_SECONDS = 24 * 60 * 60 };
#define KEPT_BYTES (16 * LIMIT_SPILL)

/* A file's name starts with its time, so the newest come last. */
static void remove_old(const char *path) {
    auto_folder struct folder folder = { 0 };
    folder_read(path, false, &folder, &(struct error){ 0 });
    size_t total = 0;
    for (size_t i = folder.count; i-- > 0;) {
        auto_mem char *file = mem_format("%s/%s", path, folder.entries[i].name);
        struct stat st;
        if (lstat(file, &st) < 0)
            continue;
        total += (size_t)st.st_size;
        if (total > KEPT_BYTES || st.st_mtime < time(NULL) - KEPT_SECONDS)
            unlink(file);
    }
}

static void create(struct spill *s) {
    const char *temporary = getenv("TMPDIR");
    auto_mem char *folder = mem_format(
        "%s/agent-output-%u", temporary && *temporary == '/' ? temporary : "/tmp", getuid());
    struct stat st;
    mkdir(folder, 0700);
    /* Another user may have taken the name first. */
    if (lstat(folder, &st) < 0 || !S_ISDIR(st.st_mode) || st.st_uid != getuid() || st.st_mode & 077)
        return;
    remove_old(folder);
    auto_mem char *path = mem_format("%s/%llx-XXXXXX", folder, (long long)clock_wall_ms());
    if ((s->fd = mkostemp(path, O_CLOEXEC)) >= 0)
        s->path = take_mem(&path);
}

void spill_add(struct spill *s, struct span bytes) {
    if (s->stopped)
        return;
    if (!s->path)
        create(s);
    struct span kept = span_head(bytes, LIMIT_SPILL - s->size);
    bool written = s->path && fd_write(s->fd, kept, &(struct error){ 0 }) == 0;
    s->size += written ? kept.len : 0;
    s->stopped = !written || kept.len < bytes.len;
    if (!written && s->path && s->size == 0) { /* on a full disk, say */
        unlink(s->path);
        free(take_mem(&s->path));
    }
}

void spill_free(struct spill *s) {
    drop_fd(&s->fd);
    free(s->path);
}
