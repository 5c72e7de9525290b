#include "server/server.h"

#include <signal.h>

#include "base/limits.h"
#include "base/mem.h"
#include "cli/cli.h"
#include "os/files.h"
#include "os/process.h"
#include "store/inbox.h"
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

/* Borrows value. */
static void server_reply(struct http_call *c, jv value) {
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

static void add_view(const struct server *server, jv *state) {
    json_set(state, "view", jv_string_fmt("/view/%s/", server->view_key.text));
}

static void stream_once(struct http_call *c) {
    auto_store struct store s = STORE_CLOSED;
    auto_jv jv state = jv_invalid();
    if (!server_open(c, &s, &state))
        return;
    add_view(http_context(c), &state);
    server_reply(c, state);
}

static void forget(void *context) {
    struct viewer *v = context, **link = &v->server->viewers;
    while (*link != v)
        link = &(*link)->next;
    *link = v->next;
    free(v);
}

/* The folder is watched anew each time, in case it is a new one. */
static int current(struct server *server, jv *state, struct error *err) {
    auto_store struct store s = STORE_CLOSED;
    if (store_open(&s, server->project, server->session, STORE_EXISTING, err) < 0)
        return -1;
    if (os_watcher_add(server->changes.fd, s.session_path, OS_ENTRY_REPLACED) < 0)
        return fail(err, ERR_IO, "cannot watch '%s': %m", s.session_path);
    return state_load(&s, state, err);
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
    bool known = current(v->server, &state, &err) == 0;
    if (known)
        add_view(v->server, &state);
    else
        state_set(&state, "message", err.message);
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

static void changed(void *context) {
    struct server *server = context;
    bool matters = os_watcher_take(server->changes.fd, STORE_STATE);
    for (struct viewer *v = server->viewers, *next; v && matters; v = next) {
        next = v->next;
        v->behind = true;
        update(v);
    }
}

static int stream_start(struct server *server, struct error *err) {
    server->changes = (struct http_watch){ os_watcher_new(), changed, server };
    if (server->changes.fd < 0)
        return fail(err, ERR_IO, "cannot watch files: %m; see fs.inotify in sysctl");
    http_watch(server->http, &server->changes, POLLIN);
    return 0;
}

enum { MOST_CHARACTERS = 20000, MOST_BYTES = 256 * KIB };

#define refuse(status, err, ...) (error_set(err, ERR_INPUT, __VA_ARGS__), status)

static const char *first_of(const char *a, const char *b) {
    return a && *a ? a : b;
}

/* These two fill in the entry, and return 0 or the status to refuse with. */
static int read_click(jv body, jv state, jv *entry, struct error *err) {
    const char *active = json_str(state, "active_choice_id"), *value = json_str(body, "value");
    const char *id = first_of(json_str(body, "choice_id"), active);
    if (!id || !value)
        return refuse(400, err, "give choice_id and value, as strings");
    if (!active || strcmp(id, active) != 0)
        return refuse(409, err, "the choice '%s' is not awaited", id);
    auto_jv jv choices = json_get(state, "choices");
    for (size_t i = 0; i < json_length(choices); i++) {
        auto_jv jv choice = json_at(choices, i);
        if (span_is(span_of(json_str(choice, "id")), value)) {
            state_set(entry, "choice_id", id);
            state_set(entry, "value", value);
            state_set(entry, "label", json_str(choice, "label"));
            return 0;
        }
    }
    return refuse(400, err, "'%s' was not offered", value);
}

static int read_answer(jv body, jv state, jv *entry, struct error *err) {
    const char *id = first_of(json_str(body, "input_id"), json_str(body, "id"));
    auto_jv jv text = json_get(body, "text"), meta = json_get(body, "meta");
    if (!store_valid_id(id))
        return refuse(400, err, "input_id must be letters, digits, '_' and '-'");
    if (!span_trim(json_span(text)).len)
        return refuse(400, err, "text must be a string that is not blank");
    if (jv_is_valid(meta) && !json_is(meta, JV_KIND_NULL) && !json_is(meta, JV_KIND_OBJECT))
        return refuse(400, err, "meta must be an object");
    if (jv_string_length_codepoints(jv_copy(text)) > MOST_CHARACTERS)
        return refuse(413, err, "the text is over the limit of 20,000 characters");
    if (!span_is(span_of(json_str(state, "active_input_id")), id))
        return refuse(409, err, "the input '%s' is not awaited", id);
    state_set(entry, "input_id", id);
    json_set(entry, "text", take_jv(&text));
    state_set(entry, "label", first_of(json_str(body, "label"), id));
    state_set(entry, "panel_id",
              first_of(json_str(body, "panel_id"), json_str(state, "active_panel")));
    json_set(entry, "meta", json_is(meta, JV_KIND_OBJECT) ? take_jv(&meta) : jv_object());
    return 0;
}

/* Ending the last watch on a file blocks for some 15 ms. With ours there, wait exits at once. */
static void outlast_waiters(const struct server *server, const struct store *s) {
    auto_mem char *inbox = mem_format("%s/" STORE_INBOX, s->session_path);
    os_watcher_add(server->changes.fd, inbox, OS_FILE_DELETED);
}

static void receive(struct http_call *c, const struct input_kind *kind,
                    int (*read_entry)(jv body, jv state, jv *entry, struct error *err)) {
    if (http_body(c).len > MOST_BYTES) {
        http_fail(c, 413, "an input is at most 20,000 characters, and 256 KiB in all");
        return;
    }
    struct span object;
    auto_store struct store s = STORE_CLOSED;
    auto_jv jv state = jv_invalid();
    if (!http_object(c, &object) || !server_open(c, &s, &state))
        return;
    auto_jv jv body = json_of_raw(object), entry = jv_object(), result = jv_object();
    struct error err;
    int status = read_entry(body, state, &entry, &err);
    if (status) {
        http_fail(c, status, "%s", err.message);
        return;
    }
    const char *id = json_str(entry, kind->id_key);
    state_set(&entry, "session_id", json_str(state, "session_id"));
    if ((kind == &input_panel && inbox_obsolete(&s, kind, id, "a later input came", &err) < 0) ||
        inbox_add(&s, kind, &entry, &err) < 0) {
        http_fail(c, 500, "%s", err.message);
        return;
    }
    const struct server *server = http_context(c);
    outlast_waiters(server, &s);
    if (server->verbose)
        cli_say("received %s '%s'", kind->type, json_str(entry, kind->id_key));
    state_set(&result, "status", "ok");
    json_set(&result, "event", take_jv(&entry));
    server_reply(c, result);
}

static void input_click(struct http_call *c) {
    receive(c, &input_choice, read_click);
}

static void input_answer(struct http_call *c) {
    receive(c, &input_panel, read_answer);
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
