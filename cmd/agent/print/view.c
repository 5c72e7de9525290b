#include "print/view.h"

#include "base/mem.h"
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

static void say_text(struct view *v, const char *label, struct span raw) {
    auto_mem char *message = raw_dup(raw);
    say(v, label, span_of(message));
}

/* Writes label and the first line of text to stderr, cut to the width. */
static void show_activity(struct view *v, struct span label, struct span text) {
    if (!v->activity)
        return;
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

static void show_call(struct view *v, const struct item_call *call) {
    auto_mem char *name = raw_dup(call->name), *subject = raw_dup(call->subject);
    show_activity(v, span_of(name), span_of(subject ? subject : ""));
}

static void show_failed_call(struct view *v, const struct item *item) {
    auto_mem char *name = raw_dup(item->call->name);
    auto_mem char *label = mem_format("  %s %s:", name ? name : "tool",
                                      item->verdict == ITEM_BLOCKED ? "refused" : "failed");
    auto_mem char *why = item->verdict == ITEM_EXITED
                             ? mem_format("exit status %lld", (long long)item->exit_code)
                             : raw_dup(item->text);
    show_activity(v, span_of(label), span_of(why ? why : ""));
}

static void show_result(struct view *v, struct record r) {
    bool failed = raw_true(record_get(r, "is_error"));
    if (v->format == VIEW_RESULT)
        record_forward(&v->out, r);
    struct span subtype = record_get(r, "subtype");
    bool answered = raw_is(subtype, "error_max_output_tokens") ||
                    raw_is(subtype, "error_needs_approval") ||
                    raw_is(subtype, "error_check_failed");
    if (v->format == VIEW_ANSWER && (!failed || answered))
        add_raw_text(v, record_get(r, "result"));
    end_line(v);
    v->finished = v->between_runs = true;
    if (!v->status)
        v->status = (int)raw_int(record_get(r, "status"), failed);
}

static void show(void *context, const struct item *item) {
    struct view *v = context;
    if (item->parent)
        return;
    switch (item->kind) {
    case ITEM_USER:
        v->has_messages = true;
        break;
    case ITEM_TEXT_DELTA:
    case ITEM_TEXT:
    case ITEM_PLAN:
        if (v->format == VIEW_STREAM && !item->repeated && !item->cancelled)
            add_raw_text(v, item->text);
        break;
    case ITEM_REPLY_END:
        end_line(v);
        break;
    case ITEM_CALL_SENT:
        show_call(v, item->call);
        break;
    case ITEM_CALL_ENDED:
        if (item->failed && item->verdict != ITEM_UNANSWERED)
            show_failed_call(v, item);
        break;
    case ITEM_COMPACTION:
        show_activity(v, span_of("compacted the conversation"), span_of(""));
        break;
    case ITEM_NOTICE:
    case ITEM_WARNING:
        say_text(v, item->kind == ITEM_WARNING ? "warning: " : "", item->text);
        break;
    case ITEM_RETRY:
        v->retry_delay_ms = raw_int(record_get(item->record, "delay_ms"), 0) % INT32_MAX;
        if (v->retry_delay_ms)
            v->outage = error_named(raw_inside(record_get(item->record, "kind")));
        say_text(v, "retrying: ", item->text);
        break;
    case ITEM_ERROR:
        if (item->error->kind != v->outage)
            v->outage = ERR_NONE;
        if (!item->repeated)
            say(v, "", span_of(item->error->message));
        break;
    case ITEM_RUN_END:
        show_result(v, item->record);
        break;
    default:
        if (item->type == RECORD_SESSION)
            on_session(v, item->record);
        if (item->type == RECORD_CONNECTION &&
            raw_is(record_get(item->record, "state"), "reconnecting"))
            say(v, "", span_of("the server is out of reach; reconnecting"));
    }
}

void view_record(struct view *v, struct record r) {
    v->between_runs = v->between_runs && !record_is(r, "user") && !record_is(r, "result");
    if (v->format == VIEW_RECORDS && !v->between_runs)
        record_forward(&v->out, r);
    transcript_take(&v->transcript, r, show, v);
}

void view_abort(struct view *v, const struct error *why) {
    auto_buf struct buf line = { 0 };
    record_bare_result(&line, v->session_id, span_of(""), why);
    view_record(v, record_trust(span_trim(buf_span(&line))));
}

void view_close(struct view *v) {
    end_line(v);
    if (v->outage && v->status == 1 && v->session_id && v->has_messages) {
        buf_puts(&v->errors,
                 "The session is saved. Once the provider is back, go on with: agent -c\n");
    } else if (v->activity && v->session_id && v->has_messages) {
        buf_puts(&v->errors, "Resume with: agent --session ");
        plain_add(&v->errors, span_of(v->session_id));
        buf_putc(&v->errors, '\n');
    }
}

void view_free(struct view *v) {
    buf_free(&v->out);
    buf_free(&v->errors);
    transcript_free(&v->transcript);
    free(v->session_id);
}
