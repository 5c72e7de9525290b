/* service.h: the process that holds the terminals. Its first client starts it, and it leaves when
 * it has neither terminals nor clients. */
#pragma once

#include "service/terminal.h"

/* What `agent-term serve` may set. */
struct limits {
    int64_t terminals, lines, idle_ms;
};

#define DEFAULT_LIMITS ((struct limits){ 1000, 10000, 86400000 })

struct service;

/* How `agent-term serve` opens the TCP ports, and how they close when it leaves. */
struct site {
    const struct operation *open;
    void (*close)(struct service *s);
};

struct service {
    const struct site *site;
    struct http *loop;
    struct terminal *terminals; /* the oldest first; those that are removed stay until finished */
    struct sandbox *sandboxes;
    struct observer *observers; /* of every terminal */
    struct observer own;
    struct client *clients;
    struct http_watch listener, signals;
    struct http_timer tidy, pause; /* the listener rests while no descriptor is free */
    struct limits limits;
    int64_t started;
    ino_t socket_inode;
    bool stopping;

    /* While `agent-term serve` runs: its connection, and what it brought. */
    struct client *server;
    jv settings, environment;
    jv owner; /* {userId, cwd}, for terminals that are made on the page */
    int api_port;
    int page_port; /* stays open afterwards, while tabs wait on it */
    struct id token;
    char friend[300];  /* for http_site; calls may outlast the ports */
    int64_t log_level; /* an index into SITE_LOG_LEVELS */
};

/* Serves on a socket that listens already. */
int service_run(int listener, const struct site *site, struct error *err);

/* Takes t, which has its description and proc, and master. */
void service_add(struct service *s, struct terminal *t, int master);
void service_remove(struct terminal *t, int signal);
/* Removes each terminal that holder holds. False once the last of them has finished. */
bool service_release(struct service *s, const void *holder);
/* Soon, from the loop: frees finished terminals, ends idle ones, and stops a service that has no
 * more use. */
void service_tidy(struct service *s);
