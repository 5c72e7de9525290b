/* live.h: the server of one workspace, and those of its sessions that have a loop. */
#pragma once

#include "base/id.h"
#include "config/setup.h"
#include "frames/turn.h"
#include "http/http.h"
#include "pump.h"

/* It is the context of every route. */
struct server {
    struct http *http;
    struct setup setup;
    int64_t heartbeat_ms, idle_ms;
    struct live *lives;
    struct member *members;
    struct worker *workers; /* the oldest first; those in front are running */
    struct http_timer worker_turn;
    jv listed; /* by id: what GET /sessions last said of the sessions that were at rest */
    bool closing;
};

/* Ends the call with the status that suits the error. */
void server_fail(struct http_call *c, const struct error *err);

/* A session that has an agent-loop: one that we start, or one that another program runs and
 * whose socket we use. Ours ends once it has been idle and unwatched for a while. */

/* Fill in the first four, and keep it in place while it watches. */
struct watcher {
    void (*ready)(void *context); /* the session is open; it may come within live_watch() */
    void (*frames)(void *context, struct span lines);     /* or NULL */
    void (*lost)(void *context, const struct error *why); /* it watches no more */
    void *context;
    struct live *live;
    bool greeted;
    struct watcher *next;
};

struct live {
    struct server *server;
    struct id id;
    jv chosen;
    enum { LIVE_OPENING, LIVE_READY, LIVE_LEAVING } state;
    bool opened;  /* the loop has named its session */
    bool foreign; /* another program started the loop */
    bool moved;   /* and has since taken it to another session */
    struct pump pump;
    struct error failure;
    struct buf notices; /* from the opening, for each client of records */
    struct turn turn;
    struct buf frames;
    struct watcher *watchers;
    struct http_timer idle;
    struct live *next;
};

/* NULL if the session is not live. */
struct live *live_find(const struct server *s, const char *id);
/* Finds it, or starts it. A new loop gets chosen, and open: the fields of an open record, which by
 * default creates or resumes id. Both are borrowed. */
struct live *live_get(struct server *s, const char *id, struct span open, jv chosen,
                      struct error *err);
void live_watch(struct live *l, struct watcher *w);
/* It may not be watching. */
void live_unwatch(struct watcher *w);

/* Appends the commands that change settings which client_settings_check() has passed. With replace,
 * the earlier ones go, but for the profile. */
void live_set(struct live *l, jv chosen, bool replace, struct buf *out);
/* Sends what was appended to pump_out() and to l->frames. */
void live_flush(struct live *l);

/* Asks the loop to leave. */
void live_quit(struct live *l);
/* Tells each watcher that it is lost. */
void live_evict(struct live *l, const struct error *why);
/* Frees l at once. */
void live_kill(struct live *l);

/* socket.c: the handler of /ws/sessions/ID. */
void socket_open(struct http_call *c);
