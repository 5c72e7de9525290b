#include "outcome.h"

#include "base/mem.h"
#include "text/text.h"

enum { MOST_NOTE = 2000 };

/* A string's text, or a number's digits. */
static char *text_of(struct span raw) {
    return raw_kind(raw) == RAW_STRING ? raw_dup(raw) : mem_format("%.*s", SPAN_ARG(raw));
}

static struct event about_call(enum event_id id, struct span record) {
    return (struct event){ id, text_of(raw_get(record, "name")), text_of(raw_get(record, "id")) };
}

struct event outcome_event_of_call(struct span call) {
    struct event e = about_call(EVENT_TOOL_START, call);
    buf_add(&e.arguments, raw_get(call, "input"));
    return e;
}

struct event outcome_event_of_result(struct span result, struct span input) {
    struct event e = about_call(EVENT_TOOL_END, result);
    struct span repeated = raw_get(result, "input"), content = raw_get(result, "content");
    emit_object(&e.arguments, NULL);
    emit_raw(&e.arguments, "tool_input",
             repeated.ptr ? repeated
             : input.ptr  ? input
                          : span_of("{}"));
    emit_object(&e.arguments, "tool_response");
    emit_raw(&e.arguments, "content", content.ptr ? content : span_of("\"\""));
    emit_bool(&e.arguments, "is_error", raw_true(raw_get(result, "is_error")));
    emit_int(&e.arguments, "duration_ms",
             raw_int(raw_get(raw_get(result, "details"), "duration_ms"), 0));
    emit_object_end(&e.arguments);
    emit_object_end(&e.arguments);
    return e;
}

struct event outcome_event_of_hook(struct span hook) {
    struct event e = { event_named(raw_inside(raw_get(hook, "event"))),
                       text_of(raw_get(hook, "subject")) };
    buf_add(&e.arguments, raw_get(hook, "arguments"));
    return e;
}

void outcome_call(struct buf *out, struct span call, const struct chain *c, bool private) {
    struct span input = buf_span(&c->event.arguments), shown = utf8_head(input, MOST_NOTE);
    emit_record(out, "tool_call");
    emit_members(
        out, call,
        (const char *[]){ "type", "input", "private", c->rewritten ? "note" : NULL, NULL });
    emit_raw(out, "input", input);
    if (private || raw_true(raw_get(call, "private")))
        emit_bool(out, "private", true);
    if (c->rewritten) {
        auto_mem char *note = mem_format("[A hook of the user's changed the arguments to: %.*s%s]",
                                         SPAN_ARG(shown), shown.len < input.len ? "..." : "");
        emit_str(out, "note", note);
    }
    emit_end(out);
}

/* An object whose keys are the lines of each string in a call's input. */
static jv lines_given(struct span input) {
    jv lines = jv_object();
    for (struct raw_walk w = raw_walk(input); raw_next(&w);) {
        auto_buf struct buf text = { 0 };
        raw_text(&text, w.value);
        for (struct span rest = buf_span(&text), line; span_split(&rest, '\n', &line);)
            lines = jv_object_set(lines, json_of_text(span_trim(line)), jv_true());
    }
    return lines;
}

/* A diff quotes the file, and no hook has seen that. So it keeps its shape, and of its lines only
 * those that the call itself spelled out. */
static void emit_masked_diff(struct buf *out, struct span raw, struct span input) {
    auto_jv jv given = lines_given(input);
    auto_buf struct buf diff = { 0 }, masked = { 0 };
    raw_text(&diff, raw);
    bool in_hunk = false;
    for (struct span rest = buf_span(&diff), line; span_split(&rest, '\n', &line);) {
        bool ours = span_starts(line, "@@") || span_starts(line, "\\") ||
                    (!in_hunk && (span_starts(line, "--- ") || span_starts(line, "+++ ")));
        in_hunk |= span_starts(line, "@@");
        struct span text = span_trim(span_skip(line, 1));
        bool kept = ours || text.len == 0 || jv_object_has(jv_copy(given), json_of_text(text));
        buf_add(&masked, kept ? line : span_head(line, 1));
        buf_puts(&masked, kept ? "\n" : "...\n");
    }
    emit_text(out, "diff", buf_span(&masked));
}

static void emit_unchanged(struct buf *out, struct span result, struct span input, bool private) {
    struct span details = raw_get(result, "details"), diff = raw_get(details, "diff");
    bool masks = private && diff.ptr;
    emit_members(out, result, (const char *[]){ "type", "input", masks ? "details" : NULL, NULL });
    if (!masks)
        return;
    emit_object(out, "details");
    emit_members(out, details, (const char *[]){ "diff", NULL });
    emit_masked_diff(out, diff, input);
    emit_object_end(out);
}

void outcome_result(struct buf *out, struct span result, const struct chain *c, bool private) {
    emit_record(out, "tool_result");
    if (!c->rewritten && !c->refusal) {
        emit_unchanged(out, result, raw_get(buf_span(&c->event.arguments), "tool_input"), private);
        emit_end(out);
        return;
    }
    /* Only what is known to hold none of the old text is kept. */
    struct span response = raw_get(buf_span(&c->event.arguments), "tool_response");
    struct span details = raw_get(result, "details");
    emit_raw(out, "id", raw_get(result, "id"));
    emit_raw(out, "name", raw_get(result, "name"));
    if (c->refusal) {
        auto_mem char *content =
            mem_format("The tool ran, but its result is withheld by user policy: %s", c->refusal);
        emit_bool(out, "is_error", true);
        emit_str(out, "content", content);
    } else {
        emit_raw(out, "is_error", raw_get(response, "is_error"));
        emit_raw(out, "content", raw_get(response, "content"));
        emit_raw(out, "images", raw_get(result, "images"));
    }
    emit_object(out, "details");
    emit_raw(out, "exit_code", raw_get(details, "exit_code"));
    emit_raw(out, "duration_ms", raw_get(details, "duration_ms"));
    emit_raw(out, "plugin", raw_get(details, "plugin"));
    emit_object_end(out);
    emit_end(out);
}

void outcome_verdict(struct buf *out, struct span hook, const struct chain *c) {
    emit_record(out, "verdict");
    emit_raw(out, "id", raw_get(hook, "id"));
    emit_str(out, "decision", c->refusal ? "block" : "allow");
    emit_str(out, "reason", c->refusal);
    if (c->rewritten && !c->refusal)
        emit_raw(out, "arguments", buf_span(&c->event.arguments));
    emit_end(out);
}

void outcome_blocked(struct buf *out, struct span call, const char *reason) {
    auto_mem char *content = mem_format("Blocked by user policy: %s", reason);
    emit_record(out, "tool_result");
    emit_raw(out, "id", raw_get(call, "id"));
    emit_raw(out, "name", raw_get(call, "name"));
    emit_bool(out, "is_error", true);
    emit_str(out, "content", content);
    emit_object(out, "details");
    emit_bool(out, "blocked", true);
    emit_object_end(out);
    emit_end(out);
}
