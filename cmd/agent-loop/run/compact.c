#include "run/compact.h"

#include "base/embed.h"
#include "machine/state.h"

EMBED(summary_prompt, "cmd/agent-loop/run/summary.txt");
EMBED(recap_prompt, "cmd/agent-loop/run/recap.txt");

/* The reserve and the kept tail are each at most a quarter of the window too. */
enum { RESERVE = 16384, KEPT = 20000, MOST_TRIES = 3, MOST_SHRINKS = 4, WORST_ESTIMATE = 4 };
/* The tokens of messages, 100,000 characters' worth, that stand in for a window that is unknown. */
enum { BLIND_THRESHOLD = 25000 };

static int64_t least(int64_t a, int64_t b) {
    return a < b ? a : b;
}

static bool over_threshold(const struct machine *m, int64_t tokens) {
    int64_t window = m->model.window;
    return window > 0 && tokens + least(RESERVE, window / 4) > window;
}

/* The newest messages that fit the budget stay, and so does a message that awaits its reply. A
 * result is never parted from its call. */
static size_t find_cut(struct context *c, int64_t budget) {
    size_t cut = c->count;
    while (cut > 0 && (budget -= context_estimate(c, cut - 1)) >= 0)
        cut--;
    if (cut == c->count && cut > 0 && record_is(context_message(c, cut - 1), "user"))
        cut--;
    while (cut < c->count && record_is(context_message(c, cut), "tool_result"))
        cut++;
    return cut;
}

static int64_t estimate_first(struct context *c, size_t count) {
    int64_t tokens = 0;
    while (count > 0)
        tokens += context_estimate(c, --count);
    return tokens;
}

/* Sets the cut and the size of the transcript. Estimates are scaled by how far the provider's own
 * count has shown them to fall short. */
static void measure(struct machine *m, bool pressed, bool overflowed) {
    struct compaction *c = &m->compaction;
    int64_t tokens = context_tokens(m), window = m->model.window;
    int64_t messages = estimate_first(&m->context, m->context.count);
    double scale = (double)tokens / (double)(1 + messages + context_overhead(m));
    scale = scale < 1 ? 1 : scale > WORST_ESTIMATE ? WORST_ESTIMATE : scale;
    if (window == 0)
        window = overflowed ? tokens : 8 * KEPT;
    int64_t room = (int64_t)((double)window / scale);
    int64_t budget = least((int64_t)(KEPT / scale), room / 4);
    c->cut = find_cut(&m->context, pressed ? least(budget, messages / 2) : budget);
    c->transcript = 1 + room / 2;
    c->shrinks = 0;
}

static void emit_compaction(struct buf *out, struct machine *m, struct span summary) {
    const struct context *context = &m->context;
    size_t cut = m->compaction.cut;
    struct spend dropped = context->carried;
    spend_add(&dropped, spend_of(model_reply(m).json));
    for (size_t i = 0; i < cut; i++)
        spend_add(&dropped, context->messages[i].spend);
    emit_record(out, "compaction");
    emit_text(out, "summary", summary);
    emit_int(out, "kept", (int64_t)(context->count - cut));
    emit_str(out, "reason", m->compaction.reason);
    emit_int(out, "before", (int64_t)context->count);
    emit_int(out, "after", (int64_t)(context->count - cut + 1));
    emit_object(out, "state");
    emit_str(out, "name", m->store.name);
    emit_jv(out, "todos", m->todos.tasks);
    spend_emit(out, "cost_usd", dropped);
    emit_object_end(out);
    emit_end(out);
}

static void announce(struct machine *m) {
    hooks_session(m, EVENT_COMPACT, m->compaction.reason, m->compaction.then);
}

static void ask_for_summary(struct machine *m);

static void take_summary(struct machine *m) {
    struct compaction *c = &m->compaction;
    auto_buf struct buf summary = { 0 }, line = { 0 };
    struct error why;
    if (model_aside_text(m, &summary, &why) == 0) {
        todo_recite(&summary, &m->todos);
        emit_compaction(&line, m, buf_span(&summary));
        store_add(m, buf_span(&line));
        job_then(m, WAIT_NONE, announce);
    } else if (why.kind == ERR_OVERFLOW && c->shrinks++ < MOST_SHRINKS) {
        c->transcript = 1 + c->transcript / 2;
        ask_for_summary(m);
    } else if (strcmp(c->reason, "threshold") == 0) {
        c->failed = true;
        record_notice(&m->events, "warning", "cannot compact, so the history stays whole: %s",
                      why.message);
        job_then(m, WAIT_NONE, c->then);
    } else {
        job_stop(m, why.kind, "cannot compact, so the history stays whole: %s", why.message);
    }
}

/* text holds the instructions, and is added to. */
static void ask(struct machine *m, struct buf *text, step *then) {
    struct span focus =
        m->run.active ? (struct span){ 0 } : record_get(m->commands.current->record, "text");
    if (raw_inside(focus).len) {
        buf_puts(text, "\nThe user asks you to dwell on this: ");
        raw_text(text, focus);
    }
    model_ask_aside(m, "You summarize a coding agent's conversation with its user.", buf_str(text),
                    m->compaction.cut, m->compaction.transcript, then);
}

static void ask_for_summary(struct machine *m) {
    auto_buf struct buf text = { 0 };
    buf_puts(&text, summary_prompt);
    ask(m, &text, take_summary);
}

static void start(struct machine *m, const char *reason, step *then) {
    m->compaction.reason = reason;
    m->compaction.then = then;
    m->compaction.tries++;
    status_phase(m, "compacting");
    hooks_session(m, EVENT_BEFORE_COMPACT, reason, ask_for_summary);
}

/* It is a guess, so it never fails the run, and spares the last reply and all that follows: the
 * model has yet to see that. A replay has no summary to give. */
static void compact_blindly(struct machine *m, step *then) {
    struct context *context = &m->context;
    size_t seen = context->count;
    int64_t tokens = context_tokens(m) - context_overhead(m);
    for (bool replied = false; seen > 0 && !replied; tokens -= context_estimate(context, seen))
        replied = record_is(context_message(context, --seen), "assistant");
    if (tokens < BLIND_THRESHOLD || json_str(m->setup.settings, "replay") ||
        estimate_first(context, seen) < BLIND_THRESHOLD)
        return;
    record_notice(&m->events, "info",
                  "compacting early, as the window of '%s' is unknown; run 'agent config set "
                  "context_window TOKENS'",
                  model_name(m));
    measure(m, true, true);
    m->compaction.cut = m->compaction.cut && m->compaction.cut < seen ? m->compaction.cut : seen;
    start(m, "threshold", then);
}

void compact_if_needed(struct machine *m, step *then) {
    struct compaction *c = &m->compaction;
    job_then(m, WAIT_NONE, then);
    if (m->context.measured && !over_threshold(m, m->context.measured))
        c->tries = 0;
    if (c->failed || !settings_true(m->setup.settings, "auto_compact"))
        return;
    if (m->model.window == 0)
        compact_blindly(m, then);
    if (!over_threshold(m, context_tokens(m)))
        return;
    measure(m, true, false);
    if (c->tries >= MOST_TRIES)
        job_stop(m, ERR_OVERFLOW,
                 "the context is still nearly full after %d compactions; use a model with a "
                 "larger window, or shorten the prompt and the context files",
                 MOST_TRIES);
    else if (c->cut > 0)
        start(m, "threshold", then);
}

void compact_after_overflow(struct machine *m, const struct error *why, step *then) {
    struct compaction *c = &m->compaction;
    measure(m, true, true);
    if (c->cut == 0 || c->tries >= MOST_TRIES ||
        !settings_true(m->setup.settings, "auto_compact")) {
        job_fail(m, why);
        return;
    }
    run_announce_retry(m, &(struct error){ ERR_OVERFLOW, "the window is full; compacting" });
    start(m, "overflow", then);
}

static void finish(struct machine *m) {
    m->status = 0;
}

static void compact_now(struct machine *m) {
    measure(m, false, false);
    if (m->compaction.cut > 0)
        start(m, "manual", finish);
    else
        record_notice(&m->events, "info", "nothing to compact: the conversation is still short");
}

void compact_begin(struct machine *m) {
    m->compaction = (struct compaction){ 0 };
    job_begin(m, compact_now, store_give_up);
    run_prepare(m, compact_now);
}

static void take_recap(struct machine *m) {
    auto_buf struct buf text = { 0 };
    struct error why;
    if (model_aside_text(m, &text, &why) < 0) {
        job_stop(m, why.kind, "cannot summarize: %s", why.message);
        return;
    }
    emit_record(&m->events, "summary");
    emit_text(&m->events, "text", buf_span(&text));
    emit_end(&m->events);
}

static void ask_for_recap(struct machine *m) {
    auto_buf struct buf text = { 0 };
    buf_printf(&text, "%s\nThe point is just before this message of the user's: ", recap_prompt);
    raw_text(&text, record_get(m->commands.current->record, "from"));
    measure(m, false, false);
    m->compaction.cut = m->context.count;
    status_phase(m, "waiting");
    ask(m, &text, take_recap);
}

static void give_up_recap(struct machine *m) {
    store_give_up(m);
    record_bare(&m->events, "summary");
}

void compact_recap(struct machine *m, unsigned client, struct record r) {
    (void)client, (void)r;
    job_begin(m, ask_for_recap, give_up_recap);
    run_prepare(m, ask_for_recap);
}
