/* quarantine.h: takes back what tools add to a repository that git would later run, unconfined.
 * Nothing is deleted. The keeper says when, and so whose a change is. Private to this folder. */
#pragma once

#include "confine/git/scan.h"

/* Starts as { 0 }, with a policy. */
struct quarantine {
    struct policy policy;
    struct buf found; /* as search_repositories() gives it */
    struct gitscan before;
};

/* Takes the repositories as they now are for the user's. */
void quarantine_accept(struct quarantine *q);
/* Takes back what has changed since. Appends a line for each thing, with the command that restores
 * it. */
void quarantine_check(struct quarantine *q, struct buf *out);
/* Looks for repositories afresh. In one that is news, what is older than since is the user's. */
void quarantine_search(struct quarantine *q, struct timespec since);
void quarantine_free(struct quarantine *q);
