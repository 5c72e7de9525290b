#include "frames/turn.h"

#include "base/mem.h"
#include "record/usage.h"

/* One event on its way. parent is the raw id of the call that started a subagent. */
struct step {
    struct turn *turn;
    struct record r;
    struct span parent;
    struct buf *out;
    size_t start; /* of the frame being written */
};

static struct buf *open_frame(struct step *s, const char *type) {
    s->start = s->out->len;
    emit_record(s->out, type);
    return s->out;
}

static void close_frame(struct step *s) {
    emit_end(s->out);
    if (s->turn->running)
        replay_add(&s->turn->replay, span_skip(buf_span(s->out), s->start));
}

static void close_nested_frame(struct step *s) {
    emit_bool(s->out, "is_subagent", s->parent.ptr != NULL);
    emit_raw(s->out, "parent_call_id", s->parent);
    close_frame(s);
}

static void bare_frame(struct step *s, const char *type) {
    open_frame(s, type);
    close_frame(s);
}

static void copy(struct step *s, const char *as, const char *key) {
    emit_raw(s->out, as, record_get(s->r, key));
}

/* A key for what belongs to this event's agent. The caller owns it. */
static char *key_of(const struct step *s, struct span id) {
    return mem_format("%.*s%.*s", SPAN_ARG(s->parent), SPAN_ARG(id));
}

static void begin(struct turn *t, struct buf *out) {
    if (t->running)
        return;
    t->running = true;
    t->failed = false;
    t->calls = 0;
    record_bare(out, "stream_start");
}

static void remember(struct turn *t, struct record message) {
    auto_mem char *id = record_is(message, "user") ? raw_dup(record_get(message, "id")) : NULL;
    if (id)
        json_set(&t->seen, id, jv_true());
}

static void on_past(struct step *s) {
    struct record stored = record_trust(record_get(s->r, "record"));
    s->turn->counted += record_is_message(stored) || record_is(stored, "compaction");
    remember(s->turn, stored);
}

static void on_history_end(struct step *s) {
    s->turn->messages = s->turn->counted;
    s->turn->counted = 0;
    s->turn->synced = true;
}

static void emit_model(const struct turn *t, struct buf *out) {
    emit_record(out, "model_info");
    emit_str(out, "model", t->model);
    emit_end(out);
}

static void on_status(struct step *s) {
    struct turn *t = s->turn;
    struct span phase = record_get(s->r, "phase"), model = record_get(s->r, "model");
    t->context_tokens = raw_int(record_get(s->r, "context_tokens"), 0);
    t->context_window = raw_int(record_get(s->r, "context_window"), 0);
    if (raw_is(phase, "waiting") || raw_is(phase, "tools"))
        begin(t, s->out);
    if (raw_inside(model).len && !(t->model && raw_is(model, t->model))) {
        free(t->model);
        t->model = raw_dup(model);
        emit_model(t, s->out);
    }
    if (raw_is(phase, "compacting") && !t->compacting)
        bare_frame(s, "compression_started");
    t->compacting = raw_is(phase, "compacting");
}

static void on_user(struct step *s) {
    begin(s->turn, s->out);
    remember(s->turn, s->r);
    replay_mark(&s->turn->replay);
}

static void end_thinking(struct step *s) {
    if (s->turn->thinking)
        bare_frame(s, "thinking_end");
    s->turn->thinking = false;
}

static void delta(struct step *s, const char *type) {
    struct span text = raw_inside(record_get(s->r, "text"));
    replay_emit_delta(s->out, type, text);
    replay_add_delta(&s->turn->replay, type, text);
}

static void on_text(struct step *s) {
    end_thinking(s);
    delta(s, "stream_delta");
}

static void on_thinking(struct step *s) {
    s->turn->thinking = s->turn->thought = true;
    delta(s, "thinking_delta");
}

static void on_assistant(struct step *s) {
    bool streamed = !s->parent.ptr && s->turn->thought;
    for (struct raw_walk w = raw_walk(record_get(s->r, "content")); !streamed && raw_next(&w);) {
        if (!raw_is(raw_get(w.value, "type"), "thinking") || raw_blank(raw_get(w.value, "text")))
            continue;
        emit_raw(open_frame(s, "turn_thinking"), "thinking", raw_get(w.value, "text"));
        close_nested_frame(s);
    }
    if (s->parent.ptr)
        return;
    end_thinking(s);
    s->turn->thought = false;
    replay_mark(&s->turn->replay);
}

static void emit_turn_so_far(const struct turn *t, struct buf *out) {
    emit_record(out, "stream_start");
    if (t->replay.truncated)
        emit_bool(out, "truncated", true);
    emit_end(out);
    buf_add(out, buf_span(&t->replay.lines));
}

/* No frame takes deltas back, but a client starts the turn afresh at each stream_start. */
static void on_retry(struct step *s) {
    struct turn *t = s->turn;
    if (t->replay.lines.len > t->replay.mark) {
        replay_void(&t->replay);
        emit_turn_so_far(t, s->out);
    }
    t->thinking = t->thought = false;
    record_forward(s->out, s->r);
}

static void on_call(struct step *s) {
    auto_mem char *key = key_of(s, record_get(s->r, "id"));
    json_set(&s->turn->inputs, key, json_of_text(record_get(s->r, "input")));
    open_frame(s, "tool_started");
    copy(s, "call_id", "id");
    copy(s, "tool", "name");
    copy(s, "args", "input");
    close_nested_frame(s);
}

struct span turn_result_text(struct record result) {
    struct span text = raw_inside(record_get(result, "content"));
    struct span reminder = raw_inside(record_get(result, "reminder"));
    return reminder.len <= text.len &&
                   span_equal(span_skip(text, text.len - reminder.len), reminder)
               ? span_head(text, text.len - reminder.len)
               : text;
}

static struct span tasks_of(const struct turn *t, const char *key) {
    return span_of(json_str(t->todos, key));
}

static struct span step_text(const struct step *s, struct span input) {
    auto_mem char *key = key_of(s, (struct span){ 0 });
    int64_t index = raw_int(raw_get(input, "index"), 0);
    for (struct raw_walk w = raw_walk(tasks_of(s->turn, key)); index > 0 && raw_next(&w);)
        if (--index == 0)
            return raw_get(w.value, "text");
    return (struct span){ 0 };
}

static void on_tool_result(struct step *s) {
    auto_mem char *key = key_of(s, record_get(s->r, "id"));
    const char *known = json_str(s->turn->inputs, key);
    struct span input = span_of(known && *known ? known : "{}");
    struct buf *out = open_frame(s, "tool_call");
    copy(s, "call_id", "id");
    copy(s, "tool", "name");
    emit_raw(out, "args", input);
    emit_quoted(out, "result", turn_result_text(s->r));
    emit_bool(out, "success", !raw_true(record_get(s->r, "is_error")));
    emit_object(out, "metadata");
    emit_members(out, record_get(s->r, "details"), (const char *[]){ NULL });
    if (raw_is(record_get(s->r, "name"), "todo"))
        emit_raw(out, "step_text", step_text(s, input));
    emit_object_end(out);
    close_nested_frame(s);
    json_set(&s->turn->inputs, key, jv_invalid());
    s->turn->calls += !s->parent.ptr;
    if (!s->parent.ptr)
        json_set(&s->turn->todos, key, jv_invalid()); /* the list of a child that this call ran */
    replay_mark(&s->turn->replay);
}

void turn_emit_tasks(struct buf *out, struct span tasks) {
    emit_array(out, "tasks");
    int64_t index = 0;
    for (struct raw_walk w = raw_walk(tasks); raw_next(&w);) {
        struct span validation = raw_get(w.value, "validation");
        emit_object(out, NULL);
        emit_int(out, "index", ++index);
        emit_raw(out, "text", raw_get(w.value, "text"));
        emit_raw(out, "status", raw_get(w.value, "status"));
        emit_raw(out, "validation", validation.ptr ? validation : span_of("null"));
        emit_object_end(out);
    }
    emit_array_end(out);
}

static void on_todos(struct step *s) {
    auto_mem char *key = key_of(s, (struct span){ 0 });
    json_set(&s->turn->todos, key, json_of_text(record_get(s->r, "tasks")));
    if (s->parent.ptr)
        return;
    turn_emit_tasks(open_frame(s, "todo_updated"), record_get(s->r, "tasks"));
    close_frame(s);
}

static void on_planning(struct step *s) {
    open_frame(s, "planning_status");
    copy(s, "phase", "phase");
    copy(s, "label", "label");
    close_nested_frame(s);
    replay_mark(&s->turn->replay);
}

static void on_plan(struct step *s) {
    open_frame(s, "plan_ready");
    copy(s, "plan", "text");
    close_nested_frame(s);
}

static void on_compaction(struct step *s) {
    s->turn->messages++;
    open_frame(s, "context_compressed");
    copy(s, "messages_before", "before");
    copy(s, "messages_after", "after");
    copy(s, "summary", "summary");
    close_frame(s);
    replay_mark(&s->turn->replay);
}

static void on_question(struct step *s) {
    auto_mem char *key = key_of(s, record_get(s->r, "id"));
    struct buf *out = open_frame(s, "permission_request");
    copy(s, "args", "input");
    emit_members(out, s->r.json, (const char *[]){ "type", "input", "asker_id", NULL });
    emit_end(out);
    json_set(&s->turn->questions, key, json_of_text(span_skip(buf_span(out), s->start)));
}

static void on_answer(struct step *s) {
    auto_mem char *key = key_of(s, record_get(s->r, "id"));
    json_set(&s->turn->questions, key, jv_invalid());
    open_frame(s, "permission_resolved");
    copy(s, "id", "id");
    copy(s, "decision", "decision");
    emit_end(s->out);
}

static void on_notice(struct step *s) {
    record_forward(s->out, s->r);
}

static void on_error(struct step *s) {
    if (raw_is(record_get(s->r, "kind"), "cancelled"))
        return;
    s->turn->failed = true;
    open_frame(s, "error");
    copy(s, "message", "message");
    copy(s, "kind", "kind");
    close_frame(s);
}

static void emit_stream_end(struct step *s) {
    struct turn *t = s->turn;
    struct buf *out = open_frame(s, "stream_end");
    copy(s, "content", "result");
    emit_int(out, "context_tokens", t->context_tokens);
    if (t->context_window)
        emit_int(out, "max_context_tokens", t->context_window);
    else
        emit_raw(out, "max_context_tokens", span_of("null"));
    emit_number(out, "elapsed_seconds", raw_number(record_get(s->r, "duration_ms"), 0) / 1000);
    emit_int(out, "tool_call_count", t->calls);
    emit_int(out, "token_count", usage_sum(usage_of(record_get(s->r, "usage"))));
    emit_int(out, "message_index", t->messages - 1);
    copy(s, "is_error", "is_error");
    emit_end(out);
}

static void on_result(struct step *s) {
    struct turn *t = s->turn;
    struct span error = record_get(s->r, "error");
    begin(t, s->out);
    end_thinking(s);
    if (error.ptr && !t->failed)
        on_error(&(struct step){ t, { .json = error }, .out = s->out });
    if (raw_is(record_get(s->r, "subtype"), "cancelled"))
        record_bare(s->out, "stream_stopped");
    else
        emit_stream_end(s);
    t->running = t->thought = false;
    free(take_mem(&t->sending));
    replay_free(&t->replay);
    jv_free(take_jv(&t->inputs));
}

static void dispatch(struct step *s);

static void on_subagent(struct step *s) {
    dispatch(&(struct step){ s->turn, record_trust(record_get(s->r, "record")),
                             record_get(s->r, "id"), s->out });
}

static const struct row {
    const char *type;
    void (*translate)(struct step *s);
    enum { OWN, NESTED_TOO, EARLY_TOO } heard;
} rows[] = {
    { "text_delta", on_text },
    { "thinking_delta", on_thinking },
    { "past", on_past, EARLY_TOO },
    { "history_end", on_history_end, EARLY_TOO },
    { "status", on_status },
    { "user", on_user },
    { "assistant", on_assistant, NESTED_TOO },
    { "tool_call", on_call, NESTED_TOO },
    { "tool_result", on_tool_result, NESTED_TOO },
    { "todos", on_todos, NESTED_TOO },
    { "planning", on_planning, NESTED_TOO },
    { "plan", on_plan, NESTED_TOO },
    { "subagent", on_subagent },
    { "compaction", on_compaction },
    { "question", on_question },
    { "answer", on_answer },
    { "retry", on_retry },
    { "notice", on_notice },
    { "error", on_error },
    { "result", on_result },
};

static void dispatch(struct step *s) {
    const struct row *row = rows;
    while (row < rows + COUNT_OF(rows) && !record_is(s->r, row->type))
        row++;
    if (row < rows + COUNT_OF(rows) &&
        (s->parent.ptr ? row->heard == NESTED_TOO : s->turn->synced || row->heard == EARLY_TOO))
        row->translate(s);
}

void turn_record(struct turn *t, struct record r, struct buf *out) {
    t->messages += record_is_message(r);
    dispatch(&(struct step){ t, r, .out = out });
}

void turn_begin(struct turn *t, const char *id, struct buf *out) {
    free(t->sending);
    t->sending = id ? mem_strdup(id) : NULL;
    begin(t, out);
}

void turn_greet(const struct turn *t, struct buf *out) {
    if (t->running)
        emit_turn_so_far(t, out);
    else
        record_bare(out, "session_sync");
    if (t->model)
        emit_model(t, out);
    for (struct json_walk w = json_walk(t->questions); json_next(&w);)
        buf_add(out, json_span(w.value));
}

bool turn_busy(const struct turn *t) {
    return t->running || t->compacting;
}

void turn_free(struct turn *t) {
    free(t->model);
    jv_free(t->seen);
    free(t->sending);
    jv_free(t->inputs);
    jv_free(t->todos);
    jv_free(t->questions);
    replay_free(&t->replay);
    *t = (struct turn){ 0 };
}
