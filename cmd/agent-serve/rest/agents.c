/* What a session would be offered, which only a loop can tell. */
#include "base/embed.h"
#include "base/mem.h"
#include "base/version.h"
#include "client_settings.h"
#include "config/settings.h"
#include "link/link.h"
#include "link/socket.h"
#include "rest/rest.h"
#include "stored.h"
#include "text/text.h"

/* Starts a loop that stores nothing and runs no hook. The caller owns *tools and *model. */
static int survey(struct server *s, const char *profile, jv *tools, jv *model, struct error *err) {
    auto_link struct link *loop = link_spawn_sibling("agent-loop", err);
    if (!loop)
        return -1;
    auto_jv jv flags = jv_copy(s->setup.flags), named = jv_null();
    json_set(&flags, "save", jv_false());
    json_set(&flags, "run_hooks", jv_false());
    if (profile)
        json_set(&flags, "profile", jv_string(profile));
    struct buf *out = &loop->out.data;
    emit_record(out, "configure");
    emit_int(out, "version", PROTOCOL_VERSION);
    emit_jv(out, "flags", flags);
    emit_end(out);
    struct record r;
    while (link_read(loop, &r, err) > 0) {
        if (record_is(r, "error"))
            return record_to_error(r, err);
        if (record_is(r, "status")) { /* the first comes once every stage is ready */
            jv_free(named);
            named = json_of_raw(record_get(r, "model"));
            record_bare(out, "list_tools");
        } else if (record_is(r, "tools")) {
            *tools = json_of_raw(record_get(r, "tools"));
            *model = take_jv(&named);
            return 0;
        }
    }
    return fail(err, ERR_STAGE, "agent-loop ended before it named its tools");
}

static int list_tools(struct server *s, const struct http_call *c, struct buf *out,
                      struct error *err) {
    (void)c;
    auto_jv jv tools = jv_invalid(), model = jv_invalid();
    if (survey(s, NULL, &tools, &model, err) < 0)
        return -1;
    emit_array(out, NULL);
    for (size_t i = 0; i < json_length(tools); i++) {
        auto_jv jv tool = json_at(tools, i);
        json_set(&tool, "type", jv_invalid());
        emit_jv(out, NULL, tool);
    }
    emit_array_end(out);
    return 0;
}

static int emit_profile(struct server *s, const char *name, jv profile, struct buf *out,
                        struct error *err) {
    auto_jv jv tools = jv_invalid(), model = jv_invalid(), settings = jv_copy(s->setup.settings);
    if (profile_apply(&settings, name, err) < 0 || survey(s, name, &tools, &model, err) < 0)
        return -1;
    const char *description = json_str(profile, "description");
    const char *backend = json_str(settings, json_str(settings, "provider") ? "provider" : "api");
    emit_object(out, NULL);
    emit_str(out, "id", name);
    emit_str(out, "name", name);
    emit_str(out, "description", description ? description : "");
    emit_str(out, "llm_backend", backend ? backend : "auto");
    emit_jv(out, "model", model);
    emit_bool(out, "planning_enabled", settings_true(settings, "plan"));
    emit_array(out, "tools");
    for (size_t i = 0; i < json_length(tools); i++) {
        auto_jv jv tool = json_at(tools, i);
        emit_str(out, NULL, json_str(tool, "name"));
    }
    emit_array_end(out);
    emit_object_end(out);
    return 0;
}

static int list_profiles(struct server *s, const struct http_call *c, struct buf *out,
                         struct error *err) {
    (void)c;
    auto_jv jv all = profile_all(s->setup.settings);
    emit_array(out, NULL);
    for (struct json_walk w = json_walk(all); json_next(&w);)
        if (client_settings_check_profile(&s->setup, w.key, err) == 0 &&
            emit_profile(s, w.key, w.value, out, err) < 0)
            return -1;
    emit_array_end(out);
    return 0;
}

void rest_profiles(struct http_call *c) {
    worker_start(c, (struct worker_kind){ list_profiles });
}

void rest_tools(struct http_call *c) {
    worker_start(c, (struct worker_kind){ list_tools });
}

/* Has the model name a session. */

EMBED(naming_prompt, "cmd/agent-serve/rest/naming.txt");

enum { SHOWN_BYTES = 4000, MESSAGE_BYTES = 1000, NAME_BYTES = 80 };

static void add_excerpt(struct buf *out, struct span records) {
    for (struct span line; out->len < SHOWN_BYTES && span_split(&records, '\n', &line);) {
        struct record r = record_trust(line);
        auto_buf struct buf text = { 0 };
        if (record_is(r, "user") || record_is(r, "assistant"))
            transcript_words(&text, r);
        if (text.len)
            buf_printf(out, "%.*s: %.*s\n\n", SPAN_ARG(r.type),
                       SPAN_ARG(utf8_head(buf_span(&text), MESSAGE_BYTES)));
    }
}

static int ask(struct server *s, struct span excerpt, struct buf *answer, struct error *err) {
    auto_jv jv command = settings_get(s->setup.settings, "stages.stream");
    auto_mem char *program = proc_sibling("agent-stream");
    auto_mem char **argv = mem_new((json_length(command) + 2) * sizeof *argv);
    argv[0] = program;
    for (size_t i = 0; i < json_length(command); i++)
        argv[i] = (char *)json_str_at(command, i);
    auto_link struct link *stream = link_spawn((struct proc_spec){ .argv = argv }, err);
    if (!stream)
        return -1;
    struct buf *out = &stream->out.data;
    setup_emit(out, &s->setup);
    emit_end(out);
    emit_record(out, "request");
    emit_str(out, "id", "name");
    emit_bool(out, "aside", true);
    emit_bool(out, "deltas", false);
    emit_str(out, "system", naming_prompt);
    emit_text(out, "text", excerpt);
    emit_end(out);
    for (struct record r; link_read(stream, &r, err) > 0;) {
        if (record_is(r, "error")) {
            record_to_error(r, err);
            return fail(err, ERR_PROVIDER, "%s", err->message);
        }
        if (record_is(r, "assistant")) {
            record_reply_text(answer, r);
            return 0;
        }
    }
    return fail(err, ERR_STAGE, "the stream stage ended before it answered");
}

/* A session has one writer, so a live one is named through its loop. */
static int store(const char *id, const char *name, struct error *err) {
    auto_link struct link *loop = socket_connect(id, err);
    auto_buf struct buf printed = { 0 };
    if (!loop)
        return stored_command((const char *[]){ "name", "--", id, name, NULL }, &printed, err);
    emit_record(&loop->out.data, "name");
    emit_str(&loop->out.data, "name", name);
    emit_end(&loop->out.data);
    for (struct record r; link_read(loop, &r, err) > 0;) {
        if (record_is(r, "name"))
            return 0;
        if (record_is(r, "error"))
            return record_to_error(r, err);
    }
    return fail(err, ERR_BUSY, "the session closed meanwhile; ask again");
}

static int generate(struct server *s, const struct http_call *c, struct buf *out,
                    struct error *err) {
    const char *id = http_param(c, "id");
    auto_buf struct buf records = { 0 }, excerpt = { 0 }, answer = { 0 }, name = { 0 };
    if (stored_context(&s->setup, id, &records, err) < 0)
        return -1;
    add_excerpt(&excerpt, buf_span(&records));
    if (excerpt.len == 0)
        return fail(err, ERR_BUSY, "the session has no messages to name it by; send one first");
    if (ask(s, buf_span(&excerpt), &answer, err) < 0)
        return -1;
    struct span rest = span_trim(buf_span(&answer)), title = { 0 };
    span_split(&rest, '\n', &title);
    title = span_trim(title);
    if (title.len > 2 && span_starts(title, "\"") && span_ends(title, "\""))
        title = span_head(span_skip(title, 1), title.len - 2);
    plain_add(&name, utf8_head(title, NAME_BYTES));
    if (name.len == 0)
        return fail(err, ERR_PROVIDER, "the model gave no name");
    emit_object(out, NULL);
    emit_str(out, "session_id", id);
    emit_str(out, "name", buf_str(&name));
    emit_object_end(out);
    return store(id, buf_str(&name), err);
}

void rest_name(struct http_call *c) {
    worker_start(c, (struct worker_kind){ generate });
}
