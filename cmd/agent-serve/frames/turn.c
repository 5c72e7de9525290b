#include "frames/turn.h"

#include "base/limits.h"
#include "base/mem.h"
#include "json/emit.h"

#define MOST (2 * MIB)
#define LONGEST_RUN (64 * KIB)
#define DELTA_END "\"}\n"

static void make_room(struct replay *r) {
    if (r->lines.len <= MOST)
        return;
    const char *from = r->lines.data + r->lines.len - MOST / 2;
    size_t cut = (size_t)((const char *)memchr(from, '\n', MOST / 2) + 1 - r->lines.data);
    buf_drop(&r->lines, cut);
    r->mark = r->mark > cut ? r->mark - cut : 0;
    r->run = NULL;
    r->truncated = true;
}

static void replay_add(struct replay *r, struct span line) {
    buf_add(&r->lines, line);
    r->run = NULL;
    make_room(r);
}

static void replay_emit_delta(struct buf *out, const char *type, struct span text) {
    emit_record(out, type);
    emit_quoted(out, "delta", text);
    emit_end(out);
}

/* type is a literal; text is escaped, and has no quotes. */
static void replay_add_delta(struct replay *r, const char *type, struct span text) {
    bool same_stretch = r->lines.len / LONGEST_RUN == (r->lines.len + text.len) / LONGEST_RUN;
    if (r->run && strcmp(r->run, type) == 0 && same_stretch) {
        buf_resize(&r->lines, r->lines.len - strlen(DELTA_END));
        buf_add(&r->lines, text);
        buf_puts(&r->lines, DELTA_END);
    } else {
        replay_emit_delta(&r->lines, type, text);
    }
    r->run = type;
    make_room(r);
}

/* A retry takes back only the frames that come after this mark. */
static void replay_mark(struct replay *r) {
    r->mark = r->lines.len;
    r->run = NULL;
}

static void replay_free(struct replay *r) {
    buf_free(&r->lines);
    *r = (struct replay){ 0 };
}

/* What the functions that turn one record's items into frames share. */
struct frame_writer {
    struct turn *turn;
    struct buf *out;
    const struct item *item;
    size_t start; /* of the frame being written */
};

static struct buf *open_frame(struct frame_writer *s, const char *type) {
    s->start = s->out->len;
    emit_record(s->out, type);
    return s->out;
}

static void close_frame(struct frame_writer *s) {
    emit_end(s->out);
    if (s->turn->running)
        replay_add(&s->turn->replay, span_skip(buf_span(s->out), s->start));
}

static void close_nested_frame(struct frame_writer *s) {
    const struct item_call *parent = s->item->parent;
    emit_bool(s->out, "is_subagent", parent != NULL);
    if (parent)
        emit_raw(s->out, "parent_call_id", parent->id);
    close_frame(s);
}

static void bare_frame(struct frame_writer *s, const char *type) {
    open_frame(s, type);
    close_frame(s);
}

static void copy(struct frame_writer *s, const char *as, const char *key) {
    emit_raw(s->out, as, record_get(s->item->record, key));
}

static void begin(struct turn *t, struct buf *out) {
    if (t->running)
        return;
    t->running = true;
    t->calls = 0;
    record_bare(out, "stream_start");
}

static void remember(struct turn *t, const struct item *item) {
    auto_mem char *id = item->type == RECORD_USER ? raw_dup(record_get(item->record, "id")) : NULL;
    if (id)
        json_set(&t->seen, id, jv_true());
}

static void emit_model(const struct turn *t, struct buf *out) {
    emit_record(out, "model_info");
    emit_str(out, "model", t->model);
    emit_end(out);
}

static void on_status(struct frame_writer *s) {
    struct turn *t = s->turn;
    struct span model = record_get(s->item->record, "model");
    enum transcript_phase phase = t->transcript.phase;
    if (phase == PHASE_WAITING || phase == PHASE_TOOLS)
        begin(t, s->out);
    if (raw_inside(model).len && !(t->model && raw_is(model, t->model))) {
        free(t->model);
        t->model = raw_dup(model);
        emit_model(t, s->out);
    }
    if (phase == PHASE_COMPACTING && !t->compacting)
        bare_frame(s, "compression_started");
    t->compacting = phase == PHASE_COMPACTING;
}

static void on_user(struct frame_writer *s) {
    begin(s->turn, s->out);
    remember(s->turn, s->item);
    replay_mark(&s->turn->replay);
}

static void end_thinking(struct frame_writer *s) {
    if (s->turn->thinking)
        bare_frame(s, "thinking_end");
    s->turn->thinking = false;
}

static void delta(struct frame_writer *s, const char *type) {
    struct span text = raw_inside(s->item->text);
    replay_emit_delta(s->out, type, text);
    replay_add_delta(&s->turn->replay, type, text);
}

static void on_text(struct frame_writer *s) {
    end_thinking(s);
    delta(s, "stream_delta");
}

static void on_thinking(struct frame_writer *s) {
    s->turn->thinking = true;
    delta(s, "thinking_delta");
}

/* A subagent's deltas are not sent. */
static void on_thought(struct frame_writer *s) {
    if (s->item->repeated && !s->item->parent)
        return;
    emit_raw(open_frame(s, "turn_thinking"), "thinking", s->item->text);
    close_nested_frame(s);
}

static void on_reply_end(struct frame_writer *s) {
    end_thinking(s);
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
static void on_retry(struct frame_writer *s) {
    struct turn *t = s->turn;
    if (t->replay.lines.len > t->replay.mark) {
        buf_resize(&t->replay.lines, t->replay.mark);
        t->replay.run = NULL;
        emit_turn_so_far(t, s->out);
    }
    t->thinking = false;
    record_forward(s->out, s->item->record);
}

static struct buf *open_call_frame(struct frame_writer *s, const char *type) {
    const struct item_call *call = s->item->call;
    emit_raw(open_frame(s, type), "call_id", call->id);
    emit_raw(s->out, "tool", call->name);
    emit_raw(s->out, "args", call->input);
    return s->out;
}

static void on_call(struct frame_writer *s) {
    open_call_frame(s, "tool_started");
    close_nested_frame(s);
}

/* The text of the task that a call of todo names. */
static struct span step_text(const struct item *item) {
    int64_t index = raw_int(raw_get(item->call->input, "index"), 0);
    for (struct raw_walk w = raw_walk(item->tasks); index > 0 && raw_next(&w);)
        if (--index == 0)
            return raw_get(w.value, "text");
    return (struct span){ 0 };
}

static void on_call_ended(struct frame_writer *s) {
    const struct item *item = s->item;
    if (item->verdict == ITEM_UNANSWERED)
        return;
    struct buf *out = open_call_frame(s, "tool_call");
    emit_quoted(out, "result", raw_inside(item->text));
    emit_bool(out, "success", !item->failed);
    emit_object(out, "metadata");
    emit_members(out, item->details, (const char *[]){ NULL });
    if (raw_is(item->call->name, "todo"))
        emit_raw(out, "step_text", step_text(item));
    emit_object_end(out);
    close_nested_frame(s);
    s->turn->calls += !item->parent;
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

static void on_todos(struct frame_writer *s) {
    turn_emit_tasks(open_frame(s, "todo_updated"), s->item->tasks);
    close_frame(s);
}

static void on_planning(struct frame_writer *s) {
    open_frame(s, "planning_status");
    copy(s, "phase", "phase");
    copy(s, "label", "label");
    close_nested_frame(s);
    replay_mark(&s->turn->replay);
}

static void on_plan(struct frame_writer *s) {
    if (s->item->type != RECORD_PLAN) /* that follows the reply which stores it */
        return;
    emit_raw(open_frame(s, "plan_ready"), "plan", s->item->text);
    close_nested_frame(s);
}

static void on_compaction(struct frame_writer *s) {
    open_frame(s, "context_compressed");
    copy(s, "messages_before", "before");
    copy(s, "messages_after", "after");
    copy(s, "summary", "summary");
    close_frame(s);
    replay_mark(&s->turn->replay);
}

static void on_question(struct frame_writer *s) {
    auto_mem char *key = span_dup(record_get(s->item->record, "id"));
    struct buf *out = open_frame(s, "permission_request");
    copy(s, "args", "input");
    emit_members(out, s->item->record.json, (const char *[]){ "type", "input", "asker_id", NULL });
    emit_end(out);
    json_set(&s->turn->questions, key, json_of_text(span_skip(buf_span(out), s->start)));
}

static void on_answer(struct frame_writer *s) {
    auto_mem char *key = span_dup(record_get(s->item->record, "id"));
    json_set(&s->turn->questions, key, jv_invalid());
    open_frame(s, "permission_resolved");
    copy(s, "id", "id");
    copy(s, "decision", "decision");
    emit_end(s->out);
}

static void on_other(struct frame_writer *s) {
    if (s->item->type == RECORD_QUESTION)
        on_question(s);
    if (s->item->type == RECORD_ANSWER)
        on_answer(s);
}

static void on_notice(struct frame_writer *s) {
    emit_str(open_frame(s, "notice"), "level", s->item->kind == ITEM_WARNING ? "warning" : "info");
    emit_raw(s->out, "message", s->item->text);
    emit_end(s->out);
}

static void on_error(struct frame_writer *s) {
    const struct item *item = s->item;
    if (item->type == RECORD_RESULT) {
        begin(s->turn, s->out);
        end_thinking(s);
    }
    if (item->error->kind == ERR_CANCELLED || (item->repeated && item->type == RECORD_RESULT))
        return;
    emit_str(open_frame(s, "error"), "message", item->error->message);
    emit_str(s->out, "kind", error_name(item->error->kind));
    close_frame(s);
}

static void emit_stream_end(struct frame_writer *s) {
    const struct transcript *t = &s->turn->transcript;
    struct record r = s->item->record;
    struct buf *out = open_frame(s, "stream_end");
    copy(s, "content", "result");
    emit_int(out, "context_tokens", t->context_tokens);
    if (t->context_window)
        emit_int(out, "max_context_tokens", t->context_window);
    else
        emit_raw(out, "max_context_tokens", span_of("null"));
    emit_number(out, "elapsed_seconds", raw_number(record_get(r, "duration_ms"), 0) / 1000);
    emit_int(out, "tool_call_count", s->turn->calls);
    emit_int(out, "token_count", usage_sum(usage_of(record_get(r, "usage"))));
    emit_int(out, "message_index", t->messages - 1);
    copy(s, "is_error", "is_error");
    emit_end(out);
}

static void on_run_end(struct frame_writer *s) {
    struct turn *t = s->turn;
    begin(t, s->out);
    end_thinking(s);
    if (s->item->cancelled)
        record_bare(s->out, "stream_stopped");
    else
        emit_stream_end(s);
    t->running = false;
    free(take_mem(&t->sending));
    replay_free(&t->replay);
}

static void show(void *context, const struct item *item) {
    static const struct {
        void (*translate)(struct frame_writer *s);
        bool of_subagents_too;
    } rows[ITEM_OTHER + 1] = {
        [ITEM_USER] = { on_user },
        [ITEM_MODEL_ONLY] = { on_user },
        [ITEM_TEXT_DELTA] = { on_text },
        [ITEM_THINKING_DELTA] = { on_thinking },
        [ITEM_THINKING] = { on_thought, true },
        [ITEM_PLAN] = { on_plan, true },
        [ITEM_REPLY_END] = { on_reply_end },
        [ITEM_CALL_SENT] = { on_call, true },
        [ITEM_CALL_ENDED] = { on_call_ended, true },
        [ITEM_TODOS] = { on_todos },
        [ITEM_PLANNING] = { on_planning, true },
        [ITEM_COMPACTION] = { on_compaction },
        [ITEM_NOTICE] = { on_notice },
        [ITEM_WARNING] = { on_notice },
        [ITEM_RETRY] = { on_retry },
        [ITEM_ERROR] = { on_error },
        [ITEM_RUN_END] = { on_run_end },
        [ITEM_STATUS] = { on_status },
        [ITEM_OTHER] = { on_other },
    };
    struct frame_writer *s = context;
    s->item = item;
    if (item->past)
        remember(s->turn, item);
    else if (rows[item->kind].translate &&
             (!item->parent || (rows[item->kind].of_subagents_too && !item->parent->parent)))
        rows[item->kind].translate(s);
}

void turn_record(struct turn *t, struct record r, struct buf *out) {
    struct frame_writer step = { t, out };
    if (record_is(r, "past")) {
        transcript_take(t->synced ? &t->recount : &t->transcript, r, show, &step);
    } else if (record_is(r, "history_end")) {
        t->transcript.messages = t->synced ? t->recount.messages : t->transcript.messages;
        transcript_free(&t->recount);
        t->synced = true;
    } else if (t->synced) {
        transcript_take(&t->transcript, r, show, &step);
    }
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
    transcript_free(&t->transcript);
    transcript_free(&t->recount);
    jv_free(t->questions);
    replay_free(&t->replay);
    *t = (struct turn){ 0 };
}
