#include "store/view.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "base/mem.h"
#include "store/catalog.h"

int head_read(struct head *h, struct span text, struct error *err) {
    static const char *const keys[] = { "version", "cwd", "time", "parent_id", "name", NULL };
    char **const members[] = { NULL, &h->cwd, &h->time, &h->parent_id, &h->name };
    auto_buf struct buf scratch = { 0 };
    struct span line, values[COUNT_OF(members)];
    struct record r;
    int found = 0;
    while (found == 0 && span_split(&text, '\n', &line))
        found = record_parse(line, &scratch, &r, &(struct error){ 0 });
    if (found <= 0 || !record_is(r, "session"))
        return 0;
    raw_pick(r.json, keys, values);
    for (size_t i = 1; i < COUNT_OF(members); i++) {
        free(*members[i]);
        *members[i] = raw_dup(values[i]);
    }
    int64_t version = raw_int(values[0], SESSION_VERSION);
    if (version > SESSION_VERSION)
        return fail(err, ERR_INPUT,
                    "its format is version %lld, and this program reads up to version %d; "
                    "upgrade to the release that wrote it",
                    (long long)version, SESSION_VERSION);
    return 1;
}

void head_emit(struct buf *out, const struct head *h, const struct state *s) {
    emit_record(out, "session");
    emit_int(out, "version", SESSION_VERSION);
    emit_str(out, "id", h->id.text);
    emit_str(out, "cwd", h->cwd);
    emit_str(out, "time", h->time);
    emit_str(out, "parent_id", h->parent_id);
    if (s->of[RECORD_NAME].len)
        emit_raw(out, "name", buf_span(&s->of[RECORD_NAME]));
    else
        emit_str(out, "name", h->name);
}

void head_free(struct head *h) {
    free(h->cwd);
    free(h->time);
    free(h->parent_id);
    free(h->name);
    *h = (struct head){ 0 };
}

int view_map(struct view *v, int fd, const char *label, struct error *err) {
    v->label = mem_strdup(label);
    struct stat st;
    if (fstat(fd, &st) < 0 || !S_ISREG(st.st_mode))
        return fail(err, ERR_IO, "'%s' is not a regular file", label);
    void *mapped = st.st_size ? mmap(NULL, (size_t)st.st_size, PROT_READ, MAP_SHARED, fd, 0) : "";
    if (mapped == MAP_FAILED)
        return fail(err, ERR_IO, "cannot read '%s': %m", label);
    v->text = (struct span){ mapped, (size_t)st.st_size };
    int found = head_read(&v->head, v->text, err);
    if (found < 0)
        return fail_context(err, "%s", label);
    v->has_head = found;
    return 0;
}

int view_open(struct view *v, const char *path, struct error *err) {
    auto_fd int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return fail(err, ERR_IO, "cannot open '%s': %m", path);
    v->head.id = catalog_id(path);
    return view_map(v, fd, path, err);
}

void view_report(const struct view *v, struct buf *notices) {
    if (v->text.len == 0)
        record_notice(notices, "warning", "%s is empty, so the session has no history", v->label);
    else if (!v->has_head && !v->damage.skipped)
        record_notice(notices, "warning", "%s has lost its first line; the rest was loaded",
                      v->label);
    damage_report(notices, v->damage, v->text, v->label);
}

void view_free(struct view *v) {
    if (v->text.len)
        munmap((void *)v->text.ptr, v->text.len);
    free(v->label);
    head_free(&v->head);
    *v = (struct view){ 0 };
}
