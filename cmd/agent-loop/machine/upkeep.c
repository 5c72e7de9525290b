#include "machine/upkeep.h"

#include "base/mem.h"
#include "config/settings.h"
#include "machine/state.h"

static void finish(struct machine *m) {
    (void)m;
}

/* A run that waits for this job would meet the same failure, so it is given this one. */
static void pass_failure_on(struct machine *m) {
    m->store.switching = false;
    struct error err = m->job.error;
    const struct held *next = m->commands.queue.first;
    if (next && record_is(next->record, "user") && commands_next(m) && m->run.active)
        job_fail(m, &err);
    else
        job_report(m);
}

static void announce_startup(struct machine *m) {
    hooks_session(m, EVENT_SESSION_START, "startup", finish);
}

static void pass_notice_on(struct machine *m) {
    if (m->setup.notice && !m->is_child)
        record_notice(&m->events, "warning", "%s", m->setup.notice);
}

void upkeep_boot(struct machine *m) {
    pass_notice_on(m);
    job_begin(m, finish, pass_failure_on);
    store_open(m, announce_startup);
}

/* NULL for a rewind, which stays in the same session. */
static const char *reason_for(const struct machine *m) {
    static const char *const reasons[][2] = {
        { "resume", "resume" }, { "continue", "resume" }, { "create", "resume" },
        { "fork", "fork" },     { "import", "import" },   { "rewind", NULL },
    };
    for (size_t i = 0; i < COUNT_OF(reasons); i++)
        if (raw_is(record_get(m->commands.current->record, "mode"), reasons[i][0]))
            return reasons[i][1];
    return "new";
}

static void announce_opened(struct machine *m) {
    if (reason_for(m))
        hooks_session(m, EVENT_SESSION_START, reason_for(m), finish);
}

static void open_next(struct machine *m) {
    store_aim(m, m->commands.current->record.json);
    store_open(m, announce_opened);
}

static void announce_closing(struct machine *m) {
    if (m->store.open && reason_for(m))
        hooks_session(m, EVENT_SESSION_SHUTDOWN, reason_for(m), open_next);
    else
        open_next(m);
}

void upkeep_open(struct machine *m, unsigned client, struct record r) {
    (void)client, (void)r;
    m->store.switching = true;
    job_begin(m, announce_closing, store_give_up);
}

static void configure_again(struct machine *m) {
    stages_configure(m);
    job_then(m, WAIT_NONE, finish);
}

void upkeep_refresh(struct machine *m) {
    m->commands.stale = false;
    job_begin(m, configure_again, pass_failure_on);
}

/* The caller owns *out, which is invalid for null: that unsets the key. */
static int read_setting(const char *name, jv value, jv *out, struct error *err) {
    const struct key *key = strchr(name, '.') ? NULL : key_find(name);
    if (!key)
        return fail(err, ERR_CONFIG, "there is no setting '%s'; see agent-config(5)", name);
    if (json_is(value, JV_KIND_NULL)) {
        *out = jv_invalid();
        return 0;
    }
    return key_accept(key, value, out, err);
}

/* They go into the flags too, so that they outlast a reload. */
static int apply_settings(struct setup *setup, jv changes, struct error *err) {
    auto_jv jv settings = jv_copy(setup->settings);
    auto_jv jv flags = jv_copy(setup->flags);
    for (struct json_walk w = json_walk(changes); json_next(&w);) {
        auto_jv jv value = jv_invalid();
        if (read_setting(w.key, w.value, &value, err) < 0)
            return -1;
        json_set(&settings, w.key, jv_copy(value));
        json_set(&flags, w.key, jv_copy(value));
    }
    const char *profile = json_str(changes, "profile");
    auto_jv jv trial = jv_copy(settings);
    if (profile && profile_apply(&trial, profile, err) < 0)
        return -1;
    jv_free(setup->settings);
    jv_free(setup->flags);
    setup->settings = take_jv(&settings);
    setup->flags = take_jv(&flags);
    return 0;
}

void upkeep_set(struct machine *m, unsigned client, struct record r) {
    auto_jv jv changes = json_of_raw(record_get(r, "settings"));
    struct error err;
    if (apply_settings(&m->setup, changes, &err) < 0) {
        record_error(status_private(m, client), &err);
        return;
    }
    model_choose(m, json_str(changes, "model"), json_str(changes, "thinking"));
    m->commands.stale = true;
    bool unsets = false;
    for (struct json_walk w = json_walk(changes); json_next(&w);)
        unsets |= json_is(w.value, JV_KIND_NULL);
    /* These decide which files count, and how; and what is unset has its value from them again. */
    if (unsets || raw_get(record_get(r, "settings"), "profile").ptr ||
        json_true(changes, "approve") || json_true(changes, "distrust"))
        held_prepend(&m->commands.queue, client, span_of("{\"type\":\"reload\"}"));
}

void upkeep_reload(struct machine *m, unsigned client, struct record r) {
    (void)client, (void)r;
    struct error err;
    if (m->reload(&m->setup, &err) < 0) {
        job_fail(m, &err);
        return;
    }
    pass_notice_on(m);
    upkeep_refresh(m);
}

static void report_invoked(struct machine *m) {
    struct record invoked = job_answer(m);
    if (invoked.json.ptr)
        record_forward(&m->events, invoked);
    else
        job_stop(m, ERR_STAGE, "the stage that serves the command died; try it again");
}

static void invoke(struct machine *m) {
    struct record r = m->commands.current->record;
    struct span name = raw_inside(record_get(r, "name"));
    int stage = catalog_command(m, name, NULL);
    if (stage < 0) {
        job_stop(m, ERR_NOT_FOUND, "there is no command '%.*s'", SPAN_ARG(name));
        return;
    }
    record_forward(stage_out(m, stage), r);
    job_await(m, stage, "invoked", report_invoked);
}

void upkeep_invoke(struct machine *m, unsigned client, struct record r) {
    (void)client, (void)r;
    job_begin(m, invoke, NULL);
}
