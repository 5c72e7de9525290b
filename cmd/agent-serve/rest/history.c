#include "rest/history.h"

#include <time.h>

#include "base/mem.h"
#include "frames/turn.h"
#include "record/usage.h"

/* What a run has come to so far. */
struct tally {
    double began;
    int64_t calls, tokens;
};

void history_text(struct buf *out, struct record message) {
    struct span typed = record_get(message, "typed");
    if (record_is(message, "assistant"))
        record_reply_text(out, message);
    else
        raw_text(out, typed.ptr ? typed : record_get(message, "text"));
}

static bool has_text(struct record reply) {
    for (struct raw_walk w = raw_walk(record_get(reply, "content")); raw_next(&w);)
        if (raw_is(raw_get(w.value, "type"), "text") && !raw_blank(raw_get(w.value, "text")))
            return true;
    return false;
}

struct history history_survey(struct span records) {
    struct history h = { 0 };
    for (struct span line; span_split(&records, '\n', &line);) {
        struct record r = record_trust(line);
        h.messages += record_is_message(r) || record_is(r, "compaction");
        if (record_is(r, "user") || (record_is(r, "assistant") && has_text(r)))
            h.last = r;
        int64_t used = record_is(r, "assistant") ? usage_sum(usage_of(record_get(r, "usage"))) : 0;
        h.context_tokens = used ? used : h.context_tokens;
        if (record_is(r, "todos"))
            h.tasks = record_get(r, "tasks");
    }
    return h;
}

static double seconds_of(struct record r) {
    auto_mem char *stamp = raw_dup(record_get(r, "time"));
    struct tm parts = { 0 };
    const char *fraction = stamp ? strptime(stamp, "%Y-%m-%dT%H:%M:%S", &parts) : NULL;
    return fraction ? (double)timegm(&parts) + strtod(fraction, NULL) : 0;
}

static void emit_user(struct buf *out, struct record r, bool as_model_sees) {
    struct span typed = record_get(r, "typed");
    emit_str(out, "role", record_get(r, "from").ptr && !as_model_sees ? "system" : "user");
    emit_raw(out, "content", typed.ptr && !as_model_sees ? typed : record_get(r, "text"));
    emit_raw(out, "id", record_get(r, "id"));
    if (!record_get(r, "images").ptr)
        return;
    emit_array(out, "images");
    for (struct raw_walk w = raw_walk(record_get(r, "images")); raw_next(&w);)
        emit_raw(out, NULL, raw_get(w.value, "data"));
    emit_array_end(out);
}

static void emit_assistant(struct buf *out, struct record r, struct tally *run) {
    auto_buf struct buf text = { 0 }, thinking = { 0 }, calls = { 0 };
    record_reply_text(&text, r);
    for (struct raw_walk w = raw_walk(record_get(r, "content")); raw_next(&w);) {
        if (raw_is(raw_get(w.value, "type"), "thinking"))
            buf_add(&thinking, raw_inside(raw_get(w.value, "text")));
        if (!raw_is(raw_get(w.value, "type"), "tool_call"))
            continue;
        emit_object(&calls, NULL);
        emit_raw(&calls, "id", raw_get(w.value, "id"));
        emit_raw(&calls, "name", raw_get(w.value, "name"));
        emit_raw(&calls, "arguments", raw_get(w.value, "input"));
        emit_object_end(&calls);
        run->calls++;
    }
    run->tokens += usage_sum(usage_of(record_get(r, "usage")));
    emit_str(out, "role", "assistant");
    emit_text(out, "content", buf_span(&text));
    if (thinking.len)
        emit_quoted(out, "thinking", buf_span(&thinking));
    if (calls.len) {
        emit_elements(out, "tool_calls", &calls);
    } else if (raw_true(record_get(r, "plan"))) {
        emit_bool(out, "is_plan", true);
    } else {
        double elapsed = run->began > 0 ? seconds_of(r) - run->began : 0;
        emit_number(out, "elapsed_seconds", (double)(int64_t)(elapsed * 1000 + 0.5) / 1000);
        emit_int(out, "tool_call_count", run->calls);
        emit_int(out, "token_count", run->tokens);
        *run = (struct tally){ 0 };
    }
}

static void emit_result(struct buf *out, struct record r, bool as_model_sees) {
    emit_str(out, "role", "tool");
    emit_quoted(out, "content",
                as_model_sees ? raw_inside(record_get(r, "content")) : turn_result_text(r));
    emit_raw(out, "tool_call_id", record_get(r, "id"));
    emit_raw(out, "name", record_get(r, "name"));
    emit_bool(out, "success", !raw_true(record_get(r, "is_error")));
}

static void emit_message(struct buf *out, struct record r, struct tally *run, bool as_model_sees) {
    emit_object(out, NULL);
    if (record_is(r, "user")) {
        run->began = run->began > 0 ? run->began : seconds_of(r);
        emit_user(out, r, as_model_sees);
    } else if (record_is(r, "assistant")) {
        emit_assistant(out, r, run);
    } else if (record_is(r, "tool_result")) {
        emit_result(out, r, as_model_sees);
    } else {
        emit_str(out, "role", "system");
        emit_raw(out, "content", record_get(r, "summary"));
        emit_bool(out, as_model_sees ? "is_summary" : "is_compression", true);
    }
    emit_raw(out, "created_at", record_get(r, "time"));
    emit_object_end(out);
}

void history_emit(struct buf *out, struct span records, bool as_model_sees) {
    struct tally run = { 0 };
    emit_array(out, "messages");
    /* The model sees the summary before the messages that were kept. */
    for (struct span rest = records, line; as_model_sees && span_split(&rest, '\n', &line);)
        if (record_is(record_trust(line), "compaction"))
            emit_message(out, record_trust(line), &run, true);
    for (struct span line; span_split(&records, '\n', &line);) {
        struct record r = record_trust(line);
        if (record_is_message(r) || (record_is(r, "compaction") && !as_model_sees))
            emit_message(out, r, &run, as_model_sees);
    }
    emit_array_end(out);
}
