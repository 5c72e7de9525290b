#include "run/plan_mode.h"

#include "base/embed.h"
#include "base/id.h"
#include "base/mem.h"

EMBED(mode_on, "cmd/agent-loop/run/plan-mode.txt");

static const char mode_off[] = "Plan mode is off: you may change files again.\n";
static const char child_mode_on[] = "Plan mode is on: change nothing. Your shell can only read.\n";

bool plan_mode_is_on(const struct core *core) {
    return permission_mode_of(core->setup.settings) == MODE_PLAN;
}

void plan_mode_reset(struct plan_mode *p) {
    p->looked = p->asked = false;
}

static bool was_told(const struct context *context) {
    static const char label[] = "<environment>\\nPlan mode is o";
    for (size_t i = context->count; i-- > 0;) {
        struct record r = context->messages[i].record;
        if (context->messages[i].type != RECORD_USER)
            continue;
        bool is_own = raw_is(record_get(r, "from"), "agent-loop");
        struct span text = record_get(r, is_own ? "text" : "environment");
        const char *at = text.len ? memmem(text.ptr, text.len, label, strlen(label)) : NULL;
        if (at)
            return at[strlen(label)] == 'n';
    }
    return false;
}

const char *plan_mode_news(struct plan_mode *p) {
    const struct context *context = &p->session->context;
    if (!p->looked || p->epoch != context->epoch)
        p->told = was_told(context);
    p->looked = true;
    p->epoch = context->epoch;
    if (p->told == plan_mode_is_on(p->core))
        return NULL;
    p->told = !p->told;
    return !p->told ? mode_off : p->core->is_child ? child_mode_on : mode_on;
}

/* A plan that ends in "Shall I go on?" has more than one line. */
static bool is_question(struct span answer) {
    answer = span_trim(answer);
    return span_ends(answer, "?") && span_count_lines(answer) == 1;
}

static void ask(struct plan_mode *p) {
    auto_buf struct buf line = { 0 };
    const char *mode = choices_mode_after_plan(p->choices);
    auto_mem char *reason =
        mem_format("A yes ends plan mode, and sets the permission mode to '%s'.", mode);
    emit_record(&line, "question");
    emit_str(&line, "id", id_token().text);
    emit_str(&line, "kind", "plan");
    emit_str(&line, "title", "Carry out this plan?");
    emit_text(&line, "detail", buf_span(&p->result->answer));
    emit_str(&line, "reason", reason);
    emit_str(&line, "mode", strcmp(mode, "ask") == 0 ? "accept-edits" : NULL);
    emit_end(&line);
    questions_ask(p->questions, NULL, record_in(&line));
    p->asked = true;
}

static int follow_answer(struct plan_mode *p) {
    struct span answer = buf_span(&p->questions->own_answer);
    auto_mem char *text =
        raw_blank(raw_get(answer, "text")) ? NULL : raw_dup(raw_get(answer, "text"));
    p->asked = false;
    if (!p->questions->allowed) /* the user's words, if any, are in the inbox */
        return text ? ANSWER_SENT_BACK : DONE;
    const char *mode = choices_mode_after_plan(p->choices);
    if (!raw_true(raw_get(answer, "mode")) || strcmp(mode, "ask") != 0)
        inbox_set_mode(p->inbox, mode);
    if (text)
        intake_nudge(p->intake, "Carry out the plan as the user has edited it:\n\n%s", text);
    else
        intake_nudge(p->intake, "The plan is approved. Carry it out.");
    p->result->is_plan = false;
    return ANSWER_SENT_BACK;
}

int plan_mode_offer(struct plan_mode *p) {
    if (p->asked)
        return questions_open(p->questions, ASKED_BY_LOOP) ? BLOCKED : follow_answer(p);
    p->result->is_plan = !is_question(buf_span(&p->result->answer));
    if (!p->core->setup.can_ask && result_check_command(p->core))
        return core_fail_as(p->core, "error_check_failed", ERR_POLICY,
                            "plan mode changes nothing, so --until was not run; continue the "
                            "session with --permission-mode %s",
                            choices_mode_after_plan(p->choices));
    if (p->core->is_child || !p->result->is_plan)
        return DONE;
    if (p->core->setup.can_ask) {
        ask(p);
        return AGAIN;
    }
    record_notice(&p->core->events, "info",
                  "this is a plan, and nothing was changed; to carry it out, continue the session "
                  "with --permission-mode %s",
                  choices_mode_after_plan(p->choices));
    return DONE;
}
