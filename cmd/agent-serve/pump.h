/* pump.h: links, stdin and signals, served by the event loop of http.h. */
#pragma once

#include "http/http.h"
#include "io/lines.h"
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
/* Takes the records that have come, without waiting and without calling settled. */
void pump_drain(struct pump *p);
/* Frees the link, which kills its child. It may be stopped already. */
void pump_stop(struct pump *p);

/* Stdin and the signals that end a program, served by the loop of http.h. */

/* Fill in the first five, and keep it in place until console_close(). */
struct console {
    struct http *http;
    void (*line)(void *context, struct span line); /* NULL: stdin is not read */
    void (*settled)(void *context);                /* after each read; see in.ended */
    void (*signalled)(void *context, int number);
    void *context;
    struct lines in;
    struct http_watch input, signals;
};

int console_open(struct console *c, struct error *err);
void console_close(struct console *c);
