/* client.h: a connection to the service's socket. Its requests are answered in turn. */
#pragma once

#include "link/link.h"
#include "service/viewer.h"

struct client {
    struct link *link;
    struct http_watch watch;
    struct request request;
    struct viewer viewer;
    bool greeted; /* its first byte has been read, with any descriptors */
    int shell[2]; /* those, until they are adopted */
    bool holds;   /* it has had a shell adopted, and is of no use once that has gone */
    bool left;    /* it is closed once the terminals that it held have finished */
    struct client *next;
};

/* For the listener's http_watch, whose context is the service. */
void clients_accept(void *context);
void clients_tidy(struct service *s);
/* Sends a log record, unless the client is far behind. */
void client_log(struct client *c, const char *text);
