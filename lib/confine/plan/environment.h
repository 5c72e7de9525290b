/* environment.h: the variables that a confined child gets. */
#pragma once

#include "confine/plan/policy.h"

/* Whether NAME=VALUE is kept from the child. */
bool environment_withholds(const struct policy *p, const char *variable);
/* Those of our own variables, as an object from name to value, which the caller owns. */
jv environment_withheld(const struct policy *p);
/* Whether text holds something like scheme://user:password@host. */
bool environment_holds_password(const char *text);
/* Whether this is a project of npm's, and the user's cache has gained something since the tools'
 * was filled from it. Gives the caller both folders, for npm-cache.sh. */
bool environment_npm_is_behind(const struct policy *p, char **theirs, char **ours);
/* An array that ends with NULL, for environment_free(). proxy_port is 0 if there is none. */
char **environment_for(const struct policy *p, char *const base[], int proxy_port);
void environment_free(char **variables);

static inline void drop_environment(char ***variables) {
    if (*variables)
        environment_free(*variables);
}

#define auto_environment __attribute__((cleanup(drop_environment)))
