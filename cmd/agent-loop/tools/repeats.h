/* repeats.h: tells a run that goes round in circles from one that gets somewhere. A call is news
 * unless the same one has given the same result before, so a poll whose output advances is never a
 * repeat, and a cycle of any length is. No I/O and no clock. */
#pragma once

#include "base/buf.h"

enum { REPEATS_REMEMBERED = 512 };

/* Starts as { 0 }. */
struct repeats {
    struct outcome_seen {
        uint64_t digest;
        unsigned weight; /* of its repeats since the last news */
        unsigned turn;   /* in which it was last seen */
    } seen[REPEATS_REMEMBERED];
    size_t count; /* of all that were ever put there; the oldest give way */
    unsigned turn;
    bool has_news, nudged;
    bool has_waited;   /* the last repeated call was one that waits */
    unsigned heaviest; /* among this turn's calls */
};

enum repeats_verdict { REPEATS_FEW, REPEATS_NUDGE, REPEATS_STOP };

/* Both are raw records. */
void repeats_note(struct repeats *r, struct span call, struct span result);
/* After each turn's calls. A stop always has a nudge before it. */
enum repeats_verdict repeats_judge(struct repeats *r);
