#include "print/view.h"

#include "base/mem.h"
#include "record/call.h"
#include "text/text.h"

static void add_text(struct view *v, struct span text) {
    size_t before = v->out.len;
    if (v->format == VIEW_ANSWER)
        plain_add_document(&v->out, text);
    else
        plain_feed(&v->plain, &v->out, text);
    if (v->out.len > before)
        v->mid_line = v->out.data[v->out.len - 1] != '\n';
}

static void add_raw_text(struct view *v, struct span raw) {
    auto_buf struct buf text = { 0 };
    raw_text(&text, raw);
    add_text(v, buf_span(&text));
}

static void end_line(struct view *v) {
    if (v->mid_line)
        buf_putc(&v->out, '\n');
    v->mid_line = false;
    v->plain = (struct plain){ 0 };
}

static void say(struct view *v, const char *label, struct span message) {
    end_line(v);
    buf_printf(&v->errors, "agent: %s", label);
    plain_add(&v->errors, message);
    buf_putc(&v->errors, '\n');
}

static void say_message(struct view *v, const char *label, struct record r) {
    auto_mem char *message = raw_dup(record_get(r, "message"));
    say(v, label, span_of(message));
}

/* One line, however many text has. */
static void show_activity(struct view *v, struct span label, struct span text) {
    auto_buf struct buf line = { 0 };
    struct span rest = span_trim(text), first = { 0 };
    span_split(&rest, '\n', &first);
    buf_puts(&line, "  ");
    plain_add(&line, label);
    buf_puts(&line, first.len ? " " : "");
    plain_add(&line, first);
    for (size_t i = 0; i < line.len; i++)
        if (line.data[i] == '\n' || line.data[i] == '\t')
            line.data[i] = ' ';
    struct span shown = utf8_head(buf_span(&line), v->width > 20 ? v->width - 5 : line.len);
    end_line(v);
    buf_printf(&v->errors, "%.*s%s\n", SPAN_ARG(shown),
               rest.len || shown.len < line.len ? " ..." : "");
}

static void on_session(struct view *v, struct record r) {
    free(v->session_id);
    v->session_id = record_get(r, "path").ptr ? raw_dup(record_get(r, "id")) : NULL;
    if (v->activity && v->says_created && v->session_id && raw_true(record_get(r, "created")))
        say(v, "starting the new session ", span_of(v->session_id));
}

static void on_user(struct view *v, struct record r) {
    (void)r;
    v->has_messages = true;
}

static void on_text_delta(struct view *v, struct record r) {
    if (v->format != VIEW_STREAM)
        return;
    v->streamed = true;
    add_raw_text(v, record_get(r, "text"));
}

static void on_assistant(struct view *v, struct record r) {
    if (v->format == VIEW_STREAM && !v->streamed && !raw_is(record_get(r, "stop"), "cancelled")) {
        auto_buf struct buf text = { 0 };
        record_reply_text(&text, r);
        add_text(v, buf_span(&text));
    }
    v->streamed = false;
    end_line(v);
}

static void on_tool_call(struct view *v, struct record r) {
    if (!v->activity)
        return;
    auto_buf struct buf subject = { 0 };
    raw_text(&subject, call_subject(record_get(r, "input")));
    auto_mem char *name = raw_dup(record_get(r, "name"));
    show_activity(v, span_of(name), buf_span(&subject));
}

static void on_tool_result(struct view *v, struct record r) {
    if (!v->activity || !raw_true(record_get(r, "is_error")))
        return;
    struct span details = record_get(r, "details");
    int64_t code = raw_int(raw_get(details, "exit_code"), 0);
    bool blocked = raw_true(raw_get(details, "blocked"));
    auto_mem char *name = raw_dup(record_get(r, "name"));
    auto_mem char *label =
        mem_format("  %s %s:", name ? name : "tool", blocked ? "refused" : "failed");
    auto_mem char *why = code && !blocked ? mem_format("exit status %lld", (long long)code)
                                          : raw_dup(record_get(r, "content"));
    show_activity(v, span_of(label), span_of(why ? why : ""));
}

static void on_compaction(struct view *v, struct record r) {
    (void)r;
    if (v->activity)
        show_activity(v, span_of("compacted the conversation"), span_of(""));
}

static void on_retry(struct view *v, struct record r) {
    v->streamed = false;
    say_message(v, "retrying: ", r);
}

static void on_connection(struct view *v, struct record r) {
    if (raw_is(record_get(r, "state"), "reconnecting"))
        say(v, "", span_of("the server is out of reach; reconnecting"));
}

static void on_notice(struct view *v, struct record r) {
    say_message(v, raw_is(record_get(r, "level"), "warning") ? "warning: " : "", r);
}

/* A failure comes as an error and again in the result, and is said once. */
static void on_error(struct view *v, struct record r) {
    struct error said = v->failure;
    record_to_error(r, &v->failure);
    if (strcmp(said.message, v->failure.message) != 0)
        say(v, "", span_of(v->failure.message));
}

static void on_result(struct view *v, struct record r) {
    bool failed = raw_true(record_get(r, "is_error"));
    struct span error = record_get(r, "error");
    if (raw_kind(error) == RAW_OBJECT)
        on_error(v, (struct record){ .json = error });
    if (v->format == VIEW_RESULT)
        record_forward(&v->out, r);
    bool cut = raw_is(record_get(r, "subtype"), "error_max_output_tokens");
    if (v->format == VIEW_ANSWER && (!failed || cut))
        add_raw_text(v, record_get(r, "result"));
    end_line(v);
    v->finished = v->between_runs = true;
    if (!v->status)
        v->status = (int)raw_int(record_get(r, "status"), failed);
}

static const struct {
    const char *type;
    void (*show)(struct view *v, struct record r);
} rows[] = {
    { "text_delta", on_text_delta },
    { "assistant", on_assistant },
    { "tool_call", on_tool_call },
    { "tool_result", on_tool_result },
    { "user", on_user },
    { "session", on_session },
    { "compaction", on_compaction },
    { "retry", on_retry },
    { "connection", on_connection },
    { "notice", on_notice },
    { "error", on_error },
    { "result", on_result },
};

void view_record(struct view *v, struct record r) {
    v->between_runs = v->between_runs && !record_is(r, "user") && !record_is(r, "result");
    if (v->format == VIEW_RECORDS && !v->between_runs)
        record_forward(&v->out, r);
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        if (record_is(r, rows[i].type)) {
            rows[i].show(v, r);
            break;
        }
    }
}

void view_abort(struct view *v, const struct error *why) {
    auto_buf struct buf line = { 0 };
    record_bare_result(&line, v->session_id, span_of(""), why);
    view_record(v, record_trust(span_trim(buf_span(&line))));
}

void view_close(struct view *v) {
    end_line(v);
    if (v->activity && v->session_id && v->has_messages) {
        buf_puts(&v->errors, "Resume with: agent --session ");
        plain_add(&v->errors, span_of(v->session_id));
        buf_putc(&v->errors, '\n');
    }
}

void view_free(struct view *v) {
    buf_free(&v->out);
    buf_free(&v->errors);
    free(v->session_id);
}
