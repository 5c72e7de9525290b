#include "output/spill.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <time.h>

#include "base/limits.h"
#include "base/mem.h"
#include "io/fd.h"

enum { KEPT_SECONDS = 24 * 60 * 60 };

static void remove_old(const char *folder) {
    DIR *dir = opendir(folder);
    if (!dir)
        return;
    struct stat st;
    for (const struct dirent *entry; (entry = readdir(dir));)
        if (fstatat(dirfd(dir), entry->d_name, &st, AT_SYMLINK_NOFOLLOW) == 0 &&
            st.st_mtime < time(NULL) - KEPT_SECONDS)
            unlinkat(dirfd(dir), entry->d_name, 0);
    closedir(dir);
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
    auto_mem char *path = mem_format("%s/XXXXXX", folder);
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
}

void spill_free(struct spill *s) {
    drop_fd(&s->fd);
    free(s->path);
}
