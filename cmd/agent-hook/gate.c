#include "gate.h"

#include "base/mem.h"
#include "record/call.h"
#include "rules/approval.h"
#include "text/patch.h"
#include "text/text.h"

enum { MOST_NOTE = 2000 };

/* A string's text, or a number's digits. */
static char *text_of(struct span raw) {
    return raw_kind(raw) == RAW_STRING ? raw_dup(raw) : mem_format("%.*s", SPAN_ARG(raw));
}

static struct event about_call(enum event_id id, struct span record) {
    return (struct event){ id, text_of(raw_get(record, "name")), text_of(raw_get(record, "id")) };
}

/* The events that the three kinds of record stand for. The caller owns each. input is what the
 * call was given, for a result that does not repeat it. */
static struct event outcome_event_of_call(struct span call) {
    struct event e = about_call(EVENT_TOOL_START, call);
    buf_add(&e.arguments, raw_get(call, "input"));
    return e;
}

static struct event outcome_event_of_result(struct span result, struct span input) {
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

static struct event outcome_event_of_hook(struct span hook) {
    struct event e = { event_named(raw_inside(raw_get(hook, "event"))),
                       text_of(raw_get(hook, "subject")) };
    buf_add(&e.arguments, raw_get(hook, "arguments"));
    return e;
}

/* Each of these appends one record, from the one that came and its finished chain. private
 * says that an end hook matches the tool. */
static void outcome_call(struct buf *out, struct span call, const struct chain *c, bool private) {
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
    bool in_heading = true;
    for (struct patch_reader r = { buf_span(&diff) }; patch_next(&r);) {
        struct span line = r.line.whole;
        in_heading = in_heading && (span_starts(line, "--- ") || span_starts(line, "+++ "));
        bool ours = in_heading || r.line.kind == PATCH_HUNK || r.line.kind == PATCH_REMARK;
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

static void outcome_result(struct buf *out, struct span result, const struct chain *c,
                           bool private) {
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
    emit_raw(out, "hosts", raw_get(details, "hosts"));
    emit_raw(out, "plugin", raw_get(details, "plugin"));
    emit_object_end(out);
    emit_end(out);
}

static void outcome_verdict(struct buf *out, struct span hook, const struct chain *c) {
    emit_record(out, "verdict");
    emit_raw(out, "id", raw_get(hook, "id"));
    emit_str(out, "decision", c->refusal ? "block" : "allow");
    emit_str(out, "reason", c->refusal);
    if (c->refusal && c->broken)
        emit_bool(out, "broken", true);
    if (c->rewritten && !c->refusal)
        emit_raw(out, "arguments", buf_span(&c->event.arguments));
    emit_end(out);
}

static void outcome_blocked(struct buf *out, struct span call, const char *reason,
                            const char *needs) {
    auto_mem char *content = mem_format("Blocked by user policy: %s", reason);
    emit_record(out, "tool_result");
    emit_raw(out, "id", raw_get(call, "id"));
    emit_raw(out, "name", raw_get(call, "name"));
    emit_bool(out, "is_error", true);
    emit_str(out, "content", content);
    emit_object(out, "details");
    emit_bool(out, "blocked", true);
    emit_str(out, "needs", needs);
    emit_object_end(out);
    emit_end(out);
}

enum job_kind { JOB_PASS, JOB_CALL, JOB_RESULT, JOB_EVENT };

struct job {
    struct job *next;
    enum job_kind kind;
    struct buf record;
    struct chain chain;
    /* An edit with several changes goes through the hooks once for each, as a plain call. */
    struct buf input, parts; /* the whole input, and call_parts() */
    size_t parts_taken;      /* in bytes */
    bool hooked;             /* the chain is over */
    struct approval approval;
};

static struct job *enqueue(struct lane *lane, enum job_kind kind, struct span record) {
    struct job *job = mem_new(sizeof *job);
    job->kind = kind;
    buf_add(&job->record, span_trim(record));
    *(lane->first ? &lane->last->next : &lane->first) = job;
    return lane->last = job;
}

static void dequeue(struct lane *lane) {
    struct job *job = lane->first;
    lane->first = job->next;
    chain_free(&job->chain);
    approval_free(&job->approval);
    buf_free(&job->record);
    buf_free(&job->input);
    buf_free(&job->parts);
    free(job);
}

static struct lane *lane_for_results(struct gate *g) {
    return g->context->setup.supervised ? &g->results : &g->calls;
}

int gate_configure(struct gate *g, struct error *err) {
    hooks_free(&g->hooks);
    rules_free(&g->rules);
    rules_load(&g->rules, g->context->setup.settings);
    return hooks_load(&g->hooks, &g->context->setup, err);
}

int gate_compile(struct gate *g, struct error *err) {
    for (size_t i = 0; i < g->hooks.count; i++)
        if (condition_compile(&g->hooks.all[i].when, err) < 0)
            return -1;
    for (size_t i = 0; i < g->rules.count; i++)
        if (condition_compile(&g->rules.all[i].when, err) < 0)
            return -1;
    return 0;
}

bool gate_wants(const struct gate *g, enum event_id event) {
    return hooks_any(&g->hooks, event, NULL) || plugins_want(g->plugins, event);
}

static void split(struct job *job) {
    struct span input = event_input(&job->chain.event);
    call_parts(&job->parts, job->chain.event.subject, input);
    if (job->parts.len)
        buf_add(&job->input, input);
}

/* Starts the chain again for another call. What the hooks have made of a result carries over. */
static void restart_chain(struct job *job, struct span raw_name, struct span input) {
    struct chain old = job->chain;
    struct event e = { old.event.id, text_of(raw_name), mem_strdup(old.event.call_id) };
    if (job->kind == JOB_CALL) {
        buf_add(&e.arguments, input);
    } else {
        emit_object(&e.arguments, NULL);
        emit_raw(&e.arguments, "tool_input", input);
        emit_members(&e.arguments, buf_span(&old.event.arguments),
                     (const char *[]){ "tool_input", NULL });
        emit_object_end(&e.arguments);
    }
    job->chain =
        (struct chain){ e, old.rewritten, take_mem(&old.refusal), old.context, old.question };
    old.context = old.question = (struct buf){ 0 };
    chain_free(&old);
}

/* True once the hooks are done with the job. */
static bool run_hooks(struct gate *g, struct job *job) {
    struct chain *c = &job->chain;
    if (job->parts.len == 0)
        return chain_advance(c, &g->hooks, g->context);
    while (job->parts_taken == 0 || chain_advance(c, &g->hooks, g->context)) {
        if (job->kind == JOB_CALL && c->rewritten && !c->refusal)
            c->refusal = mem_strdup("a hook would change part of this call; make each change with "
                                    "a plain edit or write");
        struct span rest = span_skip(buf_span(&job->parts), job->parts_taken), part;
        if (c->refusal || !span_split(&rest, '\n', &part)) {
            restart_chain(job, raw_get(buf_span(&job->record), "name"), buf_span(&job->input));
            return true;
        }
        job->parts_taken = job->parts.len - rest.len;
        restart_chain(job, raw_get(part, "name"), raw_get(part, "input"));
    }
    return false;
}

void gate_call(struct gate *g, struct record call) {
    auto_buf struct buf normal = { 0 };
    call_normalize(&normal, call.json);
    struct job *job = enqueue(&g->calls, JOB_CALL, buf_span(&normal));
    job->chain.event = outcome_event_of_call(buf_span(&job->record));
    split(job);
}

void gate_result(struct gate *g, struct record result) {
    /* In a pipeline that has this program twice, the results that the first one made are final. */
    struct span details = record_get(result, "details");
    if (!g->context->setup.supervised && !record_get(result, "input").ptr &&
        (raw_true(raw_get(details, "blocked")) || raw_get(details, "plugin").ptr)) {
        gate_pass(g, result);
        return;
    }
    auto_mem char *id = raw_dup(record_get(result, "id"));
    auto_jv jv input = json_get(g->inputs, id ? id : "");
    json_set(&g->inputs, id ? id : "", jv_invalid());
    struct job *job = enqueue(lane_for_results(g), JOB_RESULT, result.json);
    job->chain.event = outcome_event_of_result(result.json, json_span(input));
    split(job);
}

void gate_event(struct gate *g, struct record hook) {
    struct event e = outcome_event_of_hook(hook.json);
    if (e.id < EVENT_COUNT) {
        struct lane *lane = e.id == EVENT_NOTIFICATION ? &g->notifications : &g->calls;
        enqueue(lane, JOB_EVENT, hook.json)->chain.event = e;
        return;
    }
    event_free(&e);
    outcome_verdict(&g->context->out, hook.json, &(struct chain){ 0 });
}

void gate_pass(struct gate *g, struct record other) {
    if (g->calls.first)
        enqueue(&g->calls, JOB_PASS, other.json);
    else
        record_forward(&g->context->out, other);
}

void gate_answer(struct gate *g, struct record answer) {
    if (g->calls.first)
        approval_answer(&g->calls.first->approval, answer, g->context);
}

static void give_result(struct gate *g, struct span result) {
    if (!plugins_claim(g->plugins, result))
        buf_add(&g->context->out, result);
}

/* In a pipeline, only the result of a private call brings its input to the end hooks. */
static bool is_private(const struct gate *g, const char *tool) {
    return g->context->setup.supervised ? hooks_may_redact(&g->hooks, tool)
                                        : hooks_any(&g->hooks, EVENT_TOOL_END, tool);
}

/* Appends what hooks have for the model to a member of the object in json. */
static void add_context(struct buf *json, const char *key, struct span context) {
    if (!context.len)
        return;
    auto_mem char *before = buf_take(json), *text = raw_dup(raw_get(span_of(before), key));
    auto_mem char *both = mem_format("%s%s[A hook of the user's adds:]\n%.*s", text ? text : "",
                                     text ? "\n\n" : "", SPAN_ARG(context));
    emit_object(json, NULL);
    emit_members(json, span_of(before), (const char *[]){ key, NULL });
    emit_str(json, key, both);
    emit_object_end(json);
    buf_puts(json, span_ends(span_of(before), "\n") ? "\n" : "");
}

/* A prompt takes it at its end. After a session's start, it is a part of the system prompt. */
static void give_context(struct gate *g, struct chain *c) {
    if (c->context.len && event_can_rewrite(c->event.id)) {
        add_context(&c->event.arguments, "prompt", buf_span(&c->context));
        c->rewritten = true;
    } else if (c->context.len &&
               (c->event.id == EVENT_SESSION_START || c->event.id == EVENT_COMPACT)) {
        emit_record(&g->context->out, "system");
        emit_str(&g->context->out, "name", "hooks");
        emit_text(&g->context->out, "text", buf_span(&c->context));
        emit_end(&g->context->out);
    }
}

static void finish_call(struct gate *g, struct job *job) {
    const struct event *e = &job->chain.event;
    const char *refusal = job->chain.refusal ? job->chain.refusal : job->approval.refusal;
    auto_buf struct buf line = { 0 };
    if (refusal) {
        outcome_blocked(&line, buf_span(&job->record), refusal, job->approval.needs);
        give_result(g, buf_span(&line));
        return;
    }
    outcome_call(&line, buf_span(&job->record), &job->chain,
                 is_private(g, e->subject) || (job->parts.len && is_private(g, "write")));
    add_context(&line, "note", buf_span(&job->chain.context));
    if (plugins_call(g->plugins, e->subject, buf_span(&line)))
        return;
    if (g->context->setup.supervised && gate_wants(g, EVENT_TOOL_END))
        json_set(&g->inputs, e->call_id, json_of_text(buf_span(&e->arguments)));
    buf_add(&g->context->out, buf_span(&line));
}

/* Watchers see what is left after the hooks, so that none can keep what was redacted. */
static void finish_result(struct gate *g, struct job *job) {
    auto_buf struct buf line = { 0 };
    outcome_result(&line, buf_span(&job->record), &job->chain,
                   hooks_may_redact(&g->hooks, job->chain.event.subject) ||
                       (job->parts.len && hooks_may_redact(&g->hooks, "write")));
    add_context(&line, "content", buf_span(&job->chain.context));
    if (plugins_want(g->plugins, EVENT_TOOL_END)) {
        struct span input = raw_get(buf_span(&job->chain.event.arguments), "tool_input");
        struct event seen = outcome_event_of_result(buf_span(&line), input);
        plugins_observe(g->plugins, &seen);
        event_free(&seen);
    }
    give_result(g, buf_span(&line));
}

static void finish(struct gate *g, struct job *job) {
    switch (job->kind) {
    case JOB_PASS:
        record_forward(&g->context->out, (struct record){ buf_span(&job->record) });
        break;
    case JOB_CALL:
        finish_call(g, job);
        break;
    case JOB_RESULT:
        finish_result(g, job);
        break;
    case JOB_EVENT:
        give_context(g, &job->chain);
        plugins_observe(g->plugins, &job->chain.event);
        if (job->chain.event.id != EVENT_NOTIFICATION)
            outcome_verdict(&g->context->out, buf_span(&job->record), &job->chain);
        break;
    }
}

/* The rules come after the hooks, so that they judge the call that will run. */
static bool advance_job(struct gate *g, struct job *job) {
    if (job->kind == JOB_PASS)
        return true;
    if (!job->hooked && !run_hooks(g, job))
        return false;
    if (!job->hooked && job->kind == JOB_CALL)
        plugins_observe(g->plugins, &job->chain.event);
    job->hooked = true;
    return job->kind != JOB_CALL || job->chain.refusal ||
           approval_advance(&job->approval, &g->rules, &job->chain.event,
                            job->chain.question.len ? job->chain.question.data : NULL, g->context);
}

static void advance_lane(struct gate *g, struct lane *lane) {
    for (; lane->first && advance_job(g, lane->first); dequeue(lane))
        finish(g, lane->first);
}

static void take_returns(struct gate *g) {
    auto_mem char *returns = buf_take(&g->context->returns);
    for (struct span rest = span_of(returns), line; span_split(&rest, '\n', &line);) {
        struct record r = record_trust(line);
        auto_buf struct buf masked = { 0 };
        if (record_is(r, "tool_call"))
            gate_call(g, r);
        else
            gate_result(g, masks_hide_record(&g->context->masks, r, &masked));
    }
}

void gate_advance(struct gate *g) {
    do {
        if (g->context->returns.len)
            take_returns(g);
        advance_lane(g, &g->results);
        advance_lane(g, &g->calls);
        advance_lane(g, &g->notifications);
        plugins_advance(g->plugins);
    } while (g->context->returns.len);
}

static void cancel_lane(struct gate *g, struct lane *lane) {
    for (struct job *job; (job = lane->first); dequeue(lane)) {
        const struct event *e = &job->chain.event;
        if (job->kind == JOB_CALL) {
            auto_buf struct buf line = { 0 };
            record_failed_call(&line, buf_span(&job->record),
                               "Cancelled by the user before it ran.");
            give_result(g, buf_span(&line));
            continue;
        }
        if (job->kind != JOB_PASS && event_can_change(e->id) &&
            (job->parts.len || hooks_any(&g->hooks, e->id, e->subject)))
            job->chain.refusal = mem_strdup("cancelled before the hooks had finished");
        finish(g, job);
    }
}

void gate_cancel(struct gate *g) {
    plugins_cancel(g->plugins);
    cancel_lane(g, &g->results);
    cancel_lane(g, &g->calls);
}

void gate_watch(const struct gate *g, struct waits *w) {
    if (g->calls.first)
        capture_watch(&g->calls.first->chain.run, w);
    if (g->results.first)
        capture_watch(&g->results.first->chain.run, w);
    if (g->notifications.first)
        capture_watch(&g->notifications.first->chain.run, w);
}

bool gate_idle(const struct gate *g) {
    return !g->calls.first && !g->results.first && !g->notifications.first;
}

void gate_free(struct gate *g) {
    while (g->calls.first)
        dequeue(&g->calls);
    while (g->results.first)
        dequeue(&g->results);
    while (g->notifications.first)
        dequeue(&g->notifications);
    hooks_free(&g->hooks);
    rules_free(&g->rules);
    jv_free(g->inputs);
}
