/* status.h: what clients are told, and what one that comes late has missed. */
#pragma once

#include "record/record.h"

struct machine;

struct status {
    const char *phase;
    bool changed;
    struct buf last;           /* the status record that clients have */
    struct buf thinking, text; /* the reply so far, still escaped */
    struct buf muted;          /* a raw list of the types that the client on stdio has no use for */
    struct buf nobody;         /* takes what is meant for a client that has gone */
};

void status_phase(struct machine *m, const char *phase);
/* Something that the status record shows may have changed. */
void status_touch(struct machine *m);
/* Hands the events to the clients, with a status record if that would say anything new. */
void status_flush(struct machine *m);
/* Where to write for one client alone, after all events so far. Lent until the next call. */
struct buf *status_private(struct machine *m, unsigned client);

void status_delta(struct machine *m, struct record delta);
/* The reply so far has been stored, or is void. */
void status_forget_deltas(struct machine *m);
/* Answers a sync command. */
void status_sync(struct machine *m, unsigned client);
void status_free(struct status *s);
