#include "gate.h"

#include "base/mem.h"
#include "outcome.h"
#include "record/call.h"
#include "rules/approval.h"

enum job_kind { JOB_PASS, JOB_CALL, JOB_RESULT, JOB_EVENT };

struct job {
    struct job *next;
    enum job_kind kind;
    struct buf record;
    struct chain chain;
    bool hooked; /* the chain is over */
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

void gate_call(struct gate *g, struct record call) {
    auto_buf struct buf normal = { 0 };
    call_normalize(&normal, call.json);
    struct job *job = enqueue(&g->calls, JOB_CALL, buf_span(&normal));
    job->chain.event = outcome_event_of_call(buf_span(&job->record));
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
}

void gate_event(struct gate *g, struct record hook) {
    struct event e = outcome_event_of_hook(hook.json);
    if (e.id < EVENT_COUNT) {
        enqueue(&g->calls, JOB_EVENT, hook.json)->chain.event = e;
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

static void finish_call(struct gate *g, struct job *job) {
    const struct event *e = &job->chain.event;
    const char *refusal = job->chain.refusal ? job->chain.refusal : job->approval.refusal;
    auto_buf struct buf line = { 0 };
    if (refusal) {
        outcome_blocked(&line, buf_span(&job->record), refusal);
        give_result(g, buf_span(&line));
        return;
    }
    outcome_call(&line, buf_span(&job->record), &job->chain,
                 hooks_any(&g->hooks, EVENT_TOOL_END, e->subject));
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
                   hooks_any(&g->hooks, EVENT_TOOL_END, job->chain.event.subject));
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
        plugins_observe(g->plugins, &job->chain.event);
        outcome_verdict(&g->context->out, buf_span(&job->record), &job->chain);
        break;
    }
}

/* The rules come after the hooks, so that they judge the call that will run. */
static bool advance_job(struct gate *g, struct job *job) {
    if (job->kind == JOB_PASS)
        return true;
    if (!job->hooked && !chain_advance(&job->chain, &g->hooks, g->context))
        return false;
    if (!job->hooked && job->kind == JOB_CALL)
        plugins_observe(g->plugins, &job->chain.event);
    job->hooked = true;
    return job->kind != JOB_CALL || job->chain.refusal ||
           approval_advance(&job->approval, &g->rules, &job->chain.event, g->context);
}

static void advance_lane(struct gate *g, struct lane *lane) {
    for (; lane->first && advance_job(g, lane->first); dequeue(lane))
        finish(g, lane->first);
}

static void take_returns(struct gate *g) {
    auto_mem char *returns = buf_take(&g->context->returns);
    for (struct span rest = span_of(returns), line; span_split(&rest, '\n', &line);) {
        struct record r = record_trust(line);
        (record_is(r, "tool_call") ? gate_call : gate_result)(g, r);
    }
}

void gate_advance(struct gate *g) {
    do {
        if (g->context->returns.len)
            take_returns(g);
        advance_lane(g, &g->results);
        advance_lane(g, &g->calls);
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
            hooks_any(&g->hooks, e->id, e->subject))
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
}

bool gate_idle(const struct gate *g) {
    return !g->calls.first && !g->results.first;
}

void gate_free(struct gate *g) {
    while (g->calls.first)
        dequeue(&g->calls);
    while (g->results.first)
        dequeue(&g->results);
    hooks_free(&g->hooks);
    rules_free(&g->rules);
    jv_free(g->inputs);
}
