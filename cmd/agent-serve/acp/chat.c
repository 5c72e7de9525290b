#include "acp/chat.h"

#include <inttypes.h>
#include <stdio.h>

#include "acp/choices.h"
#include "acp/content.h"
#include "acp/unused.h"
#include "base/mem.h"
#include "config/setup.h"

/* For a request that is pending: opens its result, or fails it. */
static struct buf *answer(struct chat *c, struct buf *request) {
    rpc_result(&c->editor->out, buf_span(request));
    buf_free(request);
    return &c->editor->out;
}

static void refuse(struct chat *c, struct buf *request, const struct error *why) {
    if (request->len)
        editor_fail(c->editor, buf_span(request), why);
    buf_free(request);
}

static void announce(struct chat *c) {
    struct buf *out = answer(c, &c->opener);
    if (c->opening == CHAT_NEW) {
        emit_str(out, "sessionId", c->id.text);
        unused_add(c->id.text);
    }
    choices_emit_modes(&c->choices, out);
    choices_emit_options(&c->choices, out);
    rpc_end(out);
    c->state = CHAT_OPEN;
    for (struct span rest = buf_span(&c->early), line; span_split(&rest, '\n', &line);)
        updates_record(&c->updates, record_trust(line));
    buf_free(&c->early);
    record_bare(pump_out(&c->pump), "sync");
    if (!jv_is_valid(c->choices.models))
        record_bare(pump_out(&c->pump), "list_models");
}

static void replay_or_announce(struct chat *c) {
    if (c->opening != CHAT_LOAD) {
        announce(c);
        return;
    }
    c->state = CHAT_REPLAYING;
    record_bare(pump_out(&c->pump), "history");
}

/* The first status comes once the session is open and every stage is ready. */
static void take_while_starting(struct chat *c, struct record r) {
    struct error err = { ERR_NOT_FOUND, "there is no such session; session/list has their ids" };
    if (record_is(r, "error"))
        record_to_error(r, &err);
    if (record_is(r, "error") ||
        (record_is(r, "session") && !raw_is(record_get(r, "id"), c->id.text))) {
        refuse(c, &c->opener, &err);
        chat_close(c, (struct span){ 0 });
    } else if (record_has(r, TRAIT_RELAYED)) {
        record_forward(&c->early, r);
    } else if (record_is(r, "status")) {
        choices_note_status(&c->choices, r.json);
        replay_or_announce(c);
    }
}

static void emit_option(struct buf *out, const char *kind, const char *label, struct span covers) {
    auto_mem char *name = mem_format("%s%.*s", label, SPAN_ARG(raw_inside(covers)));
    emit_object(out, NULL);
    emit_str(out, "optionId", kind);
    emit_quoted(out, "name", span_of(name));
    emit_str(out, "kind", kind);
    emit_object_end(out);
}

/* The key of the request that put a question, or NULL. Lent. */
static const char *request_for(const struct chat *c, struct span question_id) {
    for (struct json_walk w = json_walk(c->questions); json_next(&w);)
        if (span_equal(json_span(w.value), question_id))
            return w.key;
    return NULL;
}

static void ask(struct chat *c, struct record question) {
    struct buf *out = &c->editor->out;
    struct span always = record_get(question, "always");
    if (request_for(c, record_get(question, "id")))
        return;
    auto_mem char *key = mem_format("%" PRId64, ++c->editor->requests);
    json_set(&c->questions, key, json_of_text(record_get(question, "id")));
    rpc_request(out, c->editor->requests, "session/request_permission");
    emit_str(out, "sessionId", c->id.text);
    updates_emit_asked_call(&c->updates, question);
    emit_array(out, "options");
    emit_option(out, "allow_once", "Allow", (struct span){ 0 });
    if (always.ptr)
        emit_option(out, "allow_always", "Always allow ", always);
    emit_option(out, "reject_once", "Deny", (struct span){ 0 });
    if (always.ptr)
        emit_option(out, "reject_always", "Always deny ", always);
    emit_array_end(out);
    rpc_end(out);
}

static void withdraw(struct chat *c, struct record closing) {
    const char *found = request_for(c, record_get(closing, "id"));
    auto_mem char *key = found ? mem_strdup(found) : NULL;
    if (!key)
        return;
    rpc_notification(&c->editor->out, "$/cancel_request");
    emit_raw(&c->editor->out, "requestId", span_of(key));
    rpc_end(&c->editor->out);
    json_set(&c->questions, key, jv_invalid());
}

void chat_take_reply(struct chat *c, const struct rpc *reply) {
    auto_mem char *key = span_dup(reply->id);
    struct span outcome = raw_get(reply->result, "outcome");
    struct span chosen = raw_is(raw_get(outcome, "outcome"), "selected")
                             ? raw_get(outcome, "optionId")
                             : (struct span){ 0 };
    if (!json_str(c->questions, key))
        return;
    struct buf *out = pump_out(&c->pump);
    emit_record(out, "answer");
    emit_raw(out, "id", span_of(json_str(c->questions, key)));
    emit_str(out, "decision",
             raw_is(chosen, "allow_once") || raw_is(chosen, "allow_always") ? "allow" : "deny");
    emit_bool(out, "always", raw_is(chosen, "allow_always") || raw_is(chosen, "reject_always"));
    emit_end(out);
    json_set(&c->questions, key, jv_invalid());
}

/* NULL for a failure. */
static const char *stop_reason(struct record result) {
    static const char *const reasons[][3] = {
        { "subtype", "cancelled", "cancelled" },
        { "subtype", "error_max_turns", "max_turn_requests" },
        { "subtype", "error_max_tokens", "max_tokens" },
        { "subtype", "error_max_budget_usd", "max_tokens" },
        { "finish_reason", "refusal", "refusal" },
        { "subtype", "error_max_output_tokens", "max_tokens" },
        { "subtype", "success", "end_turn" },
    };
    for (size_t i = 0; i < COUNT_OF(reasons); i++)
        if (raw_is(record_get(result, reasons[i][0]), reasons[i][1]))
            return reasons[i][2];
    return NULL;
}

static void end_prompt_if_over(struct chat *c, struct record r) {
    bool over = c->awaited == AWAIT_RESULT ? record_is(r, "result")
                : c->awaited == AWAIT_INVOKED
                    ? record_is(r, "invoked") || record_is(r, "error")
                    : record_is(r, "compaction") || record_is(r, "notice") || record_is(r, "error");
    if (!over || c->prompter.len == 0)
        return;
    const char *reason = c->cancelled             ? "cancelled"
                         : record_is(r, "result") ? stop_reason(r)
                         : record_is(r, "error")  ? NULL
                                                  : "end_turn";
    struct error err;
    if (reason) {
        emit_str(answer(c, &c->prompter), "stopReason", reason);
        rpc_end(&c->editor->out);
    } else {
        record_to_error(
            record_is(r, "error") ? r : (struct record){ .json = record_get(r, "error") }, &err);
        refuse(c, &c->prompter, &err);
    }
}

static void take_record(void *context, struct record r) {
    struct chat *c = context;
    if (c->state == CHAT_STARTING) {
        take_while_starting(c, r);
    } else if (c->state == CHAT_REPLAYING && record_is(r, "history_end")) {
        announce(c);
    } else if (record_is(r, "question")) {
        ask(c, r);
    } else if (record_is(r, "answer")) {
        withdraw(c, r);
    } else if (c->state != CHAT_CLOSING || c->prompter.len) {
        if (record_is(r, "user"))
            unused_remove(c->id.text);
        if (record_is(r, "catalog")) {
            buf_set(&c->commands, record_get(r, "commands"));
        }
        if (record_is(r, "status")
                ? choices_note_status(&c->choices, r.json)
                : record_is(r, "models") && choices_note_models(&c->choices, r.json)) {
            choices_emit_options(&c->choices, updates_begin(&c->updates, "config_option_update"));
            updates_end(&c->updates);
        }
        if (!record_is(r, "error") || c->prompter.len == 0) /* else it ends the prompt */
            updates_record(&c->updates, r);
        end_prompt_if_over(c, r);
    }
}

static void settled(void *context) {
    static const struct error gone = {
        ERR_STAGE, "the session's agent-loop has ended; load the session again"
    };
    struct chat *c = context;
    struct editor *e = c->editor;
    updates_flush(&c->updates);
    if (c->pump.link->in.ended) {
        refuse(c, &c->opener, &gone);
        refuse(c, &c->prompter, &gone);
        if (c->closer.len)
            rpc_end(answer(c, &c->closer));
        chat_free(c);
    }
    editor_settle(e);
}

struct chat *chat_find(const struct editor *e, struct span session_id) {
    struct chat *c = e->chats;
    while (c && (c->state == CHAT_CLOSING || !raw_is(session_id, c->id.text)))
        c = c->next;
    return c;
}

static int start(struct editor *e, struct span params, const char *id, enum chat_opening how,
                 struct error *err) {
    auto_buf struct buf configure = { 0 };
    auto_setup struct setup setup = { 0 };
    if (choices_configure(&configure, params, e->flags,
                          how == CHAT_NEW  ? "new"
                          : unused_has(id) ? "create"
                                           : "resume",
                          id, err) < 0 ||
        setup_configure_untrusting(&setup, record_trust(buf_span(&configure)), err) < 0)
        return -1;
    struct chat *c = mem_new(sizeof *c);
    *c = (struct chat){ e, .workspace = take_mem(&setup.cwd),
                        .pump = { e->http, take_record, settled, c }, .next = e->chats };
    e->chats = c;
    snprintf(c->id.text, sizeof c->id.text, "%s", id);
    c->updates = (struct updates){ &e->out, c->id.text, c->workspace, e->shows_notices };
    choices_init(&c->choices, setup.settings);
    if (pump_start_loop(&c->pump, err) < 0) {
        chat_free(c);
        return -1;
    }
    buf_add(pump_out(&c->pump), buf_span(&configure));
    return 0;
}

int chat_open(struct editor *e, const struct rpc *request, enum chat_opening how,
              struct error *err) {
    struct span given = raw_get(request->params, "sessionId");
    auto_mem char *id = how == CHAT_NEW ? mem_strdup(id_uuid().text) : raw_dup(given);
    if (!id || !id_valid(id))
        return fail(err, ERR_NOT_FOUND, "there is no such session; session/list has their ids");
    struct chat *known = how == CHAT_NEW ? NULL : chat_find(e, given);
    if (known && (known->state != CHAT_OPEN || known->prompter.len))
        return fail(err, ERR_BUSY, "the session is busy; wait for it, or cancel its prompt");
    if (!known && start(e, request->params, id, how, err) < 0)
        return -1;
    struct chat *c = known ? known : e->chats;
    c->opening = how;
    buf_add(&c->opener, request->id);
    if (known)
        replay_or_announce(c);
    return 0;
}

/* Whether a stage serves that slash command, as against expanding it. */
static bool is_served(const struct chat *c, struct span name) {
    for (struct raw_walk w = raw_walk(buf_span(&c->commands)); raw_next(&w);) {
        struct span its = raw_inside(raw_get(w.value, "name"));
        if (span_equal(span_skip(its, span_starts(its, "/")), name))
            return !raw_true(raw_get(w.value, "expands"));
    }
    return false;
}

int chat_prompt(struct chat *c, const struct rpc *request, struct error *err) {
    __attribute__((cleanup(content_prompt_free))) struct content_prompt p = { 0 };
    if (c->prompter.len)
        return fail(err, ERR_BUSY, "a prompt is under way; wait for its end, or cancel it");
    if (content_read_prompt(raw_get(request->params, "prompt"), &p, err) < 0)
        return -1;
    struct span words = buf_span(&p.words), command = { 0 };
    if (span_starts(words, "/"))
        command = span_skip(span_head(words, strcspn(words.ptr, " \t\n")), 1);
    struct span rest = span_trim(span_skip(words, command.len + 1));
    struct buf *out = pump_out(&c->pump);
    c->awaited = span_is(command, "compact") ? AWAIT_COMPACTION
                 : is_served(c, command)     ? AWAIT_INVOKED
                                             : AWAIT_RESULT;
    bool plans = c->awaited == AWAIT_RESULT && span_is(command, "plan");
    if (plans && !rest.len && !p.literal.len && !p.images.len)
        return fail(err, ERR_INPUT, "/plan needs a task; write it after the command");
    if (plans)
        choices_emit_set(out, "permission_mode", "plan");
    if (c->awaited == AWAIT_RESULT) {
        emit_record(out, "user");
        emit_text(out, "text", plans ? rest : words);
        emit_text(out, "literal", buf_span(&p.literal));
        emit_array(out, "images");
        buf_add(out, buf_span(&p.images));
        emit_array_end(out);
    } else {
        emit_record(out, c->awaited == AWAIT_INVOKED ? "invoke" : "compact");
        emit_text(out, "name", command);
        emit_text(out, "text", rest);
    }
    emit_end(out);
    c->cancelled = false;
    buf_add(&c->prompter, request->id);
    return 0;
}

void chat_cancel(struct chat *c) {
    c->cancelled = true;
    record_bare(pump_out(&c->pump), "cancel");
}

void chat_close(struct chat *c, struct span id) {
    if (c->state == CHAT_CLOSING)
        return;
    c->state = CHAT_CLOSING;
    c->cancelled = true;
    buf_add(&c->closer, id);
    record_bare(pump_out(&c->pump), "quit");
    pump_flush(&c->pump);
}

void chat_free(struct chat *c) {
    struct chat **at = &c->editor->chats;
    while (*at != c)
        at = &(*at)->next;
    *at = c->next;
    pump_stop(&c->pump);
    struct buf *texts[] = { &c->opener, &c->prompter, &c->closer, &c->early, &c->commands };
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        buf_free(texts[i]);
    jv_free(c->questions);
    choices_free(&c->choices);
    updates_free(&c->updates);
    free(c->workspace);
    free(c);
}
