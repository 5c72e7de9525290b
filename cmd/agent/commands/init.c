/* agent init: the wizard, on request. */
#include "commands/commands.h"
#include "wizard.h"

static int init(const struct cli_args *args, struct error *err) {
    (void)args;
    return wizard_run(err);
}

const struct cli_command command_init = {
    .name = "init",
    .help = "Choose a provider and a model, try them, and save them.",
    .run = init,
    .stands_alone = true,
};
