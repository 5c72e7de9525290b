/* quarantine.h: takes back what tools add to a repository that git would later run, unconfined.
 * Nothing is deleted, and what changed while no tool ran is the user's. */
#pragma once

#include "confine/confine.h"
#include "confine/gitscan.h"

/* Starts as { 0 }. */
struct quarantine {
    struct policy policy;
    struct gitscan before;
    size_t running;
    bool lingering; /* a call has left a job behind */
};

/* Call these around each call that may write. Both append a line for each thing taken back, with
 * the command that restores it. */
void quarantine_begin(struct quarantine *q, struct confine *c, struct buf *out);
void quarantine_end(struct quarantine *q, bool left_jobs, struct buf *out);
/* Call once the background jobs have been ended. */
void quarantine_close(struct quarantine *q, struct buf *out);
void quarantine_free(struct quarantine *q);

#define auto_quarantine __attribute__((cleanup(quarantine_free)))
