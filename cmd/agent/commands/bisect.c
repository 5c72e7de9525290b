/* agent bisect: the first prompt after which a command fails. */
#include <signal.h>

#include "base/id.h"
#include "base/mem.h"
#include "commands/commands.h"
#include "io/file.h"
#include "many/check.h"
#include "many/columns.h"
#include "many/merge.h"
#include "opening.h"
#include "os/process.h"
#include "saved.h"
#include "text/text.h"

static const char *session_typed;
static int64_t seconds = CHECK_DEFAULT_SECONDS;

struct bisection {
    struct worktrees all;
    struct setup setup;
    struct link *loop;
    jv prompts;
    char *const *command;
    int signals;
    struct buf tail; /* what the last failure printed */
};

static void search_free(struct bisection *s) {
    worktrees_close(&s->all);
    setup_free(&s->setup);
    link_free(s->loop);
    jv_free(s->prompts);
    drop_fd(&s->signals);
    buf_free(&s->tail);
}

/* Takes the later prompts back in the copy. */
static int rewind_copy(struct bisection *s, const char *copy, size_t kept, struct error *err) {
    struct record answer;
    if (saved_checkpoint(s->loop, "export", s->prompts, kept, json_length(s->prompts), copy,
                         &answer, err) < 0)
        return -1;
    auto_mem char *lost = raw_dup(record_get(answer, "left"));
    if ((lost && *lost) || raw_true(record_get(answer, "incomplete")))
        cli_say(
            "the checkpoints lack some files as they were then, so this verdict may be wrong\n%s",
            lost ? lost : "");
    return 0;
}

static int run_check(struct bisection *s, const struct worktree *copy, struct check *c,
                     struct error *err) {
    auto_mem char *folder = worktree_folder(copy, s->setup.cwd);
    auto_waits struct waits w = { 0 };
    if (check_start(c, s->command, folder, s->setup.settings, seconds, err) < 0) {
        c->verdict = CHECK_FAILED; /* such as a script that a later prompt wrote */
        buf_puts(&c->run.errors, err->message);
        return err->kind == ERR_NOT_FOUND ? 0 : -1;
    }
    for (bool signalled; !check_step(c);) {
        capture_watch(&c->run, &w);
        waits_add(&w, s->signals, POLLIN, &signalled);
        waits_wait(&w);
        if (signalled)
            return fail(err, ERR_CANCELLED, "interrupted");
    }
    return 0;
}

/* 1 if the command fails after the first so many prompts. Each time has a fresh copy, so that no
 * run finds what another has built. */
static int fails_after(struct bisection *s, size_t count, struct error *err) {
    auto_worktree struct worktree copy = WORKTREE_NONE;
    auto_mem char *name = mem_format("bisect-%.8s", id_token().text);
    struct check c = { 0 };
    worktree_find(&copy, &s->all, name, err);
    if (worktrees_lock(&s->all, err) < 0 || worktree_make_copy(&copy, err) < 0)
        return -1;
    worktrees_unlock(&s->all);
    int status = rewind_copy(s, copy.path, count, err) < 0 || run_check(s, &copy, &c, err) < 0
                     ? -1
                     : c.verdict != CHECK_PASSED;
    auto_mem char *when =
        count ? mem_format("after prompt %zu", count) : mem_strdup("before prompt 1");
    if (status >= 0 && c.verdict == CHECK_TIMED_OUT)
        cli_say("%s: it timed out after %lld s, which counts as failing; see --timeout", when,
                (long long)seconds);
    else if (status >= 0)
        cli_say("%s: it %s", when, status ? "fails" : "passes");
    if (status > 0) {
        buf_resize(&s->tail, 0);
        check_add_tail(&s->tail, &c);
    }
    check_free(&c);
    worktree_remove(&copy);
    return status;
}

static int name_culprit(struct bisection *s, size_t number, struct error *err) {
    struct record answer;
    if (saved_checkpoint(s->loop, "diff", s->prompts, number - 1, number, NULL, &answer, err) < 0)
        return -1;
    auto_jv jv prompt = json_at(s->prompts, number - 1),
               text = columns_cell(json_str(prompt, "text"), 200);
    auto_buf struct buf out = { 0 }, patch = { 0 };
    cli_tell("%s", buf_str(&s->tail));
    buf_printf(&out, "Prompt %zu of %zu is the first after which it fails: %s\n\n", number,
               json_length(s->prompts), jv_string_value(text));
    raw_text(&patch, record_get(answer, "text"));
    if (isatty(STDOUT_FILENO))
        plain_add(&out, buf_span(&patch));
    else
        buf_add(&out, buf_span(&patch));
    return fd_flush(STDOUT_FILENO, &out, err);
}

static int bisect(struct bisection *s, struct error *err) {
    size_t good = 0, bad = json_length(s->prompts);
    int fails =
        bad ? fails_after(s, bad, err) : fail(err, ERR_NOT_FOUND, "the session has no prompts");
    if (fails <= 0)
        return fails < 0
                   ? -1
                   : fail(err, ERR_NOT_FOUND, "the command passes now, so no prompt is to blame");
    while (bad - good > 1) {
        size_t middle = good + (bad - good) / 2;
        if ((fails = fails_after(s, middle, err)) < 0)
            return -1;
        *(fails ? &bad : &good) = middle;
    }
    if (good == 0 && (fails = fails_after(s, 0, err)) != 0)
        return fails < 0 ? -1
                         : fail(err, ERR_NOT_FOUND,
                                "the command fails even without the session's changes, as far as "
                                "its checkpoints have them:\n%.*s",
                                SPAN_ARG(span_trim(utf8_tail(buf_span(&s->tail), 800))));
    return name_culprit(s, bad, err);
}

static int run(const struct cli_args *args, struct error *err) {
    __attribute__((cleanup(search_free))) struct bisection s = { WORKTREES_NONE,
                                                                 .command = args->words,
                                                                 .signals = -1 };
    auto_saved struct saved session = { 0 };
    if (saved_find(session_typed, &session, err) < 0)
        return -1;
    auto_mem char *here = folder_workspace("."),
                  *theirs = folder_workspace(session.cwd ? session.cwd : ".");
    if (session.cwd && strcmp(here, theirs) != 0 && chdir(session.cwd) < 0)
        return fail(err, ERR_NOT_FOUND, "cannot enter the session's folder '%s': %m", session.cwd);
    if (setup_alone(&s.setup, args->flags, err) < 0 || merge_open(&s.all, false, err) < 0)
        return -1;
    worktrees_unlock(&s.all);
    if (!(s.loop = saved_reach(&session, args->flags, err)) ||
        saved_prompts(s.loop, &s.prompts, err) < 0 ||
        (s.signals = signals_open((int[]){ SIGINT, SIGTERM, SIGHUP, 0 }, err)) < 0)
        return -1;
    int status = bisect(&s, err);
    saved_part(s.loop);
    return status;
}

static const struct cli_option options[] = {
    { "session", "that session, not this folder's last", .arg = "ID", .text = &session_typed,
      .complete = opening_offer },
    { "timeout", "how long each run may take; 600", .arg = "SECONDS", .count = &seconds },
    { 0 },
};

const struct cli_command command_bisect = {
    .name = "bisect",
    .usage = "-- COMMAND...",
    .help = "Name the first prompt after which the command fails, with its diff.",
    .run = run,
    .options = options,
    .settings = (const struct key *const[]){ keys_confine, NULL },
    .stands_alone = true,
    .wraps = true,
    .min_words = 1,
    .max_words = CLI_ANY,
};
