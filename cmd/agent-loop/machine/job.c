#include "machine/job.h"

#include <stdio.h>

#include "machine/state.h"

void job_begin(struct machine *m, step *first, step *rescue) {
    m->job.error.kind = ERR_NONE;
    m->job.cancelled = false;
    m->job.rescue = rescue ? rescue : job_report;
    job_then(m, WAIT_NONE, first);
}

void job_then(struct machine *m, enum job_wait wait, step *next) {
    m->job.wait = wait;
    m->job.next = next;
}

void job_await(struct machine *m, int stage, const char *type, step *next) {
    m->job.stage = stage;
    m->job.awaited = type;
    buf_free(&m->job.answer);
    job_then(m, WAIT_ANSWER, next);
}

struct record job_answer(const struct machine *m) {
    return m->job.answer.len ? record_trust(buf_span(&m->job.answer)) : (struct record){ 0 };
}

void job_wake(struct machine *m, enum job_wait wait) {
    if (m->job.wait == wait)
        m->job.wait = WAIT_NONE;
}

bool job_offer(struct machine *m, int stage, struct record r) {
    if (m->job.wait != WAIT_ANSWER || m->job.stage != stage || !record_is(r, m->job.awaited))
        return false;
    buf_add(&m->job.answer, r.json);
    job_wake(m, WAIT_ANSWER);
    return true;
}

void job_stage_lost(struct machine *m, int stage) {
    if (m->job.stage == stage)
        job_wake(m, WAIT_ANSWER);
}

void job_fail(struct machine *m, const struct error *err) {
    if (!job_active(&m->job) && !m->job.stepping) {
        record_error(&m->events, err);
        m->status = error_status(err->kind);
        return;
    }
    if (m->job.error.kind != ERR_NONE)
        return;
    m->job.error = *err;
    m->job.deadline = m->now + STOP_GRACE_MS;
    if (m->job.wait == WAIT_MODEL)
        stage_cancel(m, STAGE_STREAM);
    if (m->job.wait == WAIT_ANSWER)
        stage_cancel(m, m->job.stage);
    calls_cancel(m);
    job_wake(m, WAIT_CALLS);
    job_wake(m, WAIT_RATION);
}

void job_stop(struct machine *m, enum error_kind kind, const char *format, ...) {
    struct error err = { .kind = kind };
    va_list args;
    va_start(args, format);
    vsnprintf(err.message, sizeof err.message, format, args);
    va_end(args);
    job_fail(m, &err);
}

void job_report(struct machine *m) {
    if (m->job.error.kind != ERR_CANCELLED)
        record_error(&m->events, &m->job.error);
    m->status = error_status(m->job.error.kind);
}

static void kill_laggards(struct machine *m) {
    m->job.deadline = m->now + STOP_GRACE_MS;
    if (m->job.wait == WAIT_MODEL)
        stage_kill(m, STAGE_STREAM);
    if (m->job.wait == WAIT_ANSWER)
        stage_kill(m, m->job.stage);
    /* A slow disk is no reason to lose what a failed run has to store. */
    if (m->job.cancelled && (m->job.wait == WAIT_SESSION || m->store.unstored))
        stage_kill(m, STAGE_SESSION);
    calls_kill(m);
}

bool job_step(struct machine *m) {
    struct job *j = &m->job;
    bool failed = j->error.kind != ERR_NONE;
    if (failed && m->now >= j->deadline)
        kill_laggards(m);
    if (j->wait != WAIT_NONE || m->store.unstored || (!failed && stages_starting(m)))
        return false;
    step *now = j->next;
    if (failed && j->rescue) {
        now = j->rescue;
        j->rescue = NULL;
    }
    j->next = NULL;
    j->stepping = true;
    now(m);
    j->stepping = false;
    if (!j->next && j->error.kind != ERR_NONE)
        j->next = j->rescue; /* the step itself failed */
    if (!j->next) {
        j->error.kind = ERR_NONE;
        status_phase(m, "idle");
    }
    return true;
}
