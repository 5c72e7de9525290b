/* desk.h: a remote front end's commands and events. It is a relay to the socket of a session's
 * loop, but for what a loop that others share must not be told: which session to open, settings
 * that are the server's, and to quit. agent-serve(1) lists the records that it adds. */
#pragma once

#include "server/live.h"

struct desk {
    struct server *server;
    struct buf *out;
    void (*changed)(void *context); /* must not free the desk */
    void *context;
    enum {
        DESK_NEW,      /* it awaits configure */
        DESK_OPENING,  /* it awaits the loop of `next` */
        DESK_COUNTING, /* it reads the history */
        DESK_SYNCING,
        DESK_OPEN,
        DESK_FINISHED, /* all is said */
        DESK_BROKEN,   /* its client must start again */
    } state;
    struct watcher current, next;
    struct pump pump;
    jv wishes;
    char *name; /* for the session being opened */
    bool deltas, leaving;
    int64_t since, count; /* messages: those that the client has, or -1; and those read */
    int histories;        /* asked for and not yet ended */
    struct buf waiting;   /* commands */
};

/* It appends events to out, and then calls changed. */
void desk_init(struct desk *d, struct server *s, struct buf *out, void (*changed)(void *context),
               void *context);
/* Takes commands, one a line, unchecked. */
void desk_take(struct desk *d, struct span lines);
/* While a history comes, which is not a run's to wait for, it can be held back; true if so. */
bool desk_hold(struct desk *d, bool held);
void desk_break(struct desk *d);
void desk_free(struct desk *d);
