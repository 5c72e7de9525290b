#include "server/server.h"

#include <limits.h>

#include "base/mem.h"
#include "cli/cli.h"
#include "console.h"
#include "frames/socket.h"
#include "io/fd.h"
#include "records/seat.h"
#include "rest/rest.h"
#include "server/live.h"
#include "token.h"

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
    { "WS", "/ws/records", seat_open },
    { 0 },
};

void server_fail(struct http_call *c, const struct error *err) {
    static const int statuses[ERR_CLOSED + 1] = {
        [ERR_NOT_FOUND] = 404, [ERR_INPUT] = 400,   [ERR_USAGE] = 400,    [ERR_POLICY] = 403,
        [ERR_BUSY] = 409,      [ERR_TOO_BIG] = 413, [ERR_PROVIDER] = 502,
    };
    http_fail(c, statuses[err->kind] ? statuses[err->kind] : 500, "%s", err->message);
}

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

static int listen_and_serve(struct server *s, const struct server_options *o, const char *token,
                            struct error *err) {
    struct http_site site = { .host = o->host,
                              .port = o->port > INT_MAX ? INT_MAX : (int)o->port,
                              .allow_remote = o->allow_remote,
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
    auto_mem char *address =
        mem_format(strchr(o->host, ':') ? "http://[%s]:%d\n" : "http://%s:%d\n", o->host, port);
    if (fd_write(STDOUT_FILENO, span_of(address), err) < 0)
        return -1;
    http_run(s->http);
    return 0;
}

int server_run(const struct server_options *options, jv flags, struct error *err) {
    if (options->heartbeat_seconds < 1)
        return fail(err, ERR_USAGE, "--heartbeat takes a number of seconds from 1");
    struct server s = { .heartbeat_ms = options->heartbeat_seconds * 1000,
                        .idle_ms = options->idle_seconds * 1000 };
    if (setup_alone(&s.setup, flags, err) < 0)
        return -1;
    if (s.setup.notice)
        cli_say("%s", s.setup.notice);
    auto_mem char *token = NULL;
    s.http = http_new();
    int status = token_for_server(s.setup.settings, &token, err) < 0
                     ? -1
                     : listen_and_serve(&s, options, token, err);
    s.closing = true;
    while (s.lives)
        live_kill(s.lives);
    seat_free_all(&s);
    http_free(s.http);
    jv_free(s.listed);
    setup_free(&s.setup);
    return status;
}
