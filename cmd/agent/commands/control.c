/* agent answer, wait and stop: a word to a session that is running. */
#include "base/id.h"
#include "base/mem.h"
#include "commands/commands.h"
#include "link/socket.h"
#include "live.h"
#include "many/roster.h"
#include "os/files.h"
#include "os/process.h"
#include "saved.h"
#include "text/text.h"

static bool always;

static int run_answer(const struct cli_args *args, struct error *err) {
    if (!word_among(args->words[1], "allow deny"))
        return fail(err, ERR_USAGE, "the answer is allow or deny, not '%s'", args->words[1]);
    auto_mem char *id = live_find(args->words[0], err);
    if (!id)
        return -1;
    auto_jv jv sessions = roster_take(id), session = json_at(sessions, 0);
    return roster_answer(session, strcmp(args->words[1], "allow") == 0, always, err);
}

/* A supervisor closes a client that has hung up as soon as it is idle, or else as it leaves. Notes
 * in *failure how the last run that was seen ended. */
static void follow(const char *id, const char *command, struct error *failure) {
    struct error ignored;
    auto_link struct link *loop = socket_connect(id, &ignored);
    if (!loop)
        return;
    auto_fd int exit_fd = os_exit_fd(os_peer_pid(loop->in.fd));
    if (command)
        record_bare(&loop->out.data, command);
    link_finish(loop);
    for (struct record r; link_read(loop, &r, &ignored) > 0;) {
        if (record_is(r, "result"))
            failure->kind = ERR_NONE;
        if (record_is(r, "result") && raw_true(record_get(r, "is_error")))
            record_to_error((struct record){ record_get(r, "error") }, failure);
    }
    auto_mem char *socket = socket_path(id);
    if (exit_fd >= 0 && access(socket, F_OK) < 0) /* its session is free once it has exited */
        waits_one(exit_fd, POLLIN, 10000);
}

static void note_ending(void *context, struct record r) {
    struct error *failure = context;
    if (record_is(r, "user"))
        failure->kind = ERR_NONE;
    if (record_is(r, "audit") && raw_is(record_get(r, "kind"), "failure")) {
        auto_mem char *message = raw_dup(record_get(r, "message"));
        error_set(failure, error_named(raw_inside(record_get(r, "error"))), "%s",
                  message ? message : "");
    }
}

/* Sends the command, if any, and waits. A session that has ended is no error. */
static int see_out(const char *typed, const char *command, struct error *failure,
                   struct error *err) {
    auto_mem char *id = live_find(typed, err);
    if (!id && err->kind == ERR_USAGE && id_valid(typed)) /* it names several */
        return -1;
    if (id)
        follow(id, command, failure);
    auto_saved struct saved session = { 0 };
    if (failure->kind || (id && command))
        return 0;
    if (saved_find(id ? id : typed, &session, err) < 0)
        return id ? 0 : -1;
    return saved_read(&session, note_ending, failure, &(size_t){ 0 }, err);
}

static int run_wait(const struct cli_args *args, struct error *err) {
    int status = 0;
    for (char **word = args->words; *word; word++) {
        struct error failure = { 0 };
        if (see_out(*word, NULL, &failure, err) < 0)
            return -1;
        if (!failure.kind || failure.kind == ERR_CANCELLED)
            continue;
        cli_say("%s: %s", *word, failure.message);
        status = status ? status : error_status(failure.kind);
    }
    return status;
}

static int run_stop(const struct cli_args *args, struct error *err) {
    for (char **word = args->words; *word; word++)
        if (see_out(*word, "quit", &(struct error){ 0 }, err) < 0)
            return -1;
    return 0;
}

static void offer_answers(struct buf *words) {
    roster_offer(words);
    buf_puts(words, "allow\ndeny\n");
}

const struct cli_command command_answer = {
    .name = "answer",
    .usage = "SESSION allow|deny",
    .help = "Answer the question that a session is waiting on.",
    .run = run_answer,
    .options = (const struct cli_option[]){ { "always", "and do not ask it again", .on = &always },
                                            { 0 } },
    .stands_alone = true,
    .min_words = 2,
    .max_words = 2,
    .complete = offer_answers,
};

const struct cli_command command_wait = {
    .name = "wait",
    .usage = "SESSION...",
    .help = "Wait until each session is idle or has ended.",
    .run = run_wait,
    .stands_alone = true,
    .min_words = 1,
    .max_words = CLI_ANY,
    .complete = roster_offer,
};

const struct cli_command command_stop = {
    .name = "stop",
    .usage = "SESSION...",
    .help = "Cancel what each session is doing, and end it.",
    .run = run_stop,
    .stands_alone = true,
    .min_words = 1,
    .max_words = CLI_ANY,
    .complete = roster_offer,
};
