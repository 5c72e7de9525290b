#include "commands/activity.h"

#include "base/mem.h"
#include "text/text.h"

static struct span argument(const struct activity *a, const char *key) {
    return record_get(a->command->record, key);
}

static void begin_run(struct activity *a) {
    run_begin(a->run, take_mem(&a->command));
}

static enum progress step_run(struct activity *a) {
    return run_step(a->run);
}

static void finish_run(struct activity *a) {
    run_finish(a->run);
}

static void begin_summary(struct activity *a) {
    compaction_reset(a->compaction, argument(a, "text"));
}

static bool is_prepared(struct activity *a) {
    if (a->steps)
        return true;
    a->steps = model_prepare(a->model) == DONE;
    return false;
}

static enum progress step_compact(struct activity *a) {
    return is_prepared(a) ? compaction_on_request(a->compaction) : AGAIN;
}

static enum progress step_summarize(struct activity *a) {
    return is_prepared(a) ? compaction_recap(a->compaction, argument(a, "from")) : AGAIN;
}

static void finish_summarize(struct activity *a) {
    if (core_failed(a->core))
        record_bare(&a->core->events, "summary");
}

static void begin_tell(struct activity *a) {
    intake_begin(a->intake, take_mem(&a->command), true);
}

/* The activity lasts one step past handing its record over, so that it fails if storing does. */
static enum progress step_tell(struct activity *a) {
    if (!a->intake->message)
        return DONE;
    if (is_prepared(a))
        intake_step(a->intake);
    return AGAIN;
}

static void finish_tell(struct activity *a) {
    intake_free(a->intake);
}

/* Why hooks are told that the session changes. NULL for a rewind, which stays in the same one. */
static const char *reason_to_open(const struct activity *a) {
    static const struct {
        const char *mode, *reason;
    } reasons[] = {
        { "resume", "resume" }, { "continue", "resume" }, { "create", "resume" },
        { "fork", "fork" },     { "import", "import" },   { "rewind", NULL },
    };
    for (size_t i = 0; i < COUNT_OF(reasons); i++)
        if (raw_is(argument(a, "mode"), reasons[i].mode))
            return reasons[i].reason;
    return "new";
}

static void begin_open(struct activity *a) {
    a->session->switching = true;
}

static enum progress step_open(struct activity *a) {
    enum { LEAVE_OLD, OPEN_NEW, ENTER_NEW };
    const char *reason = reason_to_open(a);
    int step = a->steps++;
    if (step == LEAVE_OLD && reason && a->session->open)
        hooks_session(a->hooks, EVENT_SESSION_SHUTDOWN, reason);
    if (step == OPEN_NEW) {
        session_choose(a->session, a->command->record.json);
        session_open(a->session);
    }
    if (step == ENTER_NEW && reason)
        hooks_session(a->hooks, EVENT_SESSION_START, reason);
    return step > ENTER_NEW ? DONE : AGAIN;
}

static enum progress step_boot(struct activity *a) {
    if (a->steps++)
        return DONE;
    hooks_session(a->hooks, EVENT_SESSION_START, "startup");
    return AGAIN;
}

static enum progress step_shutdown(struct activity *a) {
    if (a->steps++ || !a->session->open || a->stages->all[STAGE_HOOK].state != STAGE_READY)
        return DONE;
    hooks_session(a->hooks, EVENT_SESSION_SHUTDOWN, "quit");
    return AGAIN;
}

static enum progress step_invoke(struct activity *a) {
    if (a->steps++ == 0) {
        struct span name = raw_inside(argument(a, "name"));
        int stage = catalog_command(a->catalog, name, NULL);
        if (stage < 0)
            return core_fail(a->core, ERR_NOT_FOUND, "there is no command '%.*s'", SPAN_ARG(name));
        record_forward(stage_ask(a->stages, stage, "invoked"), a->command->record);
        return AGAIN;
    }
    if (!stages_answer(a->stages).json.ptr)
        return core_fail(a->core, ERR_STAGE,
                         "the stage that serves the command died; try it again");
    record_forward(&a->core->events, stages_answer(a->stages));
    return DONE;
}

static void begin_undo(struct activity *a) {
    undo_begin(a->undo, a->command->record);
}

static enum progress step_undo(struct activity *a) {
    return undo_step(a->undo);
}

static void finish_undo(struct activity *a) {
    undo_finish(a->undo);
}

/* A client may ask the tool stage about checkpoints, but only undo may move the workspace. */
static enum progress step_checkpoint(struct activity *a) {
    auto_mem char *action = raw_dup(argument(a, "action"));
    struct error err;
    if (!word_among(action, "diff files export"))
        return core_fail(a->core, ERR_USAGE,
                         "a client's checkpoint action is diff, files or export");
    if (a->steps) {
        if (checkpoint_outcome(a->stages, &err) < 0)
            return core_fail_with(a->core, &err);
        record_forward(core_private(a->core, a->command->peer), stages_answer(a->stages));
        return DONE;
    }
    if (!stages_ensure(a->stages))
        return AGAIN;
    if (!checkpoints_offered(a->stages))
        return core_fail(a->core, ERR_NOT_FOUND, "the tool stage keeps no checkpoints");
    record_forward(stage_ask(a->stages, STAGE_TOOL, "checkpointed"), a->command->record);
    a->steps++;
    return AGAIN;
}

static void begin_set(struct activity *a) {
    choices_set(a->choices, a->command);
}

static void begin_reload(struct activity *a) {
    choices_reload(a->choices);
}

/* A refresh is done at its first step, which waits for the stages to be ready again. */
static void begin_refresh(struct activity *a) {
    a->choices->unsent = false;
    a->stages->outdated = ALL_STAGES;
}

enum {
    SETS_STATUS = 1,  /* its success is the loop's exit status 0 */
    WINDS_UP = 2,     /* its steps go on after a failure */
    PREPARES_RUN = 4, /* a run that waits for it would meet its failure too, and is given it */
};

/* Any of the three functions may be NULL. finish is called after a failure too. */
static const struct activity_kind {
    const char *command;
    void (*begin)(struct activity *a);
    enum progress (*step)(struct activity *a);
    void (*finish)(struct activity *a);
    unsigned traits;
} kinds[] = {
    { "user", begin_run, step_run, finish_run, SETS_STATUS | WINDS_UP },
    { "compact", begin_summary, step_compact, NULL, SETS_STATUS },
    { "summarize", begin_summary, step_summarize, finish_summarize },
    { "open", begin_open, step_open },
    { "tell", begin_tell, step_tell, finish_tell },
    { "invoke", NULL, step_invoke },
    { "undo", begin_undo, step_undo, finish_undo, SETS_STATUS },
    { "checkpoint", NULL, step_checkpoint },
    { "set", begin_set },
    { "reload", begin_reload },
};

/* The loop begins these by itself. */
static const struct activity_kind booting = { .step = step_boot, .traits = PREPARES_RUN };
static const struct activity_kind refreshing = { .begin = begin_refresh, .traits = PREPARES_RUN };
static const struct activity_kind shutting_down = { .step = step_shutdown };

static const struct activity_kind *kind_for(struct record r) {
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (record_is(r, kinds[i].command))
            return &kinds[i];
    return NULL;
}

bool activity_serves(struct record r) {
    return kind_for(r) != NULL;
}

bool activity_is_run(const struct activity *a) {
    return a->kind && a->kind->step == step_run;
}

/* Takes command, which may be NULL. */
static void begin(struct activity *a, const struct activity_kind *kind, struct held *command) {
    free(a->command);
    a->command = command;
    a->kind = kind;
    a->steps = 0;
    if (kind->begin)
        kind->begin(a);
}

static void report_failure(struct activity *a) {
    if (a->core->failure.kind != ERR_CANCELLED)
        record_error(&a->core->events, &a->core->failure);
    a->exit_status = error_status(a->core->failure.kind);
}

void activity_report_stray_failure(struct activity *a) {
    if (a->kind || !core_failed(a->core))
        return;
    report_failure(a);
    a->core->failure.kind = ERR_NONE;
}

static void end(struct activity *a) {
    const struct activity_kind *kind = a->kind;
    a->kind = NULL;
    a->session->switching = false;
    if (core_failed(a->core) && (kind->traits & PREPARES_RUN) &&
        record_is(inbox_peek(a->inbox), "user")) {
        activity_next(a);
        return;
    }
    if (core_failed(a->core) && kind != &shutting_down)
        report_failure(a);
    else if (kind->traits & SETS_STATUS)
        a->exit_status = 0;
    a->core->phase = "idle";
    if (kind->finish) {
        a->status->stale = true;
        status_publish(a->status); /* now, so that the closing record is the last */
        kind->finish(a);
    }
    a->core->failure.kind = ERR_NONE;
}

void activity_boot(struct activity *a, struct span open) {
    begin(a, &booting, NULL);
    choices_show_notice(a->choices);
    session_choose(a->session, open);
    session_open(a->session);
}

void activity_shut_down(struct activity *a) {
    begin(a, &shutting_down, NULL);
}

/* Several changes of settings in a row reach the stages together. */
bool activity_next(struct activity *a) {
    const struct activity_kind *kind = kind_for(inbox_peek(a->inbox));
    bool is_instant = kind && !kind->step;
    if (a->choices->unsent && !a->core->quitting && !is_instant)
        begin(a, &refreshing, NULL);
    else if (kind)
        begin(a, kind, inbox_take(a->inbox));
    else
        return false;
    if (is_instant)
        end(a);
    return true;
}

bool activity_step(struct activity *a) {
    bool goes_on = a->kind->step && (!core_failed(a->core) || (a->kind->traits & WINDS_UP));
    enum progress progress = goes_on ? a->kind->step(a) : DONE;
    if (progress == DONE)
        end(a);
    return progress != BLOCKED;
}
