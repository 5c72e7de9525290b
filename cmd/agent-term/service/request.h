/* request.h: one operation that a client asks for, alike over the socket and over HTTP. */
#pragma once

#include "record/record.h"
#include "service/service.h"

struct request {
    struct service *service;
    struct span params;    /* a checked JSON object, lent while the operation runs */
    struct client *client; /* over the socket, which is the owner's: it may leave out userId */
    /* data is an object, or missing; err is NULL on success. */
    void (*answer)(struct request *r, struct span data, const struct error *err);
    void *context;
    struct wait *wait; /* set while the answer is put off */
};

struct operation {
    const char *name;
    /* Adds members to data, an open object. Returns 0, -1, or 1 if it will answer later. */
    int (*run)(struct request *r, struct buf *data, struct error *err);
    const char *done;    /* for REST: the message of an action, which has no data */
    const char *failure; /* and the code for what is not the caller's fault */
};

/* Runs it, and answers unless that is put off. */
void request_run(struct request *r, const struct operation *op);

/* Each leaves *out alone if the parameter is absent. Numbers and booleans may come as strings. */
int request_count(const struct request *r, const char *key, int64_t least, int64_t most,
                  int64_t *out, struct error *err);
int request_bool(const struct request *r, const char *key, bool *out, struct error *err);
/* The caller owns *out. */
int request_text(const struct request *r, const char *key, char **out, struct error *err);
/* The one that terminalId names: by its id or its name or, over the socket, the start of its id. */
struct terminal *request_terminal(const struct request *r, struct error *err);

/* What can be asked of the service. agent-term(1) gives the parameters. */

extern const struct operation op_create, op_adopt, op_list, op_show, op_input, op_resize, op_kill,
    op_health;
/* Adds a list item's members to an open object. */
void describe_terminal(const struct terminal *t, struct buf *out);

/* read.c */
extern const struct operation op_read, op_stats, op_wait;
/* Gives up r's wait, if it has one, with no answer. */
void wait_cancel(struct request *r);
