/* rest.h: the handlers of the routes that agent-serve(1) lists. */
#pragma once

#include "server/live.h"

/* A request whose answer takes time is worked out by a worker, a fork of this process, so that no
 * stream waits for it. A few run at once, and the rest queue. */
struct worker_kind {
    /* Appends the answer. It may block, and whatever it changes in memory is lost. */
    int (*work)(struct server *s, const struct http_call *c, struct buf *out, struct error *err);
    /* In the server: ends the call with the answer of work that began at that wall time. If NULL,
     * the answer is JSON. */
    void (*reply)(struct http_call *c, struct span answer, int64_t began);
};

/* Ends the call once the work is done. */
void worker_start(struct http_call *c, struct worker_kind kind);

/* agents.c */
void rest_profiles(struct http_call *c);
void rest_tools(struct http_call *c);
void rest_name(struct http_call *c);

/* reading.c */
void rest_list(struct http_call *c);
void rest_show(struct http_call *c);
void rest_context(struct http_call *c);
void rest_todos(struct http_call *c);
void rest_export(struct http_call *c);

/* writing.c */
void rest_create(struct http_call *c);
void rest_delete(struct http_call *c);
void rest_pin(struct http_call *c);
void rest_upload(struct http_call *c);
