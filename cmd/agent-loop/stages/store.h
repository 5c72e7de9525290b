/* store.h: the session stage. A record takes effect, and is shown, only once it is stored. */
#pragma once

#include "machine/held.h"
#include "machine/job.h"

struct store {
    bool open;
    bool switching;         /* a job is about to open a session, so queries wait */
    bool has_file;          /* so it can be resumed, should the stage die */
    struct buf aim;         /* the open record for the next store_open() */
    struct buf header;      /* the session record */
    char *name;             /* or NULL */
    struct held_list asked; /* what the stage has yet to answer, in order */
    size_t unstored;        /* how many of those are records to store */
    struct error complaint; /* about the first of them */
};

/* Chooses what to open: fields is a raw object, or missing for a new session. */
void store_aim(struct machine *m, struct span fields);
/* Loads the context, and configures the other stages. */
void store_open(struct machine *m, step *then);
/* The rescue of a job that may have been opening a session. */
void store_give_up(struct machine *m);
/* Whether records go to a file. */
bool store_saves(const struct machine *m);
/* line is a record of a kind that sessions store. If it cannot be, the job fails. */
void store_add(struct machine *m, struct span line);

/* The commands name, history or list_sessions, and sync. */
void store_name(struct machine *m, unsigned client, struct record r);
void store_query(struct machine *m, unsigned client, struct record r);
void store_sync(struct machine *m, unsigned client, struct record r);

bool store_take(struct machine *m, struct record r);
void store_lost(struct machine *m, const struct error *why);
void store_free(struct store *s);
