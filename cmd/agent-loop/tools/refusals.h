/* refusals.h: the calls of a run that policy refused, so that a script can tell. */
#pragma once

#include "core/core.h"

/* Starts as { 0 }. */
struct refusals {
    struct buf list;   /* the elements of the result's "refusals" */
    jv flags;          /* as keys: what would have allowed those that nobody could be asked about */
    bool last_unasked; /* the last call was one of those */
};

/* Both are raw records. is_last says that the call is the last of its reply. */
void refusals_note(struct refusals *r, struct span call, struct span result, bool is_last);
/* Adds the raw list from a subagent's result. */
void refusals_adopt(struct refusals *r, struct span list);
/* Names the flags to the user: as the run's failure if the last call needed one. */
enum progress refusals_report(const struct refusals *r, struct core *core);
void refusals_free(struct refusals *r);
