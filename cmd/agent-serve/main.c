/* agent-serve: agent-loop over REST and WebSocket or for an editor, and that server's client. */
#include <limits.h>

#include "acp/acp.h"
#include "base/mem.h"
#include "cli/cli.h"
#include "client_settings.h"
#include "io/fd.h"
#include "proc/proc.h"
#include "records/records.h"
#include "rest/rest.h"
#include "server/live.h"

static struct {
    const char *host;
    int64_t port, heartbeat_seconds, idle_seconds;
    bool allow_remote;
} given = { .host = "127.0.0.1", .port = 8000, .heartbeat_seconds = 20, .idle_seconds = 600 };
static const char *remote;
static bool for_editor, init;

static const struct cli_option options[] = {
    { "port", "listen on this port, or with 0 on any (8000)", .arg = "N", .count = &given.port },
    { "host", "listen on this address (127.0.0.1)", .arg = "ADDRESS", .text = &given.host },
    { "allow-remote", "let that be other than loopback; all then need the token",
      .on = &given.allow_remote },
    { "heartbeat", "break a WebSocket's silence this often (20)", .arg = "SECONDS",
      .count = &given.heartbeat_seconds },
    { "idle", "end the loop of a session that is unused for so long (600)", .arg = "SECONDS",
      .count = &given.idle_seconds },
    { "connect", "be agent-loop on stdio, with the session on that server", .arg = "URL",
      .text = &remote },
    { "acp", "speak the Agent Client Protocol on stdio, for an editor", .on = &for_editor },
    { "init", "become 'agent init'; an editor adds this, to sign in", .on = &init },
    { 0 },
};

static void health(struct http_call *c) {
    http_json(c, 200, span_of("{\"status\":\"ok\"}"));
}

static const struct http_route routes[] = {
    { "GET", "/health", health },
    { "GET", "/agents/profiles", rest_profiles },
    { "GET", "/agents/tools", rest_tools },
    { "POST", "/sessions", rest_create },
    { "GET", "/sessions", rest_list },
    { "GET", "/sessions/:id", rest_show },
    { "DELETE", "/sessions/:id", rest_delete },
    { "GET", "/sessions/:id/context", rest_context },
    { "GET", "/sessions/:id/todos", rest_todos },
    { "GET", "/sessions/:id/export", rest_export },
    { "POST", "/sessions/:id/pin", rest_pin },
    { "POST", "/sessions/:id/files", rest_upload },
    { "POST", "/sessions/:id/generate-name", rest_name },
    { "WS", "/ws/sessions/:id", socket_open },
    { "WS", "/ws/records", member_open },
    { 0 },
};

/* The runs are cancelled first, so that what they had said is stored. */
static void close_down(void *context, int signal) {
    (void)signal;
    struct server *s = context;
    if (s->closing || !s->lives)
        http_stop(s->http);
    s->closing = true;
    for (struct live *l = s->lives, *next; l; l = next) {
        next = l->next;
        live_quit(l);
    }
}

static int listen_and_serve(struct server *s, const char *token, struct error *err) {
    struct http_site site = { .host = given.host,
                              .port = given.port > INT_MAX ? INT_MAX : (int)given.port,
                              .allow_remote = given.allow_remote,
                              .marked = true,
                              .token = token,
                              .routes = routes,
                              .context = s };
    __attribute__((cleanup(console_close))) struct console console = { .http = s->http,
                                                                       .signalled = close_down,
                                                                       .context = s };
    int port = console_open(&console, err) < 0 ? -1 : http_listen(s->http, &site, err);
    if (port < 0)
        return -1;
    auto_mem char *address = mem_format(
        strchr(given.host, ':') ? "http://[%s]:%d\n" : "http://%s:%d\n", given.host, port);
    if (fd_write(STDOUT_FILENO, span_of(address), err) < 0)
        return -1;
    http_run(s->http);
    return 0;
}

/* Until a signal comes. Every session gets flags. */
static int serve(jv flags, struct error *err) {
    if (given.heartbeat_seconds < 1)
        return fail(err, ERR_USAGE, "--heartbeat takes a number of seconds from 1");
    struct server s = { .heartbeat_ms = given.heartbeat_seconds * 1000,
                        .idle_ms = given.idle_seconds * 1000 };
    if (setup_alone(&s.setup, flags, err) < 0)
        return -1;
    if (s.setup.notice)
        cli_say("%s", s.setup.notice);
    auto_mem char *token = NULL;
    s.http = http_new();
    int status =
        token_for_server(s.setup.settings, &token, err) < 0 ? -1 : listen_and_serve(&s, token, err);
    s.closing = true;
    while (s.lives)
        live_kill(s.lives);
    member_free_all(&s);
    http_free(s.http);
    jv_free(s.listed);
    setup_free(&s.setup);
    return status;
}

static int run(const struct cli_args *args, struct error *err) {
    auto_mem char *agent = init ? proc_sibling("agent") : NULL;
    if (agent && execlp(agent, agent, "init", NULL) < 0)
        return fail(err, ERR_IO, "cannot start '%s': %m", agent);
    if (for_editor && remote)
        return fail(err, ERR_USAGE, "--acp and --connect each take stdio; give one of them");
    if (for_editor)
        return acp_run(args->flags, err);
    if (remote)
        return connect_run(remote, args->flags, err);
    return serve(args->flags, err);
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
