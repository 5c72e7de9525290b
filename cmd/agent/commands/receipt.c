/* agent receipt: what a session did. */
#include "receipt/receipt.h"

#include <sys/stat.h>

#include "base/mem.h"
#include "commands/commands.h"
#include "io/file.h"
#include "many/roster.h"
#include "opening.h"
#include "saved.h"

static const char *session_typed;
static bool as_json, as_policy;

/* Fills *files with the tool stage's answer. */
static int ask_checkpoints(struct tally *l, const struct saved *s, jv flags, struct buf *files,
                           struct error *err) {
    auto_jv jv live = roster_take(s->id), session = json_at(live, 0), prompts = jv_invalid();
    if (jv_is_valid(session) && !roster_is(session, "idle"))
        return fail(err, ERR_BUSY, "the session is still at work");
    /* A worktree's checkpoints outlast it, and an empty folder is enough to find them by. */
    struct saved at = *s;
    auto_mem char *root = s->cwd ? folder_worktree(s->cwd) : NULL;
    bool stands_in = root && mkdir(root, 0700) == 0;
    at.cwd = stands_in ? root : s->cwd;
    if (!at.cwd || access(at.cwd, X_OK) < 0)
        return fail(err, ERR_NOT_FOUND, "the session's folder is gone");
    auto_link struct link *loop = saved_reach(&at, flags, err);
    struct record answer;
    bool answered =
        loop && saved_prompts(loop, &prompts, err) == 0 &&
        saved_checkpoint(loop, "files", prompts, 0, json_length(prompts), NULL, &answer, err) == 0;
    if (answered) {
        buf_add(files, answer.json);
        saved_part(loop);
    }
    if (stands_in)
        rmdir(root);
    if (!answered)
        return -1;
    jv texts = jv_array();
    for (size_t i = 0; i < json_length(prompts); i++) {
        auto_jv jv prompt = json_at(prompts, i);
        json_push(&texts, jv_string(json_str(prompt, "text") ? json_str(prompt, "text") : ""));
    }
    json_set(&l->receipt, "prompts", texts);
    return 0;
}

static int run(const struct cli_args *args, struct error *err) {
    auto_saved struct saved session = { 0 };
    __attribute__((cleanup(tally_free))) struct tally l = { 0 };
    auto_buf struct buf files = { 0 }, out = { 0 };
    struct error why;
    size_t damaged = 0;
    if (as_json && as_policy)
        return fail(err, ERR_USAGE, "give one of --json and --policy; the record has a \"policy\"");
    if (saved_find(args->count ? args->words[0] : session_typed, &session, err) < 0)
        return -1;
    auto_mem char *workspace = folder_workspace(session.cwd ? session.cwd : ".");
    tally_start(&l, session.id, workspace);
    if (saved_read(&session, tally_take, &l, &damaged, err) < 0)
        return -1;
    if (damaged)
        tally_doubt(&l, "%zu lines of the session's file are damaged.", damaged);
    if (ask_checkpoints(&l, &session, args->flags, &files, &why) < 0)
        tally_doubt(&l, "The files are unknown: %s.", why.message);
    tally_finish(&l, buf_span(&files));

    auto_jv jv doubts = json_get(l.receipt, "unknown");
    for (size_t i = 0; as_policy && i < json_length(doubts); i++)
        cli_say("%s", json_str_at(doubts, i));
    if (as_json) {
        emit_jv(&out, NULL, l.receipt);
        buf_putc(&out, '\n');
    } else {
        (as_policy ? receipt_policy : receipt_markdown)(&out, l.receipt);
    }
    return fd_flush(STDOUT_FILENO, &out, err);
}

static const struct cli_option options[] = {
    { "session", "that session, not this folder's last", .arg = "ID", .text = &session_typed,
      .complete = opening_offer },
    { "json", "print one record", .on = &as_json },
    { "policy", "print the least flags under which the same work would run", .on = &as_policy },
    { 0 },
};

const struct cli_command command_receipt = {
    .name = "receipt",
    .usage = "[SESSION]",
    .help = "Say what a session changed, ran, reached and cost, as Markdown.",
    .run = run,
    .options = options,
    .stands_alone = true,
    .max_words = 1,
    .complete = opening_offer,
};
