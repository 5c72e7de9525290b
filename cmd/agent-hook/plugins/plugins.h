/* plugins.h: all the plugins, as the rest of the stage sees them. Nothing here waits. What they
 * send to the gate, their tools' results and their own calls, is left in the context's returns. */
#pragma once

#include "plugins/plugin.h"

/* Starts as { .context = context }, which it borrows. */
struct plugins {
    struct context *context;
    struct plugin **all;
    size_t count;
    jv found;     /* what all was made from */
    jv session;   /* its id */
    bool loading; /* until each has said ready or failed */
};

/* Reads the context's settings. Unless they or the files have changed, what runs is kept. With
 * warn, the user is told of dangerous grants. */
void plugins_configure(struct plugins *ps, bool warn);
/* Appends what they offer, once they are no longer loading. */
void plugins_announce(const struct plugins *ps, struct buf *out);
/* Appends the member "plugins" of ready. */
void plugins_describe(const struct plugins *ps, struct buf *out);
bool plugins_want(const struct plugins *ps, enum event_id event);

/* True if the tool is a plugin's, which now has the call, a whole line. */
bool plugins_call(struct plugins *ps, const char *tool, struct span call);
/* True if this is the result of a plugin's own call, which goes no further. */
bool plugins_claim(struct plugins *ps, struct span result);
void plugins_invoke(struct plugins *ps, struct record invoke);
void plugins_observe(struct plugins *ps, const struct event *e);
void plugins_cancel(struct plugins *ps);

void plugins_watch(struct plugins *ps, struct waits *w);
void plugins_serve(struct plugins *ps);
void plugins_advance(struct plugins *ps);
bool plugins_idle(const struct plugins *ps);
/* Tells the user of the events and notices that were dropped since the last time. */
void plugins_report(struct plugins *ps);
void plugins_free(struct plugins *ps);
