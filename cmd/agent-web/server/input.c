/* What the browser sends. Only what the state awaits gets into the inbox. */
#include "base/limits.h"
#include "base/mem.h"
#include "cli/cli.h"
#include "server/server.h"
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

static bool has_draft(jv body) {
    auto_jv jv draft = json_get(body, "draft");
    return jv_is_valid(draft);
}

/* A sender that names a round answers only that one. A choice takes one answer, and so does a form
 * that keeps drafts; from any other panel, the latest counts. */
static int check_round(const struct store *s, jv body, jv state, const struct input_kind *kind,
                       struct error *err) {
    auto_jv jv now = jv_copy(state);
    const char *round = json_str(body, "round");
    if (life_describe(s, &now, kind, err) < 0)
        return 500;
    if (round && !life_has(now, kind, "round", round))
        return refuse(409, err, "the question has changed");
    bool once = kind == &input_choice || has_draft(body);
    if (once && life_has(now, kind, "phase", "sent"))
        return refuse(409, err, "an answer has been sent already");
    return 0;
}

static int take_click(const struct store *s, jv body, jv state, jv *entry, struct error *err) {
    int status = read_click(body, state, entry, err);
    status = status ? status : check_round(s, body, state, &input_choice, err);
    return status ? status : inbox_add(s, &input_choice, entry, err) < 0 ? 500 : 0;
}

/* The draft is saved too, so that a form shows just what was sent from it. */
static int take_answer(const struct store *s, jv body, jv state, jv *entry, struct error *err) {
    int status = read_answer(body, state, entry, err);
    if (status || (status = check_round(s, body, state, &input_panel, err)))
        return status;
    auto_mem char *id = mem_strdup(json_str(*entry, "input_id"));
    if ((has_draft(body) && life_save_draft(s, id, body, err) < 0) ||
        inbox_obsolete(s, &input_panel, id, "a later input came", err) < 0 ||
        inbox_add(s, &input_panel, entry, err) < 0)
        return 500;
    return 0;
}

static int take_draft(const struct store *s, jv body, jv state, jv *entry, struct error *err) {
    const char *id = json_str(body, "input_id");
    jv_free(take_jv(entry));
    if (!store_valid_id(id) || !has_draft(body))
        return refuse(400, err, "give input_id and draft");
    if (!life_awaits(state, &input_panel, id) &&
        !(life_has(state, &input_panel, "id", id) &&
          life_has(state, &input_panel, "phase", "withdrawn")))
        return refuse(409, err, "the input '%s' is not awaited", id);
    int status = check_round(s, body, state, &input_panel, err);
    return status ? status : life_save_draft(s, id, body, err) < 0 ? 500 : 0;
}

/* take fills in the event to answer with, and returns 0 or the status to refuse with. */
static void receive(struct http_call *c, int (*take)(const struct store *s, jv body, jv state,
                                                     jv *entry, struct error *err)) {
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
    state_set(&entry, "session_id", json_str(state, "session_id"));
    int status = take(&s, body, state, &entry, &err);
    if (status) {
        http_fail(c, status, "%s", err.message);
        return;
    }
    if (((const struct server *)http_context(c))->verbose && jv_is_valid(entry))
        cli_say("received %s '%s'", json_str(entry, "type"),
                first_of(json_str(entry, "choice_id"), json_str(entry, "input_id")));
    state_set(&result, "status", "ok");
    json_set(&result, "event", take_jv(&entry));
    server_reply(c, result);
}

void input_click(struct http_call *c) {
    receive(c, take_click);
}

void input_answer(struct http_call *c) {
    receive(c, take_answer);
}

void input_draft(struct http_call *c) {
    struct server *server = http_context(c);
    receive(c, take_draft);
    server_update_pages(server);
}
