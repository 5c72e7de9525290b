#include "hooks/event.h"

#include "base/mem.h"
#include "record/call.h"

/* Spelled our way again, so that the next guard judges what the tool will run. */
static int rewrite_call(const struct event *e, struct span update, struct buf *out,
                        struct error *err) {
    (void)err;
    auto_buf struct buf call = { 0 }, normal = { 0 };
    emit_record(&call, "tool_call");
    emit_str(&call, "name", e->subject);
    emit_raw(&call, "input", update);
    emit_object_end(&call);
    call_normalize(&normal, buf_span(&call));
    buf_add(out, raw_get(buf_span(&normal), "input"));
    return 0;
}

static int rewrite_result(const struct event *e, struct span update, struct buf *out,
                          struct error *err) {
    struct span nested = raw_get(update, "tool_response");
    struct span content = raw_get(nested.ptr ? nested : update, "content");
    struct span is_error = raw_get(nested.ptr ? nested : update, "is_error");
    if (content.ptr ? raw_kind(content) != RAW_STRING : raw_kind(is_error) != RAW_BOOL)
        return fail(err, ERR_INPUT, "its rewrite needs a string in \"content\"");
    struct span before = raw_get(buf_span(&e->arguments), "tool_response");
    emit_object(out, NULL);
    emit_raw(out, "tool_input", raw_get(buf_span(&e->arguments), "tool_input"));
    emit_object(out, "tool_response");
    emit_raw(out, "content", content.ptr ? content : raw_get(before, "content"));
    emit_raw(out, "is_error",
             raw_kind(is_error) == RAW_BOOL ? is_error : raw_get(before, "is_error"));
    emit_raw(out, "duration_ms", raw_get(before, "duration_ms"));
    emit_object_end(out);
    emit_object_end(out);
    return 0;
}

static int rewrite_prompt(const struct event *e, struct span update, struct buf *out,
                          struct error *err) {
    struct span prompt = raw_get(update, "prompt");
    if (raw_kind(prompt) != RAW_STRING)
        return fail(err, ERR_INPUT, "its rewrite needs a string in \"prompt\"");
    emit_object(out, NULL);
    emit_members(out, buf_span(&e->arguments), (const char *[]){ "prompt", NULL });
    emit_raw(out, "prompt", prompt);
    emit_object_end(out);
    return 0;
}

const struct event_kind event_kinds[EVENT_COUNT] = {
    [EVENT_TOOL_START] = { "ToolExecutionStart", true, rewrite_call },
    [EVENT_TOOL_END] = { "ToolExecutionEnd", true, rewrite_result },
    [EVENT_AGENT_START] = { "BeforeAgentStart", true, rewrite_prompt },
    [EVENT_INPUT] = { "Input", false, rewrite_prompt },
    [EVENT_TURN_START] = { "TurnStart", true },
    [EVENT_TURN_END] = { "TurnEnd", true },
    [EVENT_MESSAGE_END] = { "MessageEnd", true },
    [EVENT_SESSION_START] = { "SessionStart" },
    [EVENT_SESSION_SHUTDOWN] = { "SessionShutdown" },
    [EVENT_BEFORE_COMPACT] = { "SessionBeforeCompact" },
    [EVENT_COMPACT] = { "SessionCompact" },
};

enum event_id event_named(struct span name) {
    enum event_id id = 0;
    while (id < EVENT_COUNT && !span_is(name, event_names[id]))
        id++;
    return id;
}

const char *event_session(const struct event *e, const struct setup *setup) {
    bool named = e->id == EVENT_SESSION_START || e->id == EVENT_SESSION_SHUTDOWN;
    return named && *e->subject ? e->subject : setup->session_id;
}

void event_payload(const struct event *e, const struct setup *setup, struct buf *out) {
    const char *session = event_session(e, setup);
    emit_object(out, NULL);
    emit_str(out, "event", event_names[e->id]);
    emit_str(out, "tool_name", event_kinds[e->id].shows_subject ? e->subject : NULL);
    emit_str(out, "tool_call_id", e->call_id);
    emit_raw(out, "arguments", e->arguments.len ? buf_span(&e->arguments) : span_of("{}"));
    emit_str(out, "cwd", setup->workspace);
    emit_str(out, "session_id", session ? session : "");
    emit_object_end(out);
}

int event_rewrite(struct event *e, struct span update, struct error *err) {
    auto_buf struct buf arguments = { 0 };
    if (event_kinds[e->id].rewrite(e, update, &arguments, err) < 0)
        return -1;
    buf_resize(&e->arguments, 0);
    buf_add(&e->arguments, buf_span(&arguments));
    return 0;
}

void event_free(struct event *e) {
    free(e->subject);
    free(e->call_id);
    buf_free(&e->arguments);
}
