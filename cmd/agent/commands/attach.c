/* agent attach: the terminal interface, on a session that is already running. */
#include "base/mem.h"
#include "commands/commands.h"
#include "interactive.h"
#include "live.h"

static int attach(const struct cli_args *args, struct error *err) {
    auto_mem char *id = live_find(args->words[0], err);
    return id ? interactive_attach(id, args->flags, err) : -1;
}

const struct cli_command command_attach = {
    .name = "attach",
    .usage = "[ID]",
    .help = "Go back to a session that is running.",
    .run = attach,
    .stands_alone = true,
    .max_words = 1,
    .complete = live_offer,
};
