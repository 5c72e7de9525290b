#include "checkpoints/export.h"

#include <errno.h>
#include <fcntl.h>

#include "base/mem.h"
#include "checkpoints/report.h"
#include "io/fd.h"
#include "text/diff.h"
#include "json/emit.h"

static const char *const areas[] = { [AREA_SOURCE] = "source",
                                     [AREA_IGNORED] = "ignored",
                                     [AREA_GIT] = "git",
                                     [AREA_GRANTED] = "outside" };

static bool read_text(const struct step *s, const struct step_change *c, enum side side,
                      struct buf *out) {
    return c->side[side].size <= REPORT_FILE_MOST && step_read(s, c, side, out) &&
           !memchr(buf_str(out), '\0', out->len);
}

static void emit_lines(struct buf *out, const struct step *s, const struct step_change *c) {
    auto_buf struct buf old = { 0 }, now = { 0 }, unused = { 0 };
    if (c->gap || !read_text(s, c, BEFORE, &old) || !read_text(s, c, AFTER, &now))
        return;
    struct diff_count count = diff_unified("", buf_span(&old), buf_span(&now), 1, &unused);
    emit_int(out, "added", (int64_t)count.added);
    emit_int(out, "removed", (int64_t)count.removed);
}

void export_files(struct buf *out, const struct step *s) {
    struct span group = { 0 };
    emit_array(out, "files");
    for (const struct step_change *c = s->changes; c < s->changes + s->count; c++) {
        uint32_t before = c->side[BEFORE].mode, after = c->side[AFTER].mode;
        struct span path = { c->path, c->group ? c->group : strlen(c->path) };
        bool is_folder = (!before || S_ISDIR(before)) && (!after || S_ISDIR(after));
        if (c->group ? span_equal(path, group) : is_folder && c->area != AREA_GRANTED)
            continue;
        group = path;
        auto_mem char *whole = span_dup(path);
        bool is_part = path.len < strlen(c->path);
        emit_object(out, NULL);
        emit_str(out, "path", step_shown(s, whole));
        emit_str(out, "change",
                 is_part || !before == !after ? "changed"
                 : after                      ? "added"
                                              : "deleted");
        emit_str(out, "area", areas[c->area]);
        if (c->area == AREA_SOURCE)
            emit_lines(out, s, c);
        emit_object_end(out);
    }
    emit_array_end(out);
}

static int put(int folder, const char *name, uint32_t mode, const struct buf *bytes,
               struct error *err) {
    if (S_ISDIR(mode))
        return mkdirat(folder, name, 0777) == 0 || errno == EEXIST ? 0 : fail(err, ERR_IO, "%m");
    if (S_ISLNK(mode))
        return symlinkat(buf_str(bytes), folder, name) == 0 ? 0 : fail(err, ERR_IO, "%m");
    auto_fd int fd = openat(folder, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode & 0777);
    return fd < 0 ? fail(err, ERR_IO, "%m") : fd_write(fd, buf_span(bytes), err);
}

/* The folder in the copy that holds c's path, as trail_parent() gives it, and its name there. */
static int locate(struct trail *t, const struct step *s, const struct step_change *c,
                  const char *copy, char **path, const char **name) {
    if (c->area != AREA_SOURCE && c->area != AREA_IGNORED)
        return -1;
    *path = mem_format("%s/%s", copy, step_shown(s, c->path));
    return trail_parent(t, *path, name);
}

int export_before(const struct step *s, const char *copy, struct buf *lost, struct error *err) {
    auto_trail struct trail t = { 0 };
    for (size_t i = s->count; i-- > 0;) {
        const struct step_change *c = &s->changes[i];
        auto_mem char *path = NULL;
        const char *name = NULL;
        int folder = c->gap || c->same_contents ? -1 : locate(&t, s, c, copy, &path, &name);
        if (folder >= 0 && !S_ISDIR(c->side[BEFORE].mode) && unlinkat(folder, name, 0) < 0)
            unlinkat(folder, name, AT_REMOVEDIR);
        else if (folder >= 0)
            unlinkat(folder, name, 0); /* a file where a folder was */
    }
    trail_free(&t);
    for (const struct step_change *c = s->changes; c < s->changes + s->count; c++) {
        uint32_t mode = c->side[BEFORE].mode;
        auto_mem char *path = NULL;
        auto_buf struct buf bytes = { 0 };
        const char *name = NULL;
        int folder = locate(&t, s, c, copy, &path, &name);
        if (!path || (!mode && !c->gap))
            continue;
        bool only_mode = c->same_contents && !c->gap;
        bool found = only_mode ? S_ISLNK(mode) ||
                                     fchmodat(folder, name, mode & 0777, AT_SYMLINK_NOFOLLOW) == 0
                               : !c->gap && folder >= 0 && step_read(s, c, BEFORE, &bytes);
        if (!found && c->area == AREA_SOURCE)
            buf_printf(lost, "%s\n", step_shown(s, c->path));
        if (found && !only_mode && put(folder, name, mode, &bytes, err) < 0)
            return fail_context(err, "cannot write '%s'", path);
    }
    return 0;
}
