#include "machine/machine.h"

#include "base/clock.h"
#include "base/mem.h"
#include "machine/state.h"
#include "run/ration.h"
#include "tools/spawn.h"

/* How long a stage has to clean up once its input has ended. */
enum { LEAVE_GRACE_MS = 2000 };

struct machine *machine_new(struct setup *setup, struct span options, setup_reader *reload) {
    struct machine *m = mem_new(sizeof *m);
    m->setup = *setup;
    *setup = (struct setup){ 0 };
    m->reload = reload;
    m->deltas = !span_is(raw_get(options, "deltas"), "false");
    m->lingers = raw_true(raw_get(options, "linger"));
    m->once = raw_true(raw_get(options, "once"));
    m->is_child = raw_get(options, "parent").ptr != NULL;
    m->is_bare = raw_true(raw_get(options, "bare"));
    m->shown.phase = "idle";
    buf_add(&m->shown.muted, raw_get(options, "mute"));
    peer_add(&m->peers, PEER_CLIENT)->stdio = true;
    catalog_brief(m, raw_get(options, "briefing"));
    stages_spawn(m);
    commands_boot(m, raw_get(options, "open"));
    return m;
}

void machine_expect(struct machine *m, jv schema) {
    m->schema = schema;
}

void machine_free(struct machine *m) {
    jv_free(m->schema);
    while (m->peers.first)
        peer_remove(&m->peers, m->peers.first);
    for (int id = 0; id < STAGE_COUNT; id++)
        held_clear(&m->stages[id].offers);
    setup_free(&m->setup);
    buf_free(&m->events);
    buf_free(&m->job.answer);
    held_clear(&m->questions);
    held_clear(&m->borrowed);
    commands_free(&m->commands);
    status_free(&m->shown);
    catalog_free(&m->catalog);
    store_free(&m->store);
    model_free(&m->model);
    buf_free(&m->hooks.plugins);
    context_free(&m->context);
    run_free(&m->run);
    intake_free(&m->intake);
    calls_free(&m->calls);
    todo_free(&m->todos);
    undo_free(&m->undo);
    free(m);
}

struct peer *machine_peers(struct machine *m) {
    return m->peers.first;
}

struct peer *machine_connect(struct machine *m) {
    status_flush(m);
    struct peer *p = peer_add(&m->peers, PEER_CLIENT);
    p->fate = m->life == LEFT ? PEER_FINISH : PEER_KEEP;
    return p;
}

void machine_record(struct machine *m, struct peer *from, struct record r) {
    if (from->fate != PEER_KEEP)
        return;
    switch (from->role) {
    case PEER_STAGE:
        stage_record(m, from, r);
        break;
    case PEER_CHILD:
        spawn_record(m, from, r);
        break;
    case PEER_CLIENT:
        commands_record(m, from, r);
        break;
    }
}

void machine_garbled(struct machine *m, struct peer *from, const struct error *err) {
    if (from->role == PEER_STAGE) {
        stage_garbled(m, from, err);
    } else if (from->role == PEER_CLIENT) {
        record_error(status_private(m, from->number), err);
        m->status = from->stdio ? error_status(err->kind) : m->status;
    }
}

void machine_hung_up(struct machine *m, struct peer *client) {
    client->hung_up = true;
    if (client->stdio && m->lingers)
        client->fate = PEER_FINISH;
}

void machine_gone(struct machine *m, struct peer *p, const char *how) {
    if (p->role == PEER_STAGE)
        stage_gone(m, p, how);
    else if (p->role == PEER_CHILD)
        spawn_gone(m, p, how);
    else if (p->stdio && !m->lingers)
        machine_quit(m);
    questions_withdraw(m, p->number, (struct span){ 0 });
    peer_remove(&m->peers, p);
}

void machine_quit(struct machine *m) {
    if (m->life != LIVING)
        return;
    m->life = QUITTING;
    commands_cancel(m);
    commands_drop_queue(m);
}

/* Whether a client may yet have work for us. One on the socket keeps only a detached loop alive:
 * a script's run ends when the script's input does. */
static bool wanted(const struct machine *m) {
    if (m->once && m->run.number > 0)
        return false;
    for (const struct peer *p = m->peers.first; p; p = p->next)
        if (p->role == PEER_CLIENT && p->fate == PEER_KEEP && !p->hung_up &&
            (p->stdio || m->lingers))
            return true;
    return false;
}

static void leave(struct machine *m) {
    status_flush(m);
    m->life = LEFT;
    m->leave_by = m->now + LEAVE_GRACE_MS;
    for (struct peer *p = m->peers.first; p; p = p->next)
        if (p->fate == PEER_KEEP)
            p->fate = PEER_FINISH;
    stage_drop_stream(m);
}

static void say_goodbye(struct machine *m) {
    if (m->store.open && m->stages[STAGE_HOOK].state == STAGE_READY)
        hooks_session(m, EVENT_SESSION_SHUTDOWN, "quit", leave);
    else
        leave(m);
}

/* With nothing to do: lets go of the clients that have finished, and perhaps of life. */
static bool rest(struct machine *m) {
    if (m->life >= LEAVING || (m->life == LIVING && commands_owed(m)))
        return false;
    status_flush(m);
    for (struct peer *p = m->peers.first; p; p = p->next)
        if (p->role == PEER_CLIENT && p->hung_up && !p->stdio && p->fate == PEER_KEEP)
            p->fate = PEER_FINISH;
    if (m->life == LIVING && wanted(m))
        return false;
    m->life = LEAVING;
    if (stages_starting(m))
        leave(m);
    else
        job_begin(m, say_goodbye, leave);
    return true;
}

void machine_set_time(struct machine *m, int64_t now) {
    m->now = now;
}

void machine_excuse_silence(struct machine *m) {
    for (int id = 0; id < STAGE_COUNT; id++)
        m->stages[id].pulse.state = PULSE_RESTING;
}

void machine_advance(struct machine *m) {
    for (bool moved = true; moved && m->life != LEFT;) {
        catalog_settle(m);
        commands_answer_queries(m);
        questions_settle(m);
        ration_share(m);
        moved = job_active(&m->job) ? job_step(m) : commands_next(m) || rest(m);
    }
    if (m->life != LEFT) {
        spawn_check_time(m);
        stages_check_time(m);
        pulse_check(m);
        context_send_ahead(m);
        status_flush(m);
    } else if (m->now >= m->leave_by) {
        m->leave_by = CLOCK_NEVER;
        for (struct peer *p = m->peers.first; p; p = p->next)
            p->fate = p->stdio ? p->fate : PEER_KILL;
    }
}

int64_t machine_deadline(const struct machine *m) {
    if (m->life == LEFT)
        return m->leave_by;
    if (m->job.error.kind != ERR_NONE)
        return m->job.deadline;
    int64_t children = spawn_deadline(m), stages = pulse_deadline(m);
    stages = stages_deadline(m) < stages ? stages_deadline(m) : stages;
    return children < stages ? children : stages;
}

const char *machine_address(const struct machine *m) {
    return m->is_child || m->life == LEFT ? NULL : m->setup.session_id;
}

bool machine_lingers(const struct machine *m) {
    return m->lingers;
}

int machine_status(const struct machine *m) {
    return m->life == LEFT ? m->status : -1;
}
