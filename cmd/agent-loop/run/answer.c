#include "run/answer.h"

#include "base/mem.h"
#include "text/text.h"
#include "tools/todo.h"

enum { MOST_MISFITS = 4, MOST_IDLE_CHECKS = 3, MOST_HOOK_BLOCKS = 8 };

void answer_reset(struct answer *a) {
    *a = (struct answer){
        a->core, a->hooks, a->session, a->intake, a->calls, a->result, a->session->todos_version
    };
}

void answer_note_calls(struct answer *a) {
    a->has_worked |= calls_may_change_files(a->calls);
    a->idle_checks = 0;
    a->result->check.passed = false;
}

static struct span last_sentence(struct span text) {
    size_t start = text.len;
    while (start > 0 && text.ptr[start - 1] != '\n' &&
           !(start > 1 && text.ptr[start - 1] == ' ' && strchr(".!?", text.ptr[start - 2])))
        start--;
    return span_skip(text, start);
}

/* Whether it speaks to the user, or puts the step off until they have spoken. */
static bool hands_over(struct span sentence) {
    auto_mem char *text = span_dup(sentence);
    char *rest = NULL;
    for (char *word = strtok_r(text, " ,.:;!'", &rest); word;
         word = strtok_r(NULL, " ,.:;!'", &rest))
        if (word_among(word, "know you wait once hope stop pause leave summarize recap"))
            return true;
    return false;
}

/* "Now I'll fix the test:" does. "Let me know" and "I'll start once you agree" do not. */
static bool announces_step(struct span answer) {
    static const char *const openings[] = {
        "let me ",     "let's ",     "now let",    "now, let",   "now i'll",     "now i will",
        "i'll now ",   "i will now", "next i'll",  "next, i'll", "next, i will", "next, let",
        "first, i'll", "first, let", "i'll start", "i'll begin",
    };
    struct span sentence = last_sentence(answer);
    if (span_ends(sentence, "?") || (hands_over(sentence) && !span_ends(sentence, ":")))
        return false;
    for (size_t i = 0; i < COUNT_OF(openings); i++)
        if (span_starts_folded(sentence, openings[i]))
            return true;
    return span_ends(sentence, ":") && (span_starts(sentence, "I ") || span_starts(sentence, "I'"));
}

/* A small model goes on with the transcript as its template shows it, and so plays the tool. */
static bool invents_result(struct span answer) {
    return span_starts(answer, "<tool_response>");
}

/* A list from an earlier prompt says nothing about a run that only answered a question. */
static size_t todos_left(const struct answer *a) {
    bool concerned = a->has_worked || a->todos_version != a->session->todos_version;
    return concerned ? todo_count_open(a->session->todos) : 0;
}

int answer_check_finished(struct answer *a) {
    struct span text = span_trim(buf_span(&a->result->answer));
    bool asks_user = span_ends(text, "?") && a->core->setup.can_ask && !a->core->is_child;
    bool has_tools = a->calls->catalog->tools.first != NULL;
    const char *slip = invents_result(text)   ? "after writing a tool's result yourself"
                       : announces_step(text) ? "without making the call that you announced"
                                              : NULL;
    if (a->nudged || asks_user || !has_tools || !(todos_left(a) || slip))
        return DONE;
    a->nudged = true;
    auto_buf struct buf open = { 0 };
    todo_remind(&open, a->session->todos);
    intake_note(a->intake,
                "You stopped %s. Go on with the work. If there is none left, %sgive your whole "
                "answer again.%s",
                open.len ? "with todos open" : slip, open.len ? "update the list and " : "",
                buf_str(&open));
    return ANSWER_SENT_BACK;
}

void answer_warn_of_todos(const struct answer *a) {
    size_t open = a->nudged ? todo_count_open(a->session->todos) : todos_left(a);
    if ((a->result->open_todos = open))
        record_notice(&a->core->events, "warning",
                      "the model stopped with %zu of its %zu todos open", open,
                      json_length(a->session->todos));
}

int answer_check_schema(struct answer *a) {
    struct error why;
    if (result_fit(a->result, a->core->schema, &why) == 0)
        return DONE;
    if (++a->misfits >= MOST_MISFITS)
        return core_fail(a->core, ERR_INPUT,
                         "the answer does not fit the schema after %d tries: %s", MOST_MISFITS,
                         why.message);
    intake_nudge(a->intake,
                 "Your answer does not fit the schema: %s. Answer again with only the JSON value.",
                 why.message);
    return ANSWER_SENT_BACK;
}

int answer_begin_check(struct answer *a) {
    const char *command = result_check_command(a->core);
    if (!command)
        return DONE;
    a->core->phase = "tools";
    calls_clear(a->calls);
    calls_add_check(a->calls, command);
    return ANSWER_NEEDS_CHECK;
}

int answer_read_check(struct answer *a) {
    struct span result = buf_span(&a->calls->all[0].result);
    auto_mem char *command =
        raw_dup(raw_get(raw_get(buf_span(&a->calls->all[0].line), "input"), "command"));
    auto_buf struct buf output = { 0 };
    raw_text(&output, raw_get(result, "content"));
    int64_t status = raw_int(raw_get(raw_get(result, "details"), "exit_code"), -1);
    a->result->check = (struct check){ a->result->check.runs + 1, status, status == 0 };
    if (status == 0)
        return DONE;
    if (status < 0)
        return core_fail_as(a->core, "error_check_failed",
                            raw_true(raw_get(raw_get(result, "details"), "blocked")) ? ERR_POLICY
                                                                                     : ERR_STAGE,
                            "the command of --until did not run to its end: %s", buf_str(&output));
    if (++a->idle_checks >= MOST_IDLE_CHECKS)
        return core_fail_as(a->core, "error_check_failed", ERR_PROVIDER,
                            "'%s' still exits with status %lld, and the model has given up; "
                            "continue the session with a hint",
                            command, (long long)status);
    intake_note(a->intake,
                "The task is not done until this check of the user's passes. Fix the cause, and "
                "do not weaken the check. It runs again when you stop.\n$ %s\n%s",
                command, buf_str(&output));
    return ANSWER_SENT_BACK;
}

/* The model can do nothing about a hook that is broken, so that ends the run. */
int answer_ask_hook(struct answer *a) {
    if (!a->hook_asked) {
        a->hook_asked = hooks_agent_end(a->hooks, buf_span(&a->result->answer), a->hook_blocks);
        return a->hook_asked ? AGAIN : DONE;
    }
    a->hook_asked = false;
    struct record verdict = stages_answer(a->hooks->stages);
    auto_mem char *given = raw_dup(record_get(verdict, "reason"));
    const char *reason = given ? given : verdict.json.ptr ? "no reason" : "the hook stage died";
    if (raw_is(record_get(verdict, "decision"), "allow"))
        return DONE;
    if (!verdict.json.ptr || raw_true(record_get(verdict, "broken")))
        return core_fail_as(a->core, "error_check_failed", ERR_POLICY,
                            "the answer could not be checked: %s", reason);
    if (++a->hook_blocks > MOST_HOOK_BLOCKS)
        return core_fail_as(a->core, "error_check_failed", ERR_POLICY,
                            "a hook has sent the model back %d times, and still says: %s",
                            MOST_HOOK_BLOCKS, reason);
    record_notice(&a->core->events, "info", "a hook sent the model back: %s", reason);
    intake_note(a->intake, "A hook of the user's says that you are not done:\n%s", reason);
    return ANSWER_SENT_BACK;
}
