#include "hooks/verdict.h"

#include <signal.h>

#include "text/text.h"
#include "json/raw.h"

enum { STATUS_BLOCK = 2, STATUS_NOT_EXECUTABLE = 126, STATUS_NOT_FOUND = 127, STATUS_SIGNAL = 128 };

/* The last line. But jq without -c ends on a lone brace, and the object then began at the last
 * line that opens with one. */
static struct span last_statement(struct span out) {
    out = span_trim(utf8_without_bom(out));
    const char *lf = out.len ? memrchr(out.ptr, '\n', out.len) : NULL;
    struct span last = lf ? span_trim(span_between(lf, out.ptr + out.len)) : out;
    if (!span_is(last, "}"))
        return last;
    while (lf && lf[1] != '{')
        lf = memrchr(out.ptr, '\n', (size_t)(lf - out.ptr));
    return lf ? span_between(lf + 1, out.ptr + out.len) : out;
}

static bool is_word(struct span raw, const char *word) {
    struct span inside = raw_inside(raw);
    return inside.len == strlen(word) && span_starts_folded(inside, word);
}

static struct span either(struct span first, struct span second) {
    return raw_kind(first) > RAW_NULL ? first : second;
}

/* An object that holds nothing but a result's or a prompt's fields can only be meant as one. */
static bool is_bare_update(struct span said) {
    size_t fields = 0;
    for (struct raw_walk w = raw_walk(said); raw_next(&w); fields++)
        if (!raw_is(w.key, "content") && !raw_is(w.key, "is_error") && !raw_is(w.key, "prompt"))
            return false;
    return fields > 0;
}

static struct span update_in(struct span said) {
    struct span specific = raw_get(said, "hookSpecificOutput");
    /* Hooks written for Claude Code wrap their answer once more. */
    if (raw_get(specific, "hookEventName").ptr || raw_get(specific, "permissionDecision").ptr)
        specific = raw_get(specific, "updatedInput");
    return is_bare_update(said) ? said : either(raw_get(said, "updated_input"), specific);
}

static struct verdict broken(const char *why) {
    struct verdict v = { .kind = VERDICT_BROKEN };
    buf_puts(&v.text, why);
    return v;
}

void verdict_explain(int status, struct buf *out) {
    if (status == STATUS_NOT_FOUND)
        buf_puts(out, "a command was not found (status 127); check the path, and quote one that "
                      "has a space in it; parts of PATH that tools can write are not searched, "
                      "nor is one that has changed since a grant, until 'agent trust'");
    else if (status == STATUS_NOT_EXECUTABLE)
        buf_puts(out, "a file could not be run (status 126); make it executable with chmod +x, "
                      "and quote a path that has a space in it");
    else if (status > STATUS_SIGNAL && status < STATUS_SIGNAL + NSIG)
        buf_printf(out, "it crashed (%s)", strsignal(status - STATUS_SIGNAL));
    else
        buf_printf(out, "it exited with status %d; 0 allows and 2 blocks", status);
}

void verdict_free(struct verdict *v) {
    buf_free(&v->text);
    buf_free(&v->context);
    buf_free(&v->notice);
    buf_free(&v->question);
}

struct verdict verdict_of(int status, struct span out, struct span errors) {
    auto_buf struct buf scratch = { 0 };
    struct span said = last_statement(out);
    bool meant = span_starts(said, "{");
    if (!meant || check_json(&said, &scratch, &(struct error){ 0 }) < 0)
        said = (struct span){ 0 };
    struct span specific = raw_get(said, "hookSpecificOutput");
    struct span decision =
        either(raw_get(said, "decision"), raw_get(specific, "permissionDecision"));

    struct verdict v = { .kind = VERDICT_BLOCK };
    if (status == STATUS_BLOCK || is_word(decision, "block") || is_word(decision, "deny")) {
        if (status == STATUS_BLOCK)
            buf_add(&v.text, span_trim(errors));
        if (v.text.len == 0)
            raw_text(&v.text, either(raw_get(said, "reason"),
                                     raw_get(specific, "permissionDecisionReason")));
        return v;
    }
    if (status != 0) {
        v.kind = VERDICT_BROKEN;
        verdict_explain(status, &v.text);
        return v;
    }
    if (meant && !said.ptr)
        return broken("its last line opens like a verdict but is not valid JSON");
    if (raw_kind(decision) > RAW_NULL && !is_word(decision, "allow"))
        return broken("its \"decision\" is neither \"allow\" nor \"block\"");
    struct span update = update_in(said);
    if (raw_kind(update) <= RAW_NULL)
        return (struct verdict){ .kind = VERDICT_ALLOW };
    if (raw_kind(update) != RAW_OBJECT)
        return broken("its \"updated_input\" is not an object");
    v.kind = VERDICT_REWRITE;
    buf_add(&v.text, update);
    return v;
}
