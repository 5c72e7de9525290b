/* agent-hook: runs the user's policy on tool calls, their results and the agent's events. */
#include "answers.h"
#include "stage.h"

static int run_filter(const struct cli_args *args, struct error *err) {
    return stage_run(args->flags, err);
}

static int run_list(const struct cli_args *args, struct error *err) {
    return stage_list(args->flags, err);
}

static const struct cli_command list = {
    .name = "list",
    .help = "Check the hooks and rules, and print the plugins' tools and commands as records",
    .run = run_list,
};

static const struct cli_command program = {
    .name = "agent-hook",
    .help = "Pass the tool calls and results on stdin through hooks, permission rules and plugins",
    .run = run_filter,
    .settings = (const struct key *const[]){ keys_hooks, keys_project, NULL },
    .commands = (const struct cli_command *const[]){ &list, &answers_list, &answers_revoke, NULL },
};

int main(int argc, char **argv) {
    return cli_main(&program, argc, argv);
}
