#include "tools/spawn.h"

#include "base/clock.h"
#include "base/embed.h"
#include "base/mem.h"
#include "config/settings.h"
#include "machine/state.h"
#include "tools/tools.h"

EMBED(spawn_record_text, "cmd/agent-loop/tools/spawn.json");
EMBED(child_prompt, "cmd/agent-loop/tools/child.txt");

enum { DEFAULT_TURNS = 40 };

/* The caller owns *out. */
static int child_settings(const struct machine *m, jv input, jv *out, struct error *err) {
    auto_jv jv settings = jv_copy(m->setup.settings);
    const char *profile = json_str(input, "profile_id");
    if (json_str(settings, "replay"))
        return fail(err, ERR_INPUT, "a replayed session does not hold its subagents' replies");
    /* --plan is for the user's task: a child plans only if its profile says so. */
    auto_jv jv all = profile_all(settings);
    const char *inherited = profile && *profile ? NULL : json_str(settings, "profile");
    auto_jv jv parents = inherited ? json_get(all, inherited) : jv_invalid();
    json_set(&settings, "plan", jv_bool(json_true(parents, "plan") && json_true(settings, "plan")));
    json_set(&settings, "schema", jv_invalid());
    if (profile && *profile && profile_narrow(&settings, profile, err) < 0)
        return -1;
    int64_t turns = tools_count(input, "max_iterations");
    json_set(&settings, "max_turns", jv_number((double)(turns > 0 ? turns : DEFAULT_TURNS)));
    *out = take_jv(&settings);
    return 0;
}

static void emit_briefing(struct buf *out, jv input) {
    auto_buf struct buf text = { 0 };
    const char *role = json_str(input, "system_prompt"), *briefing = json_str(input, "briefing");
    buf_add(&text, span_trim(span_of(child_prompt)));
    if (role && *role)
        buf_printf(&text, "\n\n%s", role);
    if (briefing && *briefing)
        buf_printf(&text, "\n\n## Task context\n%s", briefing);
    emit_text(out, "briefing", buf_span(&text));
}

static void run(struct machine *m, struct call *call, struct span raw) {
    auto_jv jv input = json_of_raw(raw);
    auto_jv jv settings = jv_invalid();
    const char *task = json_str(input, "task");
    struct error err = { ERR_INPUT, "task is required: say what to do, and what counts as done" };
    if (span_trim(span_of(task)).len == 0 || child_settings(m, input, &settings, &err) < 0) {
        call_finish(m, call, true, err.message, (struct span){ 0 });
        return;
    }
    if (run_at_limit(m)) {
        call_finish(m, call, true, "Not run: the run has reached a limit.", (struct span){ 0 });
        return;
    }
    int64_t seconds = settings_count(settings, "subagent_timeout");
    struct peer *p = peer_add(&m->peers, PEER_CHILD);
    p->program = "agent-loop";
    call->child = (struct child){ p, seconds ? m->now + seconds * 1000 : CLOCK_NEVER };
    struct setup theirs = m->setup;
    theirs.settings = settings;
    setup_emit(&p->out, &theirs);
    emit_bool(&p->out, "deltas", m->deltas);
    emit_raw(&p->out, "parent", buf_span(&call->id));
    emit_briefing(&p->out, input);
    emit_end(&p->out);
    /* As a literal, since the model's words must not name files for us to attach. */
    emit_record(&p->out, "user");
    emit_str(&p->out, "literal", task);
    emit_end(&p->out);
}

static struct call *call_of(const struct machine *m, const struct peer *p) {
    for (size_t i = 0; i < m->calls.count; i++)
        if (m->calls.all[i].child.peer == p)
            return &m->calls.all[i];
    return NULL;
}

static void finish(struct machine *m, struct call *call, bool is_error, const char *content) {
    auto_buf struct buf details = { 0 };
    emit_object(&details, NULL);
    spend_emit(&details, "cost_usd", call->child.spend);
    emit_object_end(&details);
    questions_withdraw(m, call->child.peer->number, (struct span){ 0 });
    call->child.peer = NULL;
    call_finish(m, call, is_error, content, buf_span(&details));
}

static void count(struct machine *m, struct child *child, struct spend spend, bool is_turn) {
    spend_add(&child->spend, spend);
    run_count(m, spend, is_turn);
    child->ration = RATION_NONE;
}

/* Its replies have been counted as they came; what is left is its plans and summaries. */
static void count_rest(struct machine *m, struct child *child, struct record totals) {
    struct usage all = usage_of(record_get(totals, "usage")), had = child->spend.usage;
    struct span cost = record_get(totals, "total_cost_usd");
    count(m, child,
          (struct spend){ { all.input - had.input, all.output - had.output,
                            all.cache_read - had.cache_read, all.cache_write - had.cache_write },
                          raw_number(cost, child->spend.cost) - child->spend.cost,
                          raw_kind(cost) != RAW_NUMBER },
          false);
}

static void take_result(struct machine *m, struct call *call, struct record result) {
    auto_buf struct buf text = { 0 };
    bool failed = raw_true(record_get(result, "is_error"));
    struct span error = record_get(result, "error");
    if (!failed) {
        buf_puts(&text, "The subagent completed.");
    } else if (call->child.late) {
        buf_puts(&text, "The subagent was stopped by its time limit.");
    } else if (m->run.limit || (raw_is(raw_get(error, "kind"), "limit") &&
                                !raw_is(record_get(result, "subtype"), "error_max_reasoning"))) {
        buf_puts(&text, "The subagent was stopped by a limit on its turns, tokens or cost.");
    } else {
        buf_puts(&text, "The subagent was stopped: ");
        raw_text(&text, raw_get(error, "message"));
    }
    buf_puts(&text, raw_inside(record_get(result, "result")).len ? "\n\n" : "");
    raw_text(&text, record_get(result, "result"));
    count_rest(m, &call->child, result);
    record_bare(&call->child.peer->out, "quit"); /* a plugin may have queued more for it */
    call->child.peer->fate = PEER_FINISH;
    finish(m, call, failed, buf_str(&text));
}

void spawn_record(struct machine *m, struct peer *from, struct record r) {
    struct call *call = call_of(m, from);
    if (!call || record_is(r, "session") || record_is(r, "catalog"))
        return;
    if (record_is(r, "question")) {
        questions_ask(m, from, r);
        return;
    }
    if (record_is(r, "answer")) {
        questions_closed(m, from->number, record_get(r, "id"));
        return;
    }
    if (record_is(r, "need")) {
        count_rest(m, &call->child, r);
        call->child.ration = RATION_WANTED;
        return;
    }
    auto_buf struct buf line = { 0 };
    emit_record(&line, "subagent");
    emit_raw(&line, "id", buf_span(&call->id));
    emit_raw(&line, "record", r.json);
    emit_end(&line);
    call_show(m, call, buf_span(&line));
    if (record_is(r, "assistant") && !raw_true(record_get(r, "plan")))
        count(m, &call->child, spend_of(r.json), call->child.ration == RATION_GIVEN);
    else if (record_is(r, "result"))
        take_result(m, call, r);
}

void spawn_gone(struct machine *m, struct peer *p, const char *how) {
    struct call *call = call_of(m, p);
    auto_mem char *text =
        mem_format("The subagent %s, so the outcome is unknown.",
                   call && call->child.late ? "was killed at its time limit" : how);
    if (call)
        finish(m, call, true, text);
}

void spawn_stop_all(struct machine *m, bool by_force) {
    for (size_t i = 0; i < m->calls.count; i++) {
        struct peer *p = m->calls.all[i].child.peer;
        if (p && by_force)
            p->fate = PEER_KILL;
        else if (p)
            record_bare(&p->out, "cancel");
    }
}

void spawn_check_time(struct machine *m) {
    for (size_t i = 0; i < m->calls.count; i++) {
        struct child *c = &m->calls.all[i].child;
        if (!c->peer || c->deadline == CLOCK_NEVER)
            continue;
        if (c->asking)
            c->deadline += m->now - c->checked;
        c->checked = m->now;
        c->asking = questions_open(m, c->peer->number);
        if (m->now < c->deadline || c->asking)
            continue;
        if (c->late)
            c->peer->fate = PEER_KILL;
        record_bare(&c->peer->out, "cancel");
        c->late = true;
        c->deadline = m->now + 2 * STOP_GRACE_MS; /* time for it to kill its own laggards */
    }
}

int64_t spawn_deadline(const struct machine *m) {
    int64_t first = CLOCK_NEVER;
    for (size_t i = 0; i < m->calls.count; i++) {
        const struct child *c = &m->calls.all[i].child;
        if (c->peer && !c->asking && c->deadline < first)
            first = c->deadline;
    }
    return first;
}

const struct own_tool tool_spawn = { .name = "spawn_agent",
                                     .overlaps = true,
                                     .parents_only = true,
                                     .record = spawn_record_text,
                                     .run = run };
