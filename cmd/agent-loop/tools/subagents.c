#include "tools/subagents.h"

#include "base/clock.h"
#include "base/embed.h"
#include "base/id.h"
#include "base/mem.h"
#include "config/settings.h"
#include "tools/spelling.h"
#include "tools/todo.h"
#include "worktree/worktree.h"

EMBED(spawn_json, "cmd/agent-loop/tools/spawn.json");
EMBED(subagent_prompt, "cmd/agent-loop/tools/subagent.txt");

const char *const spawn_tool = spawn_json;

enum { DEFAULT_TURNS = 40, MOST_KEPT = 32 };

/* Other agents' built-in subagents are ours, unless the user has a profile of that name. NULL for
 * the parent's own. Lent. */
static const char *profile_named(jv profiles, const char *name) {
    auto_jv jv defined = json_get(profiles, name ? name : "");
    if (jv_is_valid(defined))
        return name;
    if (!name || !*name || spelling_among(span_of(name), "generalpurpose general worker"))
        return NULL;
    return spelling_among(span_of(name), "explore explorer plan") ? "explore" : name;
}

/* The caller owns *out. */
static int child_settings(jv inherited_settings, jv input, jv *out, struct error *err) {
    auto_jv jv settings = jv_copy(inherited_settings);
    if (json_str(settings, "replay"))
        return fail(err, ERR_INPUT, "a replayed session does not hold its subagents' replies");
    /* --plan is for the user's task: a subagent plans only if its profile says so. */
    auto_jv jv all = profile_all(settings);
    const char *profile = profile_named(all, json_str(input, "profile_id"));
    const char *inherited = profile ? NULL : json_str(settings, "profile");
    auto_jv jv parents = inherited ? json_get(all, inherited) : jv_invalid();
    json_set(&settings, "plan", jv_bool(json_true(parents, "plan") && json_true(settings, "plan")));
    json_set(&settings, "schema", jv_invalid());
    json_set(&settings, "foreign_summary", jv_invalid());
    if (profile && profile_narrow(&settings, profile, err) < 0)
        return -1;
    int64_t turns = input_count(input, "max_iterations");
    json_set(&settings, "max_turns", jv_number((double)(turns > 0 ? turns : DEFAULT_TURNS)));
    *out = take_jv(&settings);
    return 0;
}

static void emit_briefing(struct buf *out, jv input) {
    auto_buf struct buf text = { 0 };
    const char *role = json_str(input, "system_prompt");
    buf_add(&text, span_trim(span_of(subagent_prompt)));
    if (role && *role)
        buf_printf(&text, "\n\n%s", role);
    emit_text(out, "briefing", buf_span(&text));
}

static void start(struct subagents *all, struct subagent *s, const char *task) {
    struct core *core = all->core;
    int64_t seconds = settings_count(s->settings, "subagent_timeout");
    s->deadline = seconds ? core->now + seconds * 1000 : CLOCK_NEVER;
    s->asking = s->late = s->failed = s->concluded = false;
    s->unreported = true;
    s->request = REQUEST_NONE;
    s->spend = (struct spend){ 0 };
    trail_free(&s->trail);
    buf_free(&s->report);
    buf_free(&s->needs);
    s->peer = core_add_peer(core, PEER_CHILD);
    s->peer->program = "agent-loop";

    struct buf *out = &s->peer->out;
    struct setup theirs = core->setup;
    theirs.settings = s->settings;
    setup_emit(out, &theirs);
    emit_bool(out, "deltas", core->deltas);
    emit_raw(out, "parent", buf_span(&s->call_id));
    emit_str(out, "worktree", s->worktree);
    emit_briefing(out, s->role);
    emit_end(out);
    for (struct span rest = buf_span(&s->history), line; span_split(&rest, '\n', &line);) {
        emit_record(out, "past");
        emit_raw(out, "record", line);
        emit_end(out);
    }
    /* The briefing is not in the prompt, so that siblings share that in the provider's cache. */
    const char *briefing = s->history.len ? NULL : json_str(s->role, "briefing");
    auto_mem char *text = briefing && *briefing
                              ? mem_format("## Task context\n%s\n\n## Task\n%s", briefing, task)
                              : mem_strdup(task);
    /* As a literal, since the model's words must not name files for us to attach. */
    emit_record(out, "user");
    emit_str(out, "literal", text);
    emit_end(out);
}

static void forget(struct subagent **at) {
    struct subagent *s = *at;
    *at = s->next;
    free(s->worktree);
    jv_free(s->role);
    jv_free(s->settings);
    trail_free(&s->trail);
    buf_free(&s->history);
    buf_free(&s->call_id);
    buf_free(&s->report);
    buf_free(&s->needs);
    free(s);
}

/* A session that was opened again speaks of subagents that are gone, whose numbers stay taken. */
static int64_t next_number(struct subagents *all) {
    const struct context *context = &all->session->context;
    for (size_t i = all->first ? context->count : 0; i < context->count; i++) {
        struct span details = record_get(context->messages[i].record, "details");
        int64_t number = raw_int(raw_get(details, "subagent"), 0);
        if (number > all->last_number && number < INT32_MAX)
            all->last_number = number;
    }
    return ++all->last_number;
}

static struct subagent *add(struct subagents *all, jv role) {
    int64_t number = next_number(all);
    struct subagent **at = &all->first;
    while (*at) {
        if (!(*at)->unreported && (*at)->number <= number - MOST_KEPT)
            forget(at);
        else
            at = &(*at)->next;
    }
    *at = mem_new(sizeof **at);
    **at = (struct subagent){ .number = number, .role = jv_copy(role) };
    if (json_true(role, "worktree") || span_is(span_of(json_str(role, "isolation")), "worktree"))
        (*at)->worktree = mem_format("subagent-%.6s", id_token().text);
    return *at;
}

/* Leaves *s alone if the call is for a new subagent. Models fill an unused member with 0 or "". */
static int find_resumed(const struct subagents *all, jv input, struct subagent **s,
                        struct error *err) {
    const char *text = json_str(input, "resume");
    int64_t number = input_count(input, "resume");
    if (number == 0 && (!text || !*text || strcmp(text, "0") == 0))
        return 0;
    for (*s = all->first; *s && (*s)->number != number;)
        *s = (*s)->next;
    if (!*s)
        return fail(err, ERR_INPUT, "that subagent is not kept; start a new one, without resume");
    return (*s)->awaited ? fail(err, ERR_INPUT, "another call already waits for that subagent") : 0;
}

static int launch(struct subagents *all, struct subagent **s, jv input, struct span call_id,
                  struct error *err) {
    const char *task = json_str(input, "task");
    bool has_task = span_trim(span_of(task)).len > 0;
    auto_jv jv role = jv_copy(*s ? (*s)->role : input), settings = jv_invalid();
    if (!*s && !has_task)
        return fail(err, ERR_INPUT, "task is required: say what to do, and what counts as done");
    if (input_count(input, "max_iterations") > 0)
        json_set(&role, "max_iterations", json_get(input, "max_iterations"));
    if (child_settings(all->core->setup.settings, role, &settings, err) < 0)
        return -1;
    if (subagents_running(all) >= MOST_SUBAGENTS)
        return fail(err, ERR_INPUT, "Not run: %d subagents are at work; wait for one with resume.",
                    MOST_SUBAGENTS);
    if (budget_exhausted(all->budget))
        return fail(err, ERR_LIMIT, "Not run: the run has reached a limit.");
    *s = *s ? *s : add(all, role);
    jv_free((*s)->settings);
    (*s)->settings = take_jv(&settings);
    buf_set(&(*s)->call_id, call_id);
    (*s)->awaited =
        !json_true(input, "background") && !span_is(span_of(json_str(input, "background")), "true");
    start(all, *s, has_task ? task : "Go on with your task.");
    return 0;
}

struct subagent *subagents_call(struct subagents *all, struct span call_id, jv input,
                                struct error *err) {
    struct subagent *s = NULL;
    if (find_resumed(all, input, &s, err) < 0)
        return NULL;
    if (!s || !s->unreported)
        return launch(all, &s, input, call_id, err) < 0 ? NULL : s;
    if (span_trim(span_of(json_str(input, "task"))).len)
        return fail_null(err, ERR_INPUT,
                         "that subagent has yet to report; wait for it with resume and no task");
    buf_set(&s->call_id, call_id);
    s->awaited = true;
    return s;
}

size_t subagents_running(const struct subagents *all) {
    size_t count = 0;
    for (const struct subagent *s = all->first; s; s = s->next)
        count += s->peer != NULL;
    return count;
}

struct subagent *subagents_find(const struct subagents *all, const struct peer *p) {
    struct subagent *s = all->first;
    while (s && s->peer != p)
        s = s->next;
    return s;
}

void subagents_forget(struct subagents *all) {
    while (all->first)
        forget(&all->first);
    all->last_number = 0;
}

static void end(struct subagents *all, struct subagent *s, bool failed) {
    if (failed)
        trail_tell_words(&s->report, &s->trail);
    trail_tell_files(&s->report, &s->trail);
    if (failed)
        trail_tell_commands(&s->report, &s->trail);
    buf_printf(&s->report, "\n\n[to continue it: resume %lld]", (long long)s->number);
    s->request = REQUEST_NONE;
    s->deadline = CLOCK_NEVER;
    questions_withdraw(all->questions, s->peer->number, NULL, (struct span){ 0 });
    s->peer = NULL;
    s->failed = failed;
}

static void count(struct subagents *all, struct subagent *s, struct spend spend, bool is_turn) {
    spend_add(&s->spend, spend);
    budget_count(all->budget, spend, is_turn);
    s->request = REQUEST_NONE;
}

/* A subagent's replies were counted as they came; what is left is its plans and summaries. */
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
    if (!failed && raw_inside(answer).len) {
        buf_puts(&s->report, "\n\n");
        raw_text(&s->report, answer);
    }
    for (struct raw_walk w = raw_walk(record_get(result, "refusals")); raw_next(&w);)
        if (raw_is(record_get(result, "subtype"), "error_needs_approval") &&
            raw_get(w.value, "needs").ptr)
            buf_set(&s->needs, raw_get(w.value, "needs"));
    count_rest(all, s, result);
    record_bare(&s->peer->out, "quit"); /* a plugin may have queued more for it */
    s->failed = failed;
    if ((s->concluded = s->worktree != NULL))
        return;
    s->peer->fate = PEER_FINISH;
    end(all, s, failed);
}

bool subagents_take(struct subagents *all, struct subagent *s, struct record r) {
    if (s->concluded)
        return false;
    if (record_is(r, "question")) {
        questions_ask(all->questions, s->peer, r);
    } else if (record_is(r, "answer")) { /* it has closed the question itself */
        questions_withdraw(all->questions, s->peer->number, "asker_id", record_get(r, "id"));
    } else if (record_is(r, "need")) {
        count_rest(all, s, r);
        s->request = REQUEST_WANTED;
    } else if (!record_is(r, "session") && !record_is(r, "catalog")) {
        trail_take(&s->trail, r);
        if (record_has(r, TRAIT_STORED))
            record_forward(&s->history, r);
        if (record_is(r, "assistant"))
            count(all, s, spend_of(r.json), s->request == REQUEST_ALLOWED);
        if (record_is(r, "result"))
            take_result(all, s, r);
        return true;
    }
    return false;
}

static void tell_of_worktree(const struct subagents *all, struct subagent *s) {
    auto_mem char *base = worktree_ref(all->core->setup.workspace, s->worktree, "base");
    auto_mem char *work = worktree_ref(all->core->setup.workspace, s->worktree, "work");
    buf_printf(&s->report,
               "\n\nIt worked in a worktree, so its change is not in your tree. To take it, run at "
               "the root:\n"
               "git diff-tree -p --binary %s %s | git apply\nThe user can also run: agent apply %s",
               base, work, s->worktree);
}

void subagents_gone(struct subagents *all, struct subagent *s, const char *how) {
    if (s->concluded && s->history.len)
        tell_of_worktree(all, s);
    if (s->concluded) {
        end(all, s, s->failed);
        return;
    }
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
        if (s->peer && by_force)
            s->peer->fate = PEER_KILL;
        else if (s->peer)
            record_bare(&s->peer->out, "cancel");
    }
}

void subagents_confine(struct subagents *all) {
    for (struct subagent *s = all->first; s; s = s->next)
        if (s->peer && access_beyond(s->settings, all->core->setup.settings))
            record_bare(&s->peer->out, "cancel");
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
