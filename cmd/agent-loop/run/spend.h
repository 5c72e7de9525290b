/* spend.h: tokens, and what they cost. */
#pragma once

#include "record/usage.h"

/* Starts as { 0 }. */
struct spend {
    struct usage usage;
    double cost;
    bool unpriced; /* some of it has no known price */
};

/* From a raw object with usage and, if the price is known, cost_usd. */
struct spend spend_of(struct span object);
void spend_add(struct spend *total, struct spend more);
/* Writes usage, and the cost under that key: null if it is unknown. */
void spend_emit(struct buf *out, const char *cost_key, struct spend s);
