/* trial.h: tries on the real provider what a session relies on: a call, thinking, the cache and an
 * image. */
#pragma once

#include "ask.h"

/* Sends a check record for each, then a trial record. They hold no key, address or word of the
 * model's. A check that fails is no failure here. */
int trial_run(struct client *c, struct output *out, struct error *err);
