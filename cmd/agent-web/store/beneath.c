#include "store/beneath.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "base/id.h"
#include "base/limits.h"
#include "base/mem.h"
#include "cli/cli.h"
#include "io/fd.h"
#include "os/files.h"

static int resolve(int folder, const char *path, int flags, bool follow, struct error *err) {
    auto_fd int fd = os_open_beneath(folder, path, flags | O_NONBLOCK | O_NOCTTY, follow);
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
    return resolve(folder, path, flags, false, err);
}

int beneath_follow(int folder, const char *path, struct error *err) {
    return resolve(folder, path, O_RDONLY, true, err);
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
                ((exchange && os_exchange(parent, draft, name) == 0) ||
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

#define STAMP "origin.json"

static bool is_stamped(int folder, const char *stamp) {
    auto_buf struct buf found = { 0 };
    struct error ignored;
    return beneath_read(folder, STAMP, &found, &ignored) == 0 && span_is(buf_span(&found), stamp);
}

static int is_untrusted(const struct dirent *e) {
    return strcmp(e->d_name, ".") != 0 && strcmp(e->d_name, "..") != 0 &&
           !(e->d_type == DT_DIR && !strcmp(e->d_name, "assets"));
}

static int set_aside(int folder, const char *path, struct error *err) {
    auto_mem struct dirent **entries = NULL;
    auto_mem char *aside = mem_format("foreign-%.8s", id_token().text);
    auto_mem char *held = os_path_of(folder);
    int count = scandir(held, &entries, is_untrusted, NULL);
    bool moved = count == 0 || (count > 0 && mkdirat(folder, aside, 0700) == 0);
    for (int i = 0; i < count; i++) {
        auto_mem char *to = mem_format("%s/%s", aside, entries[i]->d_name);
        moved = moved && renameat(folder, entries[i]->d_name, folder, to) == 0;
        free(entries[i]);
    }
    if (!moved)
        return fail(err, ERR_IO, "cannot set aside the files that were made elsewhere: %m");
    if (count > 0)
        cli_say("'%s' was made elsewhere, so its files have been moved to %s/ in it", path, aside);
    return 0;
}

int origin_check(int folder, const char *path, bool claim, struct error *err) {
    auto_mem char *identity = os_identity(folder);
    if (!identity)
        return fail(err, ERR_IO, "%m");
    auto_mem char *stamp = mem_format("{\"version\":1,\"folder\":\"%s\"}\n", identity);
    if (is_stamped(folder, stamp))
        return 0;
    if (!claim)
        return fail(err, ERR_NOT_FOUND, "it was made elsewhere");
    auto_fd int lock = beneath_open(folder, ".", O_RDONLY | O_DIRECTORY, err);
    if (lock < 0 || flock(lock, LOCK_EX) < 0)
        return fail(err, ERR_IO, "cannot lock it: %m");
    if (is_stamped(folder, stamp))
        return 0;
    return set_aside(folder, path, err) < 0 ? -1
                                            : beneath_replace(folder, STAMP, span_of(stamp), err);
}
