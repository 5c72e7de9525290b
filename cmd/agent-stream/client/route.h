/* route.h: which vendor, address and wire the settings and the environment lead to. */
#pragma once

#include "provider/target.h"

/* Replaces *t, and the settings *chosen with those of the model's own provider; or leaves both
 * alone if it fails. No model is no failure here. */
int route_resolve(struct target *t, jv *chosen, struct error *err);
/* Where the settings name no model: the usual one of their provider or, if they name no address or
 * key either, of the first vendor whose key is at hand. NULL if there is none. */
const char *route_usual_model(jv settings);
/* Works out the wire, the level and the cache mark again, once t->refused has changed. */
void route_adapt(struct target *t);
/* The address of an endpoint, or with NULL of the one for replies. The caller owns it. */
char *route_url(const struct target *t, const char *endpoint, struct error *err);
