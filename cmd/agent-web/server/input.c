#include "server/input.h"

#include <sys/inotify.h>

#include "base/limits.h"
#include "base/mem.h"
#include "cli/cli.h"
#include "store/inbox.h"
#include "store/state.h"

enum { MOST_CHARACTERS = 20000, MOST_BYTES = 256 * KIB };

#define refuse(status, err, ...) (error_set(err, ERR_INPUT, __VA_ARGS__), status)

static const char *first_of(const char *a, const char *b) {
    return a && *a ? a : b;
}

/* These two fill in the entry, and return 0 or the status to refuse with. */
static int read_click(jv body, jv state, jv *entry, struct error *err) {
    const char *active = json_str(state, "active_choice_id"), *value = json_str(body, "value");
    const char *id = first_of(json_str(body, "choice_id"), active);
    if (!id || !value)
        return refuse(400, err, "give choice_id and value, as strings");
    if (!active || strcmp(id, active) != 0)
        return refuse(409, err, "the choice '%s' is not awaited", id);
    auto_jv jv choices = json_get(state, "choices");
    for (size_t i = 0; i < json_length(choices); i++) {
        auto_jv jv choice = json_at(choices, i);
        if (span_is(span_of(json_str(choice, "id")), value)) {
            state_set(entry, "choice_id", id);
            state_set(entry, "value", value);
            state_set(entry, "label", json_str(choice, "label"));
            return 0;
        }
    }
    return refuse(400, err, "'%s' was not offered", value);
}

static int read_answer(jv body, jv state, jv *entry, struct error *err) {
    const char *id = first_of(json_str(body, "input_id"), json_str(body, "id"));
    auto_jv jv text = json_get(body, "text"), meta = json_get(body, "meta");
    if (!store_valid_id(id))
        return refuse(400, err, "input_id must be letters, digits, '_' and '-'");
    if (!span_trim(json_span(text)).len)
        return refuse(400, err, "text must be a string that is not blank");
    if (jv_is_valid(meta) && !json_is(meta, JV_KIND_NULL) && !json_is(meta, JV_KIND_OBJECT))
        return refuse(400, err, "meta must be an object");
    if (jv_string_length_codepoints(jv_copy(text)) > MOST_CHARACTERS)
        return refuse(413, err, "the text is over the limit of 20,000 characters");
    if (!span_is(span_of(json_str(state, "active_input_id")), id))
        return refuse(409, err, "the input '%s' is not awaited", id);
    state_set(entry, "input_id", id);
    json_set(entry, "text", take_jv(&text));
    state_set(entry, "label", first_of(json_str(body, "label"), id));
    state_set(entry, "panel_id",
              first_of(json_str(body, "panel_id"), json_str(state, "active_panel")));
    json_set(entry, "meta", json_is(meta, JV_KIND_OBJECT) ? take_jv(&meta) : jv_object());
    return 0;
}

/* Ending the last watch on a file blocks for some 15 ms. With ours there, wait exits at once. */
static void outlast_waiters(const struct server *server, const struct store *s) {
    auto_mem char *inbox = mem_format("%s/" STORE_INBOX, s->session_path);
    inotify_add_watch(server->changes.fd, inbox, IN_DELETE_SELF | IN_DONT_FOLLOW);
}

static void receive(struct http_call *c, const struct input_kind *kind,
                    int (*read_entry)(jv body, jv state, jv *entry, struct error *err)) {
    if (http_body(c).len > MOST_BYTES) {
        http_fail(c, 413, "an input is at most 20,000 characters, and 256 KiB in all");
        return;
    }
    struct span object;
    auto_store struct store s = STORE_CLOSED;
    auto_jv jv state = jv_invalid();
    if (!http_object(c, &object) || !server_open(c, &s, &state))
        return;
    auto_jv jv body = json_of_raw(object), entry = jv_object(), result = jv_object();
    struct error err;
    int status = read_entry(body, state, &entry, &err);
    if (status) {
        http_fail(c, status, "%s", err.message);
        return;
    }
    const char *id = json_str(entry, kind->id_key);
    state_set(&entry, "session_id", json_str(state, "session_id"));
    if ((kind == &input_panel && inbox_obsolete(&s, kind, id, "a later input came", &err) < 0) ||
        inbox_add(&s, kind, &entry, &err) < 0) {
        http_fail(c, 500, "%s", err.message);
        return;
    }
    const struct server *server = http_context(c);
    outlast_waiters(server, &s);
    if (server->verbose)
        cli_say("received %s '%s'", kind->type, json_str(entry, kind->id_key));
    state_set(&result, "status", "ok");
    json_set(&result, "event", take_jv(&entry));
    server_reply(c, result);
}

void input_click(struct http_call *c) {
    receive(c, &input_choice, read_click);
}

void input_answer(struct http_call *c) {
    receive(c, &input_panel, read_answer);
}
