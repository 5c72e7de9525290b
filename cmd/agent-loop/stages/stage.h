/* stage.h: the stages' lives. One that dies fails what it was asked, and starts again when it is
 * next needed; one that dies before it is ready fails the job. */
#pragma once

#include "machine/held.h"
#include "machine/peer.h"
#include "stages/pulse.h"

struct machine;

/* In the order in which they start, and in which their offers enter the prompt. */
enum { STAGE_STREAM, STAGE_SESSION, STAGE_TOOL, STAGE_HOOK, STAGE_MCP, STAGE_COUNT };

struct stage {
    enum { STAGE_OFF, STAGE_SPAWNED, STAGE_STARTING, STAGE_READY } state;
    struct peer *peer;       /* NULL while it is off */
    struct held_list offers; /* its system, tool and command records */
    struct error complaint;  /* what it said before it died */
    int unready;             /* configure records that it has yet to answer */
    int64_t since;           /* the last of those */
    bool called_slow;        /* the user has been told of the wait */
    bool given_up;           /* optional, and it could not start */
    struct pulse pulse;
};

/* Whether the settings call for it. */
bool stage_wanted(const struct machine *m, int id);
/* Starts the wanted stages, but tells them nothing yet. */
void stages_spawn(struct machine *m);
/* Sends the settings and the session's id to all but the session stage. */
void stages_configure(struct machine *m);
/* Starts whichever are off. True if none was, so that the step can go on. */
bool stages_ensure(struct machine *m);
bool stages_starting(const struct machine *m);
/* On a cancel: kills those that have long been starting, so that the next job tries afresh. */
void stages_stop_waiting(struct machine *m);
/* Tells the user, once, of each that is slow to start; and when that is next due. */
void stages_check_time(struct machine *m);
int64_t stages_deadline(const struct machine *m);

/* Where to write to it, which starts it if need be. Lent until the machine's next input. */
struct buf *stage_out(struct machine *m, int id);
void stage_cancel(struct machine *m, int id);
void stage_kill(struct machine *m, int id);
/* Kills the stream stage if it is ours, which has nothing to clean up. It starts again if needed.
 */
void stage_drop_stream(struct machine *m);
/* Kills it for having left a ping unanswered that long. */
void stage_hung(struct machine *m, int id, int64_t seconds);

void stage_record(struct machine *m, struct peer *from, struct record r);
void stage_garbled(struct machine *m, struct peer *from, const struct error *err);
void stage_gone(struct machine *m, struct peer *p, const char *how);
