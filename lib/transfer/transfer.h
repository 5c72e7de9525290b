/* transfer.h: one HTTP request at a time, on a connection that is kept. Proxies and the trust store
 * are libcurl's; redirects are never followed, since they would carry the key along. */
#pragma once

#include "base/error.h"
#include <stdint.h>

struct transfer;

/* What else to attend to while waiting. check runs first, and whenever *fd is readable; if it
 * fails, so does the wait. *fd may be, or become, -1. */
struct transfer_watch {
    const int *fd;
    int (*check)(void *context, bool readable, struct error *err);
    void *context;
};

/* All of it is borrowed. */
struct transfer_request {
    const char *url;
    struct span headers;     /* one a line */
    const struct span *body; /* sent one after another; with none, it is a GET */
    size_t body_count;
    const char *method;      /* in place of GET or POST; or NULL */
    int64_t idle_ms;         /* 0: wait for ever */
    const int64_t *deadline; /* for the whole of it, which receive may move; or NULL */
    /* Gets the body of a 2xx answer, read by read: 0 for more, 1 if that is enough, or -1.
     * Without it, that body is kept in the answer like any other. */
    int (*receive)(void *context, struct span bytes, struct error *err);
    void *context;
    const struct transfer_watch *watch; /* or NULL */
    struct {
        const char *scope, *id, *secret; /* scope is as for CURLOPT_AWS_SIGV4, or NULL */
    } aws;
};

/* Starts as { 0 }. Free its body. */
struct transfer_answer {
    long status;
    struct buf body; /* of a refusal, only as much as comes at once */
};

/* Sets up libcurl. Borrows url_setting, which a message tells the user to check. The caller owns
 * the result. */
struct transfer *transfer_new(const char *url_setting);
/* Any status is success. A failure that is ERR_NETWORK or ERR_TIMEOUT may pass. */
int transfer_send(struct transfer *h, const struct transfer_request *request,
                  struct transfer_answer *answer, struct error *err);
/* Waits that long, attending to watch, which may be NULL. */
int transfer_pause(int64_t ms, const struct transfer_watch *watch, struct error *err);
/* A header, named in lower case, of the answer that is being received, or was last. Lent until the
 * next request; NULL if there is none. */
const char *transfer_header(const struct transfer *h, const char *name);
/* Accepts NULL. */
void transfer_free(struct transfer *h);

/* Gives another libcurl handle the certificates that a transfer trusts. Returns whether that
 * replaced libcurl's own bundle. */
bool transfer_set_trust(void *easy);
