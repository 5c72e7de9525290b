#include "files/place.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <utf8proc.h>

#include "base/mem.h"
#include "files/match.h"
#include "io/fd.h"
#include "io/paths.h"

static bool exists(const char *path) {
    struct stat st;
    return lstat(path, &st) == 0 || errno != ENOENT;
}

#define NARROW_SPACE "\u202f" /* macOS puts it in the names of screenshots */

static void fold_name(const char *name, bool to_write, struct buf *out) {
    auto_mem char *composed = (char *)utf8proc_NFC((const utf8proc_uint8_t *)name);
    struct span rest = span_of(composed ? composed : name);
    buf_resize(out, 0);
    if (!to_write) {
        match_fold(rest, MATCH_LOOSE, out);
        return;
    }
    while (rest.len) {
        bool narrow = span_starts(rest, NARROW_SPACE);
        buf_add(out, narrow ? span_of(" ") : span_head(rest, 1));
        rest = span_skip(rest, narrow ? strlen(NARROW_SPACE) : 1);
    }
}

/* Most names cannot, and creating one of those need not read its folder. */
static bool may_have_twin(struct span name) {
    for (size_t i = 0; i < name.len; i++)
        if (name.ptr[i] == ' ' || (unsigned char)name.ptr[i] >= 0x80)
            return true;
    return false;
}

/* The one entry of folder that is equivalent to name, or NULL. */
static char *equivalent(const char *folder, const char *name, bool to_write) {
    DIR *dir = to_write && !may_have_twin(span_of(name)) ? NULL : opendir(folder);
    if (!dir)
        return NULL;
    auto_buf struct buf wanted = { 0 }, seen = { 0 };
    auto_mem char *found = NULL;
    int count = 0;
    fold_name(name, to_write, &wanted);
    for (const struct dirent *entry; (entry = readdir(dir));) {
        fold_name(entry->d_name, to_write, &seen);
        if (span_equal(buf_span(&seen), buf_span(&wanted)) && count++ == 0)
            found = mem_strdup(entry->d_name);
    }
    closedir(dir);
    return count == 1 ? take_mem(&found) : NULL;
}

/* NULL if a part is missing, unless it is to be written: then it stays as it was typed. */
static char *respell(const char *path, bool to_write) {
    auto_buf struct buf sofar = { 0 };
    for (struct span rest = span_of(path + 1), part; span_split(&rest, '/', &part);) {
        buf_putc(&sofar, '/');
        auto_mem char *folder = mem_strdup(buf_str(&sofar)), *name = span_dup(part);
        auto_mem char *exact = mem_format("%s%s", folder, name);
        bool missing = !exists(exact);
        auto_mem char *other = missing ? equivalent(folder, name, to_write) : NULL;
        if (missing && !other && !to_write)
            return NULL;
        buf_puts(&sofar, other ? other : name);
    }
    if (span_ends(span_of(path), "/") && !span_ends(buf_span(&sofar), "/"))
        buf_putc(&sofar, '/');
    return buf_take(&sofar);
}

/* The longest end of path that names something in the starting folder, or NULL. Lent from path. */
static const char *existing_end(const char *cwd, const char *path) {
    for (const char *end = path; (end = strchr(end, '/')) && *(end += strspn(end, "/"));) {
        auto_mem char *here = mem_format("%s/%s", cwd, end);
        if (!span_starts(span_of(end), "..") && access(here, F_OK) == 0)
            return end;
    }
    return NULL;
}

static char *find(struct call *call, const char *typed, bool to_write) {
    auto_mem char *path = paths_resolve(call->setup->cwd, typed);
    bool settled = (to_write && !may_have_twin(span_of(typed))) || exists(path);
    auto_mem char *other = settled ? NULL : respell(path, to_write);
    const char *end = settled || other ? NULL : existing_end(call->setup->cwd, typed);
    if (end) /* Another folder's file of that name may be meant, so this is only a hint. */
        tool_remark(call, "did you mean '%s'?", end);
    if (!other || strcmp(other, path) == 0)
        return take_mem(&path);
    tool_remark(call, "the name on disk is '%s'", place_shown(call->setup->cwd, other));
    return take_mem(&other);
}

char *place_find(struct call *call, const char *typed) {
    return find(call, typed, false);
}

char *place_to_write(struct call *call, const char *typed) {
    return find(call, typed, true);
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
