#include "run/planner.h"

#include <ctype.h>
#include <strings.h>

#include "base/embed.h"
#include "tools/todo.h"

EMBED(analysis_prompt, "cmd/agent-loop/run/plan-analysis.txt");
EMBED(review_prompt, "cmd/agent-loop/run/plan-review.txt");
EMBED(steps_prompt, "cmd/agent-loop/run/plan-steps.txt");

enum { MOST_STEPS = 15 };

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

static const struct {
    const char *label, *prompt;
} phases[] = {
    [PLANNER_ANALYSIS] = { "analysis", analysis_prompt },
    [PLANNER_REVIEW] = { "review", review_prompt },
    [PLANNER_PLAN] = { "plan", steps_prompt },
};

/* Each phase is shown what the earlier ones wrote, as the history keeps no aside. */
static enum progress ask(struct planner *p, enum planner_state phase) {
    if (budget_exhausted(p->budget))
        return FAILED;
    p->state = phase;
    p->core->phase = "waiting";
    emit_record(&p->core->events, "planning");
    emit_int(&p->core->events, "phase", phase);
    emit_str(&p->core->events, "label", phases[phase].label);
    emit_end(&p->core->events);
    if (phase == PLANNER_PLAN) {
        intake_note_spent(p->intake, p->budget->spend, "%s%.*s", buf_str(&p->notes),
                          SPAN_ARG(span_trim(span_of(steps_prompt))));
        return DONE;
    }
    auto_buf struct buf text = { 0 };
    buf_printf(&text, "%s%s\nThe tools are: ", buf_str(&p->notes), phases[phase].prompt);
    catalog_tool_names(&text, p->catalog);
    buf_puts(&text, ". Call none of them in this reply.");
    if (phase == PLANNER_ANALYSIS && !p->forced)
        buf_puts(&text, "\nIf it is a question or a single action, answer only DIRECT.");
    model_ask_aside(p->model, buf_str(&text));
    return AGAIN;
}

void planner_adopt(struct planner *p, struct span plan) {
    p->state = PLANNER_IDLE;
    emit_record(&p->core->events, "plan");
    emit_text(&p->core->events, "text", plan);
    emit_end(&p->core->events);
    auto_jv jv steps = numbered_steps(plan);
    auto_jv jv tasks = todo_of_texts(steps);
    auto_buf struct buf line = { 0 };
    if (json_length(steps) && catalog_route(p->catalog, span_of("todo")).to != ROUTE_NONE) {
        todo_emit(&line, tasks);
        session_add(p->session, buf_span(&line));
    }
    intake_nudge(p->intake, "Carry out the plan.%s",
                 line.len ? " Its steps are your todo list: update each as you go." : "");
}

void planner_reset(struct planner *p, bool forced) {
    buf_free(&p->notes);
    p->state = PLANNER_IDLE;
    p->forced = forced;
}

enum progress planner_step(struct planner *p) {
    auto_buf struct buf text = { 0 };
    struct error why;
    if (p->state == PLANNER_IDLE)
        return ask(p, PLANNER_ANALYSIS);
    if (model_aside_text(p->model, &text, &why) < 0) {
        record_notice(&p->core->events, "warning", "going on without a plan: %s", why.message);
        return DONE;
    }
    const char *label = phases[p->state].label;
    buf_printf(&p->notes, "<%s>\n%s\n</%s>\n\n", label, buf_str(&text), label);
    if (p->state == PLANNER_REVIEW)
        return ask(p, PLANNER_PLAN);
    bool reflects = says_reflect(buf_str(&text));
    if (!p->forced && !reflects && says_direct(buf_span(&text)))
        return DONE;
    return ask(p, reflects && settings_true(p->core->setup.settings, "plan_review") ? PLANNER_REVIEW
                                                                                    : PLANNER_PLAN);
}
