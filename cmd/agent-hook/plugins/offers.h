/* offers.h: which of the things that plugins offer are accepted, and what the user is warned of. */
#pragma once

#include "plugins/plugin.h"

/* Once all have loaded: cuts each one's tools and commands down to those that stand, and its events
 * to the names of those that it both asked for and was granted. */
void offers_settle(struct plugin *const all[], size_t count);
/* Appends its tool and command records. */
void offers_emit(const struct plugin *p, struct buf *out);
/* Appends an element for the list of plugins in ready. */
void offers_describe(const struct plugin *p, struct buf *out);
/* Whether an array of offers has one of that name. */
bool offers_include(jv offers, const char *name);
/* Warns of grants that are dangerous, alone or together. */
void offers_warn(struct plugin *p);
