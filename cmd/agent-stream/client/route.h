/* route.h: which vendor, address and wire the settings and the environment lead to. */
#pragma once

#include "provider/target.h"

/* Replaces *t, or leaves it alone if it fails. No model is no failure here. */
int route_resolve(struct target *t, jv settings, struct error *err);
/* Works out the wire, the level and the cache mark again, once t->refused has changed. */
void route_adapt(struct target *t);
/* The address of one of the wire's endpoints, which the caller owns. */
char *route_url(const struct target *t, const char *endpoint);
