/* calls.h: the calls of one reply. Each goes through the start hook, its tool and the end hook,
 * and gets exactly one result, whatever dies or is cancelled on the way. */
#pragma once

#include "stages/catalog.h"
#include "stages/hooks.h"
#include "stages/session.h"
#include "tools/refusals.h"
#include "tools/repeats.h"
#include "tools/subagents.h"

struct call {
    enum {
        CALL_WAITING,
        CALL_AT_START_HOOK,
        CALL_CLEARED,
        CALL_RUNNING,
        CALL_AT_END_HOOK,
        CALL_ENDED,
    } state;
    struct buf id;   /* a raw string */
    struct buf line; /* the tool_call record, as the start hook left it */
    int route;
    bool parallel;      /* it may overlap with others of which that is true */
    bool changes_files; /* or may */
    bool started;       /* its tool has said so */
    bool failed;
    bool is_own; /* the loop made it, so its result is only shown, and kept here: */
    struct buf result;
    struct held_list output; /* its latest tool_delta and subagent events, for late clients */
    size_t output_size;
};

struct calls {
    struct core *core;
    struct stages *stages;
    const struct catalog *catalog;
    const struct hooks *hooks;
    struct session *session;
    struct questions *questions;
    struct subagents *subagents;

    struct call *all;
    size_t count, ended;
    unsigned forgettings;     /* the session's, when the tool stage last had a call */
    size_t room;              /* bytes, for all their results; 0 for no limit. The owner sets it */
    uint64_t own_made;        /* calls of the loop's own so far, for their ids */
    struct repeats repeats;   /* since the user last spoke */
    bool only_reads;          /* until there is a plan. The owner sets it */
    struct refusals refusals; /* of the whole run */
};

/* Takes on the calls of the stored reply. released holds what the stream stage made of each:
 * a tool_call, or a tool_result if it cannot run. */
void calls_begin(struct calls *c, const struct held_list *released);
/* Adds a call of bash for the user's own command, which needs no approval. End hooks see it. */
void calls_add_check(struct calls *c, const char *command);
/* Adds a call for the report of each subagent in the background that has ended or, with all, of
 * every one. So a report passes the end hooks as any result does. */
void calls_add_reports(struct calls *c, bool all);
bool calls_include(const struct calls *c, const char *tool);
bool calls_may_change_files(const struct calls *c);
/* Whether they set going anything that the sandbox does not hold: an MCP server, or a hook. */
bool calls_leave_sandbox(const struct calls *c);
/* The step that runs them. Once the activity has failed, it only waits for those that have begun.
 */
enum progress calls_step(struct calls *c);
/* Asks whoever holds a call to stop or, by force, kills them. */
void calls_stop(struct calls *c, bool by_force);

bool calls_take(struct calls *c, int stage, struct record r);
void calls_stage_lost(struct calls *c, int stage, const struct error *why);
void calls_take_from_subagent(struct calls *c, const struct peer *from, struct record r);
void calls_subagent_gone(struct calls *c, const struct peer *p, const char *how);

/* Appends the events of the calls that have no stored result. */
void calls_replay(struct buf *out, const struct calls *c);
/* Once they have all ended. */
void calls_clear(struct calls *c);
