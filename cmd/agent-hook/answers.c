#include "answers.h"

#include "base/mem.h"
#include "grant/grant.h"
#include "io/fd.h"
#include "io/file.h"
#include "record/record.h"
#include "text/text.h"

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
