/* http.h: one request at a time, on a connection that is kept. Proxies and the trust store are
 * libcurl's; redirects are never followed, since they would carry the key along. */
#pragma once

#include "base/error.h"
#include <stdint.h>

struct http;

/* What else to attend to while waiting. check runs first, and whenever *fd is readable; if it
 * fails, so does the wait. *fd may be, or become, -1. */
struct http_watch {
    const int *fd;
    int (*check)(void *context, bool readable, struct error *err);
    void *context;
};

/* All of it is borrowed. */
struct http_request {
    const char *url;
    struct span headers;     /* one a line */
    const struct span *body; /* sent one after another; with none, it is a GET */
    size_t body_count;
    int64_t idle_ms; /* 0: wait for ever */
    /* Gets the body of a 2xx answer, read by read: 0 for more, 1 if that is enough, or -1.
     * Without it, that body is kept in the answer like any other. */
    int (*receive)(void *context, struct span bytes, struct error *err);
    void *context;
    const struct http_watch *watch; /* or NULL */
};

/* Starts as { 0 }. Free its body. */
struct http_answer {
    long status;
    struct buf body;
    int64_t retry_after_ms; /* or -1 */
    enum { RETRY_UNSAID, RETRY_YES, RETRY_NO } should_retry;
    bool from_llama_cpp;
};

/* Sets up libcurl. The caller owns the result. */
struct http *http_new(void);
/* Any status is success. A failure that is ERR_NETWORK or ERR_TIMEOUT may pass. */
int http_send(struct http *h, const struct http_request *request, struct http_answer *answer,
              struct error *err);
/* Waits that long, attending to watch, which may be NULL. */
int http_pause(int64_t ms, const struct http_watch *watch, struct error *err);
/* Accepts NULL. */
void http_free(struct http *h);
