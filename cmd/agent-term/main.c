#include <sys/socket.h>
#include <unistd.h>

#include "commands/commands.h"
#include "web/site.h"

static int run_service(const struct cli_args *args, struct error *err) {
    (void)args;
    int listens = 0;
    getsockopt(STDIN_FILENO, SOL_SOCKET, SO_ACCEPTCONN, &listens, &(socklen_t){ sizeof listens });
    if (!listens)
        return fail(err, ERR_USAGE, "the other commands start this one; did you mean 'serve'?");
    return service_run(STDIN_FILENO, &web_site, err);
}

static const struct cli_command command_service = {
    .name = "service",
    .help = "hold the terminals; the other commands start this as needed",
    .run = run_service,
};

static const struct cli_command *const commands[] = {
    &command_new,    &command_list, &command_send,  &command_read,    &command_wait, &command_stats,
    &command_attach, &command_kill, &command_serve, &command_service, NULL,
};

static const struct cli_command program = {
    .name = "agent-term",
    .usage = "COMMAND",
    .help = "Keeps confined shells running on pseudo-terminals. A TERMINAL is a name, an id, or\n"
            "the start of an id.",
    .commands = commands,
};

int main(int argc, char **argv) {
    return cli_main(&program, argc, argv);
}
