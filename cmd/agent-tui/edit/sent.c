#include "edit/sent.h"

#include "base/mem.h"
#include "io/file.h"
#include "io/paths.h"
#include "json/emit.h"

enum { VERSION = 1 };

/* A file that is missing or damaged is an empty history. */
static jv read_entries(const char *path) {
    auto_jv jv file = jv_invalid();
    json_file_read(path, VERSION, &file, &(struct error){ 0 });
    auto_jv jv entries = json_get(file, "entries");
    return json_is(entries, JV_KIND_ARRAY) ? take_jv(&entries) : jv_array();
}

jv sent_entries(struct sent *s) {
    auto_mem char *path = jv_is_valid(s->entries) ? NULL : paths_in(PLACE_STATE, "history.json");
    if (path)
        s->entries = read_entries(path);
    return s->entries;
}

static void push(jv *entries, struct span text) {
    int count = (int)json_length(*entries);
    if (count && span_equal(text, span_of(json_str_at(*entries, (size_t)count - 1))))
        return;
    if (count >= HISTORY_ENTRIES)
        *entries = jv_array_slice(*entries, count - HISTORY_ENTRIES + 1, count);
    json_push(entries, json_of_text(text));
}

static int save_entry(struct span text, struct error *err) {
    auto_mem char *folder = paths_in(PLACE_STATE, NULL);
    auto_mem char *path = paths_in(PLACE_STATE, "history.json");
    auto_fd int lock = file_lock_folder(folder, err);
    if (lock < 0)
        return -1;
    auto_jv jv entries = read_entries(path);
    push(&entries, text);
    auto_buf struct buf file = { 0 };
    emit_object(&file, NULL);
    emit_int(&file, "version", VERSION);
    emit_jv(&file, "entries", entries);
    emit_end(&file);
    return file_replace(path, buf_span(&file), 0600, err);
}

int sent_add(struct sent *s, struct span text, bool save, struct error *err) {
    sent_entries(s);
    push(&s->entries, text);
    s->back = 0;
    if (!save || text.len > HISTORY_LONGEST)
        return 0;
    return (s->unsaved = save_entry(text, err) < 0) ? -1 : 0;
}

void sent_step(struct sent *s, int step, struct editor *e) {
    size_t count = json_length(sent_entries(s)), back = s->back - (size_t)step;
    if (back > count)
        return;
    if (s->back == 0) {
        free(s->draft);
        s->draft = span_dup(buf_span(&e->text));
    }
    s->back = back;
    const char *text = back ? json_str_at(s->entries, count - back) : s->draft;
    editor_set(e, span_of(text ? text : ""));
}

bool sent_is_recalled(const struct sent *s, struct span text) {
    return s->back &&
           span_equal(text, span_of(json_str_at(s->entries, json_length(s->entries) - s->back)));
}

void sent_free(struct sent *s) {
    jv_free(s->entries);
    free(s->draft);
}
