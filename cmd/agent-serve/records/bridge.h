/* bridge.h: a remote front end's commands and events. It is a relay to the socket of a session's
 * loop, but for what a loop that others share must not be told: which session to open, settings
 * that are the server's, and to quit. agent-serve(1) lists the records that it adds. */
#pragma once

#include "server/live.h"

struct bridge {
    struct server *server;
    struct buf *out;
    void (*changed)(void *context); /* must not free the bridge */
    void *context;
    enum {
        BRIDGE_NEW,      /* it awaits configure */
        BRIDGE_OPENING,  /* it awaits the loop of `next` */
        BRIDGE_COUNTING, /* it reads the history */
        BRIDGE_SYNCING,
        BRIDGE_OPEN,
        BRIDGE_FINISHED, /* it has sent its last record */
        BRIDGE_BROKEN,   /* its client must start again */
    } state;
    struct watcher current, next;
    struct pump pump;
    jv chosen;
    char *name; /* for the session being opened */
    bool deltas, leaving;
    int64_t since, count; /* messages: those that the client has, or -1; and those read */
    int histories;        /* asked for and not yet ended */
    struct buf waiting;   /* commands */
};

/* It appends events to out, and then calls changed. */
void bridge_init(struct bridge *d, struct server *s, struct buf *out,
                 void (*changed)(void *context), void *context);
/* Takes commands, one a line, unchecked. */
void bridge_take(struct bridge *d, struct span lines);
/* Pauses reading from the loop, but only during a history, which delays no run. True if paused. */
bool bridge_hold(struct bridge *d, bool held);
void bridge_break(struct bridge *d);
void bridge_free(struct bridge *d);
