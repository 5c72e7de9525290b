/* environment.h: the variables that a confined child gets. */
#pragma once

#include "confine/plan/policy.h"

/* Whether NAME=VALUE is kept from the child. */
bool environment_withholds(const struct policy *p, const char *variable);
/* Those of our own variables, as an object from name to value, which the caller owns. */
jv environment_withheld(const struct policy *p);
/* An array that ends with NULL, for environment_free(). proxy_port is 0 if there is none. */
char **environment_for(const struct policy *p, char *const base[], int proxy_port);
void environment_free(char **variables);

static inline void drop_environment(char ***variables) {
    if (*variables)
        environment_free(*variables);
}

#define auto_environment __attribute__((cleanup(drop_environment)))
