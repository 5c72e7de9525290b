/* agent-web: a local page on which an agent shows panels, and from which answers come back. */
#include "commands/command.h"

static const struct cli_option options[] = {
    { "project", "the project's folder; this one by default", .arg = "DIR",
      .text = &flags.project },
    { "session", "which of its pages; " STORE_MAIN_SESSION " by default", .arg = "ID",
      .text = &flags.session },
    { 0 },
};

static const struct cli_command *const commands[] = {
    &command_init,   &command_serve,  &command_panel, &command_learn,
    &command_status, &command_choice, &command_wait,  &command_emit,
    &command_clean,  &command_doctor, &command_skill, NULL,
};

static const struct cli_command program = {
    .name = "agent-web",
    .usage = "COMMAND",
    .help = "Show panels, lessons and choices in a browser, and bring the answers back.",
    .options = options,
    .commands = commands,
};

int main(int argc, char **argv) {
    flags.context = jv_array();
    return cli_main(&program, argc, argv);
}
