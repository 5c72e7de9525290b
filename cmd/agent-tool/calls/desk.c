#include "calls/desk.h"

#include "base/clock.h"
#include "base/mem.h"
#include "cli/cli.h"
#include "confine/git/scan.h"

enum {
    MOST_QUICK = 3,      /* runners started for quick calls, which gain little from more */
    LOOK_AHEAD = 64,     /* unfinished calls considered, which bounds the work of comparing them */
    GRACE_MS = 1000,     /* for a runner to heed a cancel */
    OVERDUE_SECONDS = 5, /* and a timeout */
};

static void vacate(struct desk *d, struct seat *seat) {
    if (seat->lasting && !seat->job) {
        d->parked = mem_grow(d->parked, d->parked_count, sizeof *d->parked);
        d->parked[d->parked_count++] = take_mem(&seat->runner);
    }
    link_free(seat->runner);
    *seat = (struct seat){ 0 };
}

static void end_terminals(struct desk *d) {
    for (size_t i = 0; i < d->parked_count; i++)
        link_free(d->parked[i]);
    free(take_mem(&d->parked));
    d->parked_count = 0;
}

void desk_configure(struct desk *d) {
    for (size_t i = 0; i < d->seat_count; i++)
        vacate(d, &d->seats[i]);
    if (!span_equal(span_of(d->session_id), span_of(d->setup.session_id))) {
        auto_buf struct buf logged = { 0 }; /* in quarantine.log; no call is there to be told */
        if (d->parked_count)
            keeper_look(&d->keeper, &logged);
        end_terminals(d);
        free(d->session_id);
        d->session_id = d->setup.session_id ? mem_strdup(d->setup.session_id) : NULL;
    }
    if (d->confine) {
        d->retired = mem_grow(d->retired, d->retired_count, sizeof *d->retired);
        d->retired[d->retired_count++] = d->confine;
    }
    d->confine = confine_new(&d->setup);
    d->granted = NULL;
}

void desk_free(struct desk *d) {
    auto_buf struct buf quarantined = { 0 };
    keeper_look(&d->keeper, &quarantined);
    for (size_t i = 0; i < d->seat_count; i++)
        vacate(d, &d->seats[i]);
    end_terminals(d);
    free(d->session_id);
    confine_free(d->confine);
    for (size_t i = 0; i < d->retired_count; i++)
        confine_free(d->retired[i]);
    free(d->retired);
    keeper_close(&d->keeper, &quarantined);
    if (quarantined.len)
        cli_say("%.*s", SPAN_ARG(span_trim(buf_span(&quarantined))));
    for (struct job *job; (job = d->first); job_free(job))
        d->first = job->next;
    buf_free(&d->out);
    setup_free(&d->setup);
}

static void enqueue(struct desk *d, struct job *job) {
    *(d->first ? &d->last->next : &d->first) = job;
    d->last = job;
}

void desk_add(struct desk *d, struct record call) {
    enqueue(d, job_new(call, &d->setup));
}

void desk_pass(struct desk *d, struct record r) {
    struct job *job = mem_new(sizeof *job);
    job->state = JOB_DONE;
    record_forward(&job->result, r);
    enqueue(d, job);
}

struct job *desk_take(struct desk *d) {
    struct job *before = NULL, *job = d->first;
    for (int seen = 0; d->live && job && job->state != JOB_DONE && seen < LOOK_AHEAD; seen++) {
        before = job;
        job = job->next;
    }
    if (!job || job->state != JOB_DONE)
        return NULL;
    *(before ? &before->next : &d->first) = job->next;
    if (d->last == job)
        d->last = before;
    return job;
}

void desk_cancel(struct desk *d) {
    for (struct job *job = d->first; job; job = job->next)
        if (job->state == JOB_WAITING)
            job_fail(job, &(struct error){ ERR_CANCELLED, "cancelled before it ran" });
    for (struct seat *seat = d->seats; seat < d->seats + d->seat_count; seat++)
        if (seat->job && seat->deadline == CLOCK_NEVER) {
            record_bare(&seat->runner->out.data, "cancel");
            seat->deadline = clock_ms() + GRACE_MS;
        }
}

void desk_answer(struct desk *d, struct record answer) {
    for (struct job *job = d->first; job; job = job->next) {
        const char *open = job->permit.question.text;
        if (job->state != JOB_WAITING || !*open || !raw_is(record_get(answer, "id"), open))
            continue;
        struct error err = { 0 };
        int stored = permit_answer(&job->permit, answer, &d->setup, &err);
        if (stored < 0)
            job_fail(job, &err);
        if (stored > 0)
            d->granted = NULL;
    }
}

void desk_stop_asking(struct desk *d) {
    d->setup.can_ask = false;
    for (struct job *job = d->first; job; job = job->next)
        job->permit.question.text[0] = '\0';
}

static struct confine *granted(struct desk *d, struct error *err) {
    if (!d->granted)
        d->granted = confine_stored(d->confine, err);
    return d->granted;
}

/* Sets job->confine, unless it has to wait for an answer or is refused. */
static void seek_permit(struct desk *d, struct job *job) {
    struct error err = { 0 };
    struct confine *c = granted(d, &err);
    int verdict =
        c ? permit_seek(&job->permit, buf_span(&job->call), &d->setup, &c, &d->out, &err) : -1;
    if (verdict < 0)
        job_fail(job, &err);
    if (verdict > 0)
        job->confine = c;
}

static void watch_git(struct desk *d, struct job *job) {
    auto_mem char *path = raw_dup(raw_get(job_get(job, "input"), "path"));
    job->watched =
        job->tool->reach == REACH_WRITE_FILE
            ? path && gitscan_concerns(d->setup.cwd, path)
            : job->tool->reach == REACH_ANY && (!job->tool->unconfined || job->tool->lasting);
    if (job->watched)
        keeper_begin(&d->keeper, job->confine, &job->quarantined);
}

/* An idle runner that suits the job, else an empty seat, or NULL if it had better wait. */
static struct seat *choose_seat(struct desk *d, const struct job *job) {
    struct seat *empty = NULL, *spare = NULL;
    int quick = 0;
    for (struct seat *seat = d->seats; seat < d->seats + d->seat_count; seat++) {
        if (seat->job)
            quick += seat->job->tool->quick;
        else if (!seat->runner)
            empty = seat;
        else if (seat->confine == job->confine && seat->unconfined == job->tool->unconfined)
            return seat;
        else
            spare = seat;
    }
    if (job->tool->quick && quick >= MOST_QUICK)
        return NULL;
    if (empty || d->seat_count < DESK_RUNNERS)
        return empty ? empty : &d->seats[d->seat_count++];
    if (spare)
        vacate(d, spare);
    return spare;
}

static int fill_seat(struct desk *d, struct seat *seat, struct confine *c, bool unconfined,
                     struct error *err) {
    uint64_t layout = confine_layout(c);
    if (seat->runner && !seat->unconfined && seat->layout != layout)
        vacate(d, seat);
    if (!seat->runner) {
        struct runner_spec spec = { &d->setup, c, unconfined, d->whole, d->deltas };
        *seat = (struct seat){ runner_start(spec, err), c, unconfined, .layout = layout };
    }
    return seat->runner ? 0 : -1;
}

void desk_warm_up(struct desk *d) {
    struct error err; /* the call will meet it again */
    if (d->seat_count == 0 && granted(d, &err))
        fill_seat(d, &d->seats[d->seat_count++], d->granted, false, &err);
}

/* The runner keeps the timeout, unless a command has stopped it. */
static int64_t overdue_at(const struct desk *d, const struct job *job) {
    struct span given = raw_get(job_get(job, "input"), "timeout");
    int64_t seconds = given.ptr ? raw_int(given, 0) : d->whole ? 0 : job->tool->seconds;
    if (!job->tool->seconds || seconds <= 0 || seconds > INT32_MAX)
        return CLOCK_NEVER;
    return job->started + (seconds + OVERDUE_SECONDS) * 1000;
}

static void start(struct desk *d, struct job *job) {
    if (!job->confine)
        seek_permit(d, job);
    struct seat *seat = job->confine ? choose_seat(d, job) : NULL;
    if (!seat)
        return;
    if (job->tool->lasting)
        confine_lifeline(job->confine); /* first, so that the runner's wardens hold it */
    struct error err = { 0 };
    if (fill_seat(d, seat, job->confine, job->tool->unconfined, &err) < 0) {
        job_fail(job, &err);
        return;
    }
    watch_git(d, job);
    seat->job = job;
    seat->lasting |= job->tool->lasting;
    seat->deadline = CLOCK_NEVER;
    job->state = JOB_RUNNING;
    job->started = clock_ms();
    seat->overdue = overdue_at(d, job);
    buf_add(&seat->runner->out.data, buf_span(&job->call));
    outbox_send(&seat->runner->out, &(struct error){ 0 }); /* a dead runner shows when it is read */
    if (d->live) {
        emit_record(&d->out, "tool_start");
        emit_raw(&d->out, "id", job_get(job, "id"));
        emit_end(&d->out);
    }
}

void desk_advance(struct desk *d) {
    struct job *earlier[LOOK_AHEAD];
    size_t count = 0;
    for (struct job *job = d->first; job && count < LOOK_AHEAD; job = job->next) {
        bool clear = job->state == JOB_WAITING;
        for (size_t i = 0; clear && i < count; i++)
            clear = !job_conflicts(earlier[i], job, d->setup.cwd);
        if (clear)
            start(d, job);
        if (job->state == JOB_DONE)
            continue;
        if (job->reach == REACH_ANY)
            return;
        earlier[count++] = job;
    }
}

static void conclude(struct desk *d, struct seat *seat, struct record r) {
    auto_buf struct buf denials = { 0 }, complaints = { 0 };
    struct outcome outcome = runner_outcome(r);
    /* A file's text is no complaint, whatever it says. */
    bool ran_commands = seat->job->tool->reach == REACH_ANY;
    if (ran_commands)
        raw_text(&complaints, outcome.content);
    raw_text(&complaints, outcome.error);
    if (!seat->unconfined && (ran_commands || outcome.error.ptr))
        confine_denials(seat->confine, seat->runner->proc, buf_span(&complaints), &denials);
    if (seat->job->watched)
        keeper_end(&d->keeper, raw_true(raw_get(outcome.details, "left_jobs")),
                   &seat->job->quarantined);
    job_finish(seat->job, &outcome, buf_span(&denials));
    seat->job = NULL;
}

static void serve(struct desk *d, struct seat *seat) {
    struct error err = { 0 };
    bool spoke = seat->runner->readable;
    link_serve(seat->runner, &err);
    for (struct record r; link_next(seat->runner, &r, &err) > 0 && !seat->runner->in.ended;) {
        if (seat->job && record_is(r, "outcome")) {
            conclude(d, seat, r);
        } else if (seat->job && record_is(r, "tool_delta")) {
            emit_record(&d->out, "tool_delta");
            emit_raw(&d->out, "id", job_get(seat->job, "id"));
            emit_raw(&d->out, "text", record_get(r, "text"));
            emit_end(&d->out);
        }
    }
    bool stuck = seat->job && seat->deadline != CLOCK_NEVER && clock_ms() >= seat->deadline;
    bool late = seat->job && !spoke && clock_ms() >= seat->overdue;
    if (!stuck && !late && !seat->runner->in.ended)
        return;
    error_set(&err, stuck ? ERR_CANCELLED : ERR_STAGE, "%s; the call's outcome is unknown",
              stuck  ? "cancelled"
              : late ? "the tool's process hung past its timeout"
                     : "the tool's process was killed");
    if (seat->job && seat->job->watched)
        keeper_end(&d->keeper, true, &seat->job->quarantined);
    if (seat->job)
        job_fail(seat->job, &err);
    vacate(d, seat);
}

void desk_wait(struct desk *d, struct waits *w) {
    for (struct seat *seat = d->seats; seat < d->seats + d->seat_count; seat++) {
        if (seat->runner)
            link_watch(seat->runner, w);
        if (seat->runner && seat->job) {
            waits_until(w, seat->deadline);
            waits_until(w, seat->overdue);
        }
    }
    waits_wait(w);
    for (struct seat *seat = d->seats; seat < d->seats + d->seat_count; seat++)
        if (seat->runner)
            serve(d, seat);
}
