#include "stages/stage.h"

#include "base/clock.h"
#include "config/credentials.h"
#include "machine/state.h"
#include "stages/borrowed.h"

enum { SLOW_START_MS = 3000 };

#define SETTINGS(...) ((const char *const[]){ __VA_ARGS__, NULL })

/* A stage that only offers tools and commands needs a name, a program and its settings. */
static const struct stage_kind {
    const char *name, *program;
    const char *const *settings; /* it runs only if one of these is set; NULL: always */
    bool optional;               /* runs go on without it if it cannot start */
    void (*ready)(struct machine *m, struct record ready);
    /* Sees its records first, and says whether it took one. */
    bool (*take)(struct machine *m, struct record r);
    void (*lost)(struct machine *m, const struct error *why);
} kinds[STAGE_COUNT] = {
    [STAGE_STREAM] = { "stream", "agent-stream", .ready = model_ready, .take = model_take,
                       .lost = model_lost },
    [STAGE_SESSION] = { "session", "agent-session", .take = store_take, .lost = store_lost },
    [STAGE_TOOL] = { "tool", "agent-tool", .ready = checkpoint_ready, .take = borrowed_take,
                     .lost = borrowed_fail },
    [STAGE_HOOK] = { "hook", "agent-hook",
                     SETTINGS("hooks", "permissions", "permission_mode", "plugins"),
                     .ready = hooks_ready, .take = hooks_take },
    [STAGE_MCP] = { "mcp", "agent-mcp", SETTINGS("mcp"), .optional = true },
};

/* The caller owns the result, which is invalid unless the user has replaced the stage. */
static jv replacement(const struct machine *m, int id) {
    auto_jv jv stages = json_get(m->setup.settings, "stages");
    auto_jv jv command = json_get(stages, kinds[id].name);
    return json_length(command) ? take_jv(&command) : jv_invalid();
}

bool stage_wanted(const struct machine *m, int id) {
    if (id == STAGE_SESSION && m->is_child)
        return false;
    if (m->is_bare)
        return id == STAGE_SESSION || id == STAGE_TOOL;
    if (!kinds[id].settings)
        return true;
    auto_jv jv command = replacement(m, id);
    bool wanted = jv_is_valid(command);
    for (const char *const *name = kinds[id].settings; *name && !wanted; name++) {
        auto_jv jv value = json_get(m->setup.settings, *name);
        wanted = json_length(value) || json_span(value).len || json_is(value, JV_KIND_TRUE);
    }
    return wanted;
}

static void spawn(struct machine *m, int id) {
    struct stage *s = &m->stages[id];
    s->peer = peer_add(&m->peers, PEER_STAGE);
    s->peer->program = kinds[id].program;
    s->peer->command = replacement(m, id);
    s->peer->unheard = true;
    s->state = STAGE_SPAWNED;
    s->unready = 0;
    s->complaint.kind = ERR_NONE;
}

static void configure(struct machine *m, int id) {
    struct stage *s = &m->stages[id];
    if (s->state == STAGE_OFF)
        spawn(m, id);
    s->peer->unheard = false;
    s->state = STAGE_STARTING;
    s->unready++;
    s->since = m->now;
    s->given_up = s->called_slow = false;
    held_clear(&s->offers);
    m->catalog.stale = m->catalog.stale || id != STAGE_SESSION;
    setup_emit(&s->peer->out, &m->setup);
    emit_bool(&s->peer->out, "deltas", m->deltas);
    /* Keys stay on this machine, and a replaced stage may run on another. */
    if (!jv_is_valid(s->peer->command) && id == STAGE_STREAM)
        emit_bool(&s->peer->out, "tell_secrets", true);
    else if (!jv_is_valid(s->peer->command) && id != STAGE_SESSION)
        credentials_emit(&s->peer->out, m->setup.settings, id == STAGE_TOOL);
    emit_end(&s->peer->out);
}

/* A key that the stream stage has read goes to the tool stage, to be masked in results. */
static void pass_secrets(struct machine *m, struct record r) {
    const struct stage *tool = &m->stages[STAGE_TOOL];
    credentials_take(r);
    if (tool->state >= STAGE_STARTING && !jv_is_valid(tool->peer->command))
        record_forward(&tool->peer->out, r);
}

void stages_spawn(struct machine *m) {
    for (int id = 0; id < STAGE_COUNT; id++)
        if (stage_wanted(m, id))
            spawn(m, id);
}

static void retire(struct machine *m, int id) {
    struct stage *s = &m->stages[id];
    if (s->peer && s->peer->fate == PEER_KEEP)
        s->peer->fate = PEER_FINISH;
    held_clear(&s->offers);
    bool ran = s->peer != NULL;
    *s = (struct stage){ 0 };
    if (ran && kinds[id].lost)
        kinds[id].lost(m, &(struct error){ ERR_STAGE, "the stage was replaced" });
}

/* Whether the settings now name another command for it. */
static bool is_outdated(const struct machine *m, int id) {
    const struct peer *p = m->stages[id].peer;
    auto_jv jv command = replacement(m, id);
    return p && (jv_is_valid(command) || jv_is_valid(p->command)) &&
           !jv_equal(jv_copy(command), jv_copy(p->command));
}

void stages_configure(struct machine *m) {
    for (int id = 0; id < STAGE_COUNT; id++) {
        if (id == STAGE_SESSION)
            continue;
        if (!stage_wanted(m, id) || is_outdated(m, id))
            retire(m, id);
        if (stage_wanted(m, id))
            configure(m, id);
    }
}

bool stages_ensure(struct machine *m) {
    for (int id = 0; id < STAGE_COUNT; id++)
        if (m->stages[id].state < STAGE_STARTING && !m->stages[id].given_up && stage_wanted(m, id))
            configure(m, id);
    return !stages_starting(m);
}

bool stages_starting(const struct machine *m) {
    for (int id = 0; id < STAGE_COUNT; id++)
        if (m->stages[id].state == STAGE_STARTING)
            return true;
    return false;
}

void stages_stop_waiting(struct machine *m) {
    for (int id = 0; id < STAGE_COUNT; id++) {
        struct stage *s = &m->stages[id];
        if (s->state != STAGE_STARTING || m->now - s->since < STOP_GRACE_MS)
            continue;
        error_set(&s->complaint, ERR_STAGE, "the %s stage never said that it was ready",
                  kinds[id].name);
        stage_kill(m, id);
    }
}

static int64_t slow_at(const struct stage *s) {
    return s->state == STAGE_STARTING && !s->called_slow ? s->since + SLOW_START_MS : CLOCK_NEVER;
}

int64_t stages_deadline(const struct machine *m) {
    int64_t first = CLOCK_NEVER;
    for (const struct stage *s = m->stages; s < m->stages + STAGE_COUNT; s++)
        first = slow_at(s) < first ? slow_at(s) : first;
    return first;
}

void stages_check_time(struct machine *m) {
    for (int id = 0; id < STAGE_COUNT; id++) {
        struct stage *s = &m->stages[id];
        if (m->now < slow_at(s))
            continue;
        s->called_slow = true;
        const char *command = json_str_at(s->peer->command, 0);
        record_notice(&m->events, "info",
                      "still waiting for the %s stage (%s) to say that it is ready", kinds[id].name,
                      command ? command : kinds[id].program);
    }
}

struct buf *stage_out(struct machine *m, int id) {
    if (m->stages[id].state < STAGE_STARTING)
        configure(m, id);
    return &m->stages[id].peer->out;
}

void stage_cancel(struct machine *m, int id) {
    if (m->stages[id].state >= STAGE_STARTING)
        record_bare(stage_out(m, id), "cancel");
}

void stage_kill(struct machine *m, int id) {
    if (m->stages[id].peer)
        m->stages[id].peer->fate = PEER_KILL;
}

void stage_drop_stream(struct machine *m) {
    const struct peer *p = m->stages[STAGE_STREAM].peer;
    if (!p || jv_is_valid(p->command))
        return;
    stage_kill(m, STAGE_STREAM);
    retire(m, STAGE_STREAM);
}

void stage_hung(struct machine *m, int id, int64_t seconds) {
    error_set(&m->stages[id].complaint, ERR_STAGE, "the %s stage has not answered for %lld s",
              kinds[id].name, (long long)seconds);
    stage_kill(m, id);
}

/* -1 for one that has been retired. */
static int id_of(const struct machine *m, const struct peer *p) {
    for (int id = 0; id < STAGE_COUNT; id++)
        if (m->stages[id].peer == p)
            return id;
    return -1;
}

static void take_ready(struct machine *m, int id, struct record r) {
    struct stage *s = &m->stages[id];
    if (s->state != STAGE_STARTING)
        return;
    if (--s->unready > 0) {
        held_clear(&s->offers);
        return;
    }
    s->state = STAGE_READY;
    s->pulse.offered = jv_is_valid(s->peer->command) && raw_true(record_get(r, "pings"));
    s->complaint.kind = ERR_NONE;
    if (kinds[id].ready)
        kinds[id].ready(m, r);
}

void stage_record(struct machine *m, struct peer *from, struct record r) {
    int id = id_of(m, from);
    if (id < 0)
        return;
    struct stage *s = &m->stages[id];
    s->pulse.state = PULSE_RESTING;
    if (record_is(r, "error") && s->state != STAGE_READY)
        record_to_error(r, &s->complaint); /* it is about to exit */
    else if (id == STAGE_STREAM && record_is(r, "secrets"))
        pass_secrets(m, r);
    else if ((kinds[id].take && kinds[id].take(m, r)) || calls_take(m, id, r) ||
             catalog_take(m, id, r) || job_offer(m, id, r))
        return;
    else if (record_is(r, "ready"))
        take_ready(m, id, r);
    else if (record_is(r, "question"))
        questions_ask(m, from, r);
    else if (record_is(r, "notice") || record_is(r, "error"))
        record_forward(&m->events, r);
    if (record_is(r, "error") && s->state != STAGE_READY)
        stage_kill(m, id);
}

void stage_garbled(struct machine *m, struct peer *from, const struct error *err) {
    int id = id_of(m, from);
    if (id < 0 || from->fate != PEER_KEEP)
        return;
    error_set(&m->stages[id].complaint, ERR_STAGE, "the %s stage broke the protocol: %s",
              kinds[id].name, err->message);
    stage_kill(m, id);
}

void stage_gone(struct machine *m, struct peer *p, const char *how) {
    int id = id_of(m, p);
    if (id < 0)
        return;
    struct stage *s = &m->stages[id];
    bool was_ready = s->state == STAGE_READY;
    struct error why = s->complaint;
    if (why.kind == ERR_NONE)
        error_set(&why, ERR_STAGE, "the %s stage %s", kinds[id].name, how);
    if (why.kind == ERR_STAGE && !was_ready && !kinds[id].optional)
        error_set(&why, ERR_STAGE, "%s; %s", why.message,
                  jv_is_valid(p->command) ? "check its command under 'stages' in the config"
                                          : "try again, or run 'agent doctor'");
    s->peer = NULL;
    s->state = STAGE_OFF;
    if (m->life == LEFT)
        return;
    s->given_up = !was_ready && kinds[id].optional;
    if (s->given_up)
        record_notice(&m->events, "warning", "%s; going on without it until a reload", why.message);
    else if (!was_ready)
        job_fail(m, &why);
    else if (m->job.error.kind == ERR_NONE && id >= STAGE_TOOL)
        record_notice(&m->events, "warning", "%s; it starts again when needed", why.message);
    if (kinds[id].lost)
        kinds[id].lost(m, &why);
    calls_stage_lost(m, id, &why);
    job_stage_lost(m, id);
}
