/* stages.h: the stages' lives. One that dies fails what it was asked, and starts again when it is
 * next needed; one that dies before it is ready fails the activity. */
#pragma once

#include "core/core.h"
#include "core/held.h"
#include "output/mask.h"

/* In the order in which they start, and in which their offers enter the prompt. */
enum { STAGE_STREAM, STAGE_SESSION, STAGE_TOOL, STAGE_HOOK, STAGE_MCP, STAGE_COUNT };

enum { ALL_STAGES = (1 << STAGE_COUNT) - 1 };

struct stage {
    enum { STAGE_OFF, STAGE_SPAWNED, STAGE_STARTING, STAGE_READY } state;
    struct peer *peer;            /* NULL while it is off */
    struct held_list offers;      /* its system, tool and command records */
    struct buf ready;             /* its last ready record */
    struct error complaint;       /* what it said before it died */
    int unready;                  /* configure records that it has yet to answer */
    int64_t since;                /* the last of those */
    bool called_slow;             /* the user has been told of the wait */
    bool given_up;                /* it is optional, and could not start */
    size_t masks_sent, seen_sent; /* bytes of those two logs */
    bool answers_pings;
    enum { PING_NOT_DUE, PING_DUE, PING_SENT } ping;
    int64_t ping_deadline; /* for sending the ping, and then for its answer */
};

struct stages {
    struct core *core;
    struct stage all[STAGE_COUNT];
    unsigned outdated;   /* a bit for each that the machine is to give the present settings */
    bool offers_changed; /* the catalog is to be built again */

    struct masks masks; /* the known secrets, for the tool and hook stages */
    struct buf seen;    /* what the session has seen of files, as records for the tool stage */

    const char *awaited; /* the type of the answer that the activity waits for, or NULL */
    int asked;           /* the stage that owes it */
    struct buf answer;
};

/* Whether the settings call for it. */
bool stage_wanted(const struct stages *s, int id);
/* Whether it runs, and the user has not replaced it. */
bool stage_is_ours(const struct stages *s, int id);
/* A raw member of its ready record. */
struct span stage_feature(const struct stages *s, int id, const char *key);
/* Where to write to it, which starts it if need be. Lent until the machine's next input. */
struct buf *stage_out(struct stages *s, int id);
/* The same, and the next step waits for its answer, a record of that type. */
struct buf *stage_ask(struct stages *s, int id, const char *answer_type);
/* That answer, which has a NULL json.ptr if the stage died. Lent until the next stage_ask(). */
struct record stages_answer(const struct stages *s);
/* Asks it to stop what it is doing or, by force, kills it. */
void stage_stop(struct stages *s, int id, bool by_force);
/* Gives it the present settings. True if they have no more use for the process that it was. */
bool stage_update(struct stages *s, int id);

/* Starts the wanted stages, but tells them nothing yet. */
void stages_spawn(struct stages *s);
/* Starts whichever are off. True if all are ready. */
bool stages_ensure(struct stages *s);
bool stages_starting(const struct stages *s);
/* On a cancel: kills those that have long been starting, so that the next activity tries afresh. */
void stages_stop_waiting(struct stages *s);
/* Names those that are slow to start and, while busy, pings those that are silent. Returns when it
 * is next to be called, or CLOCK_NEVER. */
int64_t stages_check_time(struct stages *s, bool busy);

/* Notes what a stored result says that the model has seen, so that a new tool stage can be told.
 * live is for a result that the present one gave. A missing result forgets all. */
void stages_note_seen(struct stages *s, struct span result, bool live);
/* Writes what has been seen so far as one member, for a record that replaces those results. */
void stages_emit_seen(struct buf *out, const struct stages *s);
/* Sends the stages what they lack of that and of the masks. */
void stages_catch_up(struct stages *s);
/* r with the known secrets masked, unless that stage has done so. It may lie in scratch. */
struct record stage_mask(const struct stages *s, int id, struct record r, struct buf *scratch);

/* Which stage p is; -1 if it has been replaced. */
int stages_identify(const struct stages *s, const struct peer *p);
/* Sees each of a stage's records first. True if it took it: an offer, or the awaited answer. */
bool stage_take(struct stages *s, int id, struct record r);
/* True if that ready record answers the last configure. */
bool stage_take_ready(struct stages *s, int id, struct record ready);
void stage_garbled(struct stages *s, int id, const struct error *err);
/* It has died as how says. Fills *why, for those who waited on it. */
void stage_gone(struct stages *s, int id, const char *how, struct error *why);
void stages_free(struct stages *s);
