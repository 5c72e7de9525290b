#include "run/intake.h"

#include "base/mem.h"
#include "tools/todo.h"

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

static enum progress refuse(struct intake *in, enum error_kind kind, const char *what,
                            const char *why) {
    inbox_forget(in->inbox, in->message->record);
    intake_free(in);
    if (in->opens)
        return core_fail(in->core, kind, "%s: %s", what, why);
    record_notice(&in->core->events, "warning", "%s: %s", what, why);
    return DONE;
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
static bool emit_message(struct buf *line, const struct intake *in, struct span expanded) {
    struct record message = in->message->record;
    auto_buf struct buf expansion = { 0 }, reminder = { 0 };
    raw_text(&expansion, raw_get(expanded, "text"));
    todo_remind(&reminder, in->session->todos);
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
    auto_buf struct buf environment = { 0 };
    buf_add(&environment, buf_span(&in->environment));
    if (in->preface)
        buf_printf(&environment, "%s<environment>\n%s</environment>", environment.len ? "\n" : "",
                   in->preface);
    if (environment.len)
        emit_text(line, "environment", buf_span(&environment));
    emit_images(line, images, raw_get(expanded, "images"));
    emit_raw(line, "id", record_get(message, "id"));
    emit_raw(line, "from", record_get(message, "from"));
    emit_str(line, "run", in->run);
    emit_end(line);
    return true;
}

static enum progress store(struct intake *in) {
    struct span expanded = in->asked ? stages_answer(in->stages).json : (struct span){ 0 };
    auto_mem char *error = in->asked && !expanded.ptr ? mem_strdup("its stage died")
                                                      : raw_dup(raw_get(expanded, "error"));
    if (error && in->opens)
        return refuse(in, ERR_INPUT, "cannot expand the message", error);
    if (error)
        record_notice(&in->core->events, "warning", "the message goes as it was typed: %s", error);
    auto_buf struct buf line = { 0 };
    if (!emit_message(&line, in, error ? (struct span){ 0 } : expanded))
        return refuse(in, ERR_USAGE, "the message is empty", "give it a \"text\"");
    intake_free(in);
    session_add(in->session, buf_span(&line));
    return DONE;
}

/* The tool stage lets tools read the paths in such a message. */
static bool is_from_keyboard(const struct intake *in) {
    return raw_true(record_get(in->message->record, "keyboard"));
}

/* The stage that may have something to fill in, or -1. A plugin's text is never expanded, as that
 * would let it read files. */
static int expander(const struct intake *in) {
    struct span text = buf_span(&in->text);
    if (record_get(in->message->record, "from").ptr)
        return -1;
    if (!span_starts(text, "/"))
        return strpbrk(text.ptr, is_from_keyboard(in) ? "@/" : "@") ? STAGE_TOOL : -1;
    bool expands = false;
    int stage = catalog_command(in->catalog, span_head(text, strcspn(text.ptr, " \t\n")), &expands);
    return expands ? stage : STAGE_TOOL;
}

/* A key command would otherwise wait for the first request: too late to mask an attachment. */
static void ask_for_key(struct intake *in) {
    if (strchr(buf_str(&in->text), '@') && stage_is_ours(in->stages, STAGE_STREAM))
        record_bare(stage_ask(in->stages, STAGE_STREAM, "key_found"), "find_key");
}

static bool ask_to_expand(struct intake *in) {
    int stage = expander(in);
    if (stage < 0)
        return false;
    struct buf *out = stage_ask(in->stages, stage, "expanded");
    emit_record(out, "expand");
    emit_text(out, "text", buf_span(&in->text));
    emit_raw(out, "remote", record_get(in->message->record, "remote"));
    if (is_from_keyboard(in) && !in->rewritten)
        emit_bool(out, "keyboard", true);
    emit_end(out);
    return true;
}

static bool ask_for_bearings(struct intake *in) {
    if (!in->opens || !raw_true(stage_feature(in->stages, STAGE_TOOL, "bearings")))
        return false;
    record_bare(stage_ask(in->stages, STAGE_TOOL, "bearings"), "get_bearings");
    return true;
}

/* Whether it is the last line with its label that the model has in view. */
static bool is_known(const struct context *context, struct span line) {
    auto_mem char *label = mem_format("\n%.*s:", (int)strcspn(line.ptr, ":\n"), line.ptr);
    for (size_t i = context->count; i-- > 0;) {
        if (context->messages[i].type != RECORD_USER)
            continue;
        auto_mem char *told = raw_dup(record_get(context->messages[i].record, "environment"));
        const char *at = told ? strstr(told, label) : NULL;
        if (at)
            return span_equal(span_head(span_of(at + 1), strcspn(at + 1, "\n")), line);
    }
    return false;
}

/* Earlier messages stay as the provider has cached them, so a later one tells what has changed. */
static enum progress take_bearings(struct intake *in) {
    struct record answer = stages_answer(in->stages);
    auto_buf struct buf all = { 0 }, news = { 0 };
    in->asked = false;
    raw_text(&all, record_get(answer, "text"));
    for (struct span rest = buf_span(&all), line; span_split(&rest, '\n', &line);)
        if (!is_known(&in->session->context, line))
            buf_printf(&news, "%.*s\n", SPAN_ARG(line));
    raw_text(&news, record_get(answer, "ended"));
    if (news.len)
        buf_printf(&in->environment, "<environment>\n%s</environment>", news.data);
    return AGAIN;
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
        buf_set(&in->literal, prompt);
    }
}

/* A hook stage that died has allowed nothing. */
static enum progress obey_verdict(struct intake *in) {
    struct record verdict = stages_answer(in->stages);
    in->asked = false;
    if (!raw_is(record_get(verdict, "decision"), "allow")) {
        auto_mem char *reason = raw_dup(record_get(verdict, "reason"));
        return refuse(in, ERR_POLICY, "a hook blocked the message",
                      reason             ? reason
                      : verdict.json.ptr ? "it gave no reason"
                                         : "the hook stage died");
    }
    auto_buf struct buf prompt = { 0 };
    struct span rewritten = raw_get(record_get(verdict, "arguments"), "prompt");
    raw_text(&prompt, rewritten);
    if (raw_kind(rewritten) == RAW_STRING) {
        rewrite(in, buf_span(&prompt));
        in->rewritten = true;
    }
    return AGAIN;
}

static bool ask_hook(struct intake *in, enum event_id event) {
    if (!hooks_want(in->hooks, event))
        return false;
    auto_buf struct buf prompt = { 0 };
    struct span text = buf_span(&in->text), literal = buf_span(&in->literal);
    buf_add(&prompt, text);
    buf_add(&prompt, gap(text, literal));
    buf_add(&prompt, literal);
    return hooks_prompt(in->hooks, event, buf_span(&prompt));
}

void intake_begin(struct intake *in, struct held *message, bool opens) {
    in->message = message;
    in->opens = opens;
    in->asked = in->rewritten = false;
    in->state = opens ? INTAKE_START_HOOK : INTAKE_INPUT_HOOK;
    raw_text(&in->text, record_get(message->record, "text"));
    raw_text(&in->literal, record_get(message->record, "literal"));
}

/* The tool stage is first asked for the secrets of any .env file that is new. */
static enum progress tell(struct intake *in) {
    struct record told = in->message->record;
    auto_buf struct buf line = { 0 }, masked = { 0 };
    if (!in->asked && raw_true(stage_feature(in->stages, STAGE_TOOL, "pings"))) {
        buf_puts(stage_ask(in->stages, STAGE_TOOL, "pong"), "{\"type\":\"ping\",\"masks\":true}\n");
        in->asked = true;
        return AGAIN;
    }
    if (raw_blank(record_get(told, "text")))
        return refuse(in, ERR_USAGE, "there is nothing to tell", "give it a \"text\"");
    emit_record(&line, "user");
    emit_raw(&line, "text", record_get(told, "text"));
    if (!raw_blank(record_get(told, "typed")))
        emit_raw(&line, "typed", record_get(told, "typed"));
    emit_str(&line, "from", "shell");
    emit_str(&line, "run", in->opens ? NULL : in->run);
    emit_end(&line);
    intake_free(in);
    session_add(in->session, masks_hide_record(&in->stages->masks, record_in(&line), &masked).json);
    return DONE;
}

enum progress intake_step(struct intake *in) {
    if (record_is(in->message->record, "tell"))
        return tell(in);
    if (in->state == INTAKE_STORE)
        return store(in);
    if (in->asked)
        return in->state == INTAKE_FIND_KEY ? take_bearings(in) : obey_verdict(in);
    if (in->state == INTAKE_BEARINGS)
        in->asked = ask_for_bearings(in);
    else if (in->state == INTAKE_FIND_KEY)
        ask_for_key(in);
    else if (in->state == INTAKE_EXPAND)
        in->asked = ask_to_expand(in);
    else
        in->asked = ask_hook(in, in->state == INTAKE_START_HOOK ? EVENT_AGENT_START : EVENT_INPUT);
    in->state++;
    return AGAIN;
}

void intake_abandon(struct intake *in) {
    if (in->message && in->opens)
        inbox_forget(in->inbox, in->message->record);
    else if (in->message)
        inbox_put_back(in->inbox, in->message);
    intake_free(in);
}

static void store_own(struct intake *in, struct span text, bool hidden, struct spend spend) {
    auto_buf struct buf line = { 0 };
    emit_record(&line, "user");
    emit_text(&line, "text", text);
    emit_str(&line, "typed", hidden ? "" : NULL); /* the text may quote a closing tag */
    emit_str(&line, "from", "agent-loop");
    emit_str(&line, "run", in->run);
    if (usage_sum(spend.usage))
        spend_emit(&line, "cost_usd", spend);
    emit_end(&line);
    session_add(in->session, buf_span(&line));
}

void intake_nudge(struct intake *in, const char *format, ...) {
    auto_buf struct buf text = { 0 };
    va_list args;
    va_start(args, format);
    buf_vprintf(&text, format, args);
    va_end(args);
    store_own(in, buf_span(&text), false, (struct spend){ 0 });
}

void intake_note_spent(struct intake *in, struct spend spend, const char *format, ...) {
    auto_buf struct buf text = { 0 };
    va_list args;
    va_start(args, format);
    buf_puts(&text, "<environment>\n");
    buf_vprintf(&text, format, args);
    buf_puts(&text, "\n</environment>");
    va_end(args);
    store_own(in, buf_span(&text), true, spend);
}

void intake_free(struct intake *in) {
    free(take_mem(&in->message));
    buf_free(&in->text);
    buf_free(&in->literal);
    buf_free(&in->environment);
    in->preface = NULL;
}
