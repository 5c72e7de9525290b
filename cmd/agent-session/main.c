#include "commands/commands.h"

static const struct cli_command *const commands[] = {
    &command_list,    &command_search,
    &command_cost,    &command_show,
    &command_context, &command_export,
    &command_path,    &command_new,
    &command_append,  &command_name,
    &command_fork,    &command_import,
    &command_rewind,  NULL,
};

static const struct cli_command program = {
    .name = "agent-session",
    .usage = "[COMMAND]",
    .help = "Keeps conversations in append-only files. An ID defaults to this folder's last\n"
            "session, and a unique prefix will do. With no command, it is the session stage.",
    .run = stage_run,
    .commands = commands,
};

int main(int argc, char **argv) {
    return cli_main(&program, argc, argv);
}
