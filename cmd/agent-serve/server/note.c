#include "server/note.h"

#include "base/limits.h"
#include "base/mem.h"
#include "io/file.h"
#include "io/paths.h"
#include "json/emit.h"

enum { NOTE_VERSION = 1 };

static char *path_of(const char *id) {
    auto_mem char *name = mem_format("serve/sessions/%s.json", id);
    return paths_in(PLACE_STATE, name);
}

jv note_read(const char *id) {
    auto_mem char *path = path_of(id);
    auto_buf struct buf text = { 0 };
    auto_jv jv note = jv_invalid();
    struct error ignored;
    if (file_read(path, LIMIT_TEXT_FILE, &text, &ignored) < 0 ||
        json_parse(buf_span(&text), &note, &ignored) < 0 || !json_is(note, JV_KIND_OBJECT))
        return jv_object();
    return take_jv(&note);
}

int note_set(const char *id, const char *key, jv value, struct error *err) {
    auto_mem char *path = path_of(id);
    auto_jv jv note = note_read(id);
    auto_buf struct buf text = { 0 };
    json_set(&note, "version", jv_number(NOTE_VERSION));
    json_set(&note, key, value);
    emit_jv(&text, NULL, note);
    buf_putc(&text, '\n');
    return file_replace(path, buf_span(&text), 0600, err);
}

void note_remove(const char *id) {
    auto_mem char *path = path_of(id);
    unlink(path);
}
