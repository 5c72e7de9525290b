/* The only file that sees every part. It hands each the others that it needs, routes each input to
 * its owner, and steps the activity whenever nothing is awaited. */
#include "machine.h"

#include <sys/param.h>

#include "base/clock.h"
#include "base/mem.h"
#include "clearing/recall.h"
#include "commands/activity.h"
#include "stages/audit.h"
#include "stages/warming.h"
#include "tools/todo.h"

/* How long a stage has to clean up once its input has ended. Tools' jobs get two seconds of it. */
enum { LEAVE_GRACE_MS = 3000 };

struct machine {
    struct core core;
    struct inbox inbox;
    struct questions questions;
    struct budget budget;

    struct stages stages;
    struct catalog catalog;
    struct session session;
    struct model model;
    struct hooks hooks;
    struct checkpoint checkpoint;

    struct subagents subagents;
    struct calls calls;

    struct choices choices;
    struct intake intake;
    struct compaction compaction;
    struct planner planner;
    struct answer answer;
    struct plan_mode plan_mode;
    struct run run;

    struct undo undo;
    struct status status;
    struct activity activity;

    bool lingers; /* it outlives the client on stdio */
    enum { LIVING, LEAVING, LEFT } life;
    bool cancelled;    /* the user will wait no more, whatever else has failed */
    int64_t kill_at;   /* when whoever has been told to stop, and has not, is killed */
    int64_t deadline;  /* the first of all the timers */
    uint64_t notified; /* a hash of the question that hooks were last told of */
};

/* A part is handed only parts that stand above it here. */
static void connect_parts(struct machine *m, setup_reader *reload) {
    struct core *core = &m->core;
    struct stages *stages = &m->stages;
    struct catalog *catalog = &m->catalog;
    struct session *session = &m->session;
    struct inbox *inbox = &m->inbox;
    struct hooks *hooks = &m->hooks;
    struct model *model = &m->model;
    m->inbox = (struct inbox){ core };
    m->questions = (struct questions){ core, inbox };
    m->budget = (struct budget){ core };
    m->stages = (struct stages){ core };
    m->catalog =
        (struct catalog){ core, stages, { todo_tool, core->is_child ? NULL : spawn_tool } };
    m->session = (struct session){ core, stages, inbox };
    m->model = (struct model){ core, stages, catalog, session, &m->budget };
    m->hooks = (struct hooks){ core, stages };
    m->checkpoint = (struct checkpoint){ core, stages };
    m->subagents = (struct subagents){ core, &m->budget, &m->questions, session };
    m->calls =
        (struct calls){ core, stages, catalog, hooks, session, &m->questions, &m->subagents };
    m->choices = (struct choices){ core, session, model, reload };
    m->intake =
        (struct intake){ core, stages, catalog, hooks, session, inbox, m->checkpoint.run.text };
    m->compaction = (struct compaction){ core, session, model, hooks };
    m->planner = (struct planner){ core, catalog, session, model, &m->budget, &m->intake };
    m->answer = (struct answer){ core, hooks, session, &m->intake, &m->calls, &m->run.result };
    m->plan_mode = (struct plan_mode){ core,        inbox,      &m->questions, session,
                                       &m->choices, &m->intake, &m->run.result };
    m->run = (struct run){ core,        inbox,          stages,     &m->choices,    session,
                           model,       hooks,          &m->budget, &m->checkpoint, &m->intake,
                           &m->planner, &m->compaction, &m->calls,  &m->answer,     &m->plan_mode };
    m->undo = (struct undo){ core, stages, catalog, session, &m->questions };
    m->status = (struct status){ core, inbox, &m->questions, catalog, &m->calls, session, model };
    m->activity = (struct activity){ core,    inbox,          stages,      catalog,    session,
                                     hooks,   model,          &m->choices, &m->status, &m->intake,
                                     &m->run, &m->compaction, &m->undo };
}

struct machine *machine_new(struct setup *setup, struct span options, setup_reader *reload) {
    struct machine *m = mem_new(sizeof *m);
    m->core = (struct core){
        .setup = *setup,
        .deltas = !span_is(raw_get(options, "deltas"), "false"),
        .is_child = raw_get(options, "parent").ptr != NULL,
        .is_bare = raw_true(raw_get(options, "bare")),
        .is_background = raw_true(raw_get(options, "background")),
        .is_brief = raw_true(raw_get(options, "once")),
        .is_metered = raw_true(raw_get(options, "metered")),
        .phase = "idle",
    };
    *setup = (struct setup){ 0 };
    m->lingers = raw_true(raw_get(options, "linger"));
    m->kill_at = m->deadline = CLOCK_NEVER;
    connect_parts(m, reload);
    choices_begin(&m->choices, raw_get(options, "chosen"));
    buf_add(&m->core.muted, raw_get(options, "mute"));
    raw_text(&m->catalog.briefing, raw_get(options, "briefing"));
    core_add_peer(&m->core, PEER_CLIENT)->stdio = true;
    stages_spawn(&m->stages);
    activity_boot(&m->activity, raw_get(options, "open"));
    return m;
}

void machine_free(struct machine *m) {
    free(m->activity.command);
    status_free(&m->status);
    undo_free(&m->undo);
    result_free(&m->run.result);
    planner_reset(&m->planner, false);
    intake_free(&m->intake);
    calls_clear(&m->calls);
    refusals_free(&m->calls.refusals);
    choices_free(&m->choices);
    subagents_forget(&m->subagents);
    held_clear(&m->hooks.relayed);
    model_free(&m->model);
    session_free(&m->session);
    catalog_free(&m->catalog);
    stages_free(&m->stages);
    held_clear(&m->questions.open);
    buf_free(&m->questions.own_answer);
    inbox_free(&m->inbox);
    core_free(&m->core);
    free(m);
}

/* Hands the events to the clients. Nothing follows the last result, not even a status. */
static void flush(struct machine *m) {
    if (m->life == LIVING && (activity_is_run(&m->activity) || !stages_starting(&m->stages)))
        status_publish(&m->status);
    core_flush(&m->core);
}

/* Failing and stopping. */

static void stop_everything(struct machine *m, bool by_force) {
    m->kill_at = m->core.now + STOP_GRACE_MS;
    model_stop(&m->model, by_force);
    if (m->stages.awaited)
        stage_stop(&m->stages, m->stages.asked, by_force);
    calls_stop(&m->calls, by_force);
    /* A slow disk is no reason to lose what a failed run has to store. */
    if (by_force && m->cancelled && (m->session.opening || m->session.unstored))
        stage_stop(&m->stages, STAGE_SESSION, true);
}

/* After anything that may have failed the activity. */
static void heed_failure(struct machine *m) {
    activity_report_stray_failure(&m->activity);
    if (!core_failed(&m->core)) {
        m->kill_at = CLOCK_NEVER;
        m->cancelled = false;
    } else if (m->kill_at == CLOCK_NEVER || m->core.now >= m->kill_at) {
        stop_everything(m, m->kill_at != CLOCK_NEVER);
    }
}

static void cancel(struct machine *m) {
    /* A cancel may overtake the start of the activity that it is meant for. */
    while (!m->activity.kind && activity_next(&m->activity))
        ;
    m->cancelled = m->activity.kind != NULL;
    if (m->cancelled)
        core_fail(&m->core, ERR_CANCELLED, "cancelled");
    stages_stop_waiting(&m->stages);
    heed_failure(m);
}

void machine_quit(struct machine *m) {
    if (m->core.quitting)
        return;
    m->core.quitting = true;
    cancel(m);
    inbox_drop(&m->inbox);
}

/* Inputs. */

static void take_command(struct machine *m, struct peer *from, struct record r) {
    static const struct error misplaced = {
        ERR_INPUT, "'configure' counts only as the first record on stdin; send 'set'"
    };
    if (status_take_query(&m->status, from->number, r))
        return;
    if (activity_serves(r)) {
        inbox_add(&m->inbox, from->number, r);
    } else if (record_is(r, "answer")) {
        const struct held *question = held_find(&m->questions.open, "id", record_get(r, "id"));
        if (question && !m->core.is_child)
            audit_answer(&m->session, question->record, r);
        questions_answer(&m->questions, r);
    } else if (record_is(r, "cancel")) {
        cancel(m);
    } else if (record_is(r, "withdraw")) {
        inbox_withdraw(&m->inbox, from->number);
    } else if (record_is(r, "quit")) {
        machine_quit(m);
    } else if (record_is(r, "detach")) {
        flush(m);
        m->lingers |= from->stdio;
        from->fate = PEER_FINISH;
    } else if (record_is(r, "proceed") && m->model.state == MODEL_AWAITS_PARENT) {
        m->model.state = MODEL_UNSENT;
    } else if (record_is(r, "past") && m->core.is_child) {
        session_restore(&m->session, record_trust(record_get(r, "record")));
    } else if (record_is(r, "list_jobs") || record_is(r, "stop_job")) {
        if (m->stages.all[STAGE_TOOL].state == STAGE_READY)
            record_forward(stage_out(&m->stages, STAGE_TOOL), r);
        else
            buf_puts(&m->core.events, "{\"type\":\"jobs\",\"jobs\":[]}\n");
    } else if (record_is(r, "warm")) {
        if (!m->activity.kind && m->stages.all[STAGE_STREAM].state == STAGE_READY)
            record_forward(stage_out(&m->stages, STAGE_STREAM), r);
    } else if (record_is(r, "configure")) {
        record_error(core_private(&m->core, from->number), &misplaced);
    }
}

static void take_from_stage(struct machine *m, struct peer *from, struct record r) {
    int id = stages_identify(&m->stages, from);
    auto_buf struct buf masked = { 0 };
    if (id < 0)
        return;
    r = stage_mask(&m->stages, id, r, &masked);
    if (stage_take(&m->stages, id, r))
        return;
    if (record_is(r, "ready")) {
        /* With settings unsent, it names a model that the user has since changed. */
        if (stage_take_ready(&m->stages, id, r) && id == STAGE_STREAM && !m->choices.unsent)
            model_take_ready(&m->model, r);
    } else if (id == STAGE_SESSION && session_take(&m->session, r)) {
        status_answer_syncs(&m->status);
    } else if ((id == STAGE_STREAM && (warming_take(&m->model, r) || model_take(&m->model, r))) ||
               hooks_relay(&m->hooks, id, r) || calls_take(&m->calls, id, r)) {
        return;
    } else if (id == STAGE_HOOK && record_is(r, "user")) {
        inbox_add(&m->inbox, 0, r);
    } else if (record_is(r, "question")) {
        questions_ask(&m->questions, from, r);
    } else if (record_has(r, TRAIT_RELAYED)) {
        record_forward(&m->core.events, r);
    }
}

void machine_record(struct machine *m, struct peer *from, struct record r) {
    if (from->fate != PEER_KEEP)
        return;
    m->status.stale |= !span_ends(r.type, "_delta");
    if (from->role == PEER_STAGE)
        take_from_stage(m, from, r);
    else if (from->role == PEER_CHILD && record_is(r, "audit"))
        audit_adopt(&m->session, r);
    else if (from->role == PEER_CHILD)
        calls_take_from_subagent(&m->calls, from, r);
    else
        take_command(m, from, r);
    heed_failure(m);
}

void machine_garbled(struct machine *m, struct peer *from, const struct error *err) {
    int id = stages_identify(&m->stages, from);
    if (id >= 0 && from->fate == PEER_KEEP)
        stage_garbled(&m->stages, id, err);
    if (from->role == PEER_CLIENT)
        record_error(core_private(&m->core, from->number), err);
    if (from->stdio)
        m->activity.exit_status = error_status(err->kind);
}

void machine_hung_up(struct machine *m, struct peer *client) {
    client->hung_up = true;
    if (client->stdio && m->lingers)
        client->fate = PEER_FINISH;
}

/* Fails whatever waits on a stage that has died or been replaced. */
static void lose_stage(struct machine *m, int id, const struct error *why) {
    if (id == STAGE_STREAM)
        model_lost(&m->model, why);
    if (id == STAGE_TOOL)
        hooks_fail_relayed(&m->hooks, why);
    if (id == STAGE_SESSION) {
        session_lost(&m->session, why);
        status_answer_syncs(&m->status);
        if (m->activity.kind && !m->session.open)
            core_fail(&m->core, why->kind,
                      "%s; all that was shown is saved, so continue the session", why->message);
    }
    calls_stage_lost(&m->calls, id, why);
}

void machine_gone(struct machine *m, struct peer *p, const char *how) {
    struct error why;
    int id = stages_identify(&m->stages, p);
    if (id >= 0 && m->life == LEFT) {
        m->stages.all[id].peer = NULL;
        m->stages.all[id].state = STAGE_OFF;
    } else if (id >= 0) {
        stage_gone(&m->stages, id, how, &why);
        lose_stage(m, id, &why);
    } else if (p->role == PEER_CHILD) {
        calls_subagent_gone(&m->calls, p, how);
    } else if (p->stdio && !m->lingers) {
        machine_quit(m);
    }
    questions_withdraw(&m->questions, p->number, NULL, (struct span){ 0 });
    core_remove_peer(&m->core, p);
    heed_failure(m);
}

struct peer *machine_connect(struct machine *m) {
    flush(m);
    struct peer *p = core_add_peer(&m->core, PEER_CLIENT);
    p->fate = m->life == LEFT ? PEER_FINISH : PEER_KEEP;
    return p;
}

/* Advancing. */

static void update_stages(struct machine *m) {
    unsigned outdated = m->session.entered ? ALL_STAGES : m->stages.outdated;
    if (m->session.entered) {
        choices_restore(&m->choices);
        subagents_forget(&m->subagents);
    }
    m->session.entered = false;
    m->stages.outdated = 0;
    for (int id = 0; id < STAGE_COUNT; id++)
        if (id != STAGE_SESSION && (outdated & 1U << id) && stage_update(&m->stages, id))
            lose_stage(m, id, &(struct error){ ERR_STAGE, "the stage was replaced" });
}

static bool someone_may_answer(const struct machine *m) {
    if (!m->core.setup.can_ask || core_failed(&m->core) || m->core.quitting)
        return false;
    for (const struct peer *p = m->core.peers; p; p = p->next)
        if (p->role == PEER_CLIENT && !p->hung_up)
            return true;
    return m->lingers; /* a detached session keeps its questions */
}

/* Whether the activity's next step must wait. */
static bool is_waiting(const struct machine *m) {
    return m->stages.awaited || m->model.state != MODEL_IDLE || m->session.opening ||
           m->session.unstored || m->session.loading ||
           (!core_failed(&m->core) && stages_starting(&m->stages));
}

/* Whether a client may yet have work for us. One on the socket keeps only a detached loop alive:
 * a script's run ends when the script's input does. */
static bool is_wanted(const struct machine *m) {
    if (m->core.quitting || (m->core.is_brief && m->hooks.runs > 0))
        return false;
    for (const struct peer *p = m->core.peers; p; p = p->next)
        if (p->role == PEER_CLIENT && p->fate == PEER_KEEP && !p->hung_up &&
            (p->stdio || m->lingers))
            return true;
    return false;
}

static void leave(struct machine *m) {
    flush(m);
    m->life = LEFT;
    m->deadline = m->core.now + LEAVE_GRACE_MS;
    for (struct peer *p = m->core.peers; p; p = p->next)
        if (p->fate == PEER_KEEP)
            p->fate = PEER_FINISH;
    if (stage_is_ours(&m->stages, STAGE_STREAM)) /* it has nothing to clean up */
        stage_stop(&m->stages, STAGE_STREAM, true);
}

/* With no activity: closes the clients that have hung up, and leaves if no client wants more. */
static bool rest(struct machine *m) {
    if (!m->core.quitting && status_owes_answers(&m->status))
        return false;
    flush(m);
    bool stays = is_wanted(m);
    for (struct peer *p = m->core.peers; stays && p; p = p->next)
        if (p->role == PEER_CLIENT && p->hung_up && !p->stdio && p->fate == PEER_KEEP)
            p->fate = PEER_FINISH;
    if (stays)
        return false;
    m->core.quitting = true;
    if (m->life == LEAVING || stages_starting(&m->stages)) {
        leave(m);
    } else {
        m->life = LEAVING;
        activity_shut_down(&m->activity);
    }
    return true;
}

/* Takes one step if it can, and says whether it did. */
static bool step(struct machine *m) {
    update_stages(m);
    stages_catch_up(&m->stages);
    choices_save(&m->choices, activity_is_run(&m->activity));
    catalog_offer_late(&m->catalog, m->session.context.cut.recalls ? recall_tool : NULL);
    if (m->life == LIVING)
        catalog_update(&m->catalog);
    status_answer_queries(&m->status, activity_is_run(&m->activity));
    if (!someone_may_answer(m))
        questions_deny_all(&m->questions);
    subagents_share_budget(&m->subagents);
    heed_failure(m);
    model_send(&m->model);
    bool moved = m->activity.kind ? !is_waiting(m) && activity_step(&m->activity)
                                  : activity_next(&m->activity) || rest(m);
    m->status.stale |= moved;
    heed_failure(m);
    return moved;
}

/* Once for each question, as it comes to be the first in line. */
static void notify_of_question(struct machine *m) {
    const struct held *first = m->questions.open.first;
    uint64_t hash = first ? span_hash(first->record.json) : 0;
    if (first && hash != m->notified) {
        auto_mem char *title = raw_dup(record_get(first->record, "title"));
        hooks_notify(&m->hooks, "waiting", m->session.name, span_of(title));
    }
    m->notified = hash;
}

void machine_advance(struct machine *m) {
    while (m->life != LEFT && step(m))
        ;
    if (m->life != LEFT) {
        int64_t subagents = subagents_check_time(&m->subagents);
        int64_t stages = stages_check_time(&m->stages, m->activity.kind != NULL);
        int64_t warming = warming_check_time(&m->model, activity_is_run(&m->activity));
        m->deadline = MIN(MIN(m->kill_at, warming), MIN(subagents, stages));
        notify_of_question(m);
        model_send_ahead(&m->model, m->activity.kind != NULL);
        flush(m);
    } else if (m->core.now >= m->deadline) {
        m->deadline = CLOCK_NEVER;
        for (struct peer *p = m->core.peers; p; p = p->next)
            p->fate = p->stdio ? p->fate : PEER_KILL;
    }
}

void machine_expect(struct machine *m, jv schema) {
    m->core.schema = schema;
}

struct peer *machine_peers(struct machine *m) {
    return m->core.peers;
}

void machine_set_time(struct machine *m, int64_t now) {
    m->core.now = now;
}

void machine_excuse_silence(struct machine *m) {
    for (int id = 0; id < STAGE_COUNT; id++)
        m->stages.all[id].ping = PING_NOT_DUE;
}

int64_t machine_deadline(const struct machine *m) {
    return m->deadline;
}

const char *machine_address(const struct machine *m) {
    return m->core.is_child || m->life == LEFT ? NULL : m->core.setup.session_id;
}

bool machine_lingers(const struct machine *m) {
    return m->lingers;
}

int machine_status(const struct machine *m) {
    return m->life == LEFT ? m->activity.exit_status : -1;
}
