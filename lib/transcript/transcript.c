#include "transcript/transcript.h"

#include "base/mem.h"
#include "record/call.h"

#define ENVIRONMENT_OPEN "<environment>"
#define ENVIRONMENT_CLOSE "</environment>"

/* The record that is being folded, whose it is, and where its items go. */
struct fold {
    struct transcript *t;
    item_handler *show;
    void *context;
    struct transcript_agent *agent;
    const struct item_call *parent;
    bool past;
    struct record r;
    enum record_type type;
};

static void fold_record(struct fold f, struct record r);

static struct span member(const struct fold *f, const char *key) {
    return record_get(f->r, key);
}

static void give(const struct fold *f, struct item item) {
    item.record = f->r;
    item.type = f->type;
    item.past = f->past;
    item.parent = f->parent;
    item.tasks = buf_span(&f->agent->tasks);
    f->show(f->context, &item);
}

static size_t call_index(const struct transcript_agent *agent, struct span id) {
    size_t i = 0;
    while (i < agent->count && !span_equal(agent->calls[i]->id, id))
        i++;
    return i;
}

/* The call under way that the record is about, or NULL. */
static struct item_call *call_named(const struct fold *f) {
    size_t i = call_index(f->agent, member(f, "id"));
    return i < f->agent->count ? f->agent->calls[i] : NULL;
}

static void describe_call(struct item_call *call, struct span json) {
    struct span found[3];
    buf_resize(&call->json, 0);
    call_normalize(&call->json, json);
    raw_pick(buf_span(&call->json), (const char *[]){ "id", "name", "input", NULL }, found);
    call->id = found[0];
    call->name = found[1];
    call->input = found[2];
    call->subject = call_subject(call->input);
}

static struct item_call *open_call(const struct fold *f, struct span json, struct span block) {
    struct transcript_agent *agent = f->agent;
    struct item_call *call = mem_new(sizeof *call);
    call->parent = f->parent;
    describe_call(call, json);
    agent->calls = mem_grow(agent->calls, agent->count, sizeof *agent->calls);
    agent->calls[agent->count++] = call;
    give(f, (struct item){ ITEM_CALL, .call = call, .block = block });
    return call;
}

static void agent_free(struct transcript_agent *agent);

static void call_free(struct item_call *call) {
    agent_free(&call->subagent);
    buf_free(&call->json);
    free(call);
}

static void agent_free(struct transcript_agent *agent) {
    for (size_t i = 0; i < agent->count; i++)
        call_free(agent->calls[i]);
    free(agent->calls);
    buf_free(&agent->tasks);
    *agent = (struct transcript_agent){ 0 };
}

static struct fold within(struct fold f, struct item_call *call) {
    f.agent = &call->subagent;
    f.parent = call;
    return f;
}

static void abandon_calls(struct fold f);

static void end_call(const struct fold *f, size_t index, struct item ending) {
    struct transcript_agent *agent = f->agent;
    ending.kind = ITEM_CALL_ENDED;
    ending.call = agent->calls[index];
    abandon_calls(within(*f, ending.call));
    agent->count--;
    memmove(agent->calls + index, agent->calls + index + 1,
            (agent->count - index) * sizeof *agent->calls);
    give(f, ending);
    call_free(ending.call);
}

static void abandon_calls(struct fold f) {
    while (f.agent->count)
        end_call(&f, 0, (struct item){ .verdict = ITEM_UNANSWERED, .failed = true });
}

static void forget_reply(struct transcript_agent *agent) {
    agent->said = agent->thought = agent->planned = false;
}

/* What the model is told in the user's turn stands in blocks that start a line. The same tags in a
 * tool's output, or indented in pasted XML, are somebody's data, and stay in sight. */
static void add_without_environment(struct buf *out, struct span text) {
    size_t start = out->len;
    bool hid = false;
    while (text.len) {
        const char *end =
            span_starts(text, ENVIRONMENT_OPEN)
                ? memmem(text.ptr, text.len, ENVIRONMENT_CLOSE, strlen(ENVIRONMENT_CLOSE))
                : NULL;
        if (end) {
            text = span_skip(text, (size_t)(end - text.ptr) + strlen(ENVIRONMENT_CLOSE));
            while (span_starts(text, "\n"))
                text = span_skip(text, 1);
            hid = true;
            continue;
        }
        const char *next =
            span_starts(text, ENVIRONMENT_OPEN)
                ? NULL /* it is never closed, nor is any later one */
                : memmem(text.ptr, text.len, "\n" ENVIRONMENT_OPEN, strlen("\n" ENVIRONMENT_OPEN));
        struct span kept = next ? span_between(text.ptr, next + 1) : text;
        buf_add(out, kept);
        text = span_skip(text, kept.len);
    }
    while (hid && out->len > start && out->data[out->len - 1] == '\n')
        buf_resize(out, out->len - 1);
}

void transcript_words(struct buf *out, struct record message) {
    struct span typed = record_get(message, "typed");
    auto_buf struct buf text = { 0 };
    if (record_is(message, "assistant")) {
        record_reply_text(out, message);
    } else if (raw_kind(typed) == RAW_STRING) {
        raw_text(out, typed);
    } else {
        raw_text(&text, record_get(message, "text"));
        add_without_environment(out, buf_span(&text));
    }
}

static void fold_user(const struct fold *f) {
    auto_buf struct buf words = { 0 }, raw = { 0 };
    abandon_calls(*f);
    forget_reply(f->agent);
    transcript_words(&words, f->r);
    emit_text(&raw, NULL, buf_span(&words));
    struct span images = member(f, "images");
    bool hidden = words.len == 0 && !raw_blank(member(f, "text")) && !images.ptr;
    if (!f->parent) {
        f->t->messages += !hidden;
        f->t->failure = (struct error){ 0 };
    }
    give(f, (struct item){ hidden ? ITEM_MODEL_ONLY : ITEM_USER, .text = buf_span(&raw),
                           .images = images, .from = member(f, "from") });
}

static void fold_delta(const struct fold *f) {
    struct span text = member(f, "text");
    bool thinking = f->type == RECORD_THINKING_DELTA;
    if (raw_inside(text).len == 0)
        return;
    abandon_calls(*f);
    *(thinking ? &f->agent->thought : &f->agent->said) = true;
    give(f, (struct item){ thinking ? ITEM_THINKING_DELTA : ITEM_TEXT_DELTA, .text = text });
}

static const char *remark_on(struct span stop) {
    static const char *const remarks[][2] = {
        { "cancelled", "The reply was interrupted." },
        { "error", "The reply failed." },
        { "length", "The reply was cut off at the output limit." },
        { "refusal", "The model refused to go on." },
    };
    for (size_t i = 0; i < COUNT_OF(remarks); i++)
        if (raw_is(stop, remarks[i][0]))
            return remarks[i][1];
    return NULL;
}

static void give_sources(const struct fold *f) {
    auto_buf struct buf text = { 0 }, raw = { 0 };
    record_reply_sources(&text, f->r);
    if (text.len == 0)
        return;
    emit_text(&raw, NULL, buf_span(&text));
    give(f, (struct item){ ITEM_NOTICE, .text = buf_span(&raw) });
}

static void fold_assistant(const struct fold *f) {
    struct transcript_agent *agent = f->agent;
    struct span found[4];
    raw_pick(f->r.json, (const char *[]){ "content", "stop", "plan", "usage", NULL }, found);
    bool plan = raw_true(found[2]), cancelled = raw_is(found[1], "cancelled");
    abandon_calls(*f);
    for (struct raw_walk w = raw_walk(found[0]); raw_next(&w);) {
        struct span type = raw_get(w.value, "type");
        struct item item = { .text = raw_get(w.value, "text"), .cancelled = cancelled };
        if (raw_is(type, "tool_call") && !reply_is_broken(found[1]))
            open_call(f, w.value, w.value);
        if (raw_blank(item.text) || !(raw_is(type, "text") || raw_is(type, "thinking")))
            continue;
        item.kind = raw_is(type, "thinking") ? ITEM_THINKING : plan ? ITEM_PLAN : ITEM_TEXT;
        item.repeated = item.kind == ITEM_THINKING ? agent->thought : agent->said;
        give(f, item);
    }
    plan = plan && !agent->said;
    forget_reply(agent);
    agent->planned = plan;
    int64_t used = usage_sum(usage_of(found[3]));
    f->t->messages += !f->parent;
    if (used && !f->parent && !f->t->has_status && !raw_true(found[2]))
        f->t->context_tokens = used;
    give(f, (struct item){ ITEM_REPLY_END, .remark = remark_on(found[1]), .cancelled = cancelled,
                           .failed = reply_is_broken(found[1]) });
    give_sources(f);
}

static void fold_plan(const struct fold *f) {
    give(f, (struct item){ ITEM_PLAN, .text = member(f, "text"), .repeated = f->agent->planned });
    f->agent->planned = false;
}

static void fold_tool_call(const struct fold *f) {
    struct item_call *call = call_named(f);
    if (call)
        describe_call(call, f->r.json);
    else
        call = open_call(f, f->r.json, (struct span){ 0 });
    give(f, (struct item){ ITEM_CALL_SENT, .call = call });
}

static void fold_progress(const struct fold *f) {
    struct item_call *call = call_named(f);
    if (call)
        give(f, (struct item){ f->type == RECORD_TOOL_START ? ITEM_CALL_STARTED : ITEM_CALL_OUTPUT,
                               .call = call, .text = member(f, "text") });
}

/* The reminder is the end of the content. The result is lent from one of the arguments. */
static struct span without_reminder(struct span content, struct span reminder,
                                    struct buf *scratch) {
    auto_buf struct buf text = { 0 }, ending = { 0 };
    raw_text(&ending, reminder);
    if (ending.len == 0)
        return content;
    raw_text(&text, content);
    size_t kept = text.len - ending.len;
    if (text.len < ending.len || !span_equal(span_skip(buf_span(&text), kept), buf_span(&ending)))
        return content;
    emit_text(scratch, NULL, span_head(buf_span(&text), kept));
    return buf_span(scratch);
}

static void fold_tool_result(const struct fold *f) {
    enum { ID, NAME, CONTENT, REMINDER, IS_ERROR, DETAILS, IMAGES, ALL };
    static const char *const keys[] = { "id",       "name",    "content", "reminder",
                                        "is_error", "details", "images",  NULL };
    struct span found[ALL];
    auto_buf struct buf call = { 0 }, text = { 0 };
    raw_pick(f->r.json, keys, found);
    size_t index = call_index(f->agent, found[ID]);
    if (index == f->agent->count) { /* its reply is lost, or was not sent */
        emit_object(&call, NULL);
        emit_raw(&call, "id", found[ID]);
        emit_raw(&call, "name", found[NAME]);
        emit_object_end(&call);
        open_call(f, buf_span(&call), (struct span){ 0 });
    }
    struct item item = {
        .text = without_reminder(found[CONTENT], found[REMINDER], &text),
        .images = found[IMAGES],
        .details = found[DETAILS],
        .failed = raw_true(found[IS_ERROR]),
        .exit_code = raw_int(raw_get(found[DETAILS], "exit_code"), 0),
    };
    item.verdict = raw_true(raw_get(item.details, "blocked")) ? ITEM_BLOCKED
                   : item.exit_code                           ? ITEM_EXITED
                   : item.failed                              ? ITEM_FAILED
                                                              : ITEM_SUCCEEDED;
    f->t->messages += !f->parent;
    end_call(f, index, item);
}

static void fold_todos(const struct fold *f) {
    auto_buf struct buf old = f->agent->tasks;
    f->agent->tasks = (struct buf){ 0 };
    buf_add(&f->agent->tasks, member(f, "tasks"));
    give(f, (struct item){ ITEM_TODOS, .old_tasks = buf_span(&old) });
}

static void fold_compaction(const struct fold *f) {
    f->t->messages += !f->parent;
    give(f, (struct item){ ITEM_COMPACTION, .text = member(f, "summary") });
}

static void fold_planning(const struct fold *f) {
    give(f, (struct item){ ITEM_PLANNING, .text = member(f, "label") });
}

static void fold_diff(const struct fold *f) {
    give(f, (struct item){ ITEM_DIFF, .text = member(f, "text") });
}

static void fold_notice(const struct fold *f) {
    give(f, (struct item){ raw_is(member(f, "level"), "warning") ? ITEM_WARNING : ITEM_NOTICE,
                           .text = member(f, "message") });
}

static void fold_retry(const struct fold *f) {
    give(f, (struct item){ ITEM_RETRY, .text = member(f, "message"), .repeated = f->agent->said });
    forget_reply(f->agent);
}

/* A failure comes as an error and again in the result. A subagent's is told by its call's result.
 */
static void give_error(const struct fold *f, struct span json) {
    struct error error;
    if (f->parent)
        return;
    record_to_error((struct record){ .json = json }, &error);
    bool repeated = strcmp(error.message, f->t->failure.message) == 0;
    f->t->failure = error;
    give(f, (struct item){ ITEM_ERROR, .error = &error, .repeated = repeated });
}

static void fold_error(const struct fold *f) {
    give_error(f, f->r.json);
}

static void fold_result(const struct fold *f) {
    abandon_calls(*f);
    forget_reply(f->agent);
    if (f->parent)
        return;
    if (raw_kind(member(f, "error")) == RAW_OBJECT)
        give_error(f, member(f, "error"));
    give(f, (struct item){ ITEM_RUN_END, .cancelled = raw_is(member(f, "subtype"), "cancelled") });
    f->t->failure = (struct error){ 0 };
}

static void fold_status(const struct fold *f) {
    struct transcript *t = f->t;
    struct span phase = member(f, "phase");
    if (f->parent)
        return;
    t->has_status = true;
    t->phase = raw_is(phase, "idle")         ? PHASE_IDLE
               : raw_is(phase, "tools")      ? PHASE_TOOLS
               : raw_is(phase, "compacting") ? PHASE_COMPACTING
                                             : PHASE_WAITING;
    t->context_tokens = raw_int(member(f, "context_tokens"), 0);
    t->context_window = raw_int(member(f, "context_window"), 0);
    t->spend = spend_of(f->r.json);
    t->spend.unpriced = raw_kind(member(f, "cost_usd")) != RAW_NUMBER;
    give(f, (struct item){ ITEM_STATUS });
}

static void fold_subagent(const struct fold *f) {
    struct item_call *call = call_named(f);
    if (call)
        fold_record(within(*f, call), record_trust(member(f, "record")));
}

static void fold_past(const struct fold *f) {
    struct fold past = *f;
    past.past = true;
    fold_record(past, record_trust(member(f, "record")));
}

/* A type without a row gives ITEM_OTHER. */
static void (*const folds[RECORD_TYPE_COUNT])(const struct fold *f) = {
    [RECORD_USER] = fold_user,
    [RECORD_TEXT_DELTA] = fold_delta,
    [RECORD_THINKING_DELTA] = fold_delta,
    [RECORD_ASSISTANT] = fold_assistant,
    [RECORD_TOOL_CALL] = fold_tool_call,
    [RECORD_TOOL_START] = fold_progress,
    [RECORD_TOOL_DELTA] = fold_progress,
    [RECORD_TOOL_RESULT] = fold_tool_result,
    [RECORD_TODOS] = fold_todos,
    [RECORD_COMPACTION] = fold_compaction,
    [RECORD_PLANNING] = fold_planning,
    [RECORD_PLAN] = fold_plan,
    [RECORD_DIFF] = fold_diff,
    [RECORD_NOTICE] = fold_notice,
    [RECORD_RETRY] = fold_retry,
    [RECORD_ERROR] = fold_error,
    [RECORD_RESULT] = fold_result,
    [RECORD_STATUS] = fold_status,
    [RECORD_SUBAGENT] = fold_subagent,
    [RECORD_PAST] = fold_past,
};

static void fold_record(struct fold f, struct record r) {
    f.r = r;
    f.type = record_type(r);
    if (folds[f.type])
        folds[f.type](&f);
    else if (!f.parent)
        give(&f, (struct item){ ITEM_OTHER });
}

void transcript_take(struct transcript *t, struct record r, item_handler *show, void *context) {
    fold_record((struct fold){ t, show, context, &t->agent }, r);
}

void transcript_end(struct transcript *t, item_handler *show, void *context) {
    abandon_calls((struct fold){ t, show, context, &t->agent });
    forget_reply(&t->agent);
}

static const struct item_call *find_call(const struct transcript_agent *agent, struct span id) {
    size_t index = call_index(agent, id);
    const struct item_call *call = index < agent->count ? agent->calls[index] : NULL;
    for (size_t i = 0; !call && i < agent->count; i++)
        call = find_call(&agent->calls[i]->subagent, id);
    return call;
}

const struct item_call *transcript_find_call(const struct transcript *t, struct span id) {
    return find_call(&t->agent, id);
}

void transcript_free(struct transcript *t) {
    agent_free(&t->agent);
    *t = (struct transcript){ 0 };
}
