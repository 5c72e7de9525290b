#include "rules/approval.h"

#include "base/mem.h"
#include "grant/grant.h"
#include "rules/question.h"

/* Takes refusal. */
static void settle(struct approval *a, char *refusal) {
    a->state = APPROVAL_SETTLED;
    a->refusal = refusal;
}

/* True if an earlier "always" has settled it. */
static bool recall(struct approval *a, const char *workspace) {
    auto_jv jv grants = jv_invalid();
    struct error err = { 0 };
    if (!a->scope)
        return false;
    if (grant_list(workspace, &grants, &err) < 0) {
        settle(a, mem_strdup(err.message));
        return true;
    }
    enum grant_answer answer = grant_find(grants, "tool", a->scope);
    if (answer == GRANT_ALLOW)
        settle(a, NULL);
    if (answer == GRANT_DENY)
        settle(a, mem_strdup("the user has refused this for good; 'agent-hook grants' lists such "
                             "answers, and 'agent-hook revoke' takes one back"));
    return answer != GRANT_UNANSWERED;
}

static void seek(struct approval *a, const struct ruling *ruling, const struct event *call,
                 struct context *context) {
    auto_jv jv approved = settings_get(context->setup.settings, "allow_tool");
    auto_question struct question q = question_about(call, ruling, &context->setup);
    a->scope = take_mem(&q.scope);
    if (recall(a, context->setup.workspace))
        return;
    if (rule_names_tool(approved, call->subject)) {
        settle(a, NULL);
        return;
    }
    if (!context->setup.can_ask) {
        settle(a, mem_format("this call needs approval (%s), and there is no one to ask; the user "
                             "can pass --allow-tool %s",
                             ruling->reason, call->subject));
        return;
    }
    a->state = APPROVAL_ASKED;
    a->question = id_token();
    struct buf *out = &context->out;
    emit_record(out, "question");
    emit_str(out, "id", a->question.text);
    emit_str(out, "kind", "tool");
    emit_str(out, "title", q.title);
    emit_str(out, "call_id", call->call_id);
    emit_str(out, "tool", call->subject);
    emit_raw(out, "input", buf_span(&call->arguments));
    emit_text(out, "detail", buf_span(&q.detail));
    emit_str(out, "reason", ruling->reason);
    emit_str(out, "always", a->scope ? q.always : NULL);
    emit_end(out);
}

bool approval_advance(struct approval *a, struct rules *rules, const struct event *call,
                      struct context *context) {
    if (a->state == APPROVAL_NEW) {
        struct ruling ruling = rules_judge(rules, call, context);
        if (ruling.effect == EFFECT_ASK)
            seek(a, &ruling, call, context);
        else
            settle(a, take_mem(&ruling.reason));
        free(ruling.reason);
    }
    if (a->state == APPROVAL_ASKED && context->deserted)
        settle(a, mem_strdup("the question about this call was never answered"));
    return a->state == APPROVAL_SETTLED;
}

void approval_answer(struct approval *a, struct record answer, struct context *context) {
    if (a->state != APPROVAL_ASKED || !raw_is(record_get(answer, "id"), a->question.text))
        return;
    bool allowed = raw_is(record_get(answer, "decision"), "allow");
    struct error err = { 0 };
    if (a->scope && raw_true(record_get(answer, "always")) &&
        grant_set(context->setup.workspace, "tool", a->scope, allowed ? GRANT_ALLOW : GRANT_DENY,
                  &err) < 0)
        context_tell(context, "warning", "that answer holds this once only: %s", err.message);
    settle(a, allowed ? NULL
                      : mem_strdup("the user said no to this call. Do not try it another way; ask "
                                   "what they want instead"));
}

void approval_free(struct approval *a) {
    free(a->refusal);
    free(a->scope);
}
