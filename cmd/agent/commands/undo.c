/* agent undo, redo and diff: one command to a session's supervisor, which is started if need be. */

#include "ask.h"
#include "base/mem.h"
#include "cli/cli.h"
#include "commands/commands.h"
#include "io/fd.h"
#include "opening.h"
#include "saved.h"
#include "text/text.h"

static struct opening opening;
static bool yes, keep, all;

static int answer(struct link *loop, struct record question, struct error *err) {
    auto_mem char *title = raw_dup(record_get(question, "title"));
    auto_mem char *detail = raw_dup(record_get(question, "detail"));
    cli_tell("%s\n", detail ? detail : "");
    int choice = isatty(STDIN_FILENO)
                     ? ask_choice(title, (const char *[]){ "no", "yes", NULL }, err)
                     : fail(err, ERR_USAGE, "nothing was changed; pass --yes to go ahead");
    emit_record(&loop->out.data, "answer");
    emit_raw(&loop->out.data, "id", record_get(question, "id"));
    emit_str(&loop->out.data, "decision", choice == 1 ? "allow" : "deny");
    emit_end(&loop->out.data);
    return choice;
}

static int print_diff(struct record diff, struct error *err) {
    auto_buf struct buf text = { 0 }, safe = { 0 };
    raw_text(&text, record_get(diff, "text"));
    if (!isatty(STDOUT_FILENO))
        return fd_flush(STDOUT_FILENO, &text, err);
    plain_add(&safe, buf_span(&text));
    return fd_flush(STDOUT_FILENO, &safe, err);
}

/* Up to the end of the command. A session that is running may tell of other things first. */
static int follow(struct link *loop, struct error *err) {
    struct error refusal = { 0 }, failure = { 0 };
    struct record r;
    while (link_read(loop, &r, err) > 0) {
        if (record_is(r, "error")) {
            record_to_error(r, &failure);
        } else if (record_is(r, "notice") && !refusal.kind && !record_get(r, "greeting").ptr) {
            auto_mem char *message = raw_dup(record_get(r, "message"));
            cli_say("%s", message ? message : "");
        } else if (record_is(r, "question") && raw_is(record_get(r, "kind"), "undo")) {
            answer(loop, r, &refusal);
        } else if (record_is(r, "diff") && print_diff(r, err) < 0) {
            return -1;
        } else if (record_is(r, "undone")) {
            if (!raw_true(record_get(r, "failed")))
                return raw_true(record_get(r, "partial"));
            *err = refusal.kind ? refusal : failure;
            return err->kind ? -1 : 1;
        }
    }
    *err = failure;
    return err->kind ? -1 : fail(err, ERR_STAGE, "the session ended before it answered");
}

static int run(const char *action, const struct cli_args *args, struct error *err) {
    auto_saved struct saved session = { 0 };
    if (saved_find(opening.session, &session, err) < 0)
        return -1;
    auto_link struct link *loop = saved_reach(&session, args->flags, err);
    if (!loop)
        return -1;
    struct buf *out = &loop->out.data;
    emit_record(out, "undo");
    emit_str(out, "action", action);
    emit_bool(out, "yes", yes);
    emit_bool(out, "keep", keep);
    emit_bool(out, "all", all);
    emit_end(out);
    int status = follow(loop, err);
    saved_part(loop);
    return status;
}

static int run_undo(const struct cli_args *args, struct error *err) {
    return run("undo", args, err);
}

static int run_redo(const struct cli_args *args, struct error *err) {
    return run("redo", args, err);
}

static int run_diff(const struct cli_args *args, struct error *err) {
    return run("diff", args, err);
}

#define SESSION_OPTION                                                                             \
    { "session", "that session, not this folder's last", .arg = "ID", .text = &opening.session }

static const struct cli_option move_options[] = {
    SESSION_OPTION,
    { "yes", "do not ask", .letter = 'y', .on = &yes },
    { "keep", "leave the files that have changed since, and do the rest", .on = &keep },
    { 0 },
};

static const struct cli_option diff_options[] = {
    SESSION_OPTION,
    { "all", "of the whole session, not just its last prompt", .on = &all },
    { 0 },
};

static const struct key *const settings[] = { keys_confine, NULL };

const struct cli_command command_undo = {
    .name = "undo",
    .help = "Take the files and the conversation back to before the last prompt.",
    .run = run_undo,
    .options = move_options,
    .settings = settings,
    .stands_alone = true,
};

const struct cli_command command_redo = {
    .name = "redo",
    .help = "Bring back the prompt that was last undone, and its changes.",
    .run = run_redo,
    .options = move_options,
    .settings = settings,
    .stands_alone = true,
};

const struct cli_command command_diff = {
    .name = "diff",
    .help = "Print what the last prompt changed, as a patch.",
    .run = run_diff,
    .options = diff_options,
    .settings = settings,
    .stands_alone = true,
};
