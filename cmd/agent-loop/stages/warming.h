/* warming.h: keeps the provider's cache from expiring, through a long command or a short pause.
 * Each renewal costs a read of the context, and they stop once they have cost as much as a miss
 * would. */
#pragma once

#include "stages/model.h"

/* Has the stream stage renew the cache if that is due. Returns when it next is, or CLOCK_NEVER. */
int64_t warming_check_time(struct model *m, bool running);
/* Counts and stores what a renewal cost. False if r, from the stream stage, is about none. */
bool warming_take(struct model *m, struct record r);
