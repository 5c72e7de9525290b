#include "run/intake.h"

#include "base/mem.h"
#include "machine/state.h"

static struct span gap(struct span text, struct span literal) {
    return span_of(text.len && literal.len ? "\n\n" : "");
}

static void emit_joined(struct buf *out, const char *key, struct span text, struct span literal,
                        struct span tail) {
    const struct span parts[] = { text, gap(text, literal), literal, tail };
    emit_key(out, key);
    buf_putc(out, '"');
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        emit_escaped(out, parts[i]);
    buf_putc(out, '"');
}

static void refuse(struct machine *m, enum error_kind kind, const char *what, const char *why) {
    struct intake *in = &m->intake;
    commands_forget(m, in->message->record);
    if (in->opens)
        job_stop(m, kind, "%s: %s", what, why);
    else
        record_notice(&m->events, "warning", "%s: %s", what, why);
    free(take_mem(&in->message));
    job_then(m, WAIT_NONE, in->then);
}

static void emit_images(struct buf *out, struct span given, struct span attached) {
    const struct span lists[] = { given, attached };
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        for (struct raw_walk w = raw_walk(lists[i]); raw_next(&w);) {
            if (count++ == 0)
                emit_array(out, "images");
            emit_raw(out, NULL, w.value);
        }
    }
    if (count)
        emit_array_end(out);
}

/* False if it is empty. expanded is a raw expanded record, or missing. A message may be huge, so
 * its parts are not copied to be joined. */
static bool emit_message(struct buf *line, const struct machine *m, struct span expanded) {
    const struct intake *in = &m->intake;
    struct record message = in->message->record;
    auto_buf struct buf expansion = { 0 }, reminder = { 0 };
    raw_text(&expansion, raw_get(expanded, "text"));
    todo_remind(&reminder, &m->todos);
    struct span typed = buf_span(&in->text), literal = buf_span(&in->literal);
    struct span words = expansion.len ? buf_span(&expansion) : typed;
    struct span images = record_get(message, "images");
    struct raw_walk any = raw_walk(images);
    if (span_trim(words).len == 0 && span_trim(literal).len == 0 && !raw_next(&any))
        return false;
    emit_record(line, "user");
    emit_joined(line, "text", words, literal, buf_span(&reminder));
    if (reminder.len || !span_equal(words, typed))
        emit_joined(line, "typed", typed, literal, (struct span){ 0 });
    emit_images(line, images, raw_get(expanded, "images"));
    emit_raw(line, "id", record_get(message, "id"));
    emit_raw(line, "from", record_get(message, "from"));
    emit_str(line, "run", m->checkpoint.run.text);
    emit_end(line);
    return true;
}

static void store_message(struct machine *m, struct span expanded) {
    auto_buf struct buf line = { 0 };
    if (!emit_message(&line, m, expanded)) {
        refuse(m, ERR_USAGE, "the message is empty", "give it a \"text\"");
        return;
    }
    intake_free(&m->intake);
    store_add(m, buf_span(&line));
    job_then(m, WAIT_NONE, m->intake.then);
}

static void take_expansion(struct machine *m) {
    struct record expanded = job_answer(m);
    auto_mem char *error =
        expanded.json.ptr ? raw_dup(record_get(expanded, "error")) : mem_strdup("its stage died");
    if (error && m->intake.opens) {
        refuse(m, ERR_INPUT, "cannot expand the message", error);
        return;
    }
    if (error)
        record_notice(&m->events, "warning", "the message goes as it was typed: %s", error);
    store_message(m, error ? (struct span){ 0 } : expanded.json);
}

/* The stage that may have something to fill in, or -1. A plugin's text is never expanded, as that
 * would let it read files. */
static int expander(const struct machine *m) {
    struct span text = buf_span(&m->intake.text);
    if (record_get(m->intake.message->record, "from").ptr)
        return -1;
    if (!span_starts(text, "/"))
        return memchr(text.ptr, '@', text.len) ? STAGE_TOOL : -1;
    bool expands = false;
    int stage = catalog_command(m, span_head(text, strcspn(text.ptr, " \t\n")), &expands);
    return expands ? stage : STAGE_TOOL;
}

static void expand(struct machine *m) {
    int stage = expander(m);
    if (stage < 0) {
        store_message(m, (struct span){ 0 });
        return;
    }
    struct buf *out = stage_out(m, stage);
    emit_record(out, "expand");
    emit_text(out, "text", buf_span(&m->intake.text));
    emit_raw(out, "remote", record_get(m->intake.message->record, "remote"));
    emit_end(out);
    job_await(m, stage, "expanded", take_expansion);
}

/* Hooks see one prompt. Whatever may have come from the literal part stays unexpanded. */
static void rewrite(struct intake *in, struct span prompt) {
    auto_buf struct buf tail = { 0 };
    buf_puts(&tail, "\n\n");
    buf_add(&tail, buf_span(&in->literal));
    size_t head = prompt.len - tail.len;
    buf_resize(&in->text, 0);
    if (in->literal.len == 0) {
        buf_add(&in->text, prompt);
    } else if (prompt.len >= tail.len && span_equal(span_skip(prompt, head), buf_span(&tail))) {
        buf_add(&in->text, span_head(prompt, head));
    } else {
        buf_resize(&in->literal, 0);
        buf_add(&in->literal, prompt);
    }
}

/* Whether the message may go on. A hook stage that died has allowed nothing. */
static bool obey_verdict(struct machine *m) {
    struct record verdict = job_answer(m);
    if (!raw_is(record_get(verdict, "decision"), "allow")) {
        auto_mem char *reason = raw_dup(record_get(verdict, "reason"));
        refuse(m, ERR_POLICY, "a hook blocked the message",
               reason             ? reason
               : verdict.json.ptr ? "it gave no reason"
                                  : "the hook stage died");
        return false;
    }
    auto_buf struct buf prompt = { 0 };
    struct span rewritten = raw_get(record_get(verdict, "arguments"), "prompt");
    raw_text(&prompt, rewritten);
    if (raw_kind(rewritten) == RAW_STRING)
        rewrite(&m->intake, buf_span(&prompt));
    return true;
}

static void ask_hook(struct machine *m, enum event_id event, step *then) {
    auto_buf struct buf prompt = { 0 };
    struct span text = buf_span(&m->intake.text), literal = buf_span(&m->intake.literal);
    buf_add(&prompt, text);
    buf_add(&prompt, gap(text, literal));
    buf_add(&prompt, literal);
    hooks_prompt(m, event, buf_span(&prompt), then);
}

static void after_input(struct machine *m) {
    if (obey_verdict(m))
        expand(m);
}

static void check_input(struct machine *m) {
    if (hooks_want(m, EVENT_INPUT))
        ask_hook(m, EVENT_INPUT, after_input);
    else
        expand(m);
}

static void after_agent_start(struct machine *m) {
    if (obey_verdict(m))
        check_input(m);
}

void intake_begin(struct machine *m, struct held *message, bool opens, step *then) {
    struct intake *in = &m->intake;
    intake_free(in);
    *in = (struct intake){ .message = message, .opens = opens, .then = then };
    raw_text(&in->text, record_get(message->record, "text"));
    raw_text(&in->literal, record_get(message->record, "literal"));
    if (opens && hooks_want(m, EVENT_AGENT_START))
        ask_hook(m, EVENT_AGENT_START, after_agent_start);
    else
        check_input(m);
}

void intake_abandon(struct machine *m) {
    auto_mem struct held *message = take_mem(&m->intake.message);
    if (message)
        commands_forget(m, message->record);
    if (!message || m->intake.opens)
        return;
    if (m->life == LIVING)
        commands_put_back(m, message);
    else
        commands_return(m, message->record);
}

void intake_nudge(struct machine *m, const char *format, ...) {
    auto_buf struct buf text = { 0 }, line = { 0 };
    va_list args;
    va_start(args, format);
    buf_vprintf(&text, format, args);
    va_end(args);
    emit_record(&line, "user");
    emit_text(&line, "text", buf_span(&text));
    emit_str(&line, "from", "agent-loop");
    emit_str(&line, "run", m->checkpoint.run.text);
    emit_end(&line);
    store_add(m, buf_span(&line));
}

void intake_free(struct intake *in) {
    free(take_mem(&in->message));
    buf_free(&in->text);
    buf_free(&in->literal);
}
