/* agent-tool run: any command, confined, with its own streams and exit status. */
#include "base/mem.h"
#include "confine/commands.h"
#include "confine/git/keeper.h"
#include "confine/strays.h"
#include "proc/handover.h"

struct job {
    char *const *argv;
    pid_t parent;
    struct confine *confine;
    struct keeper keeper;
};

static void conclude(struct job *job, struct buf *told) {
    keeper_close(&job->keeper, told);
    for (struct span rest = buf_span(told), line; span_split(&rest, '\n', &line);)
        cli_say("%.*s", SPAN_ARG(line));
}

static int supervise(void *context) {
    struct job *job = context;
    struct error err = { 0 };
    auto_buf struct buf told = { 0 };
    int status = confine_run(job->confine, job->argv, job->parent, &told, &err);
    conclude(job, &told);
    if (status >= 0)
        return status;
    cli_say("%s", err.message);
    return err.kind == ERR_NOT_FOUND ? 127 : error_status(err.kind);
}

static int run(const struct cli_args *args, struct error *err) {
    auto_setup struct setup setup = { 0 };
    if (setup_alone(&setup, args->flags, err) < 0)
        return -1;
    auto_confine struct confine *root = confine_new(&setup);
    struct job job = { args->words, getpid(), confine_stored(root, err) };
    if (!job.confine)
        return -1;
    keeper_begin_only(&job.keeper, job.confine);
    int status = handover_run(supervise, &job, err);
    /* The warden has been killed, or never began. */
    auto_buf struct buf told = { 0 };
    strays_end();
    conclude(&job, &told);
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
