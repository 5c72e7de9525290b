#include "files/place.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <utf8proc.h>

#include "base/lazy.h"
#include "base/mem.h"
#include "files/match.h"
#include "io/fd.h"
#include "io/paths.h"

static bool exists(const char *path) {
    struct stat st;
    return lstat(path, &st) == 0 || errno != ENOENT;
}

static void fold_name(const char *name, struct buf *out) {
    auto_mem char *composed =
        (char *)LAZY(UTF8PROC_SONAME, utf8proc_NFC)((const utf8proc_uint8_t *)name);
    buf_resize(out, 0);
    match_fold(span_of(composed ? composed : name), MATCH_LOOSE, out);
}

/* The one entry of folder that is equivalent to name, or NULL. */
static char *equivalent(const char *folder, const char *name) {
    DIR *dir = opendir(folder);
    if (!dir)
        return NULL;
    auto_buf struct buf wanted = { 0 }, seen = { 0 };
    auto_mem char *found = NULL;
    int count = 0;
    fold_name(name, &wanted);
    for (const struct dirent *entry; (entry = readdir(dir));) {
        fold_name(entry->d_name, &seen);
        if (span_equal(buf_span(&seen), buf_span(&wanted)) && count++ == 0)
            found = mem_strdup(entry->d_name);
    }
    closedir(dir);
    return count == 1 ? take_mem(&found) : NULL;
}

static char *respell(const char *path) {
    auto_mem char *sofar = mem_strdup("/");
    for (struct span rest = span_of(path + 1), part; span_split(&rest, '/', &part);) {
        auto_mem char *name = span_dup(part);
        char *next = mem_format("%s%s%s", sofar, sofar[1] ? "/" : "", name);
        if (!exists(next)) {
            auto_mem char *other = equivalent(sofar, name);
            free(next);
            if (!other)
                return NULL;
            next = mem_format("%s%s%s", sofar, sofar[1] ? "/" : "", other);
        }
        free(sofar);
        sofar = next;
    }
    return take_mem(&sofar);
}

char *place_find(struct call *call, const char *typed) {
    auto_mem char *path = paths_resolve(call->setup->workspace, typed);
    char *other = exists(path) ? NULL : respell(path);
    if (!other)
        return take_mem(&path);
    tool_remark(call, "the name on disk is '%s'", place_shown(call->setup->workspace, other));
    return other;
}

int place_open(const char *path, struct error *err) {
    auto_fd int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
    struct stat st;
    if (fd < 0 || fstat(fd, &st) < 0)
        return fail(err, errno == ENOENT ? ERR_NOT_FOUND : ERR_IO, "cannot read '%s': %m", path);
    if (S_ISDIR(st.st_mode))
        return fail(err, ERR_INPUT, "'%s' is a directory; list it with ls", path);
    if (!S_ISREG(st.st_mode))
        return fail(err, ERR_INPUT, "'%s' is not a regular file", path);
    return take_fd(&fd);
}

int place_read(const char *path, size_t limit, struct buf *out, struct error *err) {
    auto_fd int fd = place_open(path, err);
    if (fd < 0)
        return -1;
    return fd_read_all(fd, limit, out, err) < 0 ? fail_context(err, "cannot read '%s'", path) : 0;
}

const char *place_shown(const char *workspace, const char *path) {
    if (!paths_within(path, workspace) || strcmp(workspace, "/") == 0)
        return path;
    const char *rest = path + strlen(workspace);
    rest += strspn(rest, "/");
    while (strncmp(rest, "./", 2) == 0)
        rest += 1 + strspn(rest + 1, "/");
    return *rest ? rest : ".";
}
