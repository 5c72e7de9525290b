/* The routes that read sessions. */
#include "base/clock.h"
#include "rest/history.h"
#include "rest/rest.h"
#include "server/live.h"
#include "stored.h"

enum {
    PREVIEW = 60,
    REST_MS = 2000, /* a file that changed this lately may change again and keep its time */
};

/* Opens an object. */
static void emit_heading(struct buf *out, const struct server *s, jv entry, jv note) {
    const char *profile = json_str(note, "profile"), *name = json_str(entry, "name");
    profile = profile ? profile : json_str(s->setup.settings, "profile");
    emit_object(out, NULL);
    emit_str(out, "session_id", json_str(entry, "id"));
    emit_str(out, "profile_id", profile ? profile : "default");
    if (name && *name)
        emit_str(out, "name", name);
    else
        emit_raw(out, "name", span_of("null"));
    emit_bool(out, "pinned", json_true(note, "pinned"));
    emit_str(out, "created_at", json_str(entry, "time"));
    emit_str(out, "last_active", json_str(entry, "updated"));
}

static struct span last_characters(struct span text, size_t count) {
    size_t start = text.len;
    while (start > 0 && count > 0)
        count -= (text.ptr[--start] & 0xc0) != 0x80;
    return span_skip(text, start);
}

/* A session that cannot be read is still listed. */
static void emit_listed(struct buf *out, const struct server *s, struct link *stage, jv entry,
                        jv note) {
    auto_buf struct buf records = { 0 }, text = { 0 };
    auto_jv jv before = json_get(s->listed, json_str(entry, "id"));
    struct history_overview h = { json_int(before, "message_count", 0) };
    if (span_is(span_of(json_str(before, "last_active")), json_str(entry, "updated"))) {
        buf_puts(&text, json_str(before, "preview"));
    } else {
        stored_history(stage, json_str(entry, "id"), &records, &(struct error){ 0 });
        h = history_survey(buf_span(&records));
        transcript_words(&text, h.last);
    }
    emit_heading(out, s, entry, note);
    emit_int(out, "message_count", h.messages);
    emit_text(out, "preview", last_characters(buf_span(&text), PREVIEW));
    emit_object_end(out);
}

static int list(struct server *s, const struct http_call *c, struct buf *out, struct error *err) {
    (void)c;
    auto_link struct link *stage = stored_open(&s->setup, err);
    auto_jv jv entries = jv_invalid();
    if (!stage || stored_list(stage, false, NULL, &entries, err) < 0)
        return -1;
    auto_buf struct buf unpinned = { 0 };
    emit_array(out, NULL);
    for (size_t i = 0; i < json_length(entries); i++) {
        auto_jv jv entry = json_at(entries, i), note = jv_invalid();
        note_read(json_str(entry, "id"), &note, &(struct error){ 0 });
        emit_listed(json_true(note, "pinned") ? out : &unpinned, s, stage, entry, note);
    }
    if (unpinned.len)
        emit_raw(out, NULL, buf_span(&unpinned));
    emit_array_end(out);
    return 0;
}

/* The next list then reads only the sessions that have changed. */
static void remember_list(struct http_call *c, struct span answer, int64_t began) {
    struct server *s = http_context(c);
    jv_free(take_jv(&s->listed));
    for (struct raw_walk w = raw_walk(answer); raw_next(&w);) {
        auto_jv jv item = json_of_raw(w.value);
        if (strcmp(json_str(item, "last_active"), clock_stamp(began - REST_MS).text) < 0)
            json_set(&s->listed, json_str(item, "session_id"), jv_copy(item));
    }
    http_json(c, 200, answer);
}

static int show(struct server *s, const struct http_call *c, struct buf *out, struct error *err) {
    const char *id = http_param(c, "id");
    auto_jv jv entry = jv_invalid();
    auto_buf struct buf records = { 0 };
    auto_link struct link *stage = stored_open(&s->setup, err);
    if (!stage || stored_find(&s->setup, id, false, &entry, err) < 0 ||
        stored_history(stage, id, &records, err) < 0)
        return -1;
    auto_jv jv note = jv_invalid();
    if (note_read(id, &note, err) < 0)
        return -1;
    const struct live *l = live_find(s, id);
    bool known = l && l->state == LIVE_READY;
    int64_t window = known && l->turn.transcript.context_window
                         ? l->turn.transcript.context_window
                         : settings_count(s->setup.settings, "context_window");
    emit_heading(out, s, entry, note);
    emit_int(out, "context_token_count",
             known ? l->turn.transcript.context_tokens
                   : history_survey(buf_span(&records)).context_tokens);
    if (window)
        emit_int(out, "max_context_tokens", window);
    else
        emit_raw(out, "max_context_tokens", span_of("null"));
    history_emit(out, buf_span(&records), false);
    emit_object_end(out);
    return 0;
}

static int show_context(struct server *s, const struct http_call *c, struct buf *out,
                        struct error *err) {
    const char *id = http_param(c, "id");
    auto_buf struct buf records = { 0 };
    if (stored_context(&s->setup, id, &records, err) < 0)
        return -1;
    emit_object(out, NULL);
    emit_str(out, "session_id", id);
    history_emit(out, buf_span(&records), true);
    emit_object_end(out);
    return 0;
}

static int show_todos(struct server *s, const struct http_call *c, struct buf *out,
                      struct error *err) {
    const char *id = http_param(c, "id");
    auto_buf struct buf records = { 0 };
    if (stored_context(&s->setup, id, &records, err) < 0)
        return -1;
    emit_object(out, NULL);
    turn_emit_tasks(out, history_survey(buf_span(&records)).tasks);
    emit_object_end(out);
    return 0;
}

static const char *format_of(const struct http_call *c) {
    return http_query(c, "format") ? http_query(c, "format") : "html";
}

static int export(struct server *s, const struct http_call *c, struct buf *out, struct error *err) {
    return stored_export(&s->setup, http_param(c, "id"), format_of(c), out, err);
}

static void send_export(struct http_call *c, struct span answer, int64_t began) {
    (void)began;
    http_set_header(c, "Content-Disposition", "attachment");
    http_reply(c, 200, http_type(strcmp(format_of(c), "html") ? "a.txt" : "a.html"), answer);
}

void rest_export(struct http_call *c) {
    worker_start(c, (struct worker_kind){ export, send_export });
}

void rest_list(struct http_call *c) {
    worker_start(c, (struct worker_kind){ list, remember_list });
}

void rest_show(struct http_call *c) {
    worker_start(c, (struct worker_kind){ show });
}

void rest_context(struct http_call *c) {
    worker_start(c, (struct worker_kind){ show_context });
}

void rest_todos(struct http_call *c) {
    worker_start(c, (struct worker_kind){ show_todos });
}
