/* agent-tool run: any command, confined, with its own streams and exit status. */
#include <poll.h>
#include <signal.h>

#include "base/mem.h"
#include "confine/commands.h"
#include "confine/git/keeper.h"
#include "io/signals.h"

/* The terminal sends its signals to the command itself, which shares our group. */
static void relay_signals(struct proc *child, int signals) {
    struct pollfd fds[] = { { child->exit_fd, POLLIN }, { signals, POLLIN } };
    while (poll(fds, COUNT_OF(fds), -1) < 0 || !fds[0].revents) {
        int signal = signals_next(signals);
        bool typed =
            (signal == SIGINT || signal == SIGQUIT) && tcgetpgrp(STDIN_FILENO) == getpgrp();
        if (signal && !typed)
            proc_signal(child, signal);
    }
}

static int run(const struct cli_args *args, struct error *err) {
    auto_setup struct setup setup = { 0 };
    if (setup_alone(&setup, args->flags, err) < 0)
        return -1;
    auto_confine struct confine *root = confine_new(&setup);
    struct confine *confine = confine_stored(root, err);
    auto_fd int signals = signals_open((int[]){ SIGINT, SIGQUIT, SIGTERM, SIGHUP, 0 }, err);
    if (!confine || signals < 0)
        return -1;
    struct keeper keeper = { 0 };
    auto_buf struct buf told = { 0 };
    keeper_begin_only(&keeper, confine);
    auto_proc struct proc *child = confine_start(
        confine, (struct proc_spec){ .argv = args->words, .group = PROC_OUR_GROUP }, err);
    if (!child)
        keeper_close(&keeper, &told);
    if (!child && err->kind == ERR_NOT_FOUND) {
        cli_say("%s", err->message);
        return 127;
    }
    if (!child)
        return -1;
    relay_signals(child, signals);
    int status = proc_wait(child);
    confine_denials(confine, child, (struct span){ 0 }, &told);
    confine_free(take_mem(&root));
    keeper_close(&keeper, &told);
    for (struct span rest = buf_span(&told), line; span_split(&rest, '\n', &line);)
        cli_say("%.*s", SPAN_ARG(line));
    return status;
}

const struct cli_command command_run = {
    .name = "run",
    .usage = "[--] COMMAND...",
    .help = "Run any command in the tools' sandbox",
    .run = run,
    .min_words = 1,
    .max_words = CLI_ANY,
    .wraps = true,
};
