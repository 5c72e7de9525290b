#include "run/compaction.h"

#include <sys/param.h>

#include "base/embed.h"
#include "base/limits.h"
#include "clearing/policy.h"
#include "text/text.h"
#include "tools/todo.h"

EMBED(summary_prompt, "cmd/agent-loop/run/summary.txt");
EMBED(recap_prompt, "cmd/agent-loop/run/recap.txt");

/* The reserve and the kept tail are each at most a quarter of the window too. */
enum { RESERVE = 16384, KEPT = 20000, MOST_TRIES = 3, MOST_SHRINKS = 4, WORST_ESTIMATE = 4 };
/* The tokens of messages that stand in for an unknown window. A smaller one shows by overflowing.
 */
enum { BLIND_THRESHOLD = 200000 };

static bool over_threshold(const struct compaction *c, int64_t tokens) {
    int64_t window = c->model->window;
    return window > 0 && tokens + MIN(RESERVE, window / 4) > window;
}

/* Of the prompt and the summary. */
static int64_t overhead(const struct compaction *c) {
    return tokens_in(c->model->catalog->prompt.len + c->session->context.summary.len) +
           c->session->context.cut.tokens;
}

/* The newest messages that fit the budget stay, and so does a message that awaits its reply. A
 * result is never parted from its call. */
static size_t find_cut(struct context *c, int64_t budget) {
    size_t cut = c->count;
    while (cut > 0 && (budget -= context_estimate(c, cut - 1)) >= 0)
        cut--;
    if (cut == c->count && cut > 0 && record_is(c->messages[cut - 1].record, "user"))
        cut--;
    while (cut < c->count && record_is(c->messages[cut].record, "tool_result"))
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
static void measure(struct compaction *c, bool pressed, bool overflowed) {
    struct context *context = &c->session->context;
    int64_t tokens = model_context_tokens(c->model), window = c->model->window;
    int64_t messages = estimate_first(context, context->count);
    double scale = (double)tokens / (double)(1 + messages + overhead(c));
    scale = scale < 1 ? 1 : scale > WORST_ESTIMATE ? WORST_ESTIMATE : scale;
    if (window == 0)
        window = overflowed ? tokens : 8 * KEPT;
    int64_t room = (int64_t)((double)window / scale);
    int64_t budget = MIN((int64_t)(KEPT / scale), room / 4);
    c->cut = find_cut(context, pressed ? MIN(budget, messages / 2) : budget);
    c->transcript = 1 + room / 2;
    c->shrinks = 0;
    /* Each try that has not made room halves these. */
    c->room_for_words =
        (c->model->window || overflowed ? room / 4 : BLIND_THRESHOLD / 4) >> c->tries;
    c->room_to_carry = pressed ? !c->tries && room >= 8 * KEPT : budget / 2;
}

/* Whether there is a way back: a model that has been given no tools may take none. */
static bool may_clear(const struct compaction *c) {
    return settings_true(c->core->setup.settings, "clear_context") &&
           c->model->catalog->tools.first;
}

static void store_summary(struct compaction *c, struct span summary) {
    struct context *context = &c->session->context;
    auto_past_calls struct past_calls calls = { 0 };
    auto_standins struct standins standins = { 0 };
    auto_buf struct buf line = { 0 };
    past_calls_read(&calls, context, c->cut, c->room_to_carry);
    standins_for_summary(&standins, context, c->cut, &calls, c->core->setup.cwd, c->room_for_words);
    session_begin_cut(&line, c->session, "compaction", c->cut, c->model->aside_spend);
    emit_text(&line, "summary", summary);
    emit_str(&line, "reason", c->reason);
    emit_int(&line, "before", (int64_t)context->count);
    emit_int(&line, "after", (int64_t)(context->count - c->cut + 1));
    emit_str(&line, "model", model_name(c->model));
    spend_emit(&line, "cost_usd", c->model->aside_spend);
    emit_bool(&line, "recall", may_clear(c) || context->cut.recalls);
    standins_emit(&line, &standins);
    emit_end(&line);
    session_add(c->session, buf_span(&line));
}

static void store_clearing(struct compaction *c, const struct policy_verdict *verdict, bool cold) {
    const struct buf *summary = &c->session->context.summary;
    auto_buf struct buf line = { 0 };
    session_begin_cut(&line, c->session, "clearing", verdict->cut, (struct spend){ 0 });
    emit_int(&line, "freed", verdict->freed);
    emit_bool(&line, "cold", cold);
    emit_raw(&line, "summary", summary->len ? buf_span(summary) : (struct span){ 0 });
    emit_bool(&line, "recall", true);
    standins_emit(&line, &verdict->standins);
    emit_end(&line);
    if (line.len < LIMIT_RECORD / 2)
        session_add(c->session, buf_span(&line));
}

/* The conversation itself is asked if it leaves room for the summary, since that reads the cache.
 */
static enum progress ask(struct compaction *c, struct buf *text) {
    int64_t window = c->model->window, tokens = model_context_tokens(c->model);
    if (raw_inside(c->focus).len) {
        buf_puts(text, "\nThe user asks you to dwell on this: ");
        raw_text(text, c->focus);
    }
    if (c->shrinks == 0 && !span_is(span_of(c->reason), "overflow") &&
        !settings_str(c->core->setup.settings, "summary_model") &&
        (window == 0 || tokens + MIN(RESERVE / 4, window / 8) <= window))
        model_ask_aside(c->model, buf_str(text));
    else
        model_ask_about(c->model, "You summarize a coding agent's conversation with its user.",
                        buf_str(text), c->cut, c->transcript);
    c->state = COMPACTION_READ;
    return AGAIN;
}

static enum progress read_summary(struct compaction *c) {
    auto_buf struct buf summary = { 0 };
    struct error why;
    if (model_aside_text(c->model, &summary, &why) == 0) {
        todo_recite(&summary, c->session->todos);
        store_summary(c, buf_span(&summary));
        c->state = COMPACTION_ANNOUNCE;
        return AGAIN;
    }
    if (why.kind == ERR_OVERFLOW && c->shrinks++ < MOST_SHRINKS) {
        c->transcript = 1 + c->transcript / 2;
        c->state = COMPACTION_ASK;
        return AGAIN;
    }
    error_prefix(&why, "cannot compact, so the history stays whole");
    if (!word_among(c->reason, "threshold cost"))
        return core_fail_with(c->core, &why);
    record_notice(&c->core->events, "warning", "%s", why.message);
    c->failed = true;
    c->state = COMPACTION_IDLE;
    return DONE;
}

/* The steps that follow start(). */
static enum progress go_on(struct compaction *c) {
    auto_buf struct buf text = { 0 };
    if (c->state == COMPACTION_READ)
        return read_summary(c);
    if (c->state == COMPACTION_ASK) {
        buf_puts(&text, summary_prompt);
        return ask(c, &text);
    }
    hooks_session(c->hooks, EVENT_COMPACT, c->reason);
    c->state = COMPACTION_IDLE;
    return DONE;
}

static enum progress start(struct compaction *c, const char *reason) {
    c->reason = reason;
    c->tries++;
    c->state = COMPACTION_ASK;
    c->core->phase = "compacting";
    hooks_session(c->hooks, EVENT_BEFORE_COMPACT, reason);
    return AGAIN;
}

void compaction_reset(struct compaction *c, struct span focus) {
    *c = (struct compaction){ c->core, c->session, c->model, c->hooks, .focus = focus };
}

/* With an unknown window the threshold is a guess, so it never fails the run, and spares the last
 * reply and all that follows, which the model has yet to see. A replay has no summary to give. */
static enum progress start_if_long(struct compaction *c) {
    struct context *context = &c->session->context;
    size_t seen = context->count;
    int64_t tokens = model_context_tokens(c->model) - overhead(c);
    for (bool replied = false; seen > 0 && !replied; tokens -= context_estimate(context, seen))
        replied = context->messages[--seen].type == RECORD_ASSISTANT;
    if (tokens < BLIND_THRESHOLD || json_str(c->core->setup.settings, "replay") ||
        estimate_first(context, seen) < BLIND_THRESHOLD)
        return DONE;
    record_notice(&c->core->events, "info",
                  "compacting early, as the window of '%s' is unknown; run 'agent config set "
                  "context_window TOKENS'",
                  model_name(c->model));
    measure(c, true, true);
    c->cut = c->cut && c->cut < seen ? c->cut : seen;
    return start(c, "threshold");
}

enum progress compaction_clear(struct compaction *c) {
    const struct model *m = c->model;
    if (c->state != COMPACTION_IDLE)
        return go_on(c);
    if (!may_clear(c) || m->cache.write <= 0)
        return DONE;
    auto_buf struct buf todos = { 0 };
    todo_recite(&todos, c->session->todos);
    struct policy_facts facts = {
        .read = m->cache.read,
        .write = m->cache.write,
        .output = m->cache.output,
        .prompt_tokens = tokens_in(m->catalog->prompt.len),
        .window = m->window,
        .cold = model_is_cold(m),
        .pressed = over_threshold(c, model_context_tokens(m)),
        .binds_thinking = m->cache.binds_thinking,
        .may_summarize = !c->failed && settings_true(c->core->setup.settings, "auto_compact") &&
                         budget_allows(m->budget, 2),
        .folder = c->core->setup.cwd,
        .todos = buf_span(&todos),
    };
    auto_verdict struct policy_verdict verdict = { 0 };
    policy_decide(&verdict, &c->session->context, &facts);
    if (verdict.action == POLICY_CLEAR)
        store_clearing(c, &verdict, facts.cold);
    if (verdict.action != POLICY_SUMMARIZE)
        return DONE;
    measure(c, false, false);
    c->cut = verdict.cut;
    c->room_to_carry = verdict.room_to_carry;
    return start(c, "cost");
}

enum progress compaction_if_needed(struct compaction *c) {
    int64_t measured = c->session->context.measured;
    if (c->state != COMPACTION_IDLE)
        return go_on(c);
    if (measured && !over_threshold(c, measured))
        c->tries = 0;
    if (c->failed || !settings_true(c->core->setup.settings, "auto_compact"))
        return DONE;
    if (c->model->window == 0)
        return start_if_long(c);
    if (!over_threshold(c, model_context_tokens(c->model)))
        return DONE;
    if (c->tries >= MOST_TRIES)
        return core_fail(c->core, ERR_OVERFLOW,
                         "the context is still nearly full after %d compactions; use a model with "
                         "a larger window, or shorten the prompt and the context files",
                         MOST_TRIES);
    measure(c, true, false);
    return c->cut > 0 ? start(c, "threshold") : DONE;
}

enum progress compaction_after_overflow(struct compaction *c) {
    if (c->state != COMPACTION_IDLE)
        return go_on(c);
    measure(c, true, true);
    if (c->cut == 0 || c->tries >= MOST_TRIES ||
        !settings_true(c->core->setup.settings, "auto_compact"))
        return core_fail_with(c->core, &c->model->error);
    model_announce_retry(c->model,
                         &(struct error){ ERR_OVERFLOW, "the window is full; compacting" });
    return start(c, "overflow");
}

enum progress compaction_on_request(struct compaction *c) {
    if (c->state != COMPACTION_IDLE)
        return go_on(c);
    measure(c, false, false);
    if (c->cut > 0)
        return start(c, "manual");
    record_notice(&c->core->events, "info", "nothing to compact: the conversation is still short");
    return DONE;
}

enum progress compaction_recap(struct compaction *c, struct span from) {
    auto_buf struct buf text = { 0 };
    struct error why;
    if (c->state == COMPACTION_IDLE) {
        buf_printf(&text,
                   "%s\nThe point is just before this message of the user's: ", recap_prompt);
        raw_text(&text, from);
        measure(c, false, false);
        c->reason = "recap";
        c->cut = c->session->context.count;
        c->core->phase = "waiting";
        return ask(c, &text);
    }
    spend_add(&c->session->owed, c->model->aside_spend);
    if (model_aside_text(c->model, &text, &why) < 0)
        return core_fail(c->core, why.kind, "cannot summarize: %s", why.message);
    emit_record(&c->core->events, "summary");
    emit_text(&c->core->events, "text", buf_span(&text));
    emit_end(&c->core->events);
    return DONE;
}
