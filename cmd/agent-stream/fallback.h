/* fallback.h: which models to ask, and in what order, while some are down. No I/O. */
#pragma once

#include "json/json.h"

/* Starts as { 0 }. Owns its member. */
struct fallback {
    jv resting; /* by a model's name, the clock_ms() until which it is asked last */
};

/* An array of first and then the setting fallback, without repeats, and with those that rest at the
 * end. The caller owns it. */
jv fallback_order(const struct fallback *f, const char *first, jv settings, int64_t now);
/* Notes that a model has failed so. Going back to it costs a wait, and then its whole cache. */
void fallback_rest(struct fallback *f, const char *model, enum error_kind why, int64_t now);
