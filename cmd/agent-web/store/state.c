#include "store/state.h"

#include <fcntl.h>
#include <string.h>
#include <time.h>

#include "base/mem.h"
#include "io/fd.h"
#include "store/beneath.h"
#include "text/text.h"
#include "json/emit.h"

enum { STATE_VERSION = 1 };

void state_set(jv *state, const char *key, const char *text) {
    json_set(state, key, text ? jv_string(text) : jv_null());
}

void state_advance(jv *state, const char *key) {
    json_set(state, key, jv_number(json_number(*state, key, 0) + 1));
}

void state_show(jv *state, const char *panel) {
    state_set(state, "active_panel", panel);
    state_advance(state, "panel_revision");
}

jv state_item(struct span label, struct span value) {
    jv item = jv_object();
    json_set(&item, "label", json_of_text(label));
    json_set(&item, "value", json_of_text(value));
    return item;
}

void state_reset_heading(const struct store *s, jv *state) {
    jv context = jv_array();
    json_push(&context, state_item(span_of("Project"), span_of(basename(s->project))));
    json_push(&context, state_item(span_of("This page"), span_of("Shows, and takes your answers")));
    json_push(&context,
              state_item(span_of("The terminal"), span_of("Keeps control and permissions")));
    state_set(state, "title", "agent-web");
    json_set(state, "context", context);
}

jv state_initial(const struct store *s) {
    jv state = jv_object();
    json_set(&state, "schema_version", jv_number(STATE_VERSION));
    state_set(&state, "session_id", s->session);
    state_reset_heading(s, &state);
    state_set(&state, "status", "idle");
    state_show(&state, "panels/main.html");
    state_set(&state, "active_input_id", NULL);
    state_set(&state, "active_choice_id", NULL);
    json_set(&state, "choices", jv_array());
    json_set(&state, "choice_revision", jv_number(0));
    return state;
}

int state_load(const struct store *s, jv *out, struct error *err) {
    auto_buf struct buf bytes = { 0 }, text = { 0 };
    auto_jv jv state = jv_invalid();
    if (beneath_read(s->folder, STORE_STATE, &bytes, err) < 0)
        return fail_context(err, "in '%s'", s->session_path);
    if (!bytes.len) { /* as after a power cut */
        *out = state_initial(s);
        return 0;
    }
    if (saved_decode(buf_span(&bytes), &text, err) < 0 ||
        json_parse(buf_span(&text), &state, err) < 0 ||
        json_int(state, "schema_version", 0) != STATE_VERSION)
        return fail(err, ERR_INPUT,
                    "'%s/%s' is not a state of version %d; 'agent-web init --force' resets it",
                    s->session_path, STORE_STATE, STATE_VERSION);
    *out = take_jv(&state);
    return 0;
}

int state_save(const struct store *s, jv *state, const char *event_type, struct error *err) {
    state_advance(state, "revision");
    json_set(state, "updated_at", log_time());
    auto_buf struct buf text = { 0 };
    emit_jv(&text, NULL, *state);
    buf_putc(&text, '\n');
    if (beneath_swap(s->folder, STORE_STATE, buf_span(&text), err) < 0)
        return fail_context(err, "in '%s'", s->session_path);
    if (!event_type)
        return 0;
    static const char *const logged[] = { "status", "active_panel", "active_choice_id" };
    auto_jv jv event = log_event(event_type);
    for (size_t i = 0; i < COUNT_OF(logged); i++)
        json_set(&event, logged[i], json_get(*state, logged[i]));
    return log_append(s, event, err);
}

jv log_time(void) {
    time_t now = time(NULL);
    struct tm parts;
    char text[32] = "";
    size_t len = strftime(text, sizeof text, "%Y-%m-%dT%H:%M:%S%z", localtime_r(&now, &parts));
    return jv_string_fmt("%.*s:%s", (int)len - 2, text, text + len - 2);
}

jv log_event(const char *type) {
    jv event = jv_object();
    json_set(&event, "type", jv_string(type));
    json_set(&event, "ts", log_time());
    return event;
}

int log_append(const struct store *s, jv event, struct error *err) {
    auto_buf struct buf line = { 0 };
    emit_jv(&line, NULL, event);
    buf_putc(&line, '\n');
    return log_append_lines(s, STORE_LOG, buf_span(&line), err);
}

int log_append_lines(const struct store *s, const char *name, struct span lines,
                     struct error *err) {
    /* The inbox's lock is the session's, and is held already. */
    auto_fd int lock = -1;
    if (!strcmp(name, STORE_LOG) && (lock = beneath_lock(s->folder, STORE_LOG ".lock", err)) < 0)
        return -1;
    auto_fd int fd = beneath_open(s->folder, name, O_RDWR | O_APPEND | O_CREAT, err);
    if (fd < 0)
        return -1;
    off_t size = lseek(fd, 0, SEEK_END);
    char last;
    bool torn = size > 0 && pread(fd, &last, 1, size - 1) == 1 && last != '\n';
    if ((torn && fd_write(fd, span_of("\n"), err) < 0) || fd_write(fd, lines, err) < 0)
        return fail_context(err, "in '%s/%s'", s->session_path, name);
    return 0;
}

bool log_type_spends(struct span type) {
    return span_ends(type, "_consumed") || span_ends(type, "_obsoleted");
}

bool log_type_reserved(const char *type) {
    static const char *const ours[] = {
        "initialized",         "shell_refreshed",  "state_updated",   "panel_updated",
        "learn_panel_updated", "choice_requested", "choice_received", "panel_input_received",
        "cli_override",        "inbox_cleaned",    "choice",          "panel_input",
    };
    for (size_t i = 0; i < COUNT_OF(ours); i++)
        if (!strcmp(type, ours[i]))
            return true;
    return log_type_spends(span_of(type));
}
