#include "rules/question.h"

#include "base/mem.h"
#include "io/paths.h"
#include "rules/preview.h"

enum { MOST_SCOPE = 8192 };

/* Takes both. */
static void reach(struct question *q, char *scope, char *always) {
    free(q->scope);
    free(q->always);
    q->scope = scope;
    q->always = always;
}

/* Each of these is false if the call is not of its shape. */

static bool about_command(struct question *q, const struct event *call) {
    struct span command = raw_get(buf_span(&call->arguments), "command");
    if (strcmp(call->subject, "bash") != 0 || raw_kind(command) != RAW_STRING)
        return false;
    q->title = mem_strdup("Run this command?");
    raw_text(&q->detail, command);
    if (strlen(buf_str(&q->detail)) == q->detail.len)
        reach(q, mem_format("bash: %s", buf_str(&q->detail)),
              mem_strdup("this exact command, in this project"));
    return true;
}

static bool about_typing(struct question *q, const struct event *call) {
    struct span input = buf_span(&call->arguments), keys = raw_inside(raw_get(input, "keys"));
    if (strcmp(call->subject, "terminal") != 0)
        return false;
    raw_text(&q->detail, raw_get(input, "command"));
    if (keys.len)
        buf_printf(&q->detail, "%s[keys: %.*s]", q->detail.len ? "\n" : "", SPAN_ARG(keys));
    if (q->detail.len)
        q->title = mem_strdup("Type this into a terminal?");
    return q->detail.len > 0;
}

static bool about_file(struct question *q, const struct event *call, bool by_contents,
                       const struct setup *setup) {
    bool reads = strcmp(call->subject, "read") == 0;
    auto_mem char *path = rule_file_of(call, setup->cwd);
    if (!path)
        return false;
    bool inside = paths_within(path, setup->workspace) && strlen(path) > strlen(setup->workspace);
    const char *shown = inside ? path + strlen(setup->workspace) + 1 : path;
    if (reads)
        buf_puts(&q->detail, path);
    else if (!preview_change(call, path, shown, setup, &q->detail))
        return false;
    q->title = mem_format("%s %s?", reads ? "Read" : "Change", shown);
    if (!by_contents)
        reach(q, mem_format("%s: %s", reads ? "read" : "change", path),
              mem_format("%s %s", reads ? "reading" : "any change to", shown));
    return true;
}

struct question question_about(const struct event *call, const struct ruling *ruling,
                               const struct setup *setup) {
    struct question q = { 0 };
    reach(&q, mem_format("%s %s", call->subject, buf_str(&call->arguments)),
          mem_format("%s with exactly these arguments, in this project", call->subject));
    if (!about_command(&q, call) && !about_typing(&q, call) &&
        !about_file(&q, call, ruling->by_contents, setup)) {
        q.title = mem_format("Call %s?", call->subject);
        buf_add(&q.detail, buf_span(&call->arguments));
    }
    if (strlen(q.scope) > MOST_SCOPE)
        reach(&q, NULL, NULL);
    return q;
}

void question_free(struct question *q) {
    free(q->title);
    buf_free(&q->detail);
    free(q->scope);
    free(q->always);
}
