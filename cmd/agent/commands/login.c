/* agent login and agent logout: agent-login does the work. */
#include "cli/login.h"
#include "commands/commands.h"

static int login(const struct cli_args *args, struct error *err) {
    return cli_become_login(args->words[0], false, args, err);
}

static int logout(const struct cli_args *args, struct error *err) {
    return cli_become_login(args->words[0], true, args, err);
}

static void complete(struct buf *words) {
    buf_puts(words, "chatgpt\nopenrouter\n");
}

const struct cli_command command_login = {
    .name = "login",
    .usage = "chatgpt|openrouter [OPTION...]",
    .help = "Sign in to a provider, in a browser.",
    .run = login,
    .max_words = CLI_ANY,
    .stands_alone = true,
    .wraps = true,
    .complete = complete,
};

const struct cli_command command_logout = {
    .name = "logout",
    .usage = "chatgpt|openrouter",
    .help = "Sign out of a provider.",
    .run = logout,
    .max_words = 1,
    .stands_alone = true,
    .complete = complete,
};
