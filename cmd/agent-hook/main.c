/* agent-hook: runs the user's policy on tool calls, their results and the agent's events. */
#include "cli/cli.h"
#include "stage.h"

static int run_filter(const struct cli_args *args, struct error *err) {
    return stage_run(args->flags, err);
}

static const struct cli_command program = {
    .name = "agent-hook",
    .help = "Pass the tool calls and results on stdin through hooks, permission rules and plugins",
    .run = run_filter,
    .settings = (const struct key *const[]){ keys_hooks, keys_project, NULL },
};

int main(int argc, char **argv) {
    return cli_main(&program, argc, argv);
}
