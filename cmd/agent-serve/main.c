/* agent-serve: agent-loop over REST and WebSocket or for an editor, and the way back to records. */
#include "acp/acp.h"
#include "cli/cli.h"
#include "records/connect.h"
#include "server/server.h"

static struct server_options server = {
    .host = "127.0.0.1", .port = 8000, .heartbeat_seconds = 20, .idle_seconds = 600
};
static const char *remote;
static bool for_editor;

static const struct cli_option options[] = {
    { "port", "listen on this port, or with 0 on any (8000)", .arg = "N", .count = &server.port },
    { "host", "listen on this address (127.0.0.1)", .arg = "ADDRESS", .text = &server.host },
    { "allow-remote", "let that be other than loopback; all then need the token",
      .on = &server.allow_remote },
    { "heartbeat", "break a WebSocket's silence this often (20)", .arg = "SECONDS",
      .count = &server.heartbeat_seconds },
    { "idle", "end the loop of a session that is unused for so long (600)", .arg = "SECONDS",
      .count = &server.idle_seconds },
    { "connect", "be agent-loop on stdio, with the session on that server", .arg = "URL",
      .text = &remote },
    { "acp", "speak the Agent Client Protocol on stdio, for an editor", .on = &for_editor },
    { 0 },
};

static int run(const struct cli_args *args, struct error *err) {
    if (for_editor && remote)
        return fail(err, ERR_USAGE, "--acp and --connect each take stdio; give one of them");
    if (for_editor)
        return acp_run(args->flags, err);
    if (remote)
        return connect_run(remote, args->flags, err);
    return server_run(&server, args->flags, err);
}

static const struct cli_command program = {
    .name = "agent-serve",
    .help = "Serve this folder's sessions over REST and WebSocket, or to an editor.",
    .run = run,
    .options = options,
    .settings = key_tables,
};

int main(int argc, char **argv) {
    return cli_main(&program, argc, argv);
}
