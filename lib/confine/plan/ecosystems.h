/* ecosystems.h: what each package manager needs in order to work confined: its registries, the
 * user's settings without their secrets, and a cache of the tools' own that starts from the user's.
 * Tools never write the user's caches, so nothing that they fetch or alter is run unconfined. */
#pragma once

#include "confine/plan/policy.h"
#include "confine/plan/strip.h"

/* A place of the user's is "VARIABLE=DEFAULT|REST": REST under the folder that VARIABLE names, or
 * else under DEFAULT. There may be any number of variables; the first that is set counts. */

struct settings_file {
    const char *place;
    const char *mirror_keys; /* globs for what stands before a mirror's URL, in lower case */
    const char *copy;        /* in the ecosystem's folder; NULL if the file is only searched */
    enum settings_format format;
    const char *variable, *value; /* set if there is a copy; value is in that folder too */
};

/* Packages are linked from the user's cache when a tool first uses the tools' own. */
struct seed {
    const char *place, *folder;
    const char *linked; /* globs for the paths below, of files that never change */
    const char *copied; /* and of those that do; any other is left out */
    const char *stamp;  /* an entry whose time moves whenever the cache gains something */
};

struct ecosystem {
    const char *name;             /* and its folder in the tools' cache */
    const char *registries;       /* HOST:PORT, between spaces; the first leads to the second */
    const char *mirror_variables; /* between spaces */
    const char *variables;        /* NAME=VALUE lines: @ is the folder, % the proxy's port, # Java's
                                     options for that proxy */
    struct settings_file settings[6];
    struct seed seeds[4];
    const char *program;   /* globs for the command line of one that may only read its cache */
    bool per_project;      /* since its daemons share locks by talking to one another */
    const char *text_keys; /* see strip.h */
};

/* Ends with one that has no name. */
extern const struct ecosystem ecosystems[];

/* The caller owns each of these. The first is NULL for a place with no default and no variable. */
char *ecosystem_place(const char *place);
char *ecosystem_folder(const struct ecosystem *e, const struct policy *p);
/* Adds to hosts, which it takes, the usual registries and the mirrors that the user's own settings
 * and environment name. A file in the workspace names none. */
jv ecosystems_registries(const char *workspace, jv hosts);
/* Whether HOST:PORT is one of those. */
bool ecosystems_is_registry(const char *workspace, const char *text);
/* The host from which that registry serves its files, or NULL. Lent. */
const char *ecosystems_companion(const char *host);

/* Appends the tokens in the paths of the user's mirrors, one a line. Lock files and caches repeat
 * them. */
void ecosystems_find_tokens(struct buf *tokens);

/* Brings the copies of the user's settings up to date, and returns the variables that lead to them
 * and to the caches, as an object. A value that starts with a space is added to the user's. */
jv ecosystems_prepare(const struct policy *p, int proxy_port);
