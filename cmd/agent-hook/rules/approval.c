#include "rules/approval.h"

#include "base/mem.h"
#include "config/rules.h"
#include "grant/grant.h"
#include "io/fd.h"
#include "io/file.h"
#include "io/paths.h"
#include "record/call.h"
#include "rules/prefix.h"
#include "text/text.h"

static void add_lines(struct buf *out, char sign, struct span text) {
    for (struct span line; span_split(&text, '\n', &line);) {
        buf_putc(out, sign);
        buf_add(out, line);
        buf_putc(out, '\n');
    }
}

/* Appends a plain edit or write as a diff of its own texts, which stands in if the tool stage gives
 * no real one. False for any other call. */
static bool quote_change(struct span tool, struct span input, const char *shown, struct buf *out) {
    bool edits = span_is(tool, "edit");
    struct span written = raw_get(input, edits ? "new_text" : "content");
    if ((!edits && !span_is(tool, "write")) || raw_kind(written) != RAW_STRING)
        return false;
    /* The tool takes "true" for true, so anything but a plain no is shown as a yes. */
    struct span flag = raw_get(input, "all");
    bool all = raw_kind(flag) > RAW_NULL && !span_is(flag, "false");
    auto_buf struct buf old_text = { 0 }, new_text = { 0 };
    if (edits)
        raw_text(&old_text, raw_get(input, "old_text"));
    raw_text(&new_text, written);
    buf_printf(out, "--- a/%s\n+++ b/%s\n@@ %s @@\n", shown, shown,
               !edits ? "the whole file"
               : all  ? "every match"
                      : "one match");
    add_lines(out, '-', buf_span(&old_text));
    add_lines(out, '+', buf_span(&new_text));
    return true;
}

/* The same for each part of an edit. Returns how many there are, and counts in *others those that
 * name another file than typed. */
static size_t quote_parts(const struct event *call, const char *typed, struct buf *out,
                          size_t *others) {
    auto_buf struct buf parts = { 0 };
    call_parts(&parts, call->subject, buf_span(&call->arguments));
    for (struct span rest = buf_span(&parts), part; span_split(&rest, '\n', &part);) {
        struct span input = raw_get(part, "input");
        auto_mem char *path = raw_dup(raw_get(input, "path"));
        quote_change(raw_inside(raw_get(part, "name")), input, path ? path : "", out);
        *others += !span_is(span_of(path), typed);
    }
    return span_count_lines(buf_span(&parts));
}

enum { MOST_SCOPE = 8192 };

/* Owns its members. */
struct question {
    char *title;
    struct buf detail; /* the exact command, diff or arguments */
    char *scope;       /* for grant.h; NULL if it is too long to be worth keeping */
    char *always;      /* the scope, in words */
    bool changes_files;
};

/* Takes both. */
static void set_scope(struct question *q, char *scope, char *always) {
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
        set_scope(q, mem_format("bash: %s", buf_str(&q->detail)),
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
    auto_mem char *typed = raw_dup(raw_get(buf_span(&call->arguments), "path"));
    if (!typed)
        return false;
    auto_mem char *given = paths_resolve(setup->cwd, typed), *path = file_canonical(given);
    bool inside = paths_within(path, setup->workspace) && strlen(path) > strlen(setup->workspace);
    const char *shown = inside ? path + strlen(setup->workspace) + 1 : path;
    size_t others = 0;
    if (reads)
        buf_puts(&q->detail, path);
    else if (!quote_parts(call, typed, &q->detail, &others) &&
             !quote_change(span_of(call->subject), buf_span(&call->arguments), shown, &q->detail))
        return false;
    q->changes_files = !reads;
    q->title =
        mem_format("%s %s%s?", reads ? "Read" : "Change", shown, others ? " and other files" : "");
    if (!by_contents && !others)
        set_scope(q, mem_format("%s: %s", reads ? "read" : "change", path),
                  mem_format("%s %s", reads ? "reading" : "any change to", shown));
    return true;
}

static struct question question_about(const struct event *call, const struct ruling *ruling,
                                      const struct setup *setup) {
    struct question q = { 0 };
    set_scope(&q, mem_format("%s %s", call->subject, buf_str(&call->arguments)),
              mem_format("%s with exactly these arguments, in this project", call->subject));
    if (!about_command(&q, call) && !about_typing(&q, call) &&
        !about_file(&q, call, ruling->by_contents, setup)) {
        q.title = mem_format("Call %s?", call->subject);
        buf_add(&q.detail, buf_span(&call->arguments));
    }
    if (strlen(q.scope) > MOST_SCOPE)
        set_scope(&q, NULL, NULL);
    return q;
}

static void question_free(struct question *q) {
    free(q->title);
    buf_free(&q->detail);
    free(q->scope);
    free(q->always);
}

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

static char *prefix_scope(const char *prefix) {
    return mem_format("bash prefix: %s", prefix);
}

/* True if the user has allowed one of the command's prefixes. If not, picks the one to offer. */
static bool recall_prefix(struct approval *a, const struct event *call, const char *workspace) {
    auto_mem char *line = raw_dup(raw_get(buf_span(&call->arguments), "command"));
    auto_jv jv prefixes =
        line && strcmp(call->subject, "bash") == 0 ? prefixes_of(line) : jv_array();
    auto_jv jv grants = jv_invalid();
    if (!json_length(prefixes) || grant_list(workspace, &grants, &(struct error){ 0 }) < 0)
        return false;
    for (size_t i = 0; i < json_length(prefixes); i++) {
        auto_mem char *scope = prefix_scope(json_str_at(prefixes, i));
        if (grant_find(grants, "tool", scope) == GRANT_ALLOW)
            return true;
    }
    a->prefix = mem_strdup(json_str_at(prefixes, json_length(prefixes) - 1));
    return false;
}

static void seek(struct approval *a, const struct ruling *ruling, const struct event *call,
                 struct context *context) {
    auto_jv jv approved = settings_get(context->setup.settings, "allow_tool");
    __attribute__((cleanup(question_free))) struct question q =
        question_about(call, ruling, &context->setup);
    a->scope = take_mem(&q.scope);
    if (recall(a, context->setup.workspace))
        return;
    a->offers_edits = ruling->by_mode && rules_is_workspace_edit(call, &context->setup) &&
                      permission_mode_of(context->setup.settings) == MODE_ASK;
    if (rules_name_tool(approved, call->subject) ||
        (ruling->by_mode && recall_prefix(a, call, context->setup.workspace))) {
        settle(a, NULL);
        return;
    }
    if (!context->setup.can_ask) {
        a->needs = mem_format("--allow-tool %s", call->subject);
        settle(a, mem_format("this call needs approval (%s), and there is no one to ask; the user "
                             "can pass %s",
                             ruling->reason, a->needs));
        return;
    }
    bool previews = q.changes_files && context->previews;
    a->state = previews ? APPROVAL_PREVIEWING : APPROVAL_ASKED;
    a->question = id_token();
    if (previews) {
        emit_record(&context->out, "preview");
        emit_str(&context->out, "id", a->question.text);
        emit_str(&context->out, "name", call->subject);
        emit_raw(&context->out, "input", buf_span(&call->arguments));
        emit_end(&context->out);
    }
    struct buf *out = previews ? &a->unsent : &context->out;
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
    auto_mem char *wider = a->prefix ? mem_format("commands that start '%s'", a->prefix) : NULL;
    emit_str(out, "wider", wider);
    emit_str(out, "mode", a->offers_edits ? key_permission_modes[MODE_ACCEPT_EDITS] : NULL);
    emit_end(out);
}

/* An edit with several changes gets the strongest ruling that any of them would. */
static struct ruling judge(struct rules *rules, const struct event *call, struct context *context) {
    auto_buf struct buf parts = { 0 };
    call_parts(&parts, call->subject, buf_span(&call->arguments));
    if (parts.len == 0)
        return rules_judge(rules, call, context);
    struct ruling strongest = { EFFECT_ALLOW };
    for (struct span rest = buf_span(&parts), part; span_split(&rest, '\n', &part);) {
        struct event e = { call->id, raw_dup(raw_get(part, "name")), mem_strdup(call->call_id) };
        buf_add(&e.arguments, raw_get(part, "input"));
        struct ruling ruling = rules_judge(rules, &e, context);
        event_free(&e);
        strongest.by_contents |= ruling.by_contents;
        if (ruling.effect < strongest.effect) {
            free(strongest.reason);
            strongest.reason = take_mem(&ruling.reason);
            strongest.effect = ruling.effect;
            strongest.by_mode = ruling.by_mode;
        }
        free(ruling.reason);
    }
    return strongest;
}

bool approval_advance(struct approval *a, struct rules *rules, const struct event *call,
                      const char *demand, struct context *context) {
    if (a->state == APPROVAL_NEW) {
        struct ruling ruling = judge(rules, call, context);
        if (demand && ruling.effect != EFFECT_DENY) {
            free(ruling.reason);
            ruling = (struct ruling){ EFFECT_ASK, mem_strdup(demand), true };
        }
        if (ruling.effect == EFFECT_ASK)
            seek(a, &ruling, call, context);
        else
            settle(a, take_mem(&ruling.reason));
        free(ruling.reason);
    }
    if (a->state != APPROVAL_SETTLED && context->input_ended)
        settle(a, mem_strdup("the question about this call was never answered"));
    return a->state == APPROVAL_SETTLED;
}

void approval_answer(struct approval *a, struct record answer, struct context *context) {
    bool previewed = record_is(answer, "previewed");
    if (a->state != (previewed ? APPROVAL_PREVIEWING : APPROVAL_ASKED) ||
        !raw_is(record_get(answer, "id"), a->question.text))
        return;
    if (previewed) {
        struct span diff = record_get(answer, "text");
        emit_record(&context->out, "question");
        emit_members(&context->out, buf_span(&a->unsent),
                     (const char *[]){ "type", diff.ptr ? "detail" : NULL, NULL });
        emit_raw(&context->out, "detail", diff);
        emit_end(&context->out);
        a->state = APPROVAL_ASKED;
        return;
    }
    bool allowed = raw_is(record_get(answer, "decision"), "allow");
    struct error err = { 0 };
    auto_mem char *wider = allowed && a->prefix && raw_true(record_get(answer, "wider"))
                               ? prefix_scope(a->prefix)
                               : NULL;
    const char *scope = wider ? wider : raw_true(record_get(answer, "always")) ? a->scope : NULL;
    if (scope && grant_set(context->setup.workspace, "tool", scope,
                           allowed ? GRANT_ALLOW : GRANT_DENY, &err) < 0)
        context_tell(context, "warning", "that answer holds this once only: %s", err.message);
    /* The supervisor changes the mode too, but only once this reply's calls have ended. */
    if (allowed && a->offers_edits && raw_true(record_get(answer, "mode")))
        json_set(&context->setup.settings, "permission_mode",
                 jv_string(key_permission_modes[MODE_ACCEPT_EDITS]));
    settle(a, allowed ? NULL
                      : mem_format("the user said no to this call. Do not try it another way; %s",
                                   raw_blank(record_get(answer, "text"))
                                       ? "ask what they want instead"
                                       : "their next message says what to do instead"));
}

void approval_free(struct approval *a) {
    free(a->refusal);
    free(a->needs);
    free(a->scope);
    free(a->prefix);
    buf_free(&a->unsent);
}

static const char *output;
static bool all;

static const char *member(jv grant, const char *key) {
    return json_str(grant, key) ? json_str(grant, key) : "";
}

static void describe(struct buf *out, size_t number, jv grant) {
    if (span_is(span_of(output), "ndjson")) {
        auto_buf struct buf raw = { 0 };
        emit_jv(&raw, NULL, grant);
        emit_record(out, "grant");
        emit_int(out, "number", (int64_t)number);
        emit_members(out, buf_span(&raw), (const char *[]){ NULL });
        emit_end(out);
        return;
    }
    auto_mem char *text = mem_format("%zu\t%s\t%s\t%s", number, member(grant, "decision"),
                                     member(grant, "kind"), member(grant, "value"));
    struct span rest = span_of(text), line;
    for (const char *gap = ""; span_split(&rest, '\n', &line); gap = "\\n") {
        buf_puts(out, gap);
        plain_add(out, line);
    }
    buf_putc(out, '\n');
}

static char *current_workspace(struct error *err) {
    auto_mem char *cwd = getcwd(NULL, 0);
    if (!cwd)
        return fail_null(err, ERR_IO, "cannot find the current folder: %m");
    return (all ? grant_clear(cwd, err) : grant_migrate(cwd, err)) < 0 ? NULL
                                                                       : folder_workspace(cwd);
}

static int list(const struct cli_args *args, struct error *err) {
    (void)args;
    auto_mem char *workspace = current_workspace(err);
    auto_jv jv grants = jv_invalid();
    if (!workspace || grant_list(workspace, &grants, err) < 0)
        return -1;
    auto_buf struct buf out = { 0 };
    for (size_t i = 0; i < json_length(grants); i++) {
        auto_jv jv grant = json_at(grants, i);
        describe(&out, i + 1, grant);
    }
    return fd_flush(STDOUT_FILENO, &out, err);
}

/* By its number in the list, or by its value. Invalid if there is none. */
static jv pick(jv grants, const char *word) {
    for (size_t i = 0; i < json_length(grants); i++) {
        auto_jv jv grant = json_at(grants, i);
        auto_mem char *number = mem_format("%zu", i + 1);
        if (strcmp(word, number) == 0 || strcmp(word, member(grant, "value")) == 0)
            return take_jv(&grant);
    }
    return jv_invalid();
}

static int revoke_answers(const struct cli_args *args, struct error *err) {
    if (all == (args->count > 0))
        return fail(err, ERR_USAGE, "give either numbers from 'agent-hook grants', or --all");
    auto_mem char *workspace = current_workspace(err);
    auto_jv jv grants = jv_invalid();
    if (!workspace || (all ? grant_clear(workspace, err) : grant_list(workspace, &grants, err)) < 0)
        return -1;
    auto_jv jv chosen = jv_array();
    for (size_t i = 0; i < args->count; i++) {
        jv grant = pick(grants, args->words[i]);
        if (!jv_is_valid(grant))
            return fail(err, ERR_NOT_FOUND,
                        "this workspace has no answer '%s'; run 'agent-hook grants'",
                        args->words[i]);
        json_push(&chosen, grant);
    }
    for (size_t i = 0; i < json_length(chosen); i++) {
        auto_jv jv grant = json_at(chosen, i);
        if (grant_set(workspace, member(grant, "kind"), member(grant, "value"), GRANT_UNANSWERED,
                      err) < 0)
            return -1;
        cli_say("revoked: %s", member(grant, "value"));
    }
    return 0;
}

const struct cli_command answers_list = {
    .name = "grants",
    .help = "List the \"always\" answers stored for this workspace",
    .run = list,
    .options =
        (const struct cli_option[]){
            { "output", "text or records", .arg = "FORMAT", .text = &output,
              .choices = (const char *const[]){ "text", "ndjson", NULL } },
            { 0 },
        },
};

const struct cli_command answers_revoke = {
    .name = "revoke",
    .usage = "[NUMBER|VALUE...]",
    .help = "Take back \"always\" answers",
    .run = revoke_answers,
    .options =
        (const struct cli_option[]){ { "all", "all of this workspace's", .on = &all }, { 0 } },
    .max_words = CLI_ANY,
};
