#include "tools/subagents.h"

#include "base/clock.h"
#include "base/embed.h"
#include "base/mem.h"
#include "config/settings.h"
#include "tools/todo.h"

EMBED(spawn_json, "cmd/agent-loop/tools/spawn.json");
EMBED(subagent_prompt, "cmd/agent-loop/tools/subagent.txt");

const char *const spawn_tool = spawn_json;

enum { DEFAULT_TURNS = 40 };

/* The caller owns *out. */
static int child_settings(jv inherited_settings, jv input, jv *out, struct error *err) {
    auto_jv jv settings = jv_copy(inherited_settings);
    const char *profile = json_str(input, "profile_id");
    if (json_str(settings, "replay"))
        return fail(err, ERR_INPUT, "a replayed session does not hold its subagents' replies");
    /* --plan is for the user's task: a subagent plans only if its profile says so. */
    auto_jv jv all = profile_all(settings);
    const char *inherited = profile && *profile ? NULL : json_str(settings, "profile");
    auto_jv jv parents = inherited ? json_get(all, inherited) : jv_invalid();
    json_set(&settings, "plan", jv_bool(json_true(parents, "plan") && json_true(settings, "plan")));
    json_set(&settings, "schema", jv_invalid());
    if (profile && *profile && profile_narrow(&settings, profile, err) < 0)
        return -1;
    int64_t turns = input_count(input, "max_iterations");
    json_set(&settings, "max_turns", jv_number((double)(turns > 0 ? turns : DEFAULT_TURNS)));
    *out = take_jv(&settings);
    return 0;
}

static void emit_briefing(struct buf *out, jv input) {
    auto_buf struct buf text = { 0 };
    const char *role = json_str(input, "system_prompt"), *briefing = json_str(input, "briefing");
    buf_add(&text, span_trim(span_of(subagent_prompt)));
    if (role && *role)
        buf_printf(&text, "\n\n%s", role);
    if (briefing && *briefing)
        buf_printf(&text, "\n\n## Task context\n%s", briefing);
    emit_text(out, "briefing", buf_span(&text));
}

int subagents_start(struct subagents *all, struct span call_id, jv input, struct error *err) {
    struct core *core = all->core;
    auto_jv jv settings = jv_invalid();
    const char *task = json_str(input, "task");
    if (span_trim(span_of(task)).len == 0)
        return fail(err, ERR_INPUT, "task is required: say what to do, and what counts as done");
    if (child_settings(core->setup.settings, input, &settings, err) < 0)
        return -1;
    if (budget_exhausted(all->budget))
        return fail(err, ERR_LIMIT, "Not run: the run has reached a limit.");
    int64_t seconds = settings_count(settings, "subagent_timeout");
    struct subagent **end = &all->first;
    while (*end)
        end = &(*end)->next;
    struct subagent *s = *end = mem_new(sizeof *s);
    buf_add(&s->call_id, call_id);
    s->deadline = seconds ? core->now + seconds * 1000 : CLOCK_NEVER;
    s->peer = core_add_peer(core, PEER_CHILD);
    s->peer->program = "agent-loop";

    struct buf *out = &s->peer->out;
    struct setup theirs = core->setup;
    theirs.settings = settings;
    setup_emit(out, &theirs);
    emit_bool(out, "deltas", core->deltas);
    emit_raw(out, "parent", call_id);
    emit_briefing(out, input);
    emit_end(out);
    /* As a literal, since the model's words must not name files for us to attach. */
    emit_record(out, "user");
    emit_str(out, "literal", task);
    emit_end(out);
    return 0;
}

struct subagent *subagents_find(const struct subagents *all, const struct peer *p) {
    struct subagent *s = all->first;
    while (s && s->peer != p)
        s = s->next;
    return s;
}

void subagents_remove(struct subagents *all, struct subagent *s) {
    struct subagent **at = &all->first;
    while (*at != s)
        at = &(*at)->next;
    *at = s->next;
    buf_free(&s->call_id);
    buf_free(&s->report);
    buf_free(&s->needs);
    free(s);
}

static void end(struct subagents *all, struct subagent *s, bool failed) {
    questions_withdraw(all->questions, s->peer->number, NULL, (struct span){ 0 });
    s->peer = NULL;
    s->failed = failed;
}

static void count(struct subagents *all, struct subagent *s, struct spend spend, bool is_turn) {
    spend_add(&s->spend, spend);
    budget_count(all->budget, spend, is_turn);
    s->request = REQUEST_NONE;
}

/* Its replies have been counted as they came; what is left is its plans and summaries. */
static void count_rest(struct subagents *all, struct subagent *s, struct record totals) {
    struct usage now = usage_of(record_get(totals, "usage")), had = s->spend.usage;
    struct span cost = record_get(totals, "total_cost_usd");
    count(all, s,
          (struct spend){ { now.input - had.input, now.output - had.output,
                            now.cache_read - had.cache_read, now.cache_write - had.cache_write },
                          raw_number(cost, s->spend.cost) - s->spend.cost,
                          raw_kind(cost) != RAW_NUMBER },
          false);
}

static void take_result(struct subagents *all, struct subagent *s, struct record result) {
    bool failed = raw_true(record_get(result, "is_error"));
    struct span error = record_get(result, "error"), answer = record_get(result, "result");
    if (!failed) {
        buf_puts(&s->report, "The subagent completed.");
    } else if (s->late) {
        buf_puts(&s->report, "The subagent was stopped by its time limit.");
    } else if (all->core->failure.kind == ERR_LIMIT ||
               (raw_is(raw_get(error, "kind"), "limit") &&
                !raw_is(record_get(result, "subtype"), "error_max_reasoning"))) {
        buf_puts(&s->report, "The subagent was stopped by a limit on its turns, tokens or cost.");
    } else {
        buf_puts(&s->report, "The subagent was stopped: ");
        raw_text(&s->report, raw_get(error, "message"));
    }
    buf_puts(&s->report, raw_inside(answer).len ? "\n\n" : "");
    raw_text(&s->report, answer);
    for (struct raw_walk w = raw_walk(record_get(result, "refusals")); raw_next(&w);)
        if (raw_is(record_get(result, "subtype"), "error_needs_approval") &&
            raw_get(w.value, "needs").ptr)
            buf_set(&s->needs, raw_get(w.value, "needs"));
    count_rest(all, s, result);
    record_bare(&s->peer->out, "quit"); /* a plugin may have queued more for it */
    s->peer->fate = PEER_FINISH;
    end(all, s, failed);
}

bool subagents_take(struct subagents *all, struct subagent *s, struct record r) {
    if (record_is(r, "question")) {
        questions_ask(all->questions, s->peer, r);
    } else if (record_is(r, "answer")) { /* it has closed the question itself */
        questions_withdraw(all->questions, s->peer->number, "asker_id", record_get(r, "id"));
    } else if (record_is(r, "need")) {
        count_rest(all, s, r);
        s->request = REQUEST_WANTED;
    } else if (!record_is(r, "session") && !record_is(r, "catalog")) {
        if (record_is(r, "assistant") && !raw_true(record_get(r, "plan")))
            count(all, s, spend_of(r.json), s->request == REQUEST_ALLOWED);
        if (record_is(r, "result"))
            take_result(all, s, r);
        return true;
    }
    return false;
}

void subagents_gone(struct subagents *all, struct subagent *s, const char *how) {
    buf_printf(&s->report, "The subagent %s, so the outcome is unknown.",
               s->late ? "was killed at its time limit" : how);
    end(all, s, true);
}

void subagents_share_budget(struct subagents *all) {
    int allowed = 0;
    for (const struct subagent *s = all->first; s; s = s->next)
        allowed += s->request == REQUEST_ALLOWED;
    for (struct subagent *s = all->first; s && !core_failed(all->core); s = s->next) {
        if (s->request != REQUEST_WANTED)
            continue;
        if (allowed ? !budget_allows(all->budget, allowed) : budget_exhausted(all->budget))
            return;
        record_bare(&s->peer->out, "proceed");
        s->request = REQUEST_ALLOWED;
        allowed++;
    }
}

void subagents_stop(struct subagents *all, bool by_force) {
    for (struct subagent *s = all->first; s; s = s->next) {
        if (by_force)
            s->peer->fate = PEER_KILL;
        else
            record_bare(&s->peer->out, "cancel");
    }
}

int64_t subagents_check_time(struct subagents *all) {
    int64_t now = all->core->now, next = CLOCK_NEVER;
    for (struct subagent *s = all->first; s; s = s->next) {
        if (s->deadline == CLOCK_NEVER)
            continue;
        if (s->asking)
            s->deadline += now - s->checked;
        s->checked = now;
        s->asking = questions_open(all->questions, s->peer->number);
        if (s->asking)
            continue;
        if (now >= s->deadline) {
            if (s->late)
                s->peer->fate = PEER_KILL;
            record_bare(&s->peer->out, "cancel");
            s->late = true;
            s->deadline = now + 2 * STOP_GRACE_MS; /* time for it to kill its own stages */
        }
        next = s->deadline < next ? s->deadline : next;
    }
    return next;
}
