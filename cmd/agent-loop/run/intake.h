/* intake.h: a user's message on its way to the session: hooks, expansion, store. */
#pragma once

#include "stages/catalog.h"
#include "stages/hooks.h"
#include "stages/session.h"

struct intake {
    struct core *core;
    struct stages *stages;
    const struct catalog *catalog;
    struct hooks *hooks;
    struct session *session;
    struct inbox *inbox;
    const char *run; /* the name of the run, which each of its messages carries */

    struct held *message; /* NULL once it is stored or dropped */
    bool opens;           /* it starts the run, and so fails it if it is refused */
    enum {
        INTAKE_START_HOOK,
        INTAKE_INPUT_HOOK,
        INTAKE_BEARINGS,
        INTAKE_FIND_KEY,
        INTAKE_EXPAND,
        INTAKE_STORE
    } state;
    const char *preface; /* for the model, before the message; or NULL. The owner sets it */
    bool asked;          /* the last step asked a stage */
    bool rewritten;      /* by a hook */
    struct buf text, literal;
    struct buf environment; /* what the model is told before the message */
};

/* Takes message, a user or a tell. The second is only masked and stored. */
void intake_begin(struct intake *in, struct held *message, bool opens);
/* DONE once the message is stored, or refused. */
enum progress intake_step(struct intake *in);
/* After a failure: a steering message that was not stored goes back to the inbox. */
void intake_abandon(struct intake *in);
/* Stores a message of the loop's own. */
__attribute__((format(printf, 2, 3))) void intake_nudge(struct intake *in, const char *format, ...);
/* The same for the model alone. spend is what finding it out has cost, for the session's totals. */
__attribute__((format(printf, 3, 4))) void intake_note_spent(struct intake *in, struct spend spend,
                                                             const char *format, ...);
#define intake_note(in, ...) intake_note_spent(in, (struct spend){ 0 }, __VA_ARGS__)
void intake_free(struct intake *in);
