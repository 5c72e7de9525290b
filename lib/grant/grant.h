/* grant.h: the user's "always" answers. Each project has one file under the state folder, out of
 * its tools' reach, found by the workspace's exact canonical path. Any number of agents may read
 * and change it at once.
 *
 * A grant is { kind, value, decision, time }. kind is that of the question ("tool", "write",
 * or another of grant_kinds), value is what was asked about, compared exactly, and decision is
 * "allow" or "deny". */
#pragma once

#include "json/json.h"

enum grant_answer { GRANT_UNANSWERED, GRANT_ALLOW, GRANT_DENY };

/* The workspace's grants, oldest first, as an array that the caller owns. With none stored this
 * costs one failed open(). A damaged file is an error, since it may have held a refusal. */
int grant_list(const char *workspace, jv *out, struct error *err);
/* What such a list says. */
enum grant_answer grant_find(jv grants, const char *kind, const char *value);
/* Stores an answer in place of any earlier one. GRANT_UNANSWERED revokes it. */
int grant_set(const char *workspace, const char *kind, const char *value, enum grant_answer answer,
              struct error *err);
/* Revokes all of the workspace's grants, from a damaged file too. */
int grant_clear(const char *workspace, struct error *err);
/* Moves grants that were stored for cwd, when that was a workspace, to the one that holds it. Where
 * both have an answer, a refusal wins. */
int grant_migrate(const char *cwd, struct error *err);

/* The kinds of thing that a tool may ask for, and grants of them in the form that
 * confine_with() takes. */

struct grant_kind {
    const char *name;    /* in questions and stored grants */
    const char *setting; /* and bash's parameter */
    const char *flag, *verb;
    enum { GRANT_OF_PATH, GRANT_OF_HOST, GRANT_OF_SWITCH } value; /* a switch's is empty */
};

enum {
    GRANT_WRITE,
    GRANT_HOST,
    GRANT_SSH,
    GRANT_READ,
    GRANT_GIT_HOOKS,
    GRANT_REGISTRIES,
    GRANT_GPG,
    GRANT_KINDS
};

extern const struct grant_kind grant_kinds[GRANT_KINDS];

/* NULL if there is none. */
const struct grant_kind *grant_kind_named(const char *name);
/* Adds nothing if a tool has put a link where the folder was when it was granted. */
void grant_add(jv *grants, const struct grant_kind *w, const char *value);
/* What a list from grant_list() allows; invalid if nothing. The caller owns it. */
jv grant_allowed(jv stored);
