/* peer.h: whoever is at the other end of a link, as the machine sees it. */
#pragma once

#include "json/json.h"

enum peer_role { PEER_STAGE, PEER_CHILD, PEER_CLIENT };

enum peer_fate {
    PEER_KEEP,
    PEER_FINISH, /* send what waits, and close: a process then leaves by itself */
    PEER_KILL,
};

struct peer {
    struct peer *next;
    unsigned number; /* never used twice, so it may be kept after the peer has gone */
    enum peer_role role;
    enum peer_fate fate;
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

/* Starts as { 0 }. Owns its peers, which are in the order of their making. */
struct peers {
    struct peer *first;
    unsigned made;
};

struct peer *peer_add(struct peers *all, enum peer_role role);
/* NULL if it has gone. */
struct peer *peer_find(const struct peers *all, unsigned number);
void peer_remove(struct peers *all, struct peer *p);
