#include "server/stream.h"

#include <sys/inotify.h>

#include "base/mem.h"
#include "cli/cli.h"
#include "store/state.h"
#include "json/emit.h"

struct viewer {
    struct server *server;
    struct http_call *call;
    bool behind; /* it is owed the state, once it has read the last one */
    struct viewer *next;
};

static void add_view(const struct server *server, jv *state) {
    json_set(state, "view", jv_string_fmt("/view/%s/", server->view_key.text));
}

void stream_once(struct http_call *c) {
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
    if (inotify_add_watch(server->changes.fd, s.session_path,
                          IN_MOVED_TO | IN_CLOSE_WRITE | IN_DELETE) < 0)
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

void stream_follow(struct http_call *c) {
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
    _Alignas(struct inotify_event) char events[4096];
    ssize_t size = read(server->changes.fd, events, sizeof events);
    bool matters = false;
    for (const char *at = events; size > 0 && at < events + size;) {
        const struct inotify_event *event = (const void *)at;
        matters |= event->len == 0 || !strcmp(event->name, STORE_STATE);
        at += sizeof *event + event->len;
    }
    for (struct viewer *v = server->viewers, *next; v && matters; v = next) {
        next = v->next;
        v->behind = true;
        update(v);
    }
}

int stream_start(struct server *server, struct error *err) {
    server->changes =
        (struct http_watch){ inotify_init1(IN_CLOEXEC | IN_NONBLOCK), changed, server };
    if (server->changes.fd < 0)
        return fail(err, ERR_IO, "cannot watch files: %m; see fs.inotify in sysctl");
    http_watch(server->http, &server->changes, POLLIN);
    return 0;
}
