#include "gate.h"

#include "base/mem.h"
#include "outcome.h"
#include "record/call.h"

enum job_kind { JOB_PASS, JOB_CALL, JOB_RESULT, JOB_EVENT };

struct job {
    struct job *next;
    enum job_kind kind;
    struct buf record;
    struct chain chain;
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
    buf_free(&job->record);
    free(job);
}

static struct lane *lane_for_results(struct gate *g) {
    return g->context->setup.supervised ? &g->results : &g->calls;
}

int gate_configure(struct gate *g, struct error *err) {
    hooks_free(&g->hooks);
    return hooks_load(&g->hooks, g->context->setup.settings, err);
}

bool gate_wants(const struct gate *g, enum event_id event) {
    return hooks_any(&g->hooks, event, NULL);
}

void gate_call(struct gate *g, struct record call) {
    auto_buf struct buf normal = { 0 };
    call_normalize(&normal, call.json);
    struct job *job = enqueue(&g->calls, JOB_CALL, buf_span(&normal));
    job->chain.event = outcome_event_of_call(buf_span(&job->record));
}

void gate_result(struct gate *g, struct record result) {
    /* In a pipeline that has this program twice, the first one's results are final. */
    if (!g->context->setup.supervised &&
        raw_true(raw_get(record_get(result, "details"), "blocked"))) {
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

static void finish_call(struct gate *g, struct job *job) {
    const struct event *e = &job->chain.event;
    if (job->chain.refusal) {
        outcome_blocked(&g->context->out, buf_span(&job->record), job->chain.refusal);
        return;
    }
    if (g->context->setup.supervised && gate_wants(g, EVENT_TOOL_END))
        json_set(&g->inputs, e->call_id, json_of_text(buf_span(&e->arguments)));
    outcome_call(&g->context->out, buf_span(&job->record), &job->chain,
                 hooks_any(&g->hooks, EVENT_TOOL_END, e->subject));
}

static void finish(struct gate *g, struct job *job) {
    struct buf *out = &g->context->out;
    struct span record = buf_span(&job->record);
    switch (job->kind) {
    case JOB_PASS:
        record_forward(out, (struct record){ record });
        break;
    case JOB_CALL:
        finish_call(g, job);
        break;
    case JOB_RESULT:
        outcome_result(out, record, &job->chain);
        break;
    case JOB_EVENT:
        outcome_verdict(out, record, &job->chain);
        break;
    }
}

static void advance_lane(struct gate *g, struct lane *lane) {
    for (struct job *job; (job = lane->first); dequeue(lane)) {
        if (job->kind != JOB_PASS && !chain_advance(&job->chain, &g->hooks, g->context))
            return;
        finish(g, job);
    }
}

void gate_advance(struct gate *g) {
    advance_lane(g, &g->results);
    advance_lane(g, &g->calls);
}

static void cancel_lane(struct gate *g, struct lane *lane) {
    for (struct job *job; (job = lane->first); dequeue(lane)) {
        const struct event *e = &job->chain.event;
        if (job->kind == JOB_CALL) {
            record_failed_call(&g->context->out, buf_span(&job->record),
                               "Cancelled by the user before it ran.");
            continue;
        }
        if (job->kind != JOB_PASS && event_kinds[e->id].rewrite &&
            hooks_any(&g->hooks, e->id, e->subject))
            job->chain.refusal = mem_strdup("cancelled before the hooks had finished");
        finish(g, job);
    }
}

void gate_cancel(struct gate *g) {
    cancel_lane(g, &g->results);
    cancel_lane(g, &g->calls);
}

void gate_watch(const struct gate *g, struct waits *w) {
    if (g->calls.first)
        waits_add_capture(w, &g->calls.first->chain.run);
    if (g->results.first)
        waits_add_capture(w, &g->results.first->chain.run);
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
    jv_free(g->inputs);
}
