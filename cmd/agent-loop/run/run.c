/* The life of a run, and of each turn in it: ask the model, run its calls, and ask again.
 *
 * Each state has one step. A step does something at once, such as storing a record, firing a hook
 * or sending a request, and says how that came out; the table gives the state that this leads to.
 * The next step is taken when all that the last one started has finished: see enum progress in
 * core/core.h. A turn steers twice, since the user may write while room is made or a hook runs. */
#include "run/run.h"

#include "base/mem.h"
#include "stages/audit.h"

enum { MOST_EMPTY_REPLIES = 3, MOST_CUT_CALLS = 3 };

/* clang-format off */
enum state {
    PREPARE, CHECK_TOOLS, ADMIT, MAKE_ROOM_TO_PLAN, PLAN,
    NEXT_TURN, TAKE_REPORTS, AWAIT_REPORTS, TELL_REPORTS,
    STEER, CLEAR, MAKE_ROOM, START_TURN, STEER_AGAIN, ASK, READ_REPLY, SHRINK, FOLLOW_REPLY,
    LOAD_CLEARED,
    CHANGE_SANDBOX, CHECKPOINT, WATCH_FILES, RUN_CALLS, UNWATCH_FILES, CHECK_PROGRESS, END_TURN,
    END_LAST_TURN, GATHER_REPORTS, ADOPT_PLAN, CHECK_FINISHED, CHECK_SCHEMA, OFFER_PLAN,
    BEGIN_CHECK, CHECKPOINT_CHECK, WATCH_CHECK,
    RUN_CHECK, UNWATCH_CHECK, READ_CHECK, ASK_END_HOOK, ANNOUNCE_ANSWER, CHECK_REFUSALS,
    STOP, DRAIN_CALLS, GATHER_STOPPED, AWAIT_STOPPED, TELL_STOPPED, END_FAILED_TURN,
    END_CHECKPOINT, FINISHED,
};

/* What a step may return besides an enum progress. AGAIN and BLOCKED stay in the same state. */
enum {
    SENT_BACK = ANSWER_SENT_BACK, NEEDS_CHECK = ANSWER_NEEDS_CHECK,
    WANTS_PLAN = ANSWER_OUTCOMES, NEW_SANDBOX, EMPTY, OVERFLOWED, HAS_CALLS, UNFINISHED,
    ONLY_PLANNED,
    OUTCOME_COUNT
};

typedef int step(struct run *r);
static step prepare, check_tools, admit, plan, next_turn, steer, clear, make_room, start_turn, ask,
    read_reply, shrink, follow_reply, load_cleared, checkpoint, watch_files, run_calls, unwatch_files,
    check_progress, end_turn, check_finished, check_schema, begin_check, read_check, ask_end_hook,
    announce_answer, check_refusals, stop, drain_calls, change_sandbox, take_reports,
    gather_reports, tell_reports, adopt_plan, offer_plan, end_checkpoint;

static const struct {
    step *take;
    enum state next[OUTCOME_COUNT];
} table[] = {
    /* The user's message. */
    [PREPARE]           = { prepare,         { [DONE] = CHECK_TOOLS } },
    [CHECK_TOOLS]       = { check_tools,     { [DONE] = ADMIT } },
    [ADMIT]             = { admit,           { [DONE] = NEXT_TURN,
                                               [WANTS_PLAN] = MAKE_ROOM_TO_PLAN } },
    [MAKE_ROOM_TO_PLAN] = { make_room,       { [DONE] = PLAN } },
    [PLAN]              = { plan,            { [DONE] = NEXT_TURN } },

    /* A turn: one reply and its calls. */
    [NEXT_TURN]         = { next_turn,       { [DONE] = TAKE_REPORTS } },
    [TAKE_REPORTS]      = { take_reports,    { [DONE] = STEER, [HAS_CALLS] = AWAIT_REPORTS } },
    [STEER]             = { steer,           { [DONE] = CLEAR,
                                               [NEW_SANDBOX] = CHANGE_SANDBOX } },
    [CLEAR]             = { clear,           { [DONE] = MAKE_ROOM } },
    [MAKE_ROOM]         = { make_room,       { [DONE] = START_TURN } },
    [START_TURN]        = { start_turn,      { [DONE] = STEER_AGAIN } },
    [STEER_AGAIN]       = { steer,           { [DONE] = ASK,
                                               [NEW_SANDBOX] = CHANGE_SANDBOX } },
    [ASK]               = { ask,             { [DONE] = READ_REPLY } },
    [READ_REPLY]        = { read_reply,      { [DONE] = FOLLOW_REPLY,
                                               [EMPTY] = STEER_AGAIN,
                                               [OVERFLOWED] = SHRINK } },
    [SHRINK]            = { shrink,          { [DONE] = STEER_AGAIN } },
    [FOLLOW_REPLY]      = { follow_reply,    { [HAS_CALLS] = LOAD_CLEARED,
                                               [UNFINISHED] = END_TURN,
                                               [DONE] = END_LAST_TURN } },
    [LOAD_CLEARED]      = { load_cleared,    { [DONE] = CHECKPOINT } },
    [CHECKPOINT]        = { checkpoint,      { [DONE] = WATCH_FILES } },
    [WATCH_FILES]       = { watch_files,     { [DONE] = RUN_CALLS } },
    [RUN_CALLS]         = { run_calls,       { [DONE] = UNWATCH_FILES } },
    [UNWATCH_FILES]     = { unwatch_files,   { [DONE] = CHECK_PROGRESS } },
    [CHECK_PROGRESS]    = { check_progress,  { [DONE] = END_TURN } },
    [END_TURN]          = { end_turn,        { [DONE] = NEXT_TURN } },

    /* Subagents in the background have reports for the model. */
    [AWAIT_REPORTS]     = { run_calls,       { [DONE] = TELL_REPORTS } },
    [TELL_REPORTS]      = { tell_reports,    { [DONE] = NEXT_TURN } },

    /* The user has changed the sandbox in mid-run. */
    [CHANGE_SANDBOX]    = { change_sandbox,  { [DONE] = STEER } },

    /* The model has answered. */
    [END_LAST_TURN]     = { end_turn,        { [DONE] = GATHER_REPORTS } },
    [GATHER_REPORTS]    = { gather_reports,  { [DONE] = ADOPT_PLAN,
                                               [HAS_CALLS] = AWAIT_REPORTS } },
    [ADOPT_PLAN]        = { adopt_plan,      { [DONE] = CHECK_FINISHED, [SENT_BACK] = NEXT_TURN } },
    [CHECK_FINISHED]    = { check_finished,  { [DONE] = CHECK_SCHEMA, [SENT_BACK] = NEXT_TURN } },
    [CHECK_SCHEMA]      = { check_schema,    { [DONE] = OFFER_PLAN, [SENT_BACK] = NEXT_TURN } },
    [OFFER_PLAN]        = { offer_plan,      { [DONE] = BEGIN_CHECK, [SENT_BACK] = NEXT_TURN,
                                               [ONLY_PLANNED] = ANNOUNCE_ANSWER } },
    [BEGIN_CHECK]       = { begin_check,     { [DONE] = ASK_END_HOOK,
                                               [NEEDS_CHECK] = CHECKPOINT_CHECK } },
    [CHECKPOINT_CHECK]  = { checkpoint,      { [DONE] = WATCH_CHECK } },
    [WATCH_CHECK]       = { watch_files,     { [DONE] = RUN_CHECK } },
    [RUN_CHECK]         = { run_calls,       { [DONE] = UNWATCH_CHECK } },
    [UNWATCH_CHECK]     = { unwatch_files,   { [DONE] = READ_CHECK } },
    [READ_CHECK]        = { read_check,      { [DONE] = ASK_END_HOOK, [SENT_BACK] = NEXT_TURN } },
    [ASK_END_HOOK]      = { ask_end_hook,    { [DONE] = ANNOUNCE_ANSWER, [SENT_BACK] = NEXT_TURN } },
    [ANNOUNCE_ANSWER]   = { announce_answer, { [DONE] = CHECK_REFUSALS } },
    [CHECK_REFUSALS]    = { check_refusals,  { [DONE] = END_CHECKPOINT } },

    /* A failure or a cancel, in any state above, leads here. */
    [STOP]              = { stop,            { [DONE] = DRAIN_CALLS } },
    [DRAIN_CALLS]       = { drain_calls,     { [DONE] = GATHER_STOPPED } },
    [GATHER_STOPPED]    = { gather_reports,  { [DONE] = END_FAILED_TURN,
                                               [HAS_CALLS] = AWAIT_STOPPED } },
    [AWAIT_STOPPED]     = { run_calls,       { [DONE] = TELL_STOPPED } },
    [TELL_STOPPED]      = { tell_reports,    { [DONE] = END_FAILED_TURN } },
    [END_FAILED_TURN]   = { end_turn,        { [DONE] = END_CHECKPOINT } },

    [END_CHECKPOINT]    = { end_checkpoint,  { [DONE] = FINISHED } },
};
/* clang-format on */

static void start_checkpoints(struct run *r) {
    checkpoint_reset(r->checkpoint, session_saves(r->session) &&
                                        settings_true(r->core->setup.settings, "checkpoints"));
}

void run_begin(struct run *r, struct held *message) {
    jv settings = r->core->setup.settings;
    struct span plans = record_get(message->record, "plan");
    r->state = PREPARE;
    r->wants_plan = raw_kind(plans) == RAW_BOOL ? raw_true(plans) : json_true(settings, "plan");
    r->result.began = r->core->now;
    memset(&r->turn, 0, sizeof r->turn);
    memset(&r->tries, 0, sizeof r->tries);
    *r->budget = (struct budget){ r->core };
    r->hooks->runs++;
    r->core->phase = "waiting";
    memset(&r->calls->repeats, 0, sizeof r->calls->repeats);
    answer_reset(r->answer);
    plan_mode_reset(r->plan_mode);
    choices_note_mode(r->choices);
    planner_reset(r->planner, raw_true(plans));
    compaction_reset(r->compaction, (struct span){ 0 });
    start_checkpoints(r);
    intake_begin(r->intake, message, true);
}

enum progress run_step(struct run *r) {
    if (core_failed(r->core) && r->state < STOP)
        r->state = STOP;
    int outcome = table[r->state].take(r);
    if (outcome >= DONE)
        r->state = (int)table[r->state].next[outcome];
    return r->state == FINISHED ? DONE : outcome == BLOCKED ? BLOCKED : AGAIN;
}

void run_finish(struct run *r) {
    bool failed = core_failed(r->core);
    audit_failure(r->session);
    hooks_notify(r->hooks, failed ? "failed" : "done", r->session->name,
                 failed ? span_of(r->core->failure.message) : buf_span(&r->result.answer));
    result_emit(&r->core->events, &r->result, r->core, r->budget, model_name(r->model),
                &r->calls->refusals);
    result_free(&r->result);
    refusals_free(&r->calls->refusals);
    calls_clear(r->calls);
    session_forget_deltas(r->session);
    buf_clear(&r->model->reply);
}

/* Opens the session and starts the stages, if either has been lost. */
static int prepare(struct run *r) {
    return model_prepare(r->model);
}

static int check_tools(struct run *r) {
    return catalog_check_chosen(r->model->catalog);
}

/* The message passes its hooks, is expanded, and is stored. */
static int admit(struct run *r) {
    if (!r->intake->preface)
        r->intake->preface = plan_mode_news(r->plan_mode);
    int outcome = intake_step(r->intake);
    return outcome == DONE && r->wants_plan && !plan_mode_is_on(r->core) ? WANTS_PLAN : outcome;
}

static int plan(struct run *r) {
    return planner_step(r->planner);
}

static int next_turn(struct run *r) {
    r->turn.had_calls = false;
    session_unload_cleared(r->session);
    r->calls->only_reads = r->model->hushed = r->planner->state == PLANNER_PLAN;
    calls_clear(r->calls);
    return budget_exhausted(r->budget) ? FAILED : DONE;
}

static bool is_report(const struct call *call) {
    return call->is_own && call->route == ROUTE_LOOP;
}

static int ask_for_reports(struct run *r, bool all) {
    calls_add_reports(r->calls, all);
    if (r->calls->count == 0 || !is_report(&r->calls->all[r->calls->count - 1]))
        return DONE;
    r->core->phase = "tools";
    return HAS_CALLS;
}

static int take_reports(struct run *r) {
    return ask_for_reports(r, false);
}

/* No subagent outlasts the run, whose limits and checkpoint are its own. */
static int gather_reports(struct run *r) {
    return ask_for_reports(r, true);
}

static int tell_reports(struct run *r) {
    for (const struct call *call = r->calls->all; call < r->calls->all + r->calls->count; call++) {
        if (!is_report(call))
            continue;
        struct span result = buf_span(&call->result);
        struct span number = raw_get(raw_get(buf_span(&call->line), "input"), "resume");
        auto_mem char *text = raw_dup(raw_get(result, "content"));
        intake_note_spent(r->intake, spend_of(raw_get(result, "details")),
                          "The report of subagent %.*s, which is no message from the user:\n%s",
                          SPAN_ARG(number), text ? text : "");
    }
    calls_clear(r->calls);
    return DONE;
}

static int change_settings(struct run *r, const struct held *command) {
    enum change change = choices_set(r->choices, command);
    if (change == CHANGED_SANDBOX) /* which ends the checkpoint that covers their changes */
        subagents_stop(r->calls->subagents, false);
    subagents_confine(r->calls->subagents);
    if (change == CHANGED_ACCESS) { /* the hook stage and the catalog hold those limits */
        r->stages->outdated = 1U << STAGE_HOOK;
        r->stages->offers_changed = true;
    }
    return change == CHANGED_SANDBOX ? NEW_SANDBOX : AGAIN;
}

/* Messages and settings that have come meanwhile join the run. */
static int steer(struct run *r) {
    if (r->intake->message) {
        intake_step(r->intake);
        return AGAIN;
    }
    auto_mem struct held *command = inbox_take_steering(r->inbox);
    const char *news = command ? NULL : plan_mode_news(r->plan_mode);
    if (news)
        intake_note(r->intake, "%.*s", SPAN_ARG(span_trim(span_of(news))));
    if (!command)
        return news ? AGAIN : DONE;
    if (record_is(command->record, "set"))
        return change_settings(r, command);
    memset(&r->calls->repeats, 0, sizeof r->calls->repeats);
    intake_begin(r->intake, take_mem(&command), false);
    return AGAIN;
}

/* The tool stage takes new settings only between checkpoints. So if this run has one, that ends
 * here, and the rest of the run is another prompt for undo. */
static int change_sandbox(struct run *r) {
    enum progress ending =
        r->checkpoint->state == CHECKPOINT_UNTRIED ? DONE : checkpoint_end(r->checkpoint);
    if (ending != DONE)
        return ending;
    if (r->checkpoint->state == CHECKPOINT_OVER)
        start_checkpoints(r);
    r->stages->outdated = 1U << STAGE_TOOL | 1U << STAGE_HOOK | 1U << STAGE_MCP;
    intake_note(r->intake, "The user has changed the sandbox to %s.",
                settings_sandbox(r->core->setup.settings));
    return DONE;
}

/* Old turns leave the context, if that saves money. */
static int clear(struct run *r) {
    return compaction_clear(r->compaction);
}

static int make_room(struct run *r) {
    return compaction_if_needed(r->compaction);
}

static int start_turn(struct run *r) {
    if (!r->turn.open)
        hooks_turn(r->hooks, EVENT_TURN_START, r->turn.number, false);
    r->turn.open = true;
    return DONE;
}

static int ask(struct run *r) {
    if (budget_exhausted(r->budget))
        return FAILED;
    r->core->phase = "waiting";
    r->turn.asked = true;
    model_ask(r->model);
    return DONE;
}

static bool has_calls(struct record reply) {
    for (struct raw_walk w = raw_walk(record_get(reply, "content")); raw_next(&w);)
        if (raw_is(raw_get(w.value, "type"), "tool_call"))
            return true;
    return false;
}

static bool is_empty(struct record reply) {
    auto_buf struct buf text = { 0 };
    if (!raw_is(record_get(reply, "stop"), "end") || has_calls(reply) ||
        raw_true(record_get(reply, "continues")))
        return reply.json.ptr == NULL;
    record_reply_text(&text, reply);
    return span_trim(buf_span(&text)).len == 0;
}

static void store_reply(struct run *r, struct record reply) {
    r->turn.had_calls = has_calls(reply) && !reply_is_broken(record_get(reply, "stop"));
    result_take_reply(&r->result, reply);
    if (r->planner->state != PLANNER_PLAN || !raw_is(record_get(reply, "stop"), "end") ||
        r->turn.had_calls) {
        session_add(r->session, reply.json);
        return;
    }
    auto_buf struct buf line = { 0 };
    emit_record(&line, "assistant");
    emit_bool(&line, "plan", true);
    emit_members(&line, reply.json, (const char *[]){ "type", NULL });
    emit_end(&line);
    session_add(r->session, buf_span(&line));
}

/* A reply is stored before anything is done about it. */
static int read_reply(struct run *r) {
    static const struct error empty = { ERR_PROVIDER, "the model's reply was empty" };
    const struct error *error = &r->model->error;
    struct record reply = record_in(&r->model->reply);
    if (error->kind != ERR_NONE && error->kind != ERR_OVERFLOW)
        return core_fail_with(r->core, error);
    r->turn.asked = false;
    if (error->kind == ERR_OVERFLOW)
        return OVERFLOWED;
    if (!is_empty(reply)) {
        r->tries.empty_replies = 0;
        store_reply(r, reply);
        return DONE;
    }
    if (++r->tries.empty_replies >= MOST_EMPTY_REPLIES)
        return core_fail_with(r->core, &empty);
    model_announce_retry(r->model, &empty);
    return EMPTY;
}

static int shrink(struct run *r) {
    return compaction_after_overflow(r->compaction);
}

static int follow_reply(struct run *r) {
    struct record reply = record_in(&r->model->reply);
    struct span why = buf_span(&r->result.stop);
    if (budget_lacks_price(r->budget))
        return FAILED;
    auto_mem char *reason = raw_dup(record_get(reply, "refusal"));
    if (raw_is(why, "refusal"))
        return core_fail(r->core, ERR_PROVIDER, "the model refused to answer%s%s",
                         reason ? ": " : "", reason ? reason : "");
    if (reply_is_broken(why))
        return core_fail(r->core, ERR_PROVIDER, "the reply was broken off");
    if (r->turn.had_calls) {
        r->tries.cut_calls = 0;
        r->core->phase = "tools";
        calls_begin(r->calls, &r->model->calls);
        answer_note_calls(r->answer);
        return HAS_CALLS;
    }
    if (raw_true(record_get(reply, "continues")))
        return UNFINISHED;
    if (!raw_is(why, "length"))
        return DONE;
    if (!record_get(reply, "cut_call").ptr || ++r->tries.cut_calls >= MOST_CUT_CALLS)
        return core_fail_as(r->core, "error_max_output_tokens", ERR_PROVIDER,
                            "the reply was cut off by the output limit; raise max_output_tokens, "
                            "or continue the session");
    /* The stream stage tells the model, so that it can make smaller calls. */
    record_notice(&r->core->events, "warning",
                  "a call was cut off by the output limit; asking again");
    return UNFINISHED;
}

/* The recall tool answers from what has left the context. */
static int load_cleared(struct run *r) {
    if (calls_include(r->calls, "recall"))
        session_load_cleared(r->session);
    return DONE;
}

static int checkpoint(struct run *r) {
    if (!calls_may_change_files(r->calls))
        return DONE;
    return checkpoint_begin(r->checkpoint);
}

static int watch_files(struct run *r) {
    if (calls_may_change_files(r->calls))
        checkpoint_watch(r->checkpoint, calls_leave_sandbox(r->calls));
    return DONE;
}

/* Results must not be summarised away before the model has seen them. So they get most of what is
 * free before a compaction, and at least what one keeps. */
static size_t room_for_results(struct model *m) {
    int64_t spare = (m->window / 4 * 3 - model_context_tokens(m)) / 3 * 2;
    return m->window > 0 ? tokens_room(spare > m->window / 5 ? spare : m->window / 5) : 0;
}

/* Each call passes the start hooks, its tool and the end hooks, and its result is stored. */
static int run_calls(struct run *r) {
    if (r->calls->ended == 0)
        r->calls->room = room_for_results(r->model);
    return calls_step(r->calls);
}

/* What subagents in the background change must be seen too. */
static int unwatch_files(struct run *r) {
    if (subagents_running(r->calls->subagents) == 0)
        checkpoint_unwatch(r->checkpoint);
    return DONE;
}

static int check_progress(struct run *r) {
    enum repeats_verdict verdict = repeats_judge(&r->calls->repeats);
    if (verdict == REPEATS_NUDGE)
        intake_note(r->intake,
                    "You are repeating calls that give the same results. Try something else, or "
                    "say what is in your way and stop. To wait for something, use one command "
                    "that ends when it happens. More repeats will end the run.");
    if (verdict != REPEATS_STOP)
        return DONE;
    if (r->calls->refusals.last_unasked)
        return refusals_report(&r->calls->refusals, r->core);
    return core_fail_as(r->core, "error_no_progress", ERR_PROVIDER,
                        "the model kept repeating calls that gave the same results, though it was "
                        "told so; continue the session with a hint");
}

static int end_turn(struct run *r) {
    if (r->turn.open)
        hooks_turn(r->hooks, EVENT_TURN_END, r->turn.number++, r->turn.had_calls);
    r->turn.open = false;
    return DONE;
}

static int adopt_plan(struct run *r) {
    if (r->planner->state != PLANNER_PLAN)
        return DONE;
    planner_adopt(r->planner, span_trim(buf_span(&r->result.answer)));
    return SENT_BACK;
}

static int offer_plan(struct run *r) {
    if (!plan_mode_is_on(r->core))
        return DONE;
    int outcome = plan_mode_offer(r->plan_mode);
    return outcome == DONE ? ONLY_PLANNED : outcome;
}

/* A plan is meant to announce steps. */
static int check_finished(struct run *r) {
    return plan_mode_is_on(r->core) ? DONE : answer_check_finished(r->answer);
}

static int check_schema(struct run *r) {
    return answer_check_schema(r->answer);
}

static int begin_check(struct run *r) {
    return answer_begin_check(r->answer);
}

static int read_check(struct run *r) {
    return answer_read_check(r->answer);
}

static int ask_end_hook(struct run *r) {
    return answer_ask_hook(r->answer);
}

static int announce_answer(struct run *r) {
    if (!plan_mode_is_on(r->core))
        answer_warn_of_todos(r->answer);
    hooks_message_end(r->hooks, buf_span(&r->result.answer));
    return DONE;
}

/* A run whose last call could not be asked about has not done its work. */
static int check_refusals(struct run *r) {
    return refusals_report(&r->calls->refusals, r->core);
}

/* What the model had said is kept, since the user saw it. So is the fact of a cancel. */
static int stop(struct run *r) {
    auto_buf struct buf line = { 0 };
    intake_abandon(r->intake);
    if (r->turn.asked && r->model->reply.len) {
        store_reply(r, record_in(&r->model->reply));
    } else if (r->turn.asked && r->core->failure.kind == ERR_CANCELLED) {
        emit_record(&line, "assistant");
        emit_raw(&line, "content", span_of("[]"));
        emit_str(&line, "model", model_name(r->model));
        emit_str(&line, "stop", "cancelled");
        usage_emit(&line, "usage", (struct usage){ 0 });
        emit_end(&line);
        session_add(r->session, buf_span(&line));
    }
    return DONE;
}

/* Every call still gets its one result. */
static int drain_calls(struct run *r) {
    if (r->session->open && r->turn.had_calls && r->calls->count == 0)
        session_fail_open_calls(r->session, "Not run: the run was stopped first.");
    return calls_step(r->calls);
}

static int end_checkpoint(struct run *r) {
    return checkpoint_end(r->checkpoint);
}
