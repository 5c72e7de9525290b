/* home.h: the home folder is closed to tools, but for what builds need from it. */
#pragma once

#include "confine/plan/policy.h"

/* Closes it, and the other users' beside it. */
void home_close(struct policy *p);
/* Lets tools read the toolchains that PATH leads to, the version managers, caches and harmless
 * settings in our tables, and the user's skills. Call it once all else is planned. Calling it again
 * adds what has appeared since. */
void home_open_listed(struct policy *p);
/* Whether the rule opens settings whatever they hold, as it does git's. */
bool home_is_plain_settings(const struct rule *rule);
/* Where path leads, or NULL if that is nowhere or a tool may have chosen it. The caller owns it. */
char *home_follow(const struct policy *p, const char *path);
/* Git and Cargo stop if they cannot read their config, so it is open even if it holds a token.
 * Returns those tokens, with those in the workspace's git config and in mirrors' paths, as an
 * object from a name to each, for masking. The caller owns it. */
jv home_readable_tokens(const struct policy *p);
/* The files that an interactive shell with those variables reads as it starts, as a list for
 * allow_read. The caller owns it. */
jv home_shell_files(jv environment);
