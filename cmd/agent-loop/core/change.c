#include "core/change.h"

#include "base/mem.h"
#include "text/patch.h"

static void note_path(struct change_size *c, struct span file) {
    auto_mem char *path = raw_dup(raw_get(file, "path"));
    if (path)
        json_set(&c->paths, path, jv_true());
}

void change_note_edit(struct change_size *c, struct span details) {
    auto_buf struct buf diff = { 0 };
    raw_text(&diff, raw_get(details, "diff"));
    for (struct raw_walk w = raw_walk(raw_get(details, "seen")); diff.len && raw_next(&w);)
        note_path(c, w.value);
    for (struct patch_reader r = { buf_span(&diff) }; patch_next(&r);) {
        c->run_added += r.line.kind == PATCH_ADDED;
        c->run_removed += r.line.kind == PATCH_REMOVED;
    }
}

void change_note_run(struct change_size *c, struct span files) {
    if (files.ptr)
        c->run_added = c->run_removed = 0;
    for (struct raw_walk w = raw_walk(files); raw_next(&w);) {
        if (!raw_is(raw_get(w.value, "area"), "source"))
            continue;
        note_path(c, w.value);
        c->added += raw_int(raw_get(w.value, "added"), 0);
        c->removed += raw_int(raw_get(w.value, "removed"), 0);
    }
}

void change_emit(struct buf *out, const struct change_size *c) {
    if (!json_length(c->paths))
        return;
    emit_object(out, "change");
    emit_int(out, "files", (int64_t)json_length(c->paths));
    emit_int(out, "added", c->added + c->run_added);
    emit_int(out, "removed", c->removed + c->run_removed);
    emit_object_end(out);
}

void change_clear(struct change_size *c) {
    jv_free(c->paths);
    *c = (struct change_size){ 0 };
}
