/* step.h: what one prompt changed, or several together, as a list of paths with their two sides.
 *
 * A step of one run is what undo moves. One of all a session's runs lists the files that the
 * session changed. And the workspace as it was after some prompt is the present one, with the
 * BEFORE side of a step of all the later runs. */
#pragma once

#include "journal/journal.h"

enum area {
    AREA_SOURCE, /* in the workspace, and what a patch shows */
    AREA_IGNORED,
    AREA_GIT,
    AREA_GRANTED, /* outside the workspace */
};

struct step_change {
    const char *path; /* absolute */
    struct state side[2];
    enum gap gap;
    bool mixed;         /* see journal.h */
    bool same_contents; /* at most its mode or owner has changed */
    bool interleaved;   /* somebody else changed it between two of the runs */
    enum area area;
    size_t group; /* the length of the path of the .git or the ignored thing that it is in, or 0 */
    struct journal *journal[2]; /* where each side is from */
    size_t index;               /* of its entry in the AFTER side's */
};

/* Starts as { workspace }, and borrows that. */
struct step {
    const char *workspace;
    struct journal **journals;
    size_t runs;
    struct step_change *changes; /* all that a folder holds comes right after it */
    size_t count;
    bool incomplete;         /* some changes were not recorded, or their records have been lost */
    struct table by_version; /* from an AFTER side's to its change */
};

/* Takes the journal of a run that is later than those so far. Then call step_list(). */
void step_add(struct step *s, struct journal *j);
/* Fills in the changes. Paths that are as they were are left out. */
void step_list(struct step *s);
/* The change at that path, or NULL. */
const struct step_change *step_find(const struct step *s, struct span path);
/* Replaces *out with one side's contents. False if they were not kept and are no longer there. */
bool step_read(const struct step *s, const struct step_change *c, enum side side, struct buf *out);
/* The path from the workspace, if it is in there. Lent. */
const char *step_shown(const struct step *s, const char *path);
void step_free(struct step *s);

#define auto_step __attribute__((cleanup(step_free)))

/* The order of paths: as strcmp(), but all that a folder holds comes right after it. */
int step_order(struct span a, struct span b);
/* Whether path is the store of objects in a .git, or lies in one. */
bool step_is_git_object(const char *path);
bool step_is_git_index(const char *path);
