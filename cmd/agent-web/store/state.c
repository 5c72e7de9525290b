#include "store/state.h"

#include <string.h>

#include "base/mem.h"
#include "store/beneath.h"
#include "store/log.h"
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

jv state_initial(const struct store *s) {
    jv state = jv_object(), context = jv_array();
    json_push(&context, state_item(span_of("Project"), span_of(basename(s->project))));
    json_push(&context, state_item(span_of("This page"), span_of("Shows, and takes your answers")));
    json_push(&context,
              state_item(span_of("The terminal"), span_of("Keeps control and permissions")));
    json_set(&state, "schema_version", jv_number(STATE_VERSION));
    state_set(&state, "session_id", s->session);
    state_set(&state, "title", "agent-web");
    state_set(&state, "status", "idle");
    state_show(&state, "panels/main.html");
    state_set(&state, "active_input_id", NULL);
    state_set(&state, "active_choice_id", NULL);
    json_set(&state, "choices", jv_array());
    json_set(&state, "choice_revision", jv_number(0));
    json_set(&state, "context", context);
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

void state_settle(jv *state) {
    if (!json_str(*state, "active_choice_id") && !json_str(*state, "active_input_id") &&
        span_is(span_of(json_str(*state, "status")), STATE_WAITING))
        state_set(state, "status", "idle");
}

static bool withdraw(jv *state, const char *key, const char *id) {
    const char *awaited = json_str(*state, key);
    if (!awaited || (id && strcmp(awaited, id) != 0))
        return false;
    state_set(state, key, NULL);
    return true;
}

bool state_withdraw(jv *state, const char *id) {
    bool choice = withdraw(state, "active_choice_id", id);
    bool input = withdraw(state, "active_input_id", id);
    if (choice)
        json_set(state, "choices", jv_array());
    if (choice || input)
        state_settle(state);
    return choice || input;
}
