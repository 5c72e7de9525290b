/* questions.h: questions in mid-command. A warden holds a connection, or a change to git's hooks,
 * and the command goes on once the user has answered. "Once" covers the rest of that command or
 * job. */
#pragma once

#include "base/id.h"
#include "confine/confine.h"
#include "io/waits.h"
#include "output/mask.h"

struct held_need;

/* Starts as { 0 }. */
struct questions {
    struct held_need *held;
    size_t count;
    jv settled; /* from "CHILD COMMAND KIND VALUE" to true or false */
    int channel[2];
    bool open, readable;
};

/* What the scheduler lends for one turn of its loop. */
struct questions_setting {
    const struct setup *setup;
    const struct masks *masks;
    struct buf *out;
    /* The tool_call record that the need comes from; absent for a job's or a terminal's. */
    struct span (*call_of)(void *context, const struct need *need);
    void *context;
};

/* Has c's wardens send their needs here. */
void questions_attach(struct questions *w, struct confine *c);
void questions_watch(struct questions *w, struct waits *waits);
/* Takes in new needs, settles what earlier answers cover, and asks about the rest. */
void questions_serve(struct questions *w, const struct questions_setting *s);
/* Does nothing if the answer is to another question. True if a grant was stored. */
bool questions_answer(struct questions *w, struct record answer, const struct questions_setting *s);
/* Whether a descendant of child waits for an answer. */
bool questions_hold(const struct questions *w, pid_t child);
/* Refuses all that wait. */
void questions_refuse(struct questions *w);
void questions_free(struct questions *w);
