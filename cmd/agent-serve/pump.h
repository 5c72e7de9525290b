/* pump.h: a link, served by the loop of http.h. */
#pragma once

#include "http/http.h"
#include "link/link.h"

/* Fill in the first four, and keep it in place from pump_start() to pump_stop(). */
struct pump {
    struct http *http;
    void (*record)(void *context, struct record r); /* must not stop the pump */
    void (*settled)(void *context); /* after each read; it must stop a pump that has ended */
    void *context;
    struct link *link; /* NULL while stopped */
    struct http_watch in, out;
};

/* Takes the link. */
void pump_start(struct pump *p, struct link *link);
/* Starts one of our own agent-loops. */
int pump_start_loop(struct pump *p, struct error *err);
/* Where to append records, before pump_flush(). */
struct buf *pump_out(struct pump *p);
/* Sends what waits, and takes note of link->paused and link->finishing. */
void pump_flush(struct pump *p);
/* Frees the link, which kills its child. It may be stopped already. */
void pump_stop(struct pump *p);
