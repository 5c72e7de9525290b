#include "server/server.h"

#include <signal.h>

#include "base/mem.h"
#include "os/process.h"
#include "server/files.h"
#include "server/input.h"
#include "server/stream.h"
#include "store/state.h"
#include "json/emit.h"

bool server_open(struct http_call *c, struct store *s, jv *state) {
    const struct server *server = http_context(c);
    struct error err;
    if (store_open(s, server->project, server->session, STORE_EXISTING, &err) == 0 &&
        (!state || state_load(s, state, &err) == 0))
        return true;
    http_fail(c, err.kind == ERR_NOT_FOUND ? 404 : 500, "%s", err.message);
    return false;
}

void server_reply(struct http_call *c, jv value) {
    auto_buf struct buf json = { 0 };
    emit_jv(&json, NULL, value);
    http_json(c, 200, buf_span(&json));
}

static void health(struct http_call *c) {
    const struct server *server = http_context(c);
    auto_jv jv result = jv_object();
    state_set(&result, "status", "ok");
    state_set(&result, "project_root", server->project);
    json_set(&result, "agent_web_dir", jv_string_fmt("%s/" STORE_NAME, server->project));
    server_reply(c, result);
}

static const struct http_route routes[] = {
    { "GET", "/", files_shell, .open = true },
    { "GET", "/shell/*path", files_shell, .open = true },
    { "GET", "/view/:key/:folder/*path", files_view, .open = true },
    { "GET", "/panels/*path", files_panel },
    { "GET", "/assets/*path", files_asset },
    { "GET", "/health", health },
    { "GET", "/api/state", stream_once },
    { "GET", "/api/stream", stream_follow },
    { "POST", "/api/choice", input_click },
    { "POST", "/api/panel-input", input_answer },
    { 0 },
};

static void stop(void *context) {
    struct server *server = context;
    signals_next(server->signals.fd);
    http_stop(server->http);
}

int server_listen(struct server *server, struct http_site site, struct error *err) {
    server->changes.fd = server->signals.fd = -1;
    server->view_key = id_token();
    server->http = http_new();
    if (stream_start(server, err) < 0)
        return -1;
    server->signals =
        (struct http_watch){ signals_open((int[]){ SIGINT, SIGTERM, 0 }, err), stop, server };
    if (server->signals.fd < 0)
        return -1;
    http_watch(server->http, &server->signals, POLLIN);
    site.routes = routes;
    site.token_header = "x-agent-web-token";
    site.context = server;
    return http_listen(server->http, &site, err);
}

void server_free(struct server *server) {
    if (!server->http)
        return;
    http_free(server->http);
    drop_fd(&server->changes.fd);
    drop_fd(&server->signals.fd);
}
