#include "run/plan.h"

#include <ctype.h>
#include <strings.h>

#include "base/embed.h"
#include "machine/state.h"

EMBED(analysis_prompt, "cmd/agent-loop/run/plan-analysis.txt");
EMBED(review_prompt, "cmd/agent-loop/run/plan-review.txt");
EMBED(steps_prompt, "cmd/agent-loop/run/plan-steps.txt");

enum { MOST_STEPS = 15 };

/* Each phase is shown what the earlier ones wrote, as the history keeps none of it. */
static void ask(struct machine *m, int phase, const char *label, const char *prompt, step *then) {
    if (run_at_limit(m))
        return;
    emit_record(&m->events, "planning");
    emit_int(&m->events, "phase", phase);
    emit_str(&m->events, "label", label);
    emit_end(&m->events);
    auto_buf struct buf text = { 0 };
    buf_printf(&text, "%s%s\nThe tools are: ", buf_str(&m->run.plan.notes), prompt);
    catalog_tool_names(&text, m);
    buf_puts(&text, ".");
    if (phase == 1 && !m->run.plan.forced)
        buf_puts(&text, "\nIf it is a question or a single action, answer only DIRECT.");
    model_ask_aside(m, NULL, buf_str(&text), 0, 0, then);
}

static bool take_text(struct machine *m, struct buf *text) {
    struct error why;
    if (model_aside_text(m, text, &why) == 0)
        return true;
    record_notice(&m->events, "warning", "going on without a plan: %s", why.message);
    job_then(m, WAIT_NONE, m->run.plan.then);
    return false;
}

/* Without the marks that Markdown puts round a word. */
static struct span unmarked(struct span text) {
    while (text.len && strchr(" \t*_`#", text.ptr[0]))
        text = span_skip(text, 1);
    return text;
}

static bool starts_with_word(struct span text, const char *word) {
    size_t len = strlen(word);
    text = unmarked(text);
    return text.len >= len && strncasecmp(text.ptr, word, len) == 0 &&
           (text.len == len || !isalpha((unsigned char)text.ptr[len]));
}

/* What follows "1.", "1)" or "Step 1:", or nothing if the line does not start so. */
static struct span step_text(struct span line) {
    struct span rest = unmarked(span_starts(line, "- ") ? span_skip(line, 2) : line);
    bool named = starts_with_word(rest, "step");
    rest = named ? unmarked(span_skip(rest, strlen("step"))) : rest;
    size_t digits = 0;
    while (digits < rest.len && isdigit((unsigned char)rest.ptr[digits]))
        digits++;
    rest = span_skip(rest, digits);
    rest = span_skip(rest, span_starts(rest, "**") ? 2 : 0);
    if (!digits || rest.len < 2 || !strchr(named ? ".):" : ".)", rest.ptr[0]) ||
        isdigit((unsigned char)rest.ptr[1]))
        return (struct span){ 0 };
    return span_trim(span_skip(rest, 1));
}

/* A todo is plain text, and the step's number may have taken one mark of a pair with it. */
static jv without_bold(struct span text) {
    auto_buf struct buf plain = { 0 };
    bool in_code = false;
    for (size_t i = 0; i < text.len; i++) {
        in_code ^= text.ptr[i] == '`';
        bool in_glob = (i && text.ptr[i - 1] == '/') || span_starts(span_skip(text, i), "**/");
        if (!in_code && !in_glob && span_starts(span_skip(text, i), "**"))
            i++;
        else
            buf_putc(&plain, text.ptr[i]);
    }
    return json_of_text(span_trim(buf_span(&plain)));
}

/* Without the lines of code, and the lists that are nested in a step. The caller owns the array. */
static jv numbered_steps(struct span plan) {
    jv steps = jv_array();
    size_t outermost = 0;
    bool fenced = false;
    for (struct span line; json_length(steps) < MOST_STEPS && span_split(&plan, '\n', &line);) {
        struct span trimmed = span_trim(line), text = step_text(trimmed);
        /* A fence that comes before every step may well hold the plan itself. */
        if (span_starts(trimmed, "```") && json_length(steps))
            fenced = !fenced;
        if (fenced || text.len == 0)
            continue;
        size_t indent = (size_t)(trimmed.ptr - line.ptr);
        outermost = json_length(steps) ? outermost : indent;
        if (indent < outermost + 2)
            json_push(&steps, without_bold(text));
    }
    return steps;
}

static void take_plan(struct machine *m) {
    auto_buf struct buf text = { 0 }, line = { 0 };
    if (!take_text(m, &text))
        return;
    emit_record(&line, "assistant");
    emit_bool(&line, "plan", true);
    emit_array(&line, "content");
    emit_object(&line, NULL);
    emit_str(&line, "type", "text");
    emit_text(&line, "text", buf_span(&text));
    emit_object_end(&line);
    emit_array_end(&line);
    emit_str(&line, "model", model_name(m));
    emit_str(&line, "stop", "end");
    spend_emit(&line, "cost_usd", m->run.spend);
    emit_end(&line);
    store_add(m, buf_span(&line));
    auto_jv jv steps = numbered_steps(buf_span(&text));
    bool tracked = json_length(steps) && catalog_route(m, span_of("todo"), &(bool){ 0 }) >= 0;
    if (tracked)
        todo_set(m, steps);
    intake_nudge(m, "Carry out the plan.%s",
                 tracked ? " Its steps are your todo list: update each as you go." : "");
    job_then(m, WAIT_NONE, m->run.plan.then);
}

static void take_review(struct machine *m) {
    auto_buf struct buf text = { 0 };
    if (!take_text(m, &text))
        return;
    buf_printf(&m->run.plan.notes, "<review>\n%s\n</review>\n\n", buf_str(&text));
    ask(m, 3, "plan", steps_prompt, take_plan);
}

/* The word in capitals at a line's start, or alone there: "Direct the output ..." is no verdict. */
static bool says_direct(struct span analysis) {
    for (struct span line; span_split(&analysis, '\n', &line);) {
        line = unmarked(span_trim(line));
        if (starts_with_word(line, "DIRECT") &&
            (span_starts(line, "DIRECT") || unmarked(span_skip(line, strlen("DIRECT."))).len == 0))
            return true;
    }
    return false;
}

static bool says_reflect(const char *analysis) {
    for (const char *at = analysis; (at = strcasestr(at, "REFLECT")); at++) {
        struct span rest = unmarked(span_of(at + strlen("REFLECT")));
        if (span_starts(rest, ":") && starts_with_word(span_skip(rest, 1), "yes"))
            return true;
    }
    return false;
}

static void take_analysis(struct machine *m) {
    auto_buf struct buf text = { 0 };
    if (!take_text(m, &text))
        return;
    bool reflects = says_reflect(buf_str(&text));
    buf_printf(&m->run.plan.notes, "<analysis>\n%s\n</analysis>\n\n", buf_str(&text));
    if (!m->run.plan.forced && !reflects && says_direct(buf_span(&text)))
        job_then(m, WAIT_NONE, m->run.plan.then);
    else if (reflects && settings_true(m->setup.settings, "plan_review"))
        ask(m, 2, "review", review_prompt, take_review);
    else
        ask(m, 3, "plan", steps_prompt, take_plan);
}

static void analyse(struct machine *m) {
    status_phase(m, "waiting");
    ask(m, 1, "analysis", analysis_prompt, take_analysis);
}

void plan_begin(struct machine *m, step *then) {
    m->run.plan.then = then;
    compact_if_needed(m, analyse);
}

void plan_announce(struct machine *m, struct record reply) {
    auto_buf struct buf text = { 0 };
    record_reply_text(&text, reply);
    emit_record(&m->events, "plan");
    emit_text(&m->events, "text", buf_span(&text));
    emit_end(&m->events);
}
