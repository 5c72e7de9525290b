#include "store/beneath.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "base/id.h"
#include "base/limits.h"
#include "base/mem.h"
#include "io/fd.h"

static int resolve(int folder, const char *path, int flags, unsigned rules, struct error *err) {
    struct open_how how = { (unsigned)(flags | O_CLOEXEC | O_NONBLOCK | O_NOCTTY),
                            flags & O_CREAT ? 0600 : 0, RESOLVE_BENEATH | rules };
    auto_fd int fd = (int)syscall(SYS_openat2, folder, path, &how, sizeof how);
    if (fd < 0 && (errno == EXDEV || errno == ELOOP))
        return fail(err, ERR_POLICY, "'%s' is a link, or leads out of its folder", path);
    if (fd < 0)
        return fail(err, errno == ENOENT || errno == ENOTDIR ? ERR_NOT_FOUND : ERR_IO,
                    "cannot open '%s': %m", path);
    struct stat st;
    if (!(flags & O_DIRECTORY) && (fstat(fd, &st) < 0 || !S_ISREG(st.st_mode)))
        return fail(err, ERR_NOT_FOUND, "'%s' is not a file", path);
    return take_fd(&fd);
}

int beneath_open(int folder, const char *path, int flags, struct error *err) {
    return resolve(folder, path, flags, RESOLVE_NO_SYMLINKS, err);
}

int beneath_follow(int folder, const char *path, struct error *err) {
    return resolve(folder, path, O_RDONLY, RESOLVE_NO_MAGICLINKS, err);
}

bool beneath_exists(int folder, const char *path) {
    return faccessat(folder, path, F_OK, 0) == 0;
}

int beneath_read(int folder, const char *path, struct buf *out, struct error *err) {
    auto_fd int fd = beneath_open(folder, path, O_RDONLY, err);
    return fd < 0 ? -1 : fd_read_all(fd, LIMIT_EDITED_FILE, out, err);
}

/* Leaves only the last name in *path. */
static int open_parent(int folder, const char **path, struct error *err) {
    const char *slash = strrchr(*path, '/');
    auto_mem char *parent = span_dup(slash ? span_between(*path, slash) : span_of("."));
    *path = slash ? slash + 1 : *path;
    return beneath_open(folder, parent, O_RDONLY | O_DIRECTORY, err);
}

static int put(int folder, const char *path, struct span bytes, bool exchange, struct error *err) {
    const char *name = path;
    auto_fd int parent = open_parent(folder, &name, err);
    if (parent < 0)
        return -1;
    auto_mem char *draft = mem_format(".draft-%s", id_token().text);
    auto_fd int fd = openat(parent, draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    bool done = fd >= 0 && fd_write(fd, bytes, err) == 0 && close(take_fd(&fd)) == 0 &&
                ((exchange && renameat2(parent, draft, parent, name, RENAME_EXCHANGE) == 0) ||
                 renameat(parent, draft, parent, name) == 0);
    int result = done ? 0 : fail(err, ERR_IO, "cannot write '%s': %m", path);
    unlinkat(parent, draft, 0);
    return result;
}

int beneath_replace(int folder, const char *path, struct span bytes, struct error *err) {
    return put(folder, path, bytes, false, err);
}

int beneath_swap(int folder, const char *path, struct span bytes, struct error *err) {
    return put(folder, path, bytes, true, err);
}

int beneath_make_folder(int folder, const char *path, struct error *err) {
    const char *name = path;
    auto_fd int parent = open_parent(folder, &name, err);
    if (parent < 0)
        return -1;
    if (mkdirat(parent, name, 0700) < 0 && errno != EEXIST)
        return fail(err, ERR_IO, "cannot make the folder '%s': %m", path);
    return 0;
}

int beneath_lock(int folder, const char *path, struct error *err) {
    auto_fd int fd = beneath_open(folder, path, O_RDONLY | O_CREAT, err);
    if (fd >= 0 && flock(fd, LOCK_EX) < 0)
        return fail(err, ERR_IO, "cannot lock '%s': %m", path);
    return take_fd(&fd);
}
