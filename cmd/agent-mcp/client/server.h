/* server.h: the connection to one server, in whichever revision it speaks. It is made when first
 * needed, and again after it has broken. Every function waits, attending to a waiter. */
#pragma once

#include "client/transport.h"

/* Owns its members, but for setup and version. */
struct server {
    char *name;
    jv written; /* its entry, as the settings have it */
    struct entry entry;
    const struct setup *setup;
    struct error fault;   /* in the entry: it cannot be used at all */
    struct error failure; /* why it last failed to start, unless it has started since */

    struct child *child; /* at most one of these two is set */
    struct remote *remote;
    const char *version; /* NULL until it is connected */
    bool shuns_probe;    /* it dies or falls silent if asked for its revision */
    int64_t last_id;
    char *instructions; /* or NULL */
    bool has_tools, has_resources, has_prompts;

    struct buf tools; /* as last listed: raw, one a line */
    bool listed;      /* and they have not changed since, as far as we know */
};

/* All is borrowed. */
struct request {
    const char *method;
    struct span params;  /* a raw object, or missing */
    struct span headers; /* for the current revision over HTTP */
};

/* Only starts its program, so that several can get ready at once. */
int server_start(struct server *s, struct error *err);
int server_connect(struct server *s, const struct waiter *w, struct error *err);
/* x starts as { 0 }. An error that the server answers with is left in it, and is no failure. */
int server_ask(struct server *s, struct request request, const struct waiter *w, struct exchange *x,
               struct error *err);
/* For a request that takes one round. Appends the raw result; an error is ERR_PROVIDER. */
int server_get(struct server *s, struct request request, const struct waiter *w, struct buf *result,
               struct error *err);
/* Appends the raw items under key on every page of a list, one a line. */
int server_list(struct server *s, const char *method, const char *key, const struct waiter *w,
                struct buf *items, struct error *err);
/* Fails with the error in x, if there is one. */
int server_check_answer(const struct exchange *x, struct error *err);
/* Whether the HTTP headers of the current revision apply. */
bool server_mirrors(const struct server *s);
/* Breaks the connection. A child has until deadline to leave by itself. */
void server_stop(struct server *s, int64_t deadline);
