#include "rest/history.h"

#include <time.h>

#include "base/mem.h"

struct message_writer {
    bool as_model_sees;
    struct buf messages, summary;
    struct buf thinking, calls; /* of the reply under way */
    struct {
        double began;
        int64_t calls, tokens;
    } run;
};

static void fold_lines(struct transcript *t, struct span records, item_handler *show,
                       void *context) {
    for (struct span line; span_split(&records, '\n', &line);)
        transcript_take(t, record_trust(line), show, context);
}

static void survey(void *context, const struct item *item) {
    struct history_overview *h = context;
    if (item->kind == ITEM_USER || item->kind == ITEM_TEXT || item->kind == ITEM_PLAN)
        h->last = item->record;
    if (item->kind == ITEM_TODOS)
        h->tasks = record_get(item->record, "tasks");
}

struct history_overview history_survey(struct span records) {
    struct history_overview h = { 0 };
    auto_transcript struct transcript t = { 0 };
    fold_lines(&t, records, survey, &h);
    h.messages = t.messages;
    h.context_tokens = t.context_tokens;
    return h;
}

static double seconds_of(struct record r) {
    auto_mem char *stamp = raw_dup(record_get(r, "time"));
    struct tm parts = { 0 };
    const char *fraction = stamp ? strptime(stamp, "%Y-%m-%dT%H:%M:%S", &parts) : NULL;
    return fraction ? (double)timegm(&parts) + strtod(fraction, NULL) : 0;
}

static void emit_user(struct message_writer *w, struct buf *out, const struct item *item) {
    struct record r = item->record;
    w->run.began = w->run.began > 0 ? w->run.began : seconds_of(r);
    emit_str(out, "role", item->from.ptr && !w->as_model_sees ? "system" : "user");
    emit_raw(out, "content", w->as_model_sees ? record_get(r, "text") : item->text);
    emit_raw(out, "id", record_get(r, "id"));
    if (!item->images.ptr)
        return;
    emit_array(out, "images");
    for (struct raw_walk image = raw_walk(item->images); raw_next(&image);)
        emit_raw(out, NULL, raw_get(image.value, "data"));
    emit_array_end(out);
}

static void note_call(struct message_writer *w, struct span block) {
    emit_object(&w->calls, NULL);
    emit_raw(&w->calls, "id", raw_get(block, "id"));
    emit_raw(&w->calls, "name", raw_get(block, "name"));
    emit_raw(&w->calls, "arguments", raw_get(block, "input"));
    emit_object_end(&w->calls);
    w->run.calls++;
}

static void emit_reply(struct message_writer *w, struct buf *out, const struct item *item) {
    struct record r = item->record;
    auto_buf struct buf text = { 0 };
    transcript_words(&text, r);
    w->run.tokens += usage_sum(spend_in(r).usage);
    emit_str(out, "role", "assistant");
    emit_text(out, "content", buf_span(&text));
    if (w->thinking.len)
        emit_quoted(out, "thinking", buf_span(&w->thinking));
    if (w->calls.len) {
        emit_elements(out, "tool_calls", &w->calls);
    } else if (raw_true(record_get(r, "plan"))) {
        emit_bool(out, "is_plan", true);
    } else {
        double elapsed = w->run.began > 0 ? seconds_of(r) - w->run.began : 0;
        emit_number(out, "elapsed_seconds", (double)(int64_t)(elapsed * 1000 + 0.5) / 1000);
        emit_int(out, "tool_call_count", w->run.calls);
        emit_int(out, "token_count", w->run.tokens);
        memset(&w->run, 0, sizeof w->run);
    }
    buf_free(&w->thinking);
    buf_free(&w->calls);
}

static void emit_result(struct message_writer *w, struct buf *out, const struct item *item) {
    emit_str(out, "role", "tool");
    emit_quoted(out, "content",
                raw_inside(w->as_model_sees ? record_get(item->record, "content") : item->text));
    emit_raw(out, "tool_call_id", item->call->id);
    emit_raw(out, "name", item->call->name);
    emit_bool(out, "success", !item->failed);
}

static void emit_summary(struct message_writer *w, struct buf *out, const struct item *item) {
    emit_str(out, "role", "system");
    emit_raw(out, "content", item->text);
    emit_bool(out, w->as_model_sees ? "is_summary" : "is_compression", true);
}

static void show(void *context, const struct item *item) {
    static void (*const emitters[ITEM_OTHER + 1])(struct message_writer *, struct buf *,
                                                  const struct item *) = {
        [ITEM_USER] = emit_user,          [ITEM_MODEL_ONLY] = emit_user,
        [ITEM_REPLY_END] = emit_reply,    [ITEM_CALL_ENDED] = emit_result,
        [ITEM_COMPACTION] = emit_summary,
    };
    struct message_writer *w = context;
    if (item->kind == ITEM_THINKING)
        buf_add(&w->thinking, raw_inside(item->text));
    if (item->kind == ITEM_CALL && item->block.ptr)
        note_call(w, item->block);
    if (!emitters[item->kind] || item->verdict == ITEM_UNANSWERED ||
        (item->kind == ITEM_MODEL_ONLY && !w->as_model_sees))
        return;
    /* The model sees the summary before the messages that were kept. */
    struct buf *out =
        item->kind == ITEM_COMPACTION && w->as_model_sees ? &w->summary : &w->messages;
    emit_object(out, NULL);
    emitters[item->kind](w, out, item);
    emit_raw(out, "created_at", record_get(item->record, "time"));
    emit_object_end(out);
}

void history_emit(struct buf *out, struct span records, bool as_model_sees) {
    struct message_writer w = { as_model_sees };
    auto_transcript struct transcript t = { 0 };
    fold_lines(&t, records, show, &w);
    emit_array(out, "messages");
    emit_raw(out, NULL, buf_span(&w.summary));
    emit_raw(out, NULL, buf_span(&w.messages));
    emit_array_end(out);
    buf_free(&w.summary);
    buf_free(&w.messages);
}
