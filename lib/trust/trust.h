/* trust.h: the user's saved decision on a project, bound to its exact canonical path and to the
 * content of its files. What flags and config add to that is in config/layers.h. */
#pragma once

#include "trust/survey.h"

enum trust_state {
    TRUST_NOTHING, /* the project has no such files */
    TRUST_UNDECIDED,
    TRUST_CHANGED, /* granted, but for other content */
    TRUST_GRANTED,
    TRUST_REFUSED,
};

/* Starts as { 0 }. Owns its members. */
struct trust {
    char *project;     /* canonical */
    char *passed_over; /* another folder on the way to the root that has such files; or NULL */
    enum trust_state state;
    char *places;         /* from survey_places() */
    jv granted_files;     /* as they were when trust was granted */
    struct survey survey; /* empty until trust_survey() */
};

/* The folder whose agent files are read by an agent that starts in cwd: the workspace's root. A
 * folder on the way up to it takes its place if it has such files, and either the root has none or
 * the user has decided on that folder. The caller owns the result. */
char *trust_project(const char *cwd);
/* Looks at that project. Reads none of its files unless trust was once granted. */
int trust_look(const char *cwd, struct trust *out, struct error *err);
/* Fills t->survey, unless that has been done. */
int trust_survey(struct trust *t, struct error *err);
/* Appends a line for each file in t->survey: "new", "changed", "removed" or, unless only_changes,
 * "same", then its name, made safe for a terminal. */
void trust_describe(const struct trust *t, bool only_changes, struct buf *out);
/* Saves the decision. A grant is for the content in t->survey, which the user may have been shown.
 */
int trust_decide(struct trust *t, bool granted, struct error *err);
/* Makes the project undecided again. */
int trust_forget(const struct trust *t, struct error *err);
void trust_free(struct trust *t);

#define auto_trust __attribute__((cleanup(trust_free)))
