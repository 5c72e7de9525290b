#include "server/server.h"

#include <signal.h>

#include "base/mem.h"
#include "cli/cli.h"
#include "http/access.h"
#include "os/files.h"
#include "os/process.h"
#include "store/inbox.h"
#include "store/state.h"
#include "json/emit.h"

/* A request may name any of the project's sessions, so that a tab keeps to its own whichever
 * server now has its port. */
static const char *session_of(const struct http_call *c) {
    const char *key = http_param(c, "key"), *named = http_query(c, "session");
    named = key && strchr(key, '.') ? strchr(key, '.') + 1 : named;
    return named && *named ? named : ((const struct server *)http_context(c))->session;
}

static char *view_key(const struct server *server, const char *session) {
    auto_mem char *both = mem_format("%s %s", server->view_secret.text, session);
    return mem_format("%.32s.%s", digest_of(span_of(both)).hex, session);
}

bool server_admits_view(const struct http_call *c) {
    auto_mem char *key = view_key(http_context(c), session_of(c));
    return access_token_matches(key, http_param(c, "key"));
}

bool server_open(struct http_call *c, struct store *s, jv *state) {
    const struct server *server = http_context(c);
    struct error err;
    if (store_open(s, server->project, session_of(c), STORE_EXISTING, &err) == 0 &&
        (!state || state_load(s, state, &err) == 0))
        return true;
    http_fail(c,
              err.kind == ERR_NOT_FOUND ? 404
              : err.kind == ERR_USAGE   ? 400
                                        : 500,
              "%s", err.message);
    return false;
}

void server_reply(struct http_call *c, jv value) {
    auto_buf struct buf json = { 0 };
    emit_jv(&json, NULL, value);
    http_json(c, 200, buf_span(&json));
}

struct viewer {
    struct server *server;
    struct http_call *call;
    bool behind; /* it is owed the state, once it has read the last one */
    struct viewer *next;
};

/* Adds what only a page needs to know. */
static int add_for_page(const struct server *server, const struct store *s, jv *state,
                        struct error *err) {
    auto_mem char *key = view_key(server, s->session);
    json_set(state, "view", jv_string_fmt("/view/%s/", key));
    state_set(state, "session", s->session);
    return life_describe(s, state, &input_choice, err) < 0
               ? -1
               : life_describe(s, state, &input_panel, err);
}

static void stream_once(struct http_call *c) {
    auto_store struct store s = STORE_CLOSED;
    auto_jv jv state = jv_invalid();
    struct error err;
    if (!server_open(c, &s, &state))
        return;
    if (add_for_page(http_context(c), &s, &state, &err) < 0)
        http_fail(c, 500, "%s", err.message);
    else
        server_reply(c, state);
}

static void forget(void *context) {
    struct viewer *v = context, **link = &v->server->viewers;
    while (*link != v)
        link = &(*link)->next;
    *link = v->next;
    free(v);
}

/* The files are watched anew each time, in case they are new ones. */
static int current(const struct viewer *v, jv *state, struct error *err) {
    auto_store struct store s = STORE_CLOSED;
    if (store_open(&s, v->server->project, session_of(v->call), STORE_EXISTING, err) < 0)
        return -1;
    auto_mem char *inbox = mem_format("%s/" STORE_INBOX, s.session_path);
    os_watcher_add(v->server->changes.fd, inbox, OS_FILE_WRITTEN);
    if (os_watcher_add(v->server->changes.fd, s.session_path, OS_ENTRY_REPLACED) < 0)
        return fail(err, ERR_IO, "cannot watch '%s': %m", s.session_path);
    return state_load(&s, state, err) < 0 ? -1 : add_for_page(v->server, &s, state, err);
}

/* After an error the stream ends, and the page tries again. */
static void update(void *context) {
    struct viewer *v = context;
    if (!v->behind || http_queued(v->call))
        return;
    v->behind = false;
    struct error err;
    auto_buf struct buf json = { 0 };
    auto_jv jv state = jv_invalid();
    bool known = current(v, &state, &err) == 0;
    if (!known) {
        jv_free(take_jv(&state));
        state_set(&state, "message", err.message);
    }
    emit_jv(&json, NULL, state);
    http_event(v->call, known ? "state" : "error", buf_span(&json));
    if (!known) {
        http_close(v->call, 0, NULL);
        forget(v);
    }
}

static void stream_follow(struct http_call *c) {
    static const struct http_events events = { .drained = update, .closed = forget };
    struct server *server = http_context(c);
    struct viewer *v = mem_new(sizeof *v);
    *v = (struct viewer){ server, c, .behind = true, server->viewers };
    server->viewers = v;
    if (server->verbose)
        cli_say("a page has connected");
    http_keep(c, &events, v);
    update(v);
}

void server_update_pages(struct server *server) {
    for (struct viewer *v = server->viewers, *next; v; v = next) {
        next = v->next;
        v->behind = true;
        update(v);
    }
}

static void changed(void *context) {
    struct server *server = context;
    if (os_watcher_take(server->changes.fd, STORE_STATE))
        server_update_pages(server);
}

static int stream_start(struct server *server, struct error *err) {
    server->changes = (struct http_watch){ os_watcher_new(), changed, server };
    if (server->changes.fd < 0)
        return fail(err, ERR_IO, "cannot watch files: %m; see fs.inotify in sysctl");
    http_watch(server->http, &server->changes, POLLIN);
    return 0;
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
    { "GET", "/api/proof/:challenge", pass_prove, .open = true },
    { "GET", "/api/key", pass_give_key },
    { "GET", "/api/state", stream_once },
    { "GET", "/api/stream", stream_follow },
    { "POST", "/api/choice", input_click },
    { "POST", "/api/panel-input", input_answer },
    { "POST", "/api/draft", input_draft },
    { 0 },
};

static void stop(void *context) {
    struct server *server = context;
    signals_next(server->signals.fd);
    http_stop(server->http);
}

int server_listen(struct server *server, struct http_site site, struct error *err) {
    server->changes.fd = server->signals.fd = -1;
    server->view_secret = id_token();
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
    site.second_token = server->pass.hex;
    site.context = server;
    int port = http_listen(server->http, &site, err);
    if (port >= 0)
        pass_issue(server, site.token, site.host, port);
    return port;
}

void server_free(struct server *server) {
    if (!server->http)
        return;
    http_free(server->http);
    drop_fd(&server->changes.fd);
    drop_fd(&server->signals.fd);
}
