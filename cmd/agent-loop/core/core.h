/* core.h: what every part of the loop may use: the settings, the time, the peers, the way to the
 * clients, and the way to fail. */
#pragma once

#include "config/setup.h"
#include "core/change.h"

/* How long a stage has to stop, once it has been told to. */
enum { STOP_GRACE_MS = 3000 };

/* What a step returns. The next step is taken only when every record that was to be stored is
 * stored, every answer that was awaited has come, and every stage is ready. */
enum progress {
    FAILED,  /* see core_fail() */
    BLOCKED, /* it can do nothing until an input comes */
    AGAIN,   /* it has done something, and has more to do */
    DONE,
};

/* Whoever is at the other end of a link. */
struct peer {
    struct peer *next;
    unsigned number; /* from 1, and never used twice, so it may be kept after the peer has gone */
    enum peer_role { PEER_STAGE, PEER_CHILD, PEER_CLIENT } role;
    enum {
        PEER_KEEP,
        PEER_FINISH, /* send what waits, and close: a process then leaves by itself */
        PEER_KILL,
    } fate;
    const char *program; /* one of ours, to start unless command is a list of words */
    jv command;
    struct buf out; /* records for it, which the driver takes */
    bool stdio;     /* the client that started us */
    bool hung_up;
    bool unheard; /* it is not to be read yet */

    /* The driver's own. */
    void *link;      /* NULL until it has been started */
    int64_t read_at; /* when it last kept up */
};

/* Reads the config files again into *setup, or leaves it alone and fails. */
typedef int setup_reader(struct setup *setup, struct error *err);

struct core {
    struct setup setup;
    jv schema;          /* that answers must fit, or invalid */
    bool deltas;        /* clients want them */
    bool is_child;      /* this is a subagent's loop */
    bool is_bare;       /* only the session and tool stages are wanted */
    bool is_background; /* agent --detach started it */
    bool is_brief;      /* it leaves after its first run */
    bool is_metered;    /* its client shares a budget among several loops */
    bool quitting;
    int64_t now;

    struct peer *peers; /* in the order of their making */
    unsigned peers_made;

    struct buf events;    /* for every client; see core_flush() */
    struct buf muted;     /* a raw list of the types that the client on stdio has no use for */
    struct buf discarded; /* takes what is meant for a client that has gone */
    const char *phase;    /* for the status record */

    struct change_size change;

    struct error failure;        /* the first of the activity that is under way */
    const char *failure_subtype; /* for the result record, or NULL */
};

struct peer *core_add_peer(struct core *c, enum peer_role role);
/* NULL if it has gone. */
struct peer *core_find_peer(const struct core *c, unsigned number);
void core_remove_peer(struct core *c, struct peer *p);

/* Hands the events to the clients. */
void core_flush(struct core *c);
/* Where to write for one client alone, after all events so far. Lent until the next call. */
struct buf *core_private(struct core *c, unsigned client);

/* Fails the activity, unless it has failed already, and returns FAILED. The machine then stops
 * whatever is under way. */
__attribute__((format(printf, 4, 5))) enum progress
core_fail_as(struct core *c, const char *subtype, enum error_kind kind, const char *format, ...);
#define core_fail(c, ...) core_fail_as(c, NULL, __VA_ARGS__)
#define core_fail_with(c, err) core_fail(c, (err)->kind, "%s", (err)->message)

static inline bool core_failed(const struct core *c) {
    return c->failure.kind != ERR_NONE;
}

/* The record that b holds. It has a NULL json.ptr if b is empty. */
static inline struct record record_in(const struct buf *b) {
    return b->len ? record_trust(span_trim(buf_span(b))) : (struct record){ 0 };
}

void core_free(struct core *c);
