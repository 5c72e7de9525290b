/* model.h: the stream stage. One request at a time; if the stage dies, it is made again. */
#pragma once

#include "machine/held.h"
#include "machine/job.h"
#include "run/musing.h"
#include "run/spend.h"

struct model {
    char *name, *thinking; /* or NULL */
    int64_t window;        /* 0 if unknown */
    bool chosen;           /* the stage has yet to be configured with those */
    bool learns;           /* the stage can ask the server for the window, and has not yet */
    struct held_list listers;

    struct buf request; /* its members, as an object */
    step *then;
    int64_t number;
    int deaths;
    bool aside;
    struct musing musing;

    /* The outcome, until the next request. */
    struct buf reply; /* the assistant record; empty if there was none */
    struct held_list calls;
    struct error error;
};

/* Asks for the next reply. */
void model_ask(struct machine *m, step *then);
/* Asks on the side. transcript may be 0; otherwise it applies to the first so many messages. */
void model_ask_aside(struct machine *m, const char *system, const char *text, size_t first,
                     int64_t transcript, step *then);
/* Has a NULL json.ptr if there was none. Lent until the next request. */
struct record model_reply(const struct machine *m);
/* Appends an aside's text. Fails if it failed or said nothing. */
int model_aside_text(const struct machine *m, struct buf *out, struct error *err);

/* If the window is unknown and the stage may find it out, waits for that and returns true. */
bool model_learn_window(struct machine *m, step *then);
const char *model_name(const struct machine *m);
/* For the requests from now on. Either may be NULL, which changes nothing. */
void model_choose(struct machine *m, const char *name, const char *thinking);
void model_list(struct machine *m, unsigned client, struct record r);

void model_ready(struct machine *m, struct record ready);
bool model_take(struct machine *m, struct record r);
void model_lost(struct machine *m, const struct error *why);
void model_free(struct model *model);
