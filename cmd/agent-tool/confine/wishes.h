/* wishes.h: questions in mid-command. A warden holds a connection, or a change to git's hooks, and
 * the command goes on once the user has answered. "Once" covers the rest of that command or job. */
#pragma once

#include "base/id.h"
#include "confine/confine.h"
#include "io/waits.h"
#include "output/mask.h"

struct held_wish;

/* Starts as { 0 }. */
struct wishes {
    struct held_wish *held;
    size_t count;
    jv settled; /* from "CHILD COMMAND KIND VALUE" to true or false */
    int channel[2];
    bool open, readable;
};

/* What the scheduler lends for one turn of its loop. */
struct wishes_setting {
    const struct setup *setup;
    const struct masks *masks;
    struct buf *out;
    /* The tool_call record that the wish comes from; absent for a job's or a terminal's. */
    struct span (*call_of)(void *context, const struct wish *wish);
    void *context;
};

/* Has c's wardens send their wishes here. */
void wishes_attach(struct wishes *w, struct confine *c);
void wishes_watch(struct wishes *w, struct waits *waits);
/* Takes in new wishes, settles what earlier answers cover, and asks about the rest. */
void wishes_serve(struct wishes *w, const struct wishes_setting *s);
/* Does nothing if the answer is to another question. True if a grant was stored. */
bool wishes_answer(struct wishes *w, struct record answer, const struct wishes_setting *s);
/* Whether a descendant of child waits for an answer. */
bool wishes_hold(const struct wishes *w, pid_t child);
/* Refuses all that wait. */
void wishes_refuse(struct wishes *w);
void wishes_free(struct wishes *w);
