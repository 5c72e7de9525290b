/* live.h: a session that has an agent-loop: one that we start, or one that another program runs and
 * whose socket we use. Ours ends once it has been idle and unwatched for a while. */
#pragma once

#include "base/id.h"
#include "frames/turn.h"
#include "pump.h"
#include "server/server.h"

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
    jv wishes;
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
/* Finds it, or starts it. A new loop gets wishes, and open: the fields of an open record, which by
 * default creates or resumes id. Both are borrowed. */
struct live *live_get(struct server *s, const char *id, struct span open, jv wishes,
                      struct error *err);
void live_watch(struct live *l, struct watcher *w);
/* It may not be watching. */
void live_unwatch(struct watcher *w);

/* Appends the commands that change settings which wishes_check() has passed. With replace, the
 * earlier ones go, but for the profile. */
void live_wish(struct live *l, jv wishes, bool replace, struct buf *out);
/* Sends what was appended to pump_out() and to l->frames. */
void live_flush(struct live *l);

/* Asks the loop to leave. */
void live_quit(struct live *l);
/* Tells each watcher that it is lost. */
void live_evict(struct live *l, const struct error *why);
/* Frees l at once. */
void live_kill(struct live *l);
