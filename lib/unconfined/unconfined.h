/* unconfined.h: hooks and MCP servers run as the user, so they must not pick up what a tool has
 * written: not by a name in their command, nor through a search path or a launcher. */
#pragma once

#include "config/setup.h"

/* All is borrowed. */
struct unconfined {
    const struct setup *setup;
    jv command;         /* a line for bash, or an array of words */
    const char *folder; /* where it starts */
};

/* As pins_check(). */
int unconfined_check(const struct unconfined *u, struct error *err);
/* Checks it, and returns its variables, for environment_free(): ours, less secrets and the places
 * in search paths that tools can write, under given. That is an object in which null unsets. */
char **unconfined_environment(const struct unconfined *u, jv given, struct error *err);
/* The same for a program that we run for ourselves, such as curl: only the search paths change. */
char **unconfined_own_environment(const struct setup *setup);
/* Call before a grant lets tools write a canonical path. Pins the files there that commands name,
 * and the folders there that are on search paths, which are left out while they differ. */
int unconfined_before_grant(const struct setup *setup, const char *granted, struct error *err);
/* Where a program is, by the PATH among those variables. The caller owns the result. */
char *unconfined_find(char *const variables[], const char *program, struct error *err);
