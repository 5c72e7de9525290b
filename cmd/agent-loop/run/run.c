#include "run/run.h"

#include "base/mem.h"
#include "machine/state.h"
#include "run/answer.h"
#include "run/plan.h"

enum { MOST_EMPTY_REPLIES = 3, MOST_SAME_FAILURES = 3, MOST_MENDINGS = 3, MOST_CUT_CALLS = 3 };

static void next_turn(struct machine *m);
static void ask(struct machine *m);

void run_count(struct machine *m, struct spend spend, bool is_turn) {
    struct run *r = &m->run;
    double tokens = (double)usage_sum(spend.usage);
    spend_add(&r->spend, spend);
    r->turns += is_turn;
    r->most_tokens = tokens > r->most_tokens ? tokens : r->most_tokens;
    r->most_cost = spend.cost > r->most_cost ? spend.cost : r->most_cost;
}

static bool lacks_price(struct machine *m) {
    if (!m->run.spend.unpriced || settings_number(m->setup.settings, "max_cost") <= 0)
        return false;
    job_stop(m, ERR_CONFIG,
             "--max-cost cannot be kept, as the price of '%s' is unknown; give its price in the "
             "config, or use --max-tokens",
             model_name(m));
    return true;
}

struct limit {
    const char *key, *flag, *subtype;
    double used;
};

/* The first that so many more requests would reach. Its key is NULL if none would. */
static struct limit limit_after(const struct machine *m, int requests) {
    const struct run *r = &m->run;
    const struct limit limits[] = {
        { "max_turns", "--max-turns", "error_max_turns", (double)r->turns + requests },
        { "max_tokens", "--max-tokens", "error_max_tokens",
          (double)usage_sum(r->spend.usage) + requests * r->most_tokens },
        { "max_cost", "--max-cost", "error_max_budget_usd",
          r->spend.cost + requests * r->most_cost },
    };
    for (size_t i = 0; i < COUNT_OF(limits); i++) {
        double most = json_number(m->setup.settings, limits[i].key, 0);
        if (most > 0 && limits[i].used >= most)
            return limits[i];
    }
    return (struct limit){ 0 };
}

bool run_has_room(const struct machine *m, int requests) {
    return !limit_after(m, requests).key;
}

bool run_at_limit(struct machine *m) {
    struct limit reached = limit_after(m, 0);
    if (!reached.key)
        return lacks_price(m);
    if (m->job.error.kind == ERR_NONE)
        m->run.limit = reached.subtype;
    job_stop(m, ERR_LIMIT, "the run reached %s %.15g; raise that, or continue the session",
             reached.flag, json_number(m->setup.settings, reached.key, 0));
    return true;
}

void run_announce_retry(struct machine *m, const struct error *why) {
    status_forget_deltas(m);
    emit_record(&m->events, "retry");
    emit_str(&m->events, "kind", error_name(why->kind));
    emit_str(&m->events, "message", why->message);
    emit_end(&m->events);
}

static void emit_result(struct buf *out, const struct machine *m) {
    const struct run *r = &m->run;
    const struct error *err = &m->job.error;
    bool failed = err->kind != ERR_NONE, cancelled = err->kind == ERR_CANCELLED;
    emit_record(out, "result");
    emit_str(out, "subtype",
             !failed     ? "success"
             : cancelled ? "cancelled"
             : r->limit  ? r->limit
                         : "error_during_execution");
    emit_bool(out, "is_error", failed);
    emit_int(out, "status", failed ? error_status(err->kind) : 0);
    emit_text(out, "result", buf_span(&r->answer));
    if (r->answer_fits)
        emit_raw(out, "structured_output", buf_span(&r->answer));
    emit_str(out, "session_id", m->setup.session_id ? m->setup.session_id : "");
    emit_str(out, "model", model_name(m));
    if (cancelled || r->stop.len == 0)
        emit_str(out, "finish_reason", cancelled ? "cancelled" : "error");
    else
        emit_raw(out, "finish_reason", buf_span(&r->stop));
    emit_int(out, "num_turns", r->turns);
    emit_int(out, "duration_ms", m->now - r->began);
    spend_emit(out, "total_cost_usd", r->spend);
    if (failed) {
        emit_object(out, "error");
        emit_str(out, "kind", error_name(err->kind));
        emit_str(out, "message", err->message);
        emit_object_end(out);
    }
    emit_end(out);
}

void run_emit_unstarted(struct buf *out, const struct error *why) {
    emit_result(out, &(struct machine){ .job.error = *why });
}

static void conclude(struct machine *m) {
    if (checkpoint_end(m, conclude))
        return;
    m->status = 0;
    if (m->job.error.kind != ERR_NONE)
        job_report(m);
    m->job.rescue = NULL;
    if (jv_is_valid(m->schema) && !m->run.answer_fits)
        buf_resize(&m->run.answer, 0);
    status_forget_deltas(m);
    status_phase(m, "idle");
    buf_clear(&m->model.reply);
    status_flush(m);
    emit_result(&m->events, m);
    buf_clear(&m->run.answer);
    m->run.active = false;
}

static void end_turn(struct machine *m, step *then) {
    if (m->run.in_turn)
        hooks_turn(m, EVENT_TURN_END, m->run.had_calls, then);
    else
        job_then(m, WAIT_NONE, then);
    m->run.iteration += m->run.in_turn;
    m->run.in_turn = false;
}

static bool has_block(struct record reply, const char *type) {
    for (struct raw_walk w = raw_walk(record_get(reply, "content")); raw_next(&w);)
        if (raw_is(raw_get(w.value, "type"), type))
            return true;
    return false;
}

static void keep_reply(struct machine *m, struct record reply) {
    struct run *r = &m->run;
    r->asked = false;
    r->had_calls = has_block(reply, "tool_call") && !context_is_broken(reply);
    buf_resize(&r->answer, 0);
    record_reply_text(&r->answer, reply);
    buf_resize(&r->stop, 0);
    buf_add(&r->stop, record_get(reply, "stop"));
    store_add(m, reply.json);
}

static void close_failed_turn(struct machine *m) {
    end_turn(m, conclude);
}

static void close_calls(struct machine *m) {
    if (m->store.open && m->run.had_calls && m->calls.count == 0)
        calls_repair(m, "Not run: the run was stopped first.");
    calls_wind_up(m, close_failed_turn);
}

static void note_cancellation(struct machine *m) {
    auto_buf struct buf line = { 0 };
    emit_record(&line, "assistant");
    emit_raw(&line, "content", span_of("[]"));
    emit_str(&line, "model", model_name(m));
    emit_str(&line, "stop", "cancelled");
    usage_emit(&line, "usage", (struct usage){ 0 });
    emit_end(&line);
    store_add(m, buf_span(&line));
}

/* What the model had said is kept, since the user saw it. */
static void wind_up(struct machine *m) {
    m->store.switching = false;
    intake_abandon(m);
    if (m->run.asked && model_reply(m).json.ptr)
        keep_reply(m, model_reply(m));
    else if (m->run.asked && m->job.error.kind == ERR_CANCELLED)
        note_cancellation(m);
    job_then(m, WAIT_NONE, close_calls);
}

static void announce_answer(struct machine *m) {
    hooks_message_end(m, buf_span(&m->run.answer), conclude);
}

static void check_answer(struct machine *m) {
    struct run *r = &m->run;
    struct error why;
    int fits = answer_check(m, &r->answer, &why);
    r->answer_fits = fits > 0;
    if (fits >= 0) {
        announce_answer(m);
    } else if (r->mendings++ < MOST_MENDINGS) {
        intake_nudge(m,
                     "Your answer does not fit the schema: %s. Answer again with only the JSON "
                     "value.",
                     why.message);
        job_then(m, WAIT_NONE, next_turn);
    } else {
        job_stop(m, ERR_INPUT, "the answer does not fit the schema after %d tries: %s",
                 MOST_MENDINGS + 1, why.message);
    }
}

static void after_calls(struct machine *m) {
    struct run *r = &m->run;
    bool same = r->failed_digest == m->calls.digest;
    r->failures = !calls_all_failed(&m->calls) ? 0 : same ? r->failures + 1 : 1;
    r->failed_digest = m->calls.digest;
    if (r->failures >= MOST_SAME_FAILURES)
        job_stop(m, ERR_PROVIDER,
                 "the model made the same failing call %d times in a row; continue the session "
                 "with a hint",
                 r->failures);
    else
        end_turn(m, next_turn);
}

/* The stream stage tells the model of a call that was cut off, so that it can make smaller ones. */
static void follow_cut_reply(struct machine *m) {
    struct run *r = &m->run;
    bool in_call = record_get(model_reply(m), "cut_call").ptr;
    if (in_call && ++r->cut_calls < MOST_CUT_CALLS) {
        record_notice(&m->events, "warning",
                      "a call was cut off by the output limit; asking again");
        end_turn(m, next_turn);
        return;
    }
    r->limit = "error_max_output_tokens";
    job_stop(m, ERR_PROVIDER,
             "the reply was cut off by the output limit; raise max_output_tokens, or continue the "
             "session");
}

static void follow_reply(struct machine *m) {
    struct run *r = &m->run;
    struct span stop = buf_span(&r->stop);
    if (lacks_price(m))
        return;
    if (raw_is(stop, "refusal")) {
        job_stop(m, ERR_PROVIDER, "the model refused to answer");
    } else if (context_is_broken(model_reply(m))) {
        job_stop(m, ERR_PROVIDER, "the reply was broken off");
    } else if (r->had_calls) {
        r->cut_calls = 0;
        status_phase(m, "tools");
        calls_begin(m, &m->model.calls, after_calls);
    } else if (raw_true(record_get(model_reply(m), "continues"))) {
        end_turn(m, next_turn);
    } else if (raw_is(stop, "length")) {
        follow_cut_reply(m);
    } else {
        end_turn(m, check_answer);
    }
}

static bool is_empty(struct record reply) {
    auto_buf struct buf text = { 0 };
    if (!raw_is(record_get(reply, "stop"), "end") || has_block(reply, "tool_call"))
        return reply.json.ptr == NULL;
    record_reply_text(&text, reply);
    return span_trim(buf_span(&text)).len == 0;
}

static void take_reply(struct machine *m) {
    struct run *r = &m->run;
    struct record reply = model_reply(m);
    struct error why = m->model.error;
    if (why.kind == ERR_OVERFLOW) {
        r->asked = false;
        compact_after_overflow(m, &why, ask);
    } else if (why.kind != ERR_NONE) {
        job_fail(m, &why);
    } else if (!is_empty(reply)) {
        r->empty_replies = 0;
        keep_reply(m, reply);
        job_then(m, WAIT_NONE, follow_reply);
        /* It is the slowest to end, and can do that while the answer is stored. */
        if (m->once && !r->had_calls && raw_is(buf_span(&r->stop), "end") &&
            !jv_is_valid(m->schema) && !m->commands.queue.first)
            stage_drop_stream(m);
    } else {
        r->asked = false;
        error_set(&why, ERR_PROVIDER, "the model's reply was empty");
        if (++r->empty_replies >= MOST_EMPTY_REPLIES) {
            job_fail(m, &why);
            return;
        }
        run_announce_retry(m, &why);
        job_then(m, WAIT_NONE, ask);
    }
}

static void ask(struct machine *m) {
    struct held *steering = commands_take_steering(m);
    if (steering) {
        intake_begin(m, steering, false, ask);
    } else if (!run_at_limit(m)) {
        status_phase(m, "waiting");
        m->run.asked = true;
        model_ask(m, take_reply);
    }
}

static void start_turn(struct machine *m) {
    m->run.in_turn = true;
    hooks_turn(m, EVENT_TURN_START, false, ask);
}

static void next_turn(struct machine *m) {
    m->run.had_calls = false;
    calls_forget(&m->calls);
    if (run_at_limit(m))
        return;
    struct held *steering = commands_take_steering(m);
    if (steering)
        intake_begin(m, steering, false, next_turn);
    else
        compact_if_needed(m, start_turn);
}

static void plan(struct machine *m) {
    if (m->run.plan.wanted)
        plan_begin(m, next_turn);
    else
        next_turn(m);
}

static void admit(struct machine *m) {
    struct span wish = record_get(m->commands.current->record, "plan");
    m->run.plan.forced = raw_true(wish);
    m->run.plan.wanted =
        raw_kind(wish) == RAW_BOOL ? raw_true(wish) : json_true(m->setup.settings, "plan");
    if (catalog_check_chosen(m))
        intake_begin(m, take_mem(&m->commands.current), true, plan);
}

static void prepare(struct machine *m) {
    if (!m->store.open) {
        store_open(m, prepare);
    } else if (!stages_ensure(m)) {
        job_then(m, WAIT_NONE, prepare);
    } else if (m->context.count == 0 || !model_learn_window(m, prepare)) {
        calls_repair(m, "The session was interrupted, so the outcome of this call is unknown. "
                        "Check it before you repeat the call.");
        job_then(m, WAIT_NONE, m->run.prepared);
    }
}

void run_prepare(struct machine *m, step *then) {
    m->run.prepared = then;
    job_then(m, WAIT_NONE, prepare);
}

void run_begin(struct machine *m) {
    struct run *r = &m->run;
    int64_t number = r->number + 1;
    run_free(r);
    *r = (struct run){ .active = true, .number = number, .began = m->now };
    m->compaction = (struct compaction){ 0 };
    checkpoint_reset(m);
    calls_forget(&m->calls);
    job_begin(m, prepare, wind_up);
    run_prepare(m, admit);
    status_phase(m, "waiting");
}

void run_free(struct run *r) {
    buf_free(&r->answer);
    buf_free(&r->stop);
    buf_free(&r->plan.notes);
}
