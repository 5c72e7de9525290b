/* server.h: the sessions of one workspace, over HTTP and WebSocket. */
#pragma once

#include "config/setup.h"
#include "http/http.h"

struct server_options {
    const char *host;
    int64_t port, heartbeat_seconds, idle_seconds;
    bool allow_remote;
};

/* It is the context of every route. */
struct server {
    struct http *http;
    struct setup setup;
    int64_t heartbeat_ms, idle_ms;
    struct live *lives;
    struct seat *seats;
    struct errand *errands; /* the oldest first; those in front are running */
    struct http_timer errand_turn;
    jv listed; /* by id: what GET /sessions last said of the sessions that were at rest */
    bool closing;
};

/* Serves until a signal comes. Borrows flags, which every session gets. */
int server_run(const struct server_options *options, jv flags, struct error *err);
/* Ends the call with the status that suits the error. */
void server_fail(struct http_call *c, const struct error *err);
